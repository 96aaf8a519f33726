"""What the ops on batches of matrices share. The last two axes are those of a matrix."""

from collections.abc import Callable
from typing import Any

import numpy as np

from paddle_core.core.errors import InvalidArgumentError
from paddle_core.core.op_values import Array, TensorSpec
from paddle_core.ops.shape_rules import Shape, broadcast_shape, check_rank, check_shape, common_dtype, require


def matrix_dims(name: str, x: TensorSpec) -> tuple[Shape, int, int, int]:
    """The batch's shape, the numbers of rows and of columns, and the smaller of the two."""
    check_rank(name, x, 2)
    rows, columns = x.shape[-2:]
    return x.shape[:-2], rows, columns, min(rows, columns)


def square_infer(x: TensorSpec, **attrs: Any) -> TensorSpec:
    batch, rows, columns, _ = matrix_dims("the matrix", x)
    return TensorSpec(check_shape("the matrix", x, (*batch, columns, rows)), x.dtype)


def square_grad_infer(result: TensorSpec, grad: TensorSpec, **attrs: Any) -> TensorSpec:
    """For a gradient op that is given a square result in the place of the input."""
    shape = check_shape("the result's gradient", grad, square_infer(result).shape)
    return TensorSpec(shape, common_dtype(result, grad))


def system_infer(a: TensorSpec, b: TensorSpec, **attrs: Any) -> TensorSpec:
    """The solution for square matrices `a` and right-hand sides `b`, whose batches broadcast."""
    size = square_infer(a).shape[-1]
    batch = matrix_dims("the right-hand side", b)[0]
    shape = check_shape("the right-hand side", b, (*batch, size, -1))
    return TensorSpec(broadcast_shape(a.shape[:-2], batch) + shape[-2:], common_dtype(a, b))


def lapack(function: Callable[..., Any], *arguments: Any, **options: Any) -> Any:
    """Call a function of `numpy.linalg`."""
    try:
        return function(*arguments, **options)
    except np.linalg.LinAlgError as error:
        raise InvalidArgumentError(str(error).lower()) from None


def check_finite(x: Array) -> None:
    """LAPACK's iterations may never end on anything else."""
    require(np.isfinite(x).all(), "the matrix must not hold NaN or infinity")


def transposed(x: Array) -> Array:
    return x.swapaxes(-1, -2)


def adjoint(x: Array) -> Array:
    """The conjugate transpose."""
    return transposed(x).conj()


def diagonal_of(x: Array) -> Array:
    return x.diagonal(0, -2, -1)


def with_diagonal(x: Array, values: Any) -> Array:
    """A copy of square matrices, with another diagonal."""
    result = x.astype(np.result_type(x, values))
    np.einsum("...ii->...i", result)[...] = values
    return result


def triangle_of(x: Array, upper: bool, strict: bool = False) -> Array:
    return np.triu(x, int(strict)) if upper else np.tril(x, -int(strict))


def quotient_or_zero(numerator: Array, denominator: Array) -> Array:
    """0 / 0 is 0: equal eigenvalues or singular values matter only to a loss that depends on their vectors."""
    return np.where(numerator == 0, 0, numerator / denominator)


def solve(a: Array, b: Array) -> Array:
    """`a`'s inverse times `b`, which holds matrices even where NumPy 1 would see vectors."""
    result: Array = lapack(np.linalg.solve, a, b.reshape((1,) * (a.ndim - b.ndim) + b.shape))
    return result


def substitute(a: Array, b: Array, upper: bool, unit: bool = False) -> Array:
    """`solve` for one triangle of `a`, whose diagonal counts as ones if `unit`."""
    size = a.shape[-1]
    shape = np.broadcast_shapes(a.shape[:-2], b.shape[:-2]) + b.shape[-2:]
    x = np.broadcast_to(b, shape).astype(np.result_type(a, b), order="C")
    if x.size == 0:
        return x
    for row in reversed(range(size)) if upper else range(size):
        here, known = slice(row, row + 1), slice(row + 1, size) if upper else slice(row)
        x[..., here, :] -= a[..., here, known] @ x[..., known, :]
        if not unit:
            x[..., here, :] /= a[..., here, here]
    return x


def divide_by_adjoint(b: Array, a: Array, upper: bool) -> Array:
    """`b` times the inverse of the adjoint of one triangle of `a`."""
    return adjoint(substitute(a, adjoint(b), upper))
