# Checks and element access that the training ops share. All inline: there is no module behind this file.
from libc.stdint cimport int32_t, int64_t

from paddle_core.core.op cimport pc_op, pc_op_invalid, pc_op_unsupported
from paddle_core.core.structs cimport (
    PC_DENSE_TENSOR, PC_FAILED, PC_FP32, PC_FP64, PC_INT32, PC_PRECONDITION, pc_dtype_name, pc_fail, pc_tensor,
    pc_tensor_numel, pc_value,
)


cdef inline int check_data(pc_op* op, const pc_value* value, const char* slot) noexcept nogil:
    if value.tensor.data != NULL or op.building:
        return 0
    if value.tensor.freed:
        return pc_fail(op.error, PC_PRECONDITION, "%s was freed before this op read it", slot)
    return pc_fail(op.error, PC_PRECONDITION, "%s holds no data", slot)


cdef inline int check_dense(pc_op* op, const pc_value* value, const char* slot) noexcept nogil:
    if check_data(op, value, slot):
        return PC_FAILED
    if value.kind != PC_DENSE_TENSOR:
        return pc_op_invalid(op, "%s must be a dense tensor", slot)
    return 0


cdef inline int check_float(pc_op* op, int dtype, const char* what) noexcept nogil:
    if dtype != PC_FP32 and dtype != PC_FP64:
        return pc_op_unsupported(op, "%s must be float32 or float64, not %s", what, pc_dtype_name(dtype))
    return 0


cdef inline int check_single(pc_op* op, const pc_value* value, const char* slot) noexcept nogil:
    if check_dense(op, value, slot):
        return PC_FAILED
    if pc_tensor_numel(&value.tensor) != 1 and not op.building:
        return pc_op_invalid(op, "%s must have one element", slot)
    return 0


cdef inline bint dims_agree(int64_t first, int64_t second) noexcept nogil:
    return first == second or first < 0 or second < 0


cdef inline int check_alike(pc_op* op, const pc_tensor* tensor, const pc_tensor* model, int first_axis,
                            const char* slot, const char* model_slot) noexcept nogil:
    """The same dtype and rank, and the same dims from `first_axis` on."""
    cdef bint alike = tensor.rank == model.rank
    cdef int axis
    if tensor.dtype != model.dtype:
        return pc_op_invalid(op, "%s is %s, but %s is %s", slot, pc_dtype_name(tensor.dtype), model_slot,
                             pc_dtype_name(model.dtype))
    for axis in range(first_axis, tensor.rank):
        alike = alike and dims_agree(tensor.dims[axis], model.dims[axis])
    return 0 if alike else pc_op_invalid(op, "the shape of %s does not fit that of %s", slot, model_slot)


cdef inline double float_at(const pc_tensor* tensor, int64_t index) noexcept nogil:
    if tensor.dtype == PC_FP32:
        return (<const float*>tensor.data)[index]
    return (<const double*>tensor.data)[index]


cdef inline void set_float(pc_tensor* tensor, int64_t index, double number) noexcept nogil:
    if tensor.dtype == PC_FP32:
        (<float*>tensor.data)[index] = <float>number
    else:
        (<double*>tensor.data)[index] = number


cdef inline int64_t integer_at(const pc_tensor* tensor, int64_t index) noexcept nogil:
    if tensor.dtype == PC_INT32:
        return (<const int32_t*>tensor.data)[index]
    return (<const int64_t*>tensor.data)[index]
