"""Fused ops: those that Paddle's inference passes make, and those that programs for a GPU call."""

from paddle_core.core.vartype import VarType
from paddle_core.formats.pir.builder import Builder, NoLegacyForm, Variable
from paddle_core.formats.pir.mappings.layers import CONV
from paddle_core.formats.pir.records import (
    BOOL,
    DOUBLE,
    FLOAT,
    FLOATS,
    INT,
    INTS,
    LONGS,
    OUTPUT,
    SCALAR,
    STR,
    STRS,
    XY,
    Absent,
    Attribute,
    Call,
    Mutable,
    Names,
    Results,
    Twin,
    Unread,
    adapts,
    rule,
    twin,
)
from paddle_core.formats.pir.twins import emit_twin

_FLOAT16_MAX = 65504.0
_CONVOLVED = ("Input", "Filter", "Bias", "ResidualData")
_FC = {"in_num_col_dims": INT, "activation_type": STR, "padding_weights": BOOL}
_ACTIVATION = {"fuse_activation": STR, "fuse_alpha": FLOAT, "fuse_beta": FLOAT}
_INT8 = {
    **{f"scale_{what}": FLOAT.to(f"Scale_{what}") for what in ("in", "out")},
    "scale_weights": FLOATS.to("Scale_weights"),
    "force_fp32_output": BOOL,
}
_DROPOUT = {"dropout_rate": FLOAT, "dropout_fix_seed": BOOL, "dropout_seed": INT, "dropout_implementation": STR}
_UNQUANTIZED = {
    "quant_scale": FLOAT.only(-1),
    "quant_round_type": INT.harmless(),
    **dict.fromkeys(("quant_max_bound", "quant_min_bound"), FLOAT.harmless()),
}


def _in_onednn(attrs: dict[str, Attribute]) -> dict[str, Attribute]:
    return {name: attribute.onednn() for name, attribute in attrs.items()}


twin(
    "fc",
    ("Input", "W", "Bias"),
    **_FC,
    **_in_onednn({**_ACTIVATION, **_INT8, "fused_output_scale": FLOAT, "fused_reshape2_shape": INTS}),
)
twin("gemm_epilogue", ("input", "w", "bias"), ("out",), **_FC)
twin("fused_gemm_epilogue", ("X", "Y", "Bias"), ("Out", "ReserveSpace"), trans_x=BOOL, trans_y=BOOL, activation=STR)
twin(
    "fused_matmul",
    ("X", "Y", "ResidualData"),
    **dict.fromkeys(("trans_x", "trans_y", "force_fp32_output"), BOOL),
    **dict.fromkeys(("matmul_alpha", "fused_output_scale"), FLOAT),
    **{
        f"fused_{step}_{slot.lower()}": INTS.to(f"fused_{step}_{slot}")
        for step in ("reshape", "transpose")
        for slot in ("X", "Y", "Out")
    },
    **{f"scale_{what}": FLOAT.to(f"Scale_{what}") for what in ("x", "y", "in_eltwise", "out")},
    **_ACTIVATION,
)
twin("fusion_repeated_fc_relu", ("X", "W", "Bias"), ("ReluOut", "Out"))
twin("fusion_squared_mat_sub", XY, ("SquaredX", "SquaredY", "SquaredXY", "Out"), scalar=FLOAT)

for _name in ("fused_conv2d", "fused_conv3d"):
    twin(
        _name,
        _CONVOLVED,
        OUTPUT,
        fuse_residual_connection=BOOL,
        scale_in_eltwise=FLOAT.to("Scale_in_eltwise"),
        **CONV,
        **_ACTIVATION,
        **_INT8,
    )
twin(
    Names("conv2d_transpose_bias", "fused_conv2d_transpose"),
    ("Input", "Filter", "Bias", Mutable("output_size", "int32s")),
    OUTPUT,
    output_padding=INTS,
    **CONV,
    **_in_onednn({**_ACTIVATION, "fuse_relu": BOOL}),
)
twin(
    "fused_conv2d_add_act",
    _CONVOLVED,
    OUTPUT,
    activation=STR,
    split_channels=INTS.only([]),
    fuse_alpha=FLOAT,
    exhaustive_search=BOOL.harmless(),
    workspace_size_MB=INT.harmless(),
    **CONV,
)

for _name in ("add", "sub", "mul", "div"):
    twin(
        f"fused_elementwise_{_name}",
        XY,
        axis=INT,
        fused_unsqueeze2_axes=INTS,
        **dict.fromkeys(("fused_output_scale", "scale_x", "scale_y", "scale_out"), FLOAT),
        **_ACTIVATION,
    )
for _name in ("fused_elemwise_activation", "fused_elemwise_add_activation"):
    twin(_name, XY, ("Out", "IntermediateOut"), functor_list=STRS, axis=INT, scale=FLOAT, save_intermediate_out=BOOL)
twin(
    "fused_bias_act",
    ("x", "bias", Absent("dequant_scales"), Absent("shift"), Absent("smooth")),
    ("out",),
    act_method=STR,
    compute_dtype=STR.harmless(),
    **_UNQUANTIZED,
)
twin(
    "fused_dropout_add",
    ("x", "y", Absent("seed_tensor")),
    ("out",),
    p=SCALAR,
    is_test=BOOL,
    mode=STR,
    seed=INT,
    fix_seed=BOOL,
)
twin("fused_softmax_mask", ("X", "Mask"))
twin("fused_softmax_mask_upper_triangle")
twin("fused_softplus", fuse_activation=STR, **dict.fromkeys(("beta", "threshold", "fuse_alpha", "fuse_beta"), DOUBLE))
twin(
    "fused_transpose",
    **dict.fromkeys(("axis", "fused_squeeze2_axes", "fused_unsqueeze2_axes", "fused_reshape2_shape"), INTS),
    **dict.fromkeys(("scale", "shift"), FLOAT),
    output_data_type=STR,
)
twin("fusion_transpose_flatten_concat", trans_axis=INTS, flatten_axis=INT, concat_axis=INT)

twin(
    "fused_bias_dropout_residual_layer_norm",
    ("X", "Residual", "Bias", "LnScale", "LnBias"),
    ("Y",),
    ln_epsilon=FLOAT,
    is_test=BOOL,
    **_DROPOUT,
)
twin(
    "fused_bias_residual_layernorm",
    ("x", "bias", "residual", "norm_weight", "norm_bias"),
    ("out", "residual_out"),
    epsilon=FLOAT,
    residual_alpha=FLOAT,
    begin_norm_axis=INT,
    **_UNQUANTIZED,
)
twin("fused_embedding_eltwise_layernorm", ("Ids", "Embs", "Bias", "Scale"), epsilon=FLOAT)
twin(
    "fused_fc_elementwise_layernorm",
    ("X", "W", "Y", "Bias0", "Scale", "Bias1"),
    ("Out", "Mean", "Variance"),
    x_num_col_dims=INT,
    activation_type=STR,
    epsilon=FLOAT,
    begin_norm_axis=INT,
)
twin("skip_layernorm", ("X", "Y", "Scale", "Bias"), epsilon=FLOAT, begin_norm_axis=INT)

twin(
    "multihead_matmul",
    ("Input", "W", "Bias", "BiasQK"),
    alpha=FLOAT,
    head_number=INT,
    **{f"transpose_{what.lower()}": BOOL.to(f"transpose_{what}") for what in "QKV"},
)
twin("self_dp_attention", alpha=FLOAT, head_number=INT)


@adapts(
    twin(
        "fused_attention",
        (
            *("X", "LnScale", "LnBias", "QKVW", "QKVBias", Absent("cache_kv"), "SrcMask"),
            *("OutLinearW", "OutLinearBias", "Ln2Scale", "Ln2Bias"),
        ),
        ("Y",),
        num_heads=INT,
        ring_id=INT.only(-1),
        **dict.fromkeys(("transpose_qkv_wb", "pre_layer_norm", "is_test", "add_residual"), BOOL),
        **dict.fromkeys(("epsilon", "ln_epsilon"), FLOAT),
        **{f"attn_{name}": attribute for name, attribute in _DROPOUT.items()},
        **_DROPOUT,
    )
)
def _fused_attention(builder: Builder, call: Call, record: Twin) -> Results:
    """Its output is its last result. The others serve the gradient."""
    *others, output = call.results
    return [*[None] * len(others), *emit_twin(builder, call._replace(results=[output]), record)]


twin(
    "fused_feedforward",
    (
        *("X", Absent("dropout1_seed"), Absent("dropout2_seed")),
        *("Linear1Weight", "Linear1Bias", "Linear2Weight", "Linear2Bias", "Ln1Scale", "Ln1Bias", "Ln2Scale", "Ln2Bias"),
    ),
    act_method=STR,
    ring_id=INT.only(-1),
    **dict.fromkeys(("pre_layer_norm", "is_test", "add_residual", "dropout1_fix_seed", "dropout2_fix_seed"), BOOL),
    **dict.fromkeys(("ln1_epsilon", "ln2_epsilon"), FLOAT),
    **dict.fromkeys(("dropout1_implementation", "dropout2_implementation"), STR),
    **{f"dropout{layer}_prob": FLOAT.to(f"dropout{layer}_rate") for layer in (1, 2)},
    **{f"dropout{layer}_seed_val": INT.to(f"dropout{layer}_seed") for layer in (1, 2)},
)


@rule(
    "flash_attn",
    *("q", "k", "v", Unread("fixed_seed_offset"), "attn_mask"),
    dropout=FLOAT,
    causal=BOOL,
    is_test=BOOL,
    return_softmax=BOOL.only(False),
    rng_name=STR.harmless(),
)
def _flash_attention(builder: Builder, call: Call) -> Variable:
    """What scaled_dot_product_attention exports on a GPU. The operands are [batch, length, heads, width]."""
    if call.attrs["dropout"] and not call.attrs["is_test"]:
        raise NoLegacyForm("attribute 'dropout' is supported only in test mode")
    q, k, v = (_swap_length_and_heads(builder, operand) for operand in call.operands[:3])
    (_, heads, _, width), shared_heads = q.shape, k.shape[1]
    if min(heads, width, shared_heads) <= 0:
        raise NoLegacyForm("the number of heads and their width must be known")
    if shared_heads != heads:
        k, v = (builder.unary("repeat_interleave", x, Repeats=heads // shared_heads, dim=1) for x in (k, v))
    like = q.type._replace(shape=(*q.shape[:3], k.shape[2]))
    scores = builder.call("matmul_v2", {"X": builder.scale(q, width**-0.5), "Y": k}, like, trans_x=False, trans_y=True)
    if (mask := call.operands[4]) is not None:
        scores = builder.binary("add", scores, mask)
    if call.attrs["causal"]:  # the last query sees the last key, so the triangle is drawn from that corner
        lower = builder.unary("tril_triu", builder.filled_like(scores, -_FLOAT16_MAX), diagonal=-1, lower=True)
        scores = builder.binary("add", scores, builder.unary("flip", lower, axis=[-2, -1]))
    weights = builder.unary("softmax", scores, axis=-1)
    mixed = builder.call("matmul_v2", {"X": weights, "Y": v}, q.type, trans_x=False, trans_y=False)
    return _swap_length_and_heads(builder, mixed)


def _swap_length_and_heads(builder: Builder, x: Variable) -> Variable:
    batch, first, second, width = x.shape
    like = x.type._replace(shape=(batch, second, first, width))
    return builder.call("transpose2", {"X": x}, like, "Out XShape", axis=[0, 2, 1, 3])


@rule("rms_norm", "x", "scale", normalized_shape=LONGS, epsilon=DOUBLE)
def _rms_norm(builder: Builder, call: Call) -> Results:
    x, scale = call.operands
    return _divide_by_rms(builder, x, scale, -len(call.attrs["normalized_shape"]), call.attrs["epsilon"])


@rule(
    "fused_rms_norm_quant",
    *("x", "bias", "residual", "norm_weight", "norm_bias"),
    epsilon=FLOAT,
    begin_norm_axis=INT,
    **_UNQUANTIZED,
)
def _fused_rms_norm(builder: Builder, call: Call) -> Results:
    x, bias, residual, scale, shift = call.operands
    if residual is not None:  # Paddle ignores a bias that comes without one
        x = builder.binary("add", x, residual)
        x = builder.binary("add", x, bias) if bias else x
    if call.attrs["begin_norm_axis"] not in (-1, len(x.shape) - 1):
        raise NoLegacyForm("attribute 'begin_norm_axis' is supported only for the last axis")
    normalized, _ = _divide_by_rms(builder, x, scale, -1, call.attrs["epsilon"])
    return [builder.binary("add", normalized, shift) if shift else normalized, x]


def _divide_by_rms(builder: Builder, x: Variable, scale: Variable | None, axis: int, epsilon: float) -> list[Variable]:
    """Over the axes from the negative `axis` on. Also gives the factor. Squares would overflow in half precision."""
    wide = builder.cast(x, VarType.FP64 if x.dtype == VarType.FP64 else VarType.FP32)
    mean_square = builder.reduce("mean", builder.unary("square", wide), range(axis, 0), keep=True)
    factor = builder.unary("rsqrt", builder.binary("add", mean_square, epsilon))
    normalized = builder.cast(builder.binary("mul", wide, factor), x.dtype)
    return [builder.binary("mul", normalized, scale) if scale else normalized, factor]
