"""Running products and running log-sum-exps, in NumPy."""

from typing import Any

import numpy as np

from paddle_core.core.op_attrs import required
from paddle_core.core.op_values import Array, TensorSpec
from paddle_core.ops.math.dtype_sets import NUMBERS_AND_COMPLEX
from paddle_core.ops.numpy_definitions import grad_of, math_op
from paddle_core.ops.shape_rules import axis_of, like_first, numel

_DIRECTION = {"exclusive": False, "reverse": False}


def _lines(x: Array, axis: int, reverse: bool) -> Array:
    """A view whose first axis is the one scanned, in the order of the scan."""
    return np.moveaxis(np.atleast_1d(x), axis, 0)[:: -1 if reverse else 1]


def _delayed(lines: Array, first: float) -> Array:
    return np.concatenate([np.full_like(lines[:1], first), lines[:-1]])


def _scan(operation: np.ufunc, start: float, x: Array, axis: int, exclusive: bool, reverse: bool) -> Array:
    lines, result = _lines(x, axis, reverse), np.empty_like(x)
    operation.accumulate(_delayed(lines, start) if exclusive else lines, out=_lines(result, axis, reverse))
    return result


def _cumprod_infer(x: TensorSpec, dim: int, **attrs: Any) -> TensorSpec:
    axis_of(dim, len(x.shape))
    return like_first(x)


@math_op("cumprod", _cumprod_infer, attrs={"dim": required("int")} | _DIRECTION, dtypes=NUMBERS_AND_COMPLEX)
def _cumprod(x: Array, dim: int, exclusive: bool, reverse: bool) -> Any:
    return _scan(np.multiply, 1, x, dim, exclusive, reverse)


@grad_of("cumprod")
def _cumprod_grad(x: Array, grad: Array, dim: int, exclusive: bool, reverse: bool) -> Any:
    """Each element gets the product before it, times the gradients after it with their products. Nothing is divided."""
    x, result = x.conj(), grad.copy()
    totals, factors = _lines(result, dim, not reverse), _delayed(_lines(x, dim, not reverse), 0)
    if exclusive:
        totals[...] = _delayed(totals, 0)
    reach = 1
    while reach < len(totals):  # totals[i] += factors[i] * totals[i - 1], in a logarithmic number of passes
        totals[reach:] += factors[reach:] * totals[:-reach]
        factors[reach:] = factors[reach:] * factors[:-reach]
        reach *= 2
    return result * _cumprod(x, dim, True, reverse)


def _logcumsumexp_infer(x: TensorSpec, axis: int, flatten: bool, **attrs: Any) -> TensorSpec:
    shape = (numel(x.shape),) if flatten else x.shape
    axis_of(axis, len(shape))
    return TensorSpec(shape, x.dtype)


@math_op("logcumsumexp", _logcumsumexp_infer, attrs={"axis": -1, "flatten": False} | _DIRECTION)
def _logcumsumexp(x: Array, axis: int, flatten: bool, exclusive: bool, reverse: bool) -> Any:
    lowest = float(np.finfo(x.dtype).min)  # Paddle's empty sum
    return _scan(np.logaddexp, lowest, x.ravel() if flatten else x, axis, exclusive, reverse)


@grad_of("logcumsumexp", reads="Out")
def _logcumsumexp_grad(
    x: Array, out: Array, grad: Array, axis: int, flatten: bool, exclusive: bool, reverse: bool
) -> Any:
    """The sum of grad * exp(x - out) over the later results, in logarithms so that nothing overflows."""

    def total(weights: Array) -> Any:
        logarithms = np.where(weights > 0, np.log(weights) - out, -np.inf)
        return np.exp(x + _scan(np.logaddexp, -np.inf, logarithms, axis, exclusive, not reverse).reshape(x.shape))

    return total(grad) - total(-grad)
