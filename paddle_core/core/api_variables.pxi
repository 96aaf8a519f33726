# Part of api.pyx: variables and their tensors.
from paddle_core.core.buffer cimport buffer_retain
from paddle_core.core.internal cimport pc_list, pc_rows
from paddle_core.core.op cimport pc_tensor_describe
from paddle_core.core.stowed cimport tensor_restore, tensor_restore_from
from paddle_core.core.structs cimport (
    PC_DENSE_TENSOR, PC_DENSE_TENSOR_ARRAY, PC_FEED_MINIBATCH, PC_FETCH_LIST, PC_FP32, PC_INT32, PC_MAX_RANK, PC_RAW,
    PC_SELECTED_ROWS, pc_dtype_size, pc_lod,
)
from paddle_core.core.value cimport (
    list_length, lod_new, lod_release, tensor_alloc, tensor_drop_data, tensor_set_lod, value_make_storable, value_move,
)
from paddle_core.core.variable cimport (
    begin_writing, end_writing, install_lod, value_bytes, value_expect, var_edit, var_load, var_lock, var_new,
    var_release, var_retain, var_set_bytes, var_store, var_unlock,
)


cdef int load(pc_var* var, pc_value* value) noexcept nogil:
    value_init(value, PC_EMPTY)
    if require(var, "the variable"):
        return PC_FAILED
    var_load(inner_var(var), value, NULL)
    if tensor_restore_from(&value.tensor, inner_var(var), &failure):
        value_clear(value, NULL)
        return PC_FAILED
    return 0


cdef inline pc_value* edit(pc_var* var, int kind) noexcept nogil:
    return NULL if require(var, "the variable") else var_edit(inner_var(var), kind, &failure)


cdef pc_value* read(pc_var* var, int kind) noexcept nogil:
    # Locks the variable, unless the result is NULL. A tensor and a list each stand for their relatives.
    if require(var, "the variable"):
        return NULL
    cdef pc_value* value = var_lock(inner_var(var))
    if kind == PC_DENSE_TENSOR and value.kind == PC_SELECTED_ROWS:
        return value
    if kind == PC_DENSE_TENSOR_ARRAY and (value.kind == PC_FEED_MINIBATCH or value.kind == PC_FETCH_LIST):
        return value
    if value_expect(value, kind, &failure):
        var_unlock(inner_var(var))
        return NULL
    return value


cdef inline int64_t unlocked(pc_var* var, int64_t result) noexcept nogil:
    var_unlock(inner_var(var))
    return result


cdef pc_var* pc_var_create() noexcept nogil:
    cdef pc_var* var = <pc_var*>var_new()
    if var == NULL:
        out_of_memory()
    return var


cdef pc_var* pc_var_retain(pc_var* var) noexcept nogil:
    if not require(var, "the variable"):
        var_retain(inner_var(var))
    return var


cdef void pc_var_release(pc_var* var) noexcept nogil:
    var_release(inner_var(var))


cdef int pc_var_type(pc_var* var) noexcept nogil:
    return require(var, "the variable") or unlocked(var, var_lock(inner_var(var)).kind)


cdef int pc_var_clear(pc_var* var) noexcept nogil:
    cdef pc_value empty
    value_init(&empty, PC_EMPTY)
    return require(var, "the variable") or var_store(inner_var(var), &empty, NULL, &failure)


cdef int pc_var_assign(pc_var* var, pc_var* source) noexcept nogil:
    cdef pc_value value
    if require(var, "the variable") or load(source, &value):
        return PC_FAILED
    cdef int status = var_store(inner_var(var), &value, NULL, &failure)
    value_clear(&value, NULL)
    return status


cdef int pc_var_get_int(pc_var* var, int32_t* value) noexcept nogil:
    cdef pc_value* held = NULL if require(value, "the result") else read(var, PC_INT32)
    if held == NULL:
        return PC_FAILED
    value[0] = held.int_value
    return unlocked(var, 0)


cdef int pc_var_set_int(pc_var* var, int32_t value) noexcept nogil:
    cdef pc_value* held = edit(var, PC_INT32)
    if held == NULL:
        return PC_FAILED
    held.int_value = value
    return unlocked(var, 0)


cdef int pc_var_get_float(pc_var* var, float* value) noexcept nogil:
    cdef pc_value* held = NULL if require(value, "the result") else read(var, PC_FP32)
    if held == NULL:
        return PC_FAILED
    value[0] = held.float_value
    return unlocked(var, 0)


cdef int pc_var_set_float(pc_var* var, float value) noexcept nogil:
    cdef pc_value* held = edit(var, PC_FP32)
    if held == NULL:
        return PC_FAILED
    held.float_value = value
    return unlocked(var, 0)


cdef int64_t pc_var_get_bytes(pc_var* var, void* data, size_t capacity) noexcept nogil:
    cdef size_t size = 0
    cdef pc_value* held = NULL if require_array(data, capacity, "the result") else read(var, PC_RAW)
    if held == NULL:
        return PC_FAILED
    cdef const char* stored = value_bytes(held, &size)
    if capacity > 0:
        memcpy(data, stored, min(size, capacity))
    return unlocked(var, size)


cdef int pc_var_set_bytes(pc_var* var, const void* data, size_t size) noexcept nogil:
    if require(var, "the variable") or require_array(data, size, "the data"):
        return PC_FAILED
    return var_set_bytes(inner_var(var), PC_RAW, <const char*>data if size else <const char*>"", size, &failure)


cdef inline void share_description(pc_tensor* view, const pc_tensor* tensor) noexcept nogil:
    view[0] = tensor[0]
    if view.lod != NULL:
        pc_atomic_add(&view.lod.refs, 1)


cdef int clear_view(pc_tensor* view) noexcept nogil:
    if require(view, "the view"):
        return PC_FAILED
    memset(view, 0, sizeof(pc_tensor))
    return 0


cdef int view_for_reading(pc_tensor* view, const pc_tensor* tensor) noexcept nogil:
    if tensor.buffer == NULL:
        return pc_fail(&failure, PC_PRECONDITION, "the tensor holds no data")
    share_description(view, tensor)
    buffer_retain(view.buffer)
    return 0


cdef int view_for_writing(pc_tensor* view, pc_tensor* tensor) noexcept nogil:
    if tensor_restore(tensor, &failure) or begin_writing(tensor, &failure) == NULL:
        return PC_FAILED
    share_description(view, tensor)
    return 0


cdef int pc_var_begin_read(pc_var* var, pc_tensor* view) noexcept nogil:
    cdef pc_value* held = NULL if clear_view(view) else read(var, PC_DENSE_TENSOR)
    if held == NULL or unlocked(var, view_for_reading(view, &held.tensor)):
        return PC_FAILED
    if tensor_restore_from(view, inner_var(var), &failure):
        pc_end_read(view)
        return PC_FAILED
    return 0


cdef int pc_var_begin_read_item(pc_var* var, int64_t index, pc_tensor* view) noexcept nogil:
    cdef pc_value* held = NULL if clear_view(view) else read(var, PC_DENSE_TENSOR_ARRAY)
    if held == NULL:
        return PC_FAILED
    if not 0 <= index < list_length(held):
        return unlocked(var, pc_fail(&failure, PC_OUT_OF_RANGE, "the list has no item %lld", <long long>index))
    return unlocked(var, view_for_reading(view, &(<pc_list*>held.payload).items[index].tensor))


cdef int64_t pc_var_item_count(pc_var* var) noexcept nogil:
    cdef pc_value* held = read(var, PC_DENSE_TENSOR_ARRAY)
    return PC_FAILED if held == NULL else unlocked(var, list_length(held))


cdef int64_t pc_var_rows(pc_var* var, int64_t* rows, size_t capacity, int64_t* height) noexcept nogil:
    if require_array(rows, capacity, "the result") or require(height, "the height"):
        return PC_FAILED
    cdef pc_value* held = read(var, PC_SELECTED_ROWS)
    if held == NULL:
        return PC_FAILED
    cdef pc_rows* ids = <pc_rows*>held.payload
    cdef size_t count = 0 if ids == NULL else ids.count
    height[0] = 0 if ids == NULL else ids.height
    if min(count, capacity) > 0:
        memcpy(rows, ids.ids, min(count, capacity) * sizeof(int64_t))
    return unlocked(var, count)


cdef void pc_end_read(pc_tensor* view) noexcept nogil:
    if view != NULL:
        tensor_drop_data(view, NULL)
        tensor_set_lod(view, NULL)


cdef int pc_var_begin_write(pc_var* var, pc_tensor* view) noexcept nogil:
    cdef pc_value* held = NULL if clear_view(view) else read(var, PC_DENSE_TENSOR)
    if held == NULL:
        return PC_FAILED
    inner_var(var).edits += 1
    return unlocked(var, view_for_writing(view, &held.tensor))


cdef void pc_end_write(pc_tensor* view) noexcept nogil:
    if view != NULL and view.buffer != NULL:
        end_writing(view.buffer)
        view.buffer = NULL
    pc_end_read(view)


cdef int check_dims(int rank, const int64_t* dims) noexcept nogil:
    if not 0 <= rank <= PC_MAX_RANK:
        return pc_fail(&failure, PC_INVALID_ARGUMENT, "a rank must be from 0 to %d, not %d", PC_MAX_RANK, rank)
    return require(dims, "the list of dims") if rank > 0 else 0


cdef int check_dtype(int dtype) noexcept nogil:
    return 0 if pc_dtype_size(dtype) else pc_fail(&failure, PC_INVALID_ARGUMENT, "type %d is not a dtype", dtype)


cdef int replace_tensor(pc_var* var, int dtype, int rank, const int64_t* dims, const void* data,
                        pc_tensor* view) noexcept nogil:
    # Fills a new tensor from `data`, or else gives a `view` of it.
    cdef pc_value fresh
    cdef pc_value* held = NULL
    if check_dims(rank, dims) or check_dtype(dtype):
        return PC_FAILED
    value_init(&fresh, PC_DENSE_TENSOR)
    pc_tensor_describe(&fresh.tensor, dtype, rank, dims)
    if tensor_alloc(&fresh.tensor, NULL, &failure) or value_make_storable(&fresh, NULL, &failure):
        return PC_FAILED
    if view != NULL or fresh.tensor.buffer.size == 0:
        held = edit(var, PC_DENSE_TENSOR)
    elif not require(data, "the data"):
        memcpy(fresh.tensor.data, data, fresh.tensor.buffer.size)
        held = edit(var, PC_DENSE_TENSOR)
    if held == NULL:
        value_clear(&fresh, NULL)
        return PC_FAILED
    value_move(held, &fresh, NULL)
    return unlocked(var, 0 if view == NULL else view_for_writing(view, &held.tensor))


cdef int pc_var_begin_fill(pc_var* var, int dtype, int rank, const int64_t* dims, pc_tensor* view) noexcept nogil:
    return clear_view(view) or replace_tensor(var, dtype, rank, dims, NULL, view)


cdef int pc_var_set_tensor(pc_var* var, int dtype, int rank, const int64_t* dims, const void* data) noexcept nogil:
    return replace_tensor(var, dtype, rank, dims, data, NULL)


cdef pc_lod* make_lod(int levels, const int64_t* counts, const int64_t* offsets) noexcept nogil:
    cdef int64_t total = 0
    cdef int level
    if require(counts, "the list of counts") or require(offsets, "the list of offsets"):
        return NULL
    for level in range(levels):
        if not 0 < counts[level] < 1 << 30:
            pc_fail(&failure, PC_INVALID_ARGUMENT, "LoD level %d cannot have %lld offsets", level,
                    <long long>counts[level])
            return NULL
        total += counts[level]
    cdef pc_lod* lod = lod_new(levels, total, &failure)
    if lod != NULL:
        memcpy(lod.offsets, offsets, total * sizeof(int64_t))
        for level in range(levels):
            lod.starts[level + 1] = lod.starts[level] + counts[level]
    return lod


cdef int pc_var_set_lod(pc_var* var, int levels, const int64_t* counts, const int64_t* offsets) noexcept nogil:
    cdef pc_lod* lod = NULL
    if levels < 0:
        return pc_fail(&failure, PC_INVALID_ARGUMENT, "a LoD cannot have %d levels", levels)
    if levels > 0:
        lod = make_lod(levels, counts, offsets)
        if lod == NULL:
            return PC_FAILED
    cdef pc_value* held = edit(var, PC_DENSE_TENSOR)
    if held != NULL:
        inner_var(var).partial_edits += 1
    cdef int status = PC_FAILED if held == NULL else unlocked(var, install_lod(&held.tensor, lod, &failure))
    lod_release(lod)
    return status
