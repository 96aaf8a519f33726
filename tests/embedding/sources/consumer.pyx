"""Calls every function of the public API as another package would."""
from libc.stdint cimport int32_t, int64_t
from libc.string cimport strlen

from paddle_core.core cimport *


cdef int64_t ok(int64_t result) except -1:
    return pc_raise() if result < 0 else result


cdef str text(pc_text found):
    return found.data[:found.length].decode()


cdef tuple failure(bint failed):
    assert failed
    return pc_last_status(), pc_last_message().decode()


def lookup(Scope scope not None):
    cdef pc_scope* root = scope.ptr
    cdef pc_var* found
    with nogil:
        pc_scope_var(root, b"w", 1)
        found = pc_scope_find_var(pc_scope_new_scope(root), b"w", 1)
    return pc_var_to_object(found)


cdef int collect(void* names, const char* name, size_t length) noexcept with gil:
    (<list>names).append(name[:length].decode())
    return len(<list>names) == 3


def own_tree():
    """Builds a tree in C, and returns its one remaining child and the child's first three names."""
    cdef char generated[PC_GENERATED_NAME_SIZE]
    cdef pc_scope* kids[2]
    cdef pc_scope* root = pc_scope_create()
    cdef pc_scope* gone = pc_scope_new_scope(root)
    cdef pc_scope* kid = pc_scope_new_scope(root)
    cdef pc_var* outer = pc_scope_var(root, b"outer", 5)
    names = []
    pc_scope_new_scope(kid)
    ok(pc_scope_drop_kids(kid))
    ok(pc_scope_delete_scope(root, gone))
    assert pc_scope_kids(root, kids, 2) == 1 and kids[0] == kid and pc_scope_kids(kid, NULL, 0) == 0
    assert pc_scope_parent(kid) == root and pc_scope_parent(root) == NULL
    assert pc_scope_find_scope(kid, b"outer", 5) == root and pc_scope_find_scope_of(kid, outer) == root
    assert pc_scope_find_var_locally(kid, b"outer", 5) == NULL
    cdef pc_var* anonymous = pc_scope_new_var(kid, generated)
    ok(pc_scope_rename(kid, generated, strlen(generated), b"named", 5))
    assert pc_scope_find_var(kid, b"named", 5) == anonymous
    for name in b"a b c d".split():
        ok(pc_var_set_int(pc_scope_var(kid, name, 1), ord(name)))
    ok(pc_scope_rename_generated(kid, b"d", 1, generated))
    cdef pc_var* kept = pc_scope_acquire_var(kid, b"a", 1)
    ok(pc_scope_erase(kid, b"a", 1))
    ok(pc_var_assign(outer, kept))
    pc_var_release(kept)
    assert pc_scope_size(kid) == 4
    ok(pc_scope_visit_names(kid, collect, <void*>names))
    handle = pc_scope_to_object(kid)
    assert pc_scope_of(handle) == kid
    pc_scope_destroy(root)
    return handle, names


def scalars():
    cdef pc_var* var = pc_var_create()
    cdef int32_t whole = 0
    cdef float real = 0
    cdef char data[2]
    assert pc_var_type(var) == PC_EMPTY
    ok(pc_var_set_int(var, -3) or pc_var_get_int(var, &whole) or pc_var_clear(var))
    ok(pc_var_set_float(var, 0.5) or pc_var_get_float(var, &real) or pc_var_clear(var))
    ok(pc_var_set_bytes(var, <const char*>b"abc", 3))
    result = whole, real, pc_var_get_bytes(var, data, 2), data[:2], pc_var_type(var)
    pc_var_release(pc_var_retain(var))
    pc_var_release(var)
    return result


cdef tuple floats_of(pc_tensor* view):
    assert view.dtype == PC_FP32
    shape = [view.dims[axis] for axis in range(view.rank)]
    values = [(<float*>view.data)[index] for index in range(pc_tensor_numel(view))]
    pc_end_read(view)
    return shape, values


def read(Variable variable not None, meanwhile=lambda: None):
    cdef pc_tensor view
    ok(pc_var_begin_read(variable.ptr, &view))
    meanwhile()
    return floats_of(&view)


def read_items(variable):
    cdef pc_tensor view
    items = []
    for index in range(ok(pc_var_item_count(pc_var_of(variable)))):
        ok(pc_var_begin_read_item(pc_var_of(variable), index, &view))
        items.append(floats_of(&view))
    return items


def rows(Variable variable not None):
    cdef int64_t ids[8]
    cdef int64_t height
    return [ids[index] for index in range(ok(pc_var_rows(variable.ptr, ids, 8, &height)))], height


def fill(Variable variable not None):
    cdef int64_t[2] dims = [3, 1]
    cdef int64_t[2] counts = [2, 3]
    cdef int64_t[5] offsets = [0, 2, 0, 1, 3]
    cdef pc_tensor view
    ok(pc_var_begin_fill(variable.ptr, PC_FP32, 2, dims, &view))
    for index in range(3):
        (<float*>view.data)[index] = index
    pc_end_write(&view)
    ok(pc_var_set_lod(variable.ptr, 2, counts, offsets))


def write_first(Variable variable not None, float value):
    cdef pc_tensor view
    ok(pc_var_begin_write(variable.ptr, &view))
    (<float*>view.data)[0] = value
    pc_end_write(&view)


def failures(Scope scope not None, ProgramDesc program not None):
    cdef int64_t[2] huge = [1ll << 62, 8]
    cdef int64_t[2] bad_lod = [1, 0]
    cdef int64_t two = 2
    cdef float number = 0
    cdef pc_tensor view
    cdef pc_op_desc op
    cdef pc_var_desc var
    cdef pc_var* empty = pc_scope_var(scope.ptr, b"empty", 5)
    cdef pc_var* tensor = pc_scope_var(scope.ptr, b"tensor", 6)
    ok(pc_var_set_tensor(tensor, PC_FP32, 0, NULL, &number))
    ok(pc_block_var(program.ptr, 0, b"steps", 5, &var) or pc_var_desc_set_type(&var, PC_STEP_SCOPES))
    return [
        failure(pc_scope_var(NULL, b"a", 1) == NULL),
        failure(pc_var_set_int(pc_scope_find_var(scope.ptr, b"missing", 7), 1)),
        failure(pc_scope_rename(scope.ptr, b"missing", 7, b"a", 1)),
        failure(pc_scope_rename(scope.ptr, b"empty", 5, b"tensor", 6)),
        failure(pc_var_begin_read(empty, &view)),
        failure(pc_var_set_int(tensor, 1)),
        failure(pc_var_begin_fill(empty, PC_FP32, 2, huge, &view)),
        failure(pc_var_begin_fill(empty, PC_RAW, 0, NULL, &view)),
        failure(pc_var_begin_fill(empty, PC_FP32, 10, huge, &view)),
        failure(pc_var_set_lod(tensor, 1, &two, bad_lod)),
        failure(pc_block_op_count(program.ptr, 7) < 0),
        failure(pc_block_op(program.ptr, 0, -1, &op)),
        failure(pc_block_find_var(program.ptr, 0, b"missing", 7, &var)),
        failure(pc_var_desc_dtype(&var) < 0),
        failure(pc_var_desc_set_flag(&var, 99, True)),
    ]


cdef tuple fresh_failure(int64_t result):
    recorded = failure(result < 0)
    pc_clear_failure()
    return recorded


def null_pointers(Scope scope not None, ProgramDesc program not None, prepared):
    """The status and message of each call, all of which must fail."""
    cdef pc_var* var = pc_scope_var(scope.ptr, b"v", 1)
    cdef pc_var_desc desc
    cdef pc_op_desc op
    cdef int64_t one = 1
    ok(pc_block_find_var(program.ptr, 0, b"x", 1, &desc) or pc_block_op(program.ptr, 0, 0, &op))
    ok(pc_var_set_bytes(var, NULL, 0))
    pc_end_read(NULL)
    pc_end_write(NULL)
    return [
        fresh_failure(pc_scope_kids(scope.ptr, NULL, 1)),
        fresh_failure(pc_var_get_int(var, NULL)),
        fresh_failure(pc_var_get_float(var, NULL)),
        fresh_failure(pc_var_get_bytes(var, NULL, 1)),
        fresh_failure(pc_var_set_bytes(var, NULL, 1)),
        fresh_failure(pc_var_begin_read(var, NULL)),
        fresh_failure(pc_var_begin_read_item(var, 0, NULL)),
        fresh_failure(pc_var_begin_write(var, NULL)),
        fresh_failure(pc_var_rows(var, NULL, 0, NULL)),
        fresh_failure(pc_var_begin_fill(var, PC_FP32, 0, NULL, NULL)),
        fresh_failure(pc_var_set_lod(var, 1, &one, NULL)),
        fresh_failure(pc_block_parent(program.ptr, 0, NULL)),
        fresh_failure(pc_block_op(program.ptr, 0, 0, NULL)),
        fresh_failure(pc_block_vars(program.ptr, 0, NULL, 1)),
        fresh_failure(pc_block_find_var(program.ptr, 0, b"x", 1, NULL)),
        fresh_failure(pc_block_var(program.ptr, 0, b"x", 1, NULL)),
        fresh_failure(pc_var_desc_name(&desc, NULL)),
        fresh_failure(pc_var_desc_shape(&desc, NULL, 1)),
        fresh_failure(pc_op_desc_type(&op, NULL)),
        fresh_failure(pc_op_desc_field(&op, 0, NULL)),
        fresh_failure(pc_op_desc_item(&op, 0, 0, NULL)),
        fresh_failure(pc_prepared_run(pc_prepared_of(prepared), scope.ptr, NULL, 1, &var, 1, 0)),
        fresh_failure(pc_prepared_run(pc_prepared_of(prepared), scope.ptr, &var, 1, NULL, 1, 0)),
    ]


def status_of_a_miss(Scope scope not None):
    pc_clear_failure()
    assert pc_scope_find_var(scope.ptr, b"missing", 7) == NULL
    return pc_last_status()


def rename(VarDesc desc not None, bytes name):
    ok(pc_var_desc_rename(desc.ptr, name, len(name)))


def describe(VarDesc desc not None):
    return describe_var(desc.ptr)


cdef tuple describe_var(const pc_var_desc* var):
    cdef pc_text name
    cdef int64_t dims[PC_MAX_RANK]
    ok(pc_var_desc_name(var, &name))
    shape = [dims[axis] for axis in range(ok(pc_var_desc_shape(var, dims, PC_MAX_RANK)))]
    return (text(name), ok(pc_var_desc_type(var)), ok(pc_var_desc_dtype(var)), shape, ok(pc_var_desc_lod_level(var)),
            bool(ok(pc_var_desc_flag(var, PC_PERSISTABLE))))


def edit(variable):
    """Also renames the variable to its own name less the first letter, which lies inside the program."""
    cdef pc_var_desc var
    cdef pc_text name
    cdef int64_t[2] dims = [-1, 5]
    cdef int status
    pc_var_desc_of(variable, &var)
    with nogil:
        status = (pc_var_desc_set_shape(&var, 2, dims) or pc_var_desc_set_dtype(&var, PC_INT64)
                  or pc_var_desc_set_lod_level(&var, 1) or pc_var_desc_set_flag(&var, PC_PERSISTABLE, True)
                  or pc_var_desc_name(&var, &name) or pc_var_desc_rename(&var, name.data + 1, name.length - 1))
    ok(status)


cdef tuple describe_op(const pc_op_desc* op):
    cdef pc_text type
    cdef pc_field field
    cdef pc_item item
    fields = {}
    for number in range(ok(pc_op_desc_field_count(op))):
        ok(pc_op_desc_field(op, number, &field))
        assert pc_op_desc_find_field(op, field.role, field.name.data, field.name.length) == number
        assert field.role == PC_ATTRIBUTE or field.type == PC_ATTR_VARS
        items = fields[field.role, text(field.name)] = []
        for index in range(field.count):
            ok(pc_op_desc_item(op, number, index, &item))
            items.append(text(item.text) if item.text.data != NULL else item.i or item.f)
    ok(pc_op_desc_type(op, &type))
    return text(type), fields


def one_op(OpDesc desc not None):
    cdef pc_op_desc op
    pc_op_desc_of(desc, &op)
    assert describe_op(&op) == describe_op(desc.ptr)
    return describe_op(&op)


def walk(program_object):
    """The parent, the variables and the ops of each block."""
    cdef pc_program* program = pc_program_of(program_object)
    cdef pc_var_desc variables[8]
    cdef pc_op_desc op
    cdef int parent
    blocks = []
    for block in range(ok(pc_program_block_count(program))):
        ok(pc_block_parent(program, block, &parent))
        count = ok(pc_block_vars(program, block, variables, 8))
        blocks.append((parent, [describe_var(&variables[index]) for index in range(count)], []))
        for index in range(ok(pc_block_op_count(program, block))):
            ok(pc_block_op(program, block, index, &op))
            blocks[-1][2].append(describe_op(&op))
    return blocks


def run(prepared, Scope scope not None, Variable feed not None, Variable result not None, double timeout=0):
    cdef pc_prepared* program = pc_prepared_of(prepared)
    cdef int status
    with nogil:
        status = pc_prepared_run(program, scope.ptr, &feed.ptr, 1, &result.ptr, 1, timeout)
    ok(status)


cdef int same_shape(pc_op* op) noexcept nogil:
    pc_tensor_describe_like(pc_op_output(op, 0), pc_op_input(op, 0))
    return 0


cdef int add_variant(pc_op* op) noexcept nogil:
    cdef pc_tensor* out = pc_op_output(op, 0)
    cdef int64_t index
    if pc_op_update(op, out, pc_op_input(op, 0)):
        return PC_FAILED
    for index in range(pc_tensor_numel(out)):
        (<float*>out.data)[index] += op.variant
    return 0


cdef int allocating_shape(pc_op* op) noexcept nogil:
    return same_shape(op) or pc_op_alloc(op, pc_op_output(op, 0))


cdef int count_up(pc_op* op) noexcept nogil:
    cdef pc_tensor* out = pc_op_output(op, 0)
    cdef int64_t index
    if pc_op_alloc(op, out):
        return PC_FAILED
    for index in range(pc_tensor_numel(out)):
        (<float*>out.data)[index] = index
    return 0


def define_counting_ops():
    pc_define_op("count_up", same_shape, count_up, {"no_need_buffer": "X"})
    pc_define_op("hasty", allocating_shape, count_up, None)


def adding_kernel(int amount):
    return pc_native_kernel(same_shape, add_variant, amount)
