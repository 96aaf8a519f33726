"""Ops that give the same data another shape."""

from tests.ops.case import Case, Lod, Rows, TensorArray, f32, floats, i32, i64, tensor

SHAPED = "Out ~XShape"
DTYPES = ["bool", "uint8", "int32", "int64", "float64"]
BLOCK = floats(2, 3, 4)


def reshape(x, shape, **options):
    return Case("reshape2", {"X": x}, {"shape": shape}, SHAPED, **options)


def with_axes(op, x, axes, **options):
    return Case(op, {"X": x}, {"axes": axes}, SHAPED if op.endswith("2") else "Out", **options)


def flatten(x, start, stop, **options):
    return Case("flatten_contiguous_range", {"X": x}, {"start_axis": start, "stop_axis": stop}, SHAPED, **options)


def transpose(x, axis, **options):
    return Case("transpose2", {"X": x}, {"axis": axis}, SHAPED, **options)


CASES = [
    *[Case("assign", {"X": tensor(2, 3, dtype=dtype)}) for dtype in DTYPES],
    Case("assign", {"X": floats(2, 3, 2, 2)}, grad="X"),
    Case("assign", {"X": floats()}),
    Case("assign", {"X": Lod(floats(4, 2), [[0, 1, 4]])}),
    Case("assign", {"X": Rows([3, 1], 5, floats(2, 3))}),
    Case("assign", {"X": TensorArray([floats(2), floats(1, 3)])}),
    Case("share_data", {"X": floats(2, 3)}),
    Case("memcpy", {"X": floats(2, 3)}, {"dst_place_type": 0}),
    *[reshape(tensor(2, 6, dtype=dtype), [3, 4]) for dtype in DTYPES],
    reshape(floats(2, 3, 4, 2), [0, -1, 2], grad="X"),
    reshape(floats(2, 3, 4, 2), [2, 3, 2, 4]),
    reshape(floats(2, 6, 1, 1), [2, 6]),
    reshape(floats(2, 6, 1, 1), [2, 1, 3, 2]),
    reshape(floats(2, 1, 3, 2), [2, 3, 1, 2]),
    reshape(floats(1, 1), [], grad="X"),
    reshape(floats(), [1, -1]),
    reshape(floats(0, 4), [-1, 2]),
    reshape(floats(0, 4), [0, 2, 2]),
    reshape(Lod(floats(4, 6), [[0, 1, 4]]), [4, 2, 3]),
    Case("reshape2", {"X": floats(2, 6), "Shape": i32(4, -1)}, {"shape": [1, 12]}, SHAPED, grad="X"),
    Case("reshape2", {"X": floats(2, 6), "ShapeTensor": [i32(0), i32(3), i32(-1)]}, {"shape": [-1] * 3}, SHAPED),
    Case("reshape", {"X": floats(2, 6)}, {"shape": [0, 3, -1]}, grad="X"),
    reshape(floats(4, 6), [5, -1], refused="24 elements"),
    reshape(floats(4, 6), [5, 5], refused="24 elements"),
    reshape(floats(4, 6), [-1, -1], refused="only one"),
    reshape(floats(4, 6), [4, 6, 0], refused="copies"),
    reshape(floats(4, 6), [-4, -6], refused="-4"),
    reshape(floats(1), [1] * 10, refused="rank"),
    with_axes("squeeze2", floats(1, 3, 1, 2), [0, -2], grad="X"),
    with_axes("squeeze2", floats(2, 3, 1, 4), [2]),
    with_axes("squeeze2", floats(1, 3, 1, 2), [], unknown_dims=False),
    with_axes("squeeze2", floats(1, 3, 1), [0, 1], unknown_dims=False),
    with_axes("squeeze2", floats(1), [0]),
    with_axes("squeeze2", floats(), [0]),
    with_axes("squeeze", floats(3, 1, 2), [1], grad="X", recorded_as="squeeze2"),
    with_axes("squeeze2", floats(3, 1), [2], refused="axis 2"),
    with_axes("unsqueeze2", floats(2, 3), [0], grad="X"),
    with_axes("unsqueeze2", floats(2, 3), [-1, 1]),
    with_axes("unsqueeze2", floats(2, 3), [2, 0, 0]),
    with_axes("unsqueeze2", floats(2, 3), [1, 2, -2]),
    with_axes("unsqueeze2", floats(2, 3, 2, 2), [2]),
    with_axes("unsqueeze2", floats(), [0, 1]),
    with_axes("unsqueeze", floats(2, 3), [1], grad="X", recorded_as="unsqueeze2"),
    Case("unsqueeze2", {"X": floats(2, 3), "AxesTensor": i32(0, 3)}, {}, SHAPED),
    Case("unsqueeze2", {"X": floats(2, 3), "AxesTensorList": [i64(1), i64(-1)]}, {}, SHAPED),
    with_axes("unsqueeze2", floats(2, 3), [3], refused="axis 3"),
    flatten(floats(2, 3, 4, 2), 1, 2, grad="X"),
    flatten(floats(2, 3, 4, 2), -2, -1),
    flatten(floats(2, 3, 1, 1), 1, 3),
    flatten(floats(2, 3), 0, -1),
    flatten(floats(), 0, -1),
    flatten(floats(2, 3), 1, 0, refused="start_axis"),
    *[Case("flatten2", {"X": floats(2, 3, 4)}, {"axis": axis}, SHAPED, grad="X") for axis in (0, 1, 2)],
    Case("flatten", {"X": BLOCK}, {"axis": 2}, expect={"Out": BLOCK.reshape(6, 4)}, grad="X"),
    *[transpose(tensor(3, 2, 5, dtype=dtype), [2, 0, 1]) for dtype in [*DTYPES, "complex128"]],
    *[
        transpose(floats(2, 9, 3, 4), axis, grad="X")
        for axis in ([0, 1, 2, 3], [0, 2, 3, 1], [0, 3, 1, 2], [0, 2, 1, 3], [3, 2, 1, 0], [1, 0, 3, 2], [0, 1, 3, 2])
    ],
    transpose(floats(2, 5, 3, 2, 4), [2, 0, 3, 1, 4]),
    transpose(floats(2, 2, 3, 1, 2, 3), [5, 0, 3, 2, 4, 1]),
    transpose(floats(19, 35), [-1, 0], grad="X"),
    transpose(floats(3, 1, 4), [1, 0, 2]),
    transpose(floats(0, 3), [1, 0]),
    transpose(floats(), []),
    Case("transpose", {"X": floats(2, 3, 4)}, {"axis": [1, 2, 0]}, grad="X"),
    transpose(floats(2, 3), [0, 0], refused="twice"),
    transpose(floats(2, 3), [0], refused="rank 2"),
    # There is only one device to copy to.
    *[Case(op, {"X": f32(1, 2)}, expect={"Out": f32(1, 2)}, grad="X") for op in ("memcpy_d2h", "memcpy_h2d")],
]
