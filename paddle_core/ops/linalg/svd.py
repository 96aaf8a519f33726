"""The singular value decomposition, and the ranks and least squares that rest on it, in NumPy."""

from typing import Any

import numpy as np

from paddle_core.core.op_attrs import choice
from paddle_core.core.op_values import Array, TensorSpec
from paddle_core.core.registry import no_gradient
from paddle_core.ops.linalg.matrices import (
    adjoint,
    check_finite,
    diagonal_of,
    lapack,
    matrix_dims,
    quotient_or_zero,
    square_infer,
    with_diagonal,
)
from paddle_core.ops.math.dtype_sets import FLOATS_AND_COMPLEX
from paddle_core.ops.numpy_definitions import grad_of, math_op
from paddle_core.ops.shape_rules import INT32, INT64, Specs, broadcast_shape, check_shape, real_dtype, require


def _svd_infer(x: TensorSpec, full_matrices: bool = False) -> tuple[TensorSpec, ...]:
    batch, rows, columns, smaller = matrix_dims("X", x)
    return (
        TensorSpec((*batch, rows, rows if full_matrices else smaller), x.dtype),
        TensorSpec((*batch, smaller), real_dtype(x.dtype)),
        TensorSpec((*batch, columns if full_matrices else smaller, columns), x.dtype),
    )


@math_op("svd", _svd_infer, outputs="U S VH", attrs={"full_matrices": False}, dtypes=FLOATS_AND_COMPLEX)
def _svd(x: Array, full_matrices: bool = False) -> Any:
    check_finite(x)
    return lapack(np.linalg.svd, x, full_matrices)


@grad_of("svd", reads="U S VH", through="U S VH", no_need_buffer="X")
def _svd_grad(
    x: Array, u: Array, values: Array, vh: Array, u_grad: Array, values_grad: Array, vh_grad: Array, full_matrices: bool
) -> Any:
    """Vectors beyond those of the singular values are arbitrary, so no gradient flows through them."""
    count = values.shape[-1]
    u, u_grad, vh, vh_grad = u[..., :count], u_grad[..., :count], vh[..., :count, :], vh_grad[..., :count, :]
    by_column, by_row = values[..., None, :], values[..., :, None]
    left, right = adjoint(u) @ u_grad, vh_grad @ adjoint(vh)
    turns = (left - adjoint(left)) * by_column + by_row * (adjoint(right) - right)
    phases = quotient_or_zero(diagonal_of(left - adjoint(left)), 2 * values)
    grad = u @ with_diagonal(quotient_or_zero(turns, by_column**2 - by_row**2), values_grad + phases) @ vh
    if x.shape[-2] > count:
        grad += quotient_or_zero(u_grad - u @ left, by_column) @ vh
    if x.shape[-1] > count:
        grad += u @ quotient_or_zero(vh_grad - right @ vh, by_row)
    return grad


@math_op("svdvals", lambda x: _svd_infer(x)[1], inputs="x", outputs="s", dtypes=FLOATS_AND_COMPLEX)
def _singular_values(x: Array) -> Any:
    check_finite(x)
    return lapack(np.linalg.svd, x, compute_uv=False)


@grad_of("svdvals")
def _singular_values_grad(x: Array, grad: Array) -> Any:
    u, _, vh = _svd(x)
    return u * grad[..., None, :] @ vh


def _rank_shape(x: TensorSpec, hermitian: bool, *tolerances: TensorSpec | None) -> tuple[int, ...]:
    batch = matrix_dims("X", square_infer(x) if hermitian else x)[0]
    given = [tolerance for tolerance in tolerances if tolerance is not None]
    require(all(tolerance.dtype.kind == "f" for tolerance in given), "a tolerance must be a float")
    return broadcast_shape(batch, *(tolerance.shape for tolerance in given))


def _rounding_error(x: Array) -> float:
    """The relative tolerance for when none is given."""
    return float(np.finfo(x.dtype).eps * max(x.shape[-2:]))


def _rank(x: Array, hermitian: bool, absolute: Any, relative: Any) -> Any:
    values = np.abs(lapack(np.linalg.eigvalsh, x)) if hermitian else _singular_values(x)
    threshold = np.maximum(absolute, relative * values.max(-1, initial=0))
    return (values > np.asarray(threshold, values.dtype)[..., None]).sum(-1)


@math_op(
    "matrix_rank",
    lambda x, tolerance, hermitian, **attrs: TensorSpec(_rank_shape(x, hermitian, tolerance), INT32),
    inputs="X TolTensor?",
    attrs={"tol": 0.0, "hermitian": False, "use_default_tol": True},
    dtypes=FLOATS_AND_COMPLEX,
    gradient=no_gradient,
)
def _matrix_rank(x: Array, tolerance: Array | None, tol: float, hermitian: bool, use_default_tol: bool) -> Any:
    if use_default_tol:
        return _rank(x, hermitian, 0 if tolerance is None else tolerance, _rounding_error(x))
    return _rank(x, hermitian, tol if tolerance is None else tolerance, 0)


@math_op(
    "matrix_rank_atol_rtol",
    lambda x, absolute, relative, hermitian: TensorSpec(_rank_shape(x, hermitian, absolute, relative), INT64),
    inputs="x atol rtol?",
    outputs="out",
    attrs={"hermitian": False},
    dtypes=FLOATS_AND_COMPLEX,
    gradient=no_gradient,
)
def _matrix_rank_atol_rtol(x: Array, absolute: Array, relative: Array | None, hermitian: bool) -> Any:
    return _rank(x, hermitian, absolute, (absolute == 0) * _rounding_error(x) if relative is None else relative)


def _lstsq_infer(x: TensorSpec, y: TensorSpec, full_rank_residuals: bool, **attrs: Any) -> Specs:
    batch, rows, columns, smaller = matrix_dims("X", x)
    *_, sides = check_shape("Y", y, (*batch, rows, -1), like=x)
    has_residuals = rows > columns or smaller < 0
    residuals = TensorSpec((*batch, sides) if has_residuals else (0,), x.dtype)
    return (
        TensorSpec((*batch, columns, sides), x.dtype),
        None if full_rank_residuals and has_residuals else residuals,  # their rank depends on the data
        TensorSpec(batch, INT32),
        TensorSpec((*batch, smaller), x.dtype),
    )


@math_op(
    "lstsq",
    _lstsq_infer,
    inputs="X Y",
    outputs="Solution Residuals? Rank? SingularValues?",
    attrs={"rcond": 0.0, "driver": choice("gels", "gelsy", "gelsd", "gelss"), "full_rank_residuals": False},
    gradient=None,
)
def _lstsq(x: Array, y: Array, rcond: float, driver: str, full_rank_residuals: bool) -> Any:
    """Every driver gives the solution of least norm. With `full_rank_residuals`, residuals are as in Paddle 3."""
    rows, columns = x.shape[-2:]
    u, values, vh = _svd(x)
    cutoff = rcond if rcond >= 0 and driver != "gels" else float(np.finfo(x.dtype).eps)
    kept = values > cutoff * values[..., :1]
    solution = adjoint(vh) @ (np.where(kept, 1 / values, 0)[..., None] * (adjoint(u) @ y))
    omitted = rows <= columns or (full_rank_residuals and (driver == "gelsy" or not kept.all()))
    residuals = np.zeros(0, x.dtype) if omitted else np.square(x @ solution - y).sum(-2)
    return solution, residuals, kept.sum(-1), values
