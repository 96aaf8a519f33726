# Private: moves a run's rank-4 tensors between row-major and channels-last. There is no module behind this file.
from libc.stdint cimport int64_t

from paddle_core.core.op cimport pc_cpu
from paddle_core.core.structs cimport PC_CHANNELS_LAST, PC_FAILED, pc_dtype_size, pc_tensor
from paddle_core.core.value cimport tensor_alloc, tensor_drop_data
from paddle_core.runtime.structs cimport Run


cdef extern from "paddle_core/kernels/tensor/transpose.h" nogil:
    void pck_transpose_batched(const pc_cpu* cpu, void* target, const void* source, int64_t batch, int64_t rows,
                               int64_t columns, size_t item_size) noexcept


cdef inline int change_layout(Run* run, pc_tensor* tensor, int layout) noexcept nogil:
    if tensor.layout == layout or tensor.rank != 4:
        return 0
    cdef int64_t channels = tensor.dims[1], pixels = 1
    cdef pc_tensor changed = tensor[0]
    if tensor.data != NULL:
        pixels = tensor.dims[2] * tensor.dims[3]
    if channels > 1 and pixels > 1 and tensor.dims[0] > 0:
        changed.buffer = NULL
        if tensor_alloc(&changed, &run.pool, &run.error):
            return PC_FAILED
        pck_transpose_batched(&run.cpu, changed.data, tensor.data, tensor.dims[0],
                              channels if layout == PC_CHANNELS_LAST else pixels,
                              pixels if layout == PC_CHANNELS_LAST else channels, pc_dtype_size(tensor.dtype))
        tensor_drop_data(tensor, &run.pool)
        tensor[0] = changed
    tensor.layout = layout
    return 0
