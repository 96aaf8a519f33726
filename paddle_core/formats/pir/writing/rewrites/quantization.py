"""Quantisers. Paddle 3.3's predictor gets `dequantize_linear` wrong and ignores `qmin`, so those become arithmetic."""

from typing import Any

from paddle_core.formats.pir.writing.emitter import PirEmitter, refuse_if, rewrites
from paddle_core.formats.pir.writing.operations import Operation
from paddle_core.formats.pir.writing.program import Tensor
from paddle_core.ops.quantization.levels import TIES_TO_EVEN
from paddle_core.ops.quantization.linear import FLOAT8, level_bounds


def _along(emit: PirEmitter, values: Tensor, x: Tensor, axis: int) -> Tensor:
    """Ready to broadcast against `x`."""
    return emit.reshape(emit.cast(values, x.dtype), [] if axis < 0 else [-1] + [1] * (x.rank - axis - 1))


def _offset(emit: PirEmitter, zero_point: Tensor | None, x: Tensor, axis: int) -> Tensor:
    """Without an axis, some files have a zero for each channel nonetheless."""
    if zero_point is None:
        return emit.number(0, x)
    if axis < 0:
        zero_point = emit("slice", emit.reshape(zero_point, [-1]), axes=[0], starts=[0], ends=[1])
    assert zero_point is not None
    return _along(emit, zero_point, x, axis)


@rewrites("quantize_linear")
def _quantize(
    emit: PirEmitter, op: Operation, x: Tensor, scale: Tensor, zero_point: Tensor | None, *_: Any, **attrs: Any
) -> Any:
    refuse_if(not attrs["is_test"], "it is in training mode")
    if attrs["only_observer"]:
        return x
    (lowest, top), axis = level_bounds(**attrs), attrs["quant_axis"]
    to_even = attrs["round_type"] == TIES_TO_EVEN
    refuse_if(to_even and top in FLOAT8, "it rounds to 8-bit floats")
    scale = _along(emit, scale, x, axis)
    is_tiny = emit.cast(emit("less_equal", scale, emit.number(1e-30, x)), x.dtype)
    divisor = emit("elementwise_add", scale, emit("scale", is_tiny, scale=1e-6))
    exact = emit("elementwise_mul", x, emit("scale", emit("reciprocal", divisor), scale=top))
    level = emit("elementwise_add", emit("round", exact, half_to_even=to_even), _offset(emit, zero_point, x, axis))
    return emit("clip", level, min=lowest if to_even else max(lowest, -top), max=top)


@rewrites("dequantize_linear")
def _dequantize(
    emit: PirEmitter, op: Operation, x: Tensor, scale: Tensor, zero_point: Tensor | None, *_: Any, **attrs: Any
) -> Any:
    if attrs["only_observer"]:
        return x
    x, axis = emit.cast(x, op.like.dtype), attrs["quant_axis"]
    steps = emit("elementwise_sub", x, _offset(emit, zero_point, x, axis))
    scaled = emit("elementwise_mul", steps, _along(emit, scale, x, axis))
    return emit("elementwise_div", scaled, emit.number(level_bounds(**attrs)[1], x))


@rewrites("fake_dequantize_max_abs fake_channel_wise_dequantize_max_abs")
def _float_levels(emit: PirEmitter, op: Operation, x: Tensor, *_: Any, **attrs: Any) -> Any:
    """A frozen model's weights may be stored as integers."""
    return op.with_inputs(X=emit.cast(x, op.like.dtype))


@rewrites("fake_quantize_moving_average_abs_max fake_quantize_dequantize_moving_average_abs_max")
@rewrites("moving_average_abs_max_scale")
def _in_test_mode(emit: PirEmitter, op: Operation, x: Tensor, *_: Any, is_test: bool, **attrs: Any) -> Any:
    refuse_if(not is_test, "it is in training mode")
    return x if op.type == "moving_average_abs_max_scale" else op.with_inputs(InAccum=None, InState=None)


@rewrites("fake_channel_wise_quantize_abs_max")
def _with_its_scales(emit: PirEmitter, op: Operation, x: Tensor, **_: Any) -> Any:
    return op._replace(stored={"is_test": False})  # in test mode, Paddle reads scales that it has not computed
