"""What the NumPy ops write their shape rules with.

A dim of -1 is unknown, and fits any other. A check takes first the name that its error gives to the value.
"""

import math
from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np

from paddle_core.core.errors import InvalidArgumentError
from paddle_core.core.op_values import TensorSpec
from paddle_core.core.vartype import VarType, numpy_dtype

Shape = tuple[int, ...]
Specs = tuple[TensorSpec | None, ...]

INT32, INT64, FLOAT32 = np.dtype(np.int32), np.dtype(np.int64), np.dtype(np.float32)


def require(condition: object, message: str) -> None:
    if not condition:
        raise InvalidArgumentError(message)


def make_spec(shape: Iterable[int | None], dtype: Any) -> TensorSpec:
    """A dim may be None, as an unknown element of a tensor-valued attribute is."""
    return TensorSpec(tuple(-1 if dim is None else int(dim) for dim in shape), np.dtype(dtype))


def like_first(x: TensorSpec, /, *others: Any, **attrs: Any) -> TensorSpec:
    """The shape rule of an op whose output has the shape and dtype of its first input."""
    return TensorSpec(x.shape, x.dtype)


def like_inputs(*positions: int) -> Callable[..., Specs]:
    """The shape rule of an op whose several outputs have the shapes and dtypes of the inputs at these positions."""

    def infer(*inputs: TensorSpec, **attrs: Any) -> Specs:
        return tuple(like_first(inputs[position]) for position in positions)

    return infer


def numel(shape: Sequence[int]) -> int:
    """The product of the dims, or -1 if one is unknown."""
    return -1 if any(dim < 0 for dim in shape) else math.prod(shape)


def quotient(name: str, dim: int, divisor: int) -> int:
    require(divisor > 0 and (dim < 0 or dim % divisor == 0), f"{name}, {dim}, must be a multiple of {divisor}")
    return -1 if dim < 0 else dim // divisor


def dims_differ(first: int, second: int) -> bool:
    return first != second and min(first, second) >= 0


def shapes_agree(first: Sequence[int], second: Sequence[int]) -> bool:
    return len(first) == len(second) and not any(map(dims_differ, first, second))


def broadcast_shape(*shapes: Shape) -> Shape:
    dims = []
    for back in range(max(map(len, shapes)), 0, -1):
        met = {shape[-back] for shape in shapes if len(shape) >= back}
        if len(met - {1, -1}) > 1:
            raise InvalidArgumentError(f"shapes {' and '.join(str(list(shape)) for shape in shapes)} do not broadcast")
        dims.append(max(met - {1}, default=1))
    return tuple(dims)


def axis_of(axis: int, rank: int) -> int:
    """`axis` counted from the front. A 0-D tensor is taken to have one."""
    count = max(rank, 1)
    if not -count <= axis < count:
        raise InvalidArgumentError(f"axis {axis} is out of range for a tensor of rank {rank}")
    return axis % count


def axes_of(axes: Sequence[int], rank: int, everything: bool = False) -> Shape:
    if everything or not axes:
        return tuple(range(rank))
    return tuple(sorted({axis_of(axis, rank) for axis in axes}))[:rank]


def reduced_shape(shape: Shape, axes: Shape, keep_dim: bool) -> Shape:
    return tuple(1 if axis in axes else dim for axis, dim in enumerate(shape) if keep_dim or axis not in axes)


def with_dims(shape: Shape, axis: int, *dims: int | None) -> Shape:
    """`shape`, with `dims` in the place of one axis."""
    axis = axis_of(axis, len(shape))
    return (*shape[:axis], *(-1 if dim is None else dim for dim in dims), *shape[axis + 1 :])


def check_rank(name: str, spec: TensorSpec, low: int, high: int = 9) -> None:
    if not low <= len(spec.shape) <= high:
        allowed = low if low == high else f"{low} to {high}"
        raise InvalidArgumentError(f"{name} must have rank {allowed}, not {len(spec.shape)}")


def check_shape(name: str, spec: TensorSpec, shape: Sequence[int], like: TensorSpec | None = None) -> Shape:
    """Also checks the dtype against that of `like`. Returns each dim as either side knows it."""
    if not shapes_agree(spec.shape, shape):
        described = ", ".join("any" if dim < 0 else str(dim) for dim in shape)
        raise InvalidArgumentError(f"{name} must have shape [{described}], not {list(spec.shape)}")
    if like is not None and spec.dtype != like.dtype:
        raise InvalidArgumentError(f"{name} must be {like.dtype}, not {spec.dtype}")
    return tuple(map(max, spec.shape, shape))


def check_count(name: str, spec: TensorSpec | None, count: int) -> None:
    if spec is not None and dims_differ(numel(spec.shape), count):
        raise InvalidArgumentError(f"{name} has {numel(spec.shape)} elements, but must have {count}")


def check_integers(name: str, spec: TensorSpec | None) -> None:
    if spec is not None and spec.dtype not in (INT32, INT64):
        raise InvalidArgumentError(f"{name} must be int32 or int64, not {spec.dtype}")


def check_list(name: str, values: Sequence[int], count: int, minimum: int = 1) -> None:
    valid = len(values) == count and all(minimum <= value < 2**31 for value in values)
    require(valid, f"{name} must be {count} integers from {minimum} up, not {list(values)}")


def common_dtype(first: TensorSpec, *others: TensorSpec | None) -> np.dtype[Any]:
    for other in others:
        if other is not None and other.dtype != first.dtype:
            raise InvalidArgumentError(f"the inputs must have one dtype, not {first.dtype} and {other.dtype}")
    return first.dtype


def index_dtype(number: int) -> np.dtype[Any]:
    require(number in (VarType.INT32, VarType.INT64), "the dtype attribute must be int32 or int64")
    return numpy_dtype(number)


def real_dtype(dtype: np.dtype[Any]) -> np.dtype[Any]:
    """The dtype of a complex dtype's parts; any other dtype itself."""
    return np.dtype(f"f{dtype.itemsize // 2}") if dtype.kind == "c" else dtype


def complex_dtype(dtype: np.dtype[Any]) -> np.dtype[Any]:
    return np.dtype(np.complex128 if real_dtype(dtype) == np.float64 else np.complex64)
