"""Finds the levels behind a layer's weights."""

import math
from typing import Any, NamedTuple

from paddle_core.core.vartype import VarType
from paddle_core.graph.dataflow import Dataflow
from paddle_core.graph.nodes import Node
from paddle_core.ops.fused.post_ops import SIGNED
from paddle_core.planner.rewrites.int8 import forms
from paddle_core.planner.rewrites.int8.editing import Editor, rename

CONVOLUTIONS = ("conv2d", "depthwise_conv2d")
TRANSPOSES = {"matmul_v2": ("trans_x", "trans_y"), "matmul": ("transpose_X", "transpose_Y")}
PRODUCTS = (*TRANSPOSES, "mul")
LOOKUPS = ("lookup_table_v2", "lookup_table")
_SLOTS = dict.fromkeys(CONVOLUTIONS, "Filter") | dict.fromkeys(PRODUCTS, "Y") | dict.fromkeys(LOOKUPS, "W")


class StoredLevels(NamedTuple):
    """`dequantizer` is the node of the prologue that makes values of them."""

    dequantizer: forms.Dequantizer
    levels: int
    is_gain: bool = False  # the scale is the number of levels for each unit


def weights_of(layer: Node) -> int:
    return layer.inputs[_SLOTS[layer.type]][0]


class Weights:
    def __init__(self, editor: Editor) -> None:
        self._editor, self._graph = editor, editor.graph
        self._folded = {var: node for node in editor.graph.prologue.nodes for var in node.writes()}

    def are_quantized(self) -> bool:
        flow = Dataflow(self._graph, self._graph.body)
        return any(self.levels_of(layer) or self.late_dequantizer(flow, layer) for layer in flow.nodes(*_SLOTS))

    def levels_of(self, layer: Node) -> StoredLevels | None:
        node = self._folded.get(weights_of(layer))
        if node is None or not forms.is_float32(self._graph, weights_of(layer)):
            return None
        if node.type in ("elementwise_div", "elementwise_mul"):
            return self._onednn_levels(node)
        found = forms.dequantizer_at(self._graph, node)
        if found is None or forms.declared_type(self._graph, found.source) not in (None, VarType.INT8, VarType.FP32):
            return None
        fits = forms.is_within(found.bounds, SIGNED) if node.type == "dequantize_linear" else found.top <= -SIGNED[0]
        return StoredLevels(found, found.source) if fits else None

    def _onednn_levels(self, node: Node) -> StoredLevels | None:
        """What `post_ops.rounded_weights` and `fused_conv2d` leave: levels, and a listed factor for each channel."""
        levels, factors = (self._folded.get(node.inputs[slot][0]) for slot in "XY")
        if levels is None or factors is None or factors.type != "assign_value" or len(factors.attrs["shape"]) != 1:
            return None
        (source,) = node.inputs["X"]
        if levels.type == "cast" and forms.declared_type(self._graph, levels.inputs["X"][0]) == VarType.INT8:
            (source,) = levels.inputs["X"]
        elif levels.type != "rint":
            return None
        is_single = factors.attrs["shape"] == [1]
        if node.attrs["axis"] < 0 and not is_single:
            return None
        dequantizer = forms.Dequantizer(node, node.inputs["Y"], 1, -1 if is_single else node.attrs["axis"])
        return StoredLevels(dequantizer, source, is_gain=node.type == "elementwise_div")

    def late_dequantizer(self, flow: Dataflow, layer: Node) -> forms.Dequantizer | None:
        """In a frozen model, a layer multiplies levels by levels, and its result is dequantised."""
        reader = flow.sole_reader(layer.writes()[0]) if flow.is_weight(weights_of(layer)) else None
        found = forms.dequantizer_at(self._graph, reader) if reader and layer.type not in LOOKUPS else None
        return found if found and found.source == layer.writes()[0] and not found.zero_point else None

    def shape_of(self, layer: Node) -> tuple[int, ...]:
        """As declared; empty if that is not known."""
        var: int | None = weights_of(layer)
        while var is not None and self._graph.descs[var] is None:
            node = self._folded.get(var)
            var = node.input("X") if node and node.type.startswith(("elementwise_", "rint", "clip", "cast")) else None
        desc = None if var is None else self._graph.descs[var]
        return tuple(desc.shape()) if desc and min(desc.shape(), default=0) > 0 else ()

    def count_of(self, layer: Node) -> int:
        return math.prod(self.shape_of(layer))

    def steps(self, dequantizer: forms.Dequantizer, levels: int, axis: int, is_gain: bool = False) -> int:
        """`axis` is that of the levels, if the dequantiser has one."""
        inputs = {"Scales": dequantizer.scales, "ZeroPoint": [*dequantizer.zero_point], "Weights": [levels]}
        attrs: dict[str, Any] = {"axis": -1 if dequantizer.axis == -1 else axis, "top": float(dequantizer.top)}
        return self._editor.constant("fused.steps", dequantizer.node, inputs, attrs | {"is_gain": is_gain})

    def dequantize_in_fallback(self, fused: Node, stored: StoredLevels) -> None:
        """So that nothing keeps the float32 weights while they are not needed."""
        assert fused.fallback is not None
        result = stored.dequantizer.result
        own = self._editor.copy(stored.dequantizer.node, {})
        first = [own]
        if stored.levels != stored.dequantizer.source:
            first.insert(0, self._editor.copy(self._folded[stored.dequantizer.source], {}))
            rename(own, {stored.dequantizer.source: first[0].writes()[0]})
        for node in fused.fallback:
            rename(node, {result: own.writes()[0]})
        fused.fallback_reads = ()
        fused.stand_for([*first, *fused.fallback])
