# Private: scopes. Every function is thread-safe, and fails or finds nothing on a deleted scope.
# A result is borrowed from the tree, or with `retain` is a counted reference that the caller releases.
cimport cython
from libc.stdint cimport int64_t, uint64_t
from libc.string cimport memcpy

from paddle_core.core.hashmap cimport pc_map
from paddle_core.core.structs cimport pc_buffer, pc_error, pc_pool, pc_value
from paddle_core.core.variable cimport pc_turn, pc_var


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
        pc_scope* keeper
        int64_t serial
        void* handle
        pc_turn* adders
        int64_t additions


@cython.final
cdef class Scope:
    cdef pc_scope* ptr   # one counted reference; NULL only after a bare __new__
    cdef pc_scope* held  # so that it and its ancestors live as long as this handle
    cdef object __weakref__


cdef uint64_t name_hash(const char* name, size_t length) noexcept nogil

# A root with one holder, the caller. When the last holder lets go, the whole tree is deleted.
cdef pc_scope* scope_new_root(pc_error* error) noexcept nogil
cdef void scope_let_go(pc_scope* scope) noexcept nogil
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

# A transaction reads variables as they were at one moment, and later writes some, all at one moment or not at all.

cdef struct Key:
    const char* text
    size_t length
    uint64_t hash  # from name_hash

cdef struct Read:
    Key key
    pc_value* value  # empty beforehand, and stays so if the scope has no such variable
    pc_var* var      # private

cdef struct RowPatch:
    pc_buffer* buffer  # counted, and holds `ids` and `rows`; NULL if there is no patch
    const int64_t* ids
    const char* rows
    int64_t count
    size_t row_bytes

cdef struct Write:  # zeroed at first, apart from `key` and `value`
    Key key
    pc_value* value  # row-major. Nothing is written if it is empty, or a tensor without data
    RowPatch patch   # rows of `value` that are yet to be replaced
    # Private.
    pc_var* var      # counted
    int64_t edits
    int64_t partial_edits
    pc_turn turn

cdef enum TransactionKind:
    TRANSACTION_OVERWRITE  # a run that reads nothing that it writes. It never waits
    TRANSACTION_UPDATE     # a run that does. It waits for the earlier updates of every variable that it writes
    TRANSACTION_EDIT       # not a run: it needs no beginning, and adds what is missing to its own scope

cdef struct Transaction:
    pc_scope* scope
    TransactionKind kind
    Read* reads
    int read_count
    Write* writes
    int write_count
    pc_scope* root  # private: counted while it stands in a queue, else NULL

cdef enum:
    MUST_WAIT = 1

# Returns 0 once it has read, PC_FAILED, or MUST_WAIT, after which it keeps its place until it is called again.
cdef int transaction_begin(Transaction* transaction, pc_error* error) noexcept nogil
cdef int transaction_commit(Transaction* transaction, pc_pool* pool, pc_error* error) noexcept nogil
# Must follow, whatever happened. Empties the writes' values; the transaction may then begin again.
cdef void transaction_end(Transaction* transaction, pc_pool* pool) noexcept nogil

# A child that is deleted when the last Scope for it, or for one of its descendants, has gone.
cdef Scope new_transient_scope(Scope parent)
cdef pc_scope* scope_of(Scope scope) except NULL
# The one Scope for `scope`, or None for NULL. Takes over the caller's reference, even on failure.
cdef Scope scope_adopt(pc_scope* scope)


cdef inline void scatter_rows(void* table, const int64_t* ids, const void* rows, int64_t count,
                              size_t row_bytes) noexcept nogil:
    cdef int64_t index
    for index in range(count):
        memcpy(<char*>table + ids[index] * row_bytes, <const char*>rows + index * row_bytes, row_bytes)
