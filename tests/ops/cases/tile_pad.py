"""Repeating, padding and mirroring."""

import numpy as np

from tests.ops.case import Case, f32, floats, i32, i64, tensor

DTYPES = ["bool", "int32", "int64", "float64"]
PAIR = floats(1, 2)


def pad3d(x, paddings, mode, data_format="NCDHW", **options):
    attrs = {"paddings": paddings, "mode": mode, "value": 1.5, "data_format": data_format}
    return Case("pad3d", {"X": x}, attrs, **options)


def pad2d(mode, data_format):
    x, margins = floats(2, 3, 3, 4), [(0, 0), (1, 2), (0, 1)]
    margins.insert(data_format.index("C"), (0, 0))
    expected = np.pad(x, margins, mode, **({"constant_values": -1} if mode == "constant" else {}))
    attrs = {"paddings": [1, 2, 0, 1], "pad_value": -1.0, "mode": mode, "data_format": data_format}
    return Case("pad2d", {"X": x}, attrs, expect={"Out": expected}, grad="X")


CASES = [
    *[Case("tile", {"X": tensor(2, 3, dtype=dtype)}, {"repeat_times": [2, 2]}) for dtype in DTYPES],
    *[
        Case("tile", {"X": floats(2, 3, 1, 2)}, {"repeat_times": times}, grad="X")
        for times in ([1, 2, 3, 1], [2], [2, 1, 1, 1, 2], [1, 1, 1, 1], [1, 1, 1, 1, 1])
    ],
    Case("tile", {"X": floats()}, {"repeat_times": [3]}, grad="X"),
    Case("tile", {"X": floats(2, 3), "RepeatTimes": i32(2, 1)}, {"repeat_times": [-1, -1]}, grad="X"),
    Case("tile", {"X": floats(2, 3), "repeat_times_tensor": [i32(1), i32(2)]}, {"repeat_times": [-1, 2]}),
    Case("tile", {"X": PAIR}, {"repeat_times": [0, 2]}, expect={"Out": np.tile(PAIR, [0, 2])}),
    Case("tile", {"X": PAIR}, {"repeat_times": [-2]}, refused="-2 times"),
    Case("expand", {"X": floats(2, 1, 3)}, {"expand_times": [1, 4, 2]}, grad="X"),
    Case("expand", {"X": floats(2, 3), "ExpandTimes": i32(2, 1)}),
    *[Case("expand_v2", {"X": tensor(2, 1, dtype=dtype)}, {"shape": [2, -1, 5]}) for dtype in DTYPES],
    Case("expand_v2", {"X": floats(2, 3, 1, 1)}, {"shape": [-1, 3, 2, 4]}, grad="X"),
    Case("expand_v2", {"X": floats(1, 3, 1)}, {"shape": [2, 4, 3, 2]}, grad="X"),
    Case("expand_v2", {"X": floats()}, {"shape": [2, 3]}, grad="X"),
    Case("expand_v2", {"X": floats(1, 3), "Shape": i32(4, 3)}, grad="X"),
    Case("expand_v2", {"X": floats(1, 3), "expand_shapes_tensor": [i64(2), i64(-1)]}, {"shape": [-1, -1]}),
    Case("expand_v2", {"X": floats(2, 3)}, {"shape": [4, 3]}, refused="from 2 to 4"),
    Case("expand_v2", {"X": floats(2, 3)}, {"shape": [3]}, refused="rank 1"),
    Case("expand_as_v2", {"X": floats(3, 1)}, {"target_shape": [2, 3, 4]}, grad="X"),
    Case("expand_as_v2", {"X": floats(3, 1), "Y": floats(2, 3, 2)}, {"target_shape": [2, 3, 2]}, grad="X"),
    Case("expand_as", {"X": PAIR, "target_tensor": floats(2, 4)}, expect={"Out": np.tile(PAIR, [2, 2])}, grad="X"),
    *[
        pad3d(floats(2, 2, 3, 3, 4), [2, 1, 0, 2, 1, 1], mode, data_format, grad="X")
        for mode in ("constant", "reflect", "replicate", "circular")
        for data_format in ("NCDHW", "NDHWC")
    ],
    pad3d(floats(1, 1, 1, 2, 3), [7, 4, 0, 5, 2, 0], "circular", grad="X"),
    pad3d(floats(1, 2, 1, 3, 4), [-1, 2, 1, -2, 0, 0], "constant", grad="X"),
    pad3d(tensor(1, 1, 1, 2, 2, dtype="int64"), [1, 1, 0, 1, 0, 0], "constant"),
    Case("pad3d", {"X": floats(1, 2, 1, 2, 2), "Paddings": i32(1, 0, 0, 1, 0, 0)}, {"paddings": []}, grad="X"),
    pad3d(floats(1, 1, 1, 2, 2), [2, 0, 0, 0, 0, 0], "reflect", refused="too short"),
    pad3d(floats(1, 2, 2), [0] * 6, "constant", refused="rank 5"),
    pad3d(floats(1, 1, 1, 2, 2), [0] * 6, "wrap", refused="wrap"),
    *[pad2d(mode, data_format) for mode in ("constant", "reflect", "edge") for data_format in ("NCHW", "NHWC")],
    Case("pad", {"X": floats(2, 3, 1, 2)}, {"paddings": [0, 1, 2, 0, 1, 1, 0, 3], "pad_value": 0.5}, grad="X"),
    Case("pad", {"X": tensor(3, dtype="int32")}, {"paddings": [2, 1], "pad_value": 7.0}),
    Case("pad", {"X": f32()}, {"paddings": [1, 1], "pad_value": 2.0}, expect={"Out": f32(2, 2)}),
    Case("pad", {"X": floats(2, 3)}, {"paddings": [1, 1]}, refused="4 numbers"),
    *[Case("flip", {"X": floats(2, 3, 2, 4)}, {"axis": axis}, grad="X") for axis in ([0], [1], [-1, 2], [0, 1, 2, 3])],
    Case("flip", {"X": tensor(5, dtype="bool")}, {"axis": [0]}),
    Case("reverse", {"X": floats(3, 4)}, {"axis": [1]}, grad="X"),
    Case("flip", {"X": floats(3)}, {"axis": [1]}, refused="axis 1"),
]
