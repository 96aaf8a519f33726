from libc.stdint cimport uint64_t

from paddle_core.core.op cimport pc_fill_fn, pc_op
from paddle_core.core.structs cimport pc_tensor
from paddle_core.runtime.structs cimport CacheEntry

# Mixes a tensor's identity into `key`; 0 if its contents may change unnoticed.
cdef uint64_t mix_tensor(uint64_t key, const pc_tensor* tensor) noexcept nogil
# pc_op_derived.
cdef const void* derived(pc_op* op, const pc_tensor* const* sources, int count, uint64_t variant, size_t bytes,
                         pc_fill_fn fill, const void* argument) noexcept nogil
cdef void cache_clear(CacheEntry** entries) noexcept nogil
