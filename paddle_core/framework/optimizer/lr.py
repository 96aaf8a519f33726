"""Learning-rate schedules, named as in `paddle.optimizer.lr`.

Give one to an optimiser, and call its `step()` after each epoch or batch. Each run of the program reads its rate.
"""

import math
from abc import ABC, abstractmethod
from bisect import bisect_right
from collections.abc import Callable, Mapping, Sequence
from itertools import pairwise
from numbers import Real
from typing import Any

import numpy as np

from paddle_core.core.errors import InvalidArgumentError, WrongTypeError

__all__ = [
    "CosineAnnealingDecay", "CosineAnnealingWarmRestarts", "CyclicLR", "ExponentialDecay", "InverseTimeDecay",
    "LRScheduler", "LambdaDecay", "LinearLR", "LinearWarmup", "MultiStepDecay", "MultiplicativeDecay",
    "NaturalExpDecay", "NoamDecay", "OneCycleLR", "PiecewiseDecay", "PolynomialDecay", "ReduceOnPlateau", "StepDecay",
]


class LRScheduler(ABC):
    """A subclass defines `get_lr`, from `base_lr` and `last_epoch`. Calling a schedule gives the present rate."""

    base_lr: float
    last_lr: float
    last_epoch: int
    verbose: bool
    keys: Sequence[str] = ("last_epoch", "last_lr")  # the attributes that `state_dict` holds

    def __init__(self, learning_rate: float = 0.1, last_epoch: int = -1, verbose: bool = False) -> None:
        if not isinstance(learning_rate, Real):
            raise WrongTypeError(f"learning_rate must be a number, not {type(learning_rate).__name__}")
        _require(learning_rate >= 0, "learning_rate must be at least 0")
        self.base_lr = self.last_lr = float(learning_rate)
        self.last_epoch, self.verbose = last_epoch, verbose
        self._move_to(last_epoch + 1)

    def __call__(self) -> float:
        return self.last_lr

    def __repr__(self) -> str:
        return f"<{type(self).__name__}: {self.last_lr:g} at epoch {self.last_epoch}>"

    def step(self, epoch: int | None = None) -> None:
        """Go on to the next epoch, or to this one."""
        self._move_to(self.last_epoch + 1 if epoch is None else epoch)

    def _move_to(self, epoch: int) -> None:
        self.last_epoch = epoch
        self.last_lr = self.get_lr()
        if self.verbose:
            print(self)

    @abstractmethod
    def get_lr(self) -> float:
        """The rate for `last_epoch`."""

    def state_keys(self) -> None:
        """A subclass with more state sets `keys` here."""
        self.keys = type(self).keys

    def state_dict(self) -> dict[str, Any]:
        """What a schedule that was made with the same arguments needs to go on from here."""
        self.state_keys()
        return {key: getattr(self, key) for key in self.keys}

    def set_state_dict(self, state_dict: Mapping[str, Any]) -> None:
        """Go on from where `state_dict` was called."""
        self.state_keys()
        _require(state_dict.keys() >= set(self.keys), f"a schedule's state must have {', '.join(self.keys)}")
        vars(self).update({key: state_dict[key] for key in self.keys})

    def set_dict(self, state_dict: Mapping[str, Any]) -> None:
        """Another name for `set_state_dict`."""
        self.set_state_dict(state_dict)


def _require(holds: object, problem: str) -> None:
    if not holds:
        raise InvalidArgumentError(problem)


def _along_cosine(start: float, end: float, fraction: float) -> float:
    return end + (start - end) * (1 + math.cos(math.pi * fraction)) / 2


def _along_line(start: float, end: float, fraction: float) -> float:
    return start + (end - start) * fraction


class ExponentialDecay(LRScheduler):
    """`learning_rate * gamma ** epoch`."""

    def __init__(self, learning_rate: float, gamma: float, last_epoch: int = -1, verbose: bool = False) -> None:
        self.gamma = gamma
        super().__init__(learning_rate, last_epoch, verbose)

    def get_lr(self) -> float:
        return self.base_lr * self.gamma**self.last_epoch


class NaturalExpDecay(LRScheduler):
    """`learning_rate * exp(-gamma * epoch)`."""

    def __init__(self, learning_rate: float, gamma: float, last_epoch: int = -1, verbose: bool = False) -> None:
        self.gamma = gamma
        super().__init__(learning_rate, last_epoch, verbose)

    def get_lr(self) -> float:
        return self.base_lr * math.exp(-self.gamma * self.last_epoch)


class InverseTimeDecay(LRScheduler):
    """`learning_rate / (1 + gamma * epoch)`."""

    def __init__(self, learning_rate: float, gamma: float, last_epoch: int = -1, verbose: bool = False) -> None:
        self.gamma = gamma
        super().__init__(learning_rate, last_epoch, verbose)

    def get_lr(self) -> float:
        return self.base_lr / (1 + self.gamma * self.last_epoch)


class StepDecay(LRScheduler):
    """Multiplies the rate by `gamma` every `step_size` epochs."""

    def __init__(
        self, learning_rate: float, step_size: int, gamma: float = 0.1, last_epoch: int = -1, verbose: bool = False
    ) -> None:
        _require(step_size > 0, "step_size must be above 0")
        self.step_size, self.gamma = step_size, gamma
        super().__init__(learning_rate, last_epoch, verbose)

    def get_lr(self) -> float:
        return self.base_lr * self.gamma ** (self.last_epoch // self.step_size)


class MultiStepDecay(LRScheduler):
    """Multiplies the rate by `gamma` at each of the epochs `milestones`."""

    def __init__(
        self,
        learning_rate: float,
        milestones: Sequence[int],
        gamma: float = 0.1,
        last_epoch: int = -1,
        verbose: bool = False,
    ) -> None:
        _require(all(first < second for first, second in pairwise(milestones)), "milestones must rise")
        self.milestones, self.gamma = milestones, gamma
        super().__init__(learning_rate, last_epoch, verbose)

    def get_lr(self) -> float:
        return self.base_lr * self.gamma ** bisect_right(self.milestones, self.last_epoch)


class PiecewiseDecay(LRScheduler):
    """The first of `values` up to the first of the epochs `boundaries`, then the second, and so on."""

    def __init__(
        self, boundaries: Sequence[int], values: Sequence[float], last_epoch: int = -1, verbose: bool = False
    ) -> None:
        _require(len(values) > len(boundaries), "there must be more values than boundaries")
        self.boundaries, self.values = boundaries, values
        super().__init__(values[0], last_epoch, verbose)

    def get_lr(self) -> float:
        epoch = self.last_epoch
        rates = (rate for end, rate in zip(self.boundaries, self.values, strict=False) if epoch < end)
        return next(rates, self.values[-1])


class PolynomialDecay(LRScheduler):
    """Falls to `end_lr` at `decay_steps`. With `cycle`, it then aims for each multiple of that in turn."""

    def __init__(
        self,
        learning_rate: float,
        decay_steps: int,
        end_lr: float = 0.0001,
        power: float = 1.0,
        cycle: bool = False,
        last_epoch: int = -1,
        verbose: bool = False,
    ) -> None:
        _require(decay_steps > 0 and power > 0, "decay_steps and power must be above 0")
        self.decay_steps, self.end_lr, self.power = decay_steps, end_lr, power
        self.cycle = cycle
        super().__init__(learning_rate, last_epoch, verbose)

    def get_lr(self) -> float:
        steps = self.decay_steps * (max(math.ceil(self.last_epoch / self.decay_steps), 1) if self.cycle else 1)
        return (self.base_lr - self.end_lr) * math.pow(1 - min(self.last_epoch / steps, 1), self.power) + self.end_lr


class NoamDecay(LRScheduler):
    """Rises linearly for `warmup_steps`, then falls with the inverse root of the step."""

    def __init__(
        self, d_model: float, warmup_steps: int, learning_rate: float = 1.0, last_epoch: int = -1, verbose: bool = False
    ) -> None:
        _require(d_model > 0 and warmup_steps > 0, "d_model and warmup_steps must be above 0")
        self.d_model, self.warmup_steps = d_model, warmup_steps
        super().__init__(learning_rate, last_epoch, verbose)

    def get_lr(self) -> float:
        shape = min(math.pow(max(self.last_epoch, 1), -0.5), math.pow(self.warmup_steps, -1.5) * self.last_epoch)
        return self.base_lr * math.pow(self.d_model, -0.5) * shape


class LambdaDecay(LRScheduler):
    """`learning_rate * lr_lambda(epoch)`."""

    def __init__(
        self, learning_rate: float, lr_lambda: Callable[[int], float], last_epoch: int = -1, verbose: bool = False
    ) -> None:
        self.lr_lambda = lr_lambda
        super().__init__(learning_rate, last_epoch, verbose)

    def get_lr(self) -> float:
        return self.base_lr * self.lr_lambda(self.last_epoch)


class MultiplicativeDecay(LRScheduler):
    """Multiplies the rate by `lr_lambda(epoch)` at each epoch."""

    def __init__(
        self, learning_rate: float, lr_lambda: Callable[[int], float], last_epoch: int = -1, verbose: bool = False
    ) -> None:
        self.lr_lambda = lr_lambda
        super().__init__(learning_rate, last_epoch, verbose)

    def get_lr(self) -> float:
        return math.prod([self.base_lr, *map(self.lr_lambda, range(1, self.last_epoch + 1))])


class LinearLR(LRScheduler):
    """`learning_rate` times a factor that goes from `start_factor` to `end_factor` in `total_steps`."""

    def __init__(
        self,
        learning_rate: float,
        total_steps: int,
        start_factor: float = 1 / 3,
        end_factor: float = 1.0,
        last_epoch: int = -1,
        verbose: bool = False,
    ) -> None:
        _require(total_steps > 0, "total_steps must be above 0")
        self.total_steps, self.start_factor, self.end_factor = total_steps, start_factor, end_factor
        super().__init__(learning_rate, last_epoch, verbose)

    def get_lr(self) -> float:
        fraction = min(self.last_epoch / self.total_steps, 1)
        return self.base_lr * _along_line(self.start_factor, self.end_factor, fraction)


class CosineAnnealingDecay(LRScheduler):
    """Follows a cosine, which reaches `eta_min` after `T_max` epochs and then rises again."""

    def __init__(
        self, learning_rate: float, T_max: int, eta_min: float = 0, last_epoch: int = -1, verbose: bool = False
    ) -> None:
        _require(T_max > 0, "T_max must be above 0")
        self.T_max, self.eta_min = T_max, eta_min
        super().__init__(learning_rate, last_epoch, verbose)

    def get_lr(self) -> float:
        return _along_cosine(self.base_lr, self.eta_min, self.last_epoch / self.T_max)


class CosineAnnealingWarmRestarts(LRScheduler):
    """Falls along a cosine to `eta_min` and starts again: after `T_0` epochs, then `T_mult` times as many each time."""

    def __init__(
        self,
        learning_rate: float,
        T_0: int,
        T_mult: int = 1,
        eta_min: float = 0,
        last_epoch: int = -1,
        verbose: bool = False,
    ) -> None:
        _require(T_0 > 0 and T_mult >= 1, "T_0 must be above 0, and T_mult at least 1")
        self.T_0, self.T_mult, self.eta_min = T_0, T_mult, eta_min
        super().__init__(learning_rate, last_epoch, verbose)

    def get_lr(self) -> float:
        epoch, period = self.last_epoch, self.T_0
        while self.T_mult > 1 and epoch >= period:
            epoch, period = epoch - period, period * self.T_mult
        return _along_cosine(self.base_lr, self.eta_min, epoch % period / period)


class LinearWarmup(LRScheduler):
    """Goes from `start_lr` to `end_lr` in `warmup_steps`, and then is `learning_rate`: a number or another schedule."""

    _INNER_KEY = "LinearWarmup_LR"

    def __init__(
        self,
        learning_rate: float | LRScheduler,
        warmup_steps: int,
        start_lr: float,
        end_lr: float,
        last_epoch: int = -1,
        verbose: bool = False,
    ) -> None:
        if not isinstance(learning_rate, Real | LRScheduler):
            raise WrongTypeError(f"learning_rate must be a number or a schedule, not {type(learning_rate).__name__}")
        self.learning_rate: float | LRScheduler = learning_rate
        self.warmup_steps, self.start_lr, self.end_lr = warmup_steps, start_lr, end_lr
        super().__init__(start_lr, last_epoch, verbose)

    def get_lr(self) -> float:
        if self.last_epoch < self.warmup_steps:
            return _along_line(self.start_lr, self.end_lr, self.last_epoch / self.warmup_steps)
        if not isinstance(self.learning_rate, LRScheduler):
            return self.learning_rate
        self.learning_rate.step(self.last_epoch - self.warmup_steps)
        return self.learning_rate()

    def state_dict(self) -> dict[str, Any]:
        inner = self.learning_rate
        return super().state_dict() | ({self._INNER_KEY: inner.state_dict()} if isinstance(inner, LRScheduler) else {})

    def set_state_dict(self, state_dict: Mapping[str, Any]) -> None:
        if isinstance(self.learning_rate, LRScheduler):
            self.learning_rate.set_state_dict(state_dict.get(self._INNER_KEY, {}))
        super().set_state_dict(state_dict)


class OneCycleLR(LRScheduler):
    """Rises to its maximum over `phase_pct` of `total_steps`, then falls to `end_learning_rate`.

    With `three_phase` it first falls back to its start. It moves along a "cos" or is "linear".
    """

    def __init__(
        self,
        max_learning_rate: float,
        total_steps: int,
        divide_factor: float = 25.0,
        end_learning_rate: float = 0.0001,
        phase_pct: float = 0.3,
        anneal_strategy: str = "cos",
        three_phase: bool = False,
        last_epoch: int = -1,
        verbose: bool = False,
    ) -> None:
        _require(anneal_strategy in ("cos", "linear"), "anneal_strategy must be 'cos' or 'linear'")
        _require(total_steps > 0 and end_learning_rate >= 0, "total_steps must be above 0, and no rate below it")
        _require(0 <= phase_pct * (1 + three_phase) <= 1, "phase_pct must be from 0 to 1, or to 0.5 with three_phase")
        start, peak = max_learning_rate / divide_factor, phase_pct * total_steps - 1
        self._corners = [(0.0, start), (peak, max_learning_rate), *[(2 * peak, start)] * three_phase]
        self._corners.append((total_steps - 1, end_learning_rate))
        self._curve = _along_cosine if anneal_strategy == "cos" else _along_line
        super().__init__(start, last_epoch, verbose)

    def get_lr(self) -> float:
        for (first, start), (last, end) in pairwise(self._corners):
            if first <= self.last_epoch < last:
                return self._curve(start, end, (self.last_epoch - first) / (last - first))
        return self._corners[-1][1]


class CyclicLR(LRScheduler):
    """Goes up and down between two rates.

    The height stays ("triangular"), halves with each cycle ("triangular2"), or shrinks by `exp_gamma` with each step
    ("exp_range"). Or else `scale_fn` gives it, from the number of the "cycle" or of the "iterations".
    """

    def __init__(
        self,
        base_learning_rate: float,
        max_learning_rate: float,
        step_size_up: int,
        step_size_down: int | None = None,
        mode: str = "triangular",
        exp_gamma: float = 1.0,
        scale_fn: Callable[[int], float] | None = None,
        scale_mode: str = "cycle",
        last_epoch: int = -1,
        verbose: bool = False,
    ) -> None:
        self._up, self._down = step_size_up, step_size_up if step_size_down is None else step_size_down
        _require(self._up > 0 and self._down > 0, "the step sizes must be above 0")
        _require(scale_fn or mode in ("triangular", "triangular2", "exp_range"), f"there is no mode {mode!r}")
        _require(scale_mode in ("cycle", "iterations"), "scale_mode must be 'cycle' or 'iterations'")
        self.max_lr, self.mode, self.gamma = max_learning_rate, mode, exp_gamma
        self.scale_fn, self.scale_mode = scale_fn, scale_mode
        super().__init__(base_learning_rate, last_epoch, verbose)

    def get_lr(self) -> float:
        cycles, step = divmod(self.last_epoch, self._up + self._down)
        height = min(step / self._up, 1 - (step - self._up) / self._down)
        if self.scale_fn is not None:
            height *= self.scale_fn(cycles + 1 if self.scale_mode == "cycle" else self.last_epoch)
        elif self.mode != "triangular":
            height *= 0.5**cycles if self.mode == "triangular2" else self.gamma**self.last_epoch
        return _along_line(self.base_lr, self.max_lr, height)


class ReduceOnPlateau(LRScheduler):
    """Multiplies the rate by `factor` once a metric has not improved for more than `patience` epochs."""

    keys = ("cooldown_counter", "best", "num_bad_epochs", "last_epoch", "last_lr")

    def __init__(
        self,
        learning_rate: float,
        mode: str = "min",
        factor: float = 0.1,
        patience: int = 10,
        threshold: float = 1e-4,
        threshold_mode: str = "rel",
        cooldown: int = 0,
        min_lr: float = 0,
        epsilon: float = 1e-8,
        verbose: bool = False,
    ) -> None:
        self.mode, self.threshold_mode = mode.lower(), threshold_mode.lower()
        _require(self.mode in ("min", "max"), "mode must be 'min' or 'max'")
        _require(self.threshold_mode in ("rel", "abs"), "threshold_mode must be 'rel' or 'abs'")
        _require(factor < 1, "factor must be below 1")
        self.factor, self.patience, self.threshold = factor, patience, threshold
        self.cooldown, self.min_lr, self.epsilon = cooldown, min_lr, epsilon
        self.cooldown_counter = self.num_bad_epochs = 0
        self.best: float | None = None
        super().__init__(learning_rate, verbose=verbose)

    def step(self, metrics: Any, epoch: int | None = None) -> None:  # type: ignore[override]
        """Go on to the next epoch, given the last one's metric."""
        if np.asarray(metrics).dtype.kind not in "iuf" or np.size(metrics) != 1:
            raise WrongTypeError(f"the metric must be one number, not {metrics!r:.80}")
        metric = np.asarray(metrics).item()
        if self.cooldown_counter:
            self.cooldown_counter -= 1
        elif self._improves(metric):
            self.best, self.num_bad_epochs = metric, 0
        else:
            self.num_bad_epochs += 1
        if self.num_bad_epochs > self.patience:
            self.cooldown_counter, self.num_bad_epochs = self.cooldown, 0
            reduced = max(self.last_lr * self.factor, self.min_lr)
            self.last_lr = reduced if self.last_lr - reduced > self.epsilon else self.last_lr
        super().step(epoch)

    def _improves(self, metric: float) -> bool:
        if self.best is None:
            return True
        gain = self.best - metric if self.mode == "min" else metric - self.best
        return gain > self.threshold * (abs(self.best) if self.threshold_mode == "rel" else 1)

    def get_lr(self) -> float:
        return self.last_lr
