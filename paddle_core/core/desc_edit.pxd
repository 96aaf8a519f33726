# Private: reading and editing the blocks, variables and ops of a program. See desc_store.pxd for
# the rules. The caller passes valid rows, and calls `program_begin_edit` before it interns the
# names for an edit. A function with a `pc_error` fills it whenever it fails.
from libc.stdint cimport int32_t, int64_t, uint32_t

from paddle_core.core.desc_structs cimport pc_entry, pc_node, pc_program, pc_span, pc_tensor_desc
from paddle_core.core.structs cimport pc_error

# Each of these three returns the new row.
cdef int32_t program_append_block(pc_program* program, int32_t parent) noexcept nogil
cdef int32_t block_insert_op(pc_program* program, int32_t block, uint32_t position) noexcept nogil
# The block must not have the name yet. The variable is a float32 dense tensor with no dims.
cdef int32_t block_add_var(pc_program* program, int32_t block, uint32_t name) noexcept nogil

cdef void block_remove_ops(pc_program* program, int32_t block, uint32_t start, uint32_t end) noexcept nogil
cdef void block_remove_var(pc_program* program, int32_t var) noexcept nogil
# NO_INDEX on a miss. `name` may be NO_INDEX, as `name_find` gives it.
cdef int32_t block_find_var(const pc_program* program, int32_t block, int64_t name) noexcept nogil
# Also looks in parents and forward blocks, breadth first.
cdef int32_t block_find_var_recursive(const pc_program* program, int32_t block, int64_t name) noexcept nogil

# The newest entry of that role and name, or NULL.
cdef pc_entry* node_find(const pc_program* program, const pc_node* node, int role, int64_t name) noexcept nogil
# `items` are rows of WORDS that nothing else refers to.
cdef int node_set(pc_program* program, pc_node* node, int role, uint32_t name, int type, pc_span items) noexcept nogil
cdef void node_remove(pc_program* program, pc_node* node, int role, int64_t name) noexcept nogil
# Renames a variable in the entries whose role is among the bits of `roles`.
cdef void op_rename(pc_program* program, pc_node* op, int roles, int64_t old, uint32_t new) noexcept nogil

# With `in_ops`, also renames it in every op that sees it, and the gradient that a gradient block finds by its
# name. Refuses a name in use.
cdef int var_rename(pc_program* program, int32_t var, uint32_t name, bint in_ops, pc_error* error) noexcept nogil
# The VarType field that describes a container type, or 0.
cdef int32_t type_field(int32_t type) noexcept nogil
# The `nth` description of the variable's own type, or NULL.
cdef pc_tensor_desc* var_tensor(const pc_program* program, int32_t var, uint32_t nth) noexcept nogil
# Adds a description with the defaults.
cdef pc_tensor_desc* var_add_tensor(pc_program* program, int32_t var, int32_t field) noexcept nogil
# Shape, dtype and lod_level. Both fail for a type that lacks them; `what` is for that message.
cdef const pc_tensor_desc* var_read_tensor(
    const pc_program* program, int32_t var, const char* what, bint needs_lod, pc_error* error
) noexcept nogil
cdef pc_tensor_desc* var_edit_tensor(
    pc_program* program, int32_t var, const char* what, bint needs_lod, pc_error* error
) noexcept nogil
# `dims` must not point into the program.
cdef int tensor_set_dims(pc_program* program, pc_tensor_desc* tensor, const int64_t* dims, size_t rank) noexcept nogil
# Gives a reader exactly `count` descriptions.
cdef int reader_resize(pc_program* program, int32_t var, uint32_t count) noexcept nogil
# Fails with a message that names the variable and its type.
cdef int var_lacks(const pc_program* program, int32_t var, const char* what, pc_error* error) noexcept nogil
