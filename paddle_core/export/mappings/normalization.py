"""Softmax, dropout, and the norms that divide by a deviation."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np

from paddle_core.export.builder import Builder
from paddle_core.export.mappings.binary import per_channel
from paddle_core.export.mappings.elementary import power
from paddle_core.export.mappings.primitives import (
    count,
    equal,
    flat,
    length,
    move_axis,
    product,
    reduce,
    refuse_if,
    reshaped,
    take,
    where,
    with_rank,
)
from paddle_core.export.table import mapping
from paddle_core.export.tensors import Tensor

Results = tuple[Tensor | None, ...]


def _softmax(op_type: str, b: Builder, x: Tensor, axis: int) -> Tensor:
    if x.dims is None:
        return b.op(op_type, x, axis=axis)
    result = b.op(op_type, with_rank(x, 1), axis=axis)
    return result if x.rank else b.scalar(result)


mapping("softmax")(partial(_softmax, "Softmax"))
mapping("log_softmax")(partial(_softmax, "LogSoftmax"))


@mapping("dropout")
def _dropout(
    b: Builder, x: Tensor, seed_input: Tensor | None, dropout_prob: float, is_test: bool, **attrs: Any
) -> Results:
    refuse_if(not is_test and dropout_prob != 0, "it is in training mode")
    keeps_scale = attrs["dropout_implementation"] == "upscale_in_train" or dropout_prob == 0
    return x if keeps_scale else x * (1 - dropout_prob), None


@mapping("rrelu")
def _rrelu(b: Builder, x: Tensor, lower: float, upper: float, is_test: bool) -> Results:
    refuse_if(not is_test, "it is in training mode")
    return b.op("LeakyRelu", x, alpha=(lower + upper) / 2), None


def _standardized(b: Builder, x: Tensor, axes: Sequence[int], epsilon: float) -> tuple[Tensor, Tensor, Tensor]:
    """With the mean and the variance."""
    mean = reduce("ReduceMean", x, axes, keep=True)
    variance = reduce("ReduceMean", power(x - mean, 2), axes, keep=True)
    return (x - mean) / b.op("Sqrt", variance + epsilon), mean, variance


def _affine(x: Tensor, scale: Tensor | None, bias: Tensor | None, layout: str) -> Tensor:
    x = x if scale is None else x * per_channel(scale, x, layout)
    return x if bias is None else x + per_channel(bias, x, layout)


def _terms(b: Builder, x: Tensor, scale: Tensor | None, bias: Tensor | None) -> list[Tensor]:
    """ONNX's norms need both."""
    return [
        b.full([b.dim(x, 1)], unit, x.dtype) if term is None else flat(term) for term, unit in ((scale, 1), (bias, 0))
    ]


@mapping("batch_norm sync_batch_norm", dynamic="momentum")
def _batch_norm(
    b: Builder, x: Tensor, scale: Tensor | None, bias: Tensor | None, mean: Tensor, variance: Tensor, **attrs: Any
) -> Results:
    layout, epsilon = attrs["data_layout"], attrs["epsilon"]
    if not attrs["use_global_stats"]:
        others = [axis for axis in range(x.rank) if axis != (x.rank - 1 if layout == "NHWC" else 1)]
        y = _affine(_standardized(b, x, others, epsilon)[0], scale, bias, layout)
        return where(equal(count(x, others, np.int64), 1), x, y), *[None] * 5  # a single value passes, as in Paddle
    if layout == "NHWC":
        factor = b.op("Reciprocal", b.op("Sqrt", flat(variance) + epsilon))
        factor = factor if scale is None else factor * flat(scale)
        y = _affine(x, factor, -flat(mean) * factor if bias is None else flat(bias) - flat(mean) * factor, layout)
    else:
        y = b.op("BatchNormalization", x, *_terms(b, x, scale, bias), flat(mean), flat(variance), epsilon=epsilon)
    return y, mean, variance, None, None, None


@mapping("instance_norm")
def _instance_norm(b: Builder, x: Tensor, scale: Tensor | None, bias: Tensor | None, epsilon: float) -> Results:
    if x.rank < 3 or x.dtype != np.float32:
        return _affine(_standardized(b, x, range(2, x.rank), epsilon)[0], scale, bias, "NCHW"), None, None
    return b.op("InstanceNormalization", x, *_terms(b, x, scale, bias), epsilon=epsilon), None, None


@mapping("group_norm")
def _group_norm(
    b: Builder, x: Tensor, scale: Tensor | None, bias: Tensor | None, epsilon: float, data_layout: str, groups: int
) -> Results:
    channels = -1 if data_layout == "NHWC" else 1
    x = move_axis(x, channels, 1)
    grouped = reshaped(x, [b.dim(x, 0), groups, b.ints([product(b.dims(x)[1:])]) / groups])
    y, *_ = _instance_norm(b, grouped, None, None, epsilon)
    assert y is not None
    _, mean, variance = _standardized(b, grouped, [2], epsilon)
    y = move_axis(_affine(reshaped(y, b.dims(x)), scale, bias, "NCHW"), 1, channels)
    return y, b.squeeze(mean, 2), b.squeeze(variance, 2)


@mapping("layer_norm")
def _layer_norm(
    b: Builder, x: Tensor, scale: Tensor | None, bias: Tensor | None, epsilon: float, begin_norm_axis: int
) -> Results:
    axes = range(begin_norm_axis % x.rank, x.rank)
    row = b.dims(x)[axes.start :]
    scale, bias = (None if term is None else reshaped(term, row) for term in (scale, bias))
    y, *moments = _standardized(b, x, axes, epsilon)
    if b.opset >= 17 and x.dtype == np.float32:
        scale = b.full(row, 1, x.dtype) if scale is None else scale
        y = b.op("LayerNormalization", x, scale, bias, axis=axes.start - x.rank, epsilon=epsilon)
    else:
        y = y if scale is None else y * scale
        y = y if bias is None else y + bias
    return y, *(b.squeeze(moment, *axes) for moment in moments)


@mapping("rms_norm")
def _rms_norm(
    b: Builder,
    x: Tensor,
    bias: Tensor | None,
    residual: Tensor | None,
    weight: Tensor,
    shift: Tensor | None,
    **attrs: Any,
) -> Results:
    axes = range(attrs["begin_norm_axis"] % x.rank, x.rank)
    row = b.dims(x)[axes.start :]
    if residual is not None:
        x = x + residual if bias is None else x + residual + reshaped(bias, row)
    y = x / b.op("Sqrt", reduce("ReduceMean", power(x, 2), axes, keep=True) + attrs["epsilon"]) * reshaped(weight, row)
    return y if shift is None else y + reshaped(shift, row), x


@mapping("lrn")
def _lrn(b: Builder, x: Tensor, n: int, k: float, alpha: float, beta: float, data_format: str) -> Results:
    """ONNX divides `alpha` by the size of the window."""
    channels = -1 if data_format == "NHWC" else 1
    return move_axis(
        b.op("LRN", move_axis(x, channels, 1), size=n, bias=k, alpha=alpha * n, beta=beta), 1, channels
    ), None


@mapping("data_norm")
def _data_norm(
    b: Builder,
    x: Tensor,
    size: Tensor,
    sums: Tensor,
    squares: Tensor,
    scale: Any,
    bias: Any,
    slot_dim: int,
    **attrs: Any,
) -> Results:
    means, scales = flat(sums) / flat(size), b.op("Sqrt", flat(size) / flat(squares))
    y = (x - means) * scales
    if attrs["enable_scale_and_shift"]:
        y = _affine(y, scale, bias, "NCHW")
    if slot_dim > 0:  # a slot's first column counts how often it was shown
        y = where(b.op("Abs", take(x, b.arange(length(x, 1)) / slot_dim * slot_dim, 1)) < 1e-7, 0, y)
    return y, means, scales
