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
