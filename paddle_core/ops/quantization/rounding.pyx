"""The planner's quick form of quantising a layer's activations by one known scale."""
from libc.math cimport INFINITY
from libc.stdint cimport int32_t, int64_t

from paddle_core.core.kernel cimport native_kernel
from paddle_core.core.op cimport (
    pc_attr, pc_cpu, pc_op, pc_op_alloc_over, pc_op_input, pc_op_invalid, pc_op_output, pc_tensor_describe_like,
)
from paddle_core.core.structs cimport PC_FAILED, PC_FP32, PC_INT32, pc_tensor, pc_tensor_numel

from paddle_core.core.registry import define_op


cdef extern from "paddle_core/kernels/elementwise/rounding.h" nogil:
    ctypedef struct pck_rounding:
        float* target
        const float* source
        float gain, low, high
        int ties_to_even
        float multiplier, divisor

    void pck_round_to_levels(const pc_cpu* cpu, const pck_rounding* rounding, int64_t count)


cdef struct RoundingAttrs:
    pc_attr bit_length
    pc_attr round_type


cdef inline float only_value(const pc_tensor* scale) noexcept nogil:
    return (<const float*>scale.data)[0] if scale.dtype == PC_FP32 and pc_tensor_numel(scale) == 1 else 0


cdef bint is_usable_scale(const pc_tensor* scale) noexcept nogil:
    return scale == NULL or 1e-29 < only_value(scale) < INFINITY


cdef bint is_zero(const pc_tensor* zero_point) noexcept nogil:
    if zero_point == NULL:
        return True
    if zero_point.dtype not in (PC_FP32, PC_INT32) or pc_tensor_numel(zero_point) != 1:
        return False
    return (<const int32_t*>zero_point.data)[0] == 0


cdef int rounding_infer(pc_op* op) noexcept nogil:
    if not 1 <= (<const RoundingAttrs*>op.attrs).bit_length.i <= 16:
        return pc_op_invalid(op, "bit_length must be from 1 to 16")
    if not op.building:
        if not (is_usable_scale(pc_op_input(op, 1)) and is_usable_scale(pc_op_input(op, 2))):
            return pc_op_invalid(op, "a scale must be one positive float32")
        if not (is_zero(pc_op_input(op, 3)) and is_zero(pc_op_input(op, 4))):
            return pc_op_invalid(op, "a zero point must be one zero")
    if pc_op_input(op, 0).dtype != PC_FP32:
        return pc_op_invalid(op, "X must be float32")
    pc_tensor_describe_like(pc_op_output(op, 0), pc_op_input(op, 0))
    return 0


cdef int rounding_run(pc_op* op) noexcept nogil:
    cdef const RoundingAttrs* attrs = <const RoundingAttrs*>op.attrs
    cdef const pc_tensor* x = pc_op_input(op, 0)
    cdef pc_tensor* out = pc_op_output(op, 0)
    cdef float top = (1 << (attrs.bit_length.i - 1)) - 1, inverse = <float>1 / only_value(pc_op_input(op, 1))
    cdef bint ties_to_even = attrs.round_type.i == 0
    cdef pck_rounding rounding = pck_rounding(NULL, NULL, top * inverse, -top - ties_to_even, top, ties_to_even, 1, 1)
    if pc_op_input(op, 2) != NULL:
        rounding.multiplier, rounding.divisor = only_value(pc_op_input(op, 2)), top
    if pc_op_alloc_over(op, out, x):
        return PC_FAILED
    rounding.target, rounding.source = <float*>out.data, <const float*>x.data
    pck_round_to_levels(op.cpu, &rounding, pc_tensor_numel(x))
    return 0


define_op("fused.quantize", inputs="X Scale RestoringScale? ZeroPoint? RestoringZeroPoint?",
          attrs={"bit_length": 8, "round_type": 1}, channels_last=True, internal=True,
          kernel=native_kernel(rounding_infer, rounding_run, 0))
