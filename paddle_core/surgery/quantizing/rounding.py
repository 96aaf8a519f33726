"""Rounds a weight to int8, with a scale for each output channel.

A layer's inputs are correlated, above all through their means. So the error of rounding one input's weights is made
up for in those that are still to be rounded, as in GPTQ. That also does the work of a bias correction.
"""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from paddle_core.core.op_values import Array
from paddle_core.surgery.quantizing.layers import Layer
from paddle_core.surgery.quantizing.statistics import BLOCK, Statistics

TOP = 127
LEAST_SCALE = 1e-20  # Paddle changes the formula for one that is near zero
_TAP_CORRELATION = 0.9  # assumed between the pixels of a window
_DAMPING = 0.01  # as a share of the mean square; it keeps a channel that the samples left idle from taking all errors


class RoundedWeight(NamedTuple):
    levels: Array
    scales: Array  # the value of the top level, for each output channel


def round_weight(layer: Layer, inputs: Sequence[Statistics], divisors: Array | None = None) -> RoundedWeight:
    """`inputs` describes what the weight is multiplied by, before each channel is divided by its divisor."""
    weight = layer.by_channel()
    groups, _, channels, _ = weight.shape
    divisors = np.ones(groups * channels, np.float32) if divisors is None else divisors
    exact = weight * divisors.reshape(groups, 1, channels, 1)
    scales = np.maximum(np.abs(exact).max((2, 3), keepdims=True), np.float32(LEAST_SCALE))
    exact *= TOP / scales
    for first, end in _runs_of_channels(groups, channels) if inputs else ():
        moments = sum(each.moments(first, end) for each in inputs) / np.outer(*[divisors[first:end]] * 2)
        part = exact[first // channels, :, first % channels : first % channels + end - first]
        _round_part(part, moments, sum(each.moment_rows for each in inputs))
    return RoundedWeight(layer.as_stored(np.rint(exact, out=exact).astype(np.int8)), scales.ravel())


def _runs_of_channels(groups: int, channels: int) -> Iterator[tuple[int, int]]:
    """Those that share both a group and a block of the statistics."""
    return pairwise(sorted({*range(0, groups * channels + 1, channels), *range(0, groups * channels, BLOCK)}))


def _round_part(part: Array, moments: Array, rows_seen: int) -> None:
    """In place. `part` is [output channel, input channel, tap]."""
    outputs, channels, taps = part.shape
    if not moments.trace() > 0:
        return
    moments = moments / moments.diagonal().mean()
    doubt = channels / (channels + rows_seen)  # few rows show correlations that are not there
    moments += np.diag(doubt * moments.diagonal() + _DAMPING)
    if channels * taps <= BLOCK:
        moments = np.kron(moments, _TAP_CORRELATION + (1 - _TAP_CORRELATION) * np.eye(taps))
        part[...] = _round_rows(part.reshape(outputs, -1).T, moments).T.reshape(part.shape)
    else:
        rows = part.transpose(1, 0, 2).reshape(channels, -1)
        part[...] = _round_rows(rows, moments).reshape(channels, outputs, taps).transpose(1, 0, 2)


def _round_rows(rows: Array, moments: Array) -> Array:
    """The row with the largest input goes first, so that most rows are left to make up for its error."""
    order = np.argsort(-moments.diagonal(), kind="stable")
    factor = np.linalg.cholesky(np.linalg.inv(moments[np.ix_(order, order)]))
    shares = (factor / factor.diagonal()).astype(np.float32)
    levels, errors = np.empty(rows.shape, np.float32), np.empty(rows.shape, np.float32)
    for done, row in enumerate(order):
        wanted = rows[row] - shares[done, :done] @ errors[:done]
        levels[row] = np.minimum(np.maximum(np.rint(wanted), -TOP), TOP)
        errors[done] = wanted - levels[row]
    return levels
