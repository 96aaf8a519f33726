"""Picking by index or condition, and finding indices."""

import numpy as np

from tests.ops.case import Case, Lod, Rows, bools, distinct, f32, floats, i32, i64, ints, tensor

DTYPES = ["int32", "int64", "float64"]
TABLE = floats(5, 3)
TIES = f32([1, 3, 3, 0, 0], [2, 2, 2, 2, 2])


def gather(x, index, axis=0, **options):
    return Case("gather", {"X": x, "Index": index}, {"axis": axis}, **options)


def embed(ids, attrs=None, op="lookup_table_v2", **options):
    return Case(op, {"W": floats(6, 4), "Ids": ids}, attrs or {}, **options)


def where(condition, x, y, **options):
    return Case("where", {"Condition": condition, "X": x, "Y": y}, **options)


def broadcast_where(*shapes):
    operands = bools(*shapes[0]), floats(*shapes[1]), floats(*shapes[2])
    return where(*operands, expect={"Out": np.where(*operands)}, grad="X Y")


def top_k(x, attrs, op="top_k_v2", **options):
    return Case(op, {"X": x}, attrs, "Out Indices", **options)


CASES = [
    *[gather(tensor(4, 2, dtype=dtype), i32(3, 0, 3)) for dtype in [*DTYPES, "uint8"]],
    # Paddle's gradient is wrong along any axis but the first.
    *[gather(floats(3, 4, 3, 5), i64(2, 0, 2, 1), axis, grad="X", paddle_grad=axis == 0) for axis in (0, 1, 3)],
    gather(floats(4, 3), i64([1], [3]), grad="X"),
    *[gather(floats(4, 3), np.int64(2), axis, grad="X", paddle_grad=axis == 0) for axis in (0, 1)],
    gather(floats(4, 3), i64()),
    Case("gather", {"X": floats(2, 5), "Index": i32(4, 1), "Axis": i32(1)}, grad="X", paddle_grad=False),
    gather(TABLE, i64(-1, 0), -1, expect={"Out": TABLE[:, [-1, 0]]}, grad="X"),
    gather(TABLE, i64(5), refused="index 5 is out of range"),
    gather(TABLE, f32(1), refused="int32 or int64"),
    *[Case("index_select", {"X": floats(3, 4, 3), "Index": i32(2, 2, 0)}, {"dim": d}, grad="X") for d in (0, 1, -1)],
    *[
        Case("gather_nd", {"X": floats(3, 4, 3), "Index": ints(*shape, high=3)}, grad="X")
        for shape in [(2, 1), (2, 3, 2), (5, 3), (2,), (3,)]
    ],
    Case("gather_nd", {"X": TABLE, "Index": ints(2, 0)}, expect={"Out": np.stack([TABLE] * 2)}),
    Case("gather_nd", {"X": TABLE, "Index": i32([-1, -3])}, expect={"Out": TABLE[-1, :1]}, grad="X"),
    Case("index_select", {"X": TABLE, "Index": i64(-1, 4)}, expect={"Out": TABLE[[4, 4]]}, grad="X"),
    Case("gather_nd", {"X": TABLE, "Index": i32([0, 3])}, refused="index 3"),
    embed(i64([1, 5, 1], [0, 2, 1]), grad="W"),
    embed(i32(3, 2, 3), {"padding_idx": 2}, grad="W"),
    embed(i64([4, 1], [4, 0]), {"is_sparse": True}, grad="W"),
    embed(i64(4, 1, 4), {"is_sparse": True, "padding_idx": 1}, grad="W", paddle_grad=False),
    embed(Lod(i64(1, 2, 3), [[0, 1, 3]])),
    embed(Lod(i64([1], [2], [1]), [[0, 1, 3]]), op="lookup_table", grad="W"),
    embed(ints(2, 3, 1, high=6), {"is_sparse": True}, "lookup_table", grad="W"),
    embed(i64([0], [5]), {"padding_idx": 0}, "lookup_table", grad="W"),
    embed(i64(6), refused="index 6"),
    embed(i64(-1), refused="index -1"),
    embed(i64(1, 2), op="lookup_table", refused="last dim"),
    Case(
        "lookup_table_v2_grad",
        {"W": TABLE, "Ids": i64(4, 1, 4), "Out@GRAD": TABLE[:3]},
        {"is_sparse": True, "padding_idx": 1},
        "W@GRAD",
        expect={"W@GRAD": Rows([4, 4], 5, TABLE[[0, 2]])},
    ),
    Case("one_hot_v2", {"X": ints(2, 3, high=4)}, {"depth": 4}),
    Case("one_hot_v2", {"X": i32(1, 0), "depth_tensor": i32(3)}),
    Case("one_hot_v2", {"X": np.int64(1)}, {"depth": 2}),
    Case("one_hot_v2", {"X": i64(2, 1)}, {"depth": 2, "allow_out_of_range": True}, expect={"Out": f32([0, 0], [0, 1])}),
    Case("one_hot", {"X": i64([1], [0])}, {"depth": 2, "dtype": 3}, expect={"Out": i64([0, 1], [1, 0])}),
    Case("one_hot_v2", {"X": i64(2)}, {"depth": 2}, refused="depth 2"),
    *[where(bools(3, 7), tensor(3, 7, dtype=dtype), tensor(3, 7, dtype=dtype)) for dtype in DTYPES],
    where(bools(2, 3, 2, 3), floats(2, 3, 2, 3), floats(2, 3, 2, 3), grad="X Y"),
    where(bools(), floats(), floats(), grad="Y"),
    where(np.array([True, False]), f32(1, np.nan), f32(np.inf, 2)),
    broadcast_where((3, 1), (4,), ()),
    broadcast_where((2,), (3, 1, 2), (1, 4, 1)),
    where(f32(1), f32(1), f32(1), refused="must be bool"),
    where(bools(2), floats(3), floats(3), refused="broadcast"),
    *[
        Case(op, {"X": distinct(2, 5, 3, 4)}, {"axis": axis, "keepdims": keep, "dtype": dtype})
        for op in ("arg_max", "arg_min")
        for axis, keep, dtype in [(0, False, 3), (1, False, 2), (1, True, 3), (-1, True, 2)]
    ],
    *[Case("arg_max", {"X": tensor(4, 6, dtype=dtype)}, {"axis": 1}) for dtype in [*DTYPES, "uint8", "int16"]],
    *[Case(op, {"X": TIES}, {"axis": axis}) for op in ("arg_max", "arg_min") for axis in (0, 1)],
    Case("arg_max", {"X": distinct(3, 150)}, {"axis": 0}),
    *[Case("arg_max", {"X": distinct(2, 3, 2, 2)}, {"axis": 0, "flatten": True, "keepdims": k}) for k in (False, True)],
    Case("arg_max", {"X": distinct(5)}, {"axis": 0}),
    Case("arg_max", {"X": floats()}, {"axis": 0}),
    Case("arg_max", {"X": f32([np.nan, 1, 2], [1, np.nan, 0])}, {"axis": 1}),
    Case("arg_max", {"X": floats(2, 0)}, {"axis": 1}, refused="empty"),
    *[
        top_k(distinct(4, 9, 3), {"k": k, "axis": axis, "largest": largest}, grad="X")
        for k, axis, largest in [(1, -1, True), (4, 1, True), (9, 1, False), (2, 0, False)]
    ],
    *[top_k(distinct(2, 40, dtype=dtype), {"k": 7}) for dtype in DTYPES],
    top_k(f32(1, np.nan, -np.inf, 3), {"k": 3}),
    top_k(f32(1, np.nan, -np.inf, 3), {"k": 3, "largest": False}),
    top_k(TIES, {"k": 2}, expect={"Out": f32([3, 3], [2, 2]), "Indices": i64([1, 2], [0, 1])}),
    top_k(floats(), {"k": 1}, grad="X"),
    top_k(floats(), {"k": 2}),
    Case("top_k_v2", {"X": distinct(2, 5), "K": i32(3)}, {}, "Out Indices"),
    top_k(Lod(distinct(3, 5), [[0, 1, 3]]), {"k": 2}, "top_k", grad="X"),
    top_k(floats(3), {"k": 4}, refused="k is 4"),
]
