# Private: the run-time variable. Every function is thread-safe.
cimport cython
from libc.stdint cimport int64_t, uint64_t

from paddle_core.core.structs cimport pc_buffer, pc_error, pc_lod, pc_pool, pc_tensor, pc_value
from paddle_core.platform.atomics cimport pc_atomic_add


cdef extern from "paddle_core/core/scope_layout.h" nogil:
    ctypedef struct pc_turn:
        pc_turn** queue
        pc_turn* ahead
        const void* owner
        uint64_t thread
        uint64_t forks

    ctypedef struct pc_var:
        int64_t refs
        void* handle
        pc_turn* writers
        int64_t edits
        int64_t partial_edits
        pc_value value


@cython.final
cdef class Variable:
    cdef pc_var* ptr  # one counted reference; NULL only after a bare __new__
    cdef object __weakref__
    cdef public object _last_view  # a weak reference, so that get_tensor() keeps giving the same object


# Owned, empty and in no scope. NULL if memory runs out.
cdef pc_var* var_new() noexcept nogil
# `var` may be NULL.
cdef void var_release(pc_var* var) noexcept nogil
# `target` lets go of what it held, then shares the contents.
cdef void var_load(pc_var* var, pc_value* target, pc_pool* pool) noexcept nogil
# Makes `source` storable and moves it in, whatever the variable held.
cdef int var_store(pc_var* var, pc_value* source, pc_pool* pool, pc_error* error) noexcept nogil

# Locks the variable for a brief edit, under the rules in locks.h. An empty variable becomes a `kind`.
# If it holds another kind, the result is NULL and it is not locked.
cdef pc_value* var_edit(pc_var* var, int kind, pc_error* error) noexcept nogil
# Locks it whatever it holds. A caller that changes it adds 1 to `edits`.
cdef pc_value* var_lock(pc_var* var) noexcept nogil
cdef void var_unlock(pc_var* var) noexcept nogil

# The locks of several variables, to be held together: a bit for each lock of locks.h.
cdef struct VarLocks:
    uint64_t bits[2]

# `var` may be NULL.
cdef void var_locks_add(VarLocks* locks, const pc_var* var) noexcept nogil
cdef void var_locks_take(const VarLocks* locks) noexcept nogil
cdef void var_locks_give(const VarLocks* locks) noexcept nogil

# Fails unless `value` is a `kind`.
cdef int value_expect(const pc_value* value, int kind, pc_error* error) noexcept nogil

# Bytes as the contents of a RAW, STRINGS or VOCAB variable. Those of a value are borrowed from it.
cdef int var_set_bytes(pc_var* var, int kind, const char* data, size_t size, pc_error* error) noexcept nogil
cdef const char* value_bytes(const pc_value* value, size_t* size) noexcept nogil

# As tensor_set_lod, after checking the offsets against each other and against the tensor's data.
cdef int install_lod(pc_tensor* tensor, pc_lod* lod, pc_error* error) noexcept nogil

# Call with the tensor's variable locked. Unshares the data, and gives a reference to its buffer
# through which it may be written until end_writing. NULL on failure.
cdef pc_buffer* begin_writing(pc_tensor* tensor, pc_error* error) noexcept nogil
cdef void end_writing(pc_buffer* buffer) noexcept nogil

# The one Variable for `var`. Takes over the caller's reference, even on failure.
cdef Variable variable_adopt(pc_var* var)
cdef pc_var* var_of(Variable variable) except NULL
# The module of that name.
cdef object contents()
cdef int raise_error(const pc_error* error) except -1


cdef inline VarLocks no_var_locks() noexcept nogil:
    cdef VarLocks locks
    locks.bits[0] = locks.bits[1] = 0
    return locks


cdef inline void var_retain(pc_var* var) noexcept nogil:
    pc_atomic_add(&var.refs, 1)
