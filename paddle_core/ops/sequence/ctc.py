"""Connectionist temporal classification: its loss, and collapsing a path to its labels."""

from typing import Any

import numpy as np

from paddle_core.core.op_values import Array, Ragged, TensorSpec
from paddle_core.core.registry import FLOATS, no_gradient, numpy_op
from paddle_core.ops.offsets import offsets_of
from paddle_core.ops.segments import sum_segments
from paddle_core.ops.sequence.spans import Spans, either_spans, lod_spans, padded_spans
from paddle_core.ops.shape_rules import (
    Shape,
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


def _reach(scores: Array, states: Array) -> Array:
    """[steps, states]: the log of the sum over the paths that arrive at each state, before its own score.

    `states` are the labels with a blank around each. A path stays, moves on by one, or skips a blank between two
    different labels.
    """
    skip = np.where(states[2:] != states[:-2], 0, -np.inf)
    reach = np.full(scores.shape, -np.inf)
    reach[0, :2] = 0
    for step in range(1, len(scores)):
        previous, current = reach[step - 1] + scores[step - 1], reach[step]
        current[0], current[1:] = previous[0], np.logaddexp(previous[1:], previous[:-1])
        current[2:] = np.logaddexp(current[2:], previous[:-2] + skip)
    return reach


def _loss_and_gradient(logits: Array, labels: Array, blank: int) -> tuple[float, Array]:
    """As in Paddle, a sequence that is too short to spell its labels adds nothing to either."""
    if len(logits) < max(len(labels) + int((labels[1:] == labels[:-1]).sum()), 1):
        return 0.0, np.zeros(logits.shape)
    shifted = logits.astype(np.float64) - logits.max(1, keepdims=True)
    log_chances = shifted - np.log(np.exp(shifted).sum(1, keepdims=True))
    states = np.full(2 * len(labels) + 1, blank)
    states[1::2] = labels
    scores = log_chances[:, states]
    through = _reach(scores, states) + scores + _reach(scores[::-1, ::-1], states[::-1])[::-1, ::-1]
    total = np.logaddexp.reduce(through[0])
    visits = sum_segments(np.exp(through - total).T, states, logits.shape[1]).T
    return float(-total), np.exp(log_chances) - visits


def _loss_specs(
    logits: TensorSpec, labels: TensorSpec, steps: TensorSpec | None, label_counts: TensorSpec | None, blank: int
) -> Specs:
    require((steps is None) == (label_counts is None), "LogitsLength and LabelLength must be given together")
    check_integers("Label", labels)
    if steps is None:
        check_rank("Logits", logits, 2)
        shape: Shape = (-1, -1, numel(logits.shape[1:]))
    else:
        shape = check_shape("Logits", logits, (-1, -1, -1))
    require(blank >= 0 and not 0 <= shape[2] <= blank, f"blank is {blank}, but there are {shape[2]} classes")
    return make_spec([shape[1], 1], logits.dtype), make_spec(shape, logits.dtype)


def _step_rows(logits: Ragged, steps: Ragged | None) -> tuple[Array, Spans]:
    """Padded logits are [steps, batch, classes]."""
    if steps is not None:
        return padded_spans("Logits", logits.data.swapaxes(0, 1), steps.data)
    return logits.data.reshape(len(logits.data), numel(logits.data.shape[1:])), lod_spans("Logits", logits)


@numpy_op(
    "warpctc",
    inputs="Logits Label LogitsLength? LabelLength?",
    outputs="Loss WarpCTCGrad?",
    attrs={"blank": 0},
    harmless="norm_by_times",  # it scales only the gradient
    dtypes=FLOATS,
    infer=_loss_specs,
    lod=True,
    gradient="warpctc_grad",
)
def _warpctc(
    logits: Ragged, labels: Ragged, steps: Ragged | None, label_counts: Ragged | None, blank: int
) -> tuple[Array, Array]:
    (rows, spans), (tokens, label_spans) = _step_rows(logits, steps), either_spans("Label", labels, label_counts)
    batch, classes = len(spans.lengths), rows.shape[1]
    require(
        len(label_spans.lengths) == batch and tokens.size == len(tokens),
        "Label must hold a sequence of classes for each of Logits",
    )
    used = tokens[label_spans.rows()]
    require(((used >= 0) & (used < classes)).all(), f"Label must be from 0 to {classes - 1}")
    longest = spans.lengths.max(initial=0) if steps is None else len(logits.data)
    losses, gradients = np.zeros((batch, 1), rows.dtype), np.zeros((longest, batch, classes), rows.dtype)
    for number, (own_rows, own_labels) in enumerate(zip(spans.slices(), label_spans.slices(), strict=True)):
        losses[number], gradient = _loss_and_gradient(rows[own_rows], tokens[own_labels].ravel(), blank)
        gradients[: len(gradient), number] = gradient
    return losses, gradients


def _loss_grad_spec(
    logits: TensorSpec, steps: TensorSpec | None, gradients: TensorSpec, grad: TensorSpec, **_: Any
) -> TensorSpec:
    check_rank("Logits", logits, 2)
    check_count("Loss@GRAD", grad, check_shape("WarpCTCGrad", gradients, (-1, -1, -1), like=logits)[1])
    return make_spec(logits.shape, common_dtype(logits, grad))


@numpy_op(
    "warpctc_grad",
    inputs="Logits LogitsLength? WarpCTCGrad Loss@GRAD",
    outputs="Logits@GRAD?",
    attrs={"norm_by_times": False},
    no_need_buffer="Logits",
    dtypes=FLOATS,
    infer=_loss_grad_spec,
    lod=True,
)
def _warpctc_grad(logits: Ragged, steps: Ragged | None, gradients: Ragged, grad: Ragged, norm_by_times: bool) -> Array:
    (_, spans), factors = _step_rows(logits, steps), grad.data.ravel()
    if norm_by_times:
        factors = (factors / spans.lengths.clip(1)).astype(factors.dtype)
    scaled: Array = gradients.data * factors[:, None]
    return scaled[spans.steps(), spans.numbers()].reshape(logits.data.shape) if steps is None else scaled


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
