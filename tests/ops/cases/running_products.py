"""Running products and log-sum-exps."""

from tests.ops.case import Case, complexes, f32, floats, ints

x = floats(2, 3)
CASES = [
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
]
