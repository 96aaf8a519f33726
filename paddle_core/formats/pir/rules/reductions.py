"""Reductions, and the statistics that are made of them."""

from functools import partial

from paddle_core.core.vartype import VarType
from paddle_core.formats.pir.builder import FLOAT_TYPES, Builder, NoLegacyForm, Variable, constant_of
from paddle_core.formats.pir.rules.registry import RULES, Results, rule
from paddle_core.formats.pir.signature import Call, emit_entry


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


def _extreme_with_index(kind: str, builder: Builder, call: Call) -> Results:
    x, dim = call.operands
    if dim.constant is None or call.attrs["flatten"]:
        raise NoLegacyForm
    keep = call.attrs["keepdim"]
    entry = f"arg_{kind} X axis:long | keepdims=keepdim"
    index = emit_entry(builder, entry, call._replace(results=call.results[1:]), dtype=VarType.INT64)
    return [builder.reduce(kind, x, dim.constant, keep), *index]


RULES.update({f"{kind}_with_index": partial(_extreme_with_index, kind) for kind in ("max", "min")})
