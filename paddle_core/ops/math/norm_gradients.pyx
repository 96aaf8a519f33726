"""The gradients of the per-channel norms, and of affine_channel."""
from libc.stdint cimport int64_t
from libc.string cimport memset

from paddle_core.core.kernel cimport native_kernel
from paddle_core.core.op cimport (
    pc_attr, pc_cpu, pc_op, pc_op_as_layout, pc_op_input, pc_op_invalid, pc_op_output, pc_op_scratch, pc_op_share,
    pc_tensor_describe, pc_tensor_describe_like,
)
from paddle_core.core.structs cimport (
    PC_CHANNELS_LAST, PC_FAILED, PC_ROW_MAJOR, pc_dims_product, pc_dtype_size, pc_tensor, pc_tensor_numel,
)
from paddle_core.ops.math.operands cimport alloc_if_wanted, check_operand, data_or_null, same_dims
from paddle_core.ops.notes cimport assert_fits_in_notes

from paddle_core.core.registry import FLOATS, GRAD_SUFFIX, define_op
from paddle_core.ops.math.norm_attrs import (
    BATCH_NORM_ATTRS, GROUP_NORM_ATTRS, LAYOUTS, settle_batch_norm, settle_layout,
)


cdef extern from "paddle_core/kernels/training/norm_gradient.h" nogil:
    ctypedef struct pck_norm_gradient:
        int64_t batch, channels, pixels
        int channels_last, dtype
        int64_t groups
        double epsilon
        int is_fixed
        const void* mean
        const void* variance
        const void* x
        const void* y_grad
        const void* scale
        void* x_grad
        void* scale_grad
        void* bias_grad

    int64_t pck_norm_gradient_scratch_bytes(const pck_norm_gradient* norm) noexcept
    void pck_norm_gradient_run(const pc_cpu* cpu, const pck_norm_gradient* norm, void* scratch) noexcept


cdef enum:  # op.variant
    BATCH_NORM, INSTANCE_NORM, GROUP_NORM, AFFINE

cdef enum:  # input slots; the outputs are the gradients of the first three
    X, SCALE, BIAS, Y_GRAD, MEAN, VARIANCE


cdef struct BatchNormAttrs:
    pc_attr epsilon
    pc_attr channels_at_end  # `data_layout`
    pc_attr momentum
    pc_attr use_global_stats


cdef struct GroupNormAttrs:
    pc_attr epsilon
    pc_attr channels_at_end  # `data_layout`
    pc_attr groups


assert_fits_in_notes(sizeof(pck_norm_gradient))


cdef int read_attrs(pc_op* op, pck_norm_gradient* norm) noexcept nogil:
    # `channels_last` is then about the dims.
    cdef const BatchNormAttrs* of_batch = <const BatchNormAttrs*>op.attrs
    cdef const GroupNormAttrs* of_groups = <const GroupNormAttrs*>op.attrs
    memset(norm, 0, sizeof(pck_norm_gradient))
    if op.variant == AFFINE:
        norm.channels_last, norm.is_fixed = op.attrs[0].i, True
        return 0
    norm.epsilon = of_batch.epsilon.f
    if op.variant == BATCH_NORM:
        norm.channels_last, norm.is_fixed = of_batch.channels_at_end.i, of_batch.use_global_stats.i
    elif op.variant == GROUP_NORM:
        norm.channels_last, norm.groups = of_groups.channels_at_end.i, of_groups.groups.i
        if norm.groups < 1:
            return pc_op_invalid(op, "groups is %lld, but must be at least 1", <long long>norm.groups)
    return 0


cdef int check_statistics(pc_op* op, const pck_norm_gradient* norm) noexcept nogil:
    if norm.is_fixed and (pc_op_input(op, MEAN) == NULL or pc_op_input(op, VARIANCE) == NULL):
        return pc_op_invalid(op, "with running statistics, Mean and Variance are needed")
    return (check_operand(op, pc_op_input(op, MEAN), "Mean", norm.dtype, norm.channels)
            or check_operand(op, pc_op_input(op, VARIANCE), "Variance", norm.dtype, norm.channels))


cdef int norm_grad_infer(pc_op* op) noexcept nogil:
    cdef pck_norm_gradient* norm = <pck_norm_gradient*>op.notes
    cdef const pc_tensor* x = pc_op_input(op, X)
    cdef const pc_tensor* weight
    cdef int slot
    if read_attrs(op, norm):
        return PC_FAILED
    if x.rank < 2:
        return pc_op_invalid(op, "X has rank %d, and so no channels", x.rank)
    norm.dtype, norm.batch, norm.channels = x.dtype, x.dims[0], x.dims[x.rank - 1 if norm.channels_last else 1]
    norm.pixels = pc_dims_product(x.dims, 2 - norm.channels_last, x.rank - norm.channels_last)
    if norm.groups and norm.channels >= 0 and norm.channels % norm.groups:
        return pc_op_invalid(op, "%lld channels do not make %lld groups", <long long>norm.channels,
                             <long long>norm.groups)
    if (check_operand(op, pc_op_input(op, SCALE), "Scale", x.dtype, norm.channels)
            or check_operand(op, pc_op_input(op, BIAS), "Bias", x.dtype, norm.channels)
            or check_operand(op, pc_op_input(op, Y_GRAD), "the output's gradient", x.dtype, pc_tensor_numel(x))
            or (op.variant == BATCH_NORM and check_statistics(op, norm))):
        return PC_FAILED
    pc_tensor_describe_like(pc_op_output(op, X), x)
    if norm.channels_last or not same_dims(x, pc_op_input(op, Y_GRAD)):
        pc_op_output(op, X).layout = PC_ROW_MAJOR
    for slot in range(SCALE, BIAS + 1):
        weight = pc_op_input(op, slot)
        if weight == NULL:  # Paddle's gradient ops are not always given it
            pc_tensor_describe(pc_op_output(op, slot), x.dtype, 1, &norm.channels)
        else:
            pc_tensor_describe(pc_op_output(op, slot), x.dtype, weight.rank, weight.dims)
    return 0


cdef int read_inputs(pc_op* op, pck_norm_gradient* norm) noexcept nogil:
    cdef int slot, layout = pc_op_output(op, X).layout
    for slot in range(VARIANCE + 1 if op.variant == BATCH_NORM else Y_GRAD + 1):
        if pc_op_input(op, slot) != NULL:
            if pc_op_as_layout(op, pc_op_input(op, slot), layout if slot == X or slot == Y_GRAD else PC_ROW_MAJOR):
                return PC_FAILED
    norm.channels_last |= layout == PC_CHANNELS_LAST
    norm.x, norm.y_grad = pc_op_input(op, X).data, pc_op_input(op, Y_GRAD).data
    norm.scale = data_or_null(pc_op_input(op, SCALE))
    if op.variant == BATCH_NORM and norm.is_fixed:
        norm.mean, norm.variance = pc_op_input(op, MEAN).data, pc_op_input(op, VARIANCE).data
    elif op.variant == INSTANCE_NORM:
        norm.groups = norm.channels
    return 0


cdef int pass_through(pc_op* op, const pck_norm_gradient* norm) noexcept nogil:
    cdef size_t size = norm.channels * pc_dtype_size(norm.dtype)
    if norm.scale_grad != NULL:
        memset(norm.scale_grad, 0, size)
    if norm.bias_grad != NULL:
        memset(norm.bias_grad, 0, size)
    return pc_op_share(op, pc_op_output(op, X), pc_op_input(op, Y_GRAD), 0)


cdef int norm_grad_run(pc_op* op) noexcept nogil:
    cdef pck_norm_gradient* norm = <pck_norm_gradient*>op.notes
    cdef int64_t count = pc_tensor_numel(pc_op_input(op, X))
    if (read_inputs(op, norm) or alloc_if_wanted(op, SCALE, &norm.scale_grad)
            or alloc_if_wanted(op, BIAS, &norm.bias_grad)):
        return PC_FAILED
    # With one value for each channel, batch norm passed its input through.
    if count == 0 or (op.variant == BATCH_NORM and not norm.is_fixed and count == norm.channels):
        return pass_through(op, norm)
    cdef void* scratch = pc_op_scratch(op, pck_norm_gradient_scratch_bytes(norm), 1)
    if scratch == NULL or alloc_if_wanted(op, X, &norm.x_grad):
        return PC_FAILED
    pck_norm_gradient_run(op.cpu, norm, scratch)
    return 0


cdef define_gradient(str type, int variant, str inputs, str results, dict attrs, normalize=None):
    """`results` are the forward op's outputs. The first one's gradient is read, and nothing else of them."""
    ignored = results.split() + [name + GRAD_SUFFIX for name in results.split()[1:]]
    define_op(f"{type}_grad", inputs=inputs, outputs="X@GRAD? Scale@GRAD? Bias@GRAD?", ignored_inputs=" ".join(ignored),
              attrs=attrs, normalize=normalize, dtypes=FLOATS, channels_last=True,
              kernel=native_kernel(norm_grad_infer, norm_grad_run, variant))


define_gradient("batch_norm", BATCH_NORM, "X Scale? Bias? Y@GRAD Mean? Variance?",
                "Y MeanOut VarianceOut SavedMean SavedVariance ReserveSpace", BATCH_NORM_ATTRS, settle_batch_norm)
define_gradient("group_norm", GROUP_NORM, "X Scale? Bias? Y@GRAD", "Y Mean Variance", GROUP_NORM_ATTRS, settle_layout)
define_gradient("instance_norm", INSTANCE_NORM, "X Scale? Bias? Y@GRAD", "Y SavedMean SavedVariance", {"epsilon": 1e-5})
define_gradient("affine_channel", AFFINE, "X Scale Bias? Out@GRAD", "Out", {"data_layout": LAYOUTS}, settle_layout)
