from libc.stdint cimport int64_t

from paddle_core.core.op cimport pc_op_services
from paddle_core.core.structs cimport pc_tensor
from paddle_core.runtime.structs cimport Run

cdef const pc_op_services* op_services() noexcept nogil
cdef int64_t now_ns() noexcept nogil
# Fails past the deadline, or when a signal handler raises.
cdef int poll_run(Run* run) noexcept nogil
cdef int change_layout(Run* run, pc_tensor* tensor, int layout) noexcept nogil
# Keeps the exception that is being handled for the caller of the run. Needs the GIL.
cdef int keep_exception(Run* run, object exception) noexcept
