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
        raise WrongTypeError(_why_not_numbers(source, array))
    return array


def _why_not_numbers(source: Any, objects: Array) -> str:
    if objects.ndim == 0:
        return f"expected an array of numbers, not {type(source).__name__}"
    for index, element in np.ndenumerate(objects):
        if isinstance(element, int) and not -(1 << 63) <= element < 1 << 64:
            return f"element {list(index)} is an integer that does not fit in 64 bits"
        if not isinstance(element, int | float | complex | np.number | np.bool_):
            found = "None" if element is None else f"of type {type(element).__name__}"
            return f"element {list(index)} is {found}, which is not a number"
    return "expected an array of numbers, not one of dtype object"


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
