"""Finds the elementwise ops after a convolution or a matrix product that it can do on its way out."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

from paddle_core.graph.dataflow import Dataflow
from paddle_core.graph.nodes import Node
from paddle_core.ops.linear.stage_codes import MOST_OPERANDS, Stage

Code = tuple[Stage, float, float]


class Link(NamedTuple):
    """Nodes that amount to some stages, and the variable that they end in."""

    nodes: Sequence[Node]
    result: int
    codes: Sequence[Code]
    operands: Sequence[int] = ()
    addend: int | None = None


def slots_of(links: Sequence[Link]) -> dict[str, list[int]]:
    return {
        "Operands": [operand for link in links for operand in link.operands],
        "Addend": [link.addend for link in links if link.addend is not None],
    }


def stages_of(links: Sequence[Link]) -> list[float]:
    return [number for link in links for code in link.codes for number in code]


def nodes_of(links: Sequence[Link]) -> list[Node]:
    return [node for link in links for node in link.nodes]


def follow(flow: Dataflow, var: int, channel_axis: int) -> list[Link]:
    """The longest chain from `var` that one epilogue can do. `channel_axis` is 1, or -1 for the last."""
    links: list[Link] = []
    while link := _next_link(flow, var, channel_axis):
        stages = [code[0] for each in (*links, link) for code in each.codes]
        if not _is_one_epilogue(stages) or sum(len(each.operands) for each in (*links, link)) > MOST_OPERANDS:
            break
        links.append(link)
        var = link.result
    return links


def _is_one_epilogue(stages: Sequence[Stage]) -> bool:
    activations = [position for position, stage in enumerate(stages) if stage > Stage.ADDEND]
    if len(activations) > 1 or stages.count(Stage.ADDEND) > 1:
        return False
    if not activations or Stage.ADDEND not in stages:
        return True
    addend = stages.index(Stage.ADDEND)
    return addend in (activations[0] - 1, len(stages) - 1)


def _next_link(flow: Dataflow, var: int, channel_axis: int) -> Link | None:
    readers = flow.readers(var)
    if len(readers) > 2 or not flow.is_temporary(var) or any(node.attr_inputs for node in readers):
        return None
    if len(readers) == 2:
        first, second = readers
        return _self_gated(flow, var, first, second) or _self_gated(flow, var, second, first)
    if not readers:
        return None
    (node,) = readers
    if node.type in _ARITHMETIC:
        return _arithmetic(flow, node, var, channel_axis)
    if node.input("X") != var:
        return None
    if node.type in _PER_CHANNEL:
        return _per_channel(flow, node, channel_axis)
    codes = _unary_codes(node.type, node.attrs)
    return None if codes is None else Link([node], node.output("Out"), codes)


_ARITHMETIC = {
    "elementwise_add": Stage.ADD,
    "elementwise_sub": Stage.SUBTRACT,
    "elementwise_mul": Stage.MULTIPLY,
    "elementwise_div": Stage.DIVIDE,
}
_PER_CHANNEL = {
    "batch_norm": ("Scale", "Bias", "Mean", "Variance"),
    "affine_channel": ("Scale", "Bias"),
    "prelu": ("Alpha",),
}
_PLAIN_ACTIVATIONS = {"relu": Stage.RELU, "sigmoid": Stage.SIGMOID, "silu": Stage.SWISH, "tanh": Stage.TANH}


def _unary_codes(type: str, attrs: dict[str, Any]) -> list[Code] | None:
    match type:
        case _ if type in _PLAIN_ACTIVATIONS:
            return [(_PLAIN_ACTIVATIONS[type], 0, 0)]
        case "scale":
            return [(Stage.SCALE, attrs["scale"], attrs["bias"] * (1 if attrs["bias_after_scale"] else attrs["scale"]))]
        case "dropout" if attrs["is_test"] and 0 <= attrs["dropout_prob"] <= 1:
            keeps_size = attrs["dropout_implementation"] == "upscale_in_train"
            return [] if keeps_size else [(Stage.SCALE, 1 - attrs["dropout_prob"], 0)]
        case "relu6" if attrs["threshold"] >= 0:
            return [(Stage.CLAMP, 0, attrs["threshold"])]
        case "clip" if attrs["min"] <= attrs["max"]:
            return [(Stage.CLAMP, attrs["min"], attrs["max"])]
        case "hard_swish" if 0 < attrs["threshold"] == attrs["scale"] < math.inf:
            return [(Stage.HARD_SWISH, 1 / attrs["scale"], attrs["offset"] / attrs["scale"])]
        case "hard_sigmoid":
            return [(Stage.HARD_SIGMOID, attrs["slope"], attrs["offset"])]
        case "leaky_relu":
            return [(Stage.LEAKY_RELU, attrs["alpha"], 0)]
        case "swish" if attrs["beta"] == 1:
            return [(Stage.SWISH, 0, 0)]
        case "gelu":
            return [(Stage.GELU_TANH if attrs["approximate"] else Stage.GELU, 0, 0)]
    return None


def _self_gated(flow: Dataflow, var: int, gate: Node, product: Node) -> Link | None:
    """x * sigmoid(x), and its hard form, written as two ops."""
    if gate.type not in ("sigmoid", "hard_sigmoid") or product.type != "elementwise_mul":
        return None
    if flow.sole_reader(gate.output("Out")) is not product or product.attrs["axis"] != -1:
        return None
    hard = gate.type == "hard_sigmoid"
    code: Code = (Stage.HARD_SWISH, gate.attrs["slope"], gate.attrs["offset"]) if hard else (Stage.SWISH, 0, 0)
    return Link([gate, product], product.output("Out"), [code])


def _arithmetic(flow: Dataflow, node: Node, var: int, channel_axis: int) -> Link | None:
    stage, x, y = _ARITHMETIC[node.type], node.inputs["X"][0], node.inputs["Y"][0]
    other = y if x == var else x
    if x == y or (y == var and stage not in (Stage.ADD, Stage.MULTIPLY)):
        return None
    shape, own = flow.declared_shape(other), flow.declared_shape(var)
    if flow.is_weight(other) and _looks_per_channel(shape, own, node.attrs["axis"], channel_axis):
        return Link([node], node.output("Out"), [(stage, node.attrs["axis"], 0)], [other])
    if stage == Stage.ADD and node.attrs["axis"] in (-1, 0) and _look_alike(shape, own):
        return Link([node], node.output("Out"), [(Stage.ADDEND, 0, 0)], addend=other)
    return None


def _looks_per_channel(shape: Sequence[int] | None, result: Sequence[int] | None, axis: int, channel_axis: int) -> bool:
    if not shape or not result:
        return True
    first = len(result) - len(shape) if axis == -1 else axis
    return first >= 0 and all(dim == 1 or first + k == channel_axis % len(result) for k, dim in enumerate(shape))


def _look_alike(first: Sequence[int] | None, second: Sequence[int] | None) -> bool:
    """A dim of 1 beside an unknown one suggests a broadcast, which would undo the whole fusion."""
    if not first or not second:
        return True
    pairs = zip(first, second, strict=False)
    return len(first) == len(second) and all(a == b or (min(a, b) < 0 and max(a, b) != 1) for a, b in pairs)


def _per_channel(flow: Dataflow, node: Node, channel_axis: int) -> Link | None:
    attrs, slots = node.attrs, _PER_CHANNEL[node.type]
    operands = [var for slot in slots for var in node.inputs[slot] if flow.is_weight(var)]
    axis = -1 if attrs.get("data_layout", attrs.get("data_format")) == "NHWC" else 1
    if len(operands) != len(slots):
        return None
    if node.type == "prelu" and attrs["mode"] == "all":
        return Link([node], node.output("Out"), [(Stage.PRELU, 0, 0)], operands)
    if axis != channel_axis and len(flow.declared_shape(node.input("X")) or ()) != 2:
        return None
    if node.type == "batch_norm" and attrs["use_global_stats"]:
        return Link([node], node.output("Y"), [(Stage.BATCH_NORM, attrs["epsilon"], axis)], operands)
    if node.type == "prelu" and attrs["mode"] == "channel":
        return Link([node], node.output("Out"), [(Stage.PRELU, 0, axis)], operands)
    if node.type == "affine_channel":
        return Link([node], node.output("Out"), [(Stage.MULTIPLY, axis, 0), (Stage.ADD, axis, 0)], operands)
    return None
