"""Ops that repeat, pad or mirror a tensor along its axes."""
from libc.stdint cimport INT32_MAX, int64_t, intptr_t
from libc.string cimport memcpy, memset

from paddle_core.core.internal cimport add_overflows, mul_overflows
from paddle_core.core.kernel cimport native_kernel
from paddle_core.core.op cimport (
    pc_attr, pc_op, pc_op_alloc, pc_op_fn, pc_op_input, pc_op_invalid, pc_op_output, pc_op_scratch, pc_op_share,
    pc_op_unsupported, pc_tensor_describe, pc_tensor_describe_like,
)
from paddle_core.core.structs cimport PC_FAILED, PC_MAX_RANK, pc_dtype_size, pc_tensor, pc_tensor_numel
from paddle_core.ops.notes cimport assert_fits_in_notes
from paddle_core.ops.tensor.common cimport (
    alloc_view, alloc_zeros, any_unknown, check_number_dtype, describe_unknown, dims_agree, find_axes, is_unknown,
    output_view, pck_add_into, pck_copy, pck_item, pck_store_numbers, pck_view, pck_view_insert_axis, pck_view_narrow,
    pck_view_of, pck_view_of_item,
)

from paddle_core.core.op_attrs import Attr, choice, ints, required
from paddle_core.core.registry import define_op
from paddle_core.ops.tensor import gradients


cdef inline int64_t aligned_dim(const pc_tensor* x, int axis, int rank) noexcept nogil:
    # The dim that lines up with `axis` of a result of higher rank.
    return x.dims[axis + x.rank - rank] if axis + x.rank >= rank else 1


cdef int check_tiling(pc_op* op, const pc_tensor* x, pc_tensor* tiled, bint only_ones) noexcept nogil:
    cdef int64_t dim, wanted
    cdef int axis
    if tiled.rank < x.rank:
        return pc_op_invalid(op, "a tensor of rank %d cannot be expanded to rank %d", x.rank, tiled.rank)
    for axis in range(tiled.rank):
        dim, wanted = aligned_dim(x, axis, tiled.rank), tiled.dims[axis]
        if not dims_agree(dim, wanted) and dim != 1 and (only_ones or dim == 0 or wanted % dim):
            return pc_op_invalid(op, "dim %d cannot be expanded from %lld to %lld",
                                 axis, <long long>dim, <long long>wanted)
    return 0


cdef int tile_infer(pc_op* op) noexcept nogil:
    cdef const pc_attr* times = &op.attrs[0]
    cdef const pc_tensor* x = pc_op_input(op, 0)
    cdef pc_tensor* out = pc_op_output(op, 0)
    cdef int64_t dim, count
    cdef int axis
    if describe_unknown(op, out, x.dtype, max(times.count, x.rank)):
        return PC_FAILED
    for axis in range(out.rank):
        dim = aligned_dim(x, axis, out.rank)
        count = times.ints[axis + times.count - out.rank] if axis + times.count >= out.rank else 1
        if count < 0 and not is_unknown(op, count):
            return pc_op_invalid(op, "a dim cannot be repeated %lld times", <long long>count)
        if dim >= 0 and count >= 0 and mul_overflows(dim, count, &out.dims[axis]):
            return pc_op_invalid(op, "dim %d of the result is too large", axis)
    return 0


cdef int expand_infer(pc_op* op) noexcept nogil:
    cdef const pc_attr* shape = &op.attrs[0]
    cdef const pc_tensor* x = pc_op_input(op, 0)
    cdef pc_tensor* out = pc_op_output(op, 0)
    cdef int axis
    if describe_unknown(op, out, x.dtype, shape.count):
        return PC_FAILED
    for axis in range(out.rank):
        if shape.ints[axis] >= 0:
            out.dims[axis] = shape.ints[axis]
        elif shape.ints[axis] == -1 and axis + x.rank >= out.rank:
            out.dims[axis] = aligned_dim(x, axis, out.rank)
        elif not op.building:
            return pc_op_invalid(op, "shape[%d] is %lld", axis, <long long>shape.ints[axis])
    return check_tiling(op, x, out, True)


cdef int expand_as_infer(pc_op* op) noexcept nogil:
    # The variant tells whether only dims of 1 may grow.
    cdef const pc_tensor* x = pc_op_input(op, 0)
    cdef const pc_tensor* like = pc_op_input(op, 1)
    if like == NULL:
        return expand_infer(op)
    pc_tensor_describe(pc_op_output(op, 0), x.dtype, like.rank, like.dims)
    return check_tiling(op, x, pc_op_output(op, 0), op.variant)


cdef void view_tiles(pck_view* one, pck_view* all, const pc_tensor* x, const pc_tensor* tiled) noexcept nogil:
    # Splits each axis of a result that is not empty in two: which copy, and where in the copy.
    cdef int64_t dim, copies
    cdef int axis
    pck_view_of(one, x)
    pck_view_of(all, tiled)
    while one.rank < all.rank:
        pck_view_insert_axis(one, 0, 1, 0)
    for axis in range(tiled.rank - 1, -1, -1):
        dim = one.dims[axis]
        copies = all.dims[axis] // dim
        all.dims[axis] = dim
        pck_view_insert_axis(all, axis, copies, all.strides[axis] * dim)
        pck_view_insert_axis(one, axis, copies, 0)


cdef int tile_run(pc_op* op) noexcept nogil:
    cdef const pc_tensor* x = pc_op_input(op, 0)
    cdef pc_tensor* out = pc_op_output(op, 0)
    cdef pck_view source, target
    if x.rank == out.rank:
        out.layout = x.layout
    if pc_tensor_numel(out) == pc_tensor_numel(x) > 0 and out.layout == x.layout:
        return pc_op_share(op, out, x, 0)
    if pc_op_alloc(op, out):
        return PC_FAILED
    if pc_tensor_numel(out) > 0:
        view_tiles(&source, &target, x, out)
        pck_copy(op.cpu, &target, &source)
    return 0


cdef int tile_grad_infer(pc_op* op) noexcept nogil:
    cdef pc_tensor* grad = pc_op_input(op, 0)
    cdef const pc_tensor* x = pc_op_input(op, 1)
    pc_tensor_describe(pc_op_output(op, 0), grad.dtype, x.rank, x.dims)
    return check_tiling(op, x, grad, False)


cdef int tile_grad_run(pc_op* op) noexcept nogil:
    cdef const pc_tensor* grad = pc_op_input(op, 0)
    cdef pck_view source, target
    if alloc_zeros(op, pc_op_output(op, 0)):
        return PC_FAILED
    if pc_tensor_numel(grad) > 0:
        view_tiles(&target, &source, pc_op_output(op, 0), grad)
        pck_add_into(&target, &source)
    return 0


cdef enum:  # in the order of the `mode` attribute's choices
    CONSTANT
    REFLECT
    REPLICATE
    CIRCULAR


cdef struct PadAttrs:
    pc_attr paddings
    pc_attr value  # or `pad_value`
    pc_attr mode  # this and the next are not for the op pad
    pc_attr channels_last  # `data_format`


cdef struct Margins:  # negative ones crop
    int64_t before[PC_MAX_RANK]
    int64_t after[PC_MAX_RANK]
    int mode


assert_fits_in_notes(sizeof(Margins))


cdef int find_margins(pc_op* op, int rank) noexcept nogil:
    # The variant is the number of padded axes of an image or a volume, or 0 to pad every axis.
    cdef const PadAttrs* attrs = <const PadAttrs*>op.attrs
    cdef Margins* margins = <Margins*>op.notes
    cdef int index, axis, count = <int>op.variant or rank
    if op.variant and rank != count + 2:
        return pc_op_invalid(op, "the input must have rank %d, not %d", count + 2, rank)
    if attrs.paddings.count != 2 * count:
        return pc_op_invalid(op, "paddings must hold %d numbers, not %lld", 2 * count, <long long>attrs.paddings.count)
    memset(margins, 0, sizeof(Margins))
    if op.variant:
        margins.mode = <int>attrs.mode.i
    for index in range(count):
        axis = count - 1 - index if op.variant == 3 else index  # pad3d lists the innermost axis first
        if op.variant:
            axis += 1 if attrs.channels_last.i else 2
        margins.before[axis] = attrs.paddings.ints[2 * index]
        margins.after[axis] = attrs.paddings.ints[2 * index + 1]
    return 0


cdef int describe_padded(pc_op* op, bint backward) noexcept nogil:
    cdef const Margins* margins = <const Margins*>op.notes
    cdef const pc_tensor* x = pc_op_input(op, 0)
    cdef pc_tensor* out = pc_op_output(op, 0)
    cdef int64_t before, after, dim
    cdef int axis
    if find_margins(op, x.rank):
        return PC_FAILED
    pc_tensor_describe_like(out, x)
    for axis in range(x.rank):
        before, after = margins.before[axis], margins.after[axis]
        if x.dims[axis] < 0 or is_unknown(op, before) or is_unknown(op, after):
            out.dims[axis] = -1
            continue
        if (not -INT32_MAX <= before <= INT32_MAX or not -INT32_MAX <= after <= INT32_MAX
                or add_overflows(x.dims[axis], -before - after if backward else before + after, &out.dims[axis])):
            return pc_op_invalid(op, "the paddings of axis %d are too large", axis)
        dim = out.dims[axis] if backward else x.dims[axis]
        if margins.mode != CONSTANT and min(before, after) < 0:
            return pc_op_unsupported(op, "negative paddings are supported only in constant mode")
        if (dim + min(before, 0) + min(after, 0) < 0 or (margins.mode != CONSTANT and dim == 0 and before + after)
                or (margins.mode == REFLECT and max(before, after) >= max(dim, 1))):
            return pc_op_invalid(op, "axis %d, of length %lld, is too short for paddings of %lld and %lld",
                                 axis, <long long>dim, <long long>before, <long long>after)
    return 0


cdef int pad_infer(pc_op* op) noexcept nogil:
    return check_number_dtype(op, pc_op_input(op, 0).dtype) or describe_padded(op, False)


cdef int pad_grad_infer(pc_op* op) noexcept nogil:
    return describe_padded(op, True)


cdef void trim(pck_view* view, const Margins* margins, int axes, int sign) noexcept nogil:
    # Cuts off the first axes' positive margins, or with a sign of -1 their negative ones.
    cdef int64_t before, after
    cdef int axis
    for axis in range(axes):
        before, after = max(sign * margins.before[axis], 0), max(sign * margins.after[axis], 0)
        pck_view_narrow(view, axis, before, view.dims[axis] - before - after, 1)


cdef void fill_margin(pc_op* op, const pck_view* padded, int axis, bint at_end, const void* item) noexcept nogil:
    # Later axes have been padded already. Without an item, adds the margin back to where it came from.
    cdef const Margins* margins = <const Margins*>op.notes
    cdef int64_t first = max(margins.before[axis], 0)
    cdef int64_t last = padded.dims[axis] - max(margins.after[axis], 0) - 1
    cdef int64_t width = margins.after[axis] if at_end else margins.before[axis]
    cdef int64_t count, done = 0, outward = 1 if at_end else -1
    cdef int64_t near = last if at_end else first, far = first if at_end else last
    cdef pck_view margin, origin
    while done < width:
        count = min(width - done, last - first + 1) if margins.mode == CIRCULAR else width
        margin = padded[0]
        trim(&margin, margins, axis, 1)
        origin = margin
        pck_view_narrow(&margin, axis, near + outward * (done + 1), count, outward)
        if margins.mode == CONSTANT:
            pck_view_of_item(&origin, item, &margin)
        elif margins.mode == REFLECT:
            pck_view_narrow(&origin, axis, near - outward, count, -outward)
        elif margins.mode == REPLICATE:
            pck_view_narrow(&origin, axis, near, count, 0)
        else:
            pck_view_narrow(&origin, axis, far, count, outward)
        if item != NULL:
            pck_copy(op.cpu, &margin, &origin)
        else:
            pck_add_into(&origin, &margin)
        done += count


cdef int pad_run(pc_op* op) noexcept nogil:
    cdef const pc_attr* value = &(<const PadAttrs*>op.attrs).value
    cdef const Margins* margins = <const Margins*>op.notes
    cdef pc_tensor* out = pc_op_output(op, 0)
    cdef pck_view padded, inside, source
    cdef pck_item item
    cdef int axis
    if alloc_view(op, out, &padded):
        return PC_FAILED
    if pc_tensor_numel(out) == 0:
        return 0
    inside = padded
    trim(&inside, margins, out.rank, 1)
    pck_view_of(&source, pc_op_input(op, 0))
    trim(&source, margins, out.rank, -1)
    pck_copy(op.cpu, &inside, &source)
    pck_store_numbers(&item, out.dtype, &value.i, &value.f, 1)
    for axis in range(out.rank - 1, -1, -1):
        fill_margin(op, &padded, axis, False, &item)
        fill_margin(op, &padded, axis, True, &item)
    return 0


cdef int pad_grad_run(pc_op* op) noexcept nogil:
    cdef const Margins* margins = <const Margins*>op.notes
    cdef pc_tensor grad = pc_op_input(op, 0)[0]
    cdef pck_view padded, target
    cdef int axis
    if alloc_zeros(op, pc_op_output(op, 0)):
        return PC_FAILED
    if pc_tensor_numel(&grad) == 0:
        return 0
    if margins.mode != CONSTANT:
        grad.data = pc_op_scratch(op, pc_tensor_numel(&grad), pc_dtype_size(grad.dtype))
        if grad.data == NULL:
            return PC_FAILED
        memcpy(grad.data, pc_op_input(op, 0).data, pc_tensor_numel(&grad) * pc_dtype_size(grad.dtype))
    pck_view_of(&padded, &grad)
    for axis in range(grad.rank if margins.mode != CONSTANT else 0):
        fill_margin(op, &padded, axis, False, NULL)
        fill_margin(op, &padded, axis, True, NULL)
    trim(&padded, margins, grad.rank, 1)
    pck_view_of(&target, pc_op_output(op, 0))
    trim(&target, margins, grad.rank, -1)
    pck_copy(op.cpu, &target, &padded)
    return 0


cdef int flip_infer(pc_op* op) noexcept nogil:
    pc_tensor_describe_like(pc_op_output(op, 0), pc_op_input(op, 0))
    return 0 if any_unknown(op, &op.attrs[0]) else min(find_axes(op, &op.attrs[0], pc_op_input(op, 0).rank), 0)


cdef int flip_run(pc_op* op) noexcept nogil:
    cdef const pc_tensor* x = pc_op_input(op, 0)
    cdef int axis, flipped = find_axes(op, &op.attrs[0], x.rank)
    cdef pck_view view
    pck_view_of(&view, x)
    for axis in range(x.rank):
        if flipped >> axis & 1:
            pck_view_narrow(&view, axis, x.dims[axis] - 1, x.dims[axis], -1)
    return output_view(op, pc_op_output(op, 0), x, &view)


cdef define_tiling(str type, pc_op_fn infer, intptr_t variant, str like, str attr, list slots):
    define_op(type, inputs=f"X {like}", no_need_buffer=like.rstrip("?"), attrs={attr: ints()},
              tensor_attrs={attr: slots}, channels_last=True, kernel=native_kernel(infer, tile_run, variant),
              moves_data=True, gradient=f"{type}_grad")
    define_op(f"{type}_grad", inputs="Out@GRAD X", outputs="X@GRAD?", dtypes=gradients.SUMMABLE, no_need_buffer="X",
              ignored_inputs=" ".join([like.rstrip("?"), *slots]), channels_last=True,
              kernel=native_kernel(tile_grad_infer, tile_grad_run, 0))


cdef define_padding(str type, intptr_t axes, str value, dict modes):
    options = {
        "attrs": {"paddings": ints(), value: Attr("number", 0), **modes},
        "tensor_attrs": {"paddings": ["Paddings"]},
        "channels_last": True,
    }
    define_op(type, kernel=native_kernel(pad_infer, pad_run, axes), gradient=f"{type}_grad", **options)
    define_op(f"{type}_grad", inputs="Out@GRAD", outputs="X@GRAD?", ignored_inputs="X", dtypes=gradients.SUMMABLE,
              kernel=native_kernel(pad_grad_infer, pad_grad_run, axes), **options)


define_tiling("tile", tile_infer, 0, "", "repeat_times", ["RepeatTimes", "repeat_times_tensor"])
define_tiling("expand", tile_infer, 0, "", "expand_times", ["ExpandTimes", "expand_times_tensor"])
define_tiling("expand_v2", expand_infer, 0, "", "shape", ["Shape", "expand_shapes_tensor"])
define_tiling("expand_as", expand_as_infer, False, "target_tensor", "target_shape", [])
define_tiling("expand_as_v2", expand_as_infer, True, "Y?", "target_shape", [])

define_padding("pad", 0, "pad_value", {})
define_padding("pad2d", 2, "pad_value", {
    "mode": choice("constant", "reflect", "edge"),
    "data_format": choice("NCHW", "NHWC"),
})
define_padding("pad3d", 3, "value", {
    "mode": choice("constant", "reflect", "replicate", "circular"),
    "data_format": choice("NCDHW", "NDHWC"),
})

for name in ("flip", "reverse"):
    define_op(name, attrs={"axis": required("ints")}, channels_last=True, moves_data=True,
              kernel=native_kernel(flip_infer, flip_run, 0), gradient=gradients.own_inverse(name))
