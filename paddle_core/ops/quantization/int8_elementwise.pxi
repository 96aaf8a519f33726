# Part of int8.pyx: quantising, dequantising, and an epilogue of levels.

cdef struct ElementwiseAttrs:
    pc_attr stages
    pc_attr channel_axis


cdef struct ElementwiseNotes:
    Result result
    pck_operand source


assert_fits_in_notes(sizeof(ElementwiseNotes))


cdef int elementwise_infer(pc_op* op) noexcept nogil:
    cdef const ElementwiseAttrs* attrs = <const ElementwiseAttrs*>op.attrs
    cdef ElementwiseNotes* notes = <ElementwiseNotes*>op.notes
    cdef const pc_tensor* x = pc_op_input(op, 0)
    cdef pc_tensor* spec = &notes.result.spec
    cdef int channel_axis = max(x.rank - 1, 0)
    spec.dims[0] = 1  # the channels of a scalar
    pc_tensor_describe_like(spec, x)
    spec.dtype = PC_FP32
    if pc_op_input_count(op, OPERANDS_SLOT):  # without them, all channels are treated alike
        if attrs.channel_axis.i == 1:
            if x.rank != 4:
                return pc_op_invalid(op, "only an image has its channels first")
            channel_axis = 1
        spec.layout = channels_last_layout(x, channel_axis)
    if check_operand(op, 0, GRID_SLOT, &notes.source):
        return PC_FAILED
    return describe_results(op, &attrs.stages, channel_axis)


cdef void choose_level_type(pc_op* op) noexcept nogil:
    """For floats that are levels already: oneDNN's files do not say whether those have a sign."""
    cdef const pc_tensor* x = pc_op_input(op, 0)
    cdef pck_grid* grid = &(<Result*>op.notes).finish.grid
    cdef int dtype = pck_byte_type_for(<const float*>x.data, pc_tensor_numel(x))
    pc_op_output(op, LEVELS_SLOT).dtype = dtype
    grid.lowest, grid.highest = lowest_level(dtype), lowest_level(dtype) + UINT8_MAX


cdef int elementwise_run(pc_op* op) noexcept nogil:
    cdef ElementwiseNotes* notes = <ElementwiseNotes*>op.notes
    cdef pck_requantization* finish = &notes.result.finish
    cdef pc_tensor* x = pc_op_input(op, 0)
    if keeps_levels(op, &notes.source):
        return pc_op_share(op, pc_op_output(op, LEVELS_SLOT), x, 0)
    if x.dtype == PC_FP32 and isinf(finish.grid.highest):
        choose_level_type(op)
    if arrange(op, x, notes.result.spec.layout) or ready_results(op):
        return PC_FAILED
    notes.source.data = x.data
    if pc_tensor_numel(x) != 0:
        pck_requantize(op.cpu, finish, &notes.source, pc_tensor_numel(x) // finish.stride)
    return check_results(op)


for name in ("int8.quantize", "int8.dequantize", "int8.elementwise"):
    define_op(name, attrs={"stages": floats(), "channel_axis": -1},
              kernel=native_kernel(elementwise_infer, elementwise_run, 0), **OPTIONS)
