"""Lets every built-in op take float16 and bfloat16, by computing in float32.

An op that has no kernel for half precision reads float32 copies of its inputs, and its results are rounded back. The
ops after it read the unrounded results, so a whole network stays in float32 between its ends and fuses as usual.
"""

from collections.abc import Callable, Mapping
from typing import Any

from paddle_core.core.op_values import TensorSpec
from paddle_core.core.registry import Composite, OpDef
from paddle_core.core.vartype import VarType, element_type, spec_dtype
from paddle_core.graph.nodes import Body, Graph, Node

_HALF = (VarType.FP16, VarType.BF16)
_DTYPE_ATTRS = ("dtype", "out_dtype")

ShapeRule = Callable[[list[list[TensorSpec]], dict[str, Any]], list[list[TensorSpec | None]]]


def _may_widen(definition: OpDef) -> bool:
    is_plain = definition.builtin and not (definition.exact_dtype or definition.updates)
    return is_plain and definition.kernel is not None and not isinstance(definition.kernel, Composite)


def _asked_for(attrs: Mapping[str, Any]) -> list[VarType]:
    """The type of the results, if an attribute names one of those that matter here."""
    return [VarType(attrs[name]) for name in _DTYPE_ATTRS if attrs.get(name) in (*_HALF, VarType.FP32)]


def _must_widen(definition: OpDef, halves: list[VarType], attrs: Mapping[str, Any]) -> bool:
    """`halves` are the types of its inputs in half precision. Random numbers are only drawn in float32 or float64."""
    if not definition.pure and any(dtype in _HALF for dtype in _asked_for(attrs)):
        return True
    return definition.dtypes is not None and not definition.dtypes.issuperset(halves)


def _widened_attrs(attrs: Mapping[str, Any]) -> dict[str, Any]:
    return {name: VarType.FP32 if name in _DTYPE_ATTRS and value in _HALF else value for name, value in attrs.items()}


def infer_widened(
    definition: OpDef, inputs: list[list[TensorSpec]], attrs: dict[str, Any], rule: ShapeRule
) -> list[list[TensorSpec | None]]:
    """What `rule` says of an op's outputs, given that the op may be widened."""
    half, single = [spec_dtype(dtype) for dtype in _HALF], spec_dtype(VarType.FP32)
    halves = [element_type(spec.dtype) for specs in inputs for spec in specs if spec.dtype in half]
    if not (_may_widen(definition) and _must_widen(definition, halves, attrs)):
        return rule(inputs, attrs)
    wide = [[TensorSpec(spec.shape, single) if spec.dtype in half else spec for spec in specs] for specs in inputs]
    narrow = spec_dtype([*_asked_for(attrs), *halves][0])
    return [
        [TensorSpec(spec.shape, narrow) if spec is not None and spec.dtype == single else spec for spec in specs]
        for specs in rule(wide, _widened_attrs(attrs))
    ]


def widen_half_precision(graph: Graph) -> None:
    """Call it after `expand_composites`. It goes by declared dtypes."""
    descs = enumerate(graph.descs)
    halves = {var: desc.dtype() for var, desc in descs if desc and _is_dense(graph, var) and desc.dtype() in _HALF}
    if halves:
        # The gradient of a loop makes variables of its own, which are named after declared ones.
        by_name = {graph.names[var]: dtype for var, dtype in halves.items()}
        undeclared = (var for var, desc in enumerate(graph.descs) if desc is None)
        halves.update({var: by_name[graph.names[var]] for var in undeclared if graph.names[var] in by_name})
        for body in graph.bodies():
            _Widening(graph, body, halves).run()


def _is_dense(graph: Graph, var: int) -> bool:
    desc = graph.descs[var]
    return desc is None or desc.type() == VarType.DENSE_TENSOR


class _Widening:
    def __init__(self, graph: Graph, body: Body, halves: dict[int, VarType]) -> None:
        self._graph, self._body = graph, body
        self._halves = halves  # the variables that hold half precision, and which
        self._wide: dict[int, int] = {}  # a variable's present value in float32
        self._unrounded: set[int] = set()  # those of these that an op computed, rather than a cast
        self._nodes: list[Node] = []
        self._roundings: set[Node] = set()

    def run(self) -> None:
        for node in self._body.nodes:
            if self._is_widened(node):
                self._widen(node)
            else:
                self._keep(node)
        read = {var for node in self._nodes for var in node.reads()} | self._graph.observed
        unread = {
            node for node in self._roundings if (var := node.output("Out")) in self._body.locals and var not in read
        }
        self._body.nodes = [node for node in self._nodes if node not in unread]

    def _half_inputs(self, node: Node) -> list[int]:
        return [var for variables in node.inputs.values() for var in variables if var in self._halves]

    def _is_widened(self, node: Node) -> bool:
        inputs, definition = self._half_inputs(node), node.definition
        if definition is None or not _may_widen(definition):
            return False
        if not all(_is_dense(self._graph, var) for var in (*node.reads(), *node.writes())):
            return False
        if _must_widen(definition, [self._halves[var] for var in inputs], node.attrs):
            return True
        if definition.raw and not self._wide.keys() >= set(inputs):
            return False  # another input may be unset, as that of a branch which did not run, and cannot be cast
        return any(self._wide.get(var) in self._unrounded for var in inputs)

    def _keep(self, node: Node) -> None:
        self._nodes.append(node)
        inputs = self._half_inputs(node)
        for var in node.writes():
            self._wide.pop(var, None)
            if node.control is None:
                self._inherit(node, var, inputs)

    def _inherit(self, node: Node, var: int, sources: list[int]) -> None:
        """The parts of a composite op pass values on in variables that no program declares."""
        asks_for_type = any(node.attrs.get(name, -1) != -1 for name in _DTYPE_ATTRS)
        if sources and not (self._graph.names[var] or asks_for_type):
            self._halves[var] = self._halves[sources[0]]

    def _widen(self, node: Node) -> None:
        sources = self._half_inputs(node)
        node.attrs = _widened_attrs(node.attrs)
        node.inputs = {slot: [self._read(node, slot, var) for var in given] for slot, given in node.inputs.items()}
        self._nodes.append(node)
        for slot, variables in node.outputs.items():
            for position, var in enumerate(variables):
                self._inherit(node, var, sources)
                if var in self._halves and slot != "XShape":  # which has dims, but no data to round
                    wide = variables[position] = self._wide[var] = self._new_variable(var)
                    self._unrounded.add(wide)
                    self._roundings.add(self._append("cast", node, wide, var, out_dtype=self._halves[var]))

    def _read(self, node: Node, slot: str, var: int) -> int:
        if var not in self._halves or var in self._wide:
            return self._wide.get(var, var)
        if node.definition is not None and slot in node.definition.no_need_buffer:  # its data may be gone
            stand_in = self._new_variable(var)
            self._append("fill_any_like", node, var, stand_in, dtype=VarType.FP32)
            return stand_in
        self._wide[var] = self._new_variable(var)
        self._append("cast", node, var, self._wide[var], out_dtype=VarType.FP32)
        return self._wide[var]

    def _new_variable(self, like: int) -> int:
        """It shares the declaration, whose dims guide the fusions."""
        var = self._graph.new_variable(self._graph.names[like], self._graph.descs[like])
        self._body.locals.add(var)
        return var

    def _append(self, op_type: str, origin: Node, source: int, target: int, **attrs: VarType) -> Node:
        node = self._graph.new_node(op_type, origin, {"X": [source]}, {"Out": [target]}, attrs)
        self._nodes.append(node)
        return node
