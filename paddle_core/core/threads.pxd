# Private: telling threads apart, waiting for one another, and having enough stack.
from libc.stdint cimport int64_t, uint64_t

from paddle_core.platform.system cimport pc_thread_fn, pc_thread_id


cdef enum:
    SHARD_BITS = 8


cdef inline size_t thread_shard() noexcept nogil:
    # So that each thread can keep to cache lines of its own. Below 1 << SHARD_BITS; two may get the same one.
    return pc_thread_id() * 0x9E3779B97F4A7C15ull >> (64 - SHARD_BITS)


# How many forks lie between this process and the one that imported paddle_core. Whatever a thread began
# under a lower count will never be finished, because that thread does not exist here.
cdef uint64_t fork_count() noexcept nogil
# Lets other threads run, for longer the more `attempts` there have been. The GIL is free meanwhile.
cdef void back_off(int64_t attempts) noexcept nogil

# Whether this thread has less stack left than a kernel or the planner may need.
cdef bint stack_is_short() noexcept nogil
# Calls `function` on a new thread and waits, with the GIL free. False if no thread could be started.
cdef bint call_on_large_stack(pc_thread_fn function, void* argument) noexcept nogil
