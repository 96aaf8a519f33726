"""Drops the ops that a run does not need, and refuses a graph in which some that remain cannot run."""

from collections import Counter

from paddle_core.core.errors import UnsupportedError
from paddle_core.graph.nodes import Graph, Node


def prune(graph: Graph, fetches_only: bool) -> None:
    """Keep what the fetches need; and, unless `fetches_only`, whatever has an effect of its own."""
    needed = set(graph.fetches)
    kept = []
    for node in reversed(graph.body.nodes):
        writes = node.writes()
        if not needed.isdisjoint(writes) or (not fetches_only and _has_effect(graph, node, writes)):
            kept.append(node)
            needed.update(node.reads(), writes)
    graph.body.nodes = kept[::-1]


def _has_effect(graph: Graph, node: Node, writes: list[int]) -> bool:
    if node.definition is None or not graph.persistable.isdisjoint(writes):
        return True
    if node.control is not None:
        return any(_has_effect(graph, inner, []) for inner in node.control.body.nodes)
    return not node.definition.pure


def raise_problems(graph: Graph) -> None:
    """All that is unsupported is listed at once, since a user would otherwise meet it op by op."""
    refused = [(node, node.problem) for body in graph.bodies() for node in body.nodes if node.problem is not None]
    unsupported = Counter(
        f"{node.type!r} ({problem})" if str(problem) else repr(node.type)
        for node, problem in refused
        if isinstance(problem, UnsupportedError)
    )
    if unsupported:
        listed = [text if count == 1 else f"{text} x{count}" for text, count in sorted(unsupported.items())]
        raise UnsupportedError(f"the program uses ops that are not supported: {', '.join(listed)}")
    for node, problem in refused:
        raise type(problem)(f"op {node.type!r} (block {node.block}, op {node.index}): {problem}")
