"""Activations that draw random numbers, in NumPy."""

from typing import Any

import numpy as np

from paddle_core.core.op_values import Array, TensorSpec
from paddle_core.core.random_state import generator
from paddle_core.ops.numpy_definitions import grad_of, math_op
from paddle_core.ops.shape_rules import axes_of, axis_of, check_shape, like_first, require


def _rrelu_infer(x: TensorSpec, lower: float, upper: float, is_test: bool) -> tuple[TensorSpec, TensorSpec]:
    require(0 <= lower <= upper <= 1, f"lower and upper are {lower} and {upper}, but must be in order from 0 to 1")
    return like_first(x), like_first(x)


@math_op(
    "rrelu", _rrelu_infer, outputs="Out Noise?", attrs={"lower": 1 / 8, "upper": 1 / 3, "is_test": False}, pure=False
)
def _rrelu(x: Array, lower: float, upper: float, is_test: bool) -> Any:
    slopes = (lower + upper) / 2 if is_test else generator(0).uniform(lower, upper, x.shape)
    noise = np.where(x < 0, slopes, 1)
    return x * noise, noise


@grad_of("rrelu", reads="Noise", no_need_buffer="X", pure=True)
def _rrelu_grad(x: Array, noise: Array, grad: Array, **attrs: Any) -> Any:
    return grad * noise


def _gumbel_softmax_infer(x: TensorSpec, temperature: float, hard: bool, axis: int) -> TensorSpec:
    require(temperature > 0, f"temperature is {temperature}, but must be positive")
    axis_of(axis, len(x.shape))
    return like_first(x)


_GUMBEL_ATTRS = {"temperature": 1.0, "hard": False, "axis": -1}


@math_op("gumbel_softmax", _gumbel_softmax_infer, attrs=_GUMBEL_ATTRS, pure=False)
def _gumbel_softmax(x: Array, temperature: float, hard: bool, axis: int) -> Any:
    axes = axes_of([axis], x.ndim)
    logits = (x + generator(0).gumbel(size=x.shape)) / temperature
    logits = logits - logits.max(axes, keepdims=True, initial=-np.inf)
    weights = logits == 0 if hard else np.exp(logits)
    return weights / weights.sum(axes, keepdims=True)


def _gumbel_softmax_grad_infer(out: TensorSpec, grad: TensorSpec, **attrs: Any) -> TensorSpec:
    check_shape("Out@GRAD", grad, out.shape, like=out)
    return _gumbel_softmax_infer(out, **attrs)


@math_op(
    "gumbel_softmax_grad",
    _gumbel_softmax_grad_infer,
    inputs="Out Out@GRAD",
    outputs="X@GRAD?",
    attrs=_GUMBEL_ATTRS,
    gradient=None,
)
def _gumbel_softmax_grad(out: Array, grad: Array, temperature: float, hard: bool, axis: int) -> Any:
    return out * (grad - (grad * out).sum(axes_of([axis], out.ndim), keepdims=True)) / temperature
