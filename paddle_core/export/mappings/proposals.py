"""The region proposals of two-stage detectors, and their routing through a feature pyramid."""

import math
from typing import Any

import numpy as np

from paddle_core.core.errors import UnsupportedError
from paddle_core.export.builder import Builder
from paddle_core.export.mappings.boxes import area, corners, decode
from paddle_core.export.mappings.suppression import Rule, pick, places_of, survive
from paddle_core.export.rows import best, count, counts_of, images_of, with_counts
from paddle_core.export.table import mapping
from paddle_core.export.tensors import Tensor
from paddle_core.ops.vision.proposals import MAX_LOG_GROWTH


@mapping("generate_proposals generate_proposals_v2")
def _generate_proposals(
    b: Builder, scores: Tensor, deltas: Tensor, images: Tensor, *priors: Tensor, **attrs: Any
) -> tuple[Tensor, Tensor, Tensor]:
    """Only the second version has `pixel_offset`, and only the first knows how each image was scaled."""
    edge, batch = int(attrs.get("pixel_offset", True)), b.dim(scores, 0)
    ranked, order = best(b, b.op("Flatten", b.transpose(scores, 0, 2, 3, 1)), attrs["pre_nms_topN"] or -1)
    anchors, variances = (b.op("Gather", b.reshape(each, [-1, 4]), order) for each in priors)
    deltas = b.op("Reshape", b.transpose(deltas, 0, 2, 3, 1), [0, -1, 4])
    deltas = b.op("GatherND", deltas, b.unsqueeze(order, 2), batch_dims=1)
    extents = b.unsqueeze(b.op("Gather", images, [1, 0, 1, 0], axis=1), 1)
    boxes = b.op("Max", b.op("Min", decode(b, anchors, deltas * variances, edge, MAX_LOG_GROWTH), extents - edge), 0)

    low, high = corners(b, boxes)
    unscaled = high - low if "pixel_offset" in attrs else (high - low) / b.unsqueeze(b.slice(images, 1, 2, 3), 1)
    fits = unscaled + edge >= max(attrs["min_size"], 1)
    if edge:
        fits &= low + (high - low + edge) / 2 <= corners(b, extents)[0]
    kept = count(b, fits, 2) > 1
    is_empty = b.unsqueeze(count(b, kept, 1) < 1, 1)
    if attrs["nms_thresh"] > 0:
        kept = survive(b, boxes, kept, Rule(attrs["nms_thresh"], attrs["eta"], edge, attrs["post_nms_topN"] or -1))

    # An image without any box gets one of zeros.
    kept = b.op("Concat", kept, is_empty, axis=1)
    boxes = b.op("Concat", boxes, b.full([batch, 1, 4], 0, boxes.dtype), axis=1)
    places, counts = places_of(b, kept), count(b, kept, 1)
    chances = b.unsqueeze(pick(b, b.op("Pad", ranked, [0, 0, 0, 1]), places), 1)
    return with_counts(b.op("Gather", b.reshape(boxes, [-1, 4]), places), counts), with_counts(chances, counts), counts


def _by_image(b: Builder, images: Tensor, counts: Tensor) -> Tensor:
    """A mask with a row for each image, which is true for the items that belong to it."""
    return b.op("Equal", b.unsqueeze(b.arange(b.dim(counts, 0)), 1), images)


@mapping("distribute_fpn_proposals")
def _distribute(
    b: Builder, rois: Tensor, counts: Tensor | None, **attrs: Any
) -> tuple[list[Tensor], Tensor, list[Tensor]]:
    counts, (low, high) = counts_of(b, rois, counts), corners(b, rois)
    is_inverted = count(b, high < low, 1) > 0
    areas = b.op("Where", is_inverted, 0, area(b, high - low + int(attrs["pixel_offset"])))
    ratios = b.op("Sqrt", areas) / attrs["refer_scale"] + 1e-6
    # A sum of comparisons, since a logarithm could round to the wrong side of a power of two.
    numbers = range(attrs["min_level"], attrs["max_level"] + 1)
    bounds = [math.ldexp(1, level - attrs["refer_level"]) for level in numbers[1:]]
    levels = count(b, b.unsqueeze(ratios, 1) >= [*bounds, np.inf], 1)
    masks = [b.op("Equal", levels, level) for level in range(len(numbers))]
    members, by_image = [places_of(b, mask) for mask in masks], _by_image(b, images_of(b, rois, counts), counts)
    own_counts = [count(b, by_image & mask, 1) for mask in masks]
    positions = b.arange(b.dim(rois, 0))
    restoring = b.op("ScatterElements", positions, b.op("Concat", *members, axis=0), positions)
    parts = [with_counts(b.op("Gather", rois, rows), own) for rows, own in zip(members, own_counts, strict=True)]
    return parts, b.unsqueeze(restoring, 1), own_counts


@mapping("collect_fpn_proposals")
def _collect(
    b: Builder, rois: list[Tensor], scores: list[Tensor], given: list[Tensor], *, post_nms_topN: int
) -> tuple[Tensor, Tensor]:
    counts = [counts_of(b, level, given[k] if given else None) for k, level in enumerate(scores)]
    images = b.op("Concat", *(images_of(b, *level) for level in zip(scores, counts, strict=True)), axis=0)
    _, order = best(b, b.squeeze(b.op("Concat", *scores, axis=0), 1), post_nms_topN)
    by_image = _by_image(b, b.op("Gather", images, order), counts[0])
    order, kept = b.op("Gather", order, b.op("Gather", b.op("NonZero", by_image), 1)), count(b, by_image, 1)
    return with_counts(b.op("Gather", b.op("Concat", *rois, axis=0), order), kept), kept


@mapping("sequence_expand sequence_expand_as")
def _for_each_region(b: Builder, x: Tensor, regions: Tensor, *, ref_level: int = -1) -> Tensor:
    """Paddle 1's detectors repeat what they know of each image for each of its regions."""
    if regions.lengths is None or x.lengths is not None or ref_level > 0:
        raise UnsupportedError("it works on a LoD")
    return b.op("Gather", x, images_of(b, regions, counts_of(b, regions, None)))


@mapping("lod_reset")
def _lod_reset(b: Builder, x: Tensor, regions: Tensor | None, *, append: bool, **_: Any) -> Tensor:
    if regions is None or regions.lengths is None or append:
        raise UnsupportedError("it works on a LoD")
    return with_counts(b.copy(x), regions.lengths)
