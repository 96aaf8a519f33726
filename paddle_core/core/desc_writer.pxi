# Part of desc_proto.pyx: the writer. Fields go out in number order, as Paddle writes them, and
# lists in their stored order. A failure to grow is noted in `out.failed`, and ends all writing.


cdef enum:
    LONGEST_VARINT = 10


cdef inline size_t encode_varint(char* target, uint64_t value) noexcept nogil:
    cdef size_t size = 0
    while value >= 0x80:
        target[size] = <char>(value | 0x80)
        value >>= 7
        size += 1
    target[size] = <char>value
    return size + 1


cdef inline void put_varint(pc_bytes* out, uint32_t tag, int64_t value) noexcept nogil:
    cdef char* at
    if bytes_reserve(out, 2 * LONGEST_VARINT):
        at = out.data + out.size
        at += encode_varint(at, tag)
        out.size = at + encode_varint(at, value) - out.data


cdef inline void put_number(pc_bytes* out, uint32_t tag, int64_t value) noexcept nogil:
    cdef int i
    if tag & 7 == WIRE_VARINT:
        put_varint(out, tag, value)
    elif bytes_reserve(out, 2 * LONGEST_VARINT):
        out.size += encode_varint(out.data + out.size, tag)
        for i in range(8):
            out.data[out.size + i] = <char>(<uint64_t>value >> (8 * i))
        out.size += 4 if tag & 7 == WIRE_FIXED32 else 8


cdef inline void put_unknown(pc_bytes* out, const pc_program* program, uint32_t name) noexcept nogil:
    if name:
        bytes_append(out, name_text(program, name), name_length(program, name))


cdef inline void put_name(pc_bytes* out, uint32_t tag, const pc_program* program, uint32_t name) noexcept nogil:
    put_varint(out, tag, name_length(program, name))
    put_unknown(out, program, name)


cdef inline size_t open_message(pc_bytes* out, uint32_t tag) noexcept nogil:
    """Leaves one byte for the length, which is enough for most messages."""
    put_varint(out, tag, 0)
    return out.size


cdef inline void close_message(pc_bytes* out, size_t start) noexcept nogil:
    cdef char[LONGEST_VARINT] prefix
    cdef size_t prefix_size, length = out.size - start
    if out.failed:
        return
    if length < 0x80:
        out.data[start - 1] = <char>length
    elif bytes_reserve(out, LONGEST_VARINT):
        prefix_size = encode_varint(prefix, length)
        memmove(out.data + start - 1 + prefix_size, out.data + start, length)
        memcpy(out.data + start - 1, prefix, prefix_size)
        out.size += prefix_size - 1


cdef void put_scalar(pc_bytes* out, uint32_t tag, const pc_program* program, const pc_scalar* scalar) noexcept nogil:
    cdef size_t inner, start = open_message(out, tag)
    put_varint(out, SCALAR_KIND, scalar.kind)
    if scalar.kind == SCALAR_COMPLEX:
        inner = open_message(out, scalar_tag(scalar.kind))
        put_number(out, COMPLEX_REAL, scalar.value)
        put_number(out, COMPLEX_IMAGINARY, scalar.imaginary)
        close_message(out, inner)
    elif scalar_tag(scalar.kind):
        put_number(out, scalar_tag(scalar.kind), scalar.value)
    put_unknown(out, program, scalar.unknown)
    close_message(out, start)


cdef void put_entry(pc_bytes* out, uint32_t tag, const pc_program* program, const pc_entry* entry) noexcept nogil:
    cdef const int64_t* items = word_at(program, entry.items.start)
    cdef uint32_t i, item_tag = SLOT_ARGUMENT
    cdef size_t start = open_message(out, tag)
    put_name(out, ENTRY_NAME, program, entry.name)
    if entry.role == ROLE_ATTR:
        put_varint(out, ENTRY_TYPE, entry.type)
        item_tag = value_tag(entry.type, tag == VAR_ATTR)
    if item_tag & 7 != WIRE_BYTES:
        for i in range(entry.items.count):
            put_number(out, item_tag, items[i])
    elif holds_scalars(entry.type):
        for i in range(entry.items.count // SCALAR_WORDS):
            put_scalar(out, item_tag, program, <const pc_scalar*>items + i)
    else:
        for i in range(entry.items.count):
            put_name(out, item_tag, program, items[i])
    put_unknown(out, program, entry.unknown)
    close_message(out, start)


cdef void put_entries(
    pc_bytes* out, uint32_t tag, const pc_program* program, const pc_node* node, int role
) noexcept nogil:
    cdef const pc_entry* entries = entry_at(program, node.entries.start)
    cdef uint32_t i
    for i in range(node.entries.count):
        if entries[i].role == role:
            put_entry(out, tag, program, entries + i)


cdef inline void put_flag(pc_bytes* out, const pc_node* node, int flag) noexcept nogil:
    if node.flags_present >> flag & 1:
        put_varint(out, flag << 3, node_flag(node, flag))


cdef void put_op(pc_bytes* out, const pc_program* program, int32_t row) noexcept nogil:
    cdef const pc_node* op = &op_at(program, row).node
    put_entries(out, OP_INPUT, program, op, ROLE_INPUT)
    put_entries(out, OP_OUTPUT, program, op, ROLE_OUTPUT)
    put_name(out, OP_TYPE, program, op.name)
    put_entries(out, OP_ATTR, program, op, ROLE_ATTR)
    put_flag(out, op, FLAG_IS_TARGET)
    put_unknown(out, program, op.unknown)


cdef void put_description(
    pc_bytes* out, uint32_t tag, const pc_program* program, const pc_tensor_desc* tensor
) noexcept nogil:
    cdef size_t inner = 0, start = open_message(out, tag)
    cdef uint32_t i
    if field_has_lod(tensor.field):
        inner = open_message(out, LOD_TENSOR)
    put_varint(out, TENSOR_DTYPE, tensor.dtype)
    for i in range(tensor.dims.count):
        put_varint(out, TENSOR_DIM, word_at(program, tensor.dims.start)[i])
    put_unknown(out, program, tensor.unknown)
    if field_has_lod(tensor.field):
        close_message(out, inner)
        if tensor.has_lod_level:
            put_varint(out, LOD_LEVEL, tensor.lod_level)
        put_unknown(out, program, tensor.outer_unknown)
    close_message(out, start)


cdef void put_var_type(pc_bytes* out, const pc_program* program, int32_t row) noexcept nogil:
    cdef const pc_var_desc* var = var_at(program, row)
    cdef const pc_tensor_desc* tensors = tensor_at(program, var.tensors.start)
    cdef pc_tensor_desc default = pc_tensor_desc(type_field(var.type), PC_FP32, 0, False, pc_span(0, 0), 0, 0)
    cdef size_t start
    cdef uint32_t i
    put_varint(out, TYPE_KIND, var.type)
    if not var.type_is_stored and default.field not in (0, FIELD_READER) and var_tensor(program, row, 0) == NULL:
        put_description(out, default.field << 3 | WIRE_BYTES, program, &default)  # or Paddle would read BOOL
    for i in range(var.tensors.count):
        if tensors[i].field != FIELD_READER:
            put_description(out, tensors[i].field << 3 | WIRE_BYTES, program, tensors + i)
    if var.has_reader:
        start = open_message(out, FIELD_READER << 3 | WIRE_BYTES)
        for i in range(var.tensors.count):
            if tensors[i].field == FIELD_READER:
                put_description(out, READER_TENSOR, program, tensors + i)
        put_unknown(out, program, var.reader_unknown)
        close_message(out, start)
    put_unknown(out, program, var.type_unknown)


cdef void put_var(pc_bytes* out, const pc_program* program, int32_t row) noexcept nogil:
    cdef const pc_node* var = &var_at(program, row).node
    cdef int flag
    put_name(out, VAR_NAME, program, var.name)
    cdef size_t start = open_message(out, VAR_TYPE)
    put_var_type(out, program, row)
    close_message(out, start)
    for flag in range(<int>FLAG_PERSISTABLE, <int>FLAG_STOP_GRADIENT + 1):
        put_flag(out, var, flag)
    put_entries(out, VAR_ATTR, program, var, ROLE_ATTR)
    put_unknown(out, program, var.unknown)


cdef void put_block(pc_bytes* out, const pc_program* program, int32_t row) noexcept nogil:
    cdef const pc_block_desc* block = block_at(program, row)
    cdef int32_t var = block.first_var
    cdef uint32_t position
    cdef size_t start
    put_varint(out, BLOCK_INDEX, block.stored_index)
    put_varint(out, BLOCK_PARENT, block.parent)
    while var != NO_INDEX:
        start = open_message(out, BLOCK_VAR)
        put_var(out, program, var)
        close_message(out, start)
        var = var_at(program, var).next
    for position in range(block.ops.count):
        start = open_message(out, BLOCK_OP)
        put_op(out, program, block_op(program, row, position))
        close_message(out, start)
    if block.has_forward:
        put_varint(out, BLOCK_FORWARD, block.forward)
    put_unknown(out, program, block.unknown)


cdef size_t size_before_version(pc_cursor fields) noexcept nogil:
    """Old files have fields 2 and 3, which belong before the version."""
    cdef const uint8_t* first = fields.at
    cdef size_t size = 0
    cdef uint64_t tag
    while cursor_left(&fields):
        tag = cursor_varint(&fields)
        if tag > PROGRAM_VERSION:
            break
        cursor_skip(&fields, tag)
        size = fields.at - first
    return size


cdef void put_program(pc_bytes* out, const pc_program* program) noexcept nogil:
    cdef const char* unknown = name_text(program, program.unknown)
    cdef size_t start, unknown_size = name_length(program, program.unknown)
    cdef size_t early = size_before_version(cursor_over(unknown, unknown_size))
    cdef uint32_t row
    bytes_reserve(out, 32 * <size_t>row_count(program, TABLE_ENTRIES) + 2 * <size_t>row_count(program, TABLE_TEXT))
    for row in range(row_count(program, TABLE_BLOCKS)):
        start = open_message(out, PROGRAM_BLOCK)
        put_block(out, program, row)
        close_message(out, start)
    bytes_append(out, unknown, early)
    if program.has_version:
        start = open_message(out, PROGRAM_VERSION)
        if program.has_version_number:
            put_varint(out, VERSION_NUMBER, program.version)
        put_unknown(out, program, program.version_unknown)
        close_message(out, start)
    bytes_append(out, unknown + early, unknown_size - early)


cdef pc_bytes desc_write(const pc_program* program, pc_message message, int32_t row) noexcept nogil:
    cdef pc_bytes out = pc_bytes(NULL, 0, 0, False)
    if message == MESSAGE_PROGRAM:
        put_program(&out, program)
    elif message == MESSAGE_BLOCK:
        put_block(&out, program, row)
    elif message == MESSAGE_VAR:
        put_var(&out, program, row)
    else:
        put_op(&out, program, row)
    return out
