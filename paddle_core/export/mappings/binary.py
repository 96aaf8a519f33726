"""Functions of tensors that broadcast."""

import operator
from collections.abc import Callable
from functools import partial, reduce
from typing import Any

import numpy as np

from paddle_core.export.builder import Builder
from paddle_core.export.folding import elements
from paddle_core.export.mappings import elementary
from paddle_core.export.mappings.primitives import (
    any_of,
    equal,
    flat,
    is_finite,
    is_nan,
    is_real,
    length,
    placed,
    refuse_if,
    reshaped,
    where,
    wide_dtype,
    widened,
)
from paddle_core.export.table import mapping
from paddle_core.export.tensors import Dim, Tensor

Formula = Callable[[Tensor, Tensor], Tensor]


def _aligned(b: Builder, x: Tensor, y: Tensor, axis: int) -> tuple[Tensor, Tensor]:
    """The operand of lower rank starts at `axis` of the other. Its last dims may reach past the end if they are 1."""
    if axis == -1 or min(x.rank, y.rank) == 0 or (x.shape == y.shape and -1 not in x.shape):
        return x, y
    small, rank = (x, y.rank) if y.rank > x.rank else (y, x.rank)
    start = axis + rank - small.rank + 1 if axis < 0 else axis
    moved = b.squeeze(small, *range(rank - start, small.rank))
    moved = placed(moved, start, rank) if moved.rank else moved
    return (moved, y) if y.rank > x.rank else (x, moved)


def _arithmetic(formula: Formula, b: Builder, x: Tensor, y: Tensor, axis: int) -> Tensor:
    dtype = wide_dtype(b.result_dtype())
    return formula(*_aligned(b, b.cast(x, dtype), b.cast(y, dtype), axis))


def _floor_divide(x: Tensor, y: Tensor) -> Tensor:
    """Dims are never negative, so dividing them takes one node."""
    are_dims = x.items is not None and all(isinstance(item, Dim) for item in elements(x).flat)
    return x / y if are_dims and y.value is not None and (y.value > 0).all() else elementary.floor_quotient(x, y)


_ARITHMETIC: dict[str, Formula] = {
    "elementwise_add grad_add": operator.add,
    "elementwise_sub minus": operator.sub,
    "elementwise_mul": operator.mul,
    "elementwise_div": elementary.quotient,
    "elementwise_floordiv": _floor_divide,
    "trunc_divide": lambda x, y: elementary.trunc(x / y) if is_real(x) else elementary.quotient(x, y),
    "elementwise_mod": elementary.floor_remainder,
    "elementwise_pow": elementary.power,
    "elementwise_max": lambda x, y: x.builder.op("Max", x, y),
    "elementwise_min": lambda x, y: x.builder.op("Min", x, y),
    "elementwise_fmax": lambda x, y: where((x < y) | is_nan(x), y, x),
    "elementwise_fmin": lambda x, y: where((x > y) | is_nan(x), y, x),
    "elementwise_heaviside": lambda x, y: where(equal(x, 0), y, x.builder.cast(x > 0, x.dtype)),
    "copysign": elementary.copysign,
    "atan2": elementary.atan2,
}
for _types, _formula in _ARITHMETIC.items():
    mapping(_types)(partial(_arithmetic, _formula))


def _comparable(b: Builder, x: Tensor, y: Tensor) -> tuple[Tensor, Tensor]:
    dtype = np.promote_types(wide_dtype(x.dtype), wide_dtype(y.dtype))
    return b.cast(x, dtype), b.cast(y, dtype)


def _comparison(formula: Formula, b: Builder, x: Tensor, y: Tensor, axis: int) -> Tensor:
    return formula(*_aligned(b, *_comparable(b, x, y), axis))


_COMPARISONS: dict[str, Formula] = {
    "equal": equal,
    "not_equal": lambda x, y: ~equal(x, y),
    "less_than": operator.lt,
    "less_equal": operator.le,
    "greater_than": operator.gt,
    "greater_equal": operator.ge,
}
for _types, _formula in _COMPARISONS.items():
    mapping(_types)(partial(_comparison, _formula))


def _logical(op_type: str, b: Builder, x: Tensor, y: Tensor, axis: int) -> Tensor:
    return b.op(op_type, *_aligned(b, b.cast(x, bool), b.cast(y, bool), axis))


def _bitwise(op_type: str, b: Builder, x: Tensor, y: Tensor, axis: int) -> Tensor:
    return b.op(op_type if x.dtype == bool else f"Bitwise{op_type}", *_aligned(b, x, y, axis))


for _word in ("And", "Or", "Xor"):
    mapping(f"logical_{_word.lower()}")(partial(_logical, _word))
    mapping(f"bitwise_{_word.lower()}")(partial(_bitwise, _word))


def _shifted(b: Builder, x: Tensor, bits: Tensor, direction: str) -> Tensor:
    """Zeros come in. A count that is negative or too large shifts everything out."""
    bits = widened(bits)
    fits = (bits >= 0) & (bits < 8 * x.dtype.itemsize)
    unsigned = b.cast(b.cast(x, f"u{x.dtype.itemsize}"), np.uint64)
    moved = b.op("BitShift", unsigned, b.cast(where(fits, bits, 0), np.uint64), direction=direction)
    return where(fits, b.cast(moved, x.dtype), 0)


@mapping("bitwise_left_shift")
def _left_shift(b: Builder, x: Tensor, y: Tensor, is_arithmetic: bool) -> Tensor:
    return _shifted(b, x, y, "LEFT")


@mapping("bitwise_right_shift")
def _right_shift(b: Builder, x: Tensor, y: Tensor, is_arithmetic: bool) -> Tensor:
    if not is_arithmetic:
        return _shifted(b, x, y, "RIGHT")
    x = widened(x)
    return where(x < 0, -1 - _shifted(b, -1 - x, y, "RIGHT"), _shifted(b, x, y, "RIGHT"))


def per_channel(values: Tensor, x: Tensor, layout: str) -> Tensor:
    """So that it broadcasts along the channels of `x`."""
    return placed(flat(values), -1 if layout == "NHWC" else 1, x.rank)


@mapping("prelu")
def _prelu(b: Builder, x: Tensor, alpha: Tensor, mode: str, data_format: str) -> Tensor:
    if mode == "channel":
        alpha = per_channel(alpha, x, data_format)
    else:
        alpha = reshaped(alpha, b.dims(x)[1:] if mode == "element" else [])
    return b.op("PRelu", widened(x), widened(alpha))


@mapping("affine_channel")
def _affine_channel(b: Builder, x: Tensor, scale: Tensor, bias: Tensor, mode: str, data_layout: str) -> Tensor:
    return x * per_channel(scale, x, data_layout) + per_channel(bias, x, data_layout)


@mapping("sum")
def _sum(b: Builder, terms: list[Tensor]) -> Tensor:
    """Terms without elements do not count."""
    refuse_if(any(term.is_sequence for term in terms), "it adds tensor arrays")
    result: Tensor = reduce(operator.add, map(widened, [term for term in terms if 0 not in term.shape] or terms[:1]))
    return result


mapping("lerp")(lambda b, x, y, weight: x + weight * (y - x))
mapping("where")(lambda b, condition, x, y: where(condition, x, y))
mapping("masked_fill")(lambda b, x, mask, value: where(b.cast(mask, bool), value, x))


@mapping("isclose")
def _isclose(
    b: Builder, x: Tensor, y: Tensor, relative: Tensor | None, absolute: Tensor | None, **attrs: Any
) -> Tensor:
    x, y = b.cast(widened(x), np.float64), b.cast(y, np.float64)
    rtol = b.scalar(attrs["rtol"] if relative is None else relative, np.float64)
    atol = b.scalar(attrs["atol"] if absolute is None else absolute, np.float64)
    close = equal(x, y) | ((b.op("Abs", x - y) <= atol + rtol * b.op("Abs", y)) & is_finite(y))
    return close | (is_nan(x) & is_nan(y)) if attrs["equal_nan"] else close


mapping("allclose")(lambda *operands, **attrs: ~any_of(~_isclose(*operands, **attrs)))


@mapping("equal_all")
def _equal_all(b: Builder, x: Tensor, y: Tensor) -> Tensor:
    if x.rank != y.rank:
        return b.constant(False)
    x, y = _comparable(b, x, y)
    shared = b.op("Min", b.ints(b.dims(x)), b.ints(b.dims(y))) if x.rank else None  # so that any shapes compare
    parts = [b.refine(b.op("Slice", z, [0] * z.rank, shared), [-1] * z.rank) if z.rank else z for z in (x, y)]
    return ~(any_of(~equal(b.shape(x), b.shape(y))) | any_of(~equal(*parts)))


mapping("isnan")(lambda b, x: flat(any_of(is_nan(x))))
mapping("isinf")(lambda b, x: flat(any_of(~is_finite(x) & ~is_nan(x))))
mapping("isfinite")(lambda b, x: flat(~any_of(~is_finite(x))))


@mapping("swiglu")
def _swiglu(b: Builder, x: Tensor, y: Tensor | None) -> Tensor:
    if y is None:
        x, y = b.slice(x, -1, 0, length(x, -1) / 2), b.slice(x, -1, length(x, -1) / 2)
    return x * b.op("Sigmoid", x) * y
