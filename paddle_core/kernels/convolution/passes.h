/* Convolutions over three axes, and the gradients of all convolutions, made of the kernels of conv.h.
 *
 * A convolution ties three arrays together: an image's pixels, an element for each window on them, and the filter.
 * A pass computes one of them from the other two. The forward pass of a convolution gives the windows, that of a
 * transposed one the pixels, and each is the other's gradient. */
#ifndef PADDLE_CORE_KERNELS_PASSES_H
#define PADDLE_CORE_KERNELS_PASSES_H

#include "conv.h"

/* The filter is [window channels, pixel channels / groups, *kernel]. No array is empty. */
typedef struct pck_conv_shape {
    int64_t batch, pixel_channels, window_channels, groups;
    pck_window_axis axes[3];       /* depth, y and x. `input` counts pixels and `output` windows, in every pass. */
    int dtype;                     /* PC_FP32 or PC_FP64 */
    int pixels_last, windows_last; /* whether the array is channels-last in memory */
} pck_conv_shape;

typedef enum pck_pass_result { PCK_TO_WINDOWS, PCK_TO_PIXELS, PCK_TO_FILTER } pck_pass_result;

enum { PCK_PASS_SCRATCHES = 3 };

typedef struct pck_conv_pass {
    pck_conv_shape shape;
    int result;    /* a pck_pass_result */
    int route;     /* private */
    pck_conv conv; /* the 2-D convolution that does the work */
    int64_t packed_bytes; /* 0 if the pass reads the filter as it is */
    int64_t scratch_bytes[PCK_PASS_SCRATCHES];
    void* scratch[PCK_PASS_SCRATCHES]; /* for the caller to set, before it packs */
} pck_conv_pass;

pck_conv_pass pck_plan_pass(const pc_cpu* cpu, const pck_conv_shape* shape, int result, int allows_winograd);
void pck_pass_pack(const pc_cpu* cpu, const pck_conv_pass* pass, void* packed, const float* filter);
/* If the packed form is pass->conv's own, with scales at its start: how many floats further the filter is. Else 0. */
int64_t pck_pass_filter_offset(const pck_conv_pass* pass);
/* `filter` is packed if packed_bytes is not 0. Returns whether the result stands, as pck_conv_run does. */
int pck_run_pass(const pc_cpu* cpu, const pck_conv_pass* pass, void* pixels, void* windows, void* filter);

#endif
