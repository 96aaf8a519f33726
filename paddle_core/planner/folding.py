"""Moves ops that read only weights into the prologue, whose results last until a weight changes."""

from collections import Counter
from collections.abc import Callable
from math import prod

from paddle_core.graph.nodes import Graph, Node

# A folded result stays in memory between runs, so only small ones are made from nothing.
_MOST_ELEMENTS = 1 << 14


def find_weights(graph: Graph) -> None:
    written = {var for node in graph.body.nodes for var in node.writes()}
    graph.stored = sorted(graph.persistable & written)
    graph.constants = graph.persistable - written - set(graph.feeds.values())


def fold(graph: Graph, is_allowed: Callable[[Node], bool] | None = None) -> None:
    bodies = list(graph.bodies())
    writers = Counter(
        var for body in bodies for node in body.nodes for variables in node.outputs.values() for var in variables
    )
    for body in bodies:
        remaining = []
        already_read: set[int] = set()  # from the scope, so writing it sooner would show
        for node in body.nodes:
            reads = node.reads()
            already_read.update(reads)
            # In a sub-block that never runs, an op that could fail on its inputs must not run either.
            is_foldable = _is_foldable(graph, node, reads, from_weights=body is graph.body)
            if is_foldable and (is_allowed is None or is_allowed(node)) and all(
                writers[var] == 1 and var in body.locals and var not in graph.persistable and var not in already_read
                for var in node.writes()
            ):
                graph.prologue.nodes.append(node)
                graph.constants.update(node.writes())
            else:
                remaining.append(node)
        body.nodes = remaining


def _is_foldable(graph: Graph, node: Node, reads: list[int], from_weights: bool) -> bool:
    definition = node.definition
    if node.control is not None or definition is None or not definition.pure or definition.updates:
        return False
    if reads:
        return from_weights and graph.constants.issuperset(reads)
    shape = node.attrs.get("shape")
    return isinstance(shape, list) and min(shape, default=0) >= 0 and prod(shape) <= _MOST_ELEMENTS
