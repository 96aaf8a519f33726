from paddle_core.core.op cimport pc_op
from paddle_core.runtime.structs cimport Run

# Points op.attrs at a scratch copy in which the running instruction's tensor-valued attributes are filled.
cdef int read_tensor_attrs(Run* run, pc_op* op) noexcept nogil
