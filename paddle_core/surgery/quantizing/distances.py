"""How far one result is from another."""

from math import inf

import numpy as np

from paddle_core.core.op_values import Array

_STEEPEST = 0.25  # the most that a probability moves for each unit of log-odds
_CLOSE = 3  # a call with these log-odds counts half as much as an even one
_CERTAIN = 10  # beyond these log-odds, a change counts as a share of them
_LEAST_PROBABILITY = 1e-30


class Expected:
    """One float32 result. The error of several is the root of their summed `squared_error` over their summed `norm`.

    That is the relative error in the Euclidean norm. But probabilities that are nearly 0 or 1 hide their errors, and
    a few samples may hold no close call. So for classes it is how far a close call's probability would move, as told
    by the log-odds of the two likeliest ones.
    """

    def __init__(self, array: Array, class_axis: int | None) -> None:
        self._shape, self.class_axis = array.shape, class_axis
        if class_axis is None:
            self._is_finite = np.isfinite(array)
            self._values = array[self._is_finite]
            self.norm = _sum_of_squares(self._values)
        else:
            self._best_two = np.take(np.argpartition(array, -2, class_axis), [-1, -2], class_axis)
            self._values = self._log_odds(array)
            self._weights = 1 / (1 + (self._values / _CLOSE) ** 2)
            self.norm = float(self._weights.sum())

    def squared_error(self, result: Array | None) -> float:
        """A result of another shape is as wrong as zeros would be."""
        if result is None or result.shape != self._shape:
            return self.norm
        if self.class_axis is None:
            error = _sum_of_squares(result[self._is_finite].astype(np.float64) - self._values)
        else:
            change = (self._log_odds(result) - self._values) / np.maximum(self._values / _CERTAIN, 1)
            error = float((self._weights * (change * _STEEPEST) ** 2).sum())
        return error if np.isfinite(error) else inf

    def _log_odds(self, probabilities: Array) -> Array:
        assert self.class_axis is not None
        pair = np.take_along_axis(probabilities, self._best_two, self.class_axis).astype(np.float64)
        return np.asarray(-np.diff(np.log(np.maximum(pair, _LEAST_PROBABILITY)), axis=self.class_axis))


def class_axis(arrays: list[Array]) -> int | None:
    """The axis along which all of them are probabilities that add up to 1, if there is one."""

    def has_classes(array: Array, axis: int) -> bool:
        fits = -array.ndim <= axis < array.ndim and array.shape[axis] > 1
        return fits and bool((array >= 0).all()) and np.allclose(array.sum(axis), 1, 1e-3)

    return next((axis for axis in (-1, 1) if all(has_classes(array, axis) for array in arrays)), None)


def _sum_of_squares(values: Array) -> float:
    return float(np.square(values, dtype=np.float64).sum())
