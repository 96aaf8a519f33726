"""Non-maximum suppression: from scored boxes to detections, each a label, a score and a box."""

from collections.abc import Iterator
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from paddle_core.core.op_attrs import required
from paddle_core.core.op_values import Array, Ragged, TensorSpec
from paddle_core.core.registry import FLOATS, no_gradient, numpy_op
from paddle_core.ops.elementary import round_half_away
from paddle_core.ops.offsets import image_offsets, offsets_of
from paddle_core.ops.shape_rules import INT32, INT64, Specs, check_integers, check_shape, require
from paddle_core.ops.vision.boxes import decode, planes
from paddle_core.ops.vision.overlaps import decay_scores, suppress
from paddle_core.ops.vision.polygons import suppress_polygons

_BOX_WIDTHS = (4, 8, 16, 24, 32)  # an upright box, or the corners of a polygon

_SHARED_ATTRS = {
    "background_label": 0,
    "score_threshold": required("float"),
    "nms_top_k": required("int"),
    "keep_top_k": required("int"),
    "normalized": True,
}
_MULTICLASS_OP: dict[str, Any] = {
    "attrs": _SHARED_ATTRS | {"nms_threshold": 0.3, "nms_eta": 1.0},
    "dtypes": FLOATS,
    "lod": True,
    "gradient": no_gradient,
}


class _Detections(NamedTuple):
    rows: Array
    indices: Array  # of each row's box among all that came in


def _detections(labels: Array, scores: Array, boxes: Array, indices: Array) -> _Detections:
    return _Detections(np.column_stack([labels.astype(scores.dtype), scores, boxes]), indices)


def _join(images: list[_Detections], boxes: Array) -> tuple[Array, Array, Array]:
    """All rows, all indices, and each image's count."""
    rows = np.concatenate([np.empty((0, 2 + boxes.shape[-1]), boxes.dtype), *(image.rows for image in images)])
    indices = np.concatenate([np.empty(0, INT64), *(image.indices for image in images)])
    return rows, indices.astype(INT32)[:, None], np.array([len(image.rows) for image in images], INT32)


def best_first(scores: Array, limit: int) -> Array:
    """The positions of the `limit` best scores, or of all if that is negative. Of equal ones the first wins."""
    if 0 < limit < len(scores) // 2:
        contenders = np.flatnonzero(~(scores < -np.partition(-scores, limit - 1)[limit - 1]))
        return contenders[np.argsort(-scores[contenders], kind="stable")[:limit]]
    return np.argsort(-scores, kind="stable")[: None if limit < 0 else limit]


def _best_above(scores: Array, threshold: float, limit: int) -> Array:
    above = np.flatnonzero(scores > threshold)
    return np.asarray(above[best_first(scores[above], limit)])


def _detection_specs(boxes: TensorSpec, scores: TensorSpec, counts: TensorSpec | None = None, **_: Any) -> Specs:
    first, second, width = check_shape("BBoxes", boxes, (-1, -1, -1))
    require(width < 0 or width in _BOX_WIDTHS, f"the last dim of BBoxes must be one of {_BOX_WIDTHS}, not {width}")
    if len(scores.shape) == 2:
        check_shape("Scores", scores, (first, second), like=boxes)
        check_integers("RoisNum", counts)
        batch = -1
    else:
        batch, _classes, _count = check_shape("Scores", scores, (first, -1, second), like=boxes)
    return (
        TensorSpec((-1, -1 if width < 0 else 2 + width), boxes.dtype),
        TensorSpec((-1, 1), INT32),
        TensorSpec((batch,), INT32),
    )


def _survivors(boxes: Array, scores: Array, attrs: dict[str, Any]) -> tuple[Array, Array]:
    """Labels and box numbers, by label and then by score. `boxes` has one set for all classes, or one for each."""
    if boxes.shape[-1] == 4:
        return suppress(
            boxes,
            scores,
            max_overlap=attrs["nms_threshold"],
            min_score=attrs["score_threshold"],
            candidates=attrs["nms_top_k"],
            survivors=attrs["keep_top_k"],
            decay=attrs["nms_eta"],
            edge=not attrs["normalized"],
        )
    found = []
    for label, own in enumerate(scores):
        order = _best_above(own, attrs["score_threshold"], attrs["nms_top_k"])
        kept = suppress_polygons(boxes[label % len(boxes)], order, attrs["nms_threshold"], attrs["nms_eta"])
        found += [(label, number) for number in kept]
    labels, numbers = np.array(found, INT64).reshape(-1, 2).T
    return labels, numbers


def _select(boxes: Array, scores: Array, by_position: bool, attrs: dict[str, Any]) -> tuple[Array, Array]:
    """One image's labels and box numbers, by label and then by score, or by position."""
    classes, background, limit = np.arange(len(scores)), attrs["background_label"], attrs["keep_top_k"]
    if 0 <= background < len(scores):
        classes = np.delete(classes, background)
        boxes, scores = boxes[classes] if len(boxes) > 1 else boxes, scores[classes]
    labels, numbers = _survivors(boxes, scores, attrs)
    if 0 <= limit < len(labels):
        best = np.sort(best_first(scores[labels, numbers], limit))
        labels, numbers = labels[best], numbers[best]
    if by_position:
        numbers = numbers[np.lexsort((numbers, labels))]
    return classes[labels], numbers


def _detect(boxes: Ragged, scores: Array, counts: Ragged | None, attrs: dict[str, Any]) -> Iterator[_Detections]:
    if scores.ndim == 3:
        for image, (own_boxes, own_scores) in enumerate(zip(boxes.data, scores, strict=True)):
            labels, numbers = _select(own_boxes[None], own_scores, False, attrs)
            yield _detections(labels, own_scores[labels, numbers], own_boxes[numbers], numbers + image * len(own_boxes))
        return
    for start, end in pairwise(image_offsets(boxes, counts)):
        labels, numbers = _select(boxes.data[start:end].swapaxes(0, 1), scores[start:end].T, True, attrs)
        rows = numbers + start
        yield _detections(labels, scores[rows, labels], boxes.data[rows, labels], rows * scores.shape[1] + labels)


@numpy_op(
    "multiclass_nms3",
    inputs="BBoxes Scores RoisNum?",
    outputs="Out Index? NmsRoisNum?",
    infer=_detection_specs,
    **_MULTICLASS_OP,
)
def _multiclass_nms3(
    boxes: Ragged, scores: Ragged, counts: Ragged | None, **attrs: Any
) -> tuple[Ragged, Ragged, Array]:
    rows, indices, kept = _join(list(_detect(boxes, scores.data, counts, attrs)), boxes.data)
    lod = [offsets_of(kept)]
    return Ragged(rows, lod), Ragged(indices, lod), kept


@numpy_op(
    "multiclass_nms2",
    inputs="BBoxes Scores",
    outputs="Out Index?",
    infer=lambda *specs, **_: _detection_specs(*specs)[:2],
    **_MULTICLASS_OP,
)
def _multiclass_nms2(boxes: Ragged, scores: Ragged, **attrs: Any) -> tuple[Ragged, Ragged]:
    return _multiclass_nms3(boxes, scores, None, **attrs)[:2]


def _first_version_spec(boxes: TensorSpec, scores: TensorSpec, **_: Any) -> TensorSpec:
    _detection_specs(boxes, scores)
    return TensorSpec((-1, -1), boxes.dtype)


@numpy_op("multiclass_nms", inputs="BBoxes Scores", infer=_first_version_spec, **_MULTICLASS_OP)
def _multiclass_nms(boxes: Ragged, scores: Ragged, **attrs: Any) -> Ragged:
    """This version says "nothing found" with a single -1."""
    rows = _multiclass_nms3(boxes, scores, None, **attrs)[0]
    return rows if len(rows.data) else Ragged(np.full((1, 1), -1, rows.data.dtype), [[0, 1]])


def _merge_neighbours(boxes: Array, scores: Array, attrs: dict[str, Any]) -> None:
    """In place, each box joins the one before it if they overlap: they are averaged by score, and the scores add."""
    of_pair = attrs | {"score_threshold": -np.inf, "nms_top_k": -1, "keep_top_k": -1}
    equal_scores, last = np.zeros((1, 2), scores.dtype), 0
    for number in range(1, len(boxes)):
        pair = [last, number]
        if len(_survivors(boxes[pair][None], equal_scores, of_pair)[0]) == 2:
            last = number
        else:
            boxes[last] = scores[pair] @ boxes[pair] / scores[pair].sum()
            scores[pair] = scores[pair].sum(), -np.inf


def _locality_spec(boxes: TensorSpec, scores: TensorSpec, **_: Any) -> TensorSpec:
    check_shape("Scores", scores, (-1, -1, -1))
    return _first_version_spec(boxes, scores)


@numpy_op(
    "locality_aware_nms",
    inputs="BBoxes Scores",
    infer=_locality_spec,
    **_MULTICLASS_OP | {"attrs": _MULTICLASS_OP["attrs"] | {"background_label": -1}},
)
def _locality_aware_nms(boxes: Ragged, scores: Ragged, **attrs: Any) -> Ragged:
    """EAST's suppression, for boxes that come in the order of their pixels."""
    merged, sums = boxes.data.copy(), scores.data.copy()
    for image, label in np.ndindex(sums.shape[:2]):
        if label != attrs["background_label"]:
            _merge_neighbours(merged[image], sums[image, label], attrs)
    return _multiclass_nms(Ragged(merged, []), Ragged(sums, []), **attrs)


def _retinanet_spec(
    deltas: list[TensorSpec], scores: list[TensorSpec], anchors: list[TensorSpec], images: TensorSpec, **_: Any
) -> TensorSpec:
    require(len(deltas) == len(scores) == len(anchors), "BBoxes, Scores and Anchors must each list every level")
    batch, classes = check_shape("ImInfo", images, (-1, 3), like=deltas[0])[0], -1
    for own_deltas, own_scores, own_anchors in zip(deltas, scores, anchors, strict=True):
        count = check_shape("Anchors", own_anchors, (-1, 4), like=images)[0]
        check_shape("BBoxes", own_deltas, (batch, count, 4), like=images)
        classes = check_shape("Scores", own_scores, (batch, count, classes), like=images)[2]
    return TensorSpec((-1, 6), images.dtype)


def _retinanet_image(levels: list[tuple[Array, Array, Array]], info: Array, attrs: dict[str, Any]) -> _Detections:
    """Each level offers its best pairs of an anchor and a class; the coarsest does so whatever the threshold."""
    classes, candidates = levels[0][1].shape[1], []
    for level, (deltas, scores, anchors) in enumerate(levels, 1):
        best = _best_above(scores.ravel(), attrs["score_threshold"] * (level < len(levels)), attrs["nms_top_k"])
        numbers, labels = np.divmod(best, max(classes, 1))
        candidates.append(
            (labels, scores[numbers, labels], decode(planes(anchors[numbers]), planes(deltas[numbers]), 1).T)
        )
    labels, scores, boxes = (np.concatenate(column) for column in zip(*candidates, strict=True))
    boxes = np.maximum(np.minimum(boxes / info[2], round_half_away(info[[1, 0, 1, 0]] / info[2]) - 1), 0)
    by_class = np.where(labels == np.arange(classes)[:, None], scores, -np.inf).astype(scores.dtype)
    _, kept = suppress(boxes[None], by_class, max_overlap=attrs["nms_threshold"], decay=attrs["nms_eta"], edge=1)
    kept = kept[best_first(scores[kept], attrs["keep_top_k"])]
    return _detections(labels[kept] + 1, scores[kept], boxes[kept], kept)


@numpy_op(
    "retinanet_detection_output",
    inputs="BBoxes+ Scores+ Anchors+ ImInfo",
    attrs={"score_threshold": 0.05, "nms_top_k": 1000, "keep_top_k": 100, "nms_threshold": 0.3, "nms_eta": 1.0},
    dtypes=FLOATS,
    infer=_retinanet_spec,
    gradient=no_gradient,
)
def _retinanet_output(
    deltas: list[Array], scores: list[Array], anchors: list[Array], images: Array, **attrs: Any
) -> Ragged:
    levels = list(zip(deltas, scores, anchors, strict=True))
    found = [
        _retinanet_image([(moves[image], own[image], bases) for moves, own, bases in levels], info, attrs)
        for image, info in enumerate(images)
    ]
    rows, _, kept = _join(found, deltas[0])
    return Ragged(rows, [offsets_of(kept)])


def _decay_image(boxes: Array, scores: Array, start: int, attrs: dict[str, Any]) -> _Detections:
    decayed = decay_scores(
        boxes,
        scores,
        min_score=attrs["score_threshold"],
        candidates=attrs["nms_top_k"],
        edge=not attrs["normalized"],
        sigma=attrs["gaussian_sigma"] if attrs["use_gaussian"] else None,
    )
    if 0 <= attrs["background_label"] < len(decayed):
        decayed[attrs["background_label"]] = np.nan
    kept = _best_above(decayed.ravel(), attrs["post_threshold"], attrs["keep_top_k"])
    labels, numbers = np.divmod(kept, max(len(boxes), 1))
    return _detections(labels, decayed[labels, numbers], boxes[numbers], numbers + start)


def _matrix_nms_specs(boxes: TensorSpec, scores: TensorSpec, **_: Any) -> Specs:
    check_shape("Scores", scores, (-1, -1, -1))
    return _detection_specs(boxes._replace(shape=check_shape("BBoxes", boxes, (-1, -1, 4))), scores)


@numpy_op(
    "matrix_nms",
    inputs="BBoxes Scores",
    outputs="Out Index? RoisNum?",
    attrs=_SHARED_ATTRS | {"post_threshold": 0.0, "use_gaussian": False, "gaussian_sigma": 2.0},
    dtypes=FLOATS,
    infer=_matrix_nms_specs,
    gradient=no_gradient,
)
def _matrix_nms(boxes: Array, scores: Array, **attrs: Any) -> tuple[Ragged, Ragged, Array]:
    images = [_decay_image(boxes[k], scores[k], k * boxes.shape[1], attrs) for k in range(len(boxes))]
    rows, indices, kept = _join(images, boxes)
    lod = [offsets_of(kept)]
    return Ragged(rows, lod), Ragged(indices, lod), kept


def _nms_spec(boxes: TensorSpec, **_: Any) -> TensorSpec:
    check_shape("Boxes", boxes, (-1, 4))
    return TensorSpec((-1,), INT64)


@numpy_op(
    "nms",
    inputs="Boxes",
    outputs="KeepBoxesIdxs",
    attrs={"iou_threshold": 1.0},
    dtypes=FLOATS,
    infer=_nms_spec,
    gradient=no_gradient,
)
def _nms(boxes: Array, *, iou_threshold: float) -> Ragged:
    """The boxes come best first."""
    equal_scores = np.zeros((1, len(boxes)), boxes.dtype)
    return Ragged(suppress(boxes[None], equal_scores, max_overlap=iou_threshold, touching_overlaps=False)[1], [])
