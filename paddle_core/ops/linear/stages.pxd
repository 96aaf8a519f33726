# The stages that a fused op applies after a convolution or a matrix product, and how they fold into
# its weights and its epilogue.
from libc.stdint cimport int64_t

from paddle_core.core.op cimport pc_attr, pc_op
from paddle_core.core.structs cimport pc_tensor
from paddle_core.kernels.gemm cimport pck_epilogue

cdef enum:
    OPERANDS_SLOT = 2  # of every op that has stages
    ADDEND_SLOT = 3
    MOST_SOURCES = 32  # filters and operands

# A chain is: affine stages, an addend, an activation, affine stages, an addend; any may be absent.
cpdef enum StageKind:
    SCALE  # alpha * x + beta
    ADD  # these four take an operand, and `axis` is an elementwise op's
    SUBTRACT
    MULTIPLY
    DIVIDE
    BATCH_NORM  # takes scale, bias, mean and variance. Alpha is epsilon, and `axis` is the channels': 1 or -1.
    ADDEND  # adds a tensor of the result's shape
    ACTIVATION  # PReLU takes its slopes, with `axis` as for batch norm, or 0 if there is one for all channels

# An attribute lists the stages as numbers, in this order: see planner/rewrites/stages.py.
cdef struct Stage:
    double kind
    double activation  # a pck_activation
    double axis
    double alpha
    double beta

cdef struct Stages:
    const Stage* list
    int64_t count
    pc_op* op
    int first_operand
    int64_t channels
    # What stages_check found:
    int operands
    bint has_bias
    bint has_scale  # after the activation or the addend
    bint has_addend
    bint addend_is_late
    int activation
    float alpha
    float beta

cdef inline void stages_as_attr(pc_attr* codes, const Stage* first, int count) noexcept nogil:
    codes.floats, codes.count = <const double*>first, count * (sizeof(Stage) // sizeof(double))

# `codes` may be NULL for no stages. `result` is the described tensor that they apply to.
cdef int stages_check(Stages* stages, pc_op* op, const pc_attr* codes, int first_operand, const pc_tensor* result,
                      int channel_axis) noexcept nogil
# The same, for an op whose addend has another type than its result.
cdef int stages_check_adding(Stages* stages, pc_op* op, const pc_attr* codes, int first_operand,
                             const pc_tensor* result, int channel_axis, int addend_dtype) noexcept nogil
# The size of the folded form, which starts with a factor for each channel's weights. A multiple of 16.
cdef int64_t stages_floats(const Stages* stages) noexcept nogil
cdef void stages_fold(const Stages* stages, float* folded) noexcept nogil
# Refuses an infinite or NaN factor, which folded into weights would spoil sums that the original ops get right.
cdef int stages_check_folded(const Stages* stages, const float* folded) noexcept nogil
# Reads the addend's data pointer, so its layout must be settled.
cdef pck_epilogue stages_epilogue(const Stages* stages, const float* folded) noexcept nogil
# Lists the filters of slot 1 and all operands, for pc_op_derived, and returns their number.
cdef int weight_sources(pc_op* op, bint has_operands, const pc_tensor** sources) noexcept nogil
# Gives the output data: the addend's, if `in_place` allows that and nothing else needs it.
cdef int alloc_result(const Stages* stages, pc_tensor* result, bint in_place) noexcept nogil
