# Private: counted buffers, and the pool that recycles them within a run.
# Wherever a function takes a pool, NULL means "outside a run": straight to the allocator.
from libc.stdint cimport int64_t, uint64_t

from paddle_core.core.structs cimport pc_buffer, pc_error, pc_pool
from paddle_core.platform.atomics cimport pc_atomic_add, pc_atomic_load


cdef extern from "paddle_core/core/internal.h":  # the fields of pc_buffer
    pass


ctypedef void (*release_owner_fn)(void* owner) noexcept nogil

# Owned, uninitialised, aligned to 64 bytes, version 0. NULL on failure.
cdef pc_buffer* buffer_new(size_t size, pc_pool* pool, pc_error* error) noexcept nogil
# Owned. Wraps memory that `release(owner)` gives back, on any thread. NULL on failure.
cdef pc_buffer* buffer_borrow(void* data, size_t size, release_owner_fn release, void* owner) noexcept nogil
cdef void buffer_release(pc_buffer* buffer, pc_pool* pool) noexcept nogil
# A number that was never returned before, for pc_buffer.version and pc_pool.run.
cdef uint64_t fresh_version() noexcept nogil

# A zeroed pc_pool is valid and empty.
cdef void pool_begin_run(pc_pool* pool, size_t limit, bint poison) noexcept nogil
# Stops counting a buffer that is about to outlive the run.
cdef void pool_disown(pc_pool* pool, pc_buffer* buffer) noexcept nogil
# Has a buffer that only the caller holds recycled once it is released. `pool` may be NULL.
cdef void pool_adopt(pc_pool* pool, pc_buffer* buffer) noexcept nogil
# Gives idle buffers back to the system until at most `keep_bytes` remain.
cdef void pool_trim(pc_pool* pool, int64_t keep_bytes) noexcept nogil
cdef void pool_end_run(pc_pool* pool) noexcept nogil


cdef inline void buffer_retain(pc_buffer* buffer) noexcept nogil:
    pc_atomic_add(&buffer.refs, 1)


cdef inline bint buffer_is_exclusive(const pc_buffer* buffer) noexcept nogil:
    return buffer.release_owner == NULL and pc_atomic_load(&buffer.refs) == 1


cdef inline bint buffer_is_volatile(const pc_buffer* buffer) noexcept nogil:
    # Someone outside can change the data, so it must be copied before it is kept.
    return buffer.release_owner != NULL or pc_atomic_load(&buffer.writers) > 0


cdef inline uint64_t buffer_trusted_version(const pc_buffer* buffer) noexcept nogil:
    return 0 if buffer_is_volatile(buffer) else buffer.version
