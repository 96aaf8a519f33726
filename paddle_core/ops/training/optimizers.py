"""The less common optimisers, in NumPy. updates.pyx has SGD, momentum and Adam."""

from collections.abc import Callable
from typing import Any

import numpy as np

from paddle_core.core.op_attrs import floats, required
from paddle_core.core.op_values import Array, SparseRows, TensorSpec
from paddle_core.core.random_state import generator
from paddle_core.core.registry import FLOATS, numpy_op
from paddle_core.core.vartype import VarType
from paddle_core.ops.shape_rules import Specs, check_count, check_shape, like_first, require

_Rule = Callable[..., tuple[Array, ...]]
_SINGLE = ("LearningRate", "Beta1Pow", "Beta2Pow", "SkipUpdate")  # the slots that hold one number


def _dense(grad: Array | SparseRows, param: Array) -> Array:
    if not isinstance(grad, SparseRows):
        return grad
    require(grad.height == len(param), f"Grad has a height of {grad.height}, but Param has {len(param)} rows")
    require(((grad.rows >= 0) & (grad.rows < grad.height)).all(), f"the rows of Grad must be below {grad.height}")
    dense = np.zeros_like(param)
    np.add.at(dense, grad.rows, grad.value)
    return dense


def _optimizer(
    type: str, state: str, outputs: str, attrs: dict[str, Any], lazy: bool = False, **options: Any
) -> Callable[[_Rule], _Rule]:
    """The rule takes the parameter, its dense gradient, the learning rate and the slots of `state`.

    It gives the parameter and `outputs`, which renew the first slots of `state`. If `lazy`, the rows that a sparse
    gradient lacks keep their values. With `multi_precision`, MasterParam is updated and Param follows it.
    """
    slots = f"Param Grad LearningRate {state} MasterParam?".split()
    count = len(outputs.split())

    def infer(*specs: TensorSpec | None, **_: Any) -> Specs:
        param = specs[0]
        require(param is not None, "Param holds no data")
        assert param is not None
        for slot, spec in zip(slots, specs, strict=True):
            name = slot.rstrip("?")
            require(spec is not None or name != slot, f"{name} holds no data")
            if spec is not None:
                is_sparse_grad = name == "Grad" and spec.kind == VarType.SELECTED_ROWS
                require(spec.kind == VarType.DENSE_TENSOR or is_sparse_grad, f"{name} must be a dense tensor")
                if name in _SINGLE:
                    check_count(name, spec, 1)
                else:
                    check_shape(name, spec, (-1, *param.shape[1:]) if is_sparse_grad else param.shape, like=param)
        return tuple(spec and like_first(spec) for spec in (param, *specs[3 : 3 + count], specs[-1]))

    def register(rule: _Rule) -> _Rule:
        def run(param: Array, grad: Array | SparseRows, *rest: Any, multi_precision: bool, **attrs: Any) -> Any:
            rate, *held, master = rest
            old = [master if multi_precision and master is not None else param, *held[:count]]
            numbers = [
                value.item() if value is not None and slot.rstrip("?") in _SINGLE else value
                for slot, value in zip(slots[2:], (rate, *held), strict=False)
            ]
            new = rule(old[0], _dense(grad, param), *numbers, **attrs)
            if lazy and isinstance(grad, SparseRows):
                is_given = np.isin(np.arange(len(param)), grad.rows).reshape(-1, *[1] * (param.ndim - 1))
                new = tuple(np.where(is_given, after, before) for after, before in zip(new, old, strict=True))
            renewed = [
                None if before is None else np.asarray(after, before.dtype).reshape(before.shape)
                for after, before in zip(new, old, strict=True)
            ]
            return *renewed, renewed[0] if old[0] is master else master

        numpy_op(
            type,
            infer=infer,
            inputs=" ".join(slots),
            outputs=f"ParamOut {outputs} MasterParamOut?",
            attrs=attrs | {"multi_precision": False},
            dtypes=FLOATS,
            raw=True,
            **options,
        )(run)
        return rule

    return register


def _blend(old: Any, new: Any, decay: float) -> Any:
    return decay * old + (1 - decay) * new


@_optimizer("adagrad", "Moment", "MomentOut", {"epsilon": 1e-6}, lazy=True)
def _adagrad(param: Array, grad: Array, rate: float, squares: Array, epsilon: float) -> tuple[Array, ...]:
    squares = squares + grad**2
    return param - rate * grad / (np.sqrt(squares) + epsilon), squares


@_optimizer("decayed_adagrad", "Moment", "MomentOut", {"decay": 0.95, "epsilon": 1e-6})
def _decayed_adagrad(
    param: Array, grad: Array, rate: float, squares: Array, decay: float, epsilon: float
) -> tuple[Array, ...]:
    squares = _blend(squares, grad**2, decay)
    return param - rate * grad / (np.sqrt(squares) + epsilon), squares


@_optimizer(
    "adadelta",
    "AvgSquaredGrad AvgSquaredUpdate",
    "AvgSquaredGradOut AvgSquaredUpdateOut",
    {"rho": 0.95, "epsilon": 1e-6},
)
def _adadelta(
    param: Array, grad: Array, rate: float, squares: Array, squared_steps: Array, rho: float, epsilon: float
) -> tuple[Array, ...]:
    squares = _blend(squares, grad**2, rho)
    step = np.sqrt((squared_steps + epsilon) / (squares + epsilon)) * grad
    return param - rate * step, squares, _blend(squared_steps, step**2, rho)


@_optimizer(
    "adamax", "Moment InfNorm Beta1Pow", "MomentOut InfNormOut", {"beta1": 0.9, "beta2": 0.999, "epsilon": 1e-8}
)
def _adamax(
    param: Array, grad: Array, rate: float, mean: Array, peak: Array, beta1_power: float, **attrs: float
) -> tuple[Array, ...]:
    mean, peak = _blend(mean, grad, attrs["beta1"]), np.maximum(abs(grad), attrs["beta2"] * peak + attrs["epsilon"])
    return param - rate * mean / (peak * (1 - beta1_power)), mean, peak


@_optimizer(
    "rmsprop",
    "Moment MeanSquare MeanGrad?",
    "MomentOut MeanSquareOut MeanGradOut?",
    {"epsilon": 1e-10, "decay": 0.9, "momentum": 0.0, "centered": False},
)
def _rmsprop(
    param: Array, grad: Array, rate: float, velocity: Array, squares: Array, mean: Any, **attrs: Any
) -> tuple[Array, ...]:
    variance = squares = _blend(squares, grad**2, attrs["decay"])
    if attrs["centered"]:
        require(mean is not None, "centered needs MeanGrad")
        mean = _blend(mean, grad, attrs["decay"])
        variance = squares - mean**2
    velocity = attrs["momentum"] * velocity + rate * grad / np.sqrt(variance + attrs["epsilon"])
    return param - velocity, velocity, squares, mean


@_optimizer(
    "lamb",
    "Moment1 Moment2 Beta1Pow Beta2Pow SkipUpdate?",
    "Moment1Out Moment2Out Beta1PowOut? Beta2PowOut?",
    {"weight_decay": required("float"), "beta1": 0.9, "beta2": 0.999, "epsilon": 1e-6, "always_adapt": False},
)
def _lamb(param: Array, grad: Array, rate: float, *state: Any, **attrs: Any) -> tuple[Array, ...]:
    mean, squares, power1, power2, skip = state
    if skip:
        return param, mean, squares, power1, power2
    mean, squares = _blend(mean, grad, attrs["beta1"]), _blend(squares, grad**2, attrs["beta2"])
    step = mean / (1 - power1) / (np.sqrt(squares / (1 - power2)) + attrs["epsilon"]) + attrs["weight_decay"] * param
    sizes = float(np.linalg.norm(param)), float(np.linalg.norm(step))
    adapts = (attrs["weight_decay"] > 0 or attrs["always_adapt"]) and min(sizes) > 0
    trust = sizes[0] / sizes[1] if adapts else 1
    return param - rate * trust * step, mean, squares, power1 * attrs["beta1"], power2 * attrs["beta2"]


def _shrink(x: Array, amount: float) -> Array:
    return np.asarray(x - x.clip(-amount, amount))


@_optimizer(
    "ftrl",
    "SquaredAccumulator LinearAccumulator",
    "SquaredAccumOut LinearAccumOut",
    {"l1": 0.0, "l2": 0.0, "lr_power": -0.5},
    lazy=True,
)
def _ftrl(param: Array, grad: Array, rate: float, squares: Array, linear: Array, **attrs: float) -> tuple[Array, ...]:
    l1, l2 = attrs["l1"] + 1e-10, attrs["l2"] + 1e-10  # as in Paddle
    more_squares = squares + grad**2
    before, after = (each ** -attrs["lr_power"] / rate for each in (squares, more_squares))
    linear = linear + grad - (after - before) * param
    return -_shrink(linear, l1) / (after + 2 * l2), more_squares, linear


@_optimizer("proximal_gd", "", "", {"l1": 0.0, "l2": 0.0})
def _proximal_gd(param: Array, grad: Array, rate: float, l1: float, l2: float) -> tuple[Array, ...]:
    return (_shrink(param - rate * grad, rate * max(l1, 0)) / (1 + rate * l2),)


@_optimizer("dpsgd", "", "", {"clip": 10.0, "batch_size": 16.0, "sigma": 1.0, "seed": 0}, pure=False)
def _dpsgd(param: Array, grad: Array, rate: float, **attrs: Any) -> tuple[Array, ...]:
    """Differentially private SGD. As in Paddle, one draw of noise serves all elements."""
    noise = generator(attrs["seed"]).normal(0, attrs["sigma"]) / attrs["batch_size"]
    return (param - rate * (grad / max(float(np.linalg.norm(grad)) / attrs["clip"], 1) + noise),)


def _lars_specs(*lists: list[TensorSpec], lars_weight_decay: list[float], **_: Any) -> tuple[list[TensorSpec], ...]:
    params = lists[0]
    counts = {*map(len, lists), len(lars_weight_decay)}
    require(counts == {len(params)}, "each slot, and lars_weight_decay, must have an item for each parameter")
    for param, grad, velocity, rate in zip(*lists, strict=True):
        check_shape("Grad", grad, param.shape, like=params[0])
        check_shape("Velocity", velocity, param.shape, like=param)
        check_count("LearningRate", rate, 1)
    return ([like_first(param) for param in params],) * 2


@numpy_op(
    "lars_momentum",
    infer=_lars_specs,
    inputs="Param+ Grad+ Velocity+ LearningRate+",
    outputs="ParamOut+ VelocityOut+",
    attrs={"mu": required("float"), "lars_coeff": 0.001, "lars_weight_decay": floats(0.0005), "epsilon": 0.0}
    | {"rescale_grad": 1.0},
    harmless="multi_precision",
    dtypes=FLOATS,
)
def _lars_momentum(*lists: list[Array], **attrs: Any) -> tuple[list[Array], list[Array]]:
    params, velocities = [], []
    for param, grad, velocity, rate, decay in zip(*lists, attrs["lars_weight_decay"], strict=True):
        grad, local_rate = grad * attrs["rescale_grad"], rate.item()
        size, slope = float(np.linalg.norm(param)), float(np.linalg.norm(grad))
        if min(decay, size, slope) > 0:
            local_rate *= attrs["lars_coeff"] * size / (slope + decay * size + attrs["epsilon"])
        velocities.append(np.asarray(attrs["mu"] * velocity + local_rate * (grad + decay * param), param.dtype))
        params.append(np.asarray(param - velocities[-1]))
    return params, velocities
