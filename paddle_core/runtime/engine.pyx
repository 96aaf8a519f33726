"""The run loop. No string, Python object or lock is touched between two native ops."""
from libc.stdint cimport int64_t

from paddle_core.core.buffer cimport buffer_release
from paddle_core.core.memory cimport mem_resize
from paddle_core.core.op cimport pc_op
from paddle_core.core.stowed cimport tensor_is_stowed
from paddle_core.core.structs cimport (
    PC_BF16, PC_BOOL, PC_DENSE_TENSOR, PC_FAILED, PC_FP32, PC_FP64, PC_OUT_OF_MEMORY, PC_PRECONDITION, PC_ROW_MAJOR,
    PC_UNSUPPORTED, pc_buffer, pc_fail, pc_tensor, pc_value,
)
from paddle_core.core.value cimport tensor_set_lod, value_clear, value_drop_data, value_move, value_share
from paddle_core.kernels.precision cimport PCK_BFLOAT16
from paddle_core.platform.system cimport pc_now_ns
from paddle_core.runtime.control_flow cimport run_control_flow
from paddle_core.runtime.failure cimport fail_dtype, fail_unreadable
from paddle_core.runtime.interrupts cimport poll_is_due, poll_run
from paddle_core.runtime.layout cimport change_layout
from paddle_core.runtime.stowing cimport accepts_stowed, restore_variable
from paddle_core.runtime.structs cimport (
    INPUT_DIMS_ONLY, INPUT_DYING, KIND_ASSIGN, KIND_FUSED, KIND_OP, Block, Run, RunReport, Instruction, TraceEvent,
)

include "tensor_attrs.pxi"

cdef enum:
    DECLINED = 1

cdef enum:  # what check_inputs may find
    FOUND_LOD = 1
    FOUND_OTHER_LAYOUT = 2


cdef inline int check_inputs(Run* run, const Instruction* instruction, pc_op* op, int* found) noexcept nogil:
    cdef pc_value* value
    cdef int index
    for index in range(instruction.inputs.count):
        value = op.inputs[index]
        if value.tensor.data == NULL or value.kind != PC_DENSE_TENSOR:
            if instruction.input_flags[index] & INPUT_DIMS_ONLY:
                if not instruction.raw and value.kind != PC_DENSE_TENSOR:
                    return fail_unreadable(run, instruction.inputs.items[index])
            elif tensor_is_stowed(&value.tensor):
                if not accepts_stowed(instruction, index, &value.tensor):
                    if restore_variable(run, instruction.inputs.items[index]):
                        return PC_FAILED
            elif not instruction.raw or value.tensor.freed:
                return fail_unreadable(run, instruction.inputs.items[index])
        elif value.tensor.layout != PC_ROW_MAJOR and not instruction.channels_last:
            if not instruction.input_flags[index] & INPUT_DIMS_ONLY and change_layout(run, &value.tensor, PC_ROW_MAJOR):
                return PC_FAILED
        if value.tensor.lod != NULL:
            found[0] |= FOUND_LOD
        if value.tensor.layout != PC_ROW_MAJOR and not instruction.channels_last:
            found[0] |= FOUND_OTHER_LAYOUT
    if instruction.dtypes != 0 and instruction.inputs.count > 0 and op.inputs[0].kind == PC_DENSE_TENSOR:
        if not (instruction.dtypes >> op.inputs[0].tensor.dtype) & 1:
            return fail_dtype(run, instruction.inputs.items[0])
    return 0


cdef inline void clear_outputs(Run* run, const Instruction* instruction) noexcept nogil:
    cdef pc_value* value
    cdef int index
    for index in range(instruction.cleared.count):
        value = &run.values[instruction.cleared.items[index]]
        if value.tensor.buffer != NULL or value.tensor.lod != NULL or value.payload != NULL:
            value_clear(value, &run.pool)
        value.kind = PC_DENSE_TENSOR
        value.tensor.rank = 0
        value.tensor.layout = PC_ROW_MAJOR
        value.tensor.freed = False


cdef void pass_on_lod(const Instruction* instruction, pc_op* op) noexcept nogil:
    # Rows that an op maps one to one still belong to the same sequences.
    cdef pc_tensor* output
    cdef pc_tensor* source
    cdef int position, index
    for position in range(instruction.outputs.count):
        output = &op.outputs[position].tensor
        if op.outputs[position].kind != PC_DENSE_TENSOR or output.lod != NULL or output.rank == 0:
            continue
        for index in range(instruction.inputs.count):
            source = &op.inputs[index].tensor
            if source.lod != NULL and source.rank > 0 and source.dims[0] == output.dims[0]:
                tensor_set_lod(output, source.lod)
                break


cdef bint lod_is_certain(const Instruction* instruction, const pc_op* op) noexcept nogil:
    # Whether a fused op's result has the one LoD among its inputs. Else only the original ops know whose goes where.
    cdef const pc_tensor* first = &op.inputs[0].tensor
    cdef const pc_tensor* seen = NULL
    cdef const pc_tensor* tensor
    cdef int index
    if not instruction.keeps_rows or first.rank < 2:
        return False
    for index in range(instruction.inputs.count):
        tensor = &op.inputs[index].tensor
        if tensor.lod == NULL:
            continue
        if tensor.rank != first.rank or tensor.dims[0] != first.dims[0] or (seen != NULL and seen.lod != tensor.lod):
            return False
        seen = tensor
    return True


cdef inline void release_scratch(Run* run) noexcept nogil:
    cdef pc_buffer* buffer
    while run.scratch != NULL:
        buffer = run.scratch
        run.scratch = buffer.next
        buffer_release(buffer, &run.pool)


cdef inline int run_op(Run* run, const Instruction* instruction) noexcept nogil:
    cdef pc_op* op = &run.ops[instruction.id]
    cdef int index, status, found = 0
    run.derived_count = 0
    clear_outputs(run, instruction)
    if (
        check_inputs(run, instruction, op, &found)
        or (found & FOUND_LOD and instruction.kind == KIND_FUSED and not lod_is_certain(instruction, op))
        or (instruction.attr_inputs.count != 0 and read_tensor_attrs(run, op))
        or instruction.infer(op)
    ):
        status = DECLINED
    else:
        # An input whose data is not read keeps its layout, which a shape rule may have copied.
        for index in range(instruction.outputs.count if found & FOUND_OTHER_LAYOUT else 0):
            op.outputs[index].tensor.layout = PC_ROW_MAJOR
        status = 0
        if instruction.run(op) or run.abandoned:
            status = DECLINED if run.error.status == PC_UNSUPPORTED and not run.abandoned else PC_FAILED
    release_scratch(run)
    if status != 0:
        run.taken_over = NULL
        return status
    if found & FOUND_LOD:
        pass_on_lod(instruction, op)
    for index in range(0, instruction.moves.count, 2):
        move = &instruction.moves.items[index]
        value_move(&run.values[move[1]], &run.values[move[0]], &run.pool)
    return 0


cdef inline bint assign_directly(Run* run, const Instruction* instruction) noexcept nogil:
    cdef pc_value* source = &run.values[instruction.inputs.items[0]]
    cdef pc_value* target = &run.values[instruction.outputs.items[0]]
    if source.tensor.data == NULL or source.kind != PC_DENSE_TENSOR or instruction.moves.count != 0:
        return False
    if instruction.input_flags[0] & INPUT_DYING and source.tensor.lod == NULL:
        value_move(target, source, &run.pool)
        source.kind = PC_DENSE_TENSOR  # as eager deletion leaves it: the dims stay
        source.tensor.freed = True
    else:
        value_share(target, source, &run.pool)
    return True


cdef inline void free_inputs(Run* run, const Instruction* instruction) noexcept nogil:
    cdef pc_value* value
    cdef int index
    for index in range(instruction.frees.count):
        value = &run.values[instruction.frees.items[index]]
        if &value.tensor == run.taken_over and value.tensor.buffer != NULL and value.tensor.buffer.refs == 2:
            value.tensor.buffer.refs = 1
            value.tensor.buffer, value.tensor.data, value.tensor.freed = NULL, NULL, True
        else:
            value_drop_data(value, &run.pool)
    run.taken_over = NULL


cdef int dtype_that_ran(const Run* run, const Instruction* instruction) noexcept nogil:
    # That of its result; but comparing floats, or finding the largest, is work on floats.
    cdef const pc_op* op = &run.ops[instruction.id]
    cdef int taken = -1, given = -1
    if instruction.kind not in (KIND_OP, KIND_FUSED, KIND_ASSIGN):
        return -1
    if run.cpu.packed_number == PCK_BFLOAT16:
        return PC_BF16
    if instruction.inputs.count and op.inputs[0].kind == PC_DENSE_TENSOR:
        taken = -1 if instruction.input_flags[0] & INPUT_DIMS_ONLY else op.inputs[0].tensor.dtype
    if instruction.outputs.count and op.outputs[0].kind == PC_DENSE_TENSOR and op.outputs[0].tensor.data != NULL:
        given = op.outputs[0].tensor.dtype
    if taken != -1 and (given in (-1, PC_BOOL) or (taken in (PC_FP32, PC_FP64) and given != PC_FP64)):
        return taken
    return given


cdef int record(Run* run, const Instruction* instruction, int64_t begin_ns, bint fell_back) noexcept nogil:
    cdef RunReport* report = run.report
    cdef TraceEvent* grown
    if report.event_count == run.event_capacity:
        grown = <TraceEvent*>mem_resize(report.events, 2 * run.event_capacity + 256, sizeof(TraceEvent))
        if grown == NULL:
            return pc_fail(&run.error, PC_OUT_OF_MEMORY, "out of memory: could not extend the trace")
        report.events = grown
        run.event_capacity = 2 * run.event_capacity + 256
    report.events[report.event_count] = TraceEvent(
        instruction.id, begin_ns, pc_now_ns(), run.pool.live_bytes, dtype_that_ran(run, instruction), fell_back)
    report.event_count += 1
    return 0


cdef int run_block(Run* run, const Block* block) noexcept nogil:
    cdef const Instruction* instruction
    cdef int64_t begin_ns = 0
    cdef int position, status
    cdef bint fell_back
    for position in range(block.count):
        instruction = &block.instructions[position]
        run.instruction = instruction
        fell_back = False
        if run.options.trace:
            begin_ns = pc_now_ns()
        if instruction.kind == KIND_ASSIGN and assign_directly(run, instruction):
            status = 0
        elif instruction.kind == KIND_OP or instruction.kind == KIND_FUSED or instruction.kind == KIND_ASSIGN:
            run.error.status = 0
            status = run_op(run, instruction)
            if status == DECLINED and instruction.kind == KIND_FUSED:
                fell_back, run.cpu.packed_number = True, 0
                status = run_block(run, &instruction.body)
        else:
            status = run_control_flow(run, instruction)
        if status != 0:
            if run.error.status == 0:
                pc_fail(&run.error, PC_PRECONDITION, "its kernel failed without saying why")
            return PC_FAILED
        if poll_is_due(run):
            if poll_run(run) or (run.options.trace and record(run, instruction, begin_ns, fell_back)):
                return PC_FAILED
        run.cpu.packed_number = 0  # see pck_take_bfloat16
        free_inputs(run, instruction)
    return 0
