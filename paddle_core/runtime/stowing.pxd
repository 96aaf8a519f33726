# Private: lets go of the originals of packed weights, and brings them back for a run. See core/stowed.pxd.
from paddle_core.core.op cimport pc_op
from paddle_core.core.structs cimport pc_tensor
from paddle_core.kernels.unpacking cimport pck_packed_weights
from paddle_core.runtime.structs cimport Instruction, Run

# The services of ops/services.pxd.
cdef bint may_stow(const pc_op* op, const pc_tensor* weights) noexcept nogil
cdef void stow(pc_op* op, pc_tensor* weights, const pck_packed_weights* form) noexcept nogil
cdef int restore(pc_op* op, pc_tensor* tensor) noexcept nogil
# If one of the run's variables is stowed, restores it, in the scope too.
cdef int restore_variable(Run* run, int variable) noexcept nogil
# Whether a stowed input can stay so. It can for the kernel that stowed it, if it is in the same slot.
cdef bint accepts_stowed(const Instruction* instruction, int position, const pc_tensor* tensor) noexcept nogil
