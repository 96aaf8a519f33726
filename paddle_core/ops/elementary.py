"""Elementwise functions that NumPy lacks."""

import numpy as np

from paddle_core.core.op_values import Array


def sigmoid(x: Array) -> Array:
    result: Array = 1 / (1 + np.exp(-x))
    return result


def logistic_loss(logits: Array, labels: Array) -> Array:
    """The cross-entropy of `sigmoid(logits)`, without overflow."""
    loss: Array = np.maximum(logits, 0) - logits * labels + np.log1p(np.exp(-abs(logits)))
    return loss


def round_half_away(x: Array) -> Array:
    """C's `round`; NumPy's takes halves to even."""
    below_half = np.nextafter(x.dtype.type(0.5), x.dtype.type(0))
    rounded: Array = np.trunc(x + np.copysign(below_half, x))
    return rounded


def product_of_others(x: Array, axes: tuple[int, ...]) -> Array:
    """For each element, the product of the rest of those along `axes`, even if it is zero itself."""
    zero = x == 0
    safe = np.where(zero, 1, x)
    return np.where(zero.sum(axes, keepdims=True) > zero, 0, safe.prod(axes, keepdims=True) / safe)
