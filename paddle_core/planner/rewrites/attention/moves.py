"""Reads ops that only move or scale data as moves, which the attention op follows with strides."""

from collections.abc import Sequence

from paddle_core.core.vartype import VarType
from paddle_core.graph.dataflow import Dataflow
from paddle_core.graph.nodes import Node
from paddle_core.ops.linear.attention import CODES

_LARGEST_FACTOR = 2.0**20  # a larger one could overflow in its new place

# The moves whose numbers are one attribute, which may also be given as tensors.
_LISTS = {
    "reshape": ("reshape", "shape"),
    "reshape2": ("reshape", "shape"),
    "transpose": ("transpose", "axis"),
    "transpose2": ("transpose", "axis"),
    "tile": ("tile", "repeat_times"),
    "expand": ("tile", "expand_times"),
    "expand_v2": ("expand", "shape"),
}


class Move:
    """ops/linear/attention_moves.pxi lists the kinds, with their numbers and operands."""

    def __init__(self, kind: str, numbers: Sequence[int] = (), operands: Sequence[int] = (), value: float = 0) -> None:
        self.kind, self.numbers, self.operands = kind, numbers, operands
        self.value = value  # of a step on the scores whose operand is no tensor

    def encode(self) -> list[int]:
        return [CODES[self.kind], len(self.operands), len(self.numbers), *self.numbers]


SWAP = Move("swap")


class Link:
    """A node, as the moves and the factor that make `result` of `source`."""

    def __init__(self, node: Node, source: int, result: int, moves: Sequence[Move] = (), factor: float = 1) -> None:
        self.node, self.source, self.result, self.moves, self.factor = node, source, result, moves, factor

    def only(self, kind: str) -> bool:
        return all(move.kind == kind for move in self.moves)


def is_tame(factor: float) -> bool:
    return 1 / _LARGEST_FACTOR <= abs(factor) <= _LARGEST_FACTOR


def is_declared(flow: Dataflow, var: int, dtype: VarType) -> bool:
    desc = flow.graph.descs[var]
    return desc is not None and flow.graph.is_dense(var) and desc.dtype() == dtype


def link_to(flow: Dataflow, var: int) -> Link | None:
    """The link that ends in `var`, if its producer is one."""
    node = flow.producer(var) if flow.is_temporary(var) else None
    return None if node is None else _link(flow, node, var)


def link_from(flow: Dataflow, var: int) -> Link | None:
    """The link that alone reads `var`."""
    node = flow.sole_reader(var)
    if node is None or len(node.outputs.get("Out", ())) != 1:
        return None
    link = _link(flow, node, node.output("Out"))
    return link if link is not None and link.source == var else None


def links_before(flow: Dataflow, var: int) -> list[Link]:
    """From `var` backwards."""
    links = []
    while link := link_to(flow, var):
        links.append(link)
        var = link.source
    return links


def _link(flow: Dataflow, node: Node, var: int) -> Link | None:
    source = node.input("X" if "X" in node.inputs else "Input")
    results: list[int] = next(iter(node.outputs.values()), [])
    if source is None or var not in results or not flow.graph.is_tensor(source):
        return None
    if node.type == "cast" and not is_declared(flow, source, VarType.FP32):
        return None
    if node.type in _LISTS:
        moves = _listed_move(flow, node, source)
    elif node.attr_inputs:
        return None
    elif (factor := _factor(node)) is not None:
        return Link(node, source, var, factor=factor) if is_tame(factor) else None
    else:
        moves = _moves(node, results.index(var), len(results))
    return None if moves is None else Link(node, source, var, moves)


def _factor(node: Node) -> float | None:
    attrs = node.attrs
    match node.type:
        case "scale" if attrs["bias"] == 0:
            return float(attrs["scale"])
        case "dropout" if attrs["is_test"] and 0 <= attrs["dropout_prob"] <= 1:
            return 1.0 if attrs["dropout_implementation"] == "upscale_in_train" else 1 - float(attrs["dropout_prob"])
        case "assign":
            return 1.0
        case "cast" if attrs["out_dtype"] == VarType.FP32:
            return 1.0
    return None


def _listed_move(flow: Dataflow, node: Node, source: int) -> list[Move] | None:
    kind, name = _LISTS[node.type]
    if kind in ("tile", "expand"):
        before, after = flow.declared_shape(source), flow.declared_shape(node.output("Out"))
        if not before or len(after or ()) != len(before) or len(node.attrs[name]) not in (0, len(before)):
            return None
    return [Move(kind, operands=node.attr_inputs[name]) if node.attr_inputs else Move(kind, node.attrs[name])]


def _moves(node: Node, index: int, count: int) -> list[Move] | None:
    """For the result at `index`, of `count`."""
    attrs = node.attrs
    match node.type:
        case "slice" if len(attrs["axes"]) == len(attrs["starts"]) == len(attrs["ends"]) == 1 and attrs["ends"] != [0]:
            squeezes = _squeezes(attrs["decrease_axis"])
            window = Move("slice", [*attrs["axes"], *attrs["starts"], *attrs["ends"]])
            return None if squeezes is None else [window, *squeezes]
        case "split" if attrs["num"] == count:
            return [Move("share", [attrs["axis"], index, count])]
        case "split" if attrs["num"] <= 0 and len(attrs["sections"]) == count and min(attrs["sections"]) > 0:
            sections = attrs["sections"]
            return [Move("section", [attrs["axis"], sum(sections[:index]), sum(sections[: index + 1]), sum(sections)])]
        case "unbind" | "unstack":
            return [Move("section", [attrs["axis"], index, index + 1, count]), Move("squeeze", [attrs["axis"]])]
        case "squeeze" | "squeeze2" if attrs["axes"]:
            return _squeezes(attrs["axes"])
        case "unsqueeze" | "unsqueeze2":
            return [Move("unsqueeze", [axis]) for axis in attrs["axes"]]
        case "flatten_contiguous_range":
            return [Move("flatten", [attrs["start_axis"], attrs["stop_axis"]])]
        case "repeat_interleave" if not node.inputs["RepeatsTensor"]:
            return [Move("repeat", [attrs["dim"], attrs["Repeats"]])]
    return None


def _squeezes(axes: Sequence[int]) -> list[Move] | None:
    if len(axes) > 1 and min(axes) < 0:
        return None
    return [Move("squeeze", [axis]) for axis in sorted(set(axes), reverse=True)]
