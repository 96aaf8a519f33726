"""What NumPy does in one call and ONNX in several, for the mappings to share."""

import math
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from paddle_core.core.errors import UnsupportedError
from paddle_core.core.vartype import BFLOAT16, dtype_name
from paddle_core.export.builder import Builder, Ints
from paddle_core.export.tensors import DType, Tensor

Size = int | Tensor  # as `Builder.dim` gives it


def refuse_if(condition: bool, reason: str) -> None:
    if condition:
        raise UnsupportedError(reason)


def wide_dtype(dtype: DType) -> DType:
    """One that holds every value of `dtype`, and that every engine computes in."""
    refuse_if(dtype.kind == "c", f"ONNX has no arithmetic in {dtype_name(dtype)}")
    if dtype in (BFLOAT16, np.float16):
        return np.dtype(np.float32)
    return np.dtype(np.int32) if dtype.itemsize < 4 else dtype


def widened(x: Tensor) -> Tensor:
    return x.builder.cast(x, wide_dtype(x.dtype))


def is_real(x: Tensor) -> bool:
    return wide_dtype(x.dtype).kind == "f"


def saturated(value: float, dtype: Any = np.int64) -> int:
    limits = np.iinfo(dtype)
    return 0 if math.isnan(value) else int(max(limits.min, min(value, limits.max)))


def numbers(b: Builder, values: Any, dtype: DType) -> Tensor:
    """An attribute as a tensor. As in the kernels, a number goes to a narrow integer by way of int64."""
    if isinstance(values, Tensor):
        return b.cast(values, dtype)
    if wide_dtype(dtype).kind == "f" or dtype.kind == "b":
        return b.cast(b.constant(values, np.float32 if dtype == BFLOAT16 else dtype), dtype)
    whole = [saturated(value) for value in values] if isinstance(values, list) else saturated(values)
    return b.constant(np.array(whole, np.int64).astype(dtype))


def filled(b: Builder, dims: Ints, value: Any, dtype: DType) -> Tensor:
    item = numbers(b, value, np.dtype(np.float32) if dtype == BFLOAT16 else dtype)
    return b.cast(b.full(dims, item if item.value is None else item.value.item(), item.dtype), dtype)


def where(condition: Tensor, yes: Any, no: Any) -> Tensor:
    """ONNX Runtime turns a -0.0 in `yes` into 0.0."""
    b, tensors = condition.builder, [x for x in (yes, no) if isinstance(x, Tensor)]
    chosen = b.op("Where", condition, *(widened(x) if isinstance(x, Tensor) else x for x in (yes, no)))
    return b.cast(chosen, tensors[0].dtype) if tensors else chosen


def equal(x: Tensor, y: Any) -> Tensor:
    return x.builder.op("Equal", x, y)


def is_nan(x: Tensor) -> Tensor:
    return x.builder.op("IsNaN", widened(x)) if is_real(x) else x.builder.full(x.builder.shape(x), False, bool)


def is_finite(x: Tensor) -> Tensor:
    return x.builder.op("Abs", widened(x)) < math.inf if is_real(x) else ~is_nan(x)


def clamp(x: Tensor, low: Any = -math.inf, high: Any = math.inf) -> Tensor:
    """Both bounds are written, since ONNX's defaults are finite."""
    return x.builder.op("Clip", x, low, high)


def reduce(op_type: str, x: Tensor, axes: Iterable[int], keep: bool = False) -> Tensor:
    """Over no axes it does nothing, where ONNX would take all."""
    listed = list(axes)
    return x.builder.op(op_type, x, axes=listed, keepdims=keep) if listed else x


def total(x: Tensor, axes: Iterable[int] | None = None, keep: bool = False) -> Tensor:
    """By default over all axes. Booleans are counted."""
    terms = x.builder.cast(x, np.int64) if x.dtype == bool else x
    return reduce("ReduceSum", terms, range(x.rank) if axes is None else axes, keep)


def any_of(x: Tensor, axes: Iterable[int] | None = None, keep: bool = False) -> Tensor:
    return total(x, axes, keep) > 0


def extreme(op_type: str, x: Tensor, axes: Sequence[int], keep: bool = False) -> Tensor:
    """ReduceMax or ReduceMin, but NaN if any element is, which ONNX leaves open."""
    found = reduce(op_type, x, axes, keep)
    if not axes or not is_real(x):
        return found
    return where(total(x.builder.cast(is_nan(x), x.dtype), axes, keep) > 0, math.nan, found)


def length(x: Tensor, axis: int) -> Tensor:
    """A dim as an int64 vector of one element, which is a constant if the dim is fixed."""
    return x.builder.ints([x.builder.dim(x, axis)])


def product(sizes: Iterable[Size]) -> Size:
    fixed, free = 1, None
    for size in sizes:
        if isinstance(size, Tensor):
            free = size if free is None else free * size
        else:
            fixed *= size
    return fixed if free is None or fixed == 0 else free if fixed == 1 else free * fixed


def count(x: Tensor, axes: Iterable[int], dtype: Any) -> Tensor:
    """How many elements a reduction over `axes` combines, with rank 0."""
    return x.builder.scalar(product(x.builder.dim(x, axis) for axis in axes), dtype)


def reshaped(x: Tensor, dims: Sequence[Size]) -> Tensor:
    """Dims that are fixed stay known, and one free dim among them is not computed."""
    known = [size if isinstance(size, int) else -1 if size.value is None else size.value.item() for size in dims]
    is_constant = known.count(-1) == 0 or (known.count(-1) == 1 and 0 not in known)
    return x.builder.refine(x.builder.reshape(x, known if is_constant else dims), known)


def flat(x: Tensor) -> Tensor:
    return x.builder.reshape(x, [-1])


def merged(x: Tensor, start: int, stop: int) -> Tensor:
    """With the axes from `start` to before `stop` as one."""
    dims = x.builder.dims(x)
    return x if stop == start + 1 else reshaped(x, [*dims[:start], product(dims[start:stop]), *dims[stop:]])


def expanded(x: Tensor, dims: Sequence[Size]) -> Tensor:
    if -1 not in x.shape and x.shape == tuple(dims):
        return x
    known = [size if isinstance(size, int) else -1 for size in dims]
    if 0 in known and len(dims) >= x.rank:  # ONNX Runtime drops such an Expand as one that does nothing
        return x.builder.refine(filled(x.builder, dims, 0, x.dtype), known)
    return x.builder.refine(x.builder.op("Expand", x, x.builder.ints(dims)), known)


def broadcast_together(*tensors: Tensor) -> list[Tensor]:
    if all(-1 not in x.shape and x.shape == tensors[0].shape for x in tensors):
        return list(tensors)
    b, whole = tensors[0].builder, tensors[0]
    for x in tensors[1:]:
        whole = b.refine(b.op("Expand", whole, b.shape(x)), [-1] * max(whole.rank, x.rank))
    return [whole, *(expanded(x, b.dims(whole)) for x in tensors[1:])]


def with_rank(x: Tensor, rank: int) -> Tensor:
    """With new axes in front, if it has fewer."""
    return x.builder.unsqueeze(x, *range(rank - x.rank))


def placed(x: Tensor, axis: int, rank: int) -> Tensor:
    """So that, broadcast against a tensor of `rank`, its first axis meets `axis`."""
    return x.builder.unsqueeze(x, *range(x.rank, rank - axis % rank))


def positions(x: Tensor, axis: int) -> Tensor:
    """Each element's index along one axis, in a shape that broadcasts with `x`."""
    return placed(x.builder.arange(x.builder.dim(x, axis)), axis, x.rank)


def move_axis(x: Tensor, source: int, target: int) -> Tensor:
    order = [axis for axis in range(x.rank) if axis != source % x.rank]
    order.insert(target % x.rank, source % x.rank)
    return x.builder.transpose(x, *order)


def move_last(x: Tensor, axes: Sequence[int]) -> Tensor:
    last = [axis % x.rank for axis in axes]
    return x.builder.transpose(x, *(axis for axis in range(x.rank) if axis not in last), *last) if last else x


def take(x: Tensor, indices: Any, axis: int = 0) -> Tensor:
    return x.builder.op("Gather", x, indices, axis=axis)


def take_along(x: Tensor, indices: Tensor, axis: int) -> Tensor:
    return x.builder.op("GatherElements", x, indices, axis=axis)


def padded(x: Tensor, before: Ints, after: Ints, value: Any = 0) -> Tensor:
    b = x.builder
    margins, wide = b.ints([b.ints(before), b.ints(after)]), widened(x)
    if margins.value is not None and not margins.value.any():
        return x
    result = b.op("Pad", wide, margins, b.cast(numbers(b, value, x.dtype), wide.dtype))
    return b.refine(b.cast(result, x.dtype), [-1] * x.rank)


def split_axis(x: Tensor, axis: int, outer: int | None = None, inner: int = 1) -> Tensor:
    """Into two, given the length of one of them."""
    dims, other = x.builder.dims(x), length(x, axis) / (outer or inner)
    dims[axis : axis + 1] = [outer, other] if outer else [other, inner]
    return reshaped(x, dims)
