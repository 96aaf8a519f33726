"""Fusions. Each pass is a function of a `Dataflow`, and runs on every block, in this order."""

from collections.abc import Callable

from paddle_core.graph.dataflow import Dataflow
from paddle_core.graph.nodes import Graph
from paddle_core.planner.rewrites.convolutions import fuse_convolutions
from paddle_core.planner.rewrites.elementwise import fuse_elementwise
from paddle_core.planner.rewrites.products import fuse_products
from paddle_core.planner.rewrites.quantizers import fuse_quantizers
from paddle_core.planner.rewrites.resizes import fuse_resizes
from paddle_core.planner.rewrites.shuffles import fuse_shuffles

PASSES: list[Callable[[Dataflow], None]] = [
    fuse_convolutions,
    fuse_products,
    fuse_resizes,
    fuse_quantizers,
    fuse_shuffles,
    fuse_elementwise,
]


def rewrite(graph: Graph) -> None:
    for body in graph.bodies():
        flow = Dataflow(graph, body)
        for fuse in PASSES:
            fuse(flow)
        flow.finish()
