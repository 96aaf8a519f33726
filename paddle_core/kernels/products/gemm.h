/* Matrix products. Strides count elements, so a transpose is a swap of two strides. The result is
 * row-major with rows `c_stride` apart, and overlaps neither factor. Sizes may be 0. A large product
 * is split over threads; calling from inside a parallel loop is fine. */
#ifndef PADDLE_CORE_KERNELS_GEMM_H
#define PADDLE_CORE_KERNELS_GEMM_H

#include "epilogue.h"
#include "table.h"

/* c[m, n] = alpha * a[m, k] b[k, n], plus the old c if `accumulate`. */
void pck_gemm_f32(const pc_cpu* cpu, int64_t m, int64_t n, int64_t k, float alpha, const float* a,
                  int64_t a_row_stride, int64_t a_column_stride, const float* b, int64_t b_row_stride,
                  int64_t b_column_stride, float* c, int64_t c_stride, int accumulate);
void pck_gemm_f64(const pc_cpu* cpu, int64_t m, int64_t n, int64_t k, double alpha, const double* a,
                  int64_t a_row_stride, int64_t a_column_stride, const double* b, int64_t b_row_stride,
                  int64_t b_column_stride, double* c, int64_t c_stride, int accumulate);

/* The kernel that packs float32 weights and multiplies by them: that of cpu->packed_number, if there is one. */
static inline const pck_kernel* pck_packed_kernel(const pc_cpu* cpu) {
    const pck_kernel* kernel = pck_find_kernel(cpu, (pck_number)cpu->packed_number);
    return kernel ? kernel : pck_find_kernel(cpu, PCK_FLOAT32);
}

/* A right-hand factor that is used many times is faster packed. Its room is counted in floats, whatever it holds. */
int64_t pck_packed_floats(const pc_cpu* cpu, int64_t k, int64_t n);
/* c[m, n] = a[m, k] packed[k, n], plus the old c if `accumulate`. */
void pck_gemm_packed(const pc_cpu* cpu, int64_t m, int64_t n, int64_t k, const float* a, int64_t a_row_stride,
                     const float* packed, float* c, int64_t c_stride, int accumulate);

/* Packs rows `first` .. `first + count` of the k; `b` is at row `first`. Each column
 * is multiplied by its entry of `scales`, if that is not NULL. */
void pck_pack_rows(const pc_cpu* cpu, float* packed, int64_t k, int64_t n, int64_t first, int64_t count,
                   const float* b, int64_t b_row_stride, int64_t b_column_stride, const float* scales);

/* c = epilogue(a packed). The epilogue's `addend` may be c itself. */
typedef struct pck_product {
    int64_t m, n, k;
    const float* a;
    int64_t a_row_stride, a_column_stride;
    const void* packed;
    float* c;
    int64_t c_stride;
    pck_epilogue epilogue;
    int streams; /* `packed` is part of something too large for the cache, and what follows it is used next */
} pck_product;

void pck_multiply(const pc_cpu* cpu, const pck_product* product);

#endif
