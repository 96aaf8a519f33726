"""Inverses, powers and linear systems, in NumPy."""

from typing import Any

import numpy as np

from paddle_core.core.op_attrs import required
from paddle_core.core.op_values import Array, TensorSpec
from paddle_core.ops.broadcasting import sum_to
from paddle_core.ops.linalg.matrices import (
    adjoint,
    lapack,
    solve,
    square_grad_infer,
    square_infer,
    substitute,
    system_infer,
    transposed,
    triangle_of,
)
from paddle_core.ops.math.dtype_sets import FLOATS_AND_COMPLEX
from paddle_core.ops.numpy_definitions import grad_of, math_op
from paddle_core.ops.shape_rules import Shape, shapes_agree


@math_op("inverse", square_infer, inputs="Input", outputs="Output", dtypes=FLOATS_AND_COMPLEX)
def _inverse(x: Array) -> Any:
    return lapack(np.linalg.inv, x)


@math_op(
    "inverse_grad",
    square_grad_infer,
    inputs="Output Output@GRAD",
    outputs="Input@GRAD?",
    dtypes=FLOATS_AND_COMPLEX,
    gradient=None,
)
def _inverse_grad(inverse: Array, grad: Array) -> Any:
    return -adjoint(inverse) @ grad @ adjoint(inverse)


@math_op("matrix_power", square_infer, attrs={"n": required("int")}, dtypes=FLOATS_AND_COMPLEX)
def _matrix_power(x: Array, n: int) -> Any:
    return np.linalg.matrix_power(_inverse(x) if n < 0 else x, abs(n))


@grad_of("matrix_power")
def _matrix_power_grad(x: Array, grad: Array, n: int) -> Any:
    if n < 0:
        inverse = _inverse(x)
        return _inverse_grad(inverse, _matrix_power_grad(inverse, grad, -n))
    # The corner of this matrix's power is the sum of the n terms of the product rule.
    blocks = np.block([[adjoint(x), grad], [np.zeros_like(x), adjoint(x)]])
    return np.linalg.matrix_power(blocks, n)[..., : x.shape[-1], x.shape[-1] :]


def _holds_vectors(x: Shape, y: Shape) -> bool:
    return len(y) == 1 or shapes_agree(x[:-1], y)


def _solve_infer(x: TensorSpec, y: TensorSpec) -> TensorSpec:
    if not _holds_vectors(x.shape, y.shape):
        return system_infer(x, y)
    return TensorSpec(system_infer(x, TensorSpec((*y.shape, 1), y.dtype)).shape[:-1], x.dtype)


@math_op("solve", _solve_infer, inputs="X Y", dtypes=FLOATS_AND_COMPLEX)
def _solve(x: Array, y: Array) -> Any:
    return solve(x, y[..., None])[..., 0] if _holds_vectors(x.shape, y.shape) else solve(x, y)


@grad_of("solve", reads="Out")
def _solve_grad(x: Array, y: Array, solution: Array, grad: Array) -> Any:
    vectors = _holds_vectors(x.shape, y.shape)
    if vectors:
        solution, grad = solution[..., None], grad[..., None]
    y_grad = solve(adjoint(x), grad)
    return sum_to(-y_grad @ adjoint(solution), x.shape), sum_to(y_grad[..., 0] if vectors else y_grad, y.shape)


@math_op(
    "triangular_solve",
    system_infer,
    inputs="X Y",
    attrs={"upper": True, "transpose": False, "unitriangular": False},
    dtypes=FLOATS_AND_COMPLEX,
)
def _triangular_solve(x: Array, y: Array, upper: bool, transpose: bool, unitriangular: bool) -> Any:
    return substitute(transposed(x) if transpose else x, y, upper != transpose, unitriangular)


@grad_of("triangular_solve", reads="Out")
def _triangular_solve_grad(
    x: Array, y: Array, solution: Array, grad: Array, upper: bool, transpose: bool, unitriangular: bool
) -> Any:
    y_grad = _triangular_solve(x.conj(), grad, upper, not transpose, unitriangular)
    x_grad = -y_grad @ adjoint(solution)
    x_grad = triangle_of(transposed(x_grad) if transpose else x_grad, upper, strict=unitriangular)
    return sum_to(x_grad, x.shape), sum_to(y_grad, y.shape)
