"""Reading and writing a strided window of a tensor, or a range of a tensor array."""
from libc.stdint cimport int64_t
from libc.string cimport memcpy, memset

from paddle_core.core.buffer cimport buffer_is_exclusive
from paddle_core.core.internal cimport pc_list
from paddle_core.core.kernel cimport native_kernel
from paddle_core.core.op cimport (
    pc_attr, pc_op, pc_op_input, pc_op_input_value, pc_op_invalid, pc_op_output, pc_op_output_value, pc_op_scratch,
    pc_op_update, pc_op_wants, pc_tensor_describe, pc_tensor_describe_like,
)
from paddle_core.core.structs cimport (
    PC_DENSE_TENSOR, PC_DENSE_TENSOR_ARRAY, PC_FAILED, PC_MAX_RANK, PC_OUT_OF_RANGE, PC_PRECONDITION, PC_ROW_MAJOR,
    pc_dims_product, pc_dtype_size, pc_fail, pc_tensor, pc_value,
)
from paddle_core.core.value cimport list_edit, list_length, value_share
from paddle_core.ops.notes cimport assert_fits_in_notes
from paddle_core.ops.services cimport op_replace_rows
from paddle_core.ops.tensor.common cimport (
    alloc_view, alloc_zeros, check_kind, check_like, check_number_dtype, check_rank, check_same_dtype, dims_agree,
    find_axes, find_axis, insert_dim, is_unknown, output_view, pck_add_into, pck_copy, pck_item, pck_view,
    pck_view_broadcast, pck_view_insert_axis, pck_view_narrow, pck_view_of, pck_view_of_item, pck_view_remove_axis,
    remove_dim, store_values,
)

from paddle_core.core.op_attrs import ints, required
from paddle_core.core.registry import define_op
from paddle_core.ops.tensor.attributes import IMAGINARY, VALUE_LISTS, Scalars, merge_value_lists, unit_steps
from paddle_core.ops.tensor.gradients import SUMMABLE


cdef struct SliceAttrs:
    pc_attr axes
    pc_attr starts
    pc_attr ends
    pc_attr steps  # or `strides`; empty for steps of 1
    pc_attr decreased  # `decrease_axis` or `decrease_axes`
    pc_attr python_bounds
    pc_attr none_axes  # this and the rest: set_value only
    pc_attr shape
    pc_attr values
    pc_attr imaginary_parts


cdef struct Range:
    int64_t start
    int64_t count  # -1 if it is not known yet
    int64_t step


cdef struct Window:
    Range ranges[PC_MAX_RANK]
    int dropped  # one bit for each axis of length 1 that the result lacks


assert_fits_in_notes(sizeof(Window))


cdef inline int64_t clamp_bound(int64_t bound, int64_t dim, int64_t lowest) noexcept nogil:
    return max(bound + dim, lowest) if bound < 0 else min(bound, dim + lowest)


cdef int find_range(pc_op* op, Range* found, int64_t index, int64_t dim, bint dropped) noexcept nogil:
    cdef const SliceAttrs* attrs = <const SliceAttrs*>op.attrs
    cdef int64_t start = attrs.starts.ints[index], end = attrs.ends.ints[index]
    cdef int64_t step = attrs.steps.ints[index] if attrs.steps.count else 1
    if step == 0:
        return pc_op_invalid(op, "a step cannot be 0")
    found[0] = Range(0, -1, step)
    if dim < 0 or is_unknown(op, start) or is_unknown(op, end) or is_unknown(op, step):
        return 0
    if dropped and start == -1 and end == 0:  # x[i] is exported as x[i:i + 1], even for an i of -1
        start, end, step = -1, dim, 1
    if step > 0:
        start, end = clamp_bound(start, dim, 0), clamp_bound(end, dim, 0)
        found.count = (end - start - 1) // step + 1 if end > start else 0
    else:
        # Going backwards, Paddle 2 reads an end of -1 as "past the first element", and Python as the last one.
        start = clamp_bound(start, dim, -1)
        if end != -1 or attrs.python_bounds.i:
            end = clamp_bound(end, dim, -1)
        found.count = (end - start + 1) // step + 1 if end < start else 0
    found.start = start
    return 0


cdef int find_window(pc_op* op, int rank, const int64_t* dims) noexcept nogil:
    # Leaves a Window in op.notes.
    cdef const SliceAttrs* attrs = <const SliceAttrs*>op.attrs
    cdef Window* window = <Window*>op.notes
    cdef int64_t index, count = attrs.axes.count
    cdef int axis
    if attrs.starts.count != count or attrs.ends.count != count or attrs.steps.count not in (0, count):
        return pc_op_invalid(op, "%lld axes need as many starts, ends and steps, not %lld, %lld and %lld",
                             <long long>count, <long long>attrs.starts.count, <long long>attrs.ends.count,
                             <long long>(attrs.steps.count or count))
    window.dropped = find_axes(op, &attrs.decreased, rank)
    if window.dropped < 0:
        return PC_FAILED
    for axis in range(rank):
        window.ranges[axis] = Range(0, dims[axis], 1)
    for index in range(count):
        axis = find_axis(op, attrs.axes.ints[index], rank)
        if axis < 0 or find_range(op, &window.ranges[axis], index, dims[axis], window.dropped >> axis & 1):
            return PC_FAILED
    for axis in range(rank):
        if window.dropped >> axis & 1 and not dims_agree(window.ranges[axis].count, 1):
            return pc_fail(op.error, PC_OUT_OF_RANGE, "the index into axis %d, of length %lld, picks %lld elements",
                           axis, <long long>dims[axis], <long long>window.ranges[axis].count)
    return 0


cdef int describe_window(pc_op* op, const pc_tensor* x, pc_tensor* out) noexcept nogil:
    cdef const Window* window = <const Window*>op.notes
    cdef int axis
    if find_window(op, x.rank, x.dims):
        return PC_FAILED
    pc_tensor_describe_like(out, x)
    for axis in range(x.rank - 1, -1, -1):
        out.dims[axis] = window.ranges[axis].count
        if window.dropped >> axis & 1:
            remove_dim(out, axis)
    return 0


cdef void view_window(const pc_op* op, pck_view* view, const pc_tensor* tensor) noexcept nogil:
    cdef const Window* window = <const Window*>op.notes
    cdef int axis
    pck_view_of(view, tensor)
    for axis in range(tensor.rank - 1, -1, -1):
        pck_view_narrow(view, axis, window.ranges[axis].start, window.ranges[axis].count, window.ranges[axis].step)
        if window.dropped >> axis & 1:
            pck_view_remove_axis(view, axis)


cdef int slice_infer(pc_op* op) noexcept nogil:
    cdef const pc_value* x = pc_op_input_value(op, 0, 0)
    cdef pc_value* out = pc_op_output_value(op, 0, 0)
    cdef int64_t length
    if check_kind(op, x, PC_DENSE_TENSOR_ARRAY, True):
        return PC_FAILED
    if x.kind == PC_DENSE_TENSOR:
        out.kind = PC_DENSE_TENSOR
        return describe_window(op, &x.tensor, &out.tensor)
    length = -1 if op.building else list_length(x)
    if find_window(op, 1, &length):
        return PC_FAILED
    out.kind = PC_DENSE_TENSOR if (<Window*>op.notes).dropped else PC_DENSE_TENSOR_ARRAY
    pc_tensor_describe_like(&out.tensor, &x.tensor)
    return 0


cdef int slice_array(pc_op* op, const pc_list* source, pc_value* out) noexcept nogil:
    cdef Range picked = (<Window*>op.notes).ranges[0]
    cdef pc_list* target
    cdef int64_t index
    if out.kind == PC_DENSE_TENSOR:
        if source.items[picked.start].tensor.data == NULL:
            return pc_fail(op.error, PC_PRECONDITION, "item %lld of the array holds no data", <long long>picked.start)
        value_share(out, &source.items[picked.start], op.pool)
        return 0
    target = list_edit(out, picked.count, op.pool, op.error)
    if target == NULL:
        return PC_FAILED
    for index in range(picked.count):
        value_share(&target.items[index], &source.items[picked.start + index * picked.step], op.pool)
    return 0


cdef int slice_run(pc_op* op) noexcept nogil:
    cdef const pc_value* x = pc_op_input_value(op, 0, 0)
    cdef pck_view part
    if x.kind != PC_DENSE_TENSOR:
        return slice_array(op, <const pc_list*>x.payload, pc_op_output_value(op, 0, 0))
    view_window(op, &part, &x.tensor)
    return output_view(op, pc_op_output(op, 0), &x.tensor, &part)


cdef int slice_grad_infer(pc_op* op) noexcept nogil:
    cdef const pc_tensor* grad = pc_op_input(op, 0)
    cdef const pc_tensor* x = pc_op_input(op, 1)
    cdef pc_tensor picked
    if describe_window(op, x, &picked):
        return PC_FAILED
    if picked.rank == 0 and grad.rank == 1:  # older programs keep one axis
        insert_dim(&picked, 0, 1)
    pc_tensor_describe(pc_op_output(op, 0), x.dtype, x.rank, x.dims)
    return check_like(op, grad, &picked, "Out@GRAD")


cdef int slice_grad_run(pc_op* op) noexcept nogil:
    cdef pck_view target, source
    if alloc_zeros(op, pc_op_output(op, 0)):
        return PC_FAILED
    view_window(op, &target, pc_op_output(op, 0))
    pck_view_of(&source, pc_op_input(op, 0))
    pck_copy(op.cpu, &target, &source)
    return 0


cdef int check_assignment(pc_op* op) noexcept nogil:
    cdef const SliceAttrs* attrs = <const SliceAttrs*>op.attrs
    cdef const pc_tensor* x = pc_op_input(op, 0)
    cdef const pc_tensor* value = pc_op_input(op, 1)
    if find_window(op, x.rank, x.dims) or check_rank(op, attrs.none_axes.count):
        return PC_FAILED
    pc_tensor_describe_like(pc_op_output(op, 0), x)
    return value != NULL and check_same_dtype(op, x, value)


cdef int set_value_infer(pc_op* op) noexcept nogil:
    cdef const SliceAttrs* attrs = <const SliceAttrs*>op.attrs
    if check_assignment(op):
        return PC_FAILED
    if pc_op_input(op, 1) != NULL:
        return 0
    if check_number_dtype(op, pc_op_input(op, 0).dtype) or check_rank(op, attrs.shape.count):
        return PC_FAILED
    if pc_dims_product(attrs.shape.ints, 0, <int>attrs.shape.count) != attrs.values.count or not attrs.values.count:
        return pc_op_invalid(op, "%lld values do not fill the shape attribute", <long long>attrs.values.count)
    return 0


cdef int match_window(pc_op* op, pck_view* window_view, pck_view* value_view, const pc_tensor* whole,
                      const pc_tensor* value) noexcept nogil:
    # The window, with the axes that `None` added to the index, and the value broadcast to it.
    cdef const pc_attr* none_axes = &(<const SliceAttrs*>op.attrs).none_axes
    cdef int dropped = (<const Window*>op.notes).dropped
    cdef int axis, position = 0, added = 0
    view_window(op, window_view, whole)
    for axis in range(whole.rank + 1):
        while added < none_axes.count and (none_axes.ints[added] <= axis or axis == whole.rank):
            pck_view_insert_axis(window_view, position, 1, 0)
            position += 1
            added += 1
        position += not dropped >> axis & 1
    pck_view_of(value_view, value)
    if not pck_view_broadcast(value_view, window_view):
        return pc_op_invalid(op, "the value cannot be broadcast to the shape of the slice")
    return 0


cdef inline bint changes_few_shared_rows(const pc_op* op, const pc_tensor* x) noexcept nogil:
    if x.rank == 0 or x.layout != PC_ROW_MAJOR or buffer_is_exclusive(x.buffer):
        return False
    return 0 < (<const Window*>op.notes).ranges[0].count <= x.dims[0] // 4


cdef int set_value_in_rows(pc_op* op, const pc_tensor* x, const pc_tensor* value) noexcept nogil:
    # Works on a copy of only the window's rows, so that a persistable table need not be copied.
    cdef Range* rows = &(<Window*>op.notes).ranges[0]
    cdef size_t row_bytes = pc_dims_product(x.dims, 1, x.rank) * pc_dtype_size(x.dtype)
    cdef int64_t* ids = <int64_t*>pc_op_scratch(op, rows.count, sizeof(int64_t))
    cdef pc_tensor part = x[0]
    cdef pck_view target, source
    cdef int64_t index
    part.dims[0] = rows.count
    part.data = pc_op_scratch(op, rows.count, row_bytes)
    if ids == NULL or part.data == NULL:
        return PC_FAILED
    for index in range(rows.count):
        ids[index] = rows.start + index * rows.step
        memcpy(<char*>part.data + index * row_bytes, <const char*>x.data + ids[index] * row_bytes, row_bytes)
    rows.start, rows.step = 0, 1
    match_window(op, &target, &source, &part, value)
    pck_copy(op.cpu, &target, &source)
    return op_replace_rows(op, pc_op_output(op, 0), x, ids, part.data, rows.count)


cdef int set_value_run(pc_op* op) noexcept nogil:
    cdef const SliceAttrs* attrs = <const SliceAttrs*>op.attrs
    cdef const pc_tensor* x = pc_op_input(op, 0)
    cdef const pc_tensor* value = pc_op_input(op, 1)
    cdef pc_tensor* out = pc_op_output(op, 0)
    cdef pc_tensor constant
    cdef pck_view target, source
    if value == NULL:
        pc_tensor_describe(&constant, x.dtype, <int>attrs.shape.count, attrs.shape.ints)
        constant.data = pc_op_scratch(op, attrs.values.count, pc_dtype_size(x.dtype))
        if constant.data == NULL:
            return PC_FAILED
        store_values(&constant, &attrs.values, &attrs.imaginary_parts)
        value = &constant
    # The update may be in place, so every check comes first.
    if match_window(op, &target, &source, x, value):
        return PC_FAILED
    if value == x:
        if alloc_view(op, out, &target):
            return PC_FAILED
        pck_view_of(&source, x)
        pck_copy(op.cpu, &target, &source)
    elif changes_few_shared_rows(op, x):
        return set_value_in_rows(op, x, value)
    elif pc_op_update(op, out, x):
        return PC_FAILED
    match_window(op, &target, &source, out, value)
    pck_copy(op.cpu, &target, &source)
    return 0


cdef int set_value_grad_infer(pc_op* op) noexcept nogil:
    cdef const pc_tensor* value = pc_op_input(op, 1)
    if value != NULL:
        pc_tensor_describe(pc_op_output(op, 1), value.dtype, value.rank, value.dims)
    elif not op.building and pc_op_wants(op, 1, 0):
        return pc_op_invalid(op, "ValueTensor@GRAD needs ValueTensor")
    return check_assignment(op)


cdef int set_value_grad_run(pc_op* op) noexcept nogil:
    cdef const pc_tensor* grad = pc_op_input(op, 0)
    cdef pc_tensor* value_grad = pc_op_output(op, 1)
    cdef pck_view window, other
    cdef pck_item zero
    memset(&zero, 0, sizeof(zero))
    if pc_op_wants(op, 1, 0):
        if alloc_zeros(op, value_grad) or match_window(op, &window, &other, grad, value_grad):
            return PC_FAILED
        pck_add_into(&other, &window)
    if pc_op_wants(op, 0, 0):
        if pc_op_update(op, pc_op_output(op, 0), grad):
            return PC_FAILED
        view_window(op, &window, pc_op_output(op, 0))
        pck_view_of_item(&other, &zero, &window)
        pck_copy(op.cpu, &window, &other)
    return 0


BOUNDS = {"axes": required("ints"), "starts": ints(), "ends": ints()}
BOUND_TENSORS = {"starts": ["StartsTensor", "StartsTensorList"], "ends": ["EndsTensor", "EndsTensorList"]}
SLICE = {**BOUNDS, "strides": ints(), "decrease_axis": ints(), "python_bounds": False}

for name, extra in (
    ("slice", {"tensor_attrs": BOUND_TENSORS, "normalize": unit_steps}),
    ("strided_slice", {"tensor_attrs": {**BOUND_TENSORS, "strides": ["StridesTensor", "StridesTensorList"]}}),
):
    options = {"attrs": SLICE, "harmless": "infer_flags", "channels_last": True, "moves_data": True, **extra}
    define_op(name, inputs="Input", raw=True, kernel=native_kernel(slice_infer, slice_run, 0),
              gradient=f"{name}_grad", **options)
    define_op(f"{name}_grad", inputs="Out@GRAD Input", outputs="Input@GRAD?", no_need_buffer="Input",
              kernel=native_kernel(slice_grad_infer, slice_grad_run, 0), **options)

ASSIGNMENT = {**BOUNDS, "steps": ints(), "decrease_axes": ints(), "python_bounds": False, "none_axes": ints()}
ASSIGNMENT_TENSORS = {**BOUND_TENSORS, "steps": ["StepsTensor", "StepsTensorList"]}
define_op("set_value", inputs="Input ValueTensor?", tensor_attrs=ASSIGNMENT_TENSORS, channels_last=True,
          attrs={**ASSIGNMENT, "shape": ints(), "values": Scalars("numbers", []), **IMAGINARY, **VALUE_LISTS},
          normalize=merge_value_lists, kernel=native_kernel(set_value_infer, set_value_run, 0),
          harmless="dtype", gradient="set_value_grad")
define_op("set_value_grad", inputs="Out@GRAD ValueTensor?", outputs="Input@GRAD? ValueTensor@GRAD?",
          attrs=ASSIGNMENT, tensor_attrs=ASSIGNMENT_TENSORS, dtypes=SUMMABLE, no_need_buffer="ValueTensor",
          kernel=native_kernel(set_value_grad_infer, set_value_grad_run, 0))
