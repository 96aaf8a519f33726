"""Convolutions whose taps are moved by learned offsets."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from paddle_core.core.op_values import Array, TensorSpec
from paddle_core.ops.numpy_definitions import grad_of, math_op
from paddle_core.ops.shape_rules import check_list, check_shape, numel, quotient, require
from paddle_core.ops.vision.samples import Samples
from paddle_core.ops.windows import Windows


def _windows(sizes: Sequence[int], kernel: Sequence[int], attrs: dict[str, Any]) -> Windows:
    check_list("paddings", attrs["paddings"], 2, minimum=0)
    return Windows(sizes, kernel, attrs["strides"], attrs["paddings"], dilations=attrs["dilations"])


def _spec(x: TensorSpec, offsets: TensorSpec, filters: TensorSpec, mask: TensorSpec | None, **attrs: Any) -> TensorSpec:
    batch, channels, *sizes = check_shape("Input", x, (-1, -1, -1, -1))
    quotient("the number of channels", channels, attrs["deformable_groups"])
    depth = quotient("the number of channels", channels, attrs["groups"])
    count, _, *kernel = check_shape("Filter", filters, (-1, depth, -1, -1), like=x)
    require(0 not in filters.shape, "the filter is empty")
    quotient("the number of filters", count, attrs["groups"])
    counts = _windows(sizes, kernel, attrs).counts
    taps = numel((attrs["deformable_groups"], *kernel))
    check_shape("Offset", offsets, (batch, numel((2, taps)), *counts), like=x)
    if mask is not None:
        check_shape("Mask", mask, (batch, taps, *counts), like=x)
    return TensorSpec((batch, count, *counts), x.dtype)


class _Convolution:
    """Each image is sampled into columns, [points, taps, channels], which one product turns into its result."""

    def __init__(self, x: Array, filters: Array, attrs: dict[str, Any]) -> None:
        self.windows = _windows(x.shape[2:], filters.shape[2:], attrs)
        self.groups, self.parts = attrs["groups"], attrs["deformable_groups"]
        self.points, self.taps, self.channels = numel(self.windows.counts), numel(self.windows.kernel), x.shape[1]
        by_tap = filters.reshape(self.groups, -1, filters.shape[1], self.taps).swapaxes(2, 3)
        self.weights = by_tap.reshape(*by_tap.shape[:2], -1)
        cells, taps = np.indices(self.windows.counts).reshape(2, -1, 1), np.indices(self.windows.kernel).reshape(2, -1)
        along_each = zip(self.windows.axes, cells, taps, strict=True)
        self.regular = np.array(
            [cell * axis.stride + tap * axis.dilation - axis.padding for axis, cell, tap in along_each], x.dtype
        )

    def samples(self, offsets: Array) -> Iterator[tuple[slice, Samples]]:
        """For each deformable group of one image, its channels and where they are read."""
        width = self.channels // self.parts
        for part, moves in enumerate(offsets.reshape(self.parts, self.taps, 2, self.points).transpose(0, 2, 3, 1)):
            yield slice(part * width, (part + 1) * width), Samples(self.windows.sizes, list(self.regular + moves))

    def columns(self, image: Array, offsets: Array) -> Array:
        columns = np.empty((self.points, self.taps, self.channels), image.dtype)
        for channels, samples in self.samples(offsets):
            columns[..., channels] = samples.read(image[channels])
        return columns

    def by_part(self, columns: Array) -> Array:
        return columns.reshape(self.points, self.taps, self.parts, -1)

    def masked(self, columns: Array, mask: Array | None) -> Array:
        if mask is None:
            return columns
        factors = mask.reshape(self.parts, self.taps, self.points).T[..., None]
        return np.asarray(self.by_part(columns) * factors).reshape(columns.shape)

    def by_group(self, columns: Array) -> Array:
        grouped = columns.reshape(self.points, self.taps, self.groups, -1)
        return grouped.transpose(2, 0, 1, 3).reshape(self.groups, self.points, -1)

    def ungrouped(self, grouped: Array) -> Array:
        columns = grouped.reshape(self.groups, self.points, self.taps, -1).transpose(1, 2, 0, 3)
        return columns.reshape(self.points, self.taps, self.channels)


def _convolve(x: Array, offsets: Array, filters: Array, mask: Array | None, **attrs: Any) -> Array:
    result = np.empty((len(x), len(filters), *offsets.shape[2:]), x.dtype)
    if not len(x):
        return result
    conv = _Convolution(x, filters, attrs)
    for number, image in enumerate(x):
        columns = conv.masked(conv.columns(image, offsets[number]), None if mask is None else mask[number])
        result[number] = (conv.weights @ conv.by_group(columns).swapaxes(1, 2)).reshape(result.shape[1:])
    return result


def _gradients(
    x: Array, offsets: Array, filters: Array, mask: Array | None, grad: Array, **attrs: Any
) -> tuple[Array | None, ...]:
    of_x, of_offsets = np.empty(x.shape, x.dtype), np.empty(offsets.shape, x.dtype)
    of_mask = None if mask is None else np.empty(mask.shape, x.dtype)
    if not len(x):
        return of_x, of_offsets, np.zeros_like(filters), of_mask
    conv = _Convolution(x, filters, attrs)
    of_weights = np.zeros_like(conv.weights)
    for number, image in enumerate(x):
        own_mask, own_grad = None if mask is None else mask[number], grad[number].reshape(conv.groups, -1, conv.points)
        columns = conv.columns(image, offsets[number])
        of_weights += own_grad @ conv.by_group(conv.masked(columns, own_mask))
        of_columns = conv.ungrouped(own_grad.swapaxes(1, 2) @ conv.weights)
        if of_mask is not None:
            of_mask[number] = conv.by_part(of_columns * columns).sum(-1).T.reshape(of_mask.shape[1:])
        of_columns, of_moves = conv.masked(of_columns, own_mask), []
        for channels, samples in conv.samples(offsets[number]):
            of_x[number, channels] = samples.image_gradient(of_columns[..., channels])
            of_moves.append(samples.position_gradients(image[channels], of_columns[..., channels]))
        of_offsets[number] = np.transpose(of_moves, (0, 3, 1, 2)).reshape(offsets.shape[1:])
    of_filters = of_weights.reshape(len(filters), conv.taps, -1).swapaxes(1, 2).reshape(filters.shape)
    return of_x, of_offsets, of_filters, of_mask


for _name in ("deformable_conv", "deformable_conv_v1"):
    math_op(
        _name,
        _spec,
        inputs="Input Offset Filter Mask?",
        outputs="Output",
        attrs={"strides": [1, 1], "paddings": [0, 0], "dilations": [1, 1], "groups": 1, "deformable_groups": 1},
        harmless="im2col_step",
    )(_convolve)
    grad_of(_name)(_gradients)
