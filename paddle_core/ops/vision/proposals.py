"""The region proposals of two-stage detectors, and their routing through a feature pyramid."""

import math
from typing import Any

import numpy as np

from paddle_core.core.op_attrs import required
from paddle_core.core.op_values import Array, Ragged, TensorSpec
from paddle_core.core.registry import FLOATS, no_gradient, numpy_op
from paddle_core.ops.offsets import group_numbers, image_offsets, offsets_of
from paddle_core.ops.shape_rules import INT32, Specs, check_count, check_integers, check_shape, numel, require
from paddle_core.ops.vision.boxes import decode, planes
from paddle_core.ops.vision.overlaps import suppress
from paddle_core.ops.vision.suppression import best_first

MAX_LOG_GROWTH = math.log(1000 / 16)
_MAX_LEVELS = 64
_PROPOSAL_ATTRS = {"pre_nms_topN": 6000, "post_nms_topN": 1000, "nms_thresh": 0.5, "min_size": 0.1, "eta": 1.0}
_PROPOSAL_OP: dict[str, Any] = {
    "outputs": "RpnRois RpnRoiProbs RpnRoisNum?",
    "dtypes": FLOATS,
    "gradient": no_gradient,
}


def _proposal_specs(
    scores: TensorSpec, deltas: TensorSpec, images: TensorSpec, *priors: TensorSpec, **attrs: Any
) -> Specs:
    batch, count, height, width = check_shape("Scores", scores, (-1, -1, -1, -1))
    check_shape("BboxDeltas", deltas, (batch, numel((4, count)), height, width), like=scores)
    columns = check_shape("the images' sizes", images, (batch, -1 if "pixel_offset" in attrs else 3), like=scores)[1]
    require(columns not in (0, 1), "ImShape must hold a height and a width for each image")
    for name, spec in zip(("Anchors", "Variances"), priors, strict=True):
        check_shape(name, spec, spec.shape, like=scores)
        check_count(name, spec, numel((4, count, height, width)))
    return TensorSpec((-1, 4), scores.dtype), TensorSpec((-1, 1), scores.dtype), TensorSpec((batch,), INT32)


def _large_enough(boxes: Array, size: Array, zoom: Any, edge: int, min_size: float) -> Array:
    sizes = boxes[2:] - boxes[:2]
    valid = sizes / zoom + edge >= max(min_size, 1)
    if edge:
        valid &= boxes[:2] + (sizes + edge) / 2 <= size
    return np.flatnonzero(valid.all(0))


def _propose(
    scores: Array, deltas: Array, size: Array, zoom: Any, anchors: Array, variances: Array, attrs: dict[str, Any]
) -> tuple[Array, Array]:
    """One image's boxes and scores. `size` is its width over its height."""
    edge = int(attrs["pixel_offset"])
    count, height, width = scores.shape
    scores = scores.transpose(1, 2, 0).ravel()
    best = best_first(scores, attrs["pre_nms_topN"] or -1)
    cells, kinds = np.divmod(best, max(count, 1))
    deltas = deltas.reshape(count, 4, height * width)[kinds, :, cells] * variances[best]
    boxes = decode(planes(anchors[best]), planes(deltas), edge, MAX_LOG_GROWTH)
    boxes = np.maximum(np.minimum(boxes, np.tile(size, (2, 1)) - edge), 0)
    valid = _large_enough(boxes, size, zoom, edge, attrs["min_size"])
    if not len(valid):
        return np.zeros((1, 4), scores.dtype), np.zeros(1, scores.dtype)
    boxes, scores = boxes.T[valid], scores[best[valid]]
    if attrs["nms_thresh"] <= 0:
        return boxes, scores
    limit, threshold = attrs["post_nms_topN"] or -1, attrs["nms_thresh"]
    _, kept = suppress(boxes[None], scores[None], max_overlap=threshold, survivors=limit, decay=attrs["eta"], edge=edge)
    return boxes[kept], scores[kept]


def _propose_all(
    scores: Array, deltas: Array, sizes: Array, zooms: Array, priors: tuple[Array, ...], attrs: dict[str, Any]
) -> tuple[Ragged, Ragged, Array]:
    anchors, variances = (array.reshape(-1, 4) for array in priors)
    images = zip(scores, deltas, sizes[:, [1, 0], None], zooms, strict=True)
    results = [_propose(*image, anchors, variances, attrs) for image in images]
    counts = np.array([len(boxes) for boxes, _ in results], INT32)
    boxes = np.concatenate([anchors[:0], *(boxes for boxes, _ in results)])
    chances = np.concatenate([anchors[:0, 0], *(chances for _, chances in results)])
    lod = [offsets_of(counts)]
    return Ragged(boxes, lod), Ragged(chances[:, None], lod), counts


@numpy_op(
    "generate_proposals",
    inputs="Scores BboxDeltas ImInfo Anchors Variances",
    attrs=_PROPOSAL_ATTRS,
    infer=_proposal_specs,
    **_PROPOSAL_OP,
)
def _generate_proposals(scores: Array, deltas: Array, images: Array, *priors: Array, **attrs: Any) -> tuple[Any, ...]:
    return _propose_all(scores, deltas, images, images[:, 2], priors, attrs | {"pixel_offset": True})


@numpy_op(
    "generate_proposals_v2",
    inputs="Scores BboxDeltas ImShape Anchors Variances",
    attrs=_PROPOSAL_ATTRS | {"pixel_offset": True},
    infer=_proposal_specs,
    **_PROPOSAL_OP,
)
def _generate_proposals_v2(scores: Array, deltas: Array, sizes: Array, *priors: Array, **attrs: Any) -> tuple[Any, ...]:
    return _propose_all(scores, deltas, sizes, np.ones(len(sizes), sizes.dtype), priors, attrs)


def _distribute_specs(rois: TensorSpec, counts: TensorSpec | None, **attrs: Any) -> tuple[Any, ...]:
    count, _ = check_shape("FpnRois", rois, (-1, 4))
    check_integers("RoisNum", counts)
    levels = attrs["max_level"] - attrs["min_level"] + 1
    require(0 < levels <= _MAX_LEVELS, f"min_level and max_level must span from 1 to {_MAX_LEVELS} levels")
    require(attrs["refer_scale"] > 0, "refer_scale must be positive")
    return (
        [TensorSpec((-1, 4), rois.dtype)] * levels,
        TensorSpec((count, 1), INT32),
        [TensorSpec((-1,), INT32)] * levels,
    )


@numpy_op(
    "distribute_fpn_proposals",
    inputs="FpnRois RoisNum?",
    outputs="MultiFpnRois+ RestoreIndex MultiLevelRoIsNum*",
    attrs=dict.fromkeys(["min_level", "max_level", "refer_level", "refer_scale"], required("int"))
    | {"pixel_offset": True},
    dtypes=FLOATS,
    infer=_distribute_specs,
    lod=True,
    gradient=no_gradient,
)
def _distribute_fpn_proposals(rois: Ragged, counts: Ragged | None, **attrs: Any) -> tuple[Any, ...]:
    offsets = image_offsets(rois, counts)
    sizes = rois.data[:, 2:] - rois.data[:, :2]
    areas = np.where((sizes < 0).any(1), 0, (sizes + int(attrs["pixel_offset"])).prod(1))
    growth = np.floor(np.log2(np.sqrt(areas) / attrs["refer_scale"] + 1e-6) + float(attrs["refer_level"]))
    top = attrs["max_level"] - attrs["min_level"]
    levels = np.nan_to_num(growth - float(attrs["min_level"])).clip(0, top)
    members = [np.flatnonzero(levels == level) for level in range(top + 1)]
    bounds = [np.searchsorted(rows, offsets) for rows in members]
    return (
        [Ragged(rois.data[rows], [own.tolist()]) for rows, own in zip(members, bounds, strict=True)],
        Ragged(np.argsort(np.concatenate(members)).astype(INT32)[:, None], []),
        [np.diff(own).astype(INT32) for own in bounds],
    )


def _collect_specs(rois: list[TensorSpec], scores: list[TensorSpec], counts: list[TensorSpec], **attrs: Any) -> Specs:
    require(
        len(scores) == len(rois) and len(counts) in (0, len(rois)), "each input must have one tensor for each level"
    )
    require(attrs["post_nms_topN"] >= 0, "post_nms_topN must not be negative")
    for level_rois, level_scores in zip(rois, scores, strict=True):
        count, _ = check_shape("MultiLevelRois", level_rois, (-1, 4), like=rois[0])
        check_shape("MultiLevelScores", level_scores, (count, 1), like=rois[0])
    for spec in counts:
        check_integers("MultiLevelRoIsNum", spec)
    return TensorSpec((-1, 4), rois[0].dtype), TensorSpec((-1,), INT32)


@numpy_op(
    "collect_fpn_proposals",
    inputs="MultiLevelRois+ MultiLevelScores+ MultiLevelRoIsNum*",
    outputs="FpnRois RoisNum?",
    attrs={"post_nms_topN": required("int")},
    dtypes=FLOATS,
    infer=_collect_specs,
    lod=True,
    gradient=no_gradient,
)
def _collect_fpn_proposals(
    rois: list[Ragged], scores: list[Ragged], counts: list[Ragged], **attrs: Any
) -> tuple[Ragged, Array]:
    offsets = [image_offsets(level, counts[k] if counts else None) for k, level in enumerate(scores)]
    images = np.concatenate([group_numbers(level) for level in offsets])
    best = best_first(np.concatenate([level.data[:, 0] for level in scores]), attrs["post_nms_topN"])
    best = best[np.argsort(images[best], kind="stable")]
    kept = np.bincount(images[best], minlength=len(offsets[0]) - 1)
    return Ragged(np.concatenate([level.data for level in rois])[best], [offsets_of(kept)]), kept.astype(INT32)
