"""Fusions. Each pass is a function of a `Dataflow`, and runs on every block, in this order."""

from collections.abc import Callable

from paddle_core.runtime.graph import Graph
from paddle_core.runtime.rewrites.convolutions import fuse_convolutions
from paddle_core.runtime.rewrites.dataflow import Dataflow
from paddle_core.runtime.rewrites.elementwise import fuse_elementwise
from paddle_core.runtime.rewrites.invariants import hoist_invariants
from paddle_core.runtime.rewrites.products import fuse_products
from paddle_core.runtime.rewrites.quantizers import fuse_quantizers
from paddle_core.runtime.rewrites.resizes import fuse_resizes
from paddle_core.runtime.rewrites.shuffles import fuse_shuffles

PASSES: list[Callable[[Dataflow], None]] = [
    fuse_convolutions,
    fuse_products,
    fuse_resizes,
    fuse_quantizers,
    fuse_shuffles,
    fuse_elementwise,
]


def rewrite(graph: Graph) -> None:
    hoist_invariants(graph)
    for body in graph.bodies():
        flow = Dataflow(graph, body)
        for fuse in PASSES:
            fuse(flow)
        flow.finish()
