"""The fused layers of transformers: attention, feed-forward blocks, and layer norms after a sum."""

import math
from functools import reduce
from typing import Any

from paddle_core.core.op_attrs import choice
from paddle_core.core.registry import GradientBuilder
from paddle_core.ops.composite import Emitter, Value, composite_op
from paddle_core.ops.fused import post_ops
from paddle_core.ops.fused.post_ops import added, scaled
from paddle_core.ops.fused.products import affine
from paddle_core.ops.shape_rules import require

_HEADS_FIRST = [0, 2, 1, 3]
_DROPOUT_MODE = choice("downgrade_in_infer", "upscale_in_train")


def _dropout_attrs(prefix: str) -> dict[str, Any]:
    kinds = {"rate": 0.5, "fix_seed": False, "seed": 0, "implementation": _DROPOUT_MODE}
    return {f"{prefix}_{name}": default for name, default in kinds.items()}


def _dropout(emit: Emitter, x: Value, prefix: str, attrs: dict[str, Any]) -> Value:
    return emit(
        "dropout",
        x,
        is_test=attrs["is_test"],
        dropout_prob=attrs[f"{prefix}_rate"],
        dropout_implementation=attrs[f"{prefix}_implementation"],
        fix_seed=attrs[f"{prefix}_fix_seed"],
        seed=attrs[f"{prefix}_seed"],
    )


def _normalized(emit: Emitter, x: Value, scale: Value | None, bias: Value | None, epsilon: float) -> Value:
    return emit("layer_norm", x, scale, bias, epsilon=epsilon, begin_norm_axis=-1)


def _scores(emit: Emitter, packed: Value) -> tuple[Value, Value]:
    """The scores and the values, by head, given queries, keys and values as [batch, tokens, 3, heads, width]."""
    parts = [emit("slice", packed, axes=[2], starts=[k], ends=[k + 1], decrease_axis=[2]) for k in range(3)]
    queries, keys, values = (emit("transpose2", part, axis=_HEADS_FIRST) for part in parts)
    return emit("matmul_v2", queries, keys, trans_y=True), values


def _masked_softmax_gradient(builder: GradientBuilder) -> None:
    grads = {"X@GRAD": builder.input_grad("X"), "Y@GRAD": builder.input_grad("Mask")}
    of_sum = [builder.temporary()]
    builder.emit(
        "softmax_grad", {"Out": builder.output("Out"), "Out@GRAD": builder.output_grad("Out")}, {"X@GRAD": of_sum}
    )
    builder.emit(
        "elementwise_add_grad", {"X": builder.input("X"), "Y": builder.input("Mask"), "Out@GRAD": of_sum}, grads
    )


@composite_op("fused_softmax_mask", inputs="X Mask", gradient=_masked_softmax_gradient)
def _masked_softmax(emit: Emitter, x: Value, mask: Value | None) -> Value:
    return emit("softmax", added(emit, x, mask))


def _attended(emit: Emitter, weights: Value, values: Value) -> Value:
    """As [batch, tokens, heads, width]."""
    return emit("transpose2", emit("matmul_v2", weights, values), axis=_HEADS_FIRST)


@composite_op("self_dp_attention", attrs={"alpha": 1.0}, harmless="head_number")
def _self_attention(emit: Emitter, packed: Value, mask: Value | None = None, *, alpha: float) -> Value:
    scores, values = _scores(emit, packed)
    return _attended(emit, _masked_softmax(emit, scaled(emit, scores, alpha), mask), values)


@composite_op(
    "multihead_matmul",
    inputs="Input W Bias BiasQK?",
    attrs={"alpha": 1.0, "head_number": 1},
    only={"transpose_Q": False, "transpose_K": True, "transpose_V": False},
)
def _multihead(emit: Emitter, x: Value, weights: Value, bias: Value, mask: Value | None, **attrs: Any) -> Value:
    projected = affine(emit, x, emit("flatten2", weights, axis=1), bias, row_dims=2)
    packed = emit("reshape2", projected, shape=[0, 0, 3, attrs["head_number"], -1])
    return emit("reshape2", _self_attention(emit, packed, mask, alpha=attrs["alpha"]), shape=[0, 0, -1])


@composite_op(
    "fused_attention",
    inputs="X LnScale? LnBias? QKVW QKVBias? SrcMask? OutLinearW OutLinearBias? Ln2Scale? Ln2Bias?",
    outputs="Y",
    attrs={
        "num_heads": -1,
        "transpose_qkv_wb": False,
        "pre_layer_norm": False,
        "epsilon": 1e-5,
        "ln_epsilon": 1e-5,
        "add_residual": True,
        "is_test": False,
        **_dropout_attrs("attn_dropout"),
        "attn_dropout_implementation": _DROPOUT_MODE.with_default("upscale_in_train"),
        **_dropout_attrs("dropout"),
    },
    only={"ring_id": -1},
)
def _attention_block(emit: Emitter, x: Value, *inputs: Value, **attrs: Any) -> Value:
    scale, bias, weights, packed_bias, mask, out_weights, out_bias, out_scale, out_shift = inputs
    if attrs["transpose_qkv_wb"]:  # [model width, 3 * heads * width], in place of [3, heads, width, model width]
        weights = emit("reshape2", weights, shape=[0, 3, attrs["num_heads"], -1])
        packed_bias = None if packed_bias is None else emit("reshape2", packed_bias, shape=[3, attrs["num_heads"], -1])
    else:
        weights = emit("transpose2", weights, axis=[3, 0, 1, 2])
    one_head = emit("slice", weights, axes=[0, 1, 2], starts=[0] * 3, ends=[1] * 3)
    width = emit("reduce_sum", emit("fill_any_like", one_head, value=1), reduce_all=True)

    hidden = _normalized(emit, x, scale, bias, attrs["epsilon"]) if attrs["pre_layer_norm"] else x
    scores, values = _scores(emit, added(emit, emit("mul", hidden, weights, x_num_col_dims=2), packed_bias))
    chances = _masked_softmax(emit, emit("elementwise_mul", scores, emit("rsqrt", width)), mask)
    attended = _attended(emit, _dropout(emit, chances, "attn_dropout", attrs), values)
    result = _dropout(emit, affine(emit, attended, out_weights, out_bias, row_dims=2), "dropout", attrs)
    result = added(emit, result, x if attrs["add_residual"] else None)
    return result if attrs["pre_layer_norm"] else _normalized(emit, result, out_scale, out_shift, attrs["ln_epsilon"])


@composite_op(
    "fused_feedforward",
    inputs="X Linear1Weight Linear1Bias? Linear2Weight Linear2Bias? Ln1Scale? Ln1Bias? Ln2Scale? Ln2Bias?",
    attrs={
        "pre_layer_norm": False,
        "ln1_epsilon": 1e-5,
        "ln2_epsilon": 1e-5,
        "act_method": choice("gelu", "relu"),
        "add_residual": True,
        "is_test": False,
        **_dropout_attrs("dropout1"),
        **_dropout_attrs("dropout2"),
    },
    only={"ring_id": -1},
)
def _feedforward_block(emit: Emitter, x: Value, *inputs: Value, **attrs: Any) -> Value:
    weights, bias, out_weights, out_bias, scale, shift, out_scale, out_shift = inputs
    hidden = _normalized(emit, x, scale, shift, attrs["ln1_epsilon"]) if attrs["pre_layer_norm"] else x
    hidden = emit(attrs["act_method"], added(emit, emit("matmul_v2", hidden, weights), bias))
    result = added(emit, emit("matmul_v2", _dropout(emit, hidden, "dropout1", attrs), out_weights), out_bias)
    result = added(emit, _dropout(emit, result, "dropout2", attrs), x if attrs["add_residual"] else None)
    return result if attrs["pre_layer_norm"] else _normalized(emit, result, out_scale, out_shift, attrs["ln2_epsilon"])


@composite_op(
    "fused_bias_dropout_residual_layer_norm",
    inputs="X Residual Bias? LnScale? LnBias?",
    outputs="Y",
    attrs={"ln_epsilon": 1e-5, "is_test": False, **_dropout_attrs("dropout")},
)
def _dropout_norm(emit: Emitter, x: Value, residual: Value, bias: Value | None, *norm: Value, **attrs: Any) -> Value:
    total = added(emit, _dropout(emit, added(emit, x, bias), "dropout", attrs), residual)
    return _normalized(emit, total, norm[0], norm[1], attrs["ln_epsilon"])


@composite_op(
    "fused_dropout_add",
    inputs="x y",
    outputs="out",
    attrs={
        "p": 0.5,
        "is_test": False,
        "mode": choice("upscale_in_train", "downgrade_in_infer"),
        "seed": 0,
        "fix_seed": False,
    },
)
def _dropout_add(emit: Emitter, x: Value, y: Value, *, p: float, mode: str, **attrs: Any) -> Value:
    return added(emit, emit("dropout", x, dropout_prob=p, dropout_implementation=mode, **attrs), y)


@composite_op("skip_layernorm", inputs="X Y Scale Bias", attrs={"epsilon": 1e-5}, harmless="begin_norm_axis")
def _skip_norm(emit: Emitter, x: Value, y: Value, scale: Value, bias: Value, *, epsilon: float) -> Value:
    return _normalized(emit, added(emit, x, y), scale, bias, epsilon)


@composite_op(
    "fused_bias_residual_layernorm",
    inputs="x bias? residual? norm_weight? norm_bias?",
    outputs="out residual_out?",
    attrs={"epsilon": 1e-5, "residual_alpha": 1.0, "begin_norm_axis": 1},
    only={"quant_scale": -1.0},
    harmless="quant_round_type quant_max_bound quant_min_bound",
)
def _residual_norm(
    emit: Emitter,
    x: Value,
    bias: Value | None,
    residual: Value | None,
    *norm: Value,
    residual_alpha: float,
    **attrs: Any,
) -> tuple[Value, Value]:
    """Without a norm's weights it only adds."""
    total = added(emit, added(emit, x, bias), None if residual is None else scaled(emit, residual, residual_alpha))
    return total if all(each is None for each in norm) else emit("layer_norm", total, *norm, **attrs), total


@composite_op(
    "fused_fc_elementwise_layernorm",
    inputs="X W Y Bias0? Scale? Bias1?",
    outputs="Out Mean? Variance?",
    attrs={"x_num_col_dims": 1, "activation_type": choice("", "relu"), "epsilon": 1e-5, "begin_norm_axis": 1},
)
def _dense_norm(
    emit: Emitter, x: Value, weights: Value, y: Value, bias: Value | None, *norm: Value, **attrs: Any
) -> list[Value]:
    dense = post_ops.activate(
        emit, affine(emit, x, weights, bias, attrs.pop("x_num_col_dims")), attrs.pop("activation_type")
    )
    return emit.outputs("layer_norm", added(emit, dense, y), *norm, **attrs)


@composite_op("fused_embedding_eltwise_layernorm", inputs="Ids+ Embs+ Bias Scale", attrs={"epsilon": 1e-5})
def _embedding_norm(
    emit: Emitter, ids: list[Value], tables: list[Value], bias: Value, scale: Value, *, epsilon: float
) -> Value:
    """Each of Ids is [batch, tokens] or [batch, tokens, 1]."""
    require(len(ids) == len(tables), "Ids and Embs must be equally many")
    rows = [
        emit("lookup_table_v2", table, emit("reshape2", each, shape=[0, 0]))
        for each, table in zip(ids, tables, strict=True)
    ]
    return _normalized(emit, reduce(lambda total, part: added(emit, total, part), rows), scale, bias, epsilon)


@composite_op("fused_softmax_mask_upper_triangle", gradient="fused_softmax_mask_upper_triangle_grad")
def _causal_softmax(emit: Emitter, x: Value) -> Value:
    future = emit("tril_triu", emit("fill_any_like", x, value=-math.inf), diagonal=1, lower=False)
    return _masked_softmax(emit, emit("tril_triu", x, lower=True), future)
