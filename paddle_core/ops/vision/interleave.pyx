"""The concat, channel shuffle and split with which ShuffleNet's units end, as one pass."""
from libc.stdint cimport int64_t

from paddle_core.core.kernel cimport native_kernel
from paddle_core.core.op cimport (
    pc_attr, pc_cpu, pc_op, pc_op_alloc, pc_op_input_at, pc_op_invalid, pc_op_output_at, pc_op_output_count,
    pc_tensor_describe_like,
)
from paddle_core.core.structs cimport PC_FAILED, pc_tensor
from paddle_core.ops.linear.images cimport describe_channels_last, join_shapes, put_channels_last

from paddle_core.core.op_attrs import ints
from paddle_core.core.registry import define_op


cdef extern from "paddle_core/kernels/vision/interleave.h" nogil:
    ctypedef struct pck_interleaving:
        const float* sources[2]
        float* parts[2]
        int64_t pixels
        int64_t channels
        int part_count

    void pck_interleave(const pc_cpu* cpu, const pck_interleaving* job) noexcept


cdef struct InterleaveAttrs:
    pc_attr blocks_shape  # those of the two reshapes, or empty if one op shuffles
    pc_attr shape
    pc_attr sections  # the split's, or empty


cdef bint gives_dims(const pc_attr* shape, const int64_t* dims, int rank, const int64_t* before) noexcept nogil:
    """Whether an attribute asks for `dims`. It may have one -1, and 0 for one of the four dims `before`."""
    cdef int axis, inferred = 0
    cdef int64_t asked
    for axis in range(min(shape.count, rank)):
        asked = before[axis] if shape.ints[axis] == 0 and before != NULL and axis < 4 else shape.ints[axis]
        inferred += asked == -1
        if asked != dims[axis] and (asked != -1 or inferred > 1):
            return False
    return shape.count in (0, rank)


cdef int interleave_infer(pc_op* op) noexcept nogil:
    cdef const InterleaveAttrs* attrs = <const InterleaveAttrs*>op.attrs
    cdef pc_tensor whole
    cdef int part, parts = pc_op_output_count(op, 0)
    if join_shapes(op, &whole, 1):
        return PC_FAILED
    cdef int64_t half = pc_op_input_at(op, 0, 0).dims[1]
    cdef int64_t[5] blocks = [whole.dims[0], 2, half, whole.dims[2], whole.dims[3]]
    cdef int64_t[4] turned = [whole.dims[0], half, 2, whole.dims[2]]
    cdef int64_t[2] sections = [half, half]
    if whole.dims[1] != 2 * half or half % parts or not gives_dims(&attrs.sections, sections, 2, NULL):
        return pc_op_invalid(op, "the images and the parts are not equal halves")
    if not (gives_dims(&attrs.blocks_shape, blocks, 5, whole.dims) and gives_dims(&attrs.shape, whole.dims, 4, turned)):
        return pc_op_invalid(op, "the reshapes do not shuffle two groups of channels")
    whole.dims[1] //= parts
    describe_channels_last(&whole, False)
    for part in range(parts):
        pc_tensor_describe_like(pc_op_output_at(op, 0, part), &whole)
    return 0


cdef int interleave_run(pc_op* op) noexcept nogil:
    cdef const int64_t* dims = pc_op_input_at(op, 0, 0).dims
    cdef pck_interleaving job
    cdef int index
    job.pixels, job.channels, job.part_count = dims[0] * dims[2] * dims[3], dims[1], pc_op_output_count(op, 0)
    for index in range(2):
        if put_channels_last(op, pc_op_input_at(op, 0, index), False):
            return PC_FAILED
        job.sources[index] = <const float*>pc_op_input_at(op, 0, index).data
    for index in range(job.part_count):
        if pc_op_alloc(op, pc_op_output_at(op, 0, index)):
            return PC_FAILED
        job.parts[index] = <float*>pc_op_output_at(op, 0, index).data
    pck_interleave(op.cpu, &job)
    return 0


define_op("fused.interleave", inputs="X+", outputs="Out+", dtypes="float32", channels_last=True, internal=True,
          attrs={"blocks_shape": ints(), "shape": ints(), "sections": ints()},
          kernel=native_kernel(interleave_infer, interleave_run, 0))
