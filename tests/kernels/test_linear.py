"""Matrix products and convolutions on every instruction set, over tails and odd shapes, against float64."""

import numpy as np
import pytest

from paddle_core.kernels import cpu
from tests.kernels.network import Network, assert_close
from tests.kernels.settings import running_on
from tests.ops.case import Case
from tests.ops.harness.on_core import run_case


def check_everywhere(network, expected):
    for isa in cpu.available_isas():
        for threads in (1, 3) if expected.size > 300 else (1,):
            with running_on(isa, threads):
                assert_close(network.run()[0], expected)


def check_product(m, n, k, trans_x=False, trans_y=False, is_weight=False):
    network = Network(m * n + k)
    x = network.input(*((k, m) if trans_x else (m, k)))
    y = (network.weight if is_weight else network.input)(*((n, k) if trans_y else (k, n)))
    product = network.op("matmul_v2", {"X": x, "Y": y}, trans_x=trans_x, trans_y=trans_y)
    network.op("scale", product, bias=0.5)
    a, b = ((network.feed | network.weights)[name].astype("float64") for name in (x, y))
    check_everywhere(network, (a.T if trans_x else a) @ (b.T if trans_y else b) + 0.5)


@pytest.mark.parametrize("is_weight", [False, True])
def test_every_tail_of_rows_and_columns(is_weight):
    for n in range(1, 100):
        check_product(1 + n * 7 % 19, n, 1 + n * 5 % 23, n % 5 == 0, n % 3 == 0, is_weight)


@pytest.mark.parametrize("is_weight", [False, True])
@pytest.mark.parametrize("trans_y", [False, True])
@pytest.mark.parametrize(
    ("m", "n", "k"), [(1, 333, 700), (2, 70, 1100), (25, 200, 600), (49, 81, 513), (410, 17, 90), (300, 1, 530)]
)
def test_products_in_blocks(m, n, k, trans_y, is_weight):
    check_product(m, n, k, False, trans_y, is_weight)


@pytest.mark.parametrize(("m", "n", "k"), [(1, 1, 1), (5, 9, 130), (200, 35, 17)])
def test_float64_products(m, n, k):
    x, y = np.random.default_rng(0).random((m, k)), np.random.default_rng(1).random((n, k))
    for isa in cpu.available_isas():
        with running_on(isa, 3):
            (result,) = run_case(Case("matmul_v2", {"X": x, "Y": y}, {"trans_y": True})).values()
        assert_close(result, x @ y.T, 1e-13)


def check_conv(x_shape, filter_shape, type="conv2d", through_conv=False, **attrs):
    """The reference is the convolution over three axes in float64, which follows the definition, with a depth of 1."""
    network = Network(sum(x_shape))
    x = network.input(*x_shape)
    if through_conv:  # so that the input arrives channels-last
        x = network.conv(x, x_shape[1], x_shape[1], 1, 1)
    result = network.conv(x, *filter_shape, type=type, **attrs)
    (data,) = network.run([x])
    inputs = {"Input": data, "Filter": list(network.weights.values())[-1]}
    inputs = {slot: array[:, :, None].astype("float64") for slot, array in inputs.items()}
    deeper = {"strides": [1], "dilations": [1], "paddings": [0, 0]}
    attrs = {name: deeper[name] + value if name in deeper else value for name, value in attrs.items()}
    (expected,) = run_case(Case(type.replace("2d", "3d"), inputs, attrs, "Output")).values()
    addend = network.input(*network.shape(result))
    network.op("relu", network.binary("add", result, addend))
    check_everywhere(network, np.maximum(expected[:, :, 0] + network.feed[addend], 0))


def random_geometry(random, kernel):
    dilations = [int(d) for d in random.choice([1, 1, 1, 2], 2)]
    sizes = [int(d * (k - 1) + random.integers(1, 22)) for d, k in zip(dilations, kernel, strict=True)]
    strides = [int(stride) for stride in random.choice([1, 1, 2, 2, 3], 2)]
    return sizes, {"strides": strides, "dilations": dilations, "paddings": random.integers(0, 4, 4).tolist()}


@pytest.mark.parametrize("seed", range(40))
def test_dense_and_grouped(seed):
    random = np.random.default_rng(seed)
    groups, kernel = int(random.choice([1, 1, 1, 2, 3])), random.integers(1, 5, 2).tolist()
    inputs, outputs = int(random.choice([1, 3, 4, 7, 18])), int(random.integers(1, 40))
    sizes, attrs = random_geometry(random, kernel)
    shapes = (1 + seed % 2, inputs * groups, *sizes), (outputs * groups, inputs, *kernel)
    check_conv(*shapes, through_conv=seed % 3 == 0, groups=groups, **attrs)


@pytest.mark.parametrize("seed", range(60))
def test_depthwise(seed):
    random = np.random.default_rng(seed)
    channels, kernel = int(random.integers(2, 40)), random.choice([1, 2, 3, 3, 5, 5, 7], 2).tolist()
    sizes, attrs = random_geometry(random, kernel)
    check_conv((1 + seed % 2, channels, *sizes), (channels, 1, *kernel), groups=channels, **attrs)


@pytest.mark.parametrize("seed", range(20))
def test_transposed(seed):
    random = np.random.default_rng(seed)
    groups, kernel = int(random.choice([1, 1, 2])), random.integers(1, 5, 2).tolist()
    inputs, outputs = int(random.integers(1, 9)) * groups, int(random.integers(1, 20))
    sizes, attrs = random_geometry(random, kernel)
    attrs = {"strides": kernel} if seed % 2 else attrs
    check_conv((2, inputs, 7, sizes[1] + 6), (inputs, outputs, *kernel), "conv2d_transpose", groups=groups, **attrs)


@pytest.mark.parametrize(
    ("x_shape", "outputs", "paddings"),
    [
        ((1, 16, 12, 12), 8, [1, 1, 1, 1]),
        ((2, 19, 13, 30), 27, [0, 2, 3, 0]),
        ((1, 24, 50, 47), 70, [1, 1, 1, 1]),
        ((1, 100, 41, 42), 90, [1, 1, 1, 1]),
    ],
)
def test_winograd(x_shape, outputs, paddings):
    check_conv(x_shape, (outputs, x_shape[1], 3, 3), paddings=paddings)


@pytest.mark.parametrize(
    ("x_shape", "filter_shape", "attrs"),
    [
        ((1, 3, 61, 130), (16, 3, 3, 3), {"strides": [2, 2], "paddings": [1, 1, 1, 1]}),
        ((1, 70, 9, 9), (150, 70, 3, 3), {"strides": [2, 2]}),
        ((2, 600, 5, 5), (130, 600, 1, 1), {}),
        ((1, 48, 50, 50), (48, 1, 5, 5), {"groups": 48, "paddings": [2, 2, 2, 2]}),
        ((1, 32, 20, 20), (32, 8, 3, 3), {"groups": 4}),
    ],
)
def test_convolutions_on_threads(x_shape, filter_shape, attrs):
    check_conv(x_shape, filter_shape, **attrs)
