"""Ownership of tensors and values: sharing, moving, clearing, and copying on write."""
from libc.stdint cimport INT64_MAX, int64_t
from libc.string cimport memcpy, memset

from paddle_core.core.buffer cimport (
    buffer_is_volatile, buffer_new, buffer_release, buffer_retain, fresh_version, pool_disown,
)
from paddle_core.core.internal cimport mul_overflows, pc_drop_reference, pc_list, pc_rows
from paddle_core.core.memory cimport mem_alloc, mem_free, mem_resize, mem_zeroed
from paddle_core.core.structs cimport (
    PC_DENSE_TENSOR_ARRAY, PC_EMPTY, PC_FAILED, PC_FEED_MINIBATCH, PC_FETCH_LIST, PC_FP32,
    PC_INVALID_ARGUMENT, PC_OUT_OF_MEMORY, PC_SELECTED_ROWS, pc_buffer, pc_dtype_size, pc_error, pc_fail,
    pc_lod, pc_payload, pc_pool, pc_tensor, pc_value,
)
from paddle_core.platform.atomics cimport pc_atomic_add, pc_atomic_load


cdef int out_of_memory(pc_error* error, const char* what) noexcept nogil:
    return pc_fail(error, PC_OUT_OF_MEMORY, "out of memory: could not allocate %s", what)


cdef pc_lod* lod_new(int64_t levels, int64_t offset_count, pc_error* error) noexcept nogil:
    cdef size_t head = sizeof(pc_lod) // sizeof(int64_t)
    cdef pc_lod* lod = NULL
    if 0 <= levels < INT64_MAX >> 4 and 0 <= offset_count < INT64_MAX >> 4:
        lod = <pc_lod*>mem_alloc(head + levels + 1 + offset_count, sizeof(int64_t))
    if lod == NULL:
        out_of_memory(error, "a LoD")
        return NULL
    lod.refs = 1
    lod.levels = levels
    lod.starts = <int64_t*>(lod + 1)
    lod.offsets = lod.starts + levels + 1
    lod.starts[0] = 0
    lod.starts[levels] = offset_count
    return lod


cdef void lod_release(pc_lod* lod) noexcept nogil:
    if lod != NULL and pc_drop_reference(&lod.refs):
        mem_free(lod)


cdef int lod_check(const pc_lod* lod, int64_t rows, pc_error* error) noexcept nogil:
    cdef int64_t level, index, begin, end, expected
    for level in range(lod.levels):
        begin, end = lod.starts[level], lod.starts[level + 1]
        if begin == end or lod.offsets[begin] != 0:
            return pc_fail(error, PC_INVALID_ARGUMENT, "LoD level %lld must start at offset 0", <long long>level)
        for index in range(begin + 1, end):
            if lod.offsets[index] < lod.offsets[index - 1]:
                return pc_fail(error, PC_INVALID_ARGUMENT, "LoD level %lld decreases from %lld to %lld",
                               <long long>level, <long long>lod.offsets[index - 1], <long long>lod.offsets[index])
        expected = rows if level + 1 == lod.levels else lod.starts[level + 2] - end - 1
        if expected >= 0 and lod.offsets[end - 1] != expected:
            return pc_fail(error, PC_INVALID_ARGUMENT, "LoD level %lld ends at %lld, but must end at %lld",
                           <long long>level, <long long>lod.offsets[end - 1], <long long>expected)
    return 0


cdef int tensor_bytes(const pc_tensor* tensor, size_t* size, pc_error* error) noexcept nogil:
    cdef int64_t total = pc_dtype_size(tensor.dtype)
    cdef bint empty = False
    cdef int axis
    if total == 0:
        return pc_fail(error, PC_INVALID_ARGUMENT, "type %d is not a tensor's dtype", tensor.dtype)
    for axis in range(tensor.rank):
        if tensor.dims[axis] < 0:
            return pc_fail(error, PC_INVALID_ARGUMENT, "dim %d of a tensor would be %lld",
                           axis, <long long>tensor.dims[axis])
        # A dim of 0 does not excuse the others: kernels multiply any subset of them.
        if tensor.dims[axis] == 0:
            empty = True
        elif mul_overflows(total, tensor.dims[axis], &total):
            return pc_fail(error, PC_OUT_OF_MEMORY, "a tensor would have more bytes than can be addressed")
    size[0] = 0 if empty else total
    return 0


cdef inline void install(pc_tensor* tensor, pc_buffer* buffer, pc_pool* pool) noexcept nogil:
    if tensor.buffer != NULL:
        buffer_release(tensor.buffer, pool)
    tensor.buffer = buffer
    tensor.data = buffer.data
    tensor.freed = False


cdef int tensor_alloc(pc_tensor* tensor, pc_pool* pool, pc_error* error) noexcept nogil:
    cdef size_t size = 0
    if tensor_bytes(tensor, &size, error):
        return PC_FAILED
    cdef pc_buffer* buffer = buffer_new(size, pool, error)
    if buffer == NULL:
        return PC_FAILED
    install(tensor, buffer, pool)
    return 0


cdef int tensor_copy_data(pc_tensor* tensor, pc_pool* pool, pc_error* error) noexcept nogil:
    cdef size_t size = 0
    if tensor_bytes(tensor, &size, error):
        return PC_FAILED
    cdef pc_buffer* buffer = buffer_new(size, pool, error)
    if buffer == NULL:
        return PC_FAILED
    memcpy(buffer.data, tensor.data, size)
    install(tensor, buffer, pool)
    return 0


cdef void tensor_drop_data(pc_tensor* tensor, pc_pool* pool) noexcept nogil:
    if tensor.buffer != NULL:
        buffer_release(tensor.buffer, pool)
        tensor.buffer = NULL
    tensor.data = NULL


cdef void tensor_set_lod(pc_tensor* tensor, pc_lod* lod) noexcept nogil:
    if lod != NULL:
        pc_atomic_add(&lod.refs, 1)
    lod_release(tensor.lod)
    tensor.lod = lod


cdef inline void drop_payload(pc_value* value, pc_pool* pool) noexcept nogil:
    cdef pc_payload* payload = value.payload
    if payload != NULL:
        value.payload = NULL
        if pc_drop_reference(&payload.refs):
            payload.destroy(payload, pool)


cdef inline bint is_list(const pc_value* value) noexcept nogil:
    return value.kind == PC_DENSE_TENSOR_ARRAY or value.kind == PC_FEED_MINIBATCH or value.kind == PC_FETCH_LIST


cdef void value_init(pc_value* value, int kind) noexcept nogil:
    memset(value, 0, sizeof(pc_value))
    value.kind = kind
    value.tensor.dtype = PC_FP32
    value.tensor.rank = 1


cdef void value_clear(pc_value* value, pc_pool* pool) noexcept nogil:
    tensor_drop_data(&value.tensor, pool)
    if value.tensor.lod != NULL:
        tensor_set_lod(&value.tensor, NULL)
    drop_payload(value, pool)
    value.tensor.freed = False
    value.kind = PC_EMPTY


cdef void value_drop_data(pc_value* value, pc_pool* pool) noexcept nogil:
    if value.tensor.buffer != NULL:
        tensor_drop_data(&value.tensor, pool)
        value.tensor.freed = True
    elif value.payload != NULL and value.kind != PC_SELECTED_ROWS:
        drop_payload(value, pool)
        value.tensor.freed = True


cdef void value_share(pc_value* target, const pc_value* source, pc_pool* pool) noexcept nogil:
    cdef pc_value shared = source[0]
    if shared.tensor.buffer != NULL:
        buffer_retain(shared.tensor.buffer)
    if shared.tensor.lod != NULL:
        pc_atomic_add(&shared.tensor.lod.refs, 1)
    if shared.payload != NULL:
        pc_atomic_add(&shared.payload.refs, 1)
    value_clear(target, pool)
    target[0] = shared


cdef void value_move(pc_value* target, pc_value* source, pc_pool* pool) noexcept nogil:
    if target == source:
        return
    value_clear(target, pool)
    target[0] = source[0]
    source.tensor.data = NULL
    source.tensor.buffer = NULL
    source.tensor.lod = NULL
    source.payload = NULL
    source.kind = PC_EMPTY


cdef int value_make_storable(pc_value* value, pc_pool* pool, pc_error* error) noexcept nogil:
    cdef pc_tensor* tensor = &value.tensor
    cdef pc_list* items
    cdef int64_t index
    if tensor.buffer != NULL:
        if buffer_is_volatile(tensor.buffer) and tensor_copy_data(tensor, NULL, error):
            return PC_FAILED
        pool_disown(pool, tensor.buffer)
        if tensor.buffer.version == 0:
            tensor.buffer.version = fresh_version()
    if is_list(value) and value.payload != NULL:
        items = list_edit(value, 0, pool, error)
        if items == NULL:
            return PC_FAILED
        for index in range(items.count):
            if value_make_storable(&items.items[index], pool, error):
                return PC_FAILED
    return 0


cdef void destroy_list(pc_payload* payload, pc_pool* pool) noexcept nogil:
    cdef pc_list* items = <pc_list*>payload
    cdef int64_t index
    for index in range(items.count):
        value_clear(&items.items[index], pool)
    mem_free(items.items)
    mem_free(items)


cdef int64_t list_length(const pc_value* value) noexcept nogil:
    return 0 if value.payload == NULL else (<pc_list*>value.payload).count


cdef int grow_list(pc_list* items, int64_t length) noexcept nogil:
    cdef int64_t capacity = max(length, 2 * items.capacity)
    cdef pc_value* grown
    if length > items.capacity:
        grown = <pc_value*>mem_resize(items.items, capacity, sizeof(pc_value))
        if grown == NULL:
            return PC_FAILED
        items.items = grown
        items.capacity = capacity
    while items.count < length:
        value_init(&items.items[items.count], PC_EMPTY)
        items.count += 1
    return 0


cdef pc_list* list_edit(pc_value* value, int64_t length, pc_pool* pool, pc_error* error) noexcept nogil:
    cdef pc_list* old = <pc_list*>value.payload
    cdef pc_list* items = old
    cdef int64_t index
    if pool != NULL and length > pool.limit // <int64_t>sizeof(pc_value):
        pc_fail(error, PC_OUT_OF_MEMORY, "a list of %lld items would pass the run's memory limit", <long long>length)
        return NULL
    if old == NULL or pc_atomic_load(&old.head.refs) > 1:
        items = <pc_list*>mem_zeroed(1, sizeof(pc_list))
        if items == NULL or grow_list(items, list_length(value)):
            mem_free(items)
            out_of_memory(error, "a list")
            return NULL
        items.head.refs = 1
        items.head.destroy = destroy_list
        for index in range(items.count):
            value_share(&items.items[index], &old.items[index], pool)
        drop_payload(value, pool)
        value.payload = &items.head
    if grow_list(items, length):
        out_of_memory(error, "a list")
        return NULL
    return items


cdef void destroy_rows(pc_payload* payload, pc_pool* pool) noexcept nogil:
    mem_free(payload)


cdef pc_rows* rows_reset(pc_value* value, int64_t count, int64_t height, pc_error* error) noexcept nogil:
    cdef pc_rows* rows = NULL
    if count >= 0:
        rows = <pc_rows*>mem_alloc(sizeof(pc_rows) // sizeof(int64_t) + count, sizeof(int64_t))
    if rows == NULL:
        out_of_memory(error, "row ids")
        return NULL
    rows.head.refs = 1
    rows.head.destroy = destroy_rows
    rows.height = height
    rows.count = count
    rows.ids = <int64_t*>(rows + 1)
    drop_payload(value, NULL)
    value.payload = &rows.head
    value.kind = PC_SELECTED_ROWS
    return rows
