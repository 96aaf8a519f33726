/* Short locks for scopes and variables, and the link from a C struct to its one Python handle.
 *
 * Locks come from a fixed table, so that fork() can take them all and the child never inherits a
 * half-made edit. Each extension that includes this file has a table of its own. A holder never
 * takes the GIL or runs Python code. It takes a second lock only of a module that was imported
 * earlier, or of the same table in ascending order, which is the order in which fork() takes them. */
#ifndef PADDLE_CORE_LOCKS_H
#define PADDLE_CORE_LOCKS_H

#include <Python.h>
#include <pthread.h>
#include <sched.h>
#include <stdint.h>
#include <time.h>

enum { PC_LOCK_BITS = 7, PC_LOCK_COUNT = 1 << PC_LOCK_BITS, PC_LOCK_SPINS = 200, PC_LOCK_YIELDS = 50 };

typedef struct pc_lock {
    int held;
} __attribute__((aligned(128))) pc_lock;

static pc_lock pc_locks[PC_LOCK_COUNT];

static inline pc_lock* pc_lock_number(uint64_t number) { return &pc_locks[number % PC_LOCK_COUNT]; }

static inline pc_lock* pc_lock_for(const void* address) {
    return &pc_locks[((uint64_t)(uintptr_t)address * 0x9E3779B97F4A7C15u) >> (64 - PC_LOCK_BITS)];
}

__attribute__((cold, noinline)) static void pc_lock_wait(pc_lock* lock) {
    const struct timespec nap = {0, 50000};
    int64_t tries = 0;
    while (__atomic_load_n(&lock->held, __ATOMIC_RELAXED) || __atomic_exchange_n(&lock->held, 1, __ATOMIC_ACQUIRE)) {
        if (++tries > PC_LOCK_SPINS + PC_LOCK_YIELDS) nanosleep(&nap, NULL);
        else if (tries > PC_LOCK_SPINS) sched_yield();
    }
}

static inline void pc_lock_take(pc_lock* lock) {
    if (__atomic_exchange_n(&lock->held, 1, __ATOMIC_ACQUIRE)) pc_lock_wait(lock);
}

static inline void pc_lock_give(pc_lock* lock) { __atomic_store_n(&lock->held, 0, __ATOMIC_RELEASE); }

static void pc_locks_take_all(void) {
    for (int index = 0; index < PC_LOCK_COUNT; index++) pc_lock_take(&pc_locks[index]);
}

static void pc_locks_give_all(void) {
    for (int index = 0; index < PC_LOCK_COUNT; index++) pc_lock_give(&pc_locks[index]);
}

static inline void pc_locks_guard_fork(void) {
    pthread_atfork(pc_locks_take_all, pc_locks_give_all, pc_locks_give_all);
}

/* A link does not count as a reference. The GIL guards it, or a lock where there is none. */
#ifdef Py_GIL_DISABLED
#define PC_LINK_TAKE(link) pc_lock_take(pc_lock_for(link))
#define PC_LINK_GIVE(link) pc_lock_give(pc_lock_for(link))
#else
#define PC_LINK_TAKE(link) ((void)0)
#define PC_LINK_GIVE(link) ((void)0)
#endif

static inline int pc_revive(PyObject* handle) {
#if !defined(Py_GIL_DISABLED)
    Py_INCREF(handle);
    return 1;
#elif PY_VERSION_HEX >= 0x030E0000
    return PyUnstable_TryIncRef(handle);
#else
    return 0; /* free-threaded 3.13 cannot do it safely, so its handles are equal but not identical */
#endif
}

/* A new reference to the linked handle. If there is none, to `candidate`, which becomes linked unless it is None. */
static inline PyObject* pc_link_handle(void** link, PyObject* candidate) {
#if defined(Py_GIL_DISABLED) && PY_VERSION_HEX >= 0x030E0000
    if (candidate != Py_None) PyUnstable_EnableTryIncRef(candidate);
#endif
    PC_LINK_TAKE(link);
    PyObject* handle = (PyObject*)*link;
    if (handle == NULL || !pc_revive(handle)) {
        handle = Py_NewRef(candidate);
        *link = candidate == Py_None ? NULL : candidate;
    }
    PC_LINK_GIVE(link);
    return handle;
}

/* Must come first in tp_dealloc. __dealloc__ is too late: Cython revives the object around it. */
static inline void pc_unlink_handle(void** link, PyObject* handle) {
    PC_LINK_TAKE(link);
    if (*link == handle) *link = NULL;
    PC_LINK_GIVE(link);
}

#endif
