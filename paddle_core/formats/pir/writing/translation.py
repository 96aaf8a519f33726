"""Walks a program's graph, and writes each op that a run needs."""

from collections import Counter

from paddle_core.core.desc import OpDesc, ProgramDesc
from paddle_core.core.errors import PaddleCoreError, PreconditionError, UnsupportedError
from paddle_core.core.scope import Scope
from paddle_core.core.vartype import VarType
from paddle_core.formats.pir.document import CHECKS_FEED, PARAMETER
from paddle_core.formats.pir.records import BOOL, DTYPE, INT, INT_ARRAY, STR
from paddle_core.formats.pir.writing import rewrites  # noqa: F401  (it fills the emitter's table)
from paddle_core.formats.pir.writing.control_flow import Variables, write_control
from paddle_core.formats.pir.writing.emitter import PirEmitter, refuse_if
from paddle_core.formats.pir.writing.encoding import ANYWHERE, attributes
from paddle_core.formats.pir.writing.operations import Computed, Operation
from paddle_core.formats.pir.writing.predictor import protect
from paddle_core.formats.pir.writing.preparation import prepare
from paddle_core.formats.pir.writing.program import Block, Op, Tensor
from paddle_core.formats.weights import holds, stored_variables
from paddle_core.graph.binding import declared_spec
from paddle_core.graph.lowering import lower
from paddle_core.graph.nodes import Body, Node
from paddle_core.ops.control.names import CONDITION
from paddle_core.planner.pruning import prune

_INTERFACE_ATTRS = {"name": STR, "shape": INT_ARRAY, "dtype": DTYPE, "col": INT, CHECKS_FEED: BOOL}


def translate(program: ProgramDesc, scope: Scope) -> Block:
    """Edits `program`. One error lists all that cannot be expressed."""
    if not program.get_fetch_target_names():
        raise PreconditionError("a model without outputs cannot be saved as JSON")
    prepare(program)
    return _Translation(program, scope).run()


class _Translation:
    def __init__(self, program: ProgramDesc, scope: Scope) -> None:
        self._stored, self._scope, self._emit = stored_variables(program), scope, PirEmitter()
        self._graph = graph = lower(program, program.get_feed_target_names(), program.get_fetch_target_names())
        prune(graph, fetches_only=False)
        read = (var for node in graph.body.walk() for var in node.own_reads())
        self._wanted = {var for var in (*graph.fetches, *read) if graph.names[var]}
        self._named: dict[Tensor, str] = {}
        self._refusals: list[str] = []
        self._refused_ops: dict[Node, str] = {}

    def run(self) -> Block:
        graph, main = self._graph, self._emit.block
        weights = {name: self._parameter(name) for name in self._stored if name not in graph.feeds}
        inputs = {name: self._input(name, var) for name, var in graph.feeds.items()}
        stored = {var: weights[graph.names[var]] for var in graph.persistable if graph.names[var] in weights}
        variables = stored | {graph.feeds[name]: x for name, x in inputs.items()}
        self._named.update((x, name) for name, x in (weights | inputs).items())
        self._walk(graph.body, variables)
        outputs = {var: self._output(var, variables, inputs) for var in dict.fromkeys(graph.fetches)}
        self._write_back(stored, variables)
        for column, var in enumerate(graph.fetches):
            attrs = attributes(_INTERFACE_ATTRS, {"name": graph.names[var], "col": column})
            main.ops.append(Op("pd_op.fetch", [outputs[var]], [outputs[var].like()], attrs, has_effect=True))
        if refusals := [*self._refusals, *self._op_refusals()]:
            raise UnsupportedError(
                "nothing was written, since Paddle 3.3's JSON cannot express all of the model: " + "; ".join(refusals)
            )
        main.drop_dead(set())
        protect(main)
        return main

    def _parameter(self, name: str) -> Tensor:
        """Its type is that of its value, since quantisers leave declarations as they were."""
        desc = self._stored[name]
        spec = declared_spec(desc)
        result = Tensor(VarType.FP32, ()) if spec is None else Tensor.of(spec)
        if desc.type() != VarType.DENSE_TENSOR:
            self._refusals.append(f"weight {name!r} is not a dense tensor")
        elif holds(self._scope, name):
            held = self._scope[name].get_tensor()
            result = Tensor(held.dtype(), tuple(held.shape()))
        self._emit.block.ops.append(Op(PARAMETER, [], [result], {"name": name}, has_effect=True))
        return result

    def _input(self, name: str, var: int) -> Tensor:
        desc, result = self._graph.descs[var], self._declared(var)
        if desc is None or desc.type() != VarType.DENSE_TENSOR:
            self._refusals.append(f"input {name!r} is not declared as a dense tensor")
            return result
        if desc.lod_level():
            self._refusals.append(f"input {name!r} has a LoD")
        unchecked = {} if desc.need_check_feed() else {CHECKS_FEED: False}
        attrs = attributes(_INTERFACE_ATTRS, {"name": name, "shape": result.shape, "dtype": result.dtype, **unchecked})
        self._emit.block.ops.append(Op("pd_op.data", [], [result], attrs | {"place": ANYWHERE}, has_effect=True))
        return result

    def _output(self, var: int, variables: Variables, inputs: dict[str, Tensor]) -> Tensor:
        """Paddle knows a value by one name only, so one that has a name already is copied."""
        name, result = self._graph.names[var], variables.get(var)
        if result is None or result.is_array or result.is_unset:
            problem = "is a tensor array" if result and result.is_array else "may be left without a value"
            self._refusals.append(f"output {name!r} {problem}")
            return self._declared(var)
        if inputs.get(name, result) is not result:
            self._refusals.append(f"output {name!r} has the name of an input, but another value")
        elif name in inputs:
            self._refusals.append(f"output {name!r} is an input too, and Paddle's predictor takes a name only once")
        if result in self._named and self._named[result] != name:
            result = self._emit.copy(result)
        self._named[result] = name
        return result

    def _write_back(self, stored: Variables, variables: Variables) -> None:
        """State that the next run reads goes back into its parameter."""
        emit, read = self._emit, self._emit.block.reads()
        news = {old: variables[var] for var, old in sorted(stored.items()) if old in read and variables[var] is not old}
        copies = {old: emit.copy(new) if new in news else new for old, new in news.items()}
        for old, new in copies.items():
            emit.call("assign_out_", [new, old], old)

    def _declared(self, var: int) -> Tensor:
        spec = declared_spec(self._graph.descs[var])
        return Tensor(VarType.FP32, ()) if spec is None else Tensor.of(spec)

    def _walk(self, body: Body, variables: Variables) -> None:
        for node in body.nodes:
            self._refused_ops.pop(node, None)  # by an earlier pass over a loop
            for var in sorted({*node.reads(), *(node.control.body.carried if node.control else ())} - variables.keys()):
                if (like := self._declared(var)).is_array:
                    variables[var] = self._emit.placeholder(like)
            try:
                self._write(node, variables)
            except (PaddleCoreError, ArithmeticError, IndexError, ValueError) as error:  # the latter, from a damaged op
                self._refused_ops[node] = str(error) or "it is not supported"
                variables.update((var, self._declared(var)) for var in node.writes())

    def _write(self, node: Node, variables: Variables) -> None:
        if node.problem is not None:
            raise node.problem
        if node.control is not None:
            write_control(self._emit, node.control, node.inputs.get(CONDITION, []), variables, self._walk)
            return
        definition = node.definition
        assert definition is not None
        refuse_if(not definition.builtin, "it is a custom op")

        def read(var: int) -> Tensor:
            if var not in variables and not definition.raw:
                raise PreconditionError(f"nothing computes its input {self._graph.names[var]!r}")
            return variables.get(var) or self._emit.placeholder(self._declared(var))

        self._emit.previous = {slot: read(node.output(slot)) for slot in definition.updates if node.outputs[slot]}
        op = Operation(
            definition,
            {slot: list(map(read, given)) for slot, given in node.inputs.items()},
            node.attrs | {name: Computed(map(read, given)) for name, given in node.attr_inputs.items()},
            {slot: [declared_spec(self._graph.descs[var]) for var in given] for slot, given in node.outputs.items()},
            frozenset(slot for slot, given in node.outputs.items() if not self._wanted.isdisjoint(given)),
            _other_attrs(self._graph.ops[node], node),
        )
        for slot, results in self._emit.write(op).items():
            for var, result in zip(node.outputs[slot], results, strict=True):
                refuse_if(result is None and var in self._wanted, f"Paddle 3.3's form of it lacks the output {slot!r}")
                if result is not None:
                    variables[var] = result

    def _op_refusals(self) -> list[str]:
        alike = Counter((node.type, reason) for node, reason in self._refused_ops.items())
        return [
            f"op {op_type!r}{f' ({count} times)' * (count > 1)}: {reason}"
            for (op_type, reason), count in sorted(alike.items())
        ]


def _other_attrs(op: OpDesc, node: Node) -> dict[str, object]:
    return op._attrs_in([name for name in op.attr_names() if name not in node.attrs and name != "op_callstack"])
