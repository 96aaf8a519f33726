"""The edits that the int8 passes make, beyond fusing."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from paddle_core.core.vartype import VarType
from paddle_core.graph.nodes import Graph, Node, Slots


class Editor:
    def __init__(self, graph: Graph) -> None:
        self.graph = graph
        self._constants: dict[str, int] = {}

    def variable_like(self, var: int) -> int:
        """A temporary of the main block, which has the other's declaration as a hint."""
        new = self.graph.new_variable(desc=self.graph.descs[var])
        self.graph.body.locals.add(new)
        return new

    def constant(self, type: str, origin: Node, inputs: Slots, attrs: Mapping[str, Any]) -> int:
        """The result of an op in the prologue."""
        key = repr((type, inputs, attrs))
        if key not in self._constants:
            node = self.graph.new_node(type, origin, inputs, {}, attrs)
            self.graph.prologue.nodes.append(node)
            self.graph.constants.update(node.writes())
            self._constants[key] = node.output("Out")
        return self._constants[key]

    def to_float32(self, origin: Node, source: int, result: int) -> Node:
        return self.graph.new_node("cast", origin, {"X": [source]}, {"Out": [result]}, {"out_dtype": VarType.FP32})

    def copy(self, node: Node, renamed: Mapping[int, int]) -> Node:
        """A twin of a node, and of its fallback. Whatever it writes and `renamed` lacks is a new variable."""
        originals = node.fallback or [node]
        names = {var: self.variable_like(var) for each in originals for var in each.writes() if var not in renamed}
        names |= renamed
        twins = {each: self._twin(each, names) for each in {node, *originals}}
        if node.fallback:
            twins[node].stand_for([twins[each] for each in originals])
        return twins[node]

    def _twin(self, node: Node, names: Mapping[int, int]) -> Node:
        twin = Node(node.type, node.definition, node.block, node.index)
        twin.inputs, twin.outputs, twin.attrs = _renamed(node.inputs, names), _renamed(node.outputs, names), node.attrs
        if node in self.graph.ops:
            self.graph.ops[twin] = self.graph.ops[node]
        return twin

    def drop_unread_constants(self) -> None:
        graph = self.graph
        read = {var for node in graph.body.walk() for var in node.reads()} | graph.observed
        kept = needed(graph.prologue.nodes, read, set(graph.prologue.nodes))
        graph.constants.difference_update(var for node in {*graph.prologue.nodes} - {*kept} for var in node.writes())
        graph.prologue.nodes = kept


def needed(nodes: Sequence[Node], read: Iterable[int], dispensable: set[Node]) -> list[Node]:
    """All but the `dispensable` nodes whose results are neither in `read` nor read by one that stays."""
    live, kept = set(read), []
    for node in reversed(nodes):
        if node not in dispensable or not live.isdisjoint(node.writes()):
            kept.append(node)
            live.update(node.reads())
    return kept[::-1]


def rename(node: Node, names: Mapping[int, int]) -> None:
    """In a plain node, or in a fused one and its fallback."""
    for each in (node, *(node.fallback or ())):
        each.inputs, each.outputs = _renamed(each.inputs, names), _renamed(each.outputs, names)
        each.attr_inputs = _renamed(each.attr_inputs, names)
    node.fallback_reads = [names.get(var, var) for var in node.fallback_reads]


def _renamed(slots: Slots, names: Mapping[int, int]) -> Slots:
    return {slot: [names.get(var, var) for var in variables] for slot, variables in slots.items()}
