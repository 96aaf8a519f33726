"""Activations, named as in `paddle.nn.functional`."""

from typing import Any

from paddle_core.framework.op_building import apply, check_variable, converted
from paddle_core.framework.tensor_manipulation import split
from paddle_core.framework.tensor_math import multiply, sigmoid, unary
from paddle_core.framework.variable import Variable

__all__ = [
    "celu", "elu", "gelu", "glu", "hardshrink", "hardsigmoid", "hardswish", "hardtanh", "leaky_relu", "log_sigmoid",
    "log_softmax", "mish", "relu", "relu6", "selu", "silu", "softmax", "softplus", "softshrink", "softsign", "swish",
    "tanhshrink", "thresholded_relu",
]

hardswish = unary("hard_swish", "`x * relu6(x + 3) / 6`.")
log_sigmoid = unary("logsigmoid", "`log(sigmoid(x))`, without overflow.")
relu = unary("relu", "`max(x, 0)`.")
relu6 = unary("relu6", "`x`, kept between 0 and 6.")
silu = swish = unary("silu", "`x * sigmoid(x)`.")
softsign = unary("softsign", "`x / (1 + abs(x))`.")
tanhshrink = unary("tanh_shrink", "`x - tanh(x)`.")
mish = unary("mish", "`x * tanh(softplus(x))`.")


def elu(x: Variable, alpha: float = 1.0, name: str | None = None) -> Variable:
    """`x` above 0, and else `alpha * (exp(x) - 1)`."""
    return apply("elu", {"X": x}, {"alpha": alpha}, name)


def celu(x: Variable, alpha: float = 1.0, name: str | None = None) -> Variable:
    """`x` above 0, and else `alpha * (exp(x / alpha) - 1)`."""
    return apply("celu", {"X": x}, {"alpha": alpha}, name)


def selu(
    x: Variable, scale: float = 1.0507009873554805, alpha: float = 1.6732632423543772, name: str | None = None
) -> Variable:
    """`scale * elu(x, alpha)`."""
    return apply("selu", {"X": x}, {"scale": scale, "alpha": alpha}, name)


def gelu(x: Variable, approximate: bool = False, name: str | None = None) -> Variable:
    """`x` times the standard normal distribution function of `x`, or an approximation of that by tanh."""
    return apply("gelu", {"X": x}, {"approximate": approximate}, name)


def glu(x: Variable, axis: int = -1, name: str | None = None) -> Variable:
    """The first half of `x` along `axis`, times the sigmoid of the second."""
    values, gates = split(x, 2, axis)
    return multiply(values, sigmoid(gates), name)


def hardshrink(x: Variable, threshold: float = 0.5, name: str | None = None) -> Variable:
    """`x` where it is further than `threshold` from 0, and else 0."""
    return apply("hard_shrink", {"X": x}, {"threshold": threshold}, name)


def hardsigmoid(x: Variable, slope: float = 0.1666667, offset: float = 0.5, name: str | None = None) -> Variable:
    """`slope * x + offset`, kept between 0 and 1."""
    return apply("hard_sigmoid", {"X": x}, {"slope": slope, "offset": offset}, name)


def hardtanh(x: Variable, min: float = -1.0, max: float = 1.0, name: str | None = None) -> Variable:
    """`x`, kept between `min` and `max`."""
    return apply("brelu", {"X": x}, {"t_min": min, "t_max": max}, name)


def leaky_relu(x: Variable, negative_slope: float = 0.01, name: str | None = None) -> Variable:
    """`x` above 0, and else `negative_slope * x`."""
    return apply("leaky_relu", {"X": x}, {"alpha": negative_slope}, name)


def prelu(x: Variable, weight: Variable, data_format: str = "NCHW", name: str | None = None) -> Variable:
    """`x` above 0, and else `weight * x`. There is one weight, or one for each channel."""
    mode = "all" if check_variable(weight, "weight").shape in ((), (1,)) else "channel"
    attrs = {"mode": mode, "data_format": "NCHW" if data_format[1] == "C" else "NHWC"}
    return apply("prelu", {"X": x, "Alpha": weight}, attrs, name)


def softplus(x: Variable, beta: float = 1.0, threshold: float = 20.0, name: str | None = None) -> Variable:
    """`log(1 + exp(beta * x)) / beta`; or `x` itself where `beta * x` passes `threshold`."""
    return apply("softplus", {"X": x}, {"beta": beta, "threshold": threshold}, name)


def softshrink(x: Variable, threshold: float = 0.5, name: str | None = None) -> Variable:
    """`x` moved towards 0 by `threshold`, but not past it."""
    return apply("softshrink", {"X": x}, {"lambda": threshold}, name)


def thresholded_relu(x: Variable, threshold: float = 1.0, name: str | None = None) -> Variable:
    """`x` above `threshold`, and else 0."""
    return apply("thresholded_relu", {"X": x}, {"threshold": threshold}, name)


def softmax(x: Variable, axis: int = -1, dtype: Any = None, name: str | None = None) -> Variable:
    """`exp(x)`, scaled to add up to 1 along `axis`. `x` is first cast to `dtype`."""
    return apply("softmax", {"X": x if dtype is None else converted(x, dtype)}, {"axis": axis}, name)


def log_softmax(x: Variable, axis: int = -1, dtype: Any = None, name: str | None = None) -> Variable:
    """`log(softmax(x))`, without overflow."""
    return apply("log_softmax", {"X": x if dtype is None else converted(x, dtype)}, {"axis": axis}, name)
