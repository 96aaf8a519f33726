"""Activations and other functions of one tensor. kernels/elementwise/pointwise_table.h has their formulas."""

from collections.abc import Mapping
from typing import Any

from paddle_core.core.op_attrs import required
from paddle_core.core.registry import GradientBuilder, OpDef, define_op, no_gradient
from paddle_core.ops.math.dtype_sets import COMPLEX, EVERY_NUMBER, INTEGERS, REALS, REALS_AND_INTEGERS
from paddle_core.ops.math.pointwise import TAKE_COMPLEX, cast_grad_kernel, cast_kernel, unary_grad_kernel, unary_kernel

# For the planner: the built-in definition of each op that can be part of a chain, with its function.
CHAINABLE: dict[str, tuple[OpDef, str]] = {}


def dtypes_of(function: str, dtypes: str) -> str:
    """`dtypes`, and the complex ones if the function has a loop for them."""
    return f"{dtypes} {COMPLEX}" if function in TAKE_COMPLEX else dtypes


def _define(
    type: str,
    attrs: Mapping[str, Any] | None = None,
    *,
    function: str = "",
    dtypes: str = REALS,
    **options: Any,
) -> None:
    function = function or type
    dtypes = dtypes_of(function, dtypes)
    definition = define_op(
        type, kernel=unary_kernel(function), attrs=attrs, dtypes=dtypes, channels_last=True, **options
    )
    CHAINABLE[type] = definition, function


def _define_with_grad(
    type: str,
    attrs: Mapping[str, Any] | None = None,
    *,
    grad_reads: str = "X",
    function: str = "",
    dtypes: str = REALS,
    **options: Any,
) -> None:
    _define(type, attrs, function=function, dtypes=dtypes, gradient=f"{type}_grad", **options)
    grad_function = f"{function or type}_grad"
    define_op(
        f"{type}_grad",
        kernel=unary_grad_kernel(grad_function),
        inputs=f"{grad_reads} Out@GRAD",
        outputs="X@GRAD?",
        ignored_inputs="X" if grad_reads == "Out" else "Out",
        attrs=attrs,
        dtypes=dtypes_of(grad_function, dtypes),
        **options,
    )


def _define_step_function(type: str, attrs: Mapping[str, Any] | None = None, function: str = "") -> None:
    _define(type, attrs, function=function, dtypes=REALS_AND_INTEGERS, gradient=f"{type}_grad")
    define_op(
        f"{type}_grad",
        kernel=unary_kernel("zero"),
        inputs="Out@GRAD",
        outputs="X@GRAD?",
        ignored_inputs="X",
        dtypes=REALS,
    )


# Integers give float32, but for abs and square.
_OF_INPUT = "abs square log log2 log10 log1p sin cos tan asin acos atan sinh cosh asinh acosh atanh erf lgamma"
for _type in _OF_INPUT.split():
    _define_with_grad(_type, dtypes=REALS_AND_INTEGERS)
for _type in ("sqrt", "rsqrt", "reciprocal", "exp", "expm1", "tanh", "sigmoid", "erfinv", "relu"):
    _define_with_grad(_type, grad_reads="Out", dtypes=REALS_AND_INTEGERS)
_define_with_grad("gammaln", function="lgamma", dtypes=REALS_AND_INTEGERS)
_define_with_grad("digamma", dtypes=REALS_AND_INTEGERS)
_define_with_grad("logit", {"eps": 1e-6})
_define_with_grad("pow", {"factor": 1.0}, dtypes=REALS_AND_INTEGERS, tensor_attrs={"factor": ["FactorTensor"]})

for _type in ("silu", "logsigmoid", "softsign", "tanh_shrink"):
    _define_with_grad(_type)
_define_with_grad("relu6", {"threshold": 6.0}, grad_reads="Out")
_define_with_grad("brelu", {"t_min": 0.0, "t_max": 24.0}, function="clip")
_define_with_grad("leaky_relu", {"alpha": 0.02})
_define_with_grad("thresholded_relu", {"threshold": 1.0, "value": 0.0})
_define_with_grad("hard_sigmoid", {"slope": 0.2, "offset": 0.5}, grad_reads="Out")
_define_with_grad("swish", {"beta": 1.0})
_define_with_grad("hard_swish", {"threshold": 6.0, "scale": 6.0, "offset": 3.0})
_define_with_grad("gelu", {"approximate": False})
_define_with_grad("elu", {"alpha": 1.0})
_define_with_grad("celu", {"alpha": 1.0})
_define_with_grad("selu", {"scale": 1.0507009873554805, "alpha": 1.6732632423543772}, grad_reads="Out")
_define_with_grad("softplus", {"beta": 1.0, "threshold": 20.0})
_define_with_grad("soft_relu", {"threshold": 40.0}, grad_reads="Out")
_define_with_grad("mish", {"threshold": 20.0})
_define_with_grad("softshrink", {"lambda": 0.5})
_define_with_grad("hard_shrink", {"threshold": 0.5, "keep_threshold": False})  # Paddle 3 keeps it
_define_with_grad("stanh", {"scale_a": 0.67, "scale_b": 1.7159})
_define_with_grad(
    "clip",
    {"min": float("-inf"), "max": float("inf")},
    dtypes=REALS_AND_INTEGERS,
    tensor_attrs={"min": ["Min"], "max": ["Max"]},
)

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


def _scale_gradient(builder: GradientBuilder) -> None:
    inputs = {"X": builder.output_grad("Out"), "ScaleTensor": builder.input("ScaleTensor")}
    builder.emit("scale", inputs, {"Out": builder.input_grad("X")}, {"scale": builder.attrs.get("scale", 1.0)})


def _increment_gradient(builder: GradientBuilder) -> None:
    builder.emit("assign", {"X": builder.output_grad("Out")}, {"Out": builder.input_grad("X")})


def _cast_gradient(builder: GradientBuilder) -> None:
    grad, result = builder.output_grad("Out"), builder.input_grad("X")
    if builder.attrs.get("in_dtype", -1) >= 0:
        attrs = {"in_dtype": builder.attrs["out_dtype"], "out_dtype": builder.attrs["in_dtype"]}
        builder.emit("cast", {"X": grad}, {"Out": result}, attrs)
    else:
        builder.emit("cast_grad", {"Out@GRAD": grad, "X": builder.input("X")}, {"X@GRAD": result})


_define(
    "scale",
    {"scale": 1.0, "bias": 0.0, "bias_after_scale": True},
    dtypes=REALS_AND_INTEGERS,
    tensor_attrs={"scale": ["ScaleTensor"]},
    raw=True,
    gradient=_scale_gradient,
)
_define("increment", {"step": 1.0}, dtypes=REALS_AND_INTEGERS, gradient=_increment_gradient)
for _type in ("cast", "transfer_dtype"):
    define_op(
        _type,
        kernel=cast_kernel(),
        attrs={"out_dtype": required("int")},
        channels_last=True,
        exact_dtype=True,
        gradient=_cast_gradient,
    )
define_op("cast_grad", kernel=cast_grad_kernel(), inputs="Out@GRAD X", outputs="X@GRAD?", no_need_buffer="X")
