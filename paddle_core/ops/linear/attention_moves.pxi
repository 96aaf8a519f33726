# Part of attention.pyx: follows the ops that only move data, by changing the strides of a stack.
#
# These functions give no reasons. What they decline, the original ops then run, or refuse in their own words.

cdef enum:  # with each one's numbers
    RESHAPE  # dims
    TRANSPOSE  # order
    SWAP  # of the last two axes
    SLICE  # axis, start, end
    SECTION  # axis, start, end, and the length that the axis must have
    SHARE  # axis, index, count of equal parts
    SQUEEZE  # axis
    UNSQUEEZE  # axis
    FLATTEN  # first axis, last axis
    TILE  # repeats
    EXPAND  # dims
    REPEAT  # axis, repeats of each element
    RANK  # of scores only: the rank that they must have
    FITS  # of scores only: its operand must broadcast to them
    # Of scores only: operation, region, axis, diagonal, and whether that is counted from the last query and key.
    # Its operands are the operand and the condition, if it has them.
    STEP


cdef struct Move:
    int code
    int count
    int64_t numbers[PC_MAX_RANK]
    int first_operand
    int operand_count


cdef struct Reader:
    # Reads attributes that list moves, each as its code, its count of operands, its count of numbers, and those.
    # The moves take the op's Operands in turn.
    pc_op* op
    const int64_t* next
    const int64_t* end
    int operands_taken
    bint copies  # whether it may copy data; a shape rule goes on as if it had


cdef int decline(pc_op* op) noexcept nogil:
    return pc_op_unsupported(op, "these operands are not fused")


cdef void start_reading(Reader* reader, const pc_attr* moves) noexcept nogil:
    reader.next, reader.end = moves.ints, moves.ints + moves.count


cdef inline const pc_tensor* operand_of(const Reader* reader, const Move* move, int index) noexcept nogil:
    return pc_op_input_at(reader.op, OPERANDS_SLOT, move.first_operand + index)


cdef int read_move(Reader* reader, Move* move) noexcept nogil:
    """The operands of a move of data hold its numbers."""
    cdef const pc_tensor* tensor
    cdef int64_t index
    cdef int each
    move.code, move.operand_count, move.count = <int>reader.next[0], <int>reader.next[1], <int>reader.next[2]
    if move.count > PC_MAX_RANK:
        return decline(reader.op)
    memcpy(move.numbers, reader.next + 3, move.count * sizeof(int64_t))
    move.first_operand = reader.operands_taken
    reader.next += 3 + move.count
    reader.operands_taken += move.operand_count
    if move.code in (FITS, STEP):
        return 0
    for each in range(move.operand_count):
        tensor = operand_of(reader, move, each)
        if tensor.dtype not in (PC_INT32, PC_INT64) or tensor.rank > 1:
            return decline(reader.op)
        for index in range(pc_tensor_numel(tensor)):
            if move.count == PC_MAX_RANK:
                return decline(reader.op)
            if tensor.dtype == PC_INT32:
                move.numbers[move.count] = (<const int32_t*>tensor.data)[index]
            else:
                move.numbers[move.count] = (<const int64_t*>tensor.data)[index]
            move.count += 1
    return 0


cdef void dims_of(const pck_stack* stack, int64_t* dims) noexcept nogil:
    cdef int axis
    for axis in range(stack.rank):
        dims[axis] = stack.axes[axis].length


cdef int64_t elements_of(const pck_stack* stack) noexcept nogil:
    """-1 if that overflows."""
    cdef int64_t dims[PC_MAX_RANK]
    dims_of(stack, dims)
    return pc_dims_product(dims, 0, stack.rank)


cdef int start_stack(pc_op* op, pck_stack* stack, const pc_tensor* tensor, int dtype) noexcept nogil:
    if tensor.dtype != dtype or pc_tensor_numel(tensor) <= 0:
        return decline(op)
    pck_stack_of(stack, tensor)
    return 0


cdef int compact(const Reader* reader, pck_stack* stack) noexcept nogil:
    cdef void* memory = NULL
    if reader.copies:
        memory = pc_op_scratch(reader.op, elements_of(stack), sizeof(float))
        if memory == NULL:
            return PC_FAILED
    pck_stack_compact(reader.op.cpu, stack, memory)
    return 0


cdef int make_plain(const Reader* reader, pck_stack* stack, int axis) noexcept nogil:
    return 0 if stack.axes[axis].inner == stack.axes[axis].length else compact(reader, stack)


cdef bint settle_dims(Move* move, const int64_t* before, int rank) noexcept nogil:
    """Replaces a reshape's 0 and -1. False if it does not fit."""
    cdef int axis, free_axis = -1
    for axis in range(move.count):
        if move.numbers[axis] == 0 and axis < rank:
            move.numbers[axis] = before[axis]
        elif move.numbers[axis] == -1 and free_axis < 0:
            free_axis = axis
            move.numbers[axis] = 1
    cdef int64_t total = pc_dims_product(before, 0, rank), given = pc_dims_product(move.numbers, 0, move.count)
    if given <= 0 or total % given:
        return False
    if free_axis >= 0:
        move.numbers[free_axis] = total // given
    return free_axis >= 0 or given == total


cdef int reshape(const Reader* reader, pck_stack* stack, Move* move) noexcept nogil:
    cdef int64_t before[PC_MAX_RANK]
    dims_of(stack, before)
    if not settle_dims(move, before, stack.rank):
        return decline(reader.op)
    while not pck_stack_reshape(stack, move.count, move.numbers):  # which cannot fail after a copy
        if compact(reader, stack):
            return PC_FAILED
    return 0


cdef inline bint settle_axis(int64_t* axis, int rank) noexcept nogil:
    if axis[0] < 0:
        axis[0] += rank
    return 0 <= axis[0] < rank


cdef int transpose(pc_op* op, pck_stack* stack, Move* move) noexcept nogil:
    cdef int axis, seen = 0, last = stack.rank - 1
    if move.code == SWAP and stack.rank >= 2:
        stack.axes[last - 1], stack.axes[last] = stack.axes[last], stack.axes[last - 1]
        return 0
    for axis in range(move.count):
        if settle_axis(&move.numbers[axis], stack.rank):
            seen |= 1 << move.numbers[axis]
    if move.code != TRANSPOSE or move.count != stack.rank or seen != (1 << stack.rank) - 1:
        return decline(op)
    pck_stack_permute(stack, move.numbers)
    return 0


cdef int narrow(const Reader* reader, pck_stack* stack, const Move* move) noexcept nogil:
    cdef pck_stack_axis* axis = &stack.axes[move.numbers[0]]
    cdef int64_t start = move.numbers[1], end = move.numbers[2], length = axis.length
    if move.code == SHARE:
        if length % end:
            return decline(reader.op)
        start, end = length // end * start, length // end * (start + 1)
    elif move.code == SECTION and length != move.numbers[3]:
        return decline(reader.op)
    start = max(start + length, 0) if start < 0 else start
    end = end + length if end < 0 else min(end, length)
    if start >= end:
        return decline(reader.op)
    if make_plain(reader, stack, <int>move.numbers[0]):
        return PC_FAILED
    stack.data += start * axis.stride
    axis[0] = pck_plain_axis(end - start, axis.stride)
    return 0


cdef int regroup(const Reader* reader, pck_stack* stack, const Move* move) noexcept nogil:
    """A squeeze, unsqueeze or flatten, as a reshape that replaces the axes from `begin` to `end`."""
    cdef int64_t before[PC_MAX_RANK]
    cdef int64_t begin = move.numbers[0], last = move.numbers[move.count - 1]
    cdef int axis, rank = stack.rank + (move.code == UNSQUEEZE)
    cdef Move whole
    dims_of(stack, before)
    if rank > PC_MAX_RANK or not (settle_axis(&begin, rank) and settle_axis(&last, rank)) or begin > last:
        return decline(reader.op)
    cdef int end = <int>last + (move.code != UNSQUEEZE)
    memcpy(whole.numbers, before, begin * sizeof(int64_t))
    whole.count = <int>begin
    if move.code != SQUEEZE:
        whole.numbers[whole.count] = pc_dims_product(before, <int>begin, end)
        whole.count += 1
    for axis in range(end, stack.rank):
        whole.numbers[whole.count] = before[axis]
        whole.count += 1
    return reshape(reader, stack, &whole)


cdef int repeat(const Reader* reader, pck_stack* stack, int position, int64_t times, bint each) noexcept nogil:
    """Repeats each element along an axis, or the whole axis."""
    cdef pck_stack_axis* axis = &stack.axes[position]
    cdef int64_t elements = 0
    if times == 1:
        return 0
    if times < 1 or mul_overflows(elements_of(stack), times, &elements) or elements > INT64_MAX // 4:
        return decline(reader.op)
    if make_plain(reader, stack, position):
        return PC_FAILED
    if axis.length == 1:
        axis[0] = pck_plain_axis(times, 0)
    elif each:
        axis[0] = pck_stack_axis(length=axis.length * times, inner=times, stride=0, outer_stride=axis.stride)
    else:
        axis[0] = pck_stack_axis(length=axis.length * times, inner=axis.length, stride=axis.stride, outer_stride=0)
    return 0


cdef int tile(const Reader* reader, pck_stack* stack, const Move* move) noexcept nogil:
    cdef int64_t times
    cdef int axis
    if move.count != stack.rank:
        return decline(reader.op)
    for axis in range(stack.rank):
        times = move.numbers[axis]
        if move.code == EXPAND and times in (-1, stack.axes[axis].length):
            continue
        if move.code == EXPAND and stack.axes[axis].length != 1:
            return decline(reader.op)
        if repeat(reader, stack, axis, times, False):
            return PC_FAILED
    return 0


cdef int make_move(const Reader* reader, pck_stack* stack, Move* move) noexcept nogil:
    if move.code == RESHAPE:
        return reshape(reader, stack, move)
    if move.code in (TRANSPOSE, SWAP):
        return transpose(reader.op, stack, move)
    if move.code in (SQUEEZE, UNSQUEEZE, FLATTEN):
        return regroup(reader, stack, move)
    if move.code in (TILE, EXPAND):
        return tile(reader, stack, move)
    if not settle_axis(&move.numbers[0], stack.rank):
        return decline(reader.op)
    if move.code == REPEAT:
        return repeat(reader, stack, <int>move.numbers[0], move.numbers[1], True)
    return narrow(reader, stack, move)


cdef int follow_moves(Reader* reader, pck_stack* stack, int slot, const pc_attr* moves) noexcept nogil:
    """Makes `stack` the matrices that the moves make of an input."""
    cdef Move move
    if start_stack(reader.op, stack, pc_op_input(reader.op, slot), PC_FP32):
        return PC_FAILED
    start_reading(reader, moves)
    while reader.next < reader.end:
        if read_move(reader, &move) or make_move(reader, stack, &move):
            return PC_FAILED
    if stack.rank < 2:
        return decline(reader.op)
    return make_plain(reader, stack, stack.rank - 2) or make_plain(reader, stack, stack.rank - 1)
