"""The less common norm and activation layers, and the per-channel norms' gradients, in NumPy."""

from typing import Any

import numpy as np

from paddle_core.core.errors import InvalidArgumentError
from paddle_core.core.op_attrs import required
from paddle_core.core.op_values import Array, TensorSpec
from paddle_core.core.registry import FLOATS
from paddle_core.ops.math.defining import define_grad, grad_of, math_op
from paddle_core.ops.math.norm_attrs import (
    BATCH_NORM_ATTRS,
    GROUP_NORM_ATTRS,
    LAYOUTS,
    settle_batch_norm,
    settle_layout,
)
from paddle_core.ops.shape_rules import (
    Shape,
    axis_of,
    broadcast_shape,
    check_count,
    check_rank,
    common_dtype,
    like_first,
    numel,
)


def _channel_axis(layout: str) -> int:
    return -1 if layout == "NHWC" else 1


def _per_channel_infer(x: TensorSpec, *weights: TensorSpec | None, **attrs: Any) -> TensorSpec:
    check_rank("X", x, 2)
    channels, groups = x.shape[_channel_axis(attrs.get("data_layout", "NCHW"))], attrs.get("groups", 1)
    if groups < 1 or (channels >= 0 and channels % groups):
        raise InvalidArgumentError(f"{channels} channels do not make {groups} groups")
    for weight in weights:
        check_count("a per-channel input", weight, channels)
    return TensorSpec(x.shape, common_dtype(x, *weights))


class _Channels:
    """Views arrays of the shape of `x` as [batch, groups, channels of a group, pixels]."""

    def __init__(self, x: Array, layout: str, groups: int | None = None) -> None:
        self._axis = _channel_axis(layout)
        self._original = x.shape
        self._moved = np.moveaxis(x, self._axis, 1).shape
        channels = self._moved[1]
        self._groups = (groups, channels // groups) if groups else (channels, 1)

    def view(self, array: Array) -> Array:
        moved = np.moveaxis(array.reshape(self._original), self._axis, 1)
        return moved.reshape(self._moved[0], *self._groups, numel(self._moved[2:]))

    def weight(self, array: Array | None) -> Any:
        return 1 if array is None else array.reshape(*self._groups, 1)

    def restore(self, array: Array) -> Array:
        return np.moveaxis(array.reshape(self._moved), 1, self._axis)

    def weight_grad(self, terms: Array, like: Array | None) -> Any:
        """Paddle's gradient ops are not always given the weight."""
        return terms.sum((0, 3)).reshape(-1 if like is None else like.shape)


def _mean(x: Array, axes: Shape) -> Any:
    return x.sum(axes, keepdims=True) / numel([x.shape[axis] for axis in axes])


def _norm_grad(
    channels: _Channels, x: Array, scale: Array | None, bias: Array | None, grad: Array, axes: Shape, epsilon: float
) -> Any:
    x, grad = channels.view(x), channels.view(grad)
    centred = x - _mean(x, axes)
    factor = 1 / np.sqrt(_mean(centred * centred, axes) + epsilon)
    normal, scaled = centred * factor, grad * channels.weight(scale)
    x_grad = (scaled - _mean(scaled, axes) - normal * _mean(scaled * normal, axes)) * factor
    return channels.restore(x_grad), channels.weight_grad(grad * normal, scale), channels.weight_grad(grad, bias)


def _group_norm_grad(
    x: Array, scale: Array | None, bias: Array | None, grad: Array, epsilon: float, data_layout: str, groups: int
) -> Any:
    return _norm_grad(_Channels(x, data_layout, groups), x, scale, bias, grad, (2, 3), epsilon)


def _instance_norm_grad(x: Array, scale: Array | None, bias: Array | None, grad: Array, epsilon: float) -> Any:
    return _norm_grad(_Channels(x, "NCHW"), x, scale, bias, grad, (2, 3), epsilon)


def _batch_norm_grad(
    x: Array, scale: Array | None, bias: Array | None, mean: Any, variance: Any, grad: Array, **attrs: Any
) -> Any:
    channels = _Channels(x, attrs["data_layout"])
    viewed = channels.view(grad)
    if attrs["use_global_stats"]:
        if mean is None or variance is None:
            raise InvalidArgumentError("with running statistics, Mean and Variance are needed")
        factor = 1 / np.sqrt(channels.weight(variance) + attrs["epsilon"])
        normal = (channels.view(x) - channels.weight(mean)) * factor
        x_grad = channels.restore(viewed * channels.weight(scale) * factor)
        return x_grad, channels.weight_grad(viewed * normal, scale), channels.weight_grad(viewed, bias)
    if x.size <= viewed.shape[1]:  # the forward op passed its input through
        return grad.reshape(x.shape), channels.weight_grad(viewed * 0, scale), channels.weight_grad(viewed * 0, bias)
    return _norm_grad(channels, x, scale, bias, grad, (0, 2, 3), attrs["epsilon"])


def _affine_channel_grad(x: Array, scale: Array, bias: Array | None, grad: Array, data_layout: str) -> Any:
    channels = _Channels(x, data_layout)
    grad = channels.view(grad)
    x_grad = channels.restore(grad * channels.weight(scale))
    return x_grad, channels.weight_grad(grad * channels.view(x), scale), channels.weight_grad(grad, bias)


_WEIGHTED = "X Scale? Bias?"
define_grad(
    "group_norm_grad",
    _per_channel_infer,
    _group_norm_grad,
    _WEIGHTED,
    "Y Mean Variance",
    attrs=GROUP_NORM_ATTRS,
    normalize=settle_layout,
    dtypes=FLOATS,
)
define_grad(
    "instance_norm_grad",
    _per_channel_infer,
    _instance_norm_grad,
    _WEIGHTED,
    "Y SavedMean SavedVariance",
    attrs={"epsilon": 1e-5},
    dtypes=FLOATS,
)
define_grad(
    "batch_norm_grad",
    _per_channel_infer,
    _batch_norm_grad,
    f"{_WEIGHTED} Mean? Variance?",
    "Y MeanOut VarianceOut SavedMean SavedVariance ReserveSpace",
    of="X Scale Bias",
    attrs=BATCH_NORM_ATTRS,
    normalize=settle_batch_norm,
    dtypes=FLOATS,
)
define_grad(
    "affine_channel_grad",
    _per_channel_infer,
    _affine_channel_grad,
    "X Scale Bias?",
    "Out",
    attrs={"data_layout": LAYOUTS},
    normalize=settle_layout,
    dtypes=FLOATS,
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
    middle = k + alpha * _window_sums(x * x, n, _channel_axis(data_format))
    return x * middle**-beta, middle


@grad_of("lrn")
def _lrn_grad(x: Array, grad: Array, n: int, k: float, alpha: float, beta: float, data_format: str) -> Any:
    axis = _channel_axis(data_format)
    middle = k + alpha * _window_sums(x * x, n, axis)
    direct = grad.reshape(x.shape) * middle**-beta
    return direct - 2 * alpha * beta * x * _window_sums(direct * x / middle, n, axis)


def _data_norm_infer(x: TensorSpec, *weights: Any, enable_scale_and_shift: bool, slot_dim: int) -> Any:
    check_rank("X", x, 2, 2)
    if enable_scale_and_shift and any(weight is None for weight in weights):
        raise InvalidArgumentError("with enable_scale_and_shift, scale_w and bias are needed")
    summary = TensorSpec(x.shape[1:], x.dtype)
    return _per_channel_infer(x, *weights), summary, summary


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


def _spectral_norm_infer(
    weight: TensorSpec, u: TensorSpec, v: TensorSpec, dim: int, power_iters: int, eps: float
) -> Any:
    check_rank("Weight", weight, 2)
    dim = axis_of(dim, len(weight.shape))
    if not 0 <= power_iters <= 10_000:
        raise InvalidArgumentError(f"power_iters is {power_iters}, but must be from 0 to 10000")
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
