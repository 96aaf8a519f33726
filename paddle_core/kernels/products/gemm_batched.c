#include "gemm_batched.h"

#include <string.h>

#include "gemm_parts.h"

typedef struct batch_job {
    pc_cpu cpu;
    const pck_batched_product* product;
    int accumulate;
} batch_job;

#define DEFINE_INTEGER_PRODUCT(name, type)                                                                   \
    static void name(const pck_batched_product* p, const type* a, const type* b, type* c, int accumulate) {  \
        for (int64_t row = 0; row < p->m; row++, a += p->a.row_stride, c += p->c.row_stride) {               \
            for (int64_t column = 0; column < p->n; column++) {                                              \
                type sum = accumulate ? c[column] : 0;                                                       \
                for (int64_t i = 0; i < p->k; i++) {                                                         \
                    sum += a[i * p->a.column_stride] * b[i * p->b.row_stride + column * p->b.column_stride]; \
                }                                                                                            \
                c[column] = sum;                                                                             \
            }                                                                                                \
        }                                                                                                    \
    }

DEFINE_INTEGER_PRODUCT(multiply_32, uint32_t)
DEFINE_INTEGER_PRODUCT(multiply_64, uint64_t)

/* A complex element is two of `type`: its real part, then its imaginary part. */
#define DEFINE_COMPLEX_PRODUCT(name, type)                                                                         \
    static void name(const pck_batched_product* p, const type* a, const type* b, type* c, int accumulate) {        \
        int a_parts = p->a.is_real ? 1 : 2, b_parts = p->b.is_real ? 1 : 2, c_parts = p->c.is_real ? 1 : 2;        \
        type a_sign = p->a.conjugated ? -1 : 1, b_sign = p->b.conjugated ? -1 : 1;                                 \
        for (int64_t row = 0; row < p->m; row++, a += a_parts * p->a.row_stride, c += c_parts * p->c.row_stride) { \
            if (!accumulate) memset(c, 0, (size_t)(p->n * c_parts) * sizeof(type));                                \
            for (int64_t i = 0; i < p->k; i++) {                                                                   \
                const type *x = a + a_parts * i * p->a.column_stride, *y = b + b_parts * i * p->b.row_stride;      \
                type x_real = x[0], x_imaginary = p->a.is_real ? 0 : a_sign * x[1];                                \
                for (int64_t column = 0; column < p->n; column++, y += b_parts * p->b.column_stride) {             \
                    type y_imaginary = p->b.is_real ? 0 : b_sign * y[1];                                           \
                    c[c_parts * column] += x_real * y[0] - x_imaginary * y_imaginary;                              \
                    if (!p->c.is_real) c[2 * column + 1] += x_real * y_imaginary + x_imaginary * y[0];             \
                }                                                                                                  \
            }                                                                                                      \
        }                                                                                                          \
    }

DEFINE_COMPLEX_PRODUCT(multiply_complex64, float)
DEFINE_COMPLEX_PRODUCT(multiply_complex128, double)

static int64_t element_size(const pck_batched_product* p, const pck_matrices* matrices) {
    int is_complex = p->dtype == PC_COMPLEX64 || p->dtype == PC_COMPLEX128;
    return (int64_t)pc_dtype_size(p->dtype) / (is_complex && matrices->is_real ? 2 : 1);
}

static void multiply_one(void* argument, int64_t index, int worker) {
    (void)worker;
    const batch_job* job = argument;
    const pck_batched_product* p = job->product;
    char *a = p->a.data, *b = p->b.data, *c = p->c.data;
    for (int axis = p->batch_rank - 1; index; index /= p->batch_dims[axis--]) {
        int64_t step = index % p->batch_dims[axis];
        a += step * p->a.batch_strides[axis] * element_size(p, &p->a);
        b += step * p->b.batch_strides[axis] * element_size(p, &p->b);
        c += step * p->c.batch_strides[axis] * element_size(p, &p->c);
    }
    if (p->dtype == PC_FP32) {
        pck_gemm_f32(&job->cpu, p->m, p->n, p->k, (float)p->alpha, (float*)a, p->a.row_stride, p->a.column_stride,
                     (float*)b, p->b.row_stride, p->b.column_stride, (float*)c, p->c.row_stride, job->accumulate);
    } else if (p->dtype == PC_FP64) {
        pck_gemm_f64(&job->cpu, p->m, p->n, p->k, p->alpha, (double*)a, p->a.row_stride, p->a.column_stride, (double*)b,
                     p->b.row_stride, p->b.column_stride, (double*)c, p->c.row_stride, job->accumulate);
    } else if (p->dtype == PC_COMPLEX64) {
        multiply_complex64(p, (float*)a, (float*)b, (float*)c, job->accumulate);
    } else if (p->dtype == PC_COMPLEX128) {
        multiply_complex128(p, (double*)a, (double*)b, (double*)c, job->accumulate);
    } else if (p->dtype == PC_INT32) {
        multiply_32(p, (uint32_t*)a, (uint32_t*)b, (uint32_t*)c, job->accumulate);
    } else {
        multiply_64(p, (uint64_t*)a, (uint64_t*)b, (uint64_t*)c, job->accumulate);
    }
}

void pck_multiply_batched(const pc_cpu* cpu, const pck_batched_product* product, int64_t c_elements) {
    if (c_elements == 0) return;
    batch_job job = {*cpu, product, 0};
    pck_batched_product flipped;
    if (product->c.column_stride != 1) {
        flipped = *product;
        flipped.m = product->n;
        flipped.n = product->m;
        flipped.a = pck_transposed(product->b);
        flipped.b = pck_transposed(product->a);
        flipped.c = pck_transposed(product->c);
        job.product = &flipped;
    }
    int64_t count = pc_dims_product(product->batch_dims, 0, product->batch_rank);
    job.accumulate = product->k == 0 || count * product->m * product->n != c_elements;
    if (job.accumulate) memset(product->c.data, 0, (size_t)(c_elements * element_size(product, &product->c)));
    if (product->k == 0) return;
    int threads = 1;
    if (!job.accumulate && count >= 2 * cpu->threads) {
        threads = pck_threads_for(cpu, (double)c_elements * (double)(product->k + 8));
        job.cpu.threads = 1;
    }
    pck_run_tasks(cpu, threads, count, multiply_one, &job);
}
