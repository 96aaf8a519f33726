"""Fuses a resize into the add or concat that follows it, so that the large image is written once."""

from paddle_core.graph.dataflow import Dataflow
from paddle_core.graph.nodes import Node, Slots
from paddle_core.ops.vision.resize import MAX_CONCAT_PARTS, RESIZE_TYPES

_UNCHANGED = {"scale": [1.0]}


def fuse_resizes(flow: Dataflow) -> None:
    if next(flow.nodes(*RESIZE_TYPES), None) is None:
        return
    for node in flow.nodes("elementwise_add", "concat"):
        if not node.attr_inputs:
            (_fuse_concat if node.type == "concat" else _fuse_add)(flow, node)


def _resize_behind(flow: Dataflow, var: int, reader: Node) -> Node | None:
    producer = flow.producer(var)
    is_private = flow.sole_reader(var) is reader and reader.reads().count(var) == 1
    return producer if producer is not None and producer.type in RESIZE_TYPES and is_private else None


def _fuse_add(flow: Dataflow, add: Node) -> None:
    if add.attrs["axis"] not in (-1, 0):
        return
    for resized, other in (("Y", "X"), ("X", "Y")):
        resize = _resize_behind(flow, add.inputs[resized][0], add)
        if resize is not None:
            inputs = {"X": resize.inputs["X"], "Addend": add.inputs[other]}
            fused = flow.graph.new_node("fused.resize_add", add, inputs, add.outputs, resize.attrs)
            fused.attr_inputs = dict(resize.attr_inputs)
            if flow.fuse([resize, add], fused):
                return


def _fuse_concat(flow: Dataflow, concat: Node) -> None:
    parts = concat.inputs["X"]
    if concat.attrs["axis"] not in (1, -3) or len(parts) > MAX_CONCAT_PARTS:
        return
    resizes = [_resize_behind(flow, var, concat) for var in parts]
    if not any(resizes):
        return
    sources = []
    attrs: dict[str, object] = {}
    attr_inputs: Slots = {}
    for part, (var, resize) in enumerate(zip(parts, resizes, strict=True)):
        sources.append(resize.input("X") if resize else var)
        attrs |= {f"{name}.{part}": value for name, value in (resize.attrs if resize else _UNCHANGED).items()}
        if resize:
            attr_inputs |= {f"{name}.{part}": variables for name, variables in resize.attr_inputs.items()}
    fused = flow.graph.new_node("fused.resize_concat", concat, {"X": sources}, concat.outputs, attrs)
    fused.attr_inputs = attr_inputs
    flow.fuse([*filter(None, resizes), concat], fused)
