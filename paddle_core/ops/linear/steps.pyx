"""Checks and folds the steps of a fused convolution or matrix product."""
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
from paddle_core.kernels.gemm cimport PCK_GATE_NONE, PCK_GATE_PRELU, PCK_SLACK, pck_epilogue


cdef enum:  # the arrays of the folded form
    FACTORS
    BIAS
    LATE_FACTORS
    LATE_BIAS
    SLOPES
    ARRAYS


cdef inline const pc_tensor* operand_at(const Steps* steps, int index) noexcept nogil:
    return pc_op_input_at(steps.op, OPERANDS_SLOT, steps.first_operand + index)


cdef inline int operands_of(int step) noexcept nogil:
    return 4 if step == BATCH_NORM else ADD <= step <= DIVIDE or step == GATE + PCK_GATE_PRELU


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


cdef bint operand_fits(const pc_tensor* operand, const double* code, const pc_tensor* result,
                       int channel_axis) noexcept nogil:
    cdef int step = <int>code[0]
    if operand.dtype != PC_FP32:
        return False
    if step <= DIVIDE:
        return is_per_channel(operand, code[1], result, channel_axis)
    # Batch norm and PReLU name the channel axis: 1, or -1 for the last, or 0 for one shared value.
    if code[2] == 0:
        return pc_tensor_numel(operand) == 1
    if channel_axis != (1 if code[2] == 1 else result.rank - 1) or result.rank > 5:
        return False
    return pc_tensor_numel(operand) == result.dims[channel_axis] and (step != BATCH_NORM or operand.rank == 1)


cdef bint addend_fits(const pc_tensor* addend, const pc_tensor* result) noexcept nogil:
    cdef int axis
    if addend == NULL or addend.dtype != PC_FP32 or addend.rank != result.rank:
        return False
    for axis in range(result.rank):
        if addend.dims[axis] != result.dims[axis]:
            return False
    return True


cdef int steps_check(Steps* steps, pc_op* op, const pc_attr* codes, int first_operand, const pc_tensor* result,
                     int channel_axis) noexcept nogil:
    cdef const double* code
    cdef int step
    cdef int64_t index
    memset(steps, 0, sizeof(Steps))
    steps.op = op
    steps.channels = result.dims[channel_axis]
    if codes == NULL:
        return 0
    steps.codes, steps.count, steps.first_operand = codes.floats, codes.count // 3, first_operand
    if result.dtype != PC_FP32 or pc_op_input_count(op, 1) + pc_op_input_count(op, OPERANDS_SLOT) > MOST_SOURCES:
        return pc_op_invalid(op, "a fused bias or activation needs float32")
    for index in range(steps.count):
        code = steps.codes + 3 * index
        step = <int>code[0]
        for _ in range(operands_of(step)):
            if not operand_fits(operand_at(steps, steps.operands), code, result, channel_axis):
                return pc_op_invalid(op, "a bias or factor must be float32, with one value for each channel")
            steps.operands += 1
        if step == ADDEND:
            if not addend_fits(pc_op_input(op, ADDEND_SLOT), result):
                return pc_op_invalid(op, "the addend does not have the result's shape")
            steps.has_addend = True
            steps.addend_is_late = steps.gate != PCK_GATE_NONE
        elif step >= GATE:
            steps.gate, steps.alpha, steps.beta = step - GATE, <float>code[1], <float>code[2]
        elif steps.has_addend or steps.gate != PCK_GATE_NONE:
            steps.has_scale = True
        else:
            steps.has_bias = True
    return 0


cdef inline int64_t array_floats(const Steps* steps) noexcept nogil:
    return (steps.channels // PCK_SLACK + 2) * PCK_SLACK


cdef int64_t steps_floats(const Steps* steps) noexcept nogil:
    return ARRAYS * array_floats(steps)  # the last float, which no channel has, flags a factor that is not finite


cdef inline double value_at(const Steps* steps, int operand, int64_t channel) noexcept nogil:
    cdef const pc_tensor* tensor = operand_at(steps, operand)
    return (<const float*>tensor.data)[channel if pc_tensor_numel(tensor) > 1 else 0]


cdef void fold_channel(const Steps* steps, float* folded, int64_t stride, int64_t channel) noexcept nogil:
    cdef double[2] factors = [1, 1]  # before the gate or the addend, and after
    cdef double[2] biases = [0, 0]
    cdef double factor, bias
    cdef const double* code
    cdef int step, operand = 0, late = 0
    cdef int64_t index
    for index in range(steps.count):
        code = steps.codes + 3 * index
        step, factor, bias = <int>code[0], 1, 0
        if step == SCALE:
            factor, bias = code[1], code[2]
        elif step == ADD or step == SUBTRACT:
            bias = value_at(steps, operand, channel) * (1 if step == ADD else -1)
        elif step == MULTIPLY:
            factor = value_at(steps, operand, channel)
        elif step == DIVIDE:
            factor = 1 / value_at(steps, operand, channel)
        elif step == BATCH_NORM:  # scale, bias, mean, variance
            factor = value_at(steps, operand, channel) / sqrt(value_at(steps, operand + 3, channel) + code[1])
            bias = value_at(steps, operand + 1, channel) - value_at(steps, operand + 2, channel) * factor
        else:
            late = 1
            if step == GATE + PCK_GATE_PRELU:
                folded[SLOPES * stride] = <float>value_at(steps, operand, channel)
        factors[late] *= factor
        biases[late] = (biases[late] * factor if biases[late] != 0 else 0) + bias
        operand += operands_of(step)
    folded[FACTORS * stride], folded[BIAS * stride] = <float>factors[0], <float>biases[0]
    folded[LATE_FACTORS * stride], folded[LATE_BIAS * stride] = <float>factors[1], <float>biases[1]


cdef void steps_fold(const Steps* steps, float* folded) noexcept nogil:
    cdef int64_t channel
    memset(folded, 0, steps_floats(steps) * sizeof(float))
    for channel in range(steps.channels):
        fold_channel(steps, folded + channel, array_floats(steps), channel)
        if not isfinite(folded[FACTORS * array_floats(steps) + channel]):
            folded[steps_floats(steps) - 1] = 1


cdef int steps_check_folded(const Steps* steps, const float* folded) noexcept nogil:
    return pc_op_unsupported(steps.op, "a factor is not finite") if folded[steps_floats(steps) - 1] else 0


cdef pck_epilogue steps_epilogue(const Steps* steps, const float* folded) noexcept nogil:
    cdef pck_epilogue epilogue
    cdef int64_t stride = array_floats(steps)
    memset(&epilogue, 0, sizeof(epilogue))
    epilogue.gate, epilogue.alpha, epilogue.beta = steps.gate, steps.alpha, steps.beta
    if steps.has_bias:
        epilogue.bias = folded + BIAS * stride
    if steps.has_scale:
        epilogue.scale = folded + LATE_FACTORS * stride
        epilogue.shift = folded + LATE_BIAS * stride
    if steps.gate == PCK_GATE_PRELU:
        epilogue.slopes = folded + SLOPES * stride
    if steps.addend_is_late:
        epilogue.late_addend = <const float*>pc_op_input(steps.op, ADDEND_SLOT).data
    elif steps.has_addend:
        epilogue.addend = <const float*>pc_op_input(steps.op, ADDEND_SLOT).data
    return epilogue


cdef int weight_sources(pc_op* op, bint has_operands, const pc_tensor** sources) noexcept nogil:
    cdef int slot, index, count = 0
    for slot in range(1, OPERANDS_SLOT + 1 if has_operands else OPERANDS_SLOT):
        for index in range(pc_op_input_count(op, slot)):
            sources[count] = pc_op_input_at(op, slot, index)
            count += 1
    return count


cdef int alloc_result(const Steps* steps, pc_tensor* result, bint in_place) noexcept nogil:
    cdef pc_op* op = steps.op
    if in_place and steps.has_addend and not steps.addend_is_late:
        if pc_op_input(op, ADDEND_SLOT).buffer != pc_op_input(op, 0).buffer:
            return pc_op_alloc_over(op, result, pc_op_input(op, ADDEND_SLOT))
    return pc_op_alloc(op, result)
