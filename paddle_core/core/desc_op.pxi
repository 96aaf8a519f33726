# Part of desc.pyx: OpDesc.


cdef dict slots(OpDesc op, int role):
    cdef dict stored = get_entries(op, role)
    return stored if len(stored) < 2 else {name: stored[name] for name in sorted(stored)}


cdef list arguments(OpDesc op, int role):
    return [name for names in slots(op, role).values() for name in <list>names]


cdef int set_slot(OpDesc op, int role, name, names) except -1:
    if isinstance(names, (str, bytes)) or not hasattr(names, "__iter__"):
        raise errors.WrongTypeError(f"slot {name!r} takes a list of names, not {names!r:.80}")
    return set_entry(op, role, name, ATTR_VARS, [to_bytes(item) for item in names])


cdef int rename_argument(OpDesc op, int role, old, new) except -1:
    cdef bytes old_key = to_bytes(old), new_key = to_bytes(new)
    cdef pc_program* program = checked_program(op)
    cdef pc_node* node
    with cython.critical_section(op.owner):
        node = op.edit()
        op_rename(program, node, role, find(program, old_key), intern(program, new_key))
    return 0


cdef object block_attr(OpDesc op, name, int32_t expected):
    cdef int32_t type = 0
    value = require_entry(op, ROLE_ATTR, name, &type)
    if type != expected:
        raise errors.InvalidArgumentError(f"attribute {name!r} of {op!r} is not of type {ATTR_TYPES[expected].name}")
    return value


@cython.final
@cython.no_gc
cdef class OpDesc(NodeDesc):
    """An op's type, slots and attributes. `OpDesc()` makes one that belongs to no block of yours."""

    def __init__(self):
        adopt(self, ProgramDesc().block(0).append_op())

    def __reduce__(self):
        return BlockDesc.op, (self.block(), self._position())

    def _position(self):
        """The index in its block. The search starts at the end, where new ops are."""
        cdef int32_t block
        cdef uint32_t position
        with cython.critical_section(self.owner):
            block = self.read().block
            position = block_at(&self.owner.program, block).ops.count - 1
            while block_op(&self.owner.program, block, position) != self.row:
                position -= 1
        return position

    def type(self):
        return get_name(self)

    def set_type(self, type):
        cdef bytes key = to_bytes(type)
        cdef pc_node* node
        with cython.critical_section(self.owner):
            node = self.edit()
            node.name = intern(&self.owner.program, key)

    def input(self, name):
        return require_entry(self, ROLE_INPUT, name)

    def output(self, name):
        return require_entry(self, ROLE_OUTPUT, name)

    def inputs(self):
        return slots(self, ROLE_INPUT)

    def outputs(self):
        return slots(self, ROLE_OUTPUT)

    def input_names(self, with_attr_var=False):
        return entry_names(self, ROLE_INPUT)

    def output_names(self):
        return entry_names(self, ROLE_OUTPUT)

    def input_arg_names(self, with_attr_var=False):
        """With `with_attr_var`, also the variables that VAR and VARS attributes name."""
        names = arguments(self, ROLE_INPUT)
        if with_attr_var:
            for type, value in get_entries(self, ROLE_ATTR, True).values():
                if type == ATTR_VAR or type == ATTR_VARS:
                    names += [value] if type == ATTR_VAR else value
        return names

    def output_arg_names(self):
        return arguments(self, ROLE_OUTPUT)

    def set_input(self, name, arguments):
        set_slot(self, ROLE_INPUT, name, arguments)

    def set_output(self, name, arguments):
        set_slot(self, ROLE_OUTPUT, name, arguments)

    def remove_input(self, name):
        remove_entry(self, ROLE_INPUT, name)

    def remove_output(self, name):
        remove_entry(self, ROLE_OUTPUT, name)

    def _rename_input(self, old_name, new_name):
        """Also in the attributes that name variables."""
        rename_argument(self, ROLE_INPUT | ROLE_ATTR, old_name, new_name)

    def _rename_output(self, old_name, new_name):
        rename_argument(self, ROLE_OUTPUT, old_name, new_name)
        old_name, roles = to_text(old_name), get_entry(self, ROLE_ATTR, "op_role_var")
        if isinstance(roles, list) and old_name in roles:
            self._set_attr("op_role_var", [new_name if name == old_name else name for name in roles])

    rename_input = _rename_input
    rename_output = _rename_output

    def _attrs_in(self, names):
        """The attributes among `names` that are present, with blocks as indices and variables as names."""
        cdef dict found = {}
        for name in names:
            value = get_entry(self, ROLE_ATTR, name)
            if value is not MISSING:
                found[name] = value
        return found

    def _attrs_except(self, frozenset names not None):
        """The other attributes, in the form that `_attrs_in` gives."""
        return get_entries(self, ROLE_ATTR, False, names)

    def _reference_attrs(self):
        """The (type, value) of each BLOCK, BLOCKS, VAR and VARS attribute; values are indices or names."""
        return get_entries(self, ROLE_ATTR, True)

    def _set_typed_attr(self, name, type, value):
        """Stores the value as exactly this AttrType. Blocks are indices, and variables names."""
        set_attr_as(self, name, to_integer(type, "an attribute's type", 0, ATTR_SCALARS), value)

    def _set_bool_attr(self, name, value):
        set_attr_as(self, name, ATTR_BOOL, value)

    def _set_bools_attr(self, name, value):
        set_attr_as(self, name, ATTR_BOOLS, value)

    def _set_int32_attr(self, name, value):
        set_attr_as(self, name, ATTR_INT, value)

    def _set_int32s_attr(self, name, value):
        set_attr_as(self, name, ATTR_INTS, value)

    def _set_int64_attr(self, name, value):
        set_attr_as(self, name, ATTR_LONG, value)

    def _set_int64s_attr(self, name, value):
        set_attr_as(self, name, ATTR_LONGS, value)

    def _set_float32_attr(self, name, value):
        set_attr_as(self, name, ATTR_FLOAT, value)

    def _set_float32s_attr(self, name, value):
        set_attr_as(self, name, ATTR_FLOATS, value)

    def _set_float64_attr(self, name, value):
        set_attr_as(self, name, ATTR_FLOAT64, value)

    def _set_float64s_attr(self, name, value):
        set_attr_as(self, name, ATTR_FLOAT64S, value)

    def _set_str_attr(self, name, value):
        set_attr_as(self, name, ATTR_STRING, value)

    def _set_strs_attr(self, name, value):
        set_attr_as(self, name, ATTR_STRINGS, value)

    def _set_scalar_attr(self, name, value):
        set_attr_as(self, name, ATTR_SCALAR, value)

    def _set_scalars_attr(self, name, value):
        set_attr_as(self, name, ATTR_SCALARS, value)

    set_serialized_attr = _set_str_attr

    def set_block_attr(self, name, block):
        set_attr_as(self, name, ATTR_BLOCK, block_indices([block])[0])

    def set_blocks_attr(self, name, blocks):
        set_attr_as(self, name, ATTR_BLOCKS, block_indices(blocks))

    def set_var_attr(self, name, var):
        set_attr_as(self, name, ATTR_VAR, var_names([var])[0])

    def set_vars_attr(self, name, variables):
        set_attr_as(self, name, ATTR_VARS, var_names(variables))

    def _block_attr_id(self, name):
        return block_attr(self, name, ATTR_BLOCK)

    def _blocks_attr_ids(self, name):
        return block_attr(self, name, ATTR_BLOCKS)

    block_attr_id = _block_attr_id
    blocks_attr_ids = _blocks_attr_ids

    def is_target(self):
        """None unless it was set."""
        return <bint>get_flag(self, FLAG_IS_TARGET) if has_flag(self, FLAG_IS_TARGET) else None

    def set_is_target(self, value):
        set_flag(self, FLAG_IS_TARGET, value)

    def check_attrs(self):
        """Fills in the defaults that the op table declares."""
        for name, type, items in op_schema.default_attrs(get_name(self)):
            if self._stored_type(name) is None:
                set_entry(self, ROLE_ATTR, name, type, items)

    def infer_shape(self, block):
        """Sets the type, shape and dtype of the outputs, as declared in `block`."""
        check_type(block, BlockDesc)
        _hooks.infer_op(block, self)

    infer_var_type = infer_shape

    def copy_from(self, source):
        """Takes everything from an op of any program. Block attributes keep their indices."""
        check_type(source, OpDesc)
        cdef OpDesc other = source
        cdef pc_node* node
        with cython.critical_section(self.owner, other.owner):
            node = self.edit()
            allocated(copy_op(&self.owner.program, node, checked_program(other), other.read()))
