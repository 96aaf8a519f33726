# Private: other packages use pc_native_kernel.
from libc.stdint cimport intptr_t

from paddle_core.core.op cimport pc_op_fn


cdef class NativeKernel:
    cdef pc_op_fn infer
    cdef pc_op_fn run
    cdef intptr_t variant


# A shape rule and a kernel as the `kernel=` of define_op. Needs the GIL.
cdef NativeKernel native_kernel(pc_op_fn infer, pc_op_fn run, intptr_t variant)
