"""Ops that encode, decode, clip and compare boxes. A box is xmin, ymin, xmax, ymax."""

from typing import Any

import numpy as np

from paddle_core.core.op_attrs import choice, floats, ints
from paddle_core.core.op_values import Array, Ragged, TensorSpec
from paddle_core.core.registry import FLOATS, no_gradient, numpy_op
from paddle_core.ops.elementary import round_half_away, sigmoid
from paddle_core.ops.offsets import group_numbers, image_offsets
from paddle_core.ops.shape_rules import (
    Specs,
    check_count,
    check_integers,
    check_shape,
    like_first,
    numel,
    quotient,
    require,
)


def planes(boxes: Array) -> Array:
    """The coordinate axis first: NumPy is slow along an axis of 2 or 4."""
    return np.ascontiguousarray(np.moveaxis(boxes, -1, 0))


def decode(priors: Array, deltas: Array, edge: int, max_log_growth: float | None = None) -> Array:
    """Moves and scales `priors` by `deltas`; all three are planes. `edge` is 1 for inclusive pixel coordinates."""
    sizes = priors[2:] - priors[:2] + edge
    centres = deltas[:2] * sizes + (priors[:2] + sizes / 2)
    halves = np.exp(deltas[2:] if max_log_growth is None else np.minimum(deltas[2:], max_log_growth)) * (sizes / 2)
    return np.concatenate([centres - halves, centres + halves - edge])


def _box_coder_spec(priors: TensorSpec, spread: TensorSpec | None, targets: TensorSpec, **attrs: Any) -> TensorSpec:
    count, _ = check_shape("PriorBox", priors, (-1, 4))
    if spread is not None:
        check_shape("PriorBoxVar", spread, (count, 4), like=priors)
    require(len(attrs["variance"]) in (0, 4), "variance must be empty or have 4 elements")
    if attrs["code_type"] == "encode_center_size":
        return TensorSpec((check_shape("TargetBox", targets, (-1, 4), like=priors)[0], count, 4), priors.dtype)
    require(attrs["axis"] in (0, 1), "axis must be 0 or 1")
    shape = (count, -1, 4) if attrs["axis"] else (-1, count, 4)
    return TensorSpec(check_shape("TargetBox", targets, shape, like=priors), priors.dtype)


@numpy_op(
    "box_coder",
    inputs="PriorBox PriorBoxVar? TargetBox",
    outputs="OutputBox",
    attrs={"code_type": choice("encode_center_size", "decode_center_size"), "box_normalized": True}
    | {"axis": 0, "variance": floats()},
    dtypes=FLOATS,
    infer=_box_coder_spec,
    lod=True,
    gradient=no_gradient,
)
def _box_coder(prior_boxes: Ragged, spread: Ragged | None, target_boxes: Ragged, **attrs: Any) -> Ragged:
    edge, encoding = int(not attrs["box_normalized"]), attrs["code_type"] == "encode_center_size"
    shared_axis = 2 if attrs["axis"] and not encoding else 1
    priors, targets = np.expand_dims(planes(prior_boxes.data), shared_axis), planes(target_boxes.data)
    variances = np.array([attrs["variance"] or [1] * 4], priors.dtype) if spread is None else spread.data
    variances = np.expand_dims(planes(variances), shared_axis)
    if encoding:
        targets = targets[:, :, None]
        sizes = priors[2:] - priors[:2] + edge
        moves = ((targets[2:] + targets[:2]) / 2 - (priors[:2] + sizes / 2)) / sizes
        result = np.concatenate([moves, np.log(np.abs((targets[2:] - targets[:2] + edge) / sizes))]) / variances
    else:
        result = decode(priors, targets * variances, edge)
    return Ragged(np.stack(list(result), -1), target_boxes.lod)


def _assign_specs(
    priors: TensorSpec, spread: TensorSpec | None, deltas: TensorSpec, scores: TensorSpec, box_clip: float
) -> Specs:
    count, classes = check_shape("BoxScore", scores, (check_shape("PriorBox", priors, (-1, 4))[0], -1))
    require(classes != 0, "BoxScore must have at least one class")
    if spread is not None:
        check_shape("PriorBoxVar", spread, spread.shape, like=priors)
        check_count("PriorBoxVar", spread, 4)
    decoded = check_shape("TargetBox", deltas, (count, numel((classes, 4))), like=priors)
    return TensorSpec(decoded, priors.dtype), like_first(priors)


@numpy_op(
    "box_decoder_and_assign",
    inputs="PriorBox PriorBoxVar? TargetBox BoxScore",
    outputs="DecodeBox OutputAssignBox",
    attrs={"box_clip": 4.135},
    dtypes=FLOATS,
    infer=_assign_specs,
    gradient=no_gradient,
)
def _decode_and_assign(
    priors: Array, spread: Array | None, deltas: Array, scores: Array, box_clip: float
) -> tuple[Array, Array]:
    """Each class's box, and that of the best class but the background. A prior stays if there is none."""
    moves = deltas.reshape(*scores.shape, 4) * (1 if spread is None else spread.ravel())
    decoded = np.moveaxis(decode(planes(priors)[..., None], planes(moves), 1, box_clip), 0, -1)
    best = np.hstack([np.full((len(scores), 1), -1), scores[:, 1:]]).argmax(1)
    return decoded.reshape(deltas.shape), np.where(best[:, None] > 0, decoded[np.arange(len(best)), best], priors)


def _geometry_spec(x: TensorSpec) -> TensorSpec:
    quotient("the number of channels", check_shape("Input", x, (-1, -1, -1, -1))[1], 2)
    return like_first(x)


@numpy_op(
    "polygon_box_transform", inputs="Input", outputs="Output", dtypes=FLOATS, infer=_geometry_spec, gradient=no_gradient
)
def _polygon_box_transform(x: Array) -> Array:
    """From EAST's offsets, x and y in turn, on a map of a quarter of the image's size, to the corners themselves."""
    result = np.empty_like(x)
    result[:, 0::2] = 4 * np.arange(x.shape[3]) - x[:, 0::2]
    result[:, 1::2] = 4 * np.arange(x.shape[2])[:, None] - x[:, 1::2]
    return result


def _box_clip_spec(boxes: TensorSpec, images: TensorSpec) -> TensorSpec:
    require(len(boxes.shape) >= 2 and boxes.shape[-1] in (4, -1), "the last dim of Input must be 4")
    check_shape("ImInfo", images, (-1, 3), like=boxes)
    return like_first(boxes)


@numpy_op("box_clip", inputs="Input ImInfo", outputs="Output", dtypes=FLOATS, infer=_box_clip_spec, lod=True)
def _box_clip(boxes: Ragged, images: Ragged) -> Array:
    one_row_each = not boxes.lod and len(images.data) == len(boxes.data)
    offsets = list(range(len(boxes.data) + 1)) if one_row_each else image_offsets(boxes, None)
    require(len(offsets) - 1 <= len(images.data), "ImInfo must have a row for each image")
    limits = round_half_away(images.data[:, [1, 0, 1, 0]] / images.data[:, 2:]) - 1
    limits = limits[group_numbers(offsets)].reshape(len(boxes.data), *[1] * (boxes.data.ndim - 2), 4)
    clipped: Array = np.maximum(np.minimum(boxes.data, limits), 0)
    return clipped


def _similarity_spec(x: TensorSpec, y: TensorSpec, **_: Any) -> TensorSpec:
    return TensorSpec((check_shape("X", x, (-1, 4))[0], check_shape("Y", y, (-1, 4), like=x)[0]), x.dtype)


def _shared_sizes(first: Array, second: Array) -> Array:
    """The width and height of each pair's intersection, negative if there is none; from planes."""
    first, second = first[:, :, None], second[:, None]
    sizes: Array = np.minimum(first[2:], second[2:]) - np.maximum(first[:2], second[:2])
    return sizes


@numpy_op("iou_similarity", inputs="X Y", attrs={"box_normalized": True}, dtypes=FLOATS, infer=_similarity_spec)
def _iou_similarity(x: Array, y: Array, *, box_normalized: bool) -> Array:
    return overlaps_of(x, y, int(not box_normalized))


def overlaps_of(x: Array, y: Array, edge: int = 0) -> Array:
    """The intersection over union of each box in `x` with each in `y`."""
    x, y = planes(x), planes(y)
    shared = np.maximum(_shared_sizes(x, y) + edge, 0).prod(0)
    x_areas, y_areas = ((boxes[2:] - boxes[:2] + edge).prod(0) for boxes in (x, y))
    similarity: Array = shared / (x_areas[:, None] + y_areas - shared + 1e-10)
    return similarity


def _yolo_specs(x: TensorSpec, image_sizes: TensorSpec, *, anchors: list[int], class_num: int, **attrs: Any) -> Specs:
    require(anchors and len(anchors) % 2 == 0, "anchors must be pairs of a width and a height")
    require(class_num > 0 and attrs["downsample_ratio"] > 0, "class_num and downsample_ratio must be positive")
    count = len(anchors) // 2
    batch, _, height, width = check_shape("X", x, (-1, count * (5 + class_num + attrs["iou_aware"]), -1, -1))
    check_shape("ImgSize", image_sizes, (batch, 2))
    check_integers("ImgSize", image_sizes)
    return tuple(TensorSpec((batch, numel((count, height, width)), last), x.dtype) for last in (4, class_num))


@numpy_op(
    "yolo_box",
    inputs="X ImgSize",
    outputs="Boxes Scores",
    attrs={"anchors": ints(), "class_num": 1, "conf_thresh": 0.01, "downsample_ratio": 32, "clip_bbox": True}
    | {"scale_x_y": 1.0, "iou_aware": False, "iou_aware_factor": 0.5},
    dtypes=FLOATS,
    infer=_yolo_specs,
    gradient=no_gradient,
)
def _yolo_box(x: Array, image_sizes: Array, *, class_num: int, scale_x_y: float, **attrs: Any) -> tuple[Array, Array]:
    anchors = np.array(attrs["anchors"], x.dtype).reshape(-1, 2)
    batch, count, (height, width) = len(x), len(anchors), x.shape[2:]
    entries = x[:, count * attrs["iou_aware"] :].reshape(batch, count, 5 + class_num, height, width)
    confidence = sigmoid(entries[:, :, 4])
    if attrs["iou_aware"]:
        factor = attrs["iou_aware_factor"]
        confidence = confidence ** (1 - factor) * sigmoid(x[:, :count]) ** factor
    found = image, anchor, row, column = np.nonzero(~(confidence < attrs["conf_thresh"]))
    entries = entries[image, anchor, :, row, column]

    grid, extents = np.array([width, height], x.dtype), image_sizes[image, ::-1].astype(x.dtype)
    cells = np.stack([column, row], -1).astype(x.dtype)
    centres = (cells + sigmoid(entries[:, :2]) * scale_x_y - (scale_x_y - 1) / 2) * extents / grid
    halves = np.exp(entries[:, 2:4]) * anchors[anchor] * extents / (grid * float(2 * attrs["downsample_ratio"]))
    low, high = centres - halves, centres + halves
    if attrs["clip_bbox"]:
        low, high = np.maximum(low, 0), np.minimum(high, extents - 1)

    boxes, scores = (np.zeros((*confidence.shape, last), x.dtype) for last in (4, class_num))
    boxes[found] = np.hstack([low, high])
    scores[found] = confidence[found][:, None] * sigmoid(entries[:, 5:])
    return boxes.reshape(batch, count * height * width, 4), scores.reshape(batch, count * height * width, class_num)
