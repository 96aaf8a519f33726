"""Fusions. Each pass is a function of a `Dataflow`, and runs on every block, in this order."""

from collections.abc import Callable, Iterator

from paddle_core._forks import import_late
from paddle_core.graph.dataflow import Dataflow
from paddle_core.graph.nodes import Graph, Node
from paddle_core.planner.rewrites.convolutions import fuse_convolutions
from paddle_core.planner.rewrites.elementwise import fuse_elementwise, fuse_norms
from paddle_core.planner.rewrites.products import fuse_products
from paddle_core.planner.rewrites.shuffles import fuse_shuffles


def rewrite(graph: Graph) -> None:
    if any(map(_is_of_quantization, (*graph.prologue.nodes, *graph.body.walk()))):
        import_late("planner.rewrites.int8").use_integers(graph)
    passes = list(_passes(graph))
    for body in graph.bodies():
        flow = Dataflow(graph, body)
        for fuse in passes:
            fuse(flow)
        flow.finish()


def _passes(graph: Graph) -> Iterator[Callable[[Dataflow], None]]:
    """The rarer ones are imported only for a graph that has their ops, to keep start-up short."""
    op_types = graph.op_types()
    if "softmax" in op_types and _multiplies_activations(graph):
        yield import_late("planner.rewrites.attention").fuse_attention
    if "erf" in op_types or {"tanh", "elementwise_mul"} <= op_types or {"sigmoid", "layer_norm"} <= op_types:
        yield import_late("planner.rewrites.activations").fuse_activations
    yield from (fuse_convolutions, fuse_products)
    if any("_interp" in op_type for op_type in op_types):
        yield import_late("planner.rewrites.resizes").fuse_resizes
    if any("quantize" in op_type for op_type in op_types):
        yield import_late("planner.rewrites.quantizers").fuse_quantizers
    yield fuse_shuffles
    if not op_types.isdisjoint(("conv2d", "depthwise_conv2d", "group_norm", "instance_norm")):
        yield _fuse_prologues
    yield from (fuse_norms, fuse_elementwise)


def _fuse_prologues(flow: Dataflow) -> None:
    """Most networks' batch norms have all gone into their convolutions by now."""
    if any(map(_may_be_prologue, flow.nodes("concat", "batch_norm", "group_norm", "instance_norm", "pool2d"))):
        import_late("planner.rewrites.prologues").fuse_prologues(flow)


def _may_be_prologue(node: Node) -> bool:
    return node.type != "pool2d" or (node.attrs["pooling_type"] == "avg" and not node.attrs["adaptive"])


def _is_of_quantization(node: Node) -> bool:
    """oneDNN's int8 ops have been expanded into parts, of which `rint` is one."""
    return "quantize" in node.type or node.type in ("rint", "moving_average_abs_max_scale")


def _multiplies_activations(graph: Graph) -> bool:
    """Attention does, and a classifier, which also has a softmax, does not."""
    products = (node for node in graph.body.walk() if node.type in ("matmul", "matmul_v2", "bmm", "einsum"))
    return any(graph.constants.isdisjoint(node.own_reads()) for node in products)
