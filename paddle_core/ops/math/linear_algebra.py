"""Small products and square-matrix functions, in NumPy."""

from collections.abc import Callable
from functools import reduce
from typing import Any

import numpy as np

from paddle_core.core.errors import InvalidArgumentError
from paddle_core.core.op_attrs import required
from paddle_core.core.op_values import Array, TensorSpec
from paddle_core.core.registry import NUMBERS
from paddle_core.ops.math.defining import math_op
from paddle_core.ops.shape_rules import (
    axis_of,
    broadcast_shape,
    check_count,
    check_rank,
    check_shape,
    common_dtype,
    like_first,
    numel,
)

_FIRST_AXIS_OF_THREE = 9  # the default of cross's `dim`


def _bilinear_infer(x: TensorSpec, y: TensorSpec, weight: TensorSpec, bias: TensorSpec | None) -> TensorSpec:
    check_rank("X", x, 2, 2)
    check_shape("Y", y, (x.shape[0], -1))
    check_shape("Weight", weight, (-1, x.shape[1], y.shape[1]))
    check_count("Bias", bias, weight.shape[0])
    return TensorSpec((x.shape[0], weight.shape[0]), common_dtype(x, y, weight, bias))


@math_op("bilinear_tensor_product", _bilinear_infer, inputs="X Y Weight Bias?")
def _bilinear(x: Array, y: Array, weight: Array, bias: Array | None) -> Any:
    return ((x @ weight) * y).sum(-1).T + (0 if bias is None else bias.ravel())


def _kron_infer(x: TensorSpec, y: TensorSpec) -> TensorSpec:
    rank = max(len(x.shape), len(y.shape))
    padded = [(1,) * (rank - len(spec.shape)) + spec.shape for spec in (x, y)]
    return TensorSpec(tuple(numel(pair) for pair in zip(*padded, strict=True)), common_dtype(x, y))


math_op("kron", _kron_infer, inputs="X Y", dtypes=NUMBERS)(np.kron)


def _cross_infer(x: TensorSpec, y: TensorSpec, dim: int) -> TensorSpec:
    check_rank("X", x, 1)
    check_shape("Y", y, x.shape)
    candidates = x.shape if dim == _FIRST_AXIS_OF_THREE else (x.shape[axis_of(dim, len(x.shape))],)
    if 3 not in candidates and -1 not in candidates:
        raise InvalidArgumentError("a cross product needs an axis of length 3")
    return TensorSpec(x.shape, common_dtype(x, y))


@math_op("cross", _cross_infer, inputs="X Y", attrs={"dim": _FIRST_AXIS_OF_THREE}, dtypes=NUMBERS)
def _cross(x: Array, y: Array, dim: int) -> Any:
    return np.cross(x, y, axis=x.shape.index(3) if dim == _FIRST_AXIS_OF_THREE else dim)


def _trace_infer(x: TensorSpec, offset: int, axis1: int, axis2: int) -> TensorSpec:
    axes = {axis_of(axis, len(x.shape)) for axis in (axis1, axis2)}
    if len(axes) != 2:
        raise InvalidArgumentError("axis1 and axis2 must differ")
    return TensorSpec(tuple(dim for axis, dim in enumerate(x.shape) if axis not in axes), x.dtype)


@math_op("trace", _trace_infer, inputs="Input", attrs={"offset": 0, "axis1": 0, "axis2": 1}, dtypes=NUMBERS)
def _trace(x: Array, offset: int, axis1: int, axis2: int) -> Any:
    reach = min(max(x.shape), 2**31 - 1)
    first, second = sorted((axis1 % x.ndim, axis2 % x.ndim))  # as Paddle does
    return np.trace(x, max(-reach, min(offset, reach)), first, second)


def _multi_dot_infer(factors: list[TensorSpec]) -> TensorSpec:
    shape = factors[0].shape
    check_rank("the first factor", factors[0], 1, 2)
    for position, factor in enumerate(factors[1:], 2):
        is_last_vector = position == len(factors) and len(factor.shape) == 1
        check_shape(f"factor {position}", factor, shape[-1:] if is_last_vector else (shape[-1], -1))
        shape = shape[:-1] + factor.shape[1:]
    return TensorSpec(shape, common_dtype(*factors))


math_op("multi_dot", _multi_dot_infer, inputs="X+")(lambda factors: reduce(np.matmul, factors))


def _square_infer(x: TensorSpec, **attrs: Any) -> TensorSpec:
    check_rank("the matrix", x, 2)
    check_shape("the matrix", x, (*x.shape[:-2], x.shape[-1], x.shape[-2]))
    return like_first(x)


def _solved(function: Callable[..., Any], *arguments: Any) -> Any:
    try:
        return function(*arguments)
    except np.linalg.LinAlgError as error:
        raise InvalidArgumentError(str(error).lower()) from None


@math_op("inverse", _square_infer, inputs="Input", outputs="Output")
def _inverse(x: Array) -> Any:
    return _solved(np.linalg.inv, x)


@math_op("matrix_power", _square_infer, attrs={"n": required("int")})
def _matrix_power(x: Array, n: int) -> Any:
    return np.linalg.matrix_power(_solved(np.linalg.inv, x) if n < 0 else x, abs(n))


@math_op("cholesky", _square_infer, attrs={"upper": False})
def _cholesky(x: Array, upper: bool) -> Any:
    lower = _solved(np.linalg.cholesky, x.swapaxes(-1, -2) if upper else x)
    return lower.swapaxes(-1, -2) if upper else lower


@math_op("determinant", lambda x: TensorSpec(_square_infer(x).shape[:-2], x.dtype), inputs="Input")
def _determinant(x: Array) -> Any:
    return np.linalg.det(x)


@math_op("slogdeterminant", lambda x: TensorSpec((2, *_square_infer(x).shape[:-2]), x.dtype), inputs="Input")
def _slogdeterminant(x: Array) -> Any:
    return np.stack(np.linalg.slogdet(x))


def _solve_infer(x: TensorSpec, y: TensorSpec, **attrs: bool) -> TensorSpec:
    size = _square_infer(x).shape[-1]
    own = y.shape[-2:]
    check_shape("Y", y, (size,) if len(own) < 2 else (*y.shape[:-2], size, -1))
    return TensorSpec(broadcast_shape(x.shape[:-2], y.shape[:-2]) + own, common_dtype(x, y))


def _solve(x: Array, y: Array) -> Any:
    columns = y[:, None] if y.ndim == 1 else y
    result = _solved(np.linalg.solve, x, columns.reshape((1,) * (x.ndim - columns.ndim) + columns.shape))
    return result[..., 0] if y.ndim == 1 else result


math_op("solve", _solve_infer, inputs="X Y")(_solve)


@math_op(
    "triangular_solve", _solve_infer, inputs="X Y", attrs={"upper": True, "transpose": False, "unitriangular": False}
)
def _triangular_solve(x: Array, y: Array, upper: bool, transpose: bool, unitriangular: bool) -> Any:
    triangle = np.triu(x) if upper else np.tril(x)
    if unitriangular:
        triangle = np.where(np.eye(x.shape[-1], dtype=bool), 1, triangle)
    return _solve(triangle.swapaxes(-1, -2) if transpose else triangle, y)
