"""The less common norm and activation layers, in NumPy."""

from typing import Any

import numpy as np

from paddle_core.core.errors import InvalidArgumentError, UnsupportedError
from paddle_core.core.op_attrs import required
from paddle_core.core.op_values import Array, TensorSpec
from paddle_core.ops.math.channels import channel_axis, per_channel_infer
from paddle_core.ops.math.defining import grad_of, math_op
from paddle_core.ops.math.norm_attrs import LAYOUTS, settle_layout
from paddle_core.ops.shape_rules import (
    axis_of,
    broadcast_shape,
    check_count,
    check_rank,
    common_dtype,
    like_first,
    numel,
)


def _lrn_infer(x: TensorSpec, n: int, **attrs: Any) -> tuple[TensorSpec, TensorSpec]:
    check_rank("X", x, 4, 4)
    if n < 1 or n % 2 == 0:
        raise InvalidArgumentError(f"n is {n}, but must be odd and positive")
    return like_first(x), like_first(x)


def _window_sums(x: Array, n: int, axis: int) -> Array:
    source = np.moveaxis(x, axis, 0)
    sums = source.copy(order="K")
    for shift in range(1, min(n // 2 + 1, len(source))):
        sums[shift:] += source[:-shift]
        sums[:-shift] += source[shift:]
    return np.moveaxis(sums, 0, axis)


_LRN_ATTRS = {"n": 5, "k": 2.0, "alpha": 1e-4, "beta": 0.75, "data_format": LAYOUTS}


@math_op("lrn", _lrn_infer, outputs="Out MidOut?", attrs=_LRN_ATTRS, normalize=settle_layout)
def _lrn(x: Array, n: int, k: float, alpha: float, beta: float, data_format: str) -> Any:
    middle = k + alpha * _window_sums(x * x, n, channel_axis(data_format))
    return x * middle**-beta, middle


@grad_of("lrn")
def _lrn_grad(x: Array, grad: Array, n: int, k: float, alpha: float, beta: float, data_format: str) -> Any:
    axis = channel_axis(data_format)
    middle = k + alpha * _window_sums(x * x, n, axis)
    direct = grad.reshape(x.shape) * middle**-beta
    return direct - 2 * alpha * beta * x * _window_sums(direct * x / middle, n, axis)


def _data_norm_infer(x: TensorSpec, *weights: Any, enable_scale_and_shift: bool, slot_dim: int) -> Any:
    check_rank("X", x, 2, 2)
    if enable_scale_and_shift and any(weight is None for weight in weights):
        raise InvalidArgumentError("with enable_scale_and_shift, scale_w and bias are needed")
    summary = TensorSpec(x.shape[1:], x.dtype)
    return per_channel_infer(x, *weights), summary, summary


@math_op(
    "data_norm",
    _data_norm_infer,
    inputs="X BatchSize BatchSum BatchSquareSum scale_w? bias?",
    outputs="Y Means? Scales?",
    attrs={"enable_scale_and_shift": False, "slot_dim": -1},
)
def _data_norm(
    x: Array,
    size: Array,
    total: Array,
    squares: Array,
    scale: Any,
    bias: Any,
    enable_scale_and_shift: bool,
    slot_dim: int,
) -> Any:
    means, scales = total.ravel() / size.ravel(), np.sqrt(size.ravel() / squares.ravel())
    y = (x - means) * scales
    if enable_scale_and_shift:
        y = y * scale.ravel() + bias.ravel()
    if slot_dim > 0:  # a slot's first column counts how often it was shown; one never shown gives zeros
        y = np.where(np.abs(x[:, np.arange(x.shape[1]) // slot_dim * slot_dim]) < 1e-7, 0, y)
    return y, means, scales


# A run's deadline is checked only between ops, so one op must not loop for long. Real models use a few iterations.
_MAX_POWER_ITERS = 100


def _spectral_norm_infer(
    weight: TensorSpec, u: TensorSpec, v: TensorSpec, dim: int, power_iters: int, eps: float
) -> Any:
    check_rank("Weight", weight, 2)
    dim = axis_of(dim, len(weight.shape))
    if power_iters < 0:
        raise InvalidArgumentError(f"power_iters is {power_iters}, but must not be negative")
    if power_iters > _MAX_POWER_ITERS:
        raise UnsupportedError(f"power_iters is {power_iters}, but at most {_MAX_POWER_ITERS} are supported")
    check_count("U", u, weight.shape[dim])
    check_count("V", v, numel(weight.shape[:dim] + weight.shape[dim + 1 :]))
    return TensorSpec(weight.shape, common_dtype(weight, u, v))


@math_op("spectral_norm", _spectral_norm_infer, inputs="Weight U V", attrs={"dim": 0, "power_iters": 1, "eps": 1e-12})
def _spectral_norm(weight: Array, u: Array, v: Array, dim: int, power_iters: int, eps: float) -> Any:
    matrix, u, v = np.moveaxis(weight, dim, 0).reshape(u.size, v.size), u.ravel(), v.ravel()
    for _ in range(power_iters):
        v = u @ matrix
        v = v / (np.linalg.norm(v) + eps)
        u = matrix @ v
        u = u / (np.linalg.norm(u) + eps)
    return weight / (u @ matrix @ v)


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
    return gate / (1 + np.exp(-gate)) * value


def _rrelu_infer(x: TensorSpec, lower: float, upper: float, is_test: bool) -> tuple[TensorSpec, TensorSpec]:
    if not 0 <= lower <= upper <= 1:
        raise InvalidArgumentError(f"lower and upper are {lower} and {upper}, but must be in order from 0 to 1")
    return like_first(x), like_first(x)


@math_op(
    "rrelu", _rrelu_infer, outputs="Out Noise?", attrs={"lower": 1 / 8, "upper": 1 / 3, "is_test": False}, pure=False
)
def _rrelu(x: Array, lower: float, upper: float, is_test: bool) -> Any:
    slopes = (lower + upper) / 2 if is_test else np.random.default_rng().uniform(lower, upper, x.shape)
    noise = np.where(x < 0, slopes, 1)
    return x * noise, noise
