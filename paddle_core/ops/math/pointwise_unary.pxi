# Part of pointwise.pyx: functions of one tensor, their gradients, and cast.

cdef inline int apply_function(pc_op* op, pc_tensor* out, const pc_tensor* x, const pc_tensor* y) noexcept nogil:
    # The operands have the output's size and layout, and `y` may be overwritten.
    cdef pck_step step
    cdef int index
    pck_step_init(&step, op.cpu, op.variant, out.dtype, x.dtype, y.dtype)
    for index in range(pck_functions[op.variant].parameter_count):
        step.parameters[index] = op.attrs[index].f
    if pc_op_alloc_over(op, out, y) if out.dtype == y.dtype else pc_op_alloc(op, out):
        return PC_FAILED
    return pck_apply_aligned(op.cpu, &step, out, x, y)


cdef struct ClipAttrs:
    pc_attr min
    pc_attr max


cdef int unary_infer(pc_op* op) noexcept nogil:
    cdef const ClipAttrs* bounds = <const ClipAttrs*>op.attrs
    cdef const pck_function* function = &pck_functions[op.variant]
    cdef pc_tensor* out = pc_op_output(op, 0)
    pc_tensor_describe_like(out, pc_op_input(op, 0))
    if function.predicate:
        out.dtype = PC_BOOL
    elif op.variant == PCK_FN_abs:
        out.dtype = pck_part_dtype(out.dtype)
    elif function.integer == NULL and not is_inexact(out.dtype):
        out.dtype = PC_FP32
    if op.variant == PCK_FN_clip and bounds.min.f > bounds.max.f and not op.building:
        return pc_op_invalid(op, "min is %g, which is above max, %g", bounds.min.f, bounds.max.f)
    return 0


cdef int unary_run(pc_op* op) noexcept nogil:
    cdef const pc_tensor* x = pc_op_input(op, 0)
    return apply_function(op, pc_op_output(op, 0), x, x)


cdef int unary_grad_infer(pc_op* op) noexcept nogil:
    cdef const pc_tensor* x = pc_op_input(op, 0)
    pc_tensor_describe_like(pc_op_output(op, 0), x)
    if not same_dims(x, pc_op_input(op, 1)):
        pc_op_output(op, 0).layout = PC_ROW_MAJOR
    cdef int dtype = pck_part_dtype(x.dtype) if op.variant == PCK_FN_abs_grad else x.dtype
    return check_operand(op, pc_op_input(op, 1), "Out@GRAD", dtype, pc_tensor_numel(x))


cdef int unary_grad_run(pc_op* op) noexcept nogil:
    cdef pc_tensor* x = pc_op_input(op, 0)
    cdef pc_tensor* grad = pc_op_input(op, 1)
    cdef pc_tensor reshaped
    if pc_op_as_layout(op, x, pc_op_output(op, 0).layout) or pc_op_as_layout(op, grad, x.layout):
        return PC_FAILED
    if same_dims(x, grad):
        return apply_function(op, pc_op_output(op, 0), x, grad)
    reshaped = grad[0]
    pc_tensor_describe_like(&reshaped, x)
    reshaped.dtype = grad.dtype
    return apply_function(op, pc_op_output(op, 0), x, &reshaped)


cdef int scale_infer(pc_op* op) noexcept nogil:
    # A SelectedRows is scaled too, so the executor leaves these checks to us.
    cdef const pc_value* x = pc_op_input_value(op, 0, 0)
    if x.kind != PC_DENSE_TENSOR and x.kind != PC_SELECTED_ROWS and x.kind != PC_EMPTY:
        return pc_op_invalid(op, "X must be a tensor or a SelectedRows")
    if x.kind == PC_EMPTY or (x.tensor.data == NULL and not op.building):
        if x.tensor.freed:
            return pc_fail(op.error, PC_PRECONDITION, "X was freed")
        return pc_fail(op.error, PC_PRECONDITION, "X holds no data")
    if not is_number(x.tensor.dtype):
        return pc_op_unsupported(op, "X is %s, which is not supported", pc_dtype_name(x.tensor.dtype))
    pc_op_output_value(op, 0, 0).kind = x.kind
    return unary_infer(op)


cdef int scale_run(pc_op* op) noexcept nogil:
    cdef pc_payload* row_ids = pc_op_input_value(op, 0, 0).payload
    if row_ids != NULL:
        pc_atomic_add(&row_ids.refs, 1)
        pc_op_output_value(op, 0, 0).payload = row_ids
    return unary_run(op)


cdef int cast_infer(pc_op* op) noexcept nogil:
    return describe_cast(op, op.attrs[0].i)


cdef int cast_grad_infer(pc_op* op) noexcept nogil:
    return describe_cast(op, pc_op_input(op, 1).dtype)


cdef int describe_cast(pc_op* op, int64_t dtype) noexcept nogil:
    cdef pc_tensor* out = pc_op_output(op, 0)
    pc_tensor_describe_like(out, pc_op_input(op, 0))
    if dtype != out.dtype and not (is_number(dtype) and is_number(out.dtype)):
        return pc_op_unsupported(op, "cannot cast %s to type %lld", pc_dtype_name(out.dtype), <long long>dtype)
    out.dtype = dtype
    return 0


cdef int cast_run(pc_op* op) noexcept nogil:
    cdef const pc_tensor* x = pc_op_input(op, 0)
    cdef pc_tensor* out = pc_op_output(op, 0)
    return pc_op_share(op, out, x, 0) if out.dtype == x.dtype else apply_function(op, out, x, x)
