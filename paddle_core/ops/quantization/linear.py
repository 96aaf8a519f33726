"""`quantize_linear` and `dequantize_linear`: level = round(value * top / scale) + zero point."""

from typing import Any

import numpy as np

from paddle_core.core.op_values import Array, TensorSpec
from paddle_core.core.registry import FLOATS, GradientBuilder, numpy_op
from paddle_core.ops.elementary import round_half_away
from paddle_core.ops.quantization import levels
from paddle_core.ops.shape_rules import Specs, like_first, numel, require

_RANGE = {"bit_length": 8, "quant_axis": 0, "only_observer": False, "qmin": -128, "qmax": 127}
_OPTIONS: dict[str, Any] = {
    "inputs": "X Scale ZeroPoint? InAccum? InState?",
    "outputs": "Y OutScale? OutState? OutAccum?",
    "attrs": _RANGE | {"round_type": levels.TIES_TO_EVEN, "is_test": True, "moving_rate": 0.9},
}
# Paddle 3 asks for 8-bit floats by their largest value. Each has this many bits of mantissa, and this least exponent.
FLOAT8 = {448: (3, -6), 57344: (2, -14)}


def level_bounds(*, bit_length: int, qmin: int, qmax: int, **_: Any) -> tuple[int, int]:
    """The lowest and the top level. Only Paddle 3 has qmin and qmax, so their defaults yield to bit_length."""
    top = levels.top_level(bit_length) if qmax == _RANGE["qmax"] else qmax
    lowest = -top - 1 if qmin == _RANGE["qmin"] else qmin
    require(-(2**31) <= lowest < top < 2**31 and qmax > 0, "qmax must be positive, and above qmin")
    return lowest, top


def _result_spec(x: TensorSpec, scale: TensorSpec, zero_point: TensorSpec | None, **attrs: Any) -> TensorSpec:
    level_bounds(**attrs)
    count = 1 if attrs["quant_axis"] < 0 else levels.channel_count(x, attrs["quant_axis"])
    result = levels.values_spec(x, scale, count)
    if zero_point is not None and zero_point.value is not None and zero_point.value.any():
        require(numel(zero_point.shape) in (1, count), "ZeroPoint must hold one number, or one for each scale")
    return like_first(x) if attrs["only_observer"] else result


def _offset(zero_point: Array | None, x: Array, dtype: np.dtype[Any], attrs: dict[str, Any]) -> Array | None:
    """The zero points, ready to broadcast; None if all are zero."""
    if zero_point is None or not zero_point.any():
        return None
    lowest, top = level_bounds(**attrs)
    require(lowest <= zero_point.min() and zero_point.max() <= top, f"ZeroPoint must be from {lowest} to {top}")
    return levels.along(zero_point.astype(dtype), x, attrs["quant_axis"] if zero_point.size > 1 else -1)


def _round_to_float8(x: Array, mantissa_bits: int, least_exponent: int) -> Array:
    step = np.exp2(np.maximum(np.frexp(x)[1] - 1, least_exponent) - mantissa_bits).astype(x.dtype)
    return np.asarray(np.rint(x / step) * step)


def _quantized(x: Array, scale: Array, zero_point: Array | None, attrs: dict[str, Any]) -> Array:
    lowest, top = level_bounds(**attrs)
    exact = np.asarray(x * levels.gain(levels.along(scale, x, attrs["quant_axis"]), top, x.dtype))
    if attrs["round_type"] != levels.TIES_TO_EVEN:
        rounded, lowest = np.asarray(round_half_away(exact)), max(lowest, -top)
    elif top in FLOAT8:
        rounded = _round_to_float8(np.asarray(exact.clip(-top, top)), *FLOAT8[top])
    else:
        rounded = np.rint(exact)
    offset = _offset(zero_point, x, x.dtype, attrs)
    return np.asarray(np.clip(rounded if offset is None else rounded + offset, lowest, top), x.dtype)


def _quantize_infer(
    x: TensorSpec, scale: TensorSpec, zero_point: TensorSpec | None, *state: Any, **attrs: Any
) -> Specs:
    result = _result_spec(x, scale, zero_point, **attrs)
    if attrs["is_test"]:
        return result, None, None, None
    if attrs["quant_axis"] >= 0:
        return result, TensorSpec((x.shape[attrs["quant_axis"]],), x.dtype), None, None
    levels.check_single(*state)
    return result, *[TensorSpec((1,), x.dtype)] * 3


def _unwritten(attrs: dict[str, Any]) -> list[str]:
    return levels.state_kept_in_tests(attrs) or (["OutState", "OutAccum"] if attrs["quant_axis"] >= 0 else [])


def _range_of(builder: GradientBuilder) -> dict[str, Any]:
    return {name: builder.attrs.get(name, default) for name, default in _RANGE.items()}


def _quantize_gradient(builder: GradientBuilder) -> None:
    scale = builder.input("Scale") if builder.attrs.get("is_test", True) else builder.output("OutScale")
    levels.emit_levels_gradient(builder, "Y", scale, _range_of(builder))


@numpy_op(
    "quantize_linear",
    dtypes=FLOATS,
    infer=_quantize_infer,
    unwritten=_unwritten,
    gradient=_quantize_gradient,
    **_OPTIONS,
)
def _quantize(
    x: Array, scale: Array, zero_point: Array | None, total: Array | None, weight: Array | None, **attrs: Any
) -> tuple[Array | None, ...]:
    """In training it finds the scale itself: a moving average for a whole tensor, or each channel's peak."""
    state: tuple[Array | None, ...] = None, None, None
    if not attrs["is_test"] and attrs["quant_axis"] < 0:
        scale, weight, total = state = levels.moving_average(x, total, weight, attrs["moving_rate"])
    elif not attrs["is_test"]:
        scale = levels.peak(x, attrs["quant_axis"])
        state = scale, None, None
    return x if attrs["only_observer"] else _quantized(x, scale, zero_point, attrs), *state


@numpy_op(
    "quantize_linear_grad",
    inputs="Y@GRAD Scale",
    outputs="X@GRAD?",
    attrs=_RANGE,
    dtypes=FLOATS,
    infer=lambda incoming, scale, **attrs: _result_spec(incoming, scale, None, **attrs),
)
def _quantize_grad(incoming: Array, scale: Array, **attrs: Any) -> Array:
    if attrs["only_observer"]:
        return incoming
    scale = levels.along(scale, incoming, attrs["quant_axis"])
    return np.asarray(incoming * levels.gain(scale, level_bounds(**attrs)[1], incoming.dtype))


def _dequantize_gradient(builder: GradientBuilder) -> None:
    inputs = {"X": builder.output_grad("Y"), "Scale": builder.input("Scale")}
    builder.emit("dequantize_linear", inputs, {"Y": builder.input_grad("X")}, _range_of(builder))


@numpy_op(
    "dequantize_linear",
    dtypes=FLOATS + " int8 uint8 int16 int32",
    infer=lambda x, scale, zero_point, *_, **attrs: (_result_spec(x, scale, zero_point, **attrs), None, None, None),
    unwritten=lambda _: levels.STATE_OUTPUTS,
    gradient=_dequantize_gradient,
    **_OPTIONS,
)
def _dequantize(x: Array, scale: Array, zero_point: Array | None, *_: Any, **attrs: Any) -> tuple[Array | None, ...]:
    if not attrs["only_observer"]:
        dtype = x.dtype if x.dtype.kind == "f" else scale.dtype
        offset = _offset(zero_point, x, dtype, attrs)
        steps = x if offset is None else np.asarray(x.astype(dtype) - offset)
        x = levels.to_values(steps, levels.along(scale, x, attrs["quant_axis"]), level_bounds(**attrs)[1])
    return x, None, None, None
