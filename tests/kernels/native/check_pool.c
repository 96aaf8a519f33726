/* Stresses the thread pool: from several threads at once, nested, and after its workers fell asleep. */
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "paddle_core/kernels/thread_pool.h"

enum { CALLERS = 3, MOST_THREADS = 5, MOST_TASKS = 40, ROUNDS = 400 };

/* Nothing here is atomic, so ThreadSanitizer sees any two tasks that share a worker or an index. */
typedef struct loop {
    pc_cpu cpu;
    int nests;
    int runs[MOST_TASKS];
    int by_worker[MOST_THREADS];
} loop;

static void require(int condition, const char* message) {
    if (condition) return;
    fprintf(stderr, "%s\n", message);
    exit(1);
}

static void check_loop(int threads, int tasks, int nests);

static void count(void* argument, int64_t task, int worker) {
    loop* state = argument;
    require(worker >= 0 && worker < state->cpu.threads, "a worker's number is out of range");
    state->runs[task]++;
    state->by_worker[worker]++;
    if (state->nests) check_loop(3, 4, 0);
}

static void check_loop(int threads, int tasks, int nests) {
    loop state = {.cpu = {PC_ISA_PORTABLE, threads, pck_pool_parallel_for}, .nests = nests};
    pck_pool_parallel_for(&state.cpu, tasks, count, &state);
    for (int task = 0; task < MOST_TASKS; task++) {
        require(state.runs[task] == (task < tasks), "a task did not run once");
    }
}

static void* call_repeatedly(void* seed) {
    for (int round = (int)(intptr_t)seed; round < ROUNDS; round++) {
        check_loop(1 + round % MOST_THREADS, round * 7 % MOST_TASKS, round % 9 == 0);
    }
    return NULL;
}

/* Returns only if all tasks run at once, so a worker that fails to wake hangs the program. */
static void meet(void* arrived, int64_t task, int worker) {
    (void)task, (void)worker;
    atomic_fetch_add((atomic_int*)arrived, 1);
    while (atomic_load((atomic_int*)arrived) < MOST_THREADS) usleep(50);
}

int main(void) {
    pthread_t callers[CALLERS];
    for (intptr_t index = 0; index < CALLERS; index++) {
        pthread_create(&callers[index], NULL, call_repeatedly, (void*)index);
    }
    for (int index = 0; index < CALLERS; index++) pthread_join(callers[index], NULL);
    for (int pause = 0; pause < 4000; pause += 250) {
        atomic_int arrived = 0;
        usleep((useconds_t)pause);
        pck_pool_parallel_for(&(pc_cpu){PC_ISA_PORTABLE, MOST_THREADS, NULL}, MOST_THREADS, meet, &arrived);
    }
    return 0;
}
