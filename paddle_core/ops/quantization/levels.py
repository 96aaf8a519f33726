"""The arithmetic that the quantising ops share. A scale is the value that the top level stands for."""

from typing import Any

import numpy as np

from paddle_core.core.errors import UnsupportedError
from paddle_core.core.op_values import Array, TensorSpec
from paddle_core.core.registry import GradientBuilder
from paddle_core.ops.elementary import round_half_away
from paddle_core.ops.shape_rules import check_count, require

TIES_TO_EVEN, TIES_AWAY = 0, 1  # the values of `round_type`
STATE_OUTPUTS = ["OutScale", "OutState", "OutAccum"]


def top_level(bit_length: int) -> int:
    require(1 <= bit_length <= 16, f"the number of bits must be from 1 to 16, not {bit_length}")
    return (1 << (bit_length - 1)) - 1


def gain(scale: Array, top: int, dtype: np.dtype[Any]) -> Array:
    """Levels for each unit of value. As in Paddle, it stays finite for a scale of zero."""
    scale = scale.astype(dtype)
    return np.asarray(top * (1 / np.where(scale <= 1e-30, scale + dtype.type(1e-6), scale)), dtype)


def to_levels(x: Array, scale: Array, top: int, round_type: int) -> Array:
    """The whole numbers that stand for `x`."""
    if round_type == TIES_TO_EVEN:
        return np.asarray(np.rint(x * gain(scale, top, x.dtype)).clip(-top - 1, top))
    bound = scale.astype(x.dtype)
    return np.asarray(round_half_away(np.asarray(np.clip(x, -bound, bound) * gain(scale, top, x.dtype))))


def to_values(levels: Array, scale: Array, top: float) -> Array:
    dtype = levels.dtype if levels.dtype.kind == "f" else scale.dtype
    return np.asarray(levels.astype(dtype, copy=False) * scale.astype(dtype) / dtype.type(top))


def values_spec(levels: TensorSpec, scale: TensorSpec, scale_count: int) -> TensorSpec:
    check_count("the scale", scale, scale_count)
    require(scale.dtype.kind == "f", f"the scale must be a float, not {scale.dtype}")
    return TensorSpec(levels.shape, levels.dtype if levels.dtype.kind == "f" else scale.dtype)


def channel_count(x: TensorSpec, axis: int) -> int:
    require(0 <= axis < len(x.shape), f"X has no axis {axis} to quantise along")
    return x.shape[axis]


def along(scales: Array, x: Array, axis: int) -> Array:
    """Ready to broadcast against `x`. With a negative axis there is one scale for the whole tensor."""
    return scales.reshape(()) if axis < 0 else scales.reshape(-1, *[1] * (x.ndim - axis - 1))


def peak(x: Array, axis: int = -1) -> Array:
    """The largest magnitude in each channel or, with a negative axis, in the whole tensor."""
    return np.asarray(np.abs(x).max(tuple(other for other in range(x.ndim) if other != axis), initial=0)).reshape(-1)


def moving_average(x: Array, total: Array | None, weight: Array | None, rate: float) -> tuple[Array, Array, Array]:
    """The new scale, weight and total."""
    if total is None or weight is None:
        raise UnsupportedError("without InAccum and InState, is_test must be true")
    weight, total = (rate * weight.reshape(1) + 1).astype(x.dtype), (rate * total.reshape(1) + peak(x)).astype(x.dtype)
    return total / weight, weight, total


def check_single(*state: TensorSpec | None) -> None:
    for spec in state:
        if spec is not None:
            check_count("a scale or a running sum", spec, 1)


def state_kept_in_tests(attrs: dict[str, Any]) -> list[str]:
    return STATE_OUTPUTS if attrs["is_test"] else []


def emit_levels_gradient(builder: GradientBuilder, slot: str, scale: list[str], attrs: dict[str, Any]) -> None:
    """For an op whose output `slot` holds levels: rounding and clipping count as the identity, and the gain remains."""
    inputs = {"Scale": scale, "Y@GRAD": builder.output_grad(slot)}
    builder.emit("quantize_linear_grad", inputs, {"X@GRAD": builder.input_grad("X")}, attrs)
