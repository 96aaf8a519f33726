"""Waiting for other threads, and work that needs more stack than its thread has."""
from libc.stdint cimport int64_t, uint64_t, uintptr_t
from posix.time cimport nanosleep, timespec

from paddle_core.core.errors import OutOfMemoryError


cdef extern from "<sched.h>" nogil:
    int sched_yield() noexcept

cdef extern from "paddle_core/core/stacks.h" nogil:
    int pthread_atfork(void (*prepare)() noexcept nogil, void (*parent)() noexcept nogil,
                       void (*child)() noexcept nogil) noexcept
    uintptr_t pc_stack_room() noexcept
    int pc_run_thread(void* (*start)(void*) noexcept nogil, void* argument, size_t size) noexcept

cdef enum:
    YIELDS = 50
    NAP_STEP_NS = 2_000
    LONGEST_NAP_NS = 1_000_000
    ENOUGH_STACK = 384 << 10  # a thread of 512 KB, which is the default on macOS, has this left
    LARGE_STACK = 16 << 20

cdef struct Call:
    thread_fn function
    void* argument

cdef uint64_t forks = 0


cdef void count_fork() noexcept nogil:
    global forks
    forks += 1


cdef uint64_t fork_count() noexcept nogil:
    return forks


cdef void back_off(int64_t attempts) noexcept nogil:
    cdef timespec nap
    nap.tv_sec = 0
    nap.tv_nsec = min((attempts - YIELDS) * NAP_STEP_NS, <int64_t>LONGEST_NAP_NS)
    with nogil:  # a C caller may hold the GIL, and the thread that it waits for may need it
        if attempts <= YIELDS:
            sched_yield()
        else:
            nanosleep(&nap, NULL)


cdef bint stack_is_short() noexcept nogil:
    return pc_stack_room() < ENOUGH_STACK


cdef void* start_call(void* call) noexcept nogil:
    (<Call*>call).function((<Call*>call).argument)
    return NULL


cdef bint call_on_large_stack(thread_fn function, void* argument) noexcept nogil:
    cdef Call call = Call(function, argument)
    with nogil:
        return pc_run_thread(start_call, &call, LARGE_STACK) == 0


cdef void call_python(void* function) noexcept nogil:
    with gil:
        (<object>function)()


def with_stack_room(function, *arguments):
    """`function(*arguments)`, which runs on another thread if this one's stack is short. Hold no lock that it takes."""
    if not stack_is_short():
        return function(*arguments)
    results, errors = [], []

    def call():
        try:
            results.append(function(*arguments))
        except BaseException as error:
            errors.append(error)

    if not call_on_large_stack(call_python, <void*>call):
        raise OutOfMemoryError("this thread's stack is too small, and no thread with a larger one could be started")
    if errors:
        raise errors.pop()
    return results.pop()


pthread_atfork(NULL, NULL, count_fork)
