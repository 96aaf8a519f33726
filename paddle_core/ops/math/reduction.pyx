"""Reductions over axes, and their gradients. `op.variant` is the reducer."""

from libc.stdint cimport int64_t

from paddle_core.core.kernel cimport native_kernel
from paddle_core.core.op cimport (
    PC_UNKNOWN, pc_attr, pc_op, pc_op_alloc, pc_op_as_layout, pc_op_input, pc_op_invalid, pc_op_output,
    pc_op_unsupported, pc_tensor_describe,
)
from paddle_core.core.structs cimport (
    PC_BOOL,
    PC_CHANNELS_LAST,
    PC_FAILED,
    PC_INT32,
    PC_INT64,
    PC_ROW_MAJOR,
    pc_tensor,
    pc_tensor_numel,
)
from paddle_core.ops.math.arithmetic cimport (
    PCK_ALL,
    PCK_ANY,
    PCK_FN_identity,
    PCK_FN_scale,
    PCK_FN_where_equal,
    PCK_MAX,
    PCK_MEAN,
    PCK_MIN,
    PCK_PRODUCT,
    PCK_SUM,
    pck_apply,
    pck_step,
    pck_step_init,
)
from paddle_core.ops.math.operands cimport (
    apply_aligned,
    check_count,
    check_operand,
    checked_axis,
    is_number,
    keeps_channels_and_pixels,
    reduce_into,
)
from paddle_core.ops.notes cimport assert_fits_in_notes

from paddle_core.core.op_attrs import ints
from paddle_core.core.registry import define_op, no_gradient
from paddle_core.ops.math.dtype_sets import COMPLEX, EVERY_NUMBER, REALS, REALS_AND_INTEGERS

__all__ = ["ATTRS", "TENSOR_ATTRS"]


cdef struct ReduceAttrs:
    pc_attr dim
    pc_attr keep_dim
    pc_attr reduce_all
    pc_attr out_dtype


cdef struct Axes:
    unsigned reduced  # a bit for each axis
    int unknown  # how many more there are, while a graph is being built


assert_fits_in_notes(sizeof(Axes))


cdef int read_axes(pc_op* op, int rank) noexcept nogil:
    cdef const ReduceAttrs* attrs = <const ReduceAttrs*>op.attrs
    cdef Axes* axes = <Axes*>op.notes
    cdef int64_t index
    cdef int axis
    axes.reduced = axes.unknown = 0
    if attrs.reduce_all.i or attrs.dim.count == 0:
        axes.reduced = (1u << rank) - 1
        return 0
    for index in range(attrs.dim.count):
        if op.building and attrs.dim.ints[index] == PC_UNKNOWN:
            axes.unknown += 1
            continue
        axis = checked_axis(op, attrs.dim.ints[index], rank)
        if axis < 0:
            return PC_FAILED
        axes.reduced |= 1u << axis
    return 0


cdef void describe_result(pc_tensor* out, const pc_tensor* x, const Axes* axes, bint keep_dim) noexcept nogil:
    cdef int axis
    pc_tensor_describe(out, x.dtype, 0, NULL)
    for axis in range(x.rank):
        if not axes.reduced >> axis & 1:
            out.dims[out.rank] = -1 if axes.unknown else x.dims[axis]
            out.rank += 1
        elif keep_dim:
            out.dims[out.rank] = 1
            out.rank += 1
    if not keep_dim:
        out.rank = max(out.rank - axes.unknown, 0)


cdef int reduce_infer(pc_op* op) noexcept nogil:
    cdef const ReduceAttrs* attrs = <const ReduceAttrs*>op.attrs
    cdef const Axes* axes = <const Axes*>op.notes
    cdef const pc_tensor* x = pc_op_input(op, 0)
    cdef pc_tensor* out = pc_op_output(op, 0)
    if read_axes(op, x.rank):
        return PC_FAILED
    describe_result(out, x, axes, attrs.keep_dim.i)
    if x.layout == PC_CHANNELS_LAST and out.rank == 4 and keeps_channels_and_pixels(axes.reduced):
        out.layout = PC_CHANNELS_LAST
    if op.variant == PCK_ALL or op.variant == PCK_ANY:
        out.dtype = PC_BOOL
    elif op.variant == PCK_SUM:
        if attrs.out_dtype.i >= 0:
            if not is_number(attrs.out_dtype.i):
                return pc_op_unsupported(op, "out_dtype is %lld, which is not numeric", <long long>attrs.out_dtype.i)
            out.dtype = attrs.out_dtype.i
        elif x.dtype == PC_BOOL or x.dtype == PC_INT32:
            out.dtype = PC_INT64
    elif (op.variant == PCK_MAX or op.variant == PCK_MIN) and pc_tensor_numel(x) == 0 and pc_tensor_numel(out) > 0:
        return pc_op_invalid(op, "an axis of length 0 has no largest or smallest element")
    return 0


cdef int reduce_run(pc_op* op) noexcept nogil:
    cdef unsigned reduced = (<const Axes*>op.notes).reduced
    cdef pc_tensor* x = pc_op_input(op, 0)
    cdef pc_tensor* out = pc_op_output(op, 0)
    if x.layout != out.layout and keeps_channels_and_pixels(reduced) and pc_op_as_layout(op, x, PC_ROW_MAJOR):
        return PC_FAILED
    return pc_op_alloc(op, out) or reduce_into(op, op.variant, out, x, reduced)


cdef int reduce_grad_infer(pc_op* op) noexcept nogil:
    cdef const pc_tensor* x = pc_op_input(op, 0)
    cdef const pc_tensor* grad = pc_op_input(op, 1)
    cdef pc_tensor result
    if read_axes(op, x.rank):
        return PC_FAILED
    describe_result(&result, x, <const Axes*>op.notes, True)
    pc_tensor_describe(pc_op_output(op, 0), x.dtype, x.rank, x.dims)
    cdef int64_t count = pc_tensor_numel(&result)
    if op.variant == PCK_SUM and is_number(grad.dtype):
        return check_count(op, grad, "Out@GRAD", count)
    if op.variant in (PCK_MAX, PCK_MIN) and check_operand(op, pc_op_input(op, 2), "Out", x.dtype, count):
        return PC_FAILED
    return check_operand(op, grad, "Out@GRAD", x.dtype, count)


cdef int reduce_grad_run(pc_op* op) noexcept nogil:
    cdef const pc_tensor* x = pc_op_input(op, 0)
    cdef pc_tensor* out = pc_op_output(op, 0)
    cdef pc_tensor grad, result
    cdef const pc_tensor* source = &grad
    cdef pck_step step
    cdef int first_axis = 0
    if pc_op_alloc(op, out):
        return PC_FAILED
    describe_result(&grad, x, <const Axes*>op.notes, True)
    grad.dtype = pc_op_input(op, 1).dtype
    grad.data = pc_op_input(op, 1).data
    if op.variant == PCK_SUM:
        apply_aligned(op, PCK_FN_identity, out, source, source, source)
    elif op.variant == PCK_MEAN:
        pck_step_init(&step, op.cpu, PCK_FN_scale, out.dtype, out.dtype, out.dtype)
        step.parameters[0] = <double>pc_tensor_numel(source) / max(pc_tensor_numel(x), 1)
        pck_apply(op.cpu, &step, out, &source, &first_axis)
    else:
        result = grad
        result.data = pc_op_input(op, 2).data
        apply_aligned(op, PCK_FN_where_equal, out, x, &result, source)
    return 0


ATTRS = {"dim": ints(0), "keep_dim": False, "reduce_all": False, "out_dtype": -1}
TENSOR_ATTRS = {"dim": ["AxisTensor", "AxisTensorList"]}


cdef define(str type, int reducer, dict attrs, bint native_grad):
    logical = reducer == PCK_ALL or reducer == PCK_ANY
    dtypes = REALS_AND_INTEGERS if reducer == PCK_MAX or reducer == PCK_MIN else EVERY_NUMBER
    define_op(type, kernel=native_kernel(reduce_infer, reduce_run, reducer), attrs=attrs, tensor_attrs=TENSOR_ATTRS,
              dtypes=dtypes, channels_last=True, gradient=no_gradient if logical else f"{type}_grad")
    if native_grad:
        linear = reducer == PCK_SUM or reducer == PCK_MEAN
        define_op(f"{type}_grad", kernel=native_kernel(reduce_grad_infer, reduce_grad_run, reducer),
                  inputs="X Out@GRAD" if linear else "X Out@GRAD Out", outputs="X@GRAD?", attrs=attrs,
                  tensor_attrs=TENSOR_ATTRS, ignored_inputs="Out" if linear else "",
                  no_need_buffer="X" if linear else "", dtypes=f"{REALS} {COMPLEX}" if reducer == PCK_MEAN else dtypes)


define("reduce_sum", PCK_SUM, ATTRS, True)
define("reduce_mean", PCK_MEAN, ATTRS, True)
define("mean", PCK_MEAN, ATTRS | {"dim": ints()}, True)
define("reduce_max", PCK_MAX, ATTRS, True)
define("reduce_min", PCK_MIN, ATTRS, True)
define("reduce_amax", PCK_MAX, ATTRS, False)
define("reduce_amin", PCK_MIN, ATTRS, False)
define("reduce_prod", PCK_PRODUCT, ATTRS, False)
define("reduce_all", PCK_ALL, ATTRS, False)
define("reduce_any", PCK_ANY, ATTRS, False)
