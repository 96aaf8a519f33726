"""Conversion between C values and Python objects, and the C side of the classes in tensor.py."""
cimport cython
from cpython.buffer cimport (
    PyBUF_F_CONTIGUOUS, PyBUF_FORMAT, PyBUF_ND, PyBUF_STRIDES, PyBUF_WRITABLE, PyBuffer_FillInfo,
    PyBuffer_IsContiguous, PyBuffer_Release, PyObject_GetBuffer,
)
from cpython.object cimport PyObject
from cpython.ref cimport Py_INCREF, Py_XDECREF
from libc.stdint cimport int64_t, uint8_t, uintptr_t
from libc.string cimport memcpy

from paddle_core.core.buffer cimport (
    buffer_borrow, buffer_is_exclusive, buffer_release, buffer_retain, buffer_trusted_version,
)
from paddle_core.core.internal cimport pc_list, pc_rows
from paddle_core.core.stowed cimport tensor_restore, tensor_restore_from
from paddle_core.core.structs cimport (
    PC_BOOL, PC_DENSE_TENSOR, PC_DENSE_TENSOR_ARRAY, PC_EMPTY, PC_FEED_MINIBATCH, PC_FETCH_LIST, PC_MAX_RANK,
    PC_OUT_OF_RANGE, PC_SELECTED_ROWS, pc_buffer, pc_dtype_size, pc_error, pc_fail, pc_tensor_numel,
)
from paddle_core.core.value cimport (
    list_edit, list_length, lod_new, lod_release, rows_reset, tensor_alloc, tensor_bytes,
    tensor_drop_data, tensor_set_lod, value_clear, value_init, value_make_storable, value_move, value_share,
)
from paddle_core.core.variable cimport (
    Variable, begin_writing, end_writing, install_lod, raise_error, value_expect, var_lock, var_of, var_store,
    var_unlock,
)
from paddle_core.platform.atomics cimport pc_atomic_add

import numpy as np

from paddle_core.core.array_checks import ViewError, as_array, as_indices, as_offsets
from paddle_core.core.errors import LimitError, OutOfMemoryError, OutOfRangeError, PreconditionError, WrongTypeError
from paddle_core.core.op_values import Ragged, SparseRows
from paddle_core.core.vartype import _FROM_NUMPY, _NUMPY, VarType, array_type, numpy_dtype

cdef object ndarray = np.ndarray
cdef dict type_of_dtype = _FROM_NUMPY
cdef dict dtype_of_type = _NUMPY
cdef dict buffer_formats = {number: memoryview(np.empty(0, dtype)).format.encode() for number, dtype in _NUMPY.items()}


@cython.final
cdef class _Memory:
    """What an array or a memoryview holds on to: one reference to a buffer."""

    cdef pc_buffer* buffer
    cdef void* data
    cdef Py_ssize_t size
    cdef bint writable
    cdef bint is_writer  # counted in buffer.writers
    cdef Py_ssize_t shape[PC_MAX_RANK]
    cdef Py_ssize_t strides[PC_MAX_RANK]

    def __getbuffer__(self, Py_buffer* view, int flags):
        PyBuffer_FillInfo(view, self, self.data, self.size, not self.writable, flags)

    def __dealloc__(self):
        if self.is_writer:
            end_writing(self.buffer)
        else:
            buffer_release(self.buffer, NULL)


@cython.final
cdef class _Held:
    """A value that is let go however the function that needs it ends."""

    cdef pc_value value

    def __cinit__(self):
        value_init(&self.value, PC_EMPTY)

    def __dealloc__(self):
        value_clear(&self.value, NULL)


cdef inline int check(int status, const pc_error* error) except -1:
    return raise_error(error) if status else 0


cdef _Memory memory_of(const pc_tensor* tensor, bint writable):
    cdef _Memory memory = _Memory.__new__(_Memory)
    memory.writable = writable
    memory.data = memory.shape  # any address will do for no bytes
    if tensor.buffer != NULL:
        buffer_retain(tensor.buffer)
        memory.buffer = tensor.buffer
        memory.data = tensor.data
        memory.size = pc_tensor_numel(tensor) * pc_dtype_size(tensor.dtype)
    elif pc_tensor_numel(tensor) != 0:
        raise PreconditionError(f"the tensor of shape {list(shape_of(tensor))} holds no data")
    return memory


cdef tuple shape_of(const pc_tensor* tensor):
    return tuple([tensor.dims[axis] for axis in range(tensor.rank)])


cdef object array_over(const pc_tensor* tensor, _Memory memory):
    dtype = dtype_of_type.get(tensor.dtype)
    return ndarray(shape_of(tensor), numpy_dtype(tensor.dtype) if dtype is None else dtype, memory)


cdef object tensor_to_array(const pc_tensor* tensor, bint writable):
    if writable and tensor.buffer != NULL and not buffer_is_exclusive(tensor.buffer):
        return array_over(tensor, memory_of(tensor, False)).copy()
    return array_over(tensor, memory_of(tensor, writable))


cdef void release_array(void* array) noexcept nogil:
    with gil:
        Py_XDECREF(<PyObject*>array)


cdef int tensor_from_array(pc_tensor* tensor, object array, bint borrow) except -1:
    cdef pc_error error
    cdef Py_buffer view
    cdef int axis
    if type(array) is not ndarray:
        array = as_array(array)
    dtype = type_of_dtype.get(array.dtype)
    tensor.dtype = array_type(array.dtype) if dtype is None else dtype
    PyObject_GetBuffer(array, &view, PyBUF_STRIDES)
    try:
        if view.ndim > PC_MAX_RANK:
            raise LimitError(f"a tensor has at most {PC_MAX_RANK} dims, and this array has {view.ndim}")
        tensor.rank = view.ndim
        for axis in range(view.ndim):
            tensor.dims[axis] = view.shape[axis]
        is_native = dtype is not None and <size_t>view.itemsize == pc_dtype_size(tensor.dtype)
        if not is_native or not PyBuffer_IsContiguous(&view, b"C"):
            check(tensor_alloc(tensor, NULL, &error), &error)
            np.copyto(tensor_to_array(tensor, True), array)
        elif borrow and view.len > 0 and <uintptr_t>view.buf % view.itemsize == 0:
            tensor.buffer = buffer_borrow(view.buf, view.len, release_array, <void*>array)
            if tensor.buffer == NULL:
                raise OutOfMemoryError("out of memory: could not wrap an array")
            Py_INCREF(array)
            tensor.data = view.buf
        else:
            check(tensor_alloc(tensor, NULL, &error), &error)
            if view.len > 0:
                memcpy(tensor.data, view.buf, view.len)
    finally:
        PyBuffer_Release(&view)
    return 0


cdef int set_rows(pc_value* value, object ids, int64_t height) except -1:
    cdef pc_error error
    cdef bytes data = as_indices(ids, "rows").tobytes()
    cdef pc_rows* rows = rows_reset(value, len(data) // sizeof(int64_t), height, &error)
    check(rows == NULL, &error)
    memcpy(rows.ids, <char*>data, len(data))
    return 0


cdef _Held held_from(object source, bint borrow):
    if isinstance(source, Contents):
        return (<Contents>source).load_data()
    cdef _Held held = _Held.__new__(_Held)
    value_init(&held.value, PC_DENSE_TENSOR)
    if type(source) is Ragged:
        tensor_from_array(&held.value.tensor, source.data, borrow)
        tensor_set_lod_lists(&held.value.tensor, source.lod)
    elif type(source) is SparseRows:
        tensor_from_array(&held.value.tensor, source.value, borrow)
        set_rows(&held.value, source.rows, source.height)
    else:
        tensor_from_array(&held.value.tensor, source, borrow)
    return held


cdef int value_from_object(pc_value* target, object source, bint borrow) except -1:
    cdef _Held held = held_from(source, borrow)
    value_move(target, &held.value, NULL)
    return 0


cdef object value_to_object(pc_value* value):
    cdef pc_error error
    cdef int kind = value.kind
    if kind == PC_EMPTY:
        return None
    cdef Variable variable = Variable()
    check(var_store(variable.ptr, value, NULL, &error), &error)
    return variable._contents()


cdef object lod_to_lists(const pc_lod* lod):
    cdef int64_t level, index
    if lod == NULL:
        return []
    return [[lod.offsets[index] for index in range(lod.starts[level], lod.starts[level + 1])]
            for level in range(lod.levels)]


cdef int tensor_set_lod_lists(pc_tensor* tensor, object lists) except -1:
    cdef pc_error error
    cdef list levels = [array.tobytes() for array in as_offsets(lists)]
    cdef bytes offsets = b"".join(levels)
    cdef pc_lod* lod = NULL
    cdef Py_ssize_t level
    if levels:
        lod = lod_new(len(levels), len(offsets) // sizeof(int64_t), &error)
        check(lod == NULL, &error)
        memcpy(lod.offsets, <char*>offsets, len(offsets))
        for level in range(len(levels)):
            lod.starts[level + 1] = lod.starts[level] + len(<bytes>levels[level]) // sizeof(int64_t)
    cdef int status = install_lod(tensor, lod, &error)
    lod_release(lod)
    return check(status, &error)


include "convert_contents.pxi"
