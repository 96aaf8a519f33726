"""The gamma functions, by their asymptotic series in float64."""

import math

import numpy as np

from paddle_core.export.builder import Builder
from paddle_core.export.mappings.primitives import equal, where, widened
from paddle_core.export.table import mapping
from paddle_core.export.tensors import Tensor

_SHIFT = 10  # from here on the series are exact in float64
_BERNOULLI = {2: 1 / 6, 4: -1 / 30, 6: 1 / 42, 8: -1 / 30, 10: 5 / 66, 12: -691 / 2730}


def _series(z: Tensor, coefficients: list[float]) -> Tensor:
    """In the even powers of `1 / z`, from the second on."""
    step = 1 / (z * z)
    result = step * coefficients[-1]
    for coefficient in coefficients[-2::-1]:
        result = (result + coefficient) * step
    return result


def _arguments(b: Builder, given: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """In float64: the input, its reflection if it is negative, and its angle from the nearest pole."""
    x = b.cast(widened(given), np.float64)
    return x, where(x < 0, 1 - x, x), (x - b.op("Round", x)) * math.pi


@mapping("lgamma gammaln")
def _log_gamma(b: Builder, given: Tensor) -> Tensor:
    x, positive, angle = _arguments(b, given)
    is_small, factors = positive < _SHIFT, b.op("Abs", positive)
    for step in range(1, _SHIFT):
        factors = factors * (positive + step)
    z = where(is_small, positive + _SHIFT, positive)
    correction = _series(z, [number / (n * (n - 1)) for n, number in _BERNOULLI.items()]) * z
    result = (z - 0.5) * b.op("Log", z) - z + math.log(2 * math.pi) / 2 + correction
    result = result - b.op("Log", where(is_small, factors, 1))
    reflected = b.op("Log", math.pi / b.op("Abs", b.op("Sin", angle))) - result
    return where(equal(b.op("Abs", x), math.inf), math.inf, where(x < 0, reflected, result))


@mapping("digamma")
def _digamma(b: Builder, given: Tensor) -> Tensor:
    x, positive, angle = _arguments(b, given)
    z = positive + _SHIFT
    result = b.op("Log", z) - 0.5 / z - _series(z, [number / n for n, number in _BERNOULLI.items()])
    result = result - b.op("Sum", 1 / positive, *(1 / (positive + step) for step in range(1, _SHIFT)))
    reflected = where(equal(angle, 0), math.nan, result - math.pi * b.op("Cos", angle) / b.op("Sin", angle))
    return where(x < 0, reflected, result)
