"""Bessel, polygamma and incomplete gamma functions. kernels/elementwise/special_functions.h computes them."""

from typing import Any

from paddle_core.core.op_attrs import required
from paddle_core.core.registry import define_op
from paddle_core.ops.math.dtype_sets import REALS, REALS_AND_INTEGERS
from paddle_core.ops.math.pointwise import binary_grad_kernel, binary_kernel, unary_grad_kernel, unary_kernel
from paddle_core.ops.shape_rules import require


def _define(type: str, **options: Any) -> None:
    define_op(
        type,
        kernel=unary_kernel(type),
        inputs="x",
        outputs="out",
        dtypes=REALS_AND_INTEGERS,
        channels_last=True,
        gradient=f"{type}_grad",
        **options,
    )
    define_op(
        f"{type}_grad",
        kernel=unary_grad_kernel(f"{type}_grad"),
        inputs="x out@GRAD",
        outputs="x@GRAD?",
        ignored_inputs="out",
        dtypes=REALS,
        **options,
    )


def _check_order(attrs: dict[str, Any]) -> None:
    """Beyond 170, the factorial of `n` is no float64."""
    require(0 <= attrs["n"] <= 170, f"n is {attrs['n']}, but must be from 0 to 170")


for _type in ("i0", "i0e", "i1", "i1e"):
    _define(_type)
_define("polygamma", attrs={"n": required("int")}, normalize=_check_order)

_GAMMAINCC: dict[str, Any] = {"attrs": {"axis": -1}, "dtypes": REALS}
define_op(
    "gammaincc",
    kernel=binary_kernel("gammaincc"),
    inputs="x y",
    outputs="out",
    channels_last=True,
    gradient="gammaincc_grad",
    **_GAMMAINCC,
)
define_op(
    "gammaincc_grad",
    kernel=binary_grad_kernel("gammaincc"),
    inputs="x y out@GRAD",
    outputs="x@GRAD? y@GRAD?",
    **_GAMMAINCC,
)
