# The functions of scope.pxd that need no GIL. Included by scope.pyx alone, so that lookups inline there.
from libc.stdint cimport UINT32_MAX
from libc.stdio cimport snprintf
from libc.string cimport memcpy, strlen

from paddle_core.core.hashmap cimport (
    PC_SHORT_NAME, pc_entry_name, pc_hash_text, pc_map_append, pc_map_best_capacity, pc_map_bytes, pc_map_entry,
    pc_map_find, pc_map_is_full, pc_map_is_sparse, pc_map_link, pc_map_rebuild, pc_map_unlink,
)
from paddle_core.core.internal cimport pc_drop_reference, pc_mix
from paddle_core.core.locks cimport pc_lock, pc_lock_give, pc_lock_number, pc_lock_take
from paddle_core.core.memory cimport mem_alloc, mem_free, mem_resize, mem_zeroed
from paddle_core.core.structs cimport (
    PC_ALREADY_EXISTS, PC_EMPTY, PC_FAILED, PC_NOT_FOUND, PC_OUT_OF_MEMORY, PC_PRECONDITION, PC_STEP_SCOPES,
    pc_fail, pc_payload, pc_pool,
)
from paddle_core.core.value cimport value_clear, value_init
from paddle_core.core.variable cimport var_new, var_release, var_retain
from paddle_core.platform.atomics cimport pc_atomic_add, pc_atomic_load

cdef enum:
    LONGEST_QUOTED = 200

cdef struct Steps:  # `capacity` counted references to scopes follow it
    pc_payload head
    size_t count
    size_t capacity

cdef uint64_t hash_seed = pc_mix(0, <int64_t>hash("paddle_core"))  # as secret as Python's own
cdef int64_t trees_made = 0


cdef uint64_t name_hash(const char* name, size_t length) noexcept nogil:
    return pc_hash_text(name, length, hash_seed)


cdef int out_of_memory(pc_error* error) noexcept nogil:
    return pc_fail(error, PC_OUT_OF_MEMORY, "out of memory in a scope")


cdef int fail_deleted(pc_error* error) noexcept nogil:
    return pc_fail(error, PC_PRECONDITION, "the scope was deleted by drop_kids, delete_scope or the end of its owner")


cdef inline void leave(pc_scope* scope) noexcept nogil:
    pc_lock_give(<pc_lock*>scope.lock)


cdef inline int enter(pc_scope* scope, pc_error* error) noexcept nogil:
    # Locks the tree, unless the scope is deleted.
    pc_lock_take(<pc_lock*>scope.lock)
    if scope.root != NULL:
        return 0
    leave(scope)
    return fail_deleted(error)


cdef int scope_check(pc_scope* scope, pc_error* error) noexcept nogil:
    if enter(scope, error):
        return PC_FAILED
    leave(scope)
    return 0


cdef inline pc_scope* leave_with_scope(pc_scope* scope, pc_scope* result, bint retain) noexcept nogil:
    if retain and result != NULL:
        pc_atomic_add(&result.refs, 1)
    leave(scope)
    return result


cdef inline pc_var* leave_with_var(pc_scope* scope, pc_var* result, bint retain) noexcept nogil:
    if retain and result != NULL:
        var_retain(result)
    leave(scope)
    return result


cdef inline int set_name(pc_map_entry* entry, const char* name, size_t length, uint64_t hash) noexcept nogil:
    entry.length = length
    entry.hash = hash
    if length > PC_SHORT_NAME:
        entry.apart = <char*>mem_alloc(length, 1) if length <= UINT32_MAX else NULL
        if entry.apart == NULL:
            return PC_FAILED
    memcpy(<char*>pc_entry_name(entry), name, length)
    return 0


cdef inline pc_var* vacate(pc_map_entry* entry) noexcept nogil:
    # Frees the name, and hands the entry's reference to the caller.
    cdef pc_var* var = <pc_var*>entry.item
    if entry.length > PC_SHORT_NAME:
        mem_free(entry.apart)
    entry.item = NULL
    entry.length = 0
    return var


cdef pc_scope* scope_new_root(pc_error* error) noexcept nogil:
    cdef pc_scope* root = <pc_scope*>mem_zeroed(1, sizeof(pc_scope))
    if root == NULL:
        out_of_memory(error)
        return NULL
    root.lock = pc_lock_number(pc_atomic_add(&trees_made, 1))
    root.root = root
    root.refs = 1
    root.holders = 1
    return root


cdef inline pc_scope* nearest_held(pc_scope* scope) noexcept nogil:
    return scope if scope.holders > 0 else scope.keeper


cdef pc_scope* scope_new_kid(pc_scope* scope, bint retain, pc_error* error) noexcept nogil:
    cdef pc_scope* kid = <pc_scope*>mem_zeroed(1, sizeof(pc_scope))
    if kid == NULL:
        out_of_memory(error)
        return NULL
    if enter(scope, error):
        mem_free(kid)
        return NULL
    kid.lock = scope.lock
    kid.root = scope.root
    kid.refs = 2 if retain else 1
    kid.parent = scope
    kid.keeper = nearest_held(scope)
    kid.previous = scope.last_kid
    if scope.last_kid == NULL:
        scope.first_kid = kid
    else:
        scope.last_kid.next = kid
    scope.last_kid = kid
    leave(scope)
    return kid


cdef void scope_release(pc_scope* scope) noexcept nogil:
    if scope != NULL and pc_drop_reference(&scope.refs):
        mem_free(scope)


cdef void leave_and_delete(pc_scope* locked, pc_scope* first, pc_scope* last) noexcept nogil:
    # Deletes a list of unlinked siblings. Their descendants join that list, so depth costs no stack.
    cdef pc_scope* scope = first
    cdef size_t index
    while scope != NULL:
        scope.root = NULL
        if scope.first_kid != NULL:
            last.next = scope.first_kid
            last = scope.last_kid
        scope = scope.next
    leave(locked)
    while first != NULL:
        scope = first
        first = scope.next
        for index in range(scope.vars.used):
            var_release(vacate(&scope.vars.entries[index]))
        mem_free(scope.vars.entries)
        scope_release(scope)


cdef void unlink_and_delete(pc_scope* parent, pc_scope* first, pc_scope* last) noexcept nogil:
    # Deletes a run of siblings, and unlocks the tree.
    if first != NULL:
        if first.previous == NULL:
            parent.first_kid = last.next
        else:
            first.previous.next = last.next
        if last.next == NULL:
            parent.last_kid = first.previous
        else:
            last.next.previous = first.previous
        last.next = NULL
    leave_and_delete(parent, first, last)


cdef pc_scope* hold(pc_scope* scope) noexcept nogil:
    # What to let go of later, or NULL if the scope is deleted.
    if enter(scope, NULL):
        return NULL
    cdef pc_scope* held = nearest_held(scope)
    held.holders += 1
    return leave_with_scope(scope, held, False)


cdef void scope_let_go(pc_scope* scope) noexcept nogil:
    cdef pc_scope* keeper
    while True:
        pc_lock_take(<pc_lock*>scope.lock)
        scope.holders -= 1
        keeper = scope.keeper
        if scope.holders > 0:
            leave(scope)
            return
        if keeper == NULL:
            leave_and_delete(scope, scope, scope)
            return
        if scope.root == NULL:  # a transient scope that its parent has deleted already
            leave(scope)
        else:
            unlink_and_delete(scope.parent, scope, scope)
        scope_release(scope)  # the reference that its holders shared
        scope = keeper


cdef int scope_delete_kids(pc_scope* scope, pc_scope* kid, pc_error* error) noexcept nogil:
    if enter(scope, error):
        return PC_FAILED
    if kid == NULL:
        unlink_and_delete(scope, scope.first_kid, scope.last_kid)
    elif kid.lock == scope.lock and kid.root != NULL and kid.parent == scope:
        unlink_and_delete(scope, kid, kid)
    else:
        leave(scope)
        return pc_fail(error, PC_NOT_FOUND, "the scope to delete is not a direct child of this scope")
    return 0


cdef pc_scope* scope_parent(pc_scope* scope, bint retain) noexcept nogil:
    return NULL if enter(scope, NULL) else leave_with_scope(scope, scope.parent, retain)


cdef inline pc_var* lookup(pc_scope* scope, const char* name, size_t length, uint64_t hash,
                           bint upward) noexcept nogil:
    cdef pc_map_entry* entry
    while True:
        entry = pc_map_find(&scope.vars, name, length, hash)
        if entry != NULL:
            return <pc_var*>entry.item
        scope = scope.parent
        if scope == NULL or not upward:
            return NULL


cdef pc_map_entry* local_entry(pc_scope* scope, const char* name, size_t length) noexcept nogil:
    return pc_map_find(&scope.vars, name, length, name_hash(name, length))


cdef int resize(pc_map* table) noexcept nogil:
    cdef size_t capacity = pc_map_best_capacity(table)
    if capacity < table.capacity:
        pc_map_rebuild(table, table.entries, capacity)
    cdef void* memory = mem_resize(table.entries, pc_map_bytes(capacity), 1)
    if memory == NULL:
        return PC_FAILED
    pc_map_rebuild(table, memory, capacity)
    return 0


cdef inline pc_var* add_var(pc_scope* scope, const char* name, size_t length, uint64_t hash,
                            bint retain) noexcept nogil:
    # NULL if memory runs out.
    cdef pc_map_entry entry
    cdef pc_var* var = NULL if pc_map_is_full(&scope.vars) and resize(&scope.vars) else var_new()
    if var == NULL or set_name(&entry, name, length, hash):
        var_release(var)
        return NULL
    var.refs = 2 if retain else 1
    entry.item = var
    pc_map_append(&scope.vars, &entry)
    return var


cdef size_t generate_name(pc_scope* scope, char* name) noexcept nogil:
    # The address keeps it from shadowing a name that an ancestor generated.
    cdef size_t length
    while True:
        scope.serial += 1
        length = snprintf(name, GENERATED_NAME_SIZE, "%p.%lld", <void*>scope, <long long>scope.serial)
        if local_entry(scope, name, length) == NULL:
            return length


cdef pc_var* scope_find(pc_scope* scope, const char* name, size_t length, bint upward, bint retain) noexcept nogil:
    cdef uint64_t hash = name_hash(name, length)
    return NULL if enter(scope, NULL) else leave_with_var(scope, lookup(scope, name, length, hash, upward), retain)


cdef pc_var* scope_var(pc_scope* scope, const char* name, size_t length, char* generated, bint retain,
                       pc_error* error) noexcept nogil:
    if enter(scope, error):
        return NULL
    if name == NULL:
        length = generate_name(scope, generated)
        name = generated
    cdef uint64_t hash = name_hash(name, length)
    cdef pc_var* var = lookup(scope, name, length, hash, False)
    if var != NULL:
        return leave_with_var(scope, var, retain)
    var = add_var(scope, name, length, hash, retain)
    leave(scope)
    if var == NULL:
        out_of_memory(error)
    return var


cdef bint holds(pc_scope* scope, pc_var* var) noexcept nogil:
    cdef size_t index
    for index in range(scope.vars.used):
        if scope.vars.entries[index].item == var:
            return True
    return False


cdef pc_scope* scope_find_owner(pc_scope* scope, pc_var* var, const char* name, size_t length,
                                bint retain) noexcept nogil:
    cdef uint64_t hash = name_hash(name, length)
    cdef pc_scope* owner = scope
    if enter(scope, NULL):
        return NULL
    while owner != NULL:
        if holds(owner, var) if var != NULL else lookup(owner, name, length, hash, False) != NULL:
            break
        owner = owner.parent
    return leave_with_scope(scope, owner, retain)


cdef int scope_erase(pc_scope* scope, const char* name, size_t length, pc_error* error) noexcept nogil:
    if enter(scope, error):
        return PC_FAILED
    cdef pc_map_entry* entry = local_entry(scope, name, length)
    cdef pc_var* var = NULL
    if entry != NULL:
        pc_map_unlink(&scope.vars, entry)
        var = vacate(entry)
        if pc_map_is_sparse(&scope.vars):
            resize(&scope.vars)  # if that fails, it only keeps more memory
    leave(scope)
    var_release(var)
    return 0


cdef int rename_locked(pc_scope* scope, pc_map_entry* entry, const char* name, size_t length,
                       pc_error* error) noexcept nogil:
    cdef pc_map_entry renamed
    if local_entry(scope, name, length) != NULL:
        return pc_fail(error, PC_ALREADY_EXISTS, "the scope already has a variable '%.*s'",
                       <int>min(length, <size_t>LONGEST_QUOTED), name)
    if set_name(&renamed, name, length, name_hash(name, length)):
        return out_of_memory(error)
    pc_map_unlink(&scope.vars, entry)
    renamed.item = vacate(entry)
    entry[0] = renamed
    pc_map_link(&scope.vars, entry)
    return 0


cdef int scope_rename(pc_scope* scope, const char* old, size_t old_length, const char* name, size_t length,
                      char* generated, pc_error* error) noexcept nogil:
    cdef int status
    if enter(scope, error):
        return PC_FAILED
    cdef pc_map_entry* entry = local_entry(scope, old, old_length)
    if entry == NULL:
        status = pc_fail(error, PC_NOT_FOUND, "the scope has no local variable '%.*s' to rename",
                         <int>min(old_length, <size_t>LONGEST_QUOTED), old)
    elif name == NULL:
        status = rename_locked(scope, entry, generated, generate_name(scope, generated), error)
    else:
        status = rename_locked(scope, entry, name, length, error)
    leave(scope)
    return status


cdef int64_t scope_size(pc_scope* scope) noexcept nogil:
    if enter(scope, NULL):
        return 0
    cdef int64_t count = scope.vars.count
    leave(scope)
    return count


cdef Name* scope_names(pc_scope* scope, size_t* count, pc_error* error) noexcept nogil:
    cdef size_t index, size = 0
    cdef pc_map_entry* entry
    if enter(scope, error):
        return NULL
    for index in range(scope.vars.used):
        size += sizeof(Name) + scope.vars.entries[index].length
    cdef Name* names = <Name*>mem_alloc(size, 1)
    if names == NULL:
        leave(scope)
        out_of_memory(error)
        return NULL
    cdef char* text = <char*>(names + scope.vars.count)
    count[0] = 0
    for index in range(scope.vars.used):
        entry = &scope.vars.entries[index]
        if entry.item != NULL:
            names[count[0]] = Name(<char*>memcpy(text, pc_entry_name(entry), entry.length), entry.length)
            text += entry.length
            count[0] += 1
    leave(scope)
    return names


cdef pc_scope** scope_kids(pc_scope* scope, size_t* count, pc_error* error) noexcept nogil:
    cdef size_t index
    if enter(scope, error):
        return NULL
    cdef pc_scope* kid = scope.first_kid
    count[0] = 0
    while kid != NULL:
        count[0] += 1
        kid = kid.next
    cdef pc_scope** kids = <pc_scope**>mem_alloc(count[0], sizeof(pc_scope*))
    if kids == NULL:
        out_of_memory(error)
    else:
        for index in range(count[0]):
            kids[index] = scope.first_kid if index == 0 else kids[index - 1].next
            pc_atomic_add(&kids[index].refs, 1)
    leave(scope)
    return kids


cdef void destroy_steps(pc_payload* payload, pc_pool* pool) noexcept nogil:
    cdef Steps* steps = <Steps*>payload
    cdef size_t index
    for index in range(steps.count):
        scope_release((<pc_scope**>(steps + 1))[index])
    mem_free(steps)


cdef inline Steps* steps_of(const pc_value* value) noexcept nogil:
    return <Steps*>value.payload if value.payload != NULL and value.payload.destroy == destroy_steps else NULL


cdef inline void push_step(Steps* steps, pc_scope* scope) noexcept nogil:
    pc_atomic_add(&scope.refs, 1)
    (<pc_scope**>(steps + 1))[steps.count] = scope
    steps.count += 1


cdef int step_scopes_append(pc_value* value, pc_scope* scope, pc_error* error) noexcept nogil:
    cdef Steps* old = steps_of(value)
    cdef Steps* steps = old
    cdef size_t index, count = 0 if old == NULL else old.count
    if old == NULL or count == old.capacity or pc_atomic_load(&old.head.refs) > 1:
        steps = <Steps*>mem_alloc(sizeof(Steps) + (2 * count + 1) * sizeof(pc_scope*), 1)
        if steps == NULL:
            return out_of_memory(error)
        steps[0] = Steps(pc_payload(1, destroy_steps), 0, 2 * count + 1)
        for index in range(count):
            push_step(steps, (<pc_scope**>(old + 1))[index])
        value_clear(value, NULL)
        value_init(value, PC_STEP_SCOPES)
        value.payload = &steps.head
    push_step(steps, scope)
    return 0
