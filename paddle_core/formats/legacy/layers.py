"""Rewrites of convolutions, pooling, resizing and other layers for Paddle 2.6.2."""

from math import isinf, prod
from typing import Any

import numpy as np

from paddle_core.core.errors import UnsupportedError
from paddle_core.core.vartype import VarType
from paddle_core.formats.legacy.rewriting import Rewriter, rewrites
from paddle_core.formats.versions import RESIZES, is_short_fraction

_LOWEST = float(np.finfo(np.float32).min)
_LONGEST_UNKNOWN_AXIS = 2**14


def _is_channels_last(layout: str) -> bool:
    return layout.endswith("C")


@rewrites("conv2d", "depthwise_conv2d", "conv2d_transpose", "depthwise_conv2d_transpose", "conv3d")
def _plain_convolution(emit: Rewriter, x: str, weight: str, bias: str | None = None, **attrs: Any) -> Any:
    """Only oneDNN's kernels add the bias and apply the activation."""
    activation = attrs.get("fuse_activation") or ("relu" if attrs.get("fuse_relu") else "")
    if bias is None and not activation:
        return None
    result = emit.variant(inputs={"Bias": None}, fuse_activation=None, fuse_relu=None)
    if bias is not None:
        axis = -1 if _is_channels_last(attrs["data_format"]) else 1
        result = emit("elementwise_add", result, emit("reshape2", bias, shape=[-1]), axis=axis)
    if activation == "relu6":
        return emit("relu6", result, threshold=attrs["fuse_alpha"])
    return emit(activation, result) if activation else result


@rewrites("sync_batch_norm")
def _batch_norm(emit: Rewriter, *_: str | None, **attrs: Any) -> None:
    """Paddle's has no CPU kernel, and on one device they are the same."""
    emit.op.set_type("batch_norm")


@rewrites("layer_norm")
def _layer_norm(emit: Rewriter, x: str, *_: str | None, begin_norm_axis: int, **attrs: Any) -> Any:
    """Paddle 2.6.2 needs an axis that counts from the start, and is not the first."""
    if begin_norm_axis > 0:
        return None
    axis = begin_norm_axis % max(emit.rank(x), 1)
    if axis:
        return emit.variant(begin_norm_axis=axis)
    y, *statistics = emit.variant(inputs={"X": emit("unsqueeze2", x, axes=[0])}, begin_norm_axis=1)
    return emit("squeeze2", y, axes=[0]), *statistics


@rewrites("pool2d", "pool3d")
def _adaptive_max_pool(
    emit: Rewriter, x: str, pooling_type: str, adaptive: bool, ksize: list[int], **attrs: Any
) -> Any:
    """Paddle 2.6.2 slides a fixed window, except in the op that also gives the indices."""
    if pooling_type != "max" or not adaptive or attrs["global_pooling"] or set(ksize) == {1}:
        return None
    rank = len(ksize) + 2
    last = _is_channels_last(attrs["data_format"])
    x = emit("transpose2", x, axis=[0, rank - 1, *range(1, rank - 1)]) if last else x
    pooled = emit(f"max_{emit.op.type()}_with_index", x, ksize=ksize, adaptive=True)
    return emit("transpose2", pooled, axis=[0, *range(2, rank), 1]) if last else pooled


@rewrites("max_pool2d_with_index", "max_pool3d_with_index")
def _max_pool_rounding_up(emit: Rewriter, x: str, ceil_mode: bool, strides: list[int], **attrs: Any) -> Any:
    """Paddle 2.6.2 only rounds its size down. Padding makes that enough, and is then taken out of the indices."""
    if not ceil_mode:
        return None
    if attrs["adaptive"] or attrs["global_pooling"]:
        return emit.variant(ceil_mode=None)
    paddings = [0, 0, 0, 0, *(amount for stride in strides for amount in (0, stride - 1))]
    padded = emit("pad", x, paddings=paddings, pad_value=_LOWEST)
    pooled, index = emit.variant(inputs={"X": padded}, ceil_mode=None)
    if index is None:
        return pooled
    unpadded, step = emit.like(index, 0), emit.number(1, index)
    for axis in reversed(range(2, 2 + len(strides))):
        coordinate = emit("elementwise_mod", index, emit.dim(padded, axis))
        unpadded = emit("elementwise_add", unpadded, emit("elementwise_mul", coordinate, step))
        index = emit("elementwise_floordiv", index, emit.dim(padded, axis))
        step = emit("elementwise_mul", step, emit.dim(x, axis))
    return pooled, unpadded


@rewrites("lp_pool2d")
def _lp_pool(emit: Rewriter, x: str, norm_type: float, ksize: list[int], **attrs: Any) -> Any:
    if isinf(norm_type) and norm_type > 0:
        return emit.variant("pool2d", pooling_type="max", norm_type=None)
    if attrs["adaptive"] or attrs["global_pooling"] or isinf(norm_type) or not norm_type:
        raise UnsupportedError("without a fixed window and a finite power")
    powers = emit("pow", x, factor=norm_type)
    if attrs["ceil_mode"]:  # a window that overhangs would be divided by less than its size
        rows, columns = ([0, stride - 1] for stride in attrs["strides"])
        last = _is_channels_last(attrs["data_format"])
        powers = emit("pad", powers, paddings=[0, 0, *rows, *columns, 0, 0] if last else [0, 0, 0, 0, *rows, *columns])
    mean = emit.variant("pool2d", {"X": powers}, pooling_type="avg", exclusive=False, ceil_mode=False, norm_type=None)
    return emit("pow", emit("scale", mean, scale=float(prod(ksize))), factor=1 / norm_type)


@rewrites(*RESIZES)
def _single_output(emit: Rewriter, x: str, centre_single_output: bool, data_layout: str, **attrs: Any) -> Any:
    """Paddle 2 takes the first element for an axis that is resized to one. So that axis is sampled beforehand."""
    if not centre_single_output:
        return None
    first = 1 if _is_channels_last(data_layout) else 2
    result = emit.declared(emit.op.output("Out")[0])
    if attrs["align_mode"] == 1 or attrs["align_corners"] or result is None:
        return emit.variant(centre_single_output=None)
    for axis in range(first, first + emit.rank(x) - 2):
        length = emit.spec(x).shape[axis]
        if result.shape[axis] == 1 and (length < 0 or attrs["scale"]):
            raise UnsupportedError("to one element, by a scale or from a length that is not known")
        if result.shape[axis] == 1:
            middle = emit("slice", x, axes=[axis], starts=[(length - 1) // 2], ends=[length // 2 + 1])
            x = emit("reduce_mean", middle, dim=[axis], keep_dim=True)
    return emit.variant(inputs={"X": x}, centre_single_output=None)


@rewrites(*RESIZES)
def _float32_scale(emit: Rewriter, x: str, double_scale: bool, scale: list[float], **attrs: Any) -> Any:
    """Paddle 2's scale is a float32. Where that may give another size, the size is worked out in float64."""
    if not double_scale:
        return None
    first = 1 if _is_channels_last(attrs["data_layout"]) else 2
    axes = range(first, first + emit.rank(x) - 2)
    changes: dict[str, Any] = {"double_scale": None}
    if emit.is_tensor("scale"):
        factors = emit.cast(emit.bound.attr_inputs["scale"][0], VarType.FP64)
    else:
        scales = scale * len(axes) if len(scale) == 1 else scale
        lengths = [emit.spec(x).shape[axis] for axis in axes]
        nearest = attrs["interp_method"] == "nearest" and not attrs["align_corners"]
        choices = [_nearest_float32(each, length, nearest) for each, length in zip(scales, lengths, strict=False)]
        changes["scale"] = [single for single, _ in choices]
        if all(same_size for _, same_size in choices):
            return emit.variant(**changes)
        factors = emit("assign_value", shape=[len(scales)], dtype=int(VarType.FP64), fp64_values=np.array(scales))
    if not (emit.is_tensor("size_tensor") or emit.is_tensor("out_size")):
        dims = emit("slice", emit("shape", x), axes=[0], starts=[axes.start], ends=[axes.stop])
        sizes = emit("elementwise_mul", emit.cast(dims, VarType.FP64), factors)
        changes["inputs"] = {"OutSize": emit.cast(sizes, VarType.INT32)}
    return emit.variant(**changes)


def _nearest_float32(scale: float, length: int, nearest: bool) -> tuple[float, bool]:
    """A float32 that picks the same pixels, and whether it is sure to give the same size."""
    if is_short_fraction(scale) or scale <= 0:
        return scale, True
    size = int(length * scale) if length >= 0 else _LONGEST_UNKNOWN_AXIS
    places = np.arange(min(size, _LONGEST_UNKNOWN_AXIS) if nearest else 0, dtype=np.float32)
    pixels = (places * np.float32(1 / scale)).astype(np.int64)
    rounded = np.float32(scale)
    for steps in (0, 1, -1, 2, -2):
        single = np.float32(rounded + steps * np.spacing(rounded))
        if np.array_equal((places * np.float32(1 / float(single))).astype(np.int64), pixels):
            return float(single), length >= 0 and int(np.float32(length) * single) == size
    raise UnsupportedError(f"by {scale}, for which no float32 picks the same pixels; resize to a size")


@rewrites("grid_sampler")
def _ties_to_even(emit: Rewriter, x: str, grid: str, ties_to_even: bool, **attrs: Any) -> Any:
    """Paddle 2 takes the later of two pixels that are equally near. So the grid is moved onto the chosen ones."""
    if not ties_to_even:
        return None
    if attrs["mode"] != "nearest":
        return emit.variant(ties_to_even=None)
    lengths = emit("concat", [emit.dim(x, axis) for axis in reversed(range(2, emit.rank(x)))])
    lengths = emit.cast(lengths, emit.dtype(grid))
    span, shift = (emit("scale", lengths, bias=-1.0), 0.0) if attrs["align_corners"] else (lengths, 0.5)
    place = emit("scale", emit("elementwise_mul", emit("scale", grid, bias=1.0), span), scale=0.5)
    span, padding_mode = emit("clip", span, min=1.0), attrs["padding_mode"]
    if padding_mode == "reflection":
        folded = emit("elementwise_sub", emit("elementwise_mod", place, emit("scale", span, scale=2.0)), span)
        place, padding_mode = emit("elementwise_sub", span, emit("abs", folded)), "border"
    pixel = emit("scale", emit("round", emit("scale", place, bias=-shift), half_to_even=True), bias=shift)
    moved = emit("scale", emit("elementwise_div", pixel, span), scale=2.0, bias=-1.0)
    return emit.variant(inputs={"Grid": moved}, ties_to_even=None, padding_mode=padding_mode)


@rewrites("sigmoid_cross_entropy_with_logits")
def _weighted_positives(emit: Rewriter, x: str, label: str, weight: str | None, **attrs: Any) -> Any:
    """Paddle 2.6.2 applies pos_weight to only a part of the loss of a negative logit."""
    if weight is None:
        return None
    counted = emit.cast(emit("not_equal", label, emit.number(attrs["ignore_index"], label)), emit.dtype(x))
    if attrs["normalize"]:
        count = emit("clip", emit("reduce_sum", counted, reduce_all=True), min=1.0)
        counted = emit("elementwise_div", counted, count)
    extra = emit("elementwise_mul", emit("scale", weight, scale=-1.0, bias=1.0), emit("logsigmoid", x))
    return emit("elementwise_add", emit.variant(inputs={"pos_weight": None}), emit("elementwise_mul", extra, counted))


@rewrites("histogram")
def _density(emit: Rewriter, x: str, weight: str | None, bins: int, min: float, max: float, density: bool) -> Any:
    if not density or weight is not None or min == max:
        return None
    counts = emit.cast(emit.variant(density=None), VarType.FP32)
    total = emit("reduce_sum", counts, reduce_all=True)
    return emit("elementwise_div", counts, emit("scale", total, scale=(max - min) / bins))
