"""Lets the run loop call an op that is written in NumPy: takes the GIL, and converts both ways."""
from libc.stdint cimport int64_t

from paddle_core.core.buffer cimport pool_trim
from paddle_core.core.convert cimport lod_to_lists, tensor_to_array, value_from_object
from paddle_core.core.internal cimport pc_list, pc_rows
from paddle_core.core.op cimport (
    pc_attr, pc_op, pc_op_input_count, pc_op_input_value, pc_op_output_count, pc_op_output_value, pc_op_wants,
)
from paddle_core.core.structs cimport (
    PC_BF16, PC_DENSE_TENSOR, PC_DENSE_TENSOR_ARRAY, PC_EMPTY, PC_SELECTED_ROWS, PC_UINT16, pc_value,
)
from paddle_core.core.value cimport list_edit, list_length, tensor_copy_data, value_clear
from paddle_core.core.variable cimport raise_error
from paddle_core.runtime.interrupts cimport keep_exception
from paddle_core.runtime.structs cimport run_of

import numpy as np

from paddle_core.core.errors import InvalidArgumentError, OutOfMemoryError
from paddle_core.core.op_values import Ragged, SparseRows
from paddle_core.core.vartype import BFLOAT16, numpy_dtype

include "numpy_budget.pxi"


cdef object to_python(const pc_value* value, bint with_lod, bint dims_only):
    cdef const pc_rows* rows = <pc_rows*>value.payload
    if value.kind == PC_DENSE_TENSOR_ARRAY:
        return [to_python(&(<pc_list*>value.payload).items[k], with_lod, False) for k in range(list_length(value))]
    if value.kind != PC_DENSE_TENSOR and value.kind != PC_SELECTED_ROWS and value.kind != PC_EMPTY:
        raise InvalidArgumentError("an op written in NumPy takes only tensors, SelectedRows and tensor arrays")
    if dims_only and value.kind != PC_EMPTY:
        shape = [value.tensor.dims[axis] for axis in range(value.tensor.rank)]
        data = np.broadcast_to(np.zeros((), numpy_dtype(value.tensor.dtype)), shape)
    elif value.tensor.data == NULL:
        return None
    else:
        data = tensor_to_array(&value.tensor, False)
    if value.tensor.dtype == PC_BF16:
        data = data.view(BFLOAT16)
    if value.kind == PC_SELECTED_ROWS:
        ids = [] if rows == NULL else [rows.ids[k] for k in range(rows.count)]
        return SparseRows(np.array(ids, np.int64), 0 if rows == NULL else rows.height, data)
    return Ragged(data, lod_to_lists(value.tensor.lod)) if with_lod else data


cdef bint holds_uint16(result) except -1:
    data = result.data if type(result) is Ragged else result.value if type(result) is SparseRows else result
    return getattr(data, "dtype", None) == np.uint16


cdef int from_python(pc_op* op, pc_value* target, object result, bint may_be_array) except -1:
    cdef pc_list* items
    value_clear(target, op.pool)
    if may_be_array and isinstance(result, list):
        target.kind = PC_DENSE_TENSOR_ARRAY
        items = list_edit(target, len(result), op.pool, op.error)
        if items == NULL:
            raise_error(op.error)
        for index in range(items.count):
            from_python(op, &items.items[index], result[index], False)
    elif result is not None:
        # The copy is the run's own: it is counted, aligned, and beyond the kernel's reach.
        value_from_object(target, result, True)
        if target.tensor.dtype == PC_BF16 and holds_uint16(result):
            target.tensor.dtype = PC_UINT16
        if target.tensor.data != NULL and tensor_copy_data(&target.tensor, op.pool, op.error):
            raise_error(op.error)
    return 0


cdef object attr_value(const pc_attr* attr, str kind):
    cdef int64_t k
    if kind in ("bools", "ints"):
        return [attr.ints[k] for k in range(attr.count)]
    if kind == "floats":
        return [attr.floats[k] for k in range(attr.count)]
    if kind == "numbers":
        return [attr.ints[k] if attr.ints[k] == attr.floats[k] else attr.floats[k] for k in range(attr.count)]
    if kind == "bool":
        return attr.f != 0
    return attr.i if kind == "int" or (kind == "number" and attr.i == attr.f) else attr.f


cdef int call_kernel(pc_op* op, call) except -1:
    cdef int slot, index
    definition = call.definition
    inputs = [
        [
            to_python(pc_op_input_value(op, slot, index), call.kernel.lod, declared.name in definition.no_need_buffer)
            for index in range(pc_op_input_count(op, slot))
        ]
        for slot, declared in enumerate(definition.inputs)
    ]
    overrides = {name: attr_value(&op.attrs[index], definition.attrs[name].kind) for index, name in call.tensor_attrs}
    counts = [pc_op_output_count(op, slot) for slot in range(len(definition.outputs))]
    cdef int64_t bytes_left = op.pool.limit - op.pool.live_bytes
    budget = new_budget(bytes_left, op.pool)
    try:
        outputs = call_within(budget, call, (inputs, overrides, counts, bytes_left))
        for slot in range(len(counts)):
            for index in range(pc_op_output_count(op, slot)):
                if pc_op_wants(op, slot, index):
                    from_python(op, pc_op_output_value(op, slot, index), outputs[slot][index], definition.raw)
        outputs = None  # while the pool can still take their memory
    finally:
        budget_of(budget).pool = NULL
    return 0


cdef int numpy_infer(pc_op* op) noexcept nogil:
    return 0  # NumpyCall runs the shape rule, so that the GIL is taken once


cdef int numpy_run(pc_op* op) noexcept nogil:
    with gil:
        try:
            return call_kernel(op, <object><void*>op.variant)
        except BaseException as exception:
            return keep_exception(run_of(op), exception)
