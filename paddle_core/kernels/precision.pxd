# precision.h describes each of these.
from libc.stdint cimport int64_t

from paddle_core.core.op cimport pc_cpu


cdef extern from "paddle_core/kernels/products/precision.h" nogil:
    enum:
        PCK_BFLOAT16
        PCK_BFLOAT16_MODEL

    void pck_ask_for_bfloat16(pc_cpu* cpu) noexcept
    void pck_take_bfloat16(const pc_cpu* cpu, int64_t k, int64_t n) noexcept
