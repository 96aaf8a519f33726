# cython: boundscheck=False, wraparound=False
"""The protobuf form of a program: what its reader and its writer share."""
from libc.stdint cimport int32_t, int64_t, uint8_t, uint32_t, uint64_t
from libc.string cimport memcpy, memmove, memset

from paddle_core.core.cursor cimport *
from paddle_core.core.desc_edit cimport (
    block_add_var,
    block_insert_op,
    block_remove_var,
    program_append_block,
    type_field,
    var_add_tensor,
    var_tensor,
)
from paddle_core.core.desc_store cimport name_intern, program_init, program_mark_tidy, table_reserve
from paddle_core.core.desc_structs cimport *
from paddle_core.core.memory cimport mem_free, mem_resize
from paddle_core.core.structs cimport PC_FP32


cdef enum:  # tags: the field's number << 3 | its wire type
    PROGRAM_BLOCK = 1 << 3 | 2
    PROGRAM_VERSION = 4 << 3 | 2
    VERSION_NUMBER = 1 << 3
    BLOCK_INDEX = 1 << 3
    BLOCK_PARENT = 2 << 3
    BLOCK_VAR = 3 << 3 | 2
    BLOCK_OP = 4 << 3 | 2
    BLOCK_FORWARD = 5 << 3
    VAR_NAME = 1 << 3 | 2
    VAR_TYPE = 2 << 3 | 2
    VAR_ATTR = 7 << 3 | 2
    TYPE_KIND = 1 << 3
    READER_TENSOR = 1 << 3 | 2
    LOD_TENSOR = 1 << 3 | 2
    LOD_LEVEL = 2 << 3
    TENSOR_DTYPE = 1 << 3
    TENSOR_DIM = 2 << 3
    OP_INPUT = 1 << 3 | 2
    OP_OUTPUT = 2 << 3 | 2
    OP_TYPE = 3 << 3 | 2
    OP_ATTR = 4 << 3 | 2
    OP_IS_TARGET = 5 << 3
    ENTRY_NAME = 1 << 3 | 2
    SLOT_ARGUMENT = 2 << 3 | 2
    ENTRY_TYPE = 2 << 3
    SCALAR_KIND = 1 << 3
    COMPLEX_REAL = 1 << 3 | 1
    COMPLEX_IMAGINARY = 2 << 3 | 1

# The tag of the value, for each AttrType and for each kind of Scalar.
cdef uint32_t[18] OP_VALUE_TAGS = [
    3 << 3, 4 << 3 | 5, 5 << 3 | 2, 6 << 3, 7 << 3 | 5, 8 << 3 | 2, 10 << 3, 11 << 3, 12 << 3, 13 << 3, 14 << 3,
    15 << 3, 16 << 3 | 1, 17 << 3 | 2, 18 << 3 | 2, 19 << 3 | 1, 20 << 3 | 2, 21 << 3 | 2,
]
cdef uint32_t[4] VAR_VALUE_TAGS = [3 << 3, 0, 4 << 3 | 2, 5 << 3]
cdef uint32_t[5] SCALAR_VALUE_TAGS = [0, 2 << 3, 3 << 3, 4 << 3 | 1, 5 << 3 | 2]


cdef inline uint32_t value_tag(int32_t type, bint of_var) noexcept nogil:
    """0 for a type that the schema lacks, whose value then counts as an unknown field."""
    if of_var:
        return VAR_VALUE_TAGS[type] if 0 <= type <= ATTR_INTS else 0
    return OP_VALUE_TAGS[type] if 0 <= type <= ATTR_SCALARS else 0


cdef inline uint32_t scalar_tag(int64_t kind) noexcept nogil:
    return SCALAR_VALUE_TAGS[kind] if 0 <= kind <= SCALAR_COMPLEX else 0


cdef bint bytes_grow(pc_bytes* out, size_t more) noexcept nogil:
    cdef size_t capacity = 2 * out.capacity + more
    cdef char* data = NULL if out.failed else <char*>mem_resize(out.data, capacity, 1)
    if data == NULL:
        out.failed = True
        return False
    out.data, out.capacity = data, capacity
    return True


cdef inline bint bytes_reserve(pc_bytes* out, size_t more) noexcept nogil:
    return more <= out.capacity - out.size or bytes_grow(out, more)


cdef inline void bytes_append(pc_bytes* out, const void* data, size_t size) noexcept nogil:
    if size and bytes_reserve(out, size):
        memcpy(out.data + out.size, data, size)
        out.size += size


include "desc_reader.pxi"
include "desc_writer.pxi"
