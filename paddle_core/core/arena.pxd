from libc.stdint cimport int32_t, int64_t

from paddle_core.core.op cimport pc_attr


cdef struct Ints:
    int32_t* items
    int32_t count

# A float as pc_attr.i holds it: saturated, and 0 for NaN.
cdef int64_t toward_zero(double value) noexcept nogil


cdef class Arena:
    cdef void* chunks
    cdef char* free_start
    cdef size_t free_size
    cdef size_t next_size
    cdef list kept

    # All zeroed, and valid for as long as the arena is.
    cdef void* take(self, size_t count, size_t item_size) except NULL
    cdef Ints ints(self, object numbers) except *
    cdef const char* text(self, str text) except NULL
    cdef pc_attr* attrs(self, object declared, dict values) except NULL
