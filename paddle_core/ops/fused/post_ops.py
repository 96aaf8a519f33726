"""What oneDNN's passes attach to an op: an activation, a factor, and the scales of an int8 model.

An int8 model is computed in float32. Its tensors hold the same whole numbers, or levels, as they would in oneDNN.
Here a scale is the number of levels for each unit of value.
"""

import math
from collections.abc import Sequence
from typing import Any

from paddle_core.core.op_attrs import choice
from paddle_core.core.vartype import VarType, element_type
from paddle_core.ops.composite import Emitter, Value
from paddle_core.ops.shape_rules import require

Bounds = tuple[int, int]
SIGNED, UNSIGNED = (-128, 127), (0, 255)
_EITHER = (SIGNED[0], UNSIGNED[1])
_BOUNDS: dict[VarType | None, Bounds] = {VarType.INT8: SIGNED, VarType.UINT8: UNSIGNED}

_PLAIN = ("abs", "gelu", "mish", "relu", "sigmoid", "silu", "sqrt", "tanh")
_OTHERS = ("clip", "gelu_erf", "gelu_tanh", "hard_sigmoid", "hard_swish", "identity", "leaky_relu", "relu6", "swish")
ACTIVATION = choice("", *_PLAIN, *_OTHERS)
POST_OPS = {"fuse_activation": ACTIVATION, "fuse_alpha": 0.0, "fuse_beta": 0.0, "fused_output_scale": 1.0}
OUTPUT_SCALE = {"Scale_out": 1.0, "force_fp32_output": False}


def activate(emit: Emitter, x: Value, name: str, alpha: float = 0.0, beta: float = 0.0) -> Value:
    """`alpha` and `beta` are oneDNN's two parameters. Older passes leave them at zero for the usual values."""
    match name:
        case "" | "identity":
            return x
        case "clip":
            return emit("clip", x, min=alpha, max=beta)
        case "gelu_erf" | "gelu_tanh":
            return emit("gelu", x, approximate=name == "gelu_tanh")
        case "hard_sigmoid":
            return emit("hard_sigmoid", x, slope=alpha, offset=beta)
        case "hard_swish" if alpha > 0 and beta > 0:
            return emit("hard_swish", x, threshold=1 / alpha, scale=1 / alpha, offset=beta / alpha)
        case "leaky_relu":
            return emit("leaky_relu", x, alpha=alpha)
        case "relu6":
            return emit("relu6", x, threshold=beta or alpha or 6.0)
        case "swish":
            return emit("swish", x, beta=alpha or 1.0)
    return emit(name, x)


def apply_post_ops(emit: Emitter, x: Value, attrs: dict[str, Any]) -> Value:
    x = activate(emit, x, attrs["fuse_activation"], attrs["fuse_alpha"], attrs["fuse_beta"])
    return scaled(emit, x, attrs["fused_output_scale"])


def scaled(emit: Emitter, x: Value, factor: float, bias: float = 0.0) -> Value:
    return x if factor == 1 and bias == 0 else emit("scale", x, scale=factor, bias=bias)


def added(emit: Emitter, x: Value, addend: Value | None, axis: int = -1) -> Value:
    return x if addend is None else emit("elementwise_add", x, addend, axis=axis)


def has_scales(*scales: float) -> bool:
    """Whether an op runs on int8. Its `mkldnn_data_type` does not tell: a pass sets that on ops that it then skips."""
    return any(scale != 1 for scale in scales)


def _check_scales(*scales: float) -> None:
    require(bool(scales) and all(0 < scale < math.inf for scale in scales), "a scale must be positive and finite")


def from_levels(emit: Emitter, levels: Value, scale: float, shift: float = 0.0) -> Value:
    """Rounding makes whole numbers again of levels that were averaged on the way."""
    _check_scales(scale)
    return scaled(emit, emit("rint", emit("cast", levels, out_dtype=VarType.FP32)), 1 / scale, -shift / scale)


def bounds_like(emit: Emitter, levels: Value) -> Bounds:
    """For a result that has the type of an input. Most files do not record whether that is signed."""
    declared = emit.declared(levels)
    return _BOUNDS.get(None if declared is None else element_type(declared.dtype), _EITHER)


def to_levels(emit: Emitter, x: Value, scale: float, bounds: Bounds, shift: float = 0.0) -> Value:
    """They have an integer type unless their variable is declared float32, as Paddle's passes leave it."""
    _check_scales(scale)
    dtype = emit.result_type or next((dtype for dtype, own in _BOUNDS.items() if own == bounds), None)
    lowest, top = _BOUNDS.get(dtype, bounds)
    levels = emit("rint", emit("clip", scaled(emit, x, scale, shift), min=lowest, max=top))
    return emit("cast", levels, out_dtype=dtype) if dtype in _BOUNDS else levels


def to_output(emit: Emitter, x: Value, bounds: Bounds, attrs: dict[str, Any]) -> Value:
    """The result of an int8 layer, given the attributes in OUTPUT_SCALE."""
    return x if attrs["force_fp32_output"] else to_levels(emit, x, attrs["Scale_out"], bounds)


def rounded_weights(emit: Emitter, weights: Value, scales: Sequence[float], axis: int) -> Value:
    """The float32 weights of an int8 layer, with only the precision that oneDNN keeps of them."""
    # A channel of zeros gets a scale of zero or infinity, and any other does as well for it.
    gains = [scale if 0 < scale < math.inf else 1.0 for scale in scales]
    _check_scales(*gains)
    gain = emit.constant(gains, [len(gains)])
    levels = emit("clip", emit("elementwise_mul", weights, gain, axis=axis), min=SIGNED[0], max=SIGNED[1])
    return emit("elementwise_div", emit("rint", levels), gain, axis=axis)
