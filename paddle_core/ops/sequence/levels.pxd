# Private: reading the sequences of a tensor in a native op.
from libc.stdint cimport int64_t

from paddle_core.core.structs cimport pc_tensor


# The number of innermost sequences, and their offsets; -1 if the tensor has no LoD that covers its rows.
cdef inline int64_t innermost_sequences(const pc_tensor* tensor, const int64_t** offsets) noexcept nogil:
    if tensor.lod == NULL or tensor.lod.levels == 0 or tensor.rank == 0:
        return -1
    cdef int64_t start = tensor.lod.starts[tensor.lod.levels - 1]
    cdef int64_t count = tensor.lod.starts[tensor.lod.levels] - start - 1
    offsets[0] = tensor.lod.offsets + start
    return count if count >= 0 and offsets[0][count] == tensor.dims[0] else -1
