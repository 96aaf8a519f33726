"""Nearest, linear and cubic interpolation over one to three axes."""
from libc.stdint cimport INT32_MAX, int64_t
from libc.string cimport memset

from paddle_core.core.kernel cimport native_kernel
from paddle_core.core.op cimport (
    PC_UNKNOWN, pc_attr, pc_cpu, pc_op, pc_op_alloc, pc_op_alloc_over, pc_op_as_layout, pc_op_input, pc_op_input_at,
    pc_op_input_count, pc_op_invalid, pc_op_output, pc_op_scratch, pc_op_share, pc_tensor_describe_like,
)
from paddle_core.core.structs cimport (
    PC_CHANNELS_LAST, PC_FAILED, PC_FP32, PC_FP64, PC_UINT8, pc_dtype_size, pc_tensor, pc_tensor_numel,
)
from paddle_core.ops.notes cimport assert_fits_in_notes
from paddle_core.ops.vision.spatial cimport (
    PCK_SPATIAL_AXES, alloc_zeros, check_output_gradient, first_spatial_axis, pck_spatial, view_image, working_layout,
)

from paddle_core.core.op_attrs import Attr, choice, floats, ints
from paddle_core.core.registry import FLOATS, define_op


cdef extern from "paddle_core/kernels/vision/resize.h" nogil:
    enum:
        PCK_NEAREST, PCK_LINEAR, PCK_CUBIC
        PCK_FROM_ORIGIN, PCK_ALIGN_CORNERS, PCK_ALIGN_CENTRES

    ctypedef struct pck_resize:
        pck_spatial shape
        int axes
        int method
        int sampling
        float ratio[PCK_SPATIAL_AXES]

    ctypedef struct pck_resize_job:
        const pck_resize* resize
        int dtype
        void* output
        const void* input
        const float* addend
        int64_t pixel_stride

    int64_t pck_resize_scratch_bytes(const pc_cpu* cpu, const pck_resize* resize)
    void pck_resize_prepare(pck_resize* resize, void* scratch)
    void pck_resize_run(const pc_cpu* cpu, const pck_resize_job* jobs, int count)
    void pck_resize_gradient(const pck_resize* resize, int dtype, void* input_grad, const void* output_grad)
    void pck_resize_antialiased(const pck_resize* resize, int dtype, bint transposed, void* target, const void* source,
                                void* halfway)


METHODS = ("nearest", "linear", "bilinear", "trilinear", "bicubic")

cdef enum:  # positions in METHODS; a linear method's is its number of axes
    NEAREST = 0
    BILINEAR = 2
    BICUBIC = 4

cdef enum:  # op.variant
    PLAIN, ANTIALIASED

cdef enum:
    CONCAT_PARTS = 8

cdef struct ResizeAttrs:
    pc_attr interp_method
    pc_attr out_sizes[PCK_SPATIAL_AXES]  # `out_d`, `out_h` and `out_w`
    pc_attr scale
    pc_attr size_tensor
    pc_attr out_size
    pc_attr align_corners
    pc_attr align_mode
    pc_attr data_layout
    pc_attr double_scale
    pc_attr centre_single_output
    pc_attr samples_by_scale

cdef struct Resizing:
    pck_resize kernel
    bint trailing   # the channels are the last dim
    bint unchanged  # the output has the input's size, which makes it a copy whatever the scale


assert_fits_in_notes(CONCAT_PARTS * sizeof(Resizing))


cdef int size_axis(pc_op* op, const ResizeAttrs* attrs, pck_resize* resize, int axis, int64_t* size) noexcept nogil:
    """Turns an input size into the output's, and notes the step between samples."""
    cdef int place = PCK_SPATIAL_AXES - resize.axes + axis
    cdef int64_t length = size[0], wanted = attrs.out_sizes[place].i
    cdef const pc_attr* given = &attrs.size_tensor if attrs.size_tensor.count else &attrs.out_size
    cdef int scale_index = axis if attrs.scale.count > 1 else 0
    cdef double scale = 0, scaled
    if length == 0 and attrs.scale.count and not given.count:
        return 0
    if length == 0 or length > INT32_MAX:
        return pc_op_invalid(op, "a resized axis of X must have from 1 to %d elements", <int>INT32_MAX)
    if attrs.scale.count and not attrs.size_tensor.count:
        if attrs.scale.count != 1 and attrs.scale.count != resize.axes:
            return pc_op_invalid(op, "scale must have 1 or %d elements", resize.axes)
        scale = attrs.scale.floats[scale_index]
        scaled = length * scale
        if not attrs.double_scale.i:
            scale = <float>scale
            scaled = <float>(<float>length * <float>scale)
        if op.building and (length < 0 or attrs.scale.ints[scale_index] == PC_UNKNOWN):
            wanted = -1
        elif scale == 1:
            wanted = length
        elif scale > 0 and scaled < INT32_MAX:
            wanted = <int64_t>scaled
        elif attrs.samples_by_scale.i or not scale <= 0:
            return pc_op_invalid(op, "scale must be positive and give a size below 2^31, not %g", scale)
    if given.count:
        if given.count != resize.axes:
            return pc_op_invalid(op, "the output size must have %d elements", resize.axes)
        wanted = given.ints[axis]
    if op.building and wanted <= 0:
        size[0] = -1
        return 0
    if not 0 < wanted <= INT32_MAX:
        return pc_op_invalid(op, "the output size must be from 1 to %d, not %lld", <int>INT32_MAX, <long long>wanted)
    size[0] = wanted
    if wanted == 1 and (attrs.align_corners.i or not attrs.centre_single_output.i):
        resize.ratio[place] = 0
    elif attrs.align_corners.i:
        resize.ratio[place] = <float>(length - 1) / <float>(wanted - 1)
    elif scale > 0 and attrs.samples_by_scale.i:
        resize.ratio[place] = <float>(1.0 / scale)
    else:
        resize.ratio[place] = <float>length / <float>wanted
    return 0


cdef int describe_resized(pc_op* op, const ResizeAttrs* attrs, Resizing* resizing, const pc_tensor* x,
                          pc_tensor* out) noexcept nogil:
    cdef pck_resize* resize = &resizing.kernel
    cdef int method = attrs.interp_method.i, axis, dim
    resize.axes = x.rank - 2
    resize.method = PCK_NEAREST if method == NEAREST else PCK_CUBIC if method == BICUBIC else PCK_LINEAR
    if op.variant == ANTIALIASED and method != BILINEAR and method != BICUBIC:
        return pc_op_invalid(op, "interp_method must be bilinear or bicubic")
    if method == NEAREST:
        if not 1 <= resize.axes <= PCK_SPATIAL_AXES:
            return pc_op_invalid(op, "X must have rank 3, 4 or 5")
    elif resize.axes != (2 if method == BICUBIC else method):
        return pc_op_invalid(op, "X must have rank %d", <int>(4 if method == BICUBIC else method + 2))
    elif x.dtype != PC_FP32 and x.dtype != PC_FP64 and x.dtype != PC_UINT8:
        return pc_op_invalid(op, "X must be float32, float64 or uint8")
    if attrs.align_corners.i:
        resize.sampling = PCK_ALIGN_CORNERS
    elif method == BICUBIC or (method != NEAREST and attrs.align_mode.i == 0):
        resize.sampling = PCK_ALIGN_CENTRES
    else:
        resize.sampling = PCK_FROM_ORIGIN
    resizing.trailing = attrs.data_layout.i >= 3
    resizing.unchanged = True
    pc_tensor_describe_like(out, x)
    out.layout = working_layout(x, resizing.trailing)
    for axis in range(resize.axes):
        dim = first_spatial_axis(resizing.trailing) + axis
        if size_axis(op, attrs, resize, axis, &out.dims[dim]):
            return PC_FAILED
        resizing.unchanged &= out.dims[dim] == x.dims[dim]
    return 0


cdef int prepare(pc_op* op, Resizing* resizing, pc_tensor* x, const int64_t* out_dims) noexcept nogil:
    cdef int axis
    if view_image(op, &resizing.kernel.shape, x, out_dims, resizing.trailing):
        return PC_FAILED
    if resizing.unchanged:
        resizing.kernel.method = PCK_NEAREST
        resizing.kernel.sampling = PCK_FROM_ORIGIN
        for axis in range(PCK_SPATIAL_AXES):
            resizing.kernel.ratio[axis] = 1
    cdef void* scratch = pc_op_scratch(op, pck_resize_scratch_bytes(op.cpu, &resizing.kernel), 1)
    if scratch == NULL:
        return PC_FAILED
    pck_resize_prepare(&resizing.kernel, scratch)
    return 0


cdef int run_antialiased(pc_op* op, pc_tensor* x, const int64_t* out_dims, bint transposed, pc_tensor* target,
                         const pc_tensor* source) noexcept nogil:
    cdef Resizing* resizing = <Resizing*>op.notes
    cdef pck_spatial* shape = &resizing.kernel.shape
    cdef size_t item = pc_dtype_size(x.dtype)
    if view_image(op, shape, x, out_dims, resizing.trailing):
        return PC_FAILED
    if resizing.unchanged:
        resizing.kernel.ratio[1] = resizing.kernel.ratio[2] = 1
    cdef int64_t row_bytes = shape.outer * shape.in_size[2] * shape.inner * item
    cdef void* halfway = pc_op_scratch(op, shape.out_size[1], row_bytes)
    if halfway == NULL:
        return PC_FAILED
    memset(halfway, 0, shape.out_size[1] * row_bytes)
    pck_resize_antialiased(&resizing.kernel, x.dtype, transposed, target.data, source.data, halfway)
    return 0


cdef int resize_infer(pc_op* op) noexcept nogil:
    return describe_resized(op, <const ResizeAttrs*>op.attrs, <Resizing*>op.notes, pc_op_input(op, 0),
                            pc_op_output(op, 0))


cdef int resize_run(pc_op* op) noexcept nogil:
    cdef Resizing* resizing = <Resizing*>op.notes
    cdef pc_tensor* x = pc_op_input(op, 0)
    cdef pc_tensor* out = pc_op_output(op, 0)
    if resizing.unchanged and x.layout == out.layout:
        return pc_op_share(op, out, x, 0)
    if alloc_zeros(op, out) if op.variant == ANTIALIASED else pc_op_alloc(op, out):
        return PC_FAILED
    if pc_tensor_numel(out) == 0:
        return 0
    if op.variant == ANTIALIASED:
        return run_antialiased(op, x, out.dims, False, out, x)
    if prepare(op, resizing, x, out.dims):
        return PC_FAILED
    cdef pck_resize_job job = pck_resize_job(&resizing.kernel, x.dtype, out.data, x.data, NULL,
                                             resizing.kernel.shape.inner)
    pck_resize_run(op.cpu, &job, 1)
    return 0


cdef int resize_grad_infer(pc_op* op) noexcept nogil:
    cdef pc_tensor expected
    if describe_resized(op, <const ResizeAttrs*>op.attrs, <Resizing*>op.notes, pc_op_input(op, 0), &expected):
        return PC_FAILED
    pc_tensor_describe_like(pc_op_output(op, 0), pc_op_input(op, 0))
    pc_op_output(op, 0).layout = pc_op_input(op, 1).layout
    return check_output_gradient(op, pc_op_input(op, 1), &expected)


cdef int resize_grad_run(pc_op* op) noexcept nogil:
    cdef Resizing* resizing = <Resizing*>op.notes
    cdef const pc_tensor* out_grad = pc_op_input(op, 1)
    cdef pc_tensor* x_grad = pc_op_output(op, 0)
    if alloc_zeros(op, x_grad):
        return PC_FAILED
    if pc_tensor_numel(x_grad) == 0:
        return 0
    if op.variant == ANTIALIASED:
        return run_antialiased(op, x_grad, out_grad.dims, True, x_grad, out_grad)
    if prepare(op, resizing, x_grad, out_grad.dims):
        return PC_FAILED
    pck_resize_gradient(&resizing.kernel, x_grad.dtype, x_grad.data, out_grad.data)
    return 0


# The two fused ops. Their shape rules refuse whatever is better left to the ops that they replace.

cdef int describe_fused(pc_op* op, int part, const pc_tensor* x, pc_tensor* out) noexcept nogil:
    cdef Resizing* resizing = <Resizing*>op.notes + part
    if describe_resized(op, <const ResizeAttrs*>op.attrs + part, resizing, x, out):
        return PC_FAILED
    if x.dtype != PC_FP32 or x.rank != 4 or resizing.trailing or x.lod != NULL or pc_tensor_numel(x) == 0:
        return pc_op_invalid(op, "a fused resize takes float32 images, in the format NCHW")
    return 0


cdef int resize_add_infer(pc_op* op) noexcept nogil:
    cdef const pc_tensor* addend = pc_op_input(op, 1)
    cdef pc_tensor* out = pc_op_output(op, 0)
    cdef int axis
    if describe_fused(op, 0, pc_op_input(op, 0), out):
        return PC_FAILED
    for axis in range(4):
        if addend.dtype != PC_FP32 or addend.rank != 4 or addend.dims[axis] != out.dims[axis]:
            return pc_op_invalid(op, "Addend must be like the resized X")
    if addend.layout == PC_CHANNELS_LAST:
        out.layout = PC_CHANNELS_LAST
    return 0


cdef int resize_add_run(pc_op* op) noexcept nogil:
    cdef Resizing* resizing = <Resizing*>op.notes
    cdef pc_tensor* x = pc_op_input(op, 0)
    cdef pc_tensor* addend = pc_op_input(op, 1)
    cdef pc_tensor* out = pc_op_output(op, 0)
    if pc_op_as_layout(op, x, out.layout) or pc_op_as_layout(op, addend, out.layout):
        return PC_FAILED
    if pc_op_alloc_over(op, out, addend) or prepare(op, resizing, x, out.dims):
        return PC_FAILED
    cdef pck_resize_job job = pck_resize_job(&resizing.kernel, PC_FP32, out.data, x.data, <const float*>addend.data,
                                             resizing.kernel.shape.inner)
    pck_resize_run(op.cpu, &job, 1)
    return 0


cdef int resize_concat_infer(pc_op* op) noexcept nogil:
    cdef pc_tensor* out = pc_op_output(op, 0)
    cdef pc_tensor resized
    cdef int part
    if pc_op_input_count(op, 0) > CONCAT_PARTS:
        return pc_op_invalid(op, "there are too many inputs")
    if describe_fused(op, 0, pc_op_input(op, 0), out):
        return PC_FAILED
    for part in range(1, pc_op_input_count(op, 0)):
        if describe_fused(op, part, pc_op_input_at(op, 0, part), &resized):
            return PC_FAILED
        if resized.dims[0] != out.dims[0] or resized.dims[2] != out.dims[2] or resized.dims[3] != out.dims[3]:
            return pc_op_invalid(op, "the resized inputs may differ only in their channels")
        out.dims[1] += resized.dims[1]
        if resized.layout == PC_CHANNELS_LAST:
            out.layout = PC_CHANNELS_LAST
    return 0 if out.layout == PC_CHANNELS_LAST else pc_op_invalid(op, "no input is channels-last")


cdef int resize_concat_run(pc_op* op) noexcept nogil:
    cdef Resizing* resizings = <Resizing*>op.notes
    cdef pc_tensor* out = pc_op_output(op, 0)
    cdef pc_tensor* x
    cdef pck_resize_job jobs[CONCAT_PARTS]
    cdef int64_t channel = 0
    cdef int part
    if pc_op_alloc(op, out):
        return PC_FAILED
    for part in range(pc_op_input_count(op, 0)):
        x = pc_op_input_at(op, 0, part)
        if pc_op_as_layout(op, x, PC_CHANNELS_LAST) or prepare(op, &resizings[part], x, out.dims):
            return PC_FAILED
        jobs[part] = pck_resize_job(&resizings[part].kernel, PC_FP32, <float*>out.data + channel, x.data, NULL,
                                    out.dims[1])
        channel += x.dims[1]
    pck_resize_run(op.cpu, jobs, pc_op_input_count(op, 0))
    return 0


cdef dict attributes(str method, bint samples_by_scale):
    return {
        "interp_method": Attr("choice", method, METHODS),
        "out_d": 0,
        "out_h": 0,
        "out_w": 0,
        "scale": floats(),
        "size_tensor": ints(),
        "out_size": ints(),
        "align_corners": True,
        "align_mode": 1,
        "data_layout": choice("NCHW", "NCW", "NCDHW", "NHWC", "NWC", "NDHWC"),
        "double_scale": False,  # the scale is not rounded to float32 before it gives the size and the step
        "centre_single_output": False,  # an axis resized to one element is sampled like any other, not at its start
        "@samples_by_scale": samples_by_scale,  # else by the ratio of the sizes
    }


cdef str define_resize(str name, dict attrs, dtypes, int variant):
    options = {
        "attrs": attrs,
        "tensor_attrs": {"scale": ["Scale"], "size_tensor": ["SizeTensor"], "out_size": ["OutSize"]},
    }
    define_op(name, channels_last=True, dtypes=dtypes, gradient=name + "_grad",
              kernel=native_kernel(resize_infer, resize_run, variant), **options)
    define_op(name + "_grad", inputs="X Out@GRAD", outputs="X@GRAD?", no_need_buffer="X", dtypes=FLOATS,
              kernel=native_kernel(resize_grad_infer, resize_grad_run, variant), **options)
    return name


cdef list define_all():
    cdef dict attrs = attributes("nearest", True)
    define_op("fused.resize_add", inputs="X Addend", attrs=attrs, channels_last=True, internal=True,
              kernel=native_kernel(resize_add_infer, resize_add_run, 0))
    define_op("fused.resize_concat", inputs="X+", channels_last=True, internal=True,
              attrs={f"{name}.{part}": default for part in range(CONCAT_PARTS) for name, default in attrs.items()},
              kernel=native_kernel(resize_concat_infer, resize_concat_run, 0))
    attrs = {**attributes("bilinear", True), "double_scale": True, "centre_single_output": True}
    define_resize("interp_antialias", attrs, FLOATS, ANTIALIASED)
    return [
        define_resize(f"{method}_interp{suffix}", attributes(method, suffix == "_v2"),
                      None if method == "nearest" else f"{FLOATS} uint8", PLAIN)
        for method in METHODS
        for suffix in ("", "_v2")
    ]


MAX_CONCAT_PARTS = <int>CONCAT_PARTS
RESIZE_TYPES = define_all()
