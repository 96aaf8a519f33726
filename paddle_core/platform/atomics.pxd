# Private: see atomics.h. Its macros take any integer or pointer, so declare one again to use it on another type.
from libc.stdint cimport int64_t


cdef extern from "paddle_core/platform/atomics.h" nogil:
    int64_t pc_atomic_load(const int64_t* address) noexcept
    void pc_atomic_store(int64_t* address, int64_t value) noexcept
    int64_t pc_atomic_add(int64_t* address, int64_t amount) noexcept
    bint pc_swap_if_equal(int64_t* address, int64_t expected, int64_t value) noexcept
    bint pc_try_lock(int* flag) noexcept
    void pc_unlock(int* flag) noexcept
