"""Ops that count training steps: a learning rate's schedule, and the running sums of model averaging."""

from typing import Any

import numpy as np

from paddle_core.core.op_attrs import required
from paddle_core.core.op_values import Array, TensorSpec
from paddle_core.ops.numpy_definitions import math_op
from paddle_core.ops.shape_rules import Specs, check_count, check_integers, check_shape, like_first, require

_STEPS_IN_A_SUM = 16384  # after which it joins a second sum, so that small terms are not rounded away


def _check_counters(**counters: TensorSpec) -> None:
    for name, spec in counters.items():
        check_count(name, spec, 1)
        check_integers(name, spec)


def _decay_specs(rate: TensorSpec, step: TensorSpec, warmup_steps: int, total_steps: int, **_: Any) -> Specs:
    check_count("LearningRate", rate, 1)
    _check_counters(Step=step)
    require(0 <= warmup_steps <= total_steps, "warmup_steps must be from 0 to total_steps")
    return like_first(rate), like_first(step)


@math_op(
    "pow2_decay_with_linear_warmup",
    _decay_specs,
    inputs="LearningRate Step",
    outputs="LearningRateOut StepOut",
    attrs=dict.fromkeys(["warmup_steps", "total_steps"], required("int"))
    | dict.fromkeys(["base_lr", "end_lr"], required("float")),
    gradient=None,
)
def _pow2_decay(
    rate: Array, step: Array, warmup_steps: int, total_steps: int, base_lr: float, end_lr: float
) -> tuple[Array, Array]:
    now = step.item() + 1
    if now <= warmup_steps:
        new_rate = base_lr * now / warmup_steps
    else:
        remaining = max(total_steps - now, 0) / max(total_steps - warmup_steps, 1)
        new_rate = end_lr + (base_lr - end_lr) * remaining**2
    return np.full(rate.shape, new_rate), step + 1


def _average_specs(param: TensorSpec, *state: TensorSpec, **attrs: Any) -> Specs:
    for number, spec in enumerate(state[:3], 1):
        check_shape(f"in_sum_{number}", spec, param.shape, like=param)
    _check_counters(in_num_accumulates=state[3], in_old_num_accumulates=state[4], in_num_updates=state[5])
    require(attrs["min_average_window"] <= attrs["max_average_window"], "min_average_window is above the maximum")
    return tuple(map(like_first, state))


_AVERAGE_STATE = "sum_1", "sum_2", "sum_3", "num_accumulates", "old_num_accumulates", "num_updates"


@math_op(
    "average_accumulates",
    _average_specs,
    inputs=" ".join(["param", *(f"in_{name}" for name in _AVERAGE_STATE)]),
    outputs=" ".join(f"out_{name}" for name in _AVERAGE_STATE),
    attrs={"average_window": 0.0, "max_average_window": 2**63 - 1, "min_average_window": 10000},
    gradient=None,
)
def _average_accumulates(param: Array, *state: Array, **attrs: Any) -> tuple[Array, ...]:
    """The first two sums cover the current window, and the third the one before."""
    recent, earlier, previous, count, previous_count, updates = state
    recent, count, updates = recent + param, count + 1, updates + 1
    zeros = np.zeros_like(param)
    if updates.item() % _STEPS_IN_A_SUM == 0:
        recent, earlier = zeros, earlier + recent
    window = min(attrs["max_average_window"], int(updates.item() * np.float32(attrs["average_window"])))
    if count.item() >= max(attrs["min_average_window"], window):
        return zeros, zeros, recent + earlier, 0 * count, count.reshape(previous_count.shape), updates
    return recent, earlier, previous, count, previous_count, updates
