/* Spreads a float64 matrix product over threads, by blocks of rows. */
#include "gemm_parts.h"

enum { BLOCK_ROWS = 96 };

typedef struct product_job {
    const pc_cpu* cpu;
    pck_product_f64 whole;
} product_job;

static void multiply_rows(void* argument, int64_t block, int worker) {
    (void)worker;
    const product_job* job = argument;
    pck_product_f64 part = job->whole;
    int64_t row = block * BLOCK_ROWS;
    part.m = pck_min(BLOCK_ROWS, part.m - row);
    part.a += row * part.a_row_stride;
    part.c += row * part.c_stride;
    PCK_PICK(job->cpu, pck_multiply_block_f64)(&part);
}

void pck_gemm_f64(const pc_cpu* cpu, int64_t m, int64_t n, int64_t k, double alpha, const double* a,
                  int64_t a_row_stride, int64_t a_column_stride, const double* b, int64_t b_row_stride,
                  int64_t b_column_stride, double* c, int64_t c_stride, int accumulate) {
    if (m == 0 || n == 0) return;
    product_job job = {
        cpu,
        {m, n, k, alpha, a, a_row_stride, a_column_stride, b, b_row_stride, b_column_stride, c, c_stride, accumulate}};
    int threads = pck_threads_for(cpu, 2.0 * (double)m * (double)n * (double)k);
    pck_run_tasks(cpu, threads, pck_ceil_div(m, BLOCK_ROWS), multiply_rows, &job);
}
