"""The optimisers' ops, and the ops on the SelectedRows that sparse gradients are."""
from libc.math cimport sqrt
from libc.stdint cimport int64_t, uint8_t
from libc.string cimport memset

from paddle_core.core.internal cimport pc_rows
from paddle_core.core.kernel cimport native_kernel
from paddle_core.core.op cimport (
    pc_attr, pc_op, pc_op_alloc, pc_op_input, pc_op_input_count, pc_op_input_value, pc_op_invalid, pc_op_output,
    pc_op_output_value, pc_op_scratch, pc_op_share, pc_tensor_describe_like,
)
from paddle_core.core.structs cimport (
    PC_BOOL, PC_FAILED, PC_OUT_OF_RANGE, PC_SELECTED_ROWS, pc_dims_product, pc_dtype_size, pc_fail, pc_tensor,
    pc_tensor_numel, pc_value,
)
from paddle_core.core.value cimport rows_reset, value_share
from paddle_core.ops.services cimport op_replace_rows
from paddle_core.ops.training.checks cimport (
    check_alike, check_data, check_dense, check_float, check_single, float_at, set_float,
)

from paddle_core.core.op_attrs import choice, required
from paddle_core.core.registry import FLOATS, define_op


cdef extern from "paddle_core/kernels/training/update.h" nogil:
    enum:
        PCK_SGD
        PCK_MOMENTUM
        PCK_NESTEROV
        PCK_ADAM

    ctypedef struct pck_update:
        int rule, dtype
        const void* old[3]
        double rate, beta1, beta2, epsilon, gradient_scale, decay

    ctypedef struct pck_row_place:
        pass

    void pck_update_span(const pck_update* update, int64_t offset, void** fresh, int64_t fresh_offset,
                         const void* gradient, int64_t count) noexcept
    void pck_accumulate(int dtype, void* out, const void* x, const void* y, int64_t count) noexcept
    int64_t pck_sort_rows(pck_row_place* places, const int64_t* ids, int64_t count) noexcept
    void pck_merge_rows(int dtype, int64_t* merged_ids, void* merged, const pck_row_place* places, const void* rows,
                        int64_t count, int64_t width) noexcept


# SelectedRows

cdef struct Rows:
    int64_t count, width, height
    size_t row_bytes
    const int64_t* ids
    const char* data


cdef Rows rows_of(const pc_value* value) noexcept nogil:
    cdef const pc_rows* payload = <const pc_rows*>value.payload
    cdef Rows rows
    memset(&rows, 0, sizeof(rows))
    if payload != NULL:
        rows.count, rows.height, rows.ids = payload.count, payload.height, payload.ids
    rows.width = pc_dims_product(value.tensor.dims, 1, value.tensor.rank)
    rows.row_bytes = rows.width * pc_dtype_size(value.tensor.dtype)
    rows.data = <const char*>value.tensor.data
    return rows


cdef int check_rows(pc_op* op, const pc_value* value, const char* slot) noexcept nogil:
    if check_data(op, value, slot):
        return PC_FAILED
    if value.kind != PC_SELECTED_ROWS or value.tensor.rank == 0:
        return pc_op_invalid(op, "%s must be a SelectedRows with at least one dim", slot)
    if not op.building and rows_of(value).count != value.tensor.dims[0]:
        return pc_op_invalid(op, "%s does not have one row id for each row of its value", slot)
    return check_float(op, value.tensor.dtype, slot)


cdef int check_row_ids(pc_op* op, const pc_value* value) noexcept nogil:
    cdef Rows rows = rows_of(value)
    cdef int64_t index
    for index in range(rows.count):
        if not 0 <= rows.ids[index] < rows.height:
            return pc_fail(op.error, PC_OUT_OF_RANGE, "row id %lld is outside a height of %lld",
                           <long long>rows.ids[index], <long long>rows.height)
    return 0


cdef int values_infer(pc_op* op) noexcept nogil:
    """A dense tensor passes, since a sparse gradient is dense zeros when its loop or branch does not run."""
    cdef const pc_value* x = pc_op_input_value(op, 0, 0)
    pc_tensor_describe_like(pc_op_output(op, 0), &x.tensor)
    if x.kind != PC_SELECTED_ROWS:
        return check_dense(op, x, "X")
    if op.building:
        pc_op_output(op, 0).dims[0] = -1
    return check_rows(op, x, "X")


cdef int values_run(pc_op* op) noexcept nogil:
    return pc_op_share(op, pc_op_output(op, 0), pc_op_input(op, 0), 0)


cdef int merge_infer(pc_op* op) noexcept nogil:
    cdef pc_value* out = pc_op_output_value(op, 0, 0)
    if values_infer(op):
        return PC_FAILED
    if pc_op_input_value(op, 0, 0).kind == PC_SELECTED_ROWS:
        out.tensor.dims[0] = -1
        out.kind = PC_SELECTED_ROWS
    return 0


cdef int merge_run(pc_op* op) noexcept nogil:
    cdef Rows rows = rows_of(pc_op_input_value(op, 0, 0))
    cdef pc_value* out = pc_op_output_value(op, 0, 0)
    if out.kind != PC_SELECTED_ROWS:
        return values_run(op)
    cdef pck_row_place* places = <pck_row_place*>pc_op_scratch(op, rows.count, 2 * sizeof(pck_row_place))
    if places == NULL:
        return PC_FAILED
    out.tensor.dims[0] = pck_sort_rows(places, rows.ids, rows.count)
    cdef pc_rows* merged = rows_reset(out, out.tensor.dims[0], rows.height, op.error)
    if merged == NULL or pc_op_alloc(op, &out.tensor):
        return PC_FAILED
    pck_merge_rows(out.tensor.dtype, merged.ids, out.tensor.data, places, rows.data, rows.count, rows.width)
    return 0


cdef int to_dense_infer(pc_op* op) noexcept nogil:
    cdef const pc_value* x = pc_op_input_value(op, 0, 0)
    pc_tensor_describe_like(pc_op_output(op, 0), &x.tensor)
    if x.kind != PC_SELECTED_ROWS:
        return 0
    pc_op_output(op, 0).dims[0] = -1 if op.building else rows_of(x).height
    return check_rows(op, x, "X") or check_row_ids(op, x)


cdef int to_dense_run(pc_op* op) noexcept nogil:
    cdef const pc_value* x = pc_op_input_value(op, 0, 0)
    cdef pc_tensor* out = pc_op_output(op, 0)
    cdef int64_t index
    cdef char* row
    if x.kind != PC_SELECTED_ROWS:
        value_share(pc_op_output_value(op, 0, 0), x, op.pool)
        return 0
    if pc_op_alloc(op, out):
        return PC_FAILED
    cdef Rows rows = rows_of(x)
    memset(out.data, 0, rows.height * rows.row_bytes)
    for index in range(rows.count):
        row = <char*>out.data + rows.ids[index] * rows.row_bytes
        pck_accumulate(out.dtype, row, row, rows.data + index * rows.row_bytes, rows.width)
    return 0


define_op("merge_selected_rows", raw=True, kernel=native_kernel(merge_infer, merge_run, 0))
define_op("get_tensor_from_selected_rows", raw=True, kernel=native_kernel(values_infer, values_run, 0))
define_op("selected_rows_to_dense", raw=True, kernel=native_kernel(to_dense_infer, to_dense_run, 0))


# Optimisers. Inputs are Grad, LearningRate, then the state, Param first; output k renews input STATE + k.

cdef enum:
    GRAD = 0
    RATE = 1
    STATE = 2
    BETA_POWERS = 3  # within Adam's state
    SKIP_UPDATE = 7


cdef int step_infer(pc_op* op) noexcept nogil:
    """`op.variant` is the number of state tensors that have the shape of Param."""
    cdef const pc_value* gradient = pc_op_input_value(op, GRAD, 0)
    cdef const pc_tensor* param = pc_op_input(op, STATE)
    cdef bint sparse = gradient.kind == PC_SELECTED_ROWS
    cdef int index
    for index in range(op.variant):
        if check_dense(op, pc_op_input_value(op, STATE + index, 0), "an accumulator" if index else "Param"):
            return PC_FAILED
        if check_alike(op, pc_op_input(op, STATE + index), param, 0, "an accumulator", "Param"):
            return PC_FAILED
        pc_tensor_describe_like(pc_op_output(op, index), param)
    if (
        check_float(op, param.dtype, "Param")
        or check_single(op, pc_op_input_value(op, RATE, 0), "LearningRate")
        or check_float(op, pc_op_input(op, RATE).dtype, "LearningRate")
        or (check_rows(op, gradient, "Grad") if sparse else check_dense(op, gradient, "Grad"))
        or check_alike(op, &gradient.tensor, param, sparse, "Grad", "Param")
    ):
        return PC_FAILED
    if not sparse or op.building:
        return 0
    if rows_of(gradient).height != param.dims[0]:
        return pc_op_invalid(op, "Grad has a height of %lld, but Param has %lld rows",
                             <long long>rows_of(gradient).height, <long long>param.dims[0])
    return check_row_ids(op, gradient)


cdef int merge_in_scratch(pc_op* op, Rows* rows, int dtype) noexcept nogil:
    cdef pck_row_place* places = <pck_row_place*>pc_op_scratch(op, rows.count, 2 * sizeof(pck_row_place))
    cdef int64_t* ids = <int64_t*>pc_op_scratch(op, rows.count, sizeof(int64_t))
    cdef char* data = <char*>pc_op_scratch(op, rows.count * rows.width, pc_dtype_size(dtype))
    if places == NULL or ids == NULL or data == NULL:
        return PC_FAILED
    cdef int64_t distinct = pck_sort_rows(places, rows.ids, rows.count)
    pck_merge_rows(dtype, ids, data, places, rows.data, rows.count, rows.width)
    rows.count, rows.ids, rows.data = distinct, ids, data
    return 0


cdef int step_rows(pc_op* op, const pck_update* update, const Rows* rows) noexcept nogil:
    """Leaves the rows that the gradient lacks as they are, and costs nothing for them."""
    cdef void* fresh[3]
    cdef int64_t row
    cdef int index
    for index in range(op.variant):
        fresh[index] = pc_op_scratch(op, rows.count, rows.row_bytes)
        if fresh[index] == NULL:
            return PC_FAILED
    for row in range(rows.count):
        pck_update_span(update, rows.ids[row] * rows.width, fresh, row * rows.width,
                        rows.data + row * rows.row_bytes, rows.width)
    for index in range(op.variant):
        if op_replace_rows(op, pc_op_output(op, index), pc_op_input(op, STATE + index), rows.ids, fresh[index],
                           rows.count):
            return PC_FAILED
    return 0


cdef int step_all_rows(pc_op* op, const pck_update* update, const Rows* rows, void** fresh) noexcept nogil:
    """The rows that the gradient lacks have a gradient of 0."""
    cdef int64_t row, index = 0
    cdef const void* gradient
    cdef void* zeros = pc_op_scratch(op, 1, rows.row_bytes)
    if zeros == NULL:
        return PC_FAILED
    memset(zeros, 0, rows.row_bytes)
    for row in range(rows.height if rows.width else 0):
        gradient = zeros
        if index < rows.count and rows.ids[index] == row:
            gradient = rows.data + index * rows.row_bytes
            index += 1
        pck_update_span(update, row * rows.width, fresh, row * rows.width, gradient, rows.width)
    return 0


cdef int apply_step(pc_op* op, pck_update* update, bint lazy) noexcept nogil:
    """The old state stays as it is, for other runs to read, and in case this one fails."""
    cdef const pc_value* gradient = pc_op_input_value(op, GRAD, 0)
    cdef bint sparse = gradient.kind == PC_SELECTED_ROWS
    cdef Rows rows = rows_of(gradient)
    cdef void* fresh[3]
    cdef int index
    for index in range(op.variant):
        update.old[index] = pc_op_input(op, STATE + index).data
    if sparse and merge_in_scratch(op, &rows, update.dtype):
        return PC_FAILED
    if sparse and lazy:
        return step_rows(op, update, &rows)
    for index in range(op.variant):
        if pc_op_alloc(op, pc_op_output(op, index)):
            return PC_FAILED
        fresh[index] = pc_op_output(op, index).data
    if sparse:
        return step_all_rows(op, update, &rows, fresh)
    pck_update_span(update, 0, fresh, 0, rows.data, pc_tensor_numel(pc_op_output(op, 0)))
    return 0


cdef pck_update new_update(pc_op* op, int rule) noexcept nogil:
    cdef pck_update update
    memset(&update, 0, sizeof(update))
    update.rule = rule
    update.dtype = pc_op_input(op, STATE).dtype
    update.rate = float_at(pc_op_input(op, RATE), 0)
    return update


cdef int sgd_run(pc_op* op) noexcept nogil:
    cdef pck_update update = new_update(op, PCK_SGD)
    return apply_step(op, &update, True)


cdef struct MomentumAttrs:
    pc_attr mu
    pc_attr use_nesterov
    pc_attr l2_decay  # `regularization_method`
    pc_attr decay  # `regularization_coeff`
    pc_attr rescale_grad


cdef int momentum_run(pc_op* op) noexcept nogil:
    cdef const MomentumAttrs* attrs = <const MomentumAttrs*>op.attrs
    cdef pck_update update = new_update(op, PCK_NESTEROV if attrs.use_nesterov.i else PCK_MOMENTUM)
    update.beta1 = attrs.mu.f
    update.gradient_scale = attrs.rescale_grad.f
    update.decay = attrs.decay.f if attrs.l2_decay.i else 0
    return apply_step(op, &update, False)


cdef struct AdamAttrs:
    pc_attr betas[2]  # `beta1` and `beta2`
    pc_attr epsilon
    pc_attr lazy_mode
    pc_attr use_global_beta_pow
    pc_attr with_decay
    pc_attr decay  # `coeff`
    pc_attr lr_ratio


cdef int adam_infer(pc_op* op) noexcept nogil:
    cdef const pc_value* value
    cdef int index
    for index in range(BETA_POWERS, BETA_POWERS + 2):
        value = pc_op_input_value(op, STATE + index, 0)
        if check_single(op, value, "a power of beta") or check_float(op, value.tensor.dtype, "a power of beta"):
            return PC_FAILED
        pc_tensor_describe_like(pc_op_output(op, index), &value.tensor)
    if pc_op_input_count(op, SKIP_UPDATE):
        if check_single(op, pc_op_input_value(op, SKIP_UPDATE, 0), "SkipUpdate"):
            return PC_FAILED
        if pc_op_input(op, SKIP_UPDATE).dtype != PC_BOOL:
            return pc_op_invalid(op, "SkipUpdate must be a bool")
    return step_infer(op)


cdef int adam_run(pc_op* op) noexcept nogil:
    cdef const AdamAttrs* attrs = <const AdamAttrs*>op.attrs
    cdef const pc_tensor* skip = pc_op_input(op, SKIP_UPDATE)
    cdef pck_update update = new_update(op, PCK_ADAM)
    cdef pc_tensor* next_power
    cdef double powers[2]
    cdef int index
    if skip != NULL and (<const uint8_t*>skip.data)[0]:
        for index in range(BETA_POWERS + 2):
            if pc_op_share(op, pc_op_output(op, index), pc_op_input(op, STATE + index), 0):
                return PC_FAILED
        return 0
    for index in range(2):
        powers[index] = float_at(pc_op_input(op, STATE + BETA_POWERS + index), 0)
        next_power = pc_op_output(op, BETA_POWERS + index)
        if pc_op_alloc(op, next_power):
            return PC_FAILED
        set_float(next_power, 0, powers[index] * (1 if attrs.use_global_beta_pow.i else attrs.betas[index].f))
    update.beta1, update.beta2 = attrs.betas[0].f, attrs.betas[1].f
    update.rate *= attrs.lr_ratio.f
    update.decay = update.rate * attrs.decay.f if attrs.with_decay.i else 0
    update.epsilon = attrs.epsilon.f * sqrt(1 - powers[1])
    update.rate *= sqrt(1 - powers[1]) / (1 - powers[0])
    return apply_step(op, &update, attrs.lazy_mode.i != 0)


# multi_precision does nothing without a MasterParam, which is refused.
_STEP = {
    "raw": True,
    "dtypes": FLOATS,
    "harmless": "min_row_size_to_use_multithread multi_precision",
    "only": {"amsgrad": False},
}
define_op("sgd", inputs="Grad LearningRate Param", outputs="ParamOut",
          kernel=native_kernel(step_infer, sgd_run, 1), **_STEP)
define_op(
    "momentum",
    inputs="Grad LearningRate Param Velocity",
    outputs="ParamOut VelocityOut",
    attrs={"mu": required("float"), "use_nesterov": False, "regularization_method": choice("", "l2_decay"),
           "regularization_coeff": 0.0, "rescale_grad": 1.0},
    kernel=native_kernel(step_infer, momentum_run, 2),
    **_STEP,
)
for _name in ("adam", "adamw"):
    define_op(
        _name,
        inputs="Grad LearningRate Param Moment1 Moment2 Beta1Pow Beta2Pow SkipUpdate?",
        outputs="ParamOut Moment1Out Moment2Out Beta1PowOut? Beta2PowOut?",
        attrs={"beta1": 0.9, "beta2": 0.999, "epsilon": 1e-8, "lazy_mode": False, "use_global_beta_pow": False,
               "with_decay": False, "coeff": 0.01, "lr_ratio": 1.0},
        tensor_attrs={"beta1": ["Beta1Tensor"], "beta2": ["Beta2Tensor"], "epsilon": ["EpsilonTensor"]},
        kernel=native_kernel(adam_infer, adam_run, 3),
        **_STEP,
    )
