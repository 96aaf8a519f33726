# Private: the Python classes over a program's structs.
#
# A handle holds its ProgramDesc, and checks before each use that its row still has its serial.
# Each method works inside `cython.critical_section(owner)`. While it holds a pointer into the
# program it creates only strings and numbers: anything else might start a garbage collection,
# and so run Python code that edits the program.
cimport cython
from libc.stdint cimport int32_t, uint64_t

from paddle_core.core.desc_structs cimport pc_node, pc_program


@cython.final
cdef class ProgramDesc:
    cdef pc_program program
    cdef public object _plans
    cdef object __weakref__


@cython.final
cdef class BlockDesc:
    cdef ProgramDesc owner
    cdef int32_t row

    cdef pc_program* read(self) except NULL
    cdef pc_program* edit(self) except NULL


cdef class NodeDesc:
    cdef ProgramDesc owner
    cdef int32_t row
    cdef bint is_var
    cdef readonly uint64_t _serial

    # Both raise if the variable or op is gone. `edit` calls `program_begin_edit`.
    cdef pc_node* read(self) except NULL
    cdef pc_node* edit(self) except NULL


@cython.final
cdef class VarDesc(NodeDesc):
    pass


@cython.final
cdef class OpDesc(NodeDesc):
    pass
