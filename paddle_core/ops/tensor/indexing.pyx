"""Ops that pick elements by index or by condition, and ops that find indices."""
from libc.stdint cimport int32_t, int64_t, intptr_t, uint8_t
from libc.string cimport memcpy

from paddle_core.core.internal cimport pc_rows
from paddle_core.core.op cimport (
    native_kernel, pc_attr, pc_op, pc_op_alloc, pc_op_as_layout, pc_op_input, pc_op_invalid, pc_op_output,
    pc_op_output_value, pc_op_scratch, pc_op_share, pc_op_unsupported, pc_op_wants, pc_tensor_describe,
    pc_tensor_describe_like,
)
from paddle_core.core.structs cimport (
    PC_BOOL, PC_CHANNELS_LAST, PC_FAILED, PC_FP32, PC_FP64, PC_INT32, PC_INT64, PC_INVALID_ARGUMENT, PC_OUT_OF_RANGE,
    PC_ROW_MAJOR, PC_SELECTED_ROWS, pc_dims_product, pc_dtype_name, pc_dtype_size, pc_fail, pc_tensor, pc_tensor_numel,
)
from paddle_core.core.value cimport rows_reset
from paddle_core.ops.tensor.common cimport (
    alloc_zeros, check_like, check_number_dtype, check_rank, check_same_dtype, describe_unknown, dims_agree, find_axis,
    insert_dim, is_unknown, pck_add_into, pck_copy, pck_store_numbers, pck_view, pck_view_broadcast, pck_view_of,
    remove_dim,
)

from paddle_core.core.registry import NUMBERS, define_op, no_gradient
from paddle_core.core.vartype import VarType


cdef extern from "paddle_core/kernels/indexing.h" nogil:
    ctypedef struct pck_axis:
        int64_t outer
        int64_t length
        int64_t inner

    ctypedef struct pck_ranked:
        pass

    void pck_gather(void* picked, const void* table, pck_axis axis, const int64_t* indices, int64_t count,
                    size_t item_size) noexcept
    void pck_scatter_add(void* table, const void* picked, pck_axis axis, const int64_t* indices, int64_t count,
                         int dtype) noexcept
    void pck_select(void* target, const uint8_t* condition, const void* yes, const void* no, int64_t count,
                    size_t item_size) noexcept
    void pck_arg_extreme(int64_t* positions, const void* source, pck_axis axis, int dtype, bint largest) noexcept
    void pck_top_k(void* values, int64_t* positions, const void* source, pck_axis axis, int dtype, int64_t k,
                   bint largest, pck_ranked* heap) noexcept


cdef enum:  # the variants of the ops whose inputs start with a table and an index
    GATHER
    GATHER_ND
    EMBEDDING
    EMBEDDING_OF_COLUMN  # the ids have a last dim of 1, which the result lacks


cdef struct Lookup:
    int first_axis  # the index picks along this many axes of the table, from this one on
    int axes
    int index_rank  # how many of the index's dims the result keeps


cdef struct EmbeddingAttrs:
    pc_attr padding_idx
    pc_attr is_sparse


cdef inline pck_axis around(const pc_tensor* x, int begin, int end) noexcept nogil:
    return pck_axis(pc_dims_product(x.dims, 0, begin), pc_dims_product(x.dims, begin, end),
                    pc_dims_product(x.dims, end, x.rank))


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
        lookup[0] = Lookup(0, 1 if last < 0 else <int>last, index.rank - 1)
        lookup.axes = min(lookup.axes, table.rank)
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
    if (check_index_dtype(op, index) or find_lookup(op, table, index, lookup)
            or check_rank(op, table.rank - lookup.axes + lookup.index_rank)):
        return PC_FAILED
    pc_tensor_describe(picked, table.dtype, table.rank, table.dims)
    for axis in range(lookup.axes):
        remove_dim(picked, lookup.first_axis)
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
    return describe_picked(op, &picked) or check_like(op, pc_op_input(op, 2), &picked, "Out@GRAD")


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


cdef int describe_selection(pc_op* op, pc_tensor* out) noexcept nogil:
    # Condition, X and Y, broadcast together.
    cdef const pc_tensor* operand
    cdef int64_t* dim
    cdef int slot, axis
    if pc_op_input(op, 0).dtype != PC_BOOL:
        return pc_op_invalid(op, "Condition must be bool, not %s", pc_dtype_name(pc_op_input(op, 0).dtype))
    pc_tensor_describe(out, pc_op_input(op, 1).dtype, 0, NULL)
    for slot in range(3):
        operand = pc_op_input(op, slot)
        while out.rank < operand.rank:
            insert_dim(out, 0, 1)
        for axis in range(operand.rank):
            dim = &out.dims[axis + out.rank - operand.rank]
            if operand.dims[axis] == 1:
                continue
            if dim[0] == 1 or dim[0] < 0:
                dim[0] = operand.dims[axis]
            elif not dims_agree(dim[0], operand.dims[axis]):
                return pc_op_invalid(op, "Condition, X and Y cannot be broadcast to one shape")
    return check_same_dtype(op, out, pc_op_input(op, 2))


cdef int where_infer(pc_op* op) noexcept nogil:
    return describe_selection(op, pc_op_output(op, 0))


cdef void* broadcast_data(pc_op* op, const pc_tensor* operand, const pc_tensor* like) noexcept nogil:
    cdef pc_tensor whole
    cdef pck_view target, source
    if pc_tensor_numel(operand) == pc_tensor_numel(like):
        return operand.data
    pc_tensor_describe(&whole, operand.dtype, like.rank, like.dims)
    whole.data = pc_op_scratch(op, pc_tensor_numel(like), pc_dtype_size(operand.dtype))
    if whole.data != NULL and pc_tensor_numel(like) > 0:
        pck_view_of(&target, &whole)
        pck_view_of(&source, operand)
        pck_view_broadcast(&source, &target)
        pck_copy(op.cpu, &target, &source)
    return whole.data


cdef int where_run(pc_op* op) noexcept nogil:
    cdef pc_tensor* out = pc_op_output(op, 0)
    cdef const void* operands[3]
    cdef int slot
    if pc_op_alloc(op, out):
        return PC_FAILED
    for slot in range(3):
        operands[slot] = broadcast_data(op, pc_op_input(op, slot), out)
        if operands[slot] == NULL:
            return PC_FAILED
    pck_select(out.data, <const uint8_t*>operands[0], operands[1], operands[2], pc_tensor_numel(out),
               pc_dtype_size(out.dtype))
    return 0


cdef int where_grad_infer(pc_op* op) noexcept nogil:
    cdef const pc_tensor* operand
    cdef pc_tensor selected
    cdef int slot
    for slot in range(2):
        operand = pc_op_input(op, 1 + slot)
        pc_tensor_describe(pc_op_output(op, slot), operand.dtype, operand.rank, operand.dims)
    if operand.dtype not in (PC_FP32, PC_FP64, PC_INT32, PC_INT64):
        return pc_op_unsupported(op, "%s has no gradient", pc_dtype_name(operand.dtype))
    return describe_selection(op, &selected) or check_like(op, pc_op_input(op, 3), &selected, "Out@GRAD")


cdef int where_grad_run(pc_op* op) noexcept nogil:
    cdef const pc_tensor* grad = pc_op_input(op, 3)
    cdef const uint8_t* condition = <const uint8_t*>broadcast_data(op, pc_op_input(op, 0), grad)
    cdef pc_tensor part = grad[0]
    cdef pc_tensor* out
    cdef int64_t count = pc_tensor_numel(grad)
    cdef size_t size = pc_dtype_size(grad.dtype)
    cdef pck_view target, source
    cdef int slot
    for slot in range(2):
        out = pc_op_output(op, slot)
        if not pc_op_wants(op, slot, 0):
            continue
        if condition == NULL or alloc_zeros(op, out):
            return PC_FAILED
        part.data = out.data if pc_tensor_numel(out) == count else pc_op_scratch(op, count, size)
        if part.data == NULL:
            return PC_FAILED
        pck_select(part.data, condition, NULL if slot else grad.data, grad.data if slot else NULL, count, size)
        if pc_tensor_numel(out) != count:
            pck_view_of(&source, &part)
            pck_view_of(&target, out)
            pck_view_broadcast(&target, &source)
            pck_add_into(&target, &source)
    return 0


cdef struct ArgAttrs:
    pc_attr axis
    pc_attr keepdims
    pc_attr flatten
    pc_attr dtype


cdef int arg_extreme_infer(pc_op* op) noexcept nogil:
    cdef const ArgAttrs* attrs = <const ArgAttrs*>op.attrs
    cdef const pc_tensor* x = pc_op_input(op, 0)
    cdef pc_tensor* out = pc_op_output(op, 0)
    cdef int* searched = <int*>op.notes  # the first axis, and the one after the last
    cdef int axis, dtype = PC_INT32 if attrs.dtype.i == PC_INT32 else PC_INT64
    if attrs.dtype.i != dtype and attrs.dtype.i >= 0:
        return pc_op_invalid(op, "the dtype attribute must be int32 or int64")
    searched[0], searched[1] = 0, x.rank
    if not attrs.flatten.i and x.rank > 0:
        if is_unknown(op, attrs.axis.i):
            return describe_unknown(op, out, dtype, x.rank - (not attrs.keepdims.i))
        searched[0] = find_axis(op, attrs.axis.i, x.rank)
        searched[1] = searched[0] + 1
        if searched[0] < 0:
            return PC_FAILED
    pc_tensor_describe(out, dtype, x.rank, x.dims)
    for axis in range(searched[1] - 1, searched[0] - 1, -1):
        if x.dims[axis] == 0:
            return pc_op_invalid(op, "axis %d is empty, so it has no largest or smallest element", axis)
        out.dims[axis] = 1
        if not attrs.keepdims.i:
            remove_dim(out, axis)
    return 0


cdef int arg_extreme_run(pc_op* op) noexcept nogil:
    cdef const int* searched = <const int*>op.notes
    cdef pc_tensor* x = pc_op_input(op, 0)
    cdef pc_tensor* out = pc_op_output(op, 0)
    cdef pck_axis axis = around(x, searched[0], searched[1])
    cdef int64_t count = axis.outer * axis.inner
    if x.layout == PC_CHANNELS_LAST and searched[0] == 1:
        axis = pck_axis(count, axis.length, 1)
    elif pc_op_as_layout(op, x, PC_ROW_MAJOR):
        return PC_FAILED
    if pc_op_alloc(op, out):
        return PC_FAILED
    cdef int64_t* positions = <int64_t*>(out.data if out.dtype == PC_INT64 else pc_op_scratch(op, count, 8))
    if positions == NULL:
        return PC_FAILED
    pck_arg_extreme(positions, x.data, axis, x.dtype, op.variant)
    if out.dtype != PC_INT64:
        pck_store_numbers(out.data, out.dtype, positions, NULL, count)
    return 0


cdef struct TopAttrs:
    pc_attr k
    pc_attr axis
    pc_attr largest


cdef int top_k_infer(pc_op* op) noexcept nogil:
    cdef const TopAttrs* attrs = <const TopAttrs*>op.attrs
    cdef const pc_tensor* x = pc_op_input(op, 0)
    cdef pc_tensor* out = pc_op_output(op, 0)
    cdef int axis = find_axis(op, attrs.axis.i, max(x.rank, 1))
    if axis < 0:
        return PC_FAILED
    cdef int64_t k = attrs.k.i, length = x.dims[axis] if x.rank else 1
    if not is_unknown(op, k) and (k < (x.rank == 0) or k > length >= 0):
        return pc_op_invalid(op, "k is %lld, but the axis has %lld elements", <long long>k, <long long>length)
    (<int*>op.notes)[0] = axis
    pc_tensor_describe_like(out, x)
    out.dims[axis] = max(k, -1)
    pc_tensor_describe(pc_op_output(op, 1), PC_INT64, out.rank, out.dims)
    return 0


cdef int top_k_run(pc_op* op) noexcept nogil:
    cdef const TopAttrs* attrs = <const TopAttrs*>op.attrs
    cdef const pc_tensor* x = pc_op_input(op, 0)
    cdef int axis = (<int*>op.notes)[0]
    cdef pck_ranked* heap = <pck_ranked*>pc_op_scratch(op, attrs.k.i, sizeof(pck_ranked))
    if heap == NULL or pc_op_alloc(op, pc_op_output(op, 0)) or pc_op_alloc(op, pc_op_output(op, 1)):
        return PC_FAILED
    pck_top_k(pc_op_output(op, 0).data, <int64_t*>pc_op_output(op, 1).data, x.data,
              around(x, axis, min(axis + 1, x.rank)), x.dtype, attrs.k.i, attrs.largest.i, heap)
    return 0


cdef define_lookup(str type, intptr_t variant, str table, str index, dict options):
    define_op(type, inputs=f"{table} {index}", kernel=native_kernel(gather_infer, gather_run, variant),
              gradient=f"{type}_grad", **options)
    define_op(f"{type}_grad", inputs=f"{table} {index} Out@GRAD", outputs=f"{table}@GRAD?", dtypes=NUMBERS,
              no_need_buffer=table, kernel=native_kernel(gather_grad_infer, gather_grad_run, variant), **options)


EMBEDDING_OPTIONS = {"attrs": {"padding_idx": -1, "is_sparse": False}}
define_lookup("gather", GATHER, "X", "Index", {"attrs": {"axis": 0}, "tensor_attrs": {"axis": ["Axis"]}})
define_lookup("index_select", GATHER, "X", "Index", {"attrs": {"dim": 0}})
define_lookup("gather_nd", GATHER_ND, "X", "Index", {})
define_lookup("lookup_table", EMBEDDING_OF_COLUMN, "W", "Ids", EMBEDDING_OPTIONS)
define_lookup("lookup_table_v2", EMBEDDING, "W", "Ids", EMBEDDING_OPTIONS)

for name in ("one_hot", "one_hot_v2"):
    define_op(name, attrs={"depth": -1, "dtype": int(VarType.FP32), "allow_out_of_range": False},
              tensor_attrs={"depth": ["depth_tensor"]}, gradient=no_gradient,
              kernel=native_kernel(one_hot_infer, one_hot_run, name == "one_hot"))

define_op("where", inputs="Condition X Y", kernel=native_kernel(where_infer, where_run, 0), gradient="where_grad")
define_op("where_grad", inputs="Condition X Y Out@GRAD", outputs="X@GRAD? Y@GRAD?", no_need_buffer="X Y",
          kernel=native_kernel(where_grad_infer, where_grad_run, 0))

for name in ("arg_max", "arg_min"):
    define_op(name, attrs={"axis": 0, "keepdims": False, "flatten": False, "dtype": int(VarType.INT64)},
              dtypes=f"{NUMBERS} int16 uint8", channels_last=True, gradient=no_gradient,
              kernel=native_kernel(arg_extreme_infer, arg_extreme_run, name == "arg_max"))

for name in ("top_k", "top_k_v2"):
    define_op(name, outputs="Out Indices", attrs={"k": 1, "axis": -1, "largest": True}, tensor_attrs={"k": ["K"]},
              dtypes=NUMBERS, kernel=native_kernel(top_k_infer, top_k_run, 0), gradient=f"{name}_grad")
