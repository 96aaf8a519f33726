"""Diagonals and triangles."""

import numpy as np

from tests.ops.case import Case, floats, i32, tensor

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
        Case("fill_diagonal", {"X": floats(*shape)}, {"value": 2.0, "offset": offset, "wrap": wrap}, grad="X")
        for shape, offset, wrap in [((3, 4), 1, False), ((7, 3), 0, True), ((7, 3), -1, False), ((2, 2, 2), 0, True)]
    ],
    Case("fill_diagonal_tensor", {"X": floats(3, 2, 4), "Y": floats(2, 3)}, {"offset": 1, "dim2": 2}, grad="X"),
    Case("fill_diagonal_tensor", {"X": floats(4, 3), "Y": floats(3)}, grad="X Y", paddle_grad=False),
    Case("diag", {"Diagonal": i32(1, 2)}, expect={"Out": i32([1, 0], [0, 2])}),
    Case("diag_embed", {"Input": floats(2, 3)}),
    Case("diag_embed", {"Input": floats(2, 3)}, {"offset": -1, "dim1": 2, "dim2": 0}, grad="Input", paddle_grad=False),
]
