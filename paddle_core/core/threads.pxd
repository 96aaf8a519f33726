# Private: tells threads apart, so that each can keep to cache lines of its own.
from libc.stdint cimport uint64_t


cdef extern from "<pthread.h>" nogil:
    uint64_t thread_id "(uintptr_t)pthread_self"() noexcept

cdef enum:
    SHARD_BITS = 8


cdef inline size_t thread_shard() noexcept nogil:
    # Below 1 << SHARD_BITS. Two threads may get the same one.
    return thread_id() * 0x9E3779B97F4A7C15ull >> (64 - SHARD_BITS)
