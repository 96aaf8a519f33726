"""Checks and folds the stages of a fused convolution or matrix product."""
from libc.math cimport isfinite, sqrt
from libc.stdint cimport int64_t
from libc.string cimport memset

from paddle_core.core.op cimport (
    pc_attr,
    pc_op,
    pc_op_alloc,
    pc_op_alloc_over,
    pc_op_input,
    pc_op_input_at,
    pc_op_input_count,
    pc_op_invalid,
    pc_op_unsupported,
)
from paddle_core.core.structs cimport PC_FP32, pc_tensor, pc_tensor_numel
from paddle_core.kernels.gemm cimport PCK_ACT_NONE, PCK_ACT_PRELU, PCK_SLACK, pck_epilogue


cdef extern from "paddle_core/kernels/products/epilogue.h":
    cpdef enum Activation "pck_activation":
        NONE "PCK_ACT_NONE"
        RELU "PCK_ACT_RELU"
        CLAMP "PCK_ACT_CLAMP"
        HARD_SWISH "PCK_ACT_HARD_SWISH"
        HARD_SIGMOID "PCK_ACT_HARD_SIGMOID"
        LEAKY_RELU "PCK_ACT_LEAKY_RELU"
        PRELU "PCK_ACT_PRELU"
        SIGMOID "PCK_ACT_SIGMOID"
        SWISH "PCK_ACT_SWISH"
        TANH "PCK_ACT_TANH"
        GELU "PCK_ACT_GELU"
        GELU_TANH "PCK_ACT_GELU_TANH"


cdef enum:  # the arrays of the folded form
    FACTORS
    BIAS
    LATE_FACTORS
    LATE_BIAS
    SLOPES
    ARRAYS


cdef inline const pc_tensor* operand_at(const Stages* stages, int index) noexcept nogil:
    return pc_op_input_at(stages.op, OPERANDS_SLOT, stages.first_operand + index)


cdef inline bint is_arithmetic(const Stage* stage) noexcept nogil:
    return <int>stage.kind in (ADD, SUBTRACT, MULTIPLY, DIVIDE)


cdef inline int operands_of(const Stage* stage) noexcept nogil:
    return 4 if <int>stage.kind == BATCH_NORM else is_arithmetic(stage) or <int>stage.activation == PCK_ACT_PRELU


cdef bint is_per_channel(const pc_tensor* operand, double axis, const pc_tensor* result,
                         int channel_axis) noexcept nogil:
    """Whether an elementwise op with this `axis` gives each channel one value, and keeps the shape."""
    cdef int dim, spare = result.rank - operand.rank
    if spare < 0 or not -1 <= axis <= spare:
        return False
    cdef int first = spare if axis == -1 else <int>axis
    for dim in range(operand.rank):
        if operand.dims[dim] != 1 and (first + dim != channel_axis or operand.dims[dim] != result.dims[channel_axis]):
            return False
    return True


cdef bint operand_fits(const pc_tensor* operand, const Stage* stage, const pc_tensor* result,
                       int channel_axis) noexcept nogil:
    if operand.dtype != PC_FP32:
        return False
    if is_arithmetic(stage):
        return is_per_channel(operand, stage.axis, result, channel_axis)
    # Batch norm and PReLU name the channel axis: 1, or -1 for the last, or 0 for one shared value.
    if stage.axis == 0:
        return pc_tensor_numel(operand) == 1
    if channel_axis != (1 if stage.axis == 1 else result.rank - 1) or result.rank > 5:
        return False
    if <int>stage.kind == BATCH_NORM and operand.rank != 1:
        return False
    return pc_tensor_numel(operand) == result.dims[channel_axis]


cdef bint addend_fits(const pc_tensor* addend, int dtype, const pc_tensor* result) noexcept nogil:
    cdef int axis
    if addend == NULL or addend.dtype != dtype or addend.rank != result.rank:
        return False
    for axis in range(result.rank):
        if addend.dims[axis] != result.dims[axis]:
            return False
    return True


cdef int stages_check(Stages* stages, pc_op* op, const pc_attr* codes, int first_operand, const pc_tensor* result,
                      int channel_axis) noexcept nogil:
    return stages_check_adding(stages, op, codes, first_operand, result, channel_axis, PC_FP32)


cdef int stages_check_adding(Stages* stages, pc_op* op, const pc_attr* codes, int first_operand,
                             const pc_tensor* result, int channel_axis, int addend_dtype) noexcept nogil:
    cdef const Stage* stage
    cdef int64_t index
    memset(stages, 0, sizeof(Stages))
    stages.op = op
    stages.channels = result.dims[channel_axis]
    if codes == NULL:
        return 0
    stages.list, stages.count = <const Stage*>codes.floats, codes.count * sizeof(double) // sizeof(Stage)
    stages.first_operand = first_operand
    if result.dtype != PC_FP32 or pc_op_input_count(op, 1) + pc_op_input_count(op, OPERANDS_SLOT) > MOST_SOURCES:
        return pc_op_invalid(op, "a fused bias or activation needs float32")
    for index in range(stages.count):
        stage = &stages.list[index]
        for _ in range(operands_of(stage)):
            if not operand_fits(operand_at(stages, stages.operands), stage, result, channel_axis):
                return pc_op_invalid(op, "a bias or factor must be float32, with one value for each channel")
            stages.operands += 1
        if <int>stage.kind == ADDEND:
            if not addend_fits(pc_op_input(op, ADDEND_SLOT), addend_dtype, result):
                return pc_op_invalid(op, "the addend does not have the result's shape")
            stages.has_addend = True
            stages.addend_is_late = stages.activation != PCK_ACT_NONE
        elif <int>stage.kind == ACTIVATION:
            stages.activation, stages.alpha, stages.beta = <int>stage.activation, <float>stage.alpha, <float>stage.beta
        elif stages.has_addend or stages.activation != PCK_ACT_NONE:
            stages.has_scale = True
        else:
            stages.has_bias = True
    return 0


cdef inline int64_t array_floats(const Stages* stages) noexcept nogil:
    return (stages.channels // PCK_SLACK + 2) * PCK_SLACK


cdef int64_t stages_floats(const Stages* stages) noexcept nogil:
    return ARRAYS * array_floats(stages)  # the last float, which no channel has, flags a factor that is not finite


cdef inline double value_at(const Stages* stages, int operand, int64_t channel) noexcept nogil:
    cdef const pc_tensor* tensor = operand_at(stages, operand)
    return (<const float*>tensor.data)[channel if pc_tensor_numel(tensor) > 1 else 0]


cdef void fold_channel(const Stages* stages, float* folded, int64_t stride, int64_t channel) noexcept nogil:
    cdef double[2] factors = [1, 1]  # before the activation or the addend, and after
    cdef double[2] biases = [0, 0]
    cdef double factor, bias
    cdef const Stage* stage
    cdef int kind, operand = 0, late = 0
    cdef int64_t index
    for index in range(stages.count):
        stage = &stages.list[index]
        kind, factor, bias = <int>stage.kind, 1, 0
        if kind == SCALE:
            factor, bias = stage.alpha, stage.beta
        elif kind == ADD or kind == SUBTRACT:
            bias = value_at(stages, operand, channel) * (1 if kind == ADD else -1)
        elif kind == MULTIPLY:
            factor = value_at(stages, operand, channel)
        elif kind == DIVIDE:
            factor = 1 / value_at(stages, operand, channel)
        elif kind == BATCH_NORM:  # scale, bias, mean, variance
            factor = value_at(stages, operand, channel) / sqrt(value_at(stages, operand + 3, channel) + stage.alpha)
            bias = value_at(stages, operand + 1, channel) - value_at(stages, operand + 2, channel) * factor
        else:
            late = 1
            if <int>stage.activation == PCK_ACT_PRELU:
                folded[SLOPES * stride] = <float>value_at(stages, operand, channel)
        factors[late] *= factor
        biases[late] = (biases[late] * factor if biases[late] != 0 else 0) + bias
        operand += operands_of(stage)
    folded[FACTORS * stride], folded[BIAS * stride] = <float>factors[0], <float>biases[0]
    folded[LATE_FACTORS * stride], folded[LATE_BIAS * stride] = <float>factors[1], <float>biases[1]


cdef void stages_fold(const Stages* stages, float* folded) noexcept nogil:
    cdef int64_t channel
    memset(folded, 0, stages_floats(stages) * sizeof(float))
    for channel in range(stages.channels):
        fold_channel(stages, folded + channel, array_floats(stages), channel)
        if not isfinite(folded[FACTORS * array_floats(stages) + channel]):
            folded[stages_floats(stages) - 1] = 1


cdef int stages_check_folded(const Stages* stages, const float* folded) noexcept nogil:
    return pc_op_unsupported(stages.op, "a factor is not finite") if folded[stages_floats(stages) - 1] else 0


cdef pck_epilogue stages_epilogue(const Stages* stages, const float* folded) noexcept nogil:
    cdef pck_epilogue epilogue
    cdef int64_t stride = array_floats(stages)
    memset(&epilogue, 0, sizeof(epilogue))
    epilogue.activation, epilogue.alpha, epilogue.beta = stages.activation, stages.alpha, stages.beta
    if stages.has_bias:
        epilogue.bias = folded + BIAS * stride
    if stages.has_scale:
        epilogue.scale = folded + LATE_FACTORS * stride
        epilogue.shift = folded + LATE_BIAS * stride
    if stages.activation == PCK_ACT_PRELU:
        epilogue.slopes = folded + SLOPES * stride
    if stages.addend_is_late:
        epilogue.late_addend = <const float*>pc_op_input(stages.op, ADDEND_SLOT).data
    elif stages.has_addend:
        epilogue.addend = <const float*>pc_op_input(stages.op, ADDEND_SLOT).data
    return epilogue


cdef int weight_sources(pc_op* op, bint has_operands, const pc_tensor** sources) noexcept nogil:
    cdef int slot, index, count = 0
    for slot in range(1, OPERANDS_SLOT + 1 if has_operands else OPERANDS_SLOT):
        for index in range(pc_op_input_count(op, slot)):
            sources[count] = pc_op_input_at(op, slot, index)
            count += 1
    return count


cdef int alloc_result(const Stages* stages, pc_tensor* result, bint in_place) noexcept nogil:
    cdef pc_op* op = stages.op
    if in_place and stages.has_addend and not stages.addend_is_late:
        if pc_op_input(op, ADDEND_SLOT).buffer != pc_op_input(op, 0).buffer:
            return pc_op_alloc_over(op, result, pc_op_input(op, ADDEND_SLOT))
    return pc_op_alloc(op, result)
