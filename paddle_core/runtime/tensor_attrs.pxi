# Part of engine.pyx: reads attributes that a program gives as tensors, so that no op has to.
from libc.stdint cimport int8_t, int16_t, int32_t, uint8_t
from libc.string cimport memcpy

from paddle_core.core.arena cimport toward_zero
from paddle_core.core.op cimport pc_attr, pc_op_invalid, pc_op_scratch
from paddle_core.core.structs cimport (
    PC_BOOL, PC_FP32, PC_FP64, PC_INT8, PC_INT16, PC_INT32, PC_INT64, PC_UINT8, pc_dtype_name, pc_tensor_numel,
)


cdef bint read_number(const pc_tensor* tensor, int64_t index, int64_t* integer, double* real) noexcept nogil:
    if tensor.dtype == PC_FP32 or tensor.dtype == PC_FP64:
        real[0] = (<float*>tensor.data)[index] if tensor.dtype == PC_FP32 else (<double*>tensor.data)[index]
        integer[0] = toward_zero(real[0])
        return True
    if tensor.dtype == PC_INT64:
        integer[0] = (<int64_t*>tensor.data)[index]
    elif tensor.dtype == PC_INT32:
        integer[0] = (<int32_t*>tensor.data)[index]
    elif tensor.dtype == PC_INT16:
        integer[0] = (<int16_t*>tensor.data)[index]
    elif tensor.dtype == PC_INT8:
        integer[0] = (<int8_t*>tensor.data)[index]
    elif tensor.dtype == PC_UINT8 or tensor.dtype == PC_BOOL:
        integer[0] = (<uint8_t*>tensor.data)[index]
    else:
        return False
    real[0] = <double>integer[0]
    return True


cdef int read_attr(Run* run, pc_op* op, pc_attr* attr, bint is_list, const int32_t* variables,
                   int variable_count) noexcept nogil:
    cdef pc_value* value
    cdef int64_t total = 0, position = 0, index
    cdef int64_t* ints = &attr.i
    cdef double* floats = &attr.f
    cdef int each
    for each in range(variable_count):
        value = &run.values[variables[each]]
        if value.kind != PC_DENSE_TENSOR or value.tensor.buffer == NULL:
            return fail_unreadable(run, variables[each])
        if restore_variable(run, variables[each]) or change_layout(run, &value.tensor, PC_ROW_MAJOR):
            return PC_FAILED
        total += pc_tensor_numel(&value.tensor)
    if is_list:
        ints = <int64_t*>pc_op_scratch(op, total, sizeof(int64_t) + sizeof(double))
        if ints == NULL:
            return PC_FAILED
        floats = <double*>(ints + total)
        attr.count, attr.ints, attr.floats = total, ints, floats
    elif total != 1:
        return pc_op_invalid(op, "a tensor that stands for a number must have one element, not %lld", <long long>total)
    for each in range(variable_count):
        value = &run.values[variables[each]]
        for index in range(pc_tensor_numel(&value.tensor)):
            if not read_number(&value.tensor, index, &ints[position], &floats[position]):
                return pc_op_invalid(op, "variable '%.200s' stands for an attribute, so it cannot be %s",
                                     run.plan.names[variables[each]].text, pc_dtype_name(value.tensor.dtype))
            position += 1
    return 0


cdef int read_tensor_attrs(Run* run, pc_op* op) noexcept nogil:
    cdef const int32_t* entry = run.instruction.attr_inputs.items
    cdef const int32_t* end = entry + run.instruction.attr_inputs.count
    cdef pc_attr* attrs = <pc_attr*>pc_op_scratch(op, run.instruction.attr_count, sizeof(pc_attr))
    if attrs == NULL:
        return PC_FAILED
    memcpy(attrs, run.instruction.attrs, run.instruction.attr_count * sizeof(pc_attr))
    op.attrs = attrs
    while entry < end:
        if read_attr(run, op, &attrs[entry[0]], entry[1], entry + 3, entry[2]):
            return PC_FAILED
        entry += 3 + entry[2]
    return 0
