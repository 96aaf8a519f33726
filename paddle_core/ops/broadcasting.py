"""Undoing a broadcast, for the gradients that are written in NumPy."""

import numpy as np

from paddle_core.core.op_values import Array
from paddle_core.ops.shape_rules import Shape


def sum_to(grad: Array, shape: Shape) -> Array:
    """The gradient of something of this shape that was broadcast to the shape of `grad`."""
    grad = np.asarray(grad)
    rank = max(grad.ndim, len(shape))
    grad, padded = grad.reshape((1,) * (rank - grad.ndim) + grad.shape), (1,) * (rank - len(shape)) + shape
    return np.asarray(grad.sum(tuple(axis for axis in range(rank) if padded[axis] == 1), grad.dtype)).reshape(shape)
