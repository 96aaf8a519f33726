# window.h describes the fields.
from libc.stdint cimport int64_t


cdef extern from "paddle_core/kernels/window.h" nogil:
    ctypedef struct pck_window_axis:
        int64_t input
        int64_t output
        int64_t kernel
        int64_t stride
        int64_t dilation
        int64_t padding
