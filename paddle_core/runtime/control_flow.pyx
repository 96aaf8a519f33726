"""Loops, conditionals, and the replay of their step scopes for a gradient."""
from libc.stdint cimport int32_t, uint8_t
from libc.string cimport memset

from paddle_core.core.buffer cimport buffer_new, buffer_release
from paddle_core.core.memory cimport mem_free, mem_zeroed
from paddle_core.core.structs cimport (
    PC_BOOL, PC_DENSE_TENSOR, PC_EMPTY, PC_FAILED, PC_INVALID_ARGUMENT, PC_LIMIT, PC_OUT_OF_MEMORY, PC_PRECONDITION,
    PC_STEP_SCOPES, pc_buffer, pc_fail, pc_payload, pc_pool, pc_tensor_numel, pc_value,
)
from paddle_core.core.value cimport value_clear, value_drop_data, value_init, value_move, value_share
from paddle_core.platform.atomics cimport pc_atomic_load
from paddle_core.runtime.failure cimport fail_unreadable
from paddle_core.runtime.interrupts cimport poll_is_due, poll_run
from paddle_core.runtime.structs cimport (
    SAVE_AT_START, SAVE_DATA, KIND_BRANCH_IF_NONEMPTY, KIND_LOOP, KIND_REPLAY, Run, Instruction,
)

cdef enum:
    DEEPEST_TAPE = 256  # freeing a tape recurses into those it holds


cdef void pop_frame(Tape* tape, pc_pool* pool) noexcept nogil:
    cdef pc_buffer* frame = tape.last
    cdef int index
    for index in range(tape.width):
        value_clear(&frame_values(frame)[index], pool)
    tape.last = frame_before(frame)
    tape.length -= 1
    buffer_release(frame, pool)


cdef void destroy_tape(pc_payload* payload, pc_pool* pool) noexcept nogil:
    while (<Tape*>payload).last != NULL:
        pop_frame(<Tape*>payload, pool)
    mem_free(payload)


cdef Tape* tape_of(const pc_value* value) noexcept nogil:
    return <Tape*>value.payload if value.payload != NULL and value.payload.destroy == destroy_tape else NULL


cdef int start_tape(Run* run, const Instruction* instruction, pc_value* scopes) noexcept nogil:
    cdef Tape* tape = <Tape*>mem_zeroed(1, sizeof(Tape))
    if tape == NULL:
        return pc_fail(&run.error, PC_OUT_OF_MEMORY, "out of memory: could not allocate step scopes")
    tape.head.refs = 1
    tape.head.destroy = destroy_tape
    tape.id = instruction.tape
    tape.width = instruction.saved.count // 2
    scopes.payload = &tape.head
    return 0


cdef int push_frame(Run* run, Tape* tape) noexcept nogil:
    cdef pc_buffer* frame = buffer_new(sizeof(Frame) + tape.width * sizeof(pc_value), &run.pool, &run.error)
    cdef int index
    if frame == NULL:
        return PC_FAILED
    memset(frame.data, 0, frame.size)
    (<Frame*>frame.data).previous = tape.last
    for index in range(tape.width):
        frame_values(frame)[index].kind = PC_EMPTY
    tape.last = frame
    tape.length += 1
    return 0


cdef int save(Run* run, const Instruction* instruction, Tape* tape, int moment) noexcept nogil:
    cdef const int32_t* entry
    cdef pc_value* saved
    cdef Tape* inner
    cdef int index
    for index in range(tape.width):
        entry = &instruction.saved.items[2 * index]
        if entry[1] & SAVE_AT_START != moment:
            continue
        saved = &frame_values(tape.last)[index]
        value_share(saved, &run.values[entry[0]], &run.pool)
        if not entry[1] & SAVE_DATA:
            value_drop_data(saved, &run.pool)
        inner = tape_of(saved)
        if inner != NULL:
            tape.depth = max(tape.depth, inner.depth + 1)
            if tape.depth > DEEPEST_TAPE:
                return pc_fail(&run.error, PC_LIMIT, "step scopes are nested more than %d deep", <int>DEEPEST_TAPE)
    return 0


cdef inline void leave_body(Run* run, const Instruction* instruction) noexcept nogil:
    cdef pc_value* value
    cdef int index
    for index in range(instruction.body.locals.count):
        value = &run.values[instruction.body.locals.items[index]]
        if value.tensor.buffer != NULL or value.tensor.lod != NULL or value.payload != NULL:
            value_clear(value, &run.pool)
        value.kind = PC_EMPTY
        value.tensor.freed = False
    run.instruction = instruction


cdef int condition(Run* run, const Instruction* instruction) noexcept nogil:
    # 1, 0 or PC_FAILED.
    cdef const pc_value* value
    cdef int index
    for index in range(instruction.inputs.count):
        value = &run.values[instruction.inputs.items[index]]
        if value.kind != PC_DENSE_TENSOR or value.tensor.buffer == NULL:
            return fail_unreadable(run, instruction.inputs.items[index])
        if instruction.kind == KIND_BRANCH_IF_NONEMPTY:
            if pc_tensor_numel(&value.tensor) == 0:
                return 0
        elif value.tensor.dtype != PC_BOOL or pc_tensor_numel(&value.tensor) != 1:
            return pc_fail(&run.error, PC_INVALID_ARGUMENT, "its condition must be a bool tensor with one element")
        else:
            return (<uint8_t*>value.tensor.data)[0] != 0
    return 1


cdef int run_iterations(Run* run, const Instruction* instruction, Tape* tape) noexcept nogil:
    cdef int holds = condition(run, instruction)
    while holds == 1:
        if tape != NULL and (push_frame(run, tape) or save(run, instruction, tape, SAVE_AT_START)):
            return PC_FAILED
        if run.run_block(run, &instruction.body) or (tape != NULL and save(run, instruction, tape, 0)):
            return PC_FAILED
        leave_body(run, instruction)
        if instruction.kind != KIND_LOOP:
            return 0
        if poll_is_due(run) and poll_run(run):
            return PC_FAILED
        holds = condition(run, instruction)
    return holds


cdef int run_forward(Run* run, const Instruction* instruction) noexcept nogil:
    # The tape stays out of its variable until it is complete, so that it can never hold itself.
    cdef pc_value scopes
    value_init(&scopes, PC_STEP_SCOPES)
    value_clear(&run.values[instruction.outputs.items[0]], &run.pool)
    if instruction.tape != 0 and start_tape(run, instruction, &scopes):
        return PC_FAILED
    cdef int status = run_iterations(run, instruction, <Tape*>scopes.payload)
    value_move(&run.values[instruction.outputs.items[0]], &scopes, &run.pool)
    return status


cdef int replay(Run* run, const Instruction* instruction, Tape* tape, bint consume) noexcept nogil:
    cdef pc_buffer* frame = tape.last
    cdef const int32_t* entry
    cdef int index
    while frame != NULL:
        for index in range(0, instruction.saved.count, 2):
            entry = &instruction.saved.items[index]
            value_share(&run.values[entry[1]], &frame_values(frame)[entry[0]], &run.pool)
        frame = frame_before(frame)
        if consume:
            pop_frame(tape, &run.pool)
        if run.run_block(run, &instruction.body):
            return PC_FAILED
        leave_body(run, instruction)
        if poll_is_due(run) and poll_run(run):
            return PC_FAILED
    return 0


cdef int run_gradient(Run* run, const Instruction* instruction) noexcept nogil:
    cdef int variable = instruction.inputs.items[0], index
    cdef Tape* tape = tape_of(&run.values[variable])
    cdef bint last_reader = False
    cdef pc_value scopes
    if run.values[variable].tensor.freed:
        return fail_unreadable(run, variable)
    if tape == NULL or tape.id != instruction.tape:
        return pc_fail(&run.error, PC_PRECONDITION, "its forward op has not run, so there are no step scopes")
    for index in range(instruction.frees.count):
        last_reader = last_reader or instruction.frees.items[index] == variable
    last_reader = last_reader and pc_atomic_load(&tape.head.refs) == 1
    value_init(&scopes, PC_EMPTY)
    value_share(&scopes, &run.values[variable], &run.pool)  # whatever the body writes, the tape lasts
    cdef int status = replay(run, instruction, tape, last_reader)
    value_clear(&scopes, &run.pool)
    return status


cdef int run_control_flow(Run* run, const Instruction* instruction) noexcept nogil:
    return run_gradient(run, instruction) if instruction.kind == KIND_REPLAY else run_forward(run, instruction)
