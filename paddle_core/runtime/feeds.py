"""Checks what a caller feeds against what the program declares, and converts it where that is safe."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from paddle_core.core.array_checks import as_array
from paddle_core.core.desc import VarDesc
from paddle_core.core.errors import InvalidArgumentError, PaddleCoreError, WrongTypeError
from paddle_core.core.op_values import Array, Ragged, SparseRows
from paddle_core.core.tensor import DenseTensor, DenseTensorArray, SelectedRows
from paddle_core.core.vartype import VarType, numpy_dtype


class FeedSpec(NamedTuple):
    """A declared input. Its rank binds, but not its dims: real models are run at other sizes than they declare."""

    name: str
    dtype: np.dtype[Any] | None
    shape: tuple[int, ...] | None  # None if it is held to no declaration
    element: VarType | None = None
    rounds_floats: bool = False  # whether other floats are converted although it is held to no declaration
    checks_rank: bool = True

    def __str__(self) -> str:
        return repr(self.name) if self.shape is None else f"{self.name!r} ({self.dtype} {list(self.shape)})"

    def convert(self, value: Any) -> Any:
        if isinstance(value, SelectedRows | DenseTensorArray | SparseRows):
            return value
        if isinstance(value, DenseTensor):
            if not value._is_initialized():
                raise InvalidArgumentError(f"input {self} was given a tensor that holds no data")
            data = np.asarray(value)
            converted = self._convert_array(data, False)
            return value if converted is data else Ragged(converted, value.lod())
        if isinstance(value, Ragged):
            return Ragged(self.convert(value.data), value.lod)
        return self._convert_array(_as_numbers(value, f"input {self}"), _is_from_python(value))

    def check_order(self, dims: list[int]) -> None:
        """Refuse the declared dims in another order, as NHWC for NCHW: many models would run on, and be wrong."""
        if self.shape is None or len(dims) != len(self.shape):
            return
        # The batch may have any size, so it takes part only if every dim is fixed.
        is_whole = min(self.shape, default=0) >= 0 and _is_reordering(dims, self.shape)
        if is_whole or _is_reordering(dims[1:], self.shape[1:]):
            raise InvalidArgumentError(
                f"input {self} was given shape {dims}, which has its dims in another order. Transpose the data or, "
                "if this size is meant, declare it with the model's reshape()"
            )

    def hint(self, dims: list[int]) -> str:
        """What to add to a failure's message if the input had these dims."""
        differs = self.shape and any(0 <= size != given for size, given in zip(self.shape, dims, strict=False))
        return f"; input {self} was given shape {dims}" if differs else ""

    def _convert_array(self, data: Array, from_python: bool) -> Array:
        if self.checks_rank and self.shape is not None and data.ndim != len(self.shape):
            raise InvalidArgumentError(
                f"input {self} has rank {len(self.shape)}, but was given shape {list(data.shape)}"
            )
        if self.element is None or data.dtype == self.dtype:
            return data
        if self.shape is None and not from_python and not (self.rounds_floats and data.dtype.kind == "f"):
            return data
        return _cast(data, self.element, from_python, f"input {self}")


def convert_values(value: Any, element: VarType, label: str) -> Array:
    """`value` as an array of that type, by the rules for feeds. `label` names it in errors, as in "weight 'w'"."""
    return _cast(_as_numbers(value, label), element, _is_from_python(value), label)


def _is_from_python(value: Any) -> bool:
    return not hasattr(value, "dtype") and not hasattr(value, "__dlpack__")


def _as_numbers(value: Any, label: str) -> Array:
    try:
        data = as_array(value)
    except (InvalidArgumentError, WrongTypeError) as error:
        raise InvalidArgumentError(f"{label} needs numbers: {error}") from None
    if data.dtype.kind not in "biufc":
        raise InvalidArgumentError(f"{label} needs numbers, but was given an array of {data.dtype}")
    return data


def _cast(data: Array, element: VarType, from_python: bool, label: str) -> Array:
    dtype = numpy_dtype(element)
    if data.dtype == dtype:
        return data
    if element == VarType.BF16 and data.dtype.newbyteorder("=") != dtype:
        raise InvalidArgumentError(f"{label} is bfloat16, and takes only its bits, as a uint16 array")
    if data.dtype.kind != "c" or dtype.kind == "c":
        with np.errstate(all="ignore"):
            converted = data.astype(dtype)
        # Floats may round. A float array for integers is a mistake even if its values are whole.
        whole = from_python or data.dtype.kind != "f"
        if dtype.kind in "fc" or (whole and np.array_equal(converted, data)):
            return converted
    raise InvalidArgumentError(f"{label} was given {data.dtype} values that {dtype} cannot hold")


def _is_reordering(given: Sequence[int], declared: Sequence[int]) -> bool:
    """Whether `given` does not fit `declared`, where -1 is free, but would in another order."""
    if all(size in (-1, dim) for size, dim in zip(declared, given, strict=True)):
        return False
    return all(given.count(size) >= declared.count(size) for size in declared if size != -1)


def feed_spec(name: str, desc: VarDesc | None, is_input: bool) -> FeedSpec:
    """Any variable may be fed, but only a program's inputs are held to their declarations."""
    if desc is None or desc.type() != VarType.DENSE_TENSOR:
        return FeedSpec(name, None, None)
    try:
        dtype = numpy_dtype(desc.dtype())
    except PaddleCoreError:
        return FeedSpec(name, None, None)
    shape = tuple(desc.shape())
    # Old files do not tell a 0-D input from one whose shape was never set.
    binds = is_input and (shape or desc.need_check_feed())
    # An input that was never declared as data has its shape from a shape rule, and some of Paddle's are wrong. The
    # data layers of Paddle 1 did not set need_check_feed, but they freed the batch.
    checks_rank = desc.need_check_feed() or shape[:1] == (-1,)
    return FeedSpec(name, dtype, shape if binds else None, desc.dtype(), bool(shape) and dtype.kind == "f", checks_rank)
