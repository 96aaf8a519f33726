"""A short stretch of the sweep over damaged models, and the fuzzers' targets on sound input."""

from collections import Counter

from tests.formats.support import params_bytes, vocabulary_record
from tests.fuzz import seeds, targets
from tests.fuzz.damage import decode, encode
from tests.fuzz.sweep import outcome_of


def test_damaged_models_run_or_are_refused():
    counts = Counter(map(outcome_of, range(600)))
    assert counts["ran"] > 100, "too few damaged models get past the parsers to test what lies behind them"
    assert counts["refused"] > 100


def test_targets_take_sound_input():
    loop = seeds.differentiated_loop()
    assert encode(decode(loop.program)) == loop.program
    targets.protobuf(loop.program)
    targets.tensors(b"\0" + params_bytes())
    targets.tensors(bytes([targets.VOCABULARY]) + vocabulary_record({"a": 1}))
    targets.pir(seeds.json_models()[0].program)
    for model in (loop, seeds.demo_model(), *seeds.weights_models()):
        targets.run(model.pack())
