"""The planner's native quantiser gives exactly what the ops that it replaces do."""

import numpy as np
import pytest

from paddle_core.kernels import cpu
from tests.kernels.network import Network
from tests.kernels.settings import running_on

SCALE = 127 / 64  # makes every odd multiple of 1/128 a tie


def activations(network):
    x = network.input(1, 3, 37, 601)
    network.feed[x] = np.round(network.feed[x] * 600) / 256
    return x


def assert_fused_exactly(network):
    assert network.ops_run() == ["fused.quantize"]
    (expected,) = network.run(optimize=False)
    for isa in cpu.available_isas():
        with running_on(isa, 3):
            np.testing.assert_array_equal(network.run()[0], expected)


@pytest.mark.parametrize("round_type", [0, 1])
@pytest.mark.parametrize("kind", ["dequantize_moving_average", "moving_average", "range"])
def test_a_fake_quantizer(kind, round_type):
    network = Network()
    inputs = {"X": activations(network), "InScale": network.weight(1, low=SCALE, high=SCALE)}
    network.op(f"fake_quantize_{kind}_abs_max", inputs, is_test=True, round_type=round_type)
    assert_fused_exactly(network)


@pytest.mark.parametrize("bit_length", [4, 8])
def test_a_linear_round_trip(bit_length):
    network = Network()
    x = activations(network)
    for op in ("quantize_linear", "dequantize_linear"):
        x = network.op(
            op, {"X": x, "Scale": network.weight(1, low=1, high=2)}, "Y", quant_axis=-1, bit_length=bit_length
        )
    assert_fused_exactly(network)


def test_a_scale_of_zero_falls_back():
    network = Network()
    inputs = {"X": activations(network), "InScale": network.weight(1, low=0, high=0)}
    network.op("fake_quantize_dequantize_moving_average_abs_max", inputs, is_test=True)
    assert not network.run()[0].any()


def linear_pair(network, zero_point, **attrs):
    x = activations(network)
    constants = {
        "Scale": network.weight(1, low=1, high=2),
        "ZeroPoint": network.weight(1, low=zero_point, high=zero_point),
    }
    for op in ("quantize_linear", "dequantize_linear"):
        x = network.op(op, {"X": x, **constants}, "Y", quant_axis=-1, **attrs)


def test_a_zero_point_falls_back():
    network = Network()
    linear_pair(network, 100)
    (result,) = network.run()
    assert result.max() < 0.5 < -result.min()
    np.testing.assert_array_equal(result, network.run(optimize=False)[0])


def test_a_pair_that_only_observes_costs_nothing():
    network = Network()
    linear_pair(network, 0, only_observer=True)
    assert network.ops_run() == ["assign"]
    np.testing.assert_array_equal(network.run()[0], network.feed["input0"])
