"""Shifts, and the step from a float to the next, in NumPy."""

from typing import Any

import numpy as np

from paddle_core.core.op_values import Array, TensorSpec
from paddle_core.core.registry import no_gradient
from paddle_core.ops.numpy_definitions import math_op
from paddle_core.ops.shape_rules import broadcast_shape, common_dtype, require


def _shift_infer(x: TensorSpec, y: TensorSpec, **attrs: Any) -> TensorSpec:
    return TensorSpec(broadcast_shape(x.shape, y.shape), common_dtype(x, y))


def _unsigned(x: Array) -> Array:
    """As a count of bits, a negative number then shifts everything out, like any that is too large."""
    return x.view(f"u{x.itemsize}")


_SHIFT: dict[str, Any] = {
    "inputs": "X Y",
    "attrs": {"is_arithmetic": True},
    "dtypes": "int8 uint8 int16 int32 int64",
    "gradient": no_gradient,
}


@math_op("bitwise_left_shift", _shift_infer, **_SHIFT)
def _left_shift(x: Array, y: Array, is_arithmetic: bool) -> Any:
    return (_unsigned(x) << _unsigned(y)).astype(x.dtype)


@math_op("bitwise_right_shift", _shift_infer, **_SHIFT)
def _right_shift(x: Array, y: Array, is_arithmetic: bool) -> Any:
    return x >> y if is_arithmetic else (_unsigned(x) >> _unsigned(y)).astype(x.dtype)


def _nextafter_infer(x: TensorSpec, y: TensorSpec) -> TensorSpec:
    require(y.dtype.kind == "f", f"y must be a float, not {y.dtype}")
    return TensorSpec(broadcast_shape(x.shape, y.shape), np.promote_types(x.dtype, y.dtype))


@math_op("nextafter", _nextafter_infer, inputs="x y", outputs="out", exact_dtype=True, gradient=no_gradient)
def _nextafter(x: Array, y: Array) -> Any:
    return np.nextafter(x, y, dtype=np.promote_types(x.dtype, y.dtype))
