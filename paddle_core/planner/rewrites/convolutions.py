"""Fuses each convolution with its epilogue, and with the layers after it where that saves a pass over memory."""

from paddle_core.graph.dataflow import Dataflow
from paddle_core.graph.nodes import Node
from paddle_core.ops.linear.conv_attrs import WINOGRAD
from paddle_core.planner.rewrites.epilogues import follow
from paddle_core.planner.rewrites.stages import Epilogue, slots_of

PLAIN = ("conv2d", "depthwise_conv2d")
_TRANSPOSED = ("conv2d_transpose", "depthwise_conv2d_transpose")
_ALL = (*PLAIN, *_TRANSPOSED, "conv3d", "conv3d_transpose")


def fuse_convolutions(flow: Dataflow) -> None:
    for conv in flow.nodes(*_ALL, *(f"{type}_grad" for type in _ALL)):
        conv.attrs = {**conv.attrs, WINOGRAD: True}
    for conv in flow.nodes(*PLAIN, *_TRANSPOSED):
        if not is_fusable(flow, conv):
            continue
        whole = _epilogue(flow, conv)
        if _fuse_separable(flow, conv, whole) or _fuse_excited(flow, conv, whole):
            continue
        type = "fused.conv" if conv.type in PLAIN else "fused.conv_transpose"
        for epilogue in whole.prefixes():
            inputs, attrs = {**conv.inputs, **slots_of(epilogue)}, {**conv.attrs, "stages": epilogue.encode()}
            fused = flow.graph.new_node(type, conv, inputs, {"Output": [epilogue.result]}, attrs)
            if flow.fuse([conv, *epilogue.nodes], fused):
                break


def is_fusable(flow: Dataflow, conv: Node) -> bool:
    has_own_epilogue = conv.inputs.get("Bias") or conv.attrs.get("fuse_activation")
    return flow.is_weight(conv.input("Filter")) and not conv.attr_inputs and not has_own_epilogue


def channel_axis(conv: Node) -> int:
    return -1 if conv.attrs["data_format"] in ("NHWC", "NDHWC") else 1


def _epilogue(flow: Dataflow, conv: Node) -> Epilogue:
    return follow(flow, conv.output("Output"), channel_axis(conv))


def _is_depthwise(flow: Dataflow, conv: Node) -> bool:
    groups = conv.attrs["groups"]
    return conv.type in PLAIN and groups > 1 and (flow.declared_shape(conv.input("Filter")) or ())[:2] == (groups, 1)


def is_pointwise(flow: Dataflow, conv: Node) -> bool:
    if conv.type not in (*PLAIN, "fused.conv") or not is_fusable(flow, conv):
        return False
    attrs = conv.attrs
    keeps_size = attrs["strides"] == attrs["dilations"] == [1, 1] and attrs["paddings"] in ([0] * 2, [0] * 4)
    return keeps_size and attrs["groups"] == 1 and (flow.declared_shape(conv.input("Filter")) or ())[2:] == (1, 1)


def _fuse_separable(flow: Dataflow, depthwise: Node, epilogue: Epilogue) -> bool:
    if not _is_depthwise(flow, depthwise) or epilogue.addend is not None:
        return False
    pointwise = flow.sole_reader(epilogue.result)
    if pointwise is None or pointwise.type not in PLAIN:
        return False
    if not is_pointwise(flow, pointwise) or channel_axis(pointwise) != channel_axis(depthwise):
        return False
    later = _epilogue(flow, pointwise)
    filters = depthwise.inputs["Filter"] + pointwise.inputs["Filter"]
    inputs = {"Input": depthwise.inputs["Input"], "Filter": filters, **slots_of(epilogue, later)}
    attrs = {**depthwise.attrs, "stages": epilogue.encode(), "pointwise_stages": later.encode()}
    fused = flow.graph.new_node("fused.separable_conv", depthwise, inputs, {"Output": [later.result]}, attrs)
    return flow.fuse([depthwise, pointwise, *epilogue.nodes, *later.nodes], fused)


def _is_global_mean(node: Node) -> bool:
    if node.type != "pool2d" or node.attr_inputs or node.attrs["pooling_type"] != "avg" or channel_axis(node) != 1:
        return False
    return bool(node.attrs["global_pooling"] or (node.attrs["adaptive"] and node.attrs["ksize"] == [1, 1]))


def _combines(node: Node | None, type: str, first: int, second: int) -> bool:
    if node is None or node.type != type or node.attr_inputs:
        return False
    return node.attrs["axis"] in (-1, 0) and set(node.reads()) == {first, second}


def _fuse_excited(flow: Dataflow, conv: Node, epilogue: Epilogue) -> bool:
    """y = conv(x); y * gates(mean(y)), perhaps plus y."""
    image = epilogue.result
    pool = next(filter(_is_global_mean, flow.readers(image)), None)
    if pool is None or not epilogue.is_affine:
        return False
    layers, gates = [(conv, epilogue)], pool.output("Out")
    while len(layers) < 3 and (layer := flow.sole_reader(gates)) and layer.type in PLAIN:
        layers.append((layer, _epilogue(flow, layer)))
        gates = layers[-1][1].result
    if len(layers) < 3 or not all(is_pointwise(flow, layer) and channel_axis(layer) == 1 for layer, _ in layers):
        return False
    slots = slots_of(*(own for _, own in layers))
    product = flow.sole_reader(gates)
    if product is None or not _combines(product, "elementwise_mul", image, gates) or slots["Addend"]:
        return False
    last = [product]
    total = flow.sole_reader(product.output("Out"))
    if total is not None and _combines(total, "elementwise_add", image, product.output("Out")):
        last.append(total)

    inputs = {
        **slots,
        "Input": conv.inputs["Input"],
        "Filter": [n.inputs["Filter"][0] for n, _ in layers],
    }
    names = ("stages", "squeeze_stages", "excite_stages")
    stages = {name: own.encode() for name, (_, own) in zip(names, layers, strict=True)}
    outputs, attrs = {"Output": last[-1].outputs["Out"]}, {**stages, "adds_input": len(last) == 2}
    fused = flow.graph.new_node("fused.excited_conv", conv, inputs, outputs, attrs)
    return flow.fuse([*(node for layer, own in layers for node in (layer, *own.nodes)), pool, *last], fused)
