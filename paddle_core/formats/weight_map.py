"""A model's weights, seen as a mapping of NumPy arrays."""

from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, Any

import numpy as np

from paddle_core.core.desc import ProgramDesc, VarDesc
from paddle_core.core.errors import (
    InvalidArgumentError,
    MissingKeyError,
    OutOfMemoryError,
    WrongTypeError,
    did_you_mean,
)
from paddle_core.core.op_values import Array
from paddle_core.core.scope import Scope
from paddle_core.core.tensor import DenseTensor
from paddle_core.core.vartype import VarType, numpy_dtype
from paddle_core.formats.weights import declared_weights, holds, mismatch

if TYPE_CHECKING:
    from numpy.typing import ArrayLike


class Weights(Mapping[str, Array]):
    """The weights that have a value. Arrays come out as read-only views; assign to a name to change a weight."""

    def __init__(self, program: ProgramDesc, scope: Scope) -> None:
        self._scope = scope
        self._declared = declared_weights(program)

    def __getitem__(self, name: str) -> Array:
        variable = self._variable(name)
        if not holds(self._scope, name):
            raise MissingKeyError(f"weight {name!r} has no value: the model was loaded without it")
        return self._tensor(variable).numpy()

    def __setitem__(self, name: str, value: "ArrayLike") -> None:
        """`value` must have the weight's shape. It is copied, and converted if that keeps its kind of number."""
        variable = self._variable(name)
        dtype = numpy_dtype(variable.dtype())
        try:
            array = np.asarray(value)
        except (TypeError, ValueError) as error:
            raise WrongTypeError(f"weight {name!r} must be given an array: {error}") from None
        except MemoryError:
            raise OutOfMemoryError(f"out of memory: could not make an array for weight {name!r}") from None
        if not np.can_cast(array.dtype, dtype, "same_kind"):
            raise WrongTypeError(f"weight {name!r} holds {dtype}, and cannot be given {array.dtype}")
        if difference := mismatch(variable, variable.dtype(), array.shape):
            raise InvalidArgumentError(f"weight {name!r} cannot be given this array: {difference}")
        declared = variable.shape()
        shape = array.shape if len(declared) == array.ndim and -1 in declared else [abs(size) for size in declared]
        staged = DenseTensor()  # filled apart, so that a run on another thread never sees half of it
        staged._allocate(shape, variable.dtype())[...] = array.reshape(shape)
        self._tensor(variable).share_data_with(staged)

    def update(self, arrays: Mapping[str, "ArrayLike"]) -> None:
        for name, value in arrays.items():
            self[name] = value

    def missing(self) -> list[str]:
        """The weights that the program declares and that have no value."""
        return [name for name in self._declared if not holds(self._scope, name)]

    def __iter__(self) -> Iterator[str]:
        return (name for name in self._declared if holds(self._scope, name))

    def __len__(self) -> int:
        return sum(1 for _ in self)

    def __contains__(self, name: object) -> bool:
        return isinstance(name, str) and name in self._declared and holds(self._scope, name)

    def __repr__(self) -> str:
        return f"<Weights: {len(self)} arrays, {sum(array.nbytes for array in self.values())} bytes>"

    def _variable(self, name: Any) -> VarDesc:
        if not isinstance(name, str) or name not in self._declared:
            raise MissingKeyError(f"the model has no weight {name!r}.{did_you_mean(str(name), self._declared)}")
        return self._declared[name]

    def _tensor(self, variable: VarDesc) -> DenseTensor:
        box = self._scope.find_var(variable.name()) or self._scope.var(variable.name())
        return box.get_selected_rows().get_tensor() if variable.type() == VarType.SELECTED_ROWS else box.get_tensor()
