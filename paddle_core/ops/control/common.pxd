from libc.stdint cimport int32_t, int64_t
from libc.string cimport memset

from paddle_core.core.op cimport pc_op, pc_op_alloc, pc_op_invalid, pc_tensor_describe, pc_tensor_describe_like
from paddle_core.core.structs cimport (
    PC_DENSE_TENSOR, PC_EMPTY, PC_FAILED, PC_INT32, PC_INT64, pc_dtype_size, pc_tensor, pc_tensor_numel, pc_value,
)
from paddle_core.core.value cimport tensor_set_lod


cdef inline bint has_tensor(const pc_value* value) noexcept nogil:
    return value.kind == PC_DENSE_TENSOR and value.tensor.data != NULL


cdef inline bint is_unset(const pc_value* value) noexcept nogil:
    return value.kind == PC_EMPTY or (value.kind == PC_DENSE_TENSOR and value.tensor.data == NULL)


cdef inline int read_index(pc_op* op, const pc_value* value, const char* slot, int64_t* index) noexcept nogil:
    if has_tensor(value) and pc_tensor_numel(&value.tensor) == 1:
        if value.tensor.dtype == PC_INT64:
            index[0] = (<int64_t*>value.tensor.data)[0]
            return 0
        if value.tensor.dtype == PC_INT32:
            index[0] = (<int32_t*>value.tensor.data)[0]
            return 0
    return pc_op_invalid(op, "%s must be one int32 or int64", slot)


cdef inline void describe_value_like(pc_value* value, const pc_value* other) noexcept nogil:
    value.kind = other.kind
    pc_tensor_describe_like(&value.tensor, &other.tensor)


cdef inline int zeros_like(pc_op* op, pc_tensor* output, const pc_tensor* like) noexcept nogil:
    pc_tensor_describe(output, like.dtype, like.rank, like.dims)
    if pc_op_alloc(op, output):
        return PC_FAILED
    memset(output.data, 0, pc_tensor_numel(output) * pc_dtype_size(output.dtype))
    tensor_set_lod(output, like.lod)
    return 0
