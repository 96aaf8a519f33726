"""Dropout, and the ops that draw random tensors."""
from libc.math cimport INFINITY
from libc.stdint cimport INT32_MAX, INT32_MIN, int32_t, int64_t, uint8_t, uint64_t
from libc.string cimport memcpy, memset

from paddle_core.core.kernel cimport native_kernel
from paddle_core.core.op cimport (
    PC_UNKNOWN, pc_attr, pc_op, pc_op_alloc, pc_op_alloc_over, pc_op_as_layout, pc_op_input, pc_op_invalid,
    pc_op_output, pc_op_poll, pc_op_scratch, pc_op_seed, pc_op_share, pc_op_unsupported, pc_op_wants,
    pc_tensor_describe, pc_tensor_describe_like,
)
from paddle_core.core.structs cimport (
    PC_FAILED, PC_FP32, PC_FP64, PC_INT32, PC_INT64, PC_MAX_RANK, PC_ROW_MAJOR, PC_UINT8, pc_dims_product,
    pc_dtype_size, pc_tensor, pc_tensor_numel,
)
from paddle_core.ops.training.checks cimport dims_agree, float_at, integer_at, set_float

from paddle_core.core.op_attrs import choice, ints, required
from paddle_core.core.registry import FLOATS, define_op, no_gradient


cdef extern from "paddle_core/kernels/training/random.h" nogil:
    ctypedef struct pck_random:
        pass

    void pck_random_seed(pck_random* random, uint64_t seed) noexcept
    uint64_t pck_random_below(pck_random* random, uint64_t bound) noexcept
    double pck_random_unit(pck_random* random) noexcept
    void pck_random_uniform(pck_random* random, int dtype, void* out, int64_t count, double low, double high) noexcept
    void pck_random_normal(pck_random* random, int dtype, void* out, int64_t count, double mean,
                           double deviation) noexcept
    void pck_random_truncated_normal(pck_random* random, int dtype, void* out, int64_t count, double mean,
                                     double deviation, double low, double high) noexcept
    void pck_random_mask(pck_random* random, uint8_t* mask, int64_t count, float drop_probability) noexcept
    void pck_masked_scale(int dtype, void* out, const void* x, const uint8_t* mask, int64_t count,
                          double scale) noexcept


cdef void start(pc_op* op, pck_random* random, int64_t seed) noexcept nogil:
    pck_random_seed(random, <uint64_t>seed if seed else pc_op_seed(op, 0))


# Dropout

cdef struct DropoutAttrs:
    pc_attr probability  # `dropout_prob`
    pc_attr is_test
    pc_attr upscale  # `dropout_implementation`
    pc_attr fix_seed
    pc_attr seed


cdef double dropout_scale(const DropoutAttrs* attrs) noexcept nogil:
    cdef double kept = 1 - attrs.probability.f
    if attrs.is_test.i:
        return 1 if attrs.upscale.i else kept
    return 1 / kept if attrs.upscale.i and kept > 0 else 1


cdef int check_probability(pc_op* op) noexcept nogil:
    if not 0 <= op.attrs[0].f <= 1:
        return pc_op_invalid(op, "dropout_prob is %g, but must be from 0 to 1", op.attrs[0].f)
    return 0


cdef int dropout_infer(pc_op* op) noexcept nogil:
    cdef const pc_tensor* x = pc_op_input(op, 0)
    cdef const pc_tensor* seed = pc_op_input(op, 1)
    if seed != NULL and (seed.dtype not in (PC_INT32, PC_INT64) or pc_tensor_numel(seed) == 0):
        return pc_op_invalid(op, "Seed must hold an integer")
    pc_tensor_describe_like(pc_op_output(op, 0), x)
    pc_tensor_describe(pc_op_output(op, 1), PC_UINT8, x.rank, x.dims)
    return check_probability(op)


cdef int scale_kept(pc_op* op, const pc_tensor* x, const uint8_t* mask) noexcept nogil:
    cdef pc_tensor* out = pc_op_output(op, 0)
    cdef const void* source = x.data
    cdef double scale = dropout_scale(<const DropoutAttrs*>op.attrs)
    if mask == NULL and scale == 1:
        return pc_op_share(op, out, x, 0)
    if pc_op_alloc_over(op, out, x):
        return PC_FAILED
    pck_masked_scale(out.dtype, out.data, source, mask, pc_tensor_numel(out), scale)
    return 0


cdef int dropout_run(pc_op* op) noexcept nogil:
    cdef const DropoutAttrs* attrs = <const DropoutAttrs*>op.attrs
    cdef pc_tensor* x = pc_op_input(op, 0)
    cdef const pc_tensor* seed = pc_op_input(op, 1)
    cdef pc_tensor* mask = pc_op_output(op, 1)
    cdef pck_random random
    if attrs.is_test.i and not pc_op_wants(op, 1, 0):
        return scale_kept(op, x, NULL)
    if pc_op_as_layout(op, x, PC_ROW_MAJOR) or pc_op_alloc(op, mask):
        return PC_FAILED
    pc_op_output(op, 0).layout = PC_ROW_MAJOR
    if attrs.is_test.i:
        memset(mask.data, 1, pc_tensor_numel(mask))
        return scale_kept(op, x, NULL)
    start(op, &random, integer_at(seed, 0) if seed != NULL else attrs.seed.i if attrs.fix_seed.i else 0)
    pck_random_mask(&random, <uint8_t*>mask.data, pc_tensor_numel(mask), <float>attrs.probability.f)
    return scale_kept(op, x, <const uint8_t*>mask.data)


cdef int dropout_grad_infer(pc_op* op) noexcept nogil:
    cdef const pc_tensor* gradient = pc_op_input(op, 0)
    cdef const pc_tensor* mask = pc_op_input(op, 1)
    if not (<const DropoutAttrs*>op.attrs).is_test.i:
        if mask == NULL or mask.dtype != PC_UINT8 or not dims_agree(pc_tensor_numel(mask), pc_tensor_numel(gradient)):
            return pc_op_invalid(op, "Mask must be uint8, with the shape of Out@GRAD")
    pc_tensor_describe_like(pc_op_output(op, 0), gradient)
    return check_probability(op)


cdef int dropout_grad_run(pc_op* op) noexcept nogil:
    if (<const DropoutAttrs*>op.attrs).is_test.i:
        return scale_kept(op, pc_op_input(op, 0), NULL)
    return scale_kept(op, pc_op_input(op, 0), <const uint8_t*>pc_op_input(op, 1).data)


_DROPOUT = {
    "attrs": {
        "dropout_prob": 0.5,
        "is_test": False,
        "dropout_implementation": choice("downgrade_in_infer", "upscale_in_train"),
        "fix_seed": False,
        "seed": 0,
    },
    "dtypes": FLOATS,
}
define_op("dropout", inputs="X Seed?", outputs="Out Mask?", channels_last=True, pure=False,
          kernel=native_kernel(dropout_infer, dropout_run, 0), gradient="dropout_grad", **_DROPOUT)
define_op("dropout_grad", inputs="Out@GRAD Mask?", outputs="X@GRAD?",
          kernel=native_kernel(dropout_grad_infer, dropout_grad_run, 0), **_DROPOUT)


# Tensors drawn from a distribution

cdef enum Distribution:
    UNIFORM
    NORMAL
    TRUNCATED_NORMAL
    INTEGERS


cdef struct DrawAttrs:
    pc_attr shape
    pc_attr dtype
    pc_attr seed
    pc_attr input_axis  # `input_dim_idx`
    pc_attr output_axis  # `output_dim_idx`
    pc_attr first  # `min`, `low` or `mean`
    pc_attr second  # `max`, `high` or `std`
    pc_attr extra[3]  # `diag_num`, `diag_step` and `diag_val`, or `a` and `b`


cdef int check_distribution(pc_op* op, const DrawAttrs* attrs, int64_t count) noexcept nogil:
    cdef int64_t low = attrs.first.i, high = attrs.second.i
    cdef int64_t diagonal = attrs.extra[0].i if op.variant == UNIFORM else 0
    cdef int64_t gap = attrs.extra[1].i if diagonal > 0 else 0
    if op.variant == INTEGERS:
        if attrs.dtype.i != PC_INT32 and attrs.dtype.i != PC_INT64:
            return pc_op_unsupported(op, "dtype must be int32 or int64")
        if low >= high or (attrs.dtype.i == PC_INT32 and (low < INT32_MIN or high - 1 > INT32_MAX)):
            return pc_op_invalid(op, "low must be below high, and both must fit the dtype")
        return 0
    if attrs.dtype.i != PC_FP32 and attrs.dtype.i != PC_FP64:
        return pc_op_unsupported(op, "dtype must be float32 or float64")
    if op.variant == TRUNCATED_NORMAL and not attrs.extra[0].f < attrs.extra[1].f:
        return pc_op_invalid(op, "a must be below b")
    if diagonal > 0 and count >= 0 and (not 0 <= gap < count or diagonal - 1 > (count - 1) // (gap + 1)):
        return pc_op_invalid(op, "diag_num and diag_step reach past the end of the tensor")
    return 0


cdef int draw_infer(pc_op* op) noexcept nogil:
    cdef const DrawAttrs* attrs = <const DrawAttrs*>op.attrs
    cdef const pc_tensor* batch = pc_op_input(op, 0)
    cdef int64_t dims[PC_MAX_RANK]
    cdef int axis, rank = <int>min(attrs.shape.count, PC_MAX_RANK + 1)
    if rank > PC_MAX_RANK:
        return pc_op_invalid(op, "shape has more than %d dims", PC_MAX_RANK)
    if batch != NULL and not (0 <= attrs.input_axis.i < batch.rank and 0 <= attrs.output_axis.i < rank):
        return pc_op_invalid(op, "input_dim_idx or output_dim_idx is out of range")
    for axis in range(rank):
        dims[axis] = attrs.shape.ints[axis]
        if batch != NULL and axis == attrs.output_axis.i:
            dims[axis] = batch.dims[attrs.input_axis.i]
        elif op.building and dims[axis] in (PC_UNKNOWN, -1):
            dims[axis] = -1
        elif dims[axis] < 0:
            return pc_op_invalid(op, "dim %d of shape is %lld", axis, <long long>dims[axis])
    if check_distribution(op, attrs, pc_dims_product(dims, 0, rank)):
        return PC_FAILED
    pc_tensor_describe(pc_op_output(op, 0), <int>attrs.dtype.i, rank, dims)
    return 0


cdef void set_integer(pc_tensor* tensor, int64_t index, int64_t number) noexcept nogil:
    if tensor.dtype == PC_INT32:
        (<int32_t*>tensor.data)[index] = <int32_t>number
    else:
        (<int64_t*>tensor.data)[index] = number


cdef int draw_run(pc_op* op) noexcept nogil:
    cdef const DrawAttrs* attrs = <const DrawAttrs*>op.attrs
    cdef pc_tensor* out = pc_op_output(op, 0)
    cdef uint64_t low = <uint64_t>attrs.first.i
    cdef pck_random random
    if pc_op_alloc(op, out):
        return PC_FAILED
    cdef int64_t index, count = pc_tensor_numel(out)
    start(op, &random, attrs.seed.i)
    if op.variant == UNIFORM:
        pck_random_uniform(&random, out.dtype, out.data, count, attrs.first.f, attrs.second.f)
        for index in range(attrs.extra[0].i):
            set_float(out, index * (attrs.extra[1].i + 1), attrs.extra[2].f)
    elif op.variant == NORMAL:
        pck_random_normal(&random, out.dtype, out.data, count, attrs.first.f, attrs.second.f)
    elif op.variant == TRUNCATED_NORMAL:
        pck_random_truncated_normal(&random, out.dtype, out.data, count, attrs.first.f, attrs.second.f,
                                    attrs.extra[0].f, attrs.extra[1].f)
    else:
        for index in range(count):
            set_integer(out, index, <int64_t>(low + pck_random_below(&random, <uint64_t>attrs.second.i - low)))
    return 0


cdef define_draw(str name, Distribution distribution, int dtype, dict attrs):
    # The *_batch_size_like forms are the same ops with Input filled.
    define_op(
        name,
        inputs="Input" if name.endswith("_like") else "Input?",
        attrs={"shape": ints(), "dtype": dtype, "seed": 0, "input_dim_idx": 0, "output_dim_idx": 0, **attrs},
        tensor_attrs={"shape": ["ShapeTensor", "ShapeTensorList"]},
        no_need_buffer="Input",
        pure=False,
        kernel=native_kernel(draw_infer, draw_run, distribution),
        gradient=no_gradient,
    )


for _suffix in ("", "_batch_size_like"):
    define_draw("uniform_random" + _suffix, UNIFORM, PC_FP32,
                {"min": -1.0, "max": 1.0, "diag_num": 0, "diag_step": 0, "diag_val": 1.0})
    define_draw("gaussian_random" + _suffix, NORMAL, PC_FP32, {"mean": 0.0, "std": 1.0})
define_draw("truncated_gaussian_random", TRUNCATED_NORMAL, PC_FP32, {"mean": 0.0, "std": 1.0, "a": -2.0, "b": 2.0})
define_draw("randint", INTEGERS, PC_INT64, {"low": 0, "high": required("int")})


# Sampling

cdef struct RandpermAttrs:
    pc_attr n
    pc_attr dtype
    pc_attr seed


cdef int randperm_infer(pc_op* op) noexcept nogil:
    cdef const RandpermAttrs* attrs = <const RandpermAttrs*>op.attrs
    cdef int64_t count = attrs.n.i, dtype = attrs.dtype.i
    if dtype not in (PC_INT32, PC_INT64, PC_FP32, PC_FP64):
        return pc_op_unsupported(op, "dtype must be int32, int64, float32 or float64")
    if not 0 <= count <= INT32_MAX:
        return pc_op_invalid(op, "n is %lld, but must be from 0 to %d", <long long>count, INT32_MAX)
    pc_tensor_describe(pc_op_output(op, 0), <int>dtype, 1, &count)
    return 0


cdef int randperm_run(pc_op* op) noexcept nogil:
    cdef const RandpermAttrs* attrs = <const RandpermAttrs*>op.attrs
    cdef pc_tensor* out = pc_op_output(op, 0)
    cdef size_t size = pc_dtype_size(out.dtype)
    cdef int64_t index, other
    cdef pck_random random
    if pc_op_alloc(op, out):
        return PC_FAILED
    start(op, &random, attrs.seed.i)
    for index in range(out.dims[0]):
        other = <int64_t>pck_random_below(&random, index + 1)
        if other != index:
            memcpy(<char*>out.data + index * size, <char*>out.data + other * size, size)
        if out.dtype == PC_FP32 or out.dtype == PC_FP64:
            set_float(out, other, <double>index)
        else:
            set_integer(out, other, index)
    return 0


cdef int bernoulli_infer(pc_op* op) noexcept nogil:
    pc_tensor_describe_like(pc_op_output(op, 0), pc_op_input(op, 0))
    return 0


cdef int bernoulli_run(pc_op* op) noexcept nogil:
    cdef const pc_tensor* x = pc_op_input(op, 0)
    cdef pc_tensor* out = pc_op_output(op, 0)
    cdef int64_t index
    cdef pck_random random
    if pc_op_alloc(op, out):
        return PC_FAILED
    start(op, &random, 0)
    for index in range(pc_tensor_numel(x)):
        if not 0 <= float_at(x, index) <= 1:
            return pc_op_invalid(op, "X holds %g, which is not a probability", float_at(x, index))
        set_float(out, index, pck_random_unit(&random) < float_at(x, index))
    return 0


cdef struct MultinomialAttrs:
    pc_attr num_samples
    pc_attr replacement


cdef int multinomial_infer(pc_op* op) noexcept nogil:
    cdef const MultinomialAttrs* attrs = <const MultinomialAttrs*>op.attrs
    cdef const pc_tensor* x = pc_op_input(op, 0)
    cdef pc_tensor* out = pc_op_output(op, 0)
    cdef bint unknown = op.building and attrs.num_samples.i == PC_UNKNOWN
    if x.rank != 1 and x.rank != 2:
        return pc_op_invalid(op, "X must have 1 or 2 dims")
    if attrs.num_samples.i < 1 and not unknown:
        return pc_op_invalid(op, "num_samples must be at least 1")
    pc_tensor_describe(out, PC_INT64, x.rank, x.dims)
    out.dims[x.rank - 1] = -1 if unknown else attrs.num_samples.i
    return 0


cdef int64_t pick(pck_random* random, const double* weights, int64_t count) noexcept nogil:
    """A position, as likely as its weight; -1 if all are 0."""
    cdef double remaining = 0
    cdef int64_t index, chosen = -1
    for index in range(count):
        remaining += weights[index]
    remaining *= pck_random_unit(random)
    for index in range(count):
        if weights[index] > 0:
            chosen = index
            remaining -= weights[index]
            if remaining < 0:
                break
    return chosen


cdef int multinomial_run(pc_op* op) noexcept nogil:
    cdef const MultinomialAttrs* attrs = <const MultinomialAttrs*>op.attrs
    cdef const pc_tensor* x = pc_op_input(op, 0)
    cdef pc_tensor* out = pc_op_output(op, 0)
    cdef int64_t row, index, chosen, classes = x.dims[x.rank - 1], samples = attrs.num_samples.i
    cdef double* weights = <double*>pc_op_scratch(op, classes, sizeof(double))
    cdef pck_random random
    if weights == NULL or pc_op_alloc(op, out):
        return PC_FAILED
    start(op, &random, 0)
    for row in range(x.dims[0] if x.rank == 2 else 1):
        for index in range(classes):
            weights[index] = float_at(x, row * classes + index)
            if not 0 <= weights[index] < INFINITY:
                return pc_op_invalid(op, "X holds %g, which is not a weight", weights[index])
        for index in range(samples):
            chosen = pick(&random, weights, classes)
            if chosen < 0:
                return pc_op_invalid(op, "row %lld of X has too few weights above 0", <long long>row)
            set_integer(out, row * samples + index, chosen)
            if not attrs.replacement.i:
                weights[chosen] = 0
            if index % 256 == 255 and pc_op_poll(op):
                return PC_FAILED
    return 0


define_op("randperm", inputs="", attrs={"n": required("int"), "dtype": <int>PC_INT64, "seed": 0}, pure=False,
          kernel=native_kernel(randperm_infer, randperm_run, 0), gradient=no_gradient)
define_op("bernoulli", dtypes=FLOATS, pure=False,
          kernel=native_kernel(bernoulli_infer, bernoulli_run, 0), gradient=no_gradient)
define_op("multinomial", attrs={"num_samples": 1, "replacement": False}, dtypes=FLOATS, pure=False,
          kernel=native_kernel(multinomial_infer, multinomial_run, 0), gradient=no_gradient)
