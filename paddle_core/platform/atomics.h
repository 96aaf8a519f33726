/* Atomic operations on plain integers and pointers, which is all that a Cython struct can hold. */
#ifndef PADDLE_CORE_PLATFORM_ATOMICS_H
#define PADDLE_CORE_PLATFORM_ATOMICS_H

/* A load that sees a store also sees whatever the storing thread wrote before it. */
#define pc_atomic_load(address) __atomic_load_n(address, __ATOMIC_ACQUIRE)
#define pc_atomic_store(address, value) __atomic_store_n(address, value, __ATOMIC_RELEASE)

/* These order nothing else. They suit flags, settings and tickets. */
#define pc_relaxed_load(address) __atomic_load_n(address, __ATOMIC_RELAXED)
#define pc_relaxed_store(address, value) __atomic_store_n(address, value, __ATOMIC_RELAXED)
#define pc_relaxed_add(address, amount) __atomic_add_fetch(address, amount, __ATOMIC_RELAXED)

/* All threads see these in one order. An addition gives the new value, and an exchange the old one. */
#define pc_ordered_load(address) __atomic_load_n(address, __ATOMIC_SEQ_CST)
#define pc_atomic_add(address, amount) __atomic_add_fetch(address, amount, __ATOMIC_SEQ_CST)
#define pc_atomic_exchange(address, value) __atomic_exchange_n(address, value, __ATOMIC_SEQ_CST)
#define pc_swap_if_equal(address, expected, value) __sync_bool_compare_and_swap(address, expected, value)

/* An int as a lock that is tried and never waited for. */
#define pc_try_lock(flag) (!__atomic_exchange_n(flag, 1, __ATOMIC_ACQUIRE))
#define pc_unlock(flag) pc_atomic_store(flag, 0)

#endif
