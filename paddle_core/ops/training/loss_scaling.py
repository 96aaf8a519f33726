"""Dynamic loss scaling, which keeps the gradients of mixed-precision training in range."""

from typing import Any

import numpy as np

from paddle_core.core.op_attrs import required
from paddle_core.core.op_values import Array, TensorSpec
from paddle_core.core.registry import FLOATS, numpy_op
from paddle_core.ops.shape_rules import (
    check_count,
    check_integers,
    common_dtype,
    like_first,
)


def _unscale_specs(grads: list[TensorSpec], scale: TensorSpec) -> tuple[list[TensorSpec], TensorSpec]:
    common_dtype(*grads)
    check_count("Scale", scale, 1)
    return [like_first(grad) for grad in grads], TensorSpec((1,), np.dtype(bool))


@numpy_op(
    "check_finite_and_unscale", infer=_unscale_specs, inputs="X+ Scale", outputs="Out+ FoundInfinite", dtypes=FLOATS
)
def _check_finite_and_unscale(grads: list[Array], scale: Array) -> tuple[list[Array], Array]:
    """From the first gradient that is not finite on, they are multiplied by 0."""
    results, found = [], False
    for grad in grads:
        found = found or not np.isfinite(grad).all()
        results.append(np.asarray(grad * 0 if found else grad / scale.item(), grad.dtype))
    return results, np.array([found])


def _update_specs(grads: list[TensorSpec], found: TensorSpec, *state: TensorSpec, **_: Any) -> Any:
    common_dtype(*grads)
    for name, spec in zip(
        ("FoundInfinite", "PrevLossScaling", "InGoodSteps", "InBadSteps"), (found, *state), strict=True
    ):
        check_count(name, spec, 1)
    for counter in state[1:]:
        check_integers("InGoodSteps and InBadSteps", counter)
    return [like_first(grad) for grad in grads], *map(like_first, state)


@numpy_op(
    "update_loss_scaling",
    infer=_update_specs,
    inputs="X+ FoundInfinite PrevLossScaling InGoodSteps InBadSteps",
    outputs="Out+ LossScaling OutGoodSteps OutBadSteps",
    attrs=dict.fromkeys(["incr_every_n_steps", "decr_every_n_nan_or_inf"], required("int"))
    | dict.fromkeys(["incr_ratio", "decr_ratio"], required("float"))
    | {"stop_update": False},
    tensor_attrs={"stop_update": ["StopUpdate"]},
    dtypes=FLOATS,
)
def _update_loss_scaling(grads: list[Array], found: Array, scale: Array, good: Array, bad: Array, **attrs: Any) -> Any:
    """The scale grows after a run of good steps, and shrinks after a run of bad ones, whose gradients are dropped."""
    if found.item():
        grads = [np.zeros_like(grad) for grad in grads]
    if attrs["stop_update"]:
        return grads, scale, good, bad
    new_scale, good_steps, bad_steps = (scale, 0, bad.item() + 1) if found.item() else (scale, good.item() + 1, 0)
    if found.item() and bad_steps == attrs["decr_every_n_nan_or_inf"]:
        new_scale, bad_steps = np.maximum(scale * attrs["decr_ratio"], 1), 0
    elif not found.item() and good_steps == attrs["incr_every_n_steps"]:
        grown = np.asarray(scale * attrs["incr_ratio"], scale.dtype)
        new_scale, good_steps = np.where(np.isfinite(grown), grown, scale), 0
    return grads, np.asarray(new_scale, scale.dtype), np.full_like(good, good_steps), np.full_like(bad, bad_steps)
