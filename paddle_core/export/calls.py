"""Calls the mapping of one op, with what its shape rule and its constant inputs tell."""

from collections.abc import Callable, Collection
from contextlib import suppress
from functools import partial
from math import prod
from typing import Any

import numpy as np

from paddle_core.core.desc import OpDesc, ProgramDesc
from paddle_core.core.errors import PaddleCoreError, UnsupportedError
from paddle_core.core.op_calls import call_by_slot
from paddle_core.core.op_values import TensorSpec
from paddle_core.core.registry import OpDef
from paddle_core.core.vartype import BFLOAT16, VarType
from paddle_core.export.builder import Builder
from paddle_core.export.folding import elements, is_worth_storing
from paddle_core.export.table import OF_ARRAY, OpMapping, mappings
from paddle_core.export.tensors import Tensor
from paddle_core.graph.binding import BoundOp, is_list_attr
from paddle_core.graph.nodes import Node, Slots
from paddle_core.graph.shapes import Specs, infer_bound
from paddle_core.surgery.constant_folding import is_quantiser
from paddle_core.surgery.evaluation import Partial, evaluate

Read = Callable[[int], Tensor]


def write_op(b: Builder, node: Node, read: Read, wanted: Collection[int]) -> dict[int, Tensor]:
    """The op's results by variable."""
    try:
        results = _mapped(b, node, read, wanted)
    except UnsupportedError:
        if (constants := _computed(b, node, read, wanted)) is None:
            raise
        return constants
    if all(x.value is not None for x in results.values()):
        return results
    _follow_any_rank(b, node, read, results)
    return _computed(b, node, read, wanted) or results


def _follow_any_rank(b: Builder, node: Node, read: Read, results: dict[int, Tensor]) -> None:
    """An op that keeps its input's shape is also written for any rank, in case its result is an output."""
    sources = [x for x in map(read, node.own_reads()) if x.value is None]
    if len(sources) != 1 or (twin := sources[0].at_any_rank) is None:
        return
    if all(x.dims == sources[0].dims and x is not sources[0] for x in results.values()):
        with suppress(UnsupportedError):  # then a run fails unless the squeezed dims are 1
            for var, x in _mapped(b, node, lambda var: twin if read(var) is sources[0] else read(var), results).items():
                results[var].at_any_rank = x


def _mapped(b: Builder, node: Node, read: Read, wanted: Collection[int]) -> dict[int, Tensor]:
    definition, found = node.definition, mappings().get(node.type)
    if definition is None or found is None or not definition.builtin:
        raise UnsupportedError("it has no ONNX form")
    inputs = [[read(var) for var in variables] for variables in node.inputs.values()]
    given = [x for tensors in inputs for x in tensors]
    if given and given[0].is_sequence:
        found = mappings().get(node.type + OF_ARRAY, found)
    b.results = infer(node, read)
    typed = b.results if all(x.dims is not None for x in given) else _infer_for_any_rank(node, read)
    b.dtypes = {slot: [None if spec is None else spec.dtype for spec in specs] for slot, specs in typed.items()}
    b.wanted = frozenset(slot for slot, variables in node.outputs.items() if any(var in wanted for var in variables))
    b.previous = {slot: [read(var) for var in node.outputs[slot]] for slot in definition.updates}
    attrs = node.attrs | {
        name: _attribute(b, definition, found, name, [read(var) for var in variables])
        for name, variables in node.attr_inputs.items()
    }
    counts = [len(variables) for variables in node.outputs.values()]
    returned = call_by_slot(definition, partial(found.write, b), inputs, attrs, counts)
    results = {}
    for (slot, variables), tensors in zip(node.outputs.items(), returned, strict=True):
        for var, tensor, spec, dtype in zip(variables, tensors, b.results[slot], b.dtypes[slot], strict=True):
            if var not in wanted:
                continue
            if tensor is None:
                raise UnsupportedError(f"its output {slot!r} has no ONNX form")
            is_unranked = tensor.dims is None and tensor.made_by("Squeeze") is not None  # whatever the rule assumes
            if dtype is not None and not any(x.is_sequence for x in (tensor, *given)):
                tensor = b.cast(tensor, dtype)
                tensor = tensor if spec is None or is_unranked else b.refine(tensor, spec.shape)
            _pass_on_lengths(given, tensor)
            results[var] = tensor
    return results


def _pass_on_lengths(inputs: list[Tensor], result: Tensor) -> None:
    """As a run passes on a LoD. Whoever uses the lengths checks that they fit."""
    if result.lengths is None and result.dims and result.dims[0] < 0 and result not in inputs:
        result.lengths = next((x.lengths for x in inputs if x.lengths is not None), None)


def _computed(b: Builder, node: Node, read: Read, wanted: Collection[int]) -> dict[int, Tensor] | None:
    """The results of an op that reads only constants, by its own kernel. Quantisers stay, to keep their integers."""
    definition = node.definition
    if definition is None or is_quantiser(node):
        return None
    arrays = {var: read(var).value for variables in node.attr_inputs.values() for var in variables}
    for slot, variables in node.inputs.items():
        for var in variables:
            x = read(var)
            is_shape_enough = slot in definition.no_need_buffer and x.dims is not None and -1 not in x.dims
            if x.value is None and (x.is_sequence or not is_shape_enough):
                return None
            if arrays.get(var) is None:
                arrays[var] = np.broadcast_to(np.zeros((), x.dtype), x.shape) if x.value is None else x.value
    values = {str(var): Partial(array, np.array(True)) for var, array in arrays.items() if array is not None}
    if len(values) < len(arrays) or node.type.startswith("sequence_") or node.type == "lod_reset":
        return None  # the result of those is a LoD
    found = infer(node, read)
    specs = {
        var: spec
        for slot, variables in node.outputs.items()
        for var, spec in zip(variables, found[slot], strict=True)
        if var in wanted
    }
    if any(spec is None or -1 in spec.shape or spec.dtype == BFLOAT16 for spec in specs.values()):
        return None
    size = sum(prod(spec.shape) for spec in specs.values() if spec is not None)
    if not specs or not is_worth_storing(size, sum(value.data.size for value in values.values())):
        return None
    given = {name: TensorSpec(value.data.shape, value.data.dtype) for name, value in values.items()}
    results = evaluate(_op_desc(node, definition, read), given, values, list(map(str, specs)))
    if not results or any(result.data.dtype == object for result in results.values()):
        return None
    return {int(name): b.constant(result.data) for name, result in results.items()}


def _op_desc(node: Node, definition: OpDef, read: Read) -> OpDesc:
    """The node as an op whose variables are named by their numbers."""
    op = ProgramDesc().block(0).append_op()
    op.set_type(node.type)
    for slot, names in _names(node.inputs).items():
        op.set_input(slot, names)
    for slot, names in _names(node.outputs).items():
        op.set_output(slot, names)
    given = {name: _fixed(definition, name, list(map(read, each))) for name, each in node.attr_inputs.items()}
    for name, value in (node.attrs | given).items():
        if value is not None:
            op.set_attr(name, value)
    return op


def _names(slots: Slots) -> dict[str, list[str]]:
    return {slot: list(map(str, variables)) for slot, variables in slots.items()}


def infer(node: Node, read: Read) -> Specs:
    """What the op's own shape rule says."""
    data = {var for variables in node.inputs.values() for var in variables}
    bound = BoundOp(_names(node.inputs), _names(node.outputs), node.attrs, _names(node.attr_inputs))
    assert node.definition is not None
    try:
        return infer_bound(node.definition, bound, lambda name: _spec(read(int(name)), int(name) not in data))
    except PaddleCoreError:
        raise
    except (ValueError, IndexError, TypeError) as error:  # from a rule that is written with NumPy
        raise UnsupportedError(str(error)) from None


def _infer_for_any_rank(node: Node, read: Read) -> Specs:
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


def _fixed(definition: OpDef, name: str, constants: list[Tensor]) -> Any:
    declared = definition.attrs[name]
    values = [item for x in constants for item in elements(x).flat]
    return declared.convert(name, list(map(int, values)) if declared.kind in ("int", "ints") else values)


def _attribute(b: Builder, definition: OpDef, found: OpMapping, name: str, tensors: list[Tensor]) -> Any:
    is_whole = definition.attrs[name].kind in ("int", "ints")
    if all(x.value is not None for x in tensors):
        return _fixed(definition, name, tensors)
    if name not in found.dynamic:
        raise UnsupportedError(f"attribute {name!r} is known only at run time")
    if not is_list_attr(definition, name):
        return b.scalar(tensors[0], np.int64 if is_whole else None)
    if is_whole:
        return b.ints(tensors)
    return b.op("Concat", *(b.op("Reshape", b.cast(x, tensors[0].dtype), [-1]) for x in tensors), axis=0)
