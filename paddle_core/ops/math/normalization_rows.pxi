# Part of normalization.pyx: softmax and layer norm, with their gradients.

assert_fits_in_notes(sizeof(pck_layer_norm))
assert_fits_in_notes(sizeof(pck_softmax))


cdef int softmax_infer(pc_op* op) noexcept nogil:
    cdef const pc_tensor* x = pc_op_input(op, 0)
    cdef pck_softmax* job = <pck_softmax*>op.notes
    cdef int axis = checked_axis(op, op.attrs[0].i, x.rank)
    cdef int64_t dims[4]
    cdef const int64_t* stored = &x.dims[0]
    if axis < 0:
        return PC_FAILED
    pc_tensor_describe_like(pc_op_output(op, 0), x)
    if x.layout == PC_CHANNELS_LAST:
        dims[0], dims[1], dims[2], dims[3] = x.dims[0], x.dims[2], x.dims[3], x.dims[1]
        stored = dims
        axis = 3 if axis == 1 else max(axis - 1, 0)
    job.outer = pc_dims_product(stored, 0, axis)
    job.length = stored[axis] if x.rank else 1
    job.inner = pc_dims_product(stored, axis + 1, x.rank)
    job.dtype = x.dtype
    job.logarithm = op.variant
    return 0


cdef int softmax_run(pc_op* op) noexcept nogil:
    cdef const pc_tensor* x = pc_op_input(op, 0)
    cdef pc_tensor* out = pc_op_output(op, 0)
    cdef pck_softmax* job = <pck_softmax*>op.notes
    if pc_op_alloc_over(op, out, x):
        return PC_FAILED
    job.result, job.x = out.data, x.data
    if pc_tensor_numel(x):
        pck_softmax_run(op.cpu, job)
    return 0


cdef int softmax_grad_infer(pc_op* op) noexcept nogil:
    cdef const pc_tensor* result = pc_op_input(op, 0)
    return softmax_infer(op) or check_operand(op, pc_op_input(op, 1), "Out@GRAD", result.dtype, pc_tensor_numel(result))


cdef int softmax_grad_run(pc_op* op) noexcept nogil:
    cdef const pc_tensor* grad = pc_op_input(op, 1)
    cdef pc_tensor* out = pc_op_output(op, 0)
    cdef pck_softmax* job = <pck_softmax*>op.notes
    if pc_op_alloc_over(op, out, grad):
        return PC_FAILED
    job.result, job.x, job.grad = out.data, pc_op_input(op, 0).data, grad.data
    if pc_tensor_numel(out):
        pck_softmax_grad(op.cpu, job)
    return 0


for _logarithm, _type in enumerate(("softmax", "log_softmax")):
    define_op(_type, kernel=native_kernel(softmax_infer, softmax_run, _logarithm), attrs={"axis": -1}, dtypes=FLOATS,
              harmless="data_format", channels_last=True, gradient=f"{_type}_grad")
    define_op(f"{_type}_grad", kernel=native_kernel(softmax_grad_infer, softmax_grad_run, _logarithm),
              inputs="Out Out@GRAD", outputs="X@GRAD?", attrs={"axis": -1}, dtypes=FLOATS)


cdef struct LayerNormAttrs:
    pc_attr epsilon
    pc_attr begin_norm_axis


cdef int plan_layer_norm(pc_op* op) noexcept nogil:
    # Returns the first axis of a row.
    cdef const LayerNormAttrs* attrs = <const LayerNormAttrs*>op.attrs
    cdef pck_layer_norm* job = <pck_layer_norm*>op.notes
    cdef const pc_tensor* x = pc_op_input(op, 0)
    cdef int axis = checked_axis(op, attrs.begin_norm_axis.i, x.rank)
    if axis < 0:
        return PC_FAILED
    job.rows = pc_dims_product(x.dims, 0, axis)
    job.length = pc_dims_product(x.dims, axis, x.rank)
    job.epsilon = attrs.epsilon.f
    job.dtype = x.dtype
    job.addend = NULL
    job.x, job.scale, job.bias = x.data, data_or_null(pc_op_input(op, 1)), data_or_null(pc_op_input(op, 2))
    if (check_operand(op, pc_op_input(op, 1), "Scale", x.dtype, job.length)
            or check_operand(op, pc_op_input(op, 2), "Bias", x.dtype, job.length)):
        return PC_FAILED
    pc_tensor_describe_like(pc_op_output(op, 0), x)
    return axis


cdef int layer_norm_infer(pc_op* op) noexcept nogil:
    cdef const pc_tensor* x = pc_op_input(op, 0)
    cdef int axis = plan_layer_norm(op), slot
    if axis < 0:
        return PC_FAILED
    for slot in range(1, 3):
        pc_tensor_describe(pc_op_output(op, slot), x.dtype, axis, x.dims)
    return 0


cdef int layer_norm_run(pc_op* op) noexcept nogil:
    cdef pck_layer_norm* job = <pck_layer_norm*>op.notes
    cdef const pc_tensor* x = pc_op_input(op, 0)
    cdef pc_tensor* out = pc_op_output(op, 0)
    if pc_op_alloc_over(op, out, x) or alloc_if_wanted(op, 1, &job.mean) or alloc_if_wanted(op, 2, &job.variance):
        return PC_FAILED
    job.result = out.data
    if job.length or job.mean != NULL or job.variance != NULL:
        pck_layer_norm_run(op.cpu, job)
    return 0


cdef int add_layer_norm_infer(pc_op* op) noexcept nogil:
    cdef pck_layer_norm* job = <pck_layer_norm*>op.notes
    cdef const pc_tensor* x = pc_op_input(op, 0)
    cdef const pc_tensor* addend = pc_op_input(op, 3)
    cdef int64_t elements = pc_tensor_numel(addend)
    cdef int axis
    if layer_norm_infer(op):
        return PC_FAILED
    if addend.dtype != PC_FP32 or addend.rank > x.rank or not 0 < job.length <= elements:
        return pc_op_invalid(op, "only whole rows of float32 are added")
    for axis in range(addend.rank):
        if addend.dims[axis] != x.dims[axis + x.rank - addend.rank] and pc_dims_product(addend.dims, 0, axis + 1) != 1:
            return pc_op_invalid(op, "the addend may be repeated only as a whole")
    job.addend, job.addend_rows = <const float*>addend.data, elements // job.length
    if pc_op_output_count(op, 3):
        pc_tensor_describe_like(pc_op_output(op, 3), x)
    return 0


cdef int add_layer_norm_run(pc_op* op) noexcept nogil:
    cdef pck_layer_norm* job = <pck_layer_norm*>op.notes
    cdef pc_tensor* out = pc_op_output(op, 0)
    cdef pc_tensor* total = pc_op_output(op, 3) if pc_op_output_count(op, 3) else out
    if pc_op_alloc_over(op, total, pc_op_input(op, 0)) or (total != out and pc_op_alloc(op, out)):
        return PC_FAILED
    if alloc_if_wanted(op, 1, &job.mean) or alloc_if_wanted(op, 2, &job.variance):
        return PC_FAILED
    job.result, job.sum = out.data, <float*>total.data
    pck_layer_norm_run(op.cpu, job)
    return 0


cdef int layer_norm_grad_infer(pc_op* op) noexcept nogil:
    cdef const pck_layer_norm* job = <const pck_layer_norm*>op.notes
    cdef const pc_tensor* weight
    cdef int slot
    if plan_layer_norm(op) < 0:
        return PC_FAILED
    for slot in range(1, 3):
        weight = pc_op_input(op, slot)
        if weight == NULL:
            pc_tensor_describe(pc_op_output(op, slot), job.dtype, 1, &job.length)
        else:
            pc_tensor_describe(pc_op_output(op, slot), job.dtype, weight.rank, weight.dims)
    return (check_operand(op, pc_op_input(op, 3), "Mean", job.dtype, job.rows)
            or check_operand(op, pc_op_input(op, 4), "Variance", job.dtype, job.rows)
            or check_operand(op, pc_op_input(op, 5), "Y@GRAD", job.dtype, pc_tensor_numel(pc_op_input(op, 0))))


cdef int layer_norm_grad_run(pc_op* op) noexcept nogil:
    cdef pck_layer_norm* job = <pck_layer_norm*>op.notes
    cdef void* grads[3]
    cdef int slot
    for slot in range(3):
        if alloc_if_wanted(op, slot, &grads[slot]):
            return PC_FAILED
    job.mean, job.variance = pc_op_input(op, 3).data, pc_op_input(op, 4).data
    pck_layer_norm_grad(job, pc_op_input(op, 5).data, grads[0], grads[1], grads[2])
    return 0


_LAYER_NORM_ATTRS = {"epsilon": 1e-5, "begin_norm_axis": 1}
define_op("layer_norm", kernel=native_kernel(layer_norm_infer, layer_norm_run, 0), inputs="X Scale? Bias?",
          outputs="Y Mean? Variance?", attrs=_LAYER_NORM_ATTRS, dtypes=FLOATS, gradient="layer_norm_grad")
define_op("fused.add_layer_norm", kernel=native_kernel(add_layer_norm_infer, add_layer_norm_run, 0), internal=True,
          inputs="X Scale? Bias? Addend", outputs="Y Mean? Variance? Sum*", attrs=_LAYER_NORM_ATTRS, dtypes="float32")
define_op("layer_norm_grad", kernel=native_kernel(layer_norm_grad_infer, layer_norm_grad_run, 0),
          inputs="X Scale? Bias? Mean Variance Y@GRAD", outputs="X@GRAD? Scale@GRAD? Bias@GRAD?",
          attrs=_LAYER_NORM_ATTRS, no_need_buffer="Bias", dtypes=FLOATS)
