"""The `fake_quantize` family: values stay floats, but are rounded to the levels of a few bits."""

from functools import partial
from typing import Any

import numpy as np

from paddle_core.core.op_attrs import required
from paddle_core.core.op_values import Array, TensorSpec
from paddle_core.core.registry import FLOATS, GradientBuilder, numpy_op
from paddle_core.ops.composite import Emitter, Value, composite_op
from paddle_core.ops.quantization import levels
from paddle_core.ops.shape_rules import Specs, check_count, like_first, require

_ROUNDING = {"bit_length": 8, "round_type": levels.TIES_AWAY}
_AVERAGING = {"moving_rate": 0.9, "is_test": False}


def _simulate(x: Array, scale: Array, restore: bool, *, bit_length: int, round_type: int, **attrs: Any) -> Array:
    top, scale = levels.top_level(bit_length), levels.along(scale, x, attrs.get("quant_axis", -1))
    result = levels.to_levels(x, scale, top, round_type)
    if restore:
        result *= scale
        result /= top
    return result


def _straight_through(builder: GradientBuilder) -> None:
    builder.emit("assign", {"X": builder.output_grad("Out")}, {"Out": builder.input_grad("X")})


def _levels_gradient(builder: GradientBuilder, *, by_channel: bool = False, given_scale: bool = False) -> None:
    is_fixed = given_scale and builder.attrs.get("is_test", False)
    attrs = {
        "bit_length": builder.attrs.get("bit_length", 8),
        "quant_axis": builder.attrs.get("quant_axis", 0) if by_channel else -1,
    }
    scale = builder.input("InScale") if is_fixed else builder.output("OutScale")
    levels.emit_levels_gradient(builder, "Out", scale, attrs)


def _state_specs(x: TensorSpec, *state: TensorSpec | None, is_test: bool = False, **_: Any) -> Specs:
    levels.check_single(*state)
    return like_first(x), *[None if is_test else TensorSpec((1,), x.dtype)] * 3


def _define_quantizers(verb: str, restore: bool) -> None:
    def gradient(**kind: Any) -> Any:
        return _straight_through if restore else partial(_levels_gradient, **kind)

    @numpy_op(
        f"fake_{verb}_abs_max",
        outputs="Out OutScale",
        attrs=_ROUNDING,
        dtypes=FLOATS,
        infer=lambda x, **_: _state_specs(x)[:2],
        gradient=gradient(),
    )
    @numpy_op(
        f"fake_channel_wise_{verb}_abs_max",
        outputs="Out OutScale",
        attrs=_ROUNDING | {"quant_axis": 0},
        dtypes=FLOATS,
        infer=lambda x, quant_axis, **_: (like_first(x), TensorSpec((levels.channel_count(x, quant_axis),), x.dtype)),
        gradient=gradient(by_channel=True),
    )
    def by_peak(x: Array, **attrs: Any) -> tuple[Array, Array]:
        scale = levels.peak(x, attrs.get("quant_axis", -1))
        return _simulate(x, scale, restore, **attrs), scale

    @numpy_op(
        f"fake_{verb}_moving_average_abs_max",
        inputs="X InScale InAccum? InState?",
        outputs="Out OutScale? OutState? OutAccum?",
        attrs=_ROUNDING | _AVERAGING,
        dtypes=FLOATS,
        infer=_state_specs,
        unwritten=levels.state_kept_in_tests,
        gradient=gradient(given_scale=True),
    )
    def by_average(x: Array, scale: Array, total: Array | None, weight: Array | None, **attrs: Any) -> tuple[Any, ...]:
        if attrs["is_test"]:
            return _simulate(x, scale, restore, **attrs), None, None, None
        scale, weight, total = levels.moving_average(x, total, weight, attrs["moving_rate"])
        return _simulate(x, scale, restore, **attrs), scale, weight, total


_define_quantizers("quantize", restore=False)
_define_quantizers("quantize_dequantize", restore=True)

# What Paddle's own backward pass puts after a round trip. Paddle 2 spells the first of them so.
for _name in (
    "stright_throuth_estimator",
    "straight_through_estimator",
    "fake_quantize_dequantize_abs_max",
    "fake_channel_wise_quantize_dequantize_abs_max",
    "fake_quantize_dequantize_moving_average_abs_max",
):
    composite_op(
        f"{_name}_grad", inputs="Out@GRAD", outputs="X@GRAD?", harmless="bit_length round_type quant_axis moving_rate"
    )(lambda _, incoming: incoming)


def _window_specs(x: TensorSpec, scale: TensorSpec, step: TensorSpec, *_: Any, window_size: int) -> Specs:
    require(x is not None and scale is not None and step is not None, "X, InScale and Iter must hold values")
    levels.check_single(scale, step)
    require(window_size > 0, "window_size must be positive")
    return TensorSpec((1,), x.dtype), TensorSpec((window_size,), x.dtype)


@numpy_op(
    "windowed_peak",
    inputs="X Scale Step Window?",
    outputs="NewScale NewWindow?",
    attrs={"window_size": 1},
    dtypes=FLOATS,
    infer=_window_specs,
    raw=True,  # the window is unset before the first step
    internal=True,
)
def _windowed_peak(x: Array, scale: Array, step: Array, old: Array | None, *, window_size: int) -> tuple[Array, Array]:
    """The largest magnitude of the last steps. It falls only when the step that set it leaves the window."""
    window = np.zeros(window_size, x.dtype) if old is None else old.astype(x.dtype).reshape(window_size)
    count, latest = int(step.item()), levels.peak(x)
    leaving, window[count % window_size] = window[count % window_size], latest[0]
    if latest[0] <= scale.item() and abs(leaving - scale.item()) < 1e-6:
        return levels.peak(window[: max(count, 1)]), window
    return np.maximum(scale.reshape(1).astype(x.dtype), latest), window


@composite_op(
    "fake_quantize_range_abs_max",
    inputs="X InScale Iter?",
    outputs="Out OutScale? OutScales?",
    attrs=_ROUNDING | {"window_size": 10000, "is_test": False},
    updates="OutScales",
    raw=True,
    unwritten=lambda attrs: ["OutScale", "OutScales"] if attrs["is_test"] else [],
    gradient=partial(_levels_gradient, given_scale=True),
)
def _by_range(
    emit: Emitter, x: Value, scale: Value, step: Value | None, *, window_size: int, is_test: bool, **rounding: int
) -> tuple[Value, ...]:
    state = [None, None]
    if not is_test:
        require(step is not None, "without Iter, is_test must be true")
        state = emit.outputs("windowed_peak", x, scale, step, emit.previous.get("OutScales"), window_size=window_size)
        scale = state[0]
    return emit("fake_quantize_moving_average_abs_max", x, scale, is_test=True, **rounding), *state


@numpy_op(
    "moving_average_abs_max_scale",
    inputs="X InAccum? InState?",
    outputs="Out? OutScale? OutState? OutAccum?",
    attrs=_AVERAGING,
    dtypes=FLOATS,
    infer=_state_specs,
    unwritten=levels.state_kept_in_tests,
    gradient=_straight_through,
)
def _observe(x: Array, total: Array | None, weight: Array | None, *, moving_rate: float, is_test: bool) -> Any:
    return (x, None, None, None) if is_test else (x, *levels.moving_average(x, total, weight, moving_rate))


def _own_gradient(builder: GradientBuilder, *, op_type: str, scale_slot: str) -> None:
    """Dequantising multiplies by a constant, and so does its gradient."""
    inputs = {"X": builder.output_grad("Out"), scale_slot: builder.input(scale_slot)}
    builder.emit(op_type, inputs, {"Out": builder.input_grad("X")}, builder.attrs)


def _dequantize(x: Array, scale: Array, *, max_range: float) -> Array:
    return levels.to_values(x, scale.reshape(()), max_range)


# A frozen model's weights may be stored as int8.
for _name in ("fake_dequantize_max_abs", "dequantize_abs_max"):
    numpy_op(
        _name,
        inputs="X Scale",
        attrs={"max_range": required("float")},
        dtypes=FLOATS + " int8 int16",
        infer=lambda x, scale, **_: levels.values_spec(x, scale, 1),
        gradient=partial(_own_gradient, op_type=_name, scale_slot="Scale"),
    )(_dequantize)


def channel_axis(scale_count: int, *, quant_axis: int, x_num_col_dims: int, **_: Any) -> int:
    """With a second scale, X is the output of a layer rather than its weight."""
    return quant_axis if scale_count == 1 else 2 if x_num_col_dims > 1 else 1


def _channel_values_spec(x: TensorSpec, scales: list[TensorSpec], **attrs: Any) -> TensorSpec:
    require(len(scales) <= min(2, len(attrs["quant_bits"])), "Scales must be 1 or 2 tensors, each with its quant_bits")
    for scale in scales[1:]:
        check_count("the second scale", scale, 1)
    return levels.values_spec(x, scales[0], levels.channel_count(x, channel_axis(len(scales), **attrs)))


@numpy_op(
    "fake_channel_wise_dequantize_max_abs",
    inputs="X Scales+",
    attrs={"quant_bits": [8], "quant_axis": 0, "x_num_col_dims": 1},
    dtypes=FLOATS + " int8 int16",
    infer=_channel_values_spec,
    gradient=partial(_own_gradient, op_type="fake_channel_wise_dequantize_max_abs", scale_slot="Scales"),
)
def _dequantize_channels(x: Array, scales: list[Array], **attrs: Any) -> Array:
    scale = levels.along(scales[0], x, channel_axis(len(scales), **attrs))
    top = levels.top_level(attrs["quant_bits"][0])
    if len(scales) == 2:
        scale, top = scale * scales[1].reshape(()), top * levels.top_level(attrs["quant_bits"][1])
    return levels.to_values(x, scale, top)
