import random
from collections import Counter

import pytest

import paddle_core as pc
from tests.fuzz import seeds, targets
from tests.fuzz.damage import damaged_archive


@pytest.mark.parametrize("seed", seeds.archives(), ids=["zip", "tar", "gz"])
def test_a_damaged_archive_is_read_or_refused(seed):
    targets.archive(seed)
    rng, outcomes = random.Random(0), Counter()
    for _ in range(150):
        try:
            targets.archive(damaged_archive(seed, rng))
        except pc.PaddleCoreError as error:
            outcomes["damaged archive" in str(error)] += 1
    assert outcomes[True] > 30
