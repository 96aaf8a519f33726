"""Elementwise functions that ONNX lacks."""

import math

import numpy as np

from paddle_core.export.mappings.primitives import clamp, equal, where
from paddle_core.export.tensors import Tensor


def expm1(x: Tensor) -> Tensor:
    b = x.builder
    half = b.op("Tanh", x * 0.5)
    return where(b.op("Abs", x) > 0.5, b.op("Exp", x) - 1, 2 * half / (1 - half))


def log1p(x: Tensor) -> Tensor:
    """The rounding error of `1 + x` cancels in the quotient."""
    shifted = x + 1
    is_linear = equal(shifted, 1) | equal(shifted, math.inf)
    return where(~is_linear, x.builder.op("Log", shifted) * (x / (shifted - 1)), x)


def softplus(x: Tensor) -> Tensor:
    b = x.builder
    if x.dtype == np.float32:
        return b.op("Softplus", x)
    return clamp(x, 0) + log1p(b.op("Exp", -b.op("Abs", x)))


def log_add_exp(x: Tensor, y: Tensor) -> Tensor:
    gap = where(equal(x, y), 0, x.builder.op("Abs", x - y))  # of equal infinities too
    return x.builder.op("Max", x, y) + softplus(-gap)


def trunc(x: Tensor) -> Tensor:
    return where(x > 0, x.builder.op("Floor", x), x.builder.op("Ceil", x))


def round_half_away(x: Tensor) -> Tensor:
    b, below_half = x.builder, np.nextafter(x.dtype.type(0.5), x.dtype.type(0))
    return b.op("Sign", x) * b.op("Floor", b.op("Abs", x) + below_half)


def sign_bit(x: Tensor) -> Tensor:
    """Also true of -0.0. No op can read the sign of a NaN."""
    return (x < 0) | (x.builder.op("Reciprocal", x) < 0)


def copysign(x: Tensor, y: Tensor) -> Tensor:
    b = x.builder
    if x.dtype.kind != "f":
        return where(y < 0, -b.op("Abs", x), b.op("Abs", x))
    return b.op("Abs", x) * where(sign_bit(y), -1, b.constant(1, x.dtype))


def atan2(y: Tensor, x: Tensor) -> Tensor:
    b = x.builder
    rise, run = b.op("Abs", y), b.op("Abs", x)
    angle = b.op("Atan", where(equal(rise, run), b.op("Sign", rise), rise / run))  # 0 / 0 and inf / inf have angles
    return copysign(where(sign_bit(x), math.pi - angle, angle), y)


def power(x: Tensor, exponent: float | Tensor) -> Tensor:
    b = x.builder
    if isinstance(exponent, Tensor):
        return b.op("Pow", x, exponent) if x.dtype.kind == "f" else _integer_power(x, exponent)
    return x if exponent == 1 else power(x, b.constant(exponent, x.dtype))


def _integer_power(x: Tensor, exponent: Tensor) -> Tensor:
    """By squaring, since engines compute Pow in floats. Past an exponent of 63, all but 0, 1 and -1 overflow."""
    b = x.builder
    if exponent.value is not None and exponent.rank == 0 and exponent.value > 0:
        result = x
        for bit in f"{int(exponent.value):b}"[1:]:
            result = result * result * x if bit == "1" else result * result
        return result
    rest = where((exponent < 0) | (exponent > 63), b.op("Mod", exponent, 2) + 62, exponent)
    result, square = b.constant(1, x.dtype), x
    for _ in range(6):
        result = result * where(equal(b.op("Mod", rest, 2), 1), square, 1)
        rest, square = rest / 2, square * square
    return where((exponent < 0) & ~equal(b.op("Abs", x), 1), 0, result)


def _untrapped(divisor: Tensor) -> Tensor:
    """With 1 for -1, since dividing the lowest integer by -1 ends the engine's process."""
    return where(equal(divisor, -1), 1, divisor)


def quotient(x: Tensor, y: Tensor) -> Tensor:
    """Integers are rounded towards zero."""
    if x.dtype.kind == "f" or (y.value is not None and -1 not in y.value):
        return x / y
    return where(equal(y, -1), -x, x / _untrapped(y))


def floor_remainder(x: Tensor, y: Tensor) -> Tensor:
    if x.dtype.kind != "f":
        return x.builder.op("Mod", x, _untrapped(y))
    rest = x.builder.op("Mod", x, y, fmod=1)
    return where(_signs_differ(rest, y), rest + y, rest)


def floor_quotient(x: Tensor, y: Tensor) -> Tensor:
    b, plain = x.builder, quotient(x, y)
    if x.dtype.kind != "f":
        return plain - b.cast(_signs_differ(x - plain * y, y), x.dtype)
    rest = b.op("Mod", x, y, fmod=1)
    return where(equal(y, 0), plain, b.op("Round", (x - rest) / y) - b.cast(_signs_differ(rest, y), x.dtype))


def _signs_differ(rest: Tensor, divisor: Tensor) -> Tensor:
    return ~equal(rest, 0) & rest.builder.op("Xor", rest < 0, divisor < 0)
