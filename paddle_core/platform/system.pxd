# Private: see system.h.
from libc.stdint cimport int64_t, uint64_t, uintptr_t


cdef extern from "paddle_core/platform/system.h" nogil:
    int64_t pc_now_ns() noexcept
    int64_t pc_coarse_now_ns() noexcept

    ctypedef void (*pc_thread_fn)(void* argument) noexcept nogil
    uint64_t pc_thread_id() noexcept
    int pc_run_thread(pc_thread_fn function, void* argument, size_t stack_size) noexcept
    uintptr_t pc_stack_room() noexcept
    void pc_at_fork(void (*before)() noexcept nogil, void (*in_parent)() noexcept nogil,
                    void (*in_child)() noexcept nogil) noexcept

    void pc_yield() noexcept
    void pc_sleep_ns(int64_t nanoseconds) noexcept

    void pc_prefer_huge_pages(void* data, size_t size) noexcept
    void pc_prefault_pages(void* data, size_t size) noexcept
    void pc_return_pages(void* data, size_t size) noexcept
