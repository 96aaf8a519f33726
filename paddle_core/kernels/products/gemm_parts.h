/* The pieces of a matrix product, for the kernels that are built on it. */
#ifndef PADDLE_CORE_KERNELS_GEMM_PARTS_H
#define PADDLE_CORE_KERNELS_GEMM_PARTS_H

#include "gemm.h"

/* A multiple of the rows of every register tile. */
enum { PCK_ROW_UNIT = 24 };

static inline int64_t pck_min(int64_t a, int64_t b) { return a < b ? a : b; }
static inline int64_t pck_max(int64_t a, int64_t b) { return a > b ? a : b; }
static inline int64_t pck_ceil_div(int64_t total, int64_t piece) { return (total + piece - 1) / piece; }
static inline int64_t pck_round_up(int64_t total, int64_t piece) { return pck_ceil_div(total, piece) * piece; }

static inline int pck_lanes(const pc_cpu* cpu) {
    return cpu->isa == PC_ISA_AVX512 ? 16 : cpu->isa == PC_ISA_AVX2 ? 8 : 4;
}

/* The columns of a full panel of a packed matrix. */
static inline int pck_panel_columns(const pc_cpu* cpu) {
    return pck_lanes(cpu) * (cpu->isa == PC_ISA_AVX512 || cpu->isa == PC_ISA_NEON ? 4 : 2);
}

/* How many threads a job of this many multiply-adds repays. */
static inline int pck_threads_for(const pc_cpu* cpu, double multiply_adds) {
    double repaid = multiply_adds / (6144.0 * pck_lanes(cpu));
    return repaid >= cpu->threads ? cpu->threads : repaid < 1 ? 1 : (int)repaid;
}

typedef struct pck_stoppable {
    const pc_cpu* cpu;
    pc_task_fn task;
    void* argument;
    int64_t poll_mask; /* a task asks whether to stop if its index has none of these bits */
    int stopped;       /* atomic */
} pck_stoppable;

static inline void pck_run_unless_stopped(void* argument, int64_t index, int worker) {
    pck_stoppable* loop = argument;
    if (worker == 0 && index != 0 && !(index & loop->poll_mask) && loop->cpu->parallel_for != NULL) {
        int stop = 0;
        loop->cpu->parallel_for(loop->cpu, 0, NULL, &stop); /* a loop without a task asks the run whether to stop */
        if (stop) __atomic_store_n(&loop->stopped, 1, __ATOMIC_RELAXED);
    }
    if (!__atomic_load_n(&loop->stopped, __ATOMIC_RELAXED)) loop->task(loop->argument, index, worker);
}

/* A parallel loop on at most `threads` threads. Products grow faster than their operands, so one can take minutes.
 * After Ctrl-C or past the deadline, the remaining tasks are skipped and the run fails. */
static inline void pck_run_tasks(const pc_cpu* cpu, int threads, int64_t count, pc_task_fn task, void* argument) {
    pck_stoppable loop = {cpu, task, argument, count > 128 ? 7 : 0, 0}; /* many tasks may each be tiny */
    if (threads > 1 && count > 1) {
        pc_cpu fewer = *cpu;
        fewer.threads = threads;
        cpu->parallel_for(&fewer, count, pck_run_unless_stopped, &loop);
    } else {
        for (int64_t index = 0; index < count; index++) pck_run_unless_stopped(&loop, index, 0);
    }
}

/* A product cut into row_blocks * column_blocks parts that fit the cache and occupy the threads. */
typedef struct pck_partition {
    int threads;
    int64_t row_blocks, column_blocks;
    int64_t row_unit, most_rows; /* blocks start at multiples of the first, and have at most the second */
} pck_partition;

pck_partition pck_partition_product(const pc_cpu* cpu, int64_t m, int64_t n, int64_t k);
/* Part `index`, and the row at which it starts. Its `a` is left as that of the whole. */
pck_product pck_product_part(const pc_cpu* cpu, const pck_product* whole, const pck_partition* partition,
                             int64_t index, int64_t* first_row);

/* Memory that the next block will read and write. It is fetched while this one keeps the processor busy. */
typedef struct pck_upcoming {
    const float* data[2];
    int64_t floats[2];
} pck_upcoming;

/* Whether a tensor is too large to have stayed in the cache since it was last touched. */
static inline int pck_exceeds_cache(int64_t floats) { return floats > 131072; }

static inline int pck_is_streamed(int64_t k, int64_t n) { return k * n > 32768; }

/* These run on the calling thread. `upcoming` may be NULL. */
PCK_DECLARE(void, pck_multiply_block, (const pck_product* product, const pck_upcoming* upcoming));
PCK_DECLARE(void, pck_pack_block,
            (const pc_cpu* cpu, float* packed, int64_t k, int64_t n, int64_t first, int64_t count, const float* b,
             int64_t b_row_stride, int64_t b_column_stride, const float* scales));
/* Here `packed` is a plain strided matrix, and the epilogue has at most an addend. */
PCK_DECLARE(void, pck_multiply_unpacked,
            (const pc_cpu* cpu, const pck_product* product, float alpha, int64_t b_row_stride,
             int64_t b_column_stride));

typedef struct pck_product_f64 {
    int64_t m, n, k;
    double alpha;
    const double* a;
    int64_t a_row_stride, a_column_stride;
    const double* b;
    int64_t b_row_stride, b_column_stride;
    double* c;
    int64_t c_stride;
    int accumulate;
} pck_product_f64;

PCK_DECLARE(void, pck_multiply_block_f64, (const pck_product_f64* product));

#endif
