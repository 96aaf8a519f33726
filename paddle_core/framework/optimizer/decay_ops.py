"""Schedules that the program computes for itself, from a count of its runs. Each gives a `learning_rate` Variable."""

import math
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from paddle_core.core.errors import InvalidArgumentError
from paddle_core.framework.defaults import default_main_program
from paddle_core.framework.tensor_creation import create_global_var, full
from paddle_core.framework.tensor_manipulation import where
from paddle_core.framework.variable import Variable
from paddle_core.graph.op_role import OpRole

__all__ = [
    "autoincreased_step_counter", "cosine_decay", "exponential_decay", "inverse_time_decay", "linear_lr_warmup",
    "natural_exp_decay", "noam_decay", "piecewise_decay", "polynomial_decay",
]

_COUNTER = "@LR_DECAY_COUNTER@"


def autoincreased_step_counter(counter_name: str | None = None, begin: int = 1, step: int = 1) -> Variable:
    """A persistable int64 that is `begin` in the first run, and grows by `step`. One name gives one counter."""
    name, block = counter_name or "@STEP_COUNTER@", default_main_program().global_block()
    if not block.has_var(name):
        counter = create_global_var([1], begin - step, "int64", persistable=True, name=name)
        block.prepend_op("increment", {"X": counter}, {"Out": counter}, {"step": float(step)})
    return block.var(name)


@contextmanager
def _runs_so_far() -> Iterator[Variable]:
    """As a float64. The ops that are added inside are left out of a copy for testing."""
    with default_main_program().role_guard(OpRole.LRSched):
        yield autoincreased_step_counter(_COUNTER, begin=0).astype("float64")


def _periods(step: Variable, decay_steps: int, staircase: bool) -> Variable:
    return (step / decay_steps).floor() if staircase else step / decay_steps


def exponential_decay(learning_rate: float, decay_steps: int, decay_rate: float, staircase: bool = False) -> Variable:
    """`learning_rate * decay_rate ** (step / decay_steps)`. `staircase` rounds the quotient down."""
    with _runs_so_far() as step:
        return (learning_rate * decay_rate ** _periods(step, decay_steps, staircase)).astype("float32")


def natural_exp_decay(learning_rate: float, decay_steps: int, decay_rate: float, staircase: bool = False) -> Variable:
    """`learning_rate * exp(-decay_rate * step / decay_steps)`. `staircase` rounds the quotient down."""
    return exponential_decay(learning_rate, decay_steps, math.exp(-decay_rate), staircase)


def inverse_time_decay(learning_rate: float, decay_steps: int, decay_rate: float, staircase: bool = False) -> Variable:
    """`learning_rate / (1 + decay_rate * step / decay_steps)`. `staircase` rounds the quotient down."""
    with _runs_so_far() as step:
        return (learning_rate / (1 + decay_rate * _periods(step, decay_steps, staircase))).astype("float32")


def polynomial_decay(
    learning_rate: float, decay_steps: int, end_learning_rate: float = 0.0001, power: float = 1.0, cycle: bool = False
) -> Variable:
    """As `lr.PolynomialDecay`."""
    with _runs_so_far() as step:
        steps = (step / decay_steps).ceil().maximum(1) * decay_steps if cycle else decay_steps
        left = 1 - (step / steps).minimum(1)
        return ((learning_rate - end_learning_rate) * left**power + end_learning_rate).astype("float32")


def piecewise_decay(boundaries: Sequence[int], values: Sequence[float]) -> Variable:
    """As `lr.PiecewiseDecay`."""
    if len(values) != len(boundaries) + 1:
        raise InvalidArgumentError("there must be one value more than there are boundaries")
    with _runs_so_far() as step:
        rate = full([1], values[-1], "float32")
        for boundary, value in reversed(list(zip(boundaries, values, strict=False))):
            rate = where(step < boundary, value, rate)
        return rate


def cosine_decay(learning_rate: float, step_each_epoch: int, epochs: int) -> Variable:
    """Falls along a cosine, once an epoch, to 0 after `epochs`."""
    with _runs_so_far() as step:
        angle = _periods(step, step_each_epoch, staircase=True) * (math.pi / epochs)
        return ((angle.cos() + 1) * (learning_rate / 2)).astype("float32")


def noam_decay(d_model: float, warmup_steps: int, learning_rate: float = 1.0) -> Variable:
    """As `lr.NoamDecay`, with the first run as step 1."""
    with _runs_so_far() as earlier:
        step = earlier + 1
        shape = step.rsqrt().minimum(step * warmup_steps**-1.5)
        return (shape * (learning_rate / math.sqrt(d_model))).astype("float32")


def linear_lr_warmup(learning_rate: float | Variable, warmup_steps: int, start_lr: float, end_lr: float) -> Variable:
    """Goes from `start_lr` to `end_lr` in `warmup_steps`, and then is `learning_rate`."""
    with _runs_so_far() as step:
        rising = start_lr + step * ((end_lr - start_lr) / warmup_steps)
        return where(step < warmup_steps, rising, learning_rate).astype("float32")
