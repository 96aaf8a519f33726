# Part of pointwise.pyx: a chain of functions in one pass over memory. Only the planner makes one,
# so its attributes are trusted; what it assumed about the tensors is not.

cdef struct Link:  # the attribute `steps` is a list of these
    int64_t function
    int64_t axis
    int64_t result  # registers, as in kernels/elementwise/broadcast.h
    int64_t operands[PCK_MAX_ARITY]


cdef struct ChainAttrs:
    pc_attr steps
    pc_attr parameters
    pc_attr disposable  # a bit for each input that nothing else reads


CHAIN_INPUTS = PCK_MAP_INPUTS
CHAIN_TEMPORARIES = PCK_MAP_TEMPORARIES
CHAIN_STEPS = PCK_MAP_STEPS


assert_fits_in_notes(PCK_MAP_INPUTS * sizeof(int))


cdef inline int link_count(const ChainAttrs* attrs) noexcept nogil:
    return <int>(attrs.steps.count * sizeof(int64_t) // sizeof(Link))


cdef int chain_infer(pc_op* op) noexcept nogil:
    cdef const ChainAttrs* attrs = <const ChainAttrs*>op.attrs
    cdef const Link* link
    cdef int* first_axes = <int*>op.notes
    cdef pc_tensor* out = pc_op_output(op, 0)
    cdef const pc_tensor* operands[2]
    cdef pc_tensor result
    cdef int starts[2]
    cdef int index, side, dtype = pc_op_input(op, 0).dtype
    cdef int64_t source
    cdef bint alike = True
    for index in range(pc_op_input_count(op, 0)):
        if pc_op_input_at(op, 0, index).dtype != dtype:
            return pc_op_invalid(op, "the dtypes differ")
        alike = alike and (index == 0 or can_overwrite(pc_op_input_at(op, 0, index), pc_op_input(op, 0)))
    for index in range(pc_op_input_count(op, 0)):
        first_axes[index] = 0 if alike else -1
    if alike:
        pc_tensor_describe_like(out, pc_op_input(op, 0))
        return 0
    for index in range(link_count(attrs)):
        link = <const Link*>attrs.steps.ints + index
        for side in range(2):
            source = link.operands[side]
            operands[side] = pc_op_input_at(op, 0, <int>source) if source < PCK_MAP_INPUTS else out
        if broadcast(op, &result, operands[0], operands[1], link.axis, starts):
            return PC_FAILED
        if index == 0:
            pc_tensor_describe_like(out, &result)
        elif not same_dims(out, &result):
            return pc_op_invalid(op, "the steps have results of different shapes")
        for side in range(2):
            source = link.operands[side]
            if source < PCK_MAP_INPUTS:
                if first_axes[source] >= 0 and first_axes[source] != starts[side]:
                    return pc_op_invalid(op, "an input is lined up in two ways")
                first_axes[source] = starts[side]
    return 0


cdef int chain_run(pc_op* op) noexcept nogil:
    cdef const ChainAttrs* attrs = <const ChainAttrs*>op.attrs
    cdef const Link* link
    cdef pc_tensor* out = pc_op_output(op, 0)
    cdef pc_tensor* x
    cdef pc_tensor* reused = NULL
    cdef pck_map chain
    cdef pck_step* step
    cdef const void* data[PCK_MAP_INPUTS]
    cdef int64_t count = pc_tensor_numel(out)
    cdef bint is_short = count <= PCK_SHORT_RUN
    cdef int index, k
    for index in range(pc_op_input_count(op, 0)):
        x = pc_op_input_at(op, 0, index)
        if match_layout(op, x, out):
            return PC_FAILED
        if reused == NULL and attrs.disposable.i >> index & 1 and can_overwrite(x, out):
            reused = x
        is_short = is_short and lines_up(x, out, count)
        data[index] = x.data
    if pc_op_alloc(op, out) if reused == NULL else pc_op_alloc_over(op, out, reused):
        return PC_FAILED
    pck_map_begin(&chain, out)
    for index in range(0 if is_short else pc_op_input_count(op, 0)):
        pck_map_add_input(&chain, pc_op_input_at(op, 0, index), (<int*>op.notes)[index])
    chain.step_count = link_count(attrs)
    for index in range(chain.step_count):
        link = <const Link*>attrs.steps.ints + index
        step = &chain.steps[index]
        pck_step_init(step, op.cpu, <int>link.function, out.dtype, out.dtype, out.dtype)
        step.result = link.result
        for k in range(PCK_MAX_ARITY):
            step.operands[k] = link.operands[k]
        for k in range(PCK_MAX_PARAMETERS):
            step.parameters[k] = attrs.parameters.floats[index * PCK_MAX_PARAMETERS + k]
    return pck_map_run_short(&chain, data, pc_op_input_count(op, 0)) if is_short else pck_map_run(op.cpu, &chain)
