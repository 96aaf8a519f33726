"""Reads the ops that own blocks: loops, conditionals, their gradients, and those that nobody knows."""

from collections.abc import Callable, Collection
from typing import NamedTuple

from paddle_core.core.desc import BlockDesc, OpDesc, ProgramDesc
from paddle_core.core.errors import InvalidArgumentError
from paddle_core.core.registry import GRAD_SUFFIX
from paddle_core.graph import pairing
from paddle_core.graph.blocks import sub_blocks
from paddle_core.graph.gradient_ports import Export, Incoming
from paddle_core.graph.namespace import GradientNamespace, Namespace
from paddle_core.graph.nodes import Body, Control, ControlKind, Graph, Node
from paddle_core.ops.control.names import CONDITION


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
        root: int,
    ) -> None:
        self._program = program
        self._graph = graph
        self._lower_block = lower_block
        self._fetches = fetches
        self._forwards: dict[str | None, _Forward] = {}  # by the name of their step scopes
        self._entered: dict[int, Node | None] = {root: None}  # each block's owner

    def lower(self, op: OpDesc, node: Node, names: Namespace) -> None:
        if node.type in pairing.BY_GRADIENT:
            self._lower_gradient(op, node, names)
        else:
            self._lower_forward(op, node, names)

    def lower_opaque(self, op: OpDesc, node: Node, names: Namespace) -> None:
        """Give a node that cannot run the ops of its blocks, so that what they use is known."""
        for index in sub_blocks(op):
            if index in self._entered or not 0 < index < self._program.num_blocks():
                continue
            node.control = node.control or Control(ControlKind.OPAQUE, Body())
            blocks = [self._program.block(index)]
            if (forward := self._entered.get(blocks[0].get_forward_block_idx())) and forward.control:
                forward.control.is_indivisible = True
                node.mentions = [*node.mentions, *forward.own_writes()]
                blocks.append(self._program.block(blocks[0].get_forward_block_idx()))
            self._enter(node, Namespace(self._graph, node.control.body, blocks, names))

    def _own_block(self, op: OpDesc) -> BlockDesc:
        block = pairing.sub_block(self._program, op)
        if block.id in self._entered:
            raise InvalidArgumentError(f"block {block.id} belongs to more than one op")
        return block

    def _enter(self, owner: Node, names: Namespace) -> None:
        self._entered[names.blocks[0].id] = owner
        self._lower_block(names.blocks[0], names)
        names.body.close()

    def _lower_forward(self, op: OpDesc, node: Node, names: Namespace) -> None:
        if node.type == pairing.LOOP.forward:
            kind, slot = ControlKind.LOOP, CONDITION
        elif op._attrs_in(("is_scalar_condition",)).get("is_scalar_condition"):
            kind, slot = ControlKind.BRANCH, "Cond"
        else:
            kind, slot = ControlKind.BRANCH_IF_NONEMPTY, "Input"
        inner = Namespace(self._graph, Body(), [self._own_block(op)], names)
        conditions = op.inputs().get(slot, [])
        if kind != ControlKind.BRANCH_IF_NONEMPTY and len(conditions) != 1:
            node.problem = InvalidArgumentError(f"input {slot!r} takes one variable, not {len(conditions)}")
        node.inputs[CONDITION] = [names.read(name) for name in conditions]
        control = node.control = Control(kind, inner.body)
        self._enter(node, inner)

        scopes = pairing.scopes_name(op) if node.type in pairing.BY_FORWARD else None
        steps = names.temporary() if scopes is None else names.declare(scopes, names.find_desc(scopes))
        node.outputs["Steps"] = [steps]
        if scopes is not None:
            self._forwards[scopes] = _Forward(node.type, control, inner)
            if scopes in self._fetches:
                self._keep_everything(control, inner)

    def _keep_everything(self, control: Control, names: Namespace) -> None:
        """Whoever fetches the step scopes wants to look into them."""
        changed = [var for var in names.outer.values() if var in control.body.carried and self._graph.is_tensor(var)]
        kept = [*names.own.values(), *changed]
        control.saved = {var: position for position, var in enumerate(kept)}
        control.saved_data.update(kept)
        control.recorded.update(kept)
        control.is_indivisible = True
        if control.kind == ControlKind.LOOP:
            control.at_start.update(changed)
        self._graph.observed.update(kept)

    def _lower_gradient(self, op: OpDesc, node: Node, names: Namespace) -> None:
        scopes = pairing.scopes_name(op)
        forward = self._forwards.get(scopes)
        if scopes is None or forward is None or forward.type != pairing.BY_GRADIENT[node.type].forward:
            raise pairing.unpaired(op)
        block = self._own_block(op)
        incoming, exports = pairing.incoming_gradients(op), dict.fromkeys(pairing.exported_gradients(op))
        control = node.control = Control(ControlKind.REPLAY, Body(), forward.control)
        inner = GradientNamespace(control, block, forward.names, names)
        node.inputs["Steps"] = [names.read(scopes)]

        for source, _ in exports:
            inner.declare(source + GRAD_SUFFIX)
        control.incoming = [
            Incoming(names.read(outer), inner.declare(name), names.read(pairing.forward_name(name)))
            for name, outer in incoming.items()
        ]
        self._enter(node, inner)

        by_inner_name = dict(zip(incoming, control.incoming, strict=True))
        by_outer_name = dict(zip(incoming.values(), control.incoming, strict=True))
        likes = {source: names.read(source) for source, _ in exports}
        skip_set = set(control.skip_set)  # what is read below, the op reads and not its block
        for source, target in exports:
            name = source + GRAD_SUFFIX
            carrier = by_outer_name.get(target, by_inner_name.get(name) if forward.control.repeats else None)
            inner_like = None if carrier is None else inner.read(source)
            control.exports.append(Export(inner.read(name), names.write(target), inner_like, likes[source], carrier))
        control.skip_set = skip_set
        node.outputs["Gradients"] = [export.outer for export in control.exports]
        optional = [var for each in control.incoming for var in (each.outer, each.like)]
        node.mentions = [*node.mentions, *optional, *likes.values()]
