# Part of int8.pyx: an embedding that dequantises only the rows that it picks.

cdef struct LookupAttrs:
    pc_attr padding_idx
    pc_attr ids_are_a_column
    pc_attr steps_axis  # of the table, or -1 for a single step


cdef int lookup_infer(pc_op* op) noexcept nogil:
    cdef const LookupAttrs* attrs = <const LookupAttrs*>op.attrs
    cdef const pc_tensor* ids = pc_op_input(op, 0)
    cdef const pc_tensor* table = pc_op_input(op, 1)
    cdef const pc_tensor* steps = pc_op_input(op, 2)
    cdef pc_tensor* picked = pc_op_output(op, 0)
    cdef int rank = ids.rank - (attrs.ids_are_a_column.i != 0)
    if table.rank != 2 or table.dtype not in (PC_INT8, PC_FP32) or not -1 <= attrs.steps_axis.i <= 1:
        return pc_op_invalid(op, "the table must be a matrix of int8 or float32")
    cdef int64_t step_count = 1 if attrs.steps_axis.i == -1 else table.dims[attrs.steps_axis.i]
    if steps.dtype != PC_FP32 or pc_tensor_numel(steps) != step_count:
        return pc_op_invalid(op, "the steps do not suit the table")
    if ids.dtype not in (PC_INT32, PC_INT64):
        return pc_op_invalid(op, "the ids must be int32 or int64")
    if not 0 <= rank < PC_MAX_RANK or (rank < ids.rank and ids.dims[rank] != 1):
        return pc_op_invalid(op, "the ids have the wrong shape")
    pc_tensor_describe(picked, PC_FP32, rank, ids.dims)
    picked.rank, picked.dims[rank] = rank + 1, table.dims[1]
    return 0


cdef inline float level_at(const pc_tensor* table, int64_t index) noexcept nogil:
    return (<const int8_t*>table.data)[index] if table.dtype == PC_INT8 else (<const float*>table.data)[index]


cdef int lookup_run(pc_op* op) noexcept nogil:
    cdef const LookupAttrs* attrs = <const LookupAttrs*>op.attrs
    cdef const pc_tensor* ids = pc_op_input(op, 0)
    cdef const pc_tensor* table = pc_op_input(op, 1)
    cdef const float* steps = <const float*>pc_op_input(op, 2).data
    cdef int64_t width = table.dims[1], item, row, column
    cdef int64_t down = attrs.steps_axis.i == 0, across = attrs.steps_axis.i == 1
    cdef float* picked
    if pc_op_alloc(op, pc_op_output(op, 0)):
        return PC_FAILED
    for item in range(pc_tensor_numel(ids)):
        picked = <float*>pc_op_output(op, 0).data + item * width
        row = (<const int32_t*>ids.data)[item] if ids.dtype == PC_INT32 else (<const int64_t*>ids.data)[item]
        if row == attrs.padding_idx.i != -1:
            memset(picked, 0, width * sizeof(float))
            continue
        if not 0 <= row < table.dims[0]:
            return pc_op_unsupported(op, "an id is out of range")
        for column in range(width):
            picked[column] = level_at(table, row * width + column) * steps[row * down + column * across]
    return 0


define_op("fused.weight_only_lookup", inputs="Ids W Steps", internal=True, keeps_rows=True,
          attrs={"padding_idx": -1, "ids_are_a_column": False, "steps_axis": -1},
          kernel=native_kernel(lookup_infer, lookup_run, 0))
