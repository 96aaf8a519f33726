"""Puts an op's ONNX operands in Paddle's terms: for its shape rule, and as the values of its attributes."""

from collections.abc import Callable, Collection
from typing import Any

import numpy as np

from paddle_core.core.errors import PaddleCoreError, UnsupportedError
from paddle_core.core.op_values import TensorSpec
from paddle_core.core.registry import OpDef
from paddle_core.core.vartype import VarType
from paddle_core.export.folding import elements
from paddle_core.export.tensors import Tensor
from paddle_core.graph.binding import BoundOp
from paddle_core.graph.nodes import Node, Slots
from paddle_core.graph.shapes import Specs, infer_bound

Read = Callable[[int], Tensor]


def slot_names(slots: Slots) -> dict[str, list[str]]:
    return {slot: list(map(str, variables)) for slot, variables in slots.items()}


def infer(node: Node, read: Read) -> Specs:
    """What the op's own shape rule says."""
    data = {var for variables in node.inputs.values() for var in variables}
    bound = BoundOp(slot_names(node.inputs), slot_names(node.outputs), node.attrs, slot_names(node.attr_inputs))
    assert node.definition is not None
    try:
        return infer_bound(node.definition, bound, lambda name: _spec(read(int(name)), int(name) not in data))
    except PaddleCoreError:
        raise
    except (ValueError, IndexError, TypeError) as error:  # from a rule that is written with NumPy
        raise UnsupportedError(str(error)) from None


def infer_for_any_rank(node: Node, read: Read) -> Specs:
    """Only the dtypes mean anything, since a vector stands in for each tensor of unknown rank."""

    def ranked(var: int) -> Tensor:
        x = read(var)
        return Tensor(x.builder, x.dtype, (-1,), x.is_sequence) if x.dims is None else x

    try:
        return infer(node, ranked)
    except PaddleCoreError:
        return infer(node, read)


def _spec(x: Tensor, is_attribute: bool) -> TensorSpec | None:
    """A shape rule takes a partly known value only as an attribute."""
    if x.dims is None:
        return None
    value = x.value
    if is_attribute and x.items is not None:
        value = np.array([item if isinstance(item, int) else None for item in elements(x).flat], object)
    return TensorSpec(x.dims, x.dtype, value, VarType.DENSE_TENSOR_ARRAY if x.is_sequence else VarType.DENSE_TENSOR)


def fixed_attribute(definition: OpDef, name: str, constants: list[Tensor]) -> Any:
    declared = definition.attrs[name]
    values = [item for x in constants for item in elements(x).flat]
    return declared.convert(name, list(map(int, values)) if declared.kind in ("int", "ints") else values)


def by_variable(node: Node, specs: Specs, wanted: Collection[int]) -> dict[int, TensorSpec | None]:
    pairs = (pair for slot, variables in node.outputs.items() for pair in zip(variables, specs[slot], strict=True))
    return {var: spec for var, spec in pairs if var in wanted}
