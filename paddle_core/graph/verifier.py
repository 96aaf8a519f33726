"""Finds what is wrong with a graph, be it as a program gave it or as a pass left it."""

from collections.abc import Iterator
from typing import NamedTuple

from paddle_core.core.registry import EMPTY_NAME
from paddle_core.core.vartype import VarType
from paddle_core.graph.nodes import Body, Control, ControlKind, Graph, Node
from paddle_core.graph.values import Value, Values


class Finding(NamedTuple):
    node: Node | None  # None if it is about the program's outputs
    text: str

    def describe(self, others: int = 0) -> str:
        """`others` more ops of its type have the same fault."""
        if self.node is None:
            return self.text
        more = f", and {others} more" if others else ""
        return f"op {self.node.type!r} (block {self.node.block}, op {self.node.index}{more}): {self.text}"


def verify(graph: Graph, *, inputs_are_known: bool = True) -> list[Finding]:
    """Without `inputs_are_known`, whatever the main block reads before writing it is taken to be fed."""
    return list(_Verifier(graph, inputs_are_known).findings())


class _Verifier:
    def __init__(self, graph: Graph, inputs_are_known: bool) -> None:
        self._graph = graph
        self._values = Values(graph)
        self._given = {*graph.feeds.values(), *graph.persistable, *(() if inputs_are_known else graph.scoped)}
        self._reported: set[Value] = set()

    def findings(self) -> Iterator[Finding]:
        graph = self._graph
        for node in (*graph.prologue.nodes, *graph.body.walk()):
            for text in (*self._op_faults(node), *self._undeclared(node), *self._uncomputed(node)):
                yield Finding(node, text)
            if node.control is not None:
                yield from (Finding(node, text) for text in self._block_faults(node, node.control))
        for var in graph.fetches:
            if self._is_new_and_unset(self._values.last(var)):
                yield Finding(None, f"nothing computes the output {graph.names[var]!r}")

    def _op_faults(self, node: Node) -> Iterator[str]:
        definition = node.definition
        if node.problem is not None:
            yield str(node.problem) or f"op {node.type!r} is not supported"
        elif definition is not None and definition.kernel is not None:
            declared = [[slot.name for slot in slots] for slots in (definition.inputs, definition.outputs)]
            if [list(node.inputs), list(node.outputs)] != declared:
                yield "its slots are not those of its definition"
        replaced = {var for original in node.fallback or (node,) for var in original.writes()}
        if not replaced.issuperset(node.writes()):
            yield "it writes what the ops that it replaced did not"

    def _undeclared(self, node: Node) -> Iterator[str]:
        op = self._graph.ops.get(node)
        if op is not None:
            for name in dict.fromkeys([*op.input_arg_names(True), *op.output_arg_names()]):
                if name != EMPTY_NAME and not op.block().has_var_recursive(name):
                    yield f"{name!r} is not declared"

    def _uncomputed(self, node: Node) -> Iterator[str]:
        required = _required_reads(node)
        for value in self._values.read[node]:
            if value.variable in required and self._is_new_and_unset(value):
                yield f"nothing computes its input {self._graph.names[value.variable]!r}"

    def _is_new_and_unset(self, value: Value) -> bool:
        """Whether the value is unset however the loops and branches go, and that has not been said yet."""
        desc = self._graph.descs[value.variable]
        if value in self._reported or (desc is not None and desc.type() != VarType.DENSE_TENSOR):
            return False
        is_unset = all(origin.writer is None and origin.variable not in self._given for origin in value.origins())
        if is_unset:
            self._reported.add(value)
        return is_unset

    def _block_faults(self, node: Node, control: Control) -> Iterator[str]:
        body, current = control.body, Body()
        current.nodes, current.locals = body.nodes, body.locals
        current.close()
        if not (current.captured <= body.captured | self._graph.constants and current.carried <= body.carried):
            yield "its block uses variables that it is not known to capture or carry"
        if control.kind == ControlKind.LOOP and not node.problem and body.carried.isdisjoint(node.own_reads()):
            yield "its block never changes its condition, so once it starts it never ends"


def _required_reads(node: Node) -> set[int]:
    """An op that checks its own inputs takes an unset one in a list for a branch that did not run, or for zeros."""
    definition = node.definition
    if node.type == "fetch" or (node.control is not None and definition is None):
        return set()
    if definition is None or not definition.raw:
        return set(node.own_reads())
    slots = [slot.name for slot in definition.inputs if not (slot.variadic or definition.internal)]
    return {var for slot in slots if slot not in definition.no_need_buffer for var in node.inputs[slot]}
