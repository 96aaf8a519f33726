"""Puts the parts of each composite op in its place."""

from typing import Any

from paddle_core.core.errors import PaddleCoreError, UnsupportedError
from paddle_core.core.op_values import TensorSpec
from paddle_core.core.registry import Composite, OpDef
from paddle_core.core.vartype import element_type
from paddle_core.graph.binding import declared_spec
from paddle_core.graph.nodes import Body, Graph, Node
from paddle_core.ops.composite import Emitter


def expand_composites(graph: Graph) -> None:
    for body in graph.bodies():
        if any(map(_is_composite, body.nodes)):
            body.nodes = [part for node in body.nodes for part in _parts(graph, body, node)]


def _is_composite(node: Node) -> bool:
    return node.definition is not None and isinstance(node.definition.kernel, Composite)


def _parts(graph: Graph, body: Body, node: Node) -> list[Node]:
    if not _is_composite(node):
        return [node]
    try:
        parts = _NodeEmitter(graph, body, node).parts()
    except PaddleCoreError as problem:
        node.problem = problem.with_traceback(None)
        return [node]
    return [inner for part in parts for inner in _parts(graph, body, part)]


class _NodeEmitter(Emitter):
    def __init__(self, graph: Graph, body: Body, origin: Node) -> None:
        self._graph, self._body, self._origin = graph, body, origin
        self._nodes: list[Node] = []
        result = self.declared(origin.writes()[0])
        self.result_type = None if result is None else element_type(result.dtype)

    def parts(self) -> list[Node]:
        origin = self._origin
        assert origin.definition is not None
        if origin.attr_inputs:
            raise UnsupportedError(f"attribute {min(origin.attr_inputs)!r} cannot be a tensor")
        self.previous = {slot: origin.output(slot) for slot in origin.definition.updates}
        counts = [len(targets) for targets in origin.outputs.values()]
        results = self.expand(origin.definition, list(origin.inputs.values()), origin.attrs, counts)
        pairs = [
            (result, target)
            for values, targets in zip(results, origin.outputs.values(), strict=True)
            for result, target in zip(values, targets, strict=True)
            if result is not None
        ]
        # Only the last part may write an output itself: an earlier one could overwrite an input that is still needed.
        direct: dict[int, int] = {}
        for variables in self._nodes[-1].outputs.values() if self._nodes else ():
            if own := [target for result, target in pairs if result == variables[0]]:
                direct[variables[0]] = own[0]
                variables[0] = own[0]
        for result, target in pairs:
            if direct.get(result) != target:
                copy = self._graph.new_node("assign", origin, {"X": [direct.get(result, result)]}, {"Out": [target]})
                self._nodes.append(copy)
        return self._nodes

    def declared(self, value: int) -> TensorSpec | None:
        return declared_spec(self._graph.descs[value])

    def _append(self, definition: OpDef, inputs: dict[str, list[int]], attrs: dict[str, Any]) -> list[int]:
        results = [self._graph.new_variable() for _ in definition.outputs]
        self._body.locals.update(results)
        outputs = {slot.name: [var] for slot, var in zip(definition.outputs, results, strict=True)}
        self._nodes.append(self._graph.new_node(definition.type, self._origin, inputs, outputs, attrs))
        return results
