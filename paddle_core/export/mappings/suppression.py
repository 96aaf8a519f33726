"""Non-maximum suppression, for a whole batch at once.

Candidates stay in dense [images, classes, rank] tensors beside a mask, and become rows only at the end. So nothing
rests on the order of NonMaxSuppression's results, which ONNX leaves open.
"""

from typing import Any, NamedTuple

import numpy as np

from paddle_core.core.errors import UnsupportedError
from paddle_core.export.builder import Builder
from paddle_core.export.mappings.boxes import area, corners, decode, image_limits, shared_sizes
from paddle_core.export.rows import best, count, counts_of, slots_of, starts_of, with_counts
from paddle_core.export.structures import repeat
from paddle_core.export.table import mapping
from paddle_core.export.tensors import Tensor


class Rule(NamedTuple):
    max_overlap: float
    decay: float = 1.0
    edge: int = 0  # 1 for inclusive pixel coordinates
    survivors: int = -1  # in each list, at most


def survive(b: Builder, boxes: Tensor, is_candidate: Tensor, rule: Rule) -> Tensor:
    """Which boxes are kept. They come best first along the last axis of `is_candidate`, which may hold many lists."""
    if boxes.shape[-1] not in (4, -1):
        raise UnsupportedError("its boxes are polygons")
    lists = b.op("Flatten", is_candidate, axis=-1)
    boxes = b.reshape(boxes, [*b.dims(lists), 4])
    adapts = rule.decay < 1 and rule.max_overlap > 0.5
    is_standard = boxes.dtype == np.float32 and 0 <= rule.max_overlap <= 1 and not adapts
    return b.reshape((_all_at_once if is_standard else _one_by_one)(b, boxes, lists, rule), b.shape(is_candidate))


def _all_at_once(b: Builder, boxes: Tensor, lists: Tensor, rule: Rule) -> Tensor:
    size, (low, high) = b.ints([b.dim(lists, 1)]), corners(b, boxes)
    # ONNX would turn an inverted box the right way round, where Paddle gives it no area.
    upright = b.op("Concat", low, b.op("Where", high < low, low, high + rule.edge), axis=-1)
    ranks = b.op("Where", lists, b.cast(size - b.arange(size), np.float32), 0)
    limit = size if rule.survivors < 0 else [rule.survivors]
    kept = b.op("NonMaxSuppression", upright, b.unsqueeze(ranks, 1), limit, [rule.max_overlap], [0.5])
    return _marked(b, b.reshape(lists, [-1]), b.op("Gather", kept, 0, axis=1) * size + b.op("Gather", kept, 2, axis=1))


def _one_by_one(b: Builder, boxes: Tensor, lists: Tensor, rule: Rule) -> Tensor:
    """For the rules and dtypes that NonMaxSuppression lacks."""
    ranks = b.arange(b.dim(lists, 1))

    def step(rank: Tensor, kept: Tensor, thresholds: Tensor) -> list[Tensor]:
        rank = b.unsqueeze(rank, 0)
        meet, overlaps = _overlaps(b, b.op("Gather", boxes, rank, axis=1), boxes, rule.edge)
        suppress = kept if rule.max_overlap < 0 else kept & meet & ~(overlaps <= thresholds)
        stays = b.op("Gather", lists, rank, axis=1) & b.unsqueeze(count(b, suppress, 1) < 1, 1)
        if rule.survivors >= 0:
            stays &= b.unsqueeze(count(b, kept, 1) < rule.survivors, 1)
        lowered = b.op("Where", stays & (thresholds > 0.5), thresholds * min(rule.decay, 1), thresholds)
        return [kept | (stays & b.op("Equal", ranks, rank)), lowered]

    start = [b.full(b.dims(lists), False, bool), b.full([b.dim(lists, 0), 1], rule.max_overlap, boxes.dtype)]
    return repeat(b, b.dim(lists, 1), start, step)[0]


def _overlaps(b: Builder, first: Tensor, second: Tensor, edge: int) -> tuple[Tensor, Tensor]:
    """Whether the boxes of each pair meet, and if so their intersection over union. The two broadcast."""

    def area_of(boxes: Tensor) -> Tensor:
        low, high = corners(b, boxes)
        return b.op("Where", count(b, high < low, -1) > 0, 0, area(b, high - low + edge))

    sizes = shared_sizes(b, first, second)
    shared = area(b, sizes + edge)
    return count(b, sizes < 0, -1) < 1, shared / (area_of(first) + area_of(second) - shared)


def _marked(b: Builder, like: Tensor, places: Tensor) -> Tensor:
    """A mask that is true at these places along the last axis."""
    nowhere, marks = b.full(b.shape(like), 0, np.int32), b.full(b.shape(places), 1, np.int32)
    return b.cast(b.op("ScatterElements", nowhere, places, marks, axis=-1), bool)


def places_of(b: Builder, mask: Tensor) -> Tensor:
    """Where it is true, as positions in the flat tensor."""
    return b.squeeze(b.op("NonZero", b.reshape(mask, [-1])), 0)


def pick(b: Builder, x: Tensor, places: Tensor) -> Tensor:
    return b.op("Gather", b.reshape(x, [-1]), places)


def _all_boxes(b: Builder, boxes: Tensor) -> Tensor:
    return b.op("Flatten", boxes, axis=-1)


def _is_candidate(b: Builder, ranked: Tensor, *, score_threshold: float, background_label: int, **_: Any) -> Tensor:
    is_above = ranked > score_threshold
    return is_above if background_label < 0 else is_above & ~b.op("Equal", _labels(b, ranked), background_label)


def _labels(b: Builder, scores: Tensor) -> Tensor:
    return b.unsqueeze(b.arange(b.dim(scores, 1)), 1)


def _in_batch(b: Builder, boxes: Tensor, order: Tensor) -> Tensor:
    """From the numbers of boxes within their images to those in the batch."""
    return order + b.unsqueeze(b.arange(b.dim(boxes, 0)) * b.dim(boxes, 1), 1, 2)


def _detections(
    b: Builder, boxes: Tensor, scores: Tensor, numbers: Tensor, places: Tensor, counts: Tensor
) -> tuple[Tensor, Tensor, Tensor]:
    """The rows, their boxes' numbers and each image's count, given the places of the rows in `scores` and `numbers`."""
    labels, own = pick(b, b.op("Expand", _labels(b, scores), b.shape(scores)), places), pick(b, numbers, places)
    columns = [b.unsqueeze(column, 1) for column in (b.cast(labels, scores.dtype), pick(b, scores, places))]
    rows = b.op("Concat", *columns, b.op("Gather", _all_boxes(b, boxes), own), axis=1)
    return with_counts(rows, counts), with_counts(b.cast(b.unsqueeze(own, 1), np.int32), counts), counts


def _select(b: Builder, boxes: Tensor, ranked: Tensor, numbers: Tensor, attrs: dict[str, Any]) -> Tensor:
    limit = attrs["keep_top_k"]
    rule = Rule(attrs["nms_threshold"], attrs["nms_eta"], int(not attrs["normalized"]), limit)
    kept = survive(b, b.op("Gather", _all_boxes(b, boxes), numbers), _is_candidate(b, ranked, **attrs), rule)
    if limit < 0:
        return kept
    of_image = b.op("Flatten", b.op("Where", kept, ranked, -np.inf))
    return kept & b.reshape(_marked(b, of_image, best(b, of_image, limit)[1]), b.shape(kept))


@mapping("multiclass_nms3")
def _multiclass_nms3(
    b: Builder, boxes: Tensor, scores: Tensor, counts: Tensor | None, **attrs: Any
) -> tuple[Tensor, Tensor, Tensor]:
    if scores.rank == 2:
        return _of_regions(b, boxes, scores, counts_of(b, boxes, counts), attrs)
    ranked, order = best(b, scores, attrs["nms_top_k"])
    numbers = _in_batch(b, boxes, order)
    kept = _select(b, boxes, ranked, numbers, attrs)
    return _detections(b, boxes, ranked, numbers, places_of(b, kept), count(b, kept, 1, 2))


def _of_regions(
    b: Builder, boxes: Tensor, scores: Tensor, counts: Tensor, attrs: dict[str, Any]
) -> tuple[Tensor, Tensor, Tensor]:
    """Each region has a box for each class. The images are padded to one length, and rows keep the regions' order."""
    positions, is_filled = slots_of(b, counts)
    regions = b.unsqueeze(b.op("Where", is_filled, b.unsqueeze(starts_of(b, counts), 1) + positions, 0), 1)
    numbers = regions * b.dim(scores, 1) + _labels(b, scores)
    padded = b.op("Where", b.unsqueeze(is_filled, 1), pick(b, scores, numbers), -np.inf)
    ranked, order = best(b, padded, attrs["nms_top_k"])
    kept = b.cast(_select(b, boxes, ranked, b.op("GatherElements", numbers, order, axis=2), attrs), np.int32)
    kept = b.cast(b.op("ScatterElements", b.full(b.shape(padded), 0, np.int32), order, kept, axis=2), bool)
    return _detections(b, boxes, padded, numbers, places_of(b, kept), count(b, kept, 1, 2))


@mapping("multiclass_nms2")
def _multiclass_nms2(b: Builder, boxes: Tensor, scores: Tensor, **attrs: Any) -> tuple[Tensor, Tensor]:
    return _multiclass_nms3(b, boxes, scores, None, **attrs)[:2]


@mapping("multiclass_nms")
def _multiclass_nms(b: Builder, boxes: Tensor, scores: Tensor, **attrs: Any) -> Tensor:
    """This version says "nothing found" with a single -1."""
    rows = _multiclass_nms3(b, boxes, scores, None, **attrs)[0]
    ends = b.op("Where", b.op("Size", rows) > 0, b.shape(rows), 1)
    return b.op("Slice", b.op("Pad", rows, [0, 0, 1, 0], -1), [0, 0], ends)


def _decay(b: Builder, boxes: Tensor, attrs: dict[str, Any]) -> Tensor:
    """What the overlaps with better boxes leave of each one's score. They come best first."""
    meet, overlaps = _overlaps(b, b.unsqueeze(boxes, 1), boxes, int(not attrs["normalized"]))
    ranks = b.arange(b.dim(boxes, 0))
    meets_better = meet & (b.unsqueeze(ranks, 1) < ranks)
    largest = b.op("ReduceMax", b.op("Where", meets_better & (overlaps > 0), overlaps, 0), axes=[0], keepdims=0)
    excused = b.unsqueeze(largest, 1)
    if attrs["use_gaussian"]:
        factors = b.op("Exp", (excused * excused - overlaps * overlaps) * attrs["gaussian_sigma"])
    else:
        factors = (1 - overlaps) / (1 - excused)
    return b.op("ReduceMin", b.op("Where", meets_better & (factors < 1), factors, 1), axes=[0], keepdims=0)


@mapping("matrix_nms")
def _matrix_nms(b: Builder, boxes: Tensor, scores: Tensor, **attrs: Any) -> tuple[Tensor, Tensor, Tensor]:
    """It loops over the classes, since a matrix of all pairs is small only for one class's candidates."""
    most = b.op("Max", b.op("ReduceMax", count(b, _is_candidate(b, scores, **attrs), 2), keepdims=0), 1)
    ranked, order = best(b, scores, most if attrs["nms_top_k"] < 0 else b.op("Min", most, max(attrs["nms_top_k"], 1)))
    numbers, is_candidate = _in_batch(b, boxes, order), _is_candidate(b, ranked, **attrs) & (attrs["nms_top_k"] != 0)
    lists, size = b.op("Flatten", numbers, axis=2), b.ints([b.dim(ranked, 2)])
    lengths = b.op("Max", b.reshape(count(b, is_candidate, 2), [-1, 1]), 1)
    flat_boxes = _all_boxes(b, boxes)

    def decay(row: Tensor) -> list[Tensor]:
        length = b.op("Gather", lengths, row)
        own = b.op("Gather", flat_boxes, b.slice(b.op("Gather", lists, row), 0, 0, length))
        return [b.op("Pad", _decay(b, own, attrs), b.ints([0, size - length]))]

    decayed = ranked * b.reshape(repeat(b, b.dim(lists, 0), [], decay)[0], b.shape(ranked))
    return _best_detections(b, boxes, decayed, numbers, is_candidate, attrs["keep_top_k"], attrs["post_threshold"])


def _best_detections(
    b: Builder, boxes: Tensor, scores: Tensor, numbers: Tensor, mask: Tensor, limit: int, threshold: float
) -> tuple[Tensor, Tensor, Tensor]:
    """Each image's rows come best first, whatever their class."""
    of_image = b.op("Flatten", b.op("Where", mask, scores, -np.inf))
    finalists, within = best(b, of_image, limit)
    kept = finalists > threshold
    places = within + b.unsqueeze(b.arange(b.dim(of_image, 0)) * b.dim(of_image, 1), 1)
    return _detections(b, boxes, scores, numbers, pick(b, places, places_of(b, kept)), count(b, kept, 1))


@mapping("retinanet_detection_output")
def _retinanet_output(
    b: Builder, deltas: list[Tensor], scores: list[Tensor], anchors: list[Tensor], images: Tensor, **attrs: Any
) -> Tensor:
    """Each level offers its best pairs of an anchor and a class; the coarsest does so whatever the threshold."""
    classes, offers = b.ints([b.dim(scores[0], 2)]), []
    for level, (moves, own, bases) in enumerate(zip(deltas, scores, anchors, strict=True), 1):
        chances, pairs = best(b, b.op("Flatten", own), attrs["nms_top_k"])
        moves = b.op("GatherND", moves, b.unsqueeze(pairs / classes, 2), batch_dims=1)
        chances = b.op("Where", chances > attrs["score_threshold"] * (level < len(scores)), chances, -np.inf)
        decoded = decode(b, b.op("Gather", bases, pairs / classes), moves, 1)
        offers.append((chances, b.op("Mod", pairs, classes), decoded))
    chances, labels, boxes = (b.op("Concat", *column, axis=1) for column in zip(*offers, strict=True))
    zooms, limits = b.unsqueeze(b.slice(images, 1, 2), 1), b.unsqueeze(image_limits(b, images), 1)
    boxes = b.op("Max", b.op("Min", boxes / zooms, limits), 0)

    is_own = b.op("Equal", b.unsqueeze(labels, 1), b.unsqueeze(b.arange(classes), 1))
    ranked, order = best(b, b.op("Where", is_own, b.unsqueeze(chances, 1), -np.inf), -1)
    numbers, rule = _in_batch(b, boxes, order), Rule(attrs["nms_threshold"], attrs["nms_eta"], edge=1)
    kept = survive(b, b.op("Gather", _all_boxes(b, boxes), numbers), ranked > -np.inf, rule)
    rows, _, counts = _best_detections(b, boxes, ranked, numbers, kept, attrs["keep_top_k"], -np.inf)
    return with_counts(rows + np.eye(6)[0], counts)  # its labels start from 1


@mapping("nms")
def _nms(b: Builder, boxes: Tensor, *, iou_threshold: float) -> Tensor:
    return places_of(b, survive(b, boxes, b.full([1, b.dim(boxes, 0)], True, bool), Rule(iou_threshold)))
