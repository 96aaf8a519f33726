# Part of desc.pyx: BlockDesc.


cdef BlockDesc block_handle(ProgramDesc owner, int32_t row):
    cdef BlockDesc block = BlockDesc.__new__(BlockDesc)
    block.owner, block.row = owner, row
    return block


cdef list block_indices(blocks):
    blocks = to_list(blocks, "BlockDescs")
    for block in blocks:
        check_type(block, BlockDesc)
    return [block.id for block in blocks]


cdef int32_t lookup(BlockDesc block, bytes name, bint recursive) except? -2:
    cdef pc_program* program = block.read()
    if recursive:
        return block_find_var_recursive(program, block.row, find(program, name))
    return block_find_var(program, block.row, find(program, name))


cdef object find_var(BlockDesc block, name, bint recursive):
    cdef bytes key = to_bytes(name)
    cdef VarDesc var = VarDesc.__new__(VarDesc)
    cdef int32_t row
    with cython.critical_section(block.owner):
        row = lookup(block, key, recursive)
        return None if row == NO_INDEX else bind(var, block.owner, row)


cdef VarDesc require_var(BlockDesc block, name):
    var = find_var(block, name, False)
    if var is None:
        raise errors.MissingKeyError(f"block {block.row} has no variable {name!r}")
    return var


cdef OpDesc insert_op(BlockDesc block, int64_t position, bint at_end):
    cdef OpDesc op = OpDesc.__new__(OpDesc)
    cdef pc_program* program
    with cython.critical_section(block.owner):
        program = block.edit()
        if at_end:
            position = block_at(program, block.row).ops.count
        check_index(position, block_at(program, block.row).ops.count + 1, "op index")
        return bind(op, block.owner, allocated(block_insert_op(program, block.row, position)))


cdef list all_handles(BlockDesc block, bint of_vars):
    """In stored order. The rows are copied out first, since making a handle may run any code."""
    cdef bytes snapshot
    cdef uint64_t* pairs
    cdef pc_program* program
    cdef size_t i, count
    cdef int32_t row
    cdef NodeDesc desc
    cdef list handles = []
    with cython.critical_section(block.owner):
        program = block.read()
        count = block_at(program, block.row).var_count if of_vars else block_at(program, block.row).ops.count
        snapshot = PyBytes_FromStringAndSize(NULL, 2 * count * sizeof(uint64_t))
        pairs = <uint64_t*><char*>snapshot
        row = block_at(program, block.row).first_var
        for i in range(count):
            if of_vars:
                pairs[2 * i], pairs[2 * i + 1] = row, var_at(program, row).node.serial
                row = var_at(program, row).next
            else:
                row = block_op(program, block.row, i)
                pairs[2 * i], pairs[2 * i + 1] = row, op_at(program, row).node.serial
    for i in range(count):
        desc = <NodeDesc>VarDesc.__new__(VarDesc) if of_vars else <NodeDesc>OpDesc.__new__(OpDesc)
        desc.owner, desc.row, desc._serial = block.owner, pairs[2 * i], pairs[2 * i + 1]
        handles.append(desc)
    return handles


cdef bint writes(const pc_program* program, const pc_node* op, int64_t name) noexcept:
    cdef const pc_entry* entry
    cdef uint32_t row, i
    for row in range(op.entries.start, op.entries.start + op.entries.count):
        entry = entry_at(program, row)
        for i in range(entry.items.count if entry.role == ROLE_OUTPUT else 0):
            if word_at(program, entry.items.start)[i] == name:
                return True
    return False


@cython.final
cdef class BlockDesc:
    """The variables and ops of one block. Get one from a ProgramDesc."""

    def __init__(self):
        raise errors.WrongTypeError("a BlockDesc comes from ProgramDesc.block or ProgramDesc.append_block")

    cdef pc_program* read(self) except NULL:
        if self.owner is None or not is_block(&self.owner.program, self.row):
            raise errors.PreconditionError("this block is no longer part of a program")
        return &self.owner.program

    cdef pc_program* edit(self) except NULL:
        program_begin_edit(self.read())
        return &self.owner.program

    def __eq__(self, other):
        if not isinstance(other, BlockDesc):
            return NotImplemented
        return self.owner is (<BlockDesc>other).owner and self.row == (<BlockDesc>other).row

    def __hash__(self):
        return self.row

    def __repr__(self):
        return f"BlockDesc({self.row})"

    def __reduce__(self):
        return ProgramDesc.block, (self.owner, self.row)

    @property
    def id(self):
        return self.row

    @property
    def parent(self):
        """The enclosing block's index; -1 at the root."""
        with cython.critical_section(self.owner):
            return block_at(self.read(), self.row).parent if self.row else NO_INDEX

    def program(self):
        self.read()
        return self.owner

    def set_parent_idx(self, index):
        cdef int32_t parent = to_integer(index, "a block index", NO_INDEX)
        with cython.critical_section(self.owner):
            block_at(self.edit(), self.row).parent = parent

    def get_forward_block_idx(self):
        with cython.critical_section(self.owner):
            return block_at(self.read(), self.row).forward

    def _set_forward_block_idx(self, index):
        cdef int32_t forward = to_integer(index, "a block index", NO_INDEX)
        cdef pc_block_desc* block
        with cython.critical_section(self.owner):
            block = block_at(self.edit(), self.row)
            block.forward, block.has_forward = forward, True

    def var(self, name):
        """This block's variable of that name, made if need be as a float32 dense tensor."""
        cdef bytes key = to_bytes(name)
        cdef VarDesc var = VarDesc.__new__(VarDesc)
        cdef pc_program* program
        cdef int32_t row
        with cython.critical_section(self.owner):
            row = lookup(self, key, False)
            if row == NO_INDEX:
                program = self.edit()
                row = allocated(block_add_var(program, self.row, intern(program, key)))
            return bind(var, self.owner, row)

    def find_var(self, name):
        return find_var(self, name, False)

    def find_var_recursive(self, name):
        """Looks in this block, then in its parents and forward blocks, breadth first."""
        return find_var(self, name, True)

    def has_var(self, name):
        return find_var(self, name, False) is not None

    def has_var_recursive(self, name):
        return find_var(self, name, True) is not None

    def all_vars(self):
        """Sorted by name."""
        return sorted(all_handles(self, True), key=VarDesc.name)

    def _stored_vars(self):
        return all_handles(self, True)

    def _var_count(self):
        with cython.critical_section(self.owner):
            return block_at(self.read(), self.row).var_count

    def _rename_var(self, old_name, new_name):
        """Also in the ops of every block that sees the variable. A name in use is refused."""
        rename(require_var(self, old_name), new_name, True)

    def _remove_var(self, name):
        cdef VarDesc var = require_var(self, name)
        with cython.critical_section(self.owner):
            var.edit()
            block_remove_var(&self.owner.program, var.row)

    def op_size(self):
        with cython.critical_section(self.owner):
            return block_at(self.read(), self.row).ops.count

    def op(self, index):
        cdef int64_t position = to_integer(index, "an op index")
        cdef OpDesc op = OpDesc.__new__(OpDesc)
        with cython.critical_section(self.owner):
            check_index(position, block_at(self.read(), self.row).ops.count, "op index")
            return bind(op, self.owner, block_op(&self.owner.program, self.row, position))

    def all_ops(self):
        return all_handles(self, False)

    def _last_writer(self, name):
        """The last op that has the name among its outputs, or None."""
        cdef bytes key = to_bytes(name)
        cdef OpDesc op = OpDesc.__new__(OpDesc)
        cdef pc_program* program
        cdef int64_t position, row, wanted
        with cython.critical_section(self.owner):
            program = self.read()
            wanted = find(program, key)
            for position in range(<int64_t>block_at(program, self.row).ops.count - 1, -1, -1):
                row = block_op(program, self.row, position)
                if writes(program, &op_at(program, row).node, wanted):
                    return bind(op, self.owner, row)
        return None

    def _sub_blocks(self):
        """The indices in every BLOCK and BLOCKS attribute of this block's ops."""
        cdef list indices = []
        cdef pc_program* program
        cdef const pc_entry* entry
        cdef pc_span entries
        cdef uint32_t position, row, i
        with cython.critical_section(self.owner):
            program = self.read()
            for position in range(block_at(program, self.row).ops.count):
                entries = op_at(program, block_op(program, self.row, position)).node.entries
                for row in range(entries.start, entries.start + entries.count):
                    entry = entry_at(program, row)
                    if entry.type == ATTR_BLOCK:
                        indices.append(entry_value(program, entry, None))
                    elif entry.type == ATTR_BLOCKS:
                        entry_value(program, entry, indices)
        return indices

    def append_op(self):
        return insert_op(self, 0, True)

    def _prepend_op(self):
        return insert_op(self, 0, False)

    def _insert_op(self, index):
        return insert_op(self, to_integer(index, "an op index"), False)

    def _remove_op(self, start, end):
        """Removes the ops from `start` up to, but not including, `end`."""
        cdef int64_t first = to_integer(start, "an op index"), stop = to_integer(end, "an op index")
        with cython.critical_section(self.owner):
            check_index(stop, block_at(self.edit(), self.row).ops.count + 1, "end")
            check_index(first, stop + 1, "start")
            block_remove_ops(&self.owner.program, self.row, first, stop)

    def _move_from(self, source):
        """Replaces this block's variables and ops by those of `source`, which is left empty."""
        check_type(source, BlockDesc)
        if source == self:
            return
        self._clear()
        for var in source._stored_vars():
            self.var(var.name()).copy_from(var)
        for op in source.all_ops():
            self.append_op().copy_from(op)
        source._clear()

    def _clear(self):
        cdef pc_program* program
        with cython.critical_section(self.owner):
            program = self.edit()
            block_remove_ops(program, self.row, 0, block_at(program, self.row).ops.count)
            while block_at(program, self.row).var_count:
                block_remove_var(program, block_at(program, self.row).first_var)

    def serialize_to_string(self):
        with cython.critical_section(self.owner):
            return serialize(self.read(), MESSAGE_BLOCK, self.row)

    set_forward_block_idx = _set_forward_block_idx
    rename_var = _rename_var
    remove_var = _remove_var
    prepend_op = _prepend_op
    insert_op = _insert_op
    remove_op = _remove_op
    move_from = _move_from
