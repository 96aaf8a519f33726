"""What this package's NumPy ops have in common, most of it for their shape rules."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np

from paddle_core.core.errors import InvalidArgumentError
from paddle_core.core.op_values import Array, TensorSpec
from paddle_core.core.vartype import VarType, numpy_dtype

Shape = tuple[int, ...]


def spec(shape: Iterable[int | None], dtype: Any) -> TensorSpec:
    return TensorSpec(tuple(-1 if dim is None else int(dim) for dim in shape), np.dtype(dtype))


def like(*positions: int) -> Callable[..., Any]:
    """The shape rule of an op whose outputs have the shape and dtype of the inputs at these positions."""

    def infer(*inputs: TensorSpec, **attrs: Any) -> Any:
        specs = tuple(spec(inputs[position].shape, inputs[position].dtype) for position in positions)
        return specs if len(specs) > 1 else specs[0]

    return infer


def require(condition: object, message: str) -> None:
    if not condition:
        raise InvalidArgumentError(message)


def find_axis(axis: int, rank: int) -> int:
    """The axis counted from the front. A 0-D tensor counts as having one."""
    rank = max(rank, 1)
    require(-rank <= axis < rank, f"axis {axis} is out of range for rank {rank}")
    return axis % rank


def with_dims(shape: Shape, axis: int, *dims: int | None) -> list[int | None]:
    """`shape`, with `dims` in the place of one axis."""
    axis = find_axis(axis, len(shape))
    return [*shape[:axis], *dims, *shape[axis + 1 :]]


def size_of(shape: Sequence[int]) -> int:
    return -1 if -1 in shape else int(np.prod(shape, dtype=object))


def shapes_agree(first: Sequence[int | None], second: Sequence[int | None]) -> bool:
    return len(first) == len(second) and all(a == b or -1 in (a, b) for a, b in zip(first, second, strict=True))


def broadcast_shape(shapes: Sequence[Shape]) -> Shape:
    rank = max(map(len, shapes))
    result = []
    for dims in zip(*((1,) * (rank - len(shape)) + shape for shape in shapes), strict=True):
        known = set(dims) - {1, -1}
        require(len(known) <= 1, f"shapes {[list(shape) for shape in shapes]} cannot be broadcast together")
        result.append(known.pop() if known else min(dims))
    return tuple(result)


def check_index(index: TensorSpec) -> None:
    require(index.dtype in (np.int32, np.int64), f"indices must be int32 or int64, not {index.dtype}")


def check_same_dtype(first: TensorSpec, *others: TensorSpec) -> None:
    for other in others:
        require(first.dtype == other.dtype, f"the inputs must have one dtype, not {first.dtype} and {other.dtype}")


def index_dtype(number: int) -> np.dtype[Any]:
    require(number in (VarType.INT32, VarType.INT64), "the dtype attribute must be int32 or int64")
    return numpy_dtype(number)


def sum_to(grad: Array, shape: Shape) -> Array:
    """The gradient of something of this shape that was broadcast to the shape of `grad`."""
    grad = np.asarray(grad)
    rank = max(grad.ndim, len(shape))
    grad, padded = grad.reshape((1,) * (rank - grad.ndim) + grad.shape), (1,) * (rank - len(shape)) + shape
    return np.asarray(grad.sum(tuple(axis for axis in range(rank) if padded[axis] == 1), grad.dtype)).reshape(shape)
