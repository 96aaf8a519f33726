"""Maximum, average and norm pooling over two or three axes."""
from libc.stdint cimport INT32_MAX, int32_t, int64_t

from paddle_core.core.kernel cimport native_kernel
from paddle_core.core.op cimport (
    PC_UNKNOWN, pc_attr, pc_cpu, pc_op, pc_op_alloc, pc_op_input, pc_op_invalid, pc_op_output,
    pc_op_scratch, pc_op_wants, pc_tensor_describe, pc_tensor_describe_like,
)
from paddle_core.core.structs cimport PC_FAILED, PC_INT32, pc_tensor, pc_tensor_numel
from paddle_core.ops.vision.spatial cimport (
    PCK_SPATIAL_AXES, alloc_zeros, check_output_gradient, first_spatial_axis, pck_spatial, view_image, working_layout,
)

from paddle_core.core.op_attrs import choice, ints
from paddle_core.core.registry import FLOATS, define_op


cdef extern from "paddle_core/kernels/pooling.h" nogil:
    enum:
        PCK_POOL_NORM

    ctypedef struct pck_pooling:
        pck_spatial shape
        int kind
        double power
        int64_t size[PCK_SPATIAL_AXES]
        int64_t stride[PCK_SPATIAL_AXES]
        int64_t padding[PCK_SPATIAL_AXES]
        int adaptive
        int exclusive

    int64_t pck_pooling_scratch_bytes(const pc_cpu* cpu, const pck_pooling* pooling)
    void pck_pooling_prepare(pck_pooling* pooling, void* scratch)
    void pck_pool(const pc_cpu* cpu, const pck_pooling* pooling, int dtype, void* output, int32_t* mask,
                  const void* input)
    void pck_pool_gradient(const pck_pooling* pooling, int dtype, void* input_grad, const void* output_grad,
                           const void* input)


cdef enum:
    EXPLICIT, SAME, VALID

cdef enum:  # an op's variant is its number of axes, plus this if it has a Mask output
    WITH_MASK = 4

cdef struct PoolAttrs:
    pc_attr pooling_type
    pc_attr ksize
    pc_attr strides
    pc_attr paddings
    pc_attr global_pooling
    pc_attr adaptive
    pc_attr exclusive
    pc_attr ceil_mode
    pc_attr padding_algorithm
    pc_attr data_format
    pc_attr norm_type


cdef inline bint channels_trail(const PoolAttrs* attrs) noexcept nogil:
    return attrs.data_format.i == 1 or attrs.data_format.i == 2


cdef int size_axis(pc_op* op, int axis, int axes, int64_t* size) noexcept nogil:
    """Turns an input size into the output's, and notes the axis's window for the kernel."""
    cdef const PoolAttrs* attrs = <const PoolAttrs*>op.attrs
    cdef pck_pooling* pooling = <pck_pooling*>op.notes
    cdef int64_t length = size[0], window = length, stride = 1, before = 0, after = 0, room
    cdef int place = PCK_SPATIAL_AXES - axes + axis
    if length == 0:
        return pc_op_invalid(op, "X is empty along a pooled axis")
    if not attrs.global_pooling.i:
        window = attrs.ksize.ints[axis]
        if op.building and (window == PC_UNKNOWN or window == -1):
            size[0] = -1
            return 0
        if not 0 < window <= INT32_MAX:
            return pc_op_invalid(op, "ksize must be positive, not %lld", <long long>window)
    if attrs.adaptive.i:
        size[0] = window
        return 0
    if attrs.global_pooling.i:
        size[0] = 1
    else:
        stride = attrs.strides.ints[axis]
        if not 0 < stride <= INT32_MAX:
            return pc_op_invalid(op, "strides must be positive, not %lld", <long long>stride)
        if length < 0:
            return 0
        if attrs.padding_algorithm.i == SAME:
            room = max(window - 1 - (length - 1) % stride, 0)
            before, after = room // 2, room - room // 2
        elif attrs.padding_algorithm.i == EXPLICIT:
            before = attrs.paddings.ints[axis if attrs.paddings.count == axes else 2 * axis]
            after = attrs.paddings.ints[axis if attrs.paddings.count == axes else 2 * axis + 1]
            if not (0 <= before <= INT32_MAX and 0 <= after <= INT32_MAX):
                return pc_op_invalid(op, "paddings must be from 0 to %d", <int>INT32_MAX)
        # Division rounds toward zero, so a window slightly larger than the input gives one element, as in Paddle.
        room = min(length, <int64_t>1 << 62) + before + after - window
        size[0] = (room + (stride - 1 if attrs.ceil_mode.i else 0)) // stride + 1
        if size[0] < 0:
            return pc_op_invalid(op, "a window of %lld does not fit in %lld elements", <long long>window,
                                 <long long>length)
    pooling.size[place], pooling.stride[place], pooling.padding[place] = window, stride, before
    return 0


cdef int describe_pooled(pc_op* op, pc_tensor* out) noexcept nogil:
    cdef const PoolAttrs* attrs = <const PoolAttrs*>op.attrs
    cdef pck_pooling* pooling = <pck_pooling*>op.notes
    cdef const pc_tensor* x = pc_op_input(op, 0)
    cdef int axes = op.variant % WITH_MASK, axis
    if x.rank != axes + 2:
        return pc_op_invalid(op, "X must have rank %d", axes + 2)
    if not attrs.global_pooling.i:
        if attrs.ksize.count != axes:
            return pc_op_invalid(op, "ksize must have %d elements", axes)
        if not attrs.adaptive.i and attrs.strides.count != axes:
            return pc_op_invalid(op, "strides must have %d elements", axes)
        if not attrs.adaptive.i and attrs.padding_algorithm.i == EXPLICIT:
            if attrs.paddings.count != axes and attrs.paddings.count != 2 * axes:
                return pc_op_invalid(op, "paddings must have %d or %d elements", axes, 2 * axes)
    pooling.kind, pooling.power = attrs.pooling_type.i, attrs.norm_type.f
    pooling.adaptive, pooling.exclusive = attrs.adaptive.i, attrs.exclusive.i
    for axis in range(PCK_SPATIAL_AXES):
        pooling.size[axis], pooling.stride[axis], pooling.padding[axis] = 1, 1, 0
    pc_tensor_describe_like(out, x)
    out.layout = working_layout(x, channels_trail(attrs))
    for axis in range(axes):
        if size_axis(op, axis, axes, &out.dims[first_spatial_axis(channels_trail(attrs)) + axis]):
            return PC_FAILED
    return 0


cdef int prepare(pc_op* op, const pc_tensor* out) noexcept nogil:
    cdef pck_pooling* pooling = <pck_pooling*>op.notes
    if view_image(op, &pooling.shape, pc_op_input(op, 0), out.dims, channels_trail(<const PoolAttrs*>op.attrs)):
        return PC_FAILED
    cdef void* scratch = pc_op_scratch(op, pck_pooling_scratch_bytes(op.cpu, pooling), 1)
    if scratch == NULL:
        return PC_FAILED
    pck_pooling_prepare(pooling, scratch)
    return 0


cdef int pool_infer(pc_op* op) noexcept nogil:
    cdef pc_tensor* out = pc_op_output(op, 0)
    if describe_pooled(op, out):
        return PC_FAILED
    if op.variant & WITH_MASK:
        pc_tensor_describe(pc_op_output(op, 1), PC_INT32, out.rank, out.dims)
        pc_op_output(op, 1).layout = out.layout
    return 0


cdef int pool_run(pc_op* op) noexcept nogil:
    cdef pc_tensor* out = pc_op_output(op, 0)
    cdef int32_t* mask = NULL
    if pc_op_alloc(op, out):
        return PC_FAILED
    if op.variant & WITH_MASK and pc_op_wants(op, 1, 0):
        if pc_op_alloc(op, pc_op_output(op, 1)):
            return PC_FAILED
        mask = <int32_t*>pc_op_output(op, 1).data
    if pc_tensor_numel(out) == 0:
        return 0
    if prepare(op, out):
        return PC_FAILED
    pck_pool(op.cpu, <pck_pooling*>op.notes, out.dtype, out.data, mask, pc_op_input(op, 0).data)
    return 0


cdef int pool_grad_infer(pc_op* op) noexcept nogil:
    cdef pc_tensor expected
    if describe_pooled(op, &expected) or check_output_gradient(op, pc_op_input(op, 1), &expected):
        return PC_FAILED
    if (<pck_pooling*>op.notes).kind == PCK_POOL_NORM:
        return pc_op_invalid(op, "pooling_type must be max or avg")
    pc_tensor_describe_like(pc_op_output(op, 0), pc_op_input(op, 0))
    return 0


cdef int pool_grad_run(pc_op* op) noexcept nogil:
    cdef const pc_tensor* out_grad = pc_op_input(op, 1)
    cdef pc_tensor* x_grad = pc_op_output(op, 0)
    if alloc_zeros(op, x_grad):
        return PC_FAILED
    if pc_tensor_numel(out_grad) == 0:
        return 0
    if prepare(op, out_grad):
        return PC_FAILED
    pck_pool_gradient(<pck_pooling*>op.notes, x_grad.dtype, x_grad.data, out_grad.data, pc_op_input(op, 0).data)
    return 0


cdef dict attributes(int axes):
    return {
        "pooling_type": choice("max", "avg", "lp"),
        "ksize": ints(),
        "strides": [1] * axes,
        "paddings": [0] * axes,
        "global_pooling": False,
        "adaptive": False,
        "exclusive": True,
        "ceil_mode": False,
        "padding_algorithm": choice("EXPLICIT", "SAME", "VALID"),
        "data_format": choice("NCHW", "NHWC", "NDHWC", "NCDHW", "AnyLayout"),
        "norm_type": 2.0,
    }


cdef define_pooling(str name, int variant, dict options):
    options.update(attrs=attributes(variant % WITH_MASK), dtypes=FLOATS)
    define_op(name, outputs="Out Mask?" if variant & WITH_MASK else "Out", channels_last=True,
              kernel=native_kernel(pool_infer, pool_run, variant), gradient=name + "_grad", **options)
    define_op(name + "_grad", inputs="X Out@GRAD", outputs="X@GRAD?", ignored_inputs="Out Mask",
              kernel=native_kernel(pool_grad_infer, pool_grad_run, variant), **options)


define_pooling("pool2d", 2, {})
define_pooling("pool3d", 3, {})
define_pooling("max_pool2d_with_index", 2 | WITH_MASK, {"only": {"dilations": [1, 1]}})
define_pooling("max_pool3d_with_index", 3 | WITH_MASK, {"only": {"dilations": [1, 1, 1]}})
define_op("lp_pool2d", attrs=attributes(2), dtypes=FLOATS, channels_last=True,
          normalize=lambda attrs: attrs.update(pooling_type="lp"), kernel=native_kernel(pool_infer, pool_run, 2))
