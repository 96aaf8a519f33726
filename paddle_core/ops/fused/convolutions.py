"""Convolutions that also add a bias and a residual, and apply an activation."""

from functools import partial
from typing import Any

from paddle_core.core.op_attrs import floats, ints
from paddle_core.core.vartype import VarType
from paddle_core.ops.composite import Emitter, Value, composite_op
from paddle_core.ops.fused import post_ops
from paddle_core.ops.fused.post_ops import added
from paddle_core.ops.linear.conv_attrs import conv_attrs
from paddle_core.ops.shape_rules import require

_INPUTS = "Input Filter Bias? ResidualData?"
_ONEDNN = {
    **post_ops.POST_OPS,
    **post_ops.OUTPUT_SCALE,
    "fuse_relu": False,
    "fuse_residual_connection": False,
    "Scale_in": 1.0,
    "Scale_in_eltwise": 1.0,
    "Scale_weights": [1.0],
    "Output_shift_scale": floats(),
    "Bias_scales": floats(),
}
_ONLY = {"fuse_relu_before_depthwise_conv": False}
_CUDNN = "exhaustive_search use_addto workspace_size_MB"


def _convolve(
    emit: Emitter, op_type: str, x: Value, filters: Value, bias: Value | None, window: dict[str, Any]
) -> Value:
    channel_axis = -1 if window["data_format"] in ("NHWC", "NDHWC") else 1
    bias = None if bias is None else emit("reshape2", bias, shape=[-1])
    return added(emit, emit(op_type, x, filters, **window), bias, channel_axis)


def _int8_weights(emit: Emitter, filters: Value, bias: Value | None, attrs: dict[str, Any]) -> tuple[Value, Value]:
    """In float32. One pass stores them as integers, and leaves their scales only within Output_shift_scale."""
    shifts = attrs["Output_shift_scale"]
    if not shifts or post_ops.has_scales(*attrs["Scale_weights"]):
        return post_ops.rounded_weights(emit, filters, attrs["Scale_weights"], axis=0), bias
    # The shifts lead from sums of products of levels to the output's levels, or to values if more is to be done.
    is_direct = not (attrs["force_fp32_output"] or attrs["fuse_activation"])
    require(attrs["Scale_out"] > 0, "Scale_out must be positive")
    steps = [shift / attrs["Scale_out"] if is_direct else shift for shift in shifts]

    def restored(levels: Value, gain: float) -> Value:
        factors = emit.constant([step * gain for step in steps], [len(steps)])
        return emit("elementwise_mul", emit("cast", levels, out_dtype=VarType.FP32), factors, axis=0)

    is_bias_stored = bias is not None and attrs["Bias_scales"] == [1.0]
    return restored(filters, attrs["Scale_in"]), restored(bias, 1.0) if is_bias_stored else bias


def _onednn_conv(
    op_type: str, emit: Emitter, x: Value, filters: Value, bias: Value | None, residual: Value | None, **attrs: Any
) -> Value:
    window = {name: value for name, value in attrs.items() if name not in _ONEDNN}
    if attrs["fuse_relu"]:
        attrs["fuse_activation"] = "relu"
    if not attrs["fuse_residual_connection"]:
        residual = None
    is_int8 = post_ops.has_scales(attrs["Scale_in"], *attrs["Scale_weights"])
    bounds = post_ops.UNSIGNED if attrs["fuse_activation"] in ("relu", "relu6") else post_ops.SIGNED
    if residual is not None:
        bounds = post_ops.bounds_like(emit, residual)  # oneDNN writes the result over it
    if is_int8:
        x = post_ops.from_levels(emit, x, attrs["Scale_in"])
        filters, bias = _int8_weights(emit, filters, bias, attrs)
        residual = None if residual is None else post_ops.from_levels(emit, residual, attrs["Scale_in_eltwise"])
    result = post_ops.apply_post_ops(
        emit, added(emit, _convolve(emit, op_type, x, filters, bias, window), residual), attrs
    )
    return post_ops.to_output(emit, result, bounds, attrs) if is_int8 else result


for _type, _window in (("conv2d", conv_attrs(2)), ("conv3d", conv_attrs(3)), ("conv2d_transpose", conv_attrs(2, True))):
    composite_op(
        f"fused_{_type}",
        inputs=_INPUTS,
        outputs="Output",
        attrs=_window | _ONEDNN,
        only=_ONLY,
        harmless=f"{_CUDNN} Activation_scale Sum_scale",
    )(partial(_onednn_conv, _type))


def _cudnn_conv(
    emit: Emitter, x: Value, filters: Value, bias: Value | None, residual: Value | None, **attrs: Any
) -> tuple[Value, list[Value]]:
    """With `split_channels`, it stands for several convolutions of one input, whose results are in `Outputs`."""
    window = {name: attrs[name] for name in conv_attrs(2)}
    total = added(emit, _convolve(emit, "conv2d", x, filters, bias, window), residual)
    name = attrs["activation"]
    result = post_ops.activate(emit, total, name, attrs["fuse_alpha"] if name == "leaky_relu" else 0.0)
    axis, parts, start = 3 if attrs["data_format"] == "NHWC" else 1, [], 0
    for count in attrs["split_channels"]:
        parts.append(emit("slice", result, axes=[axis], starts=[start], ends=[start + count]))
        start += count
    return result, parts


for _type in ("fused_conv2d_add_act", "conv2d_fusion"):
    composite_op(
        _type,
        inputs=_INPUTS,
        outputs="Output Outputs*",
        attrs=conv_attrs(2)
        | {"activation": post_ops.ACTIVATION.with_default("relu"), "split_channels": ints(), "fuse_alpha": 0.0},
        only=_ONLY | {"fuse_activation": "", "fuse_relu": False},
        harmless=f"{_CUDNN} fuse_beta fuse_residual_connection Scale_in Scale_in_eltwise Scale_out Scale_weights",
    )(_cudnn_conv)
