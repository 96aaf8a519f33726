"""Fuses the reshape, transpose and reshape of a channel or pixel shuffle, so that an image stays channels-last."""

from paddle_core.graph.dataflow import Dataflow
from paddle_core.graph.nodes import Node


def fuse_shuffles(flow: Dataflow) -> None:
    for transpose in flow.nodes("transpose2"):
        before = flow.producer(transpose.input("X"))
        after = flow.sole_reader(transpose.output("Out"))
        if before and after and before.type == after.type == "reshape2" and len(transpose.attrs["axis"]) > 4:
            _fuse(flow, before, transpose, after)


def _fuse(flow: Dataflow, before: Node, transpose: Node, after: Node) -> None:
    is_image = len(flow.declared_shape(before.input("X")) or ()) == 4
    shapes = {"blocks_shape": before, "shape": after}
    between = {before.output("Out"), transpose.output("Out")}
    if not is_image or between.intersection(after.attr_inputs.get("shape", ())):
        return
    attrs = {"axis": transpose.attrs["axis"], **{name: node.attrs["shape"] for name, node in shapes.items()}}
    fused = flow.graph.new_node("fused.shuffle", transpose, before.inputs, {"Out": after.outputs["Out"]}, attrs)
    fused.attr_inputs = {name: node.attr_inputs["shape"] for name, node in shapes.items() if node.attr_inputs}
    flow.fuse([before, transpose, after], fused)
