"""Kronecker, cross, bilinear and chained products, and the trace, in NumPy."""

from functools import reduce
from itertools import accumulate
from typing import Any

import numpy as np

from paddle_core.core.op_values import Array, TensorSpec
from paddle_core.ops.linalg.matrices import transposed
from paddle_core.ops.math.dtype_sets import NUMBERS_AND_COMPLEX
from paddle_core.ops.numpy_definitions import grad_of, math_op
from paddle_core.ops.shape_rules import (
    Shape,
    axis_of,
    check_count,
    check_rank,
    check_shape,
    common_dtype,
    numel,
    require,
)

FIRST_AXIS_OF_THREE = 9  # the default of cross's `dim`


def _bilinear_infer(x: TensorSpec, y: TensorSpec, weight: TensorSpec, bias: TensorSpec | None) -> TensorSpec:
    check_rank("X", x, 2, 2)
    check_shape("Y", y, (x.shape[0], -1))
    check_shape("Weight", weight, (-1, x.shape[1], y.shape[1]))
    check_count("Bias", bias, weight.shape[0])
    return TensorSpec((x.shape[0], weight.shape[0]), common_dtype(x, y, weight, bias))


@math_op("bilinear_tensor_product", _bilinear_infer, inputs="X Y Weight Bias?")
def _bilinear(x: Array, y: Array, weight: Array, bias: Array | None) -> Any:
    return ((x @ weight) * y).sum(-1).T + (0 if bias is None else bias.ravel())


@grad_of("bilinear_tensor_product")
def _bilinear_grad(x: Array, y: Array, weight: Array, bias: Array | None, grad: Array) -> Any:
    by_output = grad.T[:, :, None]
    x_grad, y_grad = (by_output * (y @ transposed(weight))).sum(0), (by_output * (x @ weight)).sum(0)
    bias_shape = (1, len(weight)) if bias is None else bias.shape  # Paddle's op is not given the bias
    return x_grad, y_grad, x.T @ (by_output * y), grad.sum(0).reshape(bias_shape)


def _paired_dims(x: Shape, y: Shape) -> list[tuple[int, int]]:
    rank = max(len(x), len(y))
    return list(zip((1,) * (rank - len(x)) + x, (1,) * (rank - len(y)) + y, strict=True))


def _kron_infer(x: TensorSpec, y: TensorSpec) -> TensorSpec:
    mixed = {x.dtype.kind, y.dtype.kind} == {"f", "c"}
    dtype = np.promote_types(x.dtype, y.dtype) if mixed else common_dtype(x, y)
    return TensorSpec(tuple(map(numel, _paired_dims(x.shape, y.shape))), dtype)


math_op("kron", _kron_infer, inputs="X Y", dtypes=NUMBERS_AND_COMPLEX)(np.kron)


@grad_of("kron")
def _kron_grad(x: Array, y: Array, grad: Array) -> Any:
    dims = [dim for pair in _paired_dims(x.shape, y.shape) for dim in pair]
    order = [*range(0, len(dims), 2), *range(1, len(dims), 2)]
    outer_grad = grad.reshape(dims).transpose(order).reshape(x.size, y.size)
    return (outer_grad @ y.conj().ravel()).reshape(x.shape), (x.conj().ravel() @ outer_grad).reshape(y.shape)


def _cross_infer(x: TensorSpec, y: TensorSpec, dim: int) -> TensorSpec:
    check_rank("X", x, 1)
    check_shape("Y", y, x.shape)
    candidates = x.shape if dim == FIRST_AXIS_OF_THREE else (x.shape[axis_of(dim, len(x.shape))],)
    require(3 in candidates or -1 in candidates, "a cross product needs an axis of length 3")
    return TensorSpec(x.shape, common_dtype(x, y))


@math_op("cross", _cross_infer, inputs="X Y", attrs={"dim": FIRST_AXIS_OF_THREE}, dtypes=NUMBERS_AND_COMPLEX)
def _cross(x: Array, y: Array, dim: int) -> Any:
    return np.cross(x, y, axis=x.shape.index(3) if dim == FIRST_AXIS_OF_THREE else dim)


@grad_of("cross")
def _cross_grad(x: Array, y: Array, grad: Array, dim: int) -> Any:
    return _cross(y.conj(), grad, dim), _cross(grad, x.conj(), dim)


def _trace_infer(x: TensorSpec, offset: int, axis1: int, axis2: int) -> TensorSpec:
    axes = {axis_of(axis, len(x.shape)) for axis in (axis1, axis2)}
    require(len(axes) == 2, "axis1 and axis2 must differ")
    return TensorSpec(tuple(dim for axis, dim in enumerate(x.shape) if axis not in axes), x.dtype)


def _traced(x: Array, offset: int, axis1: int, axis2: int) -> Array:
    """A view of the diagonal, as the last axis. As in Paddle 2, the order of the two axes does not matter."""
    matrices = np.moveaxis(x, sorted((axis1 % x.ndim, axis2 % x.ndim)), (-2, -1))
    matrices = matrices[..., max(-offset, 0) :, max(offset, 0) :]
    size = min(matrices.shape[-2:])
    diagonal: Array = np.einsum("...ii->...i", matrices[..., :size, :size])
    return diagonal


@math_op("trace", _trace_infer, inputs="Input", attrs={"offset": 0, "axis1": 0, "axis2": 1}, dtypes=NUMBERS_AND_COMPLEX)
def _trace(x: Array, **attrs: int) -> Any:
    return _traced(x, **attrs).sum(-1, x.dtype)


@grad_of("trace", no_need_buffer="Input")
def _trace_grad(x: Array, grad: Array, **attrs: int) -> Any:
    result = np.zeros(x.shape, x.dtype)
    _traced(result, **attrs)[...] = grad[..., None]
    return result


def _multi_dot_infer(factors: list[TensorSpec]) -> TensorSpec:
    shape = factors[0].shape
    check_rank("the first factor", factors[0], 1, 2)
    for position, factor in enumerate(factors[1:], 2):
        is_last_vector = position == len(factors) and len(factor.shape) == 1
        check_shape(f"factor {position}", factor, shape[-1:] if is_last_vector else (shape[-1], -1))
        shape = shape[:-1] + factor.shape[1:]
    return TensorSpec(shape, common_dtype(*factors))


@math_op("multi_dot", _multi_dot_infer, inputs="X+")
def _multi_dot(factors: list[Array]) -> Any:
    return reduce(np.matmul, factors)


@grad_of("multi_dot")
def _multi_dot_grad(factors: list[Array], grad: Array) -> Any:
    matrices = [np.atleast_2d(factors[0]), *(factor[:, None] if factor.ndim == 1 else factor for factor in factors[1:])]
    products = list(accumulate(matrices, np.matmul))
    grad, grads = grad.reshape(products[-1].shape), []
    for before, matrix in zip(products[-2::-1], matrices[:0:-1], strict=True):
        grads.append(before.T @ grad)
        grad = grad @ matrix.T
    return [each.reshape(factor.shape) for each, factor in zip([grad, *grads[::-1]], factors, strict=True)]
