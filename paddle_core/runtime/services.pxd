from paddle_core.core.op cimport pc_op_services

cdef const pc_op_services* op_services() noexcept nogil
