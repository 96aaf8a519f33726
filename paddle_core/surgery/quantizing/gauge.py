"""Measures how far a quantised model's outputs are from those of the float32 one.

After a decision, such as an argmax or NMS, the least change can give quite another result. So for the layers
before one, the error is that of the scores that it decides by.
"""

from collections.abc import Collection, Iterator, Sequence
from math import inf, sqrt
from typing import Any

from paddle_core.core.errors import InvalidArgumentError
from paddle_core.core.vartype import VarType
from paddle_core.framework.executor import Executor
from paddle_core.graph.nodes import Graph, Node
from paddle_core.surgery.parts import Parts
from paddle_core.surgery.quantizing.calibration import Feed
from paddle_core.surgery.quantizing.distances import Expected, class_axis

_FLOATS = (VarType.FP16, VarType.FP32, VarType.FP64)
# Parts of the types of ops that decide, although their results may be floats, or be declared so by an old file.
_SELECTIONS = ("nms", "proposals", "_decod", "arg_m")


class Gauge:
    def __init__(
        self, original: Parts, graph: Graph, weights: Collection[str], feeds: Sequence[Feed], timeout: float | None
    ) -> None:
        self._feeds, self._timeout = feeds, timeout
        self.before_decisions: set[str] = set()  # the weights on which some decision depends
        self._watched = self._find_watched(graph, weights)
        self._expected = [_expectations(results) for results in zip(*self._results(original, feeds), strict=True)]

    def watches_classes(self) -> bool:
        return any(each is not None and each.class_axis is not None for results in self._expected for each in results)

    def error(self, model: Parts, changed: Collection[str], feeds: int | None = None) -> float:
        """The largest error of a watched tensor, over the first so many feeds."""
        errors, norms = [0.0] * len(self._watched), [0.0] * len(self._watched)
        counted = [index for index, upset_by in enumerate(self._watched.values()) if upset_by.isdisjoint(changed)]
        try:
            for feed, results in enumerate(self._results(model, self._feeds[:feeds])):
                for index in counted:
                    if expected := self._expected[index][feed]:
                        errors[index] += expected.squared_error(results[index])
                        norms[index] += expected.norm
        except InvalidArgumentError:  # the float32 model ran, so the changed values are at fault
            return inf
        relative = (sqrt(error / norm) if norm else inf for error, norm in zip(errors, norms, strict=True) if error)
        return max(relative, default=0.0)

    def _results(self, model: Parts, feeds: Sequence[Feed]) -> Iterator[list[Any]]:
        scope = model.scope.snapshot()  # a model may keep state
        for feed in feeds:
            yield Executor().run(model.program, feed, list(self._watched), scope=scope, timeout=self._timeout)

    def _find_watched(self, graph: Graph, weights: Collection[str]) -> dict[str, frozenset[str]]:
        """The outputs and the scores, each with the weights that reach it through a decision."""
        nothing: frozenset[str] = frozenset()
        reached_by = {var: frozenset([graph.names[var]]) for var in graph.constants if graph.names[var] in weights}
        upset_by: dict[int, frozenset[str]] = {}
        watched = list(graph.fetches)
        for node in graph.body.nodes:
            reads = _data_reads(node)
            sources = nothing.union(*(reached_by.get(var, nothing) for var in reads))
            upsetting = nothing.union(*(upset_by.get(var, nothing) for var in reads))
            scores = [var for var in reads if var in reached_by and var not in graph.constants]
            scores = [var for var in scores if _is_float(graph, var)]
            if scores and _decides(graph, node):
                watched += scores
                upsetting = upsetting.union(*map(reached_by.__getitem__, scores))
                self.before_decisions |= upsetting
            for var in node.writes() if sources else ():
                reached_by[var], upset_by[var] = sources, upsetting
        fetchable = (var for var in watched if var in reached_by and graph.final.get(graph.names[var]) == var)
        return {graph.names[var]: upset_by.get(var, nothing) for var in fetchable if _is_float(graph, var)}


def _data_reads(node: Node) -> list[int]:
    """Without the inputs of which only the dims count."""
    slots = node.definition.no_need_buffer if node.definition else ()
    reads = node.reads()
    for var in (var for slot in slots for var in node.inputs.get(slot, ())):
        reads.remove(var)
    return reads


def _is_float(graph: Graph, var: int) -> bool:
    declared = graph.descs[var]
    return declared is not None and graph.is_dense(var) and declared.dtype() in _FLOATS


def _decides(graph: Graph, node: Node) -> bool:
    if node.control is not None:
        return any(_decides(graph, inner) for inner in node.control.body.nodes)
    if not (node.definition and node.definition.outputs and any(_is_float(graph, var) for var in _data_reads(node))):
        return False
    results = node.outputs.get(node.definition.outputs[0].name, []) + node.outputs.get("Indices", [])
    is_discrete = any(graph.is_dense(var) and not _is_float(graph, var) for var in results)
    return is_discrete or any(part in node.type for part in _SELECTIONS)


def _expectations(results: Sequence[Any]) -> list[Expected | None]:
    """A branch that was not taken gives None."""
    axis = class_axis([result for result in results if result is not None])
    return [None if result is None else Expected(result, axis) for result in results]
