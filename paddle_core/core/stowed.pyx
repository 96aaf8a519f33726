"""Gives stowed tensors their data back."""
from paddle_core.core.buffer cimport buffer_new, buffer_release, buffer_retain, buffer_trusted_version
from paddle_core.core.structs cimport PC_DENSE_TENSOR, PC_FAILED, pc_buffer, pc_error, pc_tensor, pc_value
from paddle_core.core.variable cimport pc_var, var_lock, var_unlock
from paddle_core.platform.atomics cimport pc_atomic_add

cdef enum:
    MOST_PASSING_READS = 3


cdef bint var_exchange_buffer(pc_var* var, pc_buffer* buffer) noexcept nogil:
    cdef pc_value* value = var_lock(var)
    cdef pc_buffer* old = value.tensor.buffer
    cdef bint is_same = (
        value.kind == PC_DENSE_TENSOR and old != NULL and value.tensor.data == old.data
        and buffer_trusted_version(old) == buffer.version
    )
    if is_same:
        buffer_retain(buffer)
        value.tensor.buffer, value.tensor.data = buffer, buffer.data
    var_unlock(var)
    if is_same:
        buffer_release(old, NULL)
    return is_same


cdef int tensor_restore(pc_tensor* tensor, pc_error* error) noexcept nogil:
    if not tensor_is_stowed(tensor):
        return 0
    cdef const Stowed* stowed = <const Stowed*>tensor.buffer
    cdef pc_buffer* plain = buffer_new(stowed.buffer.size, NULL, error)
    if plain == NULL or stowed.rebuild(stowed, plain.data, error):
        buffer_release(plain, NULL)
        return PC_FAILED
    plain.version = stowed.buffer.version
    buffer_release(tensor.buffer, NULL)
    tensor.buffer, tensor.data = plain, plain.data
    return 0


cdef int tensor_restore_from(pc_tensor* tensor, pc_var* var, pc_error* error) noexcept nogil:
    if not tensor_is_stowed(tensor):
        return 0
    cdef bint is_read_often = pc_atomic_add(&(<Stowed*>tensor.buffer).reads, 1) > MOST_PASSING_READS
    if tensor_restore(tensor, error):
        return PC_FAILED
    if is_read_often:
        var_exchange_buffer(var, tensor.buffer)
    return 0
