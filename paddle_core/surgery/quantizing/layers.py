"""Finds the layers that can be quantised. A layer is one weight, with every op that reads it."""

from collections import defaultdict
from math import prod
from typing import NamedTuple

import numpy as np

from paddle_core.core.op_values import Array
from paddle_core.core.scope import Scope
from paddle_core.graph.dataflow import Dataflow
from paddle_core.graph.nodes import Graph, Node
from paddle_core.planner.rewrites.int8.weights import CONVOLUTIONS, LOOKUPS, PRODUCTS, TRANSPOSES

# By op type: the slot of its weights, and their axis that gets a scale for each index.
_WEIGHTS = {
    **dict.fromkeys([*CONVOLUTIONS, "conv3d", "deformable_conv"], ("Filter", 0)),
    **dict.fromkeys(["conv2d_transpose", "conv3d_transpose"], ("Filter", 1)),
    **dict.fromkeys(PRODUCTS, ("Y", 1)),
    **dict.fromkeys(LOOKUPS, ("W", 0)),
    **dict.fromkeys(["lstm", "gru"], ("Weight", 1)),
    "fc": ("W", 1),
    "rnn": ("WeightList", 0),
}


class Activation(NamedTuple):
    """A tensor of block 0 that a layer multiplies by its weight."""

    name: str
    axis: int  # of its channels: 1, or -1 for the last
    channels: int


class Use(NamedTuple):
    position: int  # of the op in block 0
    activation: Activation
    multiply_adds: float  # for each pixel or row of the activation


class Layer(NamedTuple):
    name: str  # of the weight
    op_type: str
    weight: Array
    axis: int  # of the weight's output channels
    groups: int
    uses: tuple[Use, ...]  # empty if only the weight can be quantised

    def by_channel(self) -> Array:
        """The weight as [group, output channel, input channel, tap]."""
        moved = np.moveaxis(self.weight, self.axis, 0)
        return moved.reshape(self.groups, len(moved) // self.groups, moved.shape[1], -1)

    def intensity(self) -> float:
        """Its multiply-adds for each value that it reads or writes."""
        groups, outputs, inputs, _ = self.by_channel().shape
        return float(self.weight.size / (groups * (inputs + outputs)))

    def as_stored(self, by_channel: Array) -> Array:
        """The inverse of `by_channel`."""
        moved = by_channel.reshape(np.moveaxis(self.weight, self.axis, 0).shape)
        return np.ascontiguousarray(np.moveaxis(moved, 0, self.axis))


def find_layers(graph: Graph, scope: Scope) -> list[Layer]:
    """In the order in which they are first used."""
    readers: defaultdict[int, list[Node]] = defaultdict(list)
    for node in graph.body.walk():
        for var in node.own_reads():
            if var in graph.constants and var not in graph.fetches and graph.is_dense(var):
                readers[var].append(node)
    flow, layers = Dataflow(graph, graph.body), []
    for var, nodes in readers.items():
        axes = [_output_axis(node, var) for node in nodes]
        first = next((k for k, axis in enumerate(axes) if axis is not None), None)
        if first is None:
            continue
        name, axis = graph.names[var], axes[first] or 0
        weight = scope[name].get_tensor().numpy()
        if weight.dtype != np.float32 or weight.ndim < 2 or weight.size == 0:
            continue
        groups = _groups(nodes[first])
        alike = [node for node, own in zip(nodes, axes, strict=True) if own == axis and _groups(node) == groups]
        uses = tuple(filter(None, (_use(flow, node, weight, axis) for node in alike)))
        is_well_formed = groups > 0 and weight.shape[axis] % groups == 0
        layers += [Layer(name, nodes[first].type, weight, axis, groups, uses)] * is_well_formed
    return layers


def _output_axis(node: Node, weight: int) -> int | None:
    if node.definition is None or node.type not in _WEIGHTS:
        return None
    slot, axis = _WEIGHTS[node.type]
    if weight not in node.inputs[slot]:
        return None
    return 0 if node.type in TRANSPOSES and node.attrs[TRANSPOSES[node.type][1]] else axis


def _groups(node: Node) -> int:
    return int(node.attrs["groups"]) if node.type in CONVOLUTIONS and node.definition else 1


def _use(flow: Dataflow, node: Node, weight: Array, axis: int) -> Use | None:
    if node.type in CONVOLUTIONS:
        var, channel_axis = node.inputs["Input"][0], -1 if node.attrs["data_format"] == "NHWC" else 1
        multiply_adds = weight.size / max(prod(node.attrs["strides"]), 1)
    elif weight.ndim == 2 and (node.type == "mul" or _has_plain_rows(node)):
        var, channel_axis, multiply_adds = node.inputs["X"][0], -1, weight.size
    else:
        return None
    if node.block != 0 or not has_one_value(flow, var):
        return None
    activation = Activation(flow.graph.names[var], channel_axis, weight.shape[1 - axis] * _groups(node))
    return Use(node.index, activation, multiply_adds)


def _has_plain_rows(node: Node) -> bool:
    return node.type in TRANSPOSES and not node.attrs[TRANSPOSES[node.type][0]]


def has_one_value(flow: Dataflow, var: int) -> bool:
    """Whether every reader of `var` sees the same tensor, and a fetch of its name gives that one."""
    graph, producer = flow.graph, flow.producer(var)
    if var in graph.persistable or graph.final.get(graph.names[var]) != var:
        return False
    if var in graph.inputs.values():
        return not any(var in node.writes() for node in flow.nodes() if node.type != "feed")
    return producer is not None and producer.control is None
