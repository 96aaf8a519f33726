"""Makes the quantising of a layer's activations one native pass that keeps their layout."""

from paddle_core.graph.dataflow import Dataflow
from paddle_core.graph.nodes import Node

_ROUND_TRIP = "fake_quantize_dequantize_moving_average_abs_max"


def fuse_quantizers(flow: Dataflow) -> None:
    for node in flow.nodes(_ROUND_TRIP, "fake_quantize_moving_average_abs_max", "fake_quantize_range_abs_max"):
        if node.attrs.get("is_test", True):
            scale = node.input("InScale")
            _fuse(flow, [node], scale, scale if node.type == _ROUND_TRIP else None, node.output("Out"))
    for node in flow.nodes("quantize_linear"):
        inverse = flow.sole_reader(node.output("Y"))
        if inverse is not None and inverse.type == "dequantize_linear" and _is_round_trip(node, inverse):
            _fuse(flow, [node, inverse], node.input("Scale"), inverse.input("Scale"), inverse.output("Y"))


def _is_round_trip(quantize: Node, inverse: Node) -> bool:
    if inverse.reads().count(quantize.output("Y")) != 1 or inverse.input("X") != quantize.output("Y"):
        return False
    plain = {"quant_axis": -1, "only_observer": False, "qmax": 127, "bit_length": quantize.attrs["bit_length"]}
    return all(node.attrs[name] == value for node in (quantize, inverse) for name, value in plain.items())


def _fuse(flow: Dataflow, nodes: list[Node], scale: int | None, restoring_scale: int | None, result: int) -> None:
    inputs = {"X": [nodes[0].input("X")], "Scale": [scale], "RestoringScale": [restoring_scale]}
    flow.fuse(nodes, flow.graph.new_node("fused.quantize", nodes[-1], inputs, {"Out": [result]}, nodes[0].attrs))
