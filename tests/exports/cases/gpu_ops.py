"""Ops that Paddle's CPU build cannot run from JSON, most of which only programs for a GPU have.

That build cannot call them either, but it can translate them from a .pdmodel. The expected outputs come from the same
computation in ordinary ops.
"""

import numpy as np
import paddle as P
from paddle.incubate.nn import functional as incubate
from paddle.nn import functional as F

from .table import fixed, functions, ints
from .table import foreign_op as op

X = fixed(4, 6)
TOKENS = fixed(2, 4, 4)
IMAGES = fixed(2, 4, 4, 6)
NO_DROPOUT = {"rate": 0.5, "fix_seed": False, "seed": 0, "implementation": "upscale_in_train"}


def pairs(*inputs, route="translated", **cases):
    """Each case is the op, and its reference."""
    for name, (call, reference) in cases.items():
        functions(*inputs, route=route, reference=reference, **{name: call})


def no_dropout(*layers):
    return {f"{layer}_{name}": value for layer in layers for name, value in NO_DROPOUT.items()}


def normalized(x, scale, bias):
    return F.layer_norm(x, x.shape[-1], scale, bias)


def attended(q, k, v, mask=0):
    """Of [batch, length, heads, width]."""
    scores = P.einsum("bqhw,bkhw->bhqk", q, k) * q.shape[-1] ** -0.5 + mask
    return P.einsum("bhqk,bkhw->bqhw", F.softmax(scores), v)


def self_attended(x, weight, bias, mask=0):
    """With two heads. `weight` is [width, 3 * width]."""
    return attended(*(x @ weight + bias).reshape([0, 0, 3, 2, -1]).unbind(2), mask).flatten(2)


def qkv_weight(x):
    return P.concat([x[0], x[1], x[0].T], 1)


def with_margin(x, label):
    chosen = F.one_hot(label, 6)
    logits = 4 * (chosen * (P.cos(P.acos(x) + 0.5) - 0.1) + (1 - chosen) * x)
    return F.cross_entropy(logits, label[:, None], reduction="none")


pairs(
    X,
    route="jit",
    fused_linear=(lambda x: incubate.fused_linear(x, x, x[:, 0], True), lambda x: x @ x.T + x[:, 0]),
    fused_rms_norm=(
        lambda x: incubate.fused_rms_norm(x, x[0], x[1], 1e-5, 1, x[2], x * x)[:2],
        lambda x: [(y := x + x[2] + x * x) * (y.square().mean(-1, True) + 1e-5).rsqrt() * x[0] + x[1], y],
    ),
    fused_layer_norm=(
        lambda x: incubate.fused_layer_norm(x, x[0], x[1], 1e-5, 0.5, 1, x[2], x * x)[:2],
        lambda x: [normalized(x + x[2] + x * x / 2, x[0], x[1]), x + x[2] + x * x / 2],
    ),
)
pairs(
    X,
    extremes_with_index=(
        lambda x: [op(f"{kind}_with_index", {"x": x}, "indices:int64 values", dim=1) for kind in ("max", "min")],
        lambda x: [x.argmax(1), x.argmin(1)],
    ),
    rms_norm=(
        lambda x: op("rms_norm", {"x": x, "scale": x[0]}, "y invvar", normalized_shape=[6], epsilon=np.float64(1e-3)),
        lambda x: x * (x.square().mean(-1, True) + 1e-3).rsqrt() * x[0],
    ),
    uniform_in_place=(
        lambda x: op("uniform_random_inplace", {"X": x}, min=2.0, max=3.0) // 1,
        lambda x: P.full_like(x, 2),
    ),
    legacy_matmul=(
        lambda x: op("legacy_matmul", {"x": x, "y": x}, "out", transpose_x=False, transpose_y=True, alpha=0.5),
        lambda x: x @ x.T / 2,
    ),
    matmul_with_flatten=(
        lambda x: op("matmul_with_flatten", {"x": x, "y": x.T}, "out", x_num_col_dims=1, y_num_col_dims=1),
        lambda x: x @ x.T,
    ),
    soft_relu=(lambda x: op("soft_relu", {"X": x}, threshold=1.0), lambda x: F.softplus(x.clip(-1, 1))),
    fc=(
        lambda x: op("fc", {"Input": x, "W": x.T, "Bias": x[:, 0]}, activation_type="relu"),
        lambda x: F.relu(x @ x.T + x[:, 0]),
    ),
    gemm_epilogue=(
        lambda x: op("gemm_epilogue", {"input": x, "w": x.T, "bias": x[:, 0]}, "out", activation_type="relu"),
        lambda x: F.relu(x @ x.T + x[:, 0]),
    ),
    squared_mat_sub=(
        lambda x: op("fusion_squared_mat_sub", {"X": x, "Y": x.T}, "Out SquaredX SquaredY SquaredXY", scalar=0.5),
        lambda x: ((x @ x.T) ** 2 - x**2 @ x.T**2) / 2,
    ),
    fused_division=(
        lambda x: op("fused_elementwise_div", {"X": x, "Y": x + 3}, fuse_activation="relu"),
        lambda x: F.relu(x / (x + 3)),
    ),
    fused_activation=(
        lambda x: [
            op(type, {"X": x, "Y": x * x}, "Out IntermediateOut", functor_list=["relu", "elementwise_add"])
            for type in ("fused_elemwise_activation", "fused_elemwise_add_activation")
        ],
        lambda x: [F.relu(x + x * x)] * 2,
    ),
    fused_bias_act=(lambda x: op("fused_bias_act", {"x": x, "bias": x[0]}, "out"), lambda x: F.gelu(x + x[0])),
    fused_dropout_add=(
        lambda x: op(
            "fused_dropout_add",
            {"x": x, "y": x * x},
            "out seed_offset",
            p=0.25,
            is_test=True,
            mode="downgrade_in_infer",
        ),
        lambda x: x * 0.75 + x * x,
    ),
    fused_fc_layer_norm=(
        lambda x: op(
            "fused_fc_elementwise_layernorm",
            {"X": x[:, :4], "W": x, "Y": x * x, "Bias0": x[0], "Scale": x[1], "Bias1": x[2]},
            "Out Mean Variance",
        ),
        lambda x: normalized(x[:, :4] @ x + x[0] + x * x, x[1], x[2]),
    ),
)
pairs(
    TOKENS,
    skip_layernorm=(
        lambda x: op(
            "skip_layernorm", {"X": x, "Y": x * x, "Scale": x[0, 0], "Bias": x[0, 1]}, epsilon=1e-5, begin_norm_axis=2
        ),
        lambda x: normalized(x + x * x, x[0, 0], x[0, 1]),
    ),
    fused_residual_layer_norm=(
        lambda x: op(
            "fused_bias_dropout_residual_layer_norm",
            {"X": x, "Residual": x * x, "Bias": x[0, 0], "LnScale": x[0, 1], "LnBias": x[0, 2]},
            "Y BiasDropoutResidualOut DropoutMaskOut LnMean LnVariance",
            is_test=True,
            **no_dropout("dropout"),
        ),
        lambda x: normalized(x + x[0, 0] + x * x, x[0, 1], x[0, 2]),
    ),
    fused_feedforward=(
        lambda x: op(
            "fused_feedforward",
            {"X": x, "Linear1Weight": x[0], "Linear2Weight": x[1], "Ln2Scale": x[1, 0], "Ln2Bias": x[1, 1]},
            """Out Dropout1Mask Dropout2Mask Ln1Mean Ln1Variance Ln2Mean Ln2Variance Linear1Out Ln1Out Dropout1Out
            Dropout2Out""",
            pre_layer_norm=False,
            ln1_epsilon=1e-5,
            ln2_epsilon=1e-5,
            act_method="relu",
            is_test=True,
            add_residual=True,
            ring_id=-1,
            **no_dropout("dropout1", "dropout2"),
        ),
        lambda x: normalized(x + F.relu(x @ x[0]) @ x[1], x[1, 0], x[1, 1]),
    ),
    fused_attention=(
        lambda x: op(
            "fused_attention",
            {"X": x, "QKVW": qkv_weight(x), "OutLinearW": x[1], "Ln2Scale": x[0, 0], "Ln2Bias": x[0, 1]},
            """Y LnMean LnVariance LnOut QKVOut QKVBiasOut TransposeOut2 QKOut QKTVOut SoftmaxOut AttnDropoutMaskOut
            AttnDropoutOut SrcMaskOut FMHAOut OutLinearOut DropoutMaskOut Ln2Mean Ln2Variance BiasDropoutResidualOut""",
            num_heads=2,
            transpose_qkv_wb=True,
            pre_layer_norm=False,
            epsilon=1e-5,
            ln_epsilon=1e-5,
            is_test=True,
            add_residual=True,
            ring_id=-1,
            **no_dropout("attn_dropout", "dropout"),
        ),
        lambda x: normalized(x + self_attended(x, qkv_weight(x), 0) @ x[1], x[0, 0], x[0, 1]),
    ),
    multihead_matmul=(
        lambda x: op(
            "multihead_matmul",
            {"Input": x, "W": qkv_weight(x).reshape([4, 3, 4]), "Bias": x[0, :3], "BiasQK": P.stack([x, -x], 1)},
            alpha=2**-0.5,
            head_number=2,
        ),
        lambda x: self_attended(x, qkv_weight(x), x[0, :3].flatten(), P.stack([x, -x], 1)),
    ),
    transpose_flatten_concat=(
        lambda x: op(
            "fusion_transpose_flatten_concat", {"X": [x, x * x]}, trans_axis=[0, 2, 1], flatten_axis=1, concat_axis=1
        ),
        lambda x: P.concat([y.transpose([0, 2, 1]).flatten(1) for y in (x, x * x)], 1),
    ),
    conv2d_add_act=(
        lambda x: op(
            "fused_conv2d_add_act", {"Input": x[None], "Filter": x[None, :, :2, :2], "Bias": x[0, 0, :1]}, "Output"
        ),
        lambda x: F.relu(F.conv2d(x[None], x[None, :, :2, :2], x[0, 0, :1])),
    ),
)
pairs(
    TOKENS,
    route="jit",
    repeated_fc_relu=(
        lambda x: P._C_ops.fusion_repeated_fc_relu(x[0], [x[0], x[1]], [x[0, :1], x[1, :1]]),
        lambda x: F.relu(F.relu(x[0] @ x[0] + x[0, 0]) @ x[1] + x[1, 0]),
    ),
)
pairs(
    IMAGES,
    depthwise_conv2d_bias=(
        lambda x: op(
            "depthwise_conv2d_bias", {"input": x, "filter": x[0, :, None, :2], "bias": x[1, 0, :, 0]}, "out", groups=4
        ),
        lambda x: F.conv2d(x, x[0, :, None, :2], x[1, 0, :, 0], groups=4),
    ),
    depthwise_conv3d_bias=(
        lambda x: op(
            "depthwise_conv3d_bias",
            {"input": x[None], "filter": x[:, None, :2], "bias": x[:, 0, 0, 0]},
            "out",
            groups=2,
        ),
        lambda x: F.conv3d(x[None], x[:, None, :2], x[:, 0, 0, 0], groups=2),
    ),
    sync_batch_norm=(
        lambda x: op(
            "sync_batch_norm",
            {
                "X": x,
                "Mean": x[0, 0, :, 0],
                "Variance": x[0, 0, :, 1] + 3,
                "Scale": x[0, 0, :, 2],
                "Bias": x[0, 0, :, 3],
            },
            "Y SavedMean SavedVariance",
            in_place=("Mean", "Variance"),
            is_test=True,
            momentum=0.9,
            epsilon=1e-5,
            data_layout="NCHW",
            use_global_stats=False,
            trainable_statistics=False,
        ),
        lambda x: F.batch_norm(x, x[0, 0, :, 0], x[0, 0, :, 1] + 3, x[0, 0, :, 2], x[0, 0, :, 3]),
    ),
)
pairs(
    IMAGES,
    route="jit",
    conv2d_transpose_bias=(
        lambda x: P._C_ops.conv2d_transpose_bias(
            x, x[:1].transpose([1, 0, 2, 3]), x[0, 0, 0, :1], [2, 2], [0, 0], [], [], "EXPLICIT", 1, [1, 1], "NCHW"
        ),
        lambda x: F.conv2d_transpose(x, x[:1].transpose([1, 0, 2, 3]), x[0, 0, 0, :1], 2),
    ),
    correlation=(lambda x: P._C_ops.correlation(x, x + 1, 0, 1, 0, 1, 1, 1), lambda x: (x * (x + 1)).mean(1, True)),
    softmax_masks=(
        lambda x: [P.incubate.softmax_mask_fuse(x, x[:, :1]), P.incubate.softmax_mask_fuse_upper_triangle(x[..., :4])],
        lambda x: [F.softmax(x + x[:, :1]), F.softmax(x[..., :4] + P.full([4, 4], -1e9).triu(1))],
    ),
)
pairs(
    fixed(1, 4, 3, 2, 4),
    self_dp_attention=(
        lambda x: op("self_dp_attention", {"X": x}, alpha=0.5, head_number=2),
        lambda x: attended(*x.unbind(2)),
    ),
    flash_attention=(
        lambda x: [
            op("flash_attn", inputs, "out softmax softmax_lse seed_offset", is_test=True, **attrs)
            for inputs, attrs in (
                ({"q": x[:, 1:, 0], "k": x[:, :, 1, :1], "v": x[:, :, 2, :1]}, {"causal": True}),
                (
                    {"q": x[:, :, 0], "k": x[:, :, 1], "v": x[:, :, 2], "attn_mask": x[:, None, :, 0, 0]},
                    {"dropout": 0.1},
                ),
            )
        ],
        lambda x: [
            attended(x[:, 1:, 0], *x[:, :, 1:, :1].tile([2, 1]).unbind(2), P.full([3, 4], -1e9).triu(2)),
            attended(*x.unbind(2), x[:, None, :, 0, 0]),
        ],
    ),
)
pairs(
    X,
    ints(2, 3, high=4, free=()),
    embeddings_and_layer_norm=(
        lambda x, ids: op(
            "fused_embedding_eltwise_layernorm",
            {"Ids": [ids, 3 - ids], "Embs": [x, x * x], "Bias": x[0], "Scale": x[1]},
        ),
        lambda x, ids: normalized(F.embedding(ids, x) + F.embedding(3 - ids, x * x), x[1], x[0]),
    ),
)
pairs(
    ints(6, high=4, free=()),
    route="jit",
    neighbors=(
        lambda row: P.geometric.sample_neighbors(row, P.to_tensor([0, 2, 6]), P.to_tensor([1, 0])),
        lambda row: [row.roll(-2), P.to_tensor([4, 2], "int32")],
    ),
    weighted_neighbors=(
        lambda row: P.geometric.weighted_sample_neighbors(
            row, P.to_tensor([0, 2, 6]), P.ones([6]), P.to_tensor([1, 0])
        ),
        lambda row: [row.roll(-2), P.to_tensor([4, 2], "int32")],
    ),
)
pairs(
    fixed(4, 6, low=-1, high=1),
    ints(4, high=6, free=()),
    route="jit",
    margin_cross_entropy=(
        lambda x, label: F.margin_cross_entropy(x, label, 1.0, 0.5, 0.1, 4.0, reduction=None),
        with_margin,
    ),
)
