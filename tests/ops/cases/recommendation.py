"""The ops of click-through, ranking and retrieval models."""

import numpy as np

from tests.ops.case import DTYPE, Case, Lod, f32, floats, i32, i64, ints

TREE = i32([0, 0, 0, 1, 2], [0, 1, 0, 3, 4], [0, 1, 0, 5, 0], [7, 2, 1, 0, 0], [8, 2, 1, 0, 0], [9, 2, 2, 0, 0])
RANKS = i32([2, 1, 1, 2, 0], [1, 1, 1, 2, 0], [-1, -1, -1, -1, -1])
SLOTS = {"Input": floats(2, 3, 4), "W": floats(2, 4, 5), "Bias": floats(2, 5)}


def pairs(more):
    inputs = {
        "Score": ints(12, 2, high=4, dtype="float32"),
        "Label": ints(12, 1, high=3, dtype="float32"),
        "QueryID": ints(12, 1, high=3),
    }
    return Case("positive_negative_pair", inputs | more, {"column": -1}, "PositivePair NegativePair NeutralPair")


def precision(more, classes=5, **options):
    inputs = {slot: ints(14, 1, high=4, dtype="int32") for slot in ("Indices", "Labels")}
    outputs = "BatchMetrics AccumMetrics AccumStatesInfo"
    return Case(
        "precision_recall", {"MaxProbs": floats(14, 1)} | inputs | more, {"class_number": classes}, outputs, **options
    )


CASES = [
    *[
        Case("cvm", {"X": x, "CVM": floats(3, 2)}, {"use_cvm": use}, "Y", grad="X", numeric_grad=False)
        for use in (False, True)
        for x in (floats(3, 5, low=0), Lod(floats(5, 4, low=0), [[0, 2, 3, 5]]))
    ],
    *[
        Case(op, {"X": [floats(2, 5), floats(2, 5), floats(2, 5)]}, attrs, grad="X")
        for op in ("partial_concat", "partial_sum")
        for attrs in ({}, {"start_index": 1, "length": 2}, {"start_index": 3})
    ],
    Case("partial_concat", {"X": [ints(2, 5), ints(2, 5)]}, {"start_index": -3, "length": 2}),
    Case("partial_sum", {"X": [floats(2, 5)]}, {"start_index": 4, "length": 2}, refused="do not fit in 5"),
    # Paddle has these two only for GPUs.
    Case(
        "batch_fc",
        SLOTS,
        expect={"Out": np.einsum("sri,sio->sro", SLOTS["Input"], SLOTS["W"]) + SLOTS["Bias"][:, None]},
        grad="Input W Bias",
    ),
    Case(
        "rank_attention",
        {"X": f32([1], [2], [3]), "RankOffset": RANKS, "RankParam": f32([1, 2], [3, 4], [5, 6], [7, 8])},
        {"MaxRank": 2},
        expect={"Out": f32([2 * 5 + 7, 2 * 6 + 8], [2 * 1 + 3, 2 * 2 + 4], [0, 0])},
        grad="X RankParam",
    ),
    Case("shard_index", {"X": ints(8, 1, high=20)}, {"index_num": 20, "nshards": 3, "shard_id": 1}),
    *[
        Case(
            "hash",
            {"X": Lod(ints(3, width, low=-9, high=10**6, dtype=dtype), [[0, 1, 3]])},
            {"num_hash": 2, "mod_by": 9973},
        )
        for width, dtype in [(1, "int32"), (2, "int32"), (19, "int32"), (1, "int64"), (4, "int64")]
    ],
    Case("tdm_child", {"X": i64([1, 2], [0, 4]), "TreeInfo": TREE}, {"child_nums": 2}, "Child LeafMask"),
    Case("tdm_child", {"X": i32([2]), "TreeInfo": TREE}, {"child_nums": 1, "dtype": DTYPE["int64"]}, "Child LeafMask"),
    Case("tdm_child", {"X": i32([6]), "TreeInfo": TREE}, {"child_nums": 2}, "Child LeafMask", refused="from 0 to 5"),
    pairs({}),
    pairs(
        {"Weight": floats(12, 1, low=0)}
        | {f"Accumulate{kind}Pair": floats(1, low=0) for kind in ("Positive", "Negative", "Neutral")}
    ),
    precision({}),
    precision({"Weights": floats(14, 1, low=0), "StatesInfo": floats(5, 4, low=0)}),
    precision({}, 3, refused="from 0 to 2"),
]
