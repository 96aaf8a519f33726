"""Calls the mapping of one op, with what its shape rule and its constant inputs tell."""

from collections.abc import Callable, Collection
from functools import partial
from typing import Any

import numpy as np

from paddle_core.core.errors import PaddleCoreError, UnsupportedError
from paddle_core.core.op_calls import call_by_slot
from paddle_core.core.op_values import TensorSpec
from paddle_core.core.registry import OpDef
from paddle_core.core.vartype import VarType
from paddle_core.export.builder import Builder
from paddle_core.export.folding import elements
from paddle_core.export.table import OpMapping, mappings
from paddle_core.export.tensors import Tensor
from paddle_core.graph.binding import BoundOp, is_list_attr
from paddle_core.graph.nodes import Node, Slots
from paddle_core.graph.shapes import Specs, _infer

Read = Callable[[int], Tensor]


def write_op(b: Builder, node: Node, read: Read, wanted: Collection[int]) -> dict[int, Tensor]:
    """The op's results by variable."""
    definition, found = node.definition, mappings().get(node.type)
    if definition is None or found is None or not definition.builtin:
        raise UnsupportedError("it has no ONNX form")
    b.results = infer(node, read)
    b.wanted = frozenset(slot for slot, variables in node.outputs.items() if any(var in wanted for var in variables))
    inputs = [[read(var) for var in variables] for variables in node.inputs.values()]
    attrs = node.attrs | {
        name: _attribute(b, definition, found, name, [read(var) for var in variables])
        for name, variables in node.attr_inputs.items()
    }
    counts = [len(variables) for variables in node.outputs.values()]
    returned = call_by_slot(definition, partial(found.write, b), inputs, attrs, counts)
    results = {}
    for (slot, variables), tensors in zip(node.outputs.items(), returned, strict=True):
        for var, tensor, spec in zip(variables, tensors, b.results[slot], strict=True):
            if var not in wanted:
                continue
            if tensor is None:
                raise UnsupportedError(f"its output {slot!r} has no ONNX form")
            results[var] = tensor if spec is None else b.refine(b.cast(tensor, spec.dtype), spec.shape)
    return results


def infer(node: Node, read: Read) -> Specs:
    """What the op's own shape rule says."""

    def names(slots: Slots) -> dict[str, list[str]]:
        return {slot: list(map(str, variables)) for slot, variables in slots.items()}

    data = {var for variables in node.inputs.values() for var in variables}
    bound = BoundOp(names(node.inputs), names(node.outputs), node.attrs, names(node.attr_inputs))
    assert node.definition is not None
    try:
        return _infer(node.definition, bound, lambda name: _spec(read(int(name)), int(name) not in data))
    except PaddleCoreError:
        raise
    except (ValueError, IndexError, TypeError) as error:  # from a rule that is written with NumPy
        raise UnsupportedError(str(error)) from None


def _spec(x: Tensor, is_attribute: bool) -> TensorSpec | None:
    """A shape rule takes a partly known value only as an attribute."""
    if x.dims is None:
        return None
    value = x.value
    if is_attribute and x.items is not None:
        value = np.array([item if isinstance(item, int) else None for item in elements(x).flat], object)
    return TensorSpec(x.dims, x.dtype, value, VarType.DENSE_TENSOR_ARRAY if x.is_sequence else VarType.DENSE_TENSOR)


def _attribute(b: Builder, definition: OpDef, found: OpMapping, name: str, tensors: list[Tensor]) -> Any:
    declared, is_list = definition.attrs[name], is_list_attr(definition, name)
    is_whole = declared.kind in ("int", "ints")
    if all(x.value is not None for x in tensors):
        values = [item for x in tensors for item in elements(x).flat]
        return declared.convert(name, [int(item) for item in values] if is_whole else values)
    if name not in found.dynamic:
        raise UnsupportedError(f"attribute {name!r} is known only at run time")
    if not is_list:
        return b.scalar(tensors[0], np.int64 if is_whole else None)
    if is_whole:
        return b.ints(tensors)
    return b.op("Concat", *(b.op("Reshape", b.cast(x, tensors[0].dtype), [-1]) for x in tensors), axis=0)
