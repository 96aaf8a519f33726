"""Functions of two tensors that broadcast, and sum."""

import numpy as np

from tests.ops.case import Case, Lod, Rows, TensorArray, bools, distinct, f32, floats, i32, i64, ints, tensor

COMPARISONS = ("equal", "not_equal", "less_than", "less_equal", "greater_than", "greater_equal")
SHAPES = [
    ((2, 3), (2, 3), -1),
    ((2, 3, 2, 5), (3,), 1),
    ((2, 3, 2, 5), (5,), -1),
    ((2, 3, 2, 5), (1,), -1),
    ((2, 3, 2, 5), (2, 3, 1, 1), -1),
    ((2, 3, 2, 5), (2, 1, 2, 5), -1),
    ((2, 3, 2, 5), (2, 3, 2, 5), -1),
    ((2, 3, 1, 1), (2, 3, 2, 5), -1),
    ((2, 3, 2, 5), (3, 2), 1),
    ((1, 3, 2, 5), (3, 2, 5), -1),
    ((3,), (2, 3, 4), 1),
    ((2, 1, 4), (3, 1), -1),
    ((), (4,), -1),
    ((), (), -1),
]


def positive(*shape, dtype="float32"):
    return floats(*shape, low=0.5, high=3, dtype=dtype)


CASES = [
    Case(op, {"X": positive(*x), "Y": positive(*y)}, {"axis": axis}, grad="X Y")
    for op in ("elementwise_sub", "elementwise_mul")
    for x, y, axis in SHAPES
]
CASES += [
    Case(f"elementwise_{name}", {"X": positive(2, 3, 4, dtype=dtype), "Y": positive(*y, dtype=dtype)}, grad="X Y")
    for name in ("add", "sub", "mul", "div", "pow", "max", "min", "fmax", "fmin")
    for dtype, y in (("float32", (3, 1)), ("float32", (2, 3, 4)), ("float64", (4,)))
]
CASES += [
    Case(f"elementwise_{name}", {"X": distinct(3, 4, dtype=dtype), "Y": np.array([-3, 2, 5, -1], dtype)})
    for name in ("add", "sub", "mul", "div", "max", "min", "fmax", "fmin", "mod", "floordiv", "heaviside")
    for dtype in ("int32", "int64")
]
CASES += [
    Case(op, {"X": ints(3, 4, high=3).astype(dtype), "Y": ints(4, high=3).astype(dtype)})
    for op in (*COMPARISONS, "logical_and", "logical_or", "logical_xor")
    for dtype in ("bool", "int32", "int64", "float32")
]
CASES += [
    Case(f"bitwise_{word}", {"X": tensor(2, 4, dtype=dtype), "Y": tensor(4, dtype=dtype)})
    for word in ("and", "or", "xor")
    for dtype in ("bool", "uint8", "int64")
]

a, b = floats(2, 3), floats(3, 1)
lowest = np.iinfo("int64").min
CASES += [
    Case("elementwise_add", {"X": Lod(floats(4, 2), [[0, 1, 4]]), "Y": floats(2)}),
    Case("elementwise_add", {"X": floats(0, 3), "Y": floats(3)}, expect={"Out": floats(0, 3)}),
    Case("elementwise_add", {"X": a, "Y": b}, {"axis": 1}, name="trailing-ones", expect={"Out": a + b.T}, grad="X Y"),
    Case("elementwise_add", {"X": a, "Y": b[:, 0].astype("f8")}, expect={"Out": a + b.T.astype("f8")}),
    Case("elementwise_add", {"X": a, "Y": floats(2)}, refused="do not broadcast"),
    Case("elementwise_add", {"X": a, "Y": floats(3)}, {"axis": 2}, refused="axis 2"),
    Case("elementwise_add", {"X": a, "Y": i32(1)}, refused="float32 but Y is int32"),
    Case("elementwise_mul", {"X": bools(5), "Y": bools(5)}),
    Case("elementwise_div", {"X": i32(1, 2), "Y": i32(1, 0)}, refused="division by zero"),
    Case("elementwise_mod", {"X": i64(1, 2), "Y": i64(0)}, refused="division by zero"),
    Case("elementwise_floordiv", {"X": i64(lowest), "Y": i64(-1)}, expect={"Out": i64(lowest)}),
    Case("elementwise_mod", {"X": i64(lowest), "Y": i64(-1)}, expect={"Out": i64(0)}),
    Case("elementwise_mod", {"X": distinct(3, 4) * 3, "Y": f32(-1.3, 0.7, 2.1, -5)}, grad="X Y", paddle_grad=False),
    Case("elementwise_floordiv", {"X": f32(7, -7, 1), "Y": f32(2, 2, 0.1)}, expect={"Out": f32(3, -4, 9)}),
    Case("trunc_divide", {"X": f32(7, -7), "Y": f32(2)}, expect={"Out": f32(3, -3)}),
    Case("elementwise_floordiv", {"X": f32(1, -1, -1, 1), "Y": f32(0, 0, np.inf, np.inf)}),
    Case("elementwise_floordiv", {"X": np.int8([-120, -128]), "Y": np.int8([100, 3])}),
    Case("copysign", {"X": f32(7, -7), "Y": f32(-0.0, 2)}, expect={"Out": f32(-7, 7)}),
    Case("copysign", {"X": f32(7, -7, 3), "Y": f32(-1, -2, 1)}, expect={"Out": f32(-7, -7, 3)}, grad="X Y"),
    Case("copysign", {"X": i32(1, -2, 3), "Y": i32(-1, 1, 0)}, expect={"Out": i32(-1, 2, 3)}),
    Case("elementwise_mul", {"X": a, "Y": b.T.astype("f8")}, expect={"Out": a * b.T.astype("f8")}, name="mixed"),
    Case("elementwise_pow", {"X": i64(-3, 0, 2, 7), "Y": i64(3, 0, 40, 1)}),
    Case("elementwise_fmax", {"X": f32(np.nan, 1), "Y": f32(2, np.nan)}),
    Case("elementwise_max", {"X": f32(np.nan, 1), "Y": f32(2, np.nan)}, expect={"Out": f32(np.nan, np.nan)}),
    Case("elementwise_heaviside", {"X": f32(-1, 0, 2), "Y": f32(0.5)}, grad="Y"),
    Case("atan2", {"X1": floats(2, 3), "X2": floats(2, 3)}, grad="X1 X2"),
    Case("atan2", {"X1": i32(1, -2), "X2": i32(3, -4)}),
    Case("grad_add", {"X": a, "Y": floats(3)}),
    Case("grad_add", {"X": f32(1, 2), "Y": f32(3)}, expect={"Out": f32(4, 5)}, grad="X Y"),
    Case("minus", {"X": a, "Y": floats(2, 3)}, grad="X Y"),
    Case("less_than", {"X": i64(2**60), "Y": i64(2**60 + 1)}),
    Case("less_than", {"X": i32(1, 5), "Y": i64(2**40)}, expect={"Out": np.array([True, True])}),
    Case("equal", {"X": f32(np.nan, 1), "Y": f32(np.nan, 1)}),
    Case("greater_than", {"X": floats(2, 3, 2, 2), "Y": floats(2, 3, 2, 2)}),
    *(
        Case("prelu", {"X": distinct(2, 3, 2, 4), "Alpha": floats(*alpha)}, attrs, grad="X Alpha")
        for alpha, attrs in [
            ((1,), {"mode": "all"}),
            ((3,), {"mode": "channel"}),
            ((1, 3, 1, 1), {"mode": "channel"}),
            ((4,), {"mode": "channel", "data_format": "NHWC"}),
            ((1, 3, 2, 4), {"mode": "element"}),
        ]
    ),
    Case("prelu", {"X": floats(2, 3), "Alpha": floats(2)}, {"mode": "channel"}, refused="Alpha has 2 elements"),
    *(
        Case(
            "affine_channel",
            {"X": floats(2, 3, 2, 4), "Scale": floats(channels), "Bias": floats(channels)},
            {"data_layout": layout},
            grad="X Scale Bias",
        )
        for channels, layout in ((3, "NCHW"), (4, "NHWC"))
    ),
]

first, second = Rows([4, 1, 4], 6, floats(3, 2)), Rows([0, 1], 6, floats(2, 2))
CASES += [
    *(Case("sum", {"X": [floats(1, 2, 3, 2) for _ in range(count)]}, grad="X") for count in (1, 2, 4)),
    Case("sum", {"X": [ints(3), ints(3), ints(3)]}),
    Case("sum", {"X": [floats(0), a, floats(2, 3)]}, name="empty-term", unknown_dims=False),
    Case("sum", {"X": [first, second]}),
    Case("sum", {"X": [first, floats(6, 2), second]}),
    Case(
        "sum",
        {"X": [TensorArray([a]), TensorArray([a, b]), TensorArray([])]},
        expect={"Out": TensorArray([a + a, b])},
    ),
    Case("sum", {"X": [a, floats(3, 2)]}, refused="differ in dim 0"),
    Case("sum", {"X": [first, floats(5, 2)]}, refused="height"),
    Case("sum", {"X": [a, TensorArray([a])]}, refused="tensor array"),
]


def shift(way, x, y, expected, **attrs):
    return Case(f"bitwise_{way}_shift", {"X": x, "Y": y}, attrs, expect={"Out": expected})


CASES += [
    shift("left", i32(3, 5), i32(2, 1), i32(12, 10)),
    shift("left", i32(3, -1, 1, 1), i32(2, 4, 32, -1), i32(12, -16, 0, 0)),
    shift("right", i32(12, 5), i32(2, 1), i32(3, 2)),
    shift("right", i32(-16, -1, 5, -5, -5), i32(2, 40, 31, 31, -1), i32(-4, -1, 0, -1, -1)),
    shift("right", i32(-1), i32(28), i32(15), is_arithmetic=False),
    Case("nextafter", {"x": f32(0, 1), "y": f32(1, -1)}, {}, "out", tolerance=1e-12),
    Case("lerp", {"X": a, "Y": floats(3), "Weight": floats(1)}, grad="X Y"),
]
