"""Ops that score predictions against labels."""

from typing import Any

import numpy as np

from paddle_core.core.op_attrs import choice, ints, required
from paddle_core.core.op_values import Array, Ragged, TensorSpec
from paddle_core.core.registry import no_gradient, numpy_op
from paddle_core.ops.sequence.spans import Spans, either_spans
from paddle_core.ops.shape_rules import FLOAT32, INT64, Specs, check_integers, check_shape, require

# Each scheme's tags in the order of their numbers: Begin, Inside, End and Single.
_SCHEMES = {"IOB": "BI", "IOE": "IE", "IOBES": "BIES", "plain": "I"}


def _distance_specs(*specs: TensorSpec | None, **_: Any) -> Specs:
    for spec in specs:
        check_integers("each input", spec)
    return TensorSpec((-1, 1), FLOAT32), TensorSpec((1,), INT64)


def _tokens(name: str, x: Ragged, lengths: Ragged | None) -> tuple[Array, Spans]:
    rows, spans = either_spans(name, x, lengths)
    require(rows.size == len(rows), f"{name} must have one token for each step")
    return rows.ravel(), spans


def _levenshtein(first: Array, second: Array) -> int:
    ramp = np.arange(len(second) + 1)
    costs = ramp
    for token in first:
        costs = np.append(costs[0] + 1, np.minimum(costs[1:] + 1, costs[:-1] + (second != token)))
        costs = np.minimum.accumulate(costs - ramp) + ramp  # insertions
    return int(costs[-1])


@numpy_op(
    "edit_distance",
    inputs="Hyps Refs HypsLength? RefsLength?",
    outputs="Out SequenceNum?",
    attrs={"normalized": False},
    infer=_distance_specs,
    lod=True,
    gradient=no_gradient,
)
def _edit_distance(guesses: Ragged, truths: Ragged, *lengths: Ragged | None, normalized: bool) -> tuple[Ragged, Ragged]:
    guessed, true = (
        [tokens[own] for own in spans.slices()]
        for tokens, spans in (_tokens("Hyps", guesses, lengths[0]), _tokens("Refs", truths, lengths[1]))
    )
    require(len(guessed) == len(true), "Hyps and Refs must have the same number of sequences")
    require(not normalized or all(map(len, true)), "a distance cannot be normalised by an empty sequence of Refs")
    distances = [_levenshtein(a, b) / (len(b) if normalized else 1) for a, b in zip(guessed, true, strict=True)]
    return Ragged(np.array(distances, FLOAT32).reshape(-1, 1), []), Ragged(np.array([len(true)], INT64), [])


def _chunks(labels: Array, is_first: Array, **attrs: Any) -> set[tuple[int, int, int]]:
    """Each chunk's first step, last step and type."""
    scheme, outside = _SCHEMES[attrs["chunk_scheme"]], attrs["num_chunk_types"]
    types, tags = np.divmod(labels, len(scheme))
    require(((labels >= 0) & (labels <= outside * len(scheme))).all(), "a label is not one of the scheme's")
    opens, closes = (np.array([letter in letters for letter in scheme])[tags] for letters in ("BS", "ES"))
    starts = np.flatnonzero(is_first | opens | np.roll(closes, 1) | (types != np.roll(types, 1)))
    chunks = zip(starts.tolist(), [*starts[1:].tolist(), len(labels)], types[starts].tolist(), strict=False)
    return {chunk for chunk in chunks if chunk[2] != outside and chunk[2] not in attrs["excluded_chunk_types"]}


def _chunk_specs(guesses: TensorSpec, truths: TensorSpec, _lengths: Any, **_: Any) -> Specs:
    check_integers("Inference", guesses)
    check_shape("Label", truths, guesses.shape, like=guesses)
    return (TensorSpec((1,), FLOAT32),) * 3 + (TensorSpec((1,), INT64),) * 3


@numpy_op(
    "chunk_eval",
    inputs="Inference Label SeqLength?",
    outputs="Precision Recall F1-Score NumInferChunks? NumLabelChunks? NumCorrectChunks?",
    attrs={"num_chunk_types": required("int"), "chunk_scheme": choice(*_SCHEMES), "excluded_chunk_types": ints()},
    infer=_chunk_specs,
    lod=True,
    gradient=no_gradient,
)
def _chunk_eval(guesses: Ragged, truths: Ragged, lengths: Ragged | None, **attrs: Any) -> tuple[Array, ...]:
    labels, spans = _tokens("Label", truths, lengths)
    guessed, true = (
        _chunks(tags[spans.rows()], spans.steps() == 0, **attrs) for tags in (guesses.data.ravel(), labels)
    )
    counts = len(guessed), len(true), len(guessed & true)
    ratios = [counts[2] / total if total else 0 for total in (counts[0], counts[1], (counts[0] + counts[1]) / 2)]
    return *(np.array([ratio], FLOAT32) for ratio in ratios), *(np.array([count], INT64) for count in counts)
