"""Diagonals, triangles, grids, rotations and crops."""

import numpy as np

from tests.ops.case import Case, f32, floats, i32, i64, tensor

PLANES = [{}, {"offset": 1, "axis1": 2, "axis2": 0}, {"offset": -2, "axis1": -2, "axis2": -1}]
BLOCK = floats(3, 4)

CASES = [
    *[
        Case("tril_triu", {"X": floats(2, 3, 4)}, {"diagonal": diagonal, "lower": lower}, grad="X")
        for diagonal in (-1, 0, 2, 50)
        for lower in (True, False)
    ],
    *[Case("tril_triu", {"X": tensor(3, 3, dtype=dtype)}) for dtype in ("bool", "int64")],
    Case("tril_triu", {"X": np.full((2, 2), -np.inf, "float32")}, {"diagonal": 1}),
    Case("tril_triu", {"X": floats(3)}, refused="two axes"),
    *[Case("diagonal", {"Input": floats(3, 4, 5)}, plane, grad="Input") for plane in PLANES],
    Case("diagonal", {"Input": floats(3, 3)}, {"axis1": 1}, refused="different axes"),
    *[
        Case("diag_v2", {"X": x}, {"offset": offset, "padding_value": 2.0}, grad="X")
        for x in (floats(3), BLOCK)
        for offset in (0, -1)
    ],
    *[
        Case("fill_diagonal", {"X": floats(*shape)}, {"value": 2.0, "offset": offset, "wrap": wrap})
        for shape, offset, wrap in [((3, 4), 1, False), ((7, 3), 0, True), ((7, 3), -1, False), ((2, 2, 2), 0, True)]
    ],
    Case("fill_diagonal_tensor", {"X": floats(3, 2, 4), "Y": floats(2, 3)}, {"offset": 1, "dim2": 2}),
    Case(
        "tensor_unfold",
        {"input": f32([1, 2, 3, 4, 5])},
        {"axis": -1, "size": 2, "step": 3},
        "out",
        expect={"out": f32([[1, 2], [4, 5]])},
    ),
    Case("diag", {"Diagonal": i32(1, 2)}, expect={"Out": i32([1, 0], [0, 2])}),
    Case("diag_embed", {"Input": floats(2, 3)}),
    Case("diag_embed", {"Input": floats(2, 3)}, {"offset": -1, "dim1": 2, "dim2": 0}),
    Case("meshgrid", {"X": [floats(2), floats(3), floats()]}, {}, "Out*3", grad="X"),
    Case("meshgrid", {"X": [i64(1, 2), i64(3, 4, 5)]}, {}, "Out*2"),
    Case("broadcast_tensors", {"X": [floats(2, 1, 3), floats(4, 1)]}, {}, "Out*2", grad="X"),
    Case("broadcast_tensors", {"X": [floats(2), floats(3)]}, {}, "Out*2", refused="broadcast"),
    Case("roll", {"X": floats(2, 4, 5, 2)}, {"shifts": [-1, 7], "axis": [1, -2]}, grad="X"),
    Case("roll", {"X": floats(3, 4)}, {"shifts": [5]}, grad="X"),
    Case("roll", {"X": tensor(3, 4, dtype="int64"), "ShiftsTensor": i64(1)}, {"axis": [1]}),
    *[Case("repeat_interleave", {"X": floats(2, 3)}, {"Repeats": 2, "dim": dim}, grad="X") for dim in (0, 1)],
    Case("repeat_interleave", {"X": floats(2, 3), "RepeatsTensor": i32(2, 0, 3)}, {"dim": 1}, grad="X"),
    Case("repeat_interleave", {"X": floats(2), "RepeatsTensor": i32(2, -1)}, refused="negative"),
    Case("crop_tensor", {"X": floats(3, 5)}, {"shape": [2, -1], "offsets": [1, 2]}),
    Case("crop_tensor", {"X": floats(3, 5), "Shape": i32(1, 3), "Offsets": i32(2, 1)}),
    Case("crop_tensor", {"X": floats(3, 5)}, {"shape": [3, 3], "offsets": [1, 0]}, refused="do not fit"),
    Case("crop", {"X": BLOCK, "Y": floats(2, 2)}, {"offsets": [1, 2]}, expect={"Out": BLOCK[1:, 2:]}),
    Case("pad_constant_like", {"X": floats(3), "Y": f32(4)}, {"pad_value": 1.0}, expect={"Out": f32(4, 1, 1)}),
]
