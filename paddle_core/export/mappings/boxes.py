"""Ops that lay out, encode, decode, clip and compare boxes."""

from typing import Any

import numpy as np

from paddle_core.core.op_values import Array
from paddle_core.core.registry import NumpyKernel
from paddle_core.export.builder import Builder
from paddle_core.export.mappings.elementary import round_half_away
from paddle_core.export.rows import counts_of, images_of
from paddle_core.export.table import mapping
from paddle_core.export.tensors import Tensor
from paddle_core.graph.binding import definition_of


def corners(b: Builder, boxes: Tensor) -> tuple[Tensor, Tensor]:
    """The first two and the last two numbers of each box."""
    return b.slice(boxes, -1, 0, 2), b.slice(boxes, -1, 2, 4)


def area(b: Builder, sizes: Tensor) -> Tensor:
    return b.op("Gather", sizes, 0, axis=-1) * b.op("Gather", sizes, 1, axis=-1)


def decode(b: Builder, priors: Tensor, deltas: Tensor, edge: int, max_log_growth: float | None = None) -> Tensor:
    """`edge` is 1 for inclusive pixel coordinates."""
    (low, high), (moves, growth) = corners(b, priors), corners(b, deltas)
    sizes = high - low + edge
    centres = moves * sizes + (low + sizes / 2)
    halves = b.op("Exp", growth if max_log_growth is None else b.op("Min", growth, max_log_growth)) * (sizes / 2)
    return b.op("Concat", centres - halves, centres + halves - edge, axis=-1)


def shared_sizes(b: Builder, first: Tensor, second: Tensor) -> Tensor:
    """The width and height of each pair's intersection, negative if there is none. The two broadcast."""
    (low, high), (other_low, other_high) = corners(b, first), corners(b, second)
    return b.op("Min", high, other_high) - b.op("Max", low, other_low)


def _sizes(b: Builder, boxes: Tensor, edge: int) -> Tensor:
    low, high = corners(b, boxes)
    return high - low + edge


@mapping("box_coder")
def _box_coder(b: Builder, priors: Tensor, spread: Tensor | None, targets: Tensor, **attrs: Any) -> Tensor:
    edge = int(not attrs["box_normalized"])
    variances = b.constant([attrs["variance"] or [1] * 4], priors.dtype) if spread is None else spread
    if attrs["code_type"] == "decode_center_size":
        if attrs["axis"]:
            priors, variances = b.unsqueeze(priors, 1), b.unsqueeze(variances, 1)
        return decode(b, priors, targets * variances, edge)
    sizes, (low, high) = _sizes(b, priors, edge), corners(b, b.unsqueeze(targets, 1))
    moves = ((high + low) / 2 - (corners(b, priors)[0] + sizes / 2)) / sizes
    return b.op("Concat", moves, b.op("Log", b.op("Abs", (high - low + edge) / sizes)), axis=-1) / variances


@mapping("box_decoder_and_assign")
def _decode_and_assign(
    b: Builder, priors: Tensor, spread: Tensor | None, deltas: Tensor, scores: Tensor, *, box_clip: float
) -> tuple[Tensor, Tensor]:
    """Each class's box, and that of the best class but the background. A prior stays if there is none."""
    moves = b.reshape(deltas, [*b.dims(scores), 4]) * (1 if spread is None else b.reshape(spread, [4]))
    decoded = decode(b, b.unsqueeze(priors, 1), moves, 1, box_clip)
    best = b.op("ArgMax", b.op("Pad", b.slice(scores, 1, 1), [0, 1, 0, 0], -1), axis=1)
    assigned = b.op("Where", best > 0, b.op("GatherND", decoded, best, batch_dims=1), priors)
    return b.reshape(decoded, b.shape(deltas)), assigned


def image_limits(b: Builder, images: Tensor) -> Tensor:
    """The largest value of each coordinate before scaling, from rows of a height, a width and a scale."""
    return round_half_away(b.op("Gather", images, [1, 0, 1, 0], axis=1) / b.slice(images, 1, 2)) - 1


@mapping("box_clip")
def _box_clip(b: Builder, boxes: Tensor, images: Tensor) -> Tensor:
    limits = image_limits(b, images)
    if boxes.lengths is not None:
        limits = b.op("Gather", limits, images_of(b, boxes, counts_of(b, boxes, None)))
    else:  # a row for each image, or else all are of the first
        has_one_each = b.op("Equal", b.ints([b.dim(images, 0)]), b.ints([b.dim(boxes, 0)]))
        limits = b.op("Gather", limits, b.arange(b.dim(boxes, 0)) * b.cast(has_one_each, np.int64))
    return b.op("Max", b.op("Min", boxes, b.unsqueeze(limits, *range(1, boxes.rank - 1))), 0)


@mapping("iou_similarity")
def _iou_similarity(b: Builder, x: Tensor, y: Tensor, *, box_normalized: bool) -> Tensor:
    edge = int(not box_normalized)
    shared = area(b, b.op("Max", shared_sizes(b, b.unsqueeze(x, 1), y) + edge, 0))
    return shared / (b.unsqueeze(area(b, _sizes(b, x, edge)), 1) + area(b, _sizes(b, y, edge)) - shared + 1e-10)


def _extent(b: Builder, x: Tensor, dtype: Any) -> Tensor:
    """Its width and height."""
    return b.cast(b.ints([b.dim(x, 3), b.dim(x, 2)]), dtype)


def cells(b: Builder, height: int | Tensor, width: int | Tensor, dtype: Any) -> Tensor:
    """The column and row of each cell of a map: [height, width, 2]."""
    across, down = (b.unsqueeze(b.arange(size, dtype), 1) for size in (width, height))
    return across * [1, 0] + b.unsqueeze(down * [0, 1], 1)


@mapping("polygon_box_transform")
def _polygon_box_transform(b: Builder, x: Tensor) -> Tensor:
    pixels = b.transpose(cells(b, b.dim(x, 2), b.dim(x, 3), x.dtype) * 4, 2, 0, 1)
    return b.op("Gather", pixels, b.op("Mod", b.arange(b.dim(x, 1)), 2)) - x


@mapping("yolo_box")
def _yolo_box(
    b: Builder, x: Tensor, image_sizes: Tensor, *, class_num: int, scale_x_y: float, **attrs: Any
) -> tuple[Tensor, Tensor]:
    anchors = np.reshape(attrs["anchors"], (-1, 1, 2))
    count, (batch, _, height, width) = len(anchors), b.dims(x)
    entries = b.slice(x, 1, count) if attrs["iou_aware"] else x
    entries = b.transpose(b.op("Reshape", entries, [0, count, 5 + class_num, -1]), 0, 1, 3, 2)
    confidence = b.op("Sigmoid", b.slice(entries, 3, 4, 5))
    if attrs["iou_aware"]:
        overlap, factor = b.op("Reshape", b.slice(x, 1, 0, count), [0, count, -1, 1]), attrs["iou_aware_factor"]
        confidence = b.op("Pow", confidence, 1 - factor) * b.op("Pow", b.op("Sigmoid", overlap), factor)
    is_dropped = confidence < attrs["conf_thresh"]

    extents = b.unsqueeze(b.cast(b.op("Gather", image_sizes, [1, 0], axis=1), x.dtype), 1, 2)
    steps, (moves, growth) = extents / _extent(b, x, x.dtype), corners(b, entries)
    origins = b.reshape(cells(b, height, width, x.dtype), [-1, 2]) - (scale_x_y - 1) / 2
    centres = (b.op("Sigmoid", moves) * scale_x_y + origins) * steps
    halves = b.op("Exp", growth) * (steps * (anchors / (2 * attrs["downsample_ratio"])))
    low, high = centres - halves, centres + halves
    if attrs["clip_bbox"]:
        low, high = b.op("Max", low, 0), b.op("Min", high, extents - 1)
    boxes = b.op("Where", is_dropped, 0, b.op("Concat", low, high, axis=3))
    scores = b.op("Sigmoid", b.slice(entries, 3, 5)) * b.op("Where", is_dropped, 0, confidence)
    return b.reshape(boxes, [batch, -1, 4]), b.reshape(scores, [batch, -1, class_num])


def _first_cell(op_type: str, dtype: Any, attrs: dict[str, Any]) -> Array:
    """The boxes that the op's own kernel lays on a map of one cell."""
    definition = definition_of(op_type)
    assert isinstance(definition.kernel, NumpyKernel)
    boxes, _ = definition.kernel.run(*[np.zeros((1, 1, 1, 1), dtype)] * len(definition.inputs), **attrs)
    return np.reshape(boxes, (-1, 4))


def _on_every_cell(b: Builder, features: Tensor, steps: Tensor, first: Any) -> Tensor:
    moves = cells(b, b.dim(features, 2), b.dim(features, 3), features.dtype) * steps
    return b.unsqueeze(_twice(b, moves), 2) + b.cast(first, features.dtype)


def _twice(b: Builder, pairs: Tensor) -> Tensor:
    return b.op("Concat", pairs, pairs, axis=-1)


def _with_variances(b: Builder, boxes: Tensor, variances: list[float]) -> tuple[Tensor, Tensor]:
    return boxes, b.op("Expand", b.constant(variances, boxes.dtype), b.shape(boxes))


def _steps(b: Builder, features: Tensor, image: Tensor, *, step_w: float, step_h: float, **_: Any) -> Tensor:
    if step_w and step_h:
        return b.constant([step_w, step_h], features.dtype)
    return b.cast(_extent(b, image, np.float32) / _extent(b, features, np.float32), features.dtype)


def _priors(b: Builder, features: Tensor, image: Tensor, steps: Tensor, around_centre: Any, offset: float) -> Tensor:
    boxes = _on_every_cell(b, features, steps, _twice(b, steps * offset) + around_centre)
    return boxes / _twice(b, _extent(b, image, features.dtype))


@mapping("prior_box")
def _prior_box(b: Builder, features: Tensor, image: Tensor, **attrs: Any) -> tuple[Tensor, Tensor]:
    centred = _first_cell("prior_box", features.dtype, attrs | {"clip": False, "offset": 0.0})
    boxes = _priors(b, features, image, _steps(b, features, image, **attrs), centred, attrs["offset"])
    return _with_variances(b, b.op("Clip", boxes, 0, 1) if attrs["clip"] else boxes, attrs["variances"])


@mapping("density_prior_box")
def _density_prior_box(b: Builder, features: Tensor, image: Tensor, **attrs: Any) -> tuple[Tensor, Tensor]:
    steps, groups = _steps(b, features, image, **attrs), []
    cell = b.op("Floor", b.op("ReduceMean", steps))
    for size, density in zip(attrs["fixed_sizes"], attrs["densities"], strict=True):
        places = _twice(b, b.reshape(cells(b, density, density, features.dtype), [-1, 2]))
        centres = (places + 0.5) * b.op("Floor", cell / density) - cell / 2
        halves = [np.array([size * root, size / root]) / 2 for root in np.sqrt(attrs["fixed_ratios"])]
        groups += [centres + np.hstack([-half, half]) for half in halves]
    boxes = _priors(b, features, image, steps, b.op("Concat", *groups, axis=0), attrs["offset"])
    low, high = (0, 1) if attrs["clip"] else ([0, 0, -np.inf, -np.inf], [np.inf, np.inf, 1, 1])
    boxes = b.op("Min", b.op("Max", boxes, low), high)
    return _with_variances(b, b.reshape(boxes, [-1, 4]) if attrs["flatten_to_2d"] else boxes, attrs["variances"])


@mapping("anchor_generator")
def _anchor_generator(b: Builder, features: Tensor, **attrs: Any) -> tuple[Tensor, Tensor]:
    first, steps = _first_cell("anchor_generator", features.dtype, attrs), b.constant(attrs["stride"], features.dtype)
    return _with_variances(b, _on_every_cell(b, features, steps, first), attrs["variances"])
