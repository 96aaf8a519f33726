"""Optimisers, named as in `paddle.optimizer`. `minimize` appends the backward pass and the updates."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from math import isfinite
from typing import Any

import numpy as np

from paddle_core.core.errors import InvalidArgumentError, PreconditionError
from paddle_core.core.scope import Scope
from paddle_core.core.vartype import VarType
from paddle_core.framework.autodiff.tape import set_exactly
from paddle_core.framework.backward import Names, backward_pass
from paddle_core.framework.clipping_and_decay import L2Decay, Pairs, Regularizer
from paddle_core.framework.defaults import default_startup_program, program_guard
from paddle_core.framework.executor import global_scope
from paddle_core.framework.initializer import Constant
from paddle_core.framework.op_building import check_variable, dtype_of, fresh_name
from paddle_core.framework.operator import Operator
from paddle_core.framework.program import Program
from paddle_core.framework.tensor_creation import initialize
from paddle_core.framework.variable import Variable
from paddle_core.graph.op_role import OpRole

__all__ = ["SGD", "Adam", "AdamW", "Momentum", "Optimizer"]

_Update = tuple[str, dict[str, Variable], dict[str, Any]]  # the op's type, its accumulators by slot, its attributes


class Optimizer(ABC):
    """learning_rate: a number, which `set_lr` can change between runs, or a Variable of the program.

    weight_decay: the coefficient of an L2 penalty, or a regulariser; a parameter's own comes first.
    grad_clip: ClipGradByValue, ClipGradByNorm or ClipGradByGlobalNorm.
    """

    def __init__(
        self,
        learning_rate: float | Variable = 0.001,
        parameters: Names = None,
        weight_decay: float | Regularizer | None = None,
        grad_clip: Callable[[Pairs], Pairs] | None = None,
        name: str | None = None,
    ) -> None:
        self._rate = learning_rate if isinstance(learning_rate, Variable) else _checked("learning_rate", learning_rate)
        self._parameters = None if parameters is None else list(parameters)
        self._regularizer = L2Decay(weight_decay) if isinstance(weight_decay, int | float) else weight_decay
        self._grad_clip = grad_clip
        self._rate_names: list[str] = []

    def minimize(
        self,
        loss: Variable,
        startup_program: Program | None = None,
        parameters: Names = None,
        no_grad_set: Names = None,
    ) -> tuple[list[Operator], Pairs]:
        """Make each run of the loss's program one training step. Returns the update ops and (parameter, gradient)."""
        pairs = self.backward(loss, startup_program, parameters, no_grad_set)
        if not pairs:
            raise PreconditionError(f"{loss.name!r} depends on no trainable parameter")
        with program_guard(loss.block.program, startup_program):
            return self.apply_gradients(pairs), pairs

    def backward(
        self,
        loss: Variable,
        startup_program: Program | None = None,
        parameters: Names = None,
        no_grad_set: Names = None,
    ) -> Pairs:
        return backward_pass(loss, self._parameters if parameters is None else parameters, no_grad_set)

    def apply_gradients(self, params_grads: Sequence[tuple[Variable, Variable | None]]) -> list[Operator]:
        pairs = [(parameter, gradient) for parameter, gradient in params_grads if gradient is not None]
        if not pairs:
            return []
        program = check_variable(pairs[0][0], "a parameter").block.program
        with program_guard(program), program.role_guard(OpRole.Optimize):
            rate = self._rate_in(program)
            pairs = pairs if self._grad_clip is None else self._grad_clip(pairs)
            return [self._append_update(parameter, gradient, rate) for parameter, gradient in pairs]

    def get_lr(self) -> float | Variable:
        return self._rate

    def set_lr(self, value: float, scope: Scope | None = None) -> None:
        """Change the learning rate for the next runs in `scope`, by default the global one."""
        if isinstance(self._rate, Variable):
            raise PreconditionError(f"the learning rate is the variable {self._rate.name!r}; feed or compute it")
        rate = _checked("the learning rate", value)
        for name in self._rate_names:
            variable = (global_scope() if scope is None else scope).find_var(name)
            if variable is None:
                raise PreconditionError(f"the scope has no {name!r} yet; run the startup program first")
            variable.get_tensor().set(np.array([rate]))
        self._rate = rate

    def _rate_in(self, program: Program) -> Variable:
        if isinstance(self._rate, Variable):
            return self._rate
        rate = _state(program, "learning_rate", [1], VarType.FP64, self._rate)
        self._rate_names.append(rate.name)
        return rate

    def _append_update(self, parameter: Variable, gradient: Variable, rate: Variable) -> Operator:
        program = parameter.block.program
        with program.role_guard(OpRole.Optimize, [parameter, gradient]):
            regularizer = getattr(parameter, "regularizer", None) or self._regularizer
            factor = getattr(parameter, "optimize_attr", {}).get("learning_rate", 1.0)
            op_type, state, attrs = self._update(parameter)
            state = {"Param": parameter, **state}
            inputs = {
                "Grad": gradient if regularizer is None else regularizer(parameter, gradient),
                "LearningRate": rate if factor == 1 else rate * factor,
            }
            outputs = {f"{slot}Out": variable for slot, variable in state.items()}
            op = program.current_block().append_op(op_type, state | inputs, outputs, attrs)
        if parameter.dtype == VarType.FP64:
            for name, value in attrs.items():
                set_exactly(op.desc, name, value)
        return op

    @abstractmethod
    def _update(self, parameter: Variable) -> _Update: ...


def _checked(what: str, value: float, below: float = float("inf")) -> float:
    if not isinstance(value, int | float | np.floating) or not isfinite(value) or not 0 <= value < below:
        limit = f" and below {below}" if isfinite(below) else ""
        raise InvalidArgumentError(f"{what} must be a number of at least 0{limit}, not {value!r:.80}")
    return float(value)


def _state(program: Program, prefix: str, shape: Sequence[int], dtype: VarType, value: float) -> Variable:
    block = program.global_block()
    name = fresh_name(block, prefix)
    initialize(default_startup_program(), name, shape, dtype, Constant(value))
    return block.create_var(name, shape, dtype, persistable=True, stop_gradient=True, belong_to_optimizer=True)


def _accumulator(parameter: Variable, role: str, shape: Sequence[int] | None = None, value: float = 0.0) -> Variable:
    shape = parameter.shape if shape is None else shape
    return _state(parameter.block.program, f"{parameter.name}_{role}", shape, parameter.dtype, value)


class SGD(Optimizer):
    def _update(self, parameter: Variable) -> _Update:
        return "sgd", {}, {}


class Momentum(Optimizer):
    def __init__(
        self,
        learning_rate: float | Variable = 0.001,
        momentum: float = 0.9,
        parameters: Names = None,
        use_nesterov: bool = False,
        weight_decay: float | Regularizer | None = None,
        grad_clip: Callable[[Pairs], Pairs] | None = None,
        name: str | None = None,
    ) -> None:
        super().__init__(learning_rate, parameters, weight_decay, grad_clip)
        self._attrs = {"mu": _checked("momentum", momentum), "use_nesterov": use_nesterov}

    def _update(self, parameter: Variable) -> _Update:
        return "momentum", {"Velocity": _accumulator(parameter, "velocity")}, dict(self._attrs)


class Adam(Optimizer):
    """With `lazy_mode`, a sparse gradient moves only its own rows; otherwise the others coast on their moments."""

    def __init__(
        self,
        learning_rate: float | Variable = 0.001,
        beta1: float = 0.9,
        beta2: float = 0.999,
        epsilon: float = 1e-8,
        parameters: Names = None,
        weight_decay: float | Regularizer | None = None,
        grad_clip: Callable[[Pairs], Pairs] | None = None,
        lazy_mode: bool = False,
        name: str | None = None,
    ) -> None:
        super().__init__(learning_rate, parameters, weight_decay, grad_clip)
        self._attrs: Mapping[str, Any] = {
            "beta1": _checked("beta1", beta1, below=1),
            "beta2": _checked("beta2", beta2, below=1),
            "epsilon": _checked("epsilon", epsilon),
            "lazy_mode": lazy_mode,
        }

    def _update(self, parameter: Variable) -> _Update:
        state = {}
        for order in (1, 2):
            beta = float(dtype_of(parameter).type(self._attrs[f"beta{order}"]))
            state[f"Moment{order}"] = _accumulator(parameter, f"moment{order}")
            state[f"Beta{order}Pow"] = _accumulator(parameter, f"beta{order}_pow_acc", [1], beta)
        return "adam", state, dict(self._attrs)


class AdamW(Adam):
    """Adam whose weight decay shrinks the parameters directly, if `apply_decay_param_fun(name)` allows."""

    def __init__(
        self,
        learning_rate: float | Variable = 0.001,
        beta1: float = 0.9,
        beta2: float = 0.999,
        epsilon: float = 1e-8,
        parameters: Names = None,
        weight_decay: float = 0.01,
        *,
        apply_decay_param_fun: Callable[[str], bool] | None = None,
        grad_clip: Callable[[Pairs], Pairs] | None = None,
        lazy_mode: bool = False,
        name: str | None = None,
    ) -> None:
        super().__init__(learning_rate, beta1, beta2, epsilon, parameters, None, grad_clip, lazy_mode)
        self._decay = _checked("weight_decay", weight_decay)
        self._decays = apply_decay_param_fun

    def _update(self, parameter: Variable) -> _Update:
        _, state, attrs = super()._update(parameter)
        decays = self._decays is None or bool(self._decays(parameter.name))
        return "adamw", state, attrs | {"with_decay": decays, "coeff": self._decay}
