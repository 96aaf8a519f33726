# Part of api.pyx: programs. A public pc_program* is the ProgramDesc object itself.
from libc.stdint cimport uint32_t

from paddle_core.core cimport desc_edit as edits, desc_store as store, desc_structs as rows
from paddle_core.core.structs cimport PC_NOT_FOUND


cdef void* _pc_desc_in(PyObject* desc) noexcept nogil:
    # A NodeDesc's fields are those of a pc_var_desc, which a test checks.
    return <char*>&(<descs.NodeDesc>desc).row - sizeof(void*)


cdef inline rows.pc_program* tables(pc_program* program) noexcept nogil:
    return &(<descs.ProgramDesc>program).program


cdef inline pc_text text_of(pc_program* program, size_t name) noexcept nogil:
    return pc_text(rows.name_text(tables(program), name), rows.name_length(tables(program), name))


cdef rows.pc_block_desc* block_of(pc_program* program, int block) noexcept nogil:
    if require(program, "the program"):
        return NULL
    if not rows.is_block(tables(program), block):
        pc_fail(&failure, PC_OUT_OF_RANGE, "the program has no block %d", block)
        return NULL
    return rows.block_at(tables(program), block)


cdef rows.pc_node* node_of(pc_program* program, bint is_var, int32_t row, uint64_t serial) noexcept nogil:
    cdef rows.pc_node* node
    if serial == 0 or program == NULL:
        pc_fail(&failure, PC_PRECONDITION, "this desc was never initialised")
        return NULL
    if <uint32_t>row < rows.row_count(tables(program), rows.TABLE_VARS if is_var else rows.TABLE_OPS):
        node = &rows.var_at(tables(program), row).node if is_var else &rows.op_at(tables(program), row).node
        if node.serial == serial:
            return node
    pc_fail(&failure, PC_PRECONDITION, "this variable or op was removed from its program")
    return NULL


cdef rows.pc_var_desc* read_var(const pc_var_desc* var) noexcept nogil:
    return NULL if require(var, "the desc") else <rows.pc_var_desc*>node_of(var.program, True, var.row, var.serial)


cdef rows.pc_var_desc* edit_var(const pc_var_desc* var) noexcept nogil:
    if read_var(var) == NULL:
        return NULL
    store.program_begin_edit(tables(var.program))
    return read_var(var)


cdef rows.pc_node* read_op(const pc_op_desc* op) noexcept nogil:
    return NULL if require(op, "the desc") else node_of(op.program, False, op.row, op.serial)


cdef inline pc_var_desc var_handle(pc_program* program, int32_t row) noexcept nogil:
    return pc_var_desc(program, row, True, rows.var_at(tables(program), row).node.serial)


cdef int64_t begin_edit_with_name(pc_program* program, const char* name, size_t length) noexcept nogil:
    # Through a copy, because the name may lie in the program, which an edit can move.
    cdef int64_t interned = PC_FAILED
    cdef char* copy = <char*>mem_alloc(length, 1)
    if copy != NULL:
        memcpy(copy, name, length)
        store.program_begin_edit(tables(program))
        interned = store.name_intern(tables(program), copy, length)
        mem_free(copy)
    return out_of_memory() if interned < 0 else interned


cdef int pc_program_block_count(pc_program* program) noexcept nogil:
    return require(program, "the program") or <int>rows.row_count(tables(program), rows.TABLE_BLOCKS)


cdef int pc_block_parent(pc_program* program, int block, int* parent) noexcept nogil:
    cdef rows.pc_block_desc* found = block_of(program, block)
    if found == NULL or require(parent, "the result"):
        return PC_FAILED
    parent[0] = found.parent
    return 0


cdef int64_t pc_block_op_count(pc_program* program, int block) noexcept nogil:
    cdef rows.pc_block_desc* found = block_of(program, block)
    return PC_FAILED if found == NULL else <int64_t>found.ops.count


cdef int pc_block_op(pc_program* program, int block, int64_t index, pc_op_desc* op) noexcept nogil:
    cdef int64_t count = pc_block_op_count(program, block)
    if count < 0 or require(op, "the result"):
        return PC_FAILED
    if not 0 <= index < count:
        return pc_fail(&failure, PC_OUT_OF_RANGE, "block %d has no op %lld", block, <long long>index)
    cdef int32_t row = rows.block_op(tables(program), block, index)
    op[0] = pc_op_desc(program, row, False, rows.op_at(tables(program), row).node.serial)
    return 0


cdef int64_t pc_block_vars(pc_program* program, int block, pc_var_desc* variables, size_t capacity) noexcept nogil:
    cdef rows.pc_block_desc* found = block_of(program, block)
    cdef size_t index
    if found == NULL or require_array(variables, capacity, "the result"):
        return PC_FAILED
    cdef int32_t row = found.first_var
    for index in range(min(capacity, <size_t>found.var_count)):
        variables[index] = var_handle(program, row)
        row = rows.var_at(tables(program), row).next
    return found.var_count


cdef int pc_block_find_var(pc_program* program, int block, const char* name, size_t length,
                           pc_var_desc* var) noexcept nogil:
    if block_of(program, block) == NULL or require(name, "the name") or require(var, "the result"):
        return PC_FAILED
    cdef int64_t interned = store.name_find(tables(program), name, length)
    cdef int32_t row = edits.block_find_var_recursive(tables(program), block, interned)
    if row < 0:
        return pc_fail(&failure, PC_NOT_FOUND, "block %d sees no variable '%.*s'", block, <int>min(length, 200u), name)
    var[0] = var_handle(program, row)
    return 0


cdef int pc_block_var(pc_program* program, int block, const char* name, size_t length, pc_var_desc* var) noexcept nogil:
    if block_of(program, block) == NULL or require(name, "the name") or require(var, "the result"):
        return PC_FAILED
    cdef int64_t interned = store.name_find(tables(program), name, length)
    cdef int32_t row = edits.block_find_var(tables(program), block, interned)
    if row < 0:
        interned = begin_edit_with_name(program, name, length)
        row = PC_FAILED if interned < 0 else edits.block_add_var(tables(program), block, interned)
    if row < 0:
        return out_of_memory()
    var[0] = var_handle(program, row)
    return 0


cdef int pc_var_desc_name(const pc_var_desc* var, pc_text* name) noexcept nogil:
    cdef rows.pc_var_desc* found = read_var(var)
    if found == NULL or require(name, "the result"):
        return PC_FAILED
    name[0] = text_of(var.program, found.node.name)
    return 0


cdef int pc_var_desc_rename(const pc_var_desc* var, const char* name, size_t length) noexcept nogil:
    if read_var(var) == NULL or require(name, "the name"):
        return PC_FAILED
    cdef int64_t interned = begin_edit_with_name(var.program, name, length)
    return PC_FAILED if interned < 0 else edits.var_rename(tables(var.program), var.row, interned, True, &failure)


cdef int stored(int number, const char* what) noexcept nogil:
    # A file may hold any number, and a negative one would read as a failure with no message.
    return number if number >= 0 else pc_fail(&failure, PC_INVALID_ARGUMENT, "%s cannot be %d", what, number)


cdef int pc_var_desc_type(const pc_var_desc* var) noexcept nogil:
    cdef rows.pc_var_desc* found = read_var(var)
    return PC_FAILED if found == NULL else stored(found.type, "a type")


cdef int pc_var_desc_set_type(const pc_var_desc* var, int type) noexcept nogil:
    cdef rows.pc_var_desc* found = NULL if stored(type, "a type") < 0 else edit_var(var)
    if found == NULL:
        return PC_FAILED
    if found.type != type:
        found.type, found.type_is_stored = type, False
    return 0


cdef const rows.pc_tensor_desc* read_tensor(const pc_var_desc* var, const char* what, bint needs_lod) noexcept nogil:
    if read_var(var) == NULL:
        return NULL
    return edits.var_read_tensor(tables(var.program), var.row, what, needs_lod, &failure)


cdef rows.pc_tensor_desc* edit_tensor(const pc_var_desc* var, const char* what, bint needs_lod) noexcept nogil:
    if edit_var(var) == NULL:
        return NULL
    return edits.var_edit_tensor(tables(var.program), var.row, what, needs_lod, &failure)


cdef int pc_var_desc_dtype(const pc_var_desc* var) noexcept nogil:
    cdef const rows.pc_tensor_desc* tensor = read_tensor(var, "dtype", False)
    return PC_FAILED if tensor == NULL else stored(tensor.dtype, "a dtype")


cdef int pc_var_desc_set_dtype(const pc_var_desc* var, int dtype) noexcept nogil:
    cdef rows.pc_tensor_desc* tensor = NULL if check_dtype(dtype) else edit_tensor(var, "dtype", False)
    if tensor == NULL:
        return PC_FAILED
    tensor.dtype = dtype
    return 0


cdef int pc_var_desc_shape(const pc_var_desc* var, int64_t* dims, size_t capacity) noexcept nogil:
    cdef const rows.pc_tensor_desc* tensor = read_tensor(var, "shape", False)
    cdef size_t axis
    if tensor == NULL or require_array(dims, capacity, "the result"):
        return PC_FAILED
    for axis in range(min(capacity, <size_t>tensor.dims.count)):
        dims[axis] = rows.word_at(tables(var.program), tensor.dims.start)[axis]
    return tensor.dims.count


cdef int pc_var_desc_set_shape(const pc_var_desc* var, int rank, const int64_t* dims) noexcept nogil:
    cdef rows.pc_tensor_desc* tensor = NULL if check_dims(rank, dims) else edit_tensor(var, "shape", False)
    if tensor == NULL:
        return PC_FAILED
    return out_of_memory() if edits.tensor_set_dims(tables(var.program), tensor, dims, rank) < 0 else 0


cdef int pc_var_desc_lod_level(const pc_var_desc* var) noexcept nogil:
    cdef const rows.pc_tensor_desc* tensor = read_tensor(var, "lod_level", True)
    return PC_FAILED if tensor == NULL else stored(tensor.lod_level, "a lod_level")


cdef int pc_var_desc_set_lod_level(const pc_var_desc* var, int level) noexcept nogil:
    cdef rows.pc_tensor_desc* tensor = NULL if stored(level, "a lod_level") < 0 else edit_tensor(var, "lod_level", True)
    if tensor == NULL:
        return PC_FAILED
    tensor.lod_level, tensor.has_lod_level = level, True
    return 0


cdef int check_flag(int flag) noexcept nogil:
    if PC_PERSISTABLE <= flag <= PC_STOP_GRADIENT:
        return 0
    return pc_fail(&failure, PC_INVALID_ARGUMENT, "%d is not a pc_var_flag", flag)


cdef int pc_var_desc_flag(const pc_var_desc* var, int flag) noexcept nogil:
    cdef rows.pc_var_desc* found = NULL if check_flag(flag) else read_var(var)
    return PC_FAILED if found == NULL else <int>rows.node_flag(&found.node, flag)


cdef int pc_var_desc_set_flag(const pc_var_desc* var, int flag, int value) noexcept nogil:
    cdef rows.pc_var_desc* found = NULL if check_flag(flag) else edit_var(var)
    if found == NULL:
        return PC_FAILED
    rows.node_set_flag(&found.node, flag, value)
    return 0


cdef int pc_op_desc_type(const pc_op_desc* op, pc_text* type) noexcept nogil:
    cdef rows.pc_node* node = read_op(op)
    if node == NULL or require(type, "the result"):
        return PC_FAILED
    type[0] = text_of(op.program, node.name)
    return 0


cdef int64_t pc_op_desc_field_count(const pc_op_desc* op) noexcept nogil:
    cdef rows.pc_node* node = read_op(op)
    return PC_FAILED if node == NULL else <int64_t>node.entries.count


cdef int64_t pc_op_desc_find_field(const pc_op_desc* op, int role, const char* name, size_t length) noexcept nogil:
    cdef rows.pc_node* node = read_op(op)
    if node == NULL or require(name, "the name"):
        return PC_FAILED
    cdef rows.pc_program* program = tables(op.program)
    cdef rows.pc_entry* entry = edits.node_find(program, node, role, store.name_find(program, name, length))
    if entry == NULL:
        return pc_fail(&failure, PC_NOT_FOUND, "the op has no field '%.*s' in that role", <int>min(length, 200u), name)
    return entry - rows.entry_at(program, node.entries.start)


cdef rows.pc_entry* entry_of(const pc_op_desc* op, int64_t number) noexcept nogil:
    cdef rows.pc_node* node = read_op(op)
    if node == NULL:
        return NULL
    if not 0 <= number < node.entries.count:
        pc_fail(&failure, PC_OUT_OF_RANGE, "the op has no field %lld", <long long>number)
        return NULL
    return rows.entry_at(tables(op.program), node.entries.start + number)


cdef inline int words_per_item(const rows.pc_entry* entry) noexcept nogil:
    return rows.SCALAR_WORDS if rows.holds_scalars(entry.type) else 1


cdef inline int64_t item_count(const rows.pc_entry* entry) noexcept nogil:
    return entry.items.count // words_per_item(entry) if rows.holds_list(entry.type) else 1


cdef int pc_op_desc_field(const pc_op_desc* op, int64_t number, pc_field* field) noexcept nogil:
    cdef rows.pc_entry* entry = entry_of(op, number)
    if entry == NULL or require(field, "the result"):
        return PC_FAILED
    field.name = text_of(op.program, entry.name)
    field.role, field.type, field.count = entry.role, entry.type, item_count(entry)
    return 0


cdef void read_number(int32_t type, const int64_t* word, pc_item* item) noexcept nogil:
    cdef uint32_t bits = <uint32_t>word[0]
    cdef float single
    if rows.holds_scalars(type):
        read_number(rows.ATTR_LONG if word[0] < rows.SCALAR_FLOAT64 else rows.ATTR_FLOAT64, word + 1, item)
    elif type == rows.ATTR_FLOAT or type == rows.ATTR_FLOATS:
        memcpy(&single, &bits, sizeof(single))
        item.f = single
    elif type == rows.ATTR_FLOAT64 or type == rows.ATTR_FLOAT64S:
        memcpy(&item.f, word, sizeof(double))
    else:
        item.i = word[0] if type == rows.ATTR_LONG or type == rows.ATTR_LONGS else <int32_t>bits
        item.f = item.i


cdef int pc_op_desc_item(const pc_op_desc* op, int64_t number, int64_t index, pc_item* item) noexcept nogil:
    cdef rows.pc_entry* entry = entry_of(op, number)
    if entry == NULL or require(item, "the result"):
        return PC_FAILED
    if not 0 <= index < item_count(entry):
        return pc_fail(&failure, PC_OUT_OF_RANGE, "the field has no item %lld", <long long>index)
    memset(item, 0, sizeof(pc_item))
    cdef const int64_t* word = rows.word_at(tables(op.program), entry.items.start)
    if rows.holds_names(entry.type):  # a single value that the file left out is "" or 0
        item.text = text_of(op.program, word[index] if entry.items.count else 0)
    elif entry.items.count:
        read_number(entry.type, word + index * words_per_item(entry), item)
    return 0
