#include "blocking.h"

enum { TASKS_PER_THREAD = 4 };

/* Small weights stay in level 2, and a block's rows in level 1. Larger ones are fetched from afar, a panel at a time,
 * so as many rows should share a panel as stay in level 2 beside it. */
static int64_t rows_in_cache(const pc_cpu* cpu, const pck_kernel* kernel, int64_t n, int64_t k) {
    enum { LEAST = 2 * PCK_ROW_UNIT, MOST = 9 * PCK_ROW_UNIT };
    if ((double)k * (double)n * kernel->packed_size <= cpu->l2_bytes / 8 * 3) {
        return pck_max(LEAST, cpu->l1_bytes / 4 * 3 / (k * kernel->left_size + n * kernel->sum_size + 1));
    }
    int64_t fitting = cpu->l2_bytes / 8 * 5 / (pck_slice_depth(kernel, k) * kernel->left_size);
    return pck_max(LEAST, pck_min(MOST, fitting));
}

pck_partition pck_partition_for(const pc_cpu* cpu, const pck_kernel* kernel, int64_t m, int64_t n, int64_t k) {
    /* A product of few rows waits for memory, and costs as much as one with more. */
    int threads = pck_threads_repaid(cpu, kernel, (double)pck_max(m, 4) * (double)n * (double)(k + 8));
    pck_partition partition = {.threads = threads, .m = m, .n = n, .column_unit = kernel->panel_columns};
    int64_t rows = rows_in_cache(cpu, kernel, n, k);
    int64_t blocks = pck_ceil_div(m, rows), wanted = threads > 1 ? threads * TASKS_PER_THREAD : 1;
    if (m >= n) blocks = pck_max(blocks, wanted); /* each thread reads all of the smaller factor */
    partition.row_unit = m < 4 * PCK_ROW_UNIT * wanted ? PCK_ROW_UNIT / 2 : PCK_ROW_UNIT;
    int64_t units = pck_max(m / partition.row_unit, 1);
    blocks = pck_max(pck_min(blocks, m / PCK_ROW_UNIT), 1);
    partition.row_blocks = m >= n && blocks > threads ? blocks - blocks % threads : blocks;
    /* Given enough rows, each thread keeps its own from one product to the next, and they stay in its cache. */
    if (m < n && m >= 2 * PCK_ROW_UNIT * threads) partition.row_blocks = pck_round_up(blocks, threads);
    partition.is_row_major = partition.row_blocks % threads == 0;
    partition.most_rows = pck_round_up((pck_ceil_div(units, partition.row_blocks) + 1) * partition.row_unit, 16);
    partition.column_blocks = 1;
    if (partition.row_blocks < threads || (partition.row_blocks < wanted && m < n)) {
        int64_t column_blocks = pck_round_up(pck_ceil_div(wanted, partition.row_blocks), threads);
        partition.column_blocks = pck_max(1, pck_min(column_blocks, n / kernel->panel_columns));
    }
    return partition;
}

static int64_t first_column_of(const pck_partition* partition, int64_t block) {
    if (block == 0 || block == partition->column_blocks) return block ? partition->n : 0;
    /* The last block keeps a full panel, since a narrow one at the end is packed with its neighbour. */
    int64_t width = partition->column_unit, latest = partition->n / width - (partition->column_blocks - block);
    return pck_min(pck_ceil_div(partition->n, width) * block / partition->column_blocks, latest) * width;
}

static int64_t first_row_of(const pck_partition* partition, int64_t block) {
    if (block == 0 || block == partition->row_blocks) return block ? partition->m : 0;
    int64_t units = partition->m / partition->row_unit;
    return (int64_t)((double)units * (double)block / (double)partition->row_blocks + 0.5) * partition->row_unit;
}

pck_block pck_block_at(const pck_partition* partition, int64_t index) {
    int64_t across = partition->is_row_major ? index % partition->column_blocks : index / partition->row_blocks;
    int64_t down = partition->is_row_major ? index / partition->column_blocks : index % partition->row_blocks;
    int64_t row = first_row_of(partition, down), column = first_column_of(partition, across);
    return (pck_block){row, first_row_of(partition, down + 1) - row, column,
                       first_column_of(partition, across + 1) - column};
}

typedef struct block_loop {
    pck_partition partition;
    pck_block_fn function;
    void* argument;
} block_loop;

static void run_block(void* argument, int64_t index, int worker) {
    const block_loop* loop = argument;
    loop->function(loop->argument, pck_block_at(&loop->partition, index), worker);
}

void pck_for_each_block(const pc_cpu* cpu, const pck_kernel* kernel, int64_t m, int64_t n, int64_t k,
                        pck_block_fn function, void* argument) {
    if (m == 0 || n == 0) return;
    if (m < 2 * PCK_ROW_UNIT && (double)m * (double)n * (double)k <= 32768) {
        function(argument, (pck_block){0, m, 0, n}, 0);
        return;
    }
    block_loop loop = {pck_partition_for(cpu, kernel, m, n, k), function, argument};
    pck_run_tasks(cpu, loop.partition.threads, loop.partition.row_blocks * loop.partition.column_blocks, run_block,
                  &loop);
}
