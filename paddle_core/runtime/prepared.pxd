cimport cython

from paddle_core.core.arena cimport Arena
from paddle_core.runtime.structs cimport Plan


@cython.final
@cython.no_gc_clear
cdef class PreparedProgram:
    cdef Plan plan  # for run.pxd; valid while this object is
    cdef Arena arena
    cdef list nodes
    cdef list calls
    cdef list feed_specs
    cdef list unfed
    cdef dict step_names
    cdef readonly tuple feed_names
    cdef readonly tuple fetch_names
