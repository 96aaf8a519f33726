"""Ops that make a tensor from attributes, or from the shape of another."""
from libc.stdint cimport INT32_MAX, int16_t, int32_t, int64_t, intptr_t

from paddle_core.core.kernel cimport native_kernel
from paddle_core.core.op cimport (
    pc_attr, pc_op, pc_op_alloc, pc_op_fn, pc_op_input, pc_op_input_value, pc_op_invalid, pc_op_output,
    pc_op_output_value, pc_tensor_describe, pc_tensor_describe_like,
)
from paddle_core.core.structs cimport (
    PC_BOOL, PC_DENSE_TENSOR, PC_FAILED, PC_INT32, PC_INT64, PC_SELECTED_ROWS, pc_tensor, pc_tensor_numel, pc_value,
)
from paddle_core.ops.tensor.common cimport (
    alloc_view, check_kind, check_number_dtype, check_same_dtype, describe_unknown, dims_agree, pck_copy, pck_item,
    pck_range_length, pck_store_imaginary, pck_store_numbers, pck_store_range, pck_view, pck_view_of_item, store_values,
)

from paddle_core.core.op_attrs import ints, required
from paddle_core.core.registry import NUMBERS, define_op, no_gradient
from paddle_core.core.vartype import VarType
from paddle_core.ops.tensor.attributes import (
    IMAGINARY, VALUE_LISTS, Scalars, merge_value_lists, prefer_str_value, split_complex, zero_value,
)


cdef struct FillAttrs:
    pc_attr value  # for assign_value, the list `values`
    pc_attr imaginary_parts
    pc_attr dtype
    pc_attr shape


cdef struct BatchFillAttrs:
    FillAttrs fill
    pc_attr input_dim_idx
    pc_attr output_dim_idx


cdef int describe_from_attrs(pc_op* op, int64_t skipped_axis) noexcept nogil:
    cdef const FillAttrs* attrs = <const FillAttrs*>op.attrs
    cdef pc_tensor* out = pc_op_output(op, 0)
    cdef int axis
    if check_number_dtype(op, attrs.dtype.i) or describe_unknown(op, out, <int>attrs.dtype.i, attrs.shape.count):
        return PC_FAILED
    for axis in range(out.rank):
        if attrs.shape.ints[axis] >= 0:
            out.dims[axis] = attrs.shape.ints[axis]
        elif axis != skipped_axis and not op.building:
            return pc_op_invalid(op, "shape[%d] is %lld", axis, <long long>attrs.shape.ints[axis])
    return 0


cdef int fill_constant_infer(pc_op* op) noexcept nogil:
    return describe_from_attrs(op, -1)


cdef int fill_batch_infer(pc_op* op) noexcept nogil:
    cdef const BatchFillAttrs* attrs = <const BatchFillAttrs*>op.attrs
    cdef const pc_tensor* x = pc_op_input(op, 0)
    cdef pc_tensor* out = pc_op_output(op, 0)
    if describe_from_attrs(op, attrs.output_dim_idx.i):
        return PC_FAILED
    if not (0 <= attrs.input_dim_idx.i < x.rank and 0 <= attrs.output_dim_idx.i < out.rank):
        return pc_op_invalid(op, "input_dim_idx %lld or output_dim_idx %lld is out of range",
                             <long long>attrs.input_dim_idx.i, <long long>attrs.output_dim_idx.i)
    out.dims[attrs.output_dim_idx.i] = x.dims[attrs.input_dim_idx.i]
    if x.lod != NULL and x.lod.levels > 0 and attrs.input_dim_idx.i == 0:  # the batch is the number of sequences
        out.dims[attrs.output_dim_idx.i] = x.lod.starts[x.lod.levels] - x.lod.starts[x.lod.levels - 1] - 1
    elif op.building and attrs.input_dim_idx.i == 0:  # a LoD may yet arrive
        out.dims[attrs.output_dim_idx.i] = -1
    return 0


cdef int fill_like_infer(pc_op* op) noexcept nogil:
    cdef const pc_tensor* x = pc_op_input(op, 0)
    cdef int64_t dtype = (<const FillAttrs*>op.attrs).dtype.i
    if dtype < 0:
        dtype = x.dtype
    if check_number_dtype(op, dtype):
        return PC_FAILED
    pc_tensor_describe_like(pc_op_output(op, 0), x)
    pc_op_output(op, 0).dtype = <int16_t>dtype
    return 0


cdef int fill_run(pc_op* op) noexcept nogil:
    cdef const FillAttrs* attrs = <const FillAttrs*>op.attrs
    cdef pc_tensor* out = pc_op_output(op, 0)
    cdef pck_item item
    cdef pck_view target, source
    if alloc_view(op, out, &target):
        return PC_FAILED
    pck_store_numbers(&item, out.dtype, &attrs.value.i, &attrs.value.f, 1)
    pck_store_imaginary(&item, out.dtype, attrs.imaginary_parts.floats, attrs.imaginary_parts.count)
    pck_view_of_item(&source, &item, &target)
    pck_copy(op.cpu, &target, &source)
    return 0


cdef int assign_value_infer(pc_op* op) noexcept nogil:
    cdef int64_t count = (<const FillAttrs*>op.attrs).value.count
    if describe_from_attrs(op, -1):
        return PC_FAILED
    if pc_tensor_numel(pc_op_output(op, 0)) != count:
        return pc_op_invalid(op, "%lld values do not fill the shape attribute", <long long>count)
    return 0


cdef int assign_value_run(pc_op* op) noexcept nogil:
    cdef const FillAttrs* attrs = <const FillAttrs*>op.attrs
    cdef pc_tensor* out = pc_op_output(op, 0)
    if pc_op_alloc(op, out):
        return PC_FAILED
    store_values(out, &attrs.value, &attrs.imaginary_parts)
    return 0


cdef int range_infer(pc_op* op) noexcept nogil:
    cdef const pc_tensor* start = pc_op_input(op, 0)
    cdef const pc_tensor* bound
    cdef int64_t length = 0
    cdef int slot
    for slot in range(3):
        bound = pc_op_input(op, slot)
        if check_same_dtype(op, start, bound):
            return PC_FAILED
        if not dims_agree(pc_tensor_numel(bound), 1):
            return pc_op_invalid(op, "Start, End and Step must each hold one number")
        if bound.data == NULL:
            length = -1
    if length == 0:
        length = pck_range_length(start.dtype, start.data, pc_op_input(op, 1).data, pc_op_input(op, 2).data,
                                  op.attrs[0].i)
        if length < 0:
            return pc_op_invalid(op, "Step must not be 0, and Start and End must be finite")
    pc_tensor_describe(pc_op_output(op, 0), start.dtype, 1, &length)
    return 0


cdef int range_run(pc_op* op) noexcept nogil:
    cdef pc_tensor* out = pc_op_output(op, 0)
    if pc_op_alloc(op, out):
        return PC_FAILED
    pck_store_range(out.data, out.dtype, pc_op_input(op, 0).data, pc_op_input(op, 2).data, out.dims[0])
    return 0


cdef int shape_infer(pc_op* op) noexcept nogil:
    cdef const pc_value* x = pc_op_input_value(op, 0, 0)
    cdef int64_t rank = x.tensor.rank
    pc_op_output_value(op, 0, 0).kind = PC_DENSE_TENSOR
    pc_tensor_describe(pc_op_output(op, 0), PC_INT32, 1, &rank)
    return check_kind(op, x, PC_SELECTED_ROWS, False)


cdef int shape_run(pc_op* op) noexcept nogil:
    cdef const pc_tensor* x = pc_op_input(op, 0)
    cdef pc_tensor* out = pc_op_output(op, 0)
    cdef int axis
    if pc_op_alloc(op, out):
        return PC_FAILED
    for axis in range(x.rank):
        if x.dims[axis] > INT32_MAX:
            return pc_op_invalid(op, "dim %d is %lld, which int32 cannot hold", axis, <long long>x.dims[axis])
        (<int32_t*>out.data)[axis] = <int32_t>x.dims[axis]
    return 0


cdef int size_infer(pc_op* op) noexcept nogil:
    # The variant is the dtype: int64 for the number of elements, bool for whether there are none.
    pc_tensor_describe(pc_op_output(op, 0), <int>op.variant, 0, NULL)
    return 0


cdef int size_run(pc_op* op) noexcept nogil:
    cdef int64_t count = pc_tensor_numel(pc_op_input(op, 0))
    cdef double is_empty = count == 0
    if pc_op_alloc(op, pc_op_output(op, 0)):
        return PC_FAILED
    pck_store_numbers(pc_op_output(op, 0).data, <int>op.variant, &count, &is_empty, 1)
    return 0


cdef define_source(str type, pc_op_fn infer, pc_op_fn run, intptr_t variant, str inputs, dict options):
    define_op(type, inputs=inputs, kernel=native_kernel(infer, run, variant), gradient=no_gradient, **options)


cdef define_from_shape(str type, pc_op_fn infer, pc_op_fn run, intptr_t variant, str slot, dict options):
    define_source(type, infer, run, variant, slot, {"no_need_buffer": slot, "channels_last": True, **options})


NUMBER = Scalars("number", 0)
NUMBERS_LIST = Scalars("numbers", [])
FILL = {"value": NUMBER, **IMAGINARY, "dtype": int(VarType.FP32), "shape": ints()}
SHAPE_TENSORS = {"shape": ["ShapeTensor", "ShapeTensorList"]}
LIKE = {"value": NUMBER, **IMAGINARY, "dtype": -1}

define_source("fill_constant", fill_constant_infer, fill_run, 0, "", {
    "attrs": {**FILL, "str_value": ""},
    "tensor_attrs": {"value": ["ValueTensor"], **SHAPE_TENSORS},
    "normalize": prefer_str_value,
})
# Zeros, so that no result depends on what memory held before.
define_source("empty", fill_constant_infer, fill_run, 0, "", {
    "attrs": FILL,
    "tensor_attrs": SHAPE_TENSORS,
    "normalize": zero_value,
})
define_source("assign_value", assign_value_infer, assign_value_run, 0, "", {
    "attrs": {"values": NUMBERS_LIST, **IMAGINARY, "dtype": required("int"), "shape": ints(), **VALUE_LISTS},
    "normalize": merge_value_lists,
})
define_source("fill", assign_value_infer, assign_value_run, 0, "", {
    "attrs": {**FILL, "value": NUMBERS_LIST},
    "normalize": split_complex,
})
define_source("range", range_infer, range_run, 0, "Start End Step", {"attrs": {"inclusive": False}, "dtypes": NUMBERS})

define_from_shape("fill_constant_batch_size_like", fill_batch_infer, fill_run, 0, "Input", {
    "attrs": {**FILL, "input_dim_idx": 0, "output_dim_idx": 0, "str_value": ""},
    "normalize": prefer_str_value,
})
for name in ("fill_any_like", "fill_any"):
    define_from_shape(name, fill_like_infer, fill_run, 0, "X", {"attrs": LIKE, "normalize": split_complex})
define_from_shape("fill_any_grad", fill_like_infer, fill_run, 0, "Out@GRAD", {
    "outputs": "X@GRAD?",
    "attrs": LIKE,
    "normalize": zero_value,
})
for name in ("fill_zeros_like", "fill_zeros_like2"):
    define_from_shape(name, fill_like_infer, fill_run, 0, "X", {"attrs": LIKE, "normalize": zero_value})
define_from_shape("shape", shape_infer, shape_run, 0, "Input", {"raw": True})
define_from_shape("size", size_infer, size_run, PC_INT64, "Input", {})
define_from_shape("is_empty", size_infer, size_run, PC_BOOL, "X", {})
