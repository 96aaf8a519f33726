# Part of api.pyx: scopes.
from paddle_core.platform.atomics cimport pc_atomic_add


cdef inline scopes.pc_scope* inner_scope(pc_scope* scope) noexcept nogil:
    return <scopes.pc_scope*>scope


cdef inline variables_.pc_var* inner_var(pc_var* var) noexcept nogil:
    return <variables_.pc_var*>var


cdef int check_scope(pc_scope* scope) noexcept nogil:
    return require(scope, "the scope") or scopes.scope_check(inner_scope(scope), &failure)


cdef inline int require_name(pc_scope* scope, const char* name) noexcept nogil:
    return require(scope, "the scope") or require(name, "the name")


cdef pc_scope* pc_scope_create() noexcept nogil:
    return <pc_scope*>scopes.scope_new_root(&failure)


cdef void pc_scope_destroy(pc_scope* root) noexcept nogil:
    if root != NULL and inner_scope(root).parent == NULL:
        scopes.scope_let_go(inner_scope(root))


cdef pc_scope* pc_scope_new_scope(pc_scope* scope) noexcept nogil:
    if require(scope, "the scope"):
        return NULL
    return <pc_scope*>scopes.scope_new_kid(inner_scope(scope), False, &failure)


cdef pc_scope* pc_scope_parent(pc_scope* scope) noexcept nogil:
    return NULL if check_scope(scope) else <pc_scope*>scopes.scope_parent(inner_scope(scope), False)


cdef int64_t pc_scope_kids(pc_scope* scope, pc_scope** kids, size_t capacity) noexcept nogil:
    cdef size_t index, count = 0
    if require(scope, "the scope") or require_array(kids, capacity, "the result"):
        return PC_FAILED
    cdef scopes.pc_scope** found = scopes.scope_kids(inner_scope(scope), &count, &failure)
    if found == NULL:
        return PC_FAILED
    for index in range(count):
        if index < capacity:
            kids[index] = <pc_scope*>found[index]
        scopes.scope_release(found[index])
    mem_free(found)
    return count


cdef int pc_scope_delete_scope(pc_scope* scope, pc_scope* kid) noexcept nogil:
    if require(scope, "the scope") or require(kid, "the child scope"):
        return PC_FAILED
    return scopes.scope_delete_kids(inner_scope(scope), inner_scope(kid), &failure)


cdef int pc_scope_drop_kids(pc_scope* scope) noexcept nogil:
    return require(scope, "the scope") or scopes.scope_delete_kids(inner_scope(scope), NULL, &failure)


cdef pc_var* pc_scope_var(pc_scope* scope, const char* name, size_t length) noexcept nogil:
    if require_name(scope, name):
        return NULL
    return <pc_var*>scopes.scope_var(inner_scope(scope), name, length, NULL, False, &failure)


cdef pc_var* pc_scope_new_var(pc_scope* scope, char* generated) noexcept nogil:
    if require_name(scope, generated):
        return NULL
    return <pc_var*>scopes.scope_var(inner_scope(scope), NULL, 0, generated, False, &failure)


cdef inline void* found_in(pc_scope* scope, void* found) noexcept nogil:
    if found == NULL:
        check_scope(scope)  # a deleted scope is a failure, not a miss
    return found


cdef inline pc_var* find(pc_scope* scope, const char* name, size_t length, bint upward, bint retain) noexcept nogil:
    if require_name(scope, name):
        return NULL
    return <pc_var*>found_in(scope, scopes.scope_find(inner_scope(scope), name, length, upward, retain))


cdef pc_var* pc_scope_find_var(pc_scope* scope, const char* name, size_t length) noexcept nogil:
    return find(scope, name, length, True, False)


cdef pc_var* pc_scope_find_var_locally(pc_scope* scope, const char* name, size_t length) noexcept nogil:
    return find(scope, name, length, False, False)


cdef pc_var* pc_scope_acquire_var(pc_scope* scope, const char* name, size_t length) noexcept nogil:
    return find(scope, name, length, True, True)


cdef pc_scope* pc_scope_find_scope(pc_scope* scope, const char* name, size_t length) noexcept nogil:
    if require_name(scope, name):
        return NULL
    return <pc_scope*>found_in(scope, scopes.scope_find_owner(inner_scope(scope), NULL, name, length, False))


cdef pc_scope* pc_scope_find_scope_of(pc_scope* scope, pc_var* var) noexcept nogil:
    if require(scope, "the scope") or require(var, "the variable"):
        return NULL
    return <pc_scope*>found_in(scope, scopes.scope_find_owner(inner_scope(scope), inner_var(var), NULL, 0, False))


cdef int pc_scope_erase(pc_scope* scope, const char* name, size_t length) noexcept nogil:
    return require_name(scope, name) or scopes.scope_erase(inner_scope(scope), name, length, &failure)


cdef int pc_scope_rename(pc_scope* scope, const char* old_name, size_t old_length, const char* name,
                         size_t length) noexcept nogil:
    if require_name(scope, old_name) or require(name, "the new name"):
        return PC_FAILED
    return scopes.scope_rename(inner_scope(scope), old_name, old_length, name, length, NULL, &failure)


cdef int pc_scope_rename_generated(pc_scope* scope, const char* old_name, size_t old_length,
                                   char* generated) noexcept nogil:
    if require_name(scope, old_name) or require(generated, "the new name"):
        return PC_FAILED
    return scopes.scope_rename(inner_scope(scope), old_name, old_length, NULL, 0, generated, &failure)


cdef int64_t pc_scope_size(pc_scope* scope) noexcept nogil:
    return PC_FAILED if check_scope(scope) else scopes.scope_size(inner_scope(scope))


cdef int pc_scope_visit_names(pc_scope* scope, pc_name_fn visit, void* argument) noexcept nogil:
    cdef size_t index, count = 0
    if require(scope, "the scope") or require(<void*>visit, "the function"):
        return PC_FAILED
    cdef scopes.Name* names = scopes.scope_names(inner_scope(scope), &count, &failure)
    if names == NULL:
        return PC_FAILED
    for index in range(count):
        if visit(argument, names[index].text, names[index].length):
            break
    mem_free(names)
    return 0
