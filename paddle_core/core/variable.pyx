"""The run-time variable: a box that is empty or holds one value of one type."""
cimport cython
from cpython.object cimport PyObject, PyTypeObject, destructor
from libc.stdint cimport INT32_MAX, INT32_MIN, uint64_t
from libc.string cimport memcpy

from paddle_core.core.buffer cimport buffer_is_exclusive, buffer_release, buffer_retain, fresh_version
from paddle_core.core.internal cimport pc_drop_reference
from paddle_core.core.locks cimport (
    pc_link_handle, pc_lock_for, pc_lock_give, pc_lock_number, pc_lock_take, pc_locks_guard_fork, pc_unlink_handle,
)
from paddle_core.core.memory cimport mem_alloc, mem_free
from paddle_core.core.random_state cimport random_position
from paddle_core.core.structs cimport (
    PC_DENSE_TENSOR, PC_DENSE_TENSOR_ARRAY, PC_EMPTY, PC_FAILED, PC_FEED_MINIBATCH, PC_FETCH_LIST, PC_FP32, PC_INT32,
    PC_INVALID_ARGUMENT, PC_LOD_RANK_TABLE, PC_OUT_OF_MEMORY, PC_PRECONDITION, PC_RAW, PC_SELECTED_ROWS,
    PC_STEP_SCOPES, PC_STRINGS, PC_VOCAB, pc_fail, pc_payload,
)
from paddle_core.core.value cimport (
    lod_check, tensor_copy_data, tensor_set_lod, value_clear, value_init, value_make_storable, value_move, value_share,
)
from paddle_core.platform.atomics cimport pc_atomic_load

from paddle_core.core.errors import (
    InvalidArgumentError, OutOfMemoryError, PreconditionError, UnsupportedError, WrongTypeError, from_status,
)
from paddle_core.core.vartype import VarType


cdef extern from * nogil:
    """
    _Static_assert(PC_LOCK_COUNT == 128, "VarLocks has a bit for each lock");
    #define pc_set_version(buffer, number) pc_relaxed_store(&(buffer)->version, number)
    """
    void pc_set_version(pc_buffer* buffer, uint64_t number) noexcept
    int lowest_bit "__builtin_ctzll"(uint64_t bits) noexcept

cdef struct Blob:  # its bytes follow it
    pc_payload head
    size_t size


cdef pc_var* var_new() noexcept nogil:
    cdef pc_var* var = <pc_var*>mem_alloc(1, sizeof(pc_var))
    if var != NULL:
        var.refs = 1
        var.handle = NULL
        var.writers = NULL
        var.edits = var.partial_edits = 0
        value_init(&var.value, PC_EMPTY)
    return var


cdef void var_release(pc_var* var) noexcept nogil:
    if var == NULL or not pc_drop_reference(&var.refs):
        return
    if var.value.kind != PC_EMPTY:
        value_clear(&var.value, NULL)
    mem_free(var)


cdef pc_value* var_lock(pc_var* var) noexcept nogil:
    pc_lock_take(pc_lock_for(var))
    return &var.value


cdef void var_unlock(pc_var* var) noexcept nogil:
    pc_lock_give(pc_lock_for(var))


cdef void var_locks_add(VarLocks* locks, const pc_var* var) noexcept nogil:
    cdef size_t number = pc_lock_for(var) - pc_lock_number(0)
    if var != NULL:
        locks.bits[number // 64] |= <uint64_t>1 << (number % 64)


cdef inline void visit_locks(const VarLocks* locks, bint take) noexcept nogil:
    cdef uint64_t bits
    cdef int word
    for word in range(2):
        bits = locks.bits[word]
        while bits != 0:
            if take:
                pc_lock_take(pc_lock_number(64 * word + lowest_bit(bits)))
            else:
                pc_lock_give(pc_lock_number(64 * word + lowest_bit(bits)))
            bits &= bits - 1


cdef void var_locks_take(const VarLocks* locks) noexcept nogil:
    visit_locks(locks, True)


cdef void var_locks_give(const VarLocks* locks) noexcept nogil:
    visit_locks(locks, False)


cdef void var_load(pc_var* var, pc_value* target, pc_pool* pool) noexcept nogil:
    value_clear(target, pool)  # before the lock: letting go of a borrowed array takes the GIL
    value_share(target, var_lock(var), pool)
    var_unlock(var)


cdef int var_store(pc_var* var, pc_value* source, pc_pool* pool, pc_error* error) noexcept nogil:
    if value_make_storable(source, pool, error):
        return PC_FAILED
    if source.kind == PC_EMPTY:
        value_clear(source, pool)  # an empty variable holds nothing to release
    cdef pc_value old = var_lock(var)[0]
    var.edits += 1
    value_init(&var.value, PC_EMPTY)
    value_move(&var.value, source, pool)
    var_unlock(var)
    value_clear(&old, pool)
    return 0


cdef const char* kind_name(int kind) noexcept nogil:
    if kind == PC_DENSE_TENSOR:
        return "a DenseTensor"
    elif kind == PC_SELECTED_ROWS:
        return "a SelectedRows"
    elif kind == PC_DENSE_TENSOR_ARRAY:
        return "a DenseTensorArray"
    elif kind == PC_FEED_MINIBATCH:
        return "a feed list"
    elif kind == PC_FETCH_LIST:
        return "a fetch list"
    elif kind == PC_STEP_SCOPES:
        return "step scopes"
    elif kind == PC_LOD_RANK_TABLE:
        return "a LoD rank table"
    elif kind == PC_INT32:
        return "an int"
    elif kind == PC_FP32:
        return "a float"
    elif kind == PC_RAW:
        return "raw bytes"
    elif kind == PC_STRINGS:
        return "a list of strings"
    elif kind == PC_VOCAB:
        return "a vocabulary"
    return "another type"


cdef int value_expect(const pc_value* value, int kind, pc_error* error) noexcept nogil:
    if value.kind == kind:
        return 0
    if value.kind == PC_EMPTY:
        return pc_fail(error, PC_PRECONDITION, "the variable is empty; it does not hold %s", kind_name(kind))
    return pc_fail(error, PC_INVALID_ARGUMENT, "the variable holds %s, not %s", kind_name(value.kind), kind_name(kind))


cdef pc_value* var_edit(pc_var* var, int kind, pc_error* error) noexcept nogil:
    cdef pc_value* value = var_lock(var)
    if value.kind == PC_EMPTY:
        value_init(value, kind)
    elif value_expect(value, kind, error):
        var_unlock(var)
        return NULL
    var.edits += 1
    return value


cdef void destroy_blob(pc_payload* payload, pc_pool* pool) noexcept nogil:
    mem_free(payload)


cdef int var_set_bytes(pc_var* var, int kind, const char* data, size_t size, pc_error* error) noexcept nogil:
    cdef pc_value fresh
    cdef Blob* blob = <Blob*>mem_alloc(size // sizeof(Blob) + 2, sizeof(Blob))
    if blob == NULL:
        return pc_fail(error, PC_OUT_OF_MEMORY, "out of memory: could not allocate %zu bytes", size)
    blob.head.refs = 1
    blob.head.destroy = destroy_blob
    blob.size = size
    memcpy(blob + 1, data, size)
    value_init(&fresh, kind)
    fresh.payload = &blob.head
    cdef pc_value* value = var_edit(var, kind, error)
    if value == NULL:
        value_clear(&fresh, NULL)
        return PC_FAILED
    value_move(value, &fresh, NULL)
    var_unlock(var)
    return 0


cdef const char* value_bytes(const pc_value* value, size_t* size) noexcept nogil:
    cdef Blob* blob = <Blob*>value.payload
    if blob == NULL or blob.head.destroy != destroy_blob:
        size[0] = 0
        return ""
    size[0] = blob.size
    return <char*>(blob + 1)


cdef int install_lod(pc_tensor* tensor, pc_lod* lod, pc_error* error) noexcept nogil:
    if lod != NULL and tensor.buffer != NULL and tensor.rank == 0:
        return pc_fail(error, PC_INVALID_ARGUMENT, "a 0-D tensor cannot have a LoD")
    if lod != NULL and lod_check(lod, -1 if tensor.buffer == NULL else tensor.dims[0], error):
        return PC_FAILED
    tensor_set_lod(tensor, lod)
    return 0


cdef pc_buffer* begin_writing(pc_tensor* tensor, pc_error* error) noexcept nogil:
    if tensor.buffer == NULL:
        pc_fail(error, PC_PRECONDITION, "the tensor has no data to write to; set it first")
        return NULL
    # Data that already has a writer stays in place, so that all writers see one another.
    if pc_atomic_load(&tensor.buffer.writers) == 0 and not buffer_is_exclusive(tensor.buffer):
        if tensor_copy_data(tensor, NULL, error):
            return NULL
    pc_atomic_add(&tensor.buffer.writers, 1)
    buffer_retain(tensor.buffer)
    return tensor.buffer


cdef void end_writing(pc_buffer* buffer) noexcept nogil:
    pc_set_version(buffer, fresh_version())
    pc_atomic_add(&buffer.writers, -1)
    buffer_release(buffer, NULL)


cdef int raise_error(const pc_error* error) except -1:
    raise from_status(error.status, error.message)


cdef Variable variable_adopt(pc_var* var):
    cdef Variable variable = <Variable>pc_link_handle(&var.handle, None)
    if variable is not None:
        var_release(var)
        return variable
    try:
        variable = Variable.__new__(Variable)
    except MemoryError:
        var_release(var)
        raise
    variable.ptr = var
    return <Variable>pc_link_handle(&var.handle, variable)


cdef pc_var* var_of(Variable variable) except NULL:
    if variable is None or variable.ptr == NULL:
        raise PreconditionError("this Variable was never initialised; get one from Scope.var() or Variable()")
    return variable.ptr


cdef pc_value* edit(Variable variable, int kind) except NULL:
    cdef pc_error error
    cdef pc_value* value = var_edit(var_of(variable), kind, &error)
    if value == NULL:
        raise_error(&error)
    return value


cdef int load(Variable variable, int kind, pc_value* target) except -1:
    cdef pc_error error
    value_init(target, PC_EMPTY)
    var_load(var_of(variable), target, NULL)
    if value_expect(target, kind, &error):
        value_clear(target, NULL)
        raise_error(&error)
    return 0


cdef int kind_of(Variable variable) except -2:
    cdef int kind = var_lock(var_of(variable)).kind
    var_unlock(variable.ptr)
    return kind


cdef object contents_module = None


cdef object contents():
    # Imported late: its classes are built on this module.
    global contents_module
    if contents_module is None:
        import paddle_core.core.contents as module
        contents_module = module
    return contents_module


@cython.final
@cython.no_gc
@cython.freelist(16)
cdef class Variable:
    """A box that is empty or holds one value. Its first use fixes the type; another type is a ValueError.

    It keeps its value even after its scope erases it.
    """

    @cython.critical_section
    def __init__(self):
        if self.ptr == NULL:
            self.ptr = var_new()
            if self.ptr == NULL:
                raise OutOfMemoryError("out of memory: could not allocate a variable")
            pc_link_handle(&self.ptr.handle, self)

    def type(self):
        """The VarType of what it holds (INT32 or FP32 for a scalar), or None."""
        cdef int kind = kind_of(self)
        return None if kind == PC_EMPTY else VarType(kind)

    def is_initialized(self):
        """Whether it has a type yet."""
        return kind_of(self) != PC_EMPTY

    def clear(self):
        """Make it empty, and free to take any type."""
        cdef pc_value empty
        value_init(&empty, PC_EMPTY)
        var_store(var_of(self), &empty, NULL, NULL)

    def is_int(self):
        return kind_of(self) == PC_INT32

    def set_int(self, value):
        if not hasattr(value, "__index__"):
            raise WrongTypeError(f"set_int takes an integer, not {type(value).__name__}")
        value = value.__index__()
        if not INT32_MIN <= value <= INT32_MAX:
            raise InvalidArgumentError("set_int takes an integer that fits in 32 bits")
        cdef int number = value
        edit(self, PC_INT32).int_value = number
        var_unlock(self.ptr)

    def get_int(self):
        cdef pc_value value
        load(self, PC_INT32, &value)
        value_clear(&value, NULL)
        return value.int_value

    def is_float(self):
        return kind_of(self) == PC_FP32

    def set_float(self, value):
        cdef float number
        try:
            number = value
        except (TypeError, OverflowError) as error:
            raise WrongTypeError(f"set_float takes a real number: {error}") from None
        edit(self, PC_FP32).float_value = number
        var_unlock(self.ptr)

    def get_float(self):
        cdef pc_value value
        load(self, PC_FP32, &value)
        value_clear(&value, NULL)
        return value.float_value

    def get_tensor(self):
        """The DenseTensor that it holds, not a copy."""
        return contents().view(self, PC_DENSE_TENSOR)

    def get_selected_rows(self):
        return contents().view(self, PC_SELECTED_ROWS)

    def get_dense_tensor_array(self):
        return contents().view(self, PC_DENSE_TENSOR_ARRAY)

    def get_lod_tensor_array(self):
        return self.get_dense_tensor_array()

    def get_feed_list(self):
        return contents().view(self, PC_FEED_MINIBATCH)

    def get_fetch_list(self):
        return contents().view(self, PC_FETCH_LIST)

    def get_step_scopes(self):
        """The scopes that a loop or `set_scope` recorded. The variable does not own them."""
        return contents().step_scopes(self)

    def get_scope(self):
        """The first of the step scopes."""
        for scope in self.get_step_scopes():
            return scope
        raise InvalidArgumentError("the variable holds no step scope")

    def set_scope(self, scope):
        """Append `scope` to the step scopes."""
        contents().append_step_scope(self, scope)

    def set_bytes(self, data):
        """Hold a copy of `data`, as a RAW variable."""
        if not isinstance(data, (bytes, bytearray, memoryview)):
            raise WrongTypeError(f"set_bytes takes bytes, not {type(data).__name__}")
        self._set_bytes(PC_RAW, bytes(data))

    def get_bytes(self):
        return self._bytes(PC_RAW)

    def set_string_list(self, strings):
        contents().set_strings(self, strings)

    def get_string_tensor(self):
        """A copy of the list of strings."""
        return contents().decoded(self, PC_STRINGS, [])

    def set_vocab(self, vocab):
        contents().set_vocab(self, vocab)

    def get_map_tensor(self):
        """A copy of the vocabulary."""
        return contents().decoded(self, PC_VOCAB, {})

    def get_reader(self):
        raise UnsupportedError("paddle_core has no reader variables; pass the data as a feed")

    def get_lod_rank_table(self):
        raise UnsupportedError("a LoD rank table has no Python form in paddle_core, as it has none in Paddle 3")

    def _contents(self):
        return contents().view(self, kind_of(self))

    def _share(self, Variable source not None):
        """Hold what `source` holds, whatever its type."""
        cdef pc_error error
        cdef pc_value value
        cdef pc_var* target = var_of(self)
        value_init(&value, PC_EMPTY)
        var_load(var_of(source), &value, NULL)
        if var_store(target, &value, NULL, &error):
            value_clear(&value, NULL)
            raise_error(&error)

    def _become(self, int kind):
        if kind_of(self) != kind:
            edit(self, VarType(kind))
            self.ptr.edits -= 1  # to ask for an empty variable's tensor is not to overrule a run that will fill it
            var_unlock(self.ptr)

    def _set_bytes(self, int kind, bytes data not None):
        cdef pc_error error
        if kind not in (PC_RAW, PC_STRINGS, PC_VOCAB):
            raise InvalidArgumentError(f"a variable of type {kind} does not hold bytes")
        if var_set_bytes(var_of(self), kind, data, len(data), &error):
            raise_error(&error)

    def _bytes(self, int kind):
        cdef pc_value value
        cdef size_t size = 0
        self._become(kind)
        load(self, kind, &value)
        cdef const char* data = value_bytes(&value, &size)
        try:
            return data[:size]
        finally:
            value_clear(&value, NULL)

    def __reduce__(self):
        return contents().reduce_variable(self)

    def __repr__(self):
        return "<Variable uninitialised>" if self.ptr == NULL else contents().describe(self)


def _copy_at_one_moment(tuple variables not None):
    """New Variables that share what these hold, and the position of the random stream at that moment."""
    cdef VarLocks locks = no_var_locks()
    cdef list copies = [Variable() for _ in variables]
    cdef Py_ssize_t index
    cdef pc_error error
    for variable in variables:
        var_locks_add(&locks, var_of(<Variable?>variable))
    var_locks_take(&locks)
    for index in range(len(variables)):
        value_share(&(<Variable>copies[index]).ptr.value, &(<Variable>variables[index]).ptr.value, NULL)
    cdef long long position = random_position()
    var_locks_give(&locks)
    for copy in copies:
        if value_make_storable(&(<Variable>copy).ptr.value, NULL, &error):
            raise_error(&error)
    return copies, position


cdef void unlink_and_dealloc(PyObject* handle) noexcept:
    cdef pc_var* var = (<Variable>handle).ptr
    if var != NULL:
        pc_unlink_handle(&var.handle, handle)
    cython_dealloc(handle)
    var_release(var)


ctypedef void (*dealloc_fn)(PyObject* handle) noexcept

cdef dealloc_fn cython_dealloc = <dealloc_fn>(<PyTypeObject*>Variable).tp_dealloc
(<PyTypeObject*>Variable).tp_dealloc = <destructor>unlink_and_dealloc
pc_locks_guard_fork()
