"""Losses and accuracy, which a model computes when it is saved for evaluation."""

from typing import Any

import numpy as np

from paddle_core.export.builder import Builder
from paddle_core.export.mappings.elementary import log1p, softplus, trunc
from paddle_core.export.mappings.primitives import (
    any_of,
    clamp,
    count,
    equal,
    flat,
    reshaped,
    take,
    take_along,
    total,
    where,
)
from paddle_core.export.table import mapping
from paddle_core.export.tensors import Tensor

Results = tuple[Tensor, ...]


def _finite_log(x: Tensor) -> Tensor:
    return where(equal(x, 0), -1e20, x.builder.op("Log", x))


def _counted(b: Builder, label: Tensor, ignore_index: int) -> tuple[Tensor, Tensor]:
    """The labels with 0 in the place of ignored ones, and which of them count."""
    label = b.cast(label, np.int64)
    counts = ~equal(label, ignore_index)
    return where(counts, label, 0), counts


def _entropy(b: Builder, logs: Tensor, label: Tensor, axis: int, soft_label: bool, ignore_index: int) -> Tensor:
    if soft_label:
        return -total(where(equal(label, 0), 0, label * logs), [axis], keep=True)
    classes, counts = _counted(b, label, ignore_index)
    return where(counts, -take_along(logs, classes, axis), 0)


@mapping("softmax_with_cross_entropy")
def _softmax_entropy(b: Builder, scores: Tensor, label: Tensor, use_softmax: bool, axis: int, **attrs: Any) -> Results:
    if not use_softmax:
        return scores, _entropy(b, _finite_log(scores), label, axis, **attrs)
    return b.op("Softmax", scores, axis=axis), _entropy(b, b.op("LogSoftmax", scores, axis=axis), label, axis, **attrs)


@mapping("cross_entropy")
def _cross_entropy(b: Builder, x: Tensor, label: Tensor, ignore_index: int, soft_label: bool = False) -> Tensor:
    missing = range(label.rank, x.rank)
    return b.squeeze(_entropy(b, _finite_log(x), b.unsqueeze(label, *missing), -1, soft_label, ignore_index), *missing)


mapping("cross_entropy2")(lambda *operands, **attrs: (_cross_entropy(*operands, **attrs), None, None))


@mapping("nll_loss")
def _nll(b: Builder, x: Tensor, label: Tensor, weight: Tensor | None, ignore_index: int, reduction: str) -> Results:
    classes, counts = _counted(b, label, ignore_index)
    weights = b.cast(counts, x.dtype) if weight is None else where(counts, take(weight, classes), 0)
    losses = where(equal(weights, 0), 0, -b.squeeze(take_along(x, b.unsqueeze(classes, 1), 1), 1) * weights)
    if reduction == "none":
        return losses, b.constant(0)
    whole = total(weights)
    return total(losses) / where(equal(whole, 0), 1, whole) if reduction == "mean" else total(losses), whole


@mapping("label_smooth")
def _label_smooth(b: Builder, x: Tensor, prior: Tensor | None, epsilon: float) -> Tensor:
    return x * (1 - epsilon) + (1 / count(x, [-1], x.dtype) if prior is None else flat(prior)) * epsilon


def _logistic_loss(logits: Tensor, labels: Tensor) -> Tensor:
    return clamp(logits, 0) - logits * labels + softplus(-logits.builder.op("Abs", logits))


@mapping("sigmoid_cross_entropy_with_logits")
def _sigmoid_entropy(b: Builder, x: Tensor, label: Tensor, pos_weight: Tensor | None, **attrs: Any) -> Tensor:
    losses = _logistic_loss(x, label)
    if pos_weight is not None:
        losses = losses + (pos_weight - 1) * softplus(-x)
    counts = ~equal(trunc(label), attrs["ignore_index"])
    losses = where(counts, losses, 0)
    return losses / b.cast(b.op("Max", total(counts), 1), x.dtype) if attrs["normalize"] else losses


@mapping("bce_loss")
def _bce(b: Builder, x: Tensor, label: Tensor) -> Tensor:
    return (label - 1) * clamp(log1p(-x), -100) - label * clamp(b.op("Log", x), -100)


@mapping("log_loss")
def _log_loss(b: Builder, x: Tensor, label: Tensor, epsilon: float) -> Tensor:
    return -label * b.op("Log", x + epsilon) - (1 - label) * b.op("Log", 1 - x + epsilon)


@mapping("huber_loss")
def _huber(b: Builder, x: Tensor, y: Tensor, delta: float) -> Results:
    distance = b.op("Abs", y - x)
    return where(distance <= delta, distance * distance / 2, (distance - delta / 2) * delta), y - x


mapping("hinge_loss")(lambda b, x, label: clamp(1 - x * (2 * label - 1), 0))
mapping("rank_loss")(lambda b, left, right, label: _logistic_loss(left - right, label))


@mapping("kldiv_loss")
def _kldiv(b: Builder, x: Tensor, target: Tensor, reduction: str, log_target: bool) -> Tensor:
    if log_target:
        losses = b.op("Exp", target) * (target - x)
    else:
        losses = where(target <= 0, 0, target * (b.op("Log", target) - x))
    if reduction == "none":
        return losses
    return total(losses) / count(x, range(x.rank)[: {"sum": 0, "batchmean": 1, "mean": None}[reduction]], x.dtype)


@mapping("accuracy")
def _accuracy(b: Builder, indices: Tensor, label: Tensor) -> Results:
    hits = equal(b.cast(indices, np.int64), reshaped(b.cast(label, np.int64), [b.dim(indices, 0), 1]))
    correct, rows = total(any_of(hits, [1])), count(indices, [0], np.int64)
    return b.cast(correct, np.float32) / b.cast(b.op("Max", rows, 1), np.float32), correct, rows
