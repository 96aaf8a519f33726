"""Trigonometry, logarithms, rounding and tests of one tensor. They are built as the ops of unary.py are."""

from collections.abc import Mapping
from typing import Any

from paddle_core.core.registry import define_op, no_gradient
from paddle_core.ops.math.dtype_sets import EVERY_NUMBER, INTEGERS, REALS, REALS_AND_INTEGERS
from paddle_core.ops.math.pointwise import unary_kernel
from paddle_core.ops.math.unary import define_unary, define_with_grad


def _define_step_function(type: str, attrs: Mapping[str, Any] | None = None, function: str = "") -> None:
    define_unary(type, attrs, function=function, dtypes=REALS_AND_INTEGERS, gradient=f"{type}_grad")
    define_op(
        f"{type}_grad",
        kernel=unary_kernel("zero"),
        inputs="Out@GRAD",
        outputs="X@GRAD?",
        ignored_inputs="X",
        dtypes=REALS,
    )


# Integers give float32.
_OF_INPUT = "log2 log10 log1p sin cos tan asin acos atan sinh cosh asinh acosh atanh lgamma digamma"
for _type in _OF_INPUT.split():
    define_with_grad(_type, dtypes=REALS_AND_INTEGERS)
for _type in ("expm1", "erfinv"):
    define_with_grad(_type, grad_reads="Out", dtypes=REALS_AND_INTEGERS)
define_with_grad("gammaln", function="lgamma", dtypes=REALS_AND_INTEGERS)
define_with_grad("logit", {"eps": 1e-6})

for _type in ("floor", "ceil", "trunc", "sign"):
    _define_step_function(_type)
# Paddle 2 rounds a half away from zero, and Paddle 3 to even.
_define_step_function("round", {"decimals": 0, "half_to_even": False})
_define_step_function("rint", {"decimals": 0, "half_to_even": True}, function="round")

for _type, _dtypes in {
    "isnan_v2": EVERY_NUMBER,
    "isinf_v2": EVERY_NUMBER,
    "isfinite_v2": EVERY_NUMBER,
    "logical_not": EVERY_NUMBER,
    "bitwise_not": INTEGERS,
}.items():
    _kernel = unary_kernel(_type.removesuffix("_v2"))
    define_op(_type, kernel=_kernel, dtypes=_dtypes, channels_last=True, gradient=no_gradient)
