"""Maximum, average, norm and fractional pooling over two or three axes."""
from libc.math cimport INFINITY
from libc.stdint cimport INT32_MAX, int32_t, int64_t

from paddle_core.core.kernel cimport native_kernel
from paddle_core.core.op cimport (
    PC_UNKNOWN, pc_attr, pc_cpu, pc_op, pc_op_alloc, pc_op_as_layout, pc_op_input, pc_op_invalid, pc_op_output,
    pc_op_scratch, pc_op_seed, pc_op_wants, pc_tensor_describe_like,
)
from paddle_core.core.structs cimport PC_FAILED, PC_INT32, pc_tensor, pc_tensor_numel
from paddle_core.kernels.window cimport pck_window_axis
from paddle_core.ops.geometry cimport Sliding, fits_int32, measure_axis
from paddle_core.ops.notes cimport assert_fits_in_notes
from paddle_core.ops.vision.spatial cimport (
    PCK_SPATIAL_AXES, alloc_zeros, check_output_gradient, first_spatial_axis, pck_spatial, view_image, working_layout,
)

from paddle_core.core.op_attrs import choice, ints
from paddle_core.core.registry import FLOATS, define_op
from paddle_core.ops.linear.conv_attrs import PADDING_ALGORITHM


cdef extern from "paddle_core/kernels/vision/pooling.h" nogil:
    enum:
        PCK_POOL_MAX, PCK_POOL_NORM

    ctypedef struct pck_pooling:
        pck_spatial shape
        int kind
        double power
        int64_t size[PCK_SPATIAL_AXES]
        int64_t stride[PCK_SPATIAL_AXES]
        int64_t padding[PCK_SPATIAL_AXES]
        int adaptive
        float fraction
        int exclusive

    int64_t pck_pooling_scratch_bytes(const pc_cpu* cpu, const pck_pooling* pooling)
    void pck_pooling_prepare(pck_pooling* pooling, void* scratch)
    void pck_pool(const pc_cpu* cpu, const pck_pooling* pooling, int dtype, void* output, int32_t* mask,
                  const void* input)
    void pck_pool_gradient(const pc_cpu* cpu, const pck_pooling* pooling, int dtype, void* input_grad,
                           const void* output_grad, const void* input)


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

cdef struct FractionalAttrs:
    pc_attr output_size
    pc_attr kernel_size
    pc_attr random_u


assert_fits_in_notes(sizeof(pck_pooling))


cdef inline bint channels_trail(const PoolAttrs* attrs) noexcept nogil:
    return attrs.data_format.i == 1 or attrs.data_format.i == 2


cdef int size_axis(pc_op* op, int axis, int axes, int64_t* size) noexcept nogil:
    """Turns an input size into the output's, and notes the axis's window for the kernel."""
    cdef const PoolAttrs* attrs = <const PoolAttrs*>op.attrs
    cdef pck_pooling* pooling = <pck_pooling*>op.notes
    cdef Sliding sliding = Sliding(axes, &attrs.strides, &attrs.paddings, NULL, NULL, NULL,
                                   <int>attrs.padding_algorithm.i, attrs.ceil_mode.i != 0, 0, 0)
    cdef pck_window_axis window = pck_window_axis(size[0], 1, size[0], 1, 1, 0)
    cdef int place = PCK_SPATIAL_AXES - axes + axis
    if not attrs.global_pooling.i:
        window.kernel = attrs.ksize.ints[axis]
        if op.building and (window.kernel == PC_UNKNOWN or window.kernel == -1):
            size[0] = -1
            return 0
        if not fits_int32(window.kernel, 0 if attrs.adaptive.i else 1):
            return pc_op_invalid(op, "ksize must be positive, not %lld", <long long>window.kernel)
    if attrs.adaptive.i:
        window.output = window.kernel
    elif not attrs.global_pooling.i and measure_axis(op.error, &sliding, axis, &window):
        return PC_FAILED
    if window.input == 0 and window.output != 0:
        return pc_op_invalid(op, "X is empty along a pooled axis")
    size[0] = window.output
    pooling.size[place], pooling.stride[place], pooling.padding[place] = window.kernel, window.stride, window.padding
    return 0


cdef int start_pooling(pc_op* op) noexcept nogil:
    """Notes a maximum over single elements, which the shape rule then changes."""
    cdef pck_pooling* pooling = <pck_pooling*>op.notes
    cdef int axes = op.variant % WITH_MASK, axis
    if pc_op_input(op, 0).rank != axes + 2:
        return pc_op_invalid(op, "X must have rank %d", axes + 2)
    pooling.kind, pooling.adaptive, pooling.exclusive, pooling.fraction = PCK_POOL_MAX, False, True, 0
    for axis in range(PCK_SPATIAL_AXES):
        pooling.size[axis], pooling.stride[axis], pooling.padding[axis] = 1, 1, 0
    return 0


cdef int describe_pooled(pc_op* op, pc_tensor* out) noexcept nogil:
    cdef const PoolAttrs* attrs = <const PoolAttrs*>op.attrs
    cdef pck_pooling* pooling = <pck_pooling*>op.notes
    cdef const pc_tensor* x = pc_op_input(op, 0)
    cdef int axes = op.variant % WITH_MASK, axis
    if start_pooling(op):
        return PC_FAILED
    if not attrs.global_pooling.i and attrs.ksize.count != axes:
        return pc_op_invalid(op, "ksize must have %d elements", axes)
    pooling.kind, pooling.power = attrs.pooling_type.i, attrs.norm_type.f
    pooling.adaptive, pooling.exclusive = attrs.adaptive.i, attrs.exclusive.i
    if pooling.kind == PCK_POOL_NORM and pooling.power == 0:
        return pc_op_invalid(op, "norm_type must not be 0")
    if pooling.kind == PCK_POOL_NORM and pooling.power == INFINITY:
        pooling.kind = PCK_POOL_MAX
    pc_tensor_describe_like(out, x)
    out.layout = working_layout(x, channels_trail(attrs))
    for axis in range(axes):
        if size_axis(op, axis, axes, &out.dims[first_spatial_axis(channels_trail(attrs)) + axis]):
            return PC_FAILED
    return 0


cdef int prepare(pc_op* op, const pc_tensor* out, bint trailing) noexcept nogil:
    cdef pck_pooling* pooling = <pck_pooling*>op.notes
    if view_image(op, &pooling.shape, pc_op_input(op, 0), out.dims, trailing):
        return PC_FAILED
    cdef void* scratch = pc_op_scratch(op, pck_pooling_scratch_bytes(op.cpu, pooling), 1)
    if scratch == NULL:
        return PC_FAILED
    pck_pooling_prepare(pooling, scratch)
    return 0


cdef void describe_mask(pc_op* op) noexcept nogil:
    pc_tensor_describe_like(pc_op_output(op, 1), pc_op_output(op, 0))
    pc_op_output(op, 1).dtype = PC_INT32


cdef int pool_infer(pc_op* op) noexcept nogil:
    if describe_pooled(op, pc_op_output(op, 0)):
        return PC_FAILED
    if op.variant & WITH_MASK:
        describe_mask(op)
    return 0


cdef int pool(pc_op* op, bint trailing) noexcept nogil:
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
    if prepare(op, out, trailing):
        return PC_FAILED
    pck_pool(op.cpu, <pck_pooling*>op.notes, out.dtype, out.data, mask, pc_op_input(op, 0).data)
    return 0


cdef int pool_run(pc_op* op) noexcept nogil:
    return pool(op, channels_trail(<const PoolAttrs*>op.attrs))


cdef int fractional_infer(pc_op* op) noexcept nogil:
    cdef const FractionalAttrs* attrs = <const FractionalAttrs*>op.attrs
    cdef pck_pooling* pooling = <pck_pooling*>op.notes
    cdef pc_tensor* out = pc_op_output(op, 0)
    cdef int axes = op.variant % WITH_MASK, axis
    cdef int64_t wanted, window
    if start_pooling(op):
        return PC_FAILED
    if attrs.output_size.count != axes or attrs.kernel_size.count != axes:
        return pc_op_invalid(op, "output_size and kernel_size must have %d elements each", axes)
    if not 0 <= attrs.random_u.f < 1:
        return pc_op_invalid(op, "random_u must be between 0 and 1, or 0 for a random one")
    pc_tensor_describe_like(out, pc_op_input(op, 0))
    for axis in range(axes):
        wanted, window = attrs.output_size.ints[axis], attrs.kernel_size.ints[axis]
        if op.building and wanted == -1:
            out.dims[2 + axis] = -1
            continue
        if not fits_int32(wanted, 1) or not fits_int32(window, 0) or out.dims[2 + axis] > INT32_MAX:
            return pc_op_invalid(op, "output_size must be positive, and kernel_size positive or 0")
        if 0 <= out.dims[2 + axis] < wanted - 1 + max(window, 1):
            return pc_op_invalid(op, "%lld windows do not fit in %lld elements", <long long>wanted,
                                 <long long>out.dims[2 + axis])
        out.dims[2 + axis], pooling.size[PCK_SPATIAL_AXES - axes + axis] = wanted, window
    describe_mask(op)
    return 0


cdef int fractional_run(pc_op* op) noexcept nogil:
    cdef pck_pooling* pooling = <pck_pooling*>op.notes
    pooling.fraction = <float>(<const FractionalAttrs*>op.attrs).random_u.f
    if pooling.fraction == 0:
        pooling.fraction = <float>(pc_op_seed(op, 0) >> 40 | 1) / <float>(1 << 24)
    return pool(op, False)


cdef int pool_grad_infer(pc_op* op) noexcept nogil:
    cdef pc_tensor expected
    if describe_pooled(op, &expected) or check_output_gradient(op, pc_op_input(op, 1), &expected):
        return PC_FAILED
    pc_tensor_describe_like(pc_op_output(op, 0), pc_op_input(op, 0))
    pc_op_output(op, 0).layout = expected.layout
    return 0


cdef int pool_grad_run(pc_op* op) noexcept nogil:
    cdef pc_tensor* out_grad = pc_op_input(op, 1)
    cdef pc_tensor* x_grad = pc_op_output(op, 0)
    if alloc_zeros(op, x_grad):
        return PC_FAILED
    if pc_tensor_numel(out_grad) == 0:
        return 0
    if pc_op_as_layout(op, out_grad, x_grad.layout):
        return PC_FAILED
    if prepare(op, out_grad, channels_trail(<const PoolAttrs*>op.attrs)):
        return PC_FAILED
    pck_pool_gradient(op.cpu, <pck_pooling*>op.notes, x_grad.dtype, x_grad.data, out_grad.data,
                      pc_op_input(op, 0).data)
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
        "padding_algorithm": PADDING_ALGORITHM,
        "data_format": choice("NCHW", "NHWC", "NDHWC", "NCDHW", "AnyLayout"),
        "norm_type": 2.0,
    }


cdef define_pooling(str name, int variant, dict options):
    options.update(attrs=attributes(variant % WITH_MASK), dtypes=FLOATS)
    define_op(name, outputs="Out Mask?" if variant & WITH_MASK else "Out", channels_last=True,
              kernel=native_kernel(pool_infer, pool_run, variant), gradient=name + "_grad", **options)
    define_op(name + "_grad", inputs="X Out@GRAD", outputs="X@GRAD?", ignored_inputs="Out Mask", channels_last=True,
              kernel=native_kernel(pool_grad_infer, pool_grad_run, variant), **options)


cdef define_fractional(int axes):
    attrs = {"output_size": ints(), "kernel_size": [0] * axes, "random_u": 0.0, "return_mask": True}
    define_op(f"fractional_max_pool{axes}d", outputs="Out Mask?", attrs=attrs, dtypes=FLOATS, channels_last=True,
              pure=False, gradient=f"fractional_max_pool{axes}d_grad",
              kernel=native_kernel(fractional_infer, fractional_run, axes | WITH_MASK))


define_pooling("pool2d", 2, {})
define_pooling("pool3d", 3, {})
define_pooling("max_pool2d_with_index", 2 | WITH_MASK, {"only": {"dilations": [1, 1]}})
define_pooling("max_pool3d_with_index", 3 | WITH_MASK, {"only": {"dilations": [1, 1, 1]}})
define_pooling("lp_pool2d", 2, {"normalize": lambda attrs: attrs.update(pooling_type="lp")})
define_fractional(2)
define_fractional(3)
