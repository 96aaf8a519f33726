"""The internal ops that the planner puts around the gradient of a loop or a conditional."""
from libc.stdint cimport int64_t
from libc.string cimport memcpy

from paddle_core.core.buffer cimport buffer_is_exclusive
from paddle_core.core.internal cimport pc_list, pc_rows
from paddle_core.core.kernel cimport native_kernel
from paddle_core.core.op cimport pc_op, pc_op_input_count, pc_op_input_value, pc_op_invalid, pc_op_output_value
from paddle_core.core.structs cimport (
    PC_DENSE_TENSOR, PC_DENSE_TENSOR_ARRAY, PC_EMPTY, PC_FAILED, PC_FP32, PC_FP64, PC_SELECTED_ROWS, pc_dims_product,
    pc_dtype_size, pc_tensor, pc_tensor_numel, pc_value,
)
from paddle_core.core.value cimport (
    list_edit, list_length, rows_reset, tensor_alloc, tensor_copy_data, value_clear, value_init, value_move,
    value_share,
)
from paddle_core.ops.control.common cimport has_tensor, is_unset, zeros_like

from paddle_core.core.registry import define_op


cdef int nothing_to_infer(pc_op* op) noexcept nogil:
    return 0


cdef int gradient_or_zeros(pc_op* op) noexcept nogil:
    cdef const pc_value* gradient = pc_op_input_value(op, 0, 0)
    cdef pc_value* output = pc_op_output_value(op, 0, 0)
    if not is_unset(gradient) or pc_op_input_count(op, 1) == 0:
        value_share(output, gradient, op.pool)
        return 0
    cdef const pc_value* like = pc_op_input_value(op, 1, 0)
    if like.kind == PC_DENSE_TENSOR and (like.tensor.data != NULL or like.tensor.freed):
        return zeros_like(op, &output.tensor, &like.tensor)
    output.kind = PC_DENSE_TENSOR_ARRAY if like.kind == PC_DENSE_TENSOR_ARRAY else PC_EMPTY
    return 0


cdef void add_elements(pc_tensor* total, int64_t begin, const pc_tensor* part, int64_t part_begin,
                       int64_t count) noexcept nogil:
    cdef int64_t index
    if total.dtype == PC_FP32:
        for index in range(count):
            (<float*>total.data)[begin + index] += (<float*>part.data)[part_begin + index]
    else:
        for index in range(count):
            (<double*>total.data)[begin + index] += (<double*>part.data)[part_begin + index]


cdef int check_addable(pc_op* op, const pc_tensor* total, const pc_tensor* part, int first_axis) noexcept nogil:
    cdef bint alike = total.data != NULL and part.data != NULL and total.rank == part.rank >= first_axis
    cdef int axis
    for axis in range(first_axis, total.rank if alike else 0):
        alike = alike and total.dims[axis] == part.dims[axis]
    if not alike or total.dtype != part.dtype or (total.dtype != PC_FP32 and total.dtype != PC_FP64):
        return pc_op_invalid(op, "the gradients of two steps must be float32 or float64, and have one shape")
    return 0


cdef int unshare(pc_op* op, pc_tensor* total) noexcept nogil:
    if not buffer_is_exclusive(total.buffer) and tensor_copy_data(total, op.pool, op.error):
        return PC_FAILED
    total.buffer.version = 0
    return 0


cdef int add_rows_to_dense(pc_op* op, pc_tensor* total, const pc_value* part) noexcept nogil:
    cdef const pc_rows* rows = <pc_rows*>part.payload
    cdef int64_t index, width = pc_dims_product(total.dims, 1, total.rank)
    if check_addable(op, total, &part.tensor, 1) or unshare(op, total):
        return PC_FAILED
    for index in range(rows.count):
        if not 0 <= rows.ids[index] < total.dims[0]:
            return pc_op_invalid(op, "row %lld of a sparse gradient is out of range", <long long>rows.ids[index])
        add_elements(total, rows.ids[index] * width, &part.tensor, index * width, width)
    return 0


cdef int append_rows(pc_op* op, pc_value* total, const pc_value* part) noexcept nogil:
    if check_addable(op, &total.tensor, &part.tensor, 1):
        return PC_FAILED
    cdef const pc_rows* old = <pc_rows*>total.payload
    cdef const pc_rows* new = <pc_rows*>part.payload
    cdef size_t item = pc_dtype_size(part.tensor.dtype)
    cdef size_t held = pc_tensor_numel(&total.tensor) * item, added = pc_tensor_numel(&part.tensor) * item
    cdef pc_tensor* tensor = &total.tensor
    cdef pc_value joined
    value_init(&joined, PC_EMPTY)
    cdef pc_rows* rows = rows_reset(&joined, old.count + new.count, old.height, op.error)
    if rows == NULL:
        return PC_FAILED
    memcpy(rows.ids, old.ids, old.count * sizeof(int64_t))
    memcpy(rows.ids + old.count, new.ids, new.count * sizeof(int64_t))
    # Room is made by doubling, or summing n steps would copy n * n rows.
    if not buffer_is_exclusive(tensor.buffer) or tensor.data != tensor.buffer.data or tensor.buffer.size < held + added:
        joined.tensor = tensor[0]
        joined.tensor.buffer, joined.tensor.lod = NULL, NULL
        joined.tensor.dims[0] = 2 * rows.count
        if tensor_alloc(&joined.tensor, op.pool, op.error):
            value_clear(&joined, op.pool)
            return PC_FAILED
        memcpy(joined.tensor.data, tensor.data, held)
    else:
        joined.tensor, tensor[0] = tensor[0], joined.tensor
    memcpy(<char*>joined.tensor.data + held, part.tensor.data, added)
    joined.tensor.dims[0] = rows.count
    joined.tensor.buffer.version = 0
    value_move(total, &joined, op.pool)
    return 0


cdef bint is_rows(const pc_value* value) noexcept nogil:
    if value.kind != PC_SELECTED_ROWS or value.payload == NULL or value.tensor.data == NULL:
        return False
    return value.tensor.rank > 0 and value.tensor.dims[0] == (<pc_rows*>value.payload).count


cdef int add_value(pc_op* op, pc_value* total, const pc_value* part) noexcept nogil:
    cdef pc_list* slots
    cdef pc_value sparse
    cdef int64_t index
    cdef int status
    if is_unset(part):
        return 0
    if is_unset(total):
        value_share(total, part, op.pool)
        return 0
    if has_tensor(total) and has_tensor(part):
        if check_addable(op, &total.tensor, &part.tensor, 0) or unshare(op, &total.tensor):
            return PC_FAILED
        add_elements(&total.tensor, 0, &part.tensor, 0, pc_tensor_numel(&part.tensor))
        return 0
    if is_rows(part) and is_rows(total):
        return append_rows(op, total, part)
    if is_rows(part) and has_tensor(total):
        return add_rows_to_dense(op, &total.tensor, part)
    if is_rows(total) and has_tensor(part):
        value_init(&sparse, PC_EMPTY)
        value_move(&sparse, total, op.pool)
        value_share(total, part, op.pool)
        status = add_rows_to_dense(op, &total.tensor, &sparse)
        value_clear(&sparse, op.pool)
        return status
    if total.kind != PC_DENSE_TENSOR_ARRAY or part.kind != PC_DENSE_TENSOR_ARRAY:
        return pc_op_invalid(op, "the gradients of two steps are different kinds of value")
    slots = list_edit(total, list_length(part), op.pool, op.error)
    if slots == NULL:
        return PC_FAILED
    for index in range(list_length(part)):
        if add_value(op, &slots.items[index], &(<pc_list*>part.payload).items[index]):
            return PC_FAILED
    return 0


cdef int accumulate(pc_op* op) noexcept nogil:
    return add_value(op, pc_op_output_value(op, 0, 0), pc_op_input_value(op, 0, 0))


define_op("gradient_or_zeros", inputs="X Like?", no_need_buffer="Like", raw=True, internal=True,
          kernel=native_kernel(nothing_to_infer, gradient_or_zeros, 0))
define_op("accumulate_gradient", updates="Out", raw=True, internal=True,
          kernel=native_kernel(nothing_to_infer, accumulate, 0))
