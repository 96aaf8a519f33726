/* What the library needs of the operating system. posix.c and win32.c each implement all of it. */
#ifndef PADDLE_CORE_PLATFORM_SYSTEM_H
#define PADDLE_CORE_PLATFORM_SYSTEM_H

#include <stddef.h>
#include <stdint.h>

/* Clocks. Neither goes back, and each has a zero of its own. */

int64_t pc_now_ns(void);
/* Right to some milliseconds, and several times as quick to read. */
int64_t pc_coarse_now_ns(void);

/* Threads */

typedef void (*pc_thread_fn)(void* argument);

/* Never 0, and unique among the threads that exist. */
uint64_t pc_thread_id(void);
/* Starts a thread that no one waits for and that no signal reaches. Returns 0 if it could. */
int pc_start_thread(pc_thread_fn function, void* argument, size_t stack_size);
/* Returns 0 once `function(argument)` has run on a new thread. */
int pc_run_thread(pc_thread_fn function, void* argument, size_t stack_size);
/* The bytes left on this thread's stack. A stack of unknown size, such as a coroutine's, counts as huge. */
uintptr_t pc_stack_room(void);
/* As pthread_atfork. It does nothing on a system that cannot fork. */
void pc_at_fork(void (*before)(void), void (*in_parent)(void), void (*in_child)(void));

/* Waiting */

void pc_yield(void);
/* For less than a second. */
void pc_sleep_ns(int64_t nanoseconds);

/* For each turn of a loop that spins. */
static inline void pc_pause(void) {
#if defined(__x86_64__)
    __builtin_ia32_pause();
#elif defined(__aarch64__)
    __asm__ volatile("yield");
#endif
}

/* A mutex with a condition variable. */
#if defined(_WIN32)
typedef struct pc_monitor {
    void *mutex, *condition;
} pc_monitor;
#else
#include <pthread.h>
typedef struct pc_monitor {
    pthread_mutex_t mutex;
    pthread_cond_t condition;
} pc_monitor;
#endif

/* Also for a child of fork, whatever state its parent's threads left the monitor in. */
void pc_monitor_init(pc_monitor* monitor);
void pc_monitor_enter(pc_monitor* monitor);
void pc_monitor_leave(pc_monitor* monitor);
/* Leaves, sleeps and enters again. It may wake for no reason. */
void pc_monitor_wait(pc_monitor* monitor);
void pc_monitor_wake_all(pc_monitor* monitor);

/* Advice about the pages of a block from malloc */

/* Most systems give huge pages only on request. They save a large block its page faults and TLB misses. */
void pc_prefer_huge_pages(void* data, size_t size);
/* For a block that is about to be filled: one call costs less than a fault for each page. */
void pc_prefault_pages(void* data, size_t size);
/* For a block that is about to be freed, where free() would keep its pages. The contents are lost. */
void pc_return_pages(void* data, size_t size);

#endif
