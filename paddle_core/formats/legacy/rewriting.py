"""What the rewrites for Paddle 2.6.2 are written with.

A rewrite has the form of a composite op's recipe. It returns None if the op is fine as it is,
or if it has only changed the op's type.
"""

from collections.abc import Callable, Collection, Mapping
from typing import Any, TypeVar

import numpy as np

from paddle_core.core.desc import OpDesc
from paddle_core.core.errors import UnsupportedError
from paddle_core.core.registry import EMPTY_NAME, OpDef
from paddle_core.core.vartype import VarType
from paddle_core.formats.splicing import Splicer
from paddle_core.graph.binding import BoundOp

Rewrite = Callable[..., Any]
_Rewrite = TypeVar("_Rewrite", bound=Rewrite)

REWRITES: dict[str, list[Rewrite]] = {}

_NARROW_FIRST = (VarType.BOOL, VarType.INT8, VarType.UINT8, VarType.INT16, VarType.INT32, VarType.INT64)


def rewrites(*op_types: str) -> Callable[[_Rewrite], _Rewrite]:
    def register(rewrite: _Rewrite) -> _Rewrite:
        for op_type in op_types:
            REWRITES.setdefault(op_type, []).append(rewrite)
        return rewrite

    return register


def fits_float32(*numbers: float) -> bool:
    with np.errstate(over="ignore"):
        return all(number != number or float(np.float32(number)) == number for number in numbers)


class Rewriter(Splicer):
    def __init__(self, op: OpDesc, definition: OpDef, bound: BoundOp) -> None:
        super().__init__(op)
        self.definition = definition
        self.bound = bound

    def apply(self, rewrite: Rewrite) -> list[OpDesc]:
        """The ops that took the op's place, if any did."""
        inputs = [
            names if slot.variadic else names[0] if names else None
            for slot, names in zip(self.definition.inputs, self.bound.inputs.values(), strict=True)
        ]
        returned = rewrite(self, *inputs, **self.bound.attrs)
        if returned is None:
            return []
        read = {name for op in self.added for name in op.input_arg_names(True)}
        for attr, names in self.bound.attr_inputs.items():
            if not read.issuperset(names):
                raise UnsupportedError(f"with a tensor for {attr}")
        by_slot = [returned] if isinstance(returned, str) or len(self.definition.outputs) == 1 else returned
        values = [value if isinstance(value, list) else [value] for value in by_slot]
        self.finish({slot.name: names for slot, names in zip(self.definition.outputs, values, strict=False)})
        return self.added

    def variant(self, op_type: str = "", inputs: Mapping[str, str | None] | None = None, **attrs: Any) -> Any:
        """Append a copy of the op with these changes, where None removes. Gives a value for each output slot."""
        copy = self.copy()
        copy.set_type(op_type or copy.type())
        for slot, name in (inputs or {}).items():
            copy.remove_input(slot)
            if name is not None:
                copy.set_input(slot, [name])
        for name, value in attrs.items():
            copy.remove_attr(name)
            if value is not None:
                copy.set_attr(name, value)
        given = copy.outputs()
        results = [
            given.get(slot.name, []) if slot.variadic else next(iter(given.get(slot.name, ())), None)
            for slot in self.definition.outputs
        ]
        self.infer(copy)
        return results[0] if len(results) == 1 else results

    def is_tensor(self, attr: str) -> bool:
        return attr in self.bound.attr_inputs

    def is_float(self, name: str) -> bool:
        return self.dtype(name) not in _NARROW_FIRST

    def rank(self, name: str) -> int:
        return len(self.spec(name).shape)

    def like(self, name: str, value: float) -> str:
        filled: str = self("fill_any_like", name, value=value)
        return filled

    def where(self, condition: str, chosen: str, otherwise: str) -> str:
        result: str = self("where", condition, chosen, otherwise)
        return result

    def dim(self, name: str, axis: int) -> str:
        """The length of an axis, as an int32 tensor of shape [1]."""
        length: str = self("slice", self("shape", name), axes=[0], starts=[axis], ends=[axis + 1])
        return length


def widen_integers(op: OpDesc, definition: OpDef, bound: BoundOp, kernels: Collection[int]) -> list[OpDesc]:
    """Computes in a wider dtype if Paddle has no kernel for the op's integers or booleans."""
    slot = next((slot for slot in ("X", "Input", "x") if bound.inputs.get(slot)), None)
    if slot is None or not kernels or definition.exact_dtype:
        return []
    emit = Rewriter(op, definition, bound)
    data = emit.declared(bound.inputs[slot][0])
    if data is None or data.dtype.kind not in "biu" or (narrow := emit.dtype(bound.inputs[slot][0])) in kernels:
        return []
    candidates = [VarType.INT32, VarType.INT64, VarType.FP64, VarType.FP32]
    if emit.result_type in (VarType.FP32, VarType.FP64):
        candidates.insert(0, emit.result_type)
    wide = next(
        (each for each in candidates if each in kernels and (each, narrow) != (VarType.INT32, VarType.INT64)), None
    )
    if wide is None or narrow not in _NARROW_FIRST:
        return []
    operands = ("X", "Y", "Input", "Updates", "Value", "ValueTensor", "x", "y", "value")
    widened = {
        slot: [emit.cast(name, wide) if emit.dtype(name) == narrow else name for name in names]
        for slot, names in bound.inputs.items()
        if names and slot in operands
    }
    copy = emit.copy()
    for slot, names in widened.items():
        copy.set_input(slot, names)
    if copy._attrs_in(("dtype",)).get("dtype") == narrow:
        copy.set_attr("dtype", int(wide))
    emit.infer(copy)
    emit.finish({
        slot: [
            emit.cast(name, emit.dtype(target)) if slot != "XShape" and target != EMPTY_NAME else name
            for name, target in zip(names, op.output(slot), strict=True)
        ]
        for slot, names in copy.outputs().items()
    })  # fmt: skip
    return emit.added
