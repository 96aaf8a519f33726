# Private: stowed tensors. Once a large weight has been packed, its variable may hold a buffer without data, which
# knows how to rebuild that from the packed form. Such a buffer has the size and the version of the one it stands for.
# Only a dense tensor in a variable or in a run is ever stowed. Whoever reads the data of one restores it first.
from libc.stdint cimport int64_t

from paddle_core.core.structs cimport pc_buffer, pc_error, pc_tensor
from paddle_core.core.variable cimport pc_var


cdef extern from "paddle_core/core/internal.h":
    pass

cdef struct Stowed:  # one block from mem_alloc
    pc_buffer buffer  # its `owner` is a counted reference to the buffer of the packed form
    int (*rebuild)(const Stowed* stowed, void* data, pc_error* error) noexcept nogil
    int64_t reads  # atomic

# If `var` still holds the contents that `buffer` stands for, it now holds them as `buffer`. Returns whether it does.
cdef bint var_exchange_buffer(pc_var* var, pc_buffer* buffer) noexcept nogil
# Gives a stowed tensor its data, and leaves any other alone. It takes no lock.
cdef int tensor_restore(pc_tensor* tensor, pc_error* error) noexcept nogil
# The same, for a tensor that was taken from `var`, which is not locked. A variable that is read often gets its data
# back. One that is only saved stays stowed.
cdef int tensor_restore_from(pc_tensor* tensor, pc_var* var, pc_error* error) noexcept nogil


cdef inline bint tensor_is_stowed(const pc_tensor* tensor) noexcept nogil:
    return tensor.data == NULL and tensor.buffer != NULL
