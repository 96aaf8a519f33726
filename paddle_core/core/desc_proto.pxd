# Private: the protobuf form of a program, read into and written from the structs.
from libc.stdint cimport int32_t

from paddle_core.core.desc_structs cimport pc_program


cdef enum pc_read_result:
    READ_OK
    READ_DAMAGED
    READ_NO_MEMORY


cdef enum pc_message:
    MESSAGE_PROGRAM
    MESSAGE_BLOCK
    MESSAGE_VAR
    MESSAGE_OP


cdef struct pc_bytes:
    char* data  # owned: mem_free it, after a failure too
    size_t size
    size_t capacity
    bint failed


# Initialises `program`, which needs `program_clear` whatever the result. Block indices are not
# checked. `where` gets the offset at which the innermost damaged message ends.
cdef pc_read_result program_read(pc_program* program, const char* data, size_t size, size_t* where) noexcept nogil
# The message of the whole program, or of the block, variable or op in `row`.
cdef pc_bytes desc_write(const pc_program* program, pc_message message, int32_t row) noexcept nogil
