"""Walks a program backwards, into its loops and conditionals."""

from collections.abc import Callable, Sequence, Set
from functools import partial
from typing import NamedTuple

from paddle_core.core.desc import ProgramDesc
from paddle_core.core.registry import EMPTY_NAME, GRAD_SUFFIX
from paddle_core.framework.autodiff.activity import NeedAnalysis, mark_active
from paddle_core.framework.autodiff.forward import ForwardBlock, ForwardOp
from paddle_core.framework.autodiff.ledger import Ledger
from paddle_core.framework.autodiff.rules import differentiate_op
from paddle_core.framework.autodiff.tape import GradientBlock, GradientOp, Tape, complete_slots
from paddle_core.graph import pairing
from paddle_core.graph.attributes import OP_ROLE
from paddle_core.graph.history import ENTRY
from paddle_core.graph.op_role import OpRole
from paddle_core.ops.control.names import ORIGINAL_OUTPUT_GRAD, OUTPUTS, OUTPUTS_GRAD


class Target(NamedTuple):
    name: str
    gradient: str | None  # None for ones


def differentiate(
    root: ForwardBlock, targets: Sequence[Target], sources: Set[str], blocked: Set[str]
) -> dict[str, str]:
    """Append the backward pass, and return the gradient of each source that the targets depend on."""
    sources = set(filter(root.is_differentiable, sources - blocked))
    return _Sweep(root.program).run(root, targets, sources, blocked)


class _Sweep:
    def __init__(self, program: ProgramDesc) -> None:
        self._tape = Tape(program)
        self._needs = NeedAnalysis()
        self._forward_edits: list[Callable[[], None]] = []

    def run(
        self, root: ForwardBlock, targets: Sequence[Target], sources: Set[str], blocked: Set[str]
    ) -> dict[str, str]:
        active = mark_active(root, sources, blocked)
        ledger = Ledger(self._tape, root)
        for name, gradient in targets:
            if name in active and gradient is None:
                ledger.add(name, _ones_for(ledger, root, name))
            elif name in active and gradient is not None:
                ledger.add(name, ledger.compute(name, "assign", {"X": [gradient]}))

        found = {}
        for op in reversed(root.ops):
            for name in sorted(ledger.having(op.writes)):
                if name in sources and root.history.origin(name) == op.index:
                    found[name] = self._read_off(ledger, op, name)
            self._step_back(ledger, op)
        for name in sorted(sources):
            if root.history.origin(name) == ENTRY and (total := ledger.take(name)) is not None:
                found[name] = total

        _name_plainly(ledger.block, ledger.earliest | found)
        for edit in self._forward_edits:
            edit()
        self._tape.commit(ledger.block)
        return {name: ledger.block.final_name(gradient) for name, gradient in found.items()}

    @staticmethod
    def _read_off(ledger: Ledger, op: ForwardOp, name: str) -> str:
        """The gradient of a source that `op` computes. The walk goes on with it."""
        total = ledger.take(name)
        assert total is not None
        if name in op.active_after:
            # A gradient block may change the one that it is given.
            ledger.add(name, total if op.body is None else ledger.compute(name, "assign", {"X": [total]}))
        return total

    def _step_back(self, ledger: Ledger, op: ForwardOp) -> None:
        ledger.drop(op.writes - op.active_after)
        results = ledger.having(op.active_after)
        if results and op.body is not None:
            self._through_block(ledger, op, op.body, results)
        elif results:
            differentiate_op(ledger, op)

    def _through_block(self, ledger: Ledger, op: ForwardOp, body: ForwardBlock, results: set[str]) -> None:
        """Emit while_grad or conditional_block_grad.

        A variable that the block overwrites has its gradient carried through the block, which
        replaces it. So has an array, whose gradient is edited in place. For anything else that the
        block reads, the op gives one more term.
        """
        needs = self._needs.of(op, body, results)
        entering = sorted(needs.at_end | {name for name in needs.at_start if op.block.is_array(name)})
        carried = [name for name in entering if op.is_loop or name in op.active_before]
        incoming = {name: ledger.take_dense(name, op.index + 1) for name in entering}

        inner = Ledger(self._tape, body)
        for name in entering:
            inner.block.variables[name + GRAD_SUFFIX] = body.find(name)
            inner.add(name, name + GRAD_SUFFIX)
        for each in reversed(body.ops):
            self._step_back(inner, each)

        exported = {name: (name, incoming[name]) for name in carried}  # the name listed, and its gradient
        for name in carried:
            total = inner.take_dense(name, 0)
            if total != name + GRAD_SUFFIX:
                inner.emit("assign", {"X": [total]}, {"Out": [name + GRAD_SUFFIX]})
            if name in op.active_before:
                ledger.add(name, incoming[name])
        for name in sorted(needs.at_start - set(carried)):
            if (term := inner.take(name)) is not None:
                exported[name] = self._export(ledger, op, inner.block, name, term)
        _name_plainly(inner.block, {name: inner.earliest[name] for name in inner.earliest.keys() & body.declared})
        ledger.block.ops.append(self._gradient_op(op, inner.block, incoming, exported))

    def _export(self, ledger: Ledger, op: ForwardOp, inner: GradientBlock, name: str, term: str) -> tuple[str, str]:
        # If the block never runs, the gradient is zeros shaped like the variable that is listed.
        listed = self._tape.value(op.block, name, op.index)
        inner.final_names[term] = listed + GRAD_SUFFIX
        gradient = ledger.new_gradient(name)
        if term in inner.sparse:
            ledger.block.sparse.add(gradient)
        ledger.add(name, gradient)
        return listed, gradient

    def _gradient_op(
        self, op: ForwardOp, block: GradientBlock, incoming: dict[str, str], exported: dict[str, tuple[str, str]]
    ) -> GradientOp:
        kind = pairing.BY_FORWARD[op.type]
        sources = list(dict.fromkeys([*op.inputs.get(kind.inputs, ()), *exported]))
        pairs = [exported.get(name, (name, EMPTY_NAME)) for name in sources]
        scopes = pairing.scopes_name(op.desc)
        new_scopes = self._tape.new_name("step_scopes")
        self._forward_edits.append(partial(complete_slots, op, sources, None if scopes else new_scopes))

        inputs = {
            kind.inputs: [listed for listed, _ in pairs],
            OUTPUTS: op.outputs.get(OUTPUTS, []),
            OUTPUTS_GRAD: list(incoming.values()),
            kind.scopes: [scopes or new_scopes],
        }
        attrs: dict[str, object] = {ORIGINAL_OUTPUT_GRAD: [name + GRAD_SUFFIX for name in incoming]}
        if not op.is_loop:
            inputs["Cond"] = op.inputs.get("Cond", [])
            attrs |= op.desc._attrs_in(("is_scalar_condition",))
        outputs = {kind.inputs + GRAD_SUFFIX: [gradient for _, gradient in pairs]}
        return GradientOp(kind.gradient, inputs, outputs, attrs, block)


def _ones_for(ledger: Ledger, root: ForwardBlock, name: str) -> str:
    """A declared shape can be stale, so it serves only for the mean or sum of a whole tensor."""
    attrs = {"value": 1.0, OP_ROLE: int(OpRole.Backward | OpRole.Loss)}
    declared, writer = root.declared[name], root.desc._last_writer(name)
    reduces_all = writer and (writer.type() == "mean" or any(writer._attrs_in(("reduce_all",)).values()))
    if reduces_all and not declared.shape():
        return ledger.compute(name, "fill_constant", {}, attrs | {"shape": [], "dtype": int(declared.dtype())})
    return ledger.compute(name, "fill_any_like", {"X": [name]}, attrs | {"dtype": -1})


def _name_plainly(block: GradientBlock, gradients: dict[str, str]) -> None:
    """Call each variable's gradient `name@GRAD`, as Paddle does, unless an earlier pass took that name."""
    for name, gradient in gradients.items():
        if name + GRAD_SUFFIX not in block.forward.declared:
            block.final_names[gradient] = name + GRAD_SUFFIX
