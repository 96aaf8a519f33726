"""Replaces one op of a stored program by a recipe of others."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import cached_property
from typing import Any

from paddle_core.core.desc import BlockDesc, OpDesc
from paddle_core.core.errors import PaddleCoreError, UnsupportedError
from paddle_core.core.op_values import TensorSpec
from paddle_core.core.registry import EMPTY_NAME, OpDef
from paddle_core.core.vartype import VarType, element_type
from paddle_core.graph.binding import declared_spec
from paddle_core.graph.shapes import infer_op
from paddle_core.ops.composite import Emitter


def new_variable(block: BlockDesc, name: str, dtype: VarType, shape: Sequence[int]) -> str:
    """Declare a tensor under this name, or under one like it that is free."""
    while block.find_var_recursive(name) is not None:
        name += "_"
    variable = block.var(name)
    variable.set_type(VarType.DENSE_TENSOR)
    variable.set_dtype(dtype)
    variable.set_shape(list(shape))
    return name


class Splicer(Emitter):
    """Inserts ops in front of `op`. Its values are the names of variables."""

    def __init__(self, op: OpDesc) -> None:
        self.op = op
        self.block: BlockDesc = op.block()
        self.added: list[OpDesc] = []
        self._stem = next((name for name in op.output_arg_names() if name != EMPTY_NAME), op.type())
        self._temporaries: list[str] = []
        if spec := self.declared(self._stem):
            self.result_type = element_type(spec.dtype)

    @cached_property
    def position(self) -> int:
        """Where the next op goes."""
        return self.op._position()

    def declared(self, value: str) -> TensorSpec | None:
        return declared_spec(self.block.find_var_recursive(value))

    def spec(self, name: str) -> TensorSpec:
        if (spec := self.declared(name)) is None:
            raise UnsupportedError(f"its input {name!r} is not declared as a tensor")
        return spec

    def dtype(self, name: str) -> VarType:
        return element_type(self.spec(name).dtype)

    def cast(self, name: str, dtype: VarType) -> str:
        source = self.dtype(name)
        return name if source == dtype else self("cast", name, in_dtype=int(source), out_dtype=int(dtype))

    def number(self, value: float, like: str) -> str:
        """A 0-D tensor of the dtype of `like`."""
        dtype = self.dtype(like)
        text = repr(float(value) if self.spec(like).dtype.kind in "fcV" else int(value))
        name: str = self("fill_constant", shape=[], dtype=int(dtype), value=float(value), str_value=text)
        return name

    def temporary(self, like: str | None = None) -> str:
        spec = self.declared(like) if like else None
        dtype, shape = (VarType.FP32, ()) if spec is None else (element_type(spec.dtype), spec.shape)
        name = new_variable(self.block, f"{self._stem}.part_{len(self._temporaries)}", dtype, shape)
        self._temporaries.append(name)
        return name

    def append(
        self,
        op_type: str,
        inputs: Mapping[str, Sequence[str]],
        outputs: Mapping[str, Sequence[str]],
        attrs: Mapping[str, Any],
    ) -> OpDesc:
        op = self.block._insert_op(self.position)
        op.set_type(op_type)
        for slot, names in inputs.items():
            op.set_input(slot, names)
        for slot, names in outputs.items():
            op.set_output(slot, names)
        for name, value in {**self.op._attrs_in(("op_role",)), **attrs}.items():
            op.set_attr(name, value)
        self.position += 1
        self.added.append(op)
        return op

    def infer(self, op: OpDesc) -> None:
        with suppress(PaddleCoreError):  # declared shapes go stale, and the run is what checks
            infer_op(self.block, op)

    def copy(self) -> OpDesc:
        """Append a copy of the op that writes new variables."""
        copy = self.append(self.op.type(), {}, {}, {})
        copy.copy_from(self.op)
        for slot, names in copy.outputs().items():
            copy.set_output(slot, [name if name == EMPTY_NAME else self.temporary(name) for name in names])
        return copy

    def finish(self, results: Mapping[str, Sequence[str | None]]) -> None:
        """Remove the op. Its variables get these values, by slot."""
        reads = set(self.op.input_arg_names(True))
        renamed: dict[str, str] = {}
        for slot, targets in self.op.outputs().items():
            for target, value in zip(targets, results.get(slot, ()), strict=False):
                if value is None or target == EMPTY_NAME:
                    continue
                if value in self._temporaries and value not in renamed and target not in reads:
                    renamed[value] = target
                    for op in self.added:
                        op._rename_input(value, target)
                        op._rename_output(value, target)
                    self.block._remove_var(value)
                else:
                    self.append("assign", {"X": [renamed.get(value, value)]}, {"Out": [target]}, {})
        self.block._remove_op(self.position, self.position + 1)

    def _append(self, definition: OpDef, inputs: dict[str, list[str]], attrs: dict[str, Any]) -> list[str]:
        first = next((name for names in inputs.values() for name in names), None)
        outputs = {slot.name: [self.temporary(first)] for slot in definition.outputs}
        self.infer(self.append(definition.type, inputs, outputs, attrs))
        return [name for (name,) in outputs.values()]
