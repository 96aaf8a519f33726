"""Finds the elementwise ops after a convolution or a matrix product that it can do on its way out."""

import math
from collections.abc import Sequence
from typing import Any

from paddle_core.graph.dataflow import Dataflow
from paddle_core.graph.nodes import Node
from paddle_core.ops.linear.stages import Activation, StageKind
from paddle_core.planner.rewrites.stages import Epilogue, Link, Stage


def follow(flow: Dataflow, var: int, channel_axis: int) -> Epilogue:
    """The longest chain from `var` that one epilogue can do. `channel_axis` is 1, or -1 for the last."""
    return _extend(flow, Epilogue(var), channel_axis)


def follow_from(flow: Dataflow, norm: Node, channel_axis: int) -> Epilogue:
    """The same from a batch norm, whose input may have other readers."""
    link = None if norm.attr_inputs else _per_channel(flow, norm, channel_axis)
    source = norm.inputs["X"][0]
    return _extend(flow, Epilogue(source, (link,)), channel_axis) if link else Epilogue(source)


def _extend(flow: Dataflow, epilogue: Epilogue, channel_axis: int) -> Epilogue:
    while (link := _next_link(flow, epilogue.result, channel_axis)) and (longer := epilogue.then(link)):
        epilogue = longer
    return epilogue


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
    stages = _unary_stages(node.type, node.attrs)
    return None if stages is None else Link([node], node.output("Out"), stages)


_ARITHMETIC = {
    "elementwise_add": StageKind.ADD,
    "elementwise_sub": StageKind.SUBTRACT,
    "elementwise_mul": StageKind.MULTIPLY,
    "elementwise_div": StageKind.DIVIDE,
}
_PER_CHANNEL = {
    "batch_norm": ("Scale", "Bias", "Mean", "Variance"),
    "affine_channel": ("Scale", "Bias"),
    "prelu": ("Alpha",),
}
_PLAIN_ACTIVATIONS = {
    "relu": Activation.RELU,
    "sigmoid": Activation.SIGMOID,
    "silu": Activation.SWISH,
    "tanh": Activation.TANH,
}


def _activate(activation: Activation, alpha: float = 0, beta: float = 0, axis: int = 0) -> list[Stage]:
    return [Stage(StageKind.ACTIVATION, activation, axis, alpha, beta)]


def _scale(factor: float, bias: float = 0) -> list[Stage]:
    return [Stage(StageKind.SCALE, alpha=factor, beta=bias)]


def _unary_stages(type: str, attrs: dict[str, Any]) -> list[Stage] | None:
    match type:
        case _ if type in _PLAIN_ACTIVATIONS:
            return _activate(_PLAIN_ACTIVATIONS[type])
        case "scale":
            return _scale(attrs["scale"], attrs["bias"] * (1 if attrs["bias_after_scale"] else attrs["scale"]))
        case "dropout" if attrs["is_test"] and 0 <= attrs["dropout_prob"] <= 1:
            return [] if attrs["dropout_implementation"] == "upscale_in_train" else _scale(1 - attrs["dropout_prob"])
        case "relu6" if attrs["threshold"] >= 0:
            return _activate(Activation.CLAMP, 0, attrs["threshold"])
        case "clip" if attrs["min"] <= attrs["max"]:
            return _activate(Activation.CLAMP, attrs["min"], attrs["max"])
        case "hard_swish" if 0 < attrs["threshold"] == attrs["scale"] < math.inf:
            return _activate(Activation.HARD_SWISH, 1 / attrs["scale"], attrs["offset"] / attrs["scale"])
        case "hard_sigmoid":
            return _activate(Activation.HARD_SIGMOID, attrs["slope"], attrs["offset"])
        case "leaky_relu":
            return _activate(Activation.LEAKY_RELU, attrs["alpha"])
        case "swish" if attrs["beta"] == 1:
            return _activate(Activation.SWISH)
        case "swish" if 1e-3 < attrs["beta"] < 1e3:  # within which neither factor overflows a sane result
            return _scale(attrs["beta"]) + _activate(Activation.SWISH) + _scale(1 / attrs["beta"])
        case "gelu":
            return _activate(Activation.GELU_TANH if attrs["approximate"] else Activation.GELU)
    return None


def _self_gated(flow: Dataflow, var: int, gate: Node, product: Node) -> Link | None:
    """x * sigmoid(x), and its hard form, written as two ops."""
    if gate.type not in ("sigmoid", "hard_sigmoid") or product.type != "elementwise_mul":
        return None
    if flow.sole_reader(gate.output("Out")) is not product or product.attrs["axis"] != -1:
        return None
    if gate.type == "hard_sigmoid":
        stages = _activate(Activation.HARD_SWISH, gate.attrs["slope"], gate.attrs["offset"])
    else:
        stages = _activate(Activation.SWISH)
    return Link([gate, product], product.output("Out"), stages)


def _arithmetic(flow: Dataflow, node: Node, var: int, channel_axis: int) -> Link | None:
    kind, x, y = _ARITHMETIC[node.type], node.inputs["X"][0], node.inputs["Y"][0]
    other = y if x == var else x
    if x == y or (y == var and kind not in (StageKind.ADD, StageKind.MULTIPLY)):
        return None
    shape, own = flow.declared_shape(other), flow.declared_shape(var)
    if flow.is_weight(other) and _looks_per_channel(shape, own, node.attrs["axis"], channel_axis):
        return Link([node], node.output("Out"), [Stage(kind, axis=node.attrs["axis"])], [other])
    if kind == StageKind.ADD and node.attrs["axis"] in (-1, 0) and _look_alike(shape, own):
        return Link([node], node.output("Out"), [Stage(StageKind.ADDEND)], addend=other)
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
        return Link([node], node.output("Out"), _activate(Activation.PRELU), operands)
    if axis != channel_axis and len(flow.declared_shape(node.input("X")) or ()) != 2:
        return None
    if node.type == "batch_norm" and attrs["use_global_stats"]:
        return Link(
            [node], node.output("Y"), [Stage(StageKind.BATCH_NORM, axis=axis, alpha=attrs["epsilon"])], operands
        )
    if node.type == "prelu" and attrs["mode"] == "channel":
        return Link([node], node.output("Out"), _activate(Activation.PRELU, axis=axis), operands)
    if node.type == "affine_channel":
        stages = [Stage(StageKind.MULTIPLY, axis=axis), Stage(StageKind.ADD, axis=axis)]
        return Link([node], node.output("Out"), stages, operands)
    return None
