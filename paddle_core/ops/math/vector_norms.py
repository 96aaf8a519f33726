"""Norms of vectors, and the ops that divide by them, in NumPy."""

from typing import Any

import numpy as np

from paddle_core.core.op_attrs import required
from paddle_core.core.op_values import Array, TensorSpec
from paddle_core.ops.broadcasting import sum_to
from paddle_core.ops.math.dtype_sets import FLOATS_AND_COMPLEX
from paddle_core.ops.math.reduced_axes import reduce_infer, reduced_spec, spread
from paddle_core.ops.math.reduction import ATTRS
from paddle_core.ops.numpy_definitions import grad_of, math_op
from paddle_core.ops.shape_rules import (
    Shape,
    axes_of,
    axis_of,
    broadcast_shape,
    check_rank,
    check_shape,
    common_dtype,
    like_first,
    reduced_shape,
)


def _p_norm(x: Array, order: float, axes: Shape | None) -> Any:
    magnitude = np.abs(x)
    if order == 0:
        return (x != 0).sum(axes, keepdims=True)
    if order == np.inf:
        return magnitude.max(axes, keepdims=True, initial=0)
    if order == -np.inf:
        return magnitude.min(axes, keepdims=True, initial=np.inf)
    return (magnitude**order).sum(axes, keepdims=True) ** (1 / order)


def _p_norm_slope(x: Array, order: float, axes: Shape | None) -> Any:
    norm = _p_norm(x, order, axes)
    if order == 0:
        return np.zeros_like(x)
    if np.isinf(order):
        return np.sign(x) * (np.abs(x) == norm)
    return np.where((norm == 0) | (x == 0), 0, np.sign(x) * (np.abs(x) / norm) ** (order - 1))


def _p_norm_infer(x: TensorSpec, axis: int, keepdim: bool, asvector: bool, **attrs: Any) -> TensorSpec:
    return reduced_spec(x, axes_of([axis], len(x.shape), asvector), keepdim)


@math_op(
    "p_norm", _p_norm_infer, attrs={"porder": 2.0, "axis": -1, "keepdim": False, "asvector": False}, harmless="epsilon"
)
def _p_norm_op(x: Array, porder: float, axis: int, keepdim: bool, asvector: bool) -> Any:
    axes = axes_of([axis], x.ndim, asvector)
    return _p_norm(x, porder, axes).reshape(reduced_shape(x.shape, axes, keepdim))


@grad_of("p_norm")
def _p_norm_grad(x: Array, grad: Array, porder: float, axis: int, keepdim: bool, asvector: bool) -> Any:
    axes = axes_of([axis], x.ndim, asvector)
    return spread(grad, x, axes) * _p_norm_slope(x, porder, axes)


@math_op("frobenius_norm", reduce_infer, attrs=ATTRS, dtypes=FLOATS_AND_COMPLEX)
def _frobenius_norm(x: Array, dim: list[int], keep_dim: bool, reduce_all: bool, **attrs: Any) -> Any:
    return np.sqrt((x * x.conj()).real.sum(axes_of(dim, x.ndim, reduce_all), keepdims=keep_dim))


@grad_of("frobenius_norm")
def _frobenius_norm_grad(x: Array, grad: Array, dim: list[int], reduce_all: bool, **attrs: Any) -> Any:
    axes = axes_of(dim, x.ndim, reduce_all)
    norm = _p_norm(x, 2, axes)
    return np.where(norm == 0, 0, spread(grad.real, x, axes) * x / norm)


def _norm_infer(x: TensorSpec, axis: int, epsilon: float) -> tuple[TensorSpec, TensorSpec]:
    return like_first(x), reduced_spec(x, axes_of([axis], len(x.shape)), True)


@math_op("norm", _norm_infer, outputs="Out Norm?", attrs={"axis": 1, "epsilon": 1e-10})
def _norm(x: Array, axis: int, epsilon: float) -> Any:
    norm = np.sqrt((x * x).sum(axes_of([axis], x.ndim), keepdims=True) + epsilon)
    return x / norm, norm


@grad_of("norm")
def _norm_grad(x: Array, grad: Array, axis: int, epsilon: float) -> Any:
    axes = axes_of([axis], x.ndim)
    square = (x * x).sum(axes, keepdims=True) + epsilon
    return (grad - x * (x * grad).sum(axes, keepdims=True) / square) / np.sqrt(square)


@math_op("squared_l2_norm", lambda x: TensorSpec((1,), x.dtype))
def _squared_l2_norm(x: Array) -> Any:
    return (x * x).sum().reshape(1)


@grad_of("squared_l2_norm")
def _squared_l2_norm_grad(x: Array, grad: Array) -> Any:
    return 2 * grad.reshape(()) * x


@math_op("l1_norm", lambda x: TensorSpec((), x.dtype))
def _l1_norm(x: Array) -> Any:
    return np.abs(x).sum()


@grad_of("l1_norm")
def _l1_norm_grad(x: Array, grad: Array) -> Any:
    return grad * np.sign(x)


def _limited(x: Array, order: float, axes: Shape | None, max_norm: float) -> Any:
    norm = _p_norm(x, order, axes)
    return x * np.where(norm > max_norm, max_norm / norm, 1)


def _limited_grad(x: Array, grad: Array, order: float, axes: Shape | None, max_norm: float) -> Any:
    norm = _p_norm(x, order, axes)
    along = (grad * x).sum(axes, keepdims=True) / norm
    return np.where(norm > max_norm, (grad - along * _p_norm_slope(x, order, axes)) * max_norm / norm, grad)


@math_op("clip_by_norm", like_first, attrs={"max_norm": required("float")})
def _clip_by_norm(x: Array, max_norm: float) -> Any:
    return _limited(x, 2, None, max_norm)


@grad_of("clip_by_norm")
def _clip_by_norm_grad(x: Array, grad: Array, max_norm: float) -> Any:
    return _limited_grad(x, grad, 2, None, max_norm)


def _other_axes(x: Array, axis: int) -> Shape:
    return tuple(other for other in range(x.ndim) if other != axis_of(axis, x.ndim))


def _renorm_infer(x: TensorSpec, axis: int, **attrs: Any) -> TensorSpec:
    axis_of(axis, len(x.shape))
    return like_first(x)


@math_op(
    "renorm", _renorm_infer, attrs={"p": required("float"), "axis": required("int"), "max_norm": required("float")}
)
def _renorm(x: Array, p: float, axis: int, max_norm: float) -> Any:
    return _limited(x, p, _other_axes(x, axis), max_norm)


@grad_of("renorm")
def _renorm_grad(x: Array, grad: Array, p: float, axis: int, max_norm: float) -> Any:
    return _limited_grad(x, grad, p, _other_axes(x, axis), max_norm)


def _dist_infer(x: TensorSpec, y: TensorSpec, p: float) -> TensorSpec:
    broadcast_shape(x.shape, y.shape)
    return TensorSpec((), common_dtype(x, y))


@math_op("dist", _dist_infer, inputs="X Y", attrs={"p": 2.0})
def _dist(x: Array, y: Array, p: float) -> Any:
    return _p_norm(x - y, p, None).reshape(())


@grad_of("dist")
def _dist_grad(x: Array, y: Array, grad: Array, p: float) -> Any:
    slope = grad * _p_norm_slope(x - y, p, None)
    return sum_to(slope, x.shape), -sum_to(slope, y.shape)


def _cos_sim_infer(x: TensorSpec, y: TensorSpec) -> tuple[TensorSpec, ...]:
    check_rank("X", x, 2)
    check_shape("Y", y, (1 if y.shape[:1] == (1,) else x.shape[0], *x.shape[1:]))
    return tuple(TensorSpec((spec.shape[0], 1), common_dtype(x, y)) for spec in (x, x, y))


def _rows(x: Array) -> tuple[Array, Array]:
    """`x` as a matrix, and the length of each row."""
    matrix = x.reshape(len(x), int(np.prod(x.shape[1:])))
    return matrix, _p_norm(matrix, 2, (1,))


@math_op("cos_sim", _cos_sim_infer, inputs="X Y", outputs="Out XNorm? YNorm?")
def _cos_sim(x: Array, y: Array) -> Any:
    (a, a_norm), (b, b_norm) = _rows(x), _rows(y)
    return (a * b).sum(1, keepdims=True) / (a_norm * b_norm), a_norm, b_norm


@grad_of("cos_sim")
def _cos_sim_grad(x: Array, y: Array, grad: Array) -> Any:
    (a, a_norm), (b, b_norm) = _rows(x), _rows(y)
    a, b = a / a_norm, b / b_norm
    cosine = (a * b).sum(1, keepdims=True)
    x_grad, y_grad = grad * (b - cosine * a) / a_norm, sum_to(grad * (a - cosine * b) / b_norm, b.shape)
    return x_grad.reshape(x.shape), y_grad.reshape(y.shape)
