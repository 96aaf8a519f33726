/* Softmax, layer norm and their gradients. `dtype` is PC_FP32 or PC_FP64, for every array. */
#ifndef PADDLE_CORE_KERNELS_NORMALIZE_H
#define PADDLE_CORE_KERNELS_NORMALIZE_H

#include "paddle_core/kernels/dispatch.h"
#include "paddle_core/value.h"

/* Over the middle axis of [outer, length, inner], none of them 0. `result` may be `x`. */
typedef struct pck_softmax {
    void* result;
    const void* x;    /* for the gradient: the forward result */
    const void* grad; /* only for the gradient */
    int64_t outer, length, inner;
    int dtype, logarithm;
} pck_softmax;

void pck_softmax_run(const pc_cpu* cpu, pck_softmax* job);
void pck_softmax_grad(const pc_cpu* cpu, pck_softmax* job);

/* Over each row of [rows, length]. Only `x` and `result` must be given, and may be one array. */
typedef struct pck_layer_norm {
    void *result, *mean, *variance;
    const void *x, *scale, *bias;
    int64_t rows, length;
    double epsilon;
    int dtype;
    /* Float32 only, or NULL: rows that are added to those of `x` first, over and over. `sum` may be `x` or `result`. */
    const float* addend;
    int64_t addend_rows;
    float* sum;
} pck_layer_norm;

void pck_layer_norm_run(const pc_cpu* cpu, pck_layer_norm* job);

/* Reads x, scale, mean and variance from `forward`. Any of the three results may be NULL. */
void pck_layer_norm_grad(const pck_layer_norm* forward, const void* grad, void* x_grad, void* scale_grad,
                         void* bias_grad);

/* Private. A unit of softmax is a row if `inner` is 1, else up to PCK_SOFTMAX_STRIP columns. */
enum { PCK_SOFTMAX_STRIP = 16 };
PCK_DECLARE(void, pck_softmax_floats, (void* job, int64_t begin, int64_t end));
PCK_DECLARE(void, pck_layer_norm_floats, (void* job, int64_t begin, int64_t end));

#endif
