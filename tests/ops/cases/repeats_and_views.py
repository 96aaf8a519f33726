"""Grids, rolls, repeats, crops and strided views."""

import numpy as np

from tests.ops.case import DTYPE, Case, f32, floats, i32, i64, tensor


def view(op, x, attrs, result=None, **options):
    expect = None if result is None else {"out": result}
    return Case(op, {"input": x}, attrs, "out", expect=expect, **options)


SIX = f32(1, 2, 3, 4, 5, 6)

CASES = [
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
    Case("crop_tensor", {"X": floats(3, 5)}, {"shape": [2, -1], "offsets": [1, 2]}, grad="X"),
    Case("crop_tensor", {"X": floats(3, 5), "Shape": i32(1, 3), "Offsets": i32(2, 1)}, grad="X"),
    Case("crop_tensor", {"X": floats(3, 5)}, {"shape": [3, 3], "offsets": [1, 0]}, refused="do not fit"),
    Case("crop", {"X": floats(3, 4), "Y": floats(2, 2)}, {"offsets": [1, 2]}, grad="X"),
    Case(
        "pad_constant_like", {"X": floats(3), "Y": f32(4)}, {"pad_value": 1.0}, expect={"Out": f32(4, 1, 1)}, grad="Y"
    ),
    view("tensor_unfold", SIX[None], {"axis": -1, "size": 3, "step": 2}, f32([[1, 2, 3], [3, 4, 5]]), grad="input"),
    view("as_strided", SIX, {"dims": [2, 3], "stride": [1, 2]}, f32([1, 3, 5], [2, 4, 6]), grad="input"),
    view("as_strided", i64(1, 2, 3), {"dims": [2, 2], "stride": [0, -1], "offset": 16}, i64([3, 2], [3, 2])),
    view("as_strided", SIX, {"dims": [2, 3], "stride": [3, 2]}, refused="leaves the input's 6 elements"),
    view("view_dtype", f32([1, -2]), {"dtype": DTYPE["int16"]}, np.int16([[0, 0x3F80, 0, -0x4000]])),
    view("view_dtype", np.uint8([0, 1, 7]), {"dtype": DTYPE["bool"]}, np.array([False, True, True])),
    view("view_dtype", f32(1, 2, 3), {"dtype": DTYPE["int64"]}, refused="multiple of 8"),
]
