# Attention's C kernel. Its headers describe it.
from libc.stdint cimport int64_t

from paddle_core.core.op cimport pc_cpu
from paddle_core.core.structs cimport PC_MAX_RANK, pc_tensor


cdef extern from "paddle_core/kernels/attention/attention.h" nogil:
    ctypedef struct pck_stack_axis:
        int64_t length
        int64_t inner
        int64_t stride
        int64_t outer_stride

    ctypedef struct pck_stack:
        char* data
        int dtype
        int rank
        pck_stack_axis axes[PC_MAX_RANK]

    pck_stack_axis pck_plain_axis(int64_t length, int64_t stride) noexcept
    void pck_stack_of(pck_stack* stack, const pc_tensor* tensor) noexcept
    bint pck_stack_reshape(pck_stack* stack, int rank, const int64_t* dims) noexcept
    void pck_stack_permute(pck_stack* stack, const int64_t* order) noexcept
    bint pck_stack_broadcast(pck_stack* stack, int count, int rank, const int64_t* dims) noexcept
    void pck_stack_compact(const pc_cpu* cpu, pck_stack* stack, void* memory) noexcept

    enum:
        PCK_MOST_SCORE_STEPS
        PCK_SCORE_ADD
        PCK_SCORE_SUBTRACT
        PCK_SCORE_MULTIPLY
        PCK_SCORE_DIVIDE
        PCK_SCORE_REPLACE
        PCK_EVERYWHERE
        PCK_WHERE_TRUE
        PCK_WHERE_FALSE
        PCK_FROM_DIAGONAL

    ctypedef struct pck_score_step:
        int operation
        int region
        int64_t diagonal
        pck_stack operand
        pck_stack condition

    ctypedef struct pck_attention:
        pck_stack queries
        pck_stack keys
        pck_stack values
        pck_stack result
        float query_factor
        float result_factor
        int step_count
        pck_score_step steps[PCK_MOST_SCORE_STEPS]

    int64_t pck_attention_scratch_bytes(const pc_cpu* cpu, const pck_attention* attention) noexcept
    void pck_attend(const pc_cpu* cpu, const pck_attention* attention, void* scratch) noexcept
