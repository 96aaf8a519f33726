"""Quantised models run on integers, and give what their simulation in float32 does."""

import numpy as np
import pytest

from paddle_core.core import DenseTensor
from paddle_core.core.errors import InvalidArgumentError
from paddle_core.core.memory import allocated
from paddle_core.framework.executor import Executor
from paddle_core.planner.rewrites import int8
from tests.kernels.network import assert_close
from tests.kernels.settings import running_on
from tests.ops.harness.on_core import store_weights
from tests.runtime.quantized import QuantizedNetwork


@pytest.fixture(autouse=True)
def integers_on_any_processor(monkeypatch):
    monkeypatch.setattr(int8, "integers_are_faster", lambda: True)


def any_grid(network):
    return network.pick(
        {}, {}, {"round_type": 1}, {"zero_point": -77}, {"qmin": 0, "qmax": 255, "zero_point": 131}, {"bit_length": 4}
    )


@pytest.mark.parametrize("seed", range(24))
def test_random_convolutions(seed):
    network = QuantizedNetwork(seed)
    pick, is_nhwc = network.pick, seed % 4 == 3
    groups, inputs, outputs = [(1, pick(3, 16, 37), pick(5, 80)), (6, pick(2, 16), pick(1, 4)), (pick(7, 72), 1, 1)][
        seed % 3
    ]
    sizes = pick((9, 11), (6, 20))
    x = network.input(2, *sizes, groups * inputs) if is_nhwc else network.input(2, groups * inputs, *sizes)
    x = network.rounded(pick(x, network.op("relu", x)), **any_grid(network))
    attrs = {"strides": pick([1, 1], [2, 1], [2, 2]), "paddings": pick([0, 0], [1, 1], [2, 0, 1, 3])}
    attrs |= {"dilations": pick([1, 1], [1, 2]), "data_format": "NHWC" if is_nhwc else "NCHW"}
    y = network.conv(x, groups * outputs, inputs, *pick((1, 1), (3, 3), (2, 5)), groups=groups, **attrs)
    y = network.binary("add", y, network.eighths(groups * outputs), axis=3 if is_nhwc else 1)
    activation, parameters = pick(("relu", {}), ("relu6", {}), ("leaky_relu", {"alpha": 0.25}))
    network.rounded(network.op(activation, y, **parameters), 2**-5, **any_grid(network))
    assert network.layers_run()[-3:] == ["int8.quantize", "int8.conv", "int8.dequantize"]
    network.assert_exact()


@pytest.mark.parametrize("grid", [{}, {"qmin": 0, "qmax": 255, "zero_point": 3}])
def test_a_convolution_that_suits_winograd(grid):
    network = QuantizedNetwork()
    network.conv(network.rounded(network.input(2, 44, 15, 18), **grid), 72, 44, 3, 3, paddings=[1, 1])
    network.assert_exact()


def test_weights_too_large_for_winograd_are_summed_directly():
    network = QuantizedNetwork()
    network.conv(network.rounded(network.input(1, 256, 16, 16)), 32, 256, 3, 3, paddings=[1, 1])
    network.feed["input0"][:], network.weights["weight2"][:] = -2, -128
    assert network.layers_run() == ["int8.quantize", "int8.conv"]
    network.assert_exact()


@pytest.mark.parametrize(
    ("type", "x_shape", "weights_shape", "axis", "attrs"),
    [
        ("matmul_v2", (2, 7, 50), (50, 70), 1, {}),
        ("matmul_v2", (50,), (50, 3), -1, {}),
        ("matmul_v2", (0, 50), (50, 3), 1, {}),
        ("matmul_v2", (13, 600), (9, 600), 0, {"trans_y": True}),
        ("matmul", (5, 20), (20, 33), 1, {"alpha": 0.5}),
        ("mul", (3, 4, 2, 5), (40, 17), 1, {}),
    ],
)
def test_products(type, x_shape, weights_shape, axis, attrs):
    network = QuantizedNetwork()
    inputs = {"X": network.rounded(network.input(*x_shape)), "Y": network.stored(*weights_shape, axis=axis)}
    y = network.op(type, inputs, **attrs)
    network.binary("add", y, network.eighths(network.shape(y)[-1]))
    assert network.layers_run() == ["int8.quantize", "int8.matmul"]
    network.assert_exact()


def test_a_sum_that_could_overflow_is_left_to_float32():
    network = QuantizedNetwork()
    network.product(network.rounded(network.input(1, 140_000)), 1)
    network.feed["input0"][:], network.weights["weight2"][:] = -2, -128
    assert "int8.matmul" not in network.layers_run()
    network.assert_exact()


def residual_network():
    network = QuantizedNetwork()
    x = network.rounded(network.op("relu", network.conv(network.rounded(network.input(2, 3, 12, 12)), 40, 3, 3, 3)))
    x = network.rounded(network.op("pool2d", x, pooling_type="max", ksize=[3, 3], strides=[2, 2], paddings=[1, 1]))
    x = network.rounded(network.op("relu", network.binary("add", network.conv(x, 40, 40, 1, 1), x)), 2**-5)
    branch = network.rounded(network.conv(x, 40, 40, 1, 1), 2**-4)
    total = network.rounded(network.op("relu6", network.binary("add", branch, x)), 2**-4)
    joined = network.op("concat", {"X": [total, x]}, axis=1)
    x = network.op("pool2d", network.rounded(joined, 2**-3), pooling_type="avg", ksize=[2, 2], strides=[2, 2])
    network.conv(network.rounded(x), 7, 80, 2, 2)
    return network


def test_activations_stay_bytes():
    network = residual_network()
    kinds = "quantize conv pool conv conv elementwise elementwise elementwise concat pool conv"
    assert network.layers_run() == [f"int8.{kind}" for kind in kinds.split()]
    network.assert_exact()


@pytest.mark.parametrize(
    "attrs",
    [
        {"pooling_type": "max", "ksize": [3, 2], "strides": [2, 1], "paddings": [1, 0], "ceil_mode": True},
        {"pooling_type": "max", "ksize": [2, 2], "padding_algorithm": "SAME", "data_format": "NHWC"},
        {"pooling_type": "avg", "ksize": [2, 2], "paddings": [1, 1]},
        {"pooling_type": "avg", "ksize": [1, 1], "adaptive": True, "data_format": "NHWC"},
    ],
)
def test_pools(attrs):
    network = QuantizedNetwork()
    x = network.input(2, 4, 64, 70) if "data_format" in attrs else network.input(2, 70, 4, 64)
    network.op("pool2d", network.rounded(x, zero_point=-9), **attrs)
    network.product(network.rounded(network.results[-1], 2**-5), 3)
    assert network.layers_run() == ["int8.quantize", "int8.pool", "int8.matmul"]
    network.assert_exact(network.results[-5::4])


@pytest.mark.parametrize("channels", [5, 8, 13, 16, 43, 64, 75])
def test_a_max_pool_of_any_width(channels):
    network = QuantizedNetwork()
    x = network.op("pool2d", network.rounded(network.input(1, channels, 5, 6)), pooling_type="max", ksize=[2, 3])
    network.product(same_grid := network.rounded(x), 3)
    assert "int8.pool" in network.layers_run()
    for pooled in (x, same_grid):
        network.assert_exact([pooled, network.results[-1]])


@pytest.mark.parametrize("adds_first", [False, True])
@pytest.mark.parametrize("activation", ["relu", "prelu"])
@pytest.mark.parametrize("adds_levels", [False, True])
def test_an_addend_on_either_side_of_the_activation(adds_first, activation, adds_levels):
    network = QuantizedNetwork()
    addend = network.rounded(network.input(19, 301), zero_point=5) if adds_levels else network.input(19, 301)
    y = network.product(network.rounded(network.input(19, 20)), 301)
    y = network.binary("add", y, addend) if adds_first else y
    if activation == "relu":
        y = network.op("relu", y)
    else:
        y = network.op("prelu", {"X": y, "Alpha": network.eighths(301)}, mode="channel")
    network.rounded(y if adds_first else network.binary("add", y, addend), 2**-5)
    assert network.layers_run()[-2:] == ["int8.matmul", "int8.dequantize"]
    network.assert_exact()


def test_any_variable_can_be_fetched():
    network = residual_network()
    expected = network.run(network.results, optimize=False)
    for name, wanted in zip(network.results, expected, strict=True):
        results = network.run([name, network.results[-1]])
        assert results[0].dtype == wanted.dtype
        np.testing.assert_array_equal(results[0], wanted)
        np.testing.assert_array_equal(results[1], expected[-1])


@pytest.mark.parametrize("value", [np.nan, np.inf, -np.inf])
def test_values_that_are_not_finite(value):
    network = residual_network()
    network.feed["input0"][0, 1, 2, 3] = value
    network.assert_exact()


def test_nan_that_an_epilogue_adds():
    network = QuantizedNetwork()
    y = network.binary("add", network.product(network.rounded(network.input(3, 8)), 40), network.input(3, 40))
    network.product(network.rounded(y), 5)
    network.feed["input1"][1, 37] = np.nan
    network.assert_exact()
    assert np.isnan(network.run()[0]).any(axis=1).tolist() == [False, True, False]


def test_an_edited_weight_or_scale_changes_the_next_result():
    network = residual_network()
    scope, executor = store_weights(network.program, network.weights), Executor()
    for name, value in network.weights.items():
        network.weights[name] = -1 - value if value.dtype == np.int8 else value * 2
        scope.find_var(name).get_tensor().set(network.weights[name])
        (result,) = executor.run(network.program, network.feed, network.results[-1:], scope=scope)
        np.testing.assert_array_equal(result, network.run(optimize=False)[0])


@pytest.mark.parametrize("fault", ["zero scale", "fractions", "zero point"])
def test_what_does_not_suit_integers_is_simulated(fault):
    network = QuantizedNetwork()
    x = network.rounded(network.input(4, 8), 0 if fault == "zero scale" else 2**-6)
    levels = network.eighths(8, 5) if fault == "fractions" else network.levels(8, 5)
    inputs = {"X": levels, "Scale": network.scales(5), "ZeroPoint": network.constant([3 * (fault == "zero point")])}
    network.op("matmul_v2", {"X": x, "Y": network.op("dequantize_linear", inputs, "Y", quant_axis=1)})
    assert "matmul_v2" in network.layers_run()
    network.assert_exact()


def test_too_few_scales_are_still_reported():
    network = QuantizedNetwork()
    network.product(network.rounded(network.input(4, 8)), 5)
    network.weights["weight3"] = network.weights["weight3"][:1]
    with pytest.raises(InvalidArgumentError, match="the scale"):
        network.run()


def test_observers_do_not_stop_an_epilogue():
    network = QuantizedNetwork()
    y = network.conv(network.rounded(network.input(1, 4, 5, 5)), 6, 4, 3, 3)
    y = network.batch_norm(network.rounded(y, only_observer=True))
    network.op("gelu", network.op("moving_average_abs_max_scale", y, is_test=True))
    assert network.layers_run() == ["int8.quantize", "int8.conv"]
    assert_close(network.run()[0], network.run(optimize=False)[0])


@pytest.mark.parametrize(
    "weights_op", ["fake_quantize_dequantize_abs_max", "fake_channel_wise_quantize_dequantize_abs_max"]
)
def test_round_trips_as_training_leaves_them(weights_op):
    network = QuantizedNetwork()
    inputs = {"X": network.input(2, 4, 6, 6), "InScale": network.scales(1, 2**-6)}
    x = network.op("fake_quantize_dequantize_moving_average_abs_max", inputs, is_test=True)
    filters, stored_scale = network.op(weights_op, network.filter(5, 4, 3, 3)), network.constant([0])
    network.block.op(network.block.op_size() - 1).set_output("OutScale", [stored_scale])
    network.op("conv2d", {"Input": x, "Filter": filters}, "Output")
    assert network.layers_run()[-2:] == ["assign", "int8.conv"]
    fetch = [network.results[-1], stored_scale]
    for result, expected in zip(network.run(fetch), network.run(fetch, optimize=False), strict=True):
        assert_close(result, expected)


@pytest.mark.parametrize("by_channel", [False, True])
def test_a_frozen_layer(by_channel):
    network = QuantizedNetwork()
    scale = network.scales(1, 2**-6)
    inputs = {"X": network.input(2, 4, 6, 6), "InScale": scale}
    x = network.op("fake_quantize_moving_average_abs_max", inputs, is_test=True)
    y = network.op("conv2d", {"Input": x, "Filter": network.levels(5, 4, 3, 3, dtype="float32")}, "Output")
    if by_channel:
        inputs = {"X": y, "Scales": [network.scales(5), scale]}
        network.op("relu", network.op("fake_channel_wise_dequantize_max_abs", inputs, quant_bits=[8, 8]))
    else:
        network.op("relu", network.op("fake_dequantize_max_abs", {"X": y, "Scale": scale}, max_range=20_000.0))
    assert network.layers_run() == ["int8.quantize", "int8.conv"]
    assert_close(network.run()[0], network.run(optimize=False)[0])


@pytest.mark.parametrize("shift", [0.0, 128.0])
def test_the_layers_of_onednn(shift):
    network = QuantizedNetwork()
    x = network.op("quantize", {"Input": network.input(1, 4, 6, 6)}, "Output", Scale=32.0, is_negative_input=True)
    attrs = {"Scale_in": 32.0, "Scale_weights": [128.0, 64.0] * 3, "Scale_out": 16.0, "fuse_activation": "relu"}
    inputs = {"Input": x, "Filter": network.filter(6, 4, 3, 3), "Bias": network.eighths(6)}
    y = network.op("fused_conv2d", inputs, "Output", **attrs)
    y = network.op("requantize", {"Input": y}, "Output", Scale_in=16.0, Scale_out=8.0, Shift_out=shift)
    y = network.op("dequantize", {"Input": y}, "Output", Scale=8.0, Shift=shift)
    y = network.op("quantize", {"Input": y}, "Output", Scale=4.0)
    network.op(
        "fc", {"Input": y, "W": network.weight(96, 5)}, Scale_in=4.0, Scale_weights=[64.0], force_fp32_output=True
    )
    assert {"int8.conv", "int8.matmul"} <= set(network.layers_run())
    network.assert_exact()


def test_float32_where_integers_are_slower(monkeypatch):
    monkeypatch.setattr(int8, "integers_are_faster", lambda: False)
    network = residual_network()
    assert not any(type.startswith("int8.") for type in network.layers_run())
    network.assert_exact()


@pytest.mark.parametrize("rows", [1, 11])
def test_a_product_with_only_its_weights_quantised(rows):
    network = QuantizedNetwork()
    network.op("relu", network.product(network.input(rows, 300), 70))
    assert network.layers_run() == ["fused.weight_only_matmul"]
    network.assert_exact()


def test_a_convolution_with_only_its_weights_quantised():
    network = QuantizedNetwork()
    network.conv(network.input(2, 30, 7, 6), 70, 30, 3, 3, strides=[2, 2], paddings=[1, 1])
    network.feed["input0"][1, 2, 3, 4] = np.nan
    assert network.layers_run() == ["fused.weight_only_conv"]
    network.assert_exact()


@pytest.mark.parametrize(("type", "axis"), [("lookup_table_v2", -1), ("lookup_table_v2", 0), ("lookup_table", 1)])
def test_an_embedding_of_levels(type, axis):
    network = QuantizedNetwork()
    network.op(
        type,
        {"W": network.stored(500, 40, axis=axis), "Ids": network.constant([[3], [499], [7]], "int64")},
        padding_idx=7,
    )
    network.feed["weight2"] = network.weights.pop("weight2")
    assert network.layers_run() == ["fused.weight_only_lookup"]
    network.assert_exact()
    network.feed["weight2"][0] = 500
    with pytest.raises(InvalidArgumentError, match="index 500 is out of range"):
        network.run()


@pytest.mark.parametrize("ids_shape", [(5, 1), (5,)])
def test_sequences_run_on_integers_and_keep_their_lod(ids_shape):
    network = QuantizedNetwork()
    ids, other = network.constant(np.arange(5).reshape(ids_shape), "int64"), network.input(5, 40)
    for name in (ids, other):
        network.block.var(name).set_lod_level(1)
    lookup = "lookup_table" if len(ids_shape) == 2 else "lookup_table_v2"
    x = network.op(lookup, {"W": network.stored(500, 40), "Ids": ids})
    x = network.binary("add", network.product(network.rounded(x), 40), other)
    network.product(network.rounded(network.op("concat", {"X": [x, other]}, axis=1)), 3)
    feed = {
        ids: DenseTensor(network.weights.pop(ids), lod=[[0, 2, 5]]),
        other: DenseTensor(network.feed[other], lod=[[0, 4, 5]]),
    }
    scope, trace = store_weights(network.program, network.weights), []
    arguments = network.program, feed, network.results[-1:]
    (result,) = Executor().run(*arguments, scope=scope, return_numpy=False, trace=trace)
    (expected,) = Executor(optimize=False).run(*arguments, scope=scope, return_numpy=False)
    assert [event.number_type for event in trace if "matmul" in event.type] == ["int8", "int8"]
    assert [event.type for event in trace if "lookup" in event.type] == [
        "fused.weight_only_lookup" if len(ids_shape) == 2 else lookup
    ]
    assert result.lod() == expected.lod() == [[0, 2, 5]]
    np.testing.assert_array_equal(result.numpy(), expected.numpy())


def test_quantised_weights_stay_small():
    network = QuantizedNetwork()
    network.product(network.input(2, 1024), 1024)
    before = allocated()[0]
    scope = store_weights(network.program, network.weights)
    with running_on(threads=1):  # each thread has scratch memory
        network.run(scope=scope)
    assert allocated()[0] - before < 2.2 * 1024 * 1024
