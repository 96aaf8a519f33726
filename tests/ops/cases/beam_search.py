"""The steps of a beam search, and the sentences that they make. Token 0 is the end."""

from tests.ops.case import Case, Lod, TensorArray, floats, i64, ints

PREFIXES = [[0, 2, 3, 5], [0, 1, 2, 3, 4, 5]]


def step(last_ids, attrs, with_ids=True, lod=PREFIXES, **options):
    inputs = {
        "pre_ids": Lod(last_ids[:, None], lod),
        "pre_scores": Lod(floats(5, 1), lod),
        "ids": Lod(ints(5, 4, high=30), lod) if with_ids else None,
        "scores": Lod(floats(5, 4, low=0.01), lod),
    }
    attrs = {"level": 0, "beam_size": 2, "end_id": 0} | attrs
    return Case("beam_search", inputs, attrs, "selected_ids selected_scores parent_idx", **options)


def decode(steps, **options):
    ids = TensorArray([Lod(i64(*tokens)[:, None], lod) for tokens, lod in steps])
    scores = TensorArray([Lod(floats(len(tokens), 1), lod) for tokens, lod in steps])
    attrs = {"beam_size": 2, "end_id": 0}
    return Case("beam_search_decode", {"Ids": ids, "Scores": scores}, attrs, "SentenceIds SentenceScores", **options)


STEPS = [
    ([1, 1], [[0, 1, 2], [0, 1, 2]]),
    ([2, 3, 4, 0], [[0, 1, 2], [0, 2, 4]]),
    ([5, 6, 0, 0], [[0, 2, 4], [0, 0, 2, 3, 4]]),
    ([7, 0], [[0, 2, 4], [0, 1, 2, 2, 2]]),
]

CASES = [
    step(i64(1, 2, 3, 4, 5), {}),
    step(i64(1, 2, 3, 4, 5), {"is_accumulated": False, "beam_size": 3}, with_ids=False),
    step(i64(0, 2, 0, 4, 0), {"is_accumulated": False}, name="some-ended"),
    step(i64(1, 2, 3, 4, 5), {"beam_size": 9}, lod=[[0, 0, 3], [0, 2, 2, 5]]),
    step(i64(0, 0, 0, 0, 0), {}, name="all-ended"),
    step(i64(1, 2, 3, 4, 5), {"level": 2}, refused="LoD with level 2"),
    decode(STEPS),
    decode(STEPS[:3]),
    decode([([1, 1], [[0, 1, 2]])], refused="two levels"),
]
