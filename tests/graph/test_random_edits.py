"""Any sequence of edits keeps what a random model computes. `random_edits.py` also makes longer runs."""

import pytest

from tests.graph.random_edits import EDITS, try_edits


@pytest.mark.parametrize("first", [0, 20])
def test_edits_keep_results_state_and_gradients_and_few_are_refused(first):
    outcomes = [outcome for seed in range(first, first + 20) for outcome in try_edits(seed)]
    refusals = [reason for _, reason in outcomes if reason]
    assert len(refusals) < 0.05 * len(outcomes), refusals
    assert len({edit for edit, reason in outcomes if not reason}) >= len(EDITS) - 1
