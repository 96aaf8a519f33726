/* Whole floating-point products: each finds its kernel, and hands it the operands of one block after another. */
#include "gemm_parts.h"

static pck_product part_of(const pck_kernel* kernel, const pck_product* whole, pck_block block) {
    int64_t offset = block.row * whole->c_stride + block.column;
    pck_product part = *whole;
    part.m = block.rows;
    part.n = block.columns;
    part.streams |= pck_is_streamed(whole->k, whole->n);
    if (block.column) part.packed = (const char*)whole->packed + pck_packed_bytes(kernel, whole->k, block.column);
    part.c += offset;
    part.epilogue = pck_epilogue_at(&whole->epilogue, offset, block.column);
    return part;
}

pck_product pck_product_part(const pc_cpu* cpu, const pck_product* whole, const pck_partition* partition,
                             int64_t index, int64_t* first_row) {
    pck_block block = pck_block_at(partition, index);
    *first_row = block.row;
    return part_of(pck_packed_kernel(cpu), whole, block);
}

typedef struct product_job {
    const pc_cpu* cpu;
    const pck_kernel* kernel;
    const void* whole;
} product_job;

static void multiply_packed_block(void* argument, pck_block block, int worker) {
    (void)worker;
    const product_job* job = argument;
    pck_product part = part_of(job->kernel, job->whole, block);
    part.a += block.row * part.a_row_stride;
    job->kernel->multiply(job->cpu, &part, NULL);
}

void pck_multiply_in_pieces(const pc_cpu* cpu, const pck_product* product, int64_t piece_bytes, int backwards) {
    product_job job = {cpu, pck_packed_kernel(cpu), product};
    int64_t width = job.kernel->panel_columns, bytes = pck_packed_bytes(job.kernel, product->k, product->n);
    int64_t count = pck_max(1, pck_min(bytes / piece_bytes, product->n / width));
    pck_partition pieces = {.m = product->m, .n = product->n, .row_blocks = 1, .column_blocks = count,
                            .column_unit = width};
    for (int64_t index = 0; index < count; index++) {
        multiply_packed_block(&job, pck_block_at(&pieces, backwards ? count - 1 - index : index), 0);
    }
}

void pck_multiply(const pc_cpu* cpu, const pck_product* product) {
    product_job job = {cpu, pck_packed_kernel(cpu), product};
    pck_for_each_block(cpu, job.kernel, product->m, product->n, product->k, multiply_packed_block, &job);
}

static void multiply_strided_block(void* argument, pck_block block, int worker) {
    (void)worker;
    const product_job* job = argument;
    pck_strided_product part = *(const pck_strided_product*)job->whole;
    int64_t size = job->kernel->sum_size;
    part.m = block.rows;
    part.n = block.columns;
    part.a = (const char*)part.a + block.row * part.a_row_stride * size;
    part.b = (const char*)part.b + block.column * part.b_column_stride * size;
    part.c = (char*)part.c + (block.row * part.c_stride + block.column) * size;
    job->kernel->multiply_strided(job->cpu, &part);
}

static void multiply_strided(const pc_cpu* cpu, pck_number number, const pck_strided_product* product) {
    pck_kernel kernel = *pck_find_kernel(cpu, number);
    kernel.most_depth = kernel.most_strided_depth;
    product_job job = {cpu, &kernel, product};
    pck_for_each_block(cpu, job.kernel, product->m, product->n, product->k, multiply_strided_block, &job);
}

void pck_gemm_f32(const pc_cpu* cpu, int64_t m, int64_t n, int64_t k, float alpha, const float* a,
                  int64_t a_row_stride, int64_t a_column_stride, const float* b, int64_t b_row_stride,
                  int64_t b_column_stride, float* c, int64_t c_stride, int accumulate) {
    multiply_strided(cpu, PCK_FLOAT32, &(pck_strided_product){m, n, k, alpha, a, a_row_stride, a_column_stride, b,
                                                              b_row_stride, b_column_stride, c, c_stride, accumulate});
}

void pck_gemm_f64(const pc_cpu* cpu, int64_t m, int64_t n, int64_t k, double alpha, const double* a,
                  int64_t a_row_stride, int64_t a_column_stride, const double* b, int64_t b_row_stride,
                  int64_t b_column_stride, double* c, int64_t c_stride, int accumulate) {
    multiply_strided(cpu, PCK_FLOAT64, &(pck_strided_product){m, n, k, alpha, a, a_row_stride, a_column_stride, b,
                                                              b_row_stride, b_column_stride, c, c_stride, accumulate});
}

int64_t pck_packed_floats(const pc_cpu* cpu, int64_t k, int64_t n) {
    return pck_packed_bytes(pck_packed_kernel(cpu), k, n) / (int64_t)sizeof(float);
}

void pck_pack_rows(const pc_cpu* cpu, float* packed, int64_t k, int64_t n, int64_t first, int64_t count,
                   const float* b, int64_t b_row_stride, int64_t b_column_stride, const float* scales) {
    pck_packing packing = {packed, k, n, first, count, b, b_row_stride, b_column_stride, scales};
    pck_packed_kernel(cpu)->pack(cpu, &packing);
}

void pck_gemm_packed(const pc_cpu* cpu, int64_t m, int64_t n, int64_t k, const float* a, int64_t a_row_stride,
                     const float* packed, float* c, int64_t c_stride, int accumulate) {
    pck_multiply(cpu, &(pck_product){m, n, k, a, a_row_stride, 1, packed, c, c_stride,
                                     .epilogue.addend = accumulate ? c : NULL});
}
