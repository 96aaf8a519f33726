"""The sweep seldom picks the weights of these few seeds, so their parsers get damage of their own."""

import random
from collections import Counter

import paddle_core as pc
from tests.fuzz import seeds
from tests.fuzz.damage import damaged_weights


def test_damaged_state_dicts_and_vocabularies_are_read_or_refused():
    rng = random.Random(0)
    for program, params in seeds.weights_models():
        outcomes = Counter()
        for _ in range(300):
            try:
                pc.loads(program, damaged_weights(params, rng))
                outcomes["read"] += 1
            except pc.PaddleCoreError:
                outcomes["refused"] += 1
        assert outcomes["read"] > 0 and outcomes["refused"] > 100
