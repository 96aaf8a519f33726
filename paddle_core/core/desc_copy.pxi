# Part of desc_store.pyx: copies of single descs, and the garbage collection that is built on them.
# The helpers turn a value that refers to `source` into one that refers to `program`, in place.


cdef int copy_name(pc_program* program, const pc_program* source, uint32_t* name) noexcept nogil:
    cdef int64_t copy = name_intern(program, name_text(source, name[0]), name_length(source, name[0]))
    name[0] = copy
    return -1 if copy < 0 else 0


cdef int copy_rows(pc_program* program, const pc_program* source, pc_table_id table, pc_span* span) noexcept nogil:
    cdef size_t size = ROW_SIZE[<int>table]
    cdef int64_t start = table_add(program, table, span.count)
    if start < 0:
        return -1
    memcpy(
        <char*>program.tables[<int>table].rows + start * size,
        <char*>source.tables[<int>table].rows + span.start * size,
        span.count * size,
    )
    span.start = start
    return 0


cdef int copy_entry(pc_program* program, const pc_program* source, pc_entry* entry) noexcept nogil:
    cdef uint32_t i, name
    if copy_name(program, source, &entry.name) or copy_name(program, source, &entry.unknown):
        return -1
    if copy_rows(program, source, TABLE_WORDS, &entry.items):
        return -1
    for i in range(entry.items.count):
        if holds_names(entry.type) or (holds_scalars(entry.type) and i % SCALAR_WORDS == SCALAR_WORDS - 1):
            name = word_at(program, entry.items.start)[i]
            if copy_name(program, source, &name):
                return -1
            word_at(program, entry.items.start)[i] = name
    return 0


cdef int copy_op(pc_program* program, pc_node* op, const pc_program* source, const pc_node* original) noexcept nogil:
    cdef pc_node copy = original[0]
    cdef uint32_t i
    if copy_name(program, source, &copy.name) or copy_name(program, source, &copy.unknown):
        return -1
    if copy_rows(program, source, TABLE_ENTRIES, &copy.entries):
        return -1
    for i in range(copy.entries.count):
        if copy_entry(program, source, entry_at(program, copy.entries.start + i)):
            return -1
    copy.serial, copy.block = op.serial, op.block
    op[0] = copy
    return 0


cdef int copy_var(pc_program* program, int32_t var, const pc_program* source, int32_t original) noexcept nogil:
    cdef pc_var_desc* target = var_at(program, var)
    cdef pc_var_desc copy = var_at(source, original)[0]
    cdef pc_tensor_desc* tensor
    cdef uint32_t i
    copy.node = target.node
    if copy_op(program, &copy.node, source, &var_at(source, original).node):
        return -1
    if copy_name(program, source, &copy.type_unknown) or copy_name(program, source, &copy.reader_unknown):
        return -1
    if copy_rows(program, source, TABLE_TENSORS, &copy.tensors):
        return -1
    for i in range(copy.tensors.count):
        tensor = tensor_at(program, copy.tensors.start + i)
        if copy_name(program, source, &tensor.unknown) or copy_name(program, source, &tensor.outer_unknown):
            return -1
        if copy_rows(program, source, TABLE_WORDS, &tensor.dims):
            return -1
    copy.node.name = target.node.name
    copy.previous, copy.next, copy.next_of_name = target.previous, target.next, target.next_of_name
    target[0] = copy
    return 0


cdef int copy_header(pc_program* program, const pc_program* source) noexcept nogil:
    cdef uint32_t unknown = source.unknown, version_unknown = source.version_unknown
    if copy_name(program, source, &unknown) or copy_name(program, source, &version_unknown):
        return -1
    program.unknown, program.version_unknown = unknown, version_unknown
    program.version = source.version
    program.has_version, program.has_version_number = source.has_version, source.has_version_number
    return 0


cdef int init_tidy_copy(pc_program* program, const pc_program* source) noexcept nogil:
    """The same rows of blocks, variables and ops, with only the rest that they still refer to."""
    cdef uint32_t row
    cdef int table
    cdef pc_block_desc* block
    if program_init(program) or copy_header(program, source):
        return -1
    for table in range(<int>TABLE_BLOCKS, <int>TABLE_OPS + 1):
        if copy_table(program, source, table):
            return -1
    for row in range(row_count(program, TABLE_BLOCKS)):
        block = block_at(program, row)
        block.op_capacity = block.ops.count
        if copy_name(program, source, &block.unknown) or copy_rows(program, source, TABLE_WORDS, &block.ops):
            return -1
    for row in range(row_count(program, TABLE_VARS)):
        if var_at(program, row).node.serial:
            if copy_name(program, source, &var_at(program, row).node.name) or copy_var(program, row, source, row):
                return -1
            name_link(program, row)
    for row in range(row_count(program, TABLE_OPS)):
        if op_at(program, row).node.serial:
            if copy_op(program, &op_at(program, row).node, source, &op_at(source, row).node):
                return -1
    program.free_var, program.free_op = source.free_var, source.free_op
    program.last_serial, program.revision = source.last_serial, source.revision
    return 0


cdef uint64_t used_bytes(const pc_program* program) noexcept nogil:
    cdef uint64_t total = 0
    cdef int table
    for table in range(<int>TABLE_COUNT):
        total += program.tables[table].count * ROW_SIZE[table]
    return total


cdef void program_mark_tidy(pc_program* program) noexcept nogil:
    program.tidy_bytes = used_bytes(program)


cdef void program_begin_edit(pc_program* program) noexcept nogil:
    cdef pc_program tidy
    program.revision += 1
    if used_bytes(program) <= 2 * program.tidy_bytes + GARBAGE_ALLOWANCE:
        return
    if init_tidy_copy(&tidy, program):
        program_clear(&tidy)  # the edit may well fit without a collection
    else:
        program_clear(program)
        program[0] = tidy
    program_mark_tidy(program)
