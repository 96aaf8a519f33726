/* What the convolution methods share. */
#ifndef PADDLE_CORE_KERNELS_CONV_PARTS_H
#define PADDLE_CORE_KERNELS_CONV_PARTS_H

#include "conv.h"
#include "paddle_core/kernels/products/gemm_parts.h"

typedef struct pck_conv_job {
    const pc_cpu* cpu;
    const pck_conv_layer* layer;
    float* output;
    const float* input;
    void* scratch;
    int* met_non_finite;      /* only Winograd's method sets it, atomically */
    const pck_joined* joined; /* NULL, or what stands for `input` */
} pck_conv_job;

/* One way to compute a convolution. The functions are those of conv.h. */
typedef struct pck_conv_algorithm {
    int64_t (*packed_bytes)(const pc_cpu* cpu, const pck_conv* conv);
    void (*pack)(const pc_cpu* cpu, const pck_conv* conv, void* packed, const float* filter, const float* scales);
    int64_t (*scratch_bytes)(const pc_cpu* cpu, const pck_conv* conv);
    void (*run)(const pck_conv_job* job);
    /* The scratch memory that reading these pieces as it goes takes, or -1 if it cannot. May be NULL. */
    int64_t (*joined_scratch_bytes)(const pc_cpu* cpu, const pck_conv* conv, const pck_joined* input);
} pck_conv_algorithm;

extern const pck_conv_algorithm pck_patch_algorithm, pck_planar_algorithm, pck_depthwise_algorithm,
    pck_grouped_algorithm, pck_winograd_algorithm, pck_transposed_algorithm;

int pck_planar_suits(const pck_conv* conv);
int pck_depthwise_suits(const pck_conv* conv);
int pck_grouped_suits(const pck_conv* conv);
int pck_winograd_pays(const pck_conv* conv);
int pck_winograd_keeps_filter(const pck_conv* conv);
/* How many y taps of a transposed convolution share one matrix. */
int64_t pck_stacked_taps(const pck_conv* conv);

/* As pck_run_tasks, with subnormal numbers taken as zero: pruned channels are full of them, and on
 * many processors each one costs a hundred cycles. */
void pck_run_conv_tasks(const pc_cpu* cpu, int threads, int64_t count, pc_task_fn task, void* argument);

/* A small layer stays on one thread. It has few multiply-adds for each pixel, and its pixels would have to travel from
 * one core's cache to another's. */
static inline int pck_conv_threads(const pc_cpu* cpu, double multiply_adds) {
    return multiply_adds < 200e3 * pck_lanes(cpu) ? 1 : pck_threads_for(cpu, multiply_adds / 4);
}

static inline int64_t pck_conv_taps(const pck_conv* conv) { return conv->y.kernel * conv->x.kernel; }
static inline int64_t pck_conv_pixels(const pck_conv* conv) { return conv->batch * conv->y.output * conv->x.output; }
/* Rounded up to whole cache lines. A size that no memory could hold stays one, even if a few such are added. */
static inline int64_t pck_bytes_of(double floats) {
    return floats < 0x1p53 ? pck_round_up((int64_t)floats, PCK_SLACK) * (int64_t)sizeof(float) : INT64_MAX / 4;
}
static inline int pck_is_inside(int64_t position, int64_t size) { return (uint64_t)position < (uint64_t)size; }

/* The patches of `count` output pixels, as [pixel][y tap][x tap][channel of the group]. */
PCK_DECLARE(void, pck_gather_patches,
            (const pck_conv* conv, float* patches, const float* input, int64_t first, int64_t count));

/* One output row. `input` holds its rows with their padding, and room for this many more outputs. `offsets` says where
 * each channel's taps are, for the row's first output. */
enum { PCK_PLANAR_SPARE_PIXELS = 12 };
PCK_DECLARE(void, pck_planar_row,
            (const pck_conv_layer* layer, const pck_epilogue* epilogue, float* output, const float* input,
             const int64_t* offsets));
/* The width of the filter's next panel. A last one of a single vector would be slow. */
static inline int pck_planar_vectors(int64_t vectors_left) { return vectors_left <= 3 ? (int)vectors_left : 2; }

/* Output rows `first` .. `first + count` of one image. `output` and the addends are at row `first`. */
PCK_DECLARE(void, pck_depthwise_rows,
            (const pck_conv_layer* layer, const pck_epilogue* epilogue, float* output, const float* image,
             int64_t first, int64_t count));

#endif
