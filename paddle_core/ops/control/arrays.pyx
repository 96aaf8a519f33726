"""Reading and writing the slots of a tensor array. A slot shares its tensor's data."""
from libc.stdint cimport INT64_MAX, int64_t

from paddle_core.core.internal cimport pc_list
from paddle_core.core.kernel cimport native_kernel
from paddle_core.core.op cimport (
    pc_op, pc_op_alloc, pc_op_input_count, pc_op_input_value, pc_op_invalid, pc_op_output, pc_op_output_value,
    pc_tensor_describe, pc_tensor_describe_like,
)
from paddle_core.core.structs cimport (
    PC_DENSE_TENSOR, PC_DENSE_TENSOR_ARRAY, PC_FAILED, PC_INT64, PC_OUT_OF_RANGE, pc_fail, pc_value,
)
from paddle_core.core.value cimport list_edit, list_length, value_clear, value_share
from paddle_core.ops.control.common cimport has_tensor, is_unset, read_index, zeros_like

from paddle_core.core.registry import define_op, no_gradient


cdef int64_t array_length(pc_op* op, const pc_value* array) noexcept nogil:
    if array.kind == PC_DENSE_TENSOR_ARRAY:
        return list_length(array)
    # An array that nothing has written yet is an empty one.
    return 0 if is_unset(array) else pc_op_invalid(op, "its array is another kind of value")


cdef int write_infer(pc_op* op) noexcept nogil:
    cdef pc_value* array = pc_op_output_value(op, 0, 0)
    if op.building:
        array.kind = PC_DENSE_TENSOR_ARRAY
        pc_tensor_describe_like(&array.tensor, &pc_op_input_value(op, 0, 0).tensor)
    return 0


cdef int write_run(pc_op* op) noexcept nogil:
    cdef const pc_value* x = pc_op_input_value(op, 0, 0)
    cdef pc_value* array = pc_op_output_value(op, 0, 0)
    cdef int64_t index = 0
    if read_index(op, pc_op_input_value(op, 1, 0), "I", &index) or array_length(op, array) < 0:
        return PC_FAILED
    if not 0 <= index < INT64_MAX:
        return pc_fail(op.error, PC_OUT_OF_RANGE, "it cannot write slot %lld", <long long>index)
    if x == array or not (has_tensor(x) or is_unset(x)):
        return pc_op_invalid(op, "an array holds only dense tensors")
    if array.kind != PC_DENSE_TENSOR_ARRAY:
        value_clear(array, op.pool)
        array.kind = PC_DENSE_TENSOR_ARRAY
    cdef pc_list* slots = list_edit(array, index + 1, op.pool, op.error)
    if slots == NULL:
        return PC_FAILED
    array.tensor.freed = False
    value_share(&slots.items[index], x, op.pool)
    return 0


cdef int read_infer(pc_op* op) noexcept nogil:
    if op.building:
        pc_tensor_describe_like(pc_op_output(op, 0), &pc_op_input_value(op, 0, 0).tensor)
    return 0


cdef int read_run(pc_op* op) noexcept nogil:
    cdef const pc_value* array = pc_op_input_value(op, 0, 0)
    cdef int64_t index = 0, length = array_length(op, array)
    if length < 0 or read_index(op, pc_op_input_value(op, 1, 0), "I", &index):
        return PC_FAILED
    if 0 <= index < length and has_tensor(&(<pc_list*>array.payload).items[index]):
        value_share(pc_op_output_value(op, 0, 0), &(<pc_list*>array.payload).items[index], op.pool)
        return 0
    # As the gradient of a write, it is given the tensor that was written; a slot that nobody read has zeros.
    if pc_op_input_count(op, 2) != 0 and pc_op_input_value(op, 2, 0).kind == PC_DENSE_TENSOR:
        return zeros_like(op, pc_op_output(op, 0), &pc_op_input_value(op, 2, 0).tensor)
    if 0 <= index < length:
        return pc_op_invalid(op, "slot %lld of the array was never written", <long long>index)
    return pc_fail(op.error, PC_OUT_OF_RANGE, "it cannot read slot %lld of an array of length %lld",
                   <long long>index, <long long>length)


cdef int length_infer(pc_op* op) noexcept nogil:
    cdef int64_t one = 1
    pc_tensor_describe(pc_op_output(op, 0), PC_INT64, 1, &one)
    return 0


cdef int length_run(pc_op* op) noexcept nogil:
    cdef int64_t length = array_length(op, pc_op_input_value(op, 0, 0))
    if length < 0 or pc_op_alloc(op, pc_op_output(op, 0)):
        return PC_FAILED
    (<int64_t*>pc_op_output(op, 0).data)[0] = length
    return 0


define_op("write_to_array", inputs="X I", updates="Out", raw=True, kernel=native_kernel(write_infer, write_run, 0))
define_op("read_from_array", inputs="X I X_W?", no_need_buffer="X_W", raw=True,
          kernel=native_kernel(read_infer, read_run, 0))
define_op("lod_array_length", raw=True, gradient=no_gradient, kernel=native_kernel(length_infer, length_run, 0))
