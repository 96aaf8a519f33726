"""VarDesc, OpDesc, BlockDesc and ProgramDesc: handles on a program's structs. See desc.pxd."""
cimport cython
from cpython.bytes cimport PyBytes_FromStringAndSize
from cpython.complex cimport PyComplex_FromDoubles
from cpython.unicode cimport PyUnicode_DecodeUTF8
from libc.stdint cimport INT32_MAX, INT32_MIN, INT64_MAX, INT64_MIN, int32_t, int64_t, uint32_t, uint64_t
from libc.string cimport memcpy

from paddle_core.core.desc_edit cimport *
from paddle_core.core.desc_proto cimport *
from paddle_core.core.desc_store cimport *
from paddle_core.core.desc_structs cimport *
from paddle_core.core.memory cimport mem_free
from paddle_core.core.structs cimport PC_READER, pc_error

import operator
import struct
from weakref import WeakKeyDictionary

from paddle_core._forks import LateModule, late_import
from paddle_core import _hooks
from paddle_core.core import errors, vartype
from paddle_core.core.block_tree import check_blocks, check_depth
from paddle_core.core.vartype import AttrType

__all__ = ["AttrType", "BlockDesc", "OpDesc", "ProgramDesc", "VarDesc"]

cdef enum:
    PICKLE_VERSION = 1

cdef dict VAR_TYPES = {int(member): member for member in vartype.VarType}
cdef dict ATTR_TYPES = {int(member): member for member in AttrType}
cdef object MISSING = object()
# Only edits need these.
cdef object attr_values = LateModule("core.attr_values")
cdef object op_schema = LateModule("core.op_schema")


cdef bytes to_bytes(name):
    if type(name) is str:
        try:
            return (<str>name).encode("utf-8")
        except UnicodeEncodeError:
            pass
    return attr_values.encode_name(name)


cdef str to_text(name):
    return name if type(name) is str else to_bytes(name).decode("utf-8", "surrogateescape")


cdef list to_list(items, str what):
    """Reads an iterator once."""
    if isinstance(items, (str, bytes)) or not hasattr(items, "__iter__"):
        raise errors.WrongTypeError(f"expected a list of {what}, not {items!r:.80}")
    return list(items)


cdef str to_str(const pc_program* program, size_t name):
    return PyUnicode_DecodeUTF8(name_text(program, name), name_length(program, name), "surrogateescape")


cdef int64_t to_integer(value, str what, int64_t lowest=INT32_MIN, int64_t highest=INT32_MAX) except? -1:
    try:
        value = operator.index(value)
    except TypeError:
        raise errors.WrongTypeError(f"{what} must be an integer, not {value!r:.80}") from None
    if not lowest <= value <= highest:
        raise errors.OutOfRangeError(f"{what} must be from {lowest} to {highest}, not {value}")
    return value


cdef int check_index(int64_t index, int64_t count, str what) except -1:
    if not 0 <= index < count:
        raise errors.OutOfRangeError(f"{what} {index} is out of range: it must be at least 0 and below {count}")
    return 0


cdef int check_type(value, type expected) except -1:
    if not isinstance(value, expected):
        raise errors.WrongTypeError(f"expected a {expected.__name__}, not {type(value).__name__}")
    return 0


cdef int64_t allocated(int64_t result) except -1:
    if result < 0:
        raise errors.OutOfMemoryError("out of memory while working on a program")
    return result


cdef int raise_error(const pc_error* error) except -1:
    raise errors.from_status(error.status, error.message)


cdef int64_t find(const pc_program* program, bytes name) except? -2:
    return name_find(program, name, len(name))


cdef int64_t intern(pc_program* program, bytes name) except -1:
    return allocated(name_intern(program, name, len(name)))


cdef bytes serialize(const pc_program* program, pc_message message, int32_t row):
    cdef pc_bytes out = desc_write(program, message, row)
    try:
        allocated(-1 if out.failed else 0)
        return PyBytes_FromStringAndSize(out.data, out.size)
    finally:
        mem_free(out.data)


include "desc_node.pxi"
include "desc_var.pxi"
include "desc_op.pxi"
include "desc_block.pxi"
include "desc_program.pxi"
