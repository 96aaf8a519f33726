"""Writes `while` as `Loop` and `conditional_block` as `If`, from what `graph/` says that their blocks carry."""

from collections.abc import Callable
from functools import reduce

import numpy as np

from paddle_core.core.errors import UnsupportedError
from paddle_core.export.builder import Builder
from paddle_core.export.folding import is_lossless
from paddle_core.export.structures import (
    Inside,
    choose,
    is_empty_sequence,
    loop_body,
    placeholder,
    require_same_type,
)
from paddle_core.export.tensors import Op, Tensor, common_dims
from paddle_core.graph.nodes import Body, Control, ControlKind, Node
from paddle_core.ops.control.names import CONDITION

Variables = dict[int, Tensor]  # what each holds at one point of the program; one that is unset is left out
Walk = Callable[[Body, Variables], None]  # writes a block's ops, and updates the variables

_MOST_PASSES = 32


def write_control(b: Builder, node: Node, control: Control, variables: Variables, walk: Walk) -> None:
    conditions = node.inputs.get(CONDITION, [])
    if control.kind in (ControlKind.REPLAY, ControlKind.OPAQUE):
        raise UnsupportedError("it has no ONNX form")
    if not variables.keys() >= set(conditions):
        raise UnsupportedError("nothing computes its condition")
    if control.kind == ControlKind.LOOP:
        _write_loop(b, conditions[0], control.body, variables, walk)
    elif control.kind == ControlKind.BRANCH:
        _write_branch(b, b.cast(variables[conditions[0]], bool), control.body, variables, walk)
    else:
        filled = (b.op("Size", variables[var]) > 0 for var in conditions)
        _write_branch(b, reduce(Tensor.__and__, filled, b.constant(True)), control.body, variables, walk)


def _write_branch(b: Builder, condition: Tensor, body: Body, variables: Variables, walk: Walk) -> None:
    carried = sorted(body.carried)

    def taken(inside: Inside) -> list[Tensor | None]:
        own = {var: inside(x) for var, x in variables.items()}
        walk(body, own)
        return [own.get(var) for var in carried]

    def skipped(inside: Inside) -> list[Tensor | None]:
        return [inside(variables[var]) if var in variables else None for var in carried]

    results = choose(b, condition, taken, skipped)
    variables.update((var, x) for var, x in zip(carried, results, strict=True) if x is not None)


def _write_loop(b: Builder, condition: int, body: Body, variables: Variables, walk: Walk) -> None:
    """The body is written again until the types and shapes that it starts from hold for what it ends with too."""
    enters = b.scalar(variables[condition], bool)
    if enters.value is not None and not enters.value:
        return
    first = {var: variables[var] for var in sorted(body.carried) if var in variables}
    assumed = {var: x.like() for var, x in first.items() if not is_empty_sequence(x)}
    for _ in range(_MOST_PASSES):
        with b.subgraph(loop_body(b, list(assumed.values()))) as graph:
            starts = dict(zip(assumed, graph.inputs[2:], strict=True))
            ends = variables | starts
            walk(body, ends)
            graph.outputs = [b.scalar(ends[condition], bool), *(ends[var] for var in starts)]
        written = {var: ends[var] for var in sorted(body.carried) if var in ends}
        read = set(graph.reads())
        if not _widen(b, first, assumed, written, {var for var, start in starts.items() if start in read}):
            break
    else:
        raise UnsupportedError("the types and shapes of its variables do not settle")
    results = {var: x.like() for var, x in assumed.items()}
    for var, x in results.items():
        if x.dims is None and starts[var] not in read:  # its first value is a stand-in, of any rank
            x.dims = None if ends[var].dims is None else (-1,) * ends[var].rank
        x.may_be_unset = ends[var].may_be_unset or (first[var].may_be_unset and enters.value is None)
    b.append(Op("Loop", [None, enters, *(first[var] for var in assumed)], {"body": graph}, list(results.values())))
    variables.update(results)


def _widen(b: Builder, first: Variables, assumed: Variables, ends: Variables, read: set[int]) -> bool:
    """Edits `first` and `assumed` after a pass over the body, which used the old values of `read`. True if it did."""
    changed = False
    for var, end in ends.items():
        old = assumed.get(var)
        if old is None or (old.dtype, old.is_sequence) != (end.dtype, end.is_sequence) or _reranks(first[var], end):
            is_kept = var in read or (old is not None and old.dtype == end.dtype and not end.is_sequence)
            first[var] = _converted(b, first[var], end) if is_kept else placeholder(b, end)
            first[var].may_be_unset &= old is None
            assumed[var], changed = first[var].like(), True
        elif (dims := common_dims(old.dims, end.dims)) != old.dims:
            old.dims, changed = dims, True
    return changed


def _reranks(first: Tensor, end: Tensor) -> bool:
    """Whether one number has two ranks, as in programs from before Paddle had rank 0."""
    if first.dims is None or end.dims is None or first.is_sequence:
        return False
    return first.rank != end.rank and set(first.dims + end.dims) <= {1}


def _converted(b: Builder, first: Tensor, like: Tensor) -> Tensor:
    """A variable's first value, in the type that the loop goes on to give it."""
    if not (first.is_sequence or like.is_sequence):
        converted = b.cast(first, like.dtype)
        is_same = first.value is not None and np.array_equal(first.value, np.asarray(converted.value))
        if is_same or is_lossless(first.dtype, like.dtype):
            first = b.reshape(converted, like.shape) if _reranks(first, like) else converted
    require_same_type(first, like)
    return first
