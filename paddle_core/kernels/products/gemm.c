/* Cuts float32 matrix products into blocks and spreads them over threads. */
#include "gemm_parts.h"

enum {
    LEVEL_1_FLOATS = 6144,        /* rows of both the left factor and the result should fit in this */
    CACHED_WEIGHT_FLOATS = 49152, /* a larger right factor is fetched from afar, so more rows should share it */
    TASKS_PER_THREAD = 4
};

pck_partition pck_partition_product(const pc_cpu* cpu, int64_t m, int64_t n, int64_t k) {
    /* A product of few rows waits for memory, and costs as much as one with more. */
    pck_partition partition = {.threads = pck_threads_for(cpu, (double)pck_max(m, 4) * (double)n * (double)(k + 8))};
    int large_weights = (double)k * (double)n > CACHED_WEIGHT_FLOATS;
    int64_t rows = large_weights ? 9 * PCK_ROW_UNIT : pck_max(2 * PCK_ROW_UNIT, LEVEL_1_FLOATS / (k + n + 1));
    int64_t blocks = pck_ceil_div(m, rows), wanted = partition.threads > 1 ? partition.threads * TASKS_PER_THREAD : 1;
    if (m >= n) blocks = pck_max(blocks, wanted); /* each thread reads all of the smaller factor */
    partition.row_unit = m < 4 * PCK_ROW_UNIT * wanted ? PCK_ROW_UNIT / 2 : PCK_ROW_UNIT;
    int64_t units = pck_max(m / partition.row_unit, 1);
    blocks = pck_min(blocks, pck_max(m / PCK_ROW_UNIT, 1));
    partition.row_blocks = m >= n && blocks > partition.threads ? blocks - blocks % partition.threads : blocks;
    partition.most_rows = pck_round_up((pck_ceil_div(units, partition.row_blocks) + 1) * partition.row_unit, PCK_SLACK);
    partition.column_blocks = 1;
    if (partition.row_blocks < partition.threads || (partition.row_blocks < wanted && m < n)) {
        int64_t column_blocks = pck_round_up(pck_ceil_div(wanted, partition.row_blocks), partition.threads);
        partition.column_blocks = pck_max(1, pck_min(column_blocks, n / pck_panel_columns(cpu)));
    }
    return partition;
}

static int64_t first_column_of(const pc_cpu* cpu, int64_t n, const pck_partition* partition, int64_t block) {
    if (block == 0) return 0;
    if (block == partition->column_blocks) return n;
    /* The last block keeps a full panel, since a narrow one at the end is packed with its neighbour. */
    int64_t width = pck_panel_columns(cpu), latest = n / width - (partition->column_blocks - block);
    return pck_min(pck_ceil_div(n, width) * block / partition->column_blocks, latest) * width;
}

static int64_t first_row_of(int64_t m, const pck_partition* partition, int64_t block) {
    if (block == 0 || block == partition->row_blocks) return block ? m : 0;
    int64_t units = m / partition->row_unit, blocks = partition->row_blocks;
    return (int64_t)((double)units * (double)block / (double)blocks + 0.5) * partition->row_unit;
}

pck_product pck_product_part(const pc_cpu* cpu, const pck_product* whole, const pck_partition* partition,
                             int64_t index, int64_t* first_row) {
    int64_t block = index / partition->row_blocks, row_block = index % partition->row_blocks;
    int64_t row = first_row_of(whole->m, partition, row_block);
    int64_t column = first_column_of(cpu, whole->n, partition, block);
    pck_product part = *whole;
    part.m = first_row_of(whole->m, partition, row_block + 1) - row;
    part.n = first_column_of(cpu, whole->n, partition, block + 1) - column;
    part.streams = pck_is_streamed(whole->k, whole->n);
    part.packed += column * whole->k;
    part.c += row * whole->c_stride + column;
    part.epilogue = pck_epilogue_at(&whole->epilogue, row * whole->c_stride + column, column);
    *first_row = row;
    return part;
}

typedef struct product_job {
    const pc_cpu* cpu;
    const pck_product* whole;
    pck_partition partition;
    int is_packed;
    float alpha;
    int64_t b_row_stride, b_column_stride;
} product_job;

static void multiply_part(void* argument, int64_t index, int worker) {
    (void)worker;
    const product_job* job = argument;
    int64_t row;
    pck_product part = pck_product_part(job->cpu, job->whole, &job->partition, index, &row);
    part.a += row * part.a_row_stride;
    if (job->is_packed) {
        PCK_PICK(job->cpu, pck_multiply_block)(&part, NULL);
        return;
    }
    int64_t column = part.c - job->whole->c - row * part.c_stride;
    part.packed = job->whole->packed + column * job->b_column_stride;
    PCK_PICK(job->cpu, pck_multiply_unpacked)(job->cpu, &part, job->alpha, job->b_row_stride, job->b_column_stride);
}

static void run_job(product_job* job) {
    job->partition = pck_partition_product(job->cpu, job->whole->m, job->whole->n, job->whole->k);
    pck_run_tasks(job->cpu, job->partition.threads, job->partition.row_blocks * job->partition.column_blocks,
                  multiply_part, job);
}

static int is_one_block(const pck_product* p) {
    return p->m <= 2 * PCK_ROW_UNIT && (double)p->m * (double)p->n * (double)p->k <= 32768;
}

void pck_multiply(const pc_cpu* cpu, const pck_product* product) {
    if (product->m == 0 || product->n == 0) return;
    if (is_one_block(product)) PCK_PICK(cpu, pck_multiply_block)(product, NULL);
    else run_job(&(product_job){.cpu = cpu, .whole = product, .is_packed = 1});
}

void pck_gemm_f32(const pc_cpu* cpu, int64_t m, int64_t n, int64_t k, float alpha, const float* a,
                  int64_t a_row_stride, int64_t a_column_stride, const float* b, int64_t b_row_stride,
                  int64_t b_column_stride, float* c, int64_t c_stride, int accumulate) {
    if (m == 0 || n == 0) return;
    pck_epilogue epilogue = {.addend = accumulate ? c : NULL};
    pck_product product = {m, n, k, a, a_row_stride, a_column_stride, b, c, c_stride, epilogue, 0};
    if (is_one_block(&product)) {
        PCK_PICK(cpu, pck_multiply_unpacked)(cpu, &product, alpha, b_row_stride, b_column_stride);
        return;
    }
    run_job(&(product_job){.cpu = cpu, .whole = &product, .alpha = alpha, .b_row_stride = b_row_stride,
                           .b_column_stride = b_column_stride});
}

int64_t pck_packed_floats(const pc_cpu* cpu, int64_t k, int64_t n) { return k * pck_round_up(n, pck_lanes(cpu)); }

void pck_pack_rows(const pc_cpu* cpu, float* packed, int64_t k, int64_t n, int64_t first, int64_t count,
                   const float* b, int64_t b_row_stride, int64_t b_column_stride, const float* scales) {
    PCK_PICK(cpu, pck_pack_block)(cpu, packed, k, n, first, count, b, b_row_stride, b_column_stride, scales);
}

void pck_pack(const pc_cpu* cpu, float* packed, int64_t k, int64_t n, const float* b, int64_t b_row_stride,
              int64_t b_column_stride) {
    pck_pack_rows(cpu, packed, k, n, 0, k, b, b_row_stride, b_column_stride, NULL);
}

void pck_gemm_packed(const pc_cpu* cpu, int64_t m, int64_t n, int64_t k, const float* a, int64_t a_row_stride,
                     const float* packed, float* c, int64_t c_stride, int accumulate) {
    pck_epilogue epilogue = {.addend = accumulate ? c : NULL};
    pck_multiply(cpu, &(pck_product){m, n, k, a, a_row_stride, 1, packed, c, c_stride, epilogue, 0});
}
