"""The Cholesky factorisation, and solving with it, in NumPy."""

from typing import Any

import numpy as np

from paddle_core.core.op_values import Array, TensorSpec
from paddle_core.ops.broadcasting import sum_to
from paddle_core.ops.linalg.matrices import (
    diagonal_of,
    lapack,
    square_grad_infer,
    square_infer,
    substitute,
    system_infer,
    transposed,
    with_diagonal,
)
from paddle_core.ops.numpy_definitions import grad_of, math_op

_ATTRS = {"upper": False}


def _flip(x: Array, upper: bool) -> Array:
    """Turns the upper factor into the lower one, and back."""
    return transposed(x) if upper else x


@math_op("cholesky", square_infer, attrs=_ATTRS)
def _cholesky(x: Array, upper: bool) -> Any:
    return _flip(lapack(np.linalg.cholesky, _flip(x, upper)), upper)


@math_op("cholesky_grad", square_grad_infer, inputs="Out Out@GRAD", outputs="X@GRAD?", attrs=_ATTRS, gradient=None)
def _cholesky_grad(factor: Array, grad: Array, upper: bool) -> Any:
    """The input is taken to be symmetric, and so is its gradient."""
    upper_factor = _flip(factor, not upper)
    middle = np.tril(upper_factor @ _flip(grad, upper))
    middle = with_diagonal(middle + transposed(middle), diagonal_of(middle)) / 2
    return substitute(upper_factor, transposed(substitute(upper_factor, middle, True)), True)


def _cholesky_solve_infer(b: TensorSpec, factor: TensorSpec, upper: bool) -> TensorSpec:
    return system_infer(factor, b)


@math_op("cholesky_solve", _cholesky_solve_infer, inputs="X Y", attrs=_ATTRS)
def _cholesky_solve(b: Array, factor: Array, upper: bool) -> Any:
    lower = _flip(factor, upper)
    return substitute(transposed(lower), substitute(lower, b, False), True)


@grad_of("cholesky_solve", reads="Out")
def _cholesky_solve_grad(b: Array, factor: Array, solution: Array, grad: Array, upper: bool) -> Any:
    b_grad = _cholesky_solve(grad, factor, upper)
    matrix_grad = -b_grad @ transposed(solution)
    lower_grad = np.tril((matrix_grad + transposed(matrix_grad)) @ np.tril(_flip(factor, upper)))
    return sum_to(b_grad, b.shape), sum_to(_flip(lower_grad, upper), factor.shape)
