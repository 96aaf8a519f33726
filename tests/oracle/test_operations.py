"""The same operations on Paddle 2.6.2 and on paddle_core."""

import pytest

from paddle_core import core, framework
from tests.oracle.operations import SEEDS, SUITES, traces


@pytest.fixture(scope="module")
def paddle_traces(run_in_paddle):
    return run_in_paddle("operations.py")


@pytest.mark.parametrize("name", SUITES)
def test_paddle_gives_the_same_trace(paddle_traces, name):
    for seed, ours, theirs in zip(SEEDS, traces(name, core, framework), paddle_traces[name], strict=True):
        assert ours == theirs, f"seed {seed}"
