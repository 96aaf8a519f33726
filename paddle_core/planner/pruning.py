"""Drops the ops that a run does not need, and refuses a graph in which some that remain cannot run."""

from collections import Counter
from collections.abc import Collection

from paddle_core._forks import late_import
from paddle_core.core.errors import UnsupportedError
from paddle_core.graph.nodes import Graph, Node


def prune(graph: Graph, fetches_only: bool, target_ops: Collection[int] = ()) -> None:
    """Keep what the fetches and the ops at these positions need; unless `fetches_only`, all effects too."""
    if not (graph.fetches or target_ops) or _is_all_needed(graph):
        return
    with late_import:
        from paddle_core.graph.needs import Needs
        from paddle_core.graph.values import Values

    values = Values(graph)
    # Paddle 2 carries every Python local out of a loop, and what is carried cannot be fused away.
    needs = Needs(values, optimizers=not fetches_only, whole_blocks=False)
    if fetches_only:
        roots = [node for node in graph.body.nodes if node.index in target_ops]
    else:
        roots = [node for node in graph.body.walk() if _has_effect(graph, node)]
    needs.add(map(values.last, graph.fetches), roots)
    _keep(graph, needs.nodes)


def _is_all_needed(graph: Graph) -> bool:
    """A quick answer for an exported model: nothing is written twice, and every op has a result that is used later."""
    used, written = set(graph.fetches), set(graph.persistable)
    for node in reversed(graph.body.nodes):
        writes = node.writes()
        if node.control is not None or used.isdisjoint(writes) or not written.isdisjoint(writes):
            return False
        written.update(writes)
        used.update(node.reads())
    return True


def _has_effect(graph: Graph, node: Node) -> bool:
    """An op that cannot run may do anything."""
    return node.definition is None or not node.definition.pure or not graph.persistable.isdisjoint(node.own_writes())


def _keep(graph: Graph, nodes: Collection[Node]) -> None:
    for body in reversed(list(graph.bodies())):
        body.nodes = [node for node in body.nodes if node in nodes]
        if body is not graph.body:
            body.close()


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
