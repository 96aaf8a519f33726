"""The layers of neural networks: activations, convolutions, pooling, normalisation and resizing."""

from paddle_core.core.vartype import VarType
from paddle_core.formats.pir.builder import Builder, Variable, constant_of
from paddle_core.formats.pir.records import (
    BOOL,
    DOUBLE,
    DOUBLES,
    FLOAT,
    INT,
    INT_ARRAY,
    INTS,
    OUTPUT,
    SCALAR,
    STR,
    WIDENED_INTS,
    Call,
    Mutable,
    Names,
    Results,
    Twin,
    Unread,
    X,
    adapts,
    rule,
    twin,
)
from paddle_core.formats.pir.twins import emit_twin, one_per_element

_FILTERED = ("Input", "Filter")
_OUTPUT_SIZE = Mutable("output_size", "int32s")
_WINDOW = dict.fromkeys(("strides", "paddings", "dilations"), INTS)
CONV = {**_WINDOW, "padding_algorithm": STR, "groups": INT, "data_format": STR}
_POOL = {
    **dict.fromkeys(("strides", "paddings"), WIDENED_INTS),
    **dict.fromkeys(("ceil_mode", "exclusive", "global_pooling", "adaptive"), BOOL),
    **dict.fromkeys(("data_format", "pooling_type", "padding_algorithm"), STR),
}
_INDEXED_POOL = {
    "kernel_size": INTS.to("ksize"),
    **dict.fromkeys(("strides", "paddings"), INTS),
    **dict.fromkeys(("global_pooling", "adaptive", "ceil_mode"), BOOL),
}
_NORMALIZED = ("X", "Scale", "Bias")
_RESIZED = ("X", "OutSize", "SizeTensor", "Scale")
_RESIZE = {
    "data_format": STR.to("data_layout"),
    **dict.fromkeys(("out_d", "out_h", "out_w", "align_mode"), INT),
    "scale": DOUBLES,
    "interp_method": STR,
    "align_corners": BOOL,
}

for _name in ("relu", "relu6", "swish", "tanh_shrink"):
    twin(_name)
twin("celu", alpha=FLOAT)
twin("elu", alpha=FLOAT)
twin("gelu", approximate=BOOL)
twin(Names("hardshrink", "hard_shrink"), threshold=FLOAT)
twin(Names("hardsigmoid", "hard_sigmoid"), slope=FLOAT, offset=FLOAT)
twin(Names("hardswish", "hard_swish", implied={"threshold": 6.0, "scale": 6.0, "offset": 3.0}))
twin(Names("hardtanh", "brelu"), t_min=FLOAT, t_max=FLOAT)
twin("leaky_relu", negative_slope=DOUBLE.to("alpha"))
twin("log_softmax", axis=INT)
twin("maxout", groups=INT, axis=INT)
twin("mish", **{"lambda": FLOAT.to("threshold")})
twin("prelu", ("X", "Alpha"), data_format=STR, mode=STR)
twin("rrelu", X, ("Out", "Noise"), lower=FLOAT, upper=FLOAT, is_test=BOOL)
twin("selu", scale=FLOAT, alpha=FLOAT)
twin("soft_relu", threshold=FLOAT)
twin("softmax", axis=INT)
twin("softplus", beta=DOUBLE, threshold=DOUBLE)
twin("softshrink", threshold=FLOAT.to("lambda"))
twin("thresholded_relu", threshold=FLOAT, value=FLOAT)

for _name in ("conv2d", "conv3d", "depthwise_conv2d"):
    twin(_name, _FILTERED, OUTPUT, **CONV)
for _name in ("conv2d_transpose", "depthwise_conv2d_transpose"):
    twin(_name, (*_FILTERED, _OUTPUT_SIZE), OUTPUT, output_padding=INTS, **CONV)
twin("conv3d_transpose", _FILTERED, OUTPUT, output_padding=INTS, output_size=INTS, **CONV)
twin(Names("bilinear", "bilinear_tensor_product"), ("X", "Y", "Weight", "Bias"))
twin("fold", X, ("Y",), output_sizes=INTS, kernel_sizes=INTS, **_WINDOW)
twin("unfold", X, ("Y",), kernel_sizes=INTS, **_WINDOW)

for _rank in ("2d", "3d"):
    twin(f"max_pool{_rank}_with_index", X, ("Out", "Mask"), **_INDEXED_POOL)
    twin(
        f"fractional_max_pool{_rank}",
        X,
        ("Out", "Mask"),
        output_size=INTS,
        kernel_size=INTS,
        random_u=FLOAT,
        return_mask=BOOL,
    )
twin("lp_pool2d", kernel_size=INT_ARRAY.to("ksize"), norm_type=FLOAT, **_POOL)
twin("pool2d", ("X", Mutable("ksize", "int32s")), **_POOL)
twin("pool3d", kernel_size=WIDENED_INTS.to("ksize"), **_POOL)
twin(
    Names("unpool", "unpool", implied={"unpooling_type": "max"}),
    ("X", "Indices", _OUTPUT_SIZE),
    ksize=INTS,
    strides=INTS,
    padding=INTS.to("paddings"),
    data_format=STR,
)
twin("unpool3d", ("X", "Indices"), ksize=INTS, strides=INTS, paddings=INTS, output_size=INTS, data_format=STR)

twin("affine_channel", _NORMALIZED, data_layout=STR)
twin(
    "group_norm", _NORMALIZED, ("Y", "Mean", "Variance"), epsilon=DOUBLE, groups=INT, data_format=STR.to("data_layout")
)
twin("instance_norm", _NORMALIZED, ("Y", "SavedMean", "SavedVariance"), epsilon=FLOAT)
twin("layer_norm", _NORMALIZED, ("Y", "Mean", "Variance"), epsilon=FLOAT, begin_norm_axis=INT)
twin("lrn", X, ("Out", "MidOut"), n=INT, k=FLOAT, alpha=FLOAT, beta=FLOAT, data_format=STR)
twin("spectral_norm", ("Weight", "U", "V"), dim=INT, power_iters=INT, eps=FLOAT)

twin("affine_grid", ("Theta", Mutable("output_shape", "int32s", "OutputShape")), OUTPUT, align_corners=BOOL)
twin("channel_shuffle", groups=INT, data_format=STR)
twin(Names("grid_sample", "grid_sampler"), ("X", "Grid"), OUTPUT, mode=STR, padding_mode=STR, align_corners=BOOL)
twin("pixel_shuffle", upscale_factor=INT, data_format=STR)
twin("pixel_unshuffle", downscale_factor=INT, data_format=STR)
twin("shuffle_channel", group=INT)
twin("temporal_shift", seg_num=INT, shift_ratio=FLOAT, data_format=STR)

twin(
    "dropout",
    ("X", "Seed", Mutable("dropout_prob", "real")),
    ("Out", "Mask"),
    p=SCALAR.to("dropout_prob").retired(),
    is_test=BOOL,
    mode=STR.to("dropout_implementation"),
    seed=INT,
    fix_seed=BOOL,
)
twin(
    "rnn",
    ("Input", "PreState", "WeightList", "SequenceLength", Unread("dropout_state_in")),
    ("Out", "DropoutState", "State", "Reserve"),
    dropout_prob=FLOAT,
    mode=STR,
    **dict.fromkeys(("is_bidirec", "is_test"), BOOL),
    **dict.fromkeys(("input_size", "hidden_size", "num_layers", "seed"), INT),
)


@adapts(
    *(
        twin(
            Names(name, "batch_norm", is_synonym=name != "batch_norm"),
            ("X", "Mean", "Variance", "Scale", "Bias"),
            ("Y", "MeanOut", "VarianceOut", "SavedMean", "SavedVariance"),
            data_format=STR.to("data_layout"),
            fuse_with_relu=BOOL.onednn(),
            **dict.fromkeys(("momentum", "epsilon"), FLOAT),
            **dict.fromkeys(("is_test", "use_global_stats", "trainable_statistics"), BOOL),
        )
        for name in ("batch_norm", "sync_batch_norm")
    )
)
def _batch_norm(builder: Builder, call: Call, record: Twin) -> Results:
    """The legacy op writes the running statistics to the variables that it read them from."""
    attrs = dict(call.attrs)
    has_relu = attrs.pop("fuse_with_relu", False)
    y, _, _, *saved = emit_twin(builder, call._replace(attrs=attrs), record)
    mean, variance = call.operands[1:3]
    builder.block.ops[-1].outputs.update(MeanOut=[mean], VarianceOut=[variance])
    return [builder.unary("relu", y) if has_relu else y, mean, variance, *saved, None]


@adapts(
    *(
        twin(Names(f"{method}_interp", f"{method}_interp_v2"), _RESIZED, **_RESIZE)
        for method in ("nearest", "linear", "bilinear", "bicubic", "trilinear")
    ),
    twin("interp_antialias", _RESIZED, **_RESIZE),
)
def _resize(builder: Builder, call: Call, record: Twin) -> Results:
    x, size, sizes, scale = call.operands
    attrs = dict(call.attrs)
    if (size or sizes) and (known := constant_of(sizes or size)) is not None:
        attrs |= dict(zip(("out_w", "out_h", "out_d"), reversed(known), strict=False)) | {"scale": []}
        size = sizes = scale = None
    operands = [x, size and builder.cast(size, VarType.INT32), sizes and one_per_element(builder, sizes), scale]
    return emit_twin(builder, call._replace(operands=operands, attrs=attrs), record)


@adapts(
    twin(
        "deformable_conv",
        ("Input", "Offset", "Filter", "Mask"),
        OUTPUT,
        **_WINDOW,
        **dict.fromkeys(("deformable_groups", "groups", "im2col_step"), INT),
    )
)
def _deformable_conv(builder: Builder, call: Call, record: Twin) -> Results:
    has_mask = call.operands[3] is not None
    return emit_twin(builder, call, record if has_mask else record._replace(legacy="deformable_conv_v1"))


@adapts(
    *(
        twin(Names(f"depthwise_{legacy}_bias", legacy, is_synonym=True), (*_FILTERED, Unread("bias")), OUTPUT, **CONV)
        for legacy in ("conv2d", "conv3d")
    )
)
def _add_bias(builder: Builder, call: Call, record: Twin) -> Results:
    (result,) = emit_twin(builder, call, record)
    if (bias := call.operands[2]) is None:
        return [result]
    trailing = 0 if call.attrs["data_format"].endswith("C") else len(result.shape) - 2
    return builder.binary("add", result, builder.reshape(bias, [-1] + [1] * trailing))


@rule("linear_v2", "input", "weight", "bias", transpose_weight=BOOL)
def _linear(builder: Builder, call: Call) -> Variable:
    x, weight, bias = call.operands
    transposed = call.attrs.get("transpose_weight", False)
    product = builder.call("matmul_v2", {"X": x, "Y": weight}, call.like, trans_x=False, trans_y=transposed)
    return builder.binary("add", product, bias) if bias else product


@rule("swiglu", "x", "y")
def _swiglu(builder: Builder, call: Call) -> Variable:
    gate, value = call.operands
    if value is None:
        halves = [builder.variable("split", call.like) for _ in range(2)]
        builder.emit("split", {"X": gate}, {"Out": halves}, num=2, axis=len(gate.shape) - 1)
        gate, value = halves
    return builder.binary("mul", builder.unary("silu", gate), value)
