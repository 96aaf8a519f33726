"""Simulated quantisation: values stay floats, but are rounded to the levels of a few bits."""

from typing import Any

import numpy as np

from paddle_core.core.errors import UnsupportedError
from paddle_core.core.op_attrs import required
from paddle_core.core.op_values import Array, TensorSpec
from paddle_core.core.registry import FLOATS, GradientBuilder, no_gradient, numpy_op
from paddle_core.ops.elementary import round_half_away
from paddle_core.ops.shape_rules import Specs, check_count, like_first, require

_TIES_TO_EVEN, _TIES_AWAY = 0, 1
_ROUNDING = {"bit_length": 8, "round_type": _TIES_AWAY}
_AVERAGING = {"moving_rate": 0.9, "is_test": False}
_STATE_OUTPUTS = ["OutScale", "OutState", "OutAccum"]
_LINEAR_OP: dict[str, Any] = {
    "inputs": "X Scale ZeroPoint? InAccum? InState?",
    "outputs": "Y OutScale? OutState? OutAccum?",
    "attrs": {"bit_length": 8, "round_type": _TIES_TO_EVEN, "quant_axis": 0, "only_observer": False} | {"qmax": 127},
    "only": {"is_test": True},
    "unwritten": lambda _: _STATE_OUTPUTS,
    "gradient": no_gradient,
}


def _top_level(bit_length: int) -> int:
    require(1 <= bit_length <= 16, f"the number of bits must be from 1 to 16, not {bit_length}")
    return (1 << (bit_length - 1)) - 1


def _levels(x: Array, scale: Array, top: int, round_type: int) -> Array:
    """The whole numbers that stand for `x`, where `top` stands for `scale`."""
    scale = scale.astype(x.dtype)
    gain = top * (1 / np.where(scale <= 1e-30, scale + x.dtype.type(1e-6), scale))
    gain = gain.astype(x.dtype)
    if round_type == _TIES_TO_EVEN:
        return np.asarray(np.rint(x * gain).clip(-top - 1, top))
    return np.asarray(round_half_away(np.asarray(np.clip(x, -scale, scale) * gain)))


def _simulate(x: Array, scale: Array, restore: bool, *, bit_length: int, round_type: int, **_: Any) -> Array:
    top = _top_level(bit_length)
    levels = _levels(x, scale, top, round_type)
    if restore:
        levels *= scale
        levels /= top
    return levels


def _channels(x: TensorSpec, axis: int) -> int:
    require(0 <= axis < len(x.shape), f"X has no axis {axis} to quantise along")
    return x.shape[axis]


def _along(scales: Array, x: Array, axis: int) -> Array:
    return scales.reshape(-1, *[1] * (x.ndim - axis - 1))


def _peak(x: Array, axes: tuple[int, ...] | None = None) -> Array:
    return np.asarray(np.abs(x).max(axes, initial=0))


def _straight_through(builder: GradientBuilder) -> None:
    builder.emit("assign", {"X": builder.output_grad("Out")}, {"Out": builder.input_grad("X")})


def _state_specs(x: TensorSpec, *state: TensorSpec | None, is_test: bool = False, **_: Any) -> Specs:
    for spec in state:
        if spec is not None:
            check_count("a scale or a running sum", spec, 1)
    return like_first(x), *[None if is_test else TensorSpec((1,), x.dtype)] * 3


def _moving_average(x: Array, total: Array | None, weight: Array | None, rate: float) -> tuple[Array, Array, Array]:
    """The new scale, weight and total."""
    if total is None or weight is None:
        raise UnsupportedError("without InAccum and InState, is_test must be true")
    weight, total = (rate * weight.reshape(1) + 1).astype(x.dtype), (rate * total.reshape(1) + _peak(x)).astype(x.dtype)
    return total / weight, weight, total


def _state_kept_in_tests(attrs: dict[str, Any]) -> list[str]:
    return _STATE_OUTPUTS if attrs["is_test"] else []


def _define_quantizers(verb: str, restore: bool) -> None:
    options: dict[str, Any] = {"dtypes": FLOATS, "gradient": _straight_through if restore else no_gradient}

    @numpy_op(
        f"fake_{verb}_abs_max",
        outputs="Out OutScale",
        attrs=_ROUNDING,
        infer=lambda x, **_: _state_specs(x)[:2],
        **options,
    )
    def by_peak(x: Array, **attrs: Any) -> tuple[Array, Array]:
        scale = _peak(x)
        return _simulate(x, scale, restore, **attrs), scale.reshape(1)

    @numpy_op(
        f"fake_channel_wise_{verb}_abs_max",
        outputs="Out OutScale",
        attrs=_ROUNDING | {"quant_axis": 0},
        infer=lambda x, quant_axis, **_: (like_first(x), TensorSpec((_channels(x, quant_axis),), x.dtype)),
        **options,
    )
    def by_channel_peaks(x: Array, *, quant_axis: int, **attrs: Any) -> tuple[Array, Array]:
        scales = _peak(x, tuple(axis for axis in range(x.ndim) if axis != quant_axis))
        return _simulate(x, _along(scales, x, quant_axis), restore, **attrs), scales

    @numpy_op(
        f"fake_{verb}_moving_average_abs_max",
        inputs="X InScale InAccum? InState?",
        outputs="Out OutScale? OutState? OutAccum?",
        attrs=_ROUNDING | _AVERAGING,
        infer=_state_specs,
        unwritten=_state_kept_in_tests,
        **options,
    )
    def by_average(x: Array, scale: Array, total: Array | None, weight: Array | None, **attrs: Any) -> tuple[Any, ...]:
        if attrs["is_test"]:
            return _simulate(x, scale.reshape(()), restore, **attrs), None, None, None
        scale, weight, total = _moving_average(x, total, weight, attrs["moving_rate"])
        return _simulate(x, scale.reshape(()), restore, **attrs), scale, weight, total


_define_quantizers("quantize", restore=False)
_define_quantizers("quantize_dequantize", restore=True)


@numpy_op(
    "fake_quantize_range_abs_max",
    inputs="X InScale",
    outputs="Out OutScale? OutScales?",
    attrs=_ROUNDING,
    only={"is_test": True},
    ignored_inputs="Iter",
    dtypes=FLOATS,
    infer=lambda x, scale, **_: _state_specs(x, scale, is_test=True)[:3],
    unwritten=lambda _: ["OutScale", "OutScales"],
    gradient=no_gradient,
)
def _by_range(x: Array, scale: Array, **attrs: Any) -> tuple[Array, None, None]:
    return _simulate(x, scale.reshape(()), False, **attrs), None, None


@numpy_op(
    "moving_average_abs_max_scale",
    inputs="X InAccum? InState?",
    outputs="Out? OutScale? OutState? OutAccum?",
    attrs=_AVERAGING,
    dtypes=FLOATS,
    infer=_state_specs,
    unwritten=_state_kept_in_tests,
    gradient=_straight_through,
)
def _observe(x: Array, total: Array | None, weight: Array | None, *, moving_rate: float, is_test: bool) -> Any:
    return (x, None, None, None) if is_test else (x, *_moving_average(x, total, weight, moving_rate))


def _dequantized_spec(x: TensorSpec, scale: TensorSpec, size: int) -> TensorSpec:
    check_count("the scale", scale, size)
    require(scale.dtype.kind == "f", f"the scale must be a float, not {scale.dtype}")
    return TensorSpec(x.shape, x.dtype if x.dtype.kind == "f" else scale.dtype)


def _restore(levels: Array, scale: Array, top: float) -> Array:
    dtype = levels.dtype if levels.dtype.kind == "f" else scale.dtype
    return np.asarray(levels.astype(dtype, copy=False) * scale.astype(dtype) / dtype.type(top))


def _dequantize(x: Array, scale: Array, *, max_range: float) -> Array:
    return _restore(x, scale.reshape(()), max_range)


for _name, _dtypes in (("fake_dequantize_max_abs", FLOATS), ("dequantize_abs_max", "int8 int16")):
    numpy_op(
        _name,
        inputs="X Scale",
        attrs={"max_range": required("float")},
        dtypes=_dtypes,
        infer=lambda x, scale, **_: _dequantized_spec(x, scale, 1),
        gradient=no_gradient,
    )(_dequantize)


def _channel_axis(scale_count: int, *, quant_axis: int, x_num_col_dims: int, **_: Any) -> int:
    """With a second scale, X is the output of a layer rather than its weight."""
    return quant_axis if scale_count == 1 else 2 if x_num_col_dims > 1 else 1


def _channel_dequantized_spec(x: TensorSpec, scales: list[TensorSpec], **attrs: Any) -> TensorSpec:
    require(len(scales) <= min(2, len(attrs["quant_bits"])), "Scales must be 1 or 2 tensors, each with its quant_bits")
    for scale in scales[1:]:
        check_count("the second scale", scale, 1)
    return _dequantized_spec(x, scales[0], _channels(x, _channel_axis(len(scales), **attrs)))


@numpy_op(
    "fake_channel_wise_dequantize_max_abs",
    inputs="X Scales+",
    attrs={"quant_bits": [8], "quant_axis": 0, "x_num_col_dims": 1},
    dtypes=FLOATS,
    infer=_channel_dequantized_spec,
    gradient=no_gradient,
)
def _dequantize_channels(x: Array, scales: list[Array], **attrs: Any) -> Array:
    scale, top = _along(scales[0], x, _channel_axis(len(scales), **attrs)), _top_level(attrs["quant_bits"][0])
    if len(scales) == 2:
        scale, top = scale * scales[1].reshape(()), top * _top_level(attrs["quant_bits"][1])
    return _restore(x, scale, top)


def _linear_specs(x: TensorSpec, scale: TensorSpec, *_state: Any, quant_axis: int, **attrs: Any) -> Specs:
    require(0 < attrs["qmax"] < 2**31, "qmax must be positive")
    if attrs["qmax"] in (448, 57344):
        raise UnsupportedError("quantisation to 8-bit floats is not supported")
    restored = _dequantized_spec(x, scale, 1 if quant_axis < 0 else _channels(x, quant_axis))
    return like_first(x) if attrs["only_observer"] else restored, None, None, None


def _linear_range(x: Array, scale: Array, *, quant_axis: int, bit_length: int, **attrs: Any) -> tuple[Array, int]:
    # Only Paddle 3 has qmax, so its default yields to bit_length.
    top = _top_level(bit_length) if attrs["qmax"] == 127 else attrs["qmax"]
    return scale.reshape(()) if quant_axis < 0 else _along(scale, x, quant_axis), top


@numpy_op("quantize_linear", dtypes=FLOATS, infer=_linear_specs, **_LINEAR_OP)
def _quantize_linear(x: Array, scale: Array, *_state: Any, **attrs: Any) -> tuple[Array, None, None, None]:
    if not attrs["only_observer"]:
        x = _levels(x, *_linear_range(x, scale, **attrs), attrs["round_type"])
    return x, None, None, None


@numpy_op("dequantize_linear", dtypes=FLOATS + " int8 int16 int32", infer=_linear_specs, **_LINEAR_OP)
def _dequantize_linear(x: Array, scale: Array, *_state: Any, **attrs: Any) -> tuple[Array, None, None, None]:
    if not attrs["only_observer"]:
        x = _restore(x, *_linear_range(x, scale, **attrs))
    return x, None, None, None
