"""Where the int8 passes left it in float32, makes quantising an activation one native pass that keeps its layout."""

from paddle_core.graph.dataflow import Dataflow
from paddle_core.graph.nodes import Node, Slots

_ROUND_TRIP = "fake_quantize_dequantize_moving_average_abs_max"
_PER_TENSOR = {"quant_axis": -1, "qmin": -128, "qmax": 127, "is_test": True, "only_observer": False}


def fuse_quantizers(flow: Dataflow) -> None:
    for node in flow.nodes(_ROUND_TRIP, "fake_quantize_moving_average_abs_max"):
        if node.attrs["is_test"]:
            scale = node.inputs["InScale"]
            _fuse(flow, [node], {"Scale": scale, "RestoringScale": scale * (node.type == _ROUND_TRIP)}, "Out")
    for node in flow.nodes("quantize_linear"):
        inverse = flow.sole_reader(node.output("Y"))
        if inverse is not None and inverse.type == "dequantize_linear" and _is_round_trip(node, inverse):
            inputs = {slot: node.inputs[slot] for slot in ("Scale", "ZeroPoint")}
            _fuse(flow, [node, inverse], inputs | {f"Restoring{slot}": inverse.inputs[slot] for slot in inputs}, "Y")


def _is_round_trip(quantize: Node, inverse: Node) -> bool:
    if inverse.reads().count(quantize.output("Y")) != 1 or inverse.input("X") != quantize.output("Y"):
        return False
    plain = _PER_TENSOR | {"bit_length": quantize.attrs["bit_length"]}
    return all(node.attrs[name] == value for node in (quantize, inverse) for name, value in plain.items())


def _fuse(flow: Dataflow, nodes: list[Node], constants: Slots, result_slot: str) -> None:
    first, last = nodes[0], nodes[-1]
    inputs, outputs = {"X": first.inputs["X"], **constants}, {"Out": last.outputs[result_slot]}
    attrs = {name: first.attrs[name] for name in ("bit_length", "round_type")}
    flow.fuse(nodes, flow.graph.new_node("fused.quantize", last, inputs, outputs, attrs))
