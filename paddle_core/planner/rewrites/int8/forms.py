"""Recognises the ops that quantise or dequantise, in each form that Paddle writes."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from paddle_core.core.errors import PaddleCoreError
from paddle_core.core.vartype import VarType, element_type
from paddle_core.graph.binding import declared_spec
from paddle_core.graph.dataflow import Dataflow
from paddle_core.graph.nodes import Graph, Node, Slots
from paddle_core.ops.fused.post_ops import SIGNED, UNSIGNED
from paddle_core.ops.quantization.grids import Grid
from paddle_core.ops.quantization.levels import TIES_TO_EVEN
from paddle_core.ops.quantization.linear import level_bounds
from paddle_core.ops.quantization.simulated import channel_axis
from paddle_core.planner.rewrites.int8.editing import Editor

Bounds = tuple[float, float]
UNBOUNDED = (-math.inf, math.inf)


class Quantizer(NamedTuple):
    nodes: Sequence[Node]
    source: int
    result: int
    grid: int
    bounds: Bounds


class Dequantizer(NamedTuple):
    """value = (level - zero point) * the product of the scales / top. The first scale lies along `axis`, unless -1."""

    node: Node
    scales: list[int]
    top: float
    axis: int = -1
    zero_point: Sequence[int] = ()
    bounds: Bounds = (SIGNED[0], UNSIGNED[1])

    @property
    def source(self) -> int:
        return self.node.inputs["X"][0]

    @property
    def result(self) -> int:
        return self.node.writes()[0]


def declared_type(graph: Graph, var: int) -> VarType | None:
    """None for what the planner made."""
    spec = declared_spec(graph.descs[var])
    return None if spec is None else element_type(spec.dtype)


def is_float32(graph: Graph, var: int) -> bool:
    return declared_type(graph, var) in (None, VarType.FP32)


def has_lod(graph: Graph, var: int) -> bool:
    """A fused node declines unless it is sure of its result's LoD, and then the layers after it decline in turn."""
    desc = graph.descs[var]
    return desc is not None and graph.is_dense(var) and desc.lod_level() > 0


def is_within(bounds: Bounds, outer: Bounds) -> bool:
    return outer[0] <= bounds[0] and bounds[1] <= outer[1]


def _fits_a_byte(bounds: Bounds) -> bool:
    return is_within(bounds, SIGNED) or is_within(bounds, UNSIGNED)


def fixed_grid(editor: Editor, origin: Node, grid: Grid) -> int:
    attrs = {"fp32_values": list(map(float, grid)), "shape": [len(grid)], "dtype": VarType.FP32}
    return editor.constant("assign_value", origin, {}, attrs)


def _scaled_grid(
    editor: Editor, origin: Node, inputs: Slots, top: float, bounds: Bounds, ties_away: bool = False
) -> int:
    attrs = {"top": float(top), "lowest": float(bounds[0]), "highest": float(bounds[1]), "ties_away": ties_away}
    return editor.constant("fused.grid", origin, inputs, attrs)


def _linear_bounds(node: Node) -> Bounds | None:
    try:
        bounds = level_bounds(**{"qmin": SIGNED[0], "qmax": SIGNED[1], **node.attrs})
    except PaddleCoreError:
        return None
    return bounds if _fits_a_byte(bounds) and bounds[1] > 0 and not node.attrs.get("only_observer") else None


def quantizer_at(editor: Editor, flow: Dataflow, node: Node) -> Quantizer | None:
    """The nodes that end in this one, if they quantise a float32 tensor to bytes by one fixed scale."""
    match node.type:
        case "quantize_linear" if node.attrs["quant_axis"] < 0:
            inputs = {slot: node.inputs[slot] for slot in ("Scale", "ZeroPoint")}
        case "fake_quantize_moving_average_abs_max":
            inputs = {"Scale": node.inputs["InScale"], "ZeroPoint": []}
        case "rint" if node.attrs["decimals"] == 0 and node.attrs["half_to_even"]:
            return _onednn_quantizer(editor, flow, node)
        case _:
            return None
    (source,), bounds = node.inputs["X"], _linear_bounds(node)
    is_fixed = node.attrs["is_test"] and all(flow.is_weight(var) for given in inputs.values() for var in given)
    if bounds is None or not is_fixed or not is_float32(flow.graph, source):
        return None
    ties_away = node.attrs["round_type"] != TIES_TO_EVEN
    if ties_away:
        bounds = max(bounds[0], -bounds[1]), bounds[1]
    return Quantizer(
        [node], source, node.writes()[0], _scaled_grid(editor, node, inputs, bounds[1], bounds, ties_away), bounds
    )


def _feeding(flow: Dataflow, node: Node, type: str) -> Node | None:
    """The node of this type whose result only `node` reads."""
    (source,) = node.inputs["X"]
    producer = flow.producer(source)
    return (
        producer
        if producer and producer.type == type and not producer.attr_inputs and flow.sole_reader(source)
        else None
    )


def _onednn_quantizer(editor: Editor, flow: Dataflow, rint: Node) -> Quantizer | None:
    """The parts of `post_ops.to_levels`, or the rounding in `post_ops.from_levels`."""
    nodes, gain, bounds = [rint], 1.0, UNBOUNDED
    if clip := _feeding(flow, rint, "clip"):
        nodes, bounds = [clip, rint], (clip.attrs["min"], clip.attrs["max"])
        if (scale := _feeding(flow, clip, "scale")) and scale.attrs["bias"] == 0 and scale.attrs["scale"] > 0:
            nodes, gain = [scale, *nodes], scale.attrs["scale"]
        if not _fits_a_byte(bounds) and _feeding(flow, nodes[0], "relu"):
            bounds = max(bounds[0], 0), bounds[1]
        if not _fits_a_byte(bounds) or bounds[0] > bounds[1] or any(bound % 1 for bound in bounds):
            return None
    elif not (cast := _feeding(flow, rint, "cast")) or cast.attrs["out_dtype"] != VarType.FP32:
        return None
    (source,) = nodes[0].inputs["X"]
    if not is_float32(flow.graph, source):
        return None
    grid = fixed_grid(editor, rint, Grid(gain, lowest=bounds[0], highest=bounds[1]))
    return Quantizer(nodes, source, rint.output("Out"), grid, bounds)


def dequantizer_at(graph: Graph, node: Node) -> Dequantizer | None:
    """If its scales are weights."""
    attrs = node.attrs
    match node.type:
        case "dequantize_linear" if bounds := _linear_bounds(node):
            axis = max(attrs["quant_axis"], -1)
            found = Dequantizer(node, node.inputs["Scale"], bounds[1], axis, node.inputs["ZeroPoint"], bounds)
        case "fake_dequantize_max_abs" | "dequantize_abs_max" if 0 < attrs["max_range"] < math.inf:
            found = Dequantizer(node, node.inputs["Scale"], attrs["max_range"])
        case "fake_channel_wise_dequantize_max_abs":
            scales = node.inputs["Scales"]
            bits, axis = attrs["quant_bits"][: len(scales)], channel_axis(len(scales), **attrs)
            if len(scales) > min(2, len(bits)) or axis < 0 or not all(2 <= count <= 8 for count in bits):
                return None
            found = Dequantizer(node, scales, math.prod(2 ** (count - 1) - 1 for count in bits), axis)
        case _:
            return None
    return found if graph.constants.issuperset([*found.scales, *found.zero_point]) else None


def restoring_grid(editor: Editor, node: Node) -> int | None:
    """The grid by which this node dequantises its whole input."""
    if node.type == "scale" and not node.attr_inputs:  # the end of `post_ops.from_levels`
        step, bias = node.attrs["scale"], node.attrs["bias"]
        if not 0 < step < math.inf or not math.isfinite(bias) or not node.attrs["bias_after_scale"]:
            return None
        zero_point = round(-bias / step)
        is_whole = math.isclose(zero_point * step, -bias, rel_tol=1e-6) and 0 <= zero_point <= UNSIGNED[1]
        return fixed_grid(editor, node, Grid(zero_point=zero_point, multiplier=step)) if is_whole else None
    found = dequantizer_at(editor.graph, node)
    if found is None or found.axis != -1:
        return None
    return _scaled_grid(
        editor, node, {"Scale": found.scales, "ZeroPoint": [*found.zero_point]}, found.top, found.bounds
    )
