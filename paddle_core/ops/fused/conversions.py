"""The ops with which Paddle's passes move between float32, int8 and bfloat16, and between layouts."""

from typing import Any

from paddle_core.core.errors import UnsupportedError
from paddle_core.core.op_attrs import choice, ints, required
from paddle_core.core.vartype import VarType
from paddle_core.ops.composite import Emitter, Value, composite_op
from paddle_core.ops.fused.post_ops import SIGNED, UNSIGNED, bounds_like, from_levels, has_scales, scaled, to_levels

_SLOTS: dict[str, Any] = {"inputs": "Input", "outputs": "Output"}
_AFFINE = {"Scale": 1.0, "Shift": 0.0}


def _to_bfloat16(emit: Emitter, x: Value) -> Value:
    """A file that still declares float32 is left in it."""
    return emit("cast", x, out_dtype=VarType.BF16) if emit.result_type == VarType.BF16 else x


@composite_op(
    "quantize", attrs=_AFFINE | {"is_negative_input": False, "bfloat16": False}, harmless="output_format", **_SLOTS
)
def _quantize(emit: Emitter, x: Value, **attrs: Any) -> Value:
    if attrs["bfloat16"]:
        return _to_bfloat16(emit, scaled(emit, x, attrs["Scale"], attrs["Shift"]))
    is_signed = attrs["is_negative_input"] and not attrs["Shift"]
    x = emit("cast", x, out_dtype=VarType.FP32)
    return to_levels(emit, x, attrs["Scale"], SIGNED if is_signed else UNSIGNED, attrs["Shift"])


@composite_op("dequantize", attrs=_AFFINE, harmless="is_negative_input", **_SLOTS)
def _dequantize(emit: Emitter, x: Value, **attrs: Any) -> Value:
    if has_scales(attrs["Scale"]) or attrs["Shift"]:
        return from_levels(emit, x, attrs["Scale"], attrs["Shift"])
    return emit("cast", x, out_dtype=VarType.FP32)  # from bfloat16, which must not be rounded


# Paddle's default shifts are 1, but a file leaves them out only if it is from before there were any.
@composite_op("requantize", attrs={"Scale_in": 1.0, "Scale_out": 1.0, "Shift_in": 0.0, "Shift_out": 0.0}, **_SLOTS)
def _requantize(emit: Emitter, x: Value, **attrs: Any) -> Value:
    values = from_levels(emit, x, attrs["Scale_in"], attrs["Shift_in"])
    bounds = UNSIGNED if attrs["Shift_out"] else bounds_like(emit, x)
    return to_levels(emit, values, attrs["Scale_out"], bounds, attrs["Shift_out"])


@composite_op(
    "fused_transpose",
    outputs="Out XShape?",
    attrs={
        "axis": required("ints"),
        "fused_squeeze2_axes": ints(),
        "fused_unsqueeze2_axes": ints(),
        "fused_reshape2_shape": ints(),
        "scale": 1.0,
        "shift": 0.0,
        "output_data_type": choice("", "fp32", "bf16", "int8", "uint8"),
    },
    harmless="data_format",
)
def _transpose(emit: Emitter, x: Value, *, scale: float, shift: float, **attrs: Any) -> tuple[Value, None]:
    if attrs["fused_squeeze2_axes"]:
        x = emit("squeeze2", x, axes=attrs["fused_squeeze2_axes"])
    x = emit("transpose2", x, axis=attrs["axis"])
    if attrs["fused_unsqueeze2_axes"]:
        x = emit("unsqueeze2", x, axes=attrs["fused_unsqueeze2_axes"])
    elif attrs["fused_reshape2_shape"]:
        x = emit("reshape2", x, shape=attrs["fused_reshape2_shape"])
    match attrs["output_data_type"]:
        case "int8" | "uint8" as kind:
            return to_levels(emit, x, scale, SIGNED if kind == "int8" else UNSIGNED, shift), None
        case "fp32":
            return scaled(emit, emit("cast", x, out_dtype=VarType.FP32), scale, -shift * scale), None
        case "bf16":
            return _to_bfloat16(emit, scaled(emit, x, scale, shift)), None
    return scaled(emit, x, scale, shift), None


_NHWC, _NCHW = 1, 2  # in Paddle's DataLayout


@composite_op("transfer_layout", attrs={"src_layout": -1, "dst_layout": required("int")})
def _transfer_layout(emit: Emitter, x: Value, *, src_layout: int, dst_layout: int) -> Value:
    """A tensor whose layout is not stated is NCHW."""
    source = _NCHW if src_layout == -1 else src_layout
    if {source, dst_layout} != {_NHWC, _NCHW}:
        raise UnsupportedError(f"'src_layout' is {src_layout} and 'dst_layout' {dst_layout}, not NCHW and NHWC")
    return emit("transpose2", x, axis=[0, 2, 3, 1] if dst_layout == _NHWC else [0, 3, 1, 2])
