"""Elementwise arithmetic, comparisons and matrix products."""

from paddle_core.core.vartype import VarType
from paddle_core.formats.pir.builder import COMPLEX_TYPES, FLOAT32_MAX, FLOAT_TYPES, Builder, Variable, constant_of
from paddle_core.formats.pir.records import (
    BOOL,
    DOUBLE,
    FLOAT,
    INT,
    SCALAR,
    STR,
    XY,
    Call,
    Mutable,
    Names,
    Results,
    Twin,
    adapts,
    rule,
    twin,
)
from paddle_core.formats.pir.twins import emit_twin

_OF_FLOATS = """acos acosh asin asinh atan atanh cos cosh digamma erf erfinv exp expm1 lgamma log log10 log1p log2
logsigmoid reciprocal rsqrt sigmoid silu sin sinh softsign sqrt tan tanh"""
_UNARY = "abs angle as_complex as_real bitwise_not conj imag logical_not real sign square"
_BINARY = """bitwise_and bitwise_or bitwise_xor bmm complex dot equal equal_all greater_equal greater_than less_equal
less_than logical_and logical_or logical_xor not_equal"""
_PROMOTING = {
    "add": "add",
    "subtract": "sub",
    "multiply": "mul",
    "divide": "div",
    "floor_divide": "floordiv",
    "maximum": "max",
    "minimum": "min",
    "remainder": "mod",
    "elementwise_pow": "pow",
}
_TOLERANCES = ("Input", "Other", Mutable("rtol", "text", "Rtol"), Mutable("atol", "text", "Atol"))

for _name in _UNARY.split():
    twin(_name)
for _name in _BINARY.split():
    twin(_name, XY)
for _name in ("fmax", "fmin", "heaviside"):
    twin(Names(_name, f"elementwise_{_name}"), XY)
for _name in ("isfinite", "isinf", "isnan"):
    twin(Names(_name, f"{_name}_v2"))
for _name in ("i0", "i0e", "i1", "i1e"):
    twin(_name, ("x",), ("out",))
for _name in ("bitwise_left_shift", "bitwise_right_shift"):
    twin(_name, XY, is_arithmetic=BOOL)

twin(Names("add_n", "sum"))
twin("addmm", ("Input", "X", "Y"), alpha=FLOAT.to("Alpha"), beta=FLOAT.to("Beta"))
twin("allclose", _TOLERANCES, equal_nan=BOOL)
twin("atan2", ("X1", "X2"))
twin("clip_by_norm", max_norm=FLOAT)
twin("copysign", XY)
twin("einsum", ("Operands",), ("Out", "InnerCache", "XShape"), equation=STR)
twin("gammaincc", ("x", "y"), ("out",))
twin("increment", value=FLOAT.to("step"))
twin("isclose", _TOLERANCES, equal_nan=BOOL)
twin(
    Names("legacy_matmul", "matmul"),
    XY,
    transpose_x=BOOL.to("transpose_X"),
    transpose_y=BOOL.to("transpose_Y"),
    alpha=FLOAT,
)
twin("lerp", ("X", "Y", "Weight"))
twin("logit", eps=DOUBLE)
twin(Names("matmul", "matmul_v2"), XY, transpose_x=BOOL.to("trans_x"), transpose_y=BOOL.to("trans_y"))
twin(Names("matmul_with_flatten", "mul"), XY, x_num_col_dims=INT, y_num_col_dims=INT)
twin("mv", ("X", "Vec"))
twin("nextafter", ("x", "y"), ("out",))
twin("polygamma", ("x",), ("out",), n=INT)
twin("pow", y=SCALAR.to("factor"))
twin("stanh", scale_a=FLOAT, scale_b=FLOAT)
twin("trunc_divide", XY)
twin("where", ("Condition", "X", "Y"))


@adapts(
    *(twin(name) for name in _OF_FLOATS.split()),
    *(twin(Names(name, f"elementwise_{kind}", implied={"axis": -1}), XY) for name, kind in _PROMOTING.items()),
    twin(Names("gammaln", "lgamma", is_synonym=True)),
)
def _promote(builder: Builder, call: Call, record: Twin) -> Results:
    """Paddle 3's kernels take their operands to the result's dtype: the sine or the quotient of integers is a float."""
    dtype = call.like.dtype
    if any(operand.dtype != dtype for operand in call.operands):
        call = call._replace(operands=[builder.cast(operand, dtype) for operand in call.operands])
    return emit_twin(builder, call, record)


@adapts(
    twin("ceil"),
    twin("floor"),
    twin("trunc"),
    twin("round", decimals=INT),
    twin(Names("rint", "round", implied={"half_to_even": True})),
)
def _round(builder: Builder, call: Call, record: Twin) -> Results:
    """Paddle 3 also takes integers, and leaves them as they are."""
    x: Variable = call.operands[0]
    if x.dtype in FLOAT_TYPES or x.dtype in COMPLEX_TYPES:
        return emit_twin(builder, call, record)
    return builder.cast(x, call.like.dtype)


@adapts(twin("clip", ("X", Mutable("min", "real", "Min"), Mutable("max", "real", "Max"))))
def _clip(builder: Builder, call: Call, record: Twin) -> Results:
    x, *bounds = call.operands
    if x.dtype == VarType.FP32 and constant_of(bounds) is not None:
        return emit_twin(builder, call, record)
    # Paddle 2 keeps the attributes as float32, which is too narrow for other dtypes.
    least, most = (builder.filled(b.constant[0], x.dtype) if b.constant else builder.cast(b, x.dtype) for b in bounds)
    return emit_twin(builder, call._replace(operands=[x, least, most]), record, min=-FLOAT32_MAX, max=FLOAT32_MAX)


@rule("baddbmm", "input", "x", "y", alpha=FLOAT, beta=FLOAT)
def _baddbmm(builder: Builder, call: Call) -> Variable:
    addend, x, y = call.operands
    product = builder.call("bmm", {"X": x, "Y": y}, call.like)
    return builder.binary("add", builder.scale(product, call.attrs["alpha"]), builder.scale(addend, call.attrs["beta"]))


@adapts(twin("scale", ("X", Mutable("scale", "real", "ScaleTensor")), bias=SCALAR, bias_after_scale=BOOL))
def _scale(builder: Builder, call: Call, record: Twin) -> Results:
    """Paddle converts both numbers to the dtype of `x`, so for booleans 0.1 is true."""
    x, factor = call.operands
    if x.dtype == VarType.BOOL:
        known = constant_of(factor)
        factor = builder.integers([int(any(known))]) if known else builder.cast(factor, VarType.BOOL)
        call = call._replace(operands=[x, factor], attrs={**call.attrs, "bias": bool(call.attrs.get("bias"))})
    return emit_twin(builder, call, record)
