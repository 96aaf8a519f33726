"""The update rules. Accumulators have the names that Paddle gives them, so that checkpoints pass both ways."""

from collections.abc import Callable, Mapping
from typing import Any

from paddle_core.framework.backward import Names
from paddle_core.framework.op_building import dtype_of
from paddle_core.framework.optimizer.base import Clip, Decay, Optimizer, Rate, Update, checked
from paddle_core.framework.tensor_creation import assign
from paddle_core.framework.variable import Variable

__all__ = ["SGD", "Adadelta", "Adagrad", "Adam", "AdamW", "Adamax", "Lamb", "Momentum", "RMSProp"]


class SGD(Optimizer):
    """Plain gradient descent."""

    _takes_sparse_gradients = True

    def _update(self, parameter: Variable) -> Update:
        return "sgd", {}, {}


class Momentum(Optimizer):
    """Descent along a velocity that keeps `momentum` of itself at each step."""

    _takes_sparse_gradients = True

    def __init__(
        self,
        learning_rate: Rate = 0.001,
        momentum: float = 0.9,
        parameters: Names = None,
        use_nesterov: bool = False,
        weight_decay: Decay = None,
        grad_clip: Clip = None,
        name: str | None = None,
    ) -> None:
        super().__init__(learning_rate, parameters, weight_decay, grad_clip)
        self._attrs = {"mu": checked("momentum", momentum), "use_nesterov": use_nesterov}

    def _update(self, parameter: Variable) -> Update:
        return "momentum", {"Velocity": self._accumulator(parameter, "velocity")}, dict(self._attrs)


class _WithMoments(Optimizer):
    _attrs: Mapping[str, Any]

    def _set_attrs(self, beta1: float, beta2: float, epsilon: float, **others: Any) -> None:
        betas = {"beta1": checked("beta1", beta1, below=1), "beta2": checked("beta2", beta2, below=1)}
        self._attrs = betas | {"epsilon": checked("epsilon", epsilon)} | others

    def _beta_power(self, parameter: Variable, order: int) -> Variable:
        beta = float(dtype_of(parameter).type(self._attrs[f"beta{order}"]))
        return self._accumulator(parameter, f"beta{order}_pow_acc", [1], beta)

    def _moments(self, parameter: Variable) -> dict[str, Variable]:
        state = {}
        for order in (1, 2):
            state[f"Moment{order}"] = self._accumulator(parameter, f"moment{order}")
            state[f"Beta{order}Pow"] = self._beta_power(parameter, order)
        return state


class Adam(_WithMoments):
    """Steps by the running mean of the gradient, over the root of that of its square.

    With `lazy_mode`, a sparse gradient moves only its own rows; otherwise the others coast on their moments.
    """

    _takes_sparse_gradients = True

    def __init__(
        self,
        learning_rate: Rate = 0.001,
        beta1: float = 0.9,
        beta2: float = 0.999,
        epsilon: float = 1e-8,
        parameters: Names = None,
        weight_decay: Decay = None,
        grad_clip: Clip = None,
        lazy_mode: bool = False,
        name: str | None = None,
    ) -> None:
        super().__init__(learning_rate, parameters, weight_decay, grad_clip)
        self._set_attrs(beta1, beta2, epsilon, lazy_mode=lazy_mode)

    def _update(self, parameter: Variable) -> Update:
        return "adam", self._moments(parameter), dict(self._attrs)


class AdamW(Adam):
    """Adam whose weight decay shrinks the parameters directly, if `apply_decay_param_fun(name)` allows.

    `lr_ratio(parameter)` multiplies the learning rate.
    """

    _ratio: Callable[[Variable], float] | None = None

    def __init__(
        self,
        learning_rate: Rate = 0.001,
        beta1: float = 0.9,
        beta2: float = 0.999,
        epsilon: float = 1e-8,
        parameters: Names = None,
        weight_decay: float = 0.01,
        lr_ratio: Callable[[Variable], float] | None = None,
        apply_decay_param_fun: Callable[[str], bool] | None = None,
        grad_clip: Clip = None,
        lazy_mode: bool = False,
        name: str | None = None,
    ) -> None:
        super().__init__(learning_rate, beta1, beta2, epsilon, parameters, None, grad_clip, lazy_mode)
        self._decay = checked("weight_decay", weight_decay)
        self._decays, self._ratio = apply_decay_param_fun, lr_ratio

    def _update(self, parameter: Variable) -> Update:
        decays = self._decays is None or bool(self._decays(parameter.name))
        ratio = 1.0 if self._ratio is None else float(self._ratio(parameter))
        attrs = {**self._attrs, "with_decay": decays, "coeff": self._decay, "lr_ratio": ratio}
        return "adamw", self._moments(parameter), attrs


class Adamax(_WithMoments):
    """Adam with a decaying maximum of the gradient's size in place of its second moment."""

    _only_read = ("Beta1Pow",)

    def __init__(
        self,
        learning_rate: Rate = 0.001,
        beta1: float = 0.9,
        beta2: float = 0.999,
        epsilon: float = 1e-8,
        parameters: Names = None,
        weight_decay: Decay = None,
        grad_clip: Clip = None,
        name: str | None = None,
    ) -> None:
        super().__init__(learning_rate, parameters, weight_decay, grad_clip)
        self._set_attrs(beta1, beta2, epsilon)

    def _update(self, parameter: Variable) -> Update:
        state = {"Moment": self._accumulator(parameter, "moment"), "InfNorm": self._accumulator(parameter, "inf_norm")}
        return "adamax", state | {"Beta1Pow": self._beta_power(parameter, 1)}, dict(self._attrs)

    def _append_update(self, parameter: Variable, gradient: Variable, rate: Variable) -> None:
        super()._append_update(parameter, gradient, rate)
        power = self._accumulators["beta1_pow_acc"][parameter.name]
        assign(power * self._attrs["beta1"], power)


class Lamb(_WithMoments):
    """AdamW with each parameter's step scaled to that parameter's norm, for large batches."""

    def __init__(
        self,
        learning_rate: Rate = 0.001,
        lamb_weight_decay: float = 0.01,
        beta1: float = 0.9,
        beta2: float = 0.999,
        epsilon: float = 1e-6,
        parameters: Names = None,
        grad_clip: Clip = None,
        exclude_from_weight_decay_fn: Callable[[Variable], bool] | None = None,
        *,
        always_adapt: bool = False,
        name: str | None = None,
    ) -> None:
        super().__init__(learning_rate, parameters, None, grad_clip)
        decay = checked("lamb_weight_decay", lamb_weight_decay)
        self._set_attrs(beta1, beta2, epsilon, weight_decay=decay, always_adapt=always_adapt)
        self._is_excluded = exclude_from_weight_decay_fn

    def _update(self, parameter: Variable) -> Update:
        exemption = {"weight_decay": 0.0} if self._is_excluded and self._is_excluded(parameter) else {}
        return "lamb", self._moments(parameter), {**self._attrs, **exemption}


class Adagrad(Optimizer):
    """Divides each element's step by the root of the sum of its squared gradients so far."""

    def __init__(
        self,
        learning_rate: Rate,
        epsilon: float = 1e-6,
        parameters: Names = None,
        weight_decay: Decay = None,
        grad_clip: Clip = None,
        name: str | None = None,
        initial_accumulator_value: float = 0.0,
    ) -> None:
        super().__init__(learning_rate, parameters, weight_decay, grad_clip)
        self._epsilon = checked("epsilon", epsilon)
        self._start = checked("initial_accumulator_value", initial_accumulator_value)

    def _update(self, parameter: Variable) -> Update:
        moment = self._accumulator(parameter, "moment", value=self._start)
        return "adagrad", {"Moment": moment}, {"epsilon": self._epsilon}


class Adadelta(Optimizer):
    """Scales each element's step by the ratio of its recent steps to its recent gradients."""

    def __init__(
        self,
        learning_rate: Rate = 0.001,
        epsilon: float = 1e-6,
        rho: float = 0.95,
        parameters: Names = None,
        weight_decay: Decay = None,
        grad_clip: Clip = None,
        name: str | None = None,
    ) -> None:
        super().__init__(learning_rate, parameters, weight_decay, grad_clip)
        self._attrs = {"epsilon": checked("epsilon", epsilon), "rho": checked("rho", rho, below=1)}

    def _update(self, parameter: Variable) -> Update:
        roles = {"AvgSquaredGrad": "_avg_squared_grad", "AvgSquaredUpdate": "_avg_squared_update"}
        return "adadelta", {slot: self._accumulator(parameter, role) for slot, role in roles.items()}, dict(self._attrs)


class RMSProp(Optimizer):
    """Divides each element's step by the root of the running mean of its squared gradient, or `centered`, variance."""

    def __init__(
        self,
        learning_rate: Rate,
        rho: float = 0.95,
        epsilon: float = 1e-6,
        momentum: float = 0.0,
        centered: bool = False,
        parameters: Names = None,
        weight_decay: Decay = None,
        grad_clip: Clip = None,
        name: str | None = None,
    ) -> None:
        super().__init__(learning_rate, parameters, weight_decay, grad_clip)
        self._attrs = {"decay": checked("rho", rho, below=1), "epsilon": checked("epsilon", epsilon)}
        self._attrs |= {"momentum": checked("momentum", momentum), "centered": centered}

    def _update(self, parameter: Variable) -> Update:
        roles = {"Moment": "momentum", "MeanSquare": "mean_square", "MeanGrad": "mean_grad"}
        return "rmsprop", {slot: self._accumulator(parameter, role) for slot, role in roles.items()}, dict(self._attrs)
