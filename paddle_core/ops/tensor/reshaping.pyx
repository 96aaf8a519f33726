"""Ops that give the same elements another name, shape or order of axes. Most copy nothing."""
from libc.stdint cimport int64_t

from paddle_core.core.internal cimport mul_overflows
from paddle_core.core.kernel cimport native_kernel
from paddle_core.core.op cimport (
    pc_attr, pc_op, pc_op_alloc, pc_op_fn, pc_op_input, pc_op_input_value, pc_op_invalid, pc_op_output,
    pc_op_output_value, pc_op_share, pc_op_unsupported, pc_tensor_describe, pc_tensor_describe_like,
)
from paddle_core.core.structs cimport (
    PC_CHANNELS_LAST, PC_FAILED, PC_MAX_RANK, PC_PRECONDITION, PC_ROW_MAJOR, pc_dims_product, pc_fail, pc_tensor,
    pc_tensor_numel, pc_value,
)
from paddle_core.core.value cimport value_share
from paddle_core.ops.notes cimport assert_fits_in_notes
from paddle_core.ops.tensor.common cimport (
    alloc_view, any_unknown, describe_unknown, dims_agree, find_axes, find_axis, insert_dim, is_unknown, output_view,
    pck_copy, pck_view, pck_view_has_layout, pck_view_of, pck_view_permute, pck_view_reshape, remove_dim,
)

from paddle_core.core.op_attrs import ints, required
from paddle_core.core.registry import define_op
from paddle_core.ops.tensor import gradients


cdef int assign_infer(pc_op* op) noexcept nogil:
    cdef pc_value* source = pc_op_input_value(op, 0, 0)
    cdef pc_value* target = pc_op_output_value(op, 0, 0)
    # Branches copy variables that were never set, so a missing value is passed on, and only a freed one refused.
    if source.tensor.freed and not op.building:
        return pc_fail(op.error, PC_PRECONDITION, "the input was freed by eager deletion")
    target.kind = source.kind
    pc_tensor_describe_like(&target.tensor, &source.tensor)
    return 0


cdef int assign_run(pc_op* op) noexcept nogil:
    value_share(pc_op_output_value(op, 0, 0), pc_op_input_value(op, 0, 0), op.pool)
    return 0


cdef int memcpy_infer(pc_op* op) noexcept nogil:
    pc_tensor_describe_like(pc_op_output(op, 0), pc_op_input(op, 0))
    return 0


cdef int memcpy_run(pc_op* op) noexcept nogil:
    cdef pck_view source, target
    if alloc_view(op, pc_op_output(op, 0), &target):
        return PC_FAILED
    pck_view_of(&source, pc_op_input(op, 0))
    pck_copy(op.cpu, &target, &source)
    return 0


cdef int describe_x_shape(pc_op* op) noexcept nogil:
    cdef const pc_tensor* x = pc_op_input(op, 0)
    cdef pc_tensor* x_shape = pc_op_output(op, 1)
    pc_tensor_describe(x_shape, x.dtype, min(x.rank, PC_MAX_RANK - 1), x.dims)
    insert_dim(x_shape, 0, 0)
    return 0


cdef int reshaped_run(pc_op* op) noexcept nogil:
    cdef const pc_tensor* x = pc_op_input(op, 0)
    cdef pc_tensor* out = pc_op_output(op, 0)
    cdef pc_tensor in_order
    cdef pck_view source, target
    if x.layout == PC_ROW_MAJOR:
        return pc_op_share(op, out, x, 0)
    pck_view_of(&source, x)
    if pck_view_has_layout(&source, PC_ROW_MAJOR):
        return pc_op_share(op, out, x, 0)
    if out.rank == 4 and out.dims[0] == x.dims[0] and out.dims[1] == x.dims[1]:
        out.layout = PC_CHANNELS_LAST
        return pc_op_share(op, out, x, 0)
    if pc_op_alloc(op, out):
        return PC_FAILED
    pc_tensor_describe(&in_order, x.dtype, x.rank, x.dims)
    in_order.data = out.data
    pck_view_of(&target, &in_order)
    pck_copy(op.cpu, &target, &source)
    return 0


cdef int describe_reshaped(pc_op* op, const pc_attr* shape, const pc_tensor* x, pc_tensor* out) noexcept nogil:
    cdef int64_t dim, given = 1, total = 1
    cdef int axis, free_axis = -1, unknown = 0
    cdef bint copied
    if describe_unknown(op, out, x.dtype, shape.count):
        return PC_FAILED
    for axis in range(x.rank):
        # An unknown dim that is copied cancels out, so that the free dim may still be known.
        copied = axis < out.rank and shape.ints[axis] == 0
        if x.dims[axis] < 0:
            unknown += not copied
        elif mul_overflows(total, x.dims[axis], &total):
            return pc_op_invalid(op, "the input has too many elements")
    for axis in range(out.rank):
        dim = shape.ints[axis]
        if dim == 0 and axis < x.rank:
            dim = x.dims[axis]
        elif dim == 0 and total != 0:
            return pc_op_invalid(op, "shape[%d] is 0, which copies a dim, but the input has rank %d", axis, x.rank)
        elif is_unknown(op, dim):
            unknown += 1
        elif dim == -1:
            if free_axis >= 0:
                return pc_op_invalid(op, "only one dim of the shape may be -1")
            free_axis = axis
        elif dim < 0:
            return pc_op_invalid(op, "shape[%d] is %lld", axis, <long long>dim)
        if dim >= 0:
            out.dims[axis] = dim
            if mul_overflows(given, dim, &given):
                return pc_op_invalid(op, "the shape has too many elements")
    if total == 0 and given != 0 and free_axis < 0 and not unknown:
        given = keep_zeros(out, shape)
    if not unknown:
        if free_axis >= 0 and given > 0 and total % given == 0:
            out.dims[free_axis] = total // given
        elif free_axis >= 0 and given == 0 and total == 0:
            out.dims[free_axis] = free_dim_of_empty(x, out)
        elif free_axis >= 0 or given != total:
            return pc_op_invalid(op, "the input's %lld elements do not fit a shape whose given dims hold %lld",
                                 <long long>total, <long long>given)
    return 0


cdef int reshape_infer(pc_op* op) noexcept nogil:
    return describe_reshaped(op, &op.attrs[0], pc_op_input(op, 0), pc_op_output(op, 0)) or describe_x_shape(op)


cdef int64_t keep_zeros(pc_tensor* out, const pc_attr* shape) noexcept nogil:
    # An empty input fits no other way, so each 0 is meant as a size, as Paddle 3 reads it.
    cdef int axis
    for axis in range(out.rank):
        out.dims[axis] = shape.ints[axis]
    return pc_tensor_numel(out)


cdef int64_t free_dim_of_empty(const pc_tensor* x, const pc_tensor* out) noexcept nogil:
    # Any size would do. Take the one that a batch that is not empty would get.
    cdef int64_t total = 1, given = 1
    cdef int axis
    for axis in range(x.rank):
        if mul_overflows(total, max(x.dims[axis], 1), &total):
            return 0
    for axis in range(out.rank):
        if mul_overflows(given, max(out.dims[axis], 1), &given):
            return 0
    return total // given


cdef int squeeze_infer(pc_op* op) noexcept nogil:
    cdef const pc_attr* axes = &op.attrs[0]
    cdef const pc_tensor* x = pc_op_input(op, 0)
    cdef pc_tensor* out = pc_op_output(op, 0)
    cdef int axis, listed
    if any_unknown(op, axes):
        return describe_unknown(op, out, x.dtype, x.rank - axes.count) or describe_x_shape(op)
    listed = find_axes(op, axes, x.rank)
    if listed < 0:
        return PC_FAILED
    pc_tensor_describe(out, x.dtype, x.rank, x.dims)
    for axis in range(x.rank - 1, -1, -1):
        if (x.dims[axis] == 1 and not listed) or (listed >> axis & 1 and dims_agree(x.dims[axis], 1)):
            remove_dim(out, axis)
    return describe_x_shape(op)


cdef int unsqueeze_infer(pc_op* op) noexcept nogil:
    cdef const pc_attr* axes = &op.attrs[0]
    cdef const pc_tensor* x = pc_op_input(op, 0)
    cdef pc_tensor* out = pc_op_output(op, 0)
    cdef int index, axis
    if describe_unknown(op, out, x.dtype, x.rank + axes.count):
        return PC_FAILED
    if not any_unknown(op, axes):
        pc_tensor_describe(out, x.dtype, x.rank, x.dims)
        for index in range(axes.count):
            axis = find_axis(op, axes.ints[index], out.rank + 1)
            if axis < 0:
                return PC_FAILED
            insert_dim(out, axis, 1)
    return describe_x_shape(op)


cdef struct FlattenAttrs:
    pc_attr start_axis
    pc_attr stop_axis


cdef int flatten_range_infer(pc_op* op) noexcept nogil:
    cdef const FlattenAttrs* attrs = <const FlattenAttrs*>op.attrs
    cdef const pc_tensor* x = pc_op_input(op, 0)
    cdef pc_tensor* out = pc_op_output(op, 0)
    cdef int start = find_axis(op, attrs.start_axis.i, max(x.rank, 1))
    cdef int stop = find_axis(op, attrs.stop_axis.i, max(x.rank, 1))
    cdef int _
    if start < 0 or stop < 0:
        return PC_FAILED
    if start > stop:
        return pc_op_invalid(op, "start_axis %d comes after stop_axis %d", start, stop)
    pc_tensor_describe(out, x.dtype, x.rank, x.dims)
    for _ in range(start, min(stop + 1, x.rank)):
        remove_dim(out, start)
    insert_dim(out, start, pc_dims_product(x.dims, start, min(stop + 1, x.rank)))
    return describe_x_shape(op)


cdef int flatten_infer(pc_op* op) noexcept nogil:
    cdef const pc_tensor* x = pc_op_input(op, 0)
    cdef int64_t axis = op.attrs[0].i
    cdef int64_t[2] dims
    if not 0 <= axis <= x.rank:
        return pc_op_invalid(op, "axis %lld must be from 0 to the rank, %d", <long long>axis, x.rank)
    dims[0] = pc_dims_product(x.dims, 0, <int>axis)
    dims[1] = pc_dims_product(x.dims, <int>axis, x.rank)
    pc_tensor_describe(pc_op_output(op, 0), x.dtype, 2, dims)
    return describe_x_shape(op)


cdef int reshaped_grad_infer(pc_op* op) noexcept nogil:
    cdef const pc_tensor* grad = pc_op_input(op, 0)
    cdef const pc_tensor* x = pc_op_input(op, 1)
    cdef const pc_tensor* x_shape = pc_op_input(op, 2)
    cdef pc_tensor* out = pc_op_output(op, 0)
    if x != NULL:
        pc_tensor_describe(out, grad.dtype, x.rank, x.dims)
    elif x_shape != NULL and x_shape.rank > 0:
        pc_tensor_describe(out, grad.dtype, x_shape.rank - 1, &x_shape.dims[1])
    else:
        return pc_op_invalid(op, "the op needs X or XShape")
    if not op.building and pc_tensor_numel(out) != pc_tensor_numel(grad):
        return pc_op_invalid(op, "Out@GRAD and X must have the same number of elements")
    return 0


cdef int describe_transposed(pc_op* op, const pc_tensor* x, pc_tensor* out, bint inverse) noexcept nogil:
    # Leaves in op.notes, for each axis of the result, the axis of `x` that it is.
    cdef const pc_attr* axes = &op.attrs[0]
    cdef int* order = <int*>op.notes
    cdef int index, axis, seen = 0
    if axes.count != x.rank:
        return pc_op_invalid(op, "%lld axes were given for rank %d", <long long>axes.count, x.rank)
    for index in range(x.rank):
        axis = find_axis(op, axes.ints[index], x.rank)
        if axis < 0:
            return PC_FAILED
        if seen >> axis & 1:
            return pc_op_invalid(op, "axis %d is listed twice", axis)
        seen |= 1 << axis
        order[axis if inverse else index] = index if inverse else axis
    pc_tensor_describe(out, x.dtype, x.rank, x.dims)
    for index in range(x.rank):
        out.dims[index] = x.dims[order[index]]
    return 0


cdef int transpose_infer(pc_op* op) noexcept nogil:
    return describe_transposed(op, pc_op_input(op, 0), pc_op_output(op, 0), False) or describe_x_shape(op)


cdef int transpose_grad_infer(pc_op* op) noexcept nogil:
    return describe_transposed(op, pc_op_input(op, 0), pc_op_output(op, 0), True)


cdef int transpose_run(pc_op* op) noexcept nogil:
    cdef pck_view view
    pck_view_of(&view, pc_op_input(op, 0))
    pck_view_permute(&view, <const int*>op.notes)
    return output_view(op, pc_op_output(op, 0), pc_op_input(op, 0), &view)


cdef struct ShufflePlan:
    int order[PC_MAX_RANK]
    pck_view source
    pck_view target


assert_fits_in_notes(sizeof(ShufflePlan))


cdef struct ShuffleAttrs:
    pc_attr axis
    pc_attr blocks_shape
    pc_attr shape


cdef int shuffle_infer(pc_op* op) noexcept nogil:
    # A reshape, a transpose and a reshape, as one copy that keeps an image's layout.
    cdef const ShuffleAttrs* attrs = <const ShuffleAttrs*>op.attrs
    cdef ShufflePlan* plan = <ShufflePlan*>op.notes
    cdef const pc_tensor* x = pc_op_input(op, 0)
    cdef pc_tensor* out = pc_op_output(op, 0)
    cdef pc_tensor blocks, moved
    if (describe_reshaped(op, &attrs.blocks_shape, x, &blocks) or describe_transposed(op, &blocks, &moved, False)
            or describe_reshaped(op, &attrs.shape, &moved, out)):
        return PC_FAILED
    if op.building:
        return 0
    if pc_tensor_numel(x) == 0:
        return pc_op_unsupported(op, "the input is empty")
    if out.rank == x.rank:
        out.layout = x.layout
    pck_view_of(&plan.source, x)
    pck_view_of(&plan.target, out)
    if not (pck_view_reshape(&plan.source, blocks.rank, blocks.dims)
            and pck_view_reshape(&plan.target, moved.rank, moved.dims)):
        return pc_op_unsupported(op, "the reshapes mix channels with other axes")
    pck_view_permute(&plan.source, plan.order)
    return 0


cdef int shuffle_run(pc_op* op) noexcept nogil:
    cdef ShufflePlan* plan = <ShufflePlan*>op.notes
    if pc_op_alloc(op, pc_op_output(op, 0)):
        return PC_FAILED
    plan.source.data = <char*>pc_op_input(op, 0).data
    plan.target.data = <char*>pc_op_output(op, 0).data
    pck_copy(op.cpu, &plan.target, &plan.source)
    return 0


cdef define_reshaping(str types, pc_op_fn infer, dict attrs, dict tensor_attrs):
    for type in types.split():
        define_op(type, outputs="Out XShape?", attrs=attrs, tensor_attrs=tensor_attrs, channels_last=True,
                  moves_data=True, kernel=native_kernel(infer, reshaped_run, 0), gradient=f"{type}_grad")
        define_op(f"{type}_grad", inputs="Out@GRAD X? XShape?", outputs="X@GRAD?", no_need_buffer="X XShape",
                  ignored_inputs="Out Shape ShapeTensor AxesTensor AxesTensorList", channels_last=True,
                  kernel=native_kernel(reshaped_grad_infer, reshaped_run, 0))


for name in ("assign", "share_data"):
    define_op(name, raw=True, channels_last=True, kernel=native_kernel(assign_infer, assign_run, 0),
              moves_data=True, gradient=gradients.assign)
for name in ("memcpy", "memcpy_d2h", "memcpy_h2d"):
    define_op(name, channels_last=True, kernel=native_kernel(memcpy_infer, memcpy_run, 0), moves_data=True,
              harmless="dst_place_type", gradient=gradients.assign)

define_reshaping("reshape reshape2", reshape_infer, {"shape": ints()}, {"shape": ["ShapeTensor", "Shape"]})
define_reshaping("squeeze squeeze2", squeeze_infer, {"axes": ints()}, None)
define_reshaping("unsqueeze unsqueeze2", unsqueeze_infer, {"axes": ints()}, {"axes": ["AxesTensorList", "AxesTensor"]})
define_reshaping("flatten flatten2", flatten_infer, {"axis": 1}, None)
define_reshaping("flatten_contiguous_range", flatten_range_infer, {"start_axis": 1, "stop_axis": 1}, None)

for name in ("transpose", "transpose2"):
    define_op(name, outputs="Out XShape?", attrs={"axis": required("ints")}, harmless="data_format", channels_last=True,
              moves_data=True, kernel=native_kernel(transpose_infer, transpose_run, 0), gradient=f"{name}_grad")
    define_op(f"{name}_grad", inputs="Out@GRAD", outputs="X@GRAD?", attrs={"axis": required("ints")},
              ignored_inputs="X Out XShape", channels_last=True,
              kernel=native_kernel(transpose_grad_infer, transpose_run, 0))

define_op("fused.shuffle", attrs={"axis": ints(), "blocks_shape": ints(), "shape": ints()}, channels_last=True,
          internal=True, moves_data=True, kernel=native_kernel(shuffle_infer, shuffle_run, 0))
