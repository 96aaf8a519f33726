# The manual of the C API. From Cython, cimport these names from paddle_core.core. From C, include paddle_core/api.h.
#
# Failure: a function returns NULL or PC_FAILED (-1), and the calling thread's pc_last_status() and
#     pc_last_message() say why. A NULL pointer is such a failure, so nested calls are safe, though the message
#     then hides the first cause. An array may be NULL if its length is 0.
# Names: bytes and a length, with no NUL needed. They are copied.
# Ownership: a pointer is borrowed unless its comment says "owned". One that came from a Python object is good
#     for as long as the caller holds a reference to that object.
# Threads: nothing needs the GIL outside the last section. Each section gives its own rule.
from cpython.object cimport PyObject
from libc.stdint cimport int32_t, int64_t, intptr_t, uint64_t

from paddle_core.core.op cimport pc_op_fn
from paddle_core.core.structs cimport pc_tensor


cdef extern from "paddle_core/api_types.h" nogil:  # which describes each field
    enum:
        PC_ABI_VERSION
        PC_GENERATED_NAME_SIZE

    ctypedef int PC_ABI
    ctypedef struct pc_scope
    ctypedef struct pc_var
    ctypedef struct pc_program
    ctypedef struct pc_prepared

    ctypedef struct pc_var_desc:
        pc_program* program
        int32_t row
        int32_t is_var
        uint64_t serial

    ctypedef struct pc_op_desc:
        pc_program* program
        int32_t row
        int32_t is_var
        uint64_t serial

    ctypedef enum pc_var_flag:
        PC_PERSISTABLE
        PC_NEED_CHECK_FEED
        PC_IS_PARAMETER
        PC_STOP_GRADIENT

    ctypedef enum pc_field_role:
        PC_INPUT
        PC_OUTPUT
        PC_ATTRIBUTE

    ctypedef enum pc_attr_type:
        PC_ATTR_INT
        PC_ATTR_FLOAT
        PC_ATTR_STRING
        PC_ATTR_INTS
        PC_ATTR_FLOATS
        PC_ATTR_STRINGS
        PC_ATTR_BOOL
        PC_ATTR_BOOLS
        PC_ATTR_BLOCK
        PC_ATTR_LONG
        PC_ATTR_BLOCKS
        PC_ATTR_LONGS
        PC_ATTR_FLOAT64S
        PC_ATTR_VAR
        PC_ATTR_VARS
        PC_ATTR_FLOAT64
        PC_ATTR_SCALAR
        PC_ATTR_SCALARS

    ctypedef struct pc_text:
        const char* data
        size_t length

    ctypedef struct pc_field:
        pc_text name
        int32_t role
        int32_t type
        int64_t count

    ctypedef struct pc_item:
        int64_t i
        double f
        pc_text text

    ctypedef int (*pc_name_fn)(void* argument, const char* name, size_t length) noexcept nogil


# Every consumer binds this as it is imported, because the inline function names it. Where the number
# differs, Cython raises an ImportError that quotes the name. Cython binds functions in the order of their
# signatures, so the result type is named to come first.
cdef PC_ABI ABI_version_1_is_incompatible_with_the_installed_one_so_rebuild_this_extension() noexcept nogil


cdef inline void _pc_check_abi() noexcept nogil:
    ABI_version_1_is_incompatible_with_the_installed_one_so_rebuild_this_extension()


cdef void* _pc_desc_in(PyObject* desc) noexcept nogil


# ---- Failures. Each thread has its own record, which a success leaves as it is.

# A pc_status.
cdef int pc_last_status() noexcept nogil
# NUL-terminated, and borrowed until this thread's next failure.
cdef const char* pc_last_message() noexcept nogil
# Sets the status to PC_OK. Call it first where a result does not tell a failure from a miss.
cdef void pc_clear_failure() noexcept nogil


# ---- Scopes. Any number of threads may call these on one tree at once.
# A scope is borrowed until it or an ancestor is deleted, and a variable until it is erased or its scope is
# deleted. Where another thread may erase a variable, use pc_scope_acquire_var. A scope that a Python
# Scope refers to stays safe to pass after its deletion: calls fail with PC_PRECONDITION. So where another thread
# may delete a scope, hold what pc_scope_to_object gives.

# An owned root. Give it to pc_scope_destroy, which deletes the tree once no Python Scope refers to it.
cdef pc_scope* pc_scope_create() noexcept nogil
cdef void pc_scope_destroy(pc_scope* root) noexcept nogil
cdef pc_scope* pc_scope_new_scope(pc_scope* scope) noexcept nogil
# NULL at the root.
cdef pc_scope* pc_scope_parent(pc_scope* scope) noexcept nogil
# Stores up to `capacity` children, oldest first, and returns how many there are.
cdef int64_t pc_scope_kids(pc_scope* scope, pc_scope** kids, size_t capacity) noexcept nogil
# Deletes a direct child, or every child, with all that is under it.
cdef int pc_scope_delete_scope(pc_scope* scope, pc_scope* kid) noexcept nogil
cdef int pc_scope_drop_kids(pc_scope* scope) noexcept nogil

# The local variable, made empty if it is missing.
cdef pc_var* pc_scope_var(pc_scope* scope, const char* name, size_t length) noexcept nogil
# A new variable. Its name goes to `generated`, NUL-terminated, in at most PC_GENERATED_NAME_SIZE bytes.
cdef pc_var* pc_scope_new_var(pc_scope* scope, char* generated) noexcept nogil
# These five give NULL on a miss, which is no failure. All but the second also look in ancestors.
cdef pc_var* pc_scope_find_var(pc_scope* scope, const char* name, size_t length) noexcept nogil
cdef pc_var* pc_scope_find_var_locally(pc_scope* scope, const char* name, size_t length) noexcept nogil
cdef pc_scope* pc_scope_find_scope(pc_scope* scope, const char* name, size_t length) noexcept nogil
cdef pc_scope* pc_scope_find_scope_of(pc_scope* scope, pc_var* var) noexcept nogil
# Owned: give it to pc_var_release.
cdef pc_var* pc_scope_acquire_var(pc_scope* scope, const char* name, size_t length) noexcept nogil
# A name that is not local is ignored.
cdef int pc_scope_erase(pc_scope* scope, const char* name, size_t length) noexcept nogil
# The variable keeps its address. The old name must be local, and the new one must not be.
cdef int pc_scope_rename(pc_scope* scope, const char* old_name, size_t old_length, const char* name,
                         size_t length) noexcept nogil
cdef int pc_scope_rename_generated(pc_scope* scope, const char* old_name, size_t old_length,
                                   char* generated) noexcept nogil
# The number of local variables.
cdef int64_t pc_scope_size(pc_scope* scope) noexcept nogil
# Calls `visit` with a copy of each local name, oldest first, until it returns other than 0. It may edit the scope.
cdef int pc_scope_visit_names(pc_scope* scope, pc_name_fn visit, void* argument) noexcept nogil


# ---- Variables. Any number of threads may call these on one variable at once.
# An empty variable takes the type of its first write. Using another type fails with PC_INVALID_ARGUMENT.

# Owned, empty and in no scope.
cdef pc_var* pc_var_create() noexcept nogil
# Makes a borrowed variable owned, and returns it. pc_var_release ends that, and takes NULL too.
cdef pc_var* pc_var_retain(pc_var* var) noexcept nogil
cdef void pc_var_release(pc_var* var) noexcept nogil
# A container's pc_type, PC_INT32 or PC_FP32 for a scalar, or PC_EMPTY, which equals PC_FAILED.
cdef int pc_var_type(pc_var* var) noexcept nogil
cdef int pc_var_clear(pc_var* var) noexcept nogil
# Gives `var` the type and value of `source`. Data is shared until either is written to.
cdef int pc_var_assign(pc_var* var, pc_var* source) noexcept nogil
cdef int pc_var_get_int(pc_var* var, int32_t* value) noexcept nogil
cdef int pc_var_set_int(pc_var* var, int32_t value) noexcept nogil
cdef int pc_var_get_float(pc_var* var, float* value) noexcept nogil
cdef int pc_var_set_float(pc_var* var, float value) noexcept nogil
# Copies up to `capacity` bytes of a RAW variable, and returns how many it has.
cdef int64_t pc_var_get_bytes(pc_var* var, void* data, size_t capacity) noexcept nogil
cdef int pc_var_set_bytes(pc_var* var, const void* data, size_t size) noexcept nogil

# A `view` is a row-major pc_tensor of the caller's. It owns its data and LoD until pc_end_read or pc_end_write,
# whatever happens to the variable. After a failure it is empty, and ending it does nothing.

# The dense tensor, or the values of a SelectedRows. Never write to it. It fails if there is no data.
cdef int pc_var_begin_read(pc_var* var, pc_tensor* view) noexcept nogil
# The same for one tensor of a tensor array, a feed list or a fetch list.
cdef int pc_var_begin_read_item(pc_var* var, int64_t index, pc_tensor* view) noexcept nogil
cdef int64_t pc_var_item_count(pc_var* var) noexcept nogil
# Stores up to `capacity` row ids of a SelectedRows and its height, and returns how many ids there are.
cdef int64_t pc_var_rows(pc_var* var, int64_t* rows, size_t capacity, int64_t* height) noexcept nogil
cdef void pc_end_read(pc_tensor* view) noexcept nogil
# The tensor's data, for writing in place. It is copied first if anything else shares it. Until pc_end_write,
# a reader of the variable sees the writes as they happen, and runs keep nothing that they derive from it.
cdef int pc_var_begin_write(pc_var* var, pc_tensor* view) noexcept nogil
# The same for new, uninitialised data, aligned to 64 bytes. The tensor loses its LoD.
cdef int pc_var_begin_fill(pc_var* var, int dtype, int rank, const int64_t* dims, pc_tensor* view) noexcept nogil
cdef void pc_end_write(pc_tensor* view) noexcept nogil
# Holds a copy of `data`. The tensor loses its LoD.
cdef int pc_var_set_tensor(pc_var* var, int dtype, int rank, const int64_t* dims, const void* data) noexcept nogil
# Level k is the next counts[k] of `offsets`. They are checked against the tensor's data.
cdef int pc_var_set_lod(pc_var* var, int levels, const int64_t* counts, const int64_t* offsets) noexcept nogil


# ---- Programs. Calls on one program, from C or from Python, may overlap only if none of them edits it.
# A pc_program is borrowed until its ProgramDesc dies, and a pc_text until the program's next edit.

cdef int pc_program_block_count(pc_program* program) noexcept nogil
# `parent` is -1 for block 0.
cdef int pc_block_parent(pc_program* program, int block, int* parent) noexcept nogil
cdef int64_t pc_block_op_count(pc_program* program, int block) noexcept nogil
cdef int pc_block_op(pc_program* program, int block, int64_t index, pc_op_desc* op) noexcept nogil
# Stores up to `capacity` of the block's variables, in stored order, and returns how many there are.
cdef int64_t pc_block_vars(pc_program* program, int block, pc_var_desc* variables, size_t capacity) noexcept nogil
# Looks in the block, then in its parents and forward blocks. A miss fails with PC_NOT_FOUND.
cdef int pc_block_find_var(pc_program* program, int block, const char* name, size_t length,
                           pc_var_desc* var) noexcept nogil
# The block's own variable, made as a float32 dense tensor if it is missing. An edit.
cdef int pc_block_var(pc_program* program, int block, const char* name, size_t length, pc_var_desc* var) noexcept nogil

# Shape, dtype and lod_level fail for a type that lacks them, as they do in Python.
cdef int pc_var_desc_name(const pc_var_desc* var, pc_text* name) noexcept nogil
# As BlockDesc.rename_var: also in every op that sees it. A name in use is refused.
cdef int pc_var_desc_rename(const pc_var_desc* var, const char* name, size_t length) noexcept nogil
cdef int pc_var_desc_type(const pc_var_desc* var) noexcept nogil
cdef int pc_var_desc_set_type(const pc_var_desc* var, int type) noexcept nogil
cdef int pc_var_desc_dtype(const pc_var_desc* var) noexcept nogil
cdef int pc_var_desc_set_dtype(const pc_var_desc* var, int dtype) noexcept nogil
# Stores up to `capacity` dims, with -1 for an unknown one, and returns the rank.
cdef int pc_var_desc_shape(const pc_var_desc* var, int64_t* dims, size_t capacity) noexcept nogil
cdef int pc_var_desc_set_shape(const pc_var_desc* var, int rank, const int64_t* dims) noexcept nogil
cdef int pc_var_desc_lod_level(const pc_var_desc* var) noexcept nogil
cdef int pc_var_desc_set_lod_level(const pc_var_desc* var, int level) noexcept nogil
# `flag` is a pc_var_flag. Returns 0 or 1.
cdef int pc_var_desc_flag(const pc_var_desc* var, int flag) noexcept nogil
cdef int pc_var_desc_set_flag(const pc_var_desc* var, int flag, int value) noexcept nogil

# An op's slots and attributes are its fields, numbered in stored order until the op is edited.
cdef int pc_op_desc_type(const pc_op_desc* op, pc_text* type) noexcept nogil
cdef int64_t pc_op_desc_field_count(const pc_op_desc* op) noexcept nogil
# The number of the field with that pc_field_role and name. A miss fails with PC_NOT_FOUND.
cdef int64_t pc_op_desc_find_field(const pc_op_desc* op, int role, const char* name, size_t length) noexcept nogil
cdef int pc_op_desc_field(const pc_op_desc* op, int64_t number, pc_field* field) noexcept nogil
cdef int pc_op_desc_item(const pc_op_desc* op, int64_t number, int64_t index, pc_item* item) noexcept nogil


# ---- Running. Any number of threads may run one prepared program at once, in the same scope or in several.

# Reads `feeds` and the weights that `scope` sees. Writes persistables back to the scope, and replaces the
# contents of `results`. Both lists are in the order given to `prepare`. An input must have its declared dtype and
# rank. A failure changes nothing. `timeout` is in seconds, with 0 for none.
# The GIL is taken only for an op written in Python, to examine a feed whose dims seem to be in another order, and
# every 50 ms on Python's main thread to run signal handlers. If Python code raises anything but a PaddleCoreError,
# the status is PC_PYTHON_ERROR. A KeyboardInterrupt is raised again once the caller returns to Python.
cdef int pc_prepared_run(pc_prepared* prepared, pc_scope* scope, pc_var** feeds, size_t feed_count, pc_var** results,
                         size_t result_count, double timeout) noexcept nogil


# ---- Python objects. These need the GIL, and fail with an exception set.

# Raises the thread's last failure as a PaddleCoreError.
cdef int pc_raise() except -1
# The last three take `framework` objects too.
cdef pc_scope* pc_scope_of(object scope) except NULL
cdef pc_var* pc_var_of(object variable) except NULL
cdef pc_prepared* pc_prepared_of(object prepared) except NULL
cdef pc_program* pc_program_of(object program) except NULL
cdef int pc_var_desc_of(object variable, pc_var_desc* var) except -1
cdef int pc_op_desc_of(object operator_, pc_op_desc* op) except -1
# A new reference to the core.Scope or core.Variable.
cdef object pc_scope_to_object(pc_scope* scope)
cdef object pc_var_to_object(pc_var* var)
# A new reference to a `kernel=` for define_op. paddle_core/op.h describes the two functions.
cdef object pc_native_kernel(pc_op_fn infer, pc_op_fn run, intptr_t variant)
# Calls define_op(type, kernel=..., **options). `options` is a dict, None or, from C, NULL.
cdef int pc_define_op(const char* type, pc_op_fn infer, pc_op_fn run, object options) except -1
