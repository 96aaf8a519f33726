"""One run of a plan: reading the scope, the prologue, the body, and handing out the results."""
from libc.stdint cimport int64_t, uint64_t
from libc.stdio cimport snprintf

from paddle_core.core.arena cimport Ints
from paddle_core.core.buffer cimport (
    buffer_is_exclusive, pool_begin_run, pool_clear, pool_disown, pool_end_run,
)
from paddle_core.core.internal cimport pc_list, pc_mix
from paddle_core.core.memory cimport mem_free, mem_zeroed
from paddle_core.core.op cimport pc_op
from paddle_core.core.scope cimport pc_scope, scope_acquire, scope_acquire_or_make
from paddle_core.core.structs cimport (
    PC_DENSE_TENSOR, PC_DENSE_TENSOR_ARRAY, PC_EMPTY, PC_FAILED, PC_OUT_OF_MEMORY, PC_ROW_MAJOR, PC_STEP_SCOPES,
    pc_buffer, pc_dtype_size, pc_tensor, pc_tensor_numel, pc_value,
)
from paddle_core.core.value cimport (
    list_edit, tensor_copy_data, value_clear, value_init, value_make_storable, value_share,
)
from paddle_core.core.variable cimport pc_var, var_load, var_lock, var_release, var_store_unless_edited, var_unlock
from paddle_core.kernels.cpu cimport cpu_current
from paddle_core.runtime.control_flow cimport Tape, frame_before, frame_values, tape_of
from paddle_core.runtime.derived cimport cache_clear, mix_tensor
from paddle_core.runtime.engine cimport run_block
from paddle_core.runtime.failure cimport report_failure
from paddle_core.runtime.idle_runs cimport empty_slot, home_slot, keep_idle_run, take_idle_run
from paddle_core.runtime.services cimport change_layout, now_ns, op_services
from paddle_core.runtime.structs cimport (
    IDLE_RUNS, REPORT_SIZE, Block, CacheEntry, Destination, Name, Plan, Run, RunOptions, RunReport, Instruction,
)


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


cdef Run* new_run(Plan* plan) noexcept nogil:
    cdef size_t size = sizeof(Run) + plan.variable_count * sizeof(pc_value) + plan.argument_count * sizeof(void*)
    size += plan.stored.count * sizeof(Destination)
    cdef Run* run = <Run*>mem_zeroed(size + plan.instruction_count * (sizeof(pc_op) + sizeof(void*)), 1)
    cdef int variable
    if run == NULL:
        return NULL
    run.plan = plan
    run.run_block = run_block
    run.values = <pc_value*>(run + 1)
    run.ops = <pc_op*>(run.values + plan.variable_count)
    run.destinations = <Destination*>(run.ops + plan.instruction_count)
    run.caches = <CacheEntry**>(run.destinations + plan.stored.count)
    for variable in range(plan.variable_count):
        value_init(&run.values[variable], PC_EMPTY)
    wire(run, &plan.body, wire(run, &plan.prologue, <pc_value**>(run.caches + plan.instruction_count)))
    return run


cdef void clear(Run* run, const Ints* variables) noexcept nogil:
    cdef pc_value* value
    cdef int index
    for index in range(variables.count):
        value = &run.values[variables.items[index]]
        if value.tensor.buffer != NULL or value.tensor.lod != NULL or value.payload != NULL:
            value_clear(value, &run.pool)
        value.kind = PC_EMPTY
        value.tensor.freed = False


cdef void free_run(Run* run) noexcept nogil:
    cdef int index
    if run == NULL:
        return
    clear(run, &run.plan.folded)
    for index in range(run.plan.instruction_count):
        cache_clear(&run.caches[index])
    pool_clear(&run.pool)
    mem_free(run)


cdef void plan_drop_idle_runs(Plan* plan) noexcept nogil:
    cdef int index
    for index in range(IDLE_RUNS):
        free_run(empty_slot(&plan.idle.slots[index].run))


cdef void plan_finish(Plan* plan) noexcept nogil:
    cdef int index
    plan_drop_idle_runs(plan)
    for index in range(plan.instruction_count):
        cache_clear(&plan.caches[index].entries)


cdef void find_destinations(Run* run) noexcept nogil:
    # Found now, so that an edit during the run (a set, an erase, a rename) acts as if it had waited for the end.
    cdef const Name* name
    cdef pc_var* var
    cdef int index
    for index in range(run.plan.stored.count):
        name = &run.plan.names[run.plan.stored.items[index]]
        var = scope_acquire(<pc_scope*>run.scope, name.text, name.length, name.hash)
        run.destinations[index] = Destination(var, 0)
        if var != NULL:
            var_lock(var)
            run.destinations[index].edits = var.edits
            var_unlock(var)


cdef void read_inputs(Run* run, const pc_value* feeds) noexcept nogil:
    cdef const Plan* plan = run.plan
    cdef const Name* name
    cdef pc_var* var
    cdef int index
    for index in range(plan.feeds.count):
        value_share(&run.values[plan.feeds.items[index]], &feeds[index], &run.pool)
    for index in range(plan.bound.count):
        name = &plan.names[plan.bound.items[index]]
        var = scope_acquire(<pc_scope*>run.scope, name.text, name.length, name.hash)
        if var != NULL:
            var_load(var, &run.values[plan.bound.items[index]], &run.pool)
            var_release(var)


cdef int run_prologue(Run* run) noexcept nogil:
    cdef const Plan* plan = run.plan
    cdef uint64_t key = pc_mix(plan.id, run.cpu.isa) | 1
    cdef pc_value* value
    cdef int index
    for index in range(plan.weights.count):
        value = &run.values[plan.weights.items[index]]
        # A LoD, or a SelectedRows' rows, can change while the data stays the same.
        key = mix_tensor(key, &value.tensor) if value.kind == PC_DENSE_TENSOR and value.tensor.lod == NULL else 0
    if key != 0 and key == run.folded_from:
        return 0
    run.folded_from = 0
    if run_block(run, &plan.prologue):
        return PC_FAILED
    if key == 0:
        return 0
    for index in range(plan.folded.count):
        value = &run.values[plan.folded.items[index]]
        if value.tensor.buffer != NULL and value.tensor.buffer.run == run.pool.run:
            pool_disown(&run.pool, value.tensor.buffer)
            # Every run arrives at the same version, so they can share what is packed from it.
            value.tensor.buffer.version = pc_mix(key, index) | (<uint64_t>1 << 63)
    run.folded_from = key
    return 0


cdef int write_back(Run* run) noexcept nogil:
    cdef const Plan* plan = run.plan
    cdef const Name* name
    cdef pc_scope* scope = <pc_scope*>run.scope
    cdef pc_value* value
    cdef Destination* destination
    cdef int index
    # What can fail comes first, so that the scope gets all of the update or none.
    for index in range(plan.stored.count):
        value = &run.values[plan.stored.items[index]]
        if value.kind == PC_STEP_SCOPES:
            value_clear(value, &run.pool)
        if change_layout(run, &value.tensor, PC_ROW_MAJOR) or value_make_storable(value, &run.pool, &run.error):
            return PC_FAILED
        destination = &run.destinations[index]
        if destination.var == NULL and was_written(value):  # as in Paddle, a new persistable belongs to the root
            name = &plan.names[plan.stored.items[index]]
            destination.var = scope_acquire_or_make(scope, name.text, name.length, name.hash, &run.error)
            if destination.var == NULL:
                return PC_FAILED
    for index in range(plan.stored.count):
        value = &run.values[plan.stored.items[index]]
        destination = &run.destinations[index]
        if was_written(value):
            var_store_unless_edited(<pc_var*>destination.var, destination.edits, value, &run.pool)
    return 0


cdef inline bint was_written(const pc_value* value) noexcept nogil:
    return value.kind != PC_EMPTY and (value.kind != PC_DENSE_TENSOR or value.tensor.data != NULL)


cdef int make_own(Run* run, pc_value* value) noexcept nogil:
    # A result shares nothing with a feed, a weight or another result, and pins no larger buffer.
    cdef pc_tensor* tensor = &value.tensor
    cdef Tape* tape = tape_of(value)
    cdef pc_list* items
    cdef pc_buffer* frame
    cdef int64_t index
    if tensor.buffer != NULL:
        if change_layout(run, tensor, PC_ROW_MAJOR):
            return PC_FAILED
        if not buffer_is_exclusive(tensor.buffer) or not fills_buffer(tensor):
            if tensor_copy_data(tensor, &run.pool, &run.error):
                return PC_FAILED
        pool_disown(&run.pool, tensor.buffer)
        tensor.buffer.version = 0
    elif value.kind == PC_DENSE_TENSOR_ARRAY and value.payload != NULL:
        items = list_edit(value, 0, &run.pool, &run.error)
        if items == NULL:
            return PC_FAILED
        for index in range(items.count):
            if make_own(run, &items.items[index]):
                return PC_FAILED
    elif tape != NULL:
        frame = tape.last
        while frame != NULL:
            for index in range(tape.width):
                if make_own(run, &frame_values(frame)[index]):
                    return PC_FAILED
            frame = frame_before(frame)
    return 0


cdef inline bint fills_buffer(const pc_tensor* tensor) noexcept nogil:
    return <size_t>pc_tensor_numel(tensor) * pc_dtype_size(tensor.dtype) == tensor.buffer.size


cdef int execute(Run* run, const pc_value* feeds, pc_value* results) noexcept nogil:
    cdef const Plan* plan = run.plan
    cdef int index
    find_destinations(run)
    read_inputs(run, feeds)
    if (plan.prologue.count != 0 and run_prologue(run)) or run_block(run, &plan.body):
        return PC_FAILED
    run.instruction = NULL
    run.report.peak_bytes = run.pool.peak_bytes
    run.report.current_bytes = run.pool.live_bytes
    for index in range(plan.fetches.count):
        value_share(&results[index], &run.values[plan.fetches.items[index]], &run.pool)
    clear(run, &plan.unstored)
    for index in range(plan.fetches.count):
        if make_own(run, &results[index]):
            return PC_FAILED
    return write_back(run)


cdef int plan_run(Plan* plan, pc_scope* scope, const pc_value* feeds, pc_value* results,
                  const RunOptions* options, RunReport* report) noexcept nogil:
    cdef int index, status, home = home_slot(&plan.idle)
    cdef Run* run = take_idle_run(&plan.idle, home)
    if run == NULL:
        run = new_run(plan)
    report.peak_bytes = report.current_bytes = report.event_count = report.status = 0
    report.events = NULL
    report.exception = NULL
    if run == NULL:
        report.status = PC_OUT_OF_MEMORY
        snprintf(report.message, REPORT_SIZE, "out of memory: could not start a run")
        return PC_FAILED
    run.scope = scope
    run.options = options[0]
    run.report = report
    run.instruction = NULL
    run.deadline_ns = now_ns() + options.timeout_ns if options.timeout_ns != 0 else 0
    run.next_signal_check_ns = run.event_capacity = 0
    run.watched = options.trace or options.timeout_ns != 0
    cpu_current(&run.cpu)
    pool_begin_run(&run.pool, options.memory_limit, plan.poison)

    status = execute(run, feeds, results)
    if status != 0:
        report.peak_bytes = run.pool.peak_bytes
        report_failure(run)
        clear(run, &plan.unstored)
        for index in range(plan.fetches.count):
            value_clear(&results[index], &run.pool)
    clear(run, &plan.stored)
    for index in range(plan.stored.count):
        var_release(<pc_var*>run.destinations[index].var)
    if run.folded_from == 0:
        clear(run, &plan.folded)
    pool_end_run(&run.pool)
    if not keep_idle_run(&plan.idle, home, run):
        free_run(run)
    return status
