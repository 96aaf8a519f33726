"""Runs one op on small values of which some elements may be unknown."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from paddle_core.core.desc import OpDesc, ProgramDesc
from paddle_core.core.errors import PaddleCoreError
from paddle_core.core.op_values import Array, TensorSpec
from paddle_core.core.registry import OpDef, find_op
from paddle_core.core.scope import Scope
from paddle_core.core.vartype import BFLOAT16
from paddle_core.framework.executor import Executor


class Partial(NamedTuple):
    data: Array
    known: Array  # of bool, with the shape of `data`


def evaluate(
    op: OpDesc, specs: Mapping[str, TensorSpec], values: Mapping[str, Partial], wanted: Sequence[str]
) -> dict[str, Partial]:
    """What can be told of the outputs `wanted`, given what is known of the inputs."""
    definition, reads = find_op(op.type()), op.input_arg_names(True)
    if definition is None or not definition.pure or definition.updates or not specs.keys() >= set(reads):
        return {}
    if op.type() == "shape":
        dims = np.array(specs[reads[0]].shape, np.int32)
        return {wanted[0]: Partial(dims, dims >= 0)}
    if any(specs[name].dtype == BFLOAT16 for name in reads):
        return {}  # its values are kept as bits, which would be fed as integers
    unsure = {name for name in reads if name not in values or not values[name].known.all()}
    if not unsure:
        results = _run(op, {name: values[name].data for name in reads}, wanted)
        return {name: Partial(data, np.ones(data.shape, bool)) for name, data in results.items()}
    if not _copies_elements(definition) or not values or not _only_moved(op, definition.inputs[0].name, unsure, specs):
        return {}
    # An element is known if it comes out the same whatever stands in for the unknown ones.
    first, second = (_run(op, {n: _filled(specs[n], values.get(n), fill) for n in reads}, wanted) for fill in (0, 1))
    return {name: Partial(first[name], np.asarray(first[name] == second[name])) for name in first.keys() & second}


def _copies_elements(definition: OpDef) -> bool:
    """Whether each element of its results comes from one element of its first slot, whatever its value."""
    return definition.type == "cast" or (definition.moves_data and not definition.exact_dtype)


def _only_moved(op: OpDesc, data_slot: str, unsure: set[str], specs: Mapping[str, TensorSpec]) -> bool:
    moved, reads = op.inputs().get(data_slot, []), op.input_arg_names(True)
    is_short = all(len(specs[name].shape) <= 1 and -1 not in specs[name].shape for name in unsure)
    return is_short and all(reads.count(name) == moved.count(name) for name in unsure)


def _filled(spec: TensorSpec, value: Partial | None, fill: int) -> Array:
    stand_in = np.broadcast_to(np.array(fill, spec.dtype), spec.shape)
    return stand_in if value is None else np.where(value.known, value.data, stand_in)


def _run(op: OpDesc, feed: dict[str, Array], wanted: Sequence[str]) -> dict[str, Array]:
    program = ProgramDesc()
    block = program.block(0)
    block.append_op().copy_from(op)
    for name in op.output_arg_names():
        block.var(name)
    for name, data in feed.items():
        block.var(name).set_dtype(data.dtype)
    try:
        return dict(zip(wanted, Executor(optimize=False).run(program, feed, wanted, scope=Scope()), strict=True))
    except PaddleCoreError:
        return {}
