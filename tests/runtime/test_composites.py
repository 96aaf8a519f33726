"""The parts of a composite op fold and fuse as if the program had held them."""

import numpy as np
import pytest

from paddle_core.core.vartype import VarType
from tests.kernels.network import Network, assert_close
from tests.ops.harness.on_core import append_op, store_weights


def test_a_fused_convolution_is_one_kernel():
    network = Network()
    inputs = {"Input": network.input(1, 4, 6, 6), "Filter": network.filter(8, 4, 1, 1), "Bias": network.weight(8)}
    inputs["ResidualData"] = network.input(1, 8, 6, 6)
    attrs = {"fuse_residual_connection": True, "fuse_activation": "hard_swish", "fuse_alpha": 1 / 6, "fuse_beta": 0.5}
    network.op("fused_conv2d", inputs, "Output", **attrs)
    assert [op for op in network.ops_run() if op != "reshape2"] == ["fused.conv"]
    assert_close(network.run()[0], network.run(optimize=False)[0])


def test_padded_weights_are_cut_once():
    network = Network()
    inputs = {"Input": network.input(3, 8), "W": network.weight(12, 9), "Bias": network.weight(1, 5)}
    network.op("fc", inputs, padding_weights=True, fuse_activation="gelu_tanh")
    scope, trace = store_weights(network.program, network.weights), []
    network.run(scope=scope)
    network.run(scope=scope, trace=trace)
    assert [event.type for event in trace] == ["fused.mul"]


@pytest.mark.parametrize("optimize", [False, True])
def test_an_output_may_be_the_variable_of_an_input(optimize):
    network = Network()
    x, y = network.input(3, 3), network.weight(3, 3)
    old_x, old_y = network.feed[x], network.weights[y].copy()
    outputs = {"SquaredY": [y], "Out": ["out"]}
    append_op(network.block, "fusion_squared_mat_sub", {"X": [x], "Y": [y]}, outputs, {})
    out, squared = network.run(["out", y], optimize=optimize)
    assert_close(out, (old_x @ old_y) ** 2 - old_x**2 @ old_y**2)
    assert_close(squared, old_y**2)


def test_a_recipe_that_fails_stops_only_the_runs_that_need_it():
    network = Network()
    x = network.input(2)
    kept = network.op("relu", x)
    append_op(network.block, "dequantize", {"Input": [x]}, {"Output": ["bad"]}, {"Scale": 0.0})
    assert network.run([kept])[0].shape == (2,)
    with pytest.raises(ValueError, match=r"'dequantize' \(block 0, op 1\).*positive"):
        network.run(["bad"])


def test_averaged_levels_are_whole_again_before_they_are_read():
    network = Network()
    x = network.input(1, 1, 1, 4)
    network.feed[x] = np.float32([[[[0.5, 1, 1, 1]]]])
    levels = network.op("quantize", {"Input": x}, "Output", Scale=2.0)
    assert network.block.var(levels).dtype() == VarType.FP32  # as Paddle's passes declare it, and pool2d needs it
    mean = network.op("pool2d", levels, ksize=[1, 4], pooling_type="avg")
    network.op("dequantize", {"Input": mean}, "Output", Scale=2.0)
    assert network.run()[0].item() == 1
