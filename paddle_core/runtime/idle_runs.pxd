# Private: the run states that a plan keeps between calls. Nothing here locks, so a fork cannot jam it.
# A thread returns to one slot, so that its state and buffers stay in one core's cache.
from libc.stdint cimport uint64_t

from paddle_core.core.threads cimport thread_shard
from paddle_core.platform.system cimport pc_thread_id
from paddle_core.runtime.structs cimport IDLE_RUNS, IdleRuns, Run


cdef extern from "paddle_core/platform/atomics.h" nogil:
    uint64_t read_user "pc_relaxed_load"(const uint64_t* user) noexcept
    void write_user "pc_relaxed_store"(uint64_t* user, uint64_t thread) noexcept
    Run* peek_slot "pc_relaxed_load"(Run** slot) noexcept
    Run* exchange_slot "pc_atomic_exchange"(Run** slot, Run* run) noexcept
    bint swap_slot_if_equal "pc_swap_if_equal"(Run** slot, Run* expected, Run* run) noexcept


cdef inline int home_slot(const IdleRuns* idle) noexcept nogil:
    cdef uint64_t thread = pc_thread_id()
    cdef int index
    for index in range(IDLE_RUNS):
        if read_user(&idle.last_users[index]) == thread:
            return index
    return thread_shard() % IDLE_RUNS


cdef inline Run* take_idle_run(IdleRuns* idle, int home) noexcept nogil:
    # Another thread's will do, so threads that take turns need only one. NULL if there is none.
    cdef Run** slot
    cdef Run* run
    cdef int index
    for index in range(home, home + IDLE_RUNS):
        slot = &idle.slots[index % IDLE_RUNS].run
        run = exchange_slot(slot, NULL) if peek_slot(slot) != NULL else NULL
        if run != NULL:
            return run
    return NULL


cdef inline bint keep_idle_run(IdleRuns* idle, int home, Run* run) noexcept nogil:
    # False if every slot is full. A thread that finds its home taken moves, which parts two that began with one.
    cdef uint64_t thread = pc_thread_id()
    cdef int offset, index
    for offset in range(IDLE_RUNS):
        index = (home + offset) % IDLE_RUNS
        if swap_slot_if_equal(&idle.slots[index].run, NULL, run):
            if index != home and read_user(&idle.last_users[home]) == thread:
                write_user(&idle.last_users[home], 0)
            if read_user(&idle.last_users[index]) != thread:
                write_user(&idle.last_users[index], thread)
            return True
    return False
