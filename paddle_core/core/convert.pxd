# Private: between pc_value and Python objects. Every function needs the GIL.
from paddle_core.core.structs cimport pc_lod, pc_tensor, pc_value

# `target` lets go of what it held and takes any array-like, Ragged, SparseRows, DenseTensor, SelectedRows or
# DenseTensorArray. With `borrow`, a row-major, aligned ndarray is wrapped without a copy; letting go of the
# last reference to that buffer takes the GIL. On failure `target` is unchanged.
cdef int value_from_object(pc_value* target, object source, bint borrow) except -1
# An ndarray that holds a reference to the buffer. With `writable`, data that anyone but `tensor` holds is copied.
cdef object tensor_to_array(const pc_tensor* tensor, bint writable)
# Moves the value into a free-standing DenseTensor, SelectedRows or DenseTensorArray; None for an empty value.
cdef object value_to_object(pc_value* value)
# `lod` may be NULL.
cdef object lod_to_lists(const pc_lod* lod)
# Checks the offsets, against dim 0 if the tensor has data.
cdef int tensor_set_lod_lists(pc_tensor* tensor, object lists) except -1
