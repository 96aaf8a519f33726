# Part of pointwise.pyx: functions of two tensors that broadcast, and their gradients.

cdef struct Alignment:
    int first_axes[3]
    pc_tensor factor  # for a per-channel op: the second input as it broadcasts, without data
    pc_tensor result  # for a gradient: the forward result, without data


assert_fits_in_notes(sizeof(Alignment))


cdef struct PreluAttrs:
    pc_attr mode
    pc_attr channels_at_end  # `data_format` or `data_layout`


cdef enum:
    MODE_ALL
    MODE_CHANNEL
    MODE_ELEMENT


cdef inline bint is_per_channel(const pc_op* op) noexcept nogil:
    # affine_channel is given prelu's attributes.
    return op.variant == PCK_FN_prelu or op.variant == PCK_FN_multiply_add


cdef int align_channels(pc_op* op, pc_tensor* out, const pc_tensor* x, const pc_tensor* factor) noexcept nogil:
    cdef const PreluAttrs* attrs = <const PreluAttrs*>op.attrs
    cdef Alignment* notes = <Alignment*>op.notes
    cdef const char* name = "Alpha" if op.variant == PCK_FN_prelu else "Scale"
    cdef int start = 0, end = 0
    if attrs.mode.i == MODE_CHANNEL:
        if x.rank < 2:
            return pc_op_invalid(op, "X has rank %d, and so no channels", x.rank)
        start = x.rank - 1 if attrs.channels_at_end.i else 1
        end = start + 1
    elif attrs.mode.i == MODE_ELEMENT and x.rank > 0:
        start, end = 1, x.rank
    pc_tensor_describe_like(out, x)
    pc_tensor_describe(&notes.factor, factor.dtype, end - start, &x.dims[start])
    notes.first_axes[0] = 0
    notes.first_axes[1] = notes.first_axes[2] = start
    cdef int64_t count = pc_dims_product(x.dims, start, end)
    if op.variant == PCK_FN_multiply_add and check_operand(op, pc_op_input(op, 2), "Bias", x.dtype, count):
        return PC_FAILED
    return check_operand(op, factor, name, x.dtype, count)


cdef inline int align(pc_op* op, pc_tensor* out, const pc_tensor* x, const pc_tensor* y) noexcept nogil:
    if is_per_channel(op):
        return align_channels(op, out, x, y)
    return broadcast(op, out, x, y, op.attrs[0].i, (<Alignment*>op.notes).first_axes)


cdef int as_factor(pc_op* op, pc_tensor* view, pc_tensor* tensor) noexcept nogil:
    if pc_op_as_layout(op, tensor, PC_ROW_MAJOR):
        return PC_FAILED
    pc_tensor_describe_like(view, &(<Alignment*>op.notes).factor)
    view.data = tensor.data
    return 0


cdef int promote(pc_op* op, pc_tensor* out, int x_dtype, int y_dtype) noexcept nogil:
    # Sets the dtype of the result of two operands whose dtypes differ.
    cdef bint is_double = pck_part_dtype(x_dtype) == PC_FP64 or pck_part_dtype(y_dtype) == PC_FP64
    cdef bint mixable = is_inexact(x_dtype) and is_inexact(y_dtype)
    if pck_functions[op.variant].predicate:
        mixable = is_number(y_dtype)
    if not mixable or (pck_is_complex(y_dtype) and pck_complex_loops[op.variant] == NULL):
        return pc_op_invalid(op, "X is %s but Y is %s; cast one of them", pc_dtype_name(x_dtype),
                             pc_dtype_name(y_dtype))
    if pck_is_complex(x_dtype) or pck_is_complex(y_dtype):
        out.dtype = PC_COMPLEX128 if is_double else PC_COMPLEX64
    else:
        out.dtype = PC_FP64 if is_double else PC_FP32
    return 0


cdef int binary_infer(pc_op* op) noexcept nogil:
    cdef const pc_tensor* x = pc_op_input(op, 0)
    cdef const pc_tensor* y = pc_op_input(op, 1)
    cdef pc_tensor* out = pc_op_output(op, 0)
    if align(op, out, x, y):
        return PC_FAILED
    out.dtype = x.dtype
    if x.dtype != y.dtype and promote(op, out, x.dtype, y.dtype):
        return PC_FAILED
    if pck_functions[op.variant].predicate:
        out.dtype = PC_BOOL
    elif op.variant == PCK_FN_atan2 and not pck_is_real(x.dtype):
        out.dtype = PC_FP64
    return 0


cdef int division_by_zero(pc_op* op) noexcept nogil:
    return pc_op_invalid(op, "integer division by zero")


cdef int binary_run(pc_op* op) noexcept nogil:
    cdef pc_tensor* x = pc_op_input(op, 0)
    cdef pc_tensor* y = pc_op_input(op, 1)
    cdef pc_tensor* out = pc_op_output(op, 0)
    cdef const pc_tensor* inputs[3]
    cdef pc_tensor views[2]
    cdef pck_step step
    cdef int64_t count = pc_tensor_numel(out)
    cdef int index, failed
    inputs[0], inputs[1] = x, y
    pck_step_init(&step, op.cpu, op.variant, out.dtype, x.dtype, y.dtype)
    if count <= PCK_SHORT_RUN and not is_per_channel(op) and lines_up(x, out, count) and lines_up(y, out, count):
        if pc_op_alloc_over(op, out, x) if x.dtype == out.dtype else pc_op_alloc(op, out):
            return PC_FAILED
        return division_by_zero(op) if pck_step_run(&step, out.data, x.data, y.data, y.data, count) else 0
    if is_per_channel(op):
        for index in range(1, step.arity):
            if as_factor(op, &views[index - 1], pc_op_input(op, index)):
                return PC_FAILED
            inputs[index] = &views[index - 1]
    if match_layout(op, x, out) or (inputs[1] == y and match_layout(op, y, out)):
        return PC_FAILED
    if can_overwrite(x, out):
        failed = pc_op_alloc_over(op, out, x)
    elif can_overwrite(y, out):
        failed = pc_op_alloc_over(op, out, y)
    else:
        failed = pc_op_alloc(op, out)
    if not failed and pck_apply(op.cpu, &step, out, inputs, (<Alignment*>op.notes).first_axes):
        return division_by_zero(op)
    return failed


cdef int binary_grad_infer(pc_op* op) noexcept nogil:
    cdef Alignment* notes = <Alignment*>op.notes
    cdef const pc_tensor* x = pc_op_input(op, 0)
    cdef const pc_tensor* y = pc_op_input(op, 1)
    pc_tensor_describe(pc_op_output(op, 0), x.dtype, x.rank, x.dims)
    pc_tensor_describe(pc_op_output(op, 1), y.dtype, y.rank, y.dims)
    if align(op, &notes.result, x, y):
        return PC_FAILED
    if x.dtype != y.dtype and promote(op, &notes.result, x.dtype, y.dtype):
        return PC_FAILED
    choose_gradient_layouts(op, notes)
    notes.first_axes[2] = 0
    return check_operand(op, pc_op_input(op, 2), "Out@GRAD", notes.result.dtype, pc_tensor_numel(&notes.result))


cdef void choose_gradient_layouts(pc_op* op, Alignment* notes) noexcept nogil:
    # That of Out@GRAD, unless a sum of it would then come out in the wrong order.
    cdef pc_tensor* result = &notes.result
    cdef const pc_tensor* operand
    cdef int side
    result.layout = pc_op_input(op, 2).layout if same_dims(pc_op_input(op, 2), result) else PC_ROW_MAJOR
    for side in range(2 if result.layout != PC_ROW_MAJOR else 0):
        operand = &notes.factor if side == 1 and is_per_channel(op) else pc_op_input(op, side)
        if not same_dims(operand, result):
            if keeps_channels_and_pixels(broadcast_axes(operand, notes.first_axes[side], result.rank)):
                result.layout = PC_ROW_MAJOR
    for side in range(1 if is_per_channel(op) else 2):
        if same_dims(pc_op_output(op, side), result):
            pc_op_output(op, side).layout = result.layout


cdef unsigned broadcast_axes(const pc_tensor* operand, int first_axis, int rank) noexcept nogil:
    cdef unsigned axes = (1u << rank) - 1
    cdef int axis
    for axis in range(operand.rank):
        if operand.dims[axis] != 1:
            axes &= ~(1u << (first_axis + axis))
    return axes


cdef inline bint is_linear(const pc_op* op) noexcept nogil:
    return op.variant == PCK_FN_add or op.variant == PCK_FN_subtract


cdef int widen(pc_op* op, pc_tensor* widened, const pc_tensor* x, int dtype) noexcept nogil:
    pc_tensor_describe_like(widened, x)
    widened.dtype = dtype
    widened.data = pc_op_scratch(op, pc_tensor_numel(x), pc_dtype_size(dtype))
    if widened.data == NULL:
        return PC_FAILED
    pck_convert(widened.data, dtype, x.data, x.dtype, pc_tensor_numel(x))
    return 0


cdef int operand_grad(pc_op* op, int side, const pc_tensor** inputs) noexcept nogil:
    # `inputs` are X, Y and the result's gradient.
    cdef const int* first_axes = (<Alignment*>op.notes).first_axes
    cdef pc_tensor* out = pc_op_output(op, side)
    cdef pc_tensor full = inputs[2][0]
    cdef int64_t count = pc_tensor_numel(&full)
    cdef bint summed = count != pc_tensor_numel(out) or out.dtype != full.dtype  # a sum also narrows
    cdef bint linear = is_linear(op)
    cdef bint negated = op.variant == PCK_FN_subtract and side == 1
    cdef pck_step step
    if linear and not negated and not summed:
        return pc_op_share(op, out, pc_op_input(op, 2), 0)
    if pc_op_alloc(op, out):
        return PC_FAILED
    if not linear:
        full.data = pc_op_scratch(op, count, pc_dtype_size(full.dtype)) if summed else out.data
        if summed and full.data == NULL:
            return PC_FAILED
        pck_step_init(&step, op.cpu, op.variant + 1 + side, full.dtype, full.dtype, full.dtype)
        pck_apply(op.cpu, &step, &full, inputs, first_axes)
    if summed and reduce_into(op, PCK_SUM, out, &full, broadcast_axes(inputs[side], first_axes[side], full.rank)):
        return PC_FAILED
    if negated:
        pc_tensor_describe_like(&full, out)
        if summed:
            full.data = out.data
        apply_aligned(op, PCK_FN_negative, out, &full, &full, &full)
    return 0


cdef int binary_grad_run(pc_op* op) noexcept nogil:
    cdef Alignment* notes = <Alignment*>op.notes
    cdef const pc_tensor* inputs[3]
    cdef pc_tensor factor
    cdef pc_tensor widened[2]
    cdef int side
    if pc_op_as_layout(op, pc_op_input(op, 2), notes.result.layout):
        return PC_FAILED
    for side in range(0 if is_linear(op) else 1 if is_per_channel(op) else 2):
        if match_layout(op, pc_op_input(op, side), &notes.result):
            return PC_FAILED
    notes.result.data = pc_op_input(op, 2).data
    inputs[0], inputs[1], inputs[2] = pc_op_input(op, 0), pc_op_input(op, 1), &notes.result
    if is_per_channel(op):
        if as_factor(op, &factor, pc_op_input(op, 1)):
            return PC_FAILED
        inputs[1] = &factor
    for side in range(2):
        if inputs[side].dtype != notes.result.dtype and not is_linear(op):
            if widen(op, &widened[side], inputs[side], notes.result.dtype):
                return PC_FAILED
            inputs[side] = &widened[side]
    for side in range(2):
        if pc_op_wants(op, side, 0) and operand_grad(op, side, inputs):
            return PC_FAILED
    return 0
