"""Leaves two kinds of op where Paddle has four: those that quantise, and those that dequantise."""

from collections import Counter

from paddle_core.graph.dataflow import Dataflow
from paddle_core.graph.nodes import Graph, Node
from paddle_core.ops.quantization.levels import top_level
from paddle_core.planner.rewrites.int8.editing import Editor, rename

_WEIGHT_ROUND_TRIPS = ("fake_quantize_dequantize_abs_max", "fake_channel_wise_quantize_dequantize_abs_max")


def drop_observers(graph: Graph) -> None:
    """They only record a tensor's range, but would stand between the ops that can be fused."""
    writers = Counter(var for node in graph.body.walk() for var in node.own_writes())
    for body in graph.bodies():
        flow = Dataflow(graph, body)
        sources: dict[int, int] = {}
        nodes = []
        for node in body.nodes:
            if not sources.keys().isdisjoint(node.own_reads()):
                rename(node, sources)
            if (result := _observed_copy(node)) is None:
                nodes.append(node)
                continue
            (source,) = node.inputs["X"]
            is_settled = writers[source] == 0 or (writers[source] == 1 and flow.is_temporary(source))
            if is_settled and flow.is_temporary(result) and not any(each.control for each in flow.readers(result)):
                sources[result] = source
            else:
                nodes.append(graph.new_node("assign", node, {"X": [source]}, {"Out": [result]}))
        body.nodes = nodes
        if sources and body is not graph.body:
            body.close()


def _observed_copy(node: Node) -> int | None:
    if node.type in ("quantize_linear", "dequantize_linear") and node.attrs["only_observer"] and node.attrs["is_test"]:
        return node.output("Y")
    return node.output("Out") if node.type == "moving_average_abs_max_scale" and node.attrs["is_test"] else None


def split_weight_round_trips(editor: Editor) -> bool:
    """Such an op also stores its scales, which kept it out of the prologue. Returns whether there is more to fold."""
    graph = editor.graph
    rounding = {
        node
        for node in (*graph.prologue.nodes, *graph.body.nodes)
        if node.type in _WEIGHT_ROUND_TRIPS and node.input("X") in graph.constants and _has_eight_bits(node)
    }
    for body in (graph.prologue, graph.body) if rounding else ():
        parts = {node: _weight_parts(editor, node) for node in body.nodes if node in rounding}
        body.nodes = [part for node in body.nodes for part in parts.get(node, [node])]
        if body is graph.prologue:
            graph.constants.update(var for node in body.nodes for var in node.writes())
    return bool(rounding)


def _has_eight_bits(node: Node) -> bool:
    return bool(2 <= node.attrs["bit_length"] <= 8)


def _weight_parts(editor: Editor, node: Node) -> list[Node]:
    graph, bits = editor.graph, node.attrs["bit_length"]
    levels, scale = editor.variable_like(node.output("Out")), editor.variable_like(node.output("OutScale"))
    outputs = {"Out": [levels], "OutScale": [scale]}
    quantize = graph.new_node(node.type.replace("_dequantize", ""), node, node.inputs, outputs, node.attrs)
    if "quant_axis" in node.attrs:
        inputs, attrs = (
            {"X": [levels], "Scales": [scale]},
            {"quant_bits": [bits], "quant_axis": node.attrs["quant_axis"]},
        )
        restore = graph.new_node("fake_channel_wise_dequantize_max_abs", node, inputs, node.outputs, attrs)
    else:
        restore = _restoring(graph, node, levels, scale)
    return [quantize, restore, graph.new_node("assign", node, {"X": [scale]}, {"Out": node.outputs["OutScale"]})]


def _restoring(graph: Graph, node: Node, levels: int, scale: int) -> Node:
    inputs, attrs = {"X": [levels], "Scale": [scale]}, {"max_range": float(top_level(node.attrs["bit_length"]))}
    return graph.new_node("fake_dequantize_max_abs", node, inputs, node.outputs, attrs)


def split_activation_round_trips(editor: Editor) -> None:
    graph, nodes = editor.graph, []
    for node in graph.body.nodes:
        is_round_trip = node.type == "fake_quantize_dequantize_moving_average_abs_max"
        if (
            is_round_trip
            and node.attrs["is_test"]
            and _has_eight_bits(node)
            and node.input("InScale") in graph.constants
        ):
            levels, (scale,) = editor.variable_like(node.output("Out")), node.inputs["InScale"]
            nodes += [
                graph.new_node(
                    "fake_quantize_moving_average_abs_max", node, node.inputs, {"Out": [levels]}, node.attrs
                ),
                _restoring(graph, node, levels, scale),
            ]
        else:
            nodes.append(node)
    graph.body.nodes = nodes
