"""Fuses each convolution with its epilogue, and with the layers after it where that saves a pass over memory."""

from paddle_core.graph.dataflow import Dataflow
from paddle_core.graph.nodes import Node
from paddle_core.ops.linear.conv_attrs import WINOGRAD
from paddle_core.ops.linear.stage_codes import Stage
from paddle_core.planner.rewrites.epilogues import Link, follow, nodes_of, slots_of, stages_of

_PLAIN = ("conv2d", "depthwise_conv2d")
_TRANSPOSED = ("conv2d_transpose", "depthwise_conv2d_transpose")


def fuse_convolutions(flow: Dataflow) -> None:
    for conv in flow.nodes(*_PLAIN, *_TRANSPOSED):
        conv.attrs = {**conv.attrs, WINOGRAD: True}
        if not _is_fusable(flow, conv):
            continue
        links = _epilogue(flow, conv)
        if _fuse_separable(flow, conv, links) or _fuse_excited(flow, conv, links):
            continue
        type = "fused.conv" if conv.type in _PLAIN else "fused.conv_transpose"
        while links:
            inputs, attrs = {**conv.inputs, **slots_of(links)}, {**conv.attrs, "stages": stages_of(links)}
            fused = flow.graph.new_node(type, conv, inputs, {"Output": [links[-1].result]}, attrs)
            if flow.fuse([conv, *nodes_of(links)], fused):
                break
            links.pop()


def _is_fusable(flow: Dataflow, conv: Node) -> bool:
    has_own_epilogue = conv.inputs.get("Bias") or conv.attrs.get("fuse_activation")
    return flow.is_weight(conv.input("Filter")) and not conv.attr_inputs and not has_own_epilogue


def _channel_axis(conv: Node) -> int:
    return -1 if conv.attrs["data_format"] in ("NHWC", "NDHWC") else 1


def _epilogue(flow: Dataflow, conv: Node) -> list[Link]:
    return follow(flow, conv.output("Output"), _channel_axis(conv))


def _result(conv: Node, links: list[Link]) -> int:
    return links[-1].result if links else conv.output("Output")


def _is_depthwise(flow: Dataflow, conv: Node) -> bool:
    groups = conv.attrs["groups"]
    return conv.type in _PLAIN and groups > 1 and (flow.declared_shape(conv.input("Filter")) or ())[:2] == (groups, 1)


def _is_pointwise(flow: Dataflow, conv: Node) -> bool:
    if conv.type not in _PLAIN or not _is_fusable(flow, conv):
        return False
    attrs = conv.attrs
    keeps_size = attrs["strides"] == attrs["dilations"] == [1, 1] and attrs["paddings"] in ([0] * 2, [0] * 4)
    return keeps_size and attrs["groups"] == 1 and (flow.declared_shape(conv.input("Filter")) or ())[2:] == (1, 1)


def _fuse_separable(flow: Dataflow, depthwise: Node, links: list[Link]) -> bool:
    if not _is_depthwise(flow, depthwise) or slots_of(links)["Addend"]:
        return False
    pointwise = flow.sole_reader(_result(depthwise, links))
    if pointwise is None or not _is_pointwise(flow, pointwise) or _channel_axis(pointwise) != _channel_axis(depthwise):
        return False
    later = _epilogue(flow, pointwise)
    filters = depthwise.inputs["Filter"] + pointwise.inputs["Filter"]
    inputs = {"Input": depthwise.inputs["Input"], "Filter": filters, **slots_of(links + later)}
    attrs = {**depthwise.attrs, "stages": stages_of(links), "pointwise_stages": stages_of(later)}
    fused = flow.graph.new_node(
        "fused.separable_conv", depthwise, inputs, {"Output": [_result(pointwise, later)]}, attrs
    )
    return flow.fuse([depthwise, pointwise, *nodes_of(links + later)], fused)


def _is_global_mean(node: Node) -> bool:
    if node.type != "pool2d" or node.attr_inputs or node.attrs["pooling_type"] != "avg" or _channel_axis(node) != 1:
        return False
    return bool(node.attrs["global_pooling"] or (node.attrs["adaptive"] and node.attrs["ksize"] == [1, 1]))


def _combines(node: Node | None, type: str, first: int, second: int) -> bool:
    if node is None or node.type != type or node.attr_inputs:
        return False
    return node.attrs["axis"] in (-1, 0) and set(node.reads()) == {first, second}


def _fuse_excited(flow: Dataflow, conv: Node, links: list[Link]) -> bool:
    """y = conv(x); y * gates(mean(y)), perhaps plus y."""
    image = _result(conv, links)
    pool = next(filter(_is_global_mean, flow.readers(image)), None)
    if pool is None or any(code[0] >= Stage.ADDEND for link in links for code in link.codes):
        return False
    layers, gates = [(conv, links)], pool.output("Out")
    while len(layers) < 3 and (layer := flow.sole_reader(gates)) and layer.type in _PLAIN:
        layers.append((layer, _epilogue(flow, layer)))
        gates = _result(*layers[-1])
    if len(layers) < 3 or not all(_is_pointwise(flow, layer) and _channel_axis(layer) == 1 for layer, _ in layers):
        return False
    all_links = [link for _, own in layers for link in own]
    product = flow.sole_reader(gates)
    if product is None or not _combines(product, "elementwise_mul", image, gates) or slots_of(all_links)["Addend"]:
        return False
    last = [product]
    total = flow.sole_reader(product.output("Out"))
    if total is not None and _combines(total, "elementwise_add", image, product.output("Out")):
        last.append(total)

    inputs = {
        **slots_of(all_links),
        "Input": conv.inputs["Input"],
        "Filter": [n.inputs["Filter"][0] for n, _ in layers],
    }
    names = ("stages", "squeeze_stages", "excite_stages")
    stages = {name: stages_of(own) for name, (_, own) in zip(names, layers, strict=True)}
    outputs, attrs = {"Output": last[-1].outputs["Out"]}, {**stages, "adds_input": len(last) == 2}
    fused = flow.graph.new_node("fused.excited_conv", conv, inputs, outputs, attrs)
    return flow.fuse([*(layer for layer, _ in layers), *nodes_of(all_links), pool, *last], fused)
