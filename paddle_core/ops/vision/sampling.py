"""Ops that read an image at computed positions."""

from collections.abc import Sequence
from itertools import product as combinations
from typing import Any

import numpy as np

from paddle_core.core.op_attrs import choice, ints
from paddle_core.core.op_values import Array, Ragged, TensorSpec
from paddle_core.core.registry import FLOATS, numpy_op
from paddle_core.ops.elementary import round_half_away
from paddle_core.ops.offsets import group_numbers, image_offsets
from paddle_core.ops.shape_rules import check_integers, check_list, check_shape, numel, quotient, require
from paddle_core.ops.vision.patches import Windows


def _sample(image: Array, positions: Sequence[Array], nearest: bool = False) -> Array:
    """Reads `image`, [channels, *sizes], at one coordinate for each axis: [*points, channels]. Outside it lie zeros."""
    channels, *sizes = image.shape
    pixels = np.pad(np.moveaxis(image, 0, -1), [(1, 2)] * len(sizes) + [(0, 0)])
    steps = [numel(pixels.shape[axis + 1 : -1]) for axis in range(len(sizes))]
    pixels = pixels.reshape(numel(pixels.shape[:-1]), channels)
    positions = [np.fmin(np.fmax(along, -1), size) for along, size in zip(positions, sizes, strict=True)]
    corners = [round_half_away(along) if nearest else np.floor(along) for along in positions]
    origins = sum((corner.astype(np.intp) + 1) * step for corner, step in zip(corners, steps, strict=True))
    if nearest:
        return np.asarray(pixels.take(origins, 0))
    pasts = [along - corner for along, corner in zip(positions, corners, strict=True)]
    result = np.zeros((*positions[0].shape, channels), image.dtype)
    for sides in combinations((0, 1), repeat=len(sizes)):
        weights = np.prod([past if side else 1 - past for past, side in zip(pasts, sides, strict=True)], 0)
        values = pixels.take(origins + np.dot(sides, steps), 0)
        values *= weights[..., None]
        result += values
    return result


def _grid_sampler_spec(x: TensorSpec, grid: TensorSpec, **_: Any) -> TensorSpec:
    require(len(x.shape) in (4, 5) and 0 not in x.shape[2:], "X must have rank 4 or 5, and pixels")
    axes = len(x.shape) - 2
    batch, *sizes, _last = check_shape("Grid", grid, (x.shape[0], *[-1] * axes, axes), like=x)
    return TensorSpec((batch, x.shape[1], *sizes), x.dtype)


def _to_pixels(coordinates: Array, size: int, align_corners: bool, padding_mode: str) -> Array:
    span, start = (size - 1, 0.0) if align_corners else (size, -0.5)
    distances = (coordinates + 1) * (span / 2)
    if padding_mode == "reflection" and span:
        distances = np.abs(distances) % (2 * span)
        distances = np.minimum(distances, 2 * span - distances)
    positions: Array = distances + start
    return positions if padding_mode == "zeros" else positions.clip(0, size - 1)


@numpy_op(
    "grid_sampler",
    inputs="X Grid",
    outputs="Output",
    attrs={"align_corners": True, "mode": choice("bilinear", "nearest")}
    | {"padding_mode": choice("zeros", "border", "reflection")},
    dtypes=FLOATS,
    infer=_grid_sampler_spec,
)
def _grid_sampler(x: Array, grid: Array, *, mode: str, **attrs: Any) -> Array:
    result = np.empty((*x.shape[:2], *grid.shape[1:-1]), x.dtype)
    for image, points, target in zip(x, grid, result, strict=True):
        positions = [_to_pixels(points[..., -1 - axis], size, **attrs) for axis, size in enumerate(x.shape[2:])]
        target[...] = np.moveaxis(_sample(image, positions, mode == "nearest"), -1, 0)
    return result


def _affine_grid_spec(theta: TensorSpec, *, output_shape: list[int | None], **_: Any) -> TensorSpec:
    axes = len(output_shape) - 2
    require(axes in (2, 3), "output_shape must have 4 or 5 elements")
    check_list("the size in output_shape", [1 if size is None else size for size in output_shape[2:]], axes)
    batch = check_shape("Theta", theta, (-1, axes, axes + 1))[0]
    return TensorSpec((batch, *(-1 if size is None else size for size in output_shape[2:]), axes), theta.dtype)


@numpy_op(
    "affine_grid",
    inputs="Theta",
    outputs="Output",
    attrs={"output_shape": ints(), "align_corners": True},
    tensor_attrs={"output_shape": ["OutputShape"]},
    dtypes=FLOATS,
    infer=_affine_grid_spec,
)
def _affine_grid(theta: Array, *, output_shape: list[int], align_corners: bool) -> Array:
    sizes = output_shape[2:]
    if not len(theta):
        return np.empty((0, *sizes, len(sizes)), theta.dtype)
    lines = [np.linspace(-1, 1, size) * (1 if align_corners else (size - 1) / size) for size in sizes]
    points = np.stack([*np.meshgrid(*lines, indexing="ij")[::-1], np.ones(sizes)], -1).astype(theta.dtype)
    grid: Array = points.reshape(-1, len(sizes) + 1) @ theta.swapaxes(1, 2)
    return grid.reshape(len(theta), *sizes, len(sizes))


def _deformable_windows(kernel_sizes: Sequence[int], attrs: dict[str, Any]) -> Windows:
    return Windows(kernel_sizes, attrs["strides"], attrs["paddings"] * 2, attrs["dilations"])


def _deformable_spec(
    x: TensorSpec, offsets: TensorSpec, filters: TensorSpec, mask: TensorSpec | None, **attrs: Any
) -> TensorSpec:
    batch, channels, *sizes = check_shape("Input", x, (-1, -1, -1, -1))
    quotient("the number of channels", channels, attrs["deformable_groups"])
    depth = quotient("the number of channels", channels, attrs["groups"])
    count, _, *kernel_sizes = check_shape("Filter", filters, (-1, depth, -1, -1), like=x)
    quotient("the number of filters", count, attrs["groups"])
    counts = (-1, -1) if -1 in kernel_sizes else _deformable_windows(kernel_sizes, attrs).counts(sizes)
    taps = numel((attrs["deformable_groups"], *kernel_sizes))
    check_shape("Offset", offsets, (batch, numel((2, taps)), *counts), like=x)
    if mask is not None:
        check_shape("Mask", mask, (batch, taps, *counts), like=x)
    return TensorSpec((batch, count, *counts), x.dtype)


def _deformable_conv(x: Array, offsets: Array, filters: Array, mask: Array | None, **attrs: Any) -> Array:
    count, depth, *kernel_sizes = filters.shape
    windows, groups, parts = _deformable_windows(kernel_sizes, attrs), attrs["groups"], attrs["deformable_groups"]
    counts = offsets.shape[2:]
    result = np.zeros((len(x), count, *counts), x.dtype)
    if not x.size:
        return result
    taps, points, width = numel(kernel_sizes), numel(counts), x.shape[1] // parts
    cells, places = np.indices(counts).reshape(2, points, 1), np.indices(kernel_sizes).reshape(2, 1, taps)
    stride, dilation, padding = (
        np.reshape(v, (2, 1, 1)) for v in (windows.strides, windows.dilations, attrs["paddings"])
    )
    regular = (cells * stride - padding + places * dilation).astype(x.dtype)
    weights = filters.reshape(groups, count // groups, depth, taps).swapaxes(2, 3).reshape(groups, -1, taps * depth)
    columns = np.empty((points, taps, x.shape[1]), x.dtype)
    for number, image in enumerate(x):
        positions = regular + offsets[number].reshape(parts, taps, 2, points).transpose(0, 2, 3, 1)
        for part in range(parts):
            channels = slice(part * width, (part + 1) * width)
            columns[..., channels] = _sample(image[channels], list(positions[part]))
            if mask is not None:
                columns[..., channels] *= mask[number].reshape(parts, taps, points)[part].T[..., None]
        grouped = columns.reshape(points, taps, groups, depth).transpose(2, 0, 1, 3).reshape(groups, points, -1)
        result[number] = (weights @ grouped.swapaxes(1, 2)).reshape(count, *counts)
    return result


for _name in ("deformable_conv", "deformable_conv_v1"):
    numpy_op(
        _name,
        inputs="Input Offset Filter Mask?",
        outputs="Output",
        attrs={"strides": [1, 1], "paddings": [0, 0], "dilations": [1, 1], "groups": 1, "deformable_groups": 1},
        dtypes=FLOATS,
        infer=_deformable_spec,
    )(_deformable_conv)


def _psroi_spec(x: TensorSpec, rois: TensorSpec, counts: TensorSpec | None, **attrs: Any) -> TensorSpec:
    shape = [attrs["output_channels"], attrs["pooled_height"], attrs["pooled_width"]]
    check_list("output_channels, pooled_height and pooled_width", shape, 3)
    check_shape("X", x, (-1, numel(shape), -1, -1))
    check_integers("RoisNum", counts)
    return TensorSpec((check_shape("ROIs", rois, (-1, 4), like=x)[0], *shape), x.dtype)


def _bin_edges(starts: Array, ends: Array, bins: int, size: int) -> tuple[Array, ...]:
    """Each region's first and last pixel edges, [regions, bins]."""
    edges = np.arange(bins + 1, dtype=starts.dtype) * (np.maximum(ends - starts, 0.1) / bins)[:, None] + starts[:, None]
    bounds = np.floor(edges[:, :-1]), np.ceil(edges[:, 1:])
    return tuple(np.fmin(np.fmax(bound, 0), size).astype(np.intp) for bound in bounds)


@numpy_op(
    "psroi_pool",
    inputs="X ROIs RoisNum?",
    attrs={"output_channels": 1, "pooled_height": 1, "pooled_width": 1, "spatial_scale": 1.0},
    dtypes=FLOATS,
    infer=_psroi_spec,
    lod=True,
)
def _psroi_pool(features: Ragged, rois: Ragged, counts: Ragged | None, **attrs: Any) -> Array:
    """Each bin is the mean of a channel of its own, read from a table of running sums."""
    x, offsets, scale = features.data, image_offsets(rois, counts), attrs["spatial_scale"]
    require(len(offsets) - 1 == len(x), "RoisNum or the LoD of ROIs must list the regions of each image in X")
    rows, columns = attrs["pooled_height"], attrs["pooled_width"]
    left, top, right, bottom = round_half_away(rois.data).T
    y0, y1 = (edge[:, None, :, None] for edge in _bin_edges(top * scale, (bottom + 1) * scale, rows, x.shape[2]))
    x0, x1 = (edge[:, None, None, :] for edge in _bin_edges(left * scale, (right + 1) * scale, columns, x.shape[3]))
    sums = np.pad(x.cumsum(2, np.float64).cumsum(3), [(0, 0), (0, 0), (1, 0), (1, 0)])
    at = group_numbers(offsets).reshape(-1, 1, 1, 1), np.arange(x.shape[1]).reshape(-1, rows, columns)
    totals = sums[(*at, y1, x1)] - sums[(*at, y0, x1)] - sums[(*at, y1, x0)] + sums[(*at, y0, x0)]
    return np.where((y1 > y0) & (x1 > x0), totals / np.maximum((y1 - y0) * (x1 - x0), 1), 0).astype(x.dtype)
