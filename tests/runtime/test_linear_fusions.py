"""Fusing into convolutions and matrix products changes what runs, and never the results."""

import numpy as np
import pytest

from paddle_core.kernels import cpu
from tests.kernels.network import Network, assert_close
from tests.kernels.settings import running_on
from tests.ops.harness.on_core import store_weights

ACTIVATIONS = [
    ("relu", {}),
    ("relu6", {"threshold": 0.7}),
    ("clip", {"min": -0.3, "max": 0.4}),
    ("hard_swish", {}),
    ("hard_swish", {"threshold": 2.0, "scale": 5.0, "offset": 1.0}),
    ("hard_sigmoid", {"slope": 0.9}),
    ("leaky_relu", {"alpha": 0.1}),
    ("sigmoid", {}),
    ("swish", {}),
    ("tanh", {}),
    ("gelu", {}),
    ("gelu", {"approximate": True}),
    ("dropout", {"is_test": True, "dropout_prob": 0.25}),
]


def add_elementwise(network, x, channel_axis):
    shape, pick = network.shape(x), network.pick
    layout = "NCHW" if channel_axis == 1 else "NHWC"
    match pick("activation", "activation", "operand", "operand", "norm", "affine", "scale", "addend", "prelu", "self"):
        case "activation":
            type, attrs = pick(*ACTIVATIONS)
            return network.op(type, x, **attrs)
        case "operand":
            axis = pick(channel_axis, channel_axis, int(network.random.integers(len(shape))))
            dims, axis = pick(((shape[axis],), axis), ((1,), -1), ((shape[axis],) + (1,) * (len(shape) - axis - 1), -1))
            sides = x, network.weight(*dims, low=0.5, high=1.5)
            kind = pick("add", "mul", "sub", "div")
            return network.binary(kind, *sides[:: pick(1, -1) if kind != "div" else 1], axis)
        case "norm":
            return network.batch_norm(x, pick(layout, layout, "NCHW", "NHWC"))
        case "affine":
            operands = {slot: network.weight(shape[channel_axis]) for slot in ("Scale", "Bias")}
            return network.op("affine_channel", {"X": x, **operands}, data_layout=layout)
        case "scale":
            return network.op("scale", x, scale=-0.75, bias=0.25, bias_after_scale=pick(True, False))
        case "addend":
            earlier = [name for name in [*network.feed, *network.results] if network.shape(name) == shape]
            return network.binary("add", *(x, pick(network.input(*shape), *earlier))[:: pick(1, -1)])
        case "prelu":
            mode, size = pick(("all", 1), ("channel", shape[channel_axis]))
            return network.op("prelu", {"X": x, "Alpha": network.weight(size)}, mode=mode, data_format=layout)
    return network.binary("mul", x, network.op(pick("sigmoid", "hard_sigmoid"), x))


def add_convolution(network, x, channel_axis):
    pick, channels = network.pick, network.shape(x)[channel_axis]
    outputs, kernel = pick(channels, channels, 1, 5, 16, 26), pick(3, 3, 5)
    attrs = {"data_format": "NCHW" if channel_axis == 1 else "NHWC"}
    match pick("pointwise", "pointwise", "depthwise", "depthwise", "dense", "transposed"):
        case "pointwise":
            return network.conv(x, outputs, channels, 1, 1, **attrs)
        case "transposed" if np.prod(network.shape(x)) < 5000:
            return network.conv(x, channels, outputs, 2, pick(2, 3), type="conv2d_transpose", strides=[2, 2], **attrs)
        case "depthwise":
            attrs |= {"groups": channels, "strides": [pick(1, 1, 2)] * 2}
            return network.conv(x, channels, 1, kernel, kernel, paddings=[kernel // 2] * 2, **attrs)
    return network.conv(x, outputs, channels, 3, 3, paddings=[1, 1], **attrs)


def add_product(network, x, channel_axis):
    pick, shape = network.pick, network.shape(x)
    outputs = pick(shape[-1], shape[-1], 1, 7, 40)
    match pick("matmul_v2", "matmul", "mul", "fc", "attention"):
        case "matmul_v2":
            return network.op("matmul_v2", {"X": x, "Y": network.filter(outputs, shape[-1])}, trans_y=True)
        case "matmul":
            return network.op("matmul", {"X": x, "Y": network.weight(shape[-1], outputs)}, alpha=0.25)
        case "mul":
            return network.op("mul", {"X": x, "Y": network.weight(shape[-1], outputs)}, x_num_col_dims=len(shape) - 1)
        case "fc":
            inputs = {"Input": x, "W": network.weight(shape[-1], outputs), "Bias": network.weight(outputs)}
            return network.op("fc", inputs, in_num_col_dims=len(shape) - 1, activation_type=pick("", "relu"))

    def shuffled(var):
        return network.op("transpose2", var, axis=network.random.permutation(len(shape)).tolist())

    query = network.op("scale", shuffled(x), scale=0.2)
    *batch, _, depth = network.shape(query)
    key = network.op(
        "transpose2", network.input(*batch, outputs, depth), axis=[*range(len(batch)), len(batch) + 1, len(batch)]
    )
    return shuffled(network.op("scale", network.op("matmul_v2", {"X": query, "Y": key}), scale=1.5))


def random_network(seed):
    network = Network(seed)
    pick = network.pick
    if seed % 3:
        add_layer, channel_axis = add_convolution, pick(1, 1, 1, 3)
        shape = [pick(1, 2), pick(1, 6, 13), pick(1, 9, 14)]
        shape.insert(channel_axis, pick(3, 8, 17))
    else:
        shape = [pick(1, 2, 9) for _ in range(pick(1, 2, 3))] + [pick(4, 19)]
        add_layer, channel_axis = add_product, len(shape) - 1
    x = network.input(*shape)
    for _ in range(4):
        x = add_layer(network, x, channel_axis)
        for _ in range(pick(0, 1, 2, 3, 6)):
            x = add_elementwise(network, x, channel_axis)
    return network


@pytest.mark.parametrize("seed", range(90))
def test_random_graphs_agree_whatever_is_fetched(seed):
    network = random_network(seed)
    expected = dict(zip(network.results, network.run(network.results, optimize=False), strict=True))
    for extra in (0, 1, 3):
        fetch = [network.results[-1], *(network.pick(*network.results) for _ in range(extra))]
        with running_on(network.pick(*cpu.available_isas()), network.pick(1, 3)):
            for name, result in zip(fetch, network.run(fetch), strict=True):
                assert_close(result, expected[name], 1e-4)


def separable_block(size=8):
    network = Network()
    x = network.input(1, 24, size, size)
    depthwise = network.op("hard_swish", network.batch_norm(network.conv(x, 24, 1, 3, 3, groups=24, paddings=[1, 1])))
    pointwise = network.binary("add", network.conv(depthwise, 24, 24, 1, 1), network.weight(24), axis=1)
    network.op("relu", network.binary("add", x, pointwise))
    return network, depthwise


@pytest.mark.parametrize("threads", [1, 3])
def test_a_separable_block_is_one_op(threads):
    network, middle = separable_block(70)
    with running_on(threads=threads):
        assert network.ops_run() == ["fused.separable_conv"]
        assert network.ops_run([middle, network.results[-1]]) == ["fused.conv", "fused.conv"]
        assert_close(network.run()[0], network.run(optimize=False)[0])


@pytest.mark.parametrize("adds_input", [False, True])
@pytest.mark.parametrize("isa", cpu.available_isas())
def test_squeeze_and_excite_joins_the_convolution_before_it(isa, adds_input):
    network = Network()
    y = network.batch_norm(network.conv(network.input(2, 5, 30, 21), 19, 5, 1, 1))
    mean = network.op("pool2d", y, pooling_type="avg", adaptive=True, ksize=[1, 1])
    hidden = network.op("relu", network.binary("add", network.conv(mean, 4, 19, 1, 1), network.weight(4), axis=1))
    gated = network.binary("mul", y, network.op("hard_sigmoid", network.conv(hidden, 19, 4, 1, 1)))
    if adds_input:
        network.binary("add", y, gated)
    with running_on(isa):
        assert network.ops_run() == ["fused.excited_conv"]
        assert "pool2d" in network.ops_run([mean, network.results[-1]])
        assert_close(network.run()[0], network.run(optimize=False)[0])


def test_products_run_without_their_transposes():
    network = Network()
    query, key, value = (network.op("transpose2", network.input(2, 9, 3, 5), axis=[0, 2, 1, 3]) for _ in range(3))
    scores = network.op("matmul_v2", {"X": network.op("scale", query, scale=0.5), "Y": key}, trans_y=True)
    mixed = network.op("matmul_v2", {"X": network.op("tanh", scores), "Y": value})
    network.op("transpose2", mixed, axis=[0, 2, 1, 3])
    assert network.ops_run() == ["fused.permuted_matmul", "tanh", "fused.permuted_matmul"]
    assert_close(network.run()[0], network.run(optimize=False)[0])


def test_changing_any_weight_changes_the_next_result():
    network, _ = separable_block()
    scope = store_weights(network.program, network.weights)
    (before,) = network.run(scope=scope)
    for name, value in network.weights.items():
        scope.var(name).get_tensor().set(value * 1.5)
        (after,) = network.run(scope=scope)
        assert not np.allclose(after, before)
        assert_close(after, network.run(scope=scope, optimize=False)[0])
        before = after


def test_an_addend_that_broadcasts_after_all_falls_back():
    network = Network()
    addend = network.input(1, 4, 5, 5)
    network.op("relu", network.binary("add", network.conv(network.input(1, 3, 5, 5), 4, 3, 1, 1), addend))
    assert network.ops_run() == ["fused.conv"]
    network.feed[addend] = network.feed[addend][:, :, :1]
    assert "conv2d" in network.ops_run()
    assert_close(network.run()[0], network.run(optimize=False)[0])
