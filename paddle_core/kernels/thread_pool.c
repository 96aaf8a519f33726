#include "thread_pool.h"

#include <string.h>

#include "paddle_core/platform/atomics.h"
#include "paddle_core/platform/system.h"

/* Waking a sleeper takes tens of microseconds, so a worker stays awake across the gaps in a run. */
enum { AWAKE_NANOSECONDS = 1000000, SPINS_PER_YIELD = 256 };

/* The default is as little as 128 KB on some systems. */
enum { WORKER_STACK = 8 << 20 };

/* The state is one word: the loop's number, its thread count, whether workers may still join it,
 * and how many are inside. The caller waits only for those inside, never for one that is asleep. */
enum { INSIDE_MASK = 0xfff, OPEN = 0x1000, THREADS_SHIFT = 16, THREADS_MASK = 0xfff, LOOP_SHIFT = 32 };

/* Each worker starts on a share of its own, so from op to op it meets data that is in its cache. */
typedef struct share {
    _Alignas(128) int64_t next; /* atomic */
    int64_t end;
} share;

static struct {
    _Alignas(128) uint64_t state; /* atomic */
    pc_task_fn task;
    void* argument;
    _Alignas(128) int busy; /* a lock */
    int started; /* workers 1 .. started exist; guarded by `busy` */
    int sleepers; /* atomic */
    share shares[PCK_MAX_THREADS];
} pool;

static pc_monitor sleeping;

static void relax(unsigned spins) {
    if (spins % SPINS_PER_YIELD == 0) pc_yield();
    pc_pause();
}

static int threads_of(uint64_t state) { return (int)(state >> THREADS_SHIFT) & THREADS_MASK; }

static int invites(uint64_t state, int worker, uint64_t last_loop) {
    return (state & OPEN) && state >> LOOP_SHIFT != last_loop && worker < threads_of(state);
}

static void run_shares(int worker, int threads) {
    for (int step = 0; step < threads; step++) {
        share* from = &pool.shares[(worker + step) % threads];
        while (pc_relaxed_load(&from->next) < from->end) {
            int64_t task = pc_relaxed_add(&from->next, 1) - 1;
            if (task < from->end) pool.task(pool.argument, task, worker);
        }
    }
}

/* Returns once a loop that could use this worker has been opened since `state` was read. */
static void sleep_through(uint64_t state, int worker) {
    pc_monitor_enter(&sleeping);
    pc_atomic_add(&pool.sleepers, 1);
    for (;;) {
        uint64_t current = pc_ordered_load(&pool.state);
        if (current >> LOOP_SHIFT != state >> LOOP_SHIFT && worker < threads_of(current)) break;
        pc_monitor_wait(&sleeping);
    }
    pc_atomic_add(&pool.sleepers, -1);
    pc_monitor_leave(&sleeping);
}

static void work(void* argument) {
    int worker = (int)(intptr_t)argument;
    uint64_t last_loop = UINT64_MAX;
    int64_t idle_since = 0;
    for (unsigned spins = 1;; spins++) {
        uint64_t state = pc_ordered_load(&pool.state);
        if (invites(state, worker, last_loop)) {
            if (!pc_swap_if_equal(&pool.state, state, state + 1)) continue;
            run_shares(worker, threads_of(state));
            pc_atomic_add(&pool.state, -1);
            last_loop = state >> LOOP_SHIFT;
            idle_since = 0;
            spins = 0;
            continue;
        }
        relax(spins);
        if (spins % SPINS_PER_YIELD) continue;
        if (!idle_since) idle_since = pc_now_ns();
        if (pc_now_ns() - idle_since > AWAKE_NANOSECONDS) {
            sleep_through(state, worker);
            idle_since = 0;
        }
    }
}

/* A child of fork has none of the workers, and its locks may be held by threads that it lacks. */
static void forget_workers(void) {
    memset(&pool, 0, sizeof pool);
    pc_monitor_init(&sleeping);
}

__attribute__((constructor)) static void prepare_pool(void) {
    pc_monitor_init(&sleeping);
    pc_at_fork(NULL, NULL, forget_workers);
}

/* If a thread cannot be made, the others take its share. */
static void start_workers(int count) {
    while (pool.started < count && !pc_start_thread(work, (void*)(intptr_t)(pool.started + 1), WORKER_STACK)) {
        pool.started++;
    }
}

void pck_pool_parallel_for(const pc_cpu* cpu, int64_t count, pc_task_fn task, void* argument) {
    int threads = cpu->threads < PCK_MAX_THREADS ? cpu->threads : PCK_MAX_THREADS;
    if (count < threads) threads = (int)count;
    if (threads <= 1 || !pc_try_lock(&pool.busy)) {
        for (int64_t index = 0; index < count; index++) task(argument, index, 0);
        return;
    }
    if (pool.started < threads - 1) start_workers(threads - 1);

    pool.task = task;
    pool.argument = argument;
    int64_t begin = 0;
    for (int worker = 0; worker < threads; worker++) {
        pc_relaxed_store(&pool.shares[worker].next, begin);
        begin += count / threads + (worker < count % threads);
        pool.shares[worker].end = begin;
    }
    uint64_t loop = (pc_ordered_load(&pool.state) >> LOOP_SHIFT) + 1;
    pc_atomic_exchange(&pool.state, loop << LOOP_SHIFT | (uint64_t)threads << THREADS_SHIFT | OPEN);
    if (pc_ordered_load(&pool.sleepers)) {
        pc_monitor_enter(&sleeping);
        pc_monitor_leave(&sleeping);
        pc_monitor_wake_all(&sleeping);
    }

    run_shares(0, threads);
    pc_atomic_add(&pool.state, -OPEN);
    for (unsigned spins = 1; pc_ordered_load(&pool.state) & INSIDE_MASK; spins++) relax(spins);
    pc_unlock(&pool.busy);
}
