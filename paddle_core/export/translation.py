"""Walks a program's graph, and writes each op that its outputs need."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import partial

import numpy as np

from paddle_core.core.desc import ProgramDesc
from paddle_core.core.errors import PaddleCoreError, PreconditionError, UnsupportedError
from paddle_core.core.scope import Scope
from paddle_core.core.vartype import VarType, spec_dtype
from paddle_core.export.builder import Builder
from paddle_core.export.calls import write_op
from paddle_core.export.cleaning import drop_dead
from paddle_core.export.control_flow import Variables, write_control
from paddle_core.export.convolutions import absorb_into_convolutions
from paddle_core.export.operands import infer
from paddle_core.export.structures import empty_sequence, placeholder
from paddle_core.export.tensors import Subgraph, Tensor
from paddle_core.formats.weights import holds, listing
from paddle_core.graph.binding import declared_spec
from paddle_core.graph.expansion import expand_composites
from paddle_core.graph.half_precision import widen_half_precision
from paddle_core.graph.lowering import lower
from paddle_core.graph.needs import Needs
from paddle_core.graph.nodes import Body, Node
from paddle_core.graph.values import Values
from paddle_core.planner.pruning import prune

Shapes = Mapping[str, tuple[int, ...]]


def translate(
    program: ProgramDesc, scope: Scope, feeds: Sequence[str], fetches: Sequence[str], opset: int, shapes: Shapes
) -> Subgraph:
    """`shapes` take the place of some inputs' declared ones. One error lists all that cannot be expressed."""
    graph = _Translation(program, scope, feeds, fetches, opset).run(shapes)
    drop_dead(graph)
    absorb_into_convolutions(graph)
    drop_dead(graph)
    return graph


class _Translation:
    def __init__(
        self, program: ProgramDesc, scope: Scope, feeds: Sequence[str], fetches: Sequence[str], opset: int
    ) -> None:
        self._b, self._scope = Builder(opset), scope
        self._graph = graph = lower(program, feeds, fetches)
        self._refusals: list[str] = []
        self._refused_ops: dict[Node, str] = {}
        expand_composites(graph)
        widen_half_precision(graph)
        self._refuse_state()
        prune(graph, fetches_only=True)
        self._wanted = {*graph.fetches, *(var for node in graph.body.walk() for var in node.own_reads())}

    def run(self, shapes: Shapes) -> Subgraph:
        b, graph = self._b, self._graph
        variables = self._weights()
        inputs = {name: self._input(name, var, shapes) for name, var in graph.feeds.items()}
        variables.update((graph.feeds[name], tensor) for name, tensor in inputs.items())
        self._walk(graph.body, variables)
        b.graph.inputs = list(inputs.values())
        b.graph.outputs = [self._output(var, variables, inputs) for var in graph.fetches]
        if refusals := [*self._refusals, *self._op_refusals()]:
            raise UnsupportedError(
                "nothing was written, since ONNX cannot express all of the model: " + "; ".join(refusals)
            )
        return b.graph

    def _refuse_state(self) -> None:
        """A run of an ONNX model cannot leave anything for the next."""
        graph, values = self._graph, Values(self._graph)
        needs = Needs(values)
        needs.add(map(values.last, graph.fetches))
        needs.add_next_runs()
        read = {value.variable for value in needs.values if value.writer is None} & graph.persistable
        updated = {var for node in needs.nodes for var in node.own_writes()}
        updated.update(var for var in graph.fetches if values.last(var).writer)  # even by an optimiser
        if state := graph.names_of(read & updated):
            self._refusals.append(f"state that lasts from one run to the next: {listing(sorted(state))}")

    def _weights(self) -> Variables:
        graph, weights = self._graph, {}
        written = {var for node in graph.body.nodes for var in node.writes()}
        missing = []
        for var in sorted(graph.persistable & self._wanted - set(graph.feeds.values())):
            name = graph.names[var]
            if not holds(self._scope, name):
                missing += [] if var in written else [name]
            elif self._scope[name].type() != VarType.DENSE_TENSOR:
                self._refusals.append(f"weight {name!r} is not a dense tensor")
            else:
                held = self._scope[name].get_tensor()
                self._refusals += [f"weight {name!r} has a LoD"] * bool(held.lod())
                weights[var] = self._b.constant(held.numpy().view(spec_dtype(held.dtype())))
                weights[var].name = weights[var].name or name
        if missing:
            raise PreconditionError(f"the model cannot be saved while these weights have no value: {listing(missing)}")
        return weights

    def _input(self, name: str, var: int, shapes: Shapes) -> Tensor:
        desc, tensor = self._graph.descs[var], self._declared(var)
        if desc is None or desc.type() not in (VarType.DENSE_TENSOR, VarType.DENSE_TENSOR_ARRAY) or tensor.dims is None:
            self._refusals.append(f"input {name!r} is not declared as a tensor of numbers")
        elif desc.lod_level():
            self._refusals.append(f"input {name!r} has a LoD")
        tensor.dims = shapes.get(name, tensor.dims)
        return tensor

    def _output(self, var: int, variables: Variables, inputs: Mapping[str, Tensor]) -> Tensor:
        tensor, name = self._read(variables, var), self._graph.names[var]
        if tensor.may_be_unset:
            self._refusals.append(f"output {name!r} may be left without a value")
        if inputs.get(name, tensor) is not tensor:
            self._refusals.append(f"output {name!r} has the name of an input, but another value")
        tensor = tensor if tensor.at_any_rank is None else tensor.at_any_rank
        if tensor.dims is None and not tensor.is_sequence:  # ONNX wants a rank for every output
            tensor.dims = (-1,) * len(self._declared(var).dims or ())
        return tensor

    def _declared(self, var: int) -> Tensor:
        spec = declared_spec(self._graph.descs[var])
        if spec is None:
            return Tensor(self._b, np.dtype(np.float32), None)
        dims = tuple(max(dim, -1) for dim in spec.shape)
        return Tensor(self._b, spec.dtype, dims, spec.kind == VarType.DENSE_TENSOR_ARRAY)

    def _read(self, variables: Variables, var: int) -> Tensor:
        if var in variables:
            return variables[var]
        like = self._declared(var)
        return empty_sequence(self._b, like) if like.is_sequence else placeholder(self._b, like)

    def _walk(self, body: Body, variables: Variables) -> None:
        for node in body.nodes:
            self._refused_ops.pop(node, None)  # by an earlier pass over a loop
            try:
                self._write(node, variables)
            except PaddleCoreError as error:
                # After a refusal, shapes are only guessed, and a complaint about them means nothing.
                if isinstance(error, UnsupportedError) or node.problem or not (self._refused_ops or self._refusals):
                    self._refused_ops[node] = str(error) or "it has no ONNX form"
                self._stand_in(node, variables)

    def _write(self, node: Node, variables: Variables) -> None:
        if node.problem is not None:
            raise node.problem
        if node.control is not None:
            write_control(self._b, node, node.control, variables, self._walk)
            return
        if node.definition is not None and not node.definition.raw:
            unset = [var for var in node.own_reads() if var not in variables]
            if names := self._graph.names_of(unset):
                raise PreconditionError(f"nothing computes its input {min(names)!r}")
        results = write_op(self._b, node, partial(self._read, variables), self._wanted)
        for var, tensor in results.items():
            tensor.name = tensor.name or self._graph.names[var]
        variables.update(results)

    def _stand_in(self, node: Node, variables: Variables) -> None:
        """Give a refused op's results a type and a shape, so that the ops after it are checked too."""
        guesses = {var: self._declared(var) for var in node.writes()}
        if node.control is not None:
            with self._b.subgraph():
                self._walk(node.control.body, guesses | variables)
        elif node.definition is not None:
            try:
                specs = infer(node, partial(self._read, variables))
            except PaddleCoreError:
                specs = {}
            for slot in specs:
                for var, spec in zip(node.outputs[slot], specs[slot], strict=True):
                    if spec is not None:
                        guesses[var].dtype, guesses[var].dims = spec.dtype, spec.shape
        variables.update(guesses)

    def _op_refusals(self) -> list[str]:
        alike = defaultdict(list)
        for node, reason in self._refused_ops.items():
            origin = self._graph.ops[node].type()  # a composite op is refused for one of its parts
            part = "" if origin == node.type else f"its part {node.type!r}: "
            alike[origin, part + reason].append(node)
        lines = []
        for (op_type, reason), nodes in sorted(alike.items()):
            names = self._graph.ops[nodes[0]].output_arg_names()
            where = f" that writes {names[0]!r}" if names else ""
            others = f", and {len(nodes) - 1} more" if len(nodes) > 1 else ""
            lines.append(f"op {op_type!r}{where}{others}: {reason}")
        return lines
