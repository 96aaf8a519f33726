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

GAPS = f32([3, 1, np.nan, 2], [np.nan] * 4, [4, np.nan, np.nan, 2], [4, 7, 1, 2])


def histogram(attrs, weights, counts, **options):
    inputs, expect = {"X": f32(0.5, 1, 1.5, 3, 7), "Weight": weights}, None if counts is None else {"Out": counts}
    return Case("histogram", inputs, {"bins": 2, "min": 0, "max": 4} | attrs, expect=expect, **options)


def median(op, x, mode, values, indices, **options):
    source, *results = ("x", "out", "medians") if op == "median" else ("X", "Out", "MedianIndex")
    expect = dict(zip(results, (values, indices), strict=True))
    return Case(
        op, {source: x}, {"axis": [1], "keepdim": False, "mode": mode}, " ".join(results), expect=expect, **options
    )


def extreme(op, attrs, values, indices):
    expect = {"values": values, "indices": indices}
    return Case(op, {"x": f32([1, 5, 2], [3, 0, 4])}, attrs, "values indices", expect=expect)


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
    Case("bincount", {"X": i64(1, 2, 1), "Weights": i64(3, 4, 5)}),
    histogram({"density": True}, None, f32(0.375, 0.125)),
    histogram({}, f32(1, 2, 3, 4, 5), f32(6, 4)),
    histogram({"density": True}, f32(1, 2, 3, 4, 5), f32(0.3, 0.2)),
    histogram({"min": 0.75, "max": 1.75}, None, i64(1, 1)),
    histogram({}, f32(1, 2), None, refused="Weight has 2 elements"),
    *[Case("cumsum", {"X": floats(2, 4, 3)}, attrs, grad="X") for attrs in SCANS],
    *[Case("cumsum", {"X": tensor(2, 4, dtype=dtype)}) for dtype in ("int32", "int64", "float64")],
    Case("cumsum", {"X": floats()}, {"axis": 0}),
    Case("cumsum", {"X": floats(2)}, {"axis": 1}, refused="axis 1"),
    *[Case(op, {"x": ints(3, 6, high=4)}, {"axis": -1}, "out indices") for op in ("cummax", "cummin")],
    Case("cummax", {"x": f32([1, 4], [np.nan, 2], [3, 5])}, {"axis": 0, "dtype": 2}, "out indices"),
    *[
        Case(op, {"x": distinct(3, 5)}, {"axis": axis}, "out indices", grad="x")
        for op, axis in [("cummax", 0), ("cummin", -1)]
    ],
    *[
        Case("nanmedian", {"X": x}, {"axis": axis, "keepdim": keep}, "Out ~MedianIndex", grad="X")
        for x, axis, keep in [(distinct(3, 4), [1], False), (distinct(2, 3, 2), [0, 2], True), (distinct(5), [], False)]
    ],
    Case("nanmedian", {"X": GAPS}, {"axis": [-1]}, "Out ~MedianIndex"),
    Case("nanmedian", {"X": i64([1, 2, 4, 7], [-1, -2, -3, -8])}, {"axis": [1]}, "Out ~MedianIndex"),
    median("nanmedian", GAPS, "min", f32(2, np.nan, 2, 2), i64(3, -1, 3, 3)),
    median("median", GAPS, "min", f32(np.nan, np.nan, np.nan, 2), i64(2, 0, 1, 3)),
    median("median", GAPS[3:], "avg", f32(3), i64([3, 0]), grad="x"),
    median("median", GAPS[3:], "min", f32(2), i64(3), grad="x"),
    median("median", floats(1, 0), "avg", f32(np.nan), i64([-1, -1])),
    extreme("max_with_index", {"dim": -1}, f32(5, 4), i64(1, 2)),
    extreme("min_with_index", {"dim": 0, "keepdim": True}, f32([1, 0, 2]), i64([0, 1, 0])),
    extreme("min_with_index", {"dim": 0, "flatten": True}, np.float32(0), np.int64(4)),
]
