"""Fully connected layers, and matrix products with what was fused around them."""

from typing import Any

from paddle_core.core.op_attrs import choice, ints
from paddle_core.ops.composite import Emitter, Value, composite_op
from paddle_core.ops.fused import post_ops
from paddle_core.ops.fused.post_ops import added
from paddle_core.ops.shape_rules import require

_PADDING = 4  # with padding_weights, W has this many spare rows and columns
_DENSE = {"in_num_col_dims": 1, "activation_type": post_ops.ACTIVATION, "padding_weights": False}


def affine(emit: Emitter, x: Value, weights: Value, bias: Value | None, row_dims: int = 1) -> Value:
    """x times weights plus bias, where the first `row_dims` dims of x make the rows."""
    bias = None if bias is None else emit("reshape2", bias, shape=[-1])
    return added(emit, emit("mul", x, weights, x_num_col_dims=row_dims), bias)


def _unpadded(emit: Emitter, weights: Value, is_padded: bool) -> Value:
    return emit("slice", weights, axes=[0, 1], starts=[0, 0], ends=[-_PADDING] * 2) if is_padded else weights


@composite_op(
    "fc",
    inputs="Input W Bias? ResidualData?",
    attrs={
        **_DENSE,
        **post_ops.POST_OPS,
        **post_ops.OUTPUT_SCALE,
        "fused_reshape2_shape": ints(),
        "Scale_in": 1.0,
        "Scale_in_eltwise": 1.0,
        "Scale_weights": [1.0],
    },
    harmless="fuse_residual_connection",
)
def _fc(emit: Emitter, x: Value, weights: Value, bias: Value | None, residual: Value | None, **attrs: Any) -> Value:
    weights = _unpadded(emit, weights, attrs["padding_weights"])
    is_int8 = post_ops.has_scales(attrs["Scale_in"], *attrs["Scale_weights"])
    if is_int8:
        x = post_ops.from_levels(emit, x, attrs["Scale_in"])
        weights = post_ops.rounded_weights(emit, weights, attrs["Scale_weights"], axis=1)
        residual = None if residual is None else post_ops.from_levels(emit, residual, attrs["Scale_in_eltwise"])
    result = added(emit, affine(emit, x, weights, bias, attrs["in_num_col_dims"]), residual)
    result = post_ops.apply_post_ops(emit, post_ops.activate(emit, result, attrs["activation_type"]), attrs)
    if is_int8:
        bounds = post_ops.UNSIGNED if attrs["activation_type"] == "relu" else post_ops.SIGNED
        result = post_ops.to_output(emit, result, bounds, attrs)
    return emit("reshape2", result, shape=attrs["fused_reshape2_shape"]) if attrs["fused_reshape2_shape"] else result


@composite_op("gemm_epilogue", inputs="input w bias?", outputs="out", attrs=_DENSE)
def _gemm_epilogue(emit: Emitter, x: Value, weights: Value, bias: Value | None, **attrs: Any) -> Value:
    return emit("fc", x, weights, bias, **attrs)


@composite_op(
    "fused_gemm_epilogue",
    inputs="X Y Bias",
    outputs="Out ReserveSpace?",
    attrs={"trans_x": False, "trans_y": False, "activation": choice("none", "relu", "gelu")},
)
def _linear(
    emit: Emitter, x: Value, y: Value, bias: Value, *, activation: str, **transposes: bool
) -> tuple[Value, None]:
    total = added(emit, emit("matmul_v2", x, y, **transposes), bias)
    return post_ops.activate(emit, total, {"none": "", "relu": "relu", "gelu": "gelu_tanh"}[activation]), None


@composite_op("fusion_repeated_fc_relu", inputs="X W+ Bias+", outputs="ReluOut* Out")
def _repeated_fc(emit: Emitter, x: Value, weights: list[Value], biases: list[Value]) -> tuple[list[Value], Value]:
    require(len(weights) == len(biases), "W and Bias must be equally many")
    layers = [x]
    for matrix, bias in zip(weights, biases, strict=True):
        layers.append(emit("relu", affine(emit, layers[-1], matrix, bias)))
    return layers[1:-1], layers[-1]


@composite_op(
    "fusion_squared_mat_sub", inputs="X Y", outputs="SquaredX? SquaredY? SquaredXY? Out", attrs={"scalar": 1.0}
)
def _squared_difference(emit: Emitter, x: Value, y: Value, *, scalar: float) -> tuple[Value, ...]:
    squares = [emit("square", each) for each in (x, y, emit("matmul_v2", x, y))]
    difference = emit("elementwise_sub", squares[2], emit("matmul_v2", *squares[:2]))
    return *squares, post_ops.scaled(emit, difference, scalar)


@composite_op(
    "fused_matmul",
    inputs="X Y ResidualData?",
    attrs={
        "trans_x": False,
        "trans_y": False,
        "matmul_alpha": 1.0,
        **post_ops.POST_OPS,
        **post_ops.OUTPUT_SCALE,
        **{f"fused_{move}_{slot}": ints() for move in ("reshape", "transpose") for slot in ("X", "Y", "Out")},
        "Scale_x": 1.0,
        "Scale_y": 1.0,
        "Scale_in_eltwise": 0.0,
    },
    only={"head_number": 1},
    harmless="alpha transpose_X transpose_Y",  # left over from `matmul`; the pass copies them to the ones above
)
def _matmul(emit: Emitter, x: Value, y: Value, residual: Value | None, **attrs: Any) -> Value:
    is_int8 = post_ops.has_scales(attrs["Scale_x"], attrs["Scale_y"])
    factors = []
    for slot, factor in (("X", x), ("Y", y)):
        if is_int8:
            factor = post_ops.from_levels(emit, factor, attrs[f"Scale_{slot.lower()}"])
        if attrs[f"fused_reshape_{slot}"] and attrs[f"fused_transpose_{slot}"]:
            factor = emit("reshape2", factor, shape=attrs[f"fused_reshape_{slot}"])
            factor = emit("transpose2", factor, axis=attrs[f"fused_transpose_{slot}"])
        factors.append(factor)
    product = emit("matmul_v2", *factors, trans_x=attrs["trans_x"], trans_y=attrs["trans_y"])
    result = post_ops.scaled(emit, product, attrs["matmul_alpha"])
    if attrs["fused_reshape_Out"] and attrs["fused_transpose_Out"]:
        result = emit("transpose2", result, axis=attrs["fused_transpose_Out"])
        result = emit("reshape2", result, shape=attrs["fused_reshape_Out"])
    if residual is not None and attrs["Scale_in_eltwise"]:
        residual = post_ops.from_levels(emit, residual, attrs["Scale_in_eltwise"])
    result = post_ops.apply_post_ops(emit, added(emit, result, residual), attrs)
    return post_ops.to_output(emit, result, post_ops.SIGNED, attrs) if is_int8 else result
