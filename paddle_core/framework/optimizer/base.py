"""What all optimisers share: the backward pass, the learning rate, clipping, weight decay and accumulators."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from math import isfinite
from typing import Any

import numpy as np

from paddle_core.core.errors import InvalidArgumentError, PreconditionError
from paddle_core.core.scope import Scope
from paddle_core.core.vartype import VarType
from paddle_core.framework.autodiff.tape import set_exactly
from paddle_core.framework.backward import Names, backward_pass
from paddle_core.framework.clipping_and_decay import L2Decay, Pairs, Regularizer, dense_gradient
from paddle_core.framework.defaults import default_main_program, default_startup_program, program_guard
from paddle_core.framework.executor import global_scope
from paddle_core.framework.initializer import Constant
from paddle_core.framework.op_building import check_variable, fresh_name
from paddle_core.framework.operator import Operator
from paddle_core.framework.optimizer.lr import LRScheduler
from paddle_core.framework.program import Program
from paddle_core.framework.scope_values import set_values
from paddle_core.framework.tensor_creation import initialize
from paddle_core.framework.variable import Variable
from paddle_core.graph.op_role import OpRole

Update = tuple[str, dict[str, Variable], dict[str, Any]]  # the op's type, its accumulators by slot, its attributes
Rate = float | Variable | LRScheduler
Decay = float | Regularizer | None
Clip = Callable[[Pairs], Pairs] | None

_SCHEDULE_KEY = "LR_Scheduler"  # as in Paddle's state dicts


class Minimizer(ABC):
    """An optimiser, or something that wraps one."""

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

    @abstractmethod
    def backward(
        self,
        loss: Variable,
        startup_program: Program | None = None,
        parameters: Names = None,
        no_grad_set: Names = None,
    ) -> Pairs:
        """The first half of `minimize`: append the backward pass, and return (parameter, gradient) pairs."""

    @abstractmethod
    def apply_gradients(self, params_grads: Sequence[tuple[Variable, Variable | None]]) -> list[Operator]:
        """The second half of `minimize`: clip and decay the gradients, and append and return the update ops."""


class Optimizer(Minimizer):
    """learning_rate: a number, which `set_lr` can change between runs; a schedule; or a Variable of the program.

    weight_decay: the coefficient of an L2 penalty, or a regulariser; a parameter's own comes first.
    grad_clip: ClipGradByValue, ClipGradByNorm or ClipGradByGlobalNorm.
    """

    _takes_sparse_gradients = False
    _only_read: tuple[str, ...] = ()  # the slots of accumulators that the update op does not write

    def __init__(
        self,
        learning_rate: Rate = 0.001,
        parameters: Names = None,
        weight_decay: Decay = None,
        grad_clip: Clip = None,
        name: str | None = None,
    ) -> None:
        self._rate: Rate = (
            learning_rate
            if isinstance(learning_rate, Variable | LRScheduler)
            else checked("learning_rate", learning_rate)
        )
        self._parameters = None if parameters is None else list(parameters)
        self._regularizer = L2Decay(weight_decay) if isinstance(weight_decay, int | float) else weight_decay
        self._grad_clip = grad_clip
        self._rate_names: list[str] = []

    @cached_property
    def _accumulators(self) -> dict[str, dict[str, Variable]]:
        """By role, and then by parameter."""
        return {}

    def backward(
        self,
        loss: Variable,
        startup_program: Program | None = None,
        parameters: Names = None,
        no_grad_set: Names = None,
    ) -> Pairs:
        return backward_pass(loss, self._parameters if parameters is None else parameters, no_grad_set)

    def apply_gradients(self, params_grads: Sequence[tuple[Variable, Variable | None]]) -> list[Operator]:
        pairs = with_gradients(params_grads)
        if not pairs:
            return []
        program = pairs[0][0].block.program
        with program_guard(program), program.role_guard(OpRole.Optimize):
            is_double = any(parameter.dtype == VarType.FP64 for parameter, _ in pairs)
            rate = self._new_rate(program, VarType.FP64 if is_double else VarType.FP32)
            pairs = self.append_regularization_ops(pairs if self._grad_clip is None else self._grad_clip(pairs))
            block = program.current_block()
            first = len(block.ops)
            for parameter, gradient in pairs:
                with program.role_guard(OpRole.Optimize, [parameter, gradient]):
                    self._append_update(parameter, gradient, rate)
            return block.ops[first:]

    def append_regularization_ops(
        self, parameters_and_grads: Pairs, regularization: Regularizer | None = None
    ) -> Pairs:
        """The pairs with weight decay in their gradients: a parameter's own, else this one, else the optimiser's."""
        decayed = []
        for parameter, gradient in parameters_and_grads:
            regularizer = getattr(parameter, "regularizer", None) or regularization or self._regularizer
            with parameter.block.program.role_guard(OpRole.Optimize, [parameter, gradient]):
                decayed.append((parameter, gradient if regularizer is None else regularizer(parameter, gradient)))
        return decayed

    def get_lr(self) -> float | Variable:
        """The learning rate of the next run."""
        return self._rate() if isinstance(self._rate, LRScheduler) else self._rate

    def set_lr(self, value: float, scope: Scope | None = None) -> None:
        """Change the learning rate for the next runs in `scope`, by default the global one."""
        if isinstance(self._rate, Variable):
            raise PreconditionError(f"the learning rate is the variable {self._rate.name!r}; feed or compute it")
        if isinstance(self._rate, LRScheduler):
            raise PreconditionError("the learning rate follows a schedule; call its step()")
        rate = checked("the learning rate", value)
        for name in self._rate_names:
            variable = (global_scope() if scope is None else scope).find_var(name)
            if variable is None:
                raise PreconditionError(f"the scope has no {name!r} yet; run the startup program first")
            variable.get_tensor().set(np.full_like(variable.get_tensor().numpy(), rate))
        self._rate = rate

    def state_dict(self, scope: Scope | None = None) -> dict[str, Any]:
        """The accumulators' values in `scope` by name, and the state of the schedule if there is one."""
        state: dict[str, Any] = {name: var.get_value(scope) for name, var in self._accumulators_by_name().items()}
        return state | ({_SCHEDULE_KEY: self._rate.state_dict()} if isinstance(self._rate, LRScheduler) else {})

    def set_state_dict(self, state_dict: Mapping[str, Any], scope: Scope | None = None) -> None:
        """Restore what `state_dict` gave."""
        accumulators = self._accumulators_by_name()
        if missing := [name for name in accumulators if name not in state_dict]:
            raise InvalidArgumentError(f"the state lacks {missing[0]!r}; it may belong to another optimiser")
        set_values([(var, state_dict[name]) for name, var in accumulators.items()], scope)
        if isinstance(self._rate, LRScheduler) and _SCHEDULE_KEY in state_dict:
            self._rate.set_state_dict(state_dict[_SCHEDULE_KEY])

    def _accumulators_by_name(self) -> dict[str, Variable]:
        return {var.name: var for by_parameter in self._accumulators.values() for var in by_parameter.values()}

    def _global_learning_rate(self, program: Program | None = None) -> Variable | None:
        """The variable that holds the rate in a program, by default the main one."""
        if isinstance(self._rate, Variable):
            return self._rate
        block = (program or default_main_program()).global_block()
        return next((block.var(name) for name in reversed(self._rate_names) if block.has_var(name)), None)

    def _new_rate(self, program: Program, dtype: VarType) -> Variable:
        """It has the shape and dtype that Paddle gives it, since Paddle may load it from a checkpoint."""
        first = self.get_lr()
        if isinstance(first, Variable):
            return first
        rate = new_state(program, "learning_rate", [], dtype, first)
        self._rate_names.append(rate.name)
        if isinstance(self._rate, LRScheduler):
            program._schedules = {**program._schedules, rate.name: self._rate}
        return rate

    def _append_update(self, parameter: Variable, gradient: Variable, rate: Variable) -> None:
        factor = getattr(parameter, "optimize_attr", {}).get("learning_rate", 1.0)
        op_type, state, attrs = self._update(parameter)
        state = {"Param": parameter, **state}
        inputs = {
            "Grad": gradient if self._takes_sparse_gradients else dense_gradient(parameter, gradient),
            "LearningRate": rate if factor == 1 else rate * factor,
        }
        outputs = {f"{slot}Out": variable for slot, variable in state.items() if slot not in self._only_read}
        op = parameter.block.program.current_block().append_op(op_type, state | inputs, outputs, attrs)
        if parameter.dtype == VarType.FP64:
            for name, value in attrs.items():
                set_exactly(op.desc, name, value)

    def _accumulator(
        self, parameter: Variable, role: str, shape: Sequence[int] | None = None, value: float = 0.0
    ) -> Variable:
        shape = parameter.shape if shape is None else shape
        state = new_state(parameter.block.program, f"{parameter.name}_{role}", shape, parameter.dtype, value)
        self._accumulators.setdefault(role, {})[parameter.name] = state
        return state

    @abstractmethod
    def _update(self, parameter: Variable) -> Update: ...


def with_gradients(pairs: Sequence[tuple[Variable, Variable | None]]) -> Pairs:
    return [(check_variable(weight, "a parameter"), gradient) for weight, gradient in pairs if gradient is not None]


def checked(what: str, value: float, below: float = float("inf")) -> float:
    if not isinstance(value, int | float | np.floating) or not isfinite(value) or not 0 <= value < below:
        limit = f" and below {below}" if isfinite(below) else ""
        raise InvalidArgumentError(f"{what} must be a number of at least 0{limit}, not {value!r:.80}")
    return float(value)


def new_state(program: Program, prefix: str, shape: Sequence[int], dtype: VarType, value: float) -> Variable:
    """A persistable of the optimiser's, which the startup program fills with `value`."""
    block = program.global_block()
    name = fresh_name(block, prefix)
    initialize(default_startup_program(), name, shape, dtype, Constant(value))
    return block.create_var(name, shape, dtype, persistable=True, stop_gradient=True, belong_to_optimizer=True)
