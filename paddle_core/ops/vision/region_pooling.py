"""Position-sensitive pooling of regions, and the gradient of `roi_pool`."""

from typing import Any

import numpy as np

from paddle_core.core.op_attrs import ints, required
from paddle_core.core.op_values import Array, Ragged, TensorSpec
from paddle_core.core.registry import FLOATS, numpy_op
from paddle_core.ops.elementary import round_half_away
from paddle_core.ops.offsets import group_numbers, image_offsets
from paddle_core.ops.shape_rules import Specs, check_integers, check_list, check_shape, like_first, numel, require
from paddle_core.ops.vision.samples import Samples
from paddle_core.ops.vision.unpooling import add_at_maxima


def _images_of(x: Ragged, rois: Ragged, counts: Ragged | None) -> Array:
    offsets = image_offsets(rois, counts)
    require(len(offsets) - 1 == len(x.data), "RoisNum or the LoD of ROIs must list the regions of each image in X")
    return group_numbers(offsets)


def _count_regions(x: TensorSpec, rois: TensorSpec, counts: TensorSpec | None) -> int:
    check_shape("X", x, (-1, -1, -1, -1))
    check_integers("RoisNum", counts)
    return check_shape("ROIs", rois, (-1, 4), like=x)[0]


def _roi_pool_grad_spec(
    x: TensorSpec, rois: TensorSpec, counts: TensorSpec | None, argmax: TensorSpec, grad: TensorSpec
) -> TensorSpec:
    bins = check_shape("Argmax", argmax, (_count_regions(x, rois, counts), x.shape[1], -1, -1))
    check_shape("Out@GRAD", grad, bins, like=x)
    check_integers("Argmax", argmax)
    return like_first(x)


@numpy_op(
    "roi_pool_grad",
    infer=_roi_pool_grad_spec,
    inputs="X ROIs RoisNum? Argmax Out@GRAD",
    outputs="X@GRAD?",
    harmless="pooled_height pooled_width spatial_scale sampling_ratio aligned",
    dtypes=FLOATS,
    no_need_buffer="X",
    lod=True,
)
def _roi_pool_grad(x: Ragged, rois: Ragged, counts: Ragged | None, argmax: Ragged, grad: Ragged) -> Array:
    return add_at_maxima(x.data.shape, _images_of(x, rois, counts), argmax.data, grad.data)


# psroi_pool: each bin is the mean of a channel of its own, read from a table of running sums.


def _psroi_spec(x: TensorSpec, rois: TensorSpec, counts: TensorSpec | None, **attrs: Any) -> TensorSpec:
    shape = [attrs["output_channels"], attrs["pooled_height"], attrs["pooled_width"]]
    check_list("output_channels, pooled_height and pooled_width", shape, 3)
    check_shape("X", x, (-1, numel(shape), -1, -1))
    return TensorSpec((_count_regions(x, rois, counts), *shape), x.dtype)


def _bin_edges(starts: Array, ends: Array, bins: int, size: int) -> tuple[Array, ...]:
    """Each region's first and last pixel edges, [regions, bins]."""
    edges = np.arange(bins + 1, dtype=starts.dtype) * (np.maximum(ends - starts, 0.1) / bins)[:, None] + starts[:, None]
    bounds = np.floor(edges[:, :-1]), np.ceil(edges[:, 1:])
    return tuple(np.fmin(np.fmax(bound, 0), size).astype(np.intp) for bound in bounds)


def _bin_corners(x: Ragged, rois: Ragged, counts: Ragged | None, attrs: dict[str, Any]) -> list[tuple[Any, Array]]:
    """Four indices into the running sums, each with its weight in the bins' means."""
    rows, columns, scale = attrs["pooled_height"], attrs["pooled_width"], attrs["spatial_scale"]
    _, channels, height, width = x.data.shape
    left, top, right, bottom = round_half_away(rois.data).T
    y0, y1 = (edge[:, None, :, None] for edge in _bin_edges(top * scale, (bottom + 1) * scale, rows, height))
    x0, x1 = (edge[:, None, None, :] for edge in _bin_edges(left * scale, (right + 1) * scale, columns, width))
    at = _images_of(x, rois, counts).reshape(-1, 1, 1, 1), np.arange(channels).reshape(-1, rows, columns)
    share = np.where((y1 > y0) & (x1 > x0), 1 / np.maximum((y1 - y0) * (x1 - x0), 1), 0)
    return [((*at, y1, x1), share), ((*at, y0, x1), -share), ((*at, y1, x0), -share), ((*at, y0, x0), share)]


_PSROI: dict[str, Any] = {
    "attrs": {"output_channels": 1, "pooled_height": 1, "pooled_width": 1, "spatial_scale": 1.0},
    "dtypes": FLOATS,
    "lod": True,
}


@numpy_op("psroi_pool", infer=_psroi_spec, inputs="X ROIs RoisNum?", gradient="psroi_pool_grad", **_PSROI)
def _psroi_pool(x: Ragged, rois: Ragged, counts: Ragged | None, **attrs: Any) -> Array:
    sums = np.pad(x.data.cumsum(2, np.float64).cumsum(3), [(0, 0), (0, 0), (1, 0), (1, 0)])
    return np.asarray(sum(sums[at] * weight for at, weight in _bin_corners(x, rois, counts, attrs)), x.data.dtype)


def _psroi_grad_spec(
    x: TensorSpec, rois: TensorSpec, counts: TensorSpec | None, grad: TensorSpec, **attrs: Any
) -> TensorSpec:
    check_shape("Out@GRAD", grad, _psroi_spec(x, rois, counts, **attrs).shape, like=x)
    return like_first(x)


@numpy_op(
    "psroi_pool_grad",
    infer=_psroi_grad_spec,
    inputs="X ROIs RoisNum? Out@GRAD",
    outputs="X@GRAD?",
    no_need_buffer="X",
    **_PSROI,
)
def _psroi_pool_grad(x: Ragged, rois: Ragged, counts: Ragged | None, grad: Ragged, **attrs: Any) -> Array:
    of_sums = np.zeros(np.add(x.data.shape, (0, 0, 1, 1)))
    for at, weight in _bin_corners(x, rois, counts, attrs):
        np.add.at(of_sums, at, grad.data * weight)
    return np.asarray(of_sums[:, :, :0:-1, :0:-1].cumsum(2).cumsum(3)[:, :, ::-1, ::-1], x.data.dtype)


# deformable_psroi_pooling: each bin is moved by a learned offset, and is the mean of its samples inside the image.


def _deformable_specs(x: TensorSpec, rois: TensorSpec, offsets: TensorSpec, **attrs: Any) -> Specs:
    bins = [attrs["output_dim"], attrs["pooled_height"], attrs["pooled_width"]]
    check_list("output_dim, pooled_height, pooled_width and sample_per_part", [*bins, attrs["sample_per_part"]], 4)
    check_list("group_size", attrs["group_size"], 2)
    check_list("part_size", attrs["part_size"], 2)
    regions = _count_regions(x, rois, None)
    require(not 0 <= x.shape[1] < numel((bins[0], *attrs["group_size"])), "Input has too few channels")
    if not attrs["no_trans"]:
        pairs = check_shape("Trans", offsets, (regions, -1, *attrs["part_size"]), like=x)[1]
        fits = pairs < 0 or (pairs > 0 and pairs % 2 == 0 and bins[0] % (pairs // 2) == 0)
        require(fits, "Trans must have two channels for each class, and the classes must divide output_dim")
    return (TensorSpec((regions, *bins), x.dtype),) * 2


class _DeformableBins:
    """Its arrays broadcast to [regions, output_dim, rows, columns, samples down, samples across]."""

    def __init__(self, x: Ragged, rois: Ragged, offsets: Array, attrs: dict[str, Any]) -> None:
        batch, channels, *sizes = x.data.shape
        bins, dtype = (attrs["pooled_height"], attrs["pooled_width"]), x.data.dtype
        region, channel, *rest = np.indices(
            (len(rois.data), attrs["output_dim"], *bins, *[attrs["sample_per_part"]] * 2), sparse=True
        )
        corners = round_half_away(rois.data)[:, ::-1] + np.array([1, 1, 0, 0], dtype)
        corners = corners * attrs["spatial_scale"] - 0.5  # bottom, right, top, left
        parts = [rest[axis] * attrs["part_size"][axis] // bins[axis] for axis in (0, 1)]
        self.moves: list[tuple[Any, Array]] = []  # for each axis: an index of the offsets, and their scale
        plane, inside, positions = channel, np.array(True), []
        for axis, size in enumerate(sizes):
            start = corners[region, 2 + axis]
            length = np.maximum(corners[region, axis] - start, 0.1)
            along = start + length / bins[axis] * (rest[axis] + rest[2 + axis] / attrs["sample_per_part"]).astype(dtype)
            if not attrs["no_trans"]:
                pair = channel // (attrs["output_dim"] // (offsets.shape[1] // 2))
                at, scale = (region, 2 * pair + 1 - axis, *parts), length * attrs["trans_std"]
                along = along + offsets[at] * scale
                self.moves.append((at, scale * ((along >= 0) & (along <= size - 1))))
            inside = inside & (along >= -0.5) & (along <= size - 0.5)
            positions.append(along.clip(0, size - 1))
            groups = attrs["group_size"][axis]
            plane = plane * groups + rest[axis] * groups // bins[axis]
        plane = plane + _images_of(x, rois, None)[region] * channels
        self.planes = x.data.reshape(1, batch * channels, *sizes)
        self.samples = Samples(self.planes.shape[1:], [plane, *positions])
        inside = np.broadcast_to(inside, self.samples.origins.shape)
        self.counts = inside.sum((4, 5), dtype)
        self.weights = inside / np.maximum(self.counts, 1)[..., None, None]


_DEFORMABLE: dict[str, Any] = {
    "attrs": dict.fromkeys(["output_dim", "pooled_height", "pooled_width", "sample_per_part"], required("int"))
    | {"no_trans": False, "spatial_scale": 1.0, "trans_std": 0.1, "group_size": ints(1, 1), "part_size": ints()},
    "dtypes": FLOATS,
    "lod": True,
}


@numpy_op(
    "deformable_psroi_pooling",
    infer=_deformable_specs,
    inputs="Input ROIs Trans",
    outputs="Output TopCount?",
    gradient="deformable_psroi_pooling_grad",
    **_DEFORMABLE,
)
def _deformable_pool(x: Ragged, rois: Ragged, offsets: Ragged, **attrs: Any) -> tuple[Array, Array]:
    bins = _DeformableBins(x, rois, offsets.data, attrs)
    return (bins.samples.read(bins.planes)[..., 0] * bins.weights).sum((4, 5)), bins.counts


def _deformable_grad_specs(
    x: TensorSpec, rois: TensorSpec, offsets: TensorSpec, grad: TensorSpec, **attrs: Any
) -> Specs:
    bins = _deformable_specs(x, rois, offsets, **attrs)[0]
    assert bins is not None
    check_shape("Output@GRAD", grad, bins.shape, like=x)
    return like_first(x), like_first(offsets)


@numpy_op(
    "deformable_psroi_pooling_grad",
    infer=_deformable_grad_specs,
    inputs="Input ROIs Trans Output@GRAD",
    outputs="Input@GRAD? Trans@GRAD?",
    ignored_inputs="TopCount",
    **_DEFORMABLE,
)
def _deformable_pool_grad(x: Ragged, rois: Ragged, offsets: Ragged, grad: Ragged, **attrs: Any) -> tuple[Array, Array]:
    bins = _DeformableBins(x, rois, offsets.data, attrs)
    of_samples, of_offsets = (grad.data[..., None, None] * bins.weights)[..., None], np.zeros_like(offsets.data)
    if bins.moves:
        for (at, scale), slope in zip(
            bins.moves, bins.samples.position_gradients(bins.planes, of_samples), strict=True
        ):
            np.add.at(of_offsets, at, (slope * scale).sum((4, 5), keepdims=True))
    return bins.samples.image_gradient(of_samples).reshape(x.data.shape), of_offsets
