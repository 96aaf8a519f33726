"""Optimisers that wrap another, so that training takes less memory."""

from collections.abc import Iterable, Sequence

from paddle_core.core.errors import InvalidArgumentError, WrongTypeError
from paddle_core.core.vartype import VarType
from paddle_core.framework.autodiff.forward import ForwardBlock, ForwardOp, read_forward
from paddle_core.framework.backward import Names
from paddle_core.framework.block import Block
from paddle_core.framework.clipping_and_decay import Pairs, dense_gradient
from paddle_core.framework.defaults import program_guard
from paddle_core.framework.initializer import Constant
from paddle_core.framework.op_building import append, check_variable, fresh_name
from paddle_core.framework.operator import Operator
from paddle_core.framework.optimizer.base import Minimizer, new_state, with_gradients
from paddle_core.framework.program import Program
from paddle_core.framework.statements import ConditionalBlock
from paddle_core.framework.tensor_math import equal, increment
from paddle_core.framework.variable import Variable
from paddle_core.graph.attributes import OP_ROLE
from paddle_core.graph.op_role import OpRole, has_role, is_for_training

__all__ = ["GradientMergeOptimizer", "RecomputeOptimizer"]


class _Wrapper(Minimizer):
    def __init__(self, optimizer: Minimizer) -> None:
        if not isinstance(optimizer, Minimizer):
            raise WrongTypeError(f"expected an optimiser, not {type(optimizer).__name__}")
        self._inner = optimizer

    def backward(
        self,
        loss: Variable,
        startup_program: Program | None = None,
        parameters: Names = None,
        no_grad_set: Names = None,
    ) -> Pairs:
        return self._inner.backward(loss, startup_program, parameters, no_grad_set)

    def apply_gradients(self, params_grads: Sequence[tuple[Variable, Variable | None]]) -> list[Operator]:
        return self._inner.apply_gradients(params_grads)


class GradientMergeOptimizer(_Wrapper):
    """Adds up the gradients of `k_steps` runs, and then updates once: by their mean, or without `avg` by their sum."""

    def __init__(self, inner_optimizer: Minimizer, k_steps: int = 1, avg: bool = True) -> None:
        super().__init__(inner_optimizer)
        if not isinstance(k_steps, int) or k_steps < 1:
            raise InvalidArgumentError(f"k_steps must be an integer above 0, not {k_steps!r:.80}")
        self.k_steps, self.avg = k_steps, avg

    def apply_gradients(self, params_grads: Sequence[tuple[Variable, Variable | None]]) -> list[Operator]:
        pairs = with_gradients(params_grads)
        if not pairs:
            return []
        program = pairs[0][0].block.program
        with program_guard(program), program.role_guard(OpRole.Optimize):
            step, period, zero = (
                new_state(program, f"gradient_merge_{role}", [1], VarType.INT32, value)
                for role, value in (("step", 0), ("k", self.k_steps), ("zero", 0))
            )
            append("elementwise_mod", {"X": increment(step), "Y": period}, {"Out": step})
            is_due, totals = equal(step, zero), []
            for weight, gradient in pairs:
                total = new_state(program, f"{weight.name}_merged_gradient", weight.shape, weight.dtype, 0.0)
                append("elementwise_add", {"X": total, "Y": dense_gradient(weight, gradient)}, {"Out": total})
                totals.append((weight, total))
            with ConditionalBlock([is_due], is_scalar_condition=True).block():
                means = [(weight, total * (1 / self.k_steps) if self.avg else total) for weight, total in totals]
                self._inner.apply_gradients(means)
                for _, total in totals:
                    Constant(0.0)(total, program.current_block())
            return program.current_block().ops[-1:]


class RecomputeOptimizer(_Wrapper):
    """Keeps only the `checkpoints` of a forward pass. The backward pass computes again what lies before each.

    The results of random ops, loops, branches and ops that change a variable are kept too.
    """

    def __init__(self, optimizer: Minimizer, checkpoints: Iterable[Variable | str] = ()) -> None:
        super().__init__(optimizer)
        self._set_checkpoints(checkpoints)

    def _set_checkpoints(self, checkpoints: Iterable[Variable | str]) -> None:
        self._checkpoints = {
            each if isinstance(each, str) else check_variable(each, "a checkpoint").name for each in checkpoints
        }

    def backward(
        self,
        loss: Variable,
        startup_program: Program | None = None,
        parameters: Names = None,
        no_grad_set: Names = None,
    ) -> Pairs:
        block = check_variable(loss, "the loss").block.program.global_block()
        for name in self._checkpoints:
            block.var(name)  # a mistaken name would save nothing, unnoticed
        first = len(block.ops)
        pairs = super().backward(loss, startup_program, parameters, no_grad_set)
        forward = read_forward(block.program.desc)
        gradient_ops = [op for op in forward.ops[first:] if has_role(op.desc, OpRole.Backward) and op.body is None]
        segment: list[ForwardOp] = []
        for op in forward.ops:
            if not self._checkpoints.isdisjoint(op.writes):
                _recompute(block, segment, gradient_ops)
                segment = []
            elif _can_repeat(forward, op):
                segment.append(op)
        return pairs


def _can_repeat(forward: ForwardBlock, op: ForwardOp) -> bool:
    """Whether running it again, later, gives the same results and changes nothing."""
    if op.body is not None or is_for_training(op.desc) or not (op.definition and op.definition.pure and op.reads):
        return False
    results = [forward.declared[name] for name in op.writes]
    return (
        all(not var.persistable() and var.type() == VarType.DENSE_TENSOR for var in results)
        and all(len(forward.history.writers(name)) == 1 for name in op.writes)
        and all(forward.lasts(name, op.index) for name in op.reads)
    )


def _recompute(block: Block, segment: list[ForwardOp], gradient_ops: list[ForwardOp]) -> None:
    """Put a copy of the segment before the first gradient op that reads its results, and make them read the copy's."""
    results = {name for op in segment for name in op.writes}
    readers = [op.desc for op in gradient_ops if op.reads & results]
    if not readers:
        return
    copies = {name: fresh_name(block, f"{name}.subprog") for name in sorted(results)}
    for name, new_name in copies.items():
        block.desc.var(new_name).copy_from(block.var(name).desc)
    repeated = []
    for op in segment:
        repeated.append(block.desc.insert_op(readers[0]._position()))
        repeated[-1].copy_from(op.desc)
        repeated[-1].set_attr(OP_ROLE, int(OpRole.Backward))
    for desc in (*repeated, *readers):
        for name in results.intersection([*desc.input_arg_names(), *desc.output_arg_names()]):
            desc.rename_input(name, copies[name])
            desc.rename_output(name, copies[name])
