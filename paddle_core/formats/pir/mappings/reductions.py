"""Reductions, scans, sorting and statistics."""

from functools import partial

from paddle_core.core.vartype import VarType
from paddle_core.formats.pir.builder import COMPLEX_TYPES, FLOAT_TYPES, Builder, Typed, Variable, constant_of
from paddle_core.formats.pir.records import (
    BOOL,
    DOUBLE,
    DTYPE,
    FLOAT,
    INT,
    INT_ARRAY,
    INTS,
    LONG,
    LONGS,
    SCALAR,
    STR,
    WIDENED_INT,
    WIDENED_INTS,
    XY,
    Call,
    Mutable,
    Names,
    Results,
    Twin,
    X,
    adapts,
    rule,
    twin,
)
from paddle_core.formats.pir.twins import emit_twin

_WITH_INDICES = ("Out", "Indices")
_AXES = ("X", Mutable("dim", "int32s"))
_KEEP = BOOL.to("keep_dim")
_SCAN = dict.fromkeys(("flatten", "exclusive", "reverse"), BOOL)
_UNIQUE = {"return_inverse": BOOL, "return_counts": BOOL, "axis": INTS, "dtype": DTYPE}
_WIDENED_BY_SUM = (VarType.BOOL, VarType.INT32)  # to int64, unless it is told otherwise
_SPREAD = {"axis": LONGS, "keepdim": BOOL}

for _name in ("max", "min"):
    twin(
        Names(f"arg{_name}", f"arg_{_name}"), ("X", Mutable("axis", "int64")), keepdims=BOOL, flatten=BOOL, dtype=DTYPE
    )
    twin(f"cum{_name}", ("x",), ("out", "indices"), axis=INT, dtype=DTYPE)
for _name, _results in (("median", ("out", "medians")), ("nanmedian", ("Out", "MedianIndex"))):
    twin(_name, ("x",) if _name == "median" else X, _results, axis=INT_ARRAY, keepdim=BOOL, mode=STR)

twin("argsort", X, _WITH_INDICES, axis=INT, descending=BOOL, stable=BOOL)
twin("bincount", ("X", "Weights", Mutable("minlength", "int32")))
twin("cumprod", dim=INT, exclusive=BOOL, reverse=BOOL)
twin("cumsum", ("X", Mutable("axis", "int32")), **_SCAN)
twin("dist", XY, p=FLOAT)
twin("histogram", ("X", "Weight"), bins=LONG, min=FLOAT, max=FLOAT, density=BOOL)
twin("kthvalue", X, _WITH_INDICES, k=WIDENED_INT, axis=INT, keepdim=BOOL)
twin("l1_norm")
twin("logcumsumexp", axis=INT, **_SCAN)
twin("logsumexp", axis=INTS, keepdim=BOOL, reduce_all=BOOL)
twin(Names("mean_all", "mean"))
twin("mode", X, _WITH_INDICES, axis=INT, keepdim=BOOL)
twin("norm", X, ("Out", "Norm"), axis=INT, epsilon=FLOAT, is_test=BOOL)
twin("p_norm", porder=FLOAT, axis=INT, epsilon=FLOAT, keepdim=BOOL, asvector=BOOL)
twin("partial_sum", start_index=INT, length=INT)
twin("reduce_as", ("x", "target"), ("out",))
twin("renorm", p=FLOAT, axis=INT, max_norm=FLOAT)
twin("searchsorted", ("SortedSequence", "Values"), out_int32=BOOL, right=BOOL)
twin("squared_l2_norm")
twin(Names("topk", "top_k_v2"), ("X", Mutable("k", "int32", "K")), _WITH_INDICES, axis=INT, largest=BOOL, sorted=BOOL)
twin("trace", ("Input",), offset=INT, axis1=INT, axis2=INT)
twin("unique", X, ("Out", "Indices", "Index", "Counts"), return_index=BOOL, is_sorted=BOOL, **_UNIQUE)
twin("unique_consecutive", X, ("Out", "Index", "Counts"), **_UNIQUE)
_SUM = twin(Names("sum", "reduce_sum"), _AXES, keepdim=_KEEP, dtype=DTYPE.harmless())


@adapts(
    _SUM,
    *(twin(Names(name, f"reduce_{name}"), _AXES, keepdim=_KEEP) for name in ("max", "mean", "min")),
    *(
        twin(Names(name, f"reduce_{name}"), axis=WIDENED_INTS.to("dim"), keepdim=_KEEP)
        for name in ("all", "amax", "amin", "any")
    ),
    twin(Names("prod", "reduce_prod"), _AXES, keepdim=_KEEP, keep_dim=BOOL.retired(), reduce_all=BOOL),
    twin("frobenius_norm", _AXES, keep_dim=BOOL, reduce_all=BOOL),
)
def _reduce(builder: Builder, call: Call, record: Twin) -> Results:
    """No axes means all. The result's dtype is the one to compute in."""
    x, *axes = call.operands
    is_total = (constant_of(axes[0]) if axes else call.attrs["axis"]) == [] or call.attrs.get("reduce_all", False)
    dtypes = {}
    if record.legacy == "reduce_sum" and call.like.dtype in _WIDENED_BY_SUM:
        dtypes = {"in_dtype": call.like.dtype, "out_dtype": call.like.dtype}
    call = call._replace(operands=[builder.cast(x, call.like.dtype), *axes])
    return emit_twin(builder, call, record, reduce_all=is_total, **dtypes)


@rule("nansum", "x", axis=INT_ARRAY, keepdim=BOOL, dtype=DTYPE.harmless())
def _nansum(builder: Builder, call: Call) -> Results:
    x = call.operands[0]
    if x.dtype in FLOAT_TYPES or x.dtype in COMPLEX_TYPES:
        x = builder.where(builder.binary("equal", x, x), x, builder.filled_like(x, 0))
    return _reduce(builder, call._replace(operands=[x, builder.integers(call.attrs["axis"])]), _SUM)


@rule("var", "x", unbiased=BOOL.harmless(), correction=DOUBLE, **_SPREAD)
@rule("variance", "x", **_SPREAD)
def _variance(builder: Builder, call: Call) -> Variable:
    x, axes, keep = call.operands[0], call.attrs["axis"], call.attrs["keepdim"]
    deviation = builder.binary("sub", x, builder.reduce("mean", x, axes, keep=True))
    total = builder.reduce("sum", builder.unary("square", deviation), axes, keep)
    count = builder.reduce("sum", builder.filled_like(x, 1), axes, keep)
    return builder.binary(
        "div", total, builder.unary("relu", builder.scale(count, 1, -call.attrs.get("correction", 0)))
    )


@rule("std", "x", unbiased=BOOL.harmless(), correction=DOUBLE, **_SPREAD)
def _standard_deviation(builder: Builder, call: Call) -> Variable:
    return builder.unary("sqrt", _variance(builder, call))


def _extreme_with_index(kind: str, builder: Builder, call: Call) -> Results:
    x, axis, keep, flatten = call.operands[0], call.attrs["dim"], call.attrs["keepdim"], call.attrs["flatten"]
    attrs = {"axis": Typed("int64", axis), "keepdims": keep, "flatten": flatten, "dtype": VarType.INT64}
    index = builder.call(f"arg_{kind}", {"X": x}, call.results[1], **attrs)
    return [builder.reduce(kind, x, [] if flatten else [axis], keep), index]


for _name in ("max", "min"):
    rule(f"{_name}_with_index", "x", dim=SCALAR, keepdim=BOOL, flatten=BOOL)(partial(_extreme_with_index, _name))
