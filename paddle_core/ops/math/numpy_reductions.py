"""Log-sum-exp, sums down to another tensor's shape, and the gradients of amax, amin and prod, in NumPy."""

from typing import Any

import numpy as np

from paddle_core.core.op_attrs import ints
from paddle_core.core.op_values import Array, TensorSpec
from paddle_core.core.registry import FLOATS
from paddle_core.ops.broadcasting import sum_to
from paddle_core.ops.elementary import product_of_others
from paddle_core.ops.math.defining import define_grad, grad_of, math_op
from paddle_core.ops.math.dtype_sets import EVERY_NUMBER, FLOATS_AND_COMPLEX
from paddle_core.ops.math.reduced_axes import reduce_infer, spread
from paddle_core.ops.math.reduction import ATTRS, TENSOR_ATTRS
from paddle_core.ops.shape_rules import INT32, INT64, Shape, axes_of, broadcast_shape, check_shape, reduced_shape


def _define_reduce_grad(type: str, slope: Any, dtypes: str = FLOATS) -> None:
    def infer(x: TensorSpec, dim: list[Any], reduce_all: bool, **attrs: Any) -> TensorSpec:
        if None in dim:
            return TensorSpec((-1,), x.dtype)
        return reduce_infer(x, dim, True, reduce_all)

    def run(x: Array, grad: Array, dim: list[int], reduce_all: bool, **attrs: Any) -> Any:
        axes = axes_of(dim, x.ndim, reduce_all)
        return spread(grad, x, axes) * slope(x, axes) if x.size else x

    define_grad(type, infer, run, "X", "Out", attrs=ATTRS, tensor_attrs=TENSOR_ATTRS, dtypes=dtypes)


def _shared_among_ties(chosen: Array, axes: Shape) -> Any:
    return chosen / chosen.sum(axes, keepdims=True)


_define_reduce_grad("reduce_amax_grad", lambda x, axes: _shared_among_ties(x == x.max(axes, keepdims=True), axes))
_define_reduce_grad("reduce_amin_grad", lambda x, axes: _shared_among_ties(x == x.min(axes, keepdims=True), axes))
_define_reduce_grad("reduce_prod_grad", lambda x, axes: product_of_others(x, axes).conj(), FLOATS_AND_COMPLEX)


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


def _reduce_as_infer(x: TensorSpec, target: TensorSpec) -> TensorSpec:
    check_shape("x", x, broadcast_shape(x.shape, target.shape))
    return TensorSpec(target.shape, INT64 if x.dtype in (bool, INT32) else x.dtype)


@math_op("reduce_as", _reduce_as_infer, inputs="x target", outputs="out", no_need_buffer="target", dtypes=EVERY_NUMBER)
def _reduce_as(x: Array, target: Array) -> Any:
    return sum_to(x.astype(INT64) if x.dtype.kind in "biu" else x, target.shape)


@grad_of("reduce_as", of="x", no_need_buffer="x target")
def _reduce_as_grad(x: Array, target: Array, grad: Array) -> Any:
    return np.broadcast_to(grad, x.shape)
