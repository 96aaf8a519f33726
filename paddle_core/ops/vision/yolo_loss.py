"""The training loss of YOLOv3."""

from typing import Any, NamedTuple

import numpy as np

from paddle_core.core.op_attrs import ints
from paddle_core.core.op_values import Array, TensorSpec
from paddle_core.ops.elementary import logistic_loss, sigmoid
from paddle_core.ops.numpy_definitions import grad_of, math_op
from paddle_core.ops.shape_rules import INT32, Specs, check_integers, check_shape, require
from paddle_core.ops.training.labels import check_labels
from paddle_core.ops.vision.boxes import overlaps_of

_MIN_SIZE = 1e-6  # a smaller true box is padding
_MIN_SCORE = 1e-5
_SIZES, _OBJECTNESS = slice(2, 4), 4  # among an anchor's entries: x, y, width, height, objectness, and the classes


def _specs(x: TensorSpec, truths: TensorSpec, labels: TensorSpec, scores: TensorSpec | None, **attrs: Any) -> Specs:
    anchors, mask = attrs["anchors"], attrs["anchor_mask"]
    require(anchors and len(anchors) % 2 == 0, "anchors must be pairs of a width and a height")
    require(mask and all(0 <= number < len(anchors) // 2 for number in mask), "anchor_mask must list some anchors")
    require(attrs["class_num"] > 0 and attrs["downsample_ratio"] > 0, "class_num and downsample_ratio must be positive")
    batch, _, height, width = check_shape("X", x, (-1, len(mask) * (5 + attrs["class_num"]), -1, -1))
    require(0 not in x.shape[2:], "X must have pixels")
    check_shape("X", x, (batch, -1, width, height))
    boxes = check_shape("GTLabel", labels, check_shape("GTBox", truths, (batch, -1, 4), like=x)[:2])
    check_integers("GTLabel", labels)
    if scores is not None:
        check_shape("GTScore", scores, boxes, like=x)
    return (
        TensorSpec((batch,), x.dtype),
        TensorSpec((batch, len(mask), height, width), x.dtype),
        TensorSpec(boxes, INT32),
    )


def _corners(centres: Any, sizes: Array) -> Array:
    return np.concatenate([centres - sizes / 2, centres + sizes / 2], -1).reshape(-1, 4)


class _Targets(NamedTuple):
    """What one image's entries, [anchors, rows, columns, entries], should be."""

    cells: tuple[Array, ...]  # an index of the entries, for each true box whose best anchor is of this layer
    values: Array  # what these should be
    weights: Array  # and what each counts for; the objectness is left to the next field
    objectness: Array  # of every cell: a true box's score, or 0 for background, or -1 if it is left out
    matches: Array  # each true box's place in anchor_mask, or -1

    def terms(self, entries: Array) -> tuple[Array, Array]:
        """The label of each cell's objectness, and its weight."""
        is_object = self.objectness > _MIN_SCORE
        return is_object.astype(entries.dtype), np.where(is_object, self.objectness, self.objectness > -0.5)


def _targets(entries: Array, truths: Array, labels: Array, scores: Array, attrs: dict[str, Any]) -> _Targets:
    side, classes, scale, mask = entries.shape[1], attrs["class_num"], attrs["scale_x_y"], attrs["anchor_mask"]
    anchors = np.reshape(attrs["anchors"], (-1, 2)).astype(entries.dtype) / (side * attrs["downsample_ratio"])
    is_real = (truths[:, 2:] >= _MIN_SIZE).all(1)

    grid = np.moveaxis(np.indices((side, side), entries.dtype)[::-1], 0, -1)
    centres = (grid + sigmoid(entries[..., :2]) * scale - (scale - 1) / 2) / side
    predicted = _corners(centres, np.exp(entries[..., _SIZES]) * anchors[mask, None, None])
    best = overlaps_of(predicted, _corners(truths[is_real, :2], truths[is_real, 2:])).max(1, initial=0)
    objectness = np.where(best > attrs["ignore_thresh"], -1, 0).astype(entries.dtype).reshape(entries.shape[:3])

    nearest = overlaps_of(_corners(0, truths[:, 2:]), _corners(0, anchors)).argmax(1)
    places = np.array([mask.index(number) if number in mask else -1 for number in range(len(anchors))])
    matches = np.where(is_real, places[nearest], -1)
    truths, labels, scores, nearest = (each[matches >= 0] for each in (truths, labels, scores, nearest))
    require(((truths[:, :2] >= 0) & (truths[:, :2] < 1)).all(), "the centres in GTBox must be from 0 to below 1")
    check_labels(labels, classes)
    fractions, wholes = np.modf(truths[:, :2] * side)
    cells = matches[matches >= 0], *wholes.astype(np.intp).T[::-1]
    objectness[cells] = scores

    smoothing = min(1 / classes, 1 / 40) * attrs["use_label_smooth"]
    chances = np.where(labels[:, None] == np.arange(classes), 1 - smoothing, smoothing)
    values = np.column_stack([fractions, np.log(truths[:, 2:] / anchors[nearest]), np.zeros(len(labels)), chances])
    weights = np.repeat(scores[:, None], 5 + classes, 1)
    weights[:, :4] *= 2 - truths[:, 2:].prod(1, keepdims=True)  # small boxes count for more
    weights[:, _OBJECTNESS] = 0
    return _Targets(cells, values, weights, objectness, matches)


def _entries(x: Array, attrs: dict[str, Any]) -> Array:
    """A view as [batch, anchors, rows, columns, entries]."""
    return np.moveaxis(x.reshape(len(x), len(attrs["anchor_mask"]), 5 + attrs["class_num"], *x.shape[2:]), 2, -1)


def _images(x: Array, truths: Array, labels: Array, scores: Array | None, attrs: dict[str, Any]) -> Any:
    scores = np.ones(labels.shape, x.dtype) if scores is None else scores
    for entries, *own in zip(_entries(x, attrs), truths, labels, scores, strict=True):
        yield entries, _targets(entries, own[0], own[1], own[2], attrs)


@math_op(
    "yolov3_loss",
    _specs,
    inputs="X GTBox GTLabel GTScore?",
    outputs="Loss ObjectnessMask? GTMatchMask?",
    attrs={"anchors": ints(), "anchor_mask": ints(), "class_num": 1, "ignore_thresh": 0.7, "downsample_ratio": 32}
    | {"use_label_smooth": True, "scale_x_y": 1.0},
)
def _yolo_loss(x: Array, truths: Array, labels: Array, scores: Array | None, **attrs: Any) -> tuple[Array, ...]:
    losses, objectness, matches = np.empty(len(x)), np.empty(_entries(x, attrs).shape[:-1]), np.empty(labels.shape)
    for image, (entries, targets) in enumerate(_images(x, truths, labels, scores, attrs)):
        found, (is_object, weights) = entries[targets.cells], targets.terms(entries)
        errors = logistic_loss(found, targets.values)
        errors[:, _SIZES] = abs(found - targets.values)[:, _SIZES]
        of_cells = logistic_loss(entries[..., _OBJECTNESS], is_object) * weights
        losses[image] = (errors * targets.weights).sum() + of_cells.sum()
        objectness[image], matches[image] = targets.objectness, targets.matches
    return losses, objectness, matches


@grad_of("yolov3_loss", of="X")
def _yolo_loss_grad(x: Array, truths: Array, labels: Array, scores: Array | None, grad: Array, **attrs: Any) -> Array:
    result = np.zeros(x.shape, x.dtype)
    for of_entries, (entries, targets) in zip(
        _entries(result, attrs), _images(x, truths, labels, scores, attrs), strict=True
    ):
        found, (is_object, weights) = entries[targets.cells], targets.terms(entries)
        slopes = sigmoid(found) - targets.values
        slopes[:, _SIZES] = np.sign(found - targets.values)[:, _SIZES]
        np.add.at(of_entries, targets.cells, slopes * targets.weights)
        of_entries[..., _OBJECTNESS] = (sigmoid(entries[..., _OBJECTNESS]) - is_object) * weights
    return np.asarray(result * grad[:, None, None, None])
