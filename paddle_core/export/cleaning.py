"""Drops the nodes, the results of branches and the state of loops that no output needs."""

from collections.abc import Collection
from typing import TypeVar

from paddle_core.export.tensors import Op, Subgraph, Tensor

_Item = TypeVar("_Item")


def drop_dead(graph: Subgraph) -> None:
    live = set(graph.outputs)
    kept = []
    for op in reversed(graph.ops):
        if live.isdisjoint(op.outputs):
            continue
        if op.subgraphs():
            _narrow(op, _needed_results(op, live))
        live.update(op.reads())
        kept.append(op)
    graph.ops = kept[::-1]


def _narrow(op: Op, results: Collection[int]) -> None:
    def narrowed(items: list[_Item], fixed: int) -> list[_Item]:
        return [item for position, item in enumerate(items, -fixed) if position < 0 or position in results]

    is_loop = op.type == "Loop"
    op.outputs, op.inputs = narrowed(op.outputs, 0), narrowed(op.inputs, 2)
    for graph in op.subgraphs():
        graph.inputs, graph.outputs = narrowed(graph.inputs, 2), narrowed(graph.outputs, is_loop)
        drop_dead(graph)


def _needed_results(op: Op, live: set[Tensor]) -> set[int]:
    """Their positions. A loop also needs the state that its body reads."""
    needed = {position for position, x in enumerate(op.outputs) if x in live}
    while op.type == "Loop":
        read = _read_for(op, needed)
        state = {position for position, x in enumerate(op.attrs["body"].inputs[2:]) if x in read}
        if state <= needed:
            break
        needed |= state
    return needed


def _read_for(op: Op, results: set[int]) -> set[Tensor]:
    """What the subgraphs of an op use to make these of its results."""
    live, is_loop = set[Tensor](), op.type == "Loop"
    for graph in op.subgraphs():
        live.update(x for position, x in enumerate(graph.outputs, -is_loop) if position < 0 or position in results)
        for inner in reversed(graph.ops):
            if live.isdisjoint(inner.outputs):
                continue
            inputs = inner.inputs
            if inner.subgraphs():
                needed = _needed_results(inner, live)
                inputs = [x for position, x in enumerate(inputs, -2) if position < 0 or position in needed]
                live |= _read_for(inner, needed)
            live.update(x for x in inputs if x is not None)
    return live
