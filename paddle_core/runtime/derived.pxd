# Private: values that are computed from weights, such as packed filters and the results of a prologue.
# The process has one copy of each, whichever threads and plans use it. Everything here is thread-safe.
from libc.stdint cimport int32_t, uint64_t

from paddle_core.core.op cimport pc_cpu, pc_fill_fn, pc_op
from paddle_core.core.structs cimport pc_tensor, pc_value
from paddle_core.runtime.structs cimport Derived, Hold, Run

# Mixes a tensor's identity into `key`; 0 if its contents may change unnoticed.
cdef uint64_t mix_tensor(uint64_t key, const pc_tensor* tensor) noexcept nogil
# Mixes in all that chooses the kernels. Never 0.
cdef uint64_t mix_cpu(uint64_t key, const pc_cpu* cpu) noexcept nogil

# A reference to the entry for `key`, which says what it is made from and how. Waits while another thread is
# filling it. Unless `is_filled` is then set, the caller fills it or gives up. NULL if the run fails.
cdef Derived* derived_acquire(Run* run, uint64_t key, bint* is_filled) noexcept nogil
# Takes the storable `value`.
cdef void derived_fill(Derived* entry, pc_value* value) noexcept nogil
cdef void derived_give_up(Derived* entry) noexcept nogil
cdef void derived_release(Derived* entry) noexcept nogil

# Keeps a filled entry in a plan's or a run's list, in the place of the last one for this request and purpose.
cdef int hold(Run* run, Hold** holds, int32_t request, uint64_t purpose, Derived* entry) noexcept nogil
cdef void drop_holds(Hold** holds) noexcept nogil

# pc_op_derived.
cdef const void* derived(pc_op* op, const pc_tensor* const* sources, int count, uint64_t variant, size_t bytes,
                         pc_fill_fn fill, const void* argument) noexcept nogil
