"""The maths kernels at sizes that cross their tiles, vectors and threads, against NumPy in float64."""

import math

import numpy as np
import pytest

from paddle_core.kernels.cpu import available_isas, get_isa, get_num_threads, set_isa, set_num_threads
from tests.ops.case import Case
from tests.ops.harness import on_core
from tests.switches import allow_internal_ops


@pytest.fixture(autouse=True, params=available_isas())
def each_isa_on_three_threads(request):
    isa, threads = get_isa(), get_num_threads()
    set_isa(request.param)
    set_num_threads(3)
    with allow_internal_ops():
        yield
    set_isa(isa)
    set_num_threads(threads)


def run(op, inputs, attrs=None, output="Out", rng=None):
    """With `rng`, each input arrives as fed, in a buffer that may be reused, or channels-last."""
    case = Case(op, inputs, attrs or {}, output)
    through = {}
    for name, value in case.feed.items():
        if rng is not None and rng.random() < 0.7:
            through[name] = "to_channels_last" if value.ndim == 4 and rng.random() < 0.7 else "memcpy"
    return on_core.run(on_core.build(case, through), case.feed, case.compared_names)[case.compared_names[0]]


def random_shape(rng):
    limit = rng.choice([600, 120_000, 120_000])
    while True:
        shape = rng.choice([1, 2, 3, 7, 16, 33, 70, 513, 1030, 9001], rng.choice([1, 2, 3, 4, 4, 4, 5]))
        if math.prod(map(int, shape)) < limit:
            return tuple(map(int, shape))


def test_broadcasting_gives_exactly_numpys_result():
    rng = np.random.default_rng(1)
    for _ in range(120):
        shape, dtype = random_shape(rng), rng.choice(["float32", "float32", "float64", "int32", "uint8"])
        large = [dim if rng.random() < 0.9 else 1 for dim in shape]
        small = [dim if rng.random() < 0.5 else 1 for dim in shape[rng.integers(2) :]]
        x, y = [np.asarray(rng.integers(0, 100, dims), dtype) for dims in (large, small)][:: rng.choice([1, -1])]
        op, reference = [("elementwise_sub", np.subtract), ("less_than", np.less)][int(rng.random() < 0.25)]
        np.testing.assert_array_equal(run(op, {"X": x, "Y": y}, rng=rng), reference(x, y), strict=True)


def test_reductions_over_any_axes():
    rng = np.random.default_rng(2)
    for _ in range(120):
        shape, name = random_shape(rng), rng.choice(["sum", "mean", "max", "min"])
        x = (rng.random(shape) + 1).astype(rng.choice(["float32", "float32", "float64", "float16"]))
        x = x / 64 if x.dtype == "float16" else x
        axes = [axis for axis in range(x.ndim) if rng.random() < 0.5] or [0]
        if name in ("max", "min") and rng.random() < 0.5:
            x.flat[rng.integers(x.size)] = np.nan
        keep = bool(rng.random() < 0.5)
        expected = getattr(np, name)(x.astype("float64"), tuple(axes), keepdims=keep).astype(x.dtype)
        actual = run(f"reduce_{name}", {"X": x}, {"dim": axes, "keep_dim": keep}, rng=rng)
        assert actual.shape == expected.shape
        np.testing.assert_allclose(actual, expected, rtol=2e-6)


@pytest.mark.parametrize("shape", [(3_000_000, 1), (1_000_000, 3)])
def test_long_sums_stay_accurate(shape):
    np.testing.assert_allclose(run("reduce_mean", {"X": np.full(shape, 0.1, "float32")}), 0.1, rtol=1e-5)


def test_softmax_along_any_axis():
    rng = np.random.default_rng(3)
    for _ in range(60):
        x = rng.normal(0, 4, random_shape(rng)).astype("float32")
        axis = int(rng.integers(x.ndim))
        logarithm = x - np.logaddexp.reduce(x.astype("float64"), axis, keepdims=True)
        np.testing.assert_allclose(run("softmax", {"X": x}, {"axis": axis}, rng=rng), np.exp(logarithm), rtol=5e-5)
        np.testing.assert_allclose(run("log_softmax", {"X": x}, {"axis": axis}, rng=rng), logarithm, atol=5e-5)


def test_softmax_of_rows_of_every_length():
    rng = np.random.default_rng(4)
    for length in range(1, 90):
        x = rng.normal(0, 4, (70, length)).astype("float32")
        x[:3, rng.integers(length)], x[3] = [np.nan, np.inf, -np.inf], -np.inf
        with np.errstate(invalid="ignore"):
            powers = np.exp(x.astype("float64") - x.max(1, keepdims=True))
        np.testing.assert_allclose(run("softmax", {"X": x}), powers / powers.sum(1, keepdims=True), rtol=5e-6)


@pytest.mark.parametrize("length", [1, 7, 8, 17, 64, 120, 1031, 20_000])
def test_layer_norm_far_from_zero(length):
    rng = np.random.default_rng(length)
    x, scale, bias = (
        rng.normal(mean, 1, shape).astype("float32") for mean, shape in [(50, (5, length)), (0, length), (0, length)]
    )
    wide = x.astype("float64")
    expected = (wide - wide.mean(1, keepdims=True)) / np.sqrt(wide.var(1, keepdims=True) + 1e-5) * scale + bias
    actual = run("layer_norm", {"X": x, "Scale": scale, "Bias": bias}, output="Y", rng=rng)
    np.testing.assert_allclose(actual, expected, atol=1e-4)


FUNCTIONS = {
    "exp": np.exp,
    "log": np.log,
    "tanh": np.tanh,
    "sigmoid": lambda x: 1 / (1 + np.exp(-x)),
    "erf": np.vectorize(math.erf),
    "softplus": lambda x: np.logaddexp(0, x),
    "floor": np.floor,
}


@pytest.mark.parametrize("op", FUNCTIONS)
def test_vectorised_functions_over_all_floats(op):
    spread = np.arange(0, 2**32, 200_003).astype("uint32").view("float32")
    x = np.concatenate([spread, np.array([0, -0.0, 1, np.inf, -np.inf, 88.72, 88.73], "float32")])
    with np.errstate(all="ignore"):
        expected = FUNCTIONS[op](x.astype("float64")).astype("float32")
    np.testing.assert_allclose(run(op, {"X": x}), expected, rtol=4e-7, atol=2e-38)


def test_every_half_survives_a_round_trip():
    halves = np.arange(2**16).astype("uint16").view("float16")
    widened = run("cast", {"X": halves}, {"out_dtype": 5})
    np.testing.assert_array_equal(widened, halves.astype("float32"))
    np.testing.assert_array_equal(run("cast", {"X": widened}, {"out_dtype": 4}), halves)
