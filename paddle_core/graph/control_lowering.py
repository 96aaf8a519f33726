"""Lowers loops, conditionals and their gradients.

A gradient op becomes a replay of its forward op's step scopes. Everything else that it must do
(start from zeros, carry a gradient from step to step, sum one over the steps) becomes ordinary
nodes before, inside and after the replay, so the liveness analysis needs no rules for it.
"""

from collections.abc import Callable, Collection
from typing import NamedTuple

from paddle_core.core.desc import BlockDesc, OpDesc, ProgramDesc
from paddle_core.core.errors import InvalidArgumentError
from paddle_core.core.registry import EMPTY_NAME, GRAD_SUFFIX
from paddle_core.core.vartype import VarType
from paddle_core.graph import pairing
from paddle_core.graph.namespace import Namespace
from paddle_core.graph.nodes import Body, Control, ControlKind, Graph, Node
from paddle_core.ops.control.names import CONDITION, ORIGINAL_OUTPUT_GRAD, OUTPUTS_GRAD


class _Forward(NamedTuple):
    type: str
    control: Control
    names: Namespace


class ControlLowering:
    def __init__(
        self,
        program: ProgramDesc,
        graph: Graph,
        lower_block: Callable[[BlockDesc, Namespace], None],
        fetches: Collection[str],
    ) -> None:
        self._program = program
        self._graph = graph
        self._lower_block = lower_block
        self._fetches = fetches
        self._forwards: dict[str | None, _Forward] = {}  # by the name of their step scopes

    def lower(self, op: OpDesc, node: Node, names: Namespace) -> None:
        if node.type in pairing.BY_GRADIENT:
            self._lower_gradient(op, node, names)
        else:
            self._lower_forward(op, node, names)

    def _lower_forward(self, op: OpDesc, node: Node, names: Namespace) -> None:
        if node.type == pairing.LOOP.forward:
            kind, slot = ControlKind.LOOP, CONDITION
        elif op._attrs_in(("is_scalar_condition",)).get("is_scalar_condition"):
            kind, slot = ControlKind.BRANCH, "Cond"
        else:
            kind, slot = ControlKind.BRANCH_IF_NONEMPTY, "Input"
        conditions = op.inputs().get(slot, [])
        if kind != ControlKind.BRANCH_IF_NONEMPTY and len(conditions) != 1:
            raise InvalidArgumentError(f"input {slot!r} takes one variable, not {len(conditions)}")
        node.inputs[CONDITION] = [names.read(name) for name in conditions]

        block = pairing.sub_block(self._program, op)
        inner = Namespace(self._graph, Body(), [block], names)
        self._lower_block(block, inner)
        inner.body.close()
        control = node.control = Control(kind, inner.body)

        scopes = pairing.scopes_name(op) if node.type in pairing.BY_FORWARD else None
        node.outputs["Steps"] = [names.temporary() if scopes is None else names.declare(scopes)]
        if scopes is not None:
            self._forwards[scopes] = _Forward(node.type, control, inner)
            if scopes in self._fetches:
                self._keep_everything(control, inner)
        names.body.nodes.append(node)

    def _keep_everything(self, control: Control, names: Namespace) -> None:
        """Whoever fetches the step scopes wants to look into them."""
        changed = [var for var in names.outer.values() if var in control.body.outer_writes and self._is_tensor(var)]
        kept = [*names.own.values(), *changed]
        control.saved = {var: position for position, var in enumerate(kept)}
        control.saved_data.update(kept)
        if control.kind == ControlKind.LOOP:
            control.at_start.update(changed)
        self._graph.observed.update(kept)

    def _lower_gradient(self, op: OpDesc, node: Node, names: Namespace) -> None:
        scopes = pairing.scopes_name(op)
        forward = self._forwards.get(scopes)
        if scopes is None or forward is None or forward.type != pairing.BY_GRADIENT[node.type].forward:
            raise pairing.unpaired(op)
        block = pairing.sub_block(self._program, op)
        inner = Namespace(self._graph, Body(), [block, *forward.names.blocks], names)
        node.control = Control(ControlKind.REPLAY, inner.body, forward.control)
        node.inputs["Steps"] = [names.read(scopes)]
        exports = pairing.exported_gradients(op)
        incoming = self._incoming(op)
        self._shadow(op, forward, node.control, inner, {*incoming, *(source + GRAD_SUFFIX for source, _ in exports)})

        def emit(where: Namespace, op_type: str, target: int, source: int, like: int | None = None) -> None:
            inputs: dict[str, list[int | None]] = {"X": [source], "Like": [like]}
            where.body.nodes.append(self._graph.new_node(op_type, node, inputs, {"Out": [target]}))

        # Each incoming gradient waits outside the body, where a step may replace it for the next.
        waiting = {}
        for name, outer in incoming.items():
            waiting[name] = names.temporary(outer)
            emit(names, "gradient_or_zeros", waiting[name], names.read(outer), names.read(name.split(GRAD_SUFFIX)[0]))
        for source, _ in exports:
            inner.declare(source + GRAD_SUFFIX)
        for name, var in waiting.items():
            emit(inner, "gradient_or_zeros", inner.declare(name), var)
        self._lower_block(block, inner)

        results = {}
        inner_name = {outer: name for name, outer in incoming.items()}
        for source, target in dict.fromkeys(exports):
            name = source + GRAD_SUFFIX
            carrier = inner_name.get(target, name if forward.control.kind == ControlKind.LOOP else "")
            if carrier in waiting:
                results[source, target] = waiting[carrier]
                emit(inner, "gradient_or_zeros", waiting[carrier], inner.read(name), inner.read(source))
            else:
                results[source, target] = names.temporary(target)
                emit(inner, "accumulate_gradient", results[source, target], inner.read(name))
        inner.body.close()
        names.body.nodes.append(node)
        for (source, target), var in results.items():
            like = names.read(source)
            emit(names, "gradient_or_zeros", names.write(target), var, like)

    @staticmethod
    def _incoming(op: OpDesc) -> dict[str, str]:
        """The gradients that the block reads from outside, as {name inside: name outside}."""
        outer = op.inputs().get(OUTPUTS_GRAD, [])
        inner = op._attrs_in((ORIGINAL_OUTPUT_GRAD,)).get(ORIGINAL_OUTPUT_GRAD) or outer
        if not isinstance(inner, list) or len(inner) != len(outer) or not all(isinstance(name, str) for name in inner):
            raise InvalidArgumentError(f"{ORIGINAL_OUTPUT_GRAD!r} must name each variable in {OUTPUTS_GRAD!r}")
        return {name: source for name, source in zip(inner, outer, strict=True) if source != EMPTY_NAME}

    def _shadow(self, op: OpDesc, forward: _Forward, replay: Control, inner: Namespace, gradients: set[str]) -> None:
        """Give the gradient block a stand-in for each variable that a step scope may have to hold.

        That is the skip set; liveness later narrows it to what the block really reads.
        """
        block = inner.blocks[0]
        wanted = pairing.forward_skip_set(self._program, op)
        wanted.update(source for source, _ in pairing.exported_gradients(op))
        wanted.update(name for name in forward.names.own if block.find_var(name) is not None)
        # Paddle's gradient of a counter steps the outer variable back, so that one is left shared.
        written = {name for each in pairing.ops_of(block) for name in each.output_arg_names()}
        for name in sorted(wanted - gradients):
            original = forward.names.own.get(name)
            if original is None:
                original = forward.names.outer.get(name)
                if original is None or name in written or not self._is_tensor(original):
                    continue
                if forward.control.kind == ControlKind.LOOP:
                    forward.control.at_start.add(original)
            replay.shadows[inner.declare(name, self._graph.descs[original])] = original
            self._graph.observed.add(original)

    def _is_tensor(self, var: int) -> bool:
        desc = self._graph.descs[var]
        return desc is None or desc.type() in (VarType.DENSE_TENSOR, VarType.SELECTED_ROWS)
