from paddle_core.core.op cimport pc_op

# The pair of C functions behind every NumPy op. op.variant is its NumpyCall.
cdef int numpy_infer(pc_op* op) noexcept nogil
cdef int numpy_run(pc_op* op) noexcept nogil
