"""Comparisons within a tolerance, and tests of whole tensors."""

import numpy as np

from tests.ops.case import Case, f32, floats

x = floats(2, 3)
near = {"Input": f32(1, 1, np.nan, np.inf), "Other": f32(1.00001, 1.1, np.nan, np.inf)}
CASES = [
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
