"""The counting allocator, which lets tests find leaks and fail any allocation on purpose."""
from libc.stdint cimport INT64_MAX, int64_t
from libc.stdlib cimport calloc, free, malloc, realloc
from libc.string cimport memcpy, memset

from paddle_core.core.internal cimport mul_overflows
from paddle_core.core.threads cimport SHARD_BITS, thread_shard
from paddle_core.platform.atomics cimport pc_atomic_add, pc_atomic_load, pc_try_lock, pc_unlock
from paddle_core.platform.system cimport pc_prefer_huge_pages


cdef extern from * nogil:
    """
    #if defined(__SANITIZE_ADDRESS__)
    #define PC_LARGEST_SPARE 0  /* so that the sanitizer sees every block's true size and end of life */
    #else
    #define PC_LARGEST_SPARE 256
    #endif
    """
    const size_t PC_LARGEST_SPARE

cdef enum:
    HEADER = 16  # holds the block's size and whether it has grown, and keeps malloc's alignment
    GRAIN = 16
    SPARE_BYTES = 2 << 20
    SPARE_TABLES = 8
    SMALLEST_TABLE = 8 << 10
    LARGEST_TABLE = 512 << 10
    HUGE_BYTES = 4 << 20  # NumPy too asks for huge pages from this size

# Threads count apart, or they would fight over one cache line. Only the sum means anything.
# A shard also keeps some small freed blocks: when many go at once, as a scope's variables do, malloc
# returns their pages to the system, and faulting them back costs more than all the other work.
cdef struct Shard:
    int64_t bytes
    int64_t blocks
    int busy  # guards the spares. Tried and never waited for, so a fork cannot jam it
    size_t spare_bytes
    char* spares[17]  # by size in grains, linked through their headers
    char padding[88]

cdef Shard shards[1 << SHARD_BITS]
# For the same reason, a few freed blocks that had grown, as a program's tables do, are kept for the next to grow.
cdef char* spare_tables[SPARE_TABLES]
cdef int oldest_table = 0
cdef int tables_busy = 0  # as Shard.busy
cdef int64_t until_failure = 0
cdef bint keep_failing = False


cdef inline Shard* own_shard() noexcept nogil:
    return &shards[thread_shard()]


cdef inline bint is_small(size_t size) noexcept nogil:
    return 0 < size <= PC_LARGEST_SPARE


cdef inline size_t grains(size_t size) noexcept nogil:
    return (size + GRAIN - 1) // GRAIN


cdef inline size_t block_size(size_t size) noexcept nogil:
    return HEADER + (grains(size) * GRAIN if is_small(size) else size)


cdef inline char* take_spare(Shard* shard, size_t size) noexcept nogil:
    if not is_small(size) or not pc_try_lock(&shard.busy):
        return NULL
    cdef char* block = shard.spares[grains(size)]
    if block != NULL:
        shard.spares[grains(size)] = (<char**>block)[1]
        shard.spare_bytes -= grains(size) * GRAIN
    pc_unlock(&shard.busy)
    return block


cdef inline bint keep_spare(Shard* shard, char* block, size_t size) noexcept nogil:
    if not is_small(size) or not pc_try_lock(&shard.busy):
        return False
    cdef bint has_room = shard.spare_bytes < SPARE_BYTES
    if has_room:
        (<char**>block)[1] = shard.spares[grains(size)]
        shard.spares[grains(size)] = block
        shard.spare_bytes += grains(size) * GRAIN
    pc_unlock(&shard.busy)
    return has_room


cdef inline bint is_table_size(size_t size) noexcept nogil:
    return PC_LARGEST_SPARE != 0 and SMALLEST_TABLE <= size <= LARGEST_TABLE


cdef char* take_spare_table(size_t size) noexcept nogil:
    if not is_table_size(size) or not pc_try_lock(&tables_busy):
        return NULL
    cdef char* block = NULL
    cdef int index
    for index in range(SPARE_TABLES):
        if spare_tables[index] != NULL and size <= (<size_t*>spare_tables[index])[0] < 2 * size:
            block, spare_tables[index] = spare_tables[index], NULL
            break
    pc_unlock(&tables_busy)
    return block


cdef char* swap_spare_table(char* block) noexcept nogil:
    # Returns the block to free in its stead, which may be itself or NULL.
    global oldest_table
    if pc_try_lock(&tables_busy):
        block, spare_tables[oldest_table] = spare_tables[oldest_table], block
        oldest_table = (oldest_table + 1) % SPARE_TABLES
        pc_unlock(&tables_busy)
    return block


cdef inline bint refused(size_t count, size_t item_size) noexcept nogil:
    cdef int64_t size = 0
    if <int64_t>(count | item_size) < 0 or mul_overflows(count, item_size, &size) or size > INT64_MAX - HEADER:
        return True
    if pc_atomic_load(&until_failure) <= 0:
        return False
    if keep_failing and pc_atomic_load(&until_failure) == 1:
        return True
    return pc_atomic_add(&until_failure, -1) == 0


cdef inline void* counted(Shard* shard, char* block, int64_t size, int64_t old_size, bint is_new) noexcept nogil:
    if block == NULL:
        return NULL
    if size >= HUGE_BYTES:
        pc_prefer_huge_pages(block, size)
    (<int64_t*>block)[0] = size
    (<int64_t*>block)[1] = not is_new
    pc_atomic_add(&shard.bytes, size - old_size)
    if is_new:
        pc_atomic_add(&shard.blocks, 1)
    return block + HEADER


cdef void* mem_alloc(size_t count, size_t item_size) noexcept nogil:
    if refused(count, item_size):
        return NULL
    cdef size_t size = count * item_size
    cdef Shard* shard = own_shard()
    cdef char* block = take_spare(shard, size)
    return counted(shard, block if block != NULL else <char*>malloc(block_size(size)), size, 0, True)


cdef void* mem_resize(void* memory, size_t count, size_t item_size) noexcept nogil:
    if memory == NULL:
        return mem_alloc(count, item_size)
    if refused(count, item_size):
        return NULL
    cdef size_t size = count * item_size
    cdef char* block = <char*>memory - HEADER
    cdef int64_t old_size = (<int64_t*>block)[0]
    cdef char* grown = take_spare_table(size) if <int64_t>size > old_size else NULL
    if grown == NULL:
        grown = <char*>realloc(block, block_size(size))
    else:
        memcpy(grown + HEADER, memory, old_size)
        free(block)
    return counted(own_shard(), grown, size, old_size, False)


cdef void* mem_zeroed(size_t count, size_t item_size) noexcept nogil:
    cdef size_t size = count * item_size
    cdef void* memory
    if is_small(size):
        memory = mem_alloc(count, item_size)
        return NULL if memory == NULL else memset(memory, 0, size)
    if refused(count, item_size):
        return NULL
    return counted(own_shard(), <char*>calloc(block_size(size), 1), size, 0, True)


cdef void mem_free(void* memory) noexcept nogil:
    if memory == NULL:
        return
    cdef char* block = <char*>memory - HEADER
    cdef int64_t size = (<int64_t*>block)[0]
    cdef Shard* shard = own_shard()
    pc_atomic_add(&shard.bytes, -size)
    pc_atomic_add(&shard.blocks, -1)
    if is_table_size(size) and (<int64_t*>block)[1]:
        free(swap_spare_table(block))
    elif not keep_spare(shard, block, size):
        free(block)


def allocated() -> tuple[int, int]:
    """The bytes and the blocks that paddle_core's C code holds now."""
    cdef int64_t size = 0, blocks = 0
    cdef int index
    for index in range(1 << SHARD_BITS):
        size += pc_atomic_load(&shards[index].bytes)
        blocks += pc_atomic_load(&shards[index].blocks)
    return size, blocks


def _fail_allocation(int64_t nth, bint persistent=False) -> int:
    """Make the nth allocation from now fail (0: none). Returns what was left of the last count."""
    global until_failure, keep_failing
    left = until_failure
    keep_failing = persistent
    until_failure = nth
    return left
