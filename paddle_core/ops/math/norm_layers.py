"""Local response, data, spectral and RMS norm, in NumPy."""

from typing import Any

import numpy as np

from paddle_core.core.errors import InvalidArgumentError, UnsupportedError
from paddle_core.core.op_values import Array, TensorSpec
from paddle_core.ops.math.norm_attrs import LAYOUTS, settle_layout
from paddle_core.ops.numpy_definitions import grad_of, math_op
from paddle_core.ops.shape_rules import (
    axis_of,
    check_count,
    check_rank,
    check_shape,
    common_dtype,
    like_first,
    numel,
)


def _channel_axis(layout: str) -> int:
    return -1 if layout == "NHWC" else 1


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
    direct = grad * middle**-beta
    return direct - 2 * alpha * beta * x * _window_sums(direct * x / middle, n, axis)


def _data_norm_infer(x: TensorSpec, *weights: Any, enable_scale_and_shift: bool, **attrs: Any) -> Any:
    """The last two of `weights` are scale_w and bias."""
    check_rank("X", x, 2, 2)
    if enable_scale_and_shift and any(weight is None for weight in weights):
        raise InvalidArgumentError("with enable_scale_and_shift, scale_w and bias are needed")
    summary = TensorSpec(x.shape[1:], x.dtype)
    for weight in weights:
        check_count("a per-channel input", weight, x.shape[1])
    return TensorSpec(x.shape, common_dtype(x, *weights)), summary, summary


def _shown(x: Array, slot_dim: int) -> Array:
    """A slot's first column counts how often it was shown; one never shown gives zeros."""
    if slot_dim <= 0:
        return np.ones(x.shape, bool)
    return ~(np.abs(x[:, np.arange(x.shape[1]) // slot_dim * slot_dim]) < 1e-7)


_DATA_NORM: dict[str, Any] = {
    "attrs": {"enable_scale_and_shift": False, "slot_dim": -1, "epsilon": 1e-4},
    "harmless": "data_layout summary_decay_rate sync_stats",
}


@math_op(
    "data_norm",
    _data_norm_infer,
    inputs="X BatchSize BatchSum BatchSquareSum scale_w? bias?",
    outputs="Y Means? Scales?",
    **_DATA_NORM,
)
def _data_norm(x: Array, size: Array, total: Array, squares: Array, scale: Any, bias: Any, **attrs: Any) -> Any:
    means, scales = total.ravel() / size.ravel(), np.sqrt(size.ravel() / squares.ravel())
    y = (x - means) * scales
    if attrs["enable_scale_and_shift"]:
        y = y * scale.ravel() + bias.ravel()
    return np.where(_shown(x, attrs["slot_dim"]), y, 0), means, scales


def _data_norm_grad_infer(x: TensorSpec, grad: TensorSpec, *weights: Any, **attrs: Any) -> Any:
    y, summary, _ = _data_norm_infer(x, *weights, **attrs)
    check_shape("Y@GRAD", grad, y.shape, like=y)
    return y, *weights[-2:], summary, summary, summary


@math_op(
    "data_norm_grad",
    _data_norm_grad_infer,
    inputs="X Y@GRAD Means Scales scale_w? bias?",
    outputs="X@GRAD? scale_w@GRAD? bias@GRAD? BatchSize@GRAD? BatchSum@GRAD? BatchSquareSum@GRAD?",
    gradient=None,
    **_DATA_NORM,
)
def _data_norm_grad(x: Array, grad: Array, means: Array, scales: Array, scale: Any, bias: Any, **attrs: Any) -> Any:
    """As in Paddle, the last three are no derivatives, but the batch's statistics, for an optimiser to add up."""
    shown, centred, scales = _shown(x, attrs["slot_dim"]), x - means.ravel(), scales.ravel()
    grad = grad * shown
    size, total, squares = shown.sum(0), (x * shown).sum(0), (centred * centred * shown).sum(0)
    divisor = np.maximum(size, 1) if attrs["slot_dim"] > 0 else 1
    statistics = size / divisor, total / divisor, squares / divisor + size * attrs["epsilon"]
    if not attrs["enable_scale_and_shift"]:
        return grad * scales, *(None if weight is None else 0 * weight for weight in (scale, bias)), *statistics
    scale_grad, bias_grad = (grad * centred * scales).sum(0).reshape(scale.shape), grad.sum(0).reshape(bias.shape)
    return grad * scales * scale.ravel(), scale_grad, bias_grad, *statistics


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


def _largest_singular_value(
    weight: Array, u: Array, v: Array, dim: int, power_iters: int, eps: float
) -> tuple[Any, Array, Array]:
    """With its two vectors."""
    matrix, u, v = np.moveaxis(weight, dim, 0).reshape(u.size, v.size), u.ravel(), v.ravel()
    for _ in range(power_iters):
        v = u @ matrix
        v = v / (np.linalg.norm(v) + eps)
        u = matrix @ v
        u = u / (np.linalg.norm(u) + eps)
    return u @ matrix @ v, u, v


@math_op("spectral_norm", _spectral_norm_infer, inputs="Weight U V", attrs={"dim": 0, "power_iters": 1, "eps": 1e-12})
def _spectral_norm(weight: Array, u: Array, v: Array, **attrs: Any) -> Any:
    return weight / _largest_singular_value(weight, u, v, **attrs)[0]


@grad_of("spectral_norm", of="Weight")
def _spectral_norm_grad(weight: Array, u: Array, v: Array, grad: Array, **attrs: Any) -> Any:
    """The vectors count as constants, which they are once the iteration has converged."""
    value, u, v = _largest_singular_value(weight, u, v, **attrs)
    slope = np.moveaxis(np.outer(u, v).reshape(np.moveaxis(weight, attrs["dim"], 0).shape), 0, attrs["dim"])
    return (grad - (grad * weight).sum() / value * slope) / value


def _rms_norm_infer(
    x: TensorSpec, bias: Any, residual: Any, weight: TensorSpec, shift: Any, begin_norm_axis: int, **attrs: Any
) -> tuple[TensorSpec, TensorSpec]:
    check_rank("x", x, 1)
    if attrs["quant_scale"] > 0:
        raise UnsupportedError("attribute 'quant_scale' is positive, but a quantised result is not supported")
    for name, row in (("bias", bias), ("norm_weight", weight), ("norm_bias", shift)):
        check_count(name, row, numel(x.shape[axis_of(begin_norm_axis, len(x.shape)) :]))
    if residual is not None:
        check_shape("residual", residual, x.shape)
    result = TensorSpec(x.shape, common_dtype(x, bias, residual, weight, shift))
    return result, result


@math_op(
    "rms_norm",
    _rms_norm_infer,
    inputs="x bias? residual? norm_weight norm_bias?",
    outputs="out residual_out?",
    attrs={"epsilon": 1e-5, "begin_norm_axis": -1, "quant_scale": -1.0},
    harmless="quant_round_type quant_max_bound quant_min_bound",
    gradient=None,
)
def _rms_norm(x: Array, bias: Any, residual: Any, weight: Array, shift: Any, begin_norm_axis: int, **attrs: Any) -> Any:
    """As in Paddle, `bias` counts only beside a residual."""
    row = x.shape[begin_norm_axis:]
    if residual is not None:
        x = x + residual + (0 if bias is None else bias.reshape(row))
    mean_square = np.square(x).sum(tuple(range(-len(row), 0)), keepdims=True) / weight.size
    out = x / np.sqrt(mean_square + attrs["epsilon"]) * weight.reshape(row)
    return out if shift is None else out + shift.reshape(row), x
