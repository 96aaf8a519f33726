/* Locks that are held briefly.
 *
 * They come from a fixed table, so that fork() can take them all and the child never inherits a
 * half-made edit. Each module that includes this file has a table of its own. A holder never
 * takes the GIL or runs Python code. It takes a second lock only of a module that was imported
 * earlier, or of the same table in ascending order, which is the order in which fork() takes them. */
#ifndef PADDLE_CORE_PLATFORM_LOCKS_H
#define PADDLE_CORE_PLATFORM_LOCKS_H

#include "atomics.h"
#include "system.h"

enum { PC_LOCK_BITS = 7, PC_LOCK_COUNT = 1 << PC_LOCK_BITS };
enum { PC_LOCK_SPINS = 200, PC_LOCK_YIELDS = 50, PC_LOCK_NAP_NS = 50000 };

typedef struct pc_lock {
    int held;
} __attribute__((aligned(128))) pc_lock;

static pc_lock pc_locks[PC_LOCK_COUNT];

static inline pc_lock* pc_lock_number(uint64_t number) { return &pc_locks[number % PC_LOCK_COUNT]; }

static inline pc_lock* pc_lock_for(const void* address) {
    return &pc_locks[((uint64_t)(uintptr_t)address * 0x9E3779B97F4A7C15u) >> (64 - PC_LOCK_BITS)];
}

__attribute__((cold, noinline)) static void pc_lock_wait(pc_lock* lock) {
    int64_t tries = 0;
    while (pc_relaxed_load(&lock->held) || !pc_try_lock(&lock->held)) {
        if (++tries > PC_LOCK_SPINS + PC_LOCK_YIELDS) pc_sleep_ns(PC_LOCK_NAP_NS);
        else if (tries > PC_LOCK_SPINS) pc_yield();
    }
}

static inline void pc_lock_take(pc_lock* lock) {
    if (!pc_try_lock(&lock->held)) pc_lock_wait(lock);
}

static inline void pc_lock_give(pc_lock* lock) { pc_unlock(&lock->held); }

static void pc_locks_take_all(void) {
    for (int index = 0; index < PC_LOCK_COUNT; index++) pc_lock_take(&pc_locks[index]);
}

static void pc_locks_give_all(void) {
    for (int index = 0; index < PC_LOCK_COUNT; index++) pc_lock_give(&pc_locks[index]);
}

static inline void pc_locks_guard_fork(void) {
    pc_at_fork(pc_locks_take_all, pc_locks_give_all, pc_locks_give_all);
}

#endif
