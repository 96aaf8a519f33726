"""Fuses each layer with the dequantisers before it, its epilogue, and the quantiser after that."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from paddle_core.graph.dataflow import Dataflow
from paddle_core.graph.nodes import Node, Slots
from paddle_core.ops.linear.stages import StageKind
from paddle_core.ops.quantization.int8 import MOST_TERMS
from paddle_core.planner.rewrites import convolutions
from paddle_core.planner.rewrites.epilogues import follow
from paddle_core.planner.rewrites.int8.editing import Editor
from paddle_core.planner.rewrites.int8.forms import has_lod
from paddle_core.planner.rewrites.int8.weights import (
    CONVOLUTIONS,
    LOOKUPS,
    PRODUCTS,
    TRANSPOSES,
    StoredLevels,
    Weights,
    weights_of,
)
from paddle_core.planner.rewrites.stages import Epilogue, Link, Stage, slots_of

# With float32 activations, fewer weights than this are dequantised once and for all. That is worth more memory where
# it lets a convolution use Winograd's method.
_FEW_WEIGHTS, _FEW_WINOGRAD_WEIGHTS = 1 << 14, 1 << 18


class _Head(NamedTuple):
    """The nodes up to an epilogue, and what the fused node takes for them."""

    type: str
    nodes: Sequence[Node]
    inputs: Slots
    attrs: dict[str, Any]
    channel_axis: int
    links: Sequence[Link] = ()  # what its epilogue starts with


def fuse_levels(editor: Editor, weights: Weights, unbounded_grids: set[int]) -> None:
    flow = Dataflow(editor.graph, editor.graph.body)
    fuser = _Fuser(flow, weights, unbounded_grids)
    for node in flow.nodes(*CONVOLUTIONS, *PRODUCTS):
        fuser.fuse_layer(node)
    for node in flow.nodes(*LOOKUPS):
        fuser.fuse_lookup(node)
    for node in flow.nodes("pool2d"):
        fuser.fuse_pool(node)
    for node in flow.nodes("int8.dequantize"):
        fuser.fuse_elementwise(node)
    flow.finish()
    for node, stored in fuser.stored.items():
        weights.dequantize_in_fallback(node, stored)


def _layer_attrs(layer: Node) -> tuple[dict[str, Any], int] | None:
    """The fused node's, and the axis along which the weights have their outputs."""
    attrs = layer.attrs
    if layer.attr_inputs or layer.inputs.get("Bias") or attrs.get("fuse_activation"):
        return None
    if layer.type in CONVOLUTIONS:
        return attrs, 0
    if layer.type == "mul":
        return (
            ({"row_dims": attrs["x_num_col_dims"]}, 1)
            if attrs["y_num_col_dims"] == 1 <= attrs["x_num_col_dims"]
            else None
        )
    transposes_x, transposes_y = (attrs[name] for name in TRANSPOSES[layer.type])
    if transposes_x or attrs.get("head_number", 1) != 1:
        return None
    return {"transposes_weights": transposes_y}, 0 if transposes_y else 1


def _has_many_weights(layer: Node, count: int, shape: tuple[int, ...]) -> bool:
    if layer.type in PRODUCTS:
        return count >= _FEW_WEIGHTS
    suits_winograd = shape[2:] == (3, 3) and layer.attrs["strides"] == [1, 1]
    return layer.attrs["groups"] == 1 and count >= (_FEW_WINOGRAD_WEIGHTS if suits_winograd else _FEW_WEIGHTS)


def _multiplying(steps: int, axis: int, result: int, nodes: Sequence[Node] = ()) -> Link:
    return Link(nodes, result, [Stage(StageKind.MULTIPLY, axis=axis)], [steps])


class _Fuser:
    def __init__(self, flow: Dataflow, weights: Weights, unbounded_grids: set[int]) -> None:
        self._flow, self._weights, self._unbounded_grids = flow, weights, unbounded_grids
        self.stored: dict[Node, StoredLevels] = {}  # the weights of the fused nodes

    def _dequantizer_of(self, var: int | None) -> Node | None:
        node = self._flow.producer(var)
        return (
            node if node and node.type == "int8.dequantize" and self._flow.sole_reader(node.output("Values")) else None
        )

    def fuse_layer(self, layer: Node) -> None:
        weights, is_conv = self._weights, layer.type in CONVOLUTIONS
        stored, late = weights.levels_of(layer), weights.late_dequantizer(self._flow, layer)
        (x,), (result,), shape = layer.inputs["Input" if is_conv else "X"], layer.writes(), weights.shape_of(layer)
        described = _layer_attrs(layer)
        if not (stored or late) or described is None or len(shape) not in (0, 4 if is_conv else 2):
            return
        attrs, output_axis = described
        if stored and stored.dequantizer.axis not in (-1, output_axis):
            return
        levels, count = stored.levels if stored else weights_of(layer), weights.count_of(layer)
        dequantizer = self._dequantizer_of(x) if not shape or count // shape[output_axis] <= MOST_TERMS else None
        if dequantizer is None and not (stored and _has_many_weights(layer, count, shape)):
            return

        channel_axis, links = convolutions.channel_axis(layer) if is_conv else -1, []
        if stored:
            steps = weights.steps(stored.dequantizer, levels, output_axis, stored.is_gain)
            links.append(_multiplying(steps, channel_axis, result))
        if layer.attrs.get("alpha", 1) != 1:
            links.append(Link([], result, [Stage(StageKind.SCALE, alpha=layer.attrs["alpha"])]))
        if late:
            links.append(_multiplying(weights.steps(late, levels, output_axis), late.axis, late.result, [late.node]))
        kind = "conv" if is_conv else "matmul"
        if dequantizer:
            head = _Head(f"int8.{kind}", [dequantizer, layer], dequantizer.inputs, attrs, channel_axis, links)
        else:
            head = _Head(f"fused.weight_only_{kind}", [layer], {"X": [x]}, attrs, channel_axis, links)
        fused = self._fuse(head._replace(inputs={**head.inputs, "Weights": [levels]}), result)
        if fused and stored:
            self.stored[fused] = stored

    def fuse_lookup(self, lookup: Node) -> None:
        stored, (ids,) = self._weights.levels_of(lookup), lookup.inputs["Ids"]
        if stored is None or self._weights.count_of(lookup) < _FEW_WEIGHTS:
            return
        if has_lod(self._flow.graph, ids) and len(self._flow.declared_shape(ids) or ()) < 2:
            return
        axis = stored.dequantizer.axis
        steps = self._weights.steps(stored.dequantizer, stored.levels, axis, stored.is_gain)
        attrs = {**lookup.attrs, "ids_are_a_column": lookup.type == "lookup_table", "steps_axis": axis}
        inputs = {"W": [stored.levels], "Ids": [ids], "Steps": [steps]}
        fused = self._flow.graph.new_node("fused.weight_only_lookup", lookup, inputs, lookup.outputs, attrs)
        if self._flow.fuse([lookup], fused):
            self.stored[fused] = stored

    def fuse_pool(self, pool: Node) -> None:
        attrs, dequantizer = pool.attrs, self._dequantizer_of(pool.input("X"))
        if dequantizer is None or pool.attr_inputs or attrs["pooling_type"] not in ("max", "avg"):
            return
        is_average = attrs["pooling_type"] == "avg"
        is_global = attrs["global_pooling"] or (attrs["adaptive"] and attrs["ksize"] == [1, 1])
        if not is_global and (attrs["adaptive"] or not attrs["ksize"] or (is_average and not attrs["exclusive"])):
            return
        attrs = {**attrs, "is_average": is_average, "ksize": [] if is_global else attrs["ksize"]}
        head = _Head("int8.pool", [dequantizer, pool], dequantizer.inputs, attrs, convolutions.channel_axis(pool))
        self._fuse(head, pool.output("Out"))

    def fuse_elementwise(self, dequantizer: Node) -> None:
        result = dequantizer.output("Values")
        rank = len(self._flow.declared_shape(result) or ())
        options = [follow(self._flow, result, axis) for axis in (-1, 1)[: 1 + (rank == 4)]]
        channel_axis = 1 if len(options[-1].links) > len(options[0].links) else -1
        if options[channel_axis == 1].links or self._quantizer_of(result):
            self._fuse(_Head("int8.elementwise", [dequantizer], dequantizer.inputs, {}, channel_axis), result)

    def _quantizer_of(self, var: int) -> Node | None:
        readers = self._flow.readers(var) if self._flow.is_temporary(var) else ()
        quantizers = (node for node in readers if node.type == "int8.quantize")
        return next((node for node in quantizers if node.input("OutGrid") not in self._unbounded_grids), None)

    def _fuse(self, head: _Head, result: int) -> Node | None:
        """With as much of what follows as can be fused."""
        flow = self._flow
        start = Epilogue(result, tuple(head.links))
        followed = follow(flow, start.result, head.channel_axis)
        for count in range(len(followed.links), -1, -1):
            epilogue = Epilogue(result, start.links + followed.links[:count])
            if epilogue.addend is not None and has_lod(flow.graph, epilogue.addend):
                continue
            for quantizer in dict.fromkeys([self._quantizer_of(epilogue.result), None]):
                nodes, fused = self._candidate(head, epilogue, quantizer)
                if flow.fuse(nodes, fused):
                    return fused
        return None

    def _candidate(self, head: _Head, epilogue: Epilogue, quantizer: Node | None) -> tuple[list[Node], Node]:
        nodes, inputs = [*head.nodes, *epilogue.nodes], {**head.inputs, **slots_of(epilogue)}
        outputs = {"Values": [epilogue.result]}
        if addend := self._dequantizer_of(epilogue.addend):
            nodes.append(addend)
            inputs |= {"Addend": addend.inputs["X"], "AddendGrid": addend.inputs["Grid"]}
        if quantizer:
            nodes.append(quantizer)
            inputs["OutGrid"], outputs["Levels"] = quantizer.inputs["OutGrid"], quantizer.outputs["Levels"]
            if self._flow.sole_reader(epilogue.result):
                del outputs["Values"]
        attrs = {**head.attrs, "stages": epilogue.encode(), "channel_axis": head.channel_axis}
        return nodes, self._flow.graph.new_node(head.type, head.nodes[-1], inputs, outputs, attrs)
