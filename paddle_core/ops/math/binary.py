"""Functions of two tensors that broadcast. kernels/elementwise/pointwise_table.h has their formulas."""

from typing import Any

from paddle_core.core.op_attrs import choice, floats, ints
from paddle_core.core.registry import FLOATS, define_op, no_gradient
from paddle_core.ops.math.dtype_sets import INTEGERS, REALS, REALS_AND_INTEGERS
from paddle_core.ops.math.norm_attrs import LAYOUTS, settle_layout
from paddle_core.ops.math.pointwise import binary_grad_kernel, binary_kernel, chain_kernel
from paddle_core.ops.math.unary import CHAINABLE, dtypes_of

_AXIS = {"axis": -1}


def _define(type: str, function: str, x: str = "X", y: str = "Y", **options: Any) -> None:
    options = {"attrs": _AXIS, "dtypes": dtypes_of(function, REALS_AND_INTEGERS)} | options
    definition = define_op(
        type, kernel=binary_kernel(function), inputs=f"{x} {y}", channels_last=True, gradient=f"{type}_grad", **options
    )
    if function != "prelu":
        CHAINABLE[type] = definition, function
    define_op(
        f"{type}_grad",
        kernel=binary_grad_kernel(function),
        inputs=f"{x} {y} Out@GRAD",
        outputs=f"{x}@GRAD? {y}@GRAD?",
        ignored_inputs="Out",
        no_need_buffer="X Y" if function in ("add", "subtract") else "",
        channels_last=True,
        **options,
    )


def _define_without_gradient(type: str, function: str, dtypes: str = REALS_AND_INTEGERS) -> None:
    kernel, dtypes = binary_kernel(function), dtypes_of(function, dtypes)
    define_op(type, kernel=kernel, inputs="X Y", attrs=_AXIS, dtypes=dtypes, channels_last=True, gradient=no_gradient)


for _type, _function in {
    "elementwise_add": "add",
    "grad_add": "add",
    "elementwise_sub": "subtract",
    "minus": "subtract",
    "elementwise_mul": "multiply",
    "elementwise_div": "divide",
    "elementwise_mod": "remainder",
    "elementwise_pow": "power",
    "elementwise_max": "maximum",
    "elementwise_min": "minimum",
    "elementwise_fmax": "fmax",
    "elementwise_fmin": "fmin",
    "elementwise_heaviside": "heaviside",
    "copysign": "copysign",
}.items():
    _define(_type, _function)
_define("atan2", "atan2", "X1", "X2")

_define_without_gradient("elementwise_floordiv", "floor_divide")
_define_without_gradient("trunc_divide", "trunc_divide")
for _type in ("equal", "not_equal", "less_than", "less_equal", "greater_than", "greater_equal"):
    _define_without_gradient(_type, _type)
for _word in ("and", "or", "xor"):
    _define_without_gradient(f"logical_{_word}", f"logical_{_word}")
    _define_without_gradient(f"bitwise_{_word}", f"bitwise_{_word}", INTEGERS)

_define(
    "prelu",
    "prelu",
    y="Alpha",
    attrs={"mode": choice("all", "channel", "element"), "data_format": LAYOUTS},
    normalize=settle_layout,
    dtypes=REALS,
)


def _settle_affine_channel(attrs: dict[str, Any]) -> None:
    attrs["mode"] = "channel"
    settle_layout(attrs)


define_op(
    "affine_channel",
    kernel=binary_kernel("multiply_add"),
    inputs="X Scale Bias",
    attrs={"mode": choice("all", "channel"), "data_layout": LAYOUTS},
    normalize=_settle_affine_channel,
    dtypes=FLOATS,
    channels_last=True,
    gradient="affine_channel_grad",
)
define_op(
    "fused_elementwise",
    kernel=chain_kernel(),
    inputs="X+",
    attrs={"steps": ints(), "parameters": floats(), "disposable": 0},
    dtypes=FLOATS,
    channels_last=True,
    internal=True,
)
