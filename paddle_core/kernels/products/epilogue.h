/* What a matrix product or a convolution does to its sums before it stores them. */
#ifndef PADDLE_CORE_KERNELS_EPILOGUE_H
#define PADDLE_CORE_KERNELS_EPILOGUE_H

#include <stddef.h>
#include <stdint.h>

#include "paddle_core/kernels/dispatch.h"

/* Per-channel arrays and packed weights are followed by this many readable floats. */
enum { PCK_SLACK = 16 };

typedef enum pck_activation {
    PCK_ACT_NONE,
    PCK_ACT_RELU,
    PCK_ACT_CLAMP,        /* to alpha .. beta */
    PCK_ACT_HARD_SWISH,   /* x * clamp(alpha * x + beta, 0, 1) */
    PCK_ACT_HARD_SIGMOID, /* clamp(alpha * x + beta, 0, 1) */
    PCK_ACT_LEAKY_RELU,   /* slope alpha */
    PCK_ACT_PRELU,        /* `slopes` */
    PCK_ACT_SIGMOID,
    PCK_ACT_SWISH,
    PCK_ACT_TANH,
    PCK_ACT_GELU,
    PCK_ACT_GELU_TANH
} pck_activation;

/* activation(sum + bias + addend) * scale + shift + late_addend. Any pointer may be NULL, `scale` and
 * `shift` only together. The addends are laid out like the result. */
typedef struct pck_epilogue {
    const float* bias;
    const float* addend;
    int activation; /* a pck_activation */
    float alpha, beta;
    const float* slopes;
    const float* scale;
    const float* shift;
    const float* late_addend;
} pck_epilogue;

static inline const float* pck_advance(const float* array, int64_t count) { return array ? array + count : NULL; }

/* The epilogue for the part of the result that starts at element `offset`, which is in `channel`. */
static inline pck_epilogue pck_epilogue_at(const pck_epilogue* whole, int64_t offset, int64_t channel) {
    pck_epilogue part = *whole;
    part.bias = pck_advance(whole->bias, channel);
    part.slopes = pck_advance(whole->slopes, channel);
    part.scale = pck_advance(whole->scale, channel);
    part.shift = pck_advance(whole->shift, channel);
    part.addend = pck_advance(whole->addend, offset);
    part.late_addend = pck_advance(whole->late_addend, offset);
    return part;
}

/* Whether finish_tile can apply an activation to sums that are still in registers. */
static inline int pck_fits_registers(int activation) {
    return activation == PCK_ACT_NONE || activation == PCK_ACT_RELU || activation == PCK_ACT_CLAMP ||
           activation == PCK_ACT_HARD_SWISH;
}

/* Divides `whole` between a kernel's registers and a second pass. Returns whether that pass is needed. */
static inline int pck_epilogue_divide(const pck_epilogue* whole, int kernel_adds, pck_epilogue* first,
                                      pck_epilogue* second) {
    *second = *whole;
    if (pck_fits_registers(whole->activation) && !whole->late_addend && (kernel_adds || !whole->addend)) {
        *first = *whole;
        return 0;
    }
    *first = (pck_epilogue){.bias = whole->bias, .addend = kernel_adds ? whole->addend : NULL};
    second->bias = NULL;
    if (kernel_adds) second->addend = NULL;
    return 1;
}

/* Applies an epilogue in place to rows of `channels` floats that are `stride` apart. */
PCK_DECLARE(void, pck_epilogue_apply,
            (const pck_epilogue* epilogue, float* data, int64_t rows, int64_t channels, int64_t stride));

#endif
