"""Comparisons of whole tensors, shifts, interpolation and running products, in NumPy."""

from collections.abc import Callable
from typing import Any

import numpy as np

from paddle_core.core.errors import InvalidArgumentError
from paddle_core.core.op_attrs import Attr, required
from paddle_core.core.op_values import Array, TensorSpec
from paddle_core.core.registry import NUMBERS, no_gradient
from paddle_core.ops.broadcasting import sum_to
from paddle_core.ops.math.defining import Decorator, grad_of, math_op
from paddle_core.ops.shape_rules import axis_of, broadcast_shape, check_count, common_dtype, like_first, numel

_BOOL = np.dtype(bool)


def _verdict(*inputs: Any, **attrs: Any) -> TensorSpec:
    return TensorSpec((), _BOOL)


def _predicate(type: str, infer: Callable[..., Any], **options: Any) -> Decorator:
    return math_op(type, infer, "bool", dtypes=f"bool {NUMBERS}", gradient=no_gradient, **options)


def _parse_tolerances(attrs: dict[str, Any]) -> None:
    for name in ("rtol", "atol"):  # stored as text, to keep all their digits
        try:
            attrs[name] = float(attrs[name])
        except (TypeError, ValueError, OverflowError):
            raise InvalidArgumentError(f"attribute {name!r} is {attrs[name]!r:.80}, which is not a number") from None


def _isclose_infer(x: TensorSpec, y: TensorSpec, *tolerances: TensorSpec | None, **attrs: Any) -> TensorSpec:
    common_dtype(x, y)
    for tolerance in tolerances:
        check_count("a tolerance", tolerance, 1)
    return TensorSpec(broadcast_shape(x.shape, y.shape), _BOOL)


def _isclose(x: Array, y: Array, relative: Any, absolute: Any, rtol: float, atol: float, equal_nan: bool) -> Any:
    rtol, atol = rtol if relative is None else relative.item(), atol if absolute is None else absolute.item()
    return np.isclose(x.astype(np.float64), y.astype(np.float64), rtol, atol, equal_nan)


def _allclose_infer(*inputs: Any, **attrs: Any) -> TensorSpec:
    return _verdict(_isclose_infer(*inputs))


_CLOSE: dict[str, Any] = {
    "inputs": "Input Other Rtol? Atol?",
    "attrs": {"rtol": Attr("any", "1e-5"), "atol": Attr("any", "1e-8"), "equal_nan": False},
    "normalize": _parse_tolerances,
}
_predicate("isclose", _isclose_infer, **_CLOSE)(_isclose)
_predicate("allclose", _allclose_infer, **_CLOSE)(lambda *inputs, **attrs: _isclose(*inputs, **attrs).all())
_predicate("equal_all", _verdict, inputs="X Y")(np.array_equal)

# Paddle 1's tests, which give one answer for the whole tensor.
_predicate("isnan", lambda x: TensorSpec((1,), _BOOL))(lambda x: np.isnan(x).any().reshape(1))
_predicate("isinf", lambda x: TensorSpec((1,), _BOOL))(lambda x: np.isinf(x).any().reshape(1))
_predicate("isfinite", lambda x: TensorSpec((1,), _BOOL))(lambda x: np.isfinite(x).all().reshape(1))


def _pair_infer(x: TensorSpec, y: TensorSpec, **attrs: Any) -> TensorSpec:
    return TensorSpec(broadcast_shape(x.shape, y.shape), common_dtype(x, y))


def _unsigned(x: Array) -> Array:
    """As a count of bits, a negative number then shifts everything out, like any that is too large."""
    return x.view(f"u{x.itemsize}")


_SHIFT: dict[str, Any] = {
    "inputs": "X Y",
    "attrs": {"is_arithmetic": True},
    "dtypes": "int8 uint8 int16 int32 int64",
    "gradient": no_gradient,
}


@math_op("bitwise_left_shift", _pair_infer, **_SHIFT)
def _left_shift(x: Array, y: Array, is_arithmetic: bool) -> Any:
    return (_unsigned(x) << _unsigned(y)).astype(x.dtype)


@math_op("bitwise_right_shift", _pair_infer, **_SHIFT)
def _right_shift(x: Array, y: Array, is_arithmetic: bool) -> Any:
    return x >> y if is_arithmetic else (_unsigned(x) >> _unsigned(y)).astype(x.dtype)


math_op("i0", like_first, inputs="x", outputs="out")(np.i0)
math_op("nextafter", _pair_infer, inputs="x y", outputs="out", exact_dtype=True)(np.nextafter)


def _lerp_infer(x: TensorSpec, y: TensorSpec, weight: TensorSpec) -> TensorSpec:
    return TensorSpec(broadcast_shape(x.shape, y.shape, weight.shape), common_dtype(x, y, weight))


@math_op("lerp", _lerp_infer, inputs="X Y Weight")
def _lerp(x: Array, y: Array, weight: Array) -> Any:
    return x + weight * (y - x)


@grad_of("lerp")
def _lerp_grad(x: Array, y: Array, weight: Array, grad: Array) -> Any:
    grad = grad.reshape(np.broadcast_shapes(x.shape, y.shape, weight.shape))
    return sum_to(grad * (1 - weight), x.shape), sum_to(grad * weight, y.shape), sum_to(grad * (y - x), weight.shape)


def _scan(operation: np.ufunc, start: float, x: Array, axis: int, exclusive: bool, reverse: bool) -> Array:
    lines = np.moveaxis(np.atleast_1d(x), axis, 0)[:: -1 if reverse else 1]
    if exclusive and len(lines):
        lines = np.concatenate([np.full_like(lines[:1], start), lines[:-1]])
    return np.moveaxis(operation.accumulate(lines)[:: -1 if reverse else 1], 0, axis).reshape(x.shape)


def _cumprod_infer(x: TensorSpec, dim: int, **attrs: Any) -> TensorSpec:
    axis_of(dim, len(x.shape))
    return like_first(x)


@math_op(
    "cumprod", _cumprod_infer, attrs={"dim": required("int"), "exclusive": False, "reverse": False}, dtypes=NUMBERS
)
def _cumprod(x: Array, dim: int, exclusive: bool, reverse: bool) -> Any:
    return _scan(np.multiply, 1, x, dim, exclusive, reverse)


def _logcumsumexp_infer(x: TensorSpec, axis: int, flatten: bool, **attrs: Any) -> TensorSpec:
    shape = (numel(x.shape),) if flatten else x.shape
    axis_of(axis, len(shape))
    return TensorSpec(shape, x.dtype)


@math_op(
    "logcumsumexp", _logcumsumexp_infer, attrs={"axis": -1, "flatten": False, "exclusive": False, "reverse": False}
)
def _logcumsumexp(x: Array, axis: int, flatten: bool, exclusive: bool, reverse: bool) -> Any:
    lowest = float(np.finfo(x.dtype).min)  # Paddle's empty sum
    return _scan(np.logaddexp, lowest, x.ravel() if flatten else x, axis, exclusive, reverse)
