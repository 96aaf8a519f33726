"""Shifts, running products, interpolation and comparisons within a tolerance."""

import numpy as np

from tests.ops.case import Case, complexes, f32, floats, i32, ints


def shift(way, x, y, expected, **attrs):
    return Case(f"bitwise_{way}_shift", {"X": x, "Y": y}, attrs, expect={"Out": expected})


x = floats(2, 3)
near = {"Input": f32(1, 1, np.nan, np.inf), "Other": f32(1.00001, 1.1, np.nan, np.inf)}
CASES = [
    shift("left", i32(3, 5), i32(2, 1), i32(12, 10)),
    shift("left", i32(3, -1, 1, 1), i32(2, 4, 32, -1), i32(12, -16, 0, 0)),
    shift("right", i32(12, 5), i32(2, 1), i32(3, 2)),
    shift("right", i32(-16, -1, 5, -5, -5), i32(2, 40, 31, 31, -1), i32(-4, -1, 0, -1, -1)),
    shift("right", i32(-1), i32(28), i32(15), is_arithmetic=False),
    Case("nextafter", {"x": f32(0, 1), "y": f32(1, -1)}, {}, "out", tolerance=1e-12),
    Case("lerp", {"X": x, "Y": floats(3), "Weight": floats(1)}, grad="X Y"),
    Case("cumprod", {"X": floats(2, 5, 2)}, {"dim": 1}, grad="X"),
    Case("cumprod", {"X": complexes(6, 2)}, {"dim": 0}, grad="X", paddle_grad=False),
    Case("cumprod", {"X": f32(2, 0, 3, 0, 5)}, {"dim": 0}, grad="X", name="zeros"),
    Case("cumprod", {"X": floats()}, {"dim": 0}, grad="X"),
    Case("cumprod", {"X": ints(2, 3, dtype="int32")}, {"dim": -1}),
    Case(
        "cumprod",
        {"X": f32(2, 3, 4)},
        {"dim": 0, "exclusive": True, "reverse": True},
        expect={"Out": f32(12, 4, 1)},
        grad="X",
    ),
    Case("logcumsumexp", {"X": x * 100}, {"axis": 1, "reverse": True}, grad="X"),
    Case("logcumsumexp", {"X": x}, {"flatten": True}, grad="X"),
    Case("logcumsumexp", {"X": x}, {"axis": 1, "exclusive": True}, grad="X", numeric_grad=False),
    Case("isclose", near, {"rtol": "1e-4"}),
    Case("isclose", near, {"atol": "0.5", "equal_nan": True}),
    Case("isclose", {"Input": np.complex64([1j, 1j]), "Other": np.complex64([1j, 1.1j])}),
    Case("isclose", near, {"atol": "many"}, refused="not a number"),
    Case("allclose", near | {"Atol": np.array([0.5])}, {"equal_nan": True}),
    Case("allclose", near),
    *(Case("equal_all", {"X": x, "Y": y}) for y in (x, x + 1, x.T)),
    Case("check_numerics", {"tensor": f32(0, -2, 5, 0)}, {}, "stats values"),
    Case("check_numerics", {"tensor": f32(1, np.inf)}, {"check_nan_inf_level": 1}, "stats values"),
    Case("check_numerics", {"tensor": f32(1, np.nan)}, {}, "stats values", refused="holds 1 NaNs"),
    Case("isnan", {"X": f32(1, np.nan)}),
    Case("isinf", {"X": f32(1, 2)}),
    Case("isfinite", {"X": f32(1, np.inf)}, expect={"Out": np.array([False])}),
]
