"""Folds an op that reads only constants by running its own kernel, so that it needs no ONNX form."""

from collections.abc import Collection
from math import prod

import numpy as np

from paddle_core.core.desc import OpDesc, ProgramDesc
from paddle_core.core.op_values import Array, TensorSpec
from paddle_core.core.registry import OpDef
from paddle_core.core.vartype import BFLOAT16
from paddle_core.export.builder import Builder
from paddle_core.export.folding import is_worth_storing
from paddle_core.export.operands import Read, by_variable, fixed_attribute, infer, slot_names
from paddle_core.export.tensors import Tensor
from paddle_core.graph.nodes import Node
from paddle_core.surgery.constant_folding import is_quantiser
from paddle_core.surgery.evaluation import Partial, evaluate


def computed(b: Builder, node: Node, read: Read, wanted: Collection[int]) -> dict[int, Tensor] | None:
    """The op's results, if it can be folded. A quantiser must keep its integers, and a constant cannot keep a LoD."""
    definition = node.definition
    if definition is None or is_quantiser(node) or node.type == "lod_reset":
        return None
    if (arrays := _operands(node, definition, read)) is None:
        return None
    specs = by_variable(node, infer(node, read), wanted)
    sizes = [prod(spec.shape) for spec in specs.values() if spec and -1 not in spec.shape and spec.dtype != BFLOAT16]
    stored = sum(x.value.size for x in map(read, arrays) if x.value is not None)
    if len(sizes) < len(specs) or not is_worth_storing(sum(sizes), stored):
        return None
    given = {str(var): TensorSpec(array.shape, array.dtype) for var, array in arrays.items()}
    values = {str(var): Partial(array, np.array(True)) for var, array in arrays.items()}
    results = evaluate(_op_desc(node, definition, read), given, values, list(map(str, specs)))
    if not results or not all(isinstance(result.data, np.ndarray) for result in results.values()):
        return None
    return {int(name): b.constant(result.data) for name, result in results.items()}


def _operands(node: Node, definition: OpDef, read: Read) -> dict[int, Array] | None:
    """Zeros stand in for a tensor of which the op reads only the dims."""
    with_data = {var for variables in node.attr_inputs.values() for var in variables}
    with_data.update(var for slot in node.inputs.keys() - definition.no_need_buffer for var in node.inputs[slot])
    arrays = {}
    for var in node.own_reads():
        x = read(var)
        if x.value is None and (var in with_data or x.is_sequence or x.dims is None or -1 in x.dims):
            return None
        arrays[var] = np.broadcast_to(np.zeros((), x.dtype), x.shape) if x.value is None else x.value
    return arrays


def _op_desc(node: Node, definition: OpDef, read: Read) -> OpDesc:
    """The node as an op whose variables are named by their numbers."""
    op = ProgramDesc().block(0).append_op()
    op.set_type(node.type)
    for slot, names in slot_names(node.inputs).items():
        op.set_input(slot, names)
    for slot, names in slot_names(node.outputs).items():
        op.set_output(slot, names)
    attrs = dict(node.attrs)
    for name, variables in node.attr_inputs.items():
        attrs[name] = fixed_attribute(definition, name, list(map(read, variables)))
    for name, value in attrs.items():
        if value is not None:
            op.set_attr(name, value)
    return op
