/* Cutting work into tasks, and running them in a loop that can be interrupted. */
#ifndef PADDLE_CORE_KERNELS_TASKS_H
#define PADDLE_CORE_KERNELS_TASKS_H

#include <stddef.h>

#include "paddle_core/cpu.h"
#include "paddle_core/platform/atomics.h"

static inline int64_t pck_min(int64_t a, int64_t b) { return a < b ? a : b; }
static inline int64_t pck_max(int64_t a, int64_t b) { return a > b ? a : b; }
static inline int64_t pck_ceil_div(int64_t total, int64_t piece) { return (total + piece - 1) / piece; }
static inline int64_t pck_round_up(int64_t total, int64_t piece) { return pck_ceil_div(total, piece) * piece; }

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
        if (stop) pc_relaxed_store(&loop->stopped, 1);
    }
    if (!pc_relaxed_load(&loop->stopped)) loop->task(loop->argument, index, worker);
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

#endif
