# Part of run.pyx: the prologue, which runs once for each state of the weights, on whichever thread comes first.
from paddle_core.runtime.derived cimport derived_acquire, derived_fill, derived_give_up, derived_release, hold


cdef uint64_t mix_weight(uint64_t key, const pc_value* value) noexcept nogil:
    # A LoD, or a SelectedRows' rows, can change while the data stays the same.
    return mix_tensor(key, &value.tensor) if value.kind == PC_DENSE_TENSOR and value.tensor.lod == NULL else 0


cdef inline uint64_t purpose_of(const Run* run) noexcept nogil:
    return <uintptr_t>run.transaction.scope


cdef int share_with_other_plans(Run* run, const Instruction* instruction, int output, uint64_t key) noexcept nogil:
    cdef pc_value* value = &run.values[instruction.outputs.items[output]]
    cdef pc_value shared
    cdef bint is_filled = False
    cdef Derived* entry = derived_acquire(run, key, &is_filled)
    if entry == NULL:
        return PC_FAILED
    if is_filled:
        value_share(value, &entry.value, &run.pool)
    else:
        value_init(&shared, PC_EMPTY)
        value_share(&shared, value, NULL)
        derived_fill(entry, &shared)
    cdef int status = hold(run, &run.plan.holds[instruction.id], -1 - output, purpose_of(run), entry)
    derived_release(entry)
    return status


cdef int share_results(Run* run, uint64_t* keys) noexcept nogil:
    # A result's key says how it is made, and from which weights. So plans agree on it, whatever else they fold.
    cdef const Plan* plan = run.plan
    cdef const Instruction* instruction
    cdef uint64_t key
    cdef int position, index, variable
    for index in range(plan.weights.count):
        keys[plan.weights.items[index]] = mix_weight(1, &run.values[plan.weights.items[index]])
    for position in range(plan.prologue.count):
        instruction = &plan.prologue.instructions[position]
        key = mix_cpu(instruction.signature, &run.cpu)
        for index in range(plan.prologue_reads[position].count):
            key = pc_mix(key, keys[plan.prologue_reads[position].items[index]])
        for index in range(instruction.outputs.count):
            variable = instruction.outputs.items[index]
            keys[variable] = pc_mix(key, index)
            if run.values[variable].tensor.buffer != NULL:
                if share_with_other_plans(run, instruction, index, keys[variable]):
                    return PC_FAILED
    return 0


cdef int fold(Run* run, pc_value* results) noexcept nogil:
    # Runs the prologue, and makes `results` a list of what it left.
    cdef const Plan* plan = run.plan
    cdef int index
    if run_block(run, &plan.prologue):
        return PC_FAILED
    run.instruction = NULL
    for index in range(plan.folded.count):
        if value_make_storable(&run.values[plan.folded.items[index]], &run.pool, &run.error):
            return PC_FAILED
    cdef uint64_t* keys = <uint64_t*>mem_zeroed(plan.variable_count, sizeof(uint64_t))
    if keys == NULL:
        return pc_fail(&run.error, PC_OUT_OF_MEMORY, "out of memory: could not keep what is derived from weights")
    cdef int status = share_results(run, keys)
    mem_free(keys)
    cdef pc_list* items = NULL if status else list_edit(results, plan.folded.count, NULL, &run.error)
    if items == NULL:
        return PC_FAILED
    for index in range(plan.folded.count):
        value_share(&items.items[index], &run.values[plan.folded.items[index]], NULL)
    return 0


cdef Derived* acquire_folded(Run* run, uint64_t key) noexcept nogil:
    cdef bint is_filled = False
    cdef pc_value results
    cdef Derived* entry = derived_acquire(run, key, &is_filled)
    if entry == NULL or is_filled:
        return entry
    value_init(&results, PC_DENSE_TENSOR_ARRAY)
    if fold(run, &results):
        value_clear(&results, NULL)
        derived_give_up(entry)
        return NULL
    derived_fill(entry, &results)
    return entry


cdef int run_prologue(Run* run) noexcept nogil:
    cdef Plan* plan = run.plan
    cdef uint64_t key = mix_cpu(plan.id, &run.cpu)
    cdef const pc_value* result
    cdef int index
    for index in range(plan.weights.count):
        key = mix_weight(key, &run.values[plan.weights.items[index]])
    if key != 0 and key == run.folded_from:
        return 0
    run.folded_from = 0
    if key == 0:
        return run_block(run, &plan.prologue)
    cdef Derived* entry = acquire_folded(run, key)
    if entry == NULL:
        return PC_FAILED
    for index in range(plan.folded.count):
        result = &(<pc_list*>entry.value.payload).items[index]
        value_share(&run.values[plan.folded.items[index]], result, &run.pool)
        if result.tensor.buffer != NULL:
            run.derived_bytes += result.tensor.buffer.size
    cdef int status = hold(run, &plan.prologue_holds, 0, purpose_of(run), entry)
    derived_release(entry)
    run.folded_from = key
    return status
