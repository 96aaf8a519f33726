"""Keeps each quantised activation in bytes.

Afterwards every reader of such a tensor has an `int8.dequantize` of its own just before it, and every `int8.quantize`
directly follows what computes its input. So each can be fused with its neighbour, whatever else reads the tensor.
"""

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from paddle_core.core.vartype import VarType
from paddle_core.graph.dataflow import Dataflow
from paddle_core.graph.nodes import Node
from paddle_core.ops.fused.post_ops import SIGNED, UNSIGNED
from paddle_core.ops.quantization.grids import Grid
from paddle_core.planner.rewrites.int8 import forms
from paddle_core.planner.rewrites.int8.editing import Editor, needed, rename

_TYPE_BOUNDS = {VarType.INT8: SIGNED, VarType.UINT8: UNSIGNED, VarType.FP32: forms.UNBOUNDED}


class _Levels(NamedTuple):
    bytes: int  # the variable
    bounds: forms.Bounds


def hold_in_bytes(editor: Editor) -> set[int]:
    """Returns the grids that have no bounds, by which only a lone `int8.quantize` can quantise."""
    graph = editor.graph
    flow = Dataflow(graph, graph.body)
    bounds = _fuse_quantizers(editor, flow)
    graph.body.nodes = _Dequantizing(editor, flow, bounds).nodes()
    unbounded = {node.inputs["OutGrid"][0] for node, own in bounds.items() if own == forms.UNBOUNDED}
    if any(node.type == "concat" for node in graph.body.nodes):
        _quantize_before_concats(editor, unbounded)
    _hoist_quantizers(editor)
    return unbounded


def _fuse_quantizers(editor: Editor, flow: Dataflow) -> dict[Node, forms.Bounds]:
    bounds = {}
    for node in flow.nodes():
        if (found := forms.quantizer_at(editor, flow, node)) and flow.producer(found.result) is node:
            inputs = {"X": [found.source], "OutGrid": [found.grid]}
            fused = flow.graph.new_node("int8.quantize", node, inputs, {"Levels": [found.result]})
            if found.result not in (found.source, *flow.graph.stored) and flow.fuse(found.nodes, fused):
                bounds[fused] = found.bounds
    return bounds


class _Dequantizing:
    """Moves each quantiser's result to a variable of bytes, from which whatever held it, or its values, is restored."""

    def __init__(self, editor: Editor, flow: Dataflow, bounds: dict[Node, forms.Bounds]) -> None:
        self._editor, self._flow, self._bounds = editor, flow, bounds
        self._levels: dict[int, _Levels] = {}  # by the variables that hold them, as any type
        self._restorers: dict[int, Node] = {}  # by the float32 variable that each writes
        self._dispensable: set[Node] = set()

    def nodes(self) -> list[Node]:
        nodes = [new for node in self._flow.nodes() for new in self._replace(node)]
        return needed(nodes, self._flow.graph.observed, self._dispensable)

    def _replace(self, node: Node) -> Iterator[Node]:
        source = node.input("X")
        held = self._levels.get(source) if source is not None and self._writes_anew(node) else None
        if node in self._bounds:
            result = node.output("Levels")
            if held is None or self._bounds[node] != forms.UNBOUNDED:  # else it would round whole numbers
                held = _Levels(self._editor.variable_like(result), self._bounds[node])
                rename(node, {result: held.bytes})
                yield from self._with_own_restorers(node)
            self._levels[result] = held
            yield self._restorer(node, held, result)
        elif held and (dtype := self._copied_as(node, held)):
            self._levels[node.output("Out")] = held
            self._dispensable.add(node)
            yield self._restorer(node, held, node.output("Out")) if dtype == VarType.FP32 else node
        elif held and (grid := self._restoring_grid(node)) is not None:
            yield self._restorer(node, held, node.writes()[0], grid)
        else:
            yield from self._with_own_restorers(node)

    def _writes_anew(self, node: Node) -> bool:
        graph = self._flow.graph
        return all(self._flow.producer(var) is node and var not in graph.persistable for var in node.writes())

    def _copied_as(self, node: Node, held: _Levels) -> VarType | None:
        """The type in which this node passes the levels on unchanged."""
        if node.type == "assign":
            return VarType.FP32 if node.input("X") in self._restorers else None
        dtype = (
            VarType(node.attrs["out_dtype"])
            if node.type == "cast" and node.attrs["out_dtype"] in _TYPE_BOUNDS
            else None
        )
        return dtype if dtype and forms.is_within(held.bounds, _TYPE_BOUNDS[dtype]) else None

    def _restoring_grid(self, node: Node) -> int | None:
        is_float32 = node.input("X") in self._restorers and forms.is_float32(self._flow.graph, node.writes()[0])
        return forms.restoring_grid(self._editor, node) if is_float32 else None

    def _restorer(self, origin: Node, held: _Levels, result: int, grid: int | None = None) -> Node:
        """With a grid, it stands for `origin`. Without, it gives the levels themselves."""
        editor = self._editor
        if grid is None:
            grid, originals = forms.fixed_grid(editor, origin, Grid()), [editor.to_float32(origin, held.bytes, result)]
        else:
            floats = editor.variable_like(result)
            rename(origin, {origin.inputs["X"][0]: floats})
            originals = [editor.to_float32(origin, held.bytes, floats), origin]
        node = editor.graph.new_node(
            "int8.dequantize", origin, {"X": [held.bytes], "Grid": [grid]}, {"Values": [result]}
        )
        node.stand_for(originals)
        self._restorers[result] = node
        self._dispensable.add(node)
        return node

    def _with_own_restorers(self, node: Node) -> Iterator[Node]:
        for var in dict.fromkeys(node.own_reads()) if node.control is None else ():
            if var in self._restorers:
                own = self._editor.copy(self._restorers[var], {})
                rename(node, {var: own.output("Values")})
                yield own
        yield node


def _quantize_before_concats(editor: Editor, unbounded: set[int]) -> None:
    graph = editor.graph
    flow = Dataflow(graph, graph.body)
    quantizers = {  # by their inputs
        source: node
        for node in flow.nodes("int8.quantize")
        if flow.sole_reader(source := node.inputs["X"][0]) and node.input("OutGrid") not in unbounded
    }
    nodes: list[Node] = []  # from the last, so that a concat of concats is met first
    replaced = set()
    for node in reversed(graph.body.nodes):
        quantizer = quantizers.get(node.output("Out")) if node.type == "concat" and not node.attr_inputs else None
        if quantizer is None or any(forms.has_lod(graph, var) for var in node.inputs["X"]):
            nodes.append(node)
            continue
        parts = [editor.copy(quantizer, {node.output("Out"): var}) for var in node.inputs["X"]]
        quantizers.update(
            (var, part)
            for var, part in zip(node.inputs["X"], parts, strict=True)
            if flow.sole_reader(var) and node.inputs["X"].count(var) == 1
        )
        nodes += [_concat_of_levels(editor, node, parts, quantizer.output("Levels")), *parts]
        replaced.add(quantizer)
    graph.body.nodes = [node for node in reversed(nodes) if node not in replaced]


def _concat_of_levels(editor: Editor, concat: Node, parts: list[Node], result: int) -> Node:
    levels = [part.output("Levels") for part in parts]
    floats = [editor.variable_like(var) for var in levels]
    node = editor.graph.new_node("int8.concat", concat, {"X": levels}, {"Out": [result]}, concat.attrs)
    casts = [editor.to_float32(concat, *pair) for pair in zip(levels, floats, strict=True)]
    node.stand_for([*casts, editor.graph.new_node("concat", concat, {"X": floats}, {"Out": [result]}, concat.attrs)])
    return node


def _hoist_quantizers(editor: Editor) -> None:
    body = editor.graph.body
    writers: dict[int, Node] = {}  # the latest
    followers: defaultdict[Node, list[Node]] = defaultdict(list)
    others: list[Node] = []
    for node in body.nodes:
        writer = writers.get(node.inputs["X"][0]) if node.type == "int8.quantize" else None
        (others if writer is None else followers[writer]).append(node)
        writers.update(dict.fromkeys(node.writes(), node))
    body.nodes = [each for node in others for each in (node, *followers[node])]
