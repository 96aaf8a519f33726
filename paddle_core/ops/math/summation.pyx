"""`sum`, which adds up dense tensors, SelectedRows or tensor arrays, as gradients need."""

from libc.stdint cimport int64_t
from libc.stdlib cimport qsort
from libc.string cimport memcpy

from paddle_core.core.internal cimport pc_list, pc_rows
from paddle_core.core.kernel cimport native_kernel
from paddle_core.core.op cimport (
    pc_op, pc_op_alloc, pc_op_alloc_over, pc_op_input_count, pc_op_input_value, pc_op_invalid, pc_op_output,
    pc_op_output_value, pc_op_scratch, pc_op_share, pc_op_update, pc_tensor_describe, pc_tensor_describe_like,
)
from paddle_core.core.structs cimport (
    PC_DENSE_TENSOR,
    PC_DENSE_TENSOR_ARRAY,
    PC_EMPTY,
    PC_FAILED,
    PC_PRECONDITION,
    PC_ROW_MAJOR,
    PC_SELECTED_ROWS,
    pc_dims_product,
    pc_dtype_size,
    pc_fail,
    pc_tensor,
    pc_tensor_numel,
    pc_value,
)
from paddle_core.core.value cimport (
    list_edit,
    list_length,
    rows_reset,
    tensor_alloc,
    tensor_set_lod,
    value_init,
    value_move,
    value_share,
)
from paddle_core.ops.math.arithmetic cimport PCK_FN_add, pck_step, pck_step_init, pck_step_run
from paddle_core.ops.math.broadcasting cimport match_layout
from paddle_core.ops.math.operands cimport apply_aligned, check_operand, is_number
from paddle_core.ops.notes cimport assert_fits_in_notes

from paddle_core.core.registry import EMPTY_NAME, define_op

__all__ = []


cdef struct Terms:
    const pc_value* dense  # the first term of each kind, or NULL
    const pc_value* sparse
    int dense_count
    int64_t row_count


assert_fits_in_notes(sizeof(Terms))


cdef struct Row:
    int64_t id
    int64_t order  # so that equal ids are always added in one order
    const char* data


cdef inline const pc_rows* rows_of(const pc_value* value) noexcept nogil:
    return <const pc_rows*>value.payload


cdef inline bint is_term(const pc_op* op, const pc_value* value) noexcept nogil:
    # As in Paddle, a tensor that is unset or empty stands for zero.
    if value.kind == PC_EMPTY or pc_tensor_numel(&value.tensor) == 0:
        return False
    return op.building or (value.tensor.data != NULL and (value.kind == PC_DENSE_TENSOR or value.payload != NULL))


cdef int check_alike(pc_op* op, const pc_tensor* term, const pc_tensor* first, int from_axis) noexcept nogil:
    cdef int axis
    if not is_number(term.dtype):
        return pc_op_invalid(op, "only tensors of numbers can be summed")
    if check_operand(op, term, "a term", first.dtype, -1):
        return PC_FAILED
    if term.rank != first.rank:  # Paddle's gradients mix [] with [1]
        return 0 if pc_tensor_numel(term) == 1 == pc_tensor_numel(first) else pc_op_invalid(op, "the ranks differ")
    for axis in range(from_axis, term.rank):
        if term.dims[axis] != first.dims[axis] and term.dims[axis] >= 0 and first.dims[axis] >= 0:
            return pc_op_invalid(op, "the terms differ in dim %d", axis)
    return 0


cdef int check_sparse(pc_op* op, const pc_value* value, const Terms* terms) noexcept nogil:
    cdef const pc_value* first = terms.sparse if terms.dense == NULL else terms.dense
    cdef const pc_rows* rows = rows_of(value)
    cdef int64_t index
    if check_alike(op, &value.tensor, &first.tensor, 1):
        return PC_FAILED
    if op.building:
        return 0
    if value.tensor.rank == 0 or first.tensor.rank == 0 or value.tensor.dims[0] != rows.count:
        return pc_op_invalid(op, "a SelectedRows does not have a row of values for each of its ids")
    if rows.height != (rows_of(first).height if terms.dense == NULL else first.tensor.dims[0]):
        return pc_op_invalid(op, "the terms differ in height")
    for index in range(rows.count):
        if not 0 <= rows.ids[index] < rows.height:
            return pc_op_invalid(op, "row %lld is outside a height of %lld", <long long>rows.ids[index],
                                 <long long>rows.height)
    return 0


cdef int sum_infer(pc_op* op) noexcept nogil:
    cdef Terms* terms = <Terms*>op.notes
    cdef pc_value* out = pc_op_output_value(op, 0, 0)
    cdef const pc_value* value
    cdef const pc_value* model = NULL
    cdef int index
    terms.dense = terms.sparse = NULL
    terms.dense_count = terms.row_count = 0
    for index in range(pc_op_input_count(op, 0)):
        value = pc_op_input_value(op, 0, index)
        if value.kind == PC_EMPTY:
            continue
        if value.tensor.freed:
            return pc_fail(op.error, PC_PRECONDITION, "term %d was freed before this op could read it", index)
        if value.kind not in (PC_DENSE_TENSOR, PC_SELECTED_ROWS, PC_DENSE_TENSOR_ARRAY):
            return pc_op_invalid(op, "term %d is not a tensor, a SelectedRows or a tensor array", index)
        if model == NULL:
            model = value
        elif (value.kind == PC_DENSE_TENSOR_ARRAY) != (model.kind == PC_DENSE_TENSOR_ARRAY):
            return pc_op_invalid(op, "a tensor array can only be added to others")
        if value.kind == PC_DENSE_TENSOR and is_term(op, value):
            if terms.dense == NULL:
                terms.dense = value
            terms.dense_count += 1
            if check_alike(op, &value.tensor, &terms.dense.tensor, 0):
                return PC_FAILED
        elif value.kind == PC_SELECTED_ROWS and is_term(op, value) and terms.sparse == NULL:
            terms.sparse = value
    if model == NULL:
        return pc_op_invalid(op, "none of the terms holds a value")
    if terms.sparse != NULL:
        model = terms.sparse
        for index in range(pc_op_input_count(op, 0)):
            value = pc_op_input_value(op, 0, index)
            if value.kind == PC_SELECTED_ROWS and is_term(op, value):
                if check_sparse(op, value, terms):
                    return PC_FAILED
                terms.row_count += value.tensor.dims[0] if value.tensor.rank else 0
    if terms.dense != NULL:
        model = terms.dense
    out.kind = model.kind
    pc_tensor_describe_like(&out.tensor, &model.tensor)
    if terms.sparse != NULL:
        out.tensor.layout = PC_ROW_MAJOR
    return 0


cdef int match_layouts(pc_op* op) noexcept nogil:
    cdef pc_value* value
    cdef int index
    for index in range(pc_op_input_count(op, 0)):
        value = pc_op_input_value(op, 0, index)
        if value.kind == PC_DENSE_TENSOR and is_term(op, value):
            if match_layout(op, &value.tensor, pc_op_output(op, 0)):
                return PC_FAILED
    return 0


cdef int sum_dense(pc_op* op, const Terms* terms) noexcept nogil:
    cdef pc_tensor* out = pc_op_output(op, 0)
    cdef const pc_tensor* total = &terms.dense.tensor
    cdef const pc_value* value
    cdef int index, uses = 0
    cdef bint passed_first = False
    if terms.dense_count == 1:
        return pc_op_share(op, out, total, 0) if terms.sparse == NULL else pc_op_update(op, out, total)
    for index in range(pc_op_input_count(op, 0)):
        uses += pc_op_input_value(op, 0, index).tensor.data == total.data
    if pc_op_alloc_over(op, out, total) if uses == 1 else pc_op_alloc(op, out):
        return PC_FAILED
    for index in range(pc_op_input_count(op, 0)):
        value = pc_op_input_value(op, 0, index)
        if value.kind == PC_DENSE_TENSOR and is_term(op, value):
            if passed_first:
                apply_aligned(op, PCK_FN_add, out, total, &value.tensor, total)
                total = out
            passed_first = True
    return 0


cdef int compare_rows(const void* left, const void* right) noexcept nogil:
    cdef const Row* a = <const Row*>left
    cdef const Row* b = <const Row*>right
    if a.id != b.id:
        return -1 if a.id < b.id else 1
    return (a.order > b.order) - (a.order < b.order)


cdef Row* collect_rows(pc_op* op, const Terms* terms, size_t row_bytes) noexcept nogil:
    cdef Row* rows = <Row*>pc_op_scratch(op, terms.row_count, sizeof(Row))
    cdef const pc_value* value
    cdef int64_t count = 0, row
    cdef int index
    for index in range(pc_op_input_count(op, 0) if rows != NULL else 0):
        value = pc_op_input_value(op, 0, index)
        if value.kind == PC_SELECTED_ROWS and is_term(op, value):
            for row in range(rows_of(value).count):
                rows[count] = Row(rows_of(value).ids[row], count, <const char*>value.tensor.data + row * row_bytes)
                count += 1
    return rows


cdef int add_rows(pc_op* op, const Terms* terms) noexcept nogil:
    # Adds the sparse terms to a dense result, or merges them into a sparse one with ascending ids.
    cdef pc_value* out = pc_op_output_value(op, 0, 0)
    cdef int64_t width = pc_dims_product(out.tensor.dims, 1, out.tensor.rank), index, distinct = 1, place = -1
    cdef size_t row_bytes = width * pc_dtype_size(out.tensor.dtype)
    cdef Row* rows = collect_rows(op, terms, row_bytes)
    cdef pc_rows* merged = NULL
    cdef char* target
    cdef pck_step add
    if rows == NULL:
        return PC_FAILED
    if terms.dense == NULL:
        qsort(rows, terms.row_count, sizeof(Row), compare_rows)
        for index in range(1, terms.row_count):
            distinct += rows[index].id != rows[index - 1].id
        out.tensor.dims[0] = distinct
        merged = rows_reset(out, distinct, rows_of(terms.sparse).height, op.error)
        if merged == NULL or pc_op_alloc(op, &out.tensor):
            return PC_FAILED
    pck_step_init(&add, op.cpu, PCK_FN_add, out.tensor.dtype, out.tensor.dtype, out.tensor.dtype)
    for index in range(terms.row_count):
        if merged != NULL and (index == 0 or rows[index].id != rows[index - 1].id):
            place += 1
            merged.ids[place] = rows[index].id
            memcpy(<char*>out.tensor.data + place * row_bytes, rows[index].data, row_bytes)
        else:
            target = <char*>out.tensor.data + (rows[index].id if merged == NULL else place) * row_bytes
            pck_step_run(&add, target, target, rows[index].data, target, width)
    return 0


cdef int add_item(pc_op* op, pc_value* total, const pc_value* item) noexcept nogil:
    cdef pc_value result
    if total.kind != PC_DENSE_TENSOR or not is_term(op, total):
        value_share(total, item, op.pool)
        return 0
    if check_alike(op, &item.tensor, &total.tensor, 0):
        return PC_FAILED
    value_init(&result, PC_DENSE_TENSOR)
    pc_tensor_describe(&result.tensor, total.tensor.dtype, total.tensor.rank, total.tensor.dims)
    if tensor_alloc(&result.tensor, op.pool, op.error):
        return PC_FAILED
    apply_aligned(op, PCK_FN_add, &result.tensor, &total.tensor, &item.tensor, &total.tensor)
    tensor_set_lod(&result.tensor, total.tensor.lod)
    value_move(total, &result, op.pool)
    return 0


cdef int sum_arrays(pc_op* op) noexcept nogil:
    cdef pc_value* out = pc_op_output_value(op, 0, 0)
    cdef const pc_value* value
    cdef const pc_value* item
    cdef pc_list* totals
    cdef int64_t position
    cdef int index
    for index in range(pc_op_input_count(op, 0)):
        value = pc_op_input_value(op, 0, index)
        if value.kind == PC_EMPTY or list_length(value) == 0:
            continue
        if out.payload == NULL:
            value_share(out, value, op.pool)
            continue
        totals = list_edit(out, list_length(value), op.pool, op.error)
        if totals == NULL:
            return PC_FAILED
        for position in range(list_length(value)):
            item = &(<const pc_list*>value.payload).items[position]
            if item.kind == PC_DENSE_TENSOR and is_term(op, item) and add_item(op, &totals.items[position], item):
                return PC_FAILED
    return 0


cdef int pass_empty_term(pc_op* op) noexcept nogil:
    cdef const pc_value* value
    cdef int index
    for index in range(pc_op_input_count(op, 0)):
        value = pc_op_input_value(op, 0, index)
        if value.kind == PC_SELECTED_ROWS or (value.kind == PC_DENSE_TENSOR and value.tensor.data != NULL):
            value_share(pc_op_output_value(op, 0, 0), value, op.pool)
            return 0
    return pc_op_invalid(op, "none of the terms holds a value")


cdef int sum_run(pc_op* op) noexcept nogil:
    cdef const Terms* terms = <const Terms*>op.notes
    if pc_op_output_value(op, 0, 0).kind == PC_DENSE_TENSOR_ARRAY:
        return sum_arrays(op)
    if terms.dense == NULL and terms.sparse == NULL:
        return pass_empty_term(op)
    if terms.dense != NULL and (match_layouts(op) or sum_dense(op, terms)):
        return PC_FAILED
    return 0 if terms.sparse == NULL else add_rows(op, terms)


def _sum_gradient(builder):
    for name in builder.input_grad("X"):
        if name != EMPTY_NAME:
            builder.emit("assign", {"X": builder.output_grad("Out")}, {"Out": [name]})


define_op("sum", kernel=native_kernel(sum_infer, sum_run, 0), inputs="X+", raw=True, channels_last=True,
          gradient=_sum_gradient)
