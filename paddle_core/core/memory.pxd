# Private: the counting allocator. All C memory of paddle_core comes from here. Thread-safe.

# NULL if count * item_size overflows or memory runs out. Aligned to 16 bytes.
cdef void* mem_alloc(size_t count, size_t item_size) noexcept nogil
cdef void* mem_zeroed(size_t count, size_t item_size) noexcept nogil
# As realloc: on failure the old block is untouched. `memory` may be NULL.
cdef void* mem_resize(void* memory, size_t count, size_t item_size) noexcept nogil
cdef void mem_free(void* memory) noexcept nogil
