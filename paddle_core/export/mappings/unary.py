"""Activations and other functions of one tensor."""

import math
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from paddle_core.export.builder import Builder
from paddle_core.export.mappings import elementary
from paddle_core.export.mappings.elementary import softplus
from paddle_core.export.mappings.primitives import (
    clamp,
    is_finite,
    is_nan,
    is_real,
    numbers,
    refuse_if,
    saturated,
    where,
    wide_dtype,
    widened,
)
from paddle_core.export.table import mapping
from paddle_core.export.tensors import Tensor

Formula = Callable[..., Tensor]

_LINEAR_SOFTPLUS = 20  # from here on, softplus(x) is x in float32


def unary(types: str, dynamic: str = "") -> Callable[[Formula], Formula]:
    """As `mapping`, but the input arrives in the wide form of the result's dtype."""

    def register(formula: Formula) -> Formula:
        @mapping(types, dynamic=dynamic)
        def write(b: Builder, x: Tensor, **attrs: Any) -> Tensor:
            return formula(b, b.cast(widened(x), wide_dtype(b.result_dtype())), **attrs)

        return formula

    return register


def _same_op(op_type: str, b: Builder, x: Tensor, **attrs: float) -> Tensor:
    return b.op(op_type, x, **attrs)


_SAME = "abs sign sqrt reciprocal exp log sin cos tan asin acos atan sinh cosh tanh asinh acosh atanh erf"
for _type in f"{_SAME} sigmoid softsign elu leaky_relu".split():
    unary(_type)(partial(_same_op, _type.title().replace("_", "")))

_FORMULAS: dict[str, Formula] = {
    "square": lambda b, x: x * x,
    "rsqrt": lambda b, x: b.op("Reciprocal", b.op("Sqrt", x)),
    "expm1": lambda b, x: elementary.expm1(x),
    "log1p": lambda b, x: elementary.log1p(x),
    "log2": lambda b, x: b.op("Log", x) / math.log(2),
    "log10": lambda b, x: b.op("Log", x) / math.log(10),
    "floor": lambda b, x: b.op("Floor", x) if is_real(x) else x,
    "ceil": lambda b, x: b.op("Ceil", x) if is_real(x) else x,
    "trunc": lambda b, x: elementary.trunc(x) if is_real(x) else x,
    "increment": lambda b, x, step: x + numbers(b, step, x.dtype),
    "relu": lambda b, x: b.op("Relu", x) if is_real(x) else b.op("Max", x, 0),
    "relu6": lambda b, x, threshold: clamp(x, 0, threshold),
    "brelu": lambda b, x, t_min, t_max: clamp(x, t_min, t_max),
    "thresholded_relu": lambda b, x, threshold, value: where(x > threshold, x, value),
    "selu": lambda b, x, scale, alpha: b.op("Selu", x, alpha=alpha, gamma=scale),
    "hard_sigmoid": lambda b, x, slope, offset: b.op("HardSigmoid", x, alpha=slope, beta=offset),
    "silu swish": lambda b, x, beta=1: x * b.op("Sigmoid", x if beta == 1 else x * beta),
    "logsigmoid": lambda b, x: -softplus(-x),
    "soft_relu": lambda b, x, threshold: softplus(clamp(x, -threshold, threshold)),
    "mish": lambda b, x, threshold: x * b.op("Tanh", _softplus(b, x, 1, threshold)),
    "softshrink": lambda b, x, **attrs: x - clamp(x, -attrs["lambda"], attrs["lambda"]),
    "tanh_shrink": lambda b, x: x - b.op("Tanh", x),
    "stanh": lambda b, x, scale_a, scale_b: b.op("Tanh", x * scale_a) * scale_b,
}
for _types, _formula in _FORMULAS.items():
    unary(_types)(_formula)


@unary("scale", dynamic="scale")
def _scale(b: Builder, x: Tensor, scale: float | Tensor, bias: float, bias_after_scale: bool) -> Tensor:
    if bias and not bias_after_scale:
        x = x + numbers(b, bias, x.dtype)
    if scale != 1:
        x = x * numbers(b, scale, x.dtype)
    return x + numbers(b, bias, x.dtype) if bias and bias_after_scale else x


@unary("pow", dynamic="factor")
def _pow(b: Builder, x: Tensor, factor: float | Tensor) -> Tensor:
    return elementary.power(x, numbers(b, factor, x.dtype))


@unary("clip", dynamic="min max")
def _clip(b: Builder, x: Tensor, **bounds: float | Tensor) -> Tensor:
    def converted(bound: float | Tensor) -> float | Tensor:
        if not isinstance(bound, Tensor):
            return bound if is_real(x) else saturated(bound, x.dtype)
        refuse_if(is_real(bound) and not is_real(x), "a bound for integers is a float that is known only at run time")
        return b.cast(bound, x.dtype)

    return clamp(x, converted(bounds["min"]), converted(bounds["max"]))


@unary("round rint")
def _round(b: Builder, x: Tensor, decimals: int, half_to_even: bool) -> Tensor:
    whole = partial(b.op, "Round") if half_to_even else elementary.round_half_away
    if decimals >= 0 and not is_real(x):
        return x
    if decimals == 0:
        return whole(x)
    x, factor = b.cast(x, np.float64), float(f"1e{abs(decimals)}")
    return whole(x * factor) / factor if decimals > 0 else whole(x / factor) * factor


@unary("logit")
def _logit(b: Builder, x: Tensor, eps: float) -> Tensor:
    """`1 - eps` would round, so the two sides are bounded apart."""
    chance, rest = (clamp(side, eps, 1 - eps) if eps > 0 else side for side in (x, 1 - x))
    return b.op("Log", chance / rest)


@unary("hard_swish")
def _hard_swish(b: Builder, x: Tensor, threshold: float, scale: float, offset: float) -> Tensor:
    if threshold != scale or scale <= 0 or x.dtype != np.float32:
        return clamp(x + offset, 0, threshold) * x / scale
    if (scale, offset) == (6, 3) and b.opset >= 14:
        return b.op("HardSwish", x)
    return x * b.op("HardSigmoid", x, alpha=1 / scale, beta=offset / scale)


@unary("gelu")
def _gelu(b: Builder, x: Tensor, approximate: bool) -> Tensor:
    """Before opset 20, in the order of steps that engines recognise."""
    if b.opset >= 20:
        return b.op("Gelu", x, approximate="tanh" if approximate else "none")
    if approximate:
        return x * 0.5 * (b.op("Tanh", (x + elementary.power(x, 3) * 0.044715) * math.sqrt(2 / math.pi)) + 1)
    return x * (b.op("Erf", x / math.sqrt(2)) + 1) * 0.5


@unary("celu")
def _celu(b: Builder, x: Tensor, alpha: float) -> Tensor:
    if x.dtype == np.float32 and alpha > 0:
        return b.op("Celu", x, alpha=alpha)
    return where(x > 0, x, elementary.expm1(x / alpha) * alpha)


@unary("softplus")
def _softplus(b: Builder, x: Tensor, beta: float, threshold: float) -> Tensor:
    scaled = x if beta == 1 else x * beta
    soft = softplus(x) if beta == 1 else softplus(scaled) / beta
    if beta == 1 and threshold >= _LINEAR_SOFTPLUS and x.dtype == np.float32:
        return soft
    return where(scaled > threshold, x, soft)


@unary("hard_shrink")
def _hard_shrink(b: Builder, x: Tensor, threshold: float, keep_threshold: bool) -> Tensor:
    size = b.op("Abs", x)
    return where(size < threshold if keep_threshold else size <= threshold, 0, x)


@mapping("cast transfer_dtype")
def _cast(b: Builder, x: Tensor, out_dtype: int) -> Tensor:
    return b.cast(x, b.result_dtype())


mapping("conj")(lambda b, x: widened(x))  # which refuses complex numbers
mapping("angle")(lambda b, x: where(is_nan(x), x, b.cast(x < 0, x.dtype) * math.pi))
mapping("isnan_v2")(lambda b, x: is_nan(x))
mapping("isfinite_v2")(lambda b, x: is_finite(x))
mapping("isinf_v2")(lambda b, x: b.op("IsInf", widened(x)) if is_real(x) else is_nan(x))
mapping("logical_not")(lambda b, x: ~b.cast(x, bool))
mapping("bitwise_not")(lambda b, x: ~x if x.dtype == bool else -1 - widened(x))
