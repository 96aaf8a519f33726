# Private: the layouts of internal.h. Any module that touches a buffer's fields cimports this.
from libc.stdint cimport int64_t, uint64_t

from paddle_core.core.structs cimport pc_payload, pc_value


cdef extern from "paddle_core/core/internal.h" nogil:
    enum:
        PC_ALIGNMENT
        PC_POOL_CLASSES

    ctypedef struct pc_list:
        pc_payload head
        int64_t count
        int64_t capacity
        pc_value* items

    ctypedef struct pc_rows:
        pc_payload head
        int64_t height
        int64_t count
        int64_t* ids

    bint pc_drop_reference(int64_t* refs) noexcept
    uint64_t pc_mix(uint64_t state, uint64_t value) noexcept


cdef extern from * nogil:
    bint mul_overflows "__builtin_mul_overflow"(int64_t a, int64_t b, int64_t* product) noexcept
    bint add_overflows "__builtin_add_overflow"(int64_t a, int64_t b, int64_t* total) noexcept
