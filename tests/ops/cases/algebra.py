"""Einsum, small products, matrix functions and comparisons of whole tensors."""

import numpy as np

from tests.ops.case import Case, f32, floats, i32, ints


def einsum(equation, *shapes, **options):
    outputs = f"Out ~InnerCache*{len(shapes)} ~XShape*{len(shapes)}"
    operands = {"Operands": [floats(*shape) for shape in shapes]}
    # Paddle's gradient op reads only its forward kernel's private caches.
    return Case("einsum", operands, {"equation": equation}, outputs, paddle_grad=False, **options)


CASES = [
    einsum("ij,jk->ik", (2, 3), (3, 4), grad="Operands"),
    einsum("bhqd,bhkd->bhqk", (2, 2, 3, 4), (2, 2, 5, 4), grad="Operands"),
    einsum("...ij,...j->...i", (2, 3, 4), (2, 4), grad="Operands"),
    einsum("ij,k->i", (2, 3), (4,), grad="Operands"),
    einsum("ii->i", (3, 3), grad="Operands"),
    einsum("ijk->kj", (2, 3, 4), grad="Operands"),
    einsum("ij,jk->ik", (2, 3), (4, 4), refused="do not broadcast"),
    einsum("ij->iz", (2, 3), refused="distinct axes"),
    einsum("ijk->i", (2, 3), refused="does not fit"),
]

x, square = floats(2, 3), floats(2, 3, 3) + 3 * np.eye(3, dtype="float32")
near = {"Input": f32(1, 1, np.nan, np.inf), "Other": f32(1.00001, 1.1, np.nan, np.inf)}
CASES += [
    Case("bilinear_tensor_product", {"X": x, "Y": floats(2, 4), "Weight": floats(5, 3, 4), "Bias": floats(1, 5)}),
    Case("kron", {"X": x, "Y": floats(2, 1, 2)}),
    Case("cross", {"X": x, "Y": floats(2, 3)}),
    Case("cross", {"X": ints(3, 3), "Y": ints(3, 3)}, {"dim": -1}),
    Case("trace", {"Input": floats(2, 3, 4)}, {"offset": 1, "axis1": 2, "axis2": 1}),
    Case("trace", {"Input": ints(3, 3, dtype="int32")}),
    Case("multi_dot", {"X": [x, floats(3, 4), floats(4)]}),
    Case("inverse", {"Input": square}, {}, "Output"),
    Case("inverse", {"Input": np.zeros((2, 2), "float32")}, {}, "Output", refused="singular"),
    Case("matrix_power", {"X": square}, {"n": -2}),
    *(Case("cholesky", {"X": square @ square.swapaxes(1, 2)}, {"upper": upper}) for upper in (False, True)),
    Case("determinant", {"Input": square}),
    Case("slogdeterminant", {"Input": -square}),
    Case("solve", {"X": square, "Y": floats(2, 3, 2)}),
    Case("solve", {"X": square[0], "Y": floats(3)}),
    Case("bitwise_left_shift", {"X": i32(3, -1, 1, 1), "Y": i32(2, 4, 32, -1)}, expect={"Out": i32(12, -16, 0, 0)}),
    Case("bitwise_right_shift", {"X": i32(12, -16, -1), "Y": i32(2, 2, 40)}, expect={"Out": i32(3, -4, -1)}),
    Case("bitwise_right_shift", {"X": i32(-1), "Y": i32(28)}, {"is_arithmetic": False}, expect={"Out": i32(15)}),
    Case("nextafter", {"x": f32(0, 1), "y": f32(1, -1)}, {}, "out", tolerance=1e-12),
    Case("triangular_solve", {"X": square, "Y": floats(2, 3, 2)}),
    Case(
        "triangular_solve",
        {"X": square, "Y": floats(2, 3, 1)},
        {"upper": False, "transpose": True, "unitriangular": True},
    ),
    Case("i0", {"x": f32(-3, 0, 0.5, 12)}, {}, "out"),
    Case("lerp", {"X": x, "Y": floats(3), "Weight": floats(1)}, grad="X Y"),
    Case("cumprod", {"X": floats(2, 3, 2)}, {"dim": 1}),
    Case("cumprod", {"X": ints(2, 3, dtype="int32")}, {"dim": -1}),
    Case("cumprod", {"X": f32(2, 3, 4)}, {"dim": 0, "exclusive": True, "reverse": True}, expect={"Out": f32(12, 4, 1)}),
    Case("logcumsumexp", {"X": x * 100}, {"axis": 1, "reverse": True}),
    Case("logcumsumexp", {"X": x}, {"flatten": True}),
    Case("isclose", near, {"rtol": "1e-4"}),
    Case("isclose", near, {"atol": "0.5", "equal_nan": True}),
    Case("isclose", near, {"atol": "many"}, refused="not a number"),
    Case("allclose", near | {"Atol": np.array([0.5])}, {"equal_nan": True}),
    Case("allclose", near),
    *(Case("equal_all", {"X": x, "Y": y}) for y in (x, x + 1, x.T)),
    Case("isnan", {"X": f32(1, np.nan)}),
    Case("isinf", {"X": f32(1, 2)}),
    Case("isfinite", {"X": f32(1, np.inf)}, expect={"Out": np.array([False])}),
]
