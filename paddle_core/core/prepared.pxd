# Private: see prepared.h.
from libc.stdint cimport int32_t, int64_t

from paddle_core.core.scope cimport pc_scope
from paddle_core.core.structs cimport pc_value


cdef extern from "paddle_core/core/prepared.h" nogil:
    const char* PC_PREPARED_CAPSULE

    ctypedef struct pc_long_error:
        int32_t status
        char message[2048]

    ctypedef struct pc_prepared:
        size_t feed_count
        size_t result_count
        int (*run)(pc_prepared* prepared, pc_scope* scope, const pc_value* feeds, pc_value* results, int64_t timeout_ns,
                   pc_long_error* error) noexcept nogil
        void* owner
