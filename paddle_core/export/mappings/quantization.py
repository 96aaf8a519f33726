"""Quantised models: QuantizeLinear and DequantizeLinear around the layers, and int8 weights.

Paddle passes levels between its ops as floats. Here they are a clipped DequantizeLinear with a step of 1, and the op
that turns them back into values puts the real step in its place. What does not fit int8 is written as arithmetic.
"""

from typing import Any

import numpy as np

from paddle_core.core.errors import UnsupportedError
from paddle_core.core.op_values import Array
from paddle_core.export.builder import Builder
from paddle_core.export.mappings.elementary import round_half_away
from paddle_core.export.table import mapping
from paddle_core.export.tensors import Op, Tensor
from paddle_core.ops.quantization import levels
from paddle_core.ops.quantization.linear import FLOAT8, level_bounds
from paddle_core.ops.quantization.simulated import channel_axis

_INT8 = np.iinfo(np.int8)
_MOVES = ("Reshape", "Flatten", "Transpose")


def _along(b: Builder, scale: Tensor, x: Tensor, axis: int) -> Tensor:
    """With a negative axis there is one scale for the whole tensor."""
    return b.scalar(scale) if axis < 0 else b.reshape(scale, [-1, *[1] * (x.rank - axis - 1)])


def _as_int8(x: Array) -> Array | None:
    narrow = np.nan_to_num(x).clip(_INT8.min, _INT8.max).astype(np.int8)
    return narrow if np.array_equal(narrow, x) else None


def _linear(b: Builder, op_type: str, x: Tensor, step: Array, axis: int) -> Tensor:
    step = np.asarray(step, np.float32).reshape(-1 if np.size(step) > 1 else ())
    return b.op(op_type, x, step, np.zeros(step.shape, np.int8), axis=axis if step.ndim else None)


def _to_levels(b: Builder, x: Tensor, scale: Tensor, axis: int, bounds: tuple[int, int], round_type: int) -> Tensor:
    (lowest, top), is_away = bounds, round_type != levels.TIES_TO_EVEN
    lowest = max(lowest, -top) if is_away else lowest
    scale = b.cast(scale, x.dtype)
    fits_int8 = x.dtype == np.float32 and _INT8.min <= lowest and top <= _INT8.max
    is_fixed = scale.value is not None and (scale.value > 1e-30).all() and np.isfinite(scale.value).all()
    if x.value is None and fits_int8 and is_fixed:
        assert scale.value is not None
        step = scale.value / np.float32(top)
        if is_away:  # ONNX rounds a tie to the even level, and the next smaller step moves it just past the middle
            step = np.nextafter(step, np.float32(0))
        whole = _linear(b, "DequantizeLinear", _linear(b, "QuantizeLinear", x, step, axis), np.ones(()), axis)
        # The Clip stays even for int8's whole range. Without it ONNX Runtime would fuse the next layer into an integer
        # kernel, whose sums overflow on x86 processors without VNNI.
        return b.op("Clip", whole, lowest, top)
    scale = _along(b, scale, x, axis)
    exact = x * (1 / b.op("Where", scale <= 1e-30, scale + 1e-6, scale) * top)
    return b.op("Clip", round_half_away(exact) if is_away else b.op("Round", exact), lowest, top)


def _to_values(b: Builder, x: Tensor, step: Tensor, axis: int) -> Tensor:
    dtype = x.dtype if x.dtype.kind == "f" else step.dtype
    if step.value is not None and dtype == np.float32 and (found := _rescaled(b, x, step.value, axis)) is not None:
        return found
    return b.cast(x, dtype) * _along(b, b.cast(step, dtype), x, axis)


def _rescaled(b: Builder, x: Tensor, step: Array, axis: int) -> Tensor | None:
    """`x * step`, if `x` holds levels, or is a layer's result for levels."""
    if x.value is not None:
        if (narrow := _as_int8(x.value)) is None:
            return None
        weights = b.constant(narrow)
        weights.name = weights.name or x.name
        if x.rank == 2 and (step.size == 1 or axis == 1):
            # For a matrix with any other spelling, ONNX Runtime would also round what it is multiplied by to 8 bits.
            step, axis = np.broadcast_to(step.ravel(), x.shape[1]), -1
        return _linear(b, "DequantizeLinear", weights, step, axis)
    if (op := x.made_by("Clip")) and (own := _own_step(x)) is not None and own.size == step.size == 1 and step > 0:
        step = own if np.allclose(own, step, 1e-6, 0) else step.reshape(())
        values = _linear(b, "DequantizeLinear", _narrow(op), step, -1)
        return b.op("Clip", values, op.input(1) * step, op.input(2) * step)
    if (op := x.made_by(*_MOVES)) and step.size == 1:
        source = _rescaled(b, op.input(), step, -1)
        return None if source is None else b.op(op.type, source, *op.inputs[1:], **op.attrs)
    if (op := x.made_by("Conv", "MatMul")) and len(op.inputs) == 2 and (own := _own_step(op.input())) is not None:
        result_axis, weight_axis = (1, 0) if op.type == "Conv" else (x.rank - 1, op.input(1).rank - 1)
        if own.size == 1 and (step.size == 1 or axis == result_axis):
            operands = _rescaled(b, op.input(), own, -1), _rescaled(b, op.input(1), step / own, weight_axis)
            return None if None in operands else b.op(op.type, *operands, **op.attrs)
    return None


def _narrow(clip: Op) -> Tensor:
    """The int8 tensor behind levels; else the Clip's own input."""
    op = clip.input().made_by("DequantizeLinear")
    is_plain = op is not None and len(clip.inputs) == 3 and np.array_equal(np.asarray(op.input(1).value), 1)
    return op.input() if op is not None and is_plain else clip.input()


def _own_step(x: Tensor) -> Array | None:
    """The step by which these levels were made, or None if they are no levels."""
    while op := x.made_by(*_MOVES):
        x = op.input()
    clip = x.made_by("Clip")
    op = None if clip is None else _narrow(clip).made_by("QuantizeLinear")
    return None if op is None else op.input(1).value


def _peak(b: Builder, x: Tensor, axis: int) -> Tensor:
    if x.value is not None:
        return b.constant(levels.peak(x.value, axis))
    others = [other for other in range(x.rank) if other != axis]
    return b.reshape(b.op("ReduceMax", b.op("Abs", x), axes=others) if others else b.op("Abs", x), [-1])


def _require_test_mode(is_test: bool) -> None:
    if not is_test:
        raise UnsupportedError("it learns its scale as it runs, since is_test is false")


def _define_quantizers(verb: str, restore: bool) -> None:
    def simulate(b: Builder, x: Tensor, scale: Tensor, axis: int, attrs: dict[str, Any]) -> Tensor:
        top = levels.top_level(attrs["bit_length"])
        result = _to_levels(b, x, scale, axis, (-top - 1, top), attrs["round_type"])
        result.name = result.name or (x.name if x.value is not None else "")
        return _to_values(b, result, scale / top, axis) if restore else result

    @mapping(f"fake_{verb}_abs_max fake_channel_wise_{verb}_abs_max")
    def by_peak(b: Builder, x: Tensor, *, quant_axis: int = -1, **attrs: Any) -> tuple[Tensor, Tensor]:
        scale = _peak(b, x, quant_axis)
        return simulate(b, x, scale, quant_axis, attrs), scale

    @mapping(f"fake_{verb}_moving_average_abs_max")
    def by_average(b: Builder, x: Tensor, scale: Tensor, *_: Any, is_test: bool, **attrs: Any) -> tuple[Any, ...]:
        _require_test_mode(is_test)
        return simulate(b, x, scale, -1, attrs), None, None, None


_define_quantizers("quantize", restore=False)
_define_quantizers("quantize_dequantize", restore=True)


@mapping("moving_average_abs_max_scale")
def _observe(b: Builder, x: Tensor, *_: Any, **attrs: Any) -> tuple[Tensor | None, ...]:
    return x, None, None, None


@mapping("fake_dequantize_max_abs dequantize_abs_max")
def _dequantize(b: Builder, x: Tensor, scale: Tensor, *, max_range: float) -> Tensor:
    return _to_values(b, x, scale / max_range, -1)


@mapping("fake_channel_wise_dequantize_max_abs")
def _dequantize_channels(b: Builder, x: Tensor, scales: list[Tensor], **attrs: Any) -> Tensor:
    step = scales[0] / levels.top_level(attrs["quant_bits"][0])
    if len(scales) == 2:
        step = step * (b.scalar(scales[1]) / levels.top_level(attrs["quant_bits"][1]))
    return _to_values(b, x, step, channel_axis(len(scales), **attrs))


def _offset(b: Builder, zero_point: Tensor | None, x: Tensor, dtype: Any, axis: int) -> Tensor | None:
    if zero_point is None or (zero_point.value is not None and not zero_point.value.any()):
        return None
    return _along(b, b.cast(zero_point, dtype), x, axis)


@mapping("quantize_linear")
def _quantize_linear(
    b: Builder, x: Tensor, scale: Tensor, zero_point: Tensor | None, *_: Any, quant_axis: int, **attrs: Any
) -> tuple[Tensor | None, ...]:
    if attrs["only_observer"]:
        return x, None, None, None
    _require_test_mode(attrs["is_test"])
    (lowest, top), round_type = level_bounds(**attrs), attrs["round_type"]
    if top in FLOAT8 and round_type == levels.TIES_TO_EVEN:
        raise UnsupportedError("it rounds to 8-bit floats")
    if (offset := _offset(b, zero_point, x, x.dtype, quant_axis)) is None:
        return _to_levels(b, x, scale, quant_axis, (lowest, top), round_type), None, None, None
    wide = 2 * max(top, -lowest)  # clipping comes after the offset
    unbounded = _to_levels(b, x, scale * (wide / top), quant_axis, (-wide, wide), round_type)
    lowest = lowest if round_type == levels.TIES_TO_EVEN else max(lowest, -top)
    return b.op("Clip", unbounded + offset, lowest, top), None, None, None


@mapping("dequantize_linear")
def _dequantize_linear(
    b: Builder, x: Tensor, scale: Tensor, zero_point: Tensor | None, *_: Any, quant_axis: int, **attrs: Any
) -> tuple[Tensor | None, ...]:
    if not attrs["only_observer"]:
        dtype = x.dtype if x.dtype.kind == "f" else scale.dtype
        offset = _offset(b, zero_point, x, dtype, quant_axis)
        steps = x if offset is None else b.cast(x, dtype) - offset
        x = _to_values(b, steps, scale / level_bounds(**attrs)[1], quant_axis)
    return x, None, None, None
