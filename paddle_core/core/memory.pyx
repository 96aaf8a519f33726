"""The counting allocator, which lets tests find leaks and fail any allocation on purpose."""
from libc.stdint cimport INT64_MAX, int64_t, uint64_t
from libc.stdlib cimport calloc, free, malloc, realloc

from paddle_core.core.internal cimport mul_overflows, pc_atomic_add, pc_atomic_load


cdef extern from "<pthread.h>" nogil:
    void* pthread_self "(void*)pthread_self"() noexcept

cdef enum:
    HEADER = 16  # holds the block's size, and keeps malloc's alignment
    TALLY_BITS = 8

# Threads count apart, or they would fight over one cache line. Only the sum means anything.
cdef struct Tally:
    int64_t bytes
    int64_t blocks
    char padding[112]

cdef Tally tallies[1 << TALLY_BITS]
cdef int64_t until_failure = 0
cdef bint keep_failing = False


cdef inline Tally* own_tally() noexcept nogil:
    return &tallies[<uint64_t>pthread_self() * 0x9E3779B97F4A7C15ull >> (64 - TALLY_BITS)]


cdef inline bint refused(size_t count, size_t item_size) noexcept nogil:
    cdef int64_t size = 0
    if <int64_t>(count | item_size) < 0 or mul_overflows(count, item_size, &size) or size > INT64_MAX - HEADER:
        return True
    if pc_atomic_load(&until_failure) <= 0:
        return False
    if keep_failing and pc_atomic_load(&until_failure) == 1:
        return True
    return pc_atomic_add(&until_failure, -1) == 0


cdef inline void* counted(char* block, int64_t size, int64_t old_size, bint is_new) noexcept nogil:
    if block == NULL:
        return NULL
    (<int64_t*>block)[0] = size
    cdef Tally* tally = own_tally()
    pc_atomic_add(&tally.bytes, size - old_size)
    if is_new:
        pc_atomic_add(&tally.blocks, 1)
    return block + HEADER


cdef void* mem_resize(void* memory, size_t count, size_t item_size) noexcept nogil:
    if refused(count, item_size):
        return NULL
    cdef size_t size = count * item_size
    cdef char* block = NULL if memory == NULL else <char*>memory - HEADER
    cdef int64_t old_size = 0 if block == NULL else (<int64_t*>block)[0]
    return counted(<char*>realloc(block, size + HEADER), size, old_size, memory == NULL)


cdef void* mem_alloc(size_t count, size_t item_size) noexcept nogil:
    if refused(count, item_size):
        return NULL
    return counted(<char*>malloc(count * item_size + HEADER), count * item_size, 0, True)


cdef void* mem_zeroed(size_t count, size_t item_size) noexcept nogil:
    if refused(count, item_size):
        return NULL
    return counted(<char*>calloc(count * item_size + HEADER, 1), count * item_size, 0, True)


cdef void mem_free(void* memory) noexcept nogil:
    if memory == NULL:
        return
    cdef char* block = <char*>memory - HEADER
    cdef Tally* tally = own_tally()
    pc_atomic_add(&tally.bytes, -(<int64_t*>block)[0])
    pc_atomic_add(&tally.blocks, -1)
    free(block)


def allocated() -> tuple[int, int]:
    """The bytes and the blocks that paddle_core's C code holds now."""
    cdef int64_t size = 0, blocks = 0
    cdef int index
    for index in range(1 << TALLY_BITS):
        size += pc_atomic_load(&tallies[index].bytes)
        blocks += pc_atomic_load(&tallies[index].blocks)
    return size, blocks


def _fail_allocation(int64_t nth, bint persistent=False) -> int:
    """Make the nth allocation from now fail (0: none). Returns what was left of the last count."""
    global until_failure, keep_failing
    left = until_failure
    keep_failing = persistent
    until_failure = nth
    return left
