"""Selecting elements by a condition (where), or by their size (arg_max, arg_min and top_k)."""
from libc.stdint cimport int64_t, uint8_t

from paddle_core.core.kernel cimport native_kernel
from paddle_core.core.op cimport (
    pc_attr, pc_op, pc_op_alloc, pc_op_as_layout, pc_op_input, pc_op_invalid, pc_op_output, pc_op_scratch,
    pc_op_unsupported, pc_op_wants, pc_tensor_describe, pc_tensor_describe_like,
)
from paddle_core.core.structs cimport (
    PC_BOOL, PC_CHANNELS_LAST, PC_COMPLEX64, PC_COMPLEX128, PC_FAILED, PC_FP32, PC_FP64, PC_INT32, PC_INT64,
    PC_ROW_MAJOR, pc_dtype_name, pc_dtype_size, pc_tensor, pc_tensor_numel,
)
from paddle_core.ops.tensor.common cimport (
    alloc_zeros, around, check_like, check_same_dtype, describe_unknown, dims_agree, find_axis, insert_dim, is_unknown,
    pck_add_into, pck_arg_extreme, pck_axis, pck_copy, pck_ranked, pck_select, pck_store_numbers, pck_top_k, pck_view,
    pck_view_broadcast, pck_view_of, remove_dim,
)

from paddle_core.core.registry import NUMBERS, define_op, no_gradient
from paddle_core.core.vartype import VarType


cdef int describe_selection(pc_op* op, pc_tensor* out) noexcept nogil:
    # Condition, X and Y, broadcast together.
    cdef const pc_tensor* operand
    cdef int64_t* dim
    cdef int slot, axis
    if pc_op_input(op, 0).dtype != PC_BOOL:
        return pc_op_invalid(op, "Condition must be bool, not %s", pc_dtype_name(pc_op_input(op, 0).dtype))
    pc_tensor_describe(out, pc_op_input(op, 1).dtype, 0, NULL)
    for slot in range(3):
        operand = pc_op_input(op, slot)
        while out.rank < operand.rank:
            insert_dim(out, 0, 1)
        for axis in range(operand.rank):
            dim = &out.dims[axis + out.rank - operand.rank]
            if operand.dims[axis] == 1:
                continue
            if dim[0] == 1 or dim[0] < 0:
                dim[0] = operand.dims[axis]
            elif not dims_agree(dim[0], operand.dims[axis]):
                return pc_op_invalid(op, "Condition, X and Y cannot be broadcast to one shape")
    return check_same_dtype(op, out, pc_op_input(op, 2))


cdef int where_infer(pc_op* op) noexcept nogil:
    return describe_selection(op, pc_op_output(op, 0))


cdef void* broadcast_data(pc_op* op, const pc_tensor* operand, const pc_tensor* like) noexcept nogil:
    cdef pc_tensor whole
    cdef pck_view target, source
    if pc_tensor_numel(operand) == pc_tensor_numel(like):
        return operand.data
    pc_tensor_describe(&whole, operand.dtype, like.rank, like.dims)
    whole.data = pc_op_scratch(op, pc_tensor_numel(like), pc_dtype_size(operand.dtype))
    if whole.data != NULL and pc_tensor_numel(like) > 0:
        pck_view_of(&target, &whole)
        pck_view_of(&source, operand)
        pck_view_broadcast(&source, &target)
        pck_copy(op.cpu, &target, &source)
    return whole.data


cdef int where_run(pc_op* op) noexcept nogil:
    cdef pc_tensor* out = pc_op_output(op, 0)
    cdef const void* operands[3]
    cdef int slot
    if pc_op_alloc(op, out):
        return PC_FAILED
    for slot in range(3):
        operands[slot] = broadcast_data(op, pc_op_input(op, slot), out)
        if operands[slot] == NULL:
            return PC_FAILED
    pck_select(out.data, <const uint8_t*>operands[0], operands[1], operands[2], pc_tensor_numel(out),
               pc_dtype_size(out.dtype))
    return 0


cdef int where_grad_infer(pc_op* op) noexcept nogil:
    cdef const pc_tensor* operand
    cdef pc_tensor selected
    cdef int slot
    for slot in range(2):
        operand = pc_op_input(op, 1 + slot)
        pc_tensor_describe(pc_op_output(op, slot), operand.dtype, operand.rank, operand.dims)
    if operand.dtype not in (PC_FP32, PC_FP64, PC_INT32, PC_INT64, PC_COMPLEX64, PC_COMPLEX128):
        return pc_op_unsupported(op, "%s has no gradient", pc_dtype_name(operand.dtype))
    return describe_selection(op, &selected) or check_like(op, pc_op_input(op, 3), &selected, "Out@GRAD")


cdef int where_grad_run(pc_op* op) noexcept nogil:
    cdef const pc_tensor* grad = pc_op_input(op, 3)
    cdef const uint8_t* condition = <const uint8_t*>broadcast_data(op, pc_op_input(op, 0), grad)
    cdef pc_tensor part = grad[0]
    cdef pc_tensor* out
    cdef int64_t count = pc_tensor_numel(grad)
    cdef size_t size = pc_dtype_size(grad.dtype)
    cdef pck_view target, source
    cdef int slot
    for slot in range(2):
        out = pc_op_output(op, slot)
        if not pc_op_wants(op, slot, 0):
            continue
        if condition == NULL or alloc_zeros(op, out):
            return PC_FAILED
        part.data = out.data if pc_tensor_numel(out) == count else pc_op_scratch(op, count, size)
        if part.data == NULL:
            return PC_FAILED
        pck_select(part.data, condition, NULL if slot else grad.data, grad.data if slot else NULL, count, size)
        if pc_tensor_numel(out) != count:
            pck_view_of(&source, &part)
            pck_view_of(&target, out)
            pck_view_broadcast(&target, &source)
            pck_add_into(&target, &source)
    return 0


cdef struct ArgAttrs:
    pc_attr axis
    pc_attr keepdims
    pc_attr flatten
    pc_attr dtype


cdef int arg_extreme_infer(pc_op* op) noexcept nogil:
    cdef const ArgAttrs* attrs = <const ArgAttrs*>op.attrs
    cdef const pc_tensor* x = pc_op_input(op, 0)
    cdef pc_tensor* out = pc_op_output(op, 0)
    cdef int* searched = <int*>op.notes  # the first axis, and the one after the last
    cdef int axis, dtype = PC_INT32 if attrs.dtype.i == PC_INT32 else PC_INT64
    if attrs.dtype.i != dtype and attrs.dtype.i >= 0:
        return pc_op_invalid(op, "the dtype attribute must be int32 or int64")
    searched[0], searched[1] = 0, x.rank
    if not attrs.flatten.i and x.rank > 0:
        if is_unknown(op, attrs.axis.i):
            return describe_unknown(op, out, dtype, x.rank - (not attrs.keepdims.i))
        searched[0] = find_axis(op, attrs.axis.i, x.rank)
        searched[1] = searched[0] + 1
        if searched[0] < 0:
            return PC_FAILED
    pc_tensor_describe(out, dtype, x.rank, x.dims)
    for axis in range(searched[1] - 1, searched[0] - 1, -1):
        if x.dims[axis] == 0:
            return pc_op_invalid(op, "axis %d is empty, so it has no largest or smallest element", axis)
        out.dims[axis] = 1
        if not attrs.keepdims.i:
            remove_dim(out, axis)
    return 0


cdef int arg_extreme_run(pc_op* op) noexcept nogil:
    cdef const int* searched = <const int*>op.notes
    cdef pc_tensor* x = pc_op_input(op, 0)
    cdef pc_tensor* out = pc_op_output(op, 0)
    cdef pck_axis axis = around(x, searched[0], searched[1])
    cdef int64_t count = axis.outer * axis.inner
    if x.layout == PC_CHANNELS_LAST and searched[0] == 1:
        axis = pck_axis(count, axis.length, 1)
    elif pc_op_as_layout(op, x, PC_ROW_MAJOR):
        return PC_FAILED
    if pc_op_alloc(op, out):
        return PC_FAILED
    cdef int64_t* positions = <int64_t*>(out.data if out.dtype == PC_INT64 else pc_op_scratch(op, count, 8))
    if positions == NULL:
        return PC_FAILED
    pck_arg_extreme(positions, x.data, axis, x.dtype, op.variant)
    if out.dtype != PC_INT64:
        pck_store_numbers(out.data, out.dtype, positions, NULL, count)
    return 0


cdef struct TopAttrs:
    pc_attr k
    pc_attr axis
    pc_attr largest


cdef inline int64_t wanted_count(const TopAttrs* attrs, const pc_tensor* x) noexcept nogil:
    """A 0-D tensor is its own top k, for any k."""
    return attrs.k.i if x.rank else min(attrs.k.i, 1)


cdef int top_k_infer(pc_op* op) noexcept nogil:
    cdef const TopAttrs* attrs = <const TopAttrs*>op.attrs
    cdef const pc_tensor* x = pc_op_input(op, 0)
    cdef pc_tensor* out = pc_op_output(op, 0)
    cdef int axis = find_axis(op, attrs.axis.i, max(x.rank, 1))
    if axis < 0:
        return PC_FAILED
    cdef int64_t k = wanted_count(attrs, x), length = x.dims[axis] if x.rank else 1
    if not is_unknown(op, k) and (k < (x.rank == 0) or k > length >= 0):
        return pc_op_invalid(op, "k is %lld, but the axis has %lld elements", <long long>k, <long long>length)
    (<int*>op.notes)[0] = axis
    pc_tensor_describe_like(out, x)
    out.dims[axis] = max(k, -1)
    pc_tensor_describe(pc_op_output(op, 1), PC_INT64, out.rank, out.dims)
    return 0


cdef int top_k_run(pc_op* op) noexcept nogil:
    cdef const TopAttrs* attrs = <const TopAttrs*>op.attrs
    cdef const pc_tensor* x = pc_op_input(op, 0)
    cdef int axis = (<int*>op.notes)[0]
    cdef int64_t k = wanted_count(attrs, x)
    cdef pck_ranked* heap = <pck_ranked*>pc_op_scratch(op, k, sizeof(pck_ranked))
    if heap == NULL or pc_op_alloc(op, pc_op_output(op, 0)) or pc_op_alloc(op, pc_op_output(op, 1)):
        return PC_FAILED
    pck_top_k(pc_op_output(op, 0).data, <int64_t*>pc_op_output(op, 1).data, x.data,
              around(x, axis, min(axis + 1, x.rank)), x.dtype, k, attrs.largest.i, heap)
    return 0


define_op("where", inputs="Condition X Y", kernel=native_kernel(where_infer, where_run, 0), gradient="where_grad")
define_op("where_grad", inputs="Condition X Y Out@GRAD", outputs="X@GRAD? Y@GRAD?", no_need_buffer="X Y",
          kernel=native_kernel(where_grad_infer, where_grad_run, 0))

for name in ("arg_max", "arg_min"):
    define_op(name, attrs={"axis": 0, "keepdims": False, "flatten": False, "dtype": int(VarType.INT64)},
              dtypes=f"{NUMBERS} int16 uint8", channels_last=True, gradient=no_gradient,
              kernel=native_kernel(arg_extreme_infer, arg_extreme_run, name == "arg_max"))

for name in ("top_k", "top_k_v2"):
    define_op(name, outputs="Out Indices", attrs={"k": 1, "axis": -1, "largest": True}, tensor_attrs={"k": ["K"]},
              dtypes=NUMBERS, kernel=native_kernel(top_k_infer, top_k_run, 0), gradient=f"{name}_grad",
              harmless="sorted")
