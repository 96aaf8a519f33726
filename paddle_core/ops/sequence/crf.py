"""Linear-chain conditional random fields: their loss, and their best paths."""

from typing import Any, NamedTuple

import numpy as np

from paddle_core.core.op_values import Array, Ragged, TensorSpec
from paddle_core.core.registry import FLOATS, no_gradient, numpy_op
from paddle_core.ops.sequence.reductions import best_paths
from paddle_core.ops.sequence.spans import Spans, either_spans, padded_spans
from paddle_core.ops.shape_rules import (
    INT64,
    Specs,
    check_count,
    check_integers,
    check_shape,
    like_first,
    numel,
    require,
)


def _path_spec(
    emissions: TensorSpec, transitions: TensorSpec, labels: TensorSpec | None, lengths: TensorSpec | None
) -> TensorSpec:
    *steps, tags = check_shape("Emission", emissions, [-1] * (2 if lengths is None else 3))
    require(tags != 0, "Emission must have a score for at least one tag")
    check_shape("Transition", transitions, (-1 if tags < 0 else tags + 2, tags), like=emissions)
    if labels is not None:
        check_integers("Label", labels)
        check_count("Label", labels, numel(steps))
    return TensorSpec((*steps, 1)[:2], INT64)


@numpy_op(
    "crf_decoding",
    inputs="Emission Transition Label? Length?",
    outputs="ViterbiPath",
    dtypes=FLOATS,
    infer=_path_spec,
    lod=True,
    gradient=no_gradient,
)
def _crf_decoding(emissions: Ragged, transitions: Ragged, labels: Ragged | None, lengths: Ragged | None) -> Array:
    """The best tags or, given labels, whether each is right."""
    rows, spans = either_spans("Emission", emissions, lengths)
    path, _ = best_paths(rows, transitions.data, *spans)
    if labels is not None:
        covered = spans.rows()
        path[covered] = path[covered] == labels.data.ravel()[covered]
    return path.reshape((*emissions.data.shape[:-1], 1)[:2])


def _likelihood_specs(emissions: TensorSpec, transitions: TensorSpec, labels: TensorSpec, lengths: Any) -> Specs:
    _path_spec(emissions, transitions, labels, lengths)
    return TensorSpec((-1, 1), emissions.dtype), like_first(emissions), like_first(emissions), like_first(transitions)


def _forward_pass(powers: Array, moves: Array, spans: Spans) -> tuple[Array, Array]:
    """Each row's distribution over the tags so far, and the log of each sequence's sum over all paths."""
    shares, totals = np.zeros_like(powers), np.zeros(len(spans.lengths), powers.dtype)
    for step, (active, rows) in enumerate(spans.in_time()):
        weights = powers[rows] * (shares[rows - 1] @ moves[2:] if step else moves[0])
        shares[rows] = weights / weights.sum(1, keepdims=True)
        totals[active] += np.log(weights.sum(1))
    filled = spans.lengths > 0
    totals[filled] += np.log(shares[(spans.starts + spans.lengths - 1)[filled]] @ moves[1])
    return shares, totals


class _Path(NamedTuple):
    """For each row that the sequences cover."""

    tags: Array
    origins: Array  # the row of Transition that scores reaching the tag
    is_last: Array


def _labelled_path(emissions: Ragged, labels: Ragged, lengths: Ragged | None) -> tuple[Array, Spans, _Path]:
    """Also gives the rows of emissions, each shifted so that its largest is 0."""
    rows, spans = either_spans("Emission", emissions, lengths)
    tags, steps = labels.data.ravel()[spans.rows()], spans.steps()
    require(((tags >= 0) & (tags < rows.shape[1])).all(), f"Label must be from 0 to {rows.shape[1] - 1}")
    path = _Path(tags, np.where(steps > 0, np.roll(tags, 1) + 2, 0), steps == spans.lengths.repeat(spans.lengths) - 1)
    return rows - rows.max(1, keepdims=True), spans, path


@numpy_op(
    "linear_chain_crf",
    inputs="Emission Transition Label Length?",
    outputs="LogLikelihood Alpha? EmissionExps? TransitionExps?",
    dtypes=FLOATS,
    infer=_likelihood_specs,
    gradient="linear_chain_crf_grad",
    lod=True,
)
def _linear_chain_crf(
    emissions: Ragged, transitions: Ragged, labels: Ragged, lengths: Ragged | None
) -> tuple[Any, ...]:
    """Despite its name, LogLikelihood is the negative one: a loss."""
    rows, spans, path = _labelled_path(emissions, labels, lengths)
    moves = transitions.data
    powers, move_powers = np.exp(rows), np.exp(moves)
    shares, totals = _forward_pass(powers, move_powers, spans)
    scores = (
        rows[spans.rows(), path.tags] + moves[path.origins, path.tags] + np.where(path.is_last, moves[1, path.tags], 0)
    )
    losses = (totals - np.bincount(spans.numbers(), scores, len(totals))).astype(rows.dtype)
    shape = emissions.data.shape
    return Ragged(losses[:, None], []), shares.reshape(shape), powers.reshape(shape), Ragged(move_powers, [])


def _backward_pass(powers: Array, moves: Array, spans: Spans) -> Array:
    """For each row and tag, the sum over all ways to go on from there, up to a factor for each row."""
    futures = np.zeros_like(powers)
    for step, (_, rows) in enumerate(spans.in_time(reverse=True)):
        weights = (powers[rows + 1] * futures[rows + 1]) @ moves[2:].T if step else moves[1:2]
        futures[rows] = weights / weights.sum(1, keepdims=True)
    return futures


def _likelihood_grad_specs(
    emissions: TensorSpec, transitions: TensorSpec, labels: TensorSpec, lengths: Any, grad: TensorSpec
) -> Specs:
    _path_spec(emissions, transitions, labels, lengths)
    check_shape("LogLikelihood@GRAD", grad, (-1, 1), like=emissions)
    return like_first(emissions), like_first(transitions)


@numpy_op(
    "linear_chain_crf_grad",
    inputs="Emission Transition Label Length? LogLikelihood@GRAD",
    outputs="Emission@GRAD? Transition@GRAD?",
    ignored_inputs="Alpha EmissionExps TransitionExps",
    dtypes=FLOATS,
    infer=_likelihood_grad_specs,
    lod=True,
)
def _linear_chain_crf_grad(
    emissions: Ragged, transitions: Ragged, labels: Ragged, lengths: Ragged | None, grad: Ragged
) -> tuple[Array, Array]:
    """How often the model expects each emission and move, less how often the labels have it."""
    rows, spans, path = _labelled_path(emissions, labels, lengths)
    require(len(grad.data) == len(spans.lengths), "LogLikelihood@GRAD must have a row for each sequence")
    powers, moves = np.exp(rows), np.exp(transitions.data)
    (shares, _), futures = _forward_pass(powers, moves, spans), _backward_pass(powers, moves, spans)
    covered, factors, is_first = spans.rows(), grad.data[spans.numbers()], path.origins == 0

    surplus = (shares * futures)[covered]
    surplus /= surplus.sum(1, keepdims=True)
    surplus[np.arange(len(covered)), path.tags] -= 1
    surplus *= factors
    of_rows = np.zeros_like(rows)
    of_rows[covered] = surplus

    before, after = shares[covered[~is_first] - 1], (powers * futures)[covered[~is_first]]
    totals = (before @ moves[2:] * after).sum(1, keepdims=True)
    expected = moves[2:] * ((before * factors[~is_first] / totals).T @ after)
    of_moves = np.vstack([surplus[is_first].sum(0), surplus[path.is_last].sum(0), expected])
    np.subtract.at(of_moves, (path.origins[~is_first], path.tags[~is_first]), factors[~is_first, 0])
    return of_rows.reshape(emissions.data.shape), of_moves


def _viterbi_specs(emissions: TensorSpec, transitions: TensorSpec, lengths: TensorSpec, **attrs: Any) -> Specs:
    batch, _, tags = check_shape("Input", emissions, (-1, -1, -1))
    require(tags < 0 or tags > attrs["include_bos_eos_tag"], "Input has too few tags")
    check_shape("Transition", transitions, (tags, tags), like=emissions)
    check_shape("Length", lengths, (batch,))
    return TensorSpec((batch,), emissions.dtype), TensorSpec((batch, -1), INT64)


@numpy_op(
    "viterbi_decode",
    inputs="Input Transition Length",
    outputs="Scores Path",
    attrs={"include_bos_eos_tag": True},
    dtypes=FLOATS,
    infer=_viterbi_specs,
    gradient=no_gradient,
)
def _viterbi_decode(
    emissions: Array, moves: Array, lengths: Array, *, include_bos_eos_tag: bool
) -> tuple[Array, Array]:
    rows, spans = padded_spans("Input", emissions, lengths)
    ends = moves[[-1, -2]] if include_bos_eos_tag else np.zeros((2, len(moves)), moves.dtype)
    path, scores = best_paths(rows, np.vstack([ends, moves]), *spans)
    return scores, path.reshape(emissions.shape[:2])[:, : spans.lengths.max(initial=0)]
