"""Activations, functions of one tensor, scale, clip and cast."""

import numpy as np

from tests.ops.case import DTYPE, Case, Lod, Rows, distinct, f32, floats, i32, i64, ints, tensor

REALS = ("float32", "float64")
ANY, POSITIVE, UNIT = (-7.0, 7.0), (0.1, 6.0), (-0.95, 0.95)
DOMAINS = {
    ANY: "abs square sin cos atan sinh cosh asinh erf exp expm1 sigmoid relu relu6 silu swish logsigmoid softsign "
    "tanh_shrink leaky_relu hard_sigmoid hard_swish gelu elu celu selu softplus soft_relu mish softshrink hard_shrink "
    "brelu thresholded_relu floor ceil round trunc",
    POSITIVE: "log log2 log10 log1p sqrt rsqrt reciprocal lgamma",
    UNIT: "tan asin acos atanh erfinv",
    (-2.0, 2.0): "tanh stanh",
    (1.1, 6.0): "acosh",
    (0.05, 0.95): "logit",
}
CONFIGURED = [
    ("leaky_relu", {"alpha": 1.5}),
    ("hard_sigmoid", {"slope": 0.166, "offset": 0.4}),
    ("gelu", {"approximate": True}),
    ("elu", {"alpha": -0.5}),
    ("celu", {"alpha": 2.0}),
    ("selu", {"scale": 1.5, "alpha": 2.0}),
    ("softplus", {"beta": 2.0, "threshold": 5.0}),
    ("soft_relu", {"threshold": 9.0}),
    ("softshrink", {"lambda": 2.0}),
    ("hard_shrink", {"threshold": 2.0}),
    ("stanh", {"scale_a": 0.3, "scale_b": 2.0}),
    ("brelu", {"t_min": -1.0, "t_max": 2.0}),
    ("thresholded_relu", {"threshold": -2.0}),
    ("clip", {"min": -1.5, "max": 2.0}),
    ("scale", {"scale": 1.5, "bias": -2.0}),
    ("scale", {"scale": 1.5, "bias": -2.0, "bias_after_scale": False}),
]

CASES = [
    Case(op, {"X": floats(3, 7, low=low, high=high, dtype=dtype)}, grad="X", tolerance=tolerance)
    for (low, high), ops in DOMAINS.items()
    for op in ops.split()
    for dtype, tolerance in zip(REALS, (None, 1e-6), strict=True)  # Paddle keeps some constants as float32
]
CASES += [
    Case(op, {"X": floats(1, 3, 2, 3, low=-7, high=7, dtype=dtype)}, attrs, grad="X")
    for op, attrs in CONFIGURED
    for dtype in REALS
]
CASES += [
    Case("pow", {"X": floats(19, low=0.2, high=3)}, {"factor": factor}, grad="X")
    for factor in (2.0, 3.0, 0.5, 1.0, -1.0, 0.0, -1.7)
]

x = floats(19, low=-7, high=7)
special = f32(np.nan, np.inf, -np.inf, 0, 100, -100)
CASES += [
    Case("pow", {"X": x, "FactorTensor": f32(4)}, grad="X"),
    Case("pow", {"X": i64(-3, 0, 2, 1000)}, {"factor": 3.0}),
    Case("sign", {"X": f32(-2, 0, 3)}),
    Case("sign", {"X": f32(-2, 3)}, expect={"Out": f32(-1, 1)}, grad="X"),
    Case("gammaln", {"X": f32(0.5, 3, 9)}, recorded_as="lgamma", grad="X"),
    Case("digamma", {"X": f32(-2.3, 0.1, 1, 7, 40)}, grad="X"),
    Case("logit", {"X": f32(0, 0.05, 0.5, 1)}, {"eps": 0.1}),
    Case("leaky_relu", {"X": f32(0)}, grad="X", numeric_grad=False, name="kink"),
    Case("hard_shrink", {"X": f32(-0.5, 0.25, 0.5, 1)}),
    Case("hard_shrink", {"X": f32(-0.5, 0.25, 0.5)}, {"keep_threshold": True}, expect={"Out": f32(-0.5, 0, 0.5)}),
    Case("round", {"X": f32(0.5, 1.5, 2.5, -0.5, 1e10)}),
    Case("round", {"X": f32(0.5, 1.5, 2.5)}, {"half_to_even": True}, expect={"Out": f32(0, 2, 2)}),
    Case("round", {"X": f32(1.26, -0.04)}, {"decimals": 1}, expect={"Out": f32(1.3, 0)}),
    Case("rint", {"X": f32(0.5, 1.5, -2.7)}, expect={"Out": f32(0, 2, -3)}),
    Case("rint", {"X": f32(0.2, -2.7)}, expect={"Out": f32(0, -3)}, grad="X"),
    Case("floor", {"X": f32(-0.0, -1e-9, 2.0, 8388607.5, -8388607.5, 3e9, -3e9)}),
    Case("relu", {"X": Lod(floats(4, 2), [[0, 1, 4]])}),
    Case("relu", {"X": floats()}, grad="X"),
    Case("relu", {"X": floats(0, 3)}),
    Case("relu6", {"X": x}, {"threshold": 2.0}, expect={"Out": np.clip(x, 0, 2)}),
    Case("swish", {"X": x}, {"beta": 2.0}, expect={"Out": x / (1 + np.exp(-2 * x))}, grad="X"),
    Case("mish", {"X": x}, {"threshold": 2.0}),
    Case(
        "hard_swish",
        {"X": x},
        {"threshold": 4.0, "scale": 5.0, "offset": 2.0},
        expect={"Out": x * np.clip(x + 2, 0, 4) / 5},
        grad="X",
    ),
    Case("relu", {"X": special}, expect={"Out": f32(np.nan, np.inf, 0, 0, 100, 0)}),
    Case("sigmoid", {"X": special}, expect={"Out": f32(np.nan, 1, 0, 0.5, 1, 0)}),
    Case("tanh", {"X": special}, expect={"Out": f32(np.nan, 1, -1, 0, 1, -1)}),
    Case("softplus", {"X": special}, expect={"Out": f32(np.nan, np.inf, 0, np.log(2), 100, 0)}),
    *(Case(op, {"X": special}) for op in ("isnan_v2", "isinf_v2", "isfinite_v2")),
    *(Case(op, {"X": i32(-3, 0, 4)}) for op in ("isnan_v2", "isfinite_v2", "abs", "square", "exp", "bitwise_not")),
    *(Case("logical_not", {"X": tensor(9, dtype=dtype)}) for dtype in ("bool", "int32", "float32")),
    *(Case("bitwise_not", {"X": tensor(9, dtype=dtype)}) for dtype in ("bool", "uint8", "int64")),
    Case("clip", {"X": x, "Min": f32(-1), "Max": f32(0.5)}, {"min": 0.0, "max": 0.0}, grad="X"),
    Case("clip", {"X": ints(9, low=-9)}, {"min": -2.0, "max": 3.0}),
    Case("clip", {"X": i32(-9, 9)}, {"min": 0.0, "max": 3e38}, expect={"Out": i32(0, 9)}),
    Case("clip", {"X": f32(-np.inf, 0, np.inf)}, {"min": -np.inf, "max": 1.0}),
    Case("clip", {"X": x}, {"min": 1.0, "max": 0.0}, refused="above max"),
    Case("scale", {"X": x, "ScaleTensor": f32(3)}, {"bias": 1.0}, grad="X"),
    *(Case("scale", {"X": ints(5, dtype=d)}, {"scale": 2.5, "bias": 1.5}) for d in ("int32", "int64", "uint8")),
    Case("scale", {"X": i64(2**60 + 1)}, {"scale": 1.0, "bias": 1.0}),
    Case("scale", {"X": Rows([4, 1], 6, f32(1, 2))}, {"scale": 2.0}, expect={"Out": Rows([4, 1], 6, f32(2, 4))}),
    *(Case("increment", {"X": tensor(1, dtype=d)}, {"step": 2.0}) for d in (*REALS, "int32", "int64")),
    Case("increment", {"X": i64(2**60)}, inplace={"Out": "X"}),
    Case("gelu", {"X": i32(1)}, refused="int32"),
]


def cast(x, dtype, **options):
    return Case("cast", {"X": x}, {"in_dtype": DTYPE[x.dtype.name], "out_dtype": DTYPE[dtype]}, **options)


CASTABLE = ("bool", "uint8", "int8", "int16", "int32", "int64", "float16", "float32", "float64")
CASES += [cast(floats(1, 2, 2, 2, low=0, high=90).round(1).astype(a), b) for a in CASTABLE for b in CASTABLE]
halves = f32(1e-8, 6e-8, 1e-5, 0.1, 2049, 2051, 65504, 65520, -np.inf, np.nan)
CASES += [
    cast(f32(-1.9, -0.0, 0.5, 1.9), "int32"),
    cast(f32(-0.0, 0.5, np.nan), "bool"),
    cast(f32(np.nan, 1e30, -1e30), "int64"),
    cast(i64(2**40 + 300, -1), "uint8"),
    cast(
        halves,
        "float16",
        expect={"Out": np.array([0, 6e-8, 1e-5, 0.1, 2048, 2052, 65504, np.inf, -np.inf, np.nan], "f2")},
    ),
    cast(f32(1, -2.5, 1.00390625), "uint16", expect={"Out": np.array([0x3F80, 0xC020, 0x3F80], "uint16")}),
    cast(distinct(5), "float64", grad="X", numeric_grad=False),
    cast(distinct(5, dtype="float64"), "float64", grad="X"),
    Case("cast", {"X": x}, {"out_dtype": DTYPE["float64"]}, grad="X", expect={"Out": x.astype("float64")}),
    Case("transfer_dtype", {"X": x}, {"in_dtype": DTYPE["float32"], "out_dtype": DTYPE["float64"]}),
    Case("cast", {"X": x}, {"out_dtype": 7}, refused="cannot cast"),
]
