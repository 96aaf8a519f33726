"""The ops around DynamicRNN's loop and IfElse's branches. Paddle cannot be fed a rank table."""

import numpy as np

from tests.ops.case import Case, Lod, TensorArray, floats, i64

ROWS = floats(6, 2)
FLAT = Lod(ROWS, [[0, 1, 4, 6]])
NESTED = Lod(ROWS, [[0, 1, 3], [0, 1, 4, 6]])
TABLE = TensorArray([i64(1, 2, 0), i64(3, 2, 1)])
NESTED_TABLE = TensorArray([i64(1, 0), i64(2, 1)])
STEPS = TensorArray([ROWS[[1, 4, 0]], ROWS[[2, 5]], ROWS[[3]]])
NESTED_STEPS = TensorArray([Lod(ROWS[[1, 2, 3, 0]], [[0, 3, 4]]), Lod(ROWS[4:], [[0, 2]])])
MASK = np.array([[False], [True], [False]])


def ranked(op, x, table, result, **inputs):
    return Case(op, {"X": x, "RankTable": table, **inputs}, expect={"Out": result})


CASES = [
    Case("lod_rank_table", {"X": FLAT}, expect={"Out": TABLE}),
    Case("lod_rank_table", {"X": NESTED}, expect={"Out": NESTED_TABLE}),
    Case("lod_rank_table", {"X": ROWS}, refused="must have a LoD"),
    ranked("max_sequence_len", None, TABLE, i64(3)),
    Case("max_sequence_len", {"RankTable": i64(1, 2)}, refused="must come from lod_rank_table"),
    ranked("lod_tensor_to_array", FLAT, TABLE, STEPS),
    ranked("lod_tensor_to_array", NESTED, NESTED_TABLE, NESTED_STEPS),
    Case("lod_tensor_to_array", {"X": NESTED, "RankTable": TABLE}, refused="lengths in RankTable"),
    ranked("array_to_lod_tensor", STEPS, TABLE, FLAT),
    ranked("array_to_lod_tensor", NESTED_STEPS, NESTED_TABLE, NESTED),
    ranked("reorder_lod_tensor_by_rank", ROWS[:3], TABLE, ROWS[[1, 2, 0]]),
    ranked("reorder_lod_tensor_by_rank", FLAT, TABLE, Lod(ROWS[[1, 2, 3, 4, 5, 0]], [[0, 3, 5, 6]])),
    ranked("shrink_rnn_memory", ROWS[:3], TABLE, ROWS[:2], I=i64(1)),
    ranked("shrink_rnn_memory", FLAT, TABLE, Lod(ROWS[:1], [[0, 1]]), I=i64(2)),
    *[Case("split_lod_tensor", {"X": x, "Mask": MASK}, {}, "OutTrue OutFalse") for x in (ROWS[:3], FLAT)],
    Case("merge_lod_tensor", {"X": ROWS[:3], "Mask": MASK, "InTrue": floats(1, 2), "InFalse": floats(2, 2)}),
    Case(
        "merge_lod_tensor_infer",
        {"X": FLAT, "Mask": MASK, "InTrue": Lod(floats(3, 2), [[0, 3]]), "InFalse": Lod(floats(3, 2), [[0, 1, 3]])},
    ),
]
