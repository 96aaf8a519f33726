"""The gradients of the per-channel norms, in NumPy."""

from typing import Any

import numpy as np

from paddle_core.core.errors import InvalidArgumentError
from paddle_core.core.op_values import Array
from paddle_core.core.registry import FLOATS
from paddle_core.ops.math.channels import channel_axis, per_channel_infer
from paddle_core.ops.math.norm_attrs import (
    BATCH_NORM_ATTRS,
    GROUP_NORM_ATTRS,
    LAYOUTS,
    settle_batch_norm,
    settle_layout,
)
from paddle_core.ops.numpy_definitions import define_grad
from paddle_core.ops.shape_rules import Shape, numel


class _Channels:
    """Views arrays of the shape of `x` as [batch, groups, channels of a group, pixels]."""

    def __init__(self, x: Array, layout: str, groups: int | None = None) -> None:
        self._axis = channel_axis(layout)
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
        return grad, channels.weight_grad(viewed * 0, scale), channels.weight_grad(viewed * 0, bias)
    return _norm_grad(channels, x, scale, bias, grad, (0, 2, 3), attrs["epsilon"])


def _affine_channel_grad(x: Array, scale: Array, bias: Array | None, grad: Array, data_layout: str) -> Any:
    channels = _Channels(x, data_layout)
    grad = channels.view(grad)
    x_grad = channels.restore(grad * channels.weight(scale))
    return x_grad, channels.weight_grad(grad * channels.view(x), scale), channels.weight_grad(grad, bias)


_WEIGHTED = "X Scale? Bias?"
define_grad(
    "group_norm_grad",
    per_channel_infer,
    _group_norm_grad,
    _WEIGHTED,
    "Y Mean Variance",
    attrs=GROUP_NORM_ATTRS,
    normalize=settle_layout,
    dtypes=FLOATS,
)
define_grad(
    "instance_norm_grad",
    per_channel_infer,
    _instance_norm_grad,
    _WEIGHTED,
    "Y SavedMean SavedVariance",
    attrs={"epsilon": 1e-5},
    dtypes=FLOATS,
)
define_grad(
    "batch_norm_grad",
    per_channel_infer,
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
    per_channel_infer,
    _affine_channel_grad,
    "X Scale Bias?",
    "Out",
    attrs={"data_layout": LAYOUTS},
    normalize=settle_layout,
    dtypes=FLOATS,
)
