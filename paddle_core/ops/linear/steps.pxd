# The steps that a fused op applies after a convolution or a matrix product, and how they fold into
# its weights and its epilogue. Each is three numbers: a Step and two parameters.
from libc.stdint cimport int64_t

from paddle_core.core.op cimport pc_attr, pc_op
from paddle_core.core.structs cimport pc_tensor
from paddle_core.kernels.gemm cimport pck_epilogue

cdef enum:
    OPERANDS_SLOT = 2  # of every op that has steps
    ADDEND_SLOT = 3
    MOST_SOURCES = 32  # filters and operands

cdef enum:  # as step_codes.Step
    SCALE
    ADD
    SUBTRACT
    MULTIPLY
    DIVIDE
    BATCH_NORM
    ADDEND
    GATE  # plus a pck_gate

cdef struct Steps:
    const double* codes
    int64_t count
    pc_op* op
    int first_operand
    int64_t channels
    # What steps_check found:
    int operands
    bint has_bias
    bint has_scale  # after the gate or the addend
    bint has_addend
    bint addend_is_late
    int gate
    float alpha
    float beta

# `codes` may be NULL for no steps. `result` is the described tensor that they apply to.
cdef int steps_check(Steps* steps, pc_op* op, const pc_attr* codes, int first_operand, const pc_tensor* result,
                     int channel_axis) noexcept nogil
# The size of the folded form, which starts with a factor for each channel's weights. A multiple of 16.
cdef int64_t steps_floats(const Steps* steps) noexcept nogil
cdef void steps_fold(const Steps* steps, float* folded) noexcept nogil
# Refuses an infinite or NaN factor, which folded into weights would spoil sums that the original ops get right.
cdef int steps_check_folded(const Steps* steps, const float* folded) noexcept nogil
# Reads the addend's data pointer, so its layout must be settled.
cdef pck_epilogue steps_epilogue(const Steps* steps, const float* folded) noexcept nogil
# Lists the filters of slot 1 and all operands, for pc_op_derived, and returns their number.
cdef int weight_sources(pc_op* op, bint has_operands, const pc_tensor** sources) noexcept nogil
# Gives the output data: the addend's, if `in_place` allows that and nothing else needs it.
cdef int alloc_result(const Steps* steps, pc_tensor* result, bint in_place) noexcept nogil
