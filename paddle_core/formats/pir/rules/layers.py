"""Neural-network ops whose legacy form has other operands, or is several ops."""

from functools import partial

from paddle_core.core.vartype import VarType
from paddle_core.formats.pir.builder import FLOAT32_MAX, Builder, NoLegacyForm, Variable, constant_of
from paddle_core.formats.pir.rules.registry import RULES, Results, rule
from paddle_core.formats.pir.signature import Call, emit_entry, one_per_element
from paddle_core.formats.pir.table import ENTRIES

_RESIZE = (
    "X OutSize SizeTensor Scale | data_layout=data_format out_d out_h out_w interp_method align_corners align_mode"
)


@rule("batch_norm", "sync_batch_norm")
def batch_norm(builder: Builder, call: Call) -> Results:
    x, mean, variance, scale, bias = call.operands
    y = builder.variable("batch_norm", call.like)
    saved = [builder.variable("batch_norm_saved", mean.type) for _ in range(2)]
    builder.emit(
        "batch_norm",
        {"X": x, "Scale": scale, "Bias": bias, "Mean": mean, "Variance": variance},
        {"Y": y, "MeanOut": mean, "VarianceOut": variance, "SavedMean": saved[0], "SavedVariance": saved[1]},
        data_layout=call.attrs["data_format"],
        **{
            name: call.attrs.get(name)
            for name in ("is_test", "momentum", "epsilon", "use_global_stats", "trainable_statistics")
        },
    )
    return [y, mean, variance, *saved, None]


def _resize(kind: str, builder: Builder, call: Call) -> Results:
    x, size, sizes, scale = call.operands
    attrs = dict(call.attrs)
    if (size or sizes) and (known := constant_of(sizes or size)) is not None:
        attrs |= dict(zip(("out_w", "out_h", "out_d"), reversed(known), strict=False)) | {"scale": []}
        size = sizes = scale = None
    operands = [x, size and builder.cast(size, VarType.INT32), sizes and one_per_element(builder, sizes), scale]
    return emit_entry(builder, f"{kind}_v2 {_RESIZE} scale:floats", Call(operands, attrs, call.results))


RULES.update(
    {
        f"{method}_interp": partial(_resize, f"{method}_interp")
        for method in ("nearest", "linear", "bilinear", "bicubic", "trilinear")
    }
)


@rule("unpool")
def unpool(builder: Builder, call: Call) -> Results:
    entry = "unpool X Indices output_size:ints@ | ksize strides paddings=padding data_format"
    return emit_entry(builder, entry, call, unpooling_type="max")


@rule("max_pool2d_with_index")
def max_pool_with_index(builder: Builder, call: Call) -> Results:
    entry = "max_pool2d_with_index X > Out Mask | ksize=kernel_size strides paddings global_pooling adaptive"
    if not call.attrs.get("ceil_mode") or call.attrs["adaptive"] or call.attrs["global_pooling"]:
        return emit_entry(builder, entry, call)
    # The legacy op only rounds its size down. Padding makes that enough, and is then taken out of the indices.
    rows, columns = (stride - 1 for stride in call.attrs["strides"])
    padded = builder.unary("pad", call.operands[0], paddings=[0, 0, 0, 0, 0, rows, 0, columns], pad_value=-FLOAT32_MAX)
    pooled, index = emit_entry(builder, entry, call._replace(operands=[padded]))
    assert isinstance(index, Variable)
    row = builder.binary("floordiv", builder.binary("max", index, 0), builder.dims(padded, 3, 4))
    return [pooled, builder.binary("sub", index, builder.scale(row, columns))]


@rule("lp_pool2d")
def lp_pool2d(builder: Builder, call: Call) -> Variable:
    power, size = call.attrs["norm_type"], call.attrs["kernel_size"]
    if call.attrs["adaptive"] or call.attrs["global_pooling"] or call.attrs["ceil_mode"] or abs(power) == float("inf"):
        raise NoLegacyForm
    powers = builder.unary("pow", call.operands[0], factor=power)
    (mean,) = emit_entry(
        builder, ENTRIES["pool2d"], call._replace(operands=[powers]), ksize=size, pooling_type="avg", exclusive=False
    )
    assert isinstance(mean, Variable)
    return builder.unary("pow", builder.scale(mean, size[0] * size[1]), factor=1 / power)


@rule("deformable_conv")
def deformable_conv(builder: Builder, call: Call) -> Results:
    kind = "deformable_conv_v1" if call.operands[3] is None else "deformable_conv"
    attrs = "strides paddings dilations deformable_groups groups im2col_step"
    return emit_entry(builder, f"{kind} Input Offset Filter Mask > Output | {attrs}", call)


def _linear_quantization(kind: str, builder: Builder, call: Call) -> Results:
    highest = 2 ** (min(call.attrs["bit_length"], 64) - 1) - 1
    if (call.attrs.get("qmin", -highest - 1), call.attrs.get("qmax", highest)) != (-highest - 1, highest):
        raise NoLegacyForm  # the legacy op has only the signed range of its bit length
    attrs = "quant_axis bit_length round_type is_test only_observer"
    return emit_entry(builder, f"{kind} X Scale ZeroPoint _ _ > Y | {attrs}", call)


RULES.update({kind: partial(_linear_quantization, kind) for kind in ("quantize_linear", "dequantize_linear")})


def _with_bias(kind: str, builder: Builder, call: Call) -> Variable:
    x, weight, bias, *others = call.operands
    (result,) = emit_entry(builder, ENTRIES[kind], call._replace(operands=[x, weight, *others]))
    assert isinstance(result, Variable)
    channels_last = call.attrs["data_format"] == "NHWC"
    return (
        builder.binary("add", result, builder.reshape(bias, [-1] if channels_last else [-1, 1, 1])) if bias else result
    )


RULES.update({f"{kind}_bias": partial(_with_bias, kind) for kind in ("depthwise_conv2d", "conv2d_transpose")})


@rule("hardswish")
def hardswish(builder: Builder, call: Call) -> Variable:
    return builder.unary("hard_swish", call.operands[0], threshold=6.0, scale=6.0, offset=3.0)


@rule("thresholded_relu")
def thresholded_relu(builder: Builder, call: Call) -> Variable:
    x, threshold, value = call.operands[0], call.attrs["threshold"], call.attrs.get("value", 0)
    if value == 0:
        return builder.unary("thresholded_relu", x, threshold=threshold)
    return builder.where(builder.binary("greater_than", x, threshold), x, builder.filled_like(x, value))


@rule("linear_v2")
def linear(builder: Builder, call: Call) -> Variable:
    x, weight, bias = call.operands
    transposed = call.attrs.get("transpose_weight", False)
    product = builder.call("matmul_v2", {"X": x, "Y": weight}, call.like, trans_x=False, trans_y=transposed)
    return builder.binary("add", product, bias) if bias else product


@rule("rms_norm")
def rms_norm(builder: Builder, call: Call) -> Results:
    if len(call.operands) != 2:  # before Paddle 3.3, the name was that of a fused GPU op
        raise NoLegacyForm
    x, scale = call.operands
    axes = range(-len(call.attrs["normalized_shape"]), 0)
    mean_square = builder.reduce("mean", builder.unary("square", x), axes, keep=True)
    inverse = builder.unary("rsqrt", builder.scale(mean_square, 1, call.attrs["epsilon"]))
    normalized = builder.binary("mul", x, inverse)
    return [builder.binary("mul", normalized, scale) if scale else normalized, inverse]


@rule("swiglu")
def swiglu(builder: Builder, call: Call) -> Variable:
    gate, value = call.operands
    if value is None:
        halves = [builder.variable("split", call.like) for _ in range(2)]
        builder.emit("split", {"X": gate}, {"Out": halves}, num=2, axis=len(gate.shape) - 1)
        gate, value = halves
    return builder.binary("mul", builder.unary("silu", gate), value)
