"""Beam search: one step of it, and following the steps back to whole sentences.

A step's candidates have a LoD of two levels. The first groups the prefixes by source sentence, and the second groups
the candidates by prefix. Each candidate is a prefix of the next step.
"""

from itertools import pairwise
from typing import Any

import numpy as np

from paddle_core.core.op_attrs import required
from paddle_core.core.op_values import Array, Ragged, TensorSpec
from paddle_core.core.registry import no_gradient, numpy_op
from paddle_core.ops.offsets import offsets_of
from paddle_core.ops.shape_rules import (
    INT32,
    INT64,
    Specs,
    check_count,
    check_integers,
    check_rank,
    check_shape,
    common_dtype,
    make_spec,
    numel,
    require,
)


def _step_specs(
    last_ids: TensorSpec, last_scores: TensorSpec, ids: TensorSpec | None, scores: TensorSpec, beam_size: int, **_: Any
) -> Specs:
    require(beam_size > 0, "beam_size must be positive")
    check_rank("scores", scores, 1)
    for name, spec in (("pre_ids", last_ids), ("pre_scores", last_scores)):
        check_count(name, spec, scores.shape[0])
    check_integers("pre_ids", last_ids)
    check_integers("ids", ids)
    check_count("ids", ids, numel(scores.shape))
    require(scores.dtype.kind == "f", "scores must be floats")
    return make_spec([-1, 1], INT64), make_spec([-1, 1], common_dtype(scores, last_scores)), make_spec([-1], INT32)


def _row_offsets(lod: list[list[int]], level: int) -> Array:
    require(0 <= level < len(lod), f"scores must have a LoD with level {level}")
    offsets = np.array(lod[level])
    for inner in lod[level + 1 :]:
        offsets = np.take(inner, offsets)
    return offsets


def _best(totals: Array, is_open: Array, count: int) -> tuple[Array, Array]:
    """The rows and columns of the largest open totals, by row and then from the largest. A later row wins a tie."""
    totals = np.where(np.isnan(totals), -np.inf, totals)
    if count < np.count_nonzero(is_open):
        is_open = is_open & (totals >= np.partition(totals[is_open], -count)[-count])
    rows, columns = np.nonzero(is_open)
    kept = np.lexsort((-rows, -totals[rows, columns]))[:count]
    kept = kept[np.argsort(rows[kept], kind="stable")]
    return rows[kept], columns[kept]


@numpy_op(
    "beam_search",
    inputs="pre_ids pre_scores ids? scores",
    outputs="selected_ids selected_scores parent_idx?",
    attrs={**dict.fromkeys(("level", "beam_size", "end_id"), required("int")), "is_accumulated": True},
    dtypes="int32 int64",
    infer=_step_specs,
    lod=True,
    gradient=no_gradient,
)
def _beam_search(
    last_ids: Ragged,
    last_scores: Ragged,
    ids: Ragged | None,
    scores: Ragged,
    level: int,
    beam_size: int,
    end_id: int,
    is_accumulated: bool,
) -> tuple[Ragged, Ragged, Array]:
    sources, shape = _row_offsets(scores.lod, level), (len(scores.data), numel(scores.data.shape[1:]))
    so_far, has_ended = last_scores.data.reshape(shape[0], 1), last_ids.data.reshape(shape[0], 1) == end_id
    totals = scores.data.reshape(shape) if is_accumulated else so_far + np.log(scores.data.reshape(shape))
    # A prefix that has ended has one candidate: to end again, with the score that it has.
    totals, is_open = np.where(has_ended, so_far, totals), ~has_ended | (np.arange(shape[1]) == 0)
    chosen = [np.zeros((2, 0), INT64)]
    for first, end in pairwise(sources):
        rows, columns = _best(totals[first:end], is_open[first:end], beam_size)
        if not has_ended[first + rows].all():  # else the source is done, and gets no more candidates
            chosen.append(np.stack([first + rows, columns]))
    parents, columns = np.hstack(chosen)
    tokens = columns if ids is None else ids.data.reshape(shape)[parents, columns]
    lod = [sources.tolist(), offsets_of(np.bincount(parents, minlength=shape[0]))]
    return (
        Ragged(np.where(has_ended[parents], end_id, tokens[:, None].astype(INT64)), lod),
        Ragged(totals[parents, columns][:, None], lod),
        parents.astype(INT32),
    )


def _sentence_specs(ids: TensorSpec | None, scores: TensorSpec | None, **_: Any) -> Specs:
    return make_spec([-1], INT64), scores and make_spec([-1], scores.dtype)


def _check_steps(ids: Any, scores: Any) -> None:
    are_arrays = isinstance(ids, list) and isinstance(scores, list)
    require(are_arrays and len(ids) == len(scores) > 0, "Ids and Scores must be tensor arrays with the same steps")
    for number, (tokens, totals) in enumerate(zip(ids, scores, strict=True)):
        require(tokens is not None and totals is not None, f"step {number} was never written")
        valid = len(tokens.lod) == 2 and len(tokens.lod[0]) == len(ids[0].lod[0]) and tokens.data.dtype.kind == "i"
        require(valid, f"step {number} of Ids must hold integers, with a LoD of two levels that covers every source")
        require(
            tokens.data.size == totals.data.size == len(tokens.data),
            f"step {number} must have an id and a score in each row",
        )


def _trace_back(ids: list[Ragged], scores: list[Ragged], source: int, end_id: int) -> list[list[tuple[int, float]]]:
    """The ids and scores of each sentence of one source, last first."""
    sentences: list[list[tuple[int, float]]] = []
    candidates = np.zeros(0, INT64)
    for tokens, totals in zip(reversed(ids), reversed(scores), strict=True):
        prefixes, offsets = tokens.lod
        if not sentences:  # until the last step at which the source had candidates
            candidates = np.arange(offsets[prefixes[source]], offsets[prefixes[source + 1]])
            sentences = [[] for _ in candidates]
        for sentence, token, total in zip(
            sentences, tokens.data.ravel()[candidates], totals.data.ravel()[candidates], strict=True
        ):
            if token != end_id or not sentence:  # an ended sentence repeats its end
                sentence.append((token, total))
        candidates = np.searchsorted(offsets, candidates, "right") - 1
    return sorted(sentences, key=lambda sentence: -sentence[0][1])


@numpy_op(
    "beam_search_decode",
    inputs="Ids Scores",
    outputs="SentenceIds SentenceScores",
    attrs={"end_id": required("int")},
    harmless="beam_size",
    raw=True,
    infer=_sentence_specs,
    lod=True,
    gradient=no_gradient,
)
def _beam_search_decode(ids: list[Ragged], scores: list[Ragged], end_id: int) -> tuple[Ragged, Ragged]:
    _check_steps(ids, scores)
    by_source = [_trace_back(ids, scores, source, end_id) for source in range(len(ids[0].lod[0]) - 1)]
    sentences = [sentence for own in by_source for sentence in own]
    lod = [offsets_of([len(each) for each in groups]) for groups in (by_source, sentences)]
    words = [word for sentence in sentences for word in reversed(sentence)]
    return (
        Ragged(np.array([token for token, _ in words], INT64), lod),
        Ragged(np.array([total for _, total in words], scores[0].data.dtype), lod),
    )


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
