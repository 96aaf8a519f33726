"""Joining tensors and cutting them apart."""

import numpy as np

from tests.ops.case import Case, Lod, f32, floats, i32, i64, tensor

DTYPES = ["bool", "uint8", "int32", "int64", "float64"]


def concat(shapes, axis, dtype="float32", **options):
    return Case("concat", {"X": [tensor(*shape, dtype=dtype) for shape in shapes]}, {"axis": axis}, **options)


def split(x, attrs, **options):
    return Case("split", {"X": x}, attrs, f"Out*{attrs.get('num') or len(attrs['sections'])}", **options)


CASES = [
    *[concat([(2, 3), (2, 1), (2, 5)], 1, dtype) for dtype in [*DTYPES, "complex128"]],
    *[concat([(2, 3, 2, 3), (2, 3, 2, 3)], axis, grad="X") for axis in (0, 1, 2, -1)],
    concat([(1, 2, 3, 2), (1, 5, 3, 2), (1, 9, 3, 2), (1, 1, 3, 2), (1, 70, 3, 2)], 1),
    concat([(2, 3)], 0, grad="X"),
    concat([(2, 3), (0, 3), (1, 3)], 0),
    concat([(1,)] * 70, 0, grad="X"),
    Case("concat", {"X": [floats(2, 3), floats(2, 1)], "AxisTensor": i32(-1)}, grad="X"),
    Case("concat", {"X": [Lod(floats(3, 2), [[0, 1, 3]]), Lod(floats(2, 2), [[0, 2]])]}, {"axis": 0}),
    Case("concat", {"X": [Lod(floats(3), [[0, 2], [0, 1, 3]]), Lod(floats(2), [[0, 1, 2], [0, 1, 2]])]}),
    Case("concat", {"X": [Lod(floats(3, 2), [[0, 1, 3]]), floats(3, 1)]}, {"axis": 1}),
    Case("concat", {"X": [np.int32(4), i32(1, 2)]}, expect={"Out": i32(4, 1, 2)}, name="0-D"),
    Case("concat", {"X": [f32(), f32([1, 2])]}, expect={"Out": f32([1, 2])}, unknown_dims=False, name="empty list"),
    concat([(2, 3), (3, 3)], 1, refused="differ only along axis 1"),
    concat([(2, 3), (2,)], 0, refused="one rank"),
    concat([(2, 3)], 2, refused="axis 2"),
    Case("concat", {"X": [f32(1), i32(1)]}, refused="float32 and int32"),
    *[split(tensor(2, 6, dtype=dtype), {"num": 3, "axis": 1}) for dtype in DTYPES],
    *[split(floats(2, 4, 2, 6), {"num": 2, "axis": axis}, grad="X") for axis in (0, 1, 2, 3)],
    split(floats(1, 7, 2, 3), {"sections": [2, -1, 1], "axis": 1}, grad="X"),
    split(f32([1, 2]), {"num": 2, "axis": -1}, expect={"Out": [f32([1]), f32([2])]}),
    split(floats(5), {"sections": [5]}),
    split(Lod(floats(3, 4), [[0, 1, 3]]), {"num": 2, "axis": 1}),
    Case("split", {"X": floats(4, 6), "AxisTensor": i64(1)}, {"num": 3}, "Out*3", grad="X"),
    Case("split", {"X": floats(5, 2), "SectionsTensorList": [i32(-1), i32(2)]}, {"sections": [-1, -1]}, "Out*2"),
    split(floats(5), {"num": 2}, refused="leave 1"),
    split(floats(5), {"sections": [4, 4]}, refused="more than"),
    split(floats(5), {"sections": [-1, -1]}, refused="only one"),
    Case("split", {"X": floats(4)}, {"num": 2}, "Out*4", refused="2 parts"),
    *[Case("stack", {"X": [tensor(2, dtype=dtype)] * 2}, {"axis": 1}, "Y") for dtype in DTYPES],
    *[Case("stack", {"X": [floats(2, 3) for _ in range(3)]}, {"axis": axis}, "Y", grad="X") for axis in (0, 1, -1)],
    Case("stack", {"X": [floats(1, 3, 2, 2), floats(1, 3, 2, 2)]}, {"axis": 2}, "Y"),
    Case("stack", {"X": [floats(), floats()]}, {}, "Y", grad="X"),
    Case("stack", {"X": [floats(2), floats(3)]}, {}, "Y", refused="must be 2"),
    *[Case("unstack", {"X": floats(2, 2, 2, 2)}, {"axis": axis, "num": 2}, "Y*2", grad="X") for axis in (0, 1, -1)],
    Case("unstack", {"X": tensor(3, dtype="int64")}, {"num": 3}, "Y*3"),
    Case("unstack", {"X": floats(3, 2)}, {"num": 2}, "Y*2", refused="2 outputs"),
    Case("unbind", {"X": floats(2, 3, 2)}, {"axis": -2}, "Out*3", grad="X"),
]
