# Part of desc_proto.pyx: the reader. Each function reads one message and returns 0 or -1.
# The schema is not recursive, so neither is this.


cdef struct Reader:
    pc_program* program
    pc_bytes unknown  # a stack: the unknown fields of the messages being read
    const uint8_t* damage


cdef int keep_unknown(Reader* reader, pc_cursor* message, const uint8_t* field, uint64_t tag) noexcept nogil:
    cursor_skip(message, tag)
    bytes_append(&reader.unknown, field, message.at - field)
    return -1 if reader.unknown.failed else 0


cdef inline int finish(Reader* reader, const pc_cursor* message, size_t mark, uint32_t* unknown) noexcept nogil:
    """Ends a message whose unknown fields start at `mark`."""
    if message.failed:
        reader.damage = message.end
        return -1
    if reader.unknown.size == mark:
        return 0
    cdef int64_t name = name_intern(reader.program, reader.unknown.data + mark, reader.unknown.size - mark)
    reader.unknown.size = mark
    unknown[0] = name
    return -1 if name < 0 else 0


cdef inline int read_name(Reader* reader, pc_cursor* message, uint32_t* name) noexcept nogil:
    cdef pc_cursor text = cursor_bytes(message)
    cdef int64_t found = name_intern(reader.program, <const char*>text.at, cursor_left(&text))
    name[0] = found
    return -1 if found < 0 else 0


cdef inline int push_word(Reader* reader, pc_span* items, int64_t value) noexcept nogil:
    """`items` must end where WORDS does."""
    cdef pc_table* words = &reader.program.tables[<int>TABLE_WORDS]
    if words.count == words.capacity and table_reserve(reader.program, TABLE_WORDS, 1):
        return -1
    word_at(reader.program, words.count)[0] = value
    words.count += 1
    items.count += 1
    return 0


cdef int read_packed(Reader* reader, pc_cursor* message, int wire_type, pc_span* items) noexcept nogil:
    cdef pc_cursor packed = cursor_bytes(message)
    while cursor_left(&packed):
        if push_word(reader, items, cursor_number(&packed, wire_type)):
            return -1
    if packed.failed:
        cursor_fail(message)
    return 0


cdef int32_t peek_number(pc_cursor message, uint64_t wanted) noexcept nogil:
    """The first varint with this tag. It says how to read the other fields, which may come before it."""
    cdef uint64_t tag
    while cursor_left(&message):
        tag = cursor_varint(&message)
        if tag == wanted:
            return <int32_t>cursor_varint(&message)
        cursor_skip(&message, tag)
    return 0


cdef bint read_complex(pc_cursor message, pc_scalar* scalar) noexcept nogil:
    cdef uint64_t tag
    while cursor_left(&message):
        tag = cursor_varint(&message)
        if tag == COMPLEX_REAL:
            scalar.value = cursor_fixed(&message, 8)
        elif tag == COMPLEX_IMAGINARY:
            scalar.imaginary = cursor_fixed(&message, 8)
        else:
            cursor_skip(&message, tag)
    return not message.failed


cdef int read_scalar(Reader* reader, pc_cursor message, pc_span* items) noexcept nogil:
    cdef pc_scalar scalar = pc_scalar(peek_number(message, SCALAR_KIND), 0, 0, 0)
    cdef size_t mark = reader.unknown.size
    cdef uint32_t unknown = 0
    cdef const uint8_t* field
    cdef uint64_t tag
    while cursor_left(&message):
        field = message.at
        tag = cursor_varint(&message)
        if tag == SCALAR_KIND:
            cursor_varint(&message)
        elif tag == 0 or tag != scalar_tag(scalar.kind):
            if keep_unknown(reader, &message, field, tag):
                return -1
        elif scalar.kind != SCALAR_COMPLEX:
            scalar.value = cursor_number(&message, tag & 7)
        elif not read_complex(cursor_bytes(&message), &scalar):
            cursor_fail(&message)
    return -1 if (
        finish(reader, &message, mark, &unknown)
        or push_word(reader, items, scalar.kind)
        or push_word(reader, items, scalar.value)
        or push_word(reader, items, scalar.imaginary)
        or push_word(reader, items, unknown)
    ) else 0


cdef inline int read_item(Reader* reader, pc_cursor* message, int wire_type, pc_entry* entry) noexcept nogil:
    cdef uint32_t name
    if entry.items.count and not holds_list(entry.type):  # in protobuf the last value wins
        reader.program.tables[<int>TABLE_WORDS].count = entry.items.start
        entry.items.count = 0
    if wire_type != WIRE_BYTES:
        return push_word(reader, &entry.items, cursor_number(message, wire_type))
    if holds_scalars(entry.type):
        return read_scalar(reader, cursor_bytes(message), &entry.items)
    return read_name(reader, message, &name) or push_word(reader, &entry.items, name)


cdef int read_entry(Reader* reader, pc_cursor message, pc_node* node, int role, bint of_var) noexcept nogil:
    """The node's entries must end where ENTRIES does."""
    cdef pc_table* entries = &reader.program.tables[<int>TABLE_ENTRIES]
    cdef pc_entry entry = pc_entry(0, role, ATTR_VARS, 0, pc_span(row_count(reader.program, TABLE_WORDS), 0))
    cdef size_t mark = reader.unknown.size
    cdef uint64_t tag, item_tag = SLOT_ARGUMENT
    cdef const uint8_t* field
    cdef int failed = 0
    if role == ROLE_ATTR:
        entry.type = peek_number(message, ENTRY_TYPE)
        item_tag = value_tag(entry.type, of_var)
    while cursor_left(&message) and not failed:
        field = message.at
        tag = cursor_varint(&message)
        if tag == ENTRY_NAME:
            failed = read_name(reader, &message, &entry.name)
        elif tag == item_tag and item_tag:
            failed = read_item(reader, &message, tag & 7, &entry)
        elif tag == ENTRY_TYPE and role == ROLE_ATTR:
            cursor_varint(&message)
        elif tag == (item_tag >> 3 << 3 | WIRE_BYTES) and item_tag and holds_list(entry.type):
            failed = read_packed(reader, &message, item_tag & 7, &entry.items)
        else:
            failed = keep_unknown(reader, &message, field, tag)
    if failed or finish(reader, &message, mark, &entry.unknown):
        return -1
    if entries.count == entries.capacity and table_reserve(reader.program, TABLE_ENTRIES, 1):
        return -1
    entry_at(reader.program, entries.count)[0] = entry
    entries.count += 1
    node.entries.count += 1
    return 0


cdef int read_op(Reader* reader, pc_cursor message, int32_t block) noexcept nogil:
    cdef int32_t row = block_insert_op(reader.program, block, block_at(reader.program, block).ops.count)
    if row < 0:
        return -1
    cdef pc_node* op = &op_at(reader.program, row).node
    cdef size_t mark = reader.unknown.size
    cdef const uint8_t* field
    cdef uint64_t tag
    cdef int failed = 0
    op.entries.start = row_count(reader.program, TABLE_ENTRIES)
    while cursor_left(&message) and not failed:
        field = message.at
        tag = cursor_varint(&message)
        if tag in (OP_INPUT, OP_OUTPUT, OP_ATTR):
            failed = read_entry(reader, cursor_bytes(&message), op, tag >> 3, False)
        elif tag == OP_TYPE:
            failed = read_name(reader, &message, &op.name)
        elif tag == OP_IS_TARGET:
            node_set_flag(op, FLAG_IS_TARGET, cursor_varint(&message) != 0)
        else:
            failed = keep_unknown(reader, &message, field, tag)
    return failed or finish(reader, &message, mark, &op.unknown)


cdef int read_tensor(Reader* reader, pc_cursor message, pc_tensor_desc* tensor) noexcept nogil:
    cdef size_t mark = reader.unknown.size
    cdef const uint8_t* field
    cdef uint64_t tag
    cdef int failed = 0
    tensor.dims = pc_span(row_count(reader.program, TABLE_WORDS), 0)
    while cursor_left(&message) and not failed:
        field = message.at
        tag = cursor_varint(&message)
        if tag == TENSOR_DTYPE:
            tensor.dtype = <int32_t>cursor_varint(&message)
        elif tag == TENSOR_DIM:
            failed = push_word(reader, &tensor.dims, cursor_varint(&message))
        elif tag == TENSOR_DIM | WIRE_BYTES:
            failed = read_packed(reader, &message, WIRE_VARINT, &tensor.dims)
        else:
            failed = keep_unknown(reader, &message, field, tag)
    return failed or finish(reader, &message, mark, &tensor.unknown)


cdef int read_description(Reader* reader, pc_cursor message, int32_t var, int32_t type_field) noexcept nogil:
    """A TensorDesc, or one that is wrapped with a lod_level."""
    cdef pc_tensor_desc* tensor = var_add_tensor(reader.program, var, type_field)
    cdef size_t mark = reader.unknown.size
    cdef const uint8_t* field
    cdef uint64_t tag
    cdef int failed = 0
    if tensor == NULL:
        return -1
    if not field_has_lod(type_field):
        return read_tensor(reader, message, tensor)
    while cursor_left(&message) and not failed:
        field = message.at
        tag = cursor_varint(&message)
        if tag == LOD_TENSOR:
            failed = read_tensor(reader, cursor_bytes(&message), tensor)
        elif tag == LOD_LEVEL:
            tensor.lod_level = <int32_t>cursor_varint(&message)
            tensor.has_lod_level = True
        else:
            failed = keep_unknown(reader, &message, field, tag)
    return failed or finish(reader, &message, mark, &tensor.outer_unknown)


cdef int read_reader(Reader* reader, pc_cursor message, int32_t var) noexcept nogil:
    cdef size_t mark = reader.unknown.size
    cdef const uint8_t* field
    cdef uint64_t tag
    cdef int failed = 0
    var_at(reader.program, var).has_reader = True
    while cursor_left(&message) and not failed:
        field = message.at
        tag = cursor_varint(&message)
        if tag == READER_TENSOR:
            failed = read_description(reader, cursor_bytes(&message), var, FIELD_READER)
        else:
            failed = keep_unknown(reader, &message, field, tag)
    return failed or finish(reader, &message, mark, &var_at(reader.program, var).reader_unknown)


cdef int read_var_type(Reader* reader, pc_cursor message, int32_t var) noexcept nogil:
    cdef size_t mark = reader.unknown.size
    cdef const uint8_t* field
    cdef uint64_t tag, number
    cdef int failed = 0
    while cursor_left(&message) and not failed:
        field = message.at
        tag = cursor_varint(&message)
        number = tag >> 3 if tag & 7 == WIRE_BYTES else 0
        if tag == TYPE_KIND:
            var_at(reader.program, var).type = <int32_t>cursor_varint(&message)
        elif number == FIELD_READER:
            failed = read_reader(reader, cursor_bytes(&message), var)
        elif FIELD_SELECTED_ROWS <= number <= FIELD_TENSOR_ARRAY or FIELD_STRING <= number <= FIELD_SPARSE_CSR:
            failed = read_description(reader, cursor_bytes(&message), var, number)
        else:
            failed = keep_unknown(reader, &message, field, tag)
    return failed or finish(reader, &message, mark, &var_at(reader.program, var).type_unknown)


cdef int32_t declare_var(Reader* reader, pc_cursor message, int32_t block) noexcept nogil:
    """Adds the variable that the message names. As in Paddle, it replaces an earlier one of that name."""
    cdef uint32_t name = 0
    cdef uint64_t tag
    while cursor_left(&message):
        tag = cursor_varint(&message)
        if tag == VAR_NAME:
            if read_name(reader, &message, &name):
                return -1
            break
        cursor_skip(&message, tag)
    cdef int32_t newest = name_at(reader.program, name).first_var
    if newest != NO_INDEX and var_at(reader.program, newest).node.block == block:
        block_remove_var(reader.program, newest)
    return block_add_var(reader.program, block, name)


cdef int read_var(Reader* reader, pc_cursor message, int32_t block) noexcept nogil:
    cdef int32_t row = declare_var(reader, message, block)
    if row < 0:
        return -1
    cdef pc_node* var = &var_at(reader.program, row).node
    cdef size_t mark = reader.unknown.size
    cdef const uint8_t* field
    cdef uint64_t tag
    cdef int failed = 0
    var_at(reader.program, row).type_is_stored = True
    var.entries.start = row_count(reader.program, TABLE_ENTRIES)
    while cursor_left(&message) and not failed:
        field = message.at
        tag = cursor_varint(&message)
        if tag == VAR_NAME:
            cursor_bytes(&message)
        elif tag == VAR_TYPE:
            failed = read_var_type(reader, cursor_bytes(&message), row)
        elif tag & 7 == WIRE_VARINT and <uint64_t>FLAG_PERSISTABLE <= tag >> 3 <= <uint64_t>FLAG_STOP_GRADIENT:
            node_set_flag(var, tag >> 3, cursor_varint(&message) != 0)
        elif tag == VAR_ATTR:
            failed = read_entry(reader, cursor_bytes(&message), var, ROLE_ATTR, True)
        else:
            failed = keep_unknown(reader, &message, field, tag)
    return failed or finish(reader, &message, mark, &var.unknown)


cdef int read_block(Reader* reader, pc_cursor message) noexcept nogil:
    cdef int32_t row = program_append_block(reader.program, NO_INDEX)
    if row < 0:
        return -1
    cdef pc_block_desc* block = block_at(reader.program, row)
    cdef size_t mark = reader.unknown.size
    cdef const uint8_t* field
    cdef uint64_t tag
    cdef int failed = 0
    while cursor_left(&message) and not failed:
        field = message.at
        tag = cursor_varint(&message)
        if tag == BLOCK_VAR:
            failed = read_var(reader, cursor_bytes(&message), row)
        elif tag == BLOCK_OP:
            failed = read_op(reader, cursor_bytes(&message), row)
        elif tag == BLOCK_INDEX:
            block.stored_index = <int32_t>cursor_varint(&message)
        elif tag == BLOCK_PARENT:
            block.parent = <int32_t>cursor_varint(&message)
        elif tag == BLOCK_FORWARD:
            block.forward = <int32_t>cursor_varint(&message)
            block.has_forward = True
        else:
            failed = keep_unknown(reader, &message, field, tag)
    return failed or finish(reader, &message, mark, &block.unknown)


cdef int read_version(Reader* reader, pc_cursor message) noexcept nogil:
    cdef size_t mark = reader.unknown.size
    cdef const uint8_t* field
    cdef uint64_t tag
    reader.program.has_version = True
    while cursor_left(&message):
        field = message.at
        tag = cursor_varint(&message)
        if tag == VERSION_NUMBER:
            reader.program.version = cursor_varint(&message)
            reader.program.has_version_number = True
        elif keep_unknown(reader, &message, field, tag):
            return -1
    return finish(reader, &message, mark, &reader.program.version_unknown)


cdef int reserve_for_file(pc_program* program, size_t size) noexcept nogil:
    """Saves most regrowth. The rest of a large file is mostly repeated call stacks, which take no room."""
    size = min(size, <size_t>1 << 18)
    return (
        table_reserve(program, TABLE_ENTRIES, size // 24)
        or table_reserve(program, TABLE_WORDS, size // 16)
        or table_reserve(program, TABLE_TEXT, size // 8)
    )


cdef pc_read_result program_read(pc_program* program, const char* data, size_t size, size_t* where) noexcept nogil:
    cdef pc_cursor message = cursor_over(data, size)
    cdef Reader reader
    cdef const uint8_t* field
    cdef uint64_t tag
    memset(&reader, 0, sizeof(reader))
    reader.program = program
    cdef int failed = program_init(program) or reserve_for_file(program, size)
    while cursor_left(&message) and not failed:
        field = message.at
        tag = cursor_varint(&message)
        if tag == PROGRAM_BLOCK:
            failed = read_block(&reader, cursor_bytes(&message))
        elif tag == PROGRAM_VERSION:
            failed = read_version(&reader, cursor_bytes(&message))
        else:
            failed = keep_unknown(&reader, &message, field, tag)
    failed = failed or finish(&reader, &message, 0, &program.unknown)
    mem_free(reader.unknown.data)
    program_mark_tidy(program)
    if reader.damage != NULL:
        where[0] = <const char*>reader.damage - data
        return READ_DAMAGED
    return READ_NO_MEMORY if failed else READ_OK
