"""What the executor does for a running op: the functions behind pc_op_services."""
from libc.stdint cimport int32_t, int64_t, uint64_t
from libc.string cimport memcpy

from paddle_core.core.buffer cimport buffer_is_exclusive, buffer_new, buffer_release, buffer_retain
from paddle_core.core.internal cimport mul_overflows
from paddle_core.core.op cimport pc_op, pc_op_invalid, pc_op_services
from paddle_core.core.random_state cimport random_draw
from paddle_core.core.scope cimport RowPatch, scatter_rows
from paddle_core.core.structs cimport (
    PC_FAILED, PC_OUT_OF_MEMORY, pc_buffer, pc_dims_product, pc_dtype_size, pc_fail, pc_tensor, pc_tensor_numel,
)
from paddle_core.core.value cimport tensor_alloc, tensor_bytes
from paddle_core.ops.services cimport AllServices
from paddle_core.runtime.derived cimport derived
from paddle_core.runtime.interrupts cimport poll_run
from paddle_core.runtime.layout cimport change_layout
from paddle_core.runtime.stowing cimport may_stow, restore, stow
from paddle_core.runtime.structs cimport INPUT_DYING, Run, run_of


cdef uint64_t draw_seed(pc_op* op, int64_t fixed) noexcept nogil:
    return random_draw(fixed)


cdef int poll(pc_op* op) noexcept nogil:
    return poll_run(run_of(op))


cdef int alloc(pc_op* op, pc_tensor* output) noexcept nogil:
    return tensor_alloc(output, op.pool, op.error)


cdef inline void view(pc_op* op, pc_tensor* output, const pc_tensor* source, size_t offset) noexcept nogil:
    buffer_retain(source.buffer)
    if output.buffer != NULL:
        buffer_release(output.buffer, op.pool)
    output.buffer = source.buffer
    output.data = <char*>source.data + offset


cdef int share(pc_op* op, pc_tensor* output, const pc_tensor* source, size_t offset) noexcept nogil:
    cdef size_t size = 0, available
    if tensor_bytes(output, &size, op.error):
        return PC_FAILED
    if source.buffer == NULL:
        return pc_op_invalid(op, "its input holds no data")
    available = source.buffer.size - (<char*>source.data - <char*>source.buffer.data)
    if size == 0:
        return alloc(op, output)
    if offset > available or size > available - offset:
        return pc_op_invalid(op, "its output would reach past the end of its input")
    view(op, output, source, offset)
    return 0


cdef inline bint is_dying(pc_op* op, const pc_tensor* output, const pc_tensor* source) noexcept nogil:
    # Whether this op reads `source` last, and its buffer fits `output`.
    cdef Run* run = run_of(op)
    cdef int64_t size = 0
    cdef int index
    for index in range(run.instruction.inputs.count):
        if &op.inputs[index].tensor == source and run.instruction.input_flags[index] & INPUT_DYING:
            if source.buffer == NULL or source.data != source.buffer.data:
                break
            if mul_overflows(pc_tensor_numel(output), pc_dtype_size(output.dtype), &size) or size <= 0:
                break
            return <size_t>size == source.buffer.size
    return False


cdef inline bint take_over(pc_op* op, pc_tensor* output, const pc_tensor* source) noexcept nogil:
    # No other thread can see a buffer that only this run holds, so counting it needs no atomic write.
    if output.buffer != NULL or not buffer_is_exclusive(source.buffer):
        return False
    source.buffer.refs = 2
    source.buffer.version = 0
    output.buffer, output.data = source.buffer, source.data
    run_of(op).taken_over = source
    return True


cdef int alloc_over(pc_op* op, pc_tensor* output, const pc_tensor* source) noexcept nogil:
    return 0 if is_dying(op, output, source) and take_over(op, output, source) else alloc(op, output)


cdef int update(pc_op* op, pc_tensor* output, const pc_tensor* source) noexcept nogil:
    cdef size_t size = 0, source_size = 0
    if is_dying(op, output, source) and take_over(op, output, source):
        return 0
    if tensor_bytes(output, &size, op.error) or tensor_bytes(source, &source_size, op.error):
        return PC_FAILED
    if source.data == NULL or size != source_size:
        return pc_op_invalid(op, "an output that it updates differs in size from the input")
    if alloc(op, output):
        return PC_FAILED
    memcpy(output.data, source.data, size)
    return 0


cdef RowPatch* patch_for(pc_op* op, const pc_tensor* output, const pc_tensor* source) noexcept nogil:
    # NULL unless the change can wait until the run commits.
    cdef Run* run = run_of(op)
    cdef const int32_t* entry
    cdef int index
    for index in range(0, run.instruction.final_updates.count, 3):
        entry = &run.instruction.final_updates.items[index]
        if &op.inputs[entry[0]].tensor == source and &op.outputs[entry[1]].tensor == output:
            return NULL if buffer_is_exclusive(source.buffer) else &run.transaction.writes[entry[2]].patch
    return NULL


cdef int replace_rows(pc_op* op, pc_tensor* output, const pc_tensor* source, const int64_t* ids, const void* rows,
                      int64_t count) noexcept nogil:
    cdef size_t row_bytes = pc_dims_product(source.dims, 1, source.rank) * pc_dtype_size(source.dtype)
    cdef RowPatch* patch = patch_for(op, output, source)
    if patch == NULL:
        if update(op, output, source):
            return PC_FAILED
        scatter_rows(output.data, ids, rows, count, row_bytes)
        return 0
    patch.buffer = buffer_new(count * (sizeof(int64_t) + row_bytes), op.pool, op.error)
    if patch.buffer == NULL:
        return PC_FAILED
    patch.ids = <int64_t*>memcpy(patch.buffer.data, ids, count * sizeof(int64_t))
    patch.rows = <char*>memcpy(<int64_t*>patch.buffer.data + count, rows, count * row_bytes)
    patch.count, patch.row_bytes = count, row_bytes
    view(op, output, source, 0)
    return 0


cdef void* scratch(pc_op* op, int64_t count, size_t item_size) noexcept nogil:
    cdef int64_t size = 0
    if count < 0 or mul_overflows(count, item_size, &size) or size < 0:
        pc_fail(op.error, PC_OUT_OF_MEMORY, "it needs more working memory than can be addressed")
        return NULL
    cdef pc_buffer* buffer = buffer_new(size, op.pool, op.error)
    if buffer == NULL:
        return NULL
    buffer.next = run_of(op).scratch
    run_of(op).scratch = buffer
    return buffer.data


cdef int as_layout(pc_op* op, pc_tensor* tensor, int layout) noexcept nogil:
    return change_layout(run_of(op), tensor, layout)


cdef AllServices services = AllServices(
    pc_op_services(
        alloc=alloc, alloc_over=alloc_over, share=share, update=update, scratch=scratch, derived=derived,
        as_layout=as_layout, poll=poll, seed=draw_seed,
    ),
    replace_rows, may_stow, stow, restore,
)


cdef const pc_op_services* op_services() noexcept nogil:
    return &services.public_ones
