"""Elementwise arithmetic, comparisons, products and reductions."""

from collections.abc import Callable, Sequence
from typing import Any, Protocol, TypeVar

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
    "acosh",
    "add",
    "add_n",
    "addmm",
    "all",
    "allclose",
    "any",
    "argmax",
    "argmin",
    "asin",
    "asinh",
    "atan",
    "atan2",
    "atanh",
    "bitwise_and",
    "bitwise_not",
    "bitwise_or",
    "bitwise_xor",
    "bmm",
    "ceil",
    "clip",
    "conj",
    "cos",
    "cosh",
    "cumprod",
    "cumsum",
    "digamma",
    "divide",
    "dot",
    "equal",
    "equal_all",
    "erf",
    "erfinv",
    "exp",
    "expm1",
    "floor",
    "floor_divide",
    "floor_mod",
    "fmax",
    "fmin",
    "greater_equal",
    "greater_than",
    "imag",
    "increment",
    "inverse",
    "isclose",
    "isfinite",
    "isinf",
    "isnan",
    "kron",
    "lerp",
    "less_equal",
    "less_than",
    "lgamma",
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
    "norm",
    "not_equal",
    "outer",
    "pow",
    "prod",
    "real",
    "reciprocal",
    "remainder",
    "round",
    "rsqrt",
    "scale",
    "sigmoid",
    "sign",
    "sin",
    "sinh",
    "sqrt",
    "square",
    "std",
    "subtract",
    "sum",
    "tan",
    "tanh",
    "trace",
    "trunc",
    "var",
]

_KIND_ORDER = "buifc"
_F = TypeVar("_F", bound=Callable[..., Variable])


class Unary(Protocol):
    def __call__(self, x: Variable, name: str | None = None) -> Variable: ...


class Binary(Protocol):
    def __call__(self, x: Any, y: Any, name: str | None = None) -> Variable: ...


class Reduction(Protocol):
    def __call__(self, x: Variable, axis: Axes = None, keepdim: bool = False, name: str | None = None) -> Variable: ...


def _named(function: _F, name: str, doc: str) -> _F:
    function.__name__ = function.__qualname__ = name
    function.__doc__ = doc
    return function


def unary(type: str, doc: str) -> Unary:
    def build(x: Variable, name: str | None = None) -> Variable:
        return apply(type, {"X": x}, name=name)

    return _named(build, type.removesuffix("_v2"), doc)


def wider_dtype(x: Variable, y: Variable) -> np.dtype[Any]:
    """That of the higher kind, or within one kind the larger."""
    return sorted(map(dtype_of, (y, x)), key=lambda dtype: (_KIND_ORDER.index(dtype.kind), dtype.itemsize))[-1]


def promoted(x: Any, y: Any, floating: bool = False) -> tuple[Variable, Variable]:
    """Both as variables of one dtype. A constant takes the variable's, unless it is of a higher kind."""
    variables = [value for value in (x, y) if isinstance(value, Variable)]
    if not variables:
        raise WrongTypeError(f"one operand must be a Variable; these are {type(x).__name__} and {type(y).__name__}")
    dtype = wider_dtype(variables[0], variables[-1])
    kinds = {np.asarray(value).dtype.kind for value in (x, y) if not isinstance(value, Variable)}
    if dtype.kind in "bui" and (floating or "f" in kinds):
        dtype = np.dtype("float32")
    elif dtype.kind == "b" and kinds - {"b"}:
        dtype = np.dtype("int64")
    block = block_for((x, y))
    return converted(as_variable(x, dtype, block), dtype), converted(as_variable(y, dtype, block), dtype)


def _binary(type: str, doc: str, floating: bool = False) -> Binary:
    def build(x: Any, y: Any, name: str | None = None) -> Variable:
        x, y = promoted(x, y, floating)
        return apply(type, {"X": x, "Y": y}, name=name)

    return _named(build, type.removeprefix("elementwise_"), f"{doc} The operands are broadcast; one may be a number.")


def _reduction(type: str, doc: str) -> Reduction:
    def build(x: Variable, axis: Axes = None, keepdim: bool = False, name: str | None = None) -> Variable:
        axes = [] if axis is None else as_list(axis)
        return apply(type, {"X": x}, {"dim": axes, "keep_dim": keepdim, "reduce_all": not axes}, name)

    return _named(build, type.removeprefix("reduce_"), f"{doc}, along `axis` or by default over all elements.")


abs = unary("abs", "The absolute value of each element.")
acos = unary("acos", "The arc cosine of each element.")
acosh = unary("acosh", "The inverse hyperbolic cosine of each element.")
asin = unary("asin", "The arc sine of each element.")
asinh = unary("asinh", "The inverse hyperbolic sine of each element.")
atan = unary("atan", "The arc tangent of each element.")
atanh = unary("atanh", "The inverse hyperbolic tangent of each element.")
bitwise_not = unary("bitwise_not", "The bitwise complement of each element.")
ceil = unary("ceil", "The ceiling of each element.")
conj = unary("conj", "The complex conjugate of each element.")
cos = unary("cos", "The cosine of each element.")
cosh = unary("cosh", "The hyperbolic cosine of each element.")
digamma = unary("digamma", "The digamma function of each element.")
erf = unary("erf", "The error function of each element.")
erfinv = unary("erfinv", "The inverse error function of each element.")
exp = unary("exp", "The exponential of each element.")
expm1 = unary("expm1", "`exp(x) - 1`, accurate near 0.")
floor = unary("floor", "The floor of each element.")
imag = unary("imag", "The imaginary part of each element.")
isfinite = unary("isfinite_v2", "Whether each element is neither infinite nor NaN.")
isinf = unary("isinf_v2", "Whether each element is infinite.")
isnan = unary("isnan_v2", "Whether each element is NaN.")
lgamma = unary("lgamma", "The logarithm of the gamma function of each element.")
log = unary("log", "The natural logarithm of each element.")
log10 = unary("log10", "The base-10 logarithm of each element.")
log1p = unary("log1p", "`log(1 + x)`, accurate near 0.")
log2 = unary("log2", "The base-2 logarithm of each element.")
logical_not = unary("logical_not", "The logical negation of each element.")
real = unary("real", "The real part of each element.")
reciprocal = unary("reciprocal", "The reciprocal of each element.")
round = unary("round", "The nearest whole number to each element.")
rsqrt = unary("rsqrt", "The reciprocal square root of each element.")
sigmoid = unary("sigmoid", "The logistic function of each element.")
sign = unary("sign", "-1, 0 or 1, by the sign of each element.")
sin = unary("sin", "The sine of each element.")
sinh = unary("sinh", "The hyperbolic sine of each element.")
sqrt = unary("sqrt", "The square root of each element.")
square = unary("square", "The square of each element.")
tan = unary("tan", "The tangent of each element.")
tanh = unary("tanh", "The hyperbolic tangent of each element.")
trunc = unary("trunc", "The integer part of each element.")

add = _binary("elementwise_add", "`x + y`.")
subtract = _binary("elementwise_sub", "`x - y`.")
multiply = _binary("elementwise_mul", "`x * y`.")
divide = _binary("elementwise_div", "`x / y`, as floats.", floating=True)
floor_divide = _binary("elementwise_floordiv", "`x // y`.")
remainder = mod = floor_mod = _binary("elementwise_mod", "`x % y`, with the sign of `y`.")
maximum = _binary("elementwise_max", "The larger of `x` and `y`.")
minimum = _binary("elementwise_min", "The smaller of `x` and `y`.")
fmax = _binary("elementwise_fmax", "The larger of `x` and `y`, ignoring NaN.")
fmin = _binary("elementwise_fmin", "The smaller of `x` and `y`, ignoring NaN.")
equal = _binary("equal", "`x == y`.")
not_equal = _binary("not_equal", "`x != y`.")
less_than = _binary("less_than", "`x < y`.")
less_equal = _binary("less_equal", "`x <= y`.")
greater_than = _binary("greater_than", "`x > y`.")
greater_equal = _binary("greater_equal", "`x >= y`.")
logical_and = _binary("logical_and", "Whether both are true.")
logical_or = _binary("logical_or", "Whether either is true.")
logical_xor = _binary("logical_xor", "Whether exactly one is true.")
bitwise_and = _binary("bitwise_and", "`x & y`.")
bitwise_or = _binary("bitwise_or", "`x | y`.")
bitwise_xor = _binary("bitwise_xor", "`x ^ y`.")
_power = _binary("elementwise_pow", "`x ** y`.")

mean = _reduction("reduce_mean", "The mean")
max = _reduction("reduce_max", "The largest element")
min = _reduction("reduce_min", "The smallest element")
prod = _reduction("reduce_prod", "The product")
all = _reduction("reduce_all", "Whether all are true")
any = _reduction("reduce_any", "Whether any is true")
_sum = _reduction("reduce_sum", "The sum")


def fits_attribute(x: Variable, number: object) -> bool:
    """Whether `number` loses nothing, for the floats of `x`, in a float32 attribute."""
    if not isinstance(number, int | float) or dtype_of(x).kind != "f" or not -1e38 < number < 1e38:
        return False
    return dtype_of(x).itemsize <= 4 or is_float32(number)


def pow(x: Any, y: Any, name: str | None = None) -> Variable:
    """`x ** y`. Either may be a number."""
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
    """`x * scale + bias`, or `(x + bias) * scale`; then the activation op `act`."""
    if isinstance(scale, Variable):  # the op's ScaleTensor would get no gradient
        result = add(multiply(x, scale), bias, name) if bias_after_scale else multiply(add(x, bias), scale, name)
    else:
        attrs = {"scale": float(scale), "bias": float(bias), "bias_after_scale": bias_after_scale}
        result = apply("scale", {"X": x}, attrs, name)
    return result if act is None else apply(act, {"X": result})


def neg(x: Variable, name: str | None = None) -> Variable:
    """`-x`."""
    return scale(x, -1.0, name=name) if dtype_of(check_variable(x, "x")).kind == "f" else subtract(0, x, name)


def increment(x: Variable, value: float = 1.0, name: str | None = None) -> Variable:
    """Add to a one-element variable, in place."""
    return append("increment", {"X": x}, {"Out": check_variable(x, "x")}, {"step": float(value)})["Out"][0]


def add_n(inputs: Variable | Sequence[Variable], name: str | None = None) -> Variable:
    """The sum of variables of one shape."""
    return apply("sum", {"X": inputs}, name=name)


def clip(
    x: Variable, min: float | Variable | None = None, max: float | Variable | None = None, name: str | None = None
) -> Variable:
    """`x`, kept between `min` and `max`. None is no bound."""
    if min is not None and max is not None and fits_attribute(x, min) and fits_attribute(x, max):
        return apply("clip", {"X": x}, {"min": min, "max": max}, name)
    x = x if min is None else maximum(x, min, name)
    return x if max is None else minimum(x, max, name)


def matmul(x: Any, y: Any, transpose_x: bool = False, transpose_y: bool = False, name: str | None = None) -> Variable:
    """The matrix product, by NumPy's rules, after swapping the last two dims where asked."""
    x, y = promoted(x, y)
    return apply("matmul_v2", {"X": x, "Y": y}, {"trans_x": transpose_x, "trans_y": transpose_y}, name)


def bmm(x: Variable, y: Variable, name: str | None = None) -> Variable:
    """The product of two matrices, or of two batches of them."""
    return matmul(x, y, name=name)


mm = bmm


def dot(x: Variable, y: Variable, name: str | None = None) -> Variable:
    """The inner product along the last axis."""
    return sum(multiply(x, y), -1, name=name)


def sum(x: Variable, axis: Axes = None, dtype: Any = None, keepdim: bool = False, name: str | None = None) -> Variable:
    """The sum along `axis`, or of all elements. Bools and integers are summed as int64."""
    if dtype is None:
        dtype = "int64" if dtype_of(check_variable(x, "x")).kind in "bi" else x.dtype
    return _sum(converted(x, dtype), axis, keepdim, name)


def logsumexp(x: Variable, axis: Axes = None, keepdim: bool = False, name: str | None = None) -> Variable:
    """`log(sum(exp(x)))` along `axis`, or over all elements, without overflow."""
    axes = [] if axis is None else as_list(axis)
    return apply("logsumexp", {"X": x}, {"axis": axes or [0], "keepdim": keepdim, "reduce_all": not axes}, name)


def cumsum(x: Variable, axis: int | None = None, dtype: Any = None, name: str | None = None) -> Variable:
    """Running sums along `axis`, or of the flattened `x`."""
    x = x if dtype is None else converted(x, dtype)
    return apply("cumsum", {"X": x}, {"axis": axis or 0, "flatten": axis is None}, name)


def _position(type: str, x: Variable, axis: int | None, keepdim: bool, dtype: Any, name: str | None) -> Variable:
    attrs = {"axis": axis or 0, "flatten": axis is None, "keepdims": keepdim, "dtype": int(element_type(dtype))}
    return apply(type, {"X": x}, attrs, name)


def argmax(
    x: Variable, axis: int | None = None, keepdim: bool = False, dtype: Any = "int64", name: str | None = None
) -> Variable:
    """The index of the first largest element along `axis`, or in the flattened `x`."""
    return _position("arg_max", x, axis, keepdim, dtype, name)


def argmin(
    x: Variable, axis: int | None = None, keepdim: bool = False, dtype: Any = "int64", name: str | None = None
) -> Variable:
    """The index of the first smallest element along `axis`, or in the flattened `x`."""
    return _position("arg_min", x, axis, keepdim, dtype, name)


def cumprod(x: Variable, dim: int, dtype: Any = None, name: str | None = None) -> Variable:
    """Running products along the axis `dim`."""
    return apply("cumprod", {"X": x if dtype is None else converted(x, dtype)}, {"dim": dim}, name)


def var(
    x: Variable, axis: Axes = None, unbiased: bool = True, keepdim: bool = False, name: str | None = None
) -> Variable:
    """The variance along `axis`, or of all elements. `unbiased` divides by one less than their number."""
    squares = square(x - mean(x, axis, keepdim=True))
    if not unbiased:
        return mean(squares, axis, keepdim, name)
    total = _sum(squares, axis, keepdim)
    count = floor_divide(apply("size", {"Input": x}), maximum(apply("size", {"Input": total}), 1))
    return divide(total, converted(count - 1, x.dtype), name)


def std(
    x: Variable, axis: Axes = None, unbiased: bool = True, keepdim: bool = False, name: str | None = None
) -> Variable:
    """The square root of `var`."""
    return sqrt(var(x, axis, unbiased, keepdim), name)


def norm(
    x: Variable, p: float | str = "fro", axis: Axes = None, keepdim: bool = False, name: str | None = None
) -> Variable:
    """The p-norm of the elements along `axis`, or of all of them. "fro" is 2."""
    order = 2.0 if p == "fro" else float(p)
    if isinstance(axis, int):
        return apply("p_norm", {"X": x}, {"porder": order, "axis": axis, "keepdim": keepdim}, name)
    if np.isinf(order):
        return (max if order > 0 else min)(abs(x), axis, keepdim, name)
    if order == 0:
        return sum(not_equal(x, 0), axis, x.dtype, keepdim, name)
    return pow(_sum(pow(abs(x), order), axis, keepdim), 1 / order, name)


def atan2(x: Variable, y: Variable, name: str | None = None) -> Variable:
    """The angle of the point (`y`, `x`), from -pi to pi."""
    return apply("atan2", dict(zip(("X1", "X2"), promoted(x, y, floating=True), strict=True)), name=name)


def lerp(x: Variable, y: Variable, weight: float | Variable, name: str | None = None) -> Variable:
    """`x + weight * (y - x)`."""
    return add(x, multiply(subtract(y, x), weight), name)


def addmm(
    input: Variable, x: Variable, y: Variable, beta: float = 1.0, alpha: float = 1.0, name: str | None = None
) -> Variable:
    """`beta * input + alpha * (x @ y)`."""
    return add(input * beta, matmul(x, y) * alpha, name)


def outer(x: Variable, y: Variable, name: str | None = None) -> Variable:
    """The product of each element of `x` with each of `y`, as a matrix."""
    return multiply(x.reshape([-1, 1]), y.reshape([1, -1]), name)


def kron(x: Variable, y: Variable, name: str | None = None) -> Variable:
    """The Kronecker product."""
    return apply("kron", {"X": x, "Y": y}, name=name)


def trace(x: Variable, offset: int = 0, axis1: int = 0, axis2: int = 1, name: str | None = None) -> Variable:
    """The sum of the diagonal that lies `offset` above the main one."""
    return apply("trace", {"Input": x}, {"offset": offset, "axis1": axis1, "axis2": axis2}, name)


def inverse(x: Variable, name: str | None = None) -> Variable:
    """The inverse of a square matrix, or of each in a batch."""
    return apply("inverse", {"Input": x}, name=name, outputs="Output")


def equal_all(x: Variable, y: Variable, name: str | None = None) -> Variable:
    """Whether the two have the same shape and elements."""
    return apply("equal_all", {"X": x, "Y": y}, name=name)


def isclose(
    x: Variable, y: Variable, rtol: float = 1e-5, atol: float = 1e-8, equal_nan: bool = False, name: str | None = None
) -> Variable:
    """Whether `abs(x - y) <= atol + rtol * abs(y)`, for each element."""
    attrs = {"rtol": repr(float(rtol)), "atol": repr(float(atol)), "equal_nan": equal_nan}
    return apply("isclose", {"Input": x, "Other": y}, attrs, name)


def allclose(
    x: Variable, y: Variable, rtol: float = 1e-5, atol: float = 1e-8, equal_nan: bool = False, name: str | None = None
) -> Variable:
    """Whether `isclose` holds for every element."""
    return all(isclose(x, y, rtol, atol, equal_nan), name=name)
