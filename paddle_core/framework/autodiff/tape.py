"""The backward pass while it is being worked out. Nothing touches the program before `commit`."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import count
from typing import Any, NamedTuple

import numpy as np

from paddle_core.core.desc import AttrType, BlockDesc, OpDesc, ProgramDesc, VarDesc
from paddle_core.core.errors import PaddleCoreError
from paddle_core.core.registry import EMPTY_NAME, GRAD_SUFFIX, Arguments
from paddle_core.core.vartype import VarType
from paddle_core.framework.autodiff.forward import AttrVariables, ForwardBlock, ForwardOp
from paddle_core.graph import pairing
from paddle_core.graph.attributes import OP_ROLE
from paddle_core.graph.op_role import OpRole
from paddle_core.ops.control.names import STEP_BLOCK

_TENSOR_TYPES = (VarType.DENSE_TENSOR, VarType.SELECTED_ROWS, VarType.DENSE_TENSOR_ARRAY)


class GradientOp(NamedTuple):
    type: str
    inputs: Arguments
    outputs: Arguments
    attrs: Mapping[str, Any]
    block: "GradientBlock | None" = None


@dataclass
class GradientBlock:
    """The gradient ops of one forward block."""

    forward: ForwardBlock
    ops: list[GradientOp] = field(default_factory=list)
    variables: dict[str, VarDesc | None] = field(default_factory=dict)  # each with the one that it is shaped like
    sparse: set[str] = field(default_factory=set)
    final_names: dict[str, str] = field(default_factory=dict)

    def final_name(self, name: str) -> str:
        return self.final_names.get(name, name)


class _Copy(NamedTuple):
    position: int
    source: str
    name: str


class Tape:
    def __init__(self, program: ProgramDesc) -> None:
        self._program = program
        blocks = [program.block(index) for index in range(program.num_blocks())]
        self._taken = {var.name() for block in blocks for var in block.all_vars()}
        self._numbers = count()
        self._copies: dict[ForwardBlock, dict[tuple[str, int], _Copy]] = {}

    def new_name(self, prefix: str) -> str:
        names = (f"{prefix}@{number}" for number in self._numbers)
        return next(name for name in names if name not in self._taken)

    def new_gradient(self, block: GradientBlock, name: str) -> str:
        gradient = self.new_name(name + GRAD_SUFFIX)
        block.variables[gradient] = block.forward.find(name)
        return gradient

    def value(self, forward: ForwardBlock, name: str, position: int) -> str:
        """A variable in which the gradient finds the value that `name` has just before op `position`."""
        if name == EMPTY_NAME or forward.lasts(name, position):
            return name
        copies = self._copies.setdefault(forward, {})
        key = (name, forward.history.version(name, position))
        if key not in copies:
            copies[key] = _Copy(position, name, self.new_name(name.replace(GRAD_SUFFIX, "_grad") + "@SAVED"))
        return copies[key].name

    def commit(self, root: GradientBlock) -> None:
        for forward, copies in self._copies.items():
            for position, source, name in sorted(copies.values(), reverse=True):
                _declare(forward.desc, name, forward.find(source))
                _fill(forward.desc._insert_op(position), "assign", {"X": [source]}, {"Out": [name]}, {})
        self._write(root, root.forward.desc)

    def _write(self, gradient: GradientBlock, block: BlockDesc) -> None:
        def final(arguments: Arguments) -> Arguments:
            return {slot: [gradient.final_name(name) for name in names] for slot, names in arguments.items()}

        for name, model in gradient.variables.items():
            _declare(block, gradient.final_name(name), model, name in gradient.sparse)
        for op_type, inputs, outputs, attrs, inner in gradient.ops:
            op = block.append_op()
            _fill(op, op_type, final(inputs), final(outputs), attrs)
            if inner is not None:
                inner_block = self._program.append_block(block)
                inner_block._set_forward_block_idx(inner.forward.desc.id)
                op.set_block_attr(STEP_BLOCK, inner_block)
                self._write(inner, inner_block)
            elif any(gradient.variables.get(name, True) is None for names in outputs.values() for name in names):
                with suppress(PaddleCoreError):  # a temporary's declaration is only for readers
                    op.infer_shape(block)


def complete_slots(op: ForwardOp, inputs: list[str], scopes: str | None) -> None:
    """Make a forward loop or conditional list what its gradient op lists, and keep its scopes."""
    kind = pairing.BY_FORWARD[op.type]
    op.desc.set_input(kind.inputs, inputs)
    if scopes is not None:
        op.block.desc.var(scopes).set_type(VarType.STEP_SCOPES)
        op.desc.set_output(kind.scopes, [scopes])
    if op.desc.has_attr("is_test"):
        op.desc._set_attr("is_test", False)


def _declare(block: BlockDesc, name: str, model: VarDesc | None, sparse: bool = False) -> None:
    var = block.var(name)
    if model is None or model.type() not in _TENSOR_TYPES:
        var.set_dtype(VarType.FP32)
        return
    var.set_type(VarType.SELECTED_ROWS if sparse else model.type())
    var.set_dtype(model.dtype())
    var.set_shape(model.shape())
    if VarType.SELECTED_ROWS not in (var.type(), model.type()):
        var.set_lod_level(model.lod_level())


def _fill(op: OpDesc, op_type: str, inputs: Arguments, outputs: Arguments, attrs: Mapping[str, Any]) -> None:
    op.set_type(op_type)
    for slot, names in inputs.items():
        op.set_input(slot, list(names))
    for slot, names in outputs.items():
        op.set_output(slot, list(names))
    for name, value in {OP_ROLE: int(OpRole.Backward), **attrs}.items():
        if isinstance(value, AttrVariables):
            op._set_typed_attr(
                name, *((AttrType.VARS, value.names) if value.is_list else (AttrType.VAR, value.names[0]))
            )
        else:
            set_exactly(op, name, value)


def set_exactly(op: OpDesc, name: str, value: Any) -> None:
    """Store a float as float64 if Paddle's usual float32 would round it."""
    if isinstance(value, float) and abs(value) < 1e38 and float(np.float32(value)) != value:
        op._set_float64_attr(name, value)
    else:
        op._set_attr(name, value)
