"""Fusions. Each pass is a function of a `Dataflow`, and runs on every block, in this order."""

from collections.abc import Callable

from paddle_core.runtime.graph import Graph
from paddle_core.runtime.rewrites.dataflow import Dataflow

PASSES: list[Callable[[Dataflow], None]] = []


def rewrite(graph: Graph) -> None:
    for body in graph.bodies():
        flow = Dataflow(graph, body)
        for fuse in PASSES:
            fuse(flow)
        flow.finish()
