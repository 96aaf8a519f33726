"""Scoring rankings and classifications, with totals that carry over from batch to batch."""

import numpy as np

from paddle_core.core.op_attrs import required
from paddle_core.core.op_values import Array, TensorSpec
from paddle_core.core.registry import FLOATS, no_gradient, numpy_op
from paddle_core.ops.shape_rules import (
    Specs,
    check_count,
    check_integers,
    check_shape,
    common_dtype,
    make_spec,
    numel,
    require,
)


def _pair_specs(
    scores: TensorSpec,
    labels: TensorSpec,
    queries: TensorSpec,
    weights: TensorSpec | None,
    *totals: TensorSpec | None,
    column: int,
) -> Specs:
    rows, width = check_shape("Score", scores, (-1, -1))
    require(width < 0 or -width <= column < width, f"Score has no column {column}")
    for name, spec in (("Label", labels), ("QueryID", queries), ("Weight", weights)):
        check_count(name, spec, rows)
    for total in totals:
        check_count("a total", total, 1)
    return (make_spec([1], common_dtype(scores, labels, weights, *totals)),) * 3


@numpy_op(
    "positive_negative_pair",
    inputs="Score Label QueryID Weight? AccumulatePositivePair? AccumulateNegativePair? AccumulateNeutralPair?",
    outputs="PositivePair NegativePair NeutralPair?",
    attrs={"column": 0},
    dtypes=FLOATS,
    infer=_pair_specs,
    gradient=no_gradient,
)
def _positive_negative_pair(
    scores: Array, labels: Array, queries: Array, weights: Array | None, *totals: Array | None, column: int
) -> tuple[Array, ...]:
    """The weight of each query's pairs that are ranked as labelled, that are not, and, among the latter, that tie."""
    counts = np.array([0.0 if total is None else total.item() for total in totals])
    table = np.stack([scores[:, column], labels.ravel(), np.ones(len(scores)) if weights is None else weights.ravel()])
    for query in np.unique(queries):
        score, label, weight = table[:, queries.ravel() == query]
        better, worse = np.nonzero(label[:, None] > label)
        is_right, ties = score[better] > score[worse], score[better] == score[worse]
        counts += np.stack([is_right, ~is_right, ties]) @ ((weight[better] + weight[worse]) / 2)
    return tuple(counts.astype(scores.dtype)[:, None])


def _precision_specs(
    chances: TensorSpec,
    guesses: TensorSpec,
    labels: TensorSpec,
    weights: TensorSpec | None,
    states: TensorSpec | None,
    class_number: int,
) -> Specs:
    require(class_number > 0, "class_number must be positive")
    check_integers("Indices", guesses)
    check_integers("Labels", labels)
    check_count("Labels", labels, numel(guesses.shape))
    check_count("Weights", weights, numel(guesses.shape))
    if states is not None:
        check_shape("StatesInfo", states, (class_number, 4))
    metrics = make_spec([6], np.float64)
    return metrics, metrics, make_spec([class_number, 4], common_dtype(chances, weights, states))


def _averages(states: Array) -> Array:
    """Precision, recall and F1, first averaged over the classes and then over the samples."""
    metrics = []
    for counts in (states, states.sum(0, keepdims=True)):
        hits, false_alarms, _, misses = counts.T
        precision, recall = (
            np.where(hits + errors > 0, hits / (hits + errors), 1).mean() for errors in (false_alarms, misses)
        )
        metrics += [precision, recall, 2 * precision * recall / (precision + recall) if precision + recall else 0]
    return np.array(metrics, np.float64)


@numpy_op(
    "precision_recall",
    inputs="MaxProbs Indices Labels Weights? StatesInfo?",
    outputs="BatchMetrics AccumMetrics AccumStatesInfo",
    attrs={"class_number": required("int")},
    no_need_buffer="MaxProbs",
    dtypes=FLOATS,
    infer=_precision_specs,
    gradient=no_gradient,
)
def _precision_recall(
    chances: Array, guesses: Array, labels: Array, weights: Array | None, earlier: Array | None, class_number: int
) -> tuple[Array, Array, Array]:
    """A state holds a class's true and false positives, and its true and false negatives."""
    guesses, labels = classes = np.stack([guesses.ravel(), labels.ravel()])
    require(
        ((classes >= 0) & (classes < class_number)).all(), f"Indices and Labels must be from 0 to {class_number - 1}"
    )
    shares = np.ones(len(labels)) if weights is None else weights.ravel()
    hits = np.bincount(labels, shares * (guesses == labels), class_number)
    false_alarms, misses = (np.bincount(each, shares * (guesses != labels), class_number) for each in classes)
    states = np.stack([hits, false_alarms, shares.sum() - hits - false_alarms - misses, misses], 1)
    totals = states if earlier is None else states + earlier
    return _averages(states), _averages(totals), totals.astype(chances.dtype)
