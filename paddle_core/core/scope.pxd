# Private: scopes. Every function is thread-safe, and fails or finds nothing on a deleted scope.
# A result is borrowed from the tree, or with `retain` is a counted reference that the caller releases.
cimport cython
from libc.stdint cimport int64_t, uint64_t

from paddle_core.core.hashmap cimport pc_map
from paddle_core.core.structs cimport pc_error, pc_value
from paddle_core.core.variable cimport pc_var


cdef extern from "paddle_core/core/scope_layout.h" nogil:
    ctypedef struct pc_scope:
        pc_map vars
        void* lock
        pc_scope* parent
        pc_scope* root
        pc_scope* first_kid
        pc_scope* last_kid
        pc_scope* previous
        pc_scope* next
        int64_t refs
        int64_t holders
        int64_t serial
        void* handle


@cython.final
cdef class Scope:
    cdef pc_scope* ptr   # one counted reference; NULL only after a bare __new__
    cdef pc_scope* root  # held, so that ancestors live as long as this handle
    cdef object __weakref__


cdef uint64_t name_hash(const char* name, size_t length) noexcept nogil
# A counted reference from this scope or an ancestor. NULL on a miss or on a deleted scope.
cdef pc_var* scope_acquire(pc_scope* scope, const char* name, size_t length, uint64_t hash) noexcept nogil
# The same, but a missing variable is made in the root. NULL on failure.
cdef pc_var* scope_acquire_or_make(pc_scope* scope, const char* name, size_t length, uint64_t hash,
                                   pc_error* error) noexcept nogil

# A root with one holder, the caller. When the last holder lets go, the whole tree is deleted.
cdef pc_scope* scope_new_root(pc_error* error) noexcept nogil
cdef void scope_let_go(pc_scope* root) noexcept nogil
cdef void scope_release(pc_scope* scope) noexcept nogil
cdef int scope_check(pc_scope* scope, pc_error* error) noexcept nogil

cdef pc_scope* scope_new_kid(pc_scope* scope, bint retain, pc_error* error) noexcept nogil
cdef pc_scope* scope_parent(pc_scope* scope, bint retain) noexcept nogil
# Deletes one direct child with its subtree, or all children if `kid` is NULL.
cdef int scope_delete_kids(pc_scope* scope, pc_scope* kid, pc_error* error) noexcept nogil
# The nearest scope upward that holds `var`, or the name if `var` is NULL.
cdef pc_scope* scope_find_owner(pc_scope* scope, pc_var* var, const char* name, size_t length,
                                bint retain) noexcept nogil

# The local variable, made if it is missing. Where `name` is NULL, a new one is generated into `generated`.
cdef enum:
    GENERATED_NAME_SIZE = 48
cdef pc_var* scope_var(pc_scope* scope, const char* name, size_t length, char* generated, bint retain,
                       pc_error* error) noexcept nogil
cdef pc_var* scope_find(pc_scope* scope, const char* name, size_t length, bint upward, bint retain) noexcept nogil
cdef int scope_erase(pc_scope* scope, const char* name, size_t length, pc_error* error) noexcept nogil
cdef int scope_rename(pc_scope* scope, const char* old, size_t old_length, const char* name, size_t length,
                      char* generated, pc_error* error) noexcept nogil
cdef int64_t scope_size(pc_scope* scope) noexcept nogil

# Copies, oldest first, in one block for mem_free. NULL on failure. The caller releases each kid.
cdef struct Name:
    char* text
    size_t length
cdef Name* scope_names(pc_scope* scope, size_t* count, pc_error* error) noexcept nogil
cdef pc_scope** scope_kids(pc_scope* scope, size_t* count, pc_error* error) noexcept nogil

# Adds `scope` to a STEP_SCOPES value, which does not keep it from being deleted. Takes no lock.
cdef int step_scopes_append(pc_value* value, pc_scope* scope, pc_error* error) noexcept nogil

cdef pc_scope* scope_of(Scope scope) except NULL
# The one Scope for `scope`, or None for NULL. Takes over the caller's reference, even on failure.
cdef Scope scope_adopt(pc_scope* scope)
