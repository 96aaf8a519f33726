"""Comparisons within a tolerance, and of whole tensors, in NumPy."""

from typing import Any

import numpy as np

from paddle_core.core.errors import InvalidArgumentError
from paddle_core.core.op_attrs import Attr
from paddle_core.core.op_values import Array, TensorSpec
from paddle_core.core.registry import no_gradient
from paddle_core.ops.math.defining import Decorator, Function, math_op
from paddle_core.ops.math.dtype_sets import EVERY_NUMBER
from paddle_core.ops.shape_rules import broadcast_shape, check_count, common_dtype

_BOOL = np.dtype(bool)


def _verdict(*inputs: Any, **attrs: Any) -> TensorSpec:
    return TensorSpec((), _BOOL)


def _predicate(type: str, infer: Function, **options: Any) -> Decorator:
    return math_op(type, infer, dtypes=EVERY_NUMBER, gradient=no_gradient, **options)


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
    wide = np.result_type(x.dtype, np.float64)
    return np.isclose(x.astype(wide), y.astype(wide), rtol, atol, equal_nan)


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
