"""Paddle's optimisers take more switches, accept a loss without parameters, and have a clip set from outside."""

from collections.abc import Iterable, Sequence
from typing import Any

from paddle_core.core.errors import UnsupportedError, WrongTypeError
from paddle_core.core.vartype import VarType
from paddle_core.framework.clipping_and_decay import ClipGradByGlobalNorm, ClipGradByValue, Pairs
from paddle_core.framework.defaults import default_main_program, program_guard
from paddle_core.framework.operator import Operator
from paddle_core.framework.optimizer import algorithms, base, wrappers
from paddle_core.framework.program import Program
from paddle_core.framework.variable import Variable
from paddle_core.standin.refusals import refuse
from paddle_core.standin.static.backward import check_collections

__all__ = [*algorithms.__all__]

_ROLES = ("beta1_pow_acc", "beta2_pow_acc", "inf_norm", "moment", "moment1", "moment2", "velocity")


class _PaddleOptimizer(base.Optimizer):
    def __init__(self, *arguments: Any, multi_precision: bool = False, use_multi_tensor: bool = False, **options: Any):
        super().__init__(*arguments, **options)
        self._wants_master_weights = multi_precision

    def minimize(
        self, loss: Variable, startup_program: Program | None = None, parameters: Any = None, no_grad_set: Any = None
    ) -> tuple[list[Operator], Pairs]:
        check_collections(parameters=parameters, no_grad_set=no_grad_set)
        program = loss.block.program if isinstance(loss, Variable) else default_main_program()
        has_weights = any(var.persistable and not var.stop_gradient for var in program.list_vars())
        pairs = self.backward(loss, startup_program, parameters, no_grad_set) if has_weights else []
        with program_guard(program, startup_program):
            if not pairs:
                self._new_rate(program, VarType.FP32)
            return self.apply_gradients(pairs), pairs

    def apply_gradients(self, params_grads: Sequence[tuple[Variable, Variable | None]]) -> list[Operator]:
        pairs = base.with_gradients(params_grads)
        if self._wants_master_weights and any(weight.element_size() < 4 for weight, _ in pairs):
            raise UnsupportedError("multi_precision is not supported; keep the parameters in float32")
        if self._grad_clip is None:
            groups: dict[int, Pairs] = {}
            for weight, gradient in pairs:
                groups.setdefault(id(getattr(weight, "gradient_clip_attr", None)), []).append((weight, gradient))
            pairs = [pair for group in groups.values() for pair in _clipped(group)]
        return super().apply_gradients(pairs)

    def apply_optimize(self, loss: Variable, startup_program: Program | None, params_grads: Pairs) -> list[Operator]:
        with program_guard(loss.block.program, startup_program):
            return self.apply_gradients(params_grads)

    _apply_optimize = apply_optimize

    def step(self) -> None:
        refuse("Optimizer.step")

    def clear_grad(self, set_to_zero: bool = True) -> None:
        refuse("Optimizer.clear_grad")


def _clipped(pairs: Pairs) -> Pairs:
    weight = pairs[0][0]
    with weight.block.program._optimized_guard(()):
        return getattr(weight, "gradient_clip_attr", list)(pairs)


def _paddles(cls: type) -> type:
    members = {f"_{role.removesuffix('_acc')}_acc_str": role for role in _ROLES}
    members |= {"type": cls.__name__.lower(), "__module__": __name__, "__doc__": cls.__doc__ or ""}
    return type(cls.__name__, (_PaddleOptimizer, cls), members)


globals().update({name: _paddles(getattr(algorithms, name)) for name in algorithms.__all__})


def set_gradient_clip(clip: Any, param_list: Iterable[Any] | None = None, program: Program | None = None) -> None:
    """For optimisers that are given no `grad_clip`."""
    if not isinstance(clip, ClipGradByValue | ClipGradByGlobalNorm):
        raise WrongTypeError(f"clip must be one of the ClipGradBy classes, not {type(clip).__name__}")
    block = (program or default_main_program()).global_block()
    for each in block.all_parameters() if param_list is None else param_list:
        vars(block.var(each) if isinstance(each, str) else each)["gradient_clip_attr"] = clip


class RecomputeOptimizer(wrappers.RecomputeOptimizer):
    """Paddle's calls its `parameters` `parameter_list`."""

    def backward(
        self,
        loss: Variable,
        startup_program: Program | None = None,
        parameters: Any = None,
        no_grad_set: Any = None,
        *,
        parameter_list: Any = None,
    ) -> Pairs:
        return super().backward(loss, startup_program, parameters or parameter_list, no_grad_set)

    def load(self, state_dict: dict[str, Any]) -> None:
        default_main_program().set_state_dict(state_dict)
