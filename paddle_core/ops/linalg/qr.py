"""The QR factorisation, in NumPy."""

from typing import Any

import numpy as np

from paddle_core.core.errors import UnsupportedError
from paddle_core.core.op_attrs import choice
from paddle_core.core.op_values import Array, TensorSpec
from paddle_core.ops.linalg.matrices import adjoint, diagonal_of, divide_by_adjoint, matrix_dims, with_diagonal
from paddle_core.ops.math.dtype_sets import FLOATS_AND_COMPLEX
from paddle_core.ops.numpy_definitions import grad_of, math_op


def _qr_infer(x: TensorSpec, mode: str) -> tuple[TensorSpec, TensorSpec]:
    batch, rows, columns, smaller = matrix_dims("X", x)
    inner = rows if mode == "complete" else smaller
    q_shape = (0,) if mode == "r" else (*batch, rows, inner)
    return TensorSpec(q_shape, x.dtype), TensorSpec((*batch, inner, columns), x.dtype)


@math_op("qr", _qr_infer, outputs="Q? R", attrs={"mode": choice("reduced", "complete", "r")}, dtypes=FLOATS_AND_COMPLEX)
def _qr(x: Array, mode: Any) -> Any:
    return (np.zeros(0), np.linalg.qr(x, "r")) if mode == "r" else np.linalg.qr(x, mode)


@grad_of("qr", reads="Q R", through="Q R")
def _qr_grad(x: Array, q: Array, r: Array, q_grad: Array, r_grad: Array, mode: str) -> Any:
    rows, columns = x.shape[-2:]
    if mode == "complete" and rows > columns:
        raise UnsupportedError("a tall matrix's complete factors are not unique, so they have no gradient")
    if mode == "r":
        q = np.linalg.qr(x)[0]
        q_grad = np.zeros_like(q)
    # The columns of a wide matrix that lie beyond its square part are just multiplied by Q's adjoint.
    square, rest_grad = r[..., :rows], r_grad[..., rows:]
    q_grad = q_grad + x[..., rows:] @ adjoint(rest_grad)
    middle = np.triu(r_grad[..., :rows] @ adjoint(square) - adjoint(q) @ q_grad)
    middle = with_diagonal(middle + adjoint(middle), diagonal_of(middle).real)
    return np.concatenate([divide_by_adjoint(q_grad + q @ middle, square, True), q @ rest_grad], -1)
