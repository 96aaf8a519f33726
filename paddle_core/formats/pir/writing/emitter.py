"""Writes legacy ops: through their rewrites, their recipes or their twins."""

from collections.abc import Callable
from functools import partial
from typing import Any, TypeVar

from paddle_core.core.errors import UnsupportedError
from paddle_core.core.op_calls import call_by_slot
from paddle_core.core.op_values import TensorSpec
from paddle_core.core.registry import Composite, OpDef
from paddle_core.formats.pir.writing.builder import Builder
from paddle_core.formats.pir.writing.operations import Computed, Operation, Slots
from paddle_core.formats.pir.writing.program import Tensor
from paddle_core.formats.pir.writing.twins import write_twin
from paddle_core.graph.binding import definition_of
from paddle_core.ops.composite import Emitter

_Rewrite = TypeVar("_Rewrite", bound=Callable[..., Any])

REWRITES: dict[str, list[Callable[..., Any]]] = {}


def rewrites(op_types: str) -> Callable[[_Rewrite], _Rewrite]:
    """Declare how ops that have no twin, or that mean something else than their twin in Paddle 3.3, are written.

    The function has the form of a recipe, with the `Operation` after the emitter. It gives the op's results, with None
    for one that it does not compute. Or it gives an Operation, changed or not, for the next rewrite or the twin.
    """

    def register(rewrite: _Rewrite) -> _Rewrite:
        for op_type in op_types.split():
            REWRITES.setdefault(op_type, []).append(rewrite)
        return rewrite

    return register


def refuse_if(condition: object, reason: str) -> None:
    if condition:
        raise UnsupportedError(reason)


class PirEmitter(Builder, Emitter):
    """`emit("relu", x)` writes a legacy op, and `emit.call("relu", [x], x)` one of PIR."""

    def declared(self, value: Tensor) -> TensorSpec:
        return value.spec

    def write(self, op: Operation) -> dict[str, list[Tensor | None]]:
        op = op.with_attrs(**_constant_attrs(op)).typed()
        returned: Any = op
        for rewrite in REWRITES.get(op.type, ()):
            arguments = [_argument(op.inputs[slot.name], slot.variadic) for slot in op.definition.inputs]
            returned = rewrite(self, op, *arguments, **op.attrs)
            if not isinstance(returned, Operation):
                break
            op = returned
        if isinstance(returned, Operation) and not isinstance(op.definition.kernel, Composite):
            return write_twin(self, op)
        inputs, counts = list(op.inputs.values()), list(map(len, op.declared.values()))
        if isinstance(returned, Operation):
            self.result_type = op.like.dtype
            results = self.expand(op.definition, inputs, op.attrs, counts)
        else:
            results = call_by_slot(op.definition, partial(_padded, returned, len(counts)), inputs, {}, counts)
        return dict(zip(op.declared, results, strict=True))

    def instead(self, op: Operation, op_type: str, *inputs: Any, **changes: Any) -> list[Any]:
        """The results of another op, which gets those of this one's attributes that it has too."""
        shared = {name: value for name, value in op.attrs.items() if name in definition_of(op_type).attrs}
        return self.outputs(op_type, *inputs, **(shared | changes))

    def number(self, value: float, like: Tensor) -> Tensor:
        return self.full(value, like.dtype)

    def dims(self, x: Tensor, start: int, end: int) -> Tensor:
        """Part of the shape, in int32."""
        result: Tensor = self("slice", self("shape", x), axes=[0], starts=[start], ends=[end])
        return result

    def _append(self, definition: OpDef, inputs: Slots, attrs: dict[str, Any]) -> list[Any]:
        computed = {name: value for name, value in attrs.items() if isinstance(value, Computed)}
        resolved = definition.resolve_attrs({name: attrs[name] for name in attrs.keys() - computed.keys()}) | computed
        slots = {slot.name: inputs.get(slot.name, []) for slot in definition.inputs}
        declared: dict[str, list[TensorSpec | None]] = {slot.name: [None] for slot in definition.outputs}
        op = Operation(definition, slots, resolved, declared, frozenset(list(declared)[:1]))
        return [result for (result,) in self.write(op).values()]


def _argument(tensors: list[Tensor], is_list: bool) -> Any:
    return tensors if is_list else tensors[0] if tensors else None


def _padded(returned: Any, count: int, *_: Any) -> Any:
    """A rewrite may give only the first of several results."""
    return (returned, *[None] * (count - 1)) if count > 1 and isinstance(returned, Tensor) else returned


def _constant_attrs(op: Operation) -> dict[str, Any]:
    """The values of the attributes whose tensors turn out to be constants."""
    found = {}
    for name, tensors in op.attrs.items():
        if isinstance(tensors, Computed) and all(x.constant is not None for x in tensors):
            values = [item for x in tensors if x.constant is not None for item in x.constant.ravel().tolist()]
            declared = op.definition.attrs[name]
            found[name] = declared.convert(name, list(map(int, values)) if "int" in declared.kind else values)
    return found
