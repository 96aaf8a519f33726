"""Ops that read scales and zero points once, and give the int8 ops what they need of them.

They never fail. Where a scale or a zero point does not suit integers, the result is empty, so its reader declines and
the original ops compute the result or report the fault.
"""

from typing import Any, NamedTuple

import numpy as np

from paddle_core.core.op_values import Array, TensorSpec
from paddle_core.core.registry import numpy_op
from paddle_core.ops.quantization import levels

_FLOAT32 = np.dtype(np.float32)
_UNSUITED = np.zeros(0, _FLOAT32)


class Grid(NamedTuple):
    """The levels of one tensor. kernels/int8/requantize.h has these fields in this order, and says what they mean."""

    gain: float = 1
    ties_away: float = 0
    lowest: float = -np.inf
    highest: float = np.inf
    zero_point: float = 0
    multiplier: float = 1
    divisor: float = 1


def _some_floats(*_: Any, **__: Any) -> TensorSpec:
    return TensorSpec((-1,), _FLOAT32)


@numpy_op(
    "fused.grid",
    inputs="Scale ZeroPoint?",
    attrs={"top": 127.0, "lowest": -128.0, "highest": 127.0, "ties_away": False},
    infer=_some_floats,
    internal=True,
)
def _grid(scale: Array, zero_point: Array | None, *, top: int, lowest: int, highest: int, ties_away: bool) -> Array:
    if scale.dtype != _FLOAT32 or scale.size != 1 or not 1e-29 < scale.item() < np.inf:
        return _UNSUITED
    zero = 0.0
    if zero_point is not None and zero_point.any():
        if zero_point.size != 1 or zero_point.item() not in range(int(lowest), int(highest) + 1):
            return _UNSUITED
        zero = zero_point.item()
    gain = levels.gain(scale, top, _FLOAT32).item()
    return np.array(Grid(gain, ties_away, lowest, highest, zero, scale.item(), top), _FLOAT32)


@numpy_op(
    "fused.steps",
    inputs="Scales+ ZeroPoint? Weights",
    attrs={"axis": -1, "top": 1.0, "is_gain": False},
    no_need_buffer="Weights",
    infer=_some_floats,
    internal=True,
)
def _steps(
    scales: list[Array], zero_point: Array | None, weights: Any, *, axis: int, top: float, is_gain: bool
) -> Array:
    """What one level of the weights stands for, along `axis` or for all. Further scales have one number each."""
    if axis >= len(weights.shape) or (zero_point is not None and zero_point.any()):
        return _UNSUITED
    counts = [1 if axis < 0 else weights.shape[axis]] + [1] * (len(scales) - 1)
    if [scale.size for scale in scales] != counts or any(scale.dtype != _FLOAT32 for scale in scales):
        return _UNSUITED
    steps = scales[0].reshape(-1) * np.prod([scale.item() for scale in scales[1:]], dtype=_FLOAT32) / np.float32(top)
    return np.asarray(1 / steps if is_gain else steps, _FLOAT32)
