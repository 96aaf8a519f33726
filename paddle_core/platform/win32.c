/* system.h for Windows 10 and later. */
#if defined(_WIN32)
#include "system.h"

#define WIN32_LEAN_AND_MEAN
#include <process.h>
#include <stdlib.h>
#include <windows.h>

int64_t pc_now_ns(void) {
    LARGE_INTEGER ticks, per_second;
    QueryPerformanceCounter(&ticks);
    QueryPerformanceFrequency(&per_second);
    return ticks.QuadPart / per_second.QuadPart * 1000000000 +
           ticks.QuadPart % per_second.QuadPart * 1000000000 / per_second.QuadPart;
}

int64_t pc_coarse_now_ns(void) { return (int64_t)GetTickCount64() * 1000000; }

uint64_t pc_thread_id(void) { return GetCurrentThreadId(); }

typedef struct call {
    pc_thread_fn function;
    void* argument;
} call;

static unsigned __stdcall make_call(void* owned) {
    call copy = *(call*)owned;
    free(owned);
    copy.function(copy.argument);
    return 0;
}

/* NULL on failure. */
static HANDLE create_thread(pc_thread_fn function, void* argument, size_t stack_size) {
    call* owned = malloc(sizeof *owned);
    if (owned == NULL) return NULL;
    *owned = (call){function, argument};
    uintptr_t thread =
        _beginthreadex(NULL, (unsigned)stack_size, make_call, owned, STACK_SIZE_PARAM_IS_A_RESERVATION, NULL);
    if (thread == 0) free(owned);
    return (HANDLE)thread;
}

/* There is no signal to block: Windows handles Ctrl-C on a thread that it makes for the purpose. */
int pc_start_thread(pc_thread_fn function, void* argument, size_t stack_size) {
    HANDLE thread = create_thread(function, argument, stack_size);
    if (thread == NULL) return -1;
    CloseHandle(thread);
    return 0;
}

int pc_run_thread(pc_thread_fn function, void* argument, size_t stack_size) {
    HANDLE thread = create_thread(function, argument, stack_size);
    if (thread == NULL) return -1;
    WaitForSingleObject(thread, INFINITE);
    CloseHandle(thread);
    return 0;
}

uintptr_t pc_stack_room(void) {
    ULONG_PTR lowest, highest;
    GetCurrentThreadStackLimits(&lowest, &highest);
    return (uintptr_t)&lowest - lowest;
}

void pc_at_fork(void (*before)(void), void (*in_parent)(void), void (*in_child)(void)) {
    (void)before, (void)in_parent, (void)in_child;
}

void pc_yield(void) { SwitchToThread(); }

/* Sleep() lasts until the next tick of the system's clock, which may be 16 ms away. */
void pc_sleep_ns(int64_t nanoseconds) {
    HANDLE timer = CreateWaitableTimerExW(NULL, NULL, CREATE_WAITABLE_TIMER_HIGH_RESOLUTION, TIMER_ALL_ACCESS);
    LARGE_INTEGER due = {.QuadPart = -(nanoseconds / 100 + 1)}; /* negative for a time from now */
    if (timer != NULL && SetWaitableTimer(timer, &due, 0, NULL, NULL, FALSE)) WaitForSingleObject(timer, INFINITE);
    else Sleep((DWORD)(nanoseconds / 1000000 + 1));
    if (timer != NULL) CloseHandle(timer);
}

_Static_assert(sizeof(SRWLOCK) == sizeof(void*) && sizeof(CONDITION_VARIABLE) == sizeof(void*), "see pc_monitor");

static SRWLOCK* mutex_of(pc_monitor* monitor) { return (SRWLOCK*)&monitor->mutex; }
static CONDITION_VARIABLE* condition_of(pc_monitor* monitor) { return (CONDITION_VARIABLE*)&monitor->condition; }

void pc_monitor_init(pc_monitor* monitor) {
    InitializeSRWLock(mutex_of(monitor));
    InitializeConditionVariable(condition_of(monitor));
}

void pc_monitor_enter(pc_monitor* monitor) { AcquireSRWLockExclusive(mutex_of(monitor)); }
void pc_monitor_leave(pc_monitor* monitor) { ReleaseSRWLockExclusive(mutex_of(monitor)); }
void pc_monitor_wake_all(pc_monitor* monitor) { WakeAllConditionVariable(condition_of(monitor)); }

void pc_monitor_wait(pc_monitor* monitor) {
    SleepConditionVariableSRW(condition_of(monitor), mutex_of(monitor), INFINITE, 0);
}

/* Large pages take a privilege that programs seldom have, and the heap gives a large block's pages back by itself. */
void pc_prefer_huge_pages(void* data, size_t size) { (void)data, (void)size; }
void pc_prefault_pages(void* data, size_t size) { (void)data, (void)size; }
void pc_return_pages(void* data, size_t size) { (void)data, (void)size; }

#endif
