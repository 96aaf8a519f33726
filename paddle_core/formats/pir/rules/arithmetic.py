"""Arithmetic that Paddle 2 lacks or does differently."""

from functools import partial

from paddle_core.core.vartype import VarType
from paddle_core.formats.pir.builder import FLOAT32_MAX, FLOAT_TYPES, Builder, NoLegacyForm, Variable, constant_of
from paddle_core.formats.pir.rules.registry import RULES, Results, rule
from paddle_core.formats.pir.signature import Call, emit_entry

_OF_FLOATS = """acos acosh asin asinh atan atanh cos cosh digamma erf erfinv exp expm1 lgamma log log10 log1p log2
logsigmoid reciprocal rsqrt sigmoid silu sin sinh softsign sqrt tan tanh"""
_ELEMENTWISE = {
    "add": "add",
    "subtract": "sub",
    "multiply": "mul",
    "divide": "div",
    "maximum": "max",
    "minimum": "min",
    "remainder": "mod",
    "elementwise_pow": "pow",
}


def _elementwise(kind: str, builder: Builder, call: Call) -> Variable:
    """PIR's kernels promote their operands: dividing integers gives floats."""
    x, y = (builder.cast(operand, call.like.dtype) for operand in call.operands)
    return builder.binary(kind, x, y)


RULES.update({name: partial(_elementwise, kind) for name, kind in _ELEMENTWISE.items()})


def _of_floats(kind: str, builder: Builder, call: Call) -> Variable:
    """Paddle 3 also takes integers, and gives floats."""
    return builder.unary(kind, builder.cast(call.operands[0], call.like.dtype))


def _rounding(kind: str, builder: Builder, call: Call) -> Variable:
    x: Variable = call.operands[0]
    return builder.unary(kind, x) if x.dtype in FLOAT_TYPES else builder.cast(x, call.like.dtype)


RULES.update({kind: partial(_of_floats, kind) for kind in _OF_FLOATS.split()})
RULES.update({kind: partial(_rounding, kind) for kind in ("ceil", "floor", "trunc")})


@rule("clip")
def clip(builder: Builder, call: Call) -> Variable:
    x, *bounds = call.operands
    known = constant_of(bounds)
    if known is not None and x.dtype == VarType.FP32:
        low, high = (max(min(float(bound), FLOAT32_MAX), -FLOAT32_MAX) for bound in known)
        return builder.unary("clip", x, min=low, max=high)
    # The attributes are float32, too narrow for other dtypes.
    least, most = (builder.filled(b.constant[0], x.dtype) if b.constant else builder.cast(b, x.dtype) for b in bounds)
    return builder.call("clip", {"X": x, "Min": least, "Max": most}, x.type, min=-FLOAT32_MAX, max=FLOAT32_MAX)


@rule("floor_divide")
def floor_divide(builder: Builder, call: Call) -> Variable:
    """Paddle 2's op rounds towards zero, so it is given a division that is exact."""
    x, y = call.operands
    multiple = builder.binary("sub", x, builder.binary("mod", x, y))
    if x.dtype in FLOAT_TYPES:
        return builder.unary("round", builder.binary("div", multiple, y))
    return builder.binary("floordiv", multiple, y)


@rule("trunc_divide")
def trunc_divide(builder: Builder, call: Call) -> Variable:
    quotient = builder.binary("div", *call.operands)
    return builder.unary("trunc", quotient) if quotient.dtype in FLOAT_TYPES else quotient


@rule("round", "rint")
def round_half_even(builder: Builder, call: Call) -> Variable:
    """Paddle 2's op rounds halves away from zero."""
    x: Variable = call.operands[0]
    if x.dtype not in FLOAT_TYPES:
        return x
    power = 10.0 ** call.attrs.get("decimals", 0)
    scaled = builder.binary("mul", x, power) if power != 1 else x
    nearest = builder.unary("round", scaled)
    is_half = builder.binary("equal", builder.unary("abs", builder.binary("sub", nearest, scaled)), 0.5)
    result = builder.where(is_half, builder.scale(builder.unary("round", builder.scale(scaled, 0.5)), 2), nearest)
    return builder.binary("div", result, power) if power != 1 else result


@rule("copysign")
def copysign(builder: Builder, call: Call) -> Variable:
    x, y = call.operands
    if y.dtype not in FLOAT_TYPES:
        raise NoLegacyForm
    with_reciprocal = builder.binary("add", y, builder.unary("reciprocal", y))  # tells -0.0 from 0.0
    negative = builder.cast(builder.binary("less_than", with_reciprocal, 0), x.dtype)
    return builder.binary("mul", builder.unary("abs", x), builder.scale(negative, -2, 1))


@rule("bitwise_left_shift")
def shift_left(builder: Builder, call: Call) -> Variable:
    x, count = call.operands
    return builder.binary("mul", x, builder.binary("pow", builder.filled(2, count.dtype), count))


@rule("bitwise_right_shift")
def shift_right(builder: Builder, call: Call) -> Variable:
    x, count = call.operands
    if not call.attrs["is_arithmetic"]:
        raise NoLegacyForm
    return floor_divide(
        builder, call._replace(operands=[x, builder.binary("pow", builder.filled(2, count.dtype), count)])
    )


@rule("gammaln")
def gammaln(builder: Builder, call: Call) -> Variable:
    return builder.unary("lgamma", call.operands[0])


@rule("baddbmm")
def baddbmm(builder: Builder, call: Call) -> Variable:
    addend, x, y = call.operands
    product = builder.call("bmm", {"X": x, "Y": y}, call.like)
    return builder.binary("add", builder.scale(product, call.attrs["alpha"]), builder.scale(addend, call.attrs["beta"]))


def _triangle(lower: bool, builder: Builder, call: Call) -> Results:
    return emit_entry(builder, "tril_triu X | diagonal", call, lower=lower)


RULES.update(tril=partial(_triangle, True), triu=partial(_triangle, False))
