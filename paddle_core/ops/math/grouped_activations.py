"""Activations that combine several units into one: maxout and SwiGLU, in NumPy."""

from typing import Any

import numpy as np

from paddle_core.core.errors import InvalidArgumentError
from paddle_core.core.op_attrs import required
from paddle_core.core.op_values import Array, TensorSpec
from paddle_core.ops.broadcasting import sum_to
from paddle_core.ops.elementary import sigmoid
from paddle_core.ops.numpy_definitions import grad_of, math_op
from paddle_core.ops.shape_rules import axis_of, broadcast_shape, check_rank, common_dtype


def _maxout_infer(x: TensorSpec, groups: int, axis: int) -> TensorSpec:
    check_rank("X", x, 4, 4)
    shape = list(x.shape)
    channels = shape[axis_of(axis, 4)]
    if groups < 1 or channels == 0 or (channels > 0 and channels % groups):
        raise InvalidArgumentError(f"{channels} channels do not make groups of {groups}")
    shape[axis] = max(channels // groups, -1)
    return TensorSpec(tuple(shape), x.dtype)


def _maxout_groups(x: Array, groups: int, axis: int) -> Array:
    return x.reshape(*x.shape[:axis], x.shape[axis] // groups, groups, *x.shape[axis + 1 :])


@math_op("maxout", _maxout_infer, attrs={"groups": required("int"), "axis": 1})
def _maxout(x: Array, groups: int, axis: int) -> Any:
    return _maxout_groups(x, groups, axis % 4).max(axis % 4 + 1)


@grad_of("maxout")
def _maxout_grad(x: Array, grad: Array, groups: int, axis: int) -> Any:
    grouped, within = _maxout_groups(x, groups, axis % 4), axis % 4 + 1
    winners, result = grouped.argmax(within, keepdims=True), np.zeros_like(grouped)
    np.put_along_axis(result, winners, grad.reshape(winners.shape), within)
    return result.reshape(x.shape)


def _swiglu_infer(x: TensorSpec, y: TensorSpec | None) -> TensorSpec:
    if y is not None:
        return TensorSpec(broadcast_shape(x.shape, y.shape), common_dtype(x, y))
    if not x.shape or (x.shape[-1] > 0 and x.shape[-1] % 2):
        raise InvalidArgumentError("without Y, the last dim of X must be even")
    return TensorSpec((*x.shape[:-1], x.shape[-1] // 2), x.dtype)


@math_op("swiglu", _swiglu_infer, inputs="X Y?")
def _swiglu(x: Array, y: Array | None) -> Any:
    gate, value = np.split(x, 2, -1) if y is None else (x, y)
    return gate * sigmoid(gate) * value


@grad_of("swiglu")
def _swiglu_grad(x: Array, y: Array | None, grad: Array) -> Any:
    gate, value = np.split(x, 2, -1) if y is None else (x, y)
    opening = sigmoid(gate)
    gate_grad, value_grad = grad * value * opening * (1 + gate * (1 - opening)), grad * gate * opening
    if y is None:
        return np.concatenate([gate_grad, value_grad], -1), None
    return sum_to(gate_grad, x.shape), sum_to(value_grad, y.shape)
