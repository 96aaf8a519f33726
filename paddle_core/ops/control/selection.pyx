"""select_input and select_output, which join and split the two sides of a conditional."""
from libc.stdint cimport int64_t

from paddle_core.core.kernel cimport native_kernel
from paddle_core.core.op cimport (
    pc_op, pc_op_input_count, pc_op_input_value, pc_op_invalid, pc_op_output_count, pc_op_output_value,
)
from paddle_core.core.structs cimport PC_EMPTY, PC_FAILED, pc_value
from paddle_core.core.value cimport value_share
from paddle_core.ops.control.common cimport describe_value_like, read_index

from paddle_core.core.registry import define_op


cdef int chosen(pc_op* op, int count) noexcept nogil:
    cdef int64_t mask = 0
    if read_index(op, pc_op_input_value(op, 1, 0), "Mask", &mask):
        return PC_FAILED
    if not 0 <= mask < count:
        return pc_op_invalid(op, "Mask is %lld, but there are %d branches", <long long>mask, count)
    return <int>mask


cdef int input_infer(pc_op* op) noexcept nogil:
    cdef pc_value* output = pc_op_output_value(op, 0, 0)
    cdef const pc_value* other
    cdef int index, axis
    if not op.building:
        return 0
    describe_value_like(output, pc_op_input_value(op, 0, 0))
    for index in range(1, pc_op_input_count(op, 0)):
        other = pc_op_input_value(op, 0, index)
        if other.tensor.rank != output.tensor.rank:
            output.kind = PC_EMPTY
            return 0
        for axis in range(other.tensor.rank):
            if other.tensor.dims[axis] != output.tensor.dims[axis]:
                output.tensor.dims[axis] = -1
    return 0


cdef int input_run(pc_op* op) noexcept nogil:
    cdef int index = chosen(op, pc_op_input_count(op, 0))
    if index < 0:
        return PC_FAILED
    value_share(pc_op_output_value(op, 0, 0), pc_op_input_value(op, 0, index), op.pool)
    return 0


cdef int output_infer(pc_op* op) noexcept nogil:
    cdef int index
    if op.building:
        for index in range(pc_op_output_count(op, 0)):
            describe_value_like(pc_op_output_value(op, 0, index), pc_op_input_value(op, 0, 0))
    return 0


cdef int output_run(pc_op* op) noexcept nogil:
    cdef int index = chosen(op, pc_op_output_count(op, 0))
    if index < 0:
        return PC_FAILED
    value_share(pc_op_output_value(op, 0, index), pc_op_input_value(op, 0, 0), op.pool)
    return 0


define_op("select_input", inputs="X+ Mask", raw=True, channels_last=True,
          kernel=native_kernel(input_infer, input_run, 0))
define_op("select_output", inputs="X Mask", outputs="Out+", updates="Out", raw=True, channels_last=True,
          kernel=native_kernel(output_infer, output_run, 0))
