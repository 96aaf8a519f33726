"""Carries an op's two C functions into the op table."""
cimport cython
from libc.stdint cimport intptr_t

from paddle_core.core.errors import InvalidArgumentError, WrongTypeError


@cython.final
cdef class NativeKernel:
    """A `nogil` shape rule and kernel. Made by `pc_native_kernel`, from Cython or C."""

    def __init__(self):
        raise WrongTypeError("a NativeKernel is made by pc_native_kernel(), from Cython or C")

    def __bool__(self):
        return self.run != NULL


cdef NativeKernel native_kernel(pc_op_fn infer, pc_op_fn run, intptr_t variant):
    if infer == NULL or run == NULL:
        raise InvalidArgumentError("a native op needs both a shape rule and a kernel")
    cdef NativeKernel kernel = NativeKernel.__new__(NativeKernel)
    kernel.infer = infer
    kernel.run = run
    kernel.variant = variant
    return kernel
