# Part of int8.pyx: maximum and average pooling of levels.

cdef struct PoolAttrs:
    pc_attr stages
    pc_attr channel_axis
    pc_attr is_average
    pc_attr ksize  # empty for the whole image
    pc_attr strides
    pc_attr paddings
    pc_attr padding_algorithm
    pc_attr ceil_mode


cdef struct PoolNotes:
    Result result
    pck_int8_pooling pooling


assert_fits_in_notes(sizeof(PoolNotes))


cdef int size_pooled_axis(pc_op* op, int index, int64_t size, pck_window_axis* axis) noexcept nogil:
    cdef const PoolAttrs* attrs = <const PoolAttrs*>op.attrs
    cdef Sliding sliding = Sliding(2, &attrs.strides, &attrs.paddings, NULL, NULL, NULL,
                                   <int>attrs.padding_algorithm.i, attrs.ceil_mode.i != 0, 0, 1)
    axis[0] = pck_window_axis(size, 1, size, 1, 1, 0)
    if attrs.ksize.count:
        if attrs.ksize.count != 2 or not fits_int32(attrs.ksize.ints[index], 1):
            return pc_op_invalid(op, "ksize must be two positive numbers")
        axis.kernel = attrs.ksize.ints[index]
        if measure_axis(op.error, &sliding, index, axis):
            return PC_FAILED
    if size == 0 or axis.padding >= axis.kernel or (axis.output - 1) * axis.stride - axis.padding >= size:
        return pc_op_invalid(op, "a window holds only padding")
    return 0


cdef int pool_infer(pc_op* op) noexcept nogil:
    cdef const PoolAttrs* attrs = <const PoolAttrs*>op.attrs
    cdef PoolNotes* notes = <PoolNotes*>op.notes
    cdef pck_int8_pooling* pooling = &notes.pooling
    cdef const pc_tensor* x = pc_op_input(op, 0)
    cdef int channel_axis = 1 if attrs.channel_axis.i == 1 else 3, y_axis = 2 if channel_axis == 1 else 1
    if x.rank != 4 or pc_op_input(op, GRID_SLOT) == NULL:
        return pc_op_invalid(op, "X must be levels with 4 dims")
    if size_pooled_axis(op, 0, x.dims[y_axis], &pooling.y) or size_pooled_axis(op, 1, x.dims[y_axis + 1], &pooling.x):
        return PC_FAILED
    if pooling.y.kernel * pooling.x.kernel > PCK_MOST_POOLED_LEVELS:
        return pc_op_invalid(op, "a sum might not fit int32")
    pooling.batch, pooling.channels, pooling.is_average = x.dims[0], x.dims[channel_axis], attrs.is_average.i
    describe_image(&notes.result.spec, channel_axis, pooling.batch, pooling.channels, pooling.y.output,
                   pooling.x.output)
    if check_operand(op, 0, GRID_SLOT, &pooling.input):
        return PC_FAILED
    return describe_results(op, &attrs.stages, channel_axis)


cdef int pool_run(pc_op* op) noexcept nogil:
    cdef PoolNotes* notes = <PoolNotes*>op.notes
    cdef pc_tensor* x = pc_op_input(op, 0)
    if arrange(op, x, channels_last_layout(x, <int>(<const PoolAttrs*>op.attrs).channel_axis.i)) or ready_results(op):
        return PC_FAILED
    notes.pooling.input.data, notes.pooling.result = x.data, &notes.result.finish
    notes.pooling.keeps_levels = not notes.pooling.is_average and keeps_levels(op, &notes.pooling.input)
    if pc_tensor_numel(x) != 0:
        pck_int8_pool(op.cpu, &notes.pooling)
    return check_results(op)


define_op("int8.pool", kernel=native_kernel(pool_infer, pool_run, 0), **OPTIONS, attrs={
    "stages": floats(), "channel_axis": 1, "is_average": False, "ksize": ints(), "strides": ints(), "paddings": ints(),
    "padding_algorithm": PADDING_ALGORITHM, "ceil_mode": False,
})
