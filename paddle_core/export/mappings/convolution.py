"""Convolutions, and the padding of every sliding window."""

from collections.abc import Sequence
from typing import Any

from paddle_core.export.builder import Builder
from paddle_core.export.mappings.binary import per_channel
from paddle_core.export.mappings.primitives import Size, clamp, length, move_axis, padded, refuse_if
from paddle_core.export.table import mapping
from paddle_core.export.tensors import Tensor


def channel_axis(data_format: str) -> int:
    return -1 if data_format in ("NWC", "NHWC", "NDHWC") else 1


def margins(x: Tensor, kernel: Sequence[int], attrs: dict[str, Any]) -> tuple[list[Size], list[Size]]:
    """The padding before and after each spatial axis of a channels-first image."""
    paddings, axes = attrs["paddings"], x.rank - 2
    if attrs["padding_algorithm"] == "VALID":
        return [0] * axes, [0] * axes
    if attrs["padding_algorithm"] == "EXPLICIT":
        return (list(paddings), list(paddings)) if len(paddings) == axes else (paddings[::2], paddings[1::2])
    b, before, after = x.builder, [], []
    for axis, (size, stride) in enumerate(zip(kernel, attrs["strides"], strict=True), 2):
        both = b.ints([size - 1])
        if stride > 1 and size > 1:
            both = b.op("Max", both - b.op("Mod", length(x, axis) + (stride - 1), stride), 0)
        before.append(_settled(both / 2))
        after.append(_settled(both - both / 2))
    return before, after


def _settled(size: Tensor) -> Size:
    return size if size.value is None else int(size.value.item())


def _geometry(x: Tensor, filter: Tensor, attrs: dict[str, Any]) -> tuple[list[Size], list[Size], dict[str, Any]]:
    """The margins, and ONNX's other attributes. As in Paddle, SAME padding drops the dilation."""
    kernel = filter.shape[2:]
    refuse_if(-1 in kernel, "the size of its filter is known only at run time")
    dilations = [1] * len(kernel) if attrs["padding_algorithm"] == "SAME" else attrs["dilations"]
    options = {"kernel_shape": kernel, "strides": attrs["strides"], "dilations": dilations, "group": attrs["groups"]}
    return *margins(x, kernel, attrs), options


def _spans(options: dict[str, Any]) -> list[int]:
    return [step * (size - 1) + 1 for size, step in zip(options["kernel_shape"], options["dilations"], strict=True)]


def _finished(b: Builder, y: Tensor, attrs: dict[str, Any]) -> Tensor:
    if activation := attrs.get("fuse_activation"):
        y = b.op("Relu", y) if activation == "relu" else clamp(y, 0, attrs["fuse_alpha"])
    return move_axis(y, 1, channel_axis(attrs["data_format"]))


@mapping("conv2d depthwise_conv2d conv3d")
def _conv(b: Builder, x: Tensor, filter: Tensor, bias: Tensor | None = None, **attrs: Any) -> Tensor:
    x = move_axis(x, channel_axis(attrs["data_format"]), 1)
    before, after, options = _geometry(x, filter, attrs)
    for axis, (dim, span, first, last) in enumerate(zip(x.shape[2:], _spans(options), before, after, strict=True)):
        if dim >= 0 and isinstance(first, int) and isinstance(last, int):  # a window may be larger than the image
            after[axis] = max(last, span - dim - first)
    if all(isinstance(margin, int) and margin >= 0 for margin in before + after):
        options["pads"] = before + after
    elif attrs["padding_algorithm"] == "SAME" and min(filter.shape[2:]) >= max(attrs["strides"]):
        options["auto_pad"] = "SAME_UPPER"
    else:
        x = padded(x, [0, 0, *before], [0, 0, *after])
    return _finished(b, b.op("Conv", x, filter, None if bias is None else b.reshape(bias, [-1]), **options), attrs)


@mapping("conv2d_transpose depthwise_conv2d_transpose conv3d_transpose", dynamic="output_size")
def _conv_transpose(b: Builder, x: Tensor, filter: Tensor, bias: Tensor | None = None, **attrs: Any) -> Tensor:
    x = move_axis(x, channel_axis(attrs["data_format"]), 1)
    before, after, options = _geometry(x, filter, attrs)
    extra: list[Size] = attrs["output_padding"] or [0] * len(before)
    if attrs["output_size"] != []:
        for axis, (span, stride) in enumerate(zip(_spans(options), attrs["strides"], strict=True)):
            least = (length(x, axis + 2) - 1) * stride + span - before[axis] - after[axis]
            extra = [
                *extra[:axis],
                _settled(b.op("Gather", b.ints(attrs["output_size"]), [axis]) - least),
                *extra[axis + 1 :],
            ]
    fits = all(isinstance(more, int) and more < stride for more, stride in zip(extra, attrs["strides"], strict=True))
    if fits and all(isinstance(margin, int) and margin >= 0 for margin in before + after):
        y = b.op(
            "ConvTranspose", x, filter, pads=before + after, output_padding=extra if any(extra) else None, **options
        )
    else:
        whole = b.op("ConvTranspose", x, filter, **options)
        y = padded(whole, -b.ints([0, 0, *before]), b.ints([0, 0, *extra]) - b.ints([0, 0, *after]))
    return _finished(b, y if bias is None else y + per_channel(bias, y, "NCHW"), attrs)
