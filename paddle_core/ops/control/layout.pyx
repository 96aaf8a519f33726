"""An internal op that stores a tensor channels-last, so that tests can hand any op that layout."""
from paddle_core.core.kernel cimport native_kernel
from paddle_core.core.op cimport pc_op, pc_op_as_layout, pc_op_input, pc_op_output, pc_op_share, pc_tensor_describe_like
from paddle_core.core.structs cimport PC_CHANNELS_LAST, PC_FAILED

from paddle_core.core.registry import define_op


cdef int infer(pc_op* op) noexcept nogil:
    pc_tensor_describe_like(pc_op_output(op, 0), pc_op_input(op, 0))
    return 0


cdef int run(pc_op* op) noexcept nogil:
    if pc_op_as_layout(op, pc_op_input(op, 0), PC_CHANNELS_LAST):
        return PC_FAILED
    pc_tensor_describe_like(pc_op_output(op, 0), pc_op_input(op, 0))
    return pc_op_share(op, pc_op_output(op, 0), pc_op_input(op, 0), 0)


define_op("to_channels_last", channels_last=True, internal=True, kernel=native_kernel(infer, run, 0))
