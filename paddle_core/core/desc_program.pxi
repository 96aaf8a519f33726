# Part of desc.pyx: ProgramDesc.


cdef int parse(pc_program* program, bytes data) except -1:
    cdef const char* text = data
    cdef size_t size = len(data), where = 0
    cdef pc_read_result result
    with nogil:
        result = program_read(program, text, size, &where)
    if result == READ_DAMAGED:
        raise errors.FormatError(f"not a ProgramDesc, or a damaged one: a message breaks off by byte {where} of {size}")
    return allocated(-1 if result == READ_NO_MEMORY else 0)


cdef list target_names(ProgramDesc program, str op_type, str slot):
    """In the order of `col`, which is often not that of the ops."""
    columns = []
    for op in program.block(0).all_ops():
        if op.type() == op_type:
            names = (op.outputs() if op_type == "feed" else op.inputs()).get(slot)
            column = op._attrs_in(["col"]).get("col", len(columns))
            if not names or not isinstance(column, int):
                raise errors.FormatError(f"a {op_type} op needs a variable in slot {slot!r} and an integer 'col'")
            columns.append((column, names[0]))
    return [name for _, name in sorted(columns, key=operator.itemgetter(0))]


def _unpickle_program(version, data):
    if version != PICKLE_VERSION:
        raise errors.FormatError(f"this ProgramDesc was pickled in format {version}; we read format {PICKLE_VERSION}")
    return ProgramDesc(data)


@cython.final
cdef class ProgramDesc:
    """A program's blocks. It starts with one empty block, as a copy of another, or from protobuf bytes."""

    def __cinit__(self, source=None):
        if source is None:
            allocated(program_init(&self.program))
            allocated(program_append_block(&self.program, NO_INDEX))
        elif isinstance(source, ProgramDesc):
            with cython.critical_section(source):
                allocated(program_init_copy(&self.program, &(<ProgramDesc>source).program))
        elif isinstance(source, (bytes, bytearray, memoryview)):
            parse(&self.program, bytes(source))
            self._check_blocks()
        else:
            raise errors.WrongTypeError(f"a ProgramDesc is made from bytes or another one, not {type(source).__name__}")

    def __dealloc__(self):
        program_clear(&self.program)

    def __reduce__(self):
        return _unpickle_program, (PICKLE_VERSION, self.serialize_to_string())

    def __copy__(self):
        return ProgramDesc(self)

    def __deepcopy__(self, memo):
        return ProgramDesc(self)

    def __repr__(self):
        return f"<ProgramDesc of {self.num_blocks()} block(s)>"

    @property
    def _revision(self):
        """Changes at every edit of any part."""
        with cython.critical_section(self):
            return self.program.revision

    def _check_blocks(self):
        """Raises unless parents and sub-blocks are in range, free of cycles and within the depth limit."""
        blocks = [block_handle(self, row) for row in range(self.num_blocks())]
        check_blocks([block.parent for block in blocks], [block._sub_blocks() for block in blocks])

    def num_blocks(self):
        with cython.critical_section(self):
            return row_count(&self.program, TABLE_BLOCKS)

    def block(self, index):
        cdef int32_t row = to_integer(index, "a block index")
        with cython.critical_section(self):
            check_index(row, row_count(&self.program, TABLE_BLOCKS), "block index")
        return block_handle(self, row)

    def append_block(self, parent):
        check_type(parent, BlockDesc)
        if parent.program() is not self:
            raise errors.InvalidArgumentError("the parent block belongs to another program")
        cdef int32_t row = parent.id, depth = 1
        while parent.parent != NO_INDEX:
            parent = self.block(parent.parent)
            depth += 1
            check_depth(depth)
        with cython.critical_section(self):
            program_begin_edit(&self.program)
            row = allocated(program_append_block(&self.program, row))
        return block_handle(self, row)

    def serialize_to_string(self):
        with cython.critical_section(self):
            return serialize(&self.program, MESSAGE_PROGRAM, 0)

    def parse_from_string(self, data):
        """Replaces the contents. After an error they are as they were."""
        if not isinstance(data, (bytes, bytearray, memoryview)):
            raise errors.WrongTypeError(f"expected bytes, not {type(data).__name__}")
        self._assign(data)

    def _assign(self, source):
        """Becomes `ProgramDesc(source)`. Handles on the old variables and ops raise from now on."""
        cdef ProgramDesc copy = ProgramDesc(source)
        with cython.critical_section(self):
            program_move(&self.program, &copy.program)

    def _empty_like(self):
        """A program with one empty block, and this one's version and op version map."""
        cdef ProgramDesc empty = ProgramDesc()
        with cython.critical_section(self):
            allocated(copy_header(&empty.program, &self.program))
        return empty

    def _version(self):
        with cython.critical_section(self):
            return self.program.version

    def _set_version(self, version=0):
        cdef int64_t number = to_integer(version, "a version", INT64_MIN, INT64_MAX)
        with cython.critical_section(self):
            program_begin_edit(&self.program)
            self.program.version = number
            self.program.has_version = self.program.has_version_number = True

    version = _version
    set_version = _set_version

    def get_feed_target_names(self):
        return target_names(self, "feed", "Out")

    def get_fetch_target_names(self):
        return target_names(self, "fetch", "X")

    def get_op_deps(self):
        """For each block, a square table of how its ops depend on each other. See `op_order.Dep`."""
        with late_import:
            from paddle_core.core.op_order import dependencies  # rarely needed

        tables = []
        for row in range(self.num_blocks()):
            ops = self.block(row).all_ops()
            tables.append(dependencies([(op.input_arg_names(True), op.output_arg_names()) for op in ops]))
        return tables

    def cached_hash_str(self):
        """A digest of the serialized program."""
        with late_import:
            from hashlib import sha256  # slow to import, and rarely needed

        self.flush()
        return sha256(self.serialize_to_string()).hexdigest()

    def flush(self):
        """Only resets `need_update`: there is no second copy to bring up to date."""
        _flushed_revisions[self] = self._revision

    def need_update(self):
        """Whether the program was edited since the last `flush` or `cached_hash_str`."""
        return _flushed_revisions.get(self) != self._revision


_flushed_revisions = WeakKeyDictionary()
