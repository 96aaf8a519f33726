"""Ops that are defined as a recipe of other ops, and so need no kernel or shape rule of their own.

The planner puts the parts in the op's place before it folds and fuses, and shape inference follows the same recipe.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any, TypeVar

from paddle_core.core.errors import UnsupportedError
from paddle_core.core.op_calls import call_by_slot
from paddle_core.core.op_values import TensorSpec
from paddle_core.core.registry import Composite, OpDef, define_op, find_op
from paddle_core.core.vartype import VarType

Value = Any  # a tensor that a recipe passes on without looking into it
_Recipe = TypeVar("_Recipe", bound=Callable[..., Any])


class Emitter(ABC):
    """What a recipe is handed. `emit("mul", x, w, x_num_col_dims=2)` appends an op and gives its first output.

    Inputs are in the order of the op's slots: None for one that is left out, a list for a list slot.
    """

    result_type: VarType | None = None  # the element type that the program declares for the op's first output
    previous: Mapping[str, Value] = {}  # by slot, the old values of the outputs that the op `updates`

    def __call__(self, type: str, *inputs: Value, **attrs: Any) -> Value:
        return self.outputs(type, *inputs, **attrs)[0]

    def outputs(self, type: str, *inputs: Value, **attrs: Any) -> list[Value]:
        """Append an op, and give a value for each of its output slots."""
        definition = find_op(type)
        if definition is None:
            raise UnsupportedError(f"it needs op {type!r}, which is not supported")
        given = zip(definition.inputs, inputs, strict=False)
        slots = {slot.name: value if slot.variadic else [value] for slot, value in given if value is not None}
        return self._append(definition, slots, attrs)

    def constant(self, values: Sequence[float], shape: Sequence[int]) -> Value:
        """A float32 tensor."""
        return self("assign_value", fp32_values=list(values), shape=list(shape), dtype=VarType.FP32)

    def expand(
        self, definition: OpDef, inputs: Sequence[list[Value]], attrs: Mapping[str, Any], counts: Sequence[int]
    ) -> list[list[Value]]:
        """Follow the op's recipe. Gives its results by slot."""
        assert isinstance(definition.kernel, Composite)
        return call_by_slot(definition, partial(definition.kernel.expand, self), inputs, attrs, counts)

    @abstractmethod
    def declared(self, value: Value) -> TensorSpec | None:
        """What the program says of an input."""

    @abstractmethod
    def _append(self, definition: OpDef, inputs: dict[str, list[Value]], attrs: dict[str, Any]) -> list[Value]: ...


def composite_op(type: str, **options: Any) -> Callable[[_Recipe], _Recipe]:
    """Define an op by a recipe, which has the form of a `numpy_op`'s function with an `Emitter` as its first argument.

    `options` are those of `define_op`.
    """

    def register(recipe: _Recipe) -> _Recipe:
        define_op(type, kernel=Composite(recipe), **options)
        return recipe

    return register
