"""Elementwise arithmetic, comparisons, products and reductions."""

from collections.abc import Sequence
from typing import Any, Protocol

import numpy as np

from paddle_core.core.errors import WrongTypeError
from paddle_core.core.vartype import element_type
from paddle_core.framework.op_building import (
    Axes,
    append,
    apply,
    as_list,
    as_variable,
    block_for,
    check_variable,
    converted,
    dtype_of,
    is_float32,
)
from paddle_core.framework.variable import Variable

__all__ = [
    "abs",
    "acos",
    "add",
    "add_n",
    "all",
    "any",
    "argmax",
    "argmin",
    "asin",
    "atan",
    "bitwise_and",
    "bitwise_not",
    "bitwise_or",
    "bitwise_xor",
    "bmm",
    "ceil",
    "clip",
    "cos",
    "cosh",
    "cumsum",
    "divide",
    "dot",
    "equal",
    "erf",
    "exp",
    "expm1",
    "floor",
    "floor_divide",
    "greater_equal",
    "greater_than",
    "increment",
    "less_equal",
    "less_than",
    "log",
    "log1p",
    "log2",
    "log10",
    "logical_and",
    "logical_not",
    "logical_or",
    "logical_xor",
    "logsumexp",
    "matmul",
    "max",
    "maximum",
    "mean",
    "min",
    "minimum",
    "mm",
    "mod",
    "multiply",
    "neg",
    "not_equal",
    "pow",
    "prod",
    "reciprocal",
    "remainder",
    "round",
    "rsqrt",
    "scale",
    "sign",
    "sin",
    "sinh",
    "sqrt",
    "square",
    "subtract",
    "sum",
    "tan",
    "tanh",
]

_KIND_ORDER = "buifc"


class Unary(Protocol):
    def __call__(self, x: Variable, name: str | None = None) -> Variable: ...


class Binary(Protocol):
    def __call__(self, x: Any, y: Any, name: str | None = None) -> Variable: ...


class Reduction(Protocol):
    def __call__(self, x: Variable, axis: Axes = None, keepdim: bool = False, name: str | None = None) -> Variable: ...


def unary(type: str) -> Unary:
    def build(x: Variable, name: str | None = None) -> Variable:
        return apply(type, {"X": x}, name=name)

    build.__name__ = build.__qualname__ = type
    return build


def promoted(x: Any, y: Any, floating: bool = False) -> tuple[Variable, Variable]:
    """Both as variables of one dtype. A constant takes the variable's, unless it is of a higher kind."""
    dtypes = [dtype_of(value) for value in (x, y) if isinstance(value, Variable)]
    if not dtypes:
        raise WrongTypeError(f"one operand must be a Variable; these are {type(x).__name__} and {type(y).__name__}")
    dtype = dtypes[0]
    for other in dtypes[1:]:
        if (_KIND_ORDER.index(other.kind), other.itemsize) > (_KIND_ORDER.index(dtype.kind), dtype.itemsize):
            dtype = other
    kinds = {np.asarray(value).dtype.kind for value in (x, y) if not isinstance(value, Variable)}
    if dtype.kind in "bui" and (floating or "f" in kinds):
        dtype = np.dtype("float32")
    elif dtype.kind == "b" and kinds - {"b"}:
        dtype = np.dtype("int64")
    block = block_for((x, y))
    return converted(as_variable(x, dtype, block), dtype), converted(as_variable(y, dtype, block), dtype)


def _binary(type: str, floating: bool = False) -> Binary:
    def build(x: Any, y: Any, name: str | None = None) -> Variable:
        x, y = promoted(x, y, floating)
        return apply(type, {"X": x, "Y": y}, name=name)

    build.__name__ = build.__qualname__ = type.removeprefix("elementwise_")
    return build


def _reduction(type: str) -> Reduction:
    def build(x: Variable, axis: Axes = None, keepdim: bool = False, name: str | None = None) -> Variable:
        axes = [] if axis is None else as_list(axis)
        return apply(type, {"X": x}, {"dim": axes, "keep_dim": keepdim, "reduce_all": not axes}, name)

    build.__name__ = build.__qualname__ = type.removeprefix("reduce_")
    return build


abs = unary("abs")
acos = unary("acos")
asin = unary("asin")
atan = unary("atan")
bitwise_not = unary("bitwise_not")
ceil = unary("ceil")
cos = unary("cos")
cosh = unary("cosh")
erf = unary("erf")
exp = unary("exp")
expm1 = unary("expm1")
floor = unary("floor")
log = unary("log")
log1p = unary("log1p")
log2 = unary("log2")
log10 = unary("log10")
logical_not = unary("logical_not")
reciprocal = unary("reciprocal")
round = unary("round")
rsqrt = unary("rsqrt")
sign = unary("sign")
sin = unary("sin")
sinh = unary("sinh")
sqrt = unary("sqrt")
square = unary("square")
tan = unary("tan")
tanh = unary("tanh")

add = _binary("elementwise_add")
subtract = _binary("elementwise_sub")
multiply = _binary("elementwise_mul")
divide = _binary("elementwise_div", floating=True)
floor_divide = _binary("elementwise_floordiv")
remainder = mod = _binary("elementwise_mod")
maximum = _binary("elementwise_max")
minimum = _binary("elementwise_min")
equal = _binary("equal")
not_equal = _binary("not_equal")
less_than = _binary("less_than")
less_equal = _binary("less_equal")
greater_than = _binary("greater_than")
greater_equal = _binary("greater_equal")
logical_and = _binary("logical_and")
logical_or = _binary("logical_or")
logical_xor = _binary("logical_xor")
bitwise_and = _binary("bitwise_and")
bitwise_or = _binary("bitwise_or")
bitwise_xor = _binary("bitwise_xor")
_power = _binary("elementwise_pow")

mean = _reduction("reduce_mean")
max = _reduction("reduce_max")
min = _reduction("reduce_min")
prod = _reduction("reduce_prod")
all = _reduction("reduce_all")
any = _reduction("reduce_any")
_sum = _reduction("reduce_sum")


def fits_attribute(x: Variable, number: object) -> bool:
    """Whether `number` loses nothing, for the floats of `x`, in a float32 attribute."""
    if not isinstance(number, int | float) or dtype_of(x).kind != "f" or not -1e38 < number < 1e38:
        return False
    return dtype_of(x).itemsize <= 4 or is_float32(number)


def pow(x: Any, y: Any, name: str | None = None) -> Variable:
    if isinstance(x, Variable) and fits_attribute(x, y):
        return apply("pow", {"X": x}, {"factor": float(y)}, name)
    return _power(x, y, name)


def scale(
    x: Variable,
    scale: float | Variable = 1.0,
    bias: float = 0.0,
    bias_after_scale: bool = True,
    act: str | None = None,
    name: str | None = None,
) -> Variable:
    if isinstance(scale, Variable):  # the op's ScaleTensor would get no gradient
        result = add(multiply(x, scale), bias, name) if bias_after_scale else multiply(add(x, bias), scale, name)
    else:
        attrs = {"scale": float(scale), "bias": float(bias), "bias_after_scale": bias_after_scale}
        result = apply("scale", {"X": x}, attrs, name)
    return result if act is None else apply(act, {"X": result})


def neg(x: Variable, name: str | None = None) -> Variable:
    return scale(x, -1.0, name=name) if dtype_of(check_variable(x, "x")).kind == "f" else subtract(0, x, name)


def increment(x: Variable, value: float = 1.0, name: str | None = None) -> Variable:
    """Add to a one-element variable, in place."""
    return append("increment", {"X": x}, {"Out": check_variable(x, "x")}, {"step": float(value)})["Out"][0]


def add_n(inputs: Variable | Sequence[Variable], name: str | None = None) -> Variable:
    return apply("sum", {"X": inputs}, name=name)


def clip(
    x: Variable, min: float | Variable | None = None, max: float | Variable | None = None, name: str | None = None
) -> Variable:
    if min is not None and max is not None and fits_attribute(x, min) and fits_attribute(x, max):
        return apply("clip", {"X": x}, {"min": min, "max": max}, name)
    x = x if min is None else maximum(x, min, name)
    return x if max is None else minimum(x, max, name)


def matmul(x: Any, y: Any, transpose_x: bool = False, transpose_y: bool = False, name: str | None = None) -> Variable:
    x, y = promoted(x, y)
    return apply("matmul_v2", {"X": x, "Y": y}, {"trans_x": transpose_x, "trans_y": transpose_y}, name)


def bmm(x: Variable, y: Variable, name: str | None = None) -> Variable:
    return matmul(x, y, name=name)


mm = bmm


def dot(x: Variable, y: Variable, name: str | None = None) -> Variable:
    return sum(multiply(x, y), -1, name=name)


def sum(x: Variable, axis: Axes = None, dtype: Any = None, keepdim: bool = False, name: str | None = None) -> Variable:
    if dtype is None:
        dtype = "int64" if dtype_of(check_variable(x, "x")).kind in "bi" else x.dtype
    return _sum(converted(x, dtype), axis, keepdim, name)


def logsumexp(x: Variable, axis: Axes = None, keepdim: bool = False, name: str | None = None) -> Variable:
    axes = [] if axis is None else as_list(axis)
    return apply("logsumexp", {"X": x}, {"axis": axes or [0], "keepdim": keepdim, "reduce_all": not axes}, name)


def cumsum(x: Variable, axis: int | None = None, dtype: Any = None, name: str | None = None) -> Variable:
    x = x if dtype is None else converted(x, dtype)
    return apply("cumsum", {"X": x}, {"axis": axis or 0, "flatten": axis is None}, name)


def _position(type: str, x: Variable, axis: int | None, keepdim: bool, dtype: Any, name: str | None) -> Variable:
    attrs = {"axis": axis or 0, "flatten": axis is None, "keepdims": keepdim, "dtype": int(element_type(dtype))}
    return apply(type, {"X": x}, attrs, name)


def argmax(
    x: Variable, axis: int | None = None, keepdim: bool = False, dtype: Any = "int64", name: str | None = None
) -> Variable:
    return _position("arg_max", x, axis, keepdim, dtype, name)


def argmin(
    x: Variable, axis: int | None = None, keepdim: bool = False, dtype: Any = "int64", name: str | None = None
) -> Variable:
    return _position("arg_min", x, axis, keepdim, dtype, name)
