"""Picking elements by index: gathers, embeddings and one-hot codes."""
from libc.stdint cimport int32_t, int64_t, intptr_t
from libc.string cimport memcpy

from paddle_core.core.internal cimport pc_rows
from paddle_core.core.kernel cimport native_kernel
from paddle_core.core.op cimport (
    pc_attr, pc_op, pc_op_alloc, pc_op_input, pc_op_invalid, pc_op_output, pc_op_output_value, pc_op_scratch,
    pc_op_share, pc_tensor_describe,
)
from paddle_core.core.structs cimport (
    PC_EMPTY, PC_FAILED, PC_INT32, PC_INT64, PC_INVALID_ARGUMENT, PC_OUT_OF_RANGE, PC_SELECTED_ROWS, pc_dims_product,
    pc_dtype_name, pc_dtype_size, pc_fail, pc_tensor, pc_tensor_numel,
)
from paddle_core.core.value cimport rows_reset
from paddle_core.ops.notes cimport assert_fits_in_notes
from paddle_core.ops.tensor.common cimport (
    alloc_zeros, around, check_like, check_number_dtype, check_rank, describe_unknown, dims_agree, find_axis,
    insert_dim, is_unknown, pck_gather, pck_scatter_add, pck_store_numbers, remove_dim,
)

from paddle_core.core.registry import define_op, no_gradient
from paddle_core.core.vartype import VarType
from paddle_core.ops.tensor.gradients import SUMMABLE


cdef enum:  # the variants of the ops whose inputs start with a table and an index
    GATHER
    GATHER_ND
    EMBEDDING
    EMBEDDING_OF_COLUMN  # the ids have a last dim of 1, which the result lacks


cdef struct Lookup:
    int first_axis  # the index picks along this many axes of the table, from this one on
    int axes
    int index_rank  # how many of the index's dims the result keeps


assert_fits_in_notes(sizeof(Lookup))


cdef struct EmbeddingAttrs:
    pc_attr padding_idx
    pc_attr is_sparse


cdef inline int64_t index_at(const pc_tensor* index, int64_t position) noexcept nogil:
    return (<int32_t*>index.data)[position] if index.dtype == PC_INT32 else (<int64_t*>index.data)[position]


cdef int check_index_dtype(pc_op* op, const pc_tensor* index) noexcept nogil:
    if index.dtype != PC_INT32 and index.dtype != PC_INT64:
        return pc_op_invalid(op, "indices must be int32 or int64, not %s", pc_dtype_name(index.dtype))
    return 0


cdef int find_lookup(pc_op* op, const pc_tensor* table, const pc_tensor* index, Lookup* lookup) noexcept nogil:
    cdef int64_t last = index.dims[index.rank - 1] if index.rank else 0
    lookup[0] = Lookup(0, 1, index.rank)
    if op.variant == GATHER:
        lookup.first_axis = find_axis(op, op.attrs[0].i, table.rank)
        if lookup.first_axis < 0:
            return PC_FAILED
        if index.rank > 2 or (index.rank == 2 and not dims_agree(last, 1)):
            return pc_op_invalid(op, "the index must be 0-D, 1-D or one column")
        lookup.index_rank = min(index.rank, 1)
    elif op.variant == GATHER_ND:
        if index.rank == 0 or last > table.rank:
            return pc_op_invalid(op, "the last dim of the index must be at most the input's rank, %d", table.rank)
        lookup[0] = Lookup(0, <int>last, index.rank - 1)
    elif table.rank != 2:
        return pc_op_invalid(op, "W must have rank 2, not %d", table.rank)
    elif op.variant == EMBEDDING_OF_COLUMN:
        if not dims_agree(last, 1):
            return pc_op_invalid(op, "the last dim of Ids must be 1")
        lookup.index_rank -= 1
    return 0


cdef int describe_picked(pc_op* op, pc_tensor* picked) noexcept nogil:
    # Leaves a Lookup in op.notes.
    cdef const pc_tensor* table = pc_op_input(op, 0)
    cdef const pc_tensor* index = pc_op_input(op, 1)
    cdef Lookup* lookup = <Lookup*>op.notes
    cdef int axis
    if op.variant == GATHER and is_unknown(op, op.attrs[0].i):
        return describe_unknown(op, picked, table.dtype, table.rank - (index.rank == 0))
    if op.variant == GATHER_ND and index.rank > 0 and index.dims[index.rank - 1] < 0:
        picked.dtype = PC_EMPTY  # not even the rank is known yet
        return 0
    if (check_index_dtype(op, index) or find_lookup(op, table, index, lookup)
            or check_rank(op, table.rank - lookup.axes + lookup.index_rank)):
        return PC_FAILED
    pc_tensor_describe(picked, table.dtype, table.rank, table.dims)
    for axis in range(lookup.axes - 1, -1, -1):
        remove_dim(picked, lookup.first_axis + axis)
    for axis in range(lookup.index_rank):
        insert_dim(picked, lookup.first_axis + axis, index.dims[axis])
    return 0


cdef int64_t* read_positions(pc_op* op, int64_t count) noexcept nogil:
    # Checked positions along the table's indexed axes, taken as one; -1 for padding. NULL on failure.
    cdef const Lookup* lookup = <const Lookup*>op.notes
    cdef const int64_t* dims = &pc_op_input(op, 0).dims[lookup.first_axis]
    cdef const pc_tensor* index = pc_op_input(op, 1)
    cdef bint is_embedding = op.variant >= EMBEDDING
    cdef int64_t padding = (<const EmbeddingAttrs*>op.attrs).padding_idx.i if is_embedding else -1
    cdef int64_t* positions = <int64_t*>pc_op_scratch(op, count, sizeof(int64_t))
    cdef int64_t item, given
    cdef int axis
    if positions == NULL:
        return NULL
    for item in range(count):
        positions[item] = 0
        for axis in range(lookup.axes):
            given = index_at(index, item * lookup.axes + axis)
            if given == padding != -1:
                positions[item] = -1
            elif (0 if is_embedding else -dims[axis]) <= given < dims[axis]:
                positions[item] = positions[item] * dims[axis] + (given + dims[axis] if given < 0 else given)
            else:
                pc_fail(op.error, PC_OUT_OF_RANGE if not is_embedding else PC_INVALID_ARGUMENT,
                        "index %lld is out of range for a dim of %lld", <long long>given, <long long>dims[axis])
                return NULL
    return positions


cdef int gather_infer(pc_op* op) noexcept nogil:
    return describe_picked(op, pc_op_output(op, 0))


cdef int gather_run(pc_op* op) noexcept nogil:
    cdef const Lookup* lookup = <const Lookup*>op.notes
    cdef const pc_tensor* table = pc_op_input(op, 0)
    cdef pc_tensor* out = pc_op_output(op, 0)
    cdef int64_t count = pc_dims_product(pc_op_input(op, 1).dims, 0, lookup.index_rank)
    cdef const int64_t* positions = read_positions(op, count)
    if positions == NULL or pc_op_alloc(op, out):
        return PC_FAILED
    pck_gather(out.data, table.data, around(table, lookup.first_axis, lookup.first_axis + lookup.axes),
               positions, count, pc_dtype_size(table.dtype))
    return 0


cdef inline bint wants_rows(const pc_op* op) noexcept nogil:
    return op.variant >= EMBEDDING and (<const EmbeddingAttrs*>op.attrs).is_sparse.i


cdef int gather_grad_infer(pc_op* op) noexcept nogil:
    cdef const pc_tensor* table = pc_op_input(op, 0)
    cdef pc_tensor picked
    pc_tensor_describe(pc_op_output(op, 0), table.dtype, table.rank, table.dims)
    if wants_rows(op):
        pc_op_output_value(op, 0, 0).kind = PC_SELECTED_ROWS
    if describe_picked(op, &picked):
        return PC_FAILED
    return picked.dtype != PC_EMPTY and check_like(op, pc_op_input(op, 2), &picked, "Out@GRAD")


cdef int output_rows(pc_op* op, const int64_t* positions, int64_t count) noexcept nogil:
    cdef const pc_tensor* grad = pc_op_input(op, 2)
    cdef pc_tensor* out = pc_op_output(op, 0)
    cdef size_t row_bytes = out.dims[1] * pc_dtype_size(out.dtype)
    cdef int64_t item, kept = 0
    for item in range(count):
        kept += positions[item] >= 0
    cdef pc_rows* rows = rows_reset(pc_op_output_value(op, 0, 0), kept, out.dims[0], op.error)
    out.dims[0] = kept
    if rows == NULL or (pc_op_share(op, out, grad, 0) if kept == count else pc_op_alloc(op, out)):
        return PC_FAILED
    kept = 0
    for item in range(count):
        if positions[item] >= 0:  # the padding row gets no gradient
            rows.ids[kept] = positions[item]
            if rows.count != count:
                memcpy(<char*>out.data + kept * row_bytes, <char*>grad.data + item * row_bytes, row_bytes)
            kept += 1
    return 0


cdef int gather_grad_run(pc_op* op) noexcept nogil:
    cdef const Lookup* lookup = <const Lookup*>op.notes
    cdef pc_tensor* out = pc_op_output(op, 0)
    cdef int64_t count = pc_dims_product(pc_op_input(op, 1).dims, 0, lookup.index_rank)
    cdef const int64_t* positions = read_positions(op, count)
    if positions == NULL:
        return PC_FAILED
    if wants_rows(op):
        return output_rows(op, positions, count)
    if alloc_zeros(op, out):
        return PC_FAILED
    pck_scatter_add(out.data, pc_op_input(op, 2).data, around(out, lookup.first_axis, lookup.first_axis + lookup.axes),
                    positions, count, out.dtype)
    return 0


cdef struct OneHotAttrs:
    pc_attr depth
    pc_attr dtype
    pc_attr allow_out_of_range


cdef int one_hot_infer(pc_op* op) noexcept nogil:
    # The variant tells whether the input has a last dim of 1, which the depth replaces.
    cdef const OneHotAttrs* attrs = <const OneHotAttrs*>op.attrs
    cdef const pc_tensor* x = pc_op_input(op, 0)
    cdef int rank = x.rank - <int>op.variant
    if check_index_dtype(op, x) or check_number_dtype(op, attrs.dtype.i) or check_rank(op, rank + 1):
        return PC_FAILED
    if op.variant and (rank < 0 or not dims_agree(x.dims[rank], 1)):
        return pc_op_invalid(op, "the last dim of the input must be 1")
    if attrs.depth.i < 0 and not is_unknown(op, attrs.depth.i):
        return pc_op_invalid(op, "depth is %lld", <long long>attrs.depth.i)
    pc_tensor_describe(pc_op_output(op, 0), <int>attrs.dtype.i, rank, x.dims)
    insert_dim(pc_op_output(op, 0), rank, max(attrs.depth.i, -1))
    return 0


cdef int one_hot_run(pc_op* op) noexcept nogil:
    cdef const OneHotAttrs* attrs = <const OneHotAttrs*>op.attrs
    cdef const pc_tensor* x = pc_op_input(op, 0)
    cdef pc_tensor* out = pc_op_output(op, 0)
    cdef int64_t item, hot, depth = attrs.depth.i, one = 1
    cdef double real_one = 1
    if alloc_zeros(op, out):
        return PC_FAILED
    for item in range(pc_tensor_numel(x)):
        hot = index_at(x, item)
        if 0 <= hot < depth:
            pck_store_numbers(<char*>out.data + (item * depth + hot) * pc_dtype_size(out.dtype), out.dtype,
                              &one, &real_one, 1)
        elif not attrs.allow_out_of_range.i:
            return pc_op_invalid(op, "index %lld is out of range for depth %lld", <long long>hot, <long long>depth)
    return 0


cdef define_lookup(str type, intptr_t variant, str table, str index, dict options):
    define_op(type, inputs=f"{table} {index}", kernel=native_kernel(gather_infer, gather_run, variant),
              moves_data=True, gradient=f"{type}_grad", **options)
    define_op(f"{type}_grad", inputs=f"{table} {index} Out@GRAD", outputs=f"{table}@GRAD?", dtypes=SUMMABLE,
              no_need_buffer=table, kernel=native_kernel(gather_grad_infer, gather_grad_run, variant), **options)


EMBEDDING_OPTIONS = {
    "attrs": {"padding_idx": -1, "is_sparse": False},
    "harmless": "entry entry_config epmap grad_inplace height_sections is_distributed remote_prefetch slot table_class "
                "table_names trainer_id",  # of parameter servers
}
define_lookup("gather", GATHER, "X", "Index",
              {"attrs": {"axis": 0}, "tensor_attrs": {"axis": ["Axis"]}, "harmless": "overwrite"})
define_lookup("index_select", GATHER, "X", "Index", {"attrs": {"dim": 0}})
define_lookup("gather_nd", GATHER_ND, "X", "Index", {})
define_lookup("lookup_table", EMBEDDING_OF_COLUMN, "W", "Ids", EMBEDDING_OPTIONS)
define_lookup("lookup_table_v2", EMBEDDING, "W", "Ids", EMBEDDING_OPTIONS)

for name in ("one_hot", "one_hot_v2"):
    define_op(name, attrs={"depth": -1, "dtype": int(VarType.FP32), "allow_out_of_range": False},
              tensor_attrs={"depth": ["depth_tensor"]}, gradient=no_gradient,
              kernel=native_kernel(one_hot_infer, one_hot_run, name == "one_hot"))
