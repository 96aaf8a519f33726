"""Complex numbers in the maths ops. Where only Paddle 3 takes them, NumPy gives the result."""

import numpy as np

from tests.ops.case import DTYPE, Case, complexes, f32, floats, i32


def c64(*values):
    return np.array(values, "complex64")


z, w, x = complexes(2, 3, low=-1.4, high=1.4), complexes(3), floats(3)
pair = {"X": z, "Y": w}

CASES = [
    *(Case(op, {"X": z}, grad="X") for op in ("real", "imag", "conj", "angle", "as_real", "abs")),
    Case("angle", {"X": f32(-1, -0.0, 0, 2)}),
    Case("angle", {"X": f32(-1, 2)}, grad="X"),
    Case("abs", {"X": c64(0, 3e30 + 4e30j)}, expect={"Out": f32(0, 5e30)}),
    Case("conj", {"X": i32(1, -2)}),
    Case("complex", {"X": floats(2, 1), "Y": x}, grad="X Y"),
    Case("complex", {"X": f32(1, np.inf), "Y": f32(np.inf, 1)}),
    Case("as_complex", {"X": floats(3, 2)}, grad="X"),
    Case("as_complex", {"X": floats(2, 3)}, refused="X must have shape"),
    Case("real", {"X": x}, refused="float32"),
]

ANALYTIC = "sin cos tan asin acos atan sinh cosh tanh asinh atanh exp expm1 sigmoid silu logsigmoid softplus stanh"
CASES += [Case(op, {"X": z}, grad="X") for op in [*ANALYTIC.split(), "hard_swish"]]
CASES += [Case(op, {"X": z}, grad="X", paddle_grad=False) for op in ("acosh", "softsign")]
CASES += [
    Case(op, {"X": z}, expect={"Out": getattr(np, op)(z)}, grad="X")
    for op in ("log", "log2", "log10", "log1p", "sqrt", "square", "reciprocal")
]
CASES += [
    Case("hard_swish", {"X": c64(4 + 1j, -4 + 1j)}, grad="X"),
    Case("softplus", {"X": c64(30 + 1j, 1 + 4j, -1 + 4j)}),
    Case("scale", {"X": z}, {"scale": 1.5, "bias": -2.0}, grad="X"),
    *(Case("pow", {"X": z}, {"factor": p}, expect={"Out": z**p}, grad="X") for p in (0.0, 3.0, -2.0, 0.5)),
    Case("sign", {"X": c64(3 - 4j, 0)}, expect={"Out": c64(0.6 - 0.8j, 0)}),
    Case("round", {"X": c64(1.5 + 2.5j)}, {"half_to_even": True}, expect={"Out": c64(2 + 2j)}),
    Case("logical_not", {"X": c64(0, 1j, 1)}),
    *(Case(f"logical_{word}", {"X": c64(0, 1j, 1, 0), "Y": c64(0, 0, 2j, 1)}) for word in ("and", "or", "xor")),
]

odd = c64(1, complex(1, np.inf), complex(1, np.nan))
left, right = c64(1 + 1j, 1 + 2j, 2, 3j), c64(1 + 2j, 1 + 1j, 1 + 5j, 3j)
CASES += [Case(f"{op}_v2", {"X": odd}, expect={"Out": getattr(np, op)(odd)}) for op in ("isnan", "isinf", "isfinite")]
CASES += [
    Case(op, {"X": left, "Y": right}, expect={"Out": getattr(np, op.removesuffix("_than"))(left, right)})
    for op in ("equal", "not_equal", "less_than", "less_equal", "greater_than", "greater_equal")
]

large = complexes(40, 9, dtype="complex128")  # several tiles, and more than fits the buffer for a repeated scalar
CASES += [
    *(Case(f"elementwise_{name}", pair, grad="X Y") for name in ("add", "sub", "mul", "div")),
    *(Case("elementwise_mul", {"X": large, "Y": y}, expect={"Out": large * y}) for y in (large[:, :1], large[0, 0])),
    Case("elementwise_sub", {"X": z, "Y": x}, expect={"Out": z - x}, grad="X Y", name="real-y"),
    Case("elementwise_div", {"X": x, "Y": z}, expect={"Out": x / z}, grad="X Y", name="real-x"),
    Case("elementwise_mul", {"X": w, "Y": x.astype("f8")}, expect={"Out": w * x.astype("f8")}),
    Case("elementwise_pow", pair, expect={"Out": z**w}, grad="X Y"),
    Case("elementwise_pow", {"X": c64(0, 0, 1j), "Y": c64(0, 0.5, 2)}, expect={"Out": c64(1, 0, -1)}),
    Case("elementwise_mod", {"X": c64(7 + 5j, -7 + 5j), "Y": c64(2 + 1j, 3)}, expect={"Out": c64(-1j, -1 - 1j)}),
    Case("elementwise_max", {"X": x, "Y": w}, refused="float32 but Y is complex64"),
    Case("elementwise_add", {"X": w, "Y": i32(1)}, refused="complex64 but Y is int32"),
    Case("sum", {"X": [w, w, -w]}, expect={"Out": w}, grad="X"),
]

cube = complexes(2, 3, 4)
CASES += [
    *(Case(op, {"X": cube}, {"dim": [0, 2]}, grad="X") for op in ("reduce_sum", "reduce_mean")),
    Case("mean", {"X": cube}, grad="X"),
    Case("reduce_prod", {"X": cube}, {"dim": [0, 2]}, expect={"Out": cube.prod((0, 2))}, grad="X"),
    Case("reduce_all", {"X": c64(1j, 2)}, expect={"Out": np.array(True)}),
    Case("reduce_any", {"X": c64(0, 1j)}, expect={"Out": np.array(True)}),
    Case("reduce_max", {"X": w}, refused="complex64"),
    Case("frobenius_norm", {"X": c64(3j, 4)}, expect={"Out": np.array(5, "complex64")}, grad="X"),
]


def cast(source, dtype, **options):
    return Case("cast", {"X": source}, {"in_dtype": DTYPE[source.dtype.name], "out_dtype": DTYPE[dtype]}, **options)


CASES += [
    *(cast(z * 9, dtype) for dtype in ("complex128", "float32", "float64", "int32")),
    *(cast(source, "complex64") for source in (x, i32(1, -2), np.array([True, False]), large[0])),
    cast(c64(0, 1j, 1), "bool"),
    cast(large, "float64", expect={"Out": large.real}, grad="X"),
]
