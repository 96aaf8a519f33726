# Part of desc.pyx: what variables and ops share, which is identity and attributes.


cdef object item_value(const pc_program* program, int32_t type, const int64_t* item):
    cdef uint32_t bits = <uint32_t>item[0]
    cdef float single
    cdef double[2] parts
    if holds_names(type):
        return to_str(program, item[0])
    if type in (ATTR_FLOAT, ATTR_FLOATS):
        memcpy(&single, &bits, sizeof(single))
        return single
    if type in (ATTR_FLOAT64, ATTR_FLOAT64S):
        memcpy(parts, item, sizeof(double))
        return parts[0]
    if type in (ATTR_BOOL, ATTR_BOOLS):
        return item[0] != 0
    if type in (ATTR_LONG, ATTR_LONGS):
        return item[0]
    if not holds_scalars(type):
        return <int32_t>bits
    memcpy(parts, item + 1, sizeof(parts))
    if item[0] == SCALAR_COMPLEX:
        return PyComplex_FromDoubles(parts[0], parts[1])
    if item[0] == SCALAR_FLOAT64:
        return parts[0]
    return item_value(program, ATTR_BOOL if item[0] == SCALAR_BOOL else ATTR_LONG, item + 1)


cdef object entry_value(const pc_program* program, const pc_entry* entry, list items):
    """Fills and returns `items` if the value is a list. None for a type that the schema lacks."""
    cdef int64_t[SCALAR_WORDS] absent = [0, 0, 0, 0]
    cdef const int64_t* first = word_at(program, entry.items.start)
    cdef uint32_t i, step = SCALAR_WORDS if holds_scalars(entry.type) else 1
    if not 0 <= entry.type <= ATTR_SCALARS:
        return None
    if not holds_list(entry.type):
        return item_value(program, entry.type, first if entry.items.count else <const int64_t*>absent)
    for i in range(entry.items.count // step):
        items.append(item_value(program, entry.type, first + i * step))
    return items


cdef const pc_entry* find_entry(NodeDesc desc, int role, bytes name) except? NULL:
    cdef const pc_node* node = desc.read()
    return node_find(&desc.owner.program, node, role, find(&desc.owner.program, name))


cdef object get_entry(NodeDesc desc, int role, name, int32_t* type=NULL):
    """The value, with blocks as indices and variables as names, or MISSING."""
    cdef bytes key = to_bytes(name)
    cdef list items = []
    cdef const pc_entry* entry
    with cython.critical_section(desc.owner):
        entry = find_entry(desc, role, key)
        if entry == NULL:
            return MISSING
        if type != NULL:
            type[0] = entry.type
        return entry_value(&desc.owner.program, entry, items)


cdef object require_entry(NodeDesc desc, int role, name, int32_t* type=NULL):
    value = get_entry(desc, role, name, type)
    if value is MISSING:
        what = "attribute" if role == ROLE_ATTR else "input" if role == ROLE_INPUT else "output"
        known = ", ".join(entry_names(desc, role)[:50]) or "none"
        raise errors.NotFoundError(f"{desc!r} has no {what} {name!r}; it has {known}")
    return value


cdef dict get_entries(NodeDesc desc, int role, bint references_only=False, skipped=None):
    """Every value of a role by name, but for the `skipped` names; or the BLOCK(S) and VAR(S) attributes, with types."""
    cdef dict result = {}
    cdef list items = []
    cdef const pc_entry* entry
    cdef uint32_t i = 0
    cdef int32_t type
    while True:
        with cython.critical_section(desc.owner):
            if i >= desc.read().entries.count:
                return result
            entry = entry_at(&desc.owner.program, desc.read().entries.start + i)
            type = entry.type
            i += 1
            is_reference = type in (ATTR_BLOCK, ATTR_BLOCKS, ATTR_VAR, ATTR_VARS)
            value = MISSING  # and not `continue`, with which Cython would leak the lock's object
            if entry.role == role and (is_reference or not references_only):
                name = to_str(&desc.owner.program, entry.name)
                if skipped is None or name not in <frozenset>skipped:
                    value = entry_value(&desc.owner.program, entry, items)
        if value is not MISSING:
            result[name] = (ATTR_TYPES[type], value) if references_only else value
        if value is items:
            items = []


cdef list entry_names(NodeDesc desc, int role):
    cdef list names = []
    cdef pc_span entries
    cdef uint32_t row
    with cython.critical_section(desc.owner):
        entries = desc.read().entries
        for row in range(entries.start, entries.start + entries.count):
            if entry_at(&desc.owner.program, row).role == role:
                names.append(to_str(&desc.owner.program, entry_at(&desc.owner.program, row).name))
    return sorted(set(names))


cdef int set_entry(NodeDesc desc, int role, name, int type, items) except -1:
    """`items` is what `encode_items` gives."""
    cdef bytes key = to_bytes(name)
    cdef pc_program* program = checked_program(desc)
    cdef size_t i, count = len(<list?>items) if holds_names(type) else len(<bytes?>items) // sizeof(int64_t)
    cdef int64_t start, word
    cdef pc_node* node
    with cython.critical_section(desc.owner):
        node = desc.edit()
        start = allocated(table_add(program, TABLE_WORDS, count))
        if holds_names(type):
            for i in range(count):
                word = intern(program, items[i])
                word_at(program, start)[i] = word
        else:
            memcpy(word_at(program, start), <const char*>items, count * sizeof(int64_t))
        allocated(node_set(program, node, role, intern(program, key), type, pc_span(start, count)))
    return 0


cdef int set_attr_as(NodeDesc desc, name, int type, value) except -1:
    if desc.is_var and type not in (ATTR_INT, ATTR_STRING, ATTR_INTS):
        raise errors.WrongTypeError(f"a variable's attribute is an int32, a string or int32s, not {value!r:.80}")
    return set_entry(desc, ROLE_ATTR, name, type, attr_values.encode_items(name, ATTR_TYPES[type], value))


cdef int remove_entry(NodeDesc desc, int role, name) except -1:
    cdef bytes key = to_bytes(name)
    cdef pc_node* node
    with cython.critical_section(desc.owner):
        node = desc.edit()
        node_remove(&desc.owner.program, node, role, find(&desc.owner.program, key))
    return 0


cdef int get_flag(NodeDesc desc, int flag) except -1:
    with cython.critical_section(desc.owner):
        return node_flag(desc.read(), flag)


cdef int has_flag(NodeDesc desc, int flag) except -1:
    with cython.critical_section(desc.owner):
        return desc.read().flags_present >> flag & 1


cdef int set_flag(NodeDesc desc, int flag, bint value, bint present=True) except -1:
    cdef pc_node* node
    with cython.critical_section(desc.owner):
        node = desc.edit()
        node_set_flag(node, flag, value)
        if not present:
            node.flags_present &= ~(1u << flag)
    return 0


cdef str get_name(NodeDesc desc):
    cdef uint32_t name
    with cython.critical_section(desc.owner):
        name = desc.read().name
        return to_str(&desc.owner.program, name)


cdef pc_program* checked_program(NodeDesc desc) except NULL:
    if desc.owner is None:
        raise errors.PreconditionError(f"this {type(desc).__name__} was never initialised")
    return &desc.owner.program


cdef pc_node* node_if_alive(NodeDesc desc) noexcept:
    if desc.owner is None:
        return NULL
    cdef pc_program* program = &desc.owner.program
    if <uint32_t>desc.row >= row_count(program, TABLE_VARS if desc.is_var else TABLE_OPS):
        return NULL
    cdef pc_node* node = &var_at(program, desc.row).node if desc.is_var else &op_at(program, desc.row).node
    return node if node.serial == desc._serial else NULL


cdef NodeDesc bind(NodeDesc desc, ProgramDesc owner, int32_t row):
    """Points a new handle at a live row."""
    desc.owner, desc.row = owner, row
    desc._serial = var_at(&owner.program, row).node.serial if desc.is_var else op_at(&owner.program, row).node.serial
    return desc


cdef int adopt(NodeDesc desc, NodeDesc made) except -1:
    """Makes a free-standing desc a handle on `made`, which lives in a program of its own."""
    with cython.critical_section(desc):
        if desc.owner is None:
            desc.row, desc._serial = made.row, made._serial
            desc.owner = made.owner
            return 0
    raise errors.PreconditionError(f"{desc!r} is already initialised")


# A handle refers only to its program, which keeps none. Tracking a large program's would slow every collection.
@cython.no_gc
cdef class NodeDesc:
    """The base of VarDesc and OpDesc. Two handles are equal if they lead to the same one."""

    cdef pc_node* read(self) except NULL:
        cdef pc_node* node = node_if_alive(self)
        if node == NULL:
            checked_program(self)
            raise errors.PreconditionError(f"this {'variable' if self.is_var else 'op'} was removed from its program")
        return node

    cdef pc_node* edit(self) except NULL:
        self.read()
        program_begin_edit(&self.owner.program)
        return self.read()

    def __eq__(self, other):
        if not isinstance(other, NodeDesc):
            return NotImplemented
        return self.owner is (<NodeDesc>other).owner and self._serial == (<NodeDesc>other)._serial

    def __hash__(self):
        return self._serial

    def __repr__(self):
        return f"{type(self).__name__}({repr(get_name(self)) if self._is_alive() else '<removed>'})"

    def _is_alive(self):
        with cython.critical_section(self.owner):
            return node_if_alive(self) != NULL

    def id(self):
        """A number that no other variable or op of this program has had."""
        return self._serial

    def original_id(self):
        """The id of the desc that this one was copied from, else its own."""
        with cython.critical_section(self.owner):
            return self.read().original_id

    def set_original_id(self, original_id):
        cdef uint64_t value = to_integer(original_id, "an id", 0, INT64_MAX)
        with cython.critical_section(self.owner):
            self.edit().original_id = value

    def block(self):
        cdef int32_t row
        with cython.critical_section(self.owner):
            row = self.read().block
        return block_handle(self.owner, row)

    def serialize_to_string(self):
        with cython.critical_section(self.owner):
            self.read()
            return serialize(&self.owner.program, MESSAGE_VAR if self.is_var else MESSAGE_OP, self.row)

    def has_attr(self, name, with_attr_var=True):
        return self._stored_type(name) is not None

    def _stored_type(self, name):
        cdef bytes key = to_bytes(name)
        cdef const pc_entry* entry
        with cython.critical_section(self.owner):
            entry = find_entry(self, ROLE_ATTR, key)
            return None if entry == NULL else entry.type

    def attr_names(self, with_attr_var=True):
        return entry_names(self, ROLE_ATTR)

    def attr_type(self, name, with_attr_var=True):
        cdef int32_t type = 0
        require_entry(self, ROLE_ATTR, name, &type)
        return ATTR_TYPES.get(type, type)

    def attr(self, name, with_attr_var=True):
        """The value. Blocks come as BlockDescs, and variables as VarDescs (as names if undeclared)."""
        cdef int32_t type = 0
        value = require_entry(self, ROLE_ATTR, name, &type)
        if type == ATTR_BLOCK:
            return self.owner.block(value)
        if type == ATTR_BLOCKS:
            return [self.owner.block(index) for index in value]
        if type == ATTR_VAR:
            return self.block().find_var_recursive(value) or value
        if type == ATTR_VARS:
            return [self.block().find_var_recursive(item) or item for item in value]
        return value

    def get_attr_map(self):
        """Every attribute, with blocks as indices and variables as names."""
        return get_entries(self, ROLE_ATTR)

    def _set_attr(self, name, value):
        """Stores the value as the type it replaces or the op declares, if it fits; else as its own."""
        is_list = isinstance(value, (list, tuple)) and len(value) > 0
        handles = value if is_list else [value]
        if isinstance(handles[0], BlockDesc):
            indices = block_indices(handles)
            set_attr_as(self, name, ATTR_BLOCKS if is_list else ATTR_BLOCK, indices if is_list else indices[0])
        elif isinstance(handles[0], VarDesc):
            names = var_names(handles)
            set_attr_as(self, name, ATTR_VARS if is_list else ATTR_VAR, names if is_list else names[0])
        else:
            declared = None if self.is_var else op_schema.declared_attr(get_name(self), to_text(name))
            stored = ATTR_INT if self.is_var else self._stored_type(name)
            set_attr_as(self, name, attr_values.choose_type(name, value, declared, stored), value)

    def set_attr(self, name, value):
        self._set_attr(name, value)

    def remove_attr(self, name):
        remove_entry(self, ROLE_ATTR, name)
