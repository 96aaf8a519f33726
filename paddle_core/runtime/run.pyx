"""One run of a plan, as a transaction: reading the scope, running, handing out the results, and committing."""
from libc.stdint cimport int64_t, uint64_t, uintptr_t
from libc.stdio cimport snprintf

from paddle_core.core.arena cimport Ints
from paddle_core.core.buffer cimport buffer_is_exclusive, pool_begin_run, pool_disown, pool_end_run, pool_trim
from paddle_core.core.internal cimport pc_list, pc_mix
from paddle_core.core.memory cimport mem_free, mem_zeroed
from paddle_core.core.op cimport pc_op
from paddle_core.core.random_state cimport random_keep_draws, random_undo_draws
from paddle_core.core.scope cimport (
    MUST_WAIT, TRANSACTION_OVERWRITE, TRANSACTION_UPDATE, Read, Transaction, Write, pc_scope, transaction_begin,
    transaction_commit, transaction_end,
)
from paddle_core.core.stowed cimport tensor_restore
from paddle_core.core.structs cimport (
    PC_BF16, PC_DENSE_TENSOR, PC_DENSE_TENSOR_ARRAY, PC_EMPTY, PC_FAILED, PC_OUT_OF_MEMORY, PC_ROW_MAJOR,
    PC_STEP_SCOPES, PC_UINT16, pc_buffer, pc_dtype_size, pc_fail, pc_tensor, pc_tensor_numel, pc_value,
)
from paddle_core.core.threads cimport back_off, call_on_large_stack, stack_is_short
from paddle_core.core.value cimport (
    list_edit, tensor_copy_data, value_clear, value_init, value_make_storable, value_share,
)
from paddle_core.kernels.precision cimport pck_ask_for_bfloat16
from paddle_core.platform.atomics cimport pc_atomic_load
from paddle_core.runtime.control_flow cimport Tape, frame_before, frame_values, tape_of
from paddle_core.runtime.derived cimport drop_holds, mix_cpu, mix_tensor
from paddle_core.runtime.engine cimport run_block
from paddle_core.runtime.failure cimport report_failure
from paddle_core.runtime.idle_runs cimport home_slot, keep_idle_run, take_idle_run
from paddle_core.runtime.interrupts cimport (
    SMALL_BYTES, SMALL_OPS_PER_POLL, poll_run, start_watching, stop_watching,
)
from paddle_core.runtime.layout cimport change_layout
from paddle_core.runtime.services cimport op_services
from paddle_core.runtime.stowing cimport restore_variable
from paddle_core.runtime.structs cimport (
    IDLE_RUNS, REPORT_SIZE, Block, Derived, Hold, Instruction, Plan, Run, RunOptions, RunReport,
)
from paddle_core.runtime.weight_pages cimport close_pages

include "run_states.pxi"
include "run_prologue.pxi"

cdef struct Request:  # the arguments of plan_run
    Plan* plan
    pc_scope* scope
    const pc_value* feeds
    pc_value* results
    const RunOptions* options
    RunReport* report


cdef void clear_variables(Run* run, const Ints* variables) noexcept nogil:
    cdef pc_value* value
    cdef int index
    for index in range(variables.count):
        value = &run.values[variables.items[index]]
        if value.tensor.buffer != NULL or value.tensor.lod != NULL or value.payload != NULL:
            value_clear(value, &run.pool)
        value.kind = PC_EMPTY
        value.tensor.freed = False


cdef int read_scope(Run* run) noexcept nogil:
    cdef int64_t attempts = 0
    cdef int status = transaction_begin(&run.transaction, &run.error)
    while status == MUST_WAIT:
        attempts += 1
        back_off(attempts)
        status = poll_run(run) or transaction_begin(&run.transaction, &run.error)
    return status


cdef bint has_large_value(const Run* run, const Ints* variables) noexcept nogil:
    cdef const pc_value* value
    cdef int index
    for index in range(variables.count):
        value = &run.values[variables.items[index]]
        if value.payload != NULL or (value.tensor.buffer != NULL and value.tensor.buffer.size > SMALL_BYTES):
            return True
    return False


cdef int read_inputs(Run* run, const pc_value* feeds) noexcept nogil:
    cdef const Plan* plan = run.plan
    cdef pc_tensor* tensor
    cdef int index
    if read_scope(run):
        return PC_FAILED
    for index in range(plan.uint16s.count):
        tensor = &run.values[plan.uint16s.items[index]].tensor
        if tensor.dtype == PC_BF16:
            tensor.dtype = PC_UINT16
    for index in range(plan.feeds.count):
        value_share(&run.values[plan.feeds.items[index]], &feeds[index], &run.pool)
    return 0


cdef int choose_poll_interval(const Run* run) noexcept nogil:
    cdef const Plan* plan = run.plan
    if run.options.trace or run.deadline_ns != 0:
        return 1
    if run.handles_signals and (
        plan.has_users_ops or run.derived_bytes > SMALL_BYTES or has_large_value(run, &plan.feeds)
        or has_large_value(run, &plan.bound)
    ):
        return 1
    return SMALL_OPS_PER_POLL


cdef int commit(Run* run) noexcept nogil:
    cdef const Plan* plan = run.plan
    cdef pc_value* value
    cdef int index
    for index in range(plan.stored.count):
        value = &run.values[plan.stored.items[index]]
        if value.kind == PC_STEP_SCOPES:
            value_clear(value, &run.pool)
        if change_layout(run, &value.tensor, PC_ROW_MAJOR):
            return PC_FAILED
    return transaction_commit(&run.transaction, &run.pool, &run.error)


cdef int make_own(Run* run, pc_value* value) noexcept nogil:
    # A result shares nothing with a feed, a weight or another result, and pins no larger buffer.
    cdef pc_tensor* tensor = &value.tensor
    cdef Tape* tape = tape_of(value)
    cdef pc_list* items
    cdef pc_buffer* frame
    cdef int64_t index
    if tensor.buffer != NULL:
        if tensor_restore(tensor, &run.error) or change_layout(run, tensor, PC_ROW_MAJOR):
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
    if read_inputs(run, feeds):
        return PC_FAILED
    run.poll_interval = run.until_poll = choose_poll_interval(run)
    if plan.prologue.count != 0 and run_prologue(run):
        return PC_FAILED
    if plan.bfloat16:
        pck_ask_for_bfloat16(&run.cpu)
    if run_block(run, &plan.body):
        return PC_FAILED
    run.instruction = NULL
    run.report.peak_bytes = run.pool.peak_bytes
    run.report.current_bytes = run.pool.live_bytes
    for index in range(plan.fetches.count):
        if restore_variable(run, plan.fetches.items[index]):
            return PC_FAILED
        value_share(&results[index], &run.values[plan.fetches.items[index]], &run.pool)
    clear_variables(run, &plan.unstored)
    for index in range(plan.fetches.count):
        if make_own(run, &results[index]):
            return PC_FAILED
    if plan.stored.count == 0:
        return 0
    return (run.options.deliver != NULL and run.options.deliver(run, run.options.recipient)) or commit(run)


cdef void refuse(RunReport* report, const char* reason) noexcept nogil:
    report.status = PC_OUT_OF_MEMORY
    snprintf(report.message, REPORT_SIZE, "%s", reason)


cdef void serve(void* argument) noexcept nogil:
    cdef const Request* request = <const Request*>argument
    cdef Plan* plan = request.plan
    cdef int index, home = home_slot(&plan.idle)
    cdef Run* run = take_idle_run(&plan.idle, home)
    if run == NULL:
        run = new_run(plan)
    if run == NULL:
        refuse(request.report, "out of memory: could not start a run")
        return
    run.transaction.scope = request.scope
    run.options = request.options[0]
    run.report = request.report
    run.instruction = NULL
    run.event_capacity = 0
    cdef Run* outer = start_watching(run)
    pool_begin_run(&run.pool, run.options.memory_limit, plan.poison)

    if execute(run, request.feeds, request.results) == 0:
        random_keep_draws()
    else:
        random_undo_draws()
        run.report.peak_bytes = run.pool.peak_bytes
        report_failure(run)
        clear_variables(run, &plan.unstored)
        for index in range(plan.fetches.count):
            value_clear(&request.results[index], &run.pool)
    stop_watching(outer)
    if run.weight_block != NULL:
        close_pages(run)
    transaction_end(&run.transaction, &run.pool)
    if run.folded_from == 0:
        clear_variables(run, &plan.folded)
    retire(run, home)


cdef int plan_run(Plan* plan, pc_scope* scope, const pc_value* feeds, pc_value* results,
                  const RunOptions* options, RunReport* report) noexcept nogil:
    cdef Request request = Request(plan, scope, feeds, results, options, report)
    report.peak_bytes = report.current_bytes = report.event_count = report.status = 0
    report.events = NULL
    report.exception = NULL
    if not stack_is_short():
        serve(&request)
    elif not call_on_large_stack(serve, &request):
        refuse(report, "this thread's stack is too small for a run, and no thread with a larger one could be started")
    return PC_FAILED if report.status != 0 else 0
