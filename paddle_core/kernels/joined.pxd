# Images that are computed as they are read. joined.h describes each function and field.
from libc.stdint cimport int64_t

from paddle_core.core.op cimport pc_cpu
from paddle_core.kernels.gemm cimport pck_epilogue


cdef extern from "paddle_core/kernels/vision/joined.h" nogil:
    ctypedef struct pck_piece:
        const float* data
        int64_t channels

    ctypedef struct pck_joined:
        const pck_piece* pieces
        int64_t count
        int64_t channels
        const float* factors
        pck_epilogue epilogue
        int64_t height
        int64_t width
        int64_t window_height
        int64_t window_width

    bint pck_averages(const pck_joined* joined) noexcept
    bint pck_at_most_rectifies(const pck_epilogue* epilogue) noexcept
    void pck_write_joined(const pc_cpu* cpu, const pck_joined* joined, float* target, int64_t pixels) noexcept
