"""Concats, norms, pools and shuffles fused with their neighbours give what the separate ops give."""

import numpy as np
import pytest

from paddle_core.core import DenseTensor
from paddle_core.framework.executor import Executor
from paddle_core.graph.shapes import infer_op
from paddle_core.kernels import cpu
from tests.kernels.network import Network, assert_close
from tests.kernels.settings import running_on
from tests.ops.harness.on_core import append_op, store_weights

AVERAGE = {"pooling_type": "avg", "ksize": [2, 2], "strides": [2, 2]}


def variadic(network, type, inputs, outputs=1, **attrs):
    names = [f"{type}{len(network.results)}_{index}" for index in range(outputs)]
    infer_op(network.block, append_op(network.block, type, {"X": inputs}, {"Out": names}, attrs))
    network.results += names
    return names if outputs > 1 else names[0]


def image(network, batch, channels, height, width):
    """It is channels-last, as a convolution leaves it."""
    return network.conv(network.input(batch, 2, height, width), channels, 2, 1, 1)


def check(network, ops, fetch=None):
    assert [op for op in network.ops_run(fetch) if op != "conv2d"] == ops
    expected = network.run(fetch, optimize=False)
    for isa in cpu.available_isas():
        for threads in (1, 3):
            with running_on(isa, threads):
                for actual, wanted in zip(network.run(fetch), expected, strict=True):
                    assert_close(actual, wanted)


def dense_block(layout="NCHW", growth=5, size=(9, 11)):
    network, axis, attrs = Network(), 1 if layout == "NCHW" else -1, {"data_format": layout}
    x = network.conv(network.input(2, *((3, *size) if axis == 1 else (*size, 3))), 19, 3, 1, 1, **attrs)
    for _ in range(3):
        y = network.conv(
            network.op("relu", network.batch_norm(x, layout)), growth, network.shape(x)[axis], 1, 1, **attrs
        )
        x = variadic(network, "concat", [x, y], axis=axis)
    y = network.conv(network.op("relu", network.batch_norm(x, layout)), 12, network.shape(x)[axis], 1, 1, **attrs)
    network.op("pool2d", network.batch_norm(y, layout), **AVERAGE, **attrs)
    return network


@pytest.mark.parametrize(("layout", "growth", "size"), [("NCHW", 5, (9, 11)), ("NHWC", 32, (30, 26))])
def test_a_dense_block_joins_nothing(layout, growth, size):
    check(dense_block(layout, growth, size), ["fused.joined_conv"] * 4)


@pytest.mark.parametrize(
    ("fused", "replacements"),
    [("fused.joined_conv", [(8, 8, 3, 3)]), ("fused.separable_conv", [(16, 1, 3, 3), (8, 16, 1, 1)])],
)
def test_filters_may_be_replaced_by_ones_of_another_shape(fused, replacements):
    network = Network()
    x = network.input(1, 8, 12, 12)
    if fused == "fused.joined_conv":
        network.op("pool2d", network.conv(x, 8, 8, 1, 1), **AVERAGE)
    else:
        network.conv(network.conv(x, 8, 1, 3, 3, groups=8), 8, 8, 1, 1)
    assert network.ops_run() == [fused]
    scope = store_weights(network.program, network.weights)
    for name, shape in zip(network.weights, replacements, strict=True):
        scope.find_var(name).get_tensor().set(network.random.normal(size=shape).astype("float32"))
    assert_close(network.run(scope=scope)[0], network.run(scope=scope, optimize=False)[0])


def test_any_variable_of_a_dense_block_can_be_fetched():
    network = dense_block()
    for name in network.results:
        fetch = [name, network.results[-1]]
        for actual, expected in zip(network.run(fetch), network.run(fetch, optimize=False), strict=True):
            assert_close(actual, expected)


def test_a_changed_statistic_changes_the_next_result():
    network = dense_block()
    scope = store_weights(network.program, network.weights)
    for name in list(network.weights)[1:5]:
        (before,) = network.run(scope=scope)
        network.weights[name] *= 3
        scope.var(name).get_tensor().set(network.weights[name])
        (after,) = network.run(scope=scope)
        assert (after != before).any()
        assert_close(after, network.run(optimize=False)[0])


@pytest.mark.parametrize("channels", [(32, 16, 9), (9, 16)])
@pytest.mark.parametrize("activation", [None, "relu", "swish"])
def test_pieces_before_a_padded_convolution(channels, activation):
    """The padding is zero after the norm, and Winograd's method leaves a NaN where the definition does."""
    network = Network()
    x = variadic(network, "concat", [image(network, 1, count, 16, 15) for count in channels], axis=1)
    if activation:
        x = network.op(activation, network.batch_norm(x))
    network.op("relu", network.conv(x, 24, sum(channels), 3, 3, paddings=[1, 1]))
    check(network, ["fused.joined_conv"])
    network.feed["input1"][0, 0, 5, 6] = np.nan
    np.testing.assert_allclose(network.run()[0], network.run(optimize=False)[0], atol=1e-4)


def test_a_norm_with_two_readers_is_one_pass():
    network = Network()
    x = image(network, 2, 21, 50, 40)
    y = network.op("leaky_relu", network.batch_norm(x))
    check(network, ["fused.batch_norm"], [y, network.conv(y, 3, 21, 1, 1), network.conv(x, 3, 21, 1, 1)])


@pytest.mark.parametrize(
    ("activation", "attrs"),
    [("relu", {}), (None, {"pooling_type": "max"}), (None, {"paddings": [1, 1]}), (None, {"ceil_mode": True})],
)
def test_only_an_average_of_an_affine_layer_comes_first(activation, attrs):
    network = Network()
    x = network.batch_norm(network.conv(image(network, 1, 9, 7, 7), 4, 9, 1, 1))
    network.op("pool2d", network.op(activation, x) if activation else x, **AVERAGE | attrs)
    check(network, ["fused.conv", "pool2d"])


@pytest.mark.parametrize("ending", [None, "silu", "residual"])
@pytest.mark.parametrize(("shape", "groups"), [((1, 42, 50, 37), 6), ((3, 5, 70, 66), None), ((13, 64, 1, 3), 1)])
def test_group_and_instance_norm(shape, groups, ending):
    network = Network()
    x = image(network, *shape)
    inputs = {"X": x, "Scale": network.weight(shape[1]), "Bias": network.weight(shape[1])}
    y = network.op("group_norm", inputs, "Y", groups=groups) if groups else network.op("instance_norm", x, "Y")
    if ending:
        network.op("silu", network.binary("add", y, x) if ending == "residual" else y)
    check(network, ["fused.group_norm"])


def test_norms_of_nearly_the_same_width_do_not_share_their_factors():
    network = Network()
    results = [
        network.op("silu", network.op("group_norm", network.input(1, channels, 4, 4), "Y", groups=4))
        for channels in (16, 24, 28)
    ]
    check(network, ["fused.group_norm"] * 3, results)


def test_a_large_mean_does_not_swamp_the_variance():
    network = Network()
    x = network.input(2, 8, 40, 40)
    network.op("instance_norm", x, "Y")
    network.feed[x] += 1000
    network.feed[x][1, 3, 0, 0] = np.inf
    (result,) = network.run()
    assert np.isnan(result[1, 3]).all()
    assert np.isnan(result).sum() == 40 * 40
    np.testing.assert_allclose(result[0].std(axis=(1, 2)), 1, atol=1e-4)


@pytest.mark.parametrize("by_reshapes", [False, True])
@pytest.mark.parametrize(("channels", "splits"), [(58, True), (6, True), (29, False)])
def test_a_shuffle_of_two_halves(channels, splits, by_reshapes):
    network = Network()
    x = variadic(network, "concat", [image(network, 2, channels, 5, 7), network.input(2, channels, 5, 7)], axis=1)
    if by_reshapes:
        x = network.op("transpose2", network.op("reshape2", x, shape=[0, 2, -1, 5, 7]), axis=[0, 2, 1, 3, 4])
        x = network.op("reshape2", x, shape=[-1, 2 * channels, 5, 7])
    else:
        x = network.op("shuffle_channel", x, group=2)
    check(network, ["fused.interleave"], variadic(network, "split", [x], 2, axis=1, num=2) if splits else [x])


def test_reshapes_that_do_more_than_shuffle_fall_back():
    network = Network()
    x = variadic(network, "concat", [image(network, 1, 4, 2, 6), image(network, 1, 4, 2, 6)], axis=1)
    x = network.op("transpose2", network.op("reshape2", x, shape=[1, 2, 8, 1, 6]), axis=[0, 2, 1, 3, 4])
    network.op("reshape2", x, shape=[1, 8, 2, 6])
    assert_close(network.run()[0], network.run(optimize=False)[0])


@pytest.mark.parametrize(("addend_lod", "is_fused"), [([], True), ([[0, 2, 3]], False)])
@pytest.mark.parametrize("layer", ["conv", "mul"])
def test_a_lod_passes_through_a_fused_layer_unless_another_competes(layer, addend_lod, is_fused):
    network = Network()
    x = network.input(3, 4, 5, 5)
    y = network.conv(x, 6, 4, 3, 3) if layer == "conv" else network.op("mul", {"X": x, "Y": network.weight(100, 6)})
    addend = network.input(*network.shape(y))
    result = network.op("relu", network.binary("add", addend, y))
    feed = {x: DenseTensor(network.feed[x], lod=[[0, 1, 3]]), addend: DenseTensor(network.feed[addend], lod=addend_lod)}
    scope, trace = store_weights(network.program, network.weights), []
    (actual,) = Executor().run(network.program, feed, [result], scope=scope, trace=trace, return_numpy=False)
    assert ("relu" not in [event.type for event in trace]) == is_fused
    assert actual.lod() == (addend_lod or [[0, 1, 3]])
    assert_close(actual.numpy(), network.run(optimize=False)[0])
