# Part of desc.pyx: VarDesc.


cdef pc_tensor_desc read_tensor(VarDesc var, const char* what, bint needs_lod, list dims=None) except *:
    cdef pc_error error
    cdef const pc_tensor_desc* tensor
    with cython.critical_section(var.owner):
        var.read()
        tensor = var_read_tensor(&var.owner.program, var.row, what, needs_lod, &error)
        if tensor == NULL:
            raise_error(&error)
        if dims is not None:
            append_dims(dims, &var.owner.program, tensor)
        return tensor[0]


cdef int append_dims(list dims, const pc_program* program, const pc_tensor_desc* tensor) except -1:
    cdef uint32_t i
    for i in range(tensor.dims.count):
        dims.append(word_at(program, tensor.dims.start)[i])
    return 0


cdef pc_tensor_desc* edit_tensor(VarDesc var, const char* what, bint needs_lod) except NULL:
    cdef pc_error error
    var.edit()
    cdef pc_tensor_desc* tensor = var_edit_tensor(&var.owner.program, var.row, what, needs_lod, &error)
    if tensor == NULL:
        raise_error(&error)
    return tensor


cdef bytes pack_dims(dims):
    try:
        sizes = [operator.index(size) for size in dims]
        return struct.pack(f"={len(sizes)}q", *sizes)
    except TypeError:
        raise errors.WrongTypeError(f"a shape is a list of integers, with -1 for unknown; not {dims!r:.80}") from None
    except struct.error:
        raise errors.InvalidArgumentError(f"shape {dims!r:.80} has a dimension that does not fit int64") from None


cdef int store_dims(pc_program* program, pc_tensor_desc* tensor, bytes dims) except -1:
    return allocated(tensor_set_dims(program, tensor, <const int64_t*><const char*>dims, len(dims) // sizeof(int64_t)))


cdef int32_t to_dtype(dtype) except? -1:
    return to_integer(dtype if isinstance(dtype, int) else vartype.element_type(dtype), "a dtype")


cdef int check_reader(VarDesc var, const char* what) except -1:
    cdef pc_error error
    var.read()
    if var_at(&var.owner.program, var.row).type != PC_READER:
        var_lacks(&var.owner.program, var.row, what, &error)
        raise_error(&error)
    return 0


cdef list read_reader(VarDesc var, const char* what):
    """The (shape, dtype, lod_level) of each of a reader's tensors."""
    cdef list result = [], dims
    cdef const pc_tensor_desc* tensor
    while True:
        dims = []
        with cython.critical_section(var.owner):
            check_reader(var, what)
            tensor = var_tensor(&var.owner.program, var.row, len(result))
            if tensor == NULL:
                return result
            append_dims(dims, &var.owner.program, tensor)
            dtype, lod_level = tensor.dtype, tensor.lod_level
        result.append((dims, VAR_TYPES.get(dtype, dtype), lod_level))


cdef int write_reader(VarDesc var, const char* what, list values, bint is_lod_level=False) except -1:
    """`values` are packed dims, or else dtypes or lod levels."""
    cdef pc_tensor_desc* tensor
    cdef uint32_t i
    with cython.critical_section(var.owner):
        check_reader(var, what)
        var.edit()
        allocated(reader_resize(&var.owner.program, var.row, len(values)))
        for i in range(len(values)):
            tensor = var_tensor(&var.owner.program, var.row, i)
            if isinstance(values[i], bytes):
                store_dims(&var.owner.program, tensor, values[i])
            elif is_lod_level:
                tensor.lod_level, tensor.has_lod_level = values[i], True
            else:
                tensor.dtype = values[i]
    return 0


cdef int rename(VarDesc var, name, bint in_ops) except -1:
    cdef bytes key = to_bytes(name)
    cdef pc_error error
    with cython.critical_section(var.owner):
        var.edit()
        if var_rename(&var.owner.program, var.row, intern(&var.owner.program, key), in_ops, &error):
            raise_error(&error)
    return 0


cdef list var_names(variables):
    variables = to_list(variables, "VarDescs")
    for var in variables:
        check_type(var, VarDesc)
    return [var.name() for var in variables]


@cython.final
@cython.no_gc
cdef class VarDesc(NodeDesc):
    """A variable's declaration. `VarDesc(name)` makes one that belongs to no block of yours."""

    VarType = vartype.VarType

    def __cinit__(self):
        self.is_var = True

    def __init__(self, name):
        adopt(self, ProgramDesc().block(0).var(name))

    def __reduce__(self):
        return BlockDesc.find_var, (self.block(), self.name())

    def name(self):
        return get_name(self)

    def set_name(self, name):
        """Renames the declaration alone. `BlockDesc.rename_var` also edits the ops."""
        rename(self, name, False)

    def type(self):
        with cython.critical_section(self.owner):
            self.read()
            number = var_at(&self.owner.program, self.row).type
        return VAR_TYPES.get(number, number)

    def set_type(self, type):
        cdef int32_t number = to_integer(type, "a variable's type")
        cdef pc_var_desc* var
        with cython.critical_section(self.owner):
            var = <pc_var_desc*>self.edit()
            if var.type != number:
                var.type, var.type_is_stored = number, False

    def shape(self):
        dims = []
        read_tensor(self, "shape", False, dims)
        return dims

    def get_shape(self):
        return self.shape()

    def set_shape(self, dims):
        cdef bytes packed = pack_dims(dims)
        cdef pc_tensor_desc* tensor
        with cython.critical_section(self.owner):
            tensor = edit_tensor(self, "shape", False)
            store_dims(&self.owner.program, tensor, packed)

    def dtype(self):
        number = read_tensor(self, "dtype", False).dtype
        return VAR_TYPES.get(number, number)

    def set_dtype(self, dtype):
        cdef int32_t number = to_dtype(dtype)
        with cython.critical_section(self.owner):
            edit_tensor(self, "dtype", False).dtype = number

    def element_size(self):
        return vartype.numpy_dtype(self.dtype()).itemsize

    def lod_level(self):
        return read_tensor(self, "lod_level", True).lod_level

    def set_lod_level(self, lod_level):
        cdef int32_t level = to_integer(lod_level, "lod_level")
        cdef pc_tensor_desc* tensor
        with cython.critical_section(self.owner):
            tensor = edit_tensor(self, "lod_level", True)
            tensor.lod_level, tensor.has_lod_level = level, True

    def shapes(self):
        return [tensor[0] for tensor in read_reader(self, "shapes")]

    def set_shapes(self, shapes):
        write_reader(self, "shapes", [pack_dims(dims) for dims in to_list(shapes, "shapes")])

    def dtypes(self):
        return [tensor[1] for tensor in read_reader(self, "dtypes")]

    def set_dtypes(self, dtypes):
        write_reader(self, "dtypes", [to_dtype(dtype) for dtype in to_list(dtypes, "dtypes")])

    def lod_levels(self):
        return [tensor[2] for tensor in read_reader(self, "lod_levels")]

    def set_lod_levels(self, lod_levels):
        levels = [to_integer(level, "lod_level") for level in to_list(lod_levels, "integers")]
        write_reader(self, "lod_levels", levels, True)

    legacy_lod_level = lod_level
    set_legacy_lod_level = set_lod_level
    legacy_lod_levels = lod_levels
    set_legacy_lod_levels = set_lod_levels

    def persistable(self):
        return <bint>get_flag(self, FLAG_PERSISTABLE)

    def set_persistable(self, value):
        set_flag(self, FLAG_PERSISTABLE, value)

    def need_check_feed(self):
        return <bint>get_flag(self, FLAG_NEED_CHECK_FEED)

    def set_need_check_feed(self, value):
        set_flag(self, FLAG_NEED_CHECK_FEED, value)

    def is_parameter(self):
        return <bint>get_flag(self, FLAG_IS_PARAMETER)

    def set_is_parameter(self, value):
        set_flag(self, FLAG_IS_PARAMETER, value)

    def has_is_parameter(self):
        return <bint>has_flag(self, FLAG_IS_PARAMETER)

    def clear_is_parameter(self):
        set_flag(self, FLAG_IS_PARAMETER, False, False)

    def stop_gradient(self):
        return <bint>get_flag(self, FLAG_STOP_GRADIENT)

    def set_stop_gradient(self, value):
        set_flag(self, FLAG_STOP_GRADIENT, value)

    def has_stop_gradient(self):
        return <bint>has_flag(self, FLAG_STOP_GRADIENT)

    def clear_stop_gradient(self):
        set_flag(self, FLAG_STOP_GRADIENT, False, False)

    def copy_from(self, source):
        """Takes everything but the name from a variable of any program."""
        check_type(source, VarDesc)
        cdef VarDesc other = source
        with cython.critical_section(self.owner, other.owner):
            self.edit()
            other.read()
            allocated(copy_var(&self.owner.program, self.row, &other.owner.program, other.row))
