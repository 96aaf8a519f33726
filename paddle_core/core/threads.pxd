# Private: the means by which threads keep off each other's cache lines.
from libc.stdint cimport uint64_t


cdef extern from "<pthread.h>" nogil:
    """
    #define pc_try_lock(flag) (!__atomic_exchange_n(flag, 1, __ATOMIC_ACQUIRE))
    #define pc_unlock(flag) __atomic_store_n(flag, 0, __ATOMIC_RELEASE)
    #define pc_read_hint(hint) __atomic_load_n(hint, __ATOMIC_RELAXED)
    #define pc_write_hint(hint, value) __atomic_store_n(hint, value, __ATOMIC_RELAXED)
    """
    # A lock that is tried and never waited for, so a fork cannot jam it.
    bint pc_try_lock(int* flag) noexcept
    void pc_unlock(int* flag) noexcept
    # A number that threads share without a lock, because a stale one costs only time.
    uint64_t pc_read_hint(const uint64_t* hint) noexcept
    void pc_write_hint(uint64_t* hint, uint64_t value) noexcept
    uint64_t thread_id "(uintptr_t)pthread_self"() noexcept

cdef enum:
    SHARD_BITS = 8


cdef inline size_t thread_shard() noexcept nogil:
    # Below 1 << SHARD_BITS. Two threads may get the same one.
    return thread_id() * 0x9E3779B97F4A7C15ull >> (64 - SHARD_BITS)
