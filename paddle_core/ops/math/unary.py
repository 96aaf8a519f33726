"""Activations and the commonest functions of one tensor. kernels/elementwise/pointwise_table.h has their formulas."""

from collections.abc import Mapping
from typing import Any

from paddle_core.core.op_attrs import required
from paddle_core.core.registry import GradientBuilder, OpDef, define_op
from paddle_core.ops.math.dtype_sets import COMPLEX, REALS, REALS_AND_INTEGERS
from paddle_core.ops.math.pointwise import TAKE_COMPLEX, cast_grad_kernel, cast_kernel, unary_grad_kernel, unary_kernel

# For the planner: the built-in definition of each op that can be part of a chain, with its function.
CHAINABLE: dict[str, tuple[OpDef, str]] = {}


def dtypes_of(function: str, dtypes: str) -> str:
    """`dtypes`, and the complex ones if the function has a loop for them."""
    return f"{dtypes} {COMPLEX}" if function in TAKE_COMPLEX else dtypes


def define_unary(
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


def define_with_grad(
    type: str,
    attrs: Mapping[str, Any] | None = None,
    *,
    grad_reads: str = "X",
    function: str = "",
    dtypes: str = REALS,
    **options: Any,
) -> None:
    define_unary(type, attrs, function=function, dtypes=dtypes, gradient=f"{type}_grad", **options)
    grad_function = f"{function or type}_grad"
    define_op(
        f"{type}_grad",
        kernel=unary_grad_kernel(grad_function),
        inputs=f"{grad_reads} Out@GRAD",
        outputs="X@GRAD?",
        ignored_inputs="X" if grad_reads == "Out" else "Out",
        attrs=attrs,
        dtypes=dtypes_of(grad_function, dtypes),
        channels_last=True,
        **options,
    )


# Integers give float32, but for abs and square.
for _type in ("abs", "square", "log", "erf"):
    define_with_grad(_type, dtypes=REALS_AND_INTEGERS)
for _type in ("sqrt", "rsqrt", "reciprocal", "exp", "tanh", "sigmoid", "relu"):
    define_with_grad(_type, grad_reads="Out", dtypes=REALS_AND_INTEGERS)
define_with_grad("pow", {"factor": 1.0}, dtypes=REALS_AND_INTEGERS, tensor_attrs={"factor": ["FactorTensor"]})

for _type in ("silu", "logsigmoid", "softsign", "tanh_shrink"):
    define_with_grad(_type)
define_with_grad("relu6", {"threshold": 6.0}, grad_reads="Out")
define_with_grad("brelu", {"t_min": 0.0, "t_max": 24.0}, function="clip")
define_with_grad("leaky_relu", {"alpha": 0.02})
define_with_grad("thresholded_relu", {"threshold": 1.0, "value": 0.0})
define_with_grad("hard_sigmoid", {"slope": 0.2, "offset": 0.5}, grad_reads="Out")
define_with_grad("swish", {"beta": 1.0})
define_with_grad("hard_swish", {"threshold": 6.0, "scale": 6.0, "offset": 3.0})
define_with_grad("gelu", {"approximate": False})
define_with_grad("elu", {"alpha": 1.0})
define_with_grad("celu", {"alpha": 1.0})
define_with_grad("selu", {"scale": 1.0507009873554805, "alpha": 1.6732632423543772}, grad_reads="Out")
define_with_grad("softplus", {"beta": 1.0, "threshold": 20.0})
define_with_grad("soft_relu", {"threshold": 40.0}, grad_reads="Out")
define_with_grad("mish", {"threshold": 20.0})
define_with_grad("softshrink", {"lambda": 0.5})
define_with_grad("hard_shrink", {"threshold": 0.5, "keep_threshold": False})  # Paddle 3 keeps it
define_with_grad("stanh", {"scale_a": 0.67, "scale_b": 1.7159})
define_with_grad(
    "clip",
    {"min": float("-inf"), "max": float("inf")},
    dtypes=REALS_AND_INTEGERS,
    tensor_attrs={"min": ["Min"], "max": ["Max"]},
)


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


define_unary(
    "scale",
    {"scale": 1.0, "bias": 0.0, "bias_after_scale": True},
    dtypes=REALS_AND_INTEGERS,
    tensor_attrs={"scale": ["ScaleTensor"]},
    raw=True,
    gradient=_scale_gradient,
)
define_unary("increment", {"step": 1.0}, dtypes=REALS_AND_INTEGERS, gradient=_increment_gradient)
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
