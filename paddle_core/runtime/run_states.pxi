# Part of run.pyx: making run states, and freeing those whose memory is no longer needed.
from paddle_core.core.locks cimport pc_lock_give, pc_lock_number, pc_lock_take, pc_locks_guard_fork
from paddle_core.platform.atomics cimport pc_swap_if_equal
from paddle_core.platform.system cimport pc_coarse_now_ns
from paddle_core.runtime.idle_runs cimport exchange_slot, swap_slot_if_equal

cdef enum:
    # A state that holds more than SLIGHT_BYTES goes when no run has needed its memory for this long.
    PATIENCE_MS = 2000
    SWEEP_INTERVAL_MS = 500
    SLIGHT_BYTES = 1 << 20

cdef Plan* all_plans = NULL  # guarded by this module's lock 0
cdef int64_t next_sweep_ms = 0  # atomic


cdef pc_value** wire(Run* run, const Block* block, pc_value** arguments) noexcept nogil:
    # Every op's arguments are found once, here, and never again.
    cdef const Instruction* instruction
    cdef int position, index
    for position in range(block.count):
        instruction = &block.instructions[position]
        run.ops[instruction.id] = pc_op(
            inputs=arguments, outputs=arguments + instruction.inputs.count, input_starts=instruction.input_starts,
            output_starts=instruction.output_starts, attrs=instruction.attrs, variant=instruction.variant,
            unwanted=instruction.unwanted, building=False, notes=<void*>&run.notes[0], cpu=&run.cpu, error=&run.error,
            services=op_services(), pool=&run.pool,
        )
        for index in range(instruction.inputs.count):
            arguments[index] = &run.values[instruction.inputs.items[index]]
        for index in range(instruction.outputs.count):
            arguments[instruction.inputs.count + index] = &run.values[instruction.outputs.items[index]]
        arguments = wire(run, &instruction.body, arguments + instruction.inputs.count + instruction.outputs.count)
    return arguments


cdef void wire_transaction(Run* run) noexcept nogil:
    cdef const Plan* plan = run.plan
    cdef Transaction* transaction = &run.transaction
    cdef int index
    transaction.kind = TRANSACTION_UPDATE if plan.reads_stored else TRANSACTION_OVERWRITE
    transaction.read_count = plan.bound.count
    transaction.write_count = plan.stored.count
    for index in range(plan.bound.count):
        transaction.reads[index].key = plan.names[plan.bound.items[index]]
        transaction.reads[index].value = &run.values[plan.bound.items[index]]
    for index in range(plan.stored.count):
        transaction.writes[index].key = plan.names[plan.stored.items[index]]
        transaction.writes[index].value = &run.values[plan.stored.items[index]]


cdef Run* new_run(Plan* plan) noexcept nogil:
    cdef size_t size = sizeof(Run) + plan.variable_count * sizeof(pc_value) + plan.argument_count * sizeof(void*)
    size += plan.bound.count * sizeof(Read) + plan.stored.count * sizeof(Write)
    cdef Run* run = <Run*>mem_zeroed(size + plan.instruction_count * (sizeof(pc_op) + sizeof(Hold*)), 1)
    cdef int variable
    if run == NULL:
        return NULL
    run.plan = plan
    run.run_block = run_block
    run.values = <pc_value*>(run + 1)
    run.ops = <pc_op*>(run.values + plan.variable_count)
    run.transaction.reads = <Read*>(run.ops + plan.instruction_count)
    run.transaction.writes = <Write*>(run.transaction.reads + plan.bound.count)
    run.holds = <Hold**>(run.transaction.writes + plan.stored.count)
    for variable in range(plan.variable_count):
        value_init(&run.values[variable], PC_EMPTY)
    wire(run, &plan.body, wire(run, &plan.prologue, <pc_value**>(run.holds + plan.instruction_count)))
    wire_transaction(run)
    return run


cdef void free_run(Run* run) noexcept nogil:
    cdef int index
    if run == NULL:
        return
    clear_variables(run, &run.plan.folded)
    for index in range(run.plan.instruction_count):
        drop_holds(&run.holds[index])
    pool_trim(&run.pool, 0)
    mem_free(run)


cdef void plan_start(Plan* plan) noexcept nogil:
    global all_plans
    pc_lock_take(pc_lock_number(0))
    plan.next, plan.link = all_plans, &all_plans
    if all_plans != NULL:
        all_plans.link = &plan.next
    all_plans = plan
    pc_lock_give(pc_lock_number(0))


cdef void plan_drop_idle_runs(Plan* plan) noexcept nogil:
    cdef int index
    for index in range(IDLE_RUNS):
        free_run(exchange_slot(&plan.idle.slots[index].run, NULL))


cdef void plan_finish(Plan* plan) noexcept nogil:
    cdef int index
    if plan.link == NULL:
        return
    pc_lock_take(pc_lock_number(0))
    plan.link[0] = plan.next
    if plan.next != NULL:
        plan.next.link = plan.link
    pc_lock_give(pc_lock_number(0))
    plan_drop_idle_runs(plan)
    for index in range(plan.instruction_count):
        drop_holds(&plan.holds[index])
    drop_holds(&plan.prologue_holds)


cdef void sweep_plan(Plan* plan, int64_t now_ms) noexcept nogil:
    cdef Run** slot
    cdef Run* run
    cdef bint is_spare
    cdef int index
    for index in range(IDLE_RUNS):
        slot = &plan.idle.slots[index].run
        run = exchange_slot(slot, NULL)
        if run != NULL:
            is_spare = now_ms - run.needed_ms > PATIENCE_MS and run.pool.idle_bytes + run.derived_bytes > SLIGHT_BYTES
            if is_spare or not swap_slot_if_equal(slot, NULL, run):
                free_run(run)


cdef void sweep_if_due(int64_t now_ms) noexcept nogil:
    # Any run does it for all plans, since the one that served a burst may never run again.
    cdef int64_t due = pc_atomic_load(&next_sweep_ms)
    if now_ms < due or not pc_swap_if_equal(&next_sweep_ms, due, now_ms + SWEEP_INTERVAL_MS):
        return
    pc_lock_take(pc_lock_number(0))
    cdef Plan* plan = all_plans
    while plan != NULL:
        sweep_plan(plan, now_ms)
        plan = plan.next
    pc_lock_give(pc_lock_number(0))


cdef void retire(Run* run, int home) noexcept nogil:
    cdef int64_t now_ms = pc_coarse_now_ns() // 1_000_000
    pool_end_run(&run.pool)
    if run.pool.idle_bytes <= 8 * run.pool.peak_bytes + SLIGHT_BYTES or run.needed_ms == 0:
        run.needed_ms = now_ms
    if not keep_idle_run(&run.plan.idle, home, run):
        free_run(run)
    sweep_if_due(now_ms)


pc_locks_guard_fork()
