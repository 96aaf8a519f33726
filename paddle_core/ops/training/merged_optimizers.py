"""Optimiser ops that are recipes of `momentum` and `adam`."""

from collections.abc import Iterable
from typing import Any

from paddle_core.core.op_attrs import Attr, floats, required
from paddle_core.ops.composite import Emitter, Value, composite_op
from paddle_core.ops.shape_rules import require

_MOMENTUM = {"mu": required("float"), "use_nesterov": False, "rescale_grad": 1.0}
_ADAM = {"beta1": 0.9, "beta2": 0.999, "epsilon": 1e-8, "use_global_beta_pow": False}
_Results = tuple[list[Value], ...]


def _for_each_param(grads: list[Value], rates: list[Value], *others: list[Any]) -> Iterable[tuple[Any, ...]]:
    rates = rates * len(grads) if len(rates) == 1 else rates
    require(all(len(each) == len(grads) for each in (rates, *others)), "each list must have an item for each parameter")
    return zip(grads, rates, *others, strict=True)


def _by_slot(steps: Iterable[list[Value]]) -> _Results:
    return tuple(map(list, zip(*steps, strict=True)))


@composite_op(
    "merged_momentum",
    inputs="Grad+ LearningRate+ Param+ Velocity+",
    outputs="ParamOut+ VelocityOut+",
    attrs=_MOMENTUM | {"regularization_method": Attr("strings", []), "regularization_coeff": floats()},
    harmless="multi_precision",
)
def _merged_momentum(
    emit: Emitter, *lists: Any, regularization_method: list[str], regularization_coeff: list[float], **attrs: Any
) -> _Results:
    methods, coefficients = regularization_method or [""] * len(lists[0]), regularization_coeff or [0.0] * len(lists[0])
    return _by_slot(
        emit.outputs("momentum", *inputs, regularization_method=method, regularization_coeff=coefficient, **attrs)
        for *inputs, method, coefficient in _for_each_param(*lists, methods, coefficients)
    )


@composite_op(
    "merged_adam",
    inputs="Grad+ LearningRate+ Param+ Moment1+ Moment2+ Beta1Pow+ Beta2Pow+",
    outputs="ParamOut+ Moment1Out+ Moment2Out+ Beta1PowOut+ Beta2PowOut+",
    attrs=_ADAM,
    harmless="multi_precision",
)
def _merged_adam(emit: Emitter, *lists: Any, **attrs: Any) -> _Results:
    return _by_slot(emit.outputs("adam", *inputs, **attrs) for inputs in _for_each_param(*lists))


@composite_op(
    "fused_adam",
    inputs="Grads+ LearningRate Params+ Moments1+ Moments2+ Beta1Pows+ Beta2Pows+ SkipUpdate?",
    outputs="ParamsOut+ Moments1Out+ Moments2Out+ Beta1PowsOut+ Beta2PowsOut+",
    attrs=_ADAM | {"weight_decay": 0.0, "use_adamw": False},
    harmless="multi_precision chunk_size",
)
def _fused_adam(
    emit: Emitter, grads: list[Value], rate: Value, *rest: Any, weight_decay: float, use_adamw: bool, **attrs: Any
) -> _Results:
    *state, skip = rest
    return _by_slot(
        emit.outputs("adamw", *inputs, skip, with_decay=use_adamw, coeff=weight_decay, **attrs)
        for inputs in _for_each_param(grads, [rate], *state)
    )


@composite_op(
    "sparse_momentum",
    inputs="Grad LearningRate Param Velocity Index",
    outputs="ParamOut VelocityOut",
    attrs=_MOMENTUM | {"regularization_method": "", "regularization_coeff": 0.0, "axis": 0},
    harmless="multi_precision",
)
def _sparse_momentum(
    emit: Emitter, grad: Value, rate: Value, param: Value, velocity: Value, index: Value, axis: int, **attrs: Any
) -> list[Value]:
    """Grad is that of the slices of Param that Index gathers along `axis`."""
    positions = emit("reshape2", index, shape=[-1])
    dense = emit("index_add", emit("fill_zeros_like", param), positions, grad, axis=axis)
    return emit.outputs("momentum", dense, rate, param, velocity, **attrs)
