"""Initialisers and random ops have their distributions, and repeat only when seeded."""

import numpy as np
import pytest

import paddle_core as pc
from paddle_core import framework as F
from paddle_core.framework import initializer
from tests.training.support import run


@pytest.fixture(autouse=True)
def seeded():
    pc.seed(7)
    yield
    pc.seed()


def drawn(function, runs=1):
    program = F.Program()
    with F.program_guard(program):
        result = function()
    return np.array([run(program, {}, [result])[0] for _ in range(runs)])


def initial_values(*initializers, shape=(100, 300), random_seed=0):
    startup = F.Program()
    startup.random_seed = random_seed
    with F.program_guard(F.Program(), startup):
        names = [F.create_parameter(shape, "float32", attr=each).name for each in initializers]
    return run(startup, {}, names)


@pytest.mark.parametrize(
    ("chosen", "mean", "deviation", "reach"),
    [
        (None, 0, (2 / 400) ** 0.5, (6 / 400) ** 0.5),
        (initializer.Constant(0.25), 0.25, 0, 0),
        (initializer.Uniform(1, 4), 2.5, 0.75**0.5, 1.5),
        (initializer.Normal(1, 2), 1, 2, np.inf),
        (initializer.TruncatedNormal(1, 2), 1, 2 * 0.8796, 4),
        (initializer.XavierNormal(fan_out=100), 0, 0.1, np.inf),
        (initializer.KaimingNormal(), 0, 0.02**0.5, np.inf),
        (initializer.KaimingUniform(nonlinearity="linear"), 0, 0.1, 0.03**0.5),
    ],
)
def test_initializers(chosen, mean, deviation, reach):
    (values,) = initial_values(chosen)
    assert values.mean() == pytest.approx(mean, abs=0.03 * deviation)
    assert values.std() == pytest.approx(deviation, rel=0.02)
    assert abs(values - mean).max() <= reach * 1.000001


def test_a_filters_fan_includes_its_window():
    (values,) = initial_values(initializer.KaimingNormal(), shape=(200, 8, 5, 5))
    assert values.std() == pytest.approx(0.1, rel=0.02)


def test_a_programs_seed_repeats_but_parameters_differ():
    first, second = (initial_values(None, None, shape=(3, 3), random_seed=5) for _ in range(2))
    np.testing.assert_array_equal(first, second)
    assert (first[0] != first[1]).all()


def test_each_run_differs_unless_seeded():
    def draws():
        pc.seed(3)
        return drawn(lambda: F.rand([4]) + F.randn([4]) + F.normal(1, 2, [4]), runs=2)

    first, second = draws()
    assert (first != second).all()
    np.testing.assert_array_equal(draws(), [first, second])


def test_dropout_keeps_the_mean():
    values = drawn(lambda: F.dropout(F.ones([20_000]), 0.75))
    assert set(values.flat) == {0, 4}
    assert values.mean() == pytest.approx(1, abs=0.05)


def test_permutations_are_even():
    values = drawn(lambda: F.randperm(3, "int32"), runs=600)
    orders, counts = np.unique(values, axis=0, return_counts=True)
    assert (np.sort(orders) == [0, 1, 2]).all()
    assert len(orders) == 6
    assert counts.min() > 65


@pytest.mark.parametrize(
    ("function", "shares"),
    [
        (lambda: F.randint(1, 4, [9000], "int32"), [0, 1 / 3, 1 / 3, 1 / 3]),
        (lambda: F.bernoulli(F.full([9000], 0.2)), [0.8, 0.2]),
        (lambda: F.multinomial(F.to_tensor([1.0, 0, 3]), 9000, replacement=True), [0.25, 0, 0.75]),
        (lambda: F.multinomial(F.to_tensor([[1.0, 0, 3]] * 100), 2), [0.5, 0, 0.5]),
    ],
)
def test_samples_have_their_shares(function, shares):
    values = drawn(function).astype(int).ravel()
    np.testing.assert_allclose(np.bincount(values) / values.size, shares, atol=0.02)
