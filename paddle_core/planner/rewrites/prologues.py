"""Fuses what comes before a convolution: a concat of channels, and a batch norm with its activation."""

from paddle_core.graph.dataflow import Dataflow
from paddle_core.graph.nodes import Node
from paddle_core.ops.linear.stages import Activation, StageKind
from paddle_core.planner.rewrites.convolutions import PLAIN, channel_axis, is_fusable, is_pointwise
from paddle_core.planner.rewrites.epilogues import follow, follow_from
from paddle_core.planner.rewrites.stages import Epilogue, Stage, slots_of

_CONVOLUTIONS = (*PLAIN, "fused.conv")


def fuse_prologues(flow: Dataflow) -> None:
    for concat in flow.nodes("concat"):
        _flatten(flow, concat)
    for norm in flow.nodes("batch_norm"):
        _fuse_batch_norm(flow, norm)
    for conv in flow.nodes(*_CONVOLUTIONS):
        _fuse_into_conv(flow, conv, Epilogue(conv.inputs["Input"][0]), channel_axis(conv))
    for norm in flow.nodes("group_norm", "instance_norm"):
        _fuse_group_norm(flow, norm)


def _flatten(flow: Dataflow, concat: Node) -> None:
    """Where each layer joins its result to all the earlier ones, as in DenseNet, each concat gets the first pieces.
    An earlier concat is then left with one reader, which can read the pieces itself."""
    pieces = []
    for var in concat.inputs["X"]:
        inner = flow.producer(var)
        others = [reader.type for reader in flow.readers(var) if reader is not concat]
        if (
            inner is not None
            and inner.type == "concat"
            and inner.attrs["axis"] == concat.attrs["axis"] != 0
            and not (inner.attr_inputs or concat.attr_inputs)
            and len(others) == 1
            and others[0] in ("batch_norm", *_CONVOLUTIONS)
            and all(map(flow.is_temporary, [var, *inner.inputs["X"]]))
        ):
            pieces += inner.inputs["X"]
        else:
            pieces.append(var)
    if pieces != concat.inputs["X"]:
        flow.reroute(concat, "X", pieces)


def _concat_behind(flow: Dataflow, var: int, axis: int) -> Node | None:
    """The concat of channels that gives `var` to a single reader."""
    concat = flow.producer(var)
    if concat is None or concat.type != "concat" or concat.attr_inputs or flow.sole_reader(var) is None:
        return None
    return concat if concat.attrs["axis"] in (axis % 4, axis % 4 - 4) else None


def _is_image(flow: Dataflow, var: int) -> bool:
    return len(flow.declared_shape(var) or ()) == 4


def _fuse_batch_norm(flow: Dataflow, norm: Node) -> None:
    axis = -1 if norm.attrs["data_layout"] == "NHWC" else 1
    chains = follow_from(flow, norm, axis).prefixes()
    prologue = next((chain for chain in chains if chain.addend is None), None)
    if prologue is None or not _is_image(flow, prologue.source):
        return
    conv = flow.sole_reader(prologue.result)
    if conv is not None and conv.type in _CONVOLUTIONS and _fuse_into_conv(flow, conv, prologue, axis):
        return
    concat = _concat_behind(flow, prologue.source, axis)
    nodes = [*filter(None, [concat]), *prologue.nodes]
    if len(nodes) > 1:
        inputs = {"X": concat.inputs["X"] if concat else [prologue.source], **slots_of(prologue)}
        attrs = {"stages": prologue.encode(), "is_nhwc": axis == -1}
        flow.fuse(nodes, flow.graph.new_node("fused.batch_norm", norm, inputs, {"Out": [prologue.result]}, attrs))


def _average_after(flow: Dataflow, conv: Node, prologue: Epilogue) -> Node | None:
    """An average over windows that do not overlap. An affine pointwise layer gives the same if the average comes
    first, and then has fewer pixels to multiply."""
    pool = flow.sole_reader(conv.output("Output"))
    if pool is None or pool.type != "pool2d" or pool.attr_inputs or channel_axis(pool) != channel_axis(conv):
        return None
    attrs = pool.attrs
    if attrs["pooling_type"] != "avg" or attrs["global_pooling"] or attrs["adaptive"] or attrs["ceil_mode"]:
        return None
    tiles = len(attrs["ksize"]) == 2 and attrs["ksize"] == attrs["strides"] and attrs["paddings"] in ([0] * 2, [0] * 4)
    stages = prologue.stages
    only_rectifies = prologue.is_affine or (prologue.activation == stages[-1].activation == Activation.RELU)
    kinds = conv.attrs.get("stages", [])[:: len(Stage._fields)]
    is_affine = StageKind.ADDEND not in kinds and StageKind.ACTIVATION not in kinds
    suits = tiles and attrs["padding_algorithm"] != "SAME" and only_rectifies and is_affine
    return pool if suits and is_pointwise(flow, conv) else None


def _fuse_into_conv(flow: Dataflow, conv: Node, prologue: Epilogue, axis: int) -> bool:
    if not is_fusable(flow, conv) or channel_axis(conv) != axis or conv.reads().count(prologue.result) != 1:
        return False
    if conv.inputs["Input"] != [prologue.result]:
        return False
    concat, pool = _concat_behind(flow, prologue.source, axis), _average_after(flow, conv, prologue)
    if concat is None and pool is None and prologue.is_affine:
        return False  # such as the scaling of a network's input, which its first layer reads best as it is
    inputs = {
        **conv.inputs,
        "Input": concat.inputs["X"] if concat else [prologue.source],
        "Operands": [*prologue.operands, *conv.inputs.get("Operands", ())],
    }
    attrs = {**conv.attrs, "input_stages": prologue.encode(), "window": pool.attrs["ksize"] if pool else []}
    result = pool.outputs["Out"] if pool else conv.outputs["Output"]
    fused = flow.graph.new_node("fused.joined_conv", conv, inputs, {"Output": result}, attrs)
    return flow.fuse([*filter(None, [concat, pool]), *prologue.nodes, conv], fused)


def _fuse_group_norm(flow: Dataflow, norm: Node) -> None:
    groups, is_nhwc = norm.attrs.get("groups"), norm.attrs.get("data_layout") == "NHWC"
    if not _is_image(flow, norm.inputs["X"][0]) or (groups is not None and groups < 1):
        return
    whole = follow(flow, norm.output("Y"), -1 if is_nhwc else 1)
    for epilogue in (*whole.prefixes(), Epilogue(whole.source)):
        attrs = {
            "stages": epilogue.encode(),
            "is_nhwc": is_nhwc,
            "epsilon": norm.attrs["epsilon"],
            "groups": groups or 0,
        }
        inputs = {**norm.inputs, **slots_of(epilogue)}
        fused = flow.graph.new_node("fused.group_norm", norm, inputs, {"Out": [epilogue.result]}, attrs)
        if flow.fuse([norm, *epilogue.nodes], fused):
            return
