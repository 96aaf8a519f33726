"""Checks what a caller feeds against what the program declares, and converts it where that is safe."""

from typing import Any, NamedTuple

import numpy as np

from paddle_core.core.array_checks import as_array
from paddle_core.core.desc import VarDesc
from paddle_core.core.errors import InvalidArgumentError, PaddleCoreError, WrongTypeError
from paddle_core.core.op_values import Array, Ragged, SparseRows
from paddle_core.core.tensor import DenseTensor, DenseTensorArray, SelectedRows
from paddle_core.core.vartype import VarType, numpy_dtype


class FeedSpec(NamedTuple):
    """A declared input. Of its shape only the rank binds: real models are run at other sizes than they declare."""

    name: str
    dtype: np.dtype[Any] | None
    shape: tuple[int, ...] | None  # None if it is held to no declaration
    element: VarType | None = None
    rounds_floats: bool = False  # even so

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
        try:
            data = as_array(value)
        except (InvalidArgumentError, WrongTypeError) as error:
            raise InvalidArgumentError(f"input {self} needs numbers: {error}") from None
        return self._convert_array(data, not hasattr(value, "dtype") and not hasattr(value, "__dlpack__"))

    def hint(self, dims: list[int]) -> str:
        """What to add to a failure's message if the input had these dims."""
        differs = self.shape and any(0 <= size != given for size, given in zip(self.shape, dims, strict=False))
        return f"; input {self} was given shape {dims}" if differs else ""

    def _convert_array(self, data: Array, from_python: bool) -> Array:
        if data.dtype.kind not in "biufc":
            raise InvalidArgumentError(f"input {self} needs numbers, but was given an array of {data.dtype}")
        if self.shape is not None and data.ndim != len(self.shape):
            raise InvalidArgumentError(
                f"input {self} has rank {len(self.shape)}, but was given shape {list(data.shape)}"
            )
        if self.dtype is None or data.dtype == self.dtype:
            return data
        if self.shape is None and not from_python and not (self.rounds_floats and data.dtype.kind == "f"):
            return data
        if self.element == VarType.BF16 and data.dtype.newbyteorder("=") != self.dtype:
            raise InvalidArgumentError(f"input {self.name!r} is bfloat16, and takes only its bits, as a uint16 array")
        if data.dtype.kind != "c" or self.dtype.kind == "c":
            with np.errstate(all="ignore"):
                converted = data.astype(self.dtype)
            # Floats may round. A float array for an integer input is a mistake even if its values are whole.
            whole = from_python or data.dtype.kind != "f"
            if self.dtype.kind in "fc" or (whole and np.array_equal(converted, data)):
                return converted
        raise InvalidArgumentError(f"input {self} was given {data.dtype} values that {self.dtype} cannot hold")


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
    return FeedSpec(name, dtype, shape if binds else None, desc.dtype(), bool(shape) and dtype.kind == "f")
