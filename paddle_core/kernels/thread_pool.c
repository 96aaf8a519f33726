#include "thread_pool.h"

#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdatomic.h>
#include <string.h>
#include <time.h>

/* Waking a sleeper takes tens of microseconds, so a worker stays awake across the gaps in a run. */
enum { AWAKE_NANOSECONDS = 1000000, SPINS_PER_YIELD = 256 };

/* The state is one word: the loop's number, its thread count, whether workers may still join it,
 * and how many are inside. The caller waits only for those inside, never for one that is asleep. */
enum { INSIDE_MASK = 0xfff, OPEN = 0x1000, THREADS_SHIFT = 16, THREADS_MASK = 0xfff, LOOP_SHIFT = 32 };

/* Each worker starts on a share of its own, so from op to op it meets data that is in its cache. */
typedef struct share {
    _Alignas(128) _Atomic int64_t next;
    int64_t end;
} share;

static struct {
    _Alignas(128) _Atomic uint64_t state;
    pc_task_fn task;
    void* argument;
    _Alignas(128) atomic_bool busy;
    int started; /* workers 1 .. started exist; guarded by `busy` */
    atomic_int sleepers;
    share shares[PCK_MAX_THREADS];
} pool;

static pthread_mutex_t sleep_lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t wake = PTHREAD_COND_INITIALIZER;
static pthread_once_t fork_handler_once = PTHREAD_ONCE_INIT;

static void relax(unsigned spins) {
    if (spins % SPINS_PER_YIELD == 0) sched_yield();
#if defined(__x86_64__)
    __builtin_ia32_pause();
#elif defined(__aarch64__)
    __asm__ volatile("yield");
#endif
}

static int64_t now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (int64_t)time.tv_sec * 1000000000 + time.tv_nsec;
}

static int threads_of(uint64_t state) { return (int)(state >> THREADS_SHIFT) & THREADS_MASK; }

static int invites(uint64_t state, int worker, uint64_t last_loop) {
    return (state & OPEN) && state >> LOOP_SHIFT != last_loop && worker < threads_of(state);
}

static void run_shares(int worker, int threads) {
    for (int step = 0; step < threads; step++) {
        share* from = &pool.shares[(worker + step) % threads];
        while (atomic_load_explicit(&from->next, memory_order_relaxed) < from->end) {
            int64_t task = atomic_fetch_add_explicit(&from->next, 1, memory_order_relaxed);
            if (task < from->end) pool.task(pool.argument, task, worker);
        }
    }
}

/* Returns once a loop that could use this worker has been opened since `state` was read. */
static void sleep_through(uint64_t state, int worker) {
    pthread_mutex_lock(&sleep_lock);
    atomic_fetch_add(&pool.sleepers, 1);
    for (;;) {
        uint64_t current = atomic_load(&pool.state);
        if (current >> LOOP_SHIFT != state >> LOOP_SHIFT && worker < threads_of(current)) break;
        pthread_cond_wait(&wake, &sleep_lock);
    }
    atomic_fetch_sub(&pool.sleepers, 1);
    pthread_mutex_unlock(&sleep_lock);
}

static void* work(void* argument) {
    int worker = (int)(intptr_t)argument;
    uint64_t last_loop = UINT64_MAX;
    int64_t idle_since = 0;
    for (unsigned spins = 1;; spins++) {
        uint64_t state = atomic_load(&pool.state);
        if (invites(state, worker, last_loop)) {
            if (!atomic_compare_exchange_weak(&pool.state, &state, state + 1)) continue;
            run_shares(worker, threads_of(state));
            atomic_fetch_sub(&pool.state, 1);
            last_loop = state >> LOOP_SHIFT;
            idle_since = 0;
            spins = 0;
            continue;
        }
        relax(spins);
        if (spins % SPINS_PER_YIELD) continue;
        if (!idle_since) idle_since = now();
        if (now() - idle_since > AWAKE_NANOSECONDS) {
            sleep_through(state, worker);
            idle_since = 0;
        }
    }
    return NULL;
}

/* A child of fork has none of the workers, and its locks may be held by threads that it lacks. */
static void forget_workers(void) {
    memset(&pool, 0, sizeof pool);
    sleep_lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    wake = (pthread_cond_t)PTHREAD_COND_INITIALIZER;
}

static void install_fork_handler(void) { pthread_atfork(NULL, NULL, forget_workers); }

/* If a thread cannot be made, the others take its share. Signals stay with the program's threads. */
static void start_workers(int count) {
    sigset_t all, previous;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &previous);
    pthread_t thread;
    while (pool.started < count && !pthread_create(&thread, NULL, work, (void*)(intptr_t)(pool.started + 1))) {
        pthread_detach(thread);
        pool.started++;
    }
    pthread_sigmask(SIG_SETMASK, &previous, NULL);
}

void pck_pool_parallel_for(const pc_cpu* cpu, int64_t count, pc_task_fn task, void* argument) {
    int threads = cpu->threads < PCK_MAX_THREADS ? cpu->threads : PCK_MAX_THREADS;
    if (count < threads) threads = (int)count;
    if (threads > 1) pthread_once(&fork_handler_once, install_fork_handler);
    if (threads <= 1 || atomic_exchange(&pool.busy, 1)) {
        for (int64_t index = 0; index < count; index++) task(argument, index, 0);
        return;
    }
    if (pool.started < threads - 1) start_workers(threads - 1);

    pool.task = task;
    pool.argument = argument;
    int64_t begin = 0;
    for (int worker = 0; worker < threads; worker++) {
        atomic_store_explicit(&pool.shares[worker].next, begin, memory_order_relaxed);
        begin += count / threads + (worker < count % threads);
        pool.shares[worker].end = begin;
    }
    uint64_t loop = (atomic_load(&pool.state) >> LOOP_SHIFT) + 1;
    atomic_store(&pool.state, loop << LOOP_SHIFT | (uint64_t)threads << THREADS_SHIFT | OPEN);
    if (atomic_load(&pool.sleepers)) {
        pthread_mutex_lock(&sleep_lock);
        pthread_mutex_unlock(&sleep_lock);
        pthread_cond_broadcast(&wake);
    }

    run_shares(0, threads);
    atomic_fetch_and(&pool.state, ~(uint64_t)OPEN);
    for (unsigned spins = 1; atomic_load(&pool.state) & INSIDE_MASK; spins++) relax(spins);
    atomic_store(&pool.busy, 0);
}
