"""From scores to sequences of tags: conditional random fields, CTC and beams."""

from typing import Any

import numpy as np

from paddle_core.core.op_values import Array, Ragged, TensorSpec
from paddle_core.core.registry import FLOATS, no_gradient, numpy_op
from paddle_core.ops.offsets import offsets_of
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
    for step in range(spans.lengths.max(initial=0)):
        active = spans.lengths > step
        rows = spans.starts[active] + step
        weights = powers[rows] * (shares[rows - 1] @ moves[2:] if step else moves[0])
        shares[rows] = weights / weights.sum(1, keepdims=True)
        totals[active] += np.log(weights.sum(1))
    filled = spans.lengths > 0
    totals[filled] += np.log(shares[(spans.starts + spans.lengths - 1)[filled]] @ moves[1])
    return shares, totals


@numpy_op(
    "linear_chain_crf",
    inputs="Emission Transition Label Length?",
    outputs="LogLikelihood Alpha? EmissionExps? TransitionExps?",
    dtypes=FLOATS,
    infer=_likelihood_specs,
    lod=True,
)
def _linear_chain_crf(
    emissions: Ragged, transitions: Ragged, labels: Ragged, lengths: Ragged | None
) -> tuple[Any, ...]:
    """Despite its name, LogLikelihood is the negative one: a loss."""
    rows, spans = either_spans("Emission", emissions, lengths)
    rows, moves, covered, steps = rows - rows.max(1, keepdims=True), transitions.data, spans.rows(), spans.steps()
    tags = labels.data.ravel()[covered]
    require(((tags >= 0) & (tags < rows.shape[1])).all(), f"Label must be from 0 to {rows.shape[1] - 1}")
    powers, move_powers = np.exp(rows), np.exp(moves)
    shares, totals = _forward_pass(powers, move_powers, spans)
    scores = rows[covered, tags] + moves[np.where(steps > 0, np.roll(tags, 1) + 2, 0), tags]
    scores += np.where(steps == spans.lengths.repeat(spans.lengths) - 1, moves[1, tags], 0)
    losses = (totals - np.bincount(spans.numbers(), scores, len(totals))).astype(rows.dtype)
    shape = emissions.data.shape
    return Ragged(losses[:, None], []), shares.reshape(shape), powers.reshape(shape), Ragged(move_powers, [])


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


def _aligned_specs(x: TensorSpec, lengths: TensorSpec | None, **_: Any) -> Specs:
    if lengths is None:
        check_shape("Input", x, (-1, 1))
        return TensorSpec((-1, 1), x.dtype), None
    return TensorSpec(check_shape("Input", x, (-1, -1)), x.dtype), TensorSpec((x.shape[0], 1), x.dtype)


@numpy_op(
    "ctc_align",
    inputs="Input InputLength?",
    outputs="Output OutputLength?",
    attrs={"blank": 0, "merge_repeated": True, "padding_value": 0},
    dtypes="int32 int64",
    infer=_aligned_specs,
    lod=True,
    gradient=no_gradient,
)
def _ctc_align(x: Ragged, lengths: Ragged | None, **attrs: Any) -> tuple[Any, Array | None]:
    rows, spans = either_spans("Input", x, lengths)
    tokens = rows.ravel()[spans.rows()]
    kept = tokens != attrs["blank"]
    if attrs["merge_repeated"]:
        kept &= (tokens != np.roll(tokens, 1)) | (spans.steps() == 0)
    counts = np.bincount(spans.numbers()[kept], minlength=len(spans.lengths))
    if lengths is None:
        return Ragged(tokens[kept, None], [offsets_of(counts)]), None
    padded = Spans(spans.starts, counts).pad(tokens[kept], x.data.shape[1], np.array(attrs["padding_value"]))
    return padded, counts.astype(tokens.dtype)[:, None]


def _tree_spec(ids: TensorSpec, parents: TensorSpec) -> TensorSpec:
    return TensorSpec(check_shape("Parents", parents, check_shape("Ids", ids, (-1, -1, -1)), like=ids), ids.dtype)


@numpy_op("gather_tree", inputs="Ids Parents", dtypes="int32 int64", infer=_tree_spec, gradient=no_gradient)
def _gather_tree(ids: Array, parents: Array) -> Array:
    """Follows each final beam back through its parents. Both are [steps, batch, beams]."""
    result = np.empty_like(ids)
    if not ids.size:
        return result
    sequences, beams = np.indices(ids.shape[1:])
    for step in reversed(range(len(ids))):
        require(((beams >= 0) & (beams < ids.shape[2])).all(), f"Parents must be from 0 to {ids.shape[2] - 1}")
        result[step], beams = ids[step, sequences, beams], parents[step, sequences, beams]
    return result
