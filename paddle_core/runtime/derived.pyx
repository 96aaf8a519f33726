"""Keeps one copy of what is derived from weights, for as long as some plan uses those weights unchanged.

The table only finds entries. Plans and their run states hold them, and a run finds its own without a lock.
"""
from libc.stdint cimport int32_t, int64_t, uint64_t, uintptr_t

from paddle_core.core.buffer cimport buffer_new, buffer_trusted_version
from paddle_core.core.internal cimport pc_mix
from paddle_core.core.locks cimport pc_lock_give, pc_lock_number, pc_lock_take, pc_locks_guard_fork
from paddle_core.core.memory cimport mem_alloc, mem_free
from paddle_core.core.op cimport pc_cpu, pc_fill_fn, pc_op, pc_op_scratch
from paddle_core.core.structs cimport (
    PC_DENSE_TENSOR, PC_EMPTY, PC_FAILED, PC_OUT_OF_MEMORY, pc_fail, pc_tensor, pc_value,
)
from paddle_core.core.threads cimport back_off, fork_count
from paddle_core.core.value cimport value_clear, value_init, value_move
from paddle_core.platform.system cimport pc_thread_id
from paddle_core.runtime.interrupts cimport poll_run
from paddle_core.runtime.stowing cimport restore
from paddle_core.runtime.structs cimport Derived, Hold, Run, run_of
from paddle_core.runtime.weight_pages cimport lasting_buffer

cdef enum:
    BUCKETS = 4096
    MOST_PER_REQUEST = 4  # a few scopes or algorithms may alternate without repacking
    SETTLING_USES = 16  # a weight that has changed is likely in training, and is stowed only if it stays as it is

cdef Derived* table[BUCKETS]


cdef inline void lock() noexcept nogil:
    # Guards the table, its entries until they are filled, and the plans' holds.
    pc_lock_take(pc_lock_number(0))


cdef inline void unlock() noexcept nogil:
    pc_lock_give(pc_lock_number(0))


cdef int out_of_memory(Run* run) noexcept nogil:
    return pc_fail(&run.error, PC_OUT_OF_MEMORY, "out of memory: could not keep what is derived from weights")


cdef uint64_t mix_tensor(uint64_t key, const pc_tensor* tensor) noexcept nogil:
    cdef int axis
    if key == 0 or tensor.buffer == NULL or buffer_trusted_version(tensor.buffer) == 0:
        return 0
    key = pc_mix(key, tensor.buffer.version)
    key = pc_mix(key, ((<char*>tensor.data - <char*>tensor.buffer.data) << 8) + 2 * tensor.dtype + tensor.layout)
    for axis in range(tensor.rank):
        key = pc_mix(key, tensor.dims[axis])
    return key | 1


cdef uint64_t mix_cpu(uint64_t key, const pc_cpu* cpu) noexcept nogil:
    return pc_mix(key, <uint64_t>cpu.packed_number << 32 | cpu.features) | 1


cdef Derived** link_to(uint64_t key) noexcept nogil:
    cdef Derived** link = &table[(key >> 1) % BUCKETS]
    while link[0] != NULL and link[0].key != key:
        link = &link[0].next
    return link


cdef Derived* find_or_add(uint64_t key) noexcept nogil:
    cdef Derived** link = link_to(key)
    if link[0] == NULL:
        link[0] = <Derived*>mem_alloc(1, sizeof(Derived))
        if link[0] != NULL:
            link[0].next, link[0].key, link[0].refs, link[0].filler = NULL, key, 0, 0
            value_init(&link[0].value, PC_EMPTY)
    return link[0]


cdef Derived* derived_acquire(Run* run, uint64_t key, bint* is_filled) noexcept nogil:
    cdef int64_t attempts = 0
    lock()
    cdef Derived* entry = find_or_add(key)
    if entry == NULL:
        unlock()
        out_of_memory(run)
        return NULL
    entry.refs += 1
    # This thread can be the filler itself, if a NumPy op or a signal handler has started another run.
    while entry.filler != 0 and entry.filler != pc_thread_id() and entry.forks == fork_count():
        unlock()
        attempts += 1
        back_off(attempts)
        if poll_run(run):
            derived_release(entry)
            return NULL
        lock()
    is_filled[0] = entry.value.kind != PC_EMPTY
    if not is_filled[0]:
        entry.filler, entry.forks = pc_thread_id(), fork_count()
    unlock()
    return entry


cdef void derived_fill(Derived* entry, pc_value* value) noexcept nogil:
    lock()
    if entry.value.kind == PC_EMPTY:
        value_move(&entry.value, value, NULL)
    entry.filler = 0
    unlock()
    value_clear(value, NULL)


cdef void derived_give_up(Derived* entry) noexcept nogil:
    lock()
    entry.filler = 0
    unlock()
    derived_release(entry)


cdef void derived_release(Derived* entry) noexcept nogil:
    lock()
    entry.refs -= 1
    cdef bint was_last = entry.refs == 0
    if was_last:
        link_to(entry.key)[0] = entry.next
    unlock()
    if was_last:
        value_clear(&entry.value, NULL)
        mem_free(entry)


cdef void drop_holds(Hold** holds) noexcept nogil:
    cdef Hold* first
    while holds[0] != NULL:
        first = holds[0]
        holds[0] = first.next
        derived_release(first.entry)
        mem_free(first)


cdef int hold(Run* run, Hold** holds, int32_t request, uint64_t purpose, Derived* entry) noexcept nogil:
    cdef Hold* added = <Hold*>mem_alloc(1, sizeof(Hold))
    cdef Hold* replaced = NULL
    cdef Hold* other
    cdef int siblings = 0
    if added == NULL:
        return out_of_memory(run)
    lock()
    entry.refs += 1
    added[0] = Hold(holds[0], request, purpose, entry.key, entry.value.tensor.data, entry, 0)
    holds[0] = added
    cdef Hold** link = &added.next
    while link[0] != NULL:
        other = link[0]
        siblings += other.request == request
        if other.request == request and (
            other.purpose == purpose or other.entry == entry or siblings >= MOST_PER_REQUEST
        ):
            link[0] = other.next
            other.next = replaced
            replaced = other
        else:
            link = &other.next
    unlock()
    drop_holds(&replaced)
    return 0


cdef int restore_sources(pc_op* op, const pc_tensor* const* sources, int count) noexcept nogil:
    cdef int index
    for index in range(count):
        if sources[index] != NULL and restore(op, <pc_tensor*>sources[index]):
            return PC_FAILED
    return 0


cdef bint serves(const Hold* holds, uint64_t purpose) noexcept nogil:
    while holds != NULL and holds.purpose != purpose:
        holds = holds.next
    return holds != NULL


cdef Derived* acquire_filled(pc_op* op, const pc_tensor* const* sources, int count, uint64_t key, size_t bytes,
                             pc_fill_fn fill, const void* argument, bint has_changed) noexcept nogil:
    cdef Run* run = run_of(op)
    cdef bint is_filled = False
    cdef pc_value value
    cdef Derived* entry = derived_acquire(run, key, &is_filled)
    if entry == NULL or is_filled:
        return entry
    value_init(&value, PC_DENSE_TENSOR)
    if restore_sources(op, sources, count) == 0:
        value.tensor.buffer = buffer_new(bytes, NULL, &run.error) if has_changed else lasting_buffer(run, bytes)
    if value.tensor.buffer != NULL:
        value.tensor.data = value.tensor.buffer.data
        fill(value.tensor.data, argument)
    if value.tensor.buffer == NULL or run.abandoned:
        value_clear(&value, NULL)
        derived_give_up(entry)
        return NULL
    derived_fill(entry, &value)
    return entry


cdef const void* derived(pc_op* op, const pc_tensor* const* sources, int count, uint64_t variant, size_t bytes,
                         pc_fill_fn fill, const void* argument) noexcept nogil:
    cdef Run* run = run_of(op)
    cdef int32_t request = run.derived_count, instruction = run.instruction.id
    cdef uint64_t kind = pc_mix(pc_mix(run.instruction.signature + request, variant), bytes)
    kind = mix_cpu(kind, &run.cpu)
    cdef uint64_t key = kind
    cdef void* memory
    cdef int index
    run.derived_count += 1
    run.stows_into = NULL
    for index in range(count):
        if sources[index] != NULL:
            key = mix_tensor(key, sources[index])
    if key == 0 or bytes > <size_t>run.pool.limit:
        memory = NULL if restore_sources(op, sources, count) else pc_op_scratch(op, bytes, 1)
        if memory != NULL:
            fill(memory, argument)
        return memory

    cdef Hold* own = run.holds[instruction]
    while own != NULL:
        if own.key == key:
            own.patience -= 1
            if own.patience == 0:
                run.stows_into = own.entry.value.tensor.buffer
            return own.data
        own = own.next

    cdef uint64_t purpose = pc_mix(kind, <uintptr_t>run.transaction.scope)
    cdef bint has_changed = serves(run.holds[instruction], purpose)
    cdef Derived* entry = acquire_filled(op, sources, count, key, bytes, fill, argument, has_changed)
    if entry == NULL:
        return NULL
    memory = entry.value.tensor.data
    run.derived_bytes += bytes
    if hold(run, &run.plan.holds[instruction], request, purpose, entry):
        memory = NULL
    elif hold(run, &run.holds[instruction], request, purpose, entry):
        memory = NULL
    elif has_changed:
        run.holds[instruction].patience = SETTLING_USES
    else:
        run.stows_into = entry.value.tensor.buffer
    derived_release(entry)
    return memory


pc_locks_guard_fork()
