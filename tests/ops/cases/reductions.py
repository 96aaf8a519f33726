"""Reductions, and norms of vectors."""

import numpy as np

from tests.ops.case import DTYPE, Case, Lod, bools, distinct, f32, floats, i32, i64, ints, tensor

AXES = [[0], [1], [-1], [2, 3], [1, 2], [0, 2], [0, 2, 3], [1, 3], []]

CASES = [
    Case(op, {"X": distinct(2, 3, 4, 5) + 0.3}, {"dim": dim, "keep_dim": keep}, grad="X")
    for op, keep in (("reduce_sum", False), ("reduce_mean", True), ("reduce_max", False))
    for dim in AXES
]
CASES += [
    Case(f"reduce_{name}", {"X": distinct(2, 3, 2, dtype=dtype) + 2}, attrs, grad="X" if dtype[0] == "f" else "")
    for name in ("sum", "mean", "max", "min", "amax", "amin", "prod")
    for dtype in ("float32", "float64", "int32", "int64")
    for attrs in ({"dim": [0, 2], "keep_dim": True}, {"dim": [], "reduce_all": True})
]
CASES += [
    Case(op, {"X": x}, {"dim": dim})
    for op in ("reduce_all", "reduce_any")
    for x in (bools(4, 2, 3), ints(4, 2, 3, high=2), ints(4, 2, 3, high=2).astype("float32") / 2)
    for dim in ([1], [])
]

x = floats(3, 4)
CASES += [
    Case("reduce_sum", {"X": bools(3, 4)}, {"dim": [1]}),
    Case("reduce_mean", {"X": np.array([[True, False], [False, False]])}, {"dim": [1]}),
    Case("reduce_sum", {"X": x}, {"dim": [1], "in_dtype": 5, "out_dtype": DTYPE["float64"]}),
    Case("reduce_sum", {"X": x * 9}, {"dim": [1], "in_dtype": 5, "out_dtype": DTYPE["int64"]}),
    Case("reduce_sum", {"X": ints(3, 4, dtype="int32")}, {"dim": [1], "in_dtype": 2, "out_dtype": DTYPE["int32"]}),
    Case("reduce_sum", {"X": floats()}, {"dim": []}, grad="X"),
    Case("reduce_sum", {"X": floats(3, 1)}, {"dim": [1]}, grad="X"),
    Case("reduce_sum", {"X": Lod(x, [[0, 1, 3]])}, {"dim": [1]}, check_lod=False),
    Case("reduce_sum", {"X": x}, {"dim": [1], "reduce_all": True}),
    Case("reduce_sum", {"X": floats(0, 2)}, {"dim": [0]}, expect={"Out": f32(0, 0)}),
    Case("reduce_prod", {"X": floats(0, 2)}, {"dim": [0]}, expect={"Out": f32(1, 1)}),
    Case("reduce_mean", {"X": floats(0, 2)}, {"dim": [0]}, expect={"Out": f32(np.nan, np.nan)}),
    Case("reduce_max", {"X": floats(0, 2)}, {"dim": [0]}, refused="length 0"),
    Case("reduce_min", {"X": f32(1, np.nan, 0)}, expect={"Out": np.array(np.nan, "float32")}),
    Case("reduce_max", {"X": f32(1, 3, 3)}, grad="X", numeric_grad=False, name="ties"),
    Case("reduce_amax", {"X": f32(1, 3, 3)}, grad="X", numeric_grad=False, name="ties"),
    Case("reduce_amax", {"X": x, "AxisTensor": i32(1)}, expect={"Out": x.max(1)}),
    Case("reduce_prod", {"X": f32(2, 0, 3)}, grad="X", paddle_grad=False, name="zero"),
    Case("reduce_sum", {"X": x}, {"dim": [2]}, refused="axis 2 is out of range"),
    *(Case("mean", {"X": tensor(2, 3, 2, 2, dtype=dtype)}, grad="X") for dtype in ("float32", "float64")),
    *(
        Case("p_norm", {"X": distinct(2, 3, 4) + 0.01}, {"porder": order, "axis": 1}, grad="X", tolerance=1e-4)
        for order in (1.0, 2.0, 3.5, np.inf, -np.inf)
    ),
    Case("p_norm", {"X": f32(0, 2, 3)}, {"porder": 0.0}),
    Case("p_norm", {"X": x}, {"asvector": True, "keepdim": True}),
    Case("p_norm", {"X": x}, {"asvector": True}, grad="X"),
    Case("frobenius_norm", {"X": floats(2, 3, 4)}, {"dim": [1, 2], "keep_dim": True}, grad="X"),
    Case("logsumexp", {"X": floats(2, 3, 4) * 200}, {"axis": [0, -1]}, grad="X"),
    Case("logsumexp", {"X": x}, {"reduce_all": True, "keepdim": True}, grad="X"),
    Case("norm", {"X": floats(2, 3, 4)}, {"axis": 1, "epsilon": 0.01}, "Out Norm", grad="X"),
    Case("squared_l2_norm", {"X": x}, grad="X"),
    Case("l1_norm", {"X": x}, grad="X"),
    *(Case("clip_by_norm", {"X": x}, {"max_norm": limit}, grad="X", paddle_grad=False) for limit in (0.5, 50.0)),
    Case("renorm", {"X": floats(2, 3, 4)}, {"p": 2.0, "axis": 1, "max_norm": 1.6}, grad="X"),
    Case("renorm", {"X": distinct(3, 4)}, {"p": 1.5, "axis": 1, "max_norm": 2.0}, grad="X"),
    Case("reduce_as", {"x": x, "target": floats(3, 1)}, {}, "out", expect={"out": x.sum(1, keepdims=True)}, grad="x"),
    Case("reduce_as", {"x": i32(1, 2, 4).reshape(3, 1), "target": i32(0)}, {}, "out", expect={"out": i64(7)}),
    Case("reduce_as", {"x": floats(4), "target": x}, {}, "out", refused="x must have shape"),
    *(Case("dist", {"X": x, "Y": floats(4)}, {"p": p}, grad="X Y") for p in (1.0, 2.0, np.inf)),
    Case(
        "cos_sim",
        {"X": f32(3, 4, 0, -2).reshape(2, 2), "Y": f32(0, 5).reshape(1, 2)},
        expect={"Out": f32(0.8, -1).reshape(2, 1)},
        grad="X Y",
    ),
]
