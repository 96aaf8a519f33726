"""Elementwise functions that NumPy lacks."""

import numpy as np

from paddle_core.core.op_values import Array


def sigmoid(x: Array) -> Array:
    result: Array = 1 / (1 + np.exp(-x))
    return result


def round_half_away(x: Array) -> Array:
    """C's `round`; NumPy's takes halves to even."""
    below_half = np.nextafter(x.dtype.type(0.5), x.dtype.type(0))
    rounded: Array = np.trunc(x + np.copysign(below_half, x))
    return rounded
