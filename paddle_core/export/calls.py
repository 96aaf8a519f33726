"""Calls the mapping of one op, with what its shape rule and its constant inputs tell."""

from collections.abc import Collection
from contextlib import suppress
from functools import partial
from typing import Any

import numpy as np

from paddle_core.core.errors import UnsupportedError
from paddle_core.core.op_calls import call_by_slot
from paddle_core.core.op_values import TensorSpec
from paddle_core.core.registry import OpDef
from paddle_core.core.vartype import VarType
from paddle_core.export.builder import Builder
from paddle_core.export.constants import computed
from paddle_core.export.operands import Read, by_variable, fixed_attribute, infer, infer_for_any_rank
from paddle_core.export.table import OF_ARRAY, OpMapping, mappings
from paddle_core.export.tensors import Tensor
from paddle_core.graph.binding import is_list_attr
from paddle_core.graph.nodes import Node


def write_op(b: Builder, node: Node, read: Read, wanted: Collection[int]) -> dict[int, Tensor]:
    """The op's results by variable."""
    try:
        results = _mapped(b, node, read, wanted)
    except UnsupportedError:
        if (constants := computed(b, node, read, wanted)) is None:
            raise
        return constants
    if all(x.value is not None for x in results.values()):
        return results
    _follow_any_rank(b, node, read, results)
    return computed(b, node, read, wanted) or results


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
    b.results = inferred = infer(node, read)
    typed = inferred if all(x.dims is not None for x in given) else infer_for_any_rank(node, read)
    b.dtypes = {slot: [None if spec is None else spec.dtype for spec in specs] for slot, specs in typed.items()}
    b.wanted = frozenset(slot for slot, variables in node.outputs.items() if any(var in wanted for var in variables))
    b.previous = {slot: [read(var) for var in node.outputs[slot]] for slot in definition.updates}
    if not definition.raw and (nothing := _empty_results(b, by_variable(node, inferred, wanted))):
        return nothing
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


def _empty_results(b: Builder, specs: dict[int, TensorSpec | None]) -> dict[int, Tensor] | None:
    """Results without elements are constants, which spares engines the ops that they refuse for such tensors."""
    results = {}
    for var, spec in specs.items():
        if spec is None or spec.kind != VarType.DENSE_TENSOR or min(spec.shape, default=1) != 0:
            return None
        results[var] = b.constant(np.zeros(spec.shape, spec.dtype))
    return results


def _pass_on_lengths(inputs: list[Tensor], result: Tensor) -> None:
    """As a run passes on a LoD. Whoever uses the lengths checks that they fit."""
    if result.lengths is None and result.dims and result.dims[0] < 0 and result not in inputs:
        result.lengths = next((x.lengths for x in inputs if x.lengths is not None), None)


def _attribute(b: Builder, definition: OpDef, found: OpMapping, name: str, tensors: list[Tensor]) -> Any:
    is_whole = definition.attrs[name].kind in ("int", "ints")
    if all(x.value is not None for x in tensors):
        return fixed_attribute(definition, name, tensors)
    if name not in found.dynamic:
        raise UnsupportedError(f"attribute {name!r} is known only at run time")
    if not is_list_attr(definition, name):
        return b.scalar(tensors[0], np.int64 if is_whole else None)
    if is_whole:
        return b.ints(tensors)
    return b.op("Concat", *(b.op("Reshape", b.cast(x, tensors[0].dtype), [-1]) for x in tensors), axis=0)
