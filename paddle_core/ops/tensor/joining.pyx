"""Joining tensors along an axis, and cutting them apart again."""
from libc.stdint cimport int64_t

from paddle_core.core.internal cimport add_overflows
from paddle_core.core.kernel cimport native_kernel
from paddle_core.core.op cimport (
    pc_attr, pc_op, pc_op_alloc, pc_op_input, pc_op_input_at, pc_op_input_count, pc_op_invalid, pc_op_output,
    pc_op_output_at, pc_op_output_count, pc_op_share, pc_op_wants, pc_tensor_describe, pc_tensor_describe_like,
)
from paddle_core.core.structs cimport PC_CHANNELS_LAST, PC_FAILED, pc_lod, pc_tensor
from paddle_core.core.value cimport lod_new, lod_release, tensor_set_lod
from paddle_core.ops.tensor.common cimport (
    alloc_view, check_like, check_rank, check_same_dtype, describe_unknown, dims_agree, find_axis, insert_dim,
    is_unknown, output_view, pck_copy, pck_view, pck_view_insert_axis, pck_view_narrow, pck_view_of,
    pck_view_remove_axis, remove_dim,
)

from paddle_core.core.op_attrs import ints
from paddle_core.core.registry import define_op
from paddle_core.ops.tensor import gradients


cdef struct SplitAttrs:
    pc_attr axis
    pc_attr num
    pc_attr sections


cdef inline bint is_placeholder(const pc_tensor* piece, int rank) noexcept nogil:
    # Code that collects results often starts from an empty list, which joins with anything.
    return piece.rank == 1 and piece.dims[0] == 0 and rank > 1


cdef inline int64_t length_along(const pc_tensor* piece, int axis, int rank) noexcept nogil:
    # Models from before Paddle had 0-D tensors join single numbers, which have become 0-D since.
    return 1 if piece.rank == 0 else 0 if is_placeholder(piece, rank) else piece.dims[axis]


cdef int describe_joined(pc_op* op, int slot, pc_tensor* joined) noexcept nogil:
    # Leaves the axis in op.notes.
    cdef const pc_tensor* piece
    cdef int64_t length, total = 0
    cdef int index, dim, axis, rank = 1, count = pc_op_input_count(op, slot)
    for index in range(count):
        rank = max(rank, pc_op_input_at(op, slot, index).rank)
    describe_unknown(op, joined, pc_op_input(op, slot).dtype, rank)
    if is_unknown(op, op.attrs[0].i):
        return 0
    axis = (<int*>op.notes)[0] = find_axis(op, op.attrs[0].i, rank)
    if axis < 0:
        return PC_FAILED
    for index in range(count):
        piece = pc_op_input_at(op, slot, index)
        if check_same_dtype(op, joined, piece):
            return PC_FAILED
        if is_placeholder(piece, rank):
            continue
        if max(piece.rank, 1) != rank:
            return pc_op_invalid(op, "the inputs must have one rank, not %d and %d", rank, piece.rank)
        for dim in range(piece.rank):
            if dim != axis and not dims_agree(joined.dims[dim], piece.dims[dim]):
                return pc_op_invalid(op, "the inputs may differ only along axis %d, but dim %d is %lld and %lld",
                                     axis, dim, <long long>joined.dims[dim], <long long>piece.dims[dim])
            joined.dims[dim] = max(joined.dims[dim], piece.dims[dim])
        length = length_along(piece, axis, rank)
        if length < 0 or total < 0:
            total = -1
        elif add_overflows(total, length, &total):
            return pc_op_invalid(op, "the joined axis is too long")
        if piece.layout == PC_CHANNELS_LAST:
            joined.layout = PC_CHANNELS_LAST
    joined.dims[axis] = total
    return 0


cdef int concat_infer(pc_op* op) noexcept nogil:
    return describe_joined(op, 0, pc_op_output(op, 0))


cdef int join_lods(pc_op* op, pc_tensor* out) noexcept nogil:
    cdef int index, count = pc_op_input_count(op, 0)
    cdef const pc_lod* part
    cdef int64_t level, source, base, used = 0, total = 0, levels = pc_op_input(op, 0).lod.levels
    for index in range(count):
        part = pc_op_input_at(op, 0, index).lod
        if part == NULL or part.levels != levels:
            return 0
        total += part.starts[levels] - levels
    cdef pc_lod* lod = lod_new(levels, total + levels, op.error)
    if lod == NULL:
        return PC_FAILED
    for level in range(levels):
        lod.starts[level] = used
        lod.offsets[used] = 0
        used += 1
        for index in range(count):
            part = pc_op_input_at(op, 0, index).lod
            base = lod.offsets[used - 1]
            for source in range(part.starts[level] + 1, part.starts[level + 1]):
                lod.offsets[used] = base + part.offsets[source]
                used += 1
    tensor_set_lod(out, lod)
    lod_release(lod)
    return 0


cdef int concat_run(pc_op* op) noexcept nogil:
    cdef pc_tensor* out = pc_op_output(op, 0)
    cdef const pc_tensor* piece = pc_op_input(op, 0)
    cdef int index, axis = (<int*>op.notes)[0], count = pc_op_input_count(op, 0)
    cdef int64_t length, start = 0
    cdef pck_view whole, target, source
    if count == 1:
        return pc_op_share(op, out, piece, 0)
    if alloc_view(op, out, &whole) or (axis == 0 and piece.lod != NULL and join_lods(op, out)):
        return PC_FAILED
    for index in range(count):
        piece = pc_op_input_at(op, 0, index)
        length = length_along(piece, axis, out.rank)
        if length > 0:
            pck_view_of(&source, piece)
            if piece.rank == 0:
                pck_view_insert_axis(&source, 0, 1, 0)
            target = whole
            pck_view_narrow(&target, axis, start, length, 1)
            pck_copy(op.cpu, &target, &source)
            start += length
    return 0


cdef int concat_grad_infer(pc_op* op) noexcept nogil:
    cdef const pc_tensor* grad = pc_op_input(op, 0)
    cdef const pc_tensor* piece
    cdef pc_tensor joined
    cdef int index
    if describe_joined(op, 1, &joined) or check_like(op, grad, &joined, "Out@GRAD"):
        return PC_FAILED
    if pc_op_output_count(op, 0) not in (0, pc_op_input_count(op, 1)):
        return pc_op_invalid(op, "X@GRAD must list as many variables as X")
    for index in range(pc_op_output_count(op, 0)):
        piece = pc_op_input_at(op, 1, index)
        pc_tensor_describe(pc_op_output_at(op, 0, index), piece.dtype, piece.rank, piece.dims)
        if piece.rank == grad.rank:
            pc_op_output_at(op, 0, index).layout = grad.layout
    return 0


cdef int split_infer(pc_op* op) noexcept nogil:
    cdef const SplitAttrs* attrs = <const SplitAttrs*>op.attrs
    cdef const pc_tensor* x = pc_op_input(op, 0)
    cdef int index, axis, free_index = -1, count = pc_op_output_count(op, 0)
    cdef int64_t length, rest, parts = attrs.num.i if attrs.num.i > 0 else attrs.sections.count
    if parts != count or count == 0:
        return pc_op_invalid(op, "num or sections asks for %lld parts, but Out lists %d", <long long>parts, count)
    if is_unknown(op, attrs.axis.i):
        for index in range(count):
            describe_unknown(op, pc_op_output_at(op, 0, index), x.dtype, x.rank)
        return 0
    axis = (<int*>op.notes)[0] = find_axis(op, attrs.axis.i, x.rank)
    if axis < 0:
        return PC_FAILED
    rest = x.dims[axis]
    for index in range(count):
        if attrs.num.i > 0:
            length = -1 if x.dims[axis] < 0 else x.dims[axis] // count
        else:
            length = attrs.sections.ints[index]
            if length == -1 and free_index < 0:
                free_index = index
            elif length < 0 and not is_unknown(op, length):
                return pc_op_invalid(op, "section %d is %lld; only one may be -1", index, <long long>length)
        if length > rest >= 0:
            return pc_op_invalid(op, "the sections add up to more than the dim, %lld", <long long>x.dims[axis])
        if index != free_index:
            rest = -1 if rest < 0 or length < 0 else rest - length
        pc_tensor_describe_like(pc_op_output_at(op, 0, index), x)
        pc_op_output_at(op, 0, index).dims[axis] = max(length, -1)
    if free_index >= 0:
        pc_op_output_at(op, 0, free_index).dims[axis] = rest
    elif rest > 0:
        return pc_op_invalid(op, "the %d parts leave %lld of the dim's %lld over",
                             count, <long long>rest, <long long>x.dims[axis])
    return 0


cdef int split_run(pc_op* op) noexcept nogil:
    cdef const pc_tensor* x = pc_op_input(op, 0)
    cdef pc_tensor* piece
    cdef int index, axis = (<int*>op.notes)[0]
    cdef int64_t length, start = 0
    cdef pck_view whole, part
    pck_view_of(&whole, x)
    for index in range(pc_op_output_count(op, 0)):
        piece = pc_op_output_at(op, 0, index)
        length = length_along(piece, axis, x.rank)
        if pc_op_wants(op, 0, index):
            part = whole
            pck_view_narrow(&part, axis, start, length, 1)
            if pc_op_alloc(op, piece) if length == 0 else output_view(op, piece, x, &part):
                return PC_FAILED
        start += length
    return 0


cdef int stack_infer(pc_op* op) noexcept nogil:
    cdef const pc_tensor* first = pc_op_input(op, 0)
    cdef const pc_tensor* piece
    cdef pc_tensor* out = pc_op_output(op, 0)
    cdef int index, dim, axis = find_axis(op, op.attrs[0].i, first.rank + 1)
    if axis < 0 or check_rank(op, first.rank + 1):
        return PC_FAILED
    (<int*>op.notes)[0] = axis
    pc_tensor_describe_like(out, first)
    for index in range(1, pc_op_input_count(op, 0)):
        piece = pc_op_input_at(op, 0, index)
        if check_like(op, piece, out, "every input"):
            return PC_FAILED
        for dim in range(out.rank):
            out.dims[dim] = max(out.dims[dim], piece.dims[dim])
    insert_dim(out, axis, pc_op_input_count(op, 0))
    return 0


cdef int stack_run(pc_op* op) noexcept nogil:
    cdef int index, axis = (<int*>op.notes)[0]
    cdef pck_view whole, target, source
    if alloc_view(op, pc_op_output(op, 0), &whole):
        return PC_FAILED
    for index in range(pc_op_input_count(op, 0)):
        target = whole
        pck_view_narrow(&target, axis, index, 1, 1)
        pck_view_remove_axis(&target, axis)
        pck_view_of(&source, pc_op_input_at(op, 0, index))
        pck_copy(op.cpu, &target, &source)
    return 0


cdef int unstack_infer(pc_op* op) noexcept nogil:
    cdef const pc_tensor* x = pc_op_input(op, 0)
    cdef int index, count = pc_op_output_count(op, 0), axis = find_axis(op, op.attrs[0].i, x.rank)
    if axis < 0:
        return PC_FAILED
    if count > 0 and not dims_agree(x.dims[axis], count):
        return pc_op_invalid(op, "dim %d is %lld, but %d outputs are listed", axis, <long long>x.dims[axis], count)
    (<int*>op.notes)[0] = axis
    for index in range(count):
        pc_tensor_describe_like(pc_op_output_at(op, 0, index), x)
        remove_dim(pc_op_output_at(op, 0, index), axis)
    return 0


cdef int unstack_run(pc_op* op) noexcept nogil:
    cdef const pc_tensor* x = pc_op_input(op, 0)
    cdef int index, axis = (<int*>op.notes)[0]
    cdef pck_view part
    for index in range(pc_op_output_count(op, 0)):
        if pc_op_wants(op, 0, index):
            pck_view_of(&part, x)
            pck_view_narrow(&part, axis, index, 1, 1)
            pck_view_remove_axis(&part, axis)
            if output_view(op, pc_op_output_at(op, 0, index), x, &part):
                return PC_FAILED
    return 0


AXIS = {"axis": 0}
AXIS_TENSOR = {"axis": ["AxisTensor"]}

define_op("concat", inputs="X+", attrs=AXIS, tensor_attrs=AXIS_TENSOR, channels_last=True, moves_data=True,
          harmless="num sections",  # Paddle copies them from the split whose gradient this is
          kernel=native_kernel(concat_infer, concat_run, 0), gradient="concat_grad")
define_op("concat_grad", inputs="Out@GRAD X+", outputs="X@GRAD*", attrs=AXIS, tensor_attrs=AXIS_TENSOR,
          no_need_buffer="X", channels_last=True, kernel=native_kernel(concat_grad_infer, split_run, 0))
define_op("split", outputs="Out+", attrs={"axis": 0, "num": 0, "sections": ints()},
          tensor_attrs={**AXIS_TENSOR, "sections": ["SectionsTensorList"]}, channels_last=True, moves_data=True,
          kernel=native_kernel(split_infer, split_run, 0), gradient=gradients.split)

STACK = {"attrs": AXIS, "channels_last": True, "moves_data": True}
stacking = {**STACK, "kernel": native_kernel(stack_infer, stack_run, 0)}
unstacking = {**STACK, "kernel": native_kernel(unstack_infer, unstack_run, 0)}
define_op("stack", inputs="X+", outputs="Y", gradient="stack_grad", **stacking)
define_op("stack_grad", inputs="Y@GRAD", outputs="X@GRAD*", ignored_inputs="X", **unstacking)
define_op("unstack", outputs="Y*", harmless="num", gradient="unstack_grad", **unstacking)
define_op("unstack_grad", inputs="Y@GRAD+", outputs="X@GRAD?", **stacking)
define_op("unbind", outputs="Out*", gradient=gradients.unbind, **unstacking)
