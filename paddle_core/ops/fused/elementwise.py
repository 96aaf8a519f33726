"""Elementwise ops with an activation, a bias or a mask."""

from functools import partial
from typing import Any

from paddle_core.core.errors import UnsupportedError
from paddle_core.core.op_attrs import choice, ints, required
from paddle_core.ops.composite import Emitter, Value, composite_op
from paddle_core.ops.fused import post_ops
from paddle_core.ops.shape_rules import require


def _binary(op_type: str, emit: Emitter, x: Value, y: Value, **attrs: Any) -> Value:
    x_scale, y_scale, scale = attrs["scale_x"], attrs["scale_y"], attrs["scale_out"]
    is_int8, bounds = post_ops.has_scales(x_scale, y_scale, scale), post_ops.bounds_like(emit, x)
    if is_int8:
        x, y = post_ops.from_levels(emit, x, x_scale), post_ops.from_levels(emit, y, y_scale)
    result = post_ops.apply_post_ops(emit, emit(op_type, x, y, axis=attrs["axis"]), attrs)
    if is_int8:
        result = post_ops.to_levels(emit, result, scale, bounds)
    return emit("unsqueeze2", result, axes=attrs["fused_unsqueeze2_axes"]) if attrs["fused_unsqueeze2_axes"] else result


for _verb in ("add", "sub", "mul", "div"):
    composite_op(
        f"fused_elementwise_{_verb}",
        inputs="X Y",
        attrs={
            "axis": -1,
            **post_ops.POST_OPS,
            "fused_unsqueeze2_axes": ints(),
            **dict.fromkeys(("scale_x", "scale_y", "scale_out"), 1.0),
        },
        harmless="x_data_format y_data_format",
    )(partial(_binary, f"elementwise_{_verb}"))


@composite_op("fused_softplus", attrs={"beta": 1.0, "threshold": 20.0, **post_ops.POST_OPS})
def _softplus(emit: Emitter, x: Value, *, beta: float, threshold: float, **attrs: Any) -> Value:
    return post_ops.apply_post_ops(emit, emit("softplus", x, beta=beta, threshold=threshold), attrs)


_BINARY_FUNCTORS = ("elementwise_add", "elementwise_mul")
_UNARY_FUNCTORS = {"relu": "relu", "sigmoid": "sigmoid", "tanh": "tanh", "gelu": "gelu_tanh"}


def _functors(functor_list: list[str]) -> tuple[str, str, bool]:
    """The binary functor, the unary one, and whether it is binary(x, unary(y)) and not unary(binary(x, y))."""
    is_binary = [name in _BINARY_FUNCTORS for name in functor_list]
    require(sorted(is_binary) == [False, True], "functor_list must name one binary and one unary functor")
    binary, unary = functor_list if is_binary[0] else functor_list[::-1]
    if unary != "scale" and unary not in _UNARY_FUNCTORS:
        raise UnsupportedError(f"attribute 'functor_list' names {unary!r}")
    return binary, unary, is_binary[0]


def _unary(emit: Emitter, name: str, x: Value, scale: float) -> Value:
    return emit("scale", x, scale=scale) if name == "scale" else post_ops.activate(emit, x, _UNARY_FUNCTORS[name])


def _unary_grad(emit: Emitter, name: str, x: Value, grad: Value, scale: float) -> Value:
    if name == "scale":
        return emit("scale", grad, scale=scale)
    return emit("gelu_grad", x, grad, approximate=True) if name == "gelu" else emit(f"{name}_grad", emit(name, x), grad)


def _compound(
    emit: Emitter, x: Value, y: Value, *, functor_list: list[str], axis: int, scale: float
) -> tuple[Value, Value]:
    binary, unary, binary_is_outer = _functors(functor_list)
    if binary_is_outer:
        intermediate = _unary(emit, unary, y, scale)
        return emit(binary, x, intermediate, axis=axis), intermediate
    intermediate = emit(binary, x, y, axis=axis)
    return _unary(emit, unary, intermediate, scale), intermediate


def _compound_grad(
    emit: Emitter, x: Value, y: Value, grad: Value, *, functor_list: list[str], axis: int, scale: float
) -> tuple[Value, ...]:
    binary, unary, binary_is_outer = _functors([name.removesuffix("_grad") for name in functor_list])
    if binary_is_outer:
        x_grad, grad = emit.outputs(f"{binary}_grad", x, _unary(emit, unary, y, scale), grad, axis=axis)
        return x_grad, _unary_grad(emit, unary, y, grad, scale)
    grad = _unary_grad(emit, unary, emit(binary, x, y, axis=axis), grad, scale)
    return tuple(emit.outputs(f"{binary}_grad", x, y, grad, axis=axis))


_COMPOUND: dict[str, Any] = {
    "attrs": {"functor_list": required("strings"), "axis": -1, "scale": 0.0},
    "harmless": "save_intermediate_out recomputation",
}
for _type in ("fused_elemwise_activation", "fused_elemwise_add_activation"):
    composite_op(_type, inputs="X Y", outputs="Out IntermediateOut?", gradient=f"{_type}_grad", **_COMPOUND)(_compound)
    composite_op(
        f"{_type}_grad",
        inputs="X Y Out@GRAD",
        outputs="X@GRAD? Y@GRAD?",
        ignored_inputs="Out IntermediateOut",
        **_COMPOUND,
    )(_compound_grad)


@composite_op(
    "fused_bias_act",
    inputs="x bias?",
    outputs="out",
    attrs={"act_method": choice("gelu", "relu", "swiglu")},
    only={"quant_scale": -1.0},
    harmless="compute_dtype quant_round_type quant_max_bound quant_min_bound",
)
def _bias_activation(emit: Emitter, x: Value, bias: Value | None, *, act_method: str) -> Value:
    return emit(act_method, post_ops.added(emit, x, bias))


@composite_op(
    "fusion_transpose_flatten_concat",
    inputs="X+",
    attrs={"trans_axis": required("ints"), "flatten_axis": required("int"), "concat_axis": required("int")},
)
def _gather_heads(
    emit: Emitter, heads: list[Value], *, trans_axis: list[int], flatten_axis: int, concat_axis: int
) -> Value:
    flat = [emit("flatten2", emit("transpose2", head, axis=trans_axis), axis=flatten_axis) for head in heads]
    return emit("concat", flat, axis=concat_axis)
