# Private: see locks.h, and the one in platform/.
from cpython.object cimport PyObject
from libc.stdint cimport uint64_t


cdef extern from "paddle_core/core/locks.h":
    ctypedef struct pc_lock:
        pass

    pc_lock* pc_lock_number(uint64_t number) noexcept nogil
    pc_lock* pc_lock_for(const void* address) noexcept nogil
    void pc_lock_take(pc_lock* lock) noexcept nogil
    void pc_lock_give(pc_lock* lock) noexcept nogil
    void pc_locks_guard_fork() noexcept nogil
    object pc_link_handle(void** link, object candidate)
    void pc_unlink_handle(void** link, PyObject* handle) noexcept
