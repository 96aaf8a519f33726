/* Cuts a product of any number type into blocks that fit the cache and occupy the threads. */
#ifndef PADDLE_CORE_KERNELS_BLOCKING_H
#define PADDLE_CORE_KERNELS_BLOCKING_H

#include "table.h"

/* A multiple of the rows of every register tile. */
enum { PCK_ROW_UNIT = 24 };

/* A part of the result. Its first column starts a panel. */
typedef struct pck_block {
    int64_t row, rows, column, columns;
} pck_block;

typedef struct pck_partition {
    int threads;
    int is_row_major; /* how blocks are numbered. Each thread starts on a run of them. */
    int64_t m, n, row_blocks, column_blocks;
    int64_t row_unit, column_unit; /* blocks start at multiples of these */
    int64_t most_rows;             /* no block has more; a multiple of 16 */
} pck_partition;

/* How many threads a job of this many multiply-adds repays. */
static inline int pck_threads_repaid(const pc_cpu* cpu, const pck_kernel* kernel, double multiply_adds) {
    double repaid = multiply_adds / (6144.0 * kernel->multiply_adds);
    return repaid >= cpu->threads ? cpu->threads : repaid < 1 ? 1 : (int)repaid;
}

pck_partition pck_partition_for(const pc_cpu* cpu, const pck_kernel* kernel, int64_t m, int64_t n, int64_t k);
/* `index` is below row_blocks * column_blocks. */
pck_block pck_block_at(const pck_partition* partition, int64_t index);

/* `worker` is below the partition's `threads`. */
typedef void (*pck_block_fn)(void* argument, pck_block block, int worker);
void pck_for_each_block(const pc_cpu* cpu, const pck_kernel* kernel, int64_t m, int64_t n, int64_t k,
                        pck_block_fn function, void* argument);

#endif
