"""A NaN or an infinity reaches only the outputs that read it, whatever method computes the convolution."""

import numpy as np
import pytest

from tests.kernels.network import Network, assert_close
from tests.kernels.settings import running_on
from tests.ops.case import Case
from tests.ops.harness.on_core import run_case

CONVOLUTIONS = {
    "winograd": ("conv2d", (9, 17, 3, 3), {"paddings": [1, 1]}),
    "patches": ("conv2d", (9, 17, 2, 3), {"strides": [2, 1]}),
    "depthwise": ("conv2d", (17, 1, 3, 3), {"groups": 17, "paddings": [1, 1]}),
    "transposed": ("conv2d_transpose", (17, 3, 3, 3), {"strides": [2, 2]}),
}


@pytest.mark.parametrize("optimize", [False, True])
@pytest.mark.parametrize("method", CONVOLUTIONS)
def test_only_its_readers_are_spoilt(method, optimize):
    type, filter_shape, attrs = CONVOLUTIONS[method]
    network = Network()
    x = network.input(2, 17, 14, 13)
    result = network.conv(x, *filter_shape, type=type, **attrs)
    addend = network.input(*network.shape(result))
    network.binary("add", result, addend)
    finite, (filter,) = network.feed[x], network.weights.values()
    # Together these take every place in a tile of Winograd's, and the edges of the image.
    for place, value in zip(range(14), [np.nan, np.inf, -np.inf] * 5, strict=False):
        image = network.feed[x] = finite.copy()
        image[place % 2, place, place, place * 3 % 13] = value
        inputs = {"Input": image.astype("float64"), "Filter": filter.astype("float64")}
        expected = run_case(Case(type, inputs, attrs, "Output"))["Output.out0"] + network.feed[addend]
        with running_on(threads=1 + place % 3):
            np.testing.assert_allclose(network.run(optimize=optimize)[0], expected, atol=1e-4)


def test_an_unoptimised_run_computes_from_the_definition():
    """Small integers make every sum exact, which Winograd's irrational points would spoil."""
    network = Network()
    x = network.input(1, 16, 16, 16)
    network.conv(x, 8, 16, 3, 3)
    for array in (*network.feed.values(), *network.weights.values()):
        array[...] = network.random.integers(-9, 9, array.shape)
    (plain,), (optimised,) = network.run(optimize=False), network.run()
    assert (plain == plain.round()).all()
    assert (optimised != plain).any()
    assert_close(optimised, plain)
