"""Norms of channels-last images with the elementwise ops after them, each in as few passes as it can be."""
from libc.stdint cimport int64_t

from paddle_core.core.kernel cimport native_kernel
from paddle_core.core.op cimport (
    pc_attr, pc_cpu, pc_op, pc_op_alloc, pc_op_alloc_over, pc_op_input, pc_op_input_at, pc_op_input_count,
    pc_op_invalid, pc_op_output, pc_op_scratch, pc_tensor_describe_like,
)
from paddle_core.core.structs cimport PC_CHANNELS_LAST, PC_FAILED, PC_FP32, pc_tensor, pc_tensor_numel
from paddle_core.kernels.gemm cimport pck_epilogue
from paddle_core.kernels.joined cimport pck_write_joined
from paddle_core.ops.linear.images cimport (
    JoinedInput, describe_channels_last, fold_first_stages, has_two_layouts, join_shapes, joined_check, joined_ready,
    put_channels_last,
)
from paddle_core.ops.linear.stages cimport ADDEND_SLOT, Stages, stages_check, stages_epilogue
from paddle_core.ops.notes cimport assert_fits_in_notes

from paddle_core.core.op_attrs import floats
from paddle_core.core.registry import define_op


cdef extern from "paddle_core/kernels/vision/group_norm.h" nogil:
    ctypedef struct pck_group_norm:
        int64_t batch
        int64_t pixels
        int64_t channels
        int64_t groups
        double epsilon
        const float* scale
        const float* bias
        const float* factors
        pck_epilogue epilogue

    int64_t pck_group_norm_scratch_bytes(const pc_cpu* cpu, const pck_group_norm* norm) noexcept
    void pck_group_norm_run(const pc_cpu* cpu, const pck_group_norm* norm, float* output, const float* input,
                            void* scratch) noexcept


cdef struct JoinAttrs:
    pc_attr stages
    pc_attr is_nhwc


cdef struct GroupNormAttrs:
    pc_attr stages
    pc_attr is_nhwc
    pc_attr epsilon
    pc_attr groups  # 0 for one to each channel


cdef enum:  # group norm's slots, around those of its stages
    SCALE_SLOT = 1
    BIAS_SLOT = 4


assert_fits_in_notes(sizeof(JoinedInput))
assert_fits_in_notes(sizeof(Stages))


cdef int join_infer(pc_op* op) noexcept nogil:
    cdef const JoinAttrs* attrs = <const JoinAttrs*>op.attrs
    cdef JoinedInput* joined = <JoinedInput*>op.notes
    cdef bint is_channels_last = attrs.is_nhwc.i
    cdef int index
    if joined_check(joined, op, &attrs.stages, NULL, attrs.is_nhwc.i):
        return PC_FAILED
    for index in range(pc_op_input_count(op, 0)):
        is_channels_last |= pc_op_input_at(op, 0, index).layout == PC_CHANNELS_LAST
    if not is_channels_last and has_two_layouts(&joined.shape):
        return pc_op_invalid(op, "the original ops do not have to reorder this image")
    pc_tensor_describe_like(pc_op_output(op, 0), &joined.shape)
    describe_channels_last(pc_op_output(op, 0), attrs.is_nhwc.i)
    return 0


cdef int join_run(pc_op* op) noexcept nogil:
    cdef JoinedInput* joined = <JoinedInput*>op.notes
    cdef pc_tensor* result = pc_op_output(op, 0)
    if joined_ready(joined, op) or pc_op_alloc_over(op, result, pc_op_input(op, 0)):
        return PC_FAILED
    pck_write_joined(op.cpu, &joined.image, <float*>result.data, pc_tensor_numel(result) // joined.image.channels)
    return 0


cdef bint is_per_channel(const pc_tensor* operand, int64_t channels) noexcept nogil:
    return operand == NULL or (operand.dtype == PC_FP32 and operand.rank == 1 and operand.dims[0] == channels)


cdef int group_norm_infer(pc_op* op) noexcept nogil:
    cdef const GroupNormAttrs* attrs = <const GroupNormAttrs*>op.attrs
    cdef pc_tensor* result = pc_op_output(op, 0)
    cdef int channel_axis = 3 if attrs.is_nhwc.i else 1
    if join_shapes(op, result, channel_axis):
        return PC_FAILED
    cdef int64_t channels = result.dims[channel_axis]
    if attrs.groups.i and channels % attrs.groups.i:
        return pc_op_invalid(op, "the channels do not make equal groups")
    if not (is_per_channel(pc_op_input(op, SCALE_SLOT), channels)
            and is_per_channel(pc_op_input(op, BIAS_SLOT), channels)):
        return pc_op_invalid(op, "the scale and the bias must be float32, with one value for each channel")
    describe_channels_last(result, attrs.is_nhwc.i)
    return stages_check(<Stages*>op.notes, op, &attrs.stages, 0, result, channel_axis)


cdef const float* data_in(const pc_op* op, int slot) noexcept nogil:
    return NULL if pc_op_input(op, slot) == NULL else <const float*>pc_op_input(op, slot).data


cdef int group_norm_run(pc_op* op) noexcept nogil:
    cdef const GroupNormAttrs* attrs = <const GroupNormAttrs*>op.attrs
    cdef const Stages* stages = <const Stages*>op.notes
    cdef pc_tensor* x = pc_op_input(op, 0)
    cdef pc_tensor* result = pc_op_output(op, 0)
    cdef pck_group_norm norm
    norm.batch, norm.channels, norm.epsilon = x.dims[0], stages.channels, attrs.epsilon.f
    norm.pixels = pc_tensor_numel(x) // (norm.batch * norm.channels)
    norm.groups = attrs.groups.i if attrs.groups.i else norm.channels
    norm.scale, norm.bias, norm.factors = data_in(op, SCALE_SLOT), data_in(op, BIAS_SLOT), fold_first_stages(stages)
    if norm.factors == NULL or put_channels_last(op, x, attrs.is_nhwc.i):
        return PC_FAILED
    if stages.has_addend and put_channels_last(op, pc_op_input(op, ADDEND_SLOT), attrs.is_nhwc.i):
        return PC_FAILED
    norm.epilogue = stages_epilogue(stages, norm.factors)
    cdef void* scratch = pc_op_scratch(op, pck_group_norm_scratch_bytes(op.cpu, &norm), 1)
    if scratch == NULL or (pc_op_alloc(op, result) if stages.has_addend else pc_op_alloc_over(op, result, x)):
        return PC_FAILED
    pck_group_norm_run(op.cpu, &norm, <float*>result.data, <const float*>x.data, scratch)
    return 0


OPTIONS = {"dtypes": "float32", "channels_last": True, "internal": True, "keeps_rows": True}
ATTRS = {"stages": floats(), "is_nhwc": False}

# Stages find their operands in the third slot, after a convolution's filters.
define_op("fused.batch_norm", inputs="X+ Filter* Operands*", attrs=ATTRS,
          kernel=native_kernel(join_infer, join_run, 0), **OPTIONS)
define_op("fused.group_norm", inputs="X Scale? Operands* Addend? Bias?", attrs={**ATTRS, "epsilon": 1e-5, "groups": 0},
          kernel=native_kernel(group_norm_infer, group_norm_run, 0), **OPTIONS)
