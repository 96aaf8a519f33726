# cython: boundscheck=False, wraparound=False
"""Reading and editing the blocks, variables and ops of a program."""
from cpython.bytes cimport PyBytes_AsString
from libc.stdint cimport int32_t, int64_t, uint32_t
from libc.string cimport memcmp, memcpy, memmove, memset, strlen

from paddle_core.core.desc_store cimport name_find, name_intern, name_link, name_unlink, span_extend, table_add
from paddle_core.core.desc_structs cimport *
from paddle_core.core.memory cimport mem_alloc, mem_free
from paddle_core.core.structs cimport (
    PC_ALREADY_EXISTS,
    PC_DENSE_TENSOR,
    PC_DENSE_TENSOR_ARRAY,
    PC_FP32,
    PC_INVALID_ARGUMENT,
    PC_OUT_OF_MEMORY,
    PC_PRECONDITION,
    PC_READER,
    PC_SELECTED_ROWS,
    pc_error,
    pc_fail,
)

from paddle_core.core.vartype import VarType


cdef enum:
    MOST_VISIBLE_BLOCKS = 512  # a chain of parents and one of forward blocks, at the highest depth limit
    TYPE_COUNT = 64

ctypedef const char* c_string

cdef pc_tensor_desc DEFAULT_TENSOR = pc_tensor_desc(0, PC_FP32, 0, False, pc_span(0, 0), 0, 0)

# Attributes of type STRINGS whose strings are variable names.
cdef c_string[7] NAME_LISTS = [
    b"op_role_var", b"skip_eager_deletion_vars", b"original_output_grad", b"states", b"ex_states", b"x_names",
    b"out_names",
]
NAME_LIST_ATTRS = tuple([name.decode() for name in NAME_LISTS])

cdef c_string[TYPE_COUNT] TYPE_NAMES
cdef int32_t[TYPE_COUNT] TYPE_FIELDS
cdef dict type_names = {int(member): member.name.encode() for member in VarType}  # owns the text of TYPE_NAMES
cdef int number
for number in type_names:
    TYPE_NAMES[number] = PyBytes_AsString(type_names[number])
TYPE_FIELDS[<int>PC_DENSE_TENSOR] = FIELD_DENSE_TENSOR
TYPE_FIELDS[<int>PC_SELECTED_ROWS] = FIELD_SELECTED_ROWS
TYPE_FIELDS[<int>PC_DENSE_TENSOR_ARRAY] = FIELD_TENSOR_ARRAY
TYPE_FIELDS[<int>PC_READER] = FIELD_READER
TYPE_FIELDS[VarType.STRINGS] = FIELD_STRINGS
TYPE_FIELDS[VarType.VOCAB] = FIELD_VOCAB
TYPE_FIELDS[VarType.SPARSE_COO] = FIELD_SPARSE_COO


cdef int32_t program_append_block(pc_program* program, int32_t parent) noexcept nogil:
    cdef int32_t row = table_add(program, TABLE_BLOCKS, 1)
    if row < 0:
        return -1
    cdef pc_block_desc* block = block_at(program, row)
    memset(block, 0, sizeof(pc_block_desc))
    block.stored_index = row
    block.parent = parent
    block.forward = block.first_var = block.last_var = NO_INDEX
    return row


cdef inline void start_node(pc_program* program, pc_node* node, int32_t block) noexcept nogil:
    program.last_serial += 1
    node.serial = node.original_id = program.last_serial
    node.block = block


cdef int32_t block_insert_op(pc_program* program, int32_t block, uint32_t position) noexcept nogil:
    cdef pc_block_desc* owner = block_at(program, block)
    cdef size_t capacity = 2 * <size_t>owner.ops.count + 4
    cdef int64_t start
    if owner.ops.count == owner.op_capacity:
        start = table_add(program, TABLE_WORDS, capacity)
        if start < 0:
            return -1
        memcpy(word_at(program, start), word_at(program, owner.ops.start), owner.ops.count * sizeof(int64_t))
        owner.ops.start, owner.op_capacity = start, capacity
    cdef int32_t row = program.free_op
    if row == NO_INDEX:
        row = table_add(program, TABLE_OPS, 1)
        if row < 0:
            return -1
    else:
        program.free_op = op_at(program, row).node.block
    memset(op_at(program, row), 0, sizeof(pc_op_desc))
    start_node(program, &op_at(program, row).node, block)
    cdef int64_t* place = word_at(program, owner.ops.start + position)
    memmove(place + 1, place, (owner.ops.count - position) * sizeof(int64_t))
    place[0] = row
    owner.ops.count += 1
    return row


cdef void block_remove_ops(pc_program* program, int32_t block, uint32_t start, uint32_t end) noexcept nogil:
    cdef pc_block_desc* owner = block_at(program, block)
    cdef int64_t* rows = word_at(program, owner.ops.start)
    cdef uint32_t position
    for position in range(start, end):
        op_at(program, rows[position]).node.serial = 0
        op_at(program, rows[position]).node.block = program.free_op
        program.free_op = rows[position]
    memmove(rows + start, rows + end, (owner.ops.count - end) * sizeof(int64_t))
    owner.ops.count -= end - start


cdef int32_t block_add_var(pc_program* program, int32_t block, uint32_t name) noexcept nogil:
    cdef pc_block_desc* owner = block_at(program, block)
    cdef int32_t row = program.free_var
    if row == NO_INDEX:
        row = table_add(program, TABLE_VARS, 1)
        if row < 0:
            return -1
    else:
        program.free_var = var_at(program, row).node.block
    cdef pc_var_desc* var = var_at(program, row)
    memset(var, 0, sizeof(pc_var_desc))
    start_node(program, &var.node, block)
    var.node.name = name
    var.type = PC_DENSE_TENSOR
    var.previous, var.next = owner.last_var, NO_INDEX
    if owner.last_var == NO_INDEX:
        owner.first_var = row
    else:
        var_at(program, owner.last_var).next = row
    owner.last_var = row
    owner.var_count += 1
    name_link(program, row)
    return row


cdef void block_remove_var(pc_program* program, int32_t var) noexcept nogil:
    cdef pc_var_desc* removed = var_at(program, var)
    cdef pc_block_desc* owner = block_at(program, removed.node.block)
    name_unlink(program, var)
    if removed.previous == NO_INDEX:
        owner.first_var = removed.next
    else:
        var_at(program, removed.previous).next = removed.next
    if removed.next == NO_INDEX:
        owner.last_var = removed.previous
    else:
        var_at(program, removed.next).previous = removed.previous
    owner.var_count -= 1
    removed.node.serial = 0
    removed.node.block = program.free_var
    program.free_var = var


cdef int32_t block_find_var(const pc_program* program, int32_t block, int64_t name) noexcept nogil:
    cdef int32_t var = NO_INDEX if name < 0 else name_at(program, name).first_var
    while var != NO_INDEX and var_at(program, var).node.block != block:
        var = var_at(program, var).next_of_name
    return var


cdef inline int enqueue(const pc_program* program, int32_t* queue, int count, int32_t block) noexcept nogil:
    cdef int i
    if count == MOST_VISIBLE_BLOCKS or not is_block(program, block):
        return count
    for i in range(count):
        if queue[i] == block:
            return count
    queue[count] = block
    return count + 1


cdef int32_t block_find_var_recursive(const pc_program* program, int32_t block, int64_t name) noexcept nogil:
    cdef int32_t[MOST_VISIBLE_BLOCKS] queue
    cdef int visited = 0, count = 1
    cdef int32_t var = NO_INDEX
    queue[0] = block
    while var == NO_INDEX and visited < count:
        var = block_find_var(program, queue[visited], name)
        count = enqueue(program, queue, count, block_at(program, queue[visited]).parent)
        count = enqueue(program, queue, count, block_at(program, queue[visited]).forward)
        visited += 1
    return var


cdef pc_entry* node_find(const pc_program* program, const pc_node* node, int role, int64_t name) noexcept nogil:
    cdef pc_entry* entries = entry_at(program, node.entries.start)
    cdef int64_t i
    for i in range(<int64_t>node.entries.count - 1, -1, -1):
        if entries[i].name == name and entries[i].role == role:
            return entries + i
    return NULL


cdef int node_set(pc_program* program, pc_node* node, int role, uint32_t name, int type, pc_span items) noexcept nogil:
    cdef pc_entry* entry = node_find(program, node, role, name)
    cdef int64_t row
    if entry == NULL:
        row = span_extend(program, TABLE_ENTRIES, &node.entries)
        if row < 0:
            return -1
        entry = entry_at(program, row)
    entry[0] = pc_entry(name, role, type, 0, items)
    return 0


cdef void node_remove(pc_program* program, pc_node* node, int role, int64_t name) noexcept nogil:
    cdef pc_entry* entries = entry_at(program, node.entries.start)
    cdef uint32_t i, kept = 0
    for i in range(node.entries.count):
        if entries[i].name != name or entries[i].role != role:
            entries[kept] = entries[i]
            kept += 1
    node.entries.count = kept


cdef bint names_variables(const pc_program* program, const pc_entry* entry) noexcept nogil:
    cdef const char* attribute
    if entry.type == ATTR_STRINGS:
        for attribute in NAME_LISTS:
            if name_find(program, attribute, strlen(attribute)) == entry.name:
                return True
    return entry.type in (ATTR_VAR, ATTR_VARS)


cdef void op_rename(pc_program* program, pc_node* op, int roles, int64_t old, uint32_t new) noexcept nogil:
    cdef const pc_entry* entry
    cdef int64_t* items
    cdef uint32_t row, i
    for row in range(op.entries.start, op.entries.start + op.entries.count):
        entry = entry_at(program, row)
        if entry.role & roles and holds_names(entry.type):
            items = word_at(program, entry.items.start)
            for i in range(entry.items.count):
                if items[i] == old and names_variables(program, entry):
                    items[i] = new


cdef int check_name_is_free(const pc_program* program, int32_t var, uint32_t name, bint in_ops,
                            pc_error* error) noexcept nogil:
    cdef uint32_t block, old = var_at(program, var).node.name
    cdef int32_t rival = block_find_var(program, var_at(program, var).node.block, name)
    for block in range(row_count(program, TABLE_BLOCKS) if in_ops else 0):
        if rival == NO_INDEX and block_find_var_recursive(program, block, old) == var:
            rival = block_find_var_recursive(program, block, name)
    if rival == NO_INDEX:
        return 0
    return pc_fail(
        error, PC_ALREADY_EXISTS, "cannot rename '%.*s': block %d already has a variable named '%.*s'",
        <int>min(name_length(program, old), 200u), name_text(program, old), var_at(program, rival).node.block,
        <int>min(name_length(program, name), 200u), name_text(program, name),
    )


cdef void give_name(pc_program* program, int32_t var, uint32_t name, bint in_ops) noexcept nogil:
    cdef uint32_t block, position, old = var_at(program, var).node.name
    for block in range(row_count(program, TABLE_BLOCKS) if in_ops and name != old else 0):
        if block_find_var_recursive(program, block, old) == var:
            for position in range(block_at(program, block).ops.count):
                op_rename(
                    program, &op_at(program, block_op(program, block, position)).node,
                    ROLE_INPUT | ROLE_OUTPUT | ROLE_ATTR, old, name,
                )
    name_unlink(program, var)
    var_at(program, var).node.name = name
    name_link(program, var)


cdef inline bint is_gradient_block(const pc_program* program, uint32_t block) noexcept nogil:
    return block_at(program, block).has_forward and block_at(program, block).forward >= 0


cdef void rename_in_owner(pc_program* program, int32_t inner, int64_t old, uint32_t new) noexcept nogil:
    # The op that owns a gradient block lists, in an attribute, what the gradients are called inside it.
    cdef int32_t outer = block_at(program, inner).parent if is_gradient_block(program, inner) else NO_INDEX
    cdef const pc_entry* entry
    cdef pc_node* op
    cdef uint32_t position
    for position in range(block_at(program, outer).ops.count if is_block(program, outer) else 0):
        op = &op_at(program, block_op(program, outer, position)).node
        entry = node_find(program, op, ROLE_ATTR, name_find(program, "sub_block", 9))
        if entry != NULL and entry.type == ATTR_BLOCK and word_at(program, entry.items.start)[0] == inner:
            op_rename(program, op, ROLE_ATTR, old, new)


cdef int64_t gradient_name(pc_program* program, uint32_t name) noexcept nogil:
    cdef size_t length = name_length(program, name)
    cdef char* text = <char*>mem_alloc(length + 5, 1)
    if text == NULL:
        return -1
    memcpy(text, name_text(program, name), length)
    memcpy(text + length, <const char*>"@GRAD", 5)
    cdef int64_t interned = name_intern(program, text, length + 5)
    mem_free(text)
    return interned


cdef int rename_inner_gradients(pc_program* program, int32_t var, uint32_t name, pc_error* error) noexcept nogil:
    # A loop's or a branch's gradient op exports the gradient of `x` from its block's `x@GRAD`.
    cdef uint32_t block, index, count = 0, old = var_at(program, var).node.name
    cdef int64_t old_gradient = gradient_name(program, old), new_gradient = gradient_name(program, name)
    cdef int32_t* found = <int32_t*>mem_alloc(row_count(program, TABLE_BLOCKS), sizeof(int32_t))
    cdef int status = 0
    if found == NULL or old_gradient < 0 or new_gradient < 0:
        mem_free(found)
        return pc_fail(error, PC_OUT_OF_MEMORY, "out of memory: could not rename a variable")
    for block in range(1, row_count(program, TABLE_BLOCKS)):
        if is_gradient_block(program, block) and block_find_var_recursive(program, block, old) == var:
            found[count] = block_find_var_recursive(program, block, old_gradient)
            if found[count] != NO_INDEX:
                status = status or check_name_is_free(program, found[count], new_gradient, True, error)
                count += 1
    for index in range(0 if status else count):
        rename_in_owner(program, var_at(program, found[index]).node.block, old_gradient, new_gradient)
        give_name(program, found[index], new_gradient, True)
    mem_free(found)
    return status


cdef bint has_text_at(const pc_program* program, uint32_t name, size_t start, const char* text,
                      size_t length) noexcept nogil:
    return start + length <= name_length(program, name) and memcmp(name_text(program, name) + start, text, length) == 0


cdef bint needs_the_graph(const pc_program* program, int32_t var) noexcept nogil:
    # Whether it is a gradient that a gradient block sees, or Paddle has named the terms of its gradient after it.
    cdef uint32_t block, name = var_at(program, var).node.name
    cdef size_t start, length = name_length(program, name)
    cdef bint is_gradient = False, is_seen = False
    cdef int32_t other
    for start in range(length):
        is_gradient = is_gradient or has_text_at(program, name, start, "@GRAD", 5)
    for block in range(1, row_count(program, TABLE_BLOCKS)):
        if is_gradient_block(program, block) and block_find_var_recursive(program, block, name) != NO_INDEX:
            is_seen = True
    for block in range(row_count(program, TABLE_BLOCKS) if is_seen and not is_gradient else 0):
        other = block_at(program, block).first_var
        while other != NO_INDEX:
            if has_text_at(program, var_at(program, other).node.name, length, "@GRAD@RENAME@", 13) and has_text_at(
                program, var_at(program, other).node.name, 0, name_text(program, name), length
            ):
                return True
            other = var_at(program, other).next
    return is_seen and is_gradient


cdef int var_rename(pc_program* program, int32_t var, uint32_t name, bint in_ops, pc_error* error) noexcept nogil:
    if name == var_at(program, var).node.name:
        return 0
    if name == name_find(program, "@EMPTY@", 7):
        return pc_fail(error, PC_INVALID_ARGUMENT, "a variable cannot be named '@EMPTY@', which stands for none")
    if check_name_is_free(program, var, name, in_ops, error):
        return -1
    if in_ops and row_count(program, TABLE_BLOCKS) > 1:
        if needs_the_graph(program, var):
            return pc_fail(error, PC_PRECONDITION, "the gradient of a loop or a branch may find this variable by its "
                                                   "name, so only Block.rename_var or Model.rename can rename it")
        if rename_inner_gradients(program, var, name, error):
            return -1
    give_name(program, var, name, in_ops)
    return 0


cdef int32_t type_field(int32_t type) noexcept nogil:
    return TYPE_FIELDS[type] if 0 <= type < TYPE_COUNT else 0


cdef pc_tensor_desc* var_tensor(const pc_program* program, int32_t var, uint32_t nth) noexcept nogil:
    cdef pc_span tensors = var_at(program, var).tensors
    cdef int32_t field = type_field(var_at(program, var).type)
    cdef uint32_t row
    for row in range(tensors.start, tensors.start + tensors.count):
        if tensor_at(program, row).field == field:
            if nth == 0:
                return tensor_at(program, row)
            nth -= 1
    return NULL


cdef pc_tensor_desc* var_add_tensor(pc_program* program, int32_t var, int32_t field) noexcept nogil:
    cdef int64_t row = span_extend(program, TABLE_TENSORS, &var_at(program, var).tensors)
    if row < 0:
        return NULL
    tensor_at(program, row)[0] = DEFAULT_TENSOR
    tensor_at(program, row).field = field
    return tensor_at(program, row)


cdef int var_lacks(const pc_program* program, int32_t var, const char* what, pc_error* error) noexcept nogil:
    cdef uint32_t name = var_at(program, var).node.name
    cdef int32_t type = var_at(program, var).type
    cdef const char* type_name = TYPE_NAMES[type] if 0 <= type < TYPE_COUNT else NULL
    if type_name == NULL:
        type_name = "unknown"
    return pc_fail(
        error, PC_PRECONDITION, "variable '%.*s' is of type %s, which has no %s",
        <int>min(name_length(program, name), 200u), name_text(program, name), type_name, what,
    )


cdef const pc_tensor_desc* var_read_tensor(
    const pc_program* program, int32_t var, const char* what, bint needs_lod, pc_error* error
) noexcept nogil:
    cdef int32_t field = type_field(var_at(program, var).type)
    if field == 0 or field == FIELD_READER or (needs_lod and not field_has_lod(field)):
        var_lacks(program, var, what, error)
        return NULL
    cdef const pc_tensor_desc* tensor = var_tensor(program, var, 0)
    if tensor == NULL:
        return &DEFAULT_TENSOR
    return tensor


cdef pc_tensor_desc* var_edit_tensor(
    pc_program* program, int32_t var, const char* what, bint needs_lod, pc_error* error
) noexcept nogil:
    cdef pc_tensor_desc* tensor = <pc_tensor_desc*>var_read_tensor(program, var, what, needs_lod, error)
    if tensor == &DEFAULT_TENSOR:
        tensor = var_add_tensor(program, var, type_field(var_at(program, var).type))
        if tensor == NULL:
            pc_fail(error, PC_OUT_OF_MEMORY, "out of memory while editing a program")
    return tensor


cdef int tensor_set_dims(pc_program* program, pc_tensor_desc* tensor, const int64_t* dims, size_t rank) noexcept nogil:
    cdef int64_t start = tensor.dims.start
    if rank > tensor.dims.count:
        start = table_add(program, TABLE_WORDS, rank)
        if start < 0:
            return -1
    if rank:
        memcpy(word_at(program, start), dims, rank * sizeof(int64_t))
    tensor.dims = pc_span(start, rank)
    return 0


cdef int reader_resize(pc_program* program, int32_t var, uint32_t count) noexcept nogil:
    cdef pc_span* tensors = &var_at(program, var).tensors
    cdef uint32_t row, kept = 0, readers = 0
    for row in range(tensors.start, tensors.start + tensors.count):
        readers += tensor_at(program, row).field == FIELD_READER
        if tensor_at(program, row).field != FIELD_READER or readers <= count:
            tensor_at(program, tensors.start + kept)[0] = tensor_at(program, row)[0]
            kept += 1
    tensors.count = kept
    while readers < count:
        if var_add_tensor(program, var, FIELD_READER) == NULL:
            tensors.count = kept
            return -1
        readers += 1
    var_at(program, var).has_reader = True
    return 0
