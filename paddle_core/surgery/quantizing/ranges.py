"""Chooses an activation's scale by the noise that it puts into the results of the layers that read it.

One scale serves the whole tensor, so a channel with a small range would get few levels. Where that matters, each
channel is first divided by a number of its own, and the weights are multiplied by it, as in SmoothQuant.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from paddle_core.core.op_values import Array
from paddle_core.surgery.quantizing.layers import Layer
from paddle_core.surgery.quantizing.rounding import LEAST_SCALE, TOP
from paddle_core.surgery.quantizing.statistics import Statistics

_STRENGTHS = (0.5, 0.7, 0.85)  # 1 would give all channels one range, and no room for what the samples did not show
_WORTHWHILE = 4  # dividing may cost a pass over the tensor, so it must cut the noise by this factor
_KEPT_WEIGHT_NOISE = 0.25  # about what is left once the errors make up for each other
_CLIPS = np.geomspace(1, 1 / 8, 19)  # as shares of the peak
_CLIPPING_COST = 4  # a value that is clipped is rare, and often what the network looks for


class Range(NamedTuple):
    scale: float  # the value of the top level, after any division
    divisors: Array | None


class _Reader:
    """One layer's view of the activation. Its noise counts as a share of its result's power."""

    def __init__(self, layer: Layer, mean_squares: Array) -> None:
        weight = layer.by_channel()
        self._peaks, self._taps = np.abs(weight).max(3), weight.shape[3]
        self._mean_squares = mean_squares
        energies = np.einsum("goit,goit->gi", weight, weight, dtype=np.float64).ravel()
        self._power = float(energies @ mean_squares) or 1.0
        self.gains = energies / self._power  # how much of each channel's noise reaches the result
        self.channel_peaks = self._peaks.max(1).ravel()

    def weight_noise(self, divisors: Array) -> float:
        groups = len(self._peaks)
        steps = (self._peaks * divisors.reshape(groups, 1, -1)).max(2).astype(np.float64) / TOP
        inputs = (self._mean_squares / divisors**2).reshape(groups, -1).sum(1) * self._taps
        return float((steps**2).sum(1) @ inputs) / 12 / self._power * _KEPT_WEIGHT_NOISE


def choose_range(statistics: Statistics, layers: Sequence[Layer], may_divide: bool) -> Range:
    readers = [_Reader(layer, statistics.mean_squares()) for layer in layers]
    gains = np.sum([reader.gains for reader in readers], axis=0)
    ones = np.ones(len(gains), np.float32)

    def attempt(divisors: Array) -> tuple[float, Range]:
        noise, scale = _best_clip(statistics, gains, divisors)
        noise += sum(reader.weight_noise(divisors) for reader in readers)
        return (noise, Range(scale, None)) if divisors is ones else (noise * _WORTHWHILE, Range(scale, divisors))

    candidates = [ones]
    weight_peaks = np.max([reader.channel_peaks for reader in readers], axis=0)
    if may_divide and statistics.has_channel_axis and statistics.peaks.any() and weight_peaks.any():
        # The less was seen, the less a channel's own peak tells of its range.
        peaks = np.maximum(_raised(statistics.peaks), max(32 / statistics.rows, 0.5 / statistics.items))
        for strength in _STRENGTHS:
            divisors = peaks**strength / _raised(weight_peaks) ** (1 - strength)
            candidates.append((divisors / divisors.max()).astype(np.float32))
    return min(map(attempt, candidates), key=lambda found: found[0])[1]


def _raised(peaks: Array) -> Array:
    """As shares of the largest. A channel that was almost idle may not stay so."""
    return np.asarray(np.maximum(peaks / peaks.max(), max(np.median(peaks) / peaks.max() / 2, 1e-3)))


def _best_clip(statistics: Statistics, gains: Array, divisors: Array) -> tuple[float, float]:
    """The least noise, and the scale that gives it."""
    channels, bins = np.nonzero(statistics.counts)
    values = statistics.magnitudes()[bins] / divisors[channels]
    shares = statistics.counts[channels, bins] * (gains * divisors**2)[channels] / statistics.rows

    def noise(scale: float) -> float:
        rounding = np.minimum(values, scale / TOP / 12**0.5) ** 2
        return float(shares @ (rounding + _CLIPPING_COST * np.maximum(values - scale, 0) ** 2))

    peak = max(float((statistics.peaks / divisors).max()), LEAST_SCALE)
    return min((noise(scale), float(scale)) for scale in peak * _CLIPS)
