"""A legacy op whose inputs are values of the PIR program."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from paddle_core.core.errors import PaddleCoreError
from paddle_core.core.op_values import TensorSpec
from paddle_core.core.registry import OpDef
from paddle_core.formats.pir.writing.program import Tensor
from paddle_core.graph.binding import BoundOp
from paddle_core.graph.shapes import Specs, infer_bound

Slots = dict[str, list[Tensor]]


class Computed(list[Tensor]):
    """An attribute that tensors give at run time: one for all its elements, or one for each."""


class Operation(NamedTuple):
    definition: OpDef
    inputs: Slots
    attrs: dict[str, Any]
    declared: Specs  # what the program says of each output, if anything
    wanted: frozenset[str]  # the output slots that something may read
    stored: Mapping[str, Any] = {}  # attributes that change nothing here, but that the PIR op has
    results: Mapping[str, list[Tensor]] = {}  # new values, of the types that the outputs will have

    @property
    def type(self) -> str:
        return self.definition.type

    @property
    def like(self) -> Tensor:
        """The type of the first output."""
        return self.results[self.definition.outputs[0].name][0]

    def with_attrs(self, **changes: Any) -> "Operation":
        return self._replace(attrs=self.attrs | changes)

    def with_inputs(self, **changes: Tensor | None) -> "Operation":
        return self._replace(inputs=self.inputs | {slot: [x] if x else [] for slot, x in changes.items()})

    def without(self, *attrs: str) -> "Operation":
        """For attributes that a rewrite has dealt with."""
        return self._replace(attrs={name: value for name, value in self.attrs.items() if name not in attrs})

    def typed(self) -> "Operation":
        """With `results`. Declarations go stale, so they count only where the op's shape rule cannot tell."""
        first = next((x.spec for tensors in self.inputs.values() for x in tensors), None)
        unknown = TensorSpec((-1,) * len(first.shape), first.dtype) if first else None
        inferred = self._inferred()
        results = {
            slot: [
                Tensor.of(spec) if (spec := found or declared or unknown) else Tensor(self.attrs["dtype"], (-1,))
                for found, declared in zip(inferred[slot], self.declared[slot], strict=True)
            ]
            for slot in self.declared
        }
        return self._replace(results=results)

    def _inferred(self) -> Specs:
        computed = {name: value for name, value in self.attrs.items() if isinstance(value, Computed)}
        tensors = {str(id(x)): x for group in (*self.inputs.values(), *computed.values()) for x in group}
        bound = BoundOp(
            {slot.name: [str(id(x)) for x in self.inputs[slot.name]] for slot in self.definition.inputs},
            {slot: [slot] * len(specs) for slot, specs in self.declared.items()},
            {name: self.attrs[name] for name in self.definition.attrs},
            {name: [str(id(x)) for x in group] for name, group in computed.items()},
        )
        try:
            return infer_bound(self.definition, bound, lambda name: tensors[name].spec)
        except (PaddleCoreError, ArithmeticError, IndexError, TypeError, ValueError):  # the run is what checks
            return {slot: [None] * len(specs) for slot, specs in self.declared.items()}
