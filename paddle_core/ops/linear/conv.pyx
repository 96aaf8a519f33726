"""2-D convolutions, plain and transposed, and the fused forms that rewrites make of them."""
from libc.stdint cimport INT32_MAX, int64_t

from paddle_core.core.kernel cimport native_kernel
from paddle_core.core.op cimport (
    PC_UNKNOWN, pc_attr, pc_op, pc_op_alloc, pc_op_as_layout, pc_op_input, pc_op_input_at, pc_op_invalid, pc_op_output,
    pc_op_scratch, pc_tensor_describe,
)
from paddle_core.core.structs cimport (
    PC_FAILED,
    PC_FP32,
    PC_ROW_MAJOR,
    pc_dtype_name,
    pc_error,
    pc_tensor,
    pc_tensor_numel,
)
from paddle_core.core.variable cimport raise_error
from paddle_core.kernels.conv cimport (
    PCK_CONV_PATCHES,
    PCK_CONV_PLANAR,
    PCK_CONV_POINTWISE,
    PCK_CONV_TRANSPOSED,
    pck_conv,
    pck_conv_adds_in_place,
    pck_conv_choose,
    pck_conv_f64,
    pck_conv_layer,
    pck_conv_run,
    pck_conv_scratch_bytes,
    pck_joined_conv_run,
    pck_joined_conv_scratch_bytes,
    pck_pointwise_conv,
    pck_separable_run,
    pck_separable_scratch_bytes,
)
from paddle_core.kernels.precision cimport pck_take_bfloat16
from paddle_core.kernels.window cimport pck_window_axis
from paddle_core.ops.geometry cimport Sliding, fits_int32, measure_axis
from paddle_core.kernels.gemm cimport PCK_ACT_CLAMP, PCK_ACT_NONE, PCK_ACT_RELU
from paddle_core.ops.linear.images cimport (
    JoinedInput, describe_channels_last, has_two_layouts, joined_check, joined_ready, put_channels_last,
)
from paddle_core.ops.linear.layers cimport Layers, fill_layers, layer_floats, layers_pack, layers_ready
from paddle_core.ops.linear.stages cimport (
    ACTIVATION, ADD, ADDEND_SLOT, OPERANDS_SLOT, Stage, Stages, alloc_result, stages_as_attr, stages_check,
)
from paddle_core.ops.notes cimport assert_fits_in_notes
from paddle_core.ops.services cimport op_restore

from paddle_core.core.op_attrs import floats, ints
from paddle_core.core.registry import FLOATS, define_op
from paddle_core.ops.linear.conv_attrs import (
    ACTIVATION_ATTRS, DATA_FORMATS, ONLY_WITH_ACTIVATION, PADDING_ALGORITHM, WINOGRAD, conv_attrs, settle_activation,
)

cdef int FIRST_CHANNELS_LAST_FORMAT = DATA_FORMATS.index("NHWC")


cdef enum:  # bits of op.variant
    TRANSPOSED = 1
    FUSED = 2
    SEPARABLE = 4  # a second filter, pointwise, follows the first
    JOINED = 8  # the input comes in pieces, with stages of its own


cdef enum:
    MAX_LIST = 6  # a pair of paddings for each of three axes


cdef struct ConvAttrs:
    pc_attr strides
    pc_attr paddings
    pc_attr dilations
    pc_attr groups
    pc_attr padding_algorithm
    pc_attr data_format
    pc_attr fuse_activation  # none, relu or relu6
    pc_attr fuse_alpha
    pc_attr fuse_relu
    pc_attr allows_winograd  # `@winograd`
    pc_attr output_padding  # these two are there if the op is transposed or fused
    pc_attr output_size
    pc_attr stages
    pc_attr pointwise_stages
    pc_attr input_stages
    pc_attr window  # over which the input is averaged, if not empty


cdef struct Notes:
    Layers all
    JoinedInput joined
    bint is_nhwc
    Stage own_stages[2]


assert_fits_in_notes(sizeof(Layers))
assert_fits_in_notes(sizeof(Notes))


cdef Sliding sliding_of(int axes, const ConvAttrs* attrs, bint transposed) noexcept nogil:
    cdef Sliding sliding = Sliding(axes, &attrs.strides, &attrs.paddings, &attrs.dilations, NULL, NULL,
                                   <int>attrs.padding_algorithm.i, False, -INT32_MAX, 1)
    if transposed:
        sliding.output_size, sliding.output_padding = &attrs.output_size, &attrs.output_padding
    return sliding


cdef int fill_list(pc_attr* attr, int64_t* storage, values) except -1:
    """A list too long to store is refused for its length before it is read."""
    attr.ints, attr.count = storage, len(values)
    for index, value in enumerate(values[:<int>MAX_LIST]):
        storage[index] = PC_UNKNOWN if value is None else value
    return 0


def measure_windows(sizes, kernel, strides, paddings, bint transposed, dilations=None, padding_algorithm="EXPLICIT",
                    output_size=(), output_padding=()):
    """The fields of a pck_window_axis for each of up to three axes."""
    cdef ConvAttrs attrs
    cdef int64_t storage[5][MAX_LIST]
    cdef pck_window_axis axis
    cdef pc_error error
    assert 2 * len(sizes) <= MAX_LIST
    fill_list(&attrs.strides, storage[0], strides)
    fill_list(&attrs.paddings, storage[1], paddings)
    fill_list(&attrs.dilations, storage[2], [1] * len(sizes) if dilations is None else dilations)
    fill_list(&attrs.output_size, storage[3], output_size)
    fill_list(&attrs.output_padding, storage[4], output_padding)
    attrs.padding_algorithm.i = PADDING_ALGORITHM.choices.index(padding_algorithm)
    cdef Sliding sliding = sliding_of(len(sizes), &attrs, transposed)
    axes = []
    for index in range(len(sizes)):
        axis.input, axis.kernel = sizes[index], kernel[index]
        if measure_axis(&error, &sliding, index, &axis):
            raise_error(&error)
        axes.append((axis.input, axis.output, axis.kernel, axis.stride, axis.dilation, axis.padding))
    return axes


cdef int size_channels(pc_op* op, pck_conv* conv, const pc_tensor* filter) noexcept nogil:
    cdef int64_t expected, split = filter.dims[0]
    if not fits_int32(conv.groups, 1) or filter.dims[1] > INT32_MAX:
        return pc_op_invalid(op, "groups must be a positive 32-bit number, not %lld", <long long>conv.groups)
    cdef int64_t joined = filter.dims[1] * conv.groups if filter.dims[1] >= 0 else -1
    expected, conv.outputs = (split, joined) if conv.transposed else (joined, split)
    if expected >= 0 and conv.inputs >= 0 and conv.inputs != expected:
        return pc_op_invalid(op, "the input has %lld channels, but the filter is for %lld", <long long>conv.inputs,
                             <long long>expected)
    if split >= 0 and split % conv.groups:
        return pc_op_invalid(op, "%lld channels cannot be split into %lld groups", <long long>split,
                             <long long>conv.groups)
    return 0


cdef int check_filter(pc_op* op, const pc_tensor* filter) noexcept nogil:
    cdef int dtype = pc_op_input(op, 0).dtype
    if filter.rank != 4 or pc_tensor_numel(filter) == 0:
        return pc_op_invalid(op, "the filter must have 4 dims, none of them 0")
    if filter.dtype != dtype:
        return pc_op_invalid(op, "the input is %s, but the filter is %s", pc_dtype_name(dtype),
                             pc_dtype_name(filter.dtype))
    return 0


cdef void describe_result(pc_op* op, const pck_conv* conv, bint is_nhwc) noexcept nogil:
    cdef int64_t[4] nchw = [conv.batch, conv.outputs, conv.y.output, conv.x.output]
    cdef int64_t[4] nhwc = [conv.batch, conv.y.output, conv.x.output, conv.outputs]
    cdef pc_tensor* result = pc_op_output(op, 0)
    pc_tensor_describe(result, pc_op_input(op, 0).dtype, 4, &nhwc[0] if is_nhwc else &nchw[0])
    if result.dtype == PC_FP32 and not op.building:
        describe_channels_last(result, is_nhwc)


cdef inline bint has_one_tap(const pc_tensor* filter) noexcept nogil:
    return filter.dims[2] == 1 and filter.dims[3] == 1


cdef int add_pointwise_layer(pc_op* op, Notes* notes) noexcept nogil:
    cdef const pc_tensor* filter = pc_op_input_at(op, 1, 1)
    cdef pck_conv* first = &notes.all.layers[0].conv
    cdef pck_conv* conv = &notes.all.layers[1].conv
    if check_filter(op, filter):
        return PC_FAILED
    conv[0] = pck_pointwise_conv(first.batch, first.outputs, filter.dims[0], first.y.output, first.x.output)
    if not (1 < first.groups == first.inputs == first.outputs and has_one_tap(filter)):
        return pc_op_invalid(op, "the filters are not a depthwise and a pointwise one")
    if size_channels(op, conv, filter):
        return PC_FAILED
    notes.all.count = 2
    describe_result(op, conv, notes.is_nhwc)
    return stages_check(&notes.all.stages[1], op, &(<const ConvAttrs*>op.attrs).pointwise_stages,
                        notes.all.stages[0].operands, pc_op_output(op, 0), 3 if notes.is_nhwc else 1)


cdef const pc_attr* own_stages(pc_op* op, pc_attr* codes, int channel_axis) noexcept nogil:
    """The bias and activation that oneDNN's passes leave in a convolution, or NULL."""
    cdef const ConvAttrs* attrs = <const ConvAttrs*>op.attrs
    cdef Notes* notes = <Notes*>op.notes
    cdef bint has_bias = pc_op_input(op, OPERANDS_SLOT) != NULL, has_activation = attrs.fuse_activation.i != 0
    cdef int activation = PCK_ACT_RELU if attrs.fuse_activation.i == 1 else PCK_ACT_CLAMP
    notes.own_stages[0] = Stage(<int>ADD, <int>PCK_ACT_NONE, channel_axis, 0, 0)
    notes.own_stages[1] = Stage(<int>ACTIVATION, activation, 0, 0, attrs.fuse_alpha.f)
    stages_as_attr(codes, &notes.own_stages[0 if has_bias else 1], has_bias + has_activation)
    return codes if codes.count and not op.building else NULL


cdef int conv_infer(pc_op* op) noexcept nogil:
    cdef const ConvAttrs* attrs = <const ConvAttrs*>op.attrs
    cdef const pc_tensor* x = pc_op_input(op, 0)
    cdef const pc_tensor* filter = pc_op_input(op, 1)
    cdef Notes* notes = <Notes*>op.notes
    cdef pck_conv* conv = &notes.all.layers[0].conv
    cdef int first_operand = 0
    notes.all.count, notes.is_nhwc = 1, attrs.data_format.i >= FIRST_CHANNELS_LAST_FORMAT
    if op.variant & JOINED:
        if joined_check(&notes.joined, op, &attrs.input_stages, &attrs.window, notes.is_nhwc):
            return PC_FAILED
        x, first_operand = &notes.joined.shape, notes.joined.stages.operands
    if x.rank != 4:
        return pc_op_invalid(op, "the input must have 4 dims, not %d", <int>x.rank)
    cdef int channel_axis = 3 if notes.is_nhwc else 1, y_axis = 1 if notes.is_nhwc else 2
    conv.batch, conv.inputs, conv.groups = x.dims[0], x.dims[channel_axis], attrs.groups.i
    conv.transposed = op.variant & TRANSPOSED
    if check_filter(op, filter) or size_channels(op, conv, filter):
        return PC_FAILED
    if op.variant & JOINED and attrs.window.count and not has_one_tap(filter):
        return pc_op_invalid(op, "only a pointwise convolution can follow the average instead of preceding it")
    cdef Sliding sliding = sliding_of(2, attrs, conv.transposed)
    conv.y.input, conv.x.input = x.dims[y_axis], x.dims[y_axis + 1]
    conv.y.kernel, conv.x.kernel = filter.dims[2], filter.dims[3]
    if measure_axis(op.error, &sliding, 0, &conv.y) or measure_axis(op.error, &sliding, 1, &conv.x):
        return PC_FAILED
    describe_result(op, conv, notes.is_nhwc)
    cdef pc_attr own
    cdef const pc_attr* codes = &attrs.stages if op.variant & FUSED else own_stages(op, &own, channel_axis)
    if stages_check(&notes.all.stages[0], op, codes, first_operand, pc_op_output(op, 0), channel_axis):
        return PC_FAILED
    return add_pointwise_layer(op, notes) if op.variant & SEPARABLE else 0


cdef int run_float64(pc_op* op) noexcept nogil:
    cdef const Notes* notes = <const Notes*>op.notes
    cdef pc_tensor* x = pc_op_input(op, 0)
    cdef pc_tensor* filter = pc_op_input(op, 1)
    cdef pc_tensor* result = pc_op_output(op, 0)
    if pc_op_as_layout(op, x, PC_ROW_MAJOR) or pc_op_as_layout(op, filter, PC_ROW_MAJOR) or pc_op_alloc(op, result):
        return PC_FAILED
    pck_conv_f64(op.cpu, &notes.all.layers[0].conv, notes.is_nhwc, <double*>result.data, <const double*>x.data,
                 <const double*>filter.data)
    return 0


cdef int64_t scratch_bytes(const pc_op* op, const Notes* notes) noexcept nogil:
    cdef const pck_conv* first = &notes.all.layers[0].conv
    if op.variant & SEPARABLE:
        return pck_separable_scratch_bytes(op.cpu, first, &notes.all.layers[1].conv)
    if op.variant & JOINED:
        return pck_joined_conv_scratch_bytes(op.cpu, first, &notes.joined.image)
    return pck_conv_scratch_bytes(op.cpu, first)


cdef int run_layers(pc_op* op) noexcept nogil:
    cdef const Notes* notes = <const Notes*>op.notes
    cdef const pck_conv_layer* layers = notes.all.layers
    cdef const float* x = <const float*>pc_op_input(op, 0).data
    cdef float* result = <float*>pc_op_output(op, 0).data
    cdef int64_t size = scratch_bytes(op, notes)
    cdef void* scratch = pc_op_scratch(op, size, 1) if size else NULL
    cdef bint stands = True
    if size and scratch == NULL:
        return PC_FAILED
    if op.variant & SEPARABLE:
        pck_separable_run(op.cpu, &layers[0], &layers[1], result, x, scratch)
    elif op.variant & JOINED:
        stands = pck_joined_conv_run(op.cpu, layers, result, &notes.joined.image, scratch)
    else:
        stands = pck_conv_run(op.cpu, layers, result, x, scratch)
    return 0 if stands else run_without_winograd(op)


cdef int run_without_winograd(pc_op* op) noexcept nogil:
    """For input that is not finite. That is rare, so the filter is packed again and not kept."""
    cdef Layers* layers = <Layers*>op.notes
    pck_conv_choose(&layers.layers[0].conv, False, False)
    cdef float* packed = <float*>pc_op_scratch(op, layer_floats(op, 0), sizeof(float))
    if packed == NULL or op_restore(op, pc_op_input(op, 1)):
        return PC_FAILED
    fill_layers(packed, op)
    layers_ready(op, packed)
    return run_layers(op)


cdef void choose_number_type(pc_op* op, const pck_conv* last) noexcept nogil:
    # Only the methods that are one matrix product take bfloat16. Winograd's saves more work than bfloat16 would.
    cdef int64_t inputs = last.inputs // last.groups, outputs = last.outputs // last.groups
    if last.y.input == 1 and last.x.input == 1:
        return  # after a global pool there is little work, and an error would reach a whole channel
    if last.method == PCK_CONV_POINTWISE or last.method == PCK_CONV_PATCHES:
        pck_take_bfloat16(op.cpu, inputs * last.y.kernel * last.x.kernel, outputs)
    elif last.method == PCK_CONV_TRANSPOSED:
        pck_take_bfloat16(op.cpu, inputs, outputs * last.x.kernel)


cdef int conv_run(pc_op* op) noexcept nogil:
    cdef Notes* notes = <Notes*>op.notes
    cdef pck_conv* conv = &notes.all.layers[0].conv
    cdef const Stages* last_stages = &notes.all.stages[notes.all.count - 1]
    cdef pc_tensor* x = pc_op_input(op, 0)
    cdef pc_tensor* result = pc_op_output(op, 0)
    cdef pc_tensor* addend = pc_op_input(op, ADDEND_SLOT) if last_stages.has_addend else NULL
    if pc_tensor_numel(result) == 0:
        return pc_op_alloc(op, result)
    if x.dtype != PC_FP32:
        return run_float64(op)

    cdef bint is_planar = not notes.is_nhwc and x != addend and (x.layout == PC_ROW_MAJOR or not has_two_layouts(x))
    cdef bint is_joined = op.variant & JOINED
    pck_conv_choose(conv, is_planar and not is_joined, (<const ConvAttrs*>op.attrs).allows_winograd.i)
    choose_number_type(op, &notes.all.layers[notes.all.count - 1].conv)
    cdef const float* packed = layers_pack(op)
    if packed == NULL or (addend != NULL and put_channels_last(op, addend, notes.is_nhwc)):
        return PC_FAILED
    if is_joined and joined_ready(&notes.joined, op):
        return PC_FAILED
    if conv.method != PCK_CONV_PLANAR and put_channels_last(op, x, notes.is_nhwc):
        return PC_FAILED
    layers_ready(op, packed)
    cdef bint in_place = not is_joined and pck_conv_adds_in_place(&notes.all.layers[notes.all.count - 1].conv)
    return alloc_result(last_stages, result, in_place) or run_layers(op)


cdef define_conv(str type, int variant):
    attrs = {**conv_attrs(2), **ACTIVATION_ATTRS, WINOGRAD: False, **conv_attrs(2, variant != 0)}
    if variant & FUSED:
        attrs.update(stages=floats(), pointwise_stages=floats(), input_stages=floats(), window=ints())
        options = {"inputs": "Input+ Filter+ Operands* Addend?", "internal": True, "keeps_rows": True}
    else:
        options = {"inputs": "Input Filter Bias?", "only": ONLY_WITH_ACTIVATION, "gradient": f"{type}_grad"}
        options["normalize"] = settle_activation
    define_op(type, outputs="Output", attrs=attrs, dtypes=FLOATS, channels_last=True,
              kernel=native_kernel(conv_infer, conv_run, variant), **options)


define_conv("conv2d", 0)
define_conv("depthwise_conv2d", 0)
define_conv("conv2d_transpose", TRANSPOSED)
define_conv("depthwise_conv2d_transpose", TRANSPOSED)
define_conv("fused.conv", FUSED)
define_conv("fused.conv_transpose", FUSED | TRANSPOSED)
define_conv("fused.separable_conv", FUSED | SEPARABLE)
define_conv("fused.joined_conv", FUSED | JOINED)
