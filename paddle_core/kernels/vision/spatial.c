#include "spatial.h"

enum { ELEMENTS_WORTH_THREADS = 1 << 16, TASKS_PER_THREAD = 2 };

typedef struct row_split {
    pck_rows_fn rows;
    const void* job;
    int64_t count;
    int64_t tasks;
} row_split;

static void run_share(void* argument, int64_t task, int worker) {
    const row_split* split = argument;
    split->rows(split->job, split->count * task / split->tasks, split->count * (task + 1) / split->tasks, worker);
}

void pck_for_rows(const pc_cpu* cpu, int64_t count, int64_t elements, pck_rows_fn rows, const void* job) {
    if (cpu->threads == 1 || count < 2 || elements < ELEMENTS_WORTH_THREADS) {
        if (count > 0) rows(job, 0, count, 0);
        return;
    }
    int64_t tasks = (int64_t)cpu->threads * TASKS_PER_THREAD;
    row_split split = {rows, job, count, tasks < count ? tasks : count};
    cpu->parallel_for(cpu, split.tasks, run_share, &split);
}
