"""What NumPy 2's `assert_allclose(strict=True)` does, for the oldest NumPy too."""

import numpy as np


def assert_alike(actual, expected, rtol=1e-6):
    """The same shape and dtype, and close values."""
    actual, expected = np.asarray(actual), np.asarray(expected)
    assert (actual.shape, actual.dtype) == (expected.shape, expected.dtype)
    np.testing.assert_allclose(actual, expected, rtol=rtol)
