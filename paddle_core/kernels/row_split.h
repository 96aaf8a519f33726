/* Sharing a loop over equal rows among threads. */
#ifndef PADDLE_CORE_KERNELS_ROW_SPLIT_H
#define PADDLE_CORE_KERNELS_ROW_SPLIT_H

#include "paddle_core/cpu.h"

/* Fewer elements than this are done sooner than another thread can be handed them. */
enum { PCK_ELEMENTS_PER_THREAD = 16384 };

typedef void (*pck_rows_fn)(void* argument, int64_t begin, int64_t end);

typedef struct pck_row_split {
    pck_rows_fn work;
    void* argument;
    int64_t rows, share;
} pck_row_split;

static inline void pck_row_split_task(void* argument, int64_t task, int worker) {
    const pck_row_split* split = argument;
    int64_t begin = task * split->share, end = begin + split->share;
    (void)worker;
    split->work(split->argument, begin, end < split->rows ? end : split->rows);
}

/* Calls `work` on ranges that cover 0 .. rows, which hold `elements` in all. */
static inline void pck_split_rows(const pc_cpu* cpu, int64_t rows, int64_t elements, pck_rows_fn work,
                                  void* argument) {
    int64_t tasks = elements / PCK_ELEMENTS_PER_THREAD;
    if (tasks > cpu->threads) tasks = cpu->threads;
    if (tasks < 2 || rows < 2) {
        work(argument, 0, rows);
        return;
    }
    pck_row_split split = {work, argument, rows, (rows + tasks - 1) / tasks};
    cpu->parallel_for(cpu, (rows + split.share - 1) / split.share, pck_row_split_task, &split);
}

#endif
