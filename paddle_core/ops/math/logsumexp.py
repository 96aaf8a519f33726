"""The logarithm of a sum of exponentials, in NumPy."""

from typing import Any

import numpy as np

from paddle_core.core.op_attrs import ints
from paddle_core.core.op_values import Array, TensorSpec
from paddle_core.ops.math.reduced_axes import reduce_infer, spread
from paddle_core.ops.numpy_definitions import grad_of, math_op
from paddle_core.ops.shape_rules import Shape, axes_of, reduced_shape


def _log_sum_exp(x: Array, axes: Shape) -> Any:
    largest = x.max(axes, keepdims=True, initial=-np.inf)
    largest = np.where(np.isfinite(largest), largest, 0)
    return np.log(np.exp(x - largest).sum(axes, keepdims=True)) + largest


def _logsumexp_infer(x: TensorSpec, axis: list[int], keepdim: bool, reduce_all: bool) -> TensorSpec:
    return reduce_infer(x, axis, keepdim, reduce_all)


@math_op("logsumexp", _logsumexp_infer, attrs={"axis": ints(0), "keepdim": False, "reduce_all": False})
def _logsumexp(x: Array, axis: list[int], keepdim: bool, reduce_all: bool) -> Any:
    axes = axes_of(axis, x.ndim, reduce_all)
    return _log_sum_exp(x, axes).reshape(reduced_shape(x.shape, axes, keepdim))


@grad_of("logsumexp")
def _logsumexp_grad(x: Array, grad: Array, axis: list[int], keepdim: bool, reduce_all: bool) -> Any:
    axes = axes_of(axis, x.ndim, reduce_all)
    return spread(grad, x, axes) * np.exp(x - _log_sum_exp(x, axes))
