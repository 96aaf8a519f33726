# Reading and writing many variables at one moment. Included by scope.pyx alone.
# The tree's lock holds the names still, and guards the queues of writers. The variables' locks are taken inside it.
from paddle_core.core.buffer cimport buffer_is_volatile, buffer_release, fresh_version, pool_adopt
from paddle_core.core.random_state cimport random_keep_draws
from paddle_core.core.structs cimport PC_DENSE_TENSOR
from paddle_core.core.threads cimport fork_count
from paddle_core.core.value cimport tensor_copy_data, value_make_storable, value_share
from paddle_core.core.variable cimport VarLocks, no_var_locks, var_locks_add, var_locks_give, var_locks_take
from paddle_core.platform.system cimport pc_thread_id

cdef enum:
    MUST_COPY = 1


cdef inline pc_var* visible(pc_scope* scope, const Key* key) noexcept nogil:
    return lookup(scope, key.text, key.length, key.hash, True)


# Taking turns. A writer joins all its queues at once, so any two stand in the same order everywhere,
# and none can wait for another that waits for it.

cdef void join_queues(Transaction* transaction) noexcept nogil:
    cdef Write* write
    cdef pc_turn** queue
    cdef bint waits_to_add = False
    cdef int index
    transaction.root = transaction.scope.root
    pc_atomic_add(&transaction.root.refs, 1)
    for index in range(transaction.write_count):
        write = &transaction.writes[index]
        if write.var == NULL and waits_to_add:
            continue
        waits_to_add = waits_to_add or write.var == NULL
        queue = &transaction.root.adders if write.var == NULL else &write.var.writers
        write.turn = pc_turn(queue=queue, ahead=queue[0], owner=transaction, thread=pc_thread_id(), forks=fork_count())
        queue[0] = &write.turn


cdef void leave_queues(Transaction* transaction) noexcept nogil:
    cdef pc_turn* turn
    cdef pc_turn** link
    cdef int index
    for index in range(transaction.write_count):
        turn = &transaction.writes[index].turn
        link = turn.queue
        if link != NULL:
            while link[0] != turn:
                link = &link[0].ahead
            link[0] = turn.ahead
            turn.queue = NULL
    scope_release(transaction.root)
    transaction.root = NULL


cdef int check_turn(Transaction* transaction, pc_error* error) noexcept nogil:
    cdef const Write* write
    cdef const pc_turn* other
    cdef int index, status = 0
    for index in range(transaction.write_count):
        write = &transaction.writes[index]
        other = write.turn.ahead if write.turn.queue != NULL else NULL
        while other != NULL:
            if other.owner != transaction and other.forks == write.turn.forks:
                if other.thread == write.turn.thread:
                    return pc_fail(error, PC_PRECONDITION, "this run updates variable '%.200s', and so does the run "
                                   "that it was started from, which cannot end first", write.key.text)
                status = MUST_WAIT
            other = other.ahead
    return status


cdef bint targets_have_moved(const Transaction* transaction) noexcept nogil:
    cdef int index
    for index in range(transaction.write_count):
        if transaction.writes[index].var != visible(transaction.scope, &transaction.writes[index].key):
            return True
    return False


cdef void forget_targets(Transaction* transaction) noexcept nogil:
    cdef int index
    for index in range(transaction.write_count):
        var_release(transaction.writes[index].var)
        transaction.writes[index].var = NULL


cdef void find_target(pc_scope* scope, Write* write) noexcept nogil:
    write.var = visible(scope, &write.key)
    write.edits = write.partial_edits = 0
    if write.var != NULL:
        var_retain(write.var)


cdef void read_all(Transaction* transaction) noexcept nogil:
    cdef VarLocks locks = no_var_locks()
    cdef Read* read
    cdef Write* write
    cdef int index
    for index in range(transaction.read_count):
        read = &transaction.reads[index]
        read.var = visible(transaction.scope, &read.key)
        var_locks_add(&locks, read.var)
    for index in range(transaction.write_count):
        var_locks_add(&locks, transaction.writes[index].var)
    var_locks_take(&locks)
    for index in range(transaction.read_count):
        read = &transaction.reads[index]
        if read.var != NULL:
            value_share(read.value, &read.var.value, NULL)
    for index in range(transaction.write_count):
        write = &transaction.writes[index]
        if write.var != NULL:
            write.edits, write.partial_edits = write.var.edits, write.var.partial_edits
    var_locks_give(&locks)


cdef int transaction_begin(Transaction* transaction, pc_error* error) noexcept nogil:
    cdef int index, status = 0
    if transaction.read_count == 0 and transaction.write_count == 0:
        return 0
    if enter(transaction.scope, error):
        return PC_FAILED
    if transaction.root == NULL or targets_have_moved(transaction):
        leave_queues(transaction)
        forget_targets(transaction)
        for index in range(transaction.write_count):
            find_target(transaction.scope, &transaction.writes[index])
        if transaction.kind == TRANSACTION_UPDATE:
            join_queues(transaction)
    if transaction.kind == TRANSACTION_UPDATE:
        status = check_turn(transaction, error)
    if status == 0:
        read_all(transaction)
    leave(transaction.scope)
    return status


cdef inline bint has_value(const Write* write) noexcept nogil:
    return write.value.kind != PC_EMPTY and (write.value.kind != PC_DENSE_TENSOR or write.value.tensor.buffer != NULL)


cdef inline bint will_land(const Transaction* transaction, const Write* write) noexcept nogil:
    # An edit since the beginning counts as having come after this write.
    if not has_value(write):
        return False
    return write.var == NULL or transaction.kind == TRANSACTION_EDIT or write.var.edits == write.edits


cdef inline bint was_edited_in_part(const Transaction* transaction, const Write* write) noexcept nogil:
    # Such an edit was made to the old value, so keeping either it or the write would lose the other.
    if will_land(transaction, write) or not has_value(write):
        return False
    return write.var.edits - write.edits == write.var.partial_edits - write.partial_edits


cdef bint can_patch_in_place(const Write* write) noexcept nogil:
    # With the variable locked, no one else can get hold of its table.
    cdef const pc_buffer* table = write.value.tensor.buffer
    if write.var == NULL or write.var.value.tensor.buffer != table:
        return False
    return not buffer_is_volatile(table) and pc_atomic_load(&table.refs) == 2


cdef void apply_patch(Write* write) noexcept nogil:
    cdef const RowPatch* patch = &write.patch
    if patch.buffer != NULL:
        scatter_rows(write.value.tensor.data, patch.ids, patch.rows, patch.count, patch.row_bytes)
        write.value.tensor.buffer.version = fresh_version()


cdef void drop_patch(Write* write, pc_pool* pool) noexcept nogil:
    buffer_release(write.patch.buffer, pool)
    write.patch.buffer = NULL


cdef int add_missing(Transaction* transaction, pc_error* error) noexcept nogil:
    # All of them or none. No one can see them until the tree is unlocked, so they need no locks of their own.
    cdef pc_scope* scope = transaction.scope
    cdef pc_scope* home = scope if transaction.kind == TRANSACTION_EDIT else scope.root  # a run's, as in Paddle
    cdef Write* write
    cdef int index
    cdef size_t added = 0
    for index in range(transaction.write_count):
        write = &transaction.writes[index]
        if write.var != NULL or not has_value(write):
            continue
        if scope.root == NULL:
            return fail_deleted(error)
        find_target(scope, write)
        if write.var == NULL:
            write.var = add_var(home, write.key.text, write.key.length, write.key.hash, True)
            if write.var == NULL:
                remove_newest(home, added)
                return out_of_memory(error)
            added += 1
    if added > 0:
        scope.root.additions += 1
    return 0


cdef void remove_newest(pc_scope* scope, size_t count) noexcept nogil:
    cdef size_t index, used = scope.vars.used
    for index in range(used - count, used):
        pc_map_unlink(&scope.vars, &scope.vars.entries[index])
        var_release(vacate(&scope.vars.entries[index]))


cdef int write_all(Transaction* transaction, Write** shared, pc_error* error) noexcept nogil:
    # With everything locked. MUST_COPY means that someone else holds the table which `shared` would patch.
    cdef Write* write
    cdef int index
    for index in range(transaction.write_count):
        write = &transaction.writes[index]
        if was_edited_in_part(transaction, write):
            return pc_fail(error, PC_PRECONDITION, "a part of variable '%.200s' was changed while this run computed "
                           "its new value, so the run wrote nothing. Run it again", write.key.text)
        if write.patch.buffer != NULL and will_land(transaction, write) and not can_patch_in_place(write):
            shared[0] = write
            return MUST_COPY
    if add_missing(transaction, error):
        return PC_FAILED
    for index in range(transaction.write_count):
        write = &transaction.writes[index]
        if will_land(transaction, write):
            apply_patch(write)
            write.var.value, write.value[0] = write.value[0], write.var.value
            # An update that is under way read the old value. It then counts as having come first.
            if transaction.kind == TRANSACTION_EDIT or (write.var.writers != NULL and write.turn.queue == NULL):
                write.var.edits += 1
    if transaction.kind != TRANSACTION_EDIT:
        random_keep_draws()
    leave_queues(transaction)
    return 0


cdef int try_to_commit(Transaction* transaction, Write** shared, pc_error* error) noexcept nogil:
    cdef VarLocks locks = no_var_locks()
    cdef Write* write
    cdef int index
    pc_lock_take(<pc_lock*>transaction.scope.lock)  # even if the scope is deleted, its ancestors' variables last
    for index in range(transaction.write_count):
        write = &transaction.writes[index]
        if write.var == NULL and transaction.scope.root != NULL:
            find_target(transaction.scope, write)
        var_locks_add(&locks, write.var)
    var_locks_take(&locks)
    cdef int status = write_all(transaction, shared, error)
    var_locks_give(&locks)
    leave(transaction.scope)
    return status


cdef int transaction_commit(Transaction* transaction, pc_pool* pool, pc_error* error) noexcept nogil:
    cdef Write* shared = NULL
    cdef int index, status
    if transaction.write_count == 0:
        return 0
    for index in range(transaction.write_count):
        if value_make_storable(transaction.writes[index].value, pool, error):
            return PC_FAILED
    while True:
        status = try_to_commit(transaction, &shared, error)
        if status != MUST_COPY:
            return status
        if tensor_copy_data(&shared.value.tensor, NULL, error):
            return PC_FAILED
        apply_patch(shared)
        drop_patch(shared, pool)


cdef void transaction_end(Transaction* transaction, pc_pool* pool) noexcept nogil:
    cdef Write* write
    cdef int index
    if transaction.root != NULL:
        pc_lock_take(<pc_lock*>transaction.scope.lock)
        leave_queues(transaction)
        leave(transaction.scope)
    forget_targets(transaction)
    for index in range(transaction.write_count):
        write = &transaction.writes[index]
        drop_patch(write, pool)
        if write.value.tensor.buffer != NULL:
            pool_adopt(pool, write.value.tensor.buffer)  # so the next step writes where the last one read
        value_clear(write.value, pool)
