/* system.h for Linux and macOS. */
#if !defined(_WIN32)
#define _GNU_SOURCE
#include "system.h"

#include <sched.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

static int64_t read_clock(clockid_t clock) {
    struct timespec now;
    clock_gettime(clock, &now);
    return (int64_t)now.tv_sec * 1000000000 + now.tv_nsec;
}

int64_t pc_now_ns(void) { return read_clock(CLOCK_MONOTONIC); }

int64_t pc_coarse_now_ns(void) {
#if defined(CLOCK_MONOTONIC_COARSE)
    return read_clock(CLOCK_MONOTONIC_COARSE);
#else
    return pc_now_ns();
#endif
}

uint64_t pc_thread_id(void) { return (uintptr_t)pthread_self(); }

typedef struct call {
    pc_thread_fn function;
    void* argument;
} call;

static void* make_call(void* owned) {
    call copy = *(call*)owned;
    free(owned);
    copy.function(copy.argument);
    return NULL;
}

static int create_thread(pthread_t* thread, pc_thread_fn function, void* argument, size_t stack_size) {
    pthread_attr_t attributes;
    call* owned = malloc(sizeof *owned);
    int failed = owned == NULL || pthread_attr_init(&attributes);
    if (!failed) {
        *owned = (call){function, argument};
        failed = pthread_attr_setstacksize(&attributes, stack_size) ||
                 pthread_create(thread, &attributes, make_call, owned);
        pthread_attr_destroy(&attributes);
    }
    if (failed) free(owned);
    return failed;
}

int pc_start_thread(pc_thread_fn function, void* argument, size_t stack_size) {
    sigset_t all, previous;
    pthread_t thread;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &previous); /* a thread inherits its mask */
    int failed = create_thread(&thread, function, argument, stack_size);
    pthread_sigmask(SIG_SETMASK, &previous, NULL);
    if (!failed) pthread_detach(thread);
    return failed;
}

int pc_run_thread(pc_thread_fn function, void* argument, size_t stack_size) {
    pthread_t thread;
    return create_thread(&thread, function, argument, stack_size) || pthread_join(thread, NULL);
}

/* The lowest address of this thread's stack, or UINTPTR_MAX if the system does not tell. */
static uintptr_t find_stack_end(void) {
    uintptr_t end = UINTPTR_MAX;
#if defined(__APPLE__)
    end = (uintptr_t)pthread_get_stackaddr_np(pthread_self()) - pthread_get_stacksize_np(pthread_self());
#elif defined(__linux__)
    pthread_attr_t attributes;
    if (pthread_getattr_np(pthread_self(), &attributes) == 0) {
        void* lowest;
        size_t size;
        if (pthread_attr_getstack(&attributes, &lowest, &size) == 0) end = (uintptr_t)lowest;
        pthread_attr_destroy(&attributes);
    }
#endif
    return end;
}

uintptr_t pc_stack_room(void) {
    static _Thread_local uintptr_t end;
    if (end == 0) end = find_stack_end();
    return (uintptr_t)__builtin_frame_address(0) - end;
}

void pc_at_fork(void (*before)(void), void (*in_parent)(void), void (*in_child)(void)) {
    pthread_atfork(before, in_parent, in_child);
}

void pc_yield(void) { sched_yield(); }

void pc_sleep_ns(int64_t nanoseconds) { nanosleep(&(struct timespec){.tv_nsec = nanoseconds}, NULL); }

void pc_monitor_init(pc_monitor* monitor) {
    *monitor = (pc_monitor){PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER};
}

void pc_monitor_enter(pc_monitor* monitor) { pthread_mutex_lock(&monitor->mutex); }
void pc_monitor_leave(pc_monitor* monitor) { pthread_mutex_unlock(&monitor->mutex); }
void pc_monitor_wait(pc_monitor* monitor) { pthread_cond_wait(&monitor->condition, &monitor->mutex); }
void pc_monitor_wake_all(pc_monitor* monitor) { pthread_cond_broadcast(&monitor->condition); }

#if defined(__linux__)
void pc_prefer_huge_pages(void* data, size_t size) {
    size_t offset = (uintptr_t)data % (size_t)sysconf(_SC_PAGESIZE);
    madvise((char*)data - offset, size + offset, MADV_HUGEPAGE);
}

/* Linux before 5.14 refuses this, and then faults the pages in one by one. */
void pc_prefault_pages(void* data, size_t size) {
    enum { POPULATE_WRITE = 23 }; /* MADV_POPULATE_WRITE, which older headers lack */
    size_t offset = (uintptr_t)data % (size_t)sysconf(_SC_PAGESIZE);
    madvise((char*)data - offset, size + offset, POPULATE_WRITE);
}

/* glibc keeps the pages of all but the largest blocks, in an arena for each thread. */
void pc_return_pages(void* data, size_t size) {
    size_t page = (size_t)64 << 10, skipped = -(uintptr_t)data % page; /* a multiple of any page size */
    if (size >= 4 * page) madvise((char*)data + skipped, (size - skipped) / page * page, MADV_DONTNEED);
}
#else
void pc_prefer_huge_pages(void* data, size_t size) { (void)data, (void)size; }
void pc_prefault_pages(void* data, size_t size) { (void)data, (void)size; }
void pc_return_pages(void* data, size_t size) { (void)data, (void)size; }
#endif

#endif
