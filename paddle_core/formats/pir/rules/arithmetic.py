"""Reductions, and arithmetic that Paddle 2 lacks or does differently."""

from functools import partial

from paddle_core.core.vartype import VarType
from paddle_core.formats.pir.builder import FLOAT_TYPES, Builder, NoLegacyForm, Variable, constant_of
from paddle_core.formats.pir.rules.registry import RULES, Results, rule
from paddle_core.formats.pir.signature import Call, emit_entry

_FLOAT32_MAX = 3.4028234663852886e38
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


def _reduction(kind: str, builder: Builder, call: Call) -> Variable:
    """Some take their axes as an operand and some as an attribute. No axes means all."""
    x, *operand = call.operands
    axes = constant_of(operand[0]) if operand else call.attrs["axis"]
    attrs = {
        "dim": builder.joined(operand[0]) if axes is None else axes,
        "keep_dim": call.attrs.get("keepdim", call.attrs.get("keep_dim", False)),
        "reduce_all": axes == [] or call.attrs.get("reduce_all", False),
    }
    if kind == "reduce_sum" and call.like.dtype == VarType.INT32:  # it would widen to int64 otherwise
        attrs |= {"in_dtype": VarType.INT32, "out_dtype": VarType.INT32}
    return builder.call(kind, {"X": builder.cast(x, call.like.dtype)}, call.like, **attrs)


RULES.update(
    {
        name: partial(_reduction, f"reduce_{name}")
        for name in ["sum", "mean", "max", "min", "prod", "all", "any", "amax", "amin"]
    }
)
RULES["frobenius_norm"] = partial(_reduction, "frobenius_norm")


@rule("nansum")
def nansum(builder: Builder, call: Call) -> Variable:
    x = call.operands[0]
    if x.dtype in FLOAT_TYPES:
        x = builder.where(builder.binary("equal", x, x), x, builder.filled_like(x, 0))
    return _reduction("reduce_sum", builder, call._replace(operands=[x]))


@rule("var", "variance")
def variance(builder: Builder, call: Call) -> Variable:
    x, axes, keep = call.operands[0], call.attrs["axis"], call.attrs["keepdim"]
    deviation = builder.binary("sub", x, builder.reduce("mean", x, axes, keep=True))
    total = builder.reduce("sum", builder.unary("square", deviation), axes, keep)
    count = builder.reduce("sum", builder.filled_like(x, 1), axes, keep)
    correction = call.attrs.get("correction", float(call.attrs.get("unbiased", False)))
    return builder.binary("div", total, builder.unary("relu", builder.scale(count, 1, -correction)))


@rule("std")
def standard_deviation(builder: Builder, call: Call) -> Variable:
    return builder.unary("sqrt", variance(builder, call))


@rule("median")
def median(builder: Builder, call: Call) -> Results:
    x, axes, keep = call.operands[0], call.attrs["axis"], call.attrs["keepdim"]
    if len(axes) > 1:
        raise NoLegacyForm
    shape = [1] * len(x.shape) if keep else []
    x = builder.cast(x if axes else builder.reshape(x, [-1]), call.like.dtype)
    axis = axes[0] % len(x.shape) if axes else 0
    ordered, order = (
        builder.variable("argsort", x.type),
        builder.variable("argsort", x.type._replace(dtype=VarType.INT64)),
    )
    builder.emit("argsort", {"X": x}, {"Out": ordered, "Indices": order}, axis=axis, descending=False)
    count = builder.dims(x, axis, axis + 1)

    def middle(values: Variable, offset: int) -> Variable:
        position = builder.binary("floordiv", builder.scale(count, 1, offset), 2)
        picked = builder.call("gather", {"X": values, "Index": position}, values.type, axis=axis)
        return builder.reduce("max", picked, [axis], keep) if axes else builder.reshape(picked, shape)

    result = middle(ordered, -1)
    if call.attrs["mode"] == "avg":
        result = builder.scale(builder.binary("add", result, middle(ordered, 0)), 0.5)
    if x.dtype in FLOAT_TYPES:  # a NaN anywhere makes the median NaN
        nans = builder.where(builder.binary("equal", x, x), builder.filled_like(x, 0), x)
        result = builder.binary("add", result, builder.reduce("sum", nans, axes, keep and bool(axes)))
    return [result, middle(order, -1)]


@rule("clip")
def clip(builder: Builder, call: Call) -> Variable:
    x, *bounds = call.operands
    known = constant_of(bounds)
    if known is not None and x.dtype == VarType.FP32:
        low, high = (max(min(float(bound), _FLOAT32_MAX), -_FLOAT32_MAX) for bound in known)
        return builder.unary("clip", x, min=low, max=high)
    # The attributes are float32, too narrow for other dtypes.
    least, most = (builder.filled(b.constant[0], x.dtype) if b.constant else builder.cast(b, x.dtype) for b in bounds)
    return builder.call("clip", {"X": x, "Min": least, "Max": most}, x.type, min=-_FLOAT32_MAX, max=_FLOAT32_MAX)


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


def _extreme_with_index(kind: str, builder: Builder, call: Call) -> Results:
    x, dim = call.operands
    if dim.constant is None or call.attrs["flatten"]:
        raise NoLegacyForm
    keep = call.attrs["keepdim"]
    entry = f"arg_{kind} X axis:long | keepdims=keepdim"
    index = emit_entry(builder, entry, call._replace(results=call.results[1:]), dtype=VarType.INT64)
    return [builder.reduce(kind, x, dim.constant, keep), *index]


RULES.update({f"{kind}_with_index": partial(_extreme_with_index, kind) for kind in ("max", "min")})
