"""Turns what users pass for data, indices and offsets into arrays, or says why it cannot."""

from typing import Any

import numpy as np

from paddle_core.core.errors import InvalidArgumentError, OutOfMemoryError, PaddleCoreError, WrongTypeError
from paddle_core.core.op_values import Array


class ViewError(PaddleCoreError, BufferError):
    """A tensor's memory cannot be exported in the way that was asked for."""


def as_array(source: Any) -> Array:
    """A plain ndarray of numbers, without a copy where `source` allows."""
    try:
        speaks_only_dlpack = hasattr(source, "__dlpack__") and not hasattr(source, "__array__")
        array: Array = np.from_dlpack(source) if speaks_only_dlpack else np.asarray(source)
    except PaddleCoreError:
        raise
    except MemoryError:
        raise OutOfMemoryError(f"out of memory: could not make an array of this {type(source).__name__}") from None
    except (TypeError, ValueError, OverflowError, BufferError) as error:
        raise InvalidArgumentError(f"this {type(source).__name__} is not an array of numbers: {error}") from None
    if array.dtype.kind == "O":
        raise WrongTypeError(f"expected an array of numbers, not {type(source).__name__}")
    return array


def as_indices(source: Any, what: str) -> Array:
    """A list of integers, as int64."""
    array = as_array(source)
    if array.ndim != 1 or (array.size and array.dtype.kind not in "iu"):
        raise WrongTypeError(f"{what} must be a flat list of integers")
    if array.dtype.kind == "u" and array.size and int(array.max()) >= 1 << 63:
        raise InvalidArgumentError(f"{what} must fit in int64")
    return array.astype(np.int64)


def as_offsets(levels: Any) -> list[Array]:
    """The levels of a LoD. None has none."""
    if levels is None:
        return []
    if not hasattr(levels, "__iter__"):
        raise WrongTypeError(f"a LoD is a list of lists of integers, not {type(levels).__name__}")
    return [as_indices(level, "each level of a LoD") for level in levels]
