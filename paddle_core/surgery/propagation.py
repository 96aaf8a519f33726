"""Carries the inputs' shapes through a program, and the values of the small tensors that hold shapes."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from math import prod
from typing import NamedTuple

import numpy as np

from paddle_core.core.desc import OpDesc, ProgramDesc, VarDesc
from paddle_core.core.errors import InvalidArgumentError, OutOfRangeError, PaddleCoreError
from paddle_core.core.op_values import Array, TensorSpec
from paddle_core.core.registry import find_op
from paddle_core.core.scope import Scope
from paddle_core.core.vartype import VarType, spec_dtype
from paddle_core.formats.weights import holds
from paddle_core.graph.binding import declared_spec
from paddle_core.graph.lowering import INTERFACE_OPS, graph_of
from paddle_core.graph.nodes import Body, Control, Graph, Node
from paddle_core.graph.shapes import infer_outputs
from paddle_core.surgery.evaluation import Partial, evaluate

_MOST_ELEMENTS = 64  # of a tensor whose value is followed
_MOST_ROUNDS = 4


class Operands(NamedTuple):
    """What is known of an op's inputs, by name."""

    graph: Graph
    specs: Mapping[str, TensorSpec]
    values: Mapping[str, Partial]

    def spec(self, node: Node, slot: str) -> TensorSpec | None:
        return self.specs.get(self.graph.names[node.inputs[slot][0]])

    def attr(self, node: Node, name: str) -> list[int | None] | None:
        """A list of integers, be it stored or given by tensors, with None for each unknown element."""
        if name not in node.attr_inputs:
            return list(node.attrs[name])
        items: list[int | None] = []
        for variable in (self.graph.names[var] for var in node.attr_inputs[name]):
            if variable in self.values:
                data, known = (array.ravel().tolist() for array in self.values[variable])
                items += [int(item) if is_known else None for item, is_known in zip(data, known, strict=True)]
            elif variable in self.specs and _is_small(self.specs[variable]):
                items += [None] * prod(self.specs[variable].shape)
            else:
                return None
        return items


class Propagation:
    """`specs` describes each variable's last value.

    shapes: for some inputs, in place of the declared ones.
    before_op: may edit an op's attributes before its shapes are worked out.
    """

    def __init__(
        self,
        program: ProgramDesc,
        scope: Scope,
        shapes: Mapping[VarDesc, Sequence[int]] | None = None,
        before_op: Callable[[Node, Operands], None] | None = None,
    ) -> None:
        self.scope = scope
        self.specs: dict[VarDesc, TensorSpec] = {}
        self.values: dict[VarDesc, Partial] = {}
        self.guessed: set[VarDesc] = set()  # their rank rests on a declaration, which may be wrong
        self.unranked: set[VarDesc] = set()  # their rank may change with the free dims
        # Of the first op of block 0 that cannot take its shapes; and of the first in it or in a loop.
        self.refusal: PaddleCoreError | None = None
        self.refusal_if_loops_run: PaddleCoreError | None = None
        self._graph = graph_of(program)
        self._before_op = before_op
        self._branch_depth = 0
        graph = self._graph
        self._state = self._declarations(graph.persistable.intersection(v for n in graph.ops for v in n.own_writes()))
        first = {var: spec for var in self._state if (spec := self._spec(var)) is not None}
        for var, dims in (shapes or {}).items():
            if (spec := declared_spec(var)) is not None:
                first[var] = spec._replace(shape=tuple(dims))
        # Each run starts from the state that the last one left, so state keeps only the dims that never change.
        for _ in range(_MOST_ROUNDS):
            self.specs, self.values = dict(first), {}
            self._walk(graph.body)
            kept = {var: _common(first[var], self.specs[var]) for var in self._state if var in first}
            if all(spec.shape == first[var].shape for var, spec in kept.items()):
                break
            first |= kept

    def _walk(self, body: Body) -> None:
        for node in body.nodes:
            if node.control is not None:
                self._visit_owner(node, node.control)
            elif node.type not in INTERFACE_OPS:
                self._visit(node, self._graph.ops[node])

    def _declarations(self, variables: Iterable[int]) -> list[VarDesc]:
        return [desc for var in variables if (desc := self._graph.descs[var]) is not None]

    def _visit_owner(self, node: Node, control: Control) -> None:
        """The block may run any number of times, so what it writes keeps only the dims that never change."""
        written = self._declarations(control.body.carried)
        for var in self._declarations([*node.own_writes(), *(each.inner for each in control.incoming)]):
            self._guess(var)
        for _ in range(_MOST_ROUNDS):
            before = {var: spec for var in written if (spec := self._first_spec(var)) is not None}
            self._forget_values(written)
            self._branch_depth += not control.repeats
            self._walk(control.body)
            self._branch_depth -= not control.repeats
            self._forget_values(written)
            self.specs.update({var: _common(spec, self.specs.get(var, spec)) for var, spec in before.items()})
            if all(self.specs[var].shape == spec.shape for var, spec in before.items()):
                return
        for var in [*written, *self._declarations(control.body.locals)]:
            self._guess(var)

    def _first_spec(self, var: VarDesc) -> TensorSpec | None:
        """An input or a weight has a shape before any op writes it."""
        return self._spec(var) if var.persistable() or var.name() in self._graph.inputs else self.specs.get(var)

    def _forget_values(self, variables: list[VarDesc]) -> None:
        for var in variables:
            self.values.pop(var, None)

    def _visit(self, node: Node, op: OpDesc) -> None:
        inputs, outputs = self._by_name([*node.own_reads(), *node.mentions]), self._by_name(node.own_writes())
        specs = {name: spec for name, var in inputs.items() if (spec := self._spec(var)) is not None}
        values = {name: value for name, var in inputs.items() if (value := self._value(var)) is not None}
        if self._before_op is not None:
            self._before_op(node, Operands(self._graph, specs, values))
        if _may_change_rank(op, specs) or not self.unranked.isdisjoint(inputs.values()):
            self.unranked.update(outputs.values())
        is_guess = any(var in self.guessed or var in self.unranked for var in inputs.values())
        try:
            inferred = infer_outputs(op, _with_values(op, specs, values).get)
        except (InvalidArgumentError, OutOfRangeError) as error:
            if not (is_guess or node.problem or self._branch_depth):
                self.refusal_if_loops_run = self.refusal_if_loops_run or error.with_traceback(None)
                self.refusal = self.refusal or (error if node.block == 0 else None)
            inferred = {}
        except PaddleCoreError:
            inferred = {}
        small = [name for name, spec in inferred.items() if _is_small(spec)]
        results = evaluate(op, specs, values, small) if small else {}
        for name, var in outputs.items():
            self.values.pop(var, None)
            if name in inferred and inferred[name].kind == var.type() == VarType.DENSE_TENSOR:
                self.specs[var] = inferred[name]._replace(value=None)
                (self.guessed.add if is_guess else self.guessed.discard)(var)
                if name in results:
                    self.values[var] = results[name]
            elif name in inferred and inferred[name].kind == var.type() == VarType.DENSE_TENSOR_ARRAY and not is_guess:
                self.specs[var] = _common(self.specs.get(var, inferred[name]), inferred[name])  # of all its slots
            elif not var.persistable():
                self._guess(var)

    def _by_name(self, variables: Iterable[int]) -> dict[str, VarDesc]:
        return {desc.name(): desc for desc in self._declarations(variables)}

    def _guess(self, var: VarDesc) -> None:
        self.guessed.add(var)
        self.values.pop(var, None)
        if (spec := declared_spec(var)) is not None:
            self.specs[var] = spec._replace(shape=(-1,) * len(spec.shape))

    def _weight(self, var: VarDesc) -> Array | None:
        if var in self.specs or not var.persistable() or not holds(self.scope, var.name()):
            return None
        held = self.scope[var.name()]
        return held.get_tensor().numpy() if held.type() == VarType.DENSE_TENSOR else None

    def _spec(self, var: VarDesc) -> TensorSpec | None:
        weight = self._weight(var)
        if weight is None:
            return self.specs.get(var) or declared_spec(var)
        return TensorSpec(weight.shape, spec_dtype(self.scope[var.name()].get_tensor().dtype()))

    def _value(self, var: VarDesc) -> Partial | None:
        weight = self._weight(var)
        if weight is None or weight.size > _MOST_ELEMENTS:
            return self.values.get(var)
        return Partial(weight, np.ones(weight.shape, bool))


def _may_change_rank(op: OpDesc, specs: Mapping[str, TensorSpec]) -> bool:
    """A squeeze drops an axis only if its size turns out to be 1."""
    source = specs.get("".join(op.inputs().get("X", ()))) if op.type() in ("squeeze", "squeeze2") else None
    if source is None:
        return False
    axes, rank = op._attrs_in(["axes"]).get("axes"), len(source.shape)
    free = {spelling for axis, dim in enumerate(source.shape) if dim < 0 for spelling in (axis, axis - rank)}
    return not free.isdisjoint(axes) if axes and isinstance(axes, list) else bool(free)


def _is_small(spec: TensorSpec) -> bool:
    return spec.kind == VarType.DENSE_TENSOR and min(spec.shape, default=1) > 0 and prod(spec.shape) <= _MOST_ELEMENTS


def _with_values(op: OpDesc, specs: Mapping[str, TensorSpec], values: Mapping[str, Partial]) -> dict[str, TensorSpec]:
    """A shape rule takes a partly known value only as an attribute, with None for each unknown element."""
    definition = find_op(op.type())
    data = {name for slot in definition.inputs for name in op.inputs().get(slot.name, ())} if definition else set()
    result = dict(specs)
    for name, value in values.items():
        if value.known.all():
            result[name] = specs[name]._replace(value=value.data)
        elif name not in data:
            result[name] = specs[name]._replace(value=np.where(value.known, value.data.astype(object), np.array(None)))
    return result


def _common(first: TensorSpec, second: TensorSpec) -> TensorSpec:
    if len(first.shape) != len(second.shape):
        return second._replace(shape=(-1,) * len(second.shape))
    return second._replace(shape=tuple(a if a == b else -1 for a, b in zip(first.shape, second.shape, strict=True)))
