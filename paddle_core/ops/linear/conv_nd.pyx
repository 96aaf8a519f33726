"""Convolutions over three axes, and the gradients of all convolutions. kernels/convolution/passes.h has the terms."""
from libc.stdint cimport INT32_MAX, int64_t
from libc.string cimport memset

from paddle_core.core.kernel cimport native_kernel
from paddle_core.core.op cimport (
    pc_attr, pc_cpu, pc_op, pc_op_alloc, pc_op_as_layout, pc_op_derived, pc_op_input, pc_op_invalid, pc_op_output,
    pc_op_scratch, pc_op_wants, pc_tensor_describe,
)
from paddle_core.core.structs cimport (
    PC_CHANNELS_LAST, PC_FAILED, PC_FP32, PC_ROW_MAJOR, pc_dtype_size, pc_tensor, pc_tensor_numel,
)
from paddle_core.kernels.conv cimport pck_conv_packing
from paddle_core.kernels.passes cimport (
    PCK_PASS_SCRATCHES, PCK_TO_FILTER, PCK_TO_PIXELS, PCK_TO_WINDOWS, pck_conv_pass, pck_conv_shape,
    pck_pass_filter_offset, pck_pass_pack, pck_plan_pass, pck_run_pass,
)
from paddle_core.kernels.window cimport pck_window_axis
from paddle_core.ops.geometry cimport Sliding, fits_int32, measure_axis
from paddle_core.ops.linear.images cimport has_two_layouts
from paddle_core.ops.linear.stowing cimport stow_filter
from paddle_core.ops.math.arithmetic cimport PCK_SUM
from paddle_core.ops.math.operands cimport check_operand, reduce_into
from paddle_core.ops.notes cimport assert_fits_in_notes

from paddle_core.core.registry import FLOATS, define_op
from paddle_core.ops.linear.conv_attrs import DATA_FORMATS, ONLY, WINOGRAD, conv_attrs

cdef int FIRST_CHANNELS_LAST_FORMAT = DATA_FORMATS.index("NHWC")


cdef enum:  # bits of op.variant
    TRANSPOSED = 1
    VOLUME = 2
    GRADIENT = 4

cdef enum:  # input slots; a gradient op's outputs are the gradients of the first three
    INPUT, FILTER, BIAS, OUTPUT_GRAD


cdef struct PassAttrs:
    pc_attr allows_winograd  # `@winograd`
    pc_attr strides
    pc_attr paddings
    pc_attr dilations
    pc_attr groups
    pc_attr padding_algorithm
    pc_attr data_format
    pc_attr output_padding  # these two are there if the op is transposed
    pc_attr output_size


cdef struct Notes:
    pck_conv_shape shape
    int channel_axis
    pc_tensor output  # of the forward op, without data


assert_fits_in_notes(sizeof(Notes))


cdef struct Packing:
    const pc_cpu* cpu
    const pck_conv_pass* conv_pass
    const pc_tensor* filter


cdef int size_channels(pc_op* op, Notes* notes) noexcept nogil:
    cdef pck_conv_shape* shape = &notes.shape
    cdef const pc_tensor* filter = pc_op_input(op, FILTER)
    cdef int64_t given = pc_op_input(op, INPUT).dims[notes.channel_axis], expected
    shape.groups = (<const PassAttrs*>op.attrs).groups.i
    if not fits_int32(shape.groups, 1) or filter.dims[1] > INT32_MAX or max(filter.dims[0], 0) % shape.groups:
        return pc_op_invalid(op, "the filter cannot make %lld groups", <long long>shape.groups)
    shape.window_channels, shape.pixel_channels = filter.dims[0], max(filter.dims[1] * shape.groups, -1)
    expected = shape.window_channels if op.variant & TRANSPOSED else shape.pixel_channels
    if min(given, expected) >= 0 and given != expected:
        return pc_op_invalid(op, "the filter is for %lld channels, not %lld", <long long>expected, <long long>given)
    notes.output.dims[notes.channel_axis] = shape.pixel_channels if op.variant & TRANSPOSED else shape.window_channels
    return 0


cdef int size_axes(pc_op* op, Notes* notes, int axes) noexcept nogil:
    cdef const PassAttrs* attrs = <const PassAttrs*>op.attrs
    cdef Sliding sliding = Sliding(axes, &attrs.strides, &attrs.paddings, &attrs.dilations, NULL, NULL,
                                   <int>attrs.padding_algorithm.i, False, -INT32_MAX, 1)
    cdef pck_window_axis* axis
    cdef int index, first = 2 if notes.channel_axis == 1 else 1
    if op.variant & TRANSPOSED:
        sliding.output_size, sliding.output_padding = &attrs.output_size, &attrs.output_padding
    notes.shape.axes[0] = pck_window_axis(1, 1, 1, 1, 1, 0)
    for index in range(axes):
        axis = &notes.shape.axes[3 - axes + index]
        axis.input, axis.kernel = notes.output.dims[first + index], pc_op_input(op, FILTER).dims[2 + index]
        if measure_axis(op.error, &sliding, index, axis):
            return PC_FAILED
        notes.output.dims[first + index] = axis.output
        if op.variant & TRANSPOSED:
            axis.input, axis.output = axis.output, axis.input
    return 0


cdef int measure(pc_op* op, Notes* notes) noexcept nogil:
    cdef const pc_tensor* x = pc_op_input(op, INPUT)
    cdef const pc_tensor* filter = pc_op_input(op, FILTER)
    cdef int axes = 3 if op.variant & VOLUME else 2
    if x.rank != axes + 2 or filter.rank != axes + 2:
        return pc_op_invalid(op, "the input and the filter must have %d dims", axes + 2)
    if check_operand(op, filter, "the filter", x.dtype, -1):
        return PC_FAILED
    if pc_tensor_numel(filter) == 0:
        return pc_op_invalid(op, "the filter is empty")
    notes.channel_axis = axes + 1 if (<const PassAttrs*>op.attrs).data_format.i >= FIRST_CHANNELS_LAST_FORMAT else 1
    notes.shape.batch, notes.shape.dtype = x.dims[0], x.dtype
    pc_tensor_describe(&notes.output, x.dtype, x.rank, x.dims)
    return size_channels(op, notes) or size_axes(op, notes, axes)


cdef int forward_infer(pc_op* op) noexcept nogil:
    cdef Notes* notes = <Notes*>op.notes
    if measure(op, notes):
        return PC_FAILED
    pc_tensor_describe(pc_op_output(op, 0), notes.output.dtype, notes.output.rank, notes.output.dims)
    return 0


cdef int check_output_gradient(pc_op* op, const pc_tensor* grad, const pc_tensor* output) noexcept nogil:
    cdef int axis
    if grad.rank != output.rank:
        return pc_op_invalid(op, "Output@GRAD must have %d dims, not %d", output.rank, grad.rank)
    for axis in range(grad.rank):
        if min(grad.dims[axis], output.dims[axis]) >= 0 and grad.dims[axis] != output.dims[axis]:
            return pc_op_invalid(op, "dim %d of Output@GRAD must be %lld, not %lld", axis, <long long>output.dims[axis],
                                 <long long>grad.dims[axis])
    return check_operand(op, grad, "Output@GRAD", output.dtype, -1)


cdef inline bint prefers_channels_last(const pc_op* op, const pc_tensor* image) noexcept nogil:
    if op.building or op.variant & VOLUME or image.dtype != PC_FP32 or (<const Notes*>op.notes).channel_axis != 1:
        return False
    return has_two_layouts(image)


cdef int gradient_infer(pc_op* op) noexcept nogil:
    cdef Notes* notes = <Notes*>op.notes
    cdef const pc_tensor* source
    cdef int slot
    if measure(op, notes) or check_output_gradient(op, pc_op_input(op, OUTPUT_GRAD), &notes.output):
        return PC_FAILED
    if check_operand(op, pc_op_input(op, BIAS), "Bias", notes.output.dtype, notes.output.dims[notes.channel_axis]):
        return PC_FAILED
    pc_tensor_describe(pc_op_output(op, BIAS), notes.output.dtype, 1, &notes.output.dims[notes.channel_axis])
    for slot in range(BIAS + 1):
        source = pc_op_input(op, slot)
        if source != NULL:
            pc_tensor_describe(pc_op_output(op, slot), source.dtype, source.rank, source.dims)
    if prefers_channels_last(op, pc_op_input(op, INPUT)):
        pc_op_output(op, INPUT).layout = PC_CHANNELS_LAST
    return 0


cdef void fill_packed(void* memory, const void* argument) noexcept nogil:
    cdef const Packing* packing = <const Packing*>argument
    pck_pass_pack(packing.cpu, packing.conv_pass, memory, <const float*>packing.filter.data)


cdef const void* pack_filter(pc_op* op, const pck_conv_pass* conv_pass, pc_tensor* filter) noexcept nogil:
    # NULL on failure. A filter that has a gradient is about to change, so its packed form is not kept.
    cdef Packing packing = Packing(op.cpu, conv_pass, filter)
    cdef const pc_tensor* source = filter
    cdef const float* packed
    cdef int64_t offset = pck_pass_filter_offset(conv_pass)
    if op.variant & GRADIENT:
        packed = <const float*>pc_op_scratch(op, conv_pass.packed_bytes, 1)
        if packed != NULL:
            fill_packed(<void*>packed, &packing)
        return packed
    packed = <const float*>pc_op_derived(op, &source, 1, pck_conv_packing(&conv_pass.conv), conv_pass.packed_bytes,
                                         fill_packed, &packing)
    if packed != NULL and offset:
        stow_filter(op, filter, &conv_pass.conv, packed + offset, packed)
    return packed


cdef int run_pass(pc_op* op, int result, const pc_tensor* pixels, const pc_tensor* windows, pc_tensor* filter,
                  bint allows_winograd) noexcept nogil:
    cdef Notes* notes = <Notes*>op.notes
    cdef const void* weights = filter.data
    cdef int index
    notes.shape.pixels_last = notes.channel_axis != 1 or pixels.layout == PC_CHANNELS_LAST
    notes.shape.windows_last = notes.channel_axis != 1 or windows.layout == PC_CHANNELS_LAST
    cdef pck_conv_pass conv_pass = pck_plan_pass(op.cpu, &notes.shape, result, allows_winograd)
    for index in range(PCK_PASS_SCRATCHES):
        conv_pass.scratch[index] = pc_op_scratch(op, conv_pass.scratch_bytes[index], 1)
        if conv_pass.scratch[index] == NULL:
            return PC_FAILED
    if conv_pass.packed_bytes:
        weights = pack_filter(op, &conv_pass, filter)
    if weights == NULL:
        return PC_FAILED
    if pck_run_pass(op.cpu, &conv_pass, pixels.data, windows.data, <void*>weights):
        return 0
    return run_pass(op, result, pixels, windows, filter, False)


cdef int compute(pc_op* op, pc_tensor* target, pc_tensor* x, pc_tensor* y, pc_tensor* filter) noexcept nogil:
    """Computes one of three tensors, which are shaped like the forward op's input, output and filter."""
    cdef pc_tensor* pixels = y if op.variant & TRANSPOSED else x
    cdef pc_tensor* windows = x if op.variant & TRANSPOSED else y
    if pc_op_alloc(op, target):
        return PC_FAILED
    if pc_tensor_numel(x) == 0 or pc_tensor_numel(y) == 0:
        memset(target.data, 0, pc_tensor_numel(target) * pc_dtype_size(target.dtype))
        return 0
    cdef int result = PCK_TO_PIXELS if target == pixels else PCK_TO_WINDOWS if target == windows else PCK_TO_FILTER
    return run_pass(op, result, pixels, windows, filter, (<const PassAttrs*>op.attrs).allows_winograd.i)


cdef int forward_run(pc_op* op) noexcept nogil:
    return compute(op, pc_op_output(op, 0), pc_op_input(op, INPUT), pc_op_output(op, 0), pc_op_input(op, FILTER))


cdef int gradient_run(pc_op* op) noexcept nogil:
    cdef int channel_axis = (<const Notes*>op.notes).channel_axis
    cdef pc_tensor* x = pc_op_input(op, INPUT)
    cdef pc_tensor* filter = pc_op_input(op, FILTER)
    cdef pc_tensor* grad = pc_op_input(op, OUTPUT_GRAD)
    cdef pc_tensor* result
    # Passes take either layout, but both of them read `grad`. The filter comes last, since it may be another input too.
    if pc_op_as_layout(op, grad, PC_CHANNELS_LAST if prefers_channels_last(op, grad) else PC_ROW_MAJOR):
        return PC_FAILED
    if (channel_axis != 1 and pc_op_as_layout(op, x, PC_ROW_MAJOR)) or pc_op_as_layout(op, filter, PC_ROW_MAJOR):
        return PC_FAILED
    result = pc_op_output(op, INPUT)
    if pc_op_wants(op, INPUT, 0) and compute(op, result, result, grad, filter):
        return PC_FAILED
    result = pc_op_output(op, FILTER)
    if pc_op_wants(op, FILTER, 0) and compute(op, result, x, grad, result):
        return PC_FAILED
    result = pc_op_output(op, BIAS)
    if not pc_op_wants(op, BIAS, 0):
        return 0
    cdef unsigned other_axes = (1u << grad.rank) - 1 - (1u << channel_axis)
    return pc_op_alloc(op, result) or reduce_into(op, PCK_SUM, result, grad, other_axes)


cdef define_convolution(str type, int variant):
    attrs = {WINOGRAD: False, **conv_attrs(3 if variant & VOLUME else 2, variant & TRANSPOSED != 0)}
    if variant & VOLUME:
        define_op(type, inputs="Input Filter", outputs="Output", attrs=attrs, dtypes=FLOATS, only=ONLY,
                  gradient=f"{type}_grad", kernel=native_kernel(forward_infer, forward_run, variant))
    define_op(f"{type}_grad", inputs="Input Filter Bias? Output@GRAD", outputs="Input@GRAD? Filter@GRAD? Bias@GRAD?",
              attrs=attrs, dtypes=FLOATS, only=ONLY, channels_last=True,
              kernel=native_kernel(gradient_infer, gradient_run, variant | GRADIENT))


for _type, _variant in (("conv2d", 0), ("depthwise_conv2d", 0), ("conv3d", VOLUME)):
    define_convolution(_type, _variant)
    define_convolution(f"{_type}_transpose", _variant | TRANSPOSED)
