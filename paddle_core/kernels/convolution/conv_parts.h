/* What the convolution methods share. */
#ifndef PADDLE_CORE_KERNELS_CONV_PARTS_H
#define PADDLE_CORE_KERNELS_CONV_PARTS_H

#include <stdatomic.h>

#include "conv.h"
#include "paddle_core/kernels/products/gemm_parts.h"

typedef struct pck_conv_job {
    const pc_cpu* cpu;
    const pck_conv_layer* layer;
    float* output;
    const float* input;
    float* scratch;
    atomic_int* met_non_finite; /* only Winograd's method sets it */
} pck_conv_job;

/* One way to compute a convolution. The functions are those of conv.h. */
typedef struct pck_conv_algorithm {
    int64_t (*packed_floats)(const pc_cpu* cpu, const pck_conv* conv);
    void (*pack)(const pc_cpu* cpu, const pck_conv* conv, float* packed, const float* filter, const float* scales);
    int64_t (*scratch_floats)(const pc_cpu* cpu, const pck_conv* conv);
    void (*run)(const pck_conv_job* job);
} pck_conv_algorithm;

extern const pck_conv_algorithm pck_patch_algorithm, pck_depthwise_algorithm, pck_winograd_algorithm,
    pck_transposed_algorithm;

int pck_winograd_pays(const pck_conv* conv);
/* How many y taps of a transposed convolution share one matrix. */
int64_t pck_stacked_taps(const pck_conv* conv);

/* As pck_run_tasks, with subnormal numbers taken as zero: pruned channels are full of them, and on
 * many processors each one costs a hundred cycles. */
void pck_run_conv_tasks(const pc_cpu* cpu, int threads, int64_t count, pc_task_fn task, void* argument);

static inline int64_t pck_conv_taps(const pck_conv* conv) { return conv->y.kernel * conv->x.kernel; }
static inline int64_t pck_conv_pixels(const pck_conv* conv) { return conv->batch * conv->y.output * conv->x.output; }
static inline int pck_is_inside(int64_t position, int64_t size) { return (uint64_t)position < (uint64_t)size; }

/* The patches of `count` output pixels, as [pixel][y tap][x tap][channel of the group]. */
PCK_DECLARE(void, pck_gather_patches,
            (const pck_conv* conv, float* patches, const float* input, int64_t first, int64_t count));
/* From a planar input, as [channel][y tap][x tap][pixel], with rows `stride` apart. */
PCK_DECLARE(void, pck_gather_planar_patches,
            (const pck_conv* conv, float* patches, int64_t stride, const float* input, int64_t first, int64_t count));

/* Output rows `first` .. `first + count` of one image. `output` and the addends are at row `first`. */
PCK_DECLARE(void, pck_depthwise_rows,
            (const pck_conv_layer* layer, const pck_epilogue* epilogue, float* output, const float* image,
             int64_t first, int64_t count));

/* Winograd's F(4x4, 3x3). Element `position` of the 36 of a transformed tile is a row of channels
 * at data + position * stride. */
enum { PCK_WINOGRAD_TILE = 4, PCK_WINOGRAD_SPAN = 6, PCK_WINOGRAD_POSITIONS = 36 };
/* The interpolation points are 0, infinity, and plus and minus these two, which round much less than 1 and 2. */
#define PCK_SQRT_HALF 0.70710678118654752
#define PCK_SQRT_TWO 1.41421356237309505

PCK_DECLARE(void, pck_winograd_input,
            (const pck_conv* conv, float* data, int64_t stride, const float* image, const float* zeros, int64_t y,
             int64_t x));
/* `output` and the addends are at the tile's first pixel, which is at (y, x). */
PCK_DECLARE(void, pck_winograd_output,
            (const pck_conv* conv, const pck_epilogue* epilogue, float* output, const float* data, int64_t stride,
             int64_t y, int64_t x));

#endif
