# Part of int8.pyx: convolutions and products whose weights are levels. The epilogue's first stage has their steps.

cdef struct ConvAttrs:
    pc_attr stages
    pc_attr channel_axis
    pc_attr strides
    pc_attr paddings
    pc_attr dilations
    pc_attr groups
    pc_attr padding_algorithm


cdef struct ProductAttrs:
    pc_attr stages
    pc_attr row_dims  # how many dims of X make its rows, or -1 for all but the last
    pc_attr transposes_weights


cdef struct LayerNotes:
    Result result
    pck_int8_layer layer
    int input_layout


assert_fits_in_notes(sizeof(LayerNotes))


cdef int check_factors(pc_op* op, int weights_rank) noexcept nogil:
    cdef const pc_tensor* weights = pc_op_input(op, WEIGHTS_SLOT)
    if weights == NULL or weights.rank != weights_rank or pc_tensor_numel(weights) <= 0:
        return pc_op_invalid(op, "the weights must have %d dims, none of them 0", weights_rank)
    if weights.dtype not in (PC_INT8, PC_FP32):
        return pc_op_invalid(op, "the weights must be int8 or float32")
    return check_operand(op, 0, GRID_SLOT, &(<LayerNotes*>op.notes).layer.input)


cdef int describe_layer(pc_op* op, const pc_attr* stages, int channel_axis) noexcept nogil:
    cdef LayerNotes* notes = <LayerNotes*>op.notes
    cdef const pck_operand* x = &notes.layer.input
    if describe_results(op, stages, channel_axis):
        return PC_FAILED
    if x.dtype != PC_FP32:
        notes.result.gain = x.grid.multiplier / x.grid.divisor
        if pc_tensor_numel(pc_op_input(op, WEIGHTS_SLOT)) // notes.layer.outputs > PCK_MOST_INT8_TERMS:
            return pc_op_invalid(op, "a sum might not fit int32")
    return 0


cdef int conv_infer(pc_op* op) noexcept nogil:
    cdef const ConvAttrs* attrs = <const ConvAttrs*>op.attrs
    cdef LayerNotes* notes = <LayerNotes*>op.notes
    cdef pck_int8_layer* layer = &notes.layer
    cdef const pc_tensor* x = pc_op_input(op, 0)
    cdef const pc_tensor* weights = pc_op_input(op, WEIGHTS_SLOT)
    cdef int channel_axis = 1 if attrs.channel_axis.i == 1 else 3, y_axis = 2 if channel_axis == 1 else 1
    if check_factors(op, 4):
        return PC_FAILED
    if x.rank != 4 or not fits_int32(attrs.groups.i, 1):
        return pc_op_invalid(op, "the input must have 4 dims, and groups be positive")
    layer.batch, layer.inputs, layer.groups = x.dims[0], x.dims[channel_axis], attrs.groups.i
    layer.outputs = weights.dims[0]
    if layer.inputs % layer.groups or layer.inputs // layer.groups != weights.dims[1] or layer.outputs % layer.groups:
        return pc_op_invalid(op, "the channels do not suit the filter and its groups")
    cdef Sliding sliding = Sliding(2, &attrs.strides, &attrs.paddings, &attrs.dilations, NULL, NULL,
                                   <int>attrs.padding_algorithm.i, False, -INT32_MAX, 1)
    layer.y.input, layer.x.input = x.dims[y_axis], x.dims[y_axis + 1]
    layer.y.kernel, layer.x.kernel = weights.dims[2], weights.dims[3]
    if measure_axis(op.error, &sliding, 0, &layer.y) or measure_axis(op.error, &sliding, 1, &layer.x):
        return PC_FAILED
    layer.input_stride, layer.output_stride = pc_dims_product(weights.dims, 2, 4), pc_dims_product(weights.dims, 1, 4)
    notes.input_layout = channels_last_layout(x, channel_axis)
    describe_image(&notes.result.spec, channel_axis, layer.batch, layer.outputs, layer.y.output, layer.x.output)
    return describe_layer(op, &attrs.stages, channel_axis)


cdef int product_infer(pc_op* op) noexcept nogil:
    cdef const ProductAttrs* attrs = <const ProductAttrs*>op.attrs
    cdef LayerNotes* notes = <LayerNotes*>op.notes
    cdef pck_int8_layer* layer = &notes.layer
    cdef const pc_tensor* x = pc_op_input(op, 0)
    cdef const pc_tensor* weights = pc_op_input(op, WEIGHTS_SLOT)
    cdef bint transposes = attrs.transposes_weights.i
    cdef int64_t row_dims = x.rank - 1 if attrs.row_dims.i == -1 else attrs.row_dims.i
    if check_factors(op, 2):
        return PC_FAILED
    layer.inputs, layer.outputs = weights.dims[transposes], weights.dims[1 - transposes]
    if not 0 <= row_dims < x.rank or pc_dims_product(x.dims, <int>row_dims, x.rank) != layer.inputs:
        return pc_op_invalid(op, "the columns of X are not the rows of the weights")
    cdef int64_t rows = pc_dims_product(x.dims, 0, <int>row_dims)
    layer.batch, layer.groups = 1, 1
    layer.y, layer.x = pck_window_axis(1, 1, 1, 1, 1, 0), pck_window_axis(rows, rows, 1, 1, 1, 0)
    layer.input_stride = 1 if transposes else layer.outputs
    layer.output_stride = layer.inputs if transposes else 1
    notes.input_layout = PC_ROW_MAJOR
    pc_tensor_describe(&notes.result.spec, PC_FP32, <int>row_dims + 1, x.dims)
    notes.result.spec.dims[row_dims] = layer.outputs
    return describe_layer(op, &attrs.stages, <int>row_dims)


cdef void pack_weights(void* memory, const void* argument) noexcept nogil:
    cdef pc_op* op = <pc_op*>argument
    cdef pck_int8_layer* layer = &(<LayerNotes*>op.notes).layer
    layer.weights, layer.weights_dtype = pc_op_input(op, WEIGHTS_SLOT).data, pc_op_input(op, WEIGHTS_SLOT).dtype
    pck_int8_pack(op.cpu, layer, memory)


cdef const void* packed_weights(pc_op* op, bint allows_winograd) noexcept nogil:
    cdef pck_int8_layer* layer = &(<LayerNotes*>op.notes).layer
    cdef const pc_tensor* weights = pc_op_input(op, WEIGHTS_SLOT)
    pck_int8_choose(layer, allows_winograd)
    return pc_op_derived(op, &weights, 1, pck_int8_packing(layer), pck_int8_packed_bytes(layer), pack_weights, op)


cdef int layer_run(pc_op* op) noexcept nogil:
    cdef LayerNotes* notes = <LayerNotes*>op.notes
    cdef pck_int8_layer* layer = &notes.layer
    cdef pc_tensor* x = pc_op_input(op, 0)
    if pc_tensor_numel(&notes.result.spec) == 0:
        return ready_results(op)
    if arrange(op, pc_op_input(op, WEIGHTS_SLOT), PC_ROW_MAJOR) or arrange(op, x, notes.input_layout):
        return PC_FAILED
    if ready_results(op):
        return PC_FAILED
    layer.kernel, layer.input.data = pck_find_int8_kernel(op.cpu), x.data
    cdef const void* packed = packed_weights(op, True)
    if packed != NULL and not pck_int8_is_exact(layer, packed):
        packed = packed_weights(op, False)
    if packed == NULL:
        return PC_FAILED
    if not pck_int8_weights_fit(packed):
        return pc_op_unsupported(op, "the weights are not whole numbers of one byte")
    cdef void* scratch = pc_op_scratch(op, pck_int8_scratch_bytes(op.cpu, layer), 1)
    if scratch == NULL:
        return PC_FAILED
    pck_int8_run(op.cpu, layer, packed, &notes.result.finish, scratch)
    return check_results(op)


for name in ("int8.conv", "fused.weight_only_conv"):
    define_op(name, kernel=native_kernel(conv_infer, layer_run, 0), **OPTIONS, attrs={
        "stages": floats(), "channel_axis": 1, "strides": ints(), "paddings": ints(), "dilations": ints(), "groups": 1,
        "padding_algorithm": PADDING_ALGORITHM,
    })
for name in ("int8.matmul", "fused.weight_only_matmul"):
    define_op(name, kernel=native_kernel(product_infer, layer_run, 0), **OPTIONS,
              attrs={"stages": floats(), "row_dims": -1, "transposes_weights": False})
