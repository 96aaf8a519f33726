"""The ops that carry gradients through tensor arrays and selections.

An array's gradient is an array in which an unset or missing slot stands for zeros. It is edited in place.
"""
from libc.stdint cimport int64_t
from libc.string cimport memcpy, memset

from paddle_core.core.internal cimport pc_list
from paddle_core.core.kernel cimport native_kernel
from paddle_core.core.op cimport (
    pc_op, pc_op_alloc, pc_op_input, pc_op_input_count, pc_op_input_value, pc_op_invalid, pc_op_output_count,
    pc_op_output_value, pc_op_wants, pc_tensor_describe_like,
)
from paddle_core.core.structs cimport (
    PC_DENSE_TENSOR, PC_DENSE_TENSOR_ARRAY, PC_EMPTY, PC_FAILED, PC_INT32, PC_INT64, PC_OUT_OF_RANGE,
    PC_PRECONDITION, pc_dims_product, pc_dtype_size, pc_fail, pc_tensor, pc_tensor_numel, pc_value,
)
from paddle_core.core.value cimport (
    list_edit, list_length, tensor_alloc, tensor_set_lod, value_clear, value_init, value_move, value_share,
)
from paddle_core.ops.training.checks cimport check_alike, check_dense, check_float, check_single, integer_at

from paddle_core.core.registry import define_op, no_gradient


cdef extern from "paddle_core/kernels/training/update.h" nogil:
    void pck_accumulate(int dtype, void* out, const void* x, const void* y, int64_t count) noexcept


cdef void describe_as(pc_value* out, const pc_value* model) noexcept nogil:
    pc_tensor_describe_like(&out.tensor, &model.tensor)
    out.kind = model.kind


cdef int zeros_like(pc_op* op, pc_value* out, const pc_value* model) noexcept nogil:
    """What has no value gets no gradient."""
    value_clear(out, op.pool)
    if model.kind == PC_DENSE_TENSOR_ARRAY:
        out.kind = PC_DENSE_TENSOR_ARRAY
    elif model.kind == PC_DENSE_TENSOR:
        describe_as(out, model)
        tensor_set_lod(&out.tensor, model.tensor.lod)
        if pc_op_alloc(op, &out.tensor):
            return PC_FAILED
        memset(out.tensor.data, 0, pc_tensor_numel(&out.tensor) * pc_dtype_size(out.tensor.dtype))
    elif model.kind != PC_EMPTY:
        return pc_op_invalid(op, "X must be a dense tensor or a tensor array")
    return 0


cdef int check_index(pc_op* op, int slot, const char* name) noexcept nogil:
    cdef const pc_tensor* index = pc_op_input(op, slot)
    if check_single(op, pc_op_input_value(op, slot, 0), name):
        return PC_FAILED
    if index.dtype != PC_INT32 and index.dtype != PC_INT64:
        return pc_op_invalid(op, "%s must be an integer", name)
    if not op.building and not 0 <= integer_at(index, 0) < <int64_t>1 << 62:
        return pc_fail(op.error, PC_OUT_OF_RANGE, "%s is %lld", name, <long long>integer_at(index, 0))
    return 0


cdef int become_array(pc_op* op, pc_value* array) noexcept nogil:
    if array.kind != PC_DENSE_TENSOR_ARRAY:
        if array.tensor.buffer != NULL or array.payload != NULL:
            return pc_op_invalid(op, "the gradient of an array must be an array")
        array.kind = PC_DENSE_TENSOR_ARRAY
    return 0


cdef int zero_gradient_infer(pc_op* op) noexcept nogil:
    if pc_op_input_count(op, 0):
        describe_as(pc_op_output_value(op, 0, 0), pc_op_input_value(op, 0, 0))
    else:
        pc_op_output_value(op, 0, 0).kind = PC_DENSE_TENSOR_ARRAY
    return 0


cdef int zero_gradient_run(pc_op* op) noexcept nogil:
    if pc_op_input_count(op, 0):
        return zeros_like(op, pc_op_output_value(op, 0, 0), pc_op_input_value(op, 0, 0))
    return 0


cdef int read_grad_infer(pc_op* op) noexcept nogil:
    return (
        check_dense(op, pc_op_input_value(op, 0, 0), "Out@GRAD")
        or check_float(op, pc_op_input(op, 0).dtype, "Out@GRAD")
        or check_index(op, 1, "I")
        or become_array(op, pc_op_output_value(op, 0, 0))
    )


cdef int read_grad_run(pc_op* op) noexcept nogil:
    cdef const pc_value* gradient = pc_op_input_value(op, 0, 0)
    cdef int64_t index = integer_at(pc_op_input(op, 1), 0)
    cdef pc_list* slots = list_edit(pc_op_output_value(op, 0, 0), index + 1, op.pool, op.error)
    cdef pc_value total
    if slots == NULL:
        return PC_FAILED
    cdef pc_value* slot = &slots.items[index]
    if slot.tensor.data == NULL:
        value_share(slot, gradient, op.pool)
        return 0
    if check_alike(op, &gradient.tensor, &slot.tensor, 0, "Out@GRAD", "the slot's gradient"):
        return PC_FAILED
    value_init(&total, PC_DENSE_TENSOR)
    describe_as(&total, gradient)
    if tensor_alloc(&total.tensor, op.pool, op.error):
        return PC_FAILED
    pck_accumulate(total.tensor.dtype, total.tensor.data, slot.tensor.data, gradient.tensor.data,
                   pc_tensor_numel(&total.tensor))
    tensor_set_lod(&total.tensor, gradient.tensor.lod)
    value_move(slot, &total, op.pool)
    return 0


cdef int write_grad_infer(pc_op* op) noexcept nogil:
    describe_as(pc_op_output_value(op, 0, 0), pc_op_input_value(op, 0, 0))
    return check_index(op, 1, "I") or become_array(op, pc_op_output_value(op, 1, 0))


cdef int write_grad_run(pc_op* op) noexcept nogil:
    """Takes the gradient out of the slot, so that what the write replaced gets none."""
    cdef pc_value* out = pc_op_output_value(op, 0, 0)
    cdef pc_value* array = pc_op_output_value(op, 1, 0)
    cdef int64_t index = integer_at(pc_op_input(op, 1), 0)
    cdef pc_list* slots
    if index < list_length(array):
        slots = list_edit(array, 0, op.pool, op.error)
        if slots == NULL:
            return PC_FAILED
        if slots.items[index].tensor.data != NULL:
            value_move(out, &slots.items[index], op.pool)
            return 0
    return zeros_like(op, out, pc_op_input_value(op, 0, 0)) if pc_op_wants(op, 0, 0) else 0


cdef int select_grad_infer(pc_op* op) noexcept nogil:
    cdef int index
    if pc_op_output_count(op, 0) != pc_op_input_count(op, 0):
        return pc_op_invalid(op, "X@GRAD must be as long as X")
    for index in range(pc_op_input_count(op, 0)):
        describe_as(pc_op_output_value(op, 0, index), pc_op_input_value(op, 0, index))
    return check_index(op, 1, "Mask")


cdef int select_grad_run(pc_op* op) noexcept nogil:
    cdef int index
    for index in range(pc_op_input_count(op, 0)):
        if index == integer_at(pc_op_input(op, 1), 0):
            value_share(pc_op_output_value(op, 0, index), pc_op_input_value(op, 2, 0), op.pool)
        elif pc_op_wants(op, 0, index):
            if zeros_like(op, pc_op_output_value(op, 0, index), pc_op_input_value(op, 0, index)):
                return PC_FAILED
    return 0


cdef int join_grad_infer(pc_op* op) noexcept nogil:
    cdef const pc_value* array = pc_op_input_value(op, 0, 0)
    cdef int rank = pc_op_input(op, 1).rank
    if check_dense(op, pc_op_input_value(op, 1, 0), "Out@GRAD"):
        return PC_FAILED
    if array.kind != PC_DENSE_TENSOR_ARRAY:
        return pc_op_invalid(op, "X must be a tensor array")
    if array.tensor.freed:
        return pc_fail(op.error, PC_PRECONDITION, "X was freed before this op read it")
    if not -rank <= op.attrs[0].i < rank:
        return pc_op_invalid(op, "axis %lld is out of range for %d dims", <long long>op.attrs[0].i, rank)
    describe_as(pc_op_output_value(op, 0, 0), array)
    return 0


cdef int join_grad_run(pc_op* op) noexcept nogil:
    cdef const pc_value* array = pc_op_input_value(op, 0, 0)
    cdef const pc_tensor* gradient = pc_op_input(op, 1)
    cdef int axis = <int>(op.attrs[0].i + gradient.rank if op.attrs[0].i < 0 else op.attrs[0].i)
    cdef int64_t outer = pc_dims_product(gradient.dims, 0, axis)
    cdef int64_t item_size = pc_dtype_size(gradient.dtype)
    cdef int64_t stride = pc_dims_product(gradient.dims, axis, gradient.rank) * item_size
    cdef int64_t index, row, width, offset = 0
    cdef const pc_value* source
    cdef pc_value* piece
    cdef pc_list* pieces = list_edit(pc_op_output_value(op, 0, 0), list_length(array), op.pool, op.error)
    if pieces == NULL:
        return PC_FAILED
    for index in range(list_length(array)):
        source, piece = &(<const pc_list*>array.payload).items[index], &pieces.items[index]
        if source.kind == PC_EMPTY or source.tensor.dtype != gradient.dtype or source.tensor.rank < axis:
            return pc_op_invalid(op, "slot %lld of X does not fit Out@GRAD", <long long>index)
        describe_as(piece, source)
        if tensor_alloc(&piece.tensor, op.pool, op.error):
            return PC_FAILED
        width = pc_dims_product(source.tensor.dims, axis, source.tensor.rank) * item_size
        if pc_dims_product(source.tensor.dims, 0, axis) != outer or width > stride - offset:
            return pc_op_invalid(op, "slot %lld of X does not fit Out@GRAD", <long long>index)
        for row in range(outer if width else 0):
            memcpy(<char*>piece.tensor.data + row * width, <const char*>gradient.data + row * stride + offset, width)
        offset += width
    return 0


# With no X, the result is an empty array.
define_op("zero_gradient", inputs="X?", raw=True, no_need_buffer="X", gradient=no_gradient,
          kernel=native_kernel(zero_gradient_infer, zero_gradient_run, 0))
define_op("read_from_array_grad", inputs="Out@GRAD I", outputs="X@GRAD", updates="X@GRAD", raw=True,
          kernel=native_kernel(read_grad_infer, read_grad_run, 0))
define_op("write_to_array_grad", inputs="X I", outputs="X@GRAD? Out@GRAD", updates="Out@GRAD", raw=True,
          no_need_buffer="X", kernel=native_kernel(write_grad_infer, write_grad_run, 0))
define_op("select_input_grad", inputs="X+ Mask Out@GRAD", outputs="X@GRAD*", raw=True, no_need_buffer="X",
          kernel=native_kernel(select_grad_infer, select_grad_run, 0))
define_op("tensor_array_to_tensor_grad", inputs="X Out@GRAD", outputs="X@GRAD?", attrs={"axis": 0}, raw=True,
          kernel=native_kernel(join_grad_infer, join_grad_run, 0))
