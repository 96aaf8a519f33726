"""Fused ops for which Paddle has a kernel only on a GPU or with AVX-512, against their definitions in NumPy."""

import math

import numpy as np

from tests.ops.case import Case, floats, ints

X, Y = floats(2, 5, 6), floats(2, 5, 6)
SCALE, SHIFT, BIAS = floats(6), floats(6), floats(6)
WEIGHTS, OUT_WEIGHTS = floats(6, 6), floats(6, 6)
QKV, QKV_BIAS, MASK = floats(6, 3, 6), floats(3, 6), floats(2, 1, 5, 5)
PACKED = (np.tensordot(X, QKV, 1) + QKV_BIAS).reshape(2, 5, 3, 2, 3)
IMAGE, FILTERS, RESIDUAL = floats(2, 3, 4, 4), floats(6, 3, 1, 1), floats(2, 6, 4, 4)
CONVOLVED = np.einsum("nchw,oc->nohw", IMAGE, FILTERS[..., 0, 0]) + BIAS[:, None, None]
IDS, TABLES = [ints(2, 5, 1), ints(2, 5, 1)], [floats(10, 6), floats(10, 6)]
SCORES = floats(1, 2, 4, 4)
NO_DROPOUT = {"is_test": True, "dropout_implementation": "upscale_in_train"}


def norm(x):
    return (x - x.mean(-1, keepdims=True)) / np.sqrt(x.var(-1, keepdims=True) + 1e-5) * SCALE + SHIFT


def softmax(x):
    return np.exp(x) / np.exp(x).sum(-1, keepdims=True)


def gelu(x):
    return x * (1 + np.vectorize(math.erf)(x / math.sqrt(2))) / 2


def attention(packed, alpha, mask=0):
    chances = softmax(np.einsum("bqhd,bkhd->bhqk", packed[:, :, 0], packed[:, :, 1]) * alpha + mask)
    return np.einsum("bhqk,bkhd->bqhd", chances, packed[:, :, 2])


def attention_block(x, mask=0):
    packed = (np.tensordot(x, QKV, 1) + QKV_BIAS).reshape(2, 5, 3, 2, 3)
    return attention(packed, 3**-0.5, mask).reshape(2, 5, 6) @ OUT_WEIGHTS + BIAS


def case(op, inputs, attrs, grad="", **results):
    expect = {slot: np.asarray(value, "float32") for slot, value in results.items()}
    return Case(op, inputs, attrs, " ".join(results), expect=expect, tolerance=1e-4, grad=grad)


OUT_LINEAR = {"OutLinearW": OUT_WEIGHTS, "OutLinearBias": BIAS}
FEEDFORWARD = {"X": X, "Linear1Weight": WEIGHTS, "Linear1Bias": BIAS, "Linear2Weight": OUT_WEIGHTS}
CASES = [
    case("self_dp_attention", {"X": PACKED}, {"alpha": 0.4, "head_number": 2}, Out=attention(PACKED, 0.4)),
    case(
        "multihead_matmul",
        {"Input": X, "W": QKV, "Bias": QKV_BIAS, "BiasQK": MASK},
        {"alpha": 0.4, "head_number": 2},
        Out=attention(PACKED, 0.4, MASK).reshape(2, 5, 6),
    ),
    case(
        "fused_attention",
        {"X": X, "QKVW": QKV.transpose(1, 2, 0).reshape(3, 2, 3, 6), "QKVBias": QKV_BIAS.reshape(3, 2, 3)}
        | {"SrcMask": MASK, "Ln2Scale": SCALE, "Ln2Bias": SHIFT, **OUT_LINEAR},
        NO_DROPOUT,
        Y=norm(X + attention_block(X, MASK)),
    ),
    case(
        "fused_attention",
        {"X": X, "QKVW": QKV.reshape(6, 18), "QKVBias": QKV_BIAS.ravel(), "LnScale": SCALE, "LnBias": SHIFT}
        | OUT_LINEAR,
        {"is_test": True, "dropout_rate": 0.25, "pre_layer_norm": True, "transpose_qkv_wb": True, "num_heads": 2},
        Y=X + 0.75 * attention_block(norm(X)),
    ),
    case(
        "fused_feedforward",
        FEEDFORWARD | {"Ln2Scale": SCALE, "Ln2Bias": SHIFT},
        {"is_test": True, "dropout1_rate": 0.0, "dropout2_rate": 0.25},
        Out=norm(X + 0.75 * gelu(X @ WEIGHTS + BIAS) @ OUT_WEIGHTS),
    ),
    case(
        "fused_feedforward",
        FEEDFORWARD | {"Ln1Scale": SCALE, "Ln1Bias": SHIFT},
        {
            "dropout1_rate": 0.0,
            "dropout2_rate": 0.0,
            "pre_layer_norm": True,
            "act_method": "relu",
            "add_residual": False,
        },
        Out=np.maximum(norm(X) @ WEIGHTS + BIAS, 0) @ OUT_WEIGHTS,
    ),
    case(
        "fused_bias_dropout_residual_layer_norm",
        {"X": X, "Residual": Y, "Bias": BIAS, "LnScale": SCALE, "LnBias": SHIFT},
        NO_DROPOUT,
        Y=norm(X + BIAS + Y),
    ),
    case(
        "fused_dropout_add",
        {"x": X, "y": Y},
        {"p": 0.25, "is_test": True, "mode": "downgrade_in_infer"},
        out=0.75 * X + Y,
    ),
    case("skip_layernorm", {"X": X, "Y": Y, "Scale": SCALE, "Bias": SHIFT}, {"begin_norm_axis": 2}, Out=norm(X + Y)),
    case(
        "fused_bias_residual_layernorm",
        {"x": X, "bias": BIAS, "residual": Y, "norm_weight": SCALE, "norm_bias": SHIFT},
        {"begin_norm_axis": 2, "residual_alpha": 0.5},
        out=norm(X + BIAS + Y / 2),
        residual_out=X + BIAS + Y / 2,
    ),
    case("fused_bias_residual_layernorm", {"x": X, "residual": Y}, {}, out=X + Y, residual_out=X + Y),
    case(
        "fused_fc_elementwise_layernorm",
        {"X": X, "W": WEIGHTS, "Y": Y, "Bias0": BIAS, "Scale": SCALE, "Bias1": SHIFT},
        {"x_num_col_dims": 2, "begin_norm_axis": 2, "activation_type": "relu"},
        Out=norm(np.maximum(X @ WEIGHTS + BIAS, 0) + Y),
    ),
    case(
        "fused_embedding_eltwise_layernorm",
        {"Ids": IDS, "Embs": TABLES, "Scale": SCALE, "Bias": SHIFT},
        {},
        Out=norm(TABLES[0][IDS[0][..., 0]] + TABLES[1][IDS[1][..., 0]]),
    ),
    case(
        "fused_softmax_mask_upper_triangle", {"X": SCORES}, {}, "X", Out=softmax(np.where(np.tri(4), SCORES, -np.inf))
    ),
    case("fused_bias_act", {"x": X, "bias": BIAS}, {}, out=gelu(X + BIAS)),
    case("fused_bias_act", {"x": X}, {"act_method": "swiglu"}, out=X[..., :3] / (1 + np.exp(-X[..., :3])) * X[..., 3:]),
    case(
        "gemm_epilogue",
        {"input": X, "w": WEIGHTS, "bias": BIAS},
        {"in_num_col_dims": 2, "activation_type": "gelu"},
        out=gelu(X @ WEIGHTS + BIAS),
    ),
    case(
        "fused_gemm_epilogue",
        {"X": X, "Y": WEIGHTS, "Bias": BIAS},
        {"trans_y": True, "activation": "relu"},
        Out=np.maximum(X @ WEIGHTS.T + BIAS, 0),
    ),
    case(
        "fused_conv2d_add_act",
        {"Input": IMAGE, "Filter": FILTERS, "Bias": BIAS, "ResidualData": RESIDUAL},
        {},
        Output=np.maximum(CONVOLVED + RESIDUAL, 0),
    ),
    Case(
        "conv2d_fusion",
        {"Input": IMAGE, "Filter": FILTERS, "Bias": BIAS},
        {"activation": "identity", "split_channels": [2, 4]},
        "Output Outputs*2",
        expect={"Output": CONVOLVED, "Outputs": [CONVOLVED[:, :2], CONVOLVED[:, 2:]]},
    ),
    case(
        "fusion_transpose_flatten_concat",
        {"X": [IMAGE, RESIDUAL]},
        {"trans_axis": [0, 2, 3, 1], "flatten_axis": 1, "concat_axis": 1},
        Out=np.hstack([each.transpose(0, 2, 3, 1).reshape(2, -1) for each in (IMAGE, RESIDUAL)]),
    ),
]
