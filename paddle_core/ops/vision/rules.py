"""What the NumPy ops of this package and of `sequence` write their shape rules with. A dim of -1 is unknown."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from paddle_core.core.errors import InvalidArgumentError
from paddle_core.core.op_values import Array, Ragged, TensorSpec

INT32, INT64, FLOAT32 = np.dtype(np.int32), np.dtype(np.int64), np.dtype(np.float32)

Specs = tuple[TensorSpec | None, ...]


def require(condition: object, message: str) -> None:
    if not condition:
        raise InvalidArgumentError(message)


def expect(name: str, spec: TensorSpec, *shape: int, like: TensorSpec | None = None) -> tuple[int, ...]:
    """Checks a shape, in which -1 stands for any size, and the dtype against `like`. Returns the known dims."""
    pairs = list(zip(spec.shape, shape, strict=False))
    if len(spec.shape) != len(shape) or any(dim != wanted and min(dim, wanted) >= 0 for dim, wanted in pairs):
        described = ", ".join("any" if dim < 0 else str(dim) for dim in shape)
        raise InvalidArgumentError(f"{name} must have the shape [{described}], not {list(spec.shape)}")
    if like is not None and spec.dtype != like.dtype:
        raise InvalidArgumentError(f"{name} must be {like.dtype}, not {spec.dtype}")
    return tuple(max(pair) for pair in pairs)


def expect_integers(name: str, spec: TensorSpec | None) -> None:
    require(spec is None or spec.dtype in (INT32, INT64), f"{name} must be int32 or int64")


def expect_size(name: str, spec: TensorSpec, size: int) -> None:
    actual = product(*spec.shape)
    require(actual == size or min(actual, size) < 0, f"{name} must have {size} elements, not {actual}")


def expect_list(name: str, values: Sequence[int], count: int, minimum: int = 1) -> None:
    valid = len(values) == count and all(minimum <= value < 2**31 for value in values)
    require(valid, f"{name} must be {count} integers from {minimum} up, not {list(values)}")


def product(*dims: int) -> int:
    return -1 if any(dim < 0 for dim in dims) else math.prod(dims)


def quotient(name: str, dim: int, divisor: int) -> int:
    require(divisor > 0 and (dim < 0 or dim % divisor == 0), f"{name}, {dim}, must be a multiple of {divisor}")
    return -1 if dim < 0 else dim // divisor


def like_first(x: TensorSpec, *_inputs: Any, **_attrs: Any) -> TensorSpec:
    return TensorSpec(x.shape, x.dtype)


def offsets_of(counts: Array | Sequence[int]) -> list[int]:
    return [0, *np.cumsum(counts, dtype=np.int64).tolist()]


def image_offsets(rows: Ragged, counts: Ragged | None) -> list[int]:
    """Where each image's rows start: by their counts, else by the LoD, else all belong to one image."""
    if counts is None:
        return rows.lod[-1] if rows.lod else [0, len(rows.data)]
    offsets = offsets_of(counts.data.ravel())
    valid = ((counts.data >= 0) & (counts.data <= len(rows.data))).all() and offsets[-1] == len(rows.data)
    require(valid, f"the numbers of boxes in the images must add up to {len(rows.data)}")
    return offsets


def group_numbers(offsets: Sequence[int]) -> Array:
    """For each row, the number of the sequence or image that it belongs to."""
    return np.repeat(np.arange(len(offsets) - 1), np.diff(offsets))


def sigmoid(x: Array) -> Array:
    result: Array = 1 / (1 + np.exp(-x))
    return result


def round_half_away(x: Array) -> Array:
    """C's `round`; NumPy's takes halves to even."""
    below_half = np.nextafter(x.dtype.type(0.5), x.dtype.type(0))
    rounded: Array = np.trunc(x + np.copysign(below_half, x))
    return rounded
