"""Waiting for other threads, and work that needs more stack than its thread has."""
from libc.stdint cimport int64_t, uint64_t

from paddle_core.platform.system cimport pc_at_fork, pc_run_thread, pc_sleep_ns, pc_stack_room, pc_thread_fn, pc_yield

from paddle_core.core.errors import OutOfMemoryError


cdef enum:
    YIELDS = 50
    NAP_STEP_NS = 2_000
    LONGEST_NAP_NS = 1_000_000
    ENOUGH_STACK = 384 << 10  # a thread of 512 KB, which is the default on macOS, has this left
    LARGE_STACK = 16 << 20

cdef uint64_t forks = 0


cdef void count_fork() noexcept nogil:
    global forks
    forks += 1


cdef uint64_t fork_count() noexcept nogil:
    return forks


cdef void back_off(int64_t attempts) noexcept nogil:
    with nogil:  # a C caller may hold the GIL, and the thread that it waits for may need it
        if attempts <= YIELDS:
            pc_yield()
        else:
            pc_sleep_ns(min((attempts - YIELDS) * NAP_STEP_NS, <int64_t>LONGEST_NAP_NS))


cdef bint stack_is_short() noexcept nogil:
    return pc_stack_room() < ENOUGH_STACK


cdef bint call_on_large_stack(pc_thread_fn function, void* argument) noexcept nogil:
    with nogil:
        return pc_run_thread(function, argument, LARGE_STACK) == 0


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


pc_at_fork(NULL, NULL, count_fork)
