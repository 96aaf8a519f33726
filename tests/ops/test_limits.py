"""The edges of what ops accept, where the kind of error matters."""

import numpy as np
import pytest

from paddle_core.core.errors import InvalidArgumentError, UnsupportedError
from tests.ops.case import Case, f32
from tests.ops.harness.on_core import run_case


def spectral_norm(power_iters):
    inputs = {"Weight": np.diag(f32(4, 2)), "U": f32(1, 1), "V": f32(1, 1)}
    (result,) = run_case(Case("spectral_norm", inputs, {"power_iters": power_iters})).values()
    return result


def test_spectral_norm_takes_100_iterations():
    np.testing.assert_allclose(spectral_norm(100), np.diag([1, 0.5]), rtol=1e-6)


@pytest.mark.parametrize(("power_iters", "error"), [(101, UnsupportedError), (-1, InvalidArgumentError)])
def test_spectral_norm_refuses_other_counts(power_iters, error):
    with pytest.raises(error, match=f"power_iters is {power_iters}"):
        spectral_norm(power_iters)


def conv3d(depth, **attrs):
    """Ones, under a kernel of ones that is 3 deep and moves by 4."""
    inputs = {"Input": np.ones((1, 1, depth, 1, 1), np.float32), "Filter": np.ones((1, 1, 3, 1, 1), np.float32)}
    (result,) = run_case(Case("conv3d", inputs, {"strides": [4, 1, 1], **attrs}, "Output")).values()
    return result.ravel().tolist()


@pytest.mark.parametrize(
    "attrs",
    [{}, {"paddings": [1, 0, 0]}, {"paddings": [2, 0, 0], "dilations": [2, 1, 1]}, {"padding_algorithm": "SAME"}],
)
def test_a_convolution_refuses_an_empty_dim_that_the_kernel_overhangs(attrs):
    with pytest.raises(InvalidArgumentError, match="spatial dim 0 of the input is empty"):
        conv3d(0, **attrs)


def test_a_convolution_takes_an_empty_dim_whose_padding_holds_the_kernel():
    assert conv3d(0, paddings=[1, 2, 0, 0, 0, 0]) == [0]


def test_a_kernel_may_overhang_a_dim_that_is_not_empty_by_less_than_a_stride():
    assert conv3d(2) == [2]
