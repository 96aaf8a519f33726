"""Counted buffers, and the pool that recycles them within a run."""
from libc.stdint cimport INT64_MAX, int64_t, uint64_t, uintptr_t
from libc.string cimport memset

from paddle_core.core.internal cimport PC_ALIGNMENT, PC_POOL_CLASSES, pc_drop_reference
from paddle_core.core.memory cimport mem_alloc, mem_free, mem_zeroed
from paddle_core.core.structs cimport PC_OUT_OF_MEMORY, pc_buffer, pc_error, pc_fail, pc_pool
from paddle_core.core.threads cimport SHARD_BITS, thread_shard
from paddle_core.platform.atomics cimport pc_atomic_add
from paddle_core.platform.system cimport pc_prefault_pages, pc_prefer_huge_pages, pc_return_pages


cdef extern from * nogil:
    """
    #if defined(__SANITIZE_ADDRESS__)
    #define PC_RECYCLES 0  /* so that the sanitizer sees every buffer's true size and end of life */
    #else
    #define PC_RECYCLES 1
    #endif
    """
    const bint PC_RECYCLES
    int leading_zeros "__builtin_clzll"(uint64_t bits) noexcept

cdef enum:
    SMALLEST = 64
    CLASSES_TRIED = 5  # a buffer up to twice the size that is needed beats a cold, new one
    IDLE_FLOOR = 1 << 20
    MANY_PAGES = 64 << 10
    HUGE_PAGE = 2 << 20

# Every run draws versions, so threads draw from counters that lie on different cache lines.
cdef struct VersionCounter:
    char before[64]
    int64_t drawn
    char after[56]

cdef VersionCounter version_counters[1 << SHARD_BITS]


cdef uint64_t fresh_version() noexcept nogil:
    cdef size_t shard = thread_shard()
    return <uint64_t>pc_atomic_add(&version_counters[shard].drawn, 1) << SHARD_BITS | shard


cdef inline int size_class(size_t size) noexcept nogil:
    # Four classes for each power of two, so that rounding up wastes less than a quarter.
    if size <= SMALLEST:
        return 0
    cdef int top = 63 - leading_zeros(size - 1)
    return (top - 6) * 4 + (((size - 1) >> (top - 2)) & 3) + 1


cdef inline size_t class_capacity(int index) noexcept nogil:
    return <size_t>(4 + (index & 3)) << (4 + (index >> 2))


cdef pc_buffer* allocate(size_t size, size_t capacity) noexcept nogil:
    cdef pc_buffer* buffer = <pc_buffer*>mem_alloc(sizeof(pc_buffer) + PC_ALIGNMENT + capacity, 1)
    if buffer != NULL:
        memset(buffer, 0, sizeof(pc_buffer))
        buffer.data = <void*>((<uintptr_t>(buffer + 1) + PC_ALIGNMENT) & ~<uintptr_t>(PC_ALIGNMENT - 1))
        buffer.capacity = capacity
        if capacity >= HUGE_PAGE:
            pc_prefer_huge_pages(buffer.data, capacity)
        elif size >= MANY_PAGES:
            pc_prefault_pages(buffer.data, size)
    return buffer


cdef inline pc_buffer* pop_idle(pc_pool* pool, int index) noexcept nogil:
    cdef pc_buffer* buffer = pool.idle[index]
    pool.idle[index] = buffer.next
    pool.idle_bytes -= buffer.capacity
    return buffer


cdef inline int64_t idle_allowance(const pc_pool* pool) noexcept nogil:
    return 3 * pool.peak_capacity + IDLE_FLOOR


cdef void pool_trim(pc_pool* pool, int64_t keep_bytes) noexcept nogil:
    # Least recently used first: `run` is the last run that an idle buffer served.
    cdef int index, sweep
    cdef pc_buffer** link
    cdef pc_buffer* buffer
    for sweep in range(2):
        for index in range(PC_POOL_CLASSES - 1, -1, -1):
            link = &pool.idle[index]
            while link[0] != NULL and pool.idle_bytes > keep_bytes:
                buffer = link[0]
                if sweep == 0 and buffer.run == pool.run:
                    link = &buffer.next
                    continue
                link[0] = buffer.next
                pool.idle_bytes -= buffer.capacity
                if sweep == 0 or keep_bytes < idle_allowance(pool):  # else the next run is likely to want them
                    pc_return_pages(buffer.data, buffer.capacity)
                mem_free(buffer)


cdef pc_buffer* take(pc_pool* pool, size_t size) noexcept nogil:
    cdef int index, wanted = size_class(size)
    for index in range(wanted, wanted + CLASSES_TRIED):
        if pool.idle[index] != NULL:
            return pop_idle(pool, index)
    # Idle buffers count against the run's limit too, but make way instead of failing it.
    cdef int64_t room = min(idle_allowance(pool), pool.limit - pool.live_capacity - <int64_t>size)
    if pool.idle_bytes > room:
        pool_trim(pool, room)
    cdef pc_buffer* buffer = allocate(size, class_capacity(wanted))
    if buffer == NULL and pool.idle_bytes > 0:
        pool_trim(pool, 0)
        buffer = allocate(size, class_capacity(wanted))
    return buffer


cdef pc_buffer* buffer_new(size_t size, pc_pool* pool, pc_error* error) noexcept nogil:
    cdef pc_buffer* buffer = NULL
    if size < <size_t>(INT64_MAX >> 2):
        if pool != NULL and pool.live_bytes + <int64_t>size > pool.limit:
            pc_fail(error, PC_OUT_OF_MEMORY,
                    "%zu more bytes would pass the run's memory limit of %lld (limits.run_bytes), with %lld in use",
                    size, <long long>pool.limit, <long long>pool.live_bytes)
            return NULL
        buffer = take(pool, size) if pool != NULL and PC_RECYCLES else allocate(size, size)
    if buffer == NULL:
        pc_fail(error, PC_OUT_OF_MEMORY, "out of memory: could not allocate %zu bytes", size)
        return NULL
    buffer.refs = 1
    buffer.size = size
    buffer.version = 0
    if pool != NULL:
        buffer.run = pool.run
        pool.live_bytes += size
        pool.live_capacity += buffer.capacity
        pool.peak_bytes = max(pool.peak_bytes, pool.live_bytes)
        pool.peak_capacity = max(pool.peak_capacity, pool.live_capacity)
    return buffer


cdef pc_buffer* buffer_borrow(void* data, size_t size, release_owner_fn release, void* owner) noexcept nogil:
    cdef pc_buffer* buffer = <pc_buffer*>mem_zeroed(1, sizeof(pc_buffer))
    if buffer != NULL:
        buffer.refs = 1
        buffer.data = data
        buffer.size = size
        buffer.capacity = size
        buffer.release_owner = release
        buffer.owner = owner
    return buffer


cdef void buffer_release(pc_buffer* buffer, pc_pool* pool) noexcept nogil:
    cdef int index
    if buffer == NULL or not pc_drop_reference(&buffer.refs):
        return
    if pool != NULL and buffer.run == pool.run:
        pool.live_bytes -= buffer.size
        pool.live_capacity -= buffer.capacity
        if pool.poison:
            memset(buffer.data, 0xFF, buffer.size)
        if PC_RECYCLES:
            index = size_class(buffer.capacity)
            buffer.next = pool.idle[index]
            pool.idle[index] = buffer
            pool.idle_bytes += buffer.capacity
            return
    if buffer.release_owner != NULL:
        buffer.release_owner(buffer.owner)
    elif buffer.data == NULL:  # see stowed.pxd
        buffer_release(<pc_buffer*>buffer.owner, NULL)
    mem_free(buffer)


cdef void pool_begin_run(pc_pool* pool, size_t limit, bint poison) noexcept nogil:
    pool.run = fresh_version()
    pool.live_bytes = 0
    pool.peak_bytes = 0
    pool.live_capacity = 0
    pool.peak_capacity -= pool.peak_capacity >> 4  # forget a large run gradually
    pool.limit = limit
    pool.poison = poison


cdef void pool_disown(pc_pool* pool, pc_buffer* buffer) noexcept nogil:
    if pool != NULL and buffer.run == pool.run:
        pool.live_bytes -= buffer.size
        pool.live_capacity -= buffer.capacity
        buffer.run = 0


cdef void pool_adopt(pc_pool* pool, pc_buffer* buffer) noexcept nogil:
    if pool == NULL or not buffer_is_exclusive(buffer) or buffer.run == pool.run:
        return
    if buffer.capacity == class_capacity(size_class(buffer.capacity)):
        buffer.run = pool.run
        pool.live_bytes += buffer.size
        pool.live_capacity += buffer.capacity


cdef void pool_end_run(pc_pool* pool) noexcept nogil:
    cdef int64_t room = min(idle_allowance(pool), pool.limit)
    if pool.idle_bytes > room:
        pool_trim(pool, room)
