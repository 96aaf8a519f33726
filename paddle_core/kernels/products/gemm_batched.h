/* Stacks of matrix products, in float32, float64, int32, int64, complex64 or complex128. */
#ifndef PADDLE_CORE_KERNELS_GEMM_BATCHED_H
#define PADDLE_CORE_KERNELS_GEMM_BATCHED_H

#include "paddle_core/cpu.h"
#include "paddle_core/value.h"

/* Strides count elements. A batch stride of 0 repeats a factor, and makes a result a sum. */
typedef struct pck_matrices {
    void* data;
    int64_t row_stride, column_stride;
    int64_t batch_strides[PC_MAX_RANK];
    int conjugated, is_real; /* read only in a complex product. A real result keeps the real part. */
} pck_matrices;

static inline pck_matrices pck_transposed(pck_matrices matrices) {
    int64_t row_stride = matrices.row_stride;
    matrices.row_stride = matrices.column_stride;
    matrices.column_stride = row_stride;
    return matrices;
}

/* c[m, n] = alpha * a[m, k] b[k, n] for each index of the batch. One of c's two strides is 1.
 * Integers wrap around. They and complex numbers ignore `alpha`. */
typedef struct pck_batched_product {
    int dtype, batch_rank;
    int64_t batch_dims[PC_MAX_RANK];
    int64_t m, n, k;
    double alpha;
    pck_matrices a, b, c;
} pck_batched_product;

/* `c_elements` is the size of the whole of c. */
void pck_multiply_batched(const pc_cpu* cpu, const pck_batched_product* product, int64_t c_elements);

#endif
