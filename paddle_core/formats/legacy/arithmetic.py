"""Rewrites of elementwise functions and reductions for Paddle 2.6.2."""

from typing import Any

import numpy as np

from paddle_core.core.errors import UnsupportedError
from paddle_core.core.vartype import VarType
from paddle_core.formats.legacy.rewriting import Rewriter, fits_float32, rewrites


def _needs_double(emit: Rewriter, x: str, *numbers: float) -> bool:
    """Paddle 2 stores these attributes as float32."""
    return not fits_float32(*numbers) and emit.dtype(x) in (VarType.FP64, VarType.INT32, VarType.INT64)


@rewrites("scale")
def _scale(emit: Rewriter, x: str, scale: float, bias: float, bias_after_scale: bool) -> Any:
    if not _needs_double(emit, x, scale, bias):
        return None
    factor = emit.bound.attr_inputs["scale"][0] if emit.is_tensor("scale") else emit.number(scale, x)
    factor, addend = emit.cast(factor, emit.dtype(x)), emit.number(bias, x)
    if bias_after_scale:
        return emit("elementwise_add", emit("elementwise_mul", x, factor), addend)
    return emit("elementwise_mul", emit("elementwise_add", x, addend), factor)


@rewrites("pow")
def _pow(emit: Rewriter, x: str, factor: float) -> Any:
    return emit("elementwise_pow", x, emit.number(factor, x)) if _needs_double(emit, x, factor) else None


@rewrites("clip")
def _clip(emit: Rewriter, x: str, min: float, max: float) -> Any:
    given = {name: bound for name, bound in (("min", min), ("max", max)) if not emit.is_tensor(name)}
    inexact = {name: bound for name, bound in given.items() if _needs_double(emit, x, bound)}
    if emit.spec(x).dtype.kind in "iu":  # Paddle converts its bounds to the dtype, where these would overflow
        limits = np.iinfo(emit.spec(x).dtype)
        inexact |= {
            name: getattr(limits, name) for name, bound in given.items() if not limits.min <= bound <= limits.max
        }
    if not inexact:
        return None
    return emit.variant(inputs={name.title(): emit.number(bound, x) for name, bound in inexact.items()})


@rewrites("leaky_relu")
def _leaky_relu(emit: Rewriter, x: str, alpha: float) -> Any:
    if not _needs_double(emit, x, alpha):
        return None
    return emit.where(emit("less_than", x, emit.number(0, x)), emit("elementwise_mul", x, emit.number(alpha, x)), x)


@rewrites("relu6")
def _relu6(emit: Rewriter, x: str, threshold: float) -> Any:
    return None if threshold == 6 else emit("clip", x, min=0.0, max=threshold)


@rewrites("swish")
def _swish(emit: Rewriter, x: str, beta: float) -> Any:
    return None if beta == 1 else emit("elementwise_mul", x, emit("sigmoid", emit("scale", x, scale=beta)))


@rewrites("hard_swish")
def _hard_swish(emit: Rewriter, x: str, threshold: float, scale: float, offset: float) -> Any:
    """Paddle 2.6.2 has the attributes, and ignores them."""
    if (threshold, scale, offset) == (6, 6, 3):
        return None
    gate = emit("clip", emit("scale", x, bias=offset), min=0.0, max=threshold)
    return emit("elementwise_div", emit("elementwise_mul", x, gate), emit.number(scale, x))


@rewrites("thresholded_relu")
def _thresholded_relu(emit: Rewriter, x: str, threshold: float, value: float) -> Any:
    return emit.where(emit("greater_than", x, emit.number(threshold, x)), x, emit.like(x, value)) if value else None


@rewrites("hard_shrink")
def _hard_shrink(emit: Rewriter, x: str, threshold: float, keep_threshold: bool) -> Any:
    if not keep_threshold:
        return None
    return emit.where(emit("less_than", emit("abs", x), emit.number(threshold, x)), emit.like(x, 0), x)


@rewrites("round", "rint")
def _round(emit: Rewriter, x: str, decimals: int, half_to_even: bool) -> Any:
    """Paddle 2 rounds to whole numbers, and halves away from zero."""
    if not emit.is_float(x):
        if decimals >= 0:
            return emit("assign", x)
        rounded = emit("round", emit.cast(x, VarType.FP64), decimals=decimals, half_to_even=half_to_even)
        return emit.cast(rounded, emit.dtype(x))
    if decimals:
        power = emit.number(10.0 ** min(abs(decimals), 308), x)
        there, back = ("elementwise_mul", "elementwise_div")[:: 1 if decimals > 0 else -1]
        return emit(back, emit("round", emit(there, x, power), half_to_even=half_to_even), power)
    if not half_to_even:
        return None if emit.op.type() == "round" else emit("round", x)
    nearest = emit("round", x)
    is_half = emit("equal", emit("abs", emit("elementwise_sub", nearest, x)), emit.number(0.5, x))
    return emit.where(is_half, emit("scale", emit("round", emit("scale", x, scale=0.5)), scale=2.0), nearest)


@rewrites("floor", "ceil", "trunc")
def _whole_already(emit: Rewriter, x: str) -> Any:
    return None if emit.is_float(x) or emit.op.type() == "trunc" else emit("assign", x)


@rewrites("gammaln")
def _gammaln(emit: Rewriter, x: str) -> Any:
    return emit("lgamma", x)


@rewrites("isfinite")
def _all_finite(emit: Rewriter, x: str) -> Any:
    return emit("reshape2", emit("reduce_all", emit("isfinite_v2", x), reduce_all=True), shape=[1])


@rewrites("trunc_divide")
def _trunc_divide(emit: Rewriter, x: str, y: str, axis: int) -> Any:
    quotient = emit("elementwise_div", x, y, axis=axis)
    return emit("trunc", quotient) if emit.is_float(x) else quotient


@rewrites("copysign")
def _copysign(emit: Rewriter, x: str, y: str, **_: Any) -> Any:
    signed = emit("elementwise_add", y, emit("reciprocal", y)) if emit.is_float(y) else y  # tells -0.0 from 0.0
    negative = emit.cast(emit("less_than", signed, emit.number(0, y)), emit.dtype(x))
    return emit("elementwise_mul", emit("abs", x), emit("scale", negative, scale=-2.0, bias=1.0))


@rewrites("bitwise_left_shift", "bitwise_right_shift")
def _shift(emit: Rewriter, x: str, count: str, is_arithmetic: bool) -> Any:
    """By powers of two, in int64. A count that is negative or too large shifts every bit out."""
    dtype, bits = emit.dtype(x), 8 * emit.spec(x).dtype.itemsize
    x, count = emit.cast(x, VarType.INT64), emit.cast(count, VarType.INT64)

    def number(value: int) -> str:
        return emit.number(value, x)

    def power_of_two(exponent: str) -> str:
        exponent = emit.cast(exponent, VarType.FP64)
        return emit.cast(emit("elementwise_pow", emit.like(exponent, 2), exponent), VarType.INT64)

    in_range = emit("logical_and", emit("greater_equal", count, number(0)), emit("less_than", count, number(bits)))
    count = emit.where(in_range, count, emit.like(count, bits))
    # In two halves, since 2^63 is not an int64.
    half = emit("elementwise_floordiv", count, number(2))
    first, second = power_of_two(half), power_of_two(emit("elementwise_sub", count, half))
    if emit.op.type() == "bitwise_left_shift":
        return emit.cast(emit("elementwise_mul", emit("elementwise_mul", x, first), second), dtype)
    if not is_arithmetic:
        if bits == 64:
            raise UnsupportedError("logical, of int64")
        x = emit("elementwise_mod", x, number(2**bits))
    return emit.cast(emit("elementwise_floordiv", emit("elementwise_floordiv", x, first), second), dtype)


@rewrites("swiglu")
def _swiglu(emit: Rewriter, gate: str, value: str | None) -> Any:
    if value is None:
        halves = [emit.temporary(gate), emit.temporary(gate)]
        emit.infer(emit.append("split", {"X": [gate]}, {"Out": halves}, {"num": 2, "axis": emit.rank(gate) - 1}))
        gate, value = halves
    return emit("elementwise_mul", emit("silu", gate), value)


@rewrites("baddbmm")
def _baddbmm(emit: Rewriter, addend: str, x: str, y: str, **attrs: float) -> Any:
    product = emit("scale", emit("bmm", x, y), scale=attrs["Alpha"])
    return emit("elementwise_add", product, emit("scale", addend, scale=attrs["Beta"]))


@rewrites("cumprod")
def _cumprod(emit: Rewriter, x: str, dim: int, exclusive: bool, reverse: bool) -> Any:
    if not (exclusive or reverse):
        return None
    if emit.rank(x) == 0:
        return emit.like(x, 1) if exclusive else emit("assign", x)
    if reverse:
        return emit("flip", emit("cumprod", emit("flip", x, axis=[dim]), dim=dim, exclusive=exclusive), axis=[dim])
    axis = dim % emit.rank(x)
    ones = emit.like(emit("slice", x, axes=[axis], starts=[0], ends=[1]), 1)
    products = emit("cumprod", emit("concat", [ones, x], axis=axis), dim=axis)
    return emit("slice", products, axes=[axis], starts=[0], ends=[-1])


@rewrites("kldiv_loss")
def _kl_divergence(emit: Rewriter, x: str, target: str, log_target: bool, **_: Any) -> Any:
    return emit.variant(inputs={"Target": emit("exp", target)}, log_target=None) if log_target else None


@rewrites("cos_sim")
def _cosine_similarity(emit: Rewriter, x: str, y: str) -> Any:
    def row_sums(values: str) -> Any:
        return emit("reduce_sum", values, dim=[1], keep_dim=True)

    x, y = (emit("flatten2", each, axis=1) for each in (x, y))
    x_norm, y_norm = (emit("sqrt", row_sums(emit("square", each))) for each in (x, y))
    cosine = emit("elementwise_div", row_sums(emit("elementwise_mul", x, y)), emit("elementwise_mul", x_norm, y_norm))
    return cosine, x_norm, y_norm


@rewrites("max_with_index", "min_with_index")
def _extreme_with_index(emit: Rewriter, x: str, dim: int, keepdim: bool, flatten: bool) -> Any:
    extreme = emit.op.type()[:3]
    values = emit(f"reduce_{extreme}", x, dim=[dim], keep_dim=keepdim, reduce_all=flatten)
    return values, emit(f"arg_{extreme}", x, axis=dim, keepdims=keepdim, flatten=flatten)


@rewrites("median")
def _median(emit: Rewriter, x: str, axis: list[int], keepdim: bool, mode: str) -> Any:
    if len(axis) > 1 or 0 in emit.spec(x).shape:
        raise UnsupportedError("over several axes, or of no elements")
    rank = emit.rank(x)
    whole = not axis or rank == 0
    x, along = (emit("reshape2", x, shape=[-1]), 0) if whole else (x, axis[0] % rank)
    ordered, order = emit.outputs("argsort", x, axis=along, stable=True)
    count = emit.dim(x, along)

    def middle(values: str, offset: int) -> Any:
        position = emit("elementwise_floordiv", emit("scale", count, bias=offset), emit.number(2, count))
        return emit("index_select", values, position, dim=along)

    def shaped(values: str) -> Any:
        if whole:
            return emit("reshape2", values, shape=[1] * rank if keepdim else [])
        return values if keepdim else emit("squeeze2", values, axes=[along])

    result = middle(ordered, -1)
    if mode == "avg":
        result = emit("elementwise_div", emit("elementwise_add", result, middle(ordered, 0)), emit.number(2, x))
    indices = [middle(order, -1), middle(order, 0)] if mode == "avg" else [middle(order, -1)]
    if emit.is_float(x):  # the first NaN is the median
        is_nan = emit("isnan_v2", x)
        has_nan = emit("reduce_any", is_nan, dim=[along], keep_dim=True)
        first_nan = emit("arg_max", emit.cast(is_nan, VarType.INT32), axis=along, keepdims=True)
        result = emit.where(has_nan, emit.like(result, np.nan), result)
        indices = [emit.where(has_nan, first_nan, each) for each in indices]
    return shaped(result), emit("stack", list(map(shaped, indices)), axis=-1) if mode == "avg" else shaped(*indices)


@rewrites("reduce_as")
def _reduce_as(emit: Rewriter, x: str, target: str) -> Any:
    shape, wanted = emit.spec(x).shape, emit.spec(target).shape
    if -1 in wanted:
        raise UnsupportedError("to a shape that is not known")
    leading = len(shape) - len(wanted)
    axes = [axis for axis in range(len(shape)) if axis < leading or wanted[axis - leading] == 1]
    total = emit("reduce_sum", x, dim=axes, keep_dim=True) if axes else x
    return emit.cast(emit("reshape2", total, shape=list(wanted)), emit.result_type or emit.dtype(x))


@rewrites("svdvals")
def _singular_values(emit: Rewriter, x: str) -> Any:
    return emit.outputs("svd", x)[1]


@rewrites("slogdet_v2")
def _slogdet(emit: Rewriter, x: str) -> Any:
    if emit.spec(x).dtype.kind == "c":
        raise UnsupportedError("of complex numbers")
    both = emit("slogdeterminant", x)
    return [emit("slice", both, axes=[0], starts=[row], ends=[row + 1], decrease_axis=[0]) for row in (0, 1)]
