"""Ops that score a classifier or a detector against labels."""

from itertools import pairwise
from typing import Any

import numpy as np

from paddle_core.core.op_attrs import choice, required
from paddle_core.core.op_values import Array, Ragged, TensorSpec
from paddle_core.core.registry import FLOATS, no_gradient, numpy_op
from paddle_core.core.vartype import VarType
from paddle_core.ops.offsets import group_numbers, image_offsets, offsets_of
from paddle_core.ops.shape_rules import FLOAT32, INT32, Specs, check_count, check_integers, check_shape, require
from paddle_core.ops.training.labels import check_labels
from paddle_core.ops.vision.boxes import overlaps_of


def _accuracy_specs(indices: TensorSpec, label: TensorSpec) -> Specs:
    check_shape("Indices", indices, (-1, -1))
    check_shape("Label", label, (indices.shape[0], 1)[: max(len(label.shape), 1)])
    return tuple(TensorSpec((), dtype) for dtype in (FLOAT32, INT32, INT32))


@numpy_op(
    "accuracy",
    infer=_accuracy_specs,
    inputs="Indices Label",
    outputs="Accuracy Correct Total",
    ignored_inputs="Out",
    gradient=no_gradient,
)
def _accuracy(indices: Array, label: Array) -> Any:
    correct, total = (indices == label.reshape(len(indices), 1)).any(1).sum(), len(indices)
    return np.array(correct / max(total, 1), np.float32), np.array(correct, np.int32), np.array(total, np.int32)


def _auc_specs(
    chances: TensorSpec, labels: TensorSpec, tags: TensorSpec | None, *counts: TensorSpec, **attrs: Any
) -> Specs:
    rows, columns = check_shape("Predict", chances, (-1, -1))
    require(columns in (-1, 1, 2), "Predict must have 1 or 2 columns")
    check_count("Label", labels, rows)
    buckets, window = attrs["num_thresholds"] + 1, attrs["slide_steps"]
    require(buckets > 0 and window >= 0, "num_thresholds and slide_steps must not be negative")
    for spec in counts:
        check_integers("StatPos and StatNeg", spec)
        check_count("StatPos and StatNeg", spec, (window + 1) * buckets + (window > 0))
    return TensorSpec((), np.dtype(np.float64)), *(TensorSpec(spec.shape, spec.dtype) for spec in counts)


def _tally(stored: Array, batch: Array, window: int) -> tuple[Array, Array]:
    """Adds a batch's histogram to the stored ones, and returns those and the histogram that counts now.

    With a window, they are a ring of that many histograms, then their sum, then the number of batches.
    """
    flat = stored.ravel().copy()
    histograms = flat[: (window + 1) * len(batch)].reshape(window + 1, -1)
    histograms[-1] += batch
    if window:
        oldest = flat[-1] % window
        histograms[-1] -= histograms[oldest]
        histograms[oldest] = batch
        flat[-1] += 1
    return flat.reshape(stored.shape), histograms[-1].astype(np.float64)


@numpy_op(
    "auc",
    inputs="Predict Label InsTagWeight? StatPos StatNeg",
    outputs="AUC StatPosOut StatNegOut",
    attrs={"num_thresholds": 8191, "slide_steps": 1},
    only={"curve": "ROC"},
    dtypes=FLOATS,
    infer=_auc_specs,
    gradient=no_gradient,
)
def _auc(
    chances: Array, labels: Array, tags: Array | None, *stored: Array, num_thresholds: int, slide_steps: int
) -> tuple[Array, ...]:
    """A tag weight of 0 marks a batch that a filter made up, which counts as empty."""
    chances, labels = chances[:, -1], labels.ravel()
    if tags is not None and tags.flat[0] == 0:
        chances, labels = chances[:0], labels[:0]
    require(((chances >= 0) & (chances <= 1)).all(), "Predict must be from 0 to 1")
    buckets = (chances * num_thresholds).astype(np.intp).clip(0, num_thresholds)
    (all_positives, positives), (all_negatives, negatives) = (
        _tally(counts, np.bincount(buckets[chosen], minlength=num_thresholds + 1), slide_steps)
        for counts, chosen in zip(stored, (labels > 0, labels == 0), strict=True)
    )
    pairs = positives.sum() * negatives.sum()
    ordered = positives @ (negatives.cumsum() - negatives / 2)
    return np.array(ordered / pairs if pairs > 0 else 0.0), all_positives, all_negatives


# detection_map: PASCAL VOC's mean average precision. A verdict is a row of a class, a score, and 1 for a hit or else 0.


def _map_specs(*specs: TensorSpec | None, class_num: int, **_: Any) -> Specs:
    """The state is unset until HasState says otherwise."""
    found, truths, has_state, counts, *tables = specs
    require(
        all(spec is None or spec.kind == VarType.DENSE_TENSOR for spec in specs), "the inputs must be dense tensors"
    )
    require(found is not None and truths is not None, "DetectRes and Label must hold data")
    assert found is not None and truths is not None
    require(class_num > 0, "class_num must be positive")
    check_shape("DetectRes", found, (-1, 6))
    require(check_shape("Label", truths, (-1, -1), like=found)[1] in (-1, 5, 6), "Label must have 5 or 6 columns")
    check_count("HasState", has_state, 1)
    if has_state is not None and has_state.value is not None and has_state.value.item():
        require(None not in (counts, *tables), "HasState needs PosCount, TruePos and FalsePos")
        check_count("PosCount", counts, class_num)
        for table in filter(None, tables):
            check_shape("TruePos and FalsePos", table, (-1, 2), like=found)
    table = TensorSpec((-1, 2), found.dtype)
    return TensorSpec((class_num, 1), INT32), table, table, TensorSpec((1,), found.dtype)


def _verdicts(found: Array, truths: Array, is_counted: Array, min_overlap: float) -> list[tuple[float, ...]]:
    """In one image. Each true box goes to its best detection, and one of a box that is not counted has no verdict."""
    found = found[np.argsort(-found[:, 1], kind="stable")]
    overlaps = np.where(found[:, :1] == truths[:, 0], overlaps_of(found[:, 2:].clip(0, 1), truths[:, -4:]), -1)
    verdicts: list[tuple[float, ...]] = []
    taken = set()
    for (label, score), own in zip(found[:, :2].tolist(), overlaps, strict=True):
        if own.max(initial=-1) <= min_overlap:
            verdicts.append((label, score, 0))
        elif is_counted[best := own.argmax()]:
            verdicts.append((label, score, best not in taken))
            taken.add(best)
    return verdicts


def _average_precision(verdicts: Array, positives: int, ap_type: str) -> float:
    hits = verdicts[np.argsort(-verdicts[:, 1], kind="stable"), 2]
    precisions = hits.cumsum() / np.arange(1, len(hits) + 1)
    if ap_type == "integral":
        return float(precisions @ hits / positives)
    return float(np.mean([precisions[10 * hits.cumsum() >= tenth * positives].max(initial=0) for tenth in range(11)]))


@numpy_op(
    "detection_map",
    infer=_map_specs,
    inputs="DetectRes Label HasState? PosCount? TruePos? FalsePos?",
    outputs="AccumPosCount AccumTruePos AccumFalsePos MAP",
    attrs={"class_num": required("int"), "background_label": 0, "overlap_threshold": 0.5, "evaluate_difficult": True}
    | {"ap_type": choice("integral", "11point")},
    dtypes=FLOATS,
    gradient=no_gradient,
    lod=True,
    raw=True,
)
def _detection_map(found: Ragged, truths: Ragged, has_state: Ragged | None, *state: Ragged, **attrs: Any) -> Any:
    classes, dtype, labels = attrs["class_num"], found.data.dtype, truths.data[:, 0].astype(np.int64)
    check_labels(np.append(labels, found.data[:, 0].astype(np.int64)), classes)
    is_counted = (truths.data[:, 1] == 0) | (attrs["evaluate_difficult"] or truths.data.shape[1] == 5)
    counts, rows = np.bincount(labels[is_counted], minlength=classes), []
    if has_state is not None and has_state.data.item():
        counts = counts + state[0].data.ravel()
        rows = np.column_stack([group_numbers(image_offsets(state[1], None)), state[1].data]).tolist()
    images = [[slice(*span) for span in pairwise(image_offsets(each, None))] for each in (found, truths)]
    require(len(images[0]) == len(images[1]), "the LoD of DetectRes and of Label must list the same images")
    for own, true in zip(*images, strict=True):
        rows += _verdicts(found.data[own], truths.data[true], is_counted[true], attrs["overlap_threshold"])
    verdicts = np.array(rows, dtype).reshape(-1, 3)
    by_class = [verdicts[verdicts[:, 0] == label] for label in range(classes)]
    precisions = [
        _average_precision(own, count, attrs["ap_type"])
        for label, (own, count) in enumerate(zip(by_class, counts, strict=True))
        if count and label != attrs["background_label"]
    ]
    hits, lod = np.concatenate(by_class)[:, 1:], [offsets_of([len(own) for own in by_class])]
    misses = np.column_stack([hits[:, 0], 1 - hits[:, 1]])
    mean = Ragged(np.array([np.mean(precisions or 0)], dtype), [])
    return Ragged(counts.astype(INT32)[:, None], []), Ragged(hits, lod), Ragged(misses, lod), mean
