"""Attention as the planner fuses it: two products, the masks and softmax between them, and moves of data."""
from libc.stdint cimport INT64_MAX, int32_t, int64_t
from libc.string cimport memcpy

from paddle_core.core.internal cimport mul_overflows
from paddle_core.core.kernel cimport native_kernel
from paddle_core.core.op cimport (
    pc_attr, pc_op, pc_op_alloc, pc_op_input, pc_op_input_at, pc_op_output, pc_op_scratch, pc_op_unsupported,
    pc_tensor_describe,
)
from paddle_core.core.structs cimport (
    PC_BOOL, PC_FAILED, PC_FP32, PC_INT32, PC_INT64, PC_MAX_RANK, pc_dims_product, pc_tensor, pc_tensor_numel,
)
from paddle_core.kernels.attention cimport (
    PCK_EVERYWHERE, PCK_FROM_DIAGONAL, PCK_MOST_SCORE_STEPS, PCK_SCORE_ADD, PCK_SCORE_DIVIDE, PCK_SCORE_MULTIPLY,
    PCK_SCORE_REPLACE, PCK_SCORE_SUBTRACT, PCK_WHERE_FALSE, PCK_WHERE_TRUE, pck_attend, pck_attention,
    pck_attention_scratch_bytes, pck_plain_axis, pck_score_step, pck_stack, pck_stack_axis, pck_stack_broadcast,
    pck_stack_compact, pck_stack_of, pck_stack_permute, pck_stack_reshape,
)

from paddle_core.core.op_attrs import floats, ints
from paddle_core.core.registry import define_op


cdef enum:
    QUERIES_SLOT
    KEYS_SLOT
    VALUES_SLOT
    OPERANDS_SLOT

include "attention_moves.pxi"

MOST_SCORE_STEPS = PCK_MOST_SCORE_STEPS
CODES = {
    "reshape": RESHAPE, "transpose": TRANSPOSE, "swap": SWAP, "slice": SLICE, "section": SECTION, "share": SHARE,
    "squeeze": SQUEEZE, "unsqueeze": UNSQUEEZE, "flatten": FLATTEN, "tile": TILE, "expand": EXPAND, "repeat": REPEAT,
    "rank": RANK, "fits": FITS, "step": STEP,
    "add": PCK_SCORE_ADD, "sub": PCK_SCORE_SUBTRACT, "mul": PCK_SCORE_MULTIPLY, "div": PCK_SCORE_DIVIDE,
    "replace": PCK_SCORE_REPLACE,
    "everywhere": PCK_EVERYWHERE, "where true": PCK_WHERE_TRUE, "where false": PCK_WHERE_FALSE,
    "from diagonal": PCK_FROM_DIAGONAL,
}


cdef struct AttentionAttrs:
    pc_attr query_moves
    pc_attr key_moves
    pc_attr value_moves
    pc_attr score_moves  # steps, and reshapes of the batch
    pc_attr result_moves  # perhaps a reshape of the batch, and then transposes
    pc_attr numbers  # for each step, its operand if that is no tensor
    pc_attr query_factor
    pc_attr result_factor
    pc_attr broadcasts  # whether the products may repeat a matrix


cdef struct Shape:
    int rank
    int64_t dims[PC_MAX_RANK]


cdef struct Plan:  # too large for op.notes, so the kernel makes it again
    pck_attention attention
    float numbers[PCK_MOST_SCORE_STEPS]
    Shape result


cdef inline int64_t rows_of(const pck_stack* stack) noexcept nogil:
    return stack.axes[stack.rank - 2].length


cdef inline int64_t columns_of(const pck_stack* stack) noexcept nogil:
    return stack.axes[stack.rank - 1].length


cdef int fit_batch(pc_op* op, pck_stack* stack, const Shape* scores) noexcept nogil:
    cdef int64_t before = elements_of(stack)
    if not pck_stack_broadcast(stack, stack.rank - 2, scores.rank - 2, scores.dims):
        return decline(op)
    return 0 if (<const AttentionAttrs*>op.attrs).broadcasts.i or elements_of(stack) == before else decline(op)


cdef int plan_scores(pc_op* op, Shape* scores, pck_stack* queries, pck_stack* keys) noexcept nogil:
    cdef int back
    scores.rank = max(queries.rank, keys.rank)
    for back in range(3, scores.rank + 1):
        scores.dims[scores.rank - back] = max(queries.axes[queries.rank - back].length if back <= queries.rank else 1,
                                              keys.axes[keys.rank - back].length if back <= keys.rank else 1)
    scores.dims[scores.rank - 2], scores.dims[scores.rank - 1] = rows_of(queries), rows_of(keys)
    if columns_of(queries) != columns_of(keys) or pc_dims_product(scores.dims, 0, scores.rank) < 0:
        return decline(op)
    return fit_batch(op, queries, scores) or fit_batch(op, keys, scores)


cdef int reshape_batch(pc_op* op, Shape* shape, Move* move) noexcept nogil:
    """Matrices keep their order, so no stack needs to know."""
    if move.count < 2 or not settle_dims(move, shape.dims, shape.rank):
        return decline(op)
    if move.numbers[move.count - 2] != shape.dims[shape.rank - 2]:
        return decline(op)
    if move.numbers[move.count - 1] != shape.dims[shape.rank - 1]:
        return decline(op)
    shape.rank = move.count
    memcpy(shape.dims, move.numbers, move.count * sizeof(int64_t))
    return 0


cdef int fit_operand(pc_op* op, pck_stack* stack, int64_t first_axis, const Shape* scores) noexcept nogil:
    """`first_axis` is the axis of the scores that its first one lines up with, or -1 to line up the last ones."""
    if first_axis != -1:
        if not 0 <= first_axis <= scores.rank - stack.rank:
            return decline(op)
        while first_axis + stack.rank < scores.rank:
            stack.axes[stack.rank] = pck_plain_axis(1, 0)
            stack.rank += 1
    return 0 if pck_stack_broadcast(stack, stack.rank, scores.rank, scores.dims) else decline(op)


cdef int add_step(const Reader* reader, Plan* plan, const Move* move, const Shape* scores) noexcept nogil:
    cdef pc_op* op = reader.op
    cdef int index = plan.attention.step_count
    cdef pck_score_step* step = &plan.attention.steps[index]
    plan.attention.step_count += 1
    step.operation, step.region, step.diagonal = <int>move.numbers[0], <int>move.numbers[1], move.numbers[3]
    if move.numbers[4]:
        step.diagonal += scores.dims[scores.rank - 1] - scores.dims[scores.rank - 2]
    cdef bint has_condition = step.region in (PCK_WHERE_TRUE, PCK_WHERE_FALSE)
    if has_condition and (start_stack(op, &step.condition, operand_of(reader, move, move.operand_count - 1), PC_BOOL)
                          or fit_operand(op, &step.condition, -1, scores)):
        return PC_FAILED
    if move.operand_count == has_condition:
        plan.numbers[index] = <float>(<const AttentionAttrs*>op.attrs).numbers.floats[index]
        step.operand.data, step.operand.dtype, step.operand.rank = <char*>&plan.numbers[index], PC_FP32, 0
    elif start_stack(op, &step.operand, operand_of(reader, move, 0), PC_FP32):
        return PC_FAILED
    return fit_operand(op, &step.operand, move.numbers[2], scores)


cdef int plan_steps(Reader* reader, Plan* plan, Shape* scores) noexcept nogil:
    cdef pc_op* op = reader.op
    cdef const AttentionAttrs* attrs = <const AttentionAttrs*>op.attrs
    cdef const pc_tensor* operand
    cdef pck_stack unread
    cdef Move move
    cdef int failed
    plan.attention.step_count = 0
    start_reading(reader, &attrs.score_moves)
    while reader.next < reader.end:
        if read_move(reader, &move):
            return PC_FAILED
        if move.code == STEP:
            failed = add_step(reader, plan, &move, scores)
        elif move.code == FITS:
            operand = operand_of(reader, &move, 0)
            failed = start_stack(op, &unread, operand, operand.dtype) or fit_operand(op, &unread, -1, scores)
        elif move.code == RANK:
            failed = scores.rank != move.numbers[0] and decline(op)
        else:
            failed = reshape_batch(op, scores, &move)
        if failed:
            return PC_FAILED
    return 0


cdef int plan_result(Reader* reader, Plan* plan, Shape* product) noexcept nogil:
    """The result's stack is the output with its transposes undone."""
    cdef pck_stack* result = &plan.attention.result
    cdef pck_stack moved  # each axis's stride is its place before the transposes
    cdef Move move
    cdef int64_t stride = sizeof(float)
    cdef int axis
    start_reading(reader, &(<const AttentionAttrs*>reader.op.attrs).result_moves)
    while reader.next < reader.end and reader.next[0] == RESHAPE:
        if read_move(reader, &move) or reshape_batch(reader.op, product, &move):
            return PC_FAILED
    result.dtype = PC_FP32
    result.rank = moved.rank = plan.result.rank = product.rank
    for axis in range(product.rank):
        moved.axes[axis] = pck_plain_axis(product.dims[axis], axis)
    while reader.next < reader.end:
        if read_move(reader, &move) or transpose(reader.op, &moved, &move):
            return PC_FAILED
    dims_of(&moved, plan.result.dims)
    for axis in range(moved.rank - 1, -1, -1):
        result.axes[moved.axes[axis].stride] = pck_plain_axis(plan.result.dims[axis], stride)
        if mul_overflows(stride, plan.result.dims[axis], &stride):
            return decline(reader.op)
    return 0


cdef int make_plan(pc_op* op, Plan* plan, bint copies) noexcept nogil:
    cdef const AttentionAttrs* attrs = <const AttentionAttrs*>op.attrs
    cdef pck_attention* attention = &plan.attention
    cdef Reader reader = Reader(op, NULL, NULL, 0, copies)
    cdef Shape shape
    if (
        follow_moves(&reader, &attention.queries, QUERIES_SLOT, &attrs.query_moves)
        or follow_moves(&reader, &attention.keys, KEYS_SLOT, &attrs.key_moves)
        or follow_moves(&reader, &attention.values, VALUES_SLOT, &attrs.value_moves)
        or plan_scores(op, &shape, &attention.queries, &attention.keys)
        or plan_steps(&reader, plan, &shape)
        or fit_batch(op, &attention.values, &shape)
    ):
        return PC_FAILED
    if rows_of(&attention.values) != rows_of(&attention.keys):
        return decline(op)
    attention.query_factor, attention.result_factor = <float>attrs.query_factor.f, <float>attrs.result_factor.f
    shape.dims[shape.rank - 1] = columns_of(&attention.values)
    return plan_result(&reader, plan, &shape)


cdef int attention_infer(pc_op* op) noexcept nogil:
    cdef Plan plan
    if make_plan(op, &plan, False):
        return PC_FAILED
    pc_tensor_describe(pc_op_output(op, 0), PC_FP32, plan.result.rank, plan.result.dims)
    return 0


cdef int attention_run(pc_op* op) noexcept nogil:
    cdef Plan plan
    if make_plan(op, &plan, True) or pc_op_alloc(op, pc_op_output(op, 0)):
        return PC_FAILED
    cdef void* scratch = pc_op_scratch(op, pck_attention_scratch_bytes(op.cpu, &plan.attention), 1)
    if scratch == NULL:
        return PC_FAILED
    plan.attention.result.data = <char*>pc_op_output(op, 0).data
    pck_attend(op.cpu, &plan.attention, scratch)
    return 0


define_op(
    "fused.attention",
    inputs="Queries Keys Values Operands*",
    attrs={
        **{f"{part}_moves": ints() for part in ("query", "key", "value", "score", "result")},
        "numbers": floats(), "query_factor": 1.0, "result_factor": 1.0, "broadcasts": True,
    },
    channels_last=True,
    internal=True,
    kernel=native_kernel(attention_infer, attention_run, 0),
)
