"""Rounding and clipping count as the identity in a gradient, so the layers before a quantiser train."""

import numpy as np
import pytest

import paddle_core as pc
from paddle_core import framework as F

X = np.float32([[0.3, -2, 9], [1, 0.01, -0.7]])
WEIGHTS = np.float32([[1, 2, 3], [4, 5, 6]])


def apply(op_type, inputs, slot="Out", extra=(), **attrs):
    block = inputs["X"].block
    outputs = {name: block.create_var(name=F.unique_name.generate(name)) for name in (slot, *extra)}
    block.append_op(op_type, inputs, outputs, attrs)
    return list(outputs.values())


def constant(*values):
    return F.to_tensor(np.float32(values))


def linear_pair(x, scale, zero_point=None, **attrs):
    constants = {"Scale": constant(*scale), "ZeroPoint": constant(*(zero_point or [0] * len(scale)))}
    for op_type in ("quantize_linear", "dequantize_linear"):
        (x,) = apply(op_type, {"X": x, **constants}, "Y", **attrs)
    return x


def observed_pair(x):
    inputs = {"X": x, "Scale": constant(1), "InAccum": constant(2), "InState": constant(1)}
    levels, scale = apply("quantize_linear", inputs, "Y", ["OutScale"], quant_axis=-1, is_test=False)
    return apply("dequantize_linear", {"X": levels, "Scale": scale}, "Y", quant_axis=-1)[0]


def fake_pair(x, kind, **attrs):
    inputs = {"X": x} if kind == "abs_max" else {"X": x, "InScale": constant(4)}
    levels, scale = apply(f"fake_quantize_{kind}", inputs, extra=["OutScale"], **attrs)
    return apply("fake_dequantize_max_abs", {"X": levels, "Scale": inputs.get("InScale", scale)}, max_range=127.0)[0]


def fake_channel_pair(x):
    levels, scales = apply("fake_channel_wise_quantize_abs_max", {"X": x}, extra=["OutScale"], quant_axis=1)
    return apply("fake_channel_wise_dequantize_max_abs", {"X": levels, "Scales": [scales]}, quant_axis=1)[0]


ROUND_TRIPS = {
    "linear": lambda x: linear_pair(x, [4], quant_axis=-1),
    "linear by channel": lambda x: linear_pair(x, [4, 1, 9], quant_axis=1, bit_length=4),
    "linear with a zero point": lambda x: linear_pair(x, [4], [7], quant_axis=-1),
    "observer": lambda x: linear_pair(x, [4], quant_axis=-1, only_observer=True),
    "linear in training": observed_pair,
    "abs_max": lambda x: fake_pair(x, "abs_max"),
    "moving average": lambda x: fake_pair(x, "moving_average_abs_max", is_test=True),
    "range": lambda x: fake_pair(x, "range_abs_max", is_test=True),
    "by channel": fake_channel_pair,
}


def gradient_through(function):
    program = pc.Program()
    with F.program_guard(program, pc.Program()):
        x = F.data("x", [2, 3])
        x.stop_gradient = False
        gradients = F.gradients([function(x) * F.to_tensor(WEIGHTS)], [x])
    return pc.Executor().run(program, {"x": X}, gradients, scope=pc.Scope())[0]


@pytest.mark.parametrize("kind", ROUND_TRIPS)
def test_a_gradient_passes_straight_through_a_round_trip(kind):
    np.testing.assert_allclose(gradient_through(ROUND_TRIPS[kind]), WEIGHTS, rtol=1e-6)


def test_the_gradient_of_levels_has_their_gain():
    gradient = gradient_through(
        lambda x: apply("quantize_linear", {"X": x, "Scale": constant(2)}, "Y", quant_axis=-1)[0]
    )
    np.testing.assert_allclose(gradient, WEIGHTS * 127 / 2, rtol=1e-6)


def test_a_range_falls_once_its_peak_has_left_the_window():
    program, scope = pc.Program(), pc.Scope()
    block = program.global_block()
    with F.program_guard(program):
        inputs = {"X": F.data("x", [1]), "Iter": F.data("step", [1], "int64")}
    scale, window = (block.create_var(name=name, shape=[-1], persistable=True) for name in ("scale", "window"))
    outputs = {"Out": block.create_var(name="levels"), "OutScale": scale, "OutScales": window}
    block.append_op("fake_quantize_range_abs_max", inputs | {"InScale": scale}, outputs, {"window_size": 2})
    scope.var("scale").get_tensor().set(np.float32([0.5]))
    steps = enumerate([1, 5, 2, 3, 1])
    scales = [pc.Executor().run(program, {"x": [x], "step": [k]}, [scale], scope=scope)[0].item() for k, x in steps]
    assert scales == [1, 5, 5, 3, 3]
