"""Fuses the reshape, transpose and reshape of a channel or pixel shuffle, so that an image stays channels-last."""

from paddle_core.graph.dataflow import Dataflow
from paddle_core.graph.nodes import Node


def fuse_shuffles(flow: Dataflow) -> None:
    for transpose in flow.nodes("transpose2"):
        before = flow.producer(transpose.input("X"))
        after = flow.sole_reader(transpose.output("Out"))
        if before and after and before.type == after.type == "reshape2" and len(transpose.attrs["axis"]) > 4:
            _fuse(flow, before, transpose, after)
    for shuffle in flow.nodes("fused.shuffle", "shuffle_channel", "channel_shuffle"):
        _fuse_interleave(flow, shuffle)


def _fuse(flow: Dataflow, before: Node, transpose: Node, after: Node) -> None:
    if len(flow.declared_shape(before.input("X")) or ()) != 4:
        return
    shapes = {"blocks_shape": before, "shape": after}
    attrs = {"axis": transpose.attrs["axis"], **{name: node.attrs["shape"] for name, node in shapes.items()}}
    fused = flow.graph.new_node("fused.shuffle", transpose, before.inputs, {"Out": after.outputs["Out"]}, attrs)
    fused.attr_inputs = {name: node.attr_inputs["shape"] for name, node in shapes.items() if node.attr_inputs}
    flow.fuse([before, transpose, after], fused)


def _shuffles_two_groups(shuffle: Node) -> bool:
    attrs = shuffle.attrs
    if shuffle.type == "fused.shuffle":
        return attrs["axis"] == [0, 2, 1, 3, 4] and attrs["blocks_shape"][1:2] == [2] and len(attrs["shape"]) == 4
    return attrs.get("groups", attrs.get("group")) == 2 and attrs.get("data_format", "NCHW") == "NCHW"


def _is_on_channels(node: Node, type: str) -> bool:
    return node.type == type and not node.attr_inputs and node.attrs["axis"] in (1, -3)


def _halves(split: Node) -> bool:
    if not _is_on_channels(split, "split") or not len(set(split.outputs["Out"])) == len(split.outputs["Out"]) == 2:
        return False
    sections = split.attrs["sections"]
    return split.attrs["num"] == 2 or (split.attrs["num"] == 0 and len(sections) == 2 and len({*sections} - {-1}) == 1)


def _fuse_interleave(flow: Dataflow, shuffle: Node) -> None:
    """A concat of two halves and a shuffle that takes their channels in turns, and perhaps a split into halves."""
    concat = flow.producer(shuffle.input("X"))
    if concat is None or not _is_on_channels(concat, "concat") or len(concat.inputs["X"]) != 2:
        return
    first, second = (flow.declared_shape(var) or () for var in concat.inputs["X"])
    if shuffle.attr_inputs or not _shuffles_two_groups(shuffle) or first[1:2] != second[1:2]:
        return
    nodes = [concat, shuffle]
    attrs = {name: shuffle.attrs.get(name, []) for name in ("blocks_shape", "shape")}
    split = flow.sole_reader(shuffle.output("Out"))
    if split is not None and _halves(split) and all(channels % 2 == 0 for channels in first[1:2]):
        nodes.append(split)
        attrs["sections"] = [] if split.attrs["num"] else split.attrs["sections"]
    flow.fuse(nodes, flow.graph.new_node("fused.interleave", shuffle, concat.inputs, nodes[-1].outputs, attrs))
