"""The activations that draw random numbers have the right distributions, and obey the seed."""

import numpy as np
import pytest

import paddle_core as pc
from tests.ops.case import Case
from tests.ops.harness import on_core

DRAWS = 20000


def draw(op, x, attrs, seed=1):
    pc.seed(seed)
    return on_core.run_case(Case(op, {"X": np.tile(np.float32(x), (DRAWS, 1))}, attrs))["Out.out0"]


def test_hard_gumbel_softmax_draws_by_the_softmax():
    chances = [0.1, 0.3, 0.6]
    out = draw("gumbel_softmax", np.log(chances), {"hard": True, "temperature": 5.0})
    assert set(out.flat) == {0, 1}
    assert out.mean(0) == pytest.approx(chances, abs=0.015)


def test_rrelu_draws_slopes_between_its_bounds():
    out = draw("rrelu", [-1, 2], {"lower": 0.25, "upper": 0.75})
    assert (out[:, 1] == 2).all()
    assert np.quantile(-out[:, 0], [0, 0.5, 1]) == pytest.approx([0.25, 0.5, 0.75], abs=0.01)


@pytest.mark.parametrize("op", ["gumbel_softmax", "rrelu"])
def test_the_seed_decides(op):
    first, again, other = (draw(op, [-1, -2], {}, seed) for seed in (1, 1, 2))
    assert np.array_equal(first, again)
    assert not np.array_equal(first, other)
