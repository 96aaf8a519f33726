# The public Cython API: `from paddle_core.core cimport ...`. api.pxd is its manual. Every other .pxd is private.
# It needs paddle_core.get_include() on the include path, compiles as C and as C++, and links nothing.
cimport cython
from cpython.object cimport PyObject

from paddle_core.core.api cimport *
from paddle_core.core.op cimport *
from paddle_core.core.structs cimport *


# Each `ptr` is borrowed until its object dies, and needs no GIL. Declare arguments `not None`.
cdef extern from "paddle_core/api_types.h":
    @cython.final
    cdef class paddle_core.core.scope.Scope [object pc_scope_object, check_size ignore]:
        cdef pc_scope* ptr

    @cython.final
    cdef class paddle_core.core.variable.Variable [object pc_var_object, check_size ignore]:
        cdef pc_var* ptr

    @cython.final
    cdef class paddle_core.core.desc.ProgramDesc [object pc_desc_object, check_size ignore]:
        @property
        cdef inline pc_program* ptr(self) noexcept nogil:
            return <pc_program*>self

    @cython.final
    cdef class paddle_core.core.desc.VarDesc [object pc_desc_object, check_size ignore]:
        @property
        cdef inline pc_var_desc* ptr(self) noexcept nogil:
            return <pc_var_desc*>_pc_desc_in(<PyObject*>self)

    @cython.final
    cdef class paddle_core.core.desc.OpDesc [object pc_desc_object, check_size ignore]:
        @property
        cdef inline pc_op_desc* ptr(self) noexcept nogil:
            return <pc_op_desc*>_pc_desc_in(<PyObject*>self)
