"""precision="bfloat16", on the processor's instructions where it has them, and always on the model of them."""

import copy
import pickle
from contextlib import contextmanager

import numpy as np
import pytest

import paddle_core as pc
from paddle_core import inference
from paddle_core.cli import digits
from paddle_core.core.bfloat16 import narrow, widen
from paddle_core.kernels import cpu
from tests.kernels.network import Network, assert_close
from tests.kernels.settings import running_on

ROWS = [(isa, "bf16_model") for isa in cpu.available_isas()]
ROWS += [("avx512", "avx512_bf16")] * ("avx512_bf16" in cpu.available_features())


@contextmanager
def with_features(isa, *features, threads=1):
    with running_on(isa, threads):
        cpu.set_features(features)
        yield


def traced(model, feed, precision="bfloat16"):
    trace = []
    results = pc.Executor(precision=precision).run(model.program, feed, scope=model.scope, trace=trace)
    return results[0], [event.number_type for event in trace]


def check_rows(network, *factors, tolerance=1e-5):
    """bfloat16 gives what float32 gives for rounded factors, to the rounding of float32."""
    model, feed = network.model(), dict(network.feed)
    for name in factors:
        values = network.feed if name in network.feed else network.weights
        values[name] = widen(narrow(values[name]))
    (expected,) = network.run(optimize=False)
    for row in ROWS:
        for threads in (1, 3) if expected.size > 3000 else (1,):
            with with_features(*row, threads=threads):
                result, number_types = traced(model, feed)
            assert "bfloat16" in number_types
            assert_close(result, expected, tolerance)


def product(m, n, k, trans_x=False, trans_y=False):
    network = Network(m * n + k)
    x, y = network.input(*((k, m) if trans_x else (m, k))), network.weight(*((n, k) if trans_y else (k, n)))
    result = network.op("matmul_v2", {"X": x, "Y": y}, trans_x=trans_x, trans_y=trans_y)
    return network, network.binary("add", result, network.weight(n)), (x, y)


def test_every_tail_of_rows_columns_and_depth():
    for n in range(16, 146, 3):
        network, _, factors = product(1 + n * 7 % 19, n, 64 + n * 5 % 37, trans_y=n % 2 == 0)
        check_rows(network, *factors)


@pytest.mark.parametrize(("m", "n", "k"), [(1, 333, 700), (61, 70, 257), (130, 200, 513), (410, 37, 256)])
@pytest.mark.parametrize("trans_x", [False, True])
def test_products_in_slabs_and_slices(m, n, k, trans_x):
    network, _, factors = product(m, n, k, trans_x)
    check_rows(network, *factors)


@pytest.mark.parametrize("activation", ["relu", "hard_swish", "gelu", "tanh"])
@pytest.mark.parametrize("adds_first", [False, True])
def test_epilogues(activation, adds_first):
    network, result, factors = product(67, 37, 301)
    addend = network.op("abs", network.input(67, 37))  # a temporary, which the result may overwrite
    result = network.binary("add", result, addend) if adds_first else result
    result = network.op("scale", network.op(activation, result), scale=0.5, bias=1.0)
    if not adds_first:
        network.binary("add", result, addend)
    check_rows(network, *factors, tolerance=3e-5)


@pytest.mark.parametrize(
    ("channels", "filter_shape", "attrs"),
    [
        (65, (21, 65, 1, 1), {}),
        (9, (40, 9, 3, 3), {"strides": [2, 2], "paddings": [1, 1]}),  # each tap starts at an odd depth
        (66, (34, 33, 1, 3), {"groups": 2}),
        (67, (67, 19, 2, 2), {"type": "conv2d_transpose", "strides": [2, 2]}),
        (64, (64, 17, 3, 3), {"type": "conv2d_transpose", "strides": [3, 1], "dilations": [1, 2]}),
    ],
)
def test_convolutions(channels, filter_shape, attrs):
    network = Network()
    network.op("relu", network.conv(network.input(2, channels, 9, 11), *filter_shape, **attrs))
    check_rows(network, "input0", "weight0")


def test_of_a_separable_convolution_only_the_pointwise_layer_rounds():
    network = Network()
    spread = network.conv(network.input(1, 72, 20, 20), 72, 1, 3, 3, type="depthwise_conv2d", groups=72)
    network.conv(spread, 40, 72, 1, 1)
    network.feed["input0"] = network.random.integers(-3, 4, (1, 72, 20, 20)).astype("float32")
    network.weights["weight0"] = network.random.integers(-7, 8, (72, 1, 3, 3)).astype("float32")  # so sums are exact
    check_rows(network, "weight1")


def dot(left, right):
    """The sum of these products, followed by zeros, in each row of the kernel table."""
    network = Network()
    network.op("matmul_v2", {"X": network.input(1, 64), "Y": network.weight(64, 16)})
    network.op("scale", network.results[-1], scale=1.0)
    network.feed["input0"][:], network.weights["weight0"][:] = 0, 0
    network.feed["input0"][0, : len(left)], network.weights["weight0"][: len(right), 5] = left, right
    for row in ROWS:
        with with_features(*row):
            yield traced(network.model(), network.feed)[0][0, 5]


NAN_IN_LOW_BITS = np.array([0x7F800001], "uint32").view("float32")


@pytest.mark.parametrize(
    ("left", "right", "expected"),
    [
        ([1 + 2**-8], [1], 1),  # ties go to the even neighbour
        ([1 + 3 * 2**-8], [1], 1 + 2**-6),
        ([1 + 2**-8 + 2**-23], [1], 1 + 2**-7),
        ([2**-127], [2**100], 0),  # subnormal factors and results are zero
        ([2**-70], [2**-70], 0),
        ([np.finfo("float32").max], [0.5], np.inf),
        (NAN_IN_LOW_BITS, [1], np.nan),
        ([1, 0, -1, 2**-24], [1, 1, 1, 1], 0),  # the second product of a pair is added first, and rounded
        ([1, 0, 2**-24, -1], [1, 1, 1, 1], 2**-24),
    ],
)
def test_the_rules_of_the_instructions(left, right, expected):
    np.testing.assert_array_equal([*dot(left, right), *dot(right, left)], [expected] * 2 * len(ROWS))


def test_only_products_take_it_and_float32_is_not_disturbed():
    network, result, _ = product(5, 80, 96)
    chances = network.op("softmax", result)
    model = network.model([chances, network.op("shape", {"Input": chances})])
    isa = ROWS[-1][0]
    with with_features(isa):
        plain, plain_types = traced(model, network.feed, "float32")
        np.testing.assert_array_equal(traced(model, network.feed)[0], plain)  # without the instructions
        assert traced(model, network.feed)[1] == plain_types == ["float32", "float32", "int32"]
    with with_features(*ROWS[-1]):
        rounded, number_types = traced(model, network.feed)
        assert number_types == ["bfloat16", "float32", "int32"]
        assert 1e-5 < np.abs(rounded - plain).max() < 3e-2
        np.testing.assert_array_equal(traced(model, network.feed, "float32")[0], plain)
        model.weights["weight0"] = np.zeros((96, 80))
        assert np.ptp(traced(model, network.feed)[0], axis=0).max() == 0


def test_the_precision_stays_with_a_model():
    model = pc.load(digits.MODEL, precision="bfloat16")
    contents = [digits.MODEL.with_suffix(suffix).read_bytes() for suffix in (".pdmodel", ".pdiparams")]
    config = inference.Config(digits.MODEL)
    assert not config.mkldnn_bfloat16_enabled()
    config.enable_mkldnn_bfloat16()
    models = [
        pc.loads(*contents, precision="bfloat16"),
        pickle.loads(pickle.dumps(model)),
        copy.copy(model),
        copy.deepcopy(model),
        model.simplify().rename({"picture": "x"}).reshape({"x": [1, 1, 9, 8]}).extract(),
        model.quantize(),
        inference.create_predictor(inference.Config(config)).clone()._model,
    ]
    assert [each.executor.precision for each in models] == ["bfloat16"] * len(models)
    assert pc.load(digits.MODEL).executor.precision == "float32"


@pytest.mark.parametrize("precision", ["bf16", "int8", None, np.float32])
def test_other_precisions_are_refused(precision):
    with pytest.raises(ValueError, match="precision must be 'float32' or 'bfloat16'"):
        pc.load(digits.MODEL, precision=precision)
