"""Sorting, searching, counting and scanning."""

import numpy as np

from tests.ops.case import Case, bools, distinct, f32, floats, i32, i64, ints, tensor

RANKED = "Out Indices"
EVERYTHING = {"return_index": True, "return_inverse": True, "return_counts": True}
REPEATED_ROWS = i64([2, 1], [2, 1], [0, 5], [2, 1])
SCANS = [
    {"axis": 0},
    {"axis": -1, "exclusive": True},
    {"axis": 1, "reverse": True},
    {"axis": 1, "reverse": True, "exclusive": True},
    {"flatten": True},
]

CASES = [
    *[Case("where_index", {"Condition": x}) for x in (bools(2, 3, 4), f32(0, 2, 0, -1), np.zeros((2, 2), bool))],
    *[
        Case("argsort", {"X": distinct(3, 5, 2)}, {"axis": axis, "descending": descending}, RANKED, grad="X")
        for axis, descending in [(-1, False), (1, True), (0, False)]
    ],
    *[Case("argsort", {"X": f32(2, np.nan, -1, 5)}, {"descending": down}, RANKED) for down in (False, True)],
    Case("argsort", {"X": i32(1, 3, 1, 3)}, {"descending": True}, RANKED),
    Case("argsort", {"X": floats()}, {}, RANKED, grad="X"),
    *[
        Case("kthvalue", {"X": distinct(3, 5, 4)}, {"k": 2, "axis": axis, "keepdim": keep}, RANKED, grad="X")
        for axis, keep in [(-1, False), (1, True), (0, False)]
    ],
    Case("kthvalue", {"X": floats(3)}, {"k": 4}, RANKED, refused="no number 4"),
    *[Case("mode", {"X": ints(6, 7, high=3)}, {"axis": axis, "keepdim": axis == 0}, RANKED) for axis in (0, -1)],
    Case("mode", {"X": distinct(2, 3)}, {}, RANKED, grad="X"),
    *[
        Case("unique", {"X": x}, {"is_sorted": True, **EVERYTHING, **attrs}, "Out Indices Index Counts")
        for x, attrs in [(ints(3, 4, high=5), {}), (f32(2, -1, 2), {"dtype": 2}), (REPEATED_ROWS, {"axis": [0]})]
    ],
    Case("unique", {"X": i64(5, 2, 5, 0, 2)}, {"dtype": 2}, "Out Index"),
    Case(
        "unique_with_counts",
        {"X": i64(5, 2, 5)},
        {"dtype": 2},
        "Out Index Count",
        expect={"Out": i64(5, 2), "Index": i32(0, 1, 0), "Count": i32(2, 1)},
    ),
    *[
        Case("unique_consecutive", {"X": x}, {"dtype": 3, **EVERYTHING, "axis": axis}, "Out Index Counts")
        for x, axis in [(ints(2, 6, high=2), []), (REPEATED_ROWS, [0]), (REPEATED_ROWS.T, [1])]
    ],
    *[
        Case("searchsorted", {"SortedSequence": ordered, "Values": f32([3, 0, 9], [2, 4, 3])}, attrs)
        for ordered in (f32(1, 3, 3, 7), f32([1, 3], [2, 4]))
        for attrs in ({}, {"right": True, "out_int32": True})
    ],
    Case("bincount", {"X": i64(1, 4, 1)}),
    Case("bincount", {"X": i32(1, 2, 1), "Weights": floats(3)}, {"minlength": 5}),
    Case("histogram", {"X": floats(40, low=-3, high=3)}, {"bins": 5, "min": -2, "max": 2}),
    Case("histogram", {"X": ints(4, 5)}, {"bins": 4}),
    Case("shard_index", {"X": ints(8, 1, high=20)}, {"index_num": 20, "nshards": 3, "shard_id": 1}),
    *[Case("cumsum", {"X": floats(2, 4, 3)}, attrs, grad="X") for attrs in SCANS],
    *[Case("cumsum", {"X": tensor(2, 4, dtype=dtype)}) for dtype in ("int32", "int64", "float64")],
    Case("cumsum", {"X": floats()}, {"axis": 0}),
    Case("cumsum", {"X": floats(2)}, {"axis": 1}, refused="axis 1"),
    *[Case(op, {"x": ints(3, 6, high=4)}, {"axis": -1}, "out indices") for op in ("cummax", "cummin")],
    Case("cummax", {"x": f32([1, 4], [np.nan, 2], [3, 5])}, {"axis": 0, "dtype": 2}, "out indices"),
]
