# Private: pc_tensor and pc_value, wherever they live: in a variable, a list or a run's frame.
# Nothing here locks. Functions that can fail return 0, or PC_FAILED with `error` filled.
# `pool` is the run's pool inside a run (op.pool), else NULL.
from libc.stdint cimport int64_t

from paddle_core.core.internal cimport pc_list, pc_rows
from paddle_core.core.structs cimport pc_error, pc_lod, pc_pool, pc_tensor, pc_value

# Owned, with `starts` and `offsets` left to fill. NULL on failure.
cdef pc_lod* lod_new(int64_t levels, int64_t offset_count, pc_error* error) noexcept nogil
cdef void lod_release(pc_lod* lod) noexcept nogil
# Checks the offsets against each other and against a tensor with `rows` rows (-1: any).
cdef int lod_check(const pc_lod* lod, int64_t rows, pc_error* error) noexcept nogil

# The size of the data; fails for a negative dim, a bad dtype or a size that overflows.
cdef int tensor_bytes(const pc_tensor* tensor, size_t* size, pc_error* error) noexcept nogil
# Replaces the data with an uninitialised buffer that fits dtype and dims.
cdef int tensor_alloc(pc_tensor* tensor, pc_pool* pool, pc_error* error) noexcept nogil
# Replaces the data with a copy that only this tensor holds.
cdef int tensor_copy_data(pc_tensor* tensor, pc_pool* pool, pc_error* error) noexcept nogil
cdef void tensor_drop_data(pc_tensor* tensor, pc_pool* pool) noexcept nogil
# Takes a reference of its own to `lod`, which may be NULL.
cdef void tensor_set_lod(pc_tensor* tensor, pc_lod* lod) noexcept nogil

# Makes raw memory an empty value, or a new value of a kind (a tensor is float32 [0], without data).
cdef void value_init(pc_value* value, int kind) noexcept nogil
# Releases everything and leaves the value empty.
cdef void value_clear(pc_value* value, pc_pool* pool) noexcept nogil
# Eager deletion: releases data and list items, and keeps kind, dtype, dims and LoD.
cdef void value_drop_data(pc_value* value, pc_pool* pool) noexcept nogil
# `target` lets go of what it held, then shares or takes all of `source`. Neither copies data.
cdef void value_share(pc_value* target, const pc_value* source, pc_pool* pool) noexcept nogil
cdef void value_move(pc_value* target, pc_value* source, pc_pool* pool) noexcept nogil
# Readies a value for a variable: data that others can change is copied, and buffers get a version.
cdef int value_make_storable(pc_value* value, pc_pool* pool, pc_error* error) noexcept nogil

# A list value's length; its payload may be NULL when it has no items.
cdef int64_t list_length(const pc_value* value) noexcept nogil
# The value's list, unshared so that it may be changed, and grown with empty items to at least
# `length`. Borrowed until the value changes. NULL on failure.
cdef pc_list* list_edit(pc_value* value, int64_t length, pc_pool* pool, pc_error* error) noexcept nogil

# Gives a SelectedRows value new row ids, left to fill. Borrowed. NULL on failure.
cdef pc_rows* rows_reset(pc_value* value, int64_t count, int64_t height, pc_error* error) noexcept nogil
