"""Ops that read a feature map in regions, or at positions that they are given."""

from functools import reduce
from itertools import accumulate, product
from operator import add, mul
from typing import Any

import numpy as np

from paddle_core.core.errors import UnsupportedError
from paddle_core.export.builder import Builder, Ints
from paddle_core.export.mappings.boxes import cells
from paddle_core.export.mappings.elementary import round_half_away
from paddle_core.export.rows import counts_of, images_of
from paddle_core.export.table import mapping
from paddle_core.export.tensors import Tensor


def _images(b: Builder, x: Tensor, rois: Tensor, counts: Tensor | None) -> Tensor:
    """The run fails unless the regions of each image in `x` are listed."""
    return images_of(b, rois, b.reshape(counts_of(b, rois, counts), [b.dim(x, 0)]))


@mapping("roi_align")
def _roi_align(b: Builder, x: Tensor, rois: Tensor, counts: Tensor | None, *, aligned: bool, **attrs: Any) -> Tensor:
    if aligned:
        b.require_opset(16, "an aligned region")
    return b.op(
        "RoiAlign",
        x,
        rois,
        _images(b, x, rois, counts),
        output_height=attrs["pooled_height"],
        output_width=attrs["pooled_width"],
        sampling_ratio=max(attrs["sampling_ratio"], 0),
        spatial_scale=attrs["spatial_scale"],
        coordinate_transformation_mode=None if b.opset < 16 else "half_pixel" if aligned else "output_half_pixel",
    )


@mapping("roi_pool")
def _roi_pool(b: Builder, x: Tensor, rois: Tensor, counts: Tensor | None, **attrs: Any) -> tuple[Tensor, None]:
    rois = b.op("Concat", b.unsqueeze(b.cast(_images(b, x, rois, counts), x.dtype), 1), rois, axis=1)
    bins = [attrs["pooled_height"], attrs["pooled_width"]]
    return b.op("MaxRoiPool", x, rois, pooled_shape=bins, spatial_scale=attrs["spatial_scale"]), None


@mapping("psroi_pool")
def _psroi_pool(b: Builder, x: Tensor, rois: Tensor, counts: Tensor | None, **attrs: Any) -> Tensor:
    """Each bin is the mean of a channel of its own, read from a table of running sums."""
    bins = (attrs["output_channels"], attrs["pooled_height"], attrs["pooled_width"])
    bounds = (round_half_away(rois) + np.array([0, 0, 1, 1])) * attrs["spatial_scale"]

    def edges(axis: int, column: int) -> list[Tensor]:
        start, end = (b.op("Gather", bounds, [k], axis=1) for k in (column, column + 2))
        lines = b.op("Max", end - start, 0.1) / bins[axis - 1] * np.arange(bins[axis - 1] + 1) + start
        rounded = b.op("Floor", b.slice(lines, 1, 0, -1)), b.op("Ceil", b.slice(lines, 1, 1))
        size = b.scalar(b.dim(x, axis), x.dtype)
        return [b.unsqueeze(b.cast(b.op("Clip", edge, 0, size), np.int64), 1, 5 - axis) for edge in rounded]

    (top, bottom), (left, right) = edges(2, 1), edges(3, 0)
    sums = b.op("Pad", b.op("CumSum", b.op("CumSum", b.cast(x, np.float64), 2), 3), [0, 0, 1, 1, 0, 0, 0, 0])
    channels = np.arange(np.prod(bins)).reshape(bins)
    planes = b.unsqueeze(_images(b, x, rois, counts), 1, 2, 3) * channels.size + channels

    def at(row: Tensor, column: Tensor) -> Tensor:
        return b.op("Gather", b.reshape(sums, [-1]), (planes * b.dim(sums, 2) + row) * b.dim(sums, 3) + column)

    totals = at(bottom, right) - at(top, right) - at(bottom, left) + at(top, left)
    means = totals / b.cast(b.op("Max", (bottom - top) * (right - left), 1), np.float64)
    return b.op("Where", (bottom > top) & (right > left), b.cast(means, x.dtype), 0)


def _has_grid_sample(b: Builder, x: Tensor) -> bool:
    return b.opset >= (16 if x.rank == 4 else 20) and x.dtype != np.float64  # which engines lack


def _grid_sample(b: Builder, x: Tensor, grid: Tensor, mode: str, **attrs: Any) -> Tensor:
    return b.op("GridSample", x, grid, mode="linear" if mode == "bilinear" and b.opset >= 20 else mode, **attrs)


def _extents(b: Builder, x: Tensor) -> Tensor:
    """The width comes first, as in a grid."""
    return b.cast(b.ints(b.dims(x)[:1:-1]), x.dtype)


def _sample_pixels(b: Builder, x: Tensor, positions: Tensor, mode: str) -> Tensor:
    """Outside the image there are zeros. For the nearest pixel, the positions are whole already."""
    if _has_grid_sample(b, x):
        return _grid_sample(b, x, (positions * 2 + 1) / _extents(b, x) - 1, mode)
    axes, extents = x.rank - 2, _extents(b, x)
    points = b.op("Reshape", positions, [0, -1, axes])
    pixels = b.transpose(b.op("Reshape", x, [0, 0, -1]), 0, 2, 1)
    strides = b.ints(list(accumulate(b.dims(x)[:2:-1], mul, initial=1)))
    terms = []
    for corner in product((0,) if mode == "nearest" else (0, 1), repeat=axes):
        whole = b.op("Floor", points) + corner
        is_inside = (whole >= 0) & (whole < extents)
        weights = b.op("ReduceProd", b.op("Where", is_inside, 1 - b.op("Abs", points - whole), 0), axes=[2])
        places = b.op("ReduceSum", b.cast(b.op("Where", is_inside, whole, 0), np.int64) * strides, [2])
        terms.append(b.op("GatherND", pixels, places, batch_dims=1) * weights)
    return b.reshape(b.transpose(reduce(add, terms), 0, 2, 1), [*b.dims(x)[:2], *b.dims(positions)[1:-1]])


@mapping("grid_sampler")
def _grid_sampler(
    b: Builder, x: Tensor, grid: Tensor, *, mode: str, padding_mode: str, align_corners: bool, ties_to_even: bool
) -> Tensor:
    if _has_grid_sample(b, x) and (mode == "bilinear" or ties_to_even):
        return _grid_sample(b, x, grid, mode, padding_mode=padding_mode, align_corners=align_corners)
    extents = _extents(b, x)
    span = extents - 1 if align_corners else extents
    positions = (grid + 1) * (span / 2)
    if padding_mode == "reflection":
        period = b.op("Max", span, 1) * 2
        wrapped = b.op("Mod", b.op("Abs", positions), period, fmod=1)
        positions = b.op("Min", wrapped, period - wrapped)
    positions = positions if align_corners else positions - 0.5
    if padding_mode != "zeros":
        positions = b.op("Min", b.op("Max", positions, 0), extents - 1)
    if mode == "nearest":
        positions = b.op("Round", positions) if ties_to_even else round_half_away(positions)
    return _sample_pixels(b, x, positions, mode)


@mapping("affine_grid", dynamic="output_shape")
def _affine_grid(b: Builder, theta: Tensor, *, output_shape: Ints, align_corners: bool) -> Tensor:
    shape = b.ints(output_shape)
    axes = shape.shape[0] - 2 if shape.shape[0] >= 0 else theta.shape[1]
    if axes < 0:
        raise UnsupportedError("the rank of its result is known only at run time")
    grid = b.unsqueeze(b.op("Gather", theta, axes, axis=2), *range(1, axes + 1))
    for axis in range(axes):
        size = b.op("Gather", shape, 2 + axis)
        extent = b.cast(size, theta.dtype)
        line = b.arange(size, theta.dtype) * 2
        line = line / b.op("Max", extent - 1, 1) - 1 if align_corners else (line + 1) / extent - 1
        slope = b.unsqueeze(b.op("Gather", theta, axes - 1 - axis, axis=2), *range(1, axes + 1))
        grid = grid + slope * b.unsqueeze(line, *range(1, axes - axis + 1))
    return grid


@mapping("deformable_conv deformable_conv_v1")
def _deformable_conv(
    b: Builder, x: Tensor, offsets: Tensor, filters: Tensor, mask: Tensor | None, **attrs: Any
) -> Tensor:
    """Few engines have DeformConv. So each tap is sampled into a channel, and a 1x1 convolution joins them."""
    if -1 in filters.shape:
        raise UnsupportedError("the size of its filter is known only at run time")
    count, depth, *kernel = filters.shape
    parts, channels, taps = attrs["deformable_groups"], depth * attrs["groups"], kernel[0] * kernel[1]
    (batch, _, height, width), as_x_y = b.dims(offsets), {name: np.flip(attrs[name]) for name in attrs}
    starts = b.unsqueeze(b.reshape(cells(b, kernel[0], kernel[1], x.dtype), [taps, 2]), 1, 2) * as_x_y["dilations"]
    regular = cells(b, height, width, x.dtype) * as_x_y["strides"] + (starts - as_x_y["paddings"])
    moves = b.transpose(b.reshape(offsets, [-1, taps, 2, height, width]), 0, 1, 3, 4, 2)
    positions = b.op("Reshape", b.op("Gather", moves, [1, 0], axis=4) + regular, [0, taps, -1, 2])
    columns = _sample_pixels(b, b.reshape(x, [-1, channels // parts, *b.dims(x)[2:]]), positions, "bilinear")
    if mask is not None:
        columns = columns * b.reshape(mask, [b.dim(columns, 0), 1, taps, -1])
    columns = b.reshape(columns, [batch, channels * taps, height, width])
    return b.op("Conv", columns, b.reshape(filters, [count, depth * taps, 1, 1]), group=attrs["groups"])
