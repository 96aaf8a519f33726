# The bases of the classes in tensor.py. Included by convert.pyx alone.
# A read works on a shared snapshot. An edit prepares everything first and locks only to swap it in.

cdef enum:
    WHOLE = -1


cdef inline bint is_list(int kind) noexcept nogil:
    return kind == PC_DENSE_TENSOR_ARRAY or kind == PC_FEED_MINIBATCH or kind == PC_FETCH_LIST


cdef pc_value* locate(pc_value* value, int kind, int64_t index, bint editing, pc_error* error) noexcept nogil:
    cdef pc_list* items
    if index != WHOLE:
        if not is_list(value.kind) or index >= list_length(value):
            pc_fail(error, PC_OUT_OF_RANGE, "the list no longer has an item %lld", <long long>index)
            return NULL
        items = list_edit(value, 0, NULL, error) if editing else <pc_list*>value.payload
        if items == NULL:
            return NULL
        value = &items.items[index]
    if value.kind == PC_EMPTY:
        if editing:
            value_init(value, kind)
        return value
    if kind == PC_DENSE_TENSOR and value.kind == PC_SELECTED_ROWS:
        return value
    return NULL if value_expect(value, kind, error) else value


cdef void take_data(pc_tensor* target, pc_tensor* source) noexcept nogil:
    # The target keeps its LoD if that still fits.
    cdef pc_lod* lod = target.lod
    tensor_drop_data(target, NULL)
    target[0] = source[0]
    source.buffer = NULL
    source.data = NULL
    target.lod = NULL
    install_lod(target, lod, NULL)
    lod_release(lod)


cdef int describe(pc_tensor* tensor, dims, int dtype) except -1:
    if len(dims) > PC_MAX_RANK:
        raise LimitError(f"a tensor has at most {PC_MAX_RANK} dims, not {len(dims)}")
    tensor.rank = len(dims)
    tensor.dtype = dtype if pc_dtype_size(dtype) else -1
    for axis in range(tensor.rank):
        tensor.dims[axis] = dims[axis]
    return 0


cdef class Contents:
    """The value of a Variable, or one item of a list in it, seen as one kind."""

    cdef Variable variable
    cdef int64_t index
    cdef int64_t bindings
    cdef int kind

    def _bind(self, Variable variable not None, int kind, int64_t index=WHOLE):
        if index < WHOLE or not (is_list(kind) or kind == PC_DENSE_TENSOR or kind == PC_SELECTED_ROWS):
            raise WrongTypeError(f"type {kind} has no view")
        if pc_atomic_add(&self.bindings, 1) > 1:
            raise PreconditionError(f"this {type(self).__name__} is already initialised")
        self.index = index
        self.kind = kind
        self.variable = variable

    def _sibling(self, Contents other not None, int kind):
        """Bind `other` to the same value, as another kind."""
        other._bind(self.variable, kind, self.index)

    cdef pc_value* lock(self, bint editing) except NULL:
        cdef pc_error error
        if self.variable is None:
            raise PreconditionError(f"this {type(self).__name__} was never initialised")
        cdef pc_value* value = locate(var_lock(var_of(self.variable)), self.kind, self.index, editing, &error)
        if value == NULL:
            self.unlock()
            raise_error(&error)
        self.variable.ptr.edits += editing
        self.variable.ptr.partial_edits += editing and self.index != WHOLE
        return value

    cdef pc_value* lock_for_partial_edit(self) except NULL:
        cdef pc_value* value = self.lock(True)
        self.variable.ptr.partial_edits += self.index == WHOLE  # an item's edit is counted already
        return value

    cdef void unlock(self) noexcept:
        var_unlock(self.variable.ptr)

    cdef _Held load(self):
        cdef _Held held = _Held.__new__(_Held)
        value_share(&held.value, self.lock(False), NULL)
        self.unlock()
        cdef pc_value whole = held.value
        if whole.kind != self.kind:  # an unset item, or the tensor of a SelectedRows
            value_init(&held.value, self.kind)
            if whole.kind == PC_SELECTED_ROWS:
                held.value.tensor = whole.tensor
                whole.tensor.buffer = NULL
                whole.tensor.lod = NULL
            value_clear(&whole, NULL)
        return held

    cdef _Held load_data(self):
        cdef pc_error error
        cdef _Held held = self.load()
        check(tensor_restore_from(&held.value.tensor, self.variable.ptr, &error), &error)
        return held

    def _assign(self, source):
        """Share all that `source` holds."""
        cdef _Held held = storable(source, self.kind)
        cdef pc_value* value = self.lock(True)
        if value.kind == self.kind:
            value_move(value, &held.value, NULL)
        else:
            take_data(&value.tensor, &held.value.tensor)
            tensor_set_lod(&value.tensor, held.value.tensor.lod)
        self.unlock()

    def _rows(self):
        cdef _Held held = self.load()
        cdef pc_rows* rows = <pc_rows*>held.value.payload
        if held.value.kind != PC_SELECTED_ROWS or rows == NULL:
            return [], 0
        return [rows.ids[index] for index in range(rows.count)], rows.height

    def _set_rows(self, ids, int64_t height):
        cdef _Held held = _Held.__new__(_Held)
        set_rows(&held.value, ids, height)
        cdef pc_value* value = self.lock_for_partial_edit()
        if value.kind == PC_SELECTED_ROWS:
            value.payload, held.value.payload = held.value.payload, value.payload
        self.unlock()

    def _length(self):
        cdef _Held held = self.load()
        return list_length(&held.value) if is_list(self.kind) else 0

    def _item(self, int64_t index):
        """The kind of an item, and the Variable and index that a view of it binds to."""
        cdef _Held held = self.load()
        if not is_list(self.kind) or not 0 <= index < list_length(&held.value):
            raise OutOfRangeError(f"the list has no item {index}")
        cdef pc_value* item = &(<pc_list*>held.value.payload).items[index]
        cdef int kind = PC_DENSE_TENSOR if item.kind == PC_EMPTY else item.kind
        if self.index == WHOLE:
            return kind, self.variable, index
        cdef Variable variable = Variable()  # an item of an item is a copy
        value_share(&variable.ptr.value, item, NULL)
        return kind, variable, WHOLE

    def _put(self, int64_t index, source):
        """Set an item, growing the list to reach it. A negative index appends."""
        cdef pc_error error
        cdef bint nests = self.kind == PC_FETCH_LIST and isinstance(source, Contents) and (
            (<Contents>source).kind == PC_DENSE_TENSOR_ARRAY)
        if not is_list(self.kind) or index >= 1 << 31:
            raise OutOfRangeError(f"a list cannot have an item {index}")
        cdef _Held held = storable(source, PC_DENSE_TENSOR_ARRAY if nests else PC_DENSE_TENSOR)
        cdef pc_value* value = self.lock_for_partial_edit()
        if index < 0:
            index = list_length(value)
        cdef pc_list* items = list_edit(value, index + 1, NULL, &error)
        if items != NULL:
            value_move(&items.items[index], &held.value, NULL)
            value.tensor.freed = False
        self.unlock()
        check(items == NULL, &error)

    def _take(self, Contents target not None):
        """Move everything into `target`, and become as new."""
        cdef _Held held = _Held.__new__(_Held)
        target._assign(self)
        cdef pc_value* value = self.lock(True)
        value_move(&held.value, value, NULL)
        value_init(value, held.value.kind)
        self.unlock()


cdef _Held storable(object source, int kind):
    cdef pc_error error
    cdef _Held held = held_from(source, False)
    if held.value.kind != kind:
        raise WrongTypeError(f"expected a {VarType(kind).name}, not a {type(source).__name__}")
    check(value_make_storable(&held.value, NULL, &error), &error)
    return held


cdef class TensorContents(Contents):
    """Adds what only a dense tensor has, the buffer protocol among it."""

    def _describe(self):
        """The shape, the dtype's number, and whether there is data."""
        cdef _Held held = self.load()
        return shape_of(&held.value.tensor), held.value.tensor.dtype, held.value.tensor.buffer != NULL

    def _set_data(self, source, int dtype=-1):
        """Take the data of `source`; with `dtype`, read its bits as that type."""
        cdef _Held held = storable(source, PC_DENSE_TENSOR)
        if dtype >= 0:
            if pc_dtype_size(dtype) != pc_dtype_size(held.value.tensor.dtype):
                raise WrongTypeError(f"the data cannot be read as type {dtype}")
            held.value.tensor.dtype = dtype
        take_data(&self.lock(True).tensor, &held.value.tensor)
        self.unlock()

    def _reset(self, dims, int dtype, bint allocate):
        """Take a new shape and dtype, with uninitialised data or with none."""
        cdef pc_error error
        cdef size_t size = 0
        cdef _Held held = _Held.__new__(_Held)
        cdef pc_tensor* tensor = &held.value.tensor
        describe(tensor, as_indices(dims, "a shape").tolist(), dtype)
        check(tensor_alloc(tensor, NULL, &error) if allocate else tensor_bytes(tensor, &size, &error), &error)
        value_make_storable(&held.value, NULL, NULL)
        take_data(&self.lock(True).tensor, tensor)
        self.unlock()

    def _read(self, tuple dims not None, int dtype, stream):
        """Take a new shape and dtype, with data read straight from a binary stream. False if that has too little."""
        cdef pc_error error
        cdef _Held held = _Held.__new__(_Held)
        cdef pc_tensor* tensor = &held.value.tensor
        describe(tensor, dims, dtype)
        check(tensor_alloc(tensor, NULL, &error), &error)
        cdef _Memory memory = memory_of(tensor, True)
        if memory.size and stream.readinto(memory) != memory.size:
            return False
        cdef uint8_t* flags = <uint8_t*>memory.data
        cdef Py_ssize_t index
        if dtype == PC_BOOL:  # C code may assume that a bool is 0 or 1
            for index in range(memory.size):
                flags[index] = flags[index] != 0
        memory = None
        value_make_storable(&held.value, NULL, NULL)
        take_data(&self.lock(True).tensor, tensor)
        self.unlock()
        return True

    def _clear(self):
        """Let go of the data. The shape, dtype and LoD stay."""
        tensor_drop_data(&self.lock(True).tensor, NULL)
        self.unlock()

    def lod(self):
        """Lists of sequence offsets, outermost level first."""
        cdef _Held held = self.load()
        return lod_to_lists(held.value.tensor.lod)

    def set_lod(self, lod):
        """Each level starts at 0, never decreases, and ends at the size of the next level or at dim 0."""
        cdef pc_error error
        cdef _Held held = _Held.__new__(_Held)
        tensor_set_lod_lists(&held.value.tensor, lod)
        cdef int status = install_lod(&self.lock_for_partial_edit().tensor, held.value.tensor.lod, &error)
        self.unlock()
        check(status, &error)

    def _view(self):
        cdef _Held held = self.load_data()
        return tensor_to_array(&held.value.tensor, False)

    def _writable_view(self):
        cdef pc_error error
        cdef _Memory memory = _Memory.__new__(_Memory)
        cdef pc_value* value = self.lock(True)
        memory.buffer = NULL if tensor_restore(&value.tensor, &error) else begin_writing(&value.tensor, &error)
        cdef pc_tensor tensor = value.tensor
        self.unlock()
        check(memory.buffer == NULL, &error)
        memory.is_writer = memory.writable = True
        memory.data = tensor.data
        memory.size = pc_tensor_numel(&tensor) * pc_dtype_size(tensor.dtype)
        return array_over(&tensor, memory)

    def _version(self):
        """A number unique to the data as it is now; 0 while it has none or may change."""
        cdef _Held held = self.load()
        return 0 if held.value.tensor.buffer == NULL else buffer_trusted_version(held.value.tensor.buffer)

    def __getbuffer__(self, Py_buffer* view, int flags):
        if flags & PyBUF_WRITABLE:
            raise ViewError("a DenseTensor's buffer is read-only; use tensor.numpy(writable=True)")
        cdef _Held held = self.load_data()
        cdef pc_tensor* tensor = &held.value.tensor
        cdef _Memory memory = memory_of(tensor, False)
        cdef Py_ssize_t stride = pc_dtype_size(tensor.dtype)
        cdef int axis
        if tensor.dtype not in buffer_formats:
            raise ViewError(f"the buffer protocol has no format for {VarType(tensor.dtype).name}")
        cdef bytes format = buffer_formats[tensor.dtype]
        view.buf = memory.data
        view.len = memory.size
        view.readonly = True
        view.itemsize = stride
        view.ndim = tensor.rank if flags & PyBUF_ND else 1
        view.format = <char*>format if flags & PyBUF_FORMAT else NULL
        for axis in range(tensor.rank - 1, -1, -1):
            memory.shape[axis] = tensor.dims[axis]
            memory.strides[axis] = stride
            stride *= tensor.dims[axis]
        view.shape = &memory.shape[0] if flags & PyBUF_ND else NULL
        view.strides = &memory.strides[0] if flags & PyBUF_STRIDES == PyBUF_STRIDES else NULL
        view.suboffsets = NULL
        view.internal = NULL
        if flags & PyBUF_F_CONTIGUOUS == PyBUF_F_CONTIGUOUS and not PyBuffer_IsContiguous(view, b"F"):
            raise ViewError("a DenseTensor is row-major")
        view.obj = memory
