"""Comparisons within a tolerance, and tests of whole tensors, in NumPy."""

from typing import Any

import numpy as np

from paddle_core.core.errors import InvalidArgumentError
from paddle_core.core.op_attrs import Attr
from paddle_core.core.op_values import Array, TensorSpec
from paddle_core.core.registry import no_gradient
from paddle_core.ops.math.dtype_sets import EVERY_NUMBER
from paddle_core.ops.numpy_definitions import Decorator, Function, math_op
from paddle_core.ops.shape_rules import FLOAT32, INT64, broadcast_shape, check_count, common_dtype, require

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


@math_op(
    "check_numerics",
    lambda x, **attrs: (TensorSpec((3,), INT64), TensorSpec((3,), FLOAT32)),
    inputs="tensor",
    outputs="stats? values?",
    attrs={"op_type": "", "var_name": "", "check_nan_inf_level": 0},
    harmless="stack_height_limit output_dir",
    pure=False,
    gradient=no_gradient,
)
def _check_numerics(x: Array, op_type: str, var_name: str, check_nan_inf_level: int) -> Any:
    """The counts of NaNs, infinities and zeros; and the maximum, minimum and mean. At level 0 it is an assertion."""
    nans, infinities = np.isnan(x).sum(), np.isinf(x).sum()
    found = f"{var_name!r:.80} of {op_type!r:.80} holds {nans} NaNs and {infinities} infinities"
    require(check_nan_inf_level > 0 or nans + infinities == 0, found)
    return [nans, infinities, (x == 0).sum()], [x.max(initial=-np.inf), x.min(initial=np.inf), x.sum() / x.size]
