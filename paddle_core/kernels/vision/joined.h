/* A batch of channels-last float32 images that is computed as it is read: some pieces are joined along their channels,
 * scaled and activated channel by channel, and averaged over windows that do not overlap. */
#ifndef PADDLE_CORE_KERNELS_JOINED_H
#define PADDLE_CORE_KERNELS_JOINED_H

#include "paddle_core/kernels/products/epilogue.h"

typedef struct pck_piece {
    const float* data;
    int64_t channels;
} pck_piece;

typedef struct pck_joined {
    const pck_piece* pieces;
    int64_t count, channels; /* of pieces, and of all their channels */
    const float* factors;    /* one for each channel, applied before the epilogue; NULL if there is no epilogue */
    pck_epilogue epilogue;   /* may have addends only if the target's stride is `channels` */
    int64_t height, width;   /* of a piece. Pixels that do not fill a window are left out. */
    int64_t window_height, window_width;
} pck_joined;

static inline int pck_averages(const pck_joined* joined) { return joined->window_height * joined->window_width > 1; }
static inline int pck_only_joins(const pck_joined* joined) { return !joined->factors && !pck_averages(joined); }

/* The only epilogues that windows can be averaged over. */
static inline int pck_at_most_rectifies(const pck_epilogue* epilogue) {
    int is_simple = epilogue->activation == PCK_ACT_NONE || epilogue->activation == PCK_ACT_RELU;
    return is_simple && !epilogue->addend && !epilogue->scale && !epilogue->late_addend;
}

/* Writes the first `pixels` pixels. `target` may be the data of a sole piece, if nothing is averaged or added. */
void pck_write_joined(const pc_cpu* cpu, const pck_joined* joined, float* target, int64_t pixels);

/* Writes pixels `first` .. `first + count`, `stride` floats apart, on the calling thread. */
PCK_DECLARE(void, pck_read_joined,
            (const pck_joined* joined, float* target, int64_t stride, int64_t first, int64_t count));

#endif
