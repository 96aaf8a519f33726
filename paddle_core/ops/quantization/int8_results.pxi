# Part of int8.pyx: the operands, the epilogue and the results that its ops have in common.

INPUTS = "X Weights? Operands* Addend? Grid? AddendGrid? OutGrid?"  # an operand without a grid is float32
OPTIONS = {"inputs": INPUTS, "outputs": "Values* Levels*", "channels_last": True, "internal": True, "keeps_rows": True}

cdef enum:
    WEIGHTS_SLOT = 1
    GRID_SLOT = 4
    ADDEND_GRID_SLOT = 5
    OUT_GRID_SLOT = 6

cdef enum:
    VALUES_SLOT
    LEVELS_SLOT


# At the start of each op's notes.
cdef struct Result:
    pc_tensor spec  # as float32
    Stages stages
    pck_requantization finish
    float gain  # what the epilogue's factors lack


assert_fits_in_notes(sizeof(Result))


cdef int read_grid(pc_op* op, int slot, pck_grid* grid) noexcept nogil:
    cdef const pc_tensor* given = pc_op_input(op, slot)
    if given == NULL or given.data == NULL or given.dtype != PC_FP32:
        return pc_op_invalid(op, "a grid must be known, and float32")
    if pc_tensor_numel(given) * sizeof(float) != sizeof(pck_grid):
        return pc_op_invalid(op, "a scale or a zero point does not suit integers")
    grid[0] = (<const pck_grid*>given.data)[0]
    return 0


cdef inline int byte_type(float lowest, float highest) noexcept nogil:
    if INT8_MIN <= lowest and highest <= INT8_MAX:
        return PC_INT8
    return PC_UINT8 if 0 <= lowest and highest <= UINT8_MAX else PC_EMPTY


cdef inline float lowest_level(int dtype) noexcept nogil:
    return INT8_MIN if dtype == PC_INT8 else 0


cdef int check_operand(pc_op* op, int slot, int grid_slot, pck_operand* operand) noexcept nogil:
    """Fills in all but its data, which a change of layout may move."""
    memset(operand, 0, sizeof(pck_operand))
    operand.dtype = pc_op_input(op, slot).dtype
    if pc_op_input(op, grid_slot) == NULL:
        return 0 if operand.dtype == PC_FP32 else pc_op_invalid(op, "values must be float32")
    if operand.dtype not in (PC_INT8, PC_UINT8):
        return pc_op_invalid(op, "levels must be bytes")
    if read_grid(op, grid_slot, &operand.grid):
        return PC_FAILED
    if not 0 <= operand.grid.zero_point - lowest_level(operand.dtype) <= UINT8_MAX:
        return pc_op_invalid(op, "the zero point is not one of the levels")
    return 0


cdef inline int channels_last_layout(const pc_tensor* tensor, int channel_axis) noexcept nogil:
    return PC_CHANNELS_LAST if tensor.rank == 4 and channel_axis == 1 and has_two_layouts(tensor) else PC_ROW_MAJOR


cdef inline int arrange(pc_op* op, pc_tensor* tensor, int layout) noexcept nogil:
    return pc_op_as_layout(op, tensor, layout) if tensor.rank == 4 and has_two_layouts(tensor) else 0


cdef void describe_image(pc_tensor* image, int channel_axis, int64_t batch, int64_t channels, int64_t height,
                         int64_t width) noexcept nogil:
    cdef int64_t[4] nchw = [batch, channels, height, width]
    cdef int64_t[4] nhwc = [batch, height, width, channels]
    pc_tensor_describe(image, PC_FP32, 4, &nchw[0] if channel_axis == 1 else &nhwc[0])
    image.layout = channels_last_layout(image, channel_axis)


cdef int describe_results(pc_op* op, const pc_attr* stages, int channel_axis) noexcept nogil:
    """Checks the epilogue, once the notes have the result's spec. Levels without bounds get their type later."""
    cdef Result* result = <Result*>op.notes
    cdef pck_requantization* finish = &result.finish
    memset(finish, 0, sizeof(pck_requantization))
    finish.stride, result.gain = result.spec.dims[channel_axis], 1
    if pc_op_input(op, ADDEND_SLOT) != NULL and check_operand(op, ADDEND_SLOT, ADDEND_GRID_SLOT, &finish.addend):
        return PC_FAILED
    if stages_check_adding(&result.stages, op, stages, 0, &result.spec, channel_axis, finish.addend.dtype):
        return PC_FAILED
    if pc_op_output_count(op, VALUES_SLOT):
        pc_tensor_describe_like(pc_op_output(op, VALUES_SLOT), &result.spec)
    if pc_op_output_count(op, LEVELS_SLOT):
        if read_grid(op, OUT_GRID_SLOT, &finish.grid):
            return PC_FAILED
        pc_tensor_describe_like(pc_op_output(op, LEVELS_SLOT), &result.spec)
        pc_op_output(op, LEVELS_SLOT).dtype = byte_type(finish.grid.lowest, finish.grid.highest)
    return 0


cdef bint keeps_levels(pc_op* op, const pck_operand* source) noexcept nogil:
    """Whether its epilogue only dequantises `source`, and quantises again on the same grid."""
    cdef const Result* result = <const Result*>op.notes
    cdef const pck_grid* before = &source.grid
    cdef const pck_grid* after = &result.finish.grid
    if result.stages.count or pc_op_output_count(op, VALUES_SLOT):
        return False
    if pc_op_output(op, LEVELS_SLOT).dtype != source.dtype or after.highest - after.lowest != UINT8_MAX:
        return False
    return before.zero_point == after.zero_point and fabsf(before.multiplier / before.divisor * after.gain - 1) < 1e-4


cdef void fold_stages(void* memory, const void* argument) noexcept nogil:
    cdef const Result* result = <const Result*>argument
    cdef int64_t channel
    stages_fold(&result.stages, <float*>memory)
    for channel in range(result.stages.channels):
        (<float*>memory)[channel] *= result.gain


cdef int ready_epilogue(pc_op* op) noexcept nogil:
    cdef Result* result = <Result*>op.notes
    cdef pck_requantization* finish = &result.finish
    cdef const pc_tensor* sources[MOST_SOURCES + 1]
    cdef int count = weight_sources(op, True, sources)
    sources[count] = pc_op_input(op, GRID_SLOT)
    cdef const float* folded = <const float*>pc_op_derived(
        op, sources, count + 1, finish.stride, stages_floats(&result.stages) * sizeof(float), fold_stages, result)
    if folded == NULL or stages_check_folded(&result.stages, folded):
        return PC_FAILED
    if result.stages.has_addend:
        if arrange(op, pc_op_input(op, ADDEND_SLOT), result.spec.layout):
            return PC_FAILED
        finish.addend.data, finish.addend_is_late = pc_op_input(op, ADDEND_SLOT).data, result.stages.addend_is_late
    finish.epilogue = stages_epilogue(&result.stages, folded)
    finish.epilogue.addend = finish.epilogue.late_addend = NULL
    finish.factors = folded if result.stages.has_bias else NULL
    return 0


cdef int ready_results(pc_op* op) noexcept nogil:
    cdef Result* result = <Result*>op.notes
    if result.stages.count and pc_tensor_numel(&result.spec) != 0 and ready_epilogue(op):
        return PC_FAILED
    if pc_op_output_count(op, LEVELS_SLOT):
        if pc_op_output(op, LEVELS_SLOT).dtype == PC_EMPTY:
            return pc_op_unsupported(op, "the levels do not fit a byte")
        if pc_op_alloc(op, pc_op_output(op, LEVELS_SLOT)):
            return PC_FAILED
        result.finish.levels = <uint8_t*>pc_op_output(op, LEVELS_SLOT).data
    if pc_op_output_count(op, VALUES_SLOT):
        if pc_op_alloc(op, pc_op_output(op, VALUES_SLOT)):
            return PC_FAILED
        result.finish.values = <float*>pc_op_output(op, VALUES_SLOT).data
    return 0


cdef inline int check_results(pc_op* op) noexcept nogil:
    return pc_op_unsupported(op, "no level stands for NaN") if (<Result*>op.notes).finish.met_nan else 0
