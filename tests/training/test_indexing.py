"""Reading and assigning to `variable[key]` agree with NumPy, for random keys."""

import numpy as np
import pytest

from paddle_core import framework as F
from tests.training.support import build, run

X = np.arange(60.0).reshape(3, 4, 5)


def random_item(random):
    def bound():
        return None if random.random() < 0.4 else int(random.integers(-6, 7))

    makers = [
        lambda: int(random.integers(-3, 3)),
        lambda: slice(bound(), bound(), [None, 2, -1, -2][random.integers(4)]),
        lambda: slice(None),
        lambda: None,
        lambda: ...,
        lambda: random.permutation(3)[:2] - 3 * random.integers(2),
        lambda: random.permutation(3)[:2].reshape(2, 1),
        lambda: random.random([(3,), (4,), (3, 4), (4, 5), ()][random.integers(5)]) < 0.7,
    ]
    return makers[random.integers(len(makers))]()


def random_key(random):
    while True:
        key = tuple(random_item(random) for _ in range(random.integers(1, 5)))
        try:
            if X[key].size:
                return key
        except IndexError:
            continue


@pytest.mark.parametrize("seed", range(150))
def test_a_random_key_reads_and_writes_what_numpy_does(seed):
    random = np.random.default_rng(seed)
    key = random_key(random)
    shape = X[key].shape
    value = random.normal(size=shape[random.integers(len(shape) + 1) :])

    def function(x, new):
        at_run_time = seed % 2
        ours = tuple(F.assign(np.array(item)) if at_run_time and hasattr(item, "__int__") else item for item in key)
        read = x[ours]
        x[ours] = new
        return read, x

    feed = {"x": X, "new": value}
    program, _, results = build(function, feed)
    read, written = run(program, feed, list(results))
    expected = X.copy()
    expected[key] = value
    np.testing.assert_array_equal(read, X[key], strict=True)
    np.testing.assert_array_equal(written, expected, strict=True)


@pytest.mark.parametrize("key", [np.s_[1, ::-2], np.s_[:, [0, 2], [1, 1]], X > 50], ids=["basic", "arrays", "mask"])
def test_an_assignment_passes_each_gradient_to_its_source(key):
    def function(x, new):
        y = x * 1
        y[key] = new
        return F.gradients((y * X).sum(), [x, new])

    feed = {"x": X, "new": np.zeros(X[key].shape)}
    program, _, gradients = build(function, feed)
    of_x, of_new = run(program, feed, gradients)
    expected = X.copy()
    expected[key] = 0
    np.testing.assert_array_equal(of_x, expected)
    np.testing.assert_array_equal(of_new, X[key])
