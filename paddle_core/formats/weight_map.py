"""A model's weights, seen as a mapping of NumPy arrays."""

from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, Any

from paddle_core._forks import late_import
from paddle_core.core.array_checks import as_array
from paddle_core.core.desc import ProgramDesc, VarDesc
from paddle_core.core.errors import InvalidArgumentError, MissingKeyError, WrongTypeError, did_you_mean
from paddle_core.core.op_values import Array
from paddle_core.core.scope import Scope
from paddle_core.core.tensor import DenseTensor
from paddle_core.core.variable import Variable
from paddle_core.core.vartype import VarType, element_type
from paddle_core.formats.stale_declarations import is_quantized
from paddle_core.formats.weights import declared_weights, holds, mismatch, persistables, same_but_for_ones

if TYPE_CHECKING:
    from numpy.typing import ArrayLike


class Weights(Mapping[str, Array]):
    """The weights that have a value. Arrays come out as read-only views; assign to a name to change a weight."""

    def __init__(self, program: ProgramDesc, scope: Scope) -> None:
        self._scope = scope
        self._declared = declared_weights(program)
        self._persistables = frozenset(persistables(program))  # with vocabularies and other state

    def __getitem__(self, name: str) -> Array:
        variable = self._variable(name)
        if not holds(self._scope, name):
            raise MissingKeyError(f"weight {name!r} has no value: the model was loaded without it")
        return _tensor_in(self._scope[name], variable).numpy()

    def __setitem__(self, name: str, value: "ArrayLike") -> None:
        """`value` must have the weight's shape. It is copied, and converted by the rules for a feed."""
        self.update({name: value})

    def update(self, arrays: Mapping[str, "ArrayLike"]) -> None:
        """Assign all of them or, on an error, none. A run on another thread sees all of them or none."""
        if not isinstance(arrays, Mapping):
            raise WrongTypeError(f"update takes a mapping of names to arrays, not a {type(arrays).__name__}")
        staged = Scope()
        for name, value in arrays.items():
            variable = self._variable(name)
            array, dtype = self._converted(variable, value)
            shape = self._shape_for(variable, array.shape)
            target = staged.var(name)
            if variable.type() == VarType.SELECTED_ROWS and holds(self._scope, name):
                held, rows = self._scope[name].get_selected_rows(), target.get_selected_rows()
                rows.set_rows(held.rows())
                rows.set_height(held.height())
            _tensor_in(target, variable)._allocate(shape, dtype)[...] = array.reshape(shape)
        self._scope.update(staged)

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

    def _converted(self, variable: VarDesc, value: Any) -> tuple[Array, VarType]:
        """A quantised weight is declared as a float and holds integers, so it is given integers."""
        with late_import:
            from paddle_core.runtime.feeds import convert_values  # opening a model never needs it

        name = variable.name()
        try:
            array = as_array(value)
        except (InvalidArgumentError, WrongTypeError) as error:
            raise WrongTypeError(f"weight {name!r} must be given an array: {error}") from None
        if array.dtype.kind not in "biufc":
            raise WrongTypeError(f"weight {name!r} holds numbers, and cannot be given {array.dtype}")
        dtype, held = variable.dtype(), self.get(name, array).dtype
        if held.kind == "i" and is_quantized(variable, element_type(held)):
            dtype = element_type(held)
        return convert_values(value, dtype, f"weight {name!r}"), dtype

    def _shape_for(self, variable: VarDesc, given: tuple[int, ...]) -> list[int]:
        """The declared shape, with `given` in its free dims. A value that fits says more: see `mismatch`."""
        name, shape = variable.name(), variable.shape()
        is_sparse, held = variable.type() == VarType.SELECTED_ROWS, self.get(name)
        if is_sparse:
            shape = [-1, *shape[1:]]
        if held is not None and (is_sparse or -1 not in shape) and not mismatch(variable, variable.dtype(), held.shape):
            shape = list(held.shape)
        if len(shape) == len(given):
            shape = [size if want < 0 else want for want, size in zip(shape, given, strict=True)]
        if not same_but_for_ones(shape, given):
            raise InvalidArgumentError(f"weight {name!r} has the shape {shape}, and cannot be given {list(given)}")
        return shape


def _tensor_in(box: Variable, variable: VarDesc) -> DenseTensor:
    return box.get_selected_rows().get_tensor() if variable.type() == VarType.SELECTED_ROWS else box.get_tensor()
