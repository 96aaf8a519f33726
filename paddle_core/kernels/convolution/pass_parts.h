/* What the passes of passes.h are made of. Images are channels-last, and no pck_conv here is transposed. */
#ifndef PADDLE_CORE_KERNELS_PASS_PARTS_H
#define PADDLE_CORE_KERNELS_PASS_PARTS_H

#include "conv_parts.h"
#include "paddle_core/value.h"
#include "passes.h"

/* An array of three axes, seen as a batch of 2-D slices: one for each image and window along the depth. A slice has
 * the channels [channel][depth tap], which makes a filter of three axes one of two, just as it lies in memory. */
typedef struct pck_volume_view {
    void* data;
    int dtype, channels_last;
    int64_t channels, area;
    pck_window_axis depth;
} pck_volume_view;

/* Copies slices `first` .. `first + count` out of the array, or adds them into it. */
void pck_cut_slices(const pc_cpu* cpu, const pck_volume_view* view, void* slices, int64_t first, int64_t count);
void pck_paste_slices(const pc_cpu* cpu, const pck_volume_view* view, void* slices, int64_t first, int64_t count);

/* A filter's gradient is summed in scratch memory, over one batch or several that are no larger than `conv`'s. The
 * order of the sums does not depend on the number of threads. */
int64_t pck_filter_sums_bytes(const pc_cpu* cpu, const pck_conv* conv, int dtype);
void pck_start_filter_sums(const pck_conv* conv, int dtype, void* sums);
void pck_add_to_filter_sums(const pc_cpu* cpu, const pck_conv* conv, int dtype, void* sums, const void* pixels,
                            const void* windows, int64_t batch);
void pck_finish_filter_sums(const pc_cpu* cpu, const pck_conv* conv, int dtype, void* sums, void* filter);

/* Windows `begin` .. `end` have a tap inside the image, and the first of them has it on `pixel`. */
typedef struct pck_tap_range {
    int64_t begin, end, pixel;
} pck_tap_range;

static inline pck_tap_range pck_range_of_tap(const pck_window_axis* axis, int64_t tap) {
    int64_t offset = tap * axis->dilation - axis->padding;
    int64_t begin = offset < 0 ? pck_ceil_div(-offset, axis->stride) : 0;
    int64_t end = offset < axis->input ? pck_min(pck_ceil_div(axis->input - offset, axis->stride), axis->output) : 0;
    return (pck_tap_range){pck_min(begin, end), end, begin * axis->stride + offset};
}

/* Part of the patches of some windows: `floats` channels at one tap. Each row of `patches` may be overrun by less
 * than PCK_SLACK floats. */
typedef struct pck_tap_columns {
    float* patches;
    int64_t stride, floats;
    const float* pixels;  /* at the first of those channels */
    int64_t pixel_floats; /* from one pixel to the next */
    int64_t tap, first, count;
} pck_tap_columns;

PCK_DECLARE(void, pck_gather_tap, (const pck_conv* conv, const pck_tap_columns* columns));

/* Adds the terms of a row of windows, counted through the whole batch, to the gradient of a depthwise filter of
 * [tap][output channel]. `pixels` has a channel for each output. */
PCK_DECLARE(void, pck_depthwise_filter_row,
            (const pck_conv* conv, float* filter, int64_t tap_stride, const float* pixels, const float* windows,
             int64_t row));

#endif
