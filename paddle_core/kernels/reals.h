/* Element access for plain loops that serve float32 and float64 alike. */
#ifndef PADDLE_CORE_KERNELS_REALS_H
#define PADDLE_CORE_KERNELS_REALS_H

#include "paddle_core/value.h"

static inline double pck_read_real(int dtype, const void* data, int64_t index) {
    return dtype == PC_FP32 ? ((const float*)data)[index] : ((const double*)data)[index];
}

static inline void pck_write_real(int dtype, void* data, int64_t index, double value) {
    if (dtype == PC_FP32) {
        ((float*)data)[index] = (float)value;
    } else {
        ((double*)data)[index] = value;
    }
}

static inline void pck_add_real(int dtype, void* data, int64_t index, double value) {
    pck_write_real(dtype, data, index, pck_read_real(dtype, data, index) + value);
}

/* target[to + k] += weight * source[from + k], for `count` elements that do not overlap. */
static inline void pck_add_scaled(int dtype, void* restrict target, int64_t to, const void* restrict source,
                                  int64_t from, double weight, int64_t count) {
    if (dtype == PC_FP32) {
        const float factor = (float)weight;
        for (int64_t k = 0; k < count; k++) ((float*)target)[to + k] += factor * ((const float*)source)[from + k];
    } else {
        for (int64_t k = 0; k < count; k++) ((double*)target)[to + k] += weight * ((const double*)source)[from + k];
    }
}

#endif
