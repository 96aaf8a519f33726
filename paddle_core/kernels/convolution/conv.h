/* 2-D convolutions. In float32, activations are channels-last and the filter is packed beforehand. */
#ifndef PADDLE_CORE_KERNELS_CONV_H
#define PADDLE_CORE_KERNELS_CONV_H

#include "paddle_core/kernels/vision/joined.h"
#include "paddle_core/kernels/window.h"

typedef enum pck_conv_method {
    PCK_CONV_POINTWISE,
    PCK_CONV_PATCHES,
    PCK_CONV_PLANAR, /* the one method whose input is N, C, H, W */
    PCK_CONV_DEPTHWISE,
    PCK_CONV_GROUPED,
    PCK_CONV_WINOGRAD,      /* transforms the filter as it goes */
    PCK_CONV_WINOGRAD_KEPT, /* packs it transformed */
    PCK_CONV_TRANSPOSED
} pck_conv_method;

/* The filter is [outputs, inputs / groups, y, x], or [inputs, outputs / groups, y, x] if transposed.
 * Neither it nor the output is empty. Whatever lies outside the input counts as zero. */
typedef struct pck_conv {
    int64_t batch, inputs, outputs, groups;
    pck_window_axis y, x;
    int transposed;
    int method; /* a pck_conv_method, set by pck_conv_choose */
} pck_conv;

/* A convolution with its weights. */
typedef struct pck_conv_layer {
    pck_conv conv;
    const void* packed;
    pck_epilogue epilogue;
} pck_conv_layer;

static inline pck_conv pck_pointwise_conv(int64_t batch, int64_t inputs, int64_t outputs, int64_t height,
                                          int64_t width) {
    pck_window_axis y = {height, height, 1, 1, 1, 0}, x = {width, width, 1, 1, 1, 0};
    return (pck_conv){batch, inputs, outputs, .groups = 1, .y = y, .x = x, .method = PCK_CONV_POINTWISE};
}

/* `is_planar` tells that the input is N, C, H, W now, so that some method may save reordering it. */
void pck_conv_choose(pck_conv* conv, int is_planar, int allows_winograd);
/* Whether the epilogue's `addend` may be the output itself. */
int pck_conv_adds_in_place(const pck_conv* conv);
/* Convolutions with the same filter can share its packed form if this is equal. */
uint64_t pck_conv_packing(const pck_conv* conv);
/* Whether packing only moves each weight, and multiplies it by its channel's scale. */
int pck_conv_packs_reversibly(const pck_conv* conv);
int64_t pck_conv_packed_bytes(const pc_cpu* cpu, const pck_conv* conv);
/* `scales` has a factor for each output channel. */
void pck_conv_pack(const pc_cpu* cpu, const pck_conv* conv, void* packed, const float* filter, const float* scales);
int64_t pck_conv_scratch_bytes(const pc_cpu* cpu, const pck_conv* conv);
/* Returns whether the output stands. It does not if Winograd's method met a NaN or an infinity, which it spreads over
 * a whole tile. The addends are then unchanged, and the caller must use another method. */
int pck_conv_run(const pc_cpu* cpu, const pck_conv_layer* layer, float* output, const float* input, void* scratch);

/* The same for an input in pieces. Where the method can read them as it goes, they are never joined in full. */
int64_t pck_joined_conv_scratch_bytes(const pc_cpu* cpu, const pck_conv* conv, const pck_joined* input);
int pck_joined_conv_run(const pc_cpu* cpu, const pck_conv_layer* layer, float* output, const pck_joined* input,
                        void* scratch);

/* A depthwise layer and then a pointwise one, in bands that stay in the cache. */
int64_t pck_separable_scratch_bytes(const pc_cpu* cpu, const pck_conv* depthwise, const pck_conv* pointwise);
void pck_separable_run(const pc_cpu* cpu, const pck_conv_layer* depthwise, const pck_conv_layer* pointwise,
                       float* output, const float* input, void* scratch);

/* Both activations are N, C, H, W, or both N, H, W, C. */
void pck_conv_f64(const pc_cpu* cpu, const pck_conv* conv, int channels_last, double* output, const double* input,
                  const double* filter);

#endif
