"""The loss of an RNN transducer."""

from typing import Any

import numpy as np

from paddle_core.core.op_values import Array, TensorSpec
from paddle_core.core.registry import FLOATS, numpy_op
from paddle_core.ops.shape_rules import Specs, check_count, check_integers, check_shape, like_first, make_spec, require


def _reach(down: Array, right: Array) -> Array:
    """The log of the sum over all paths from the first cell of a grid to each, given the scores of the two moves."""
    height, width = len(right), down.shape[1]
    reach = np.full((height, width), -np.inf)
    reach[0, 0] = 0
    for distance in range(height + width - 2):
        rows = np.arange(max(0, distance - width + 1), min(distance + 1, height))
        for scores, (drop, shift) in ((down, (1, 0)), (right, (0, 1))):
            movable = rows[(rows + drop < height) & (distance - rows + shift < width)]
            source, target = (movable, distance - movable), (movable + drop, distance - movable + shift)
            reach[target] = np.logaddexp(reach[target], reach[source] + scores[source])
    return reach


def _loss_and_gradient(scores: Array, labels: Array, blank: int, fastemit_lambda: float) -> tuple[float, Array]:
    """`scores` is [steps, labels + 1, classes]. A blank moves on in time, and a label to the next label."""
    places = np.arange(len(labels))
    waits, emits = scores[:, :, blank].astype(np.float64), scores[:, places, labels].astype(np.float64)
    down, last = waits[:-1], waits[-1, -1]
    before, after = _reach(down, emits), _reach(down[::-1, ::-1], emits[::-1, ::-1])[::-1, ::-1] + last
    total = after[0, 0]
    gradient = np.zeros(scores.shape)
    gradient[:-1, :, blank] = -np.exp(before[:-1] + down + after[1:] - total)
    gradient[-1, -1, blank] = -1
    gradient[:, places, labels] -= (1 + fastemit_lambda) * np.exp(before[:, :-1] + emits + after[:, 1:] - total)
    return float(-total), gradient


def _specs(scores: TensorSpec, labels: TensorSpec, *lengths: TensorSpec, blank: int, **_: Any) -> Specs:
    batch, _steps, _places, classes = check_shape("input", scores, (-1, -1, -1, -1))
    require(blank >= 0 and not 0 <= classes <= blank, f"blank is {blank}, but there are {classes} classes")
    check_integers("label", labels)
    check_shape("label", labels, (batch, -1))
    for each in lengths:
        check_integers("the lengths", each)
        check_shape("the lengths", each, (batch,))
    return make_spec([batch], scores.dtype), like_first(scores)


@numpy_op(
    "warprnnt",
    inputs="input label input_lengths label_lengths",
    outputs="loss warprnntgrad?",
    attrs={"blank": 0, "fastemit_lambda": 0.0},
    dtypes=FLOATS,
    infer=_specs,
    gradient="warprnnt_grad",
)
def _warprnnt(scores: Array, labels: Array, steps: Array, label_counts: Array, **attrs: Any) -> tuple[Array, Array]:
    """As on Paddle's CPU, the scores are taken to be log probabilities: no softmax is applied."""
    _, most_steps, places, classes = scores.shape
    most_labels = min(places - 1, labels.shape[1])
    require(((steps > 0) & (steps <= most_steps)).all(), f"input_lengths must be from 1 to {most_steps}")
    require(
        ((label_counts >= 0) & (label_counts <= most_labels)).all(), f"label_lengths must be from 0 to {most_labels}"
    )
    losses, gradients = np.zeros(len(scores), scores.dtype), np.zeros_like(scores)
    for number, (length, count) in enumerate(zip(steps, label_counts, strict=True)):
        own, used = labels[number, :count], (number, slice(length), slice(count + 1))
        require(((own >= 0) & (own < classes)).all(), f"label must be from 0 to {classes - 1}")
        losses[number], gradients[used] = _loss_and_gradient(scores[used], own, **attrs)
    return losses, gradients


def _grad_spec(gradients: TensorSpec, grad: TensorSpec) -> TensorSpec:
    check_count("loss@GRAD", grad, check_shape("warprnntgrad", gradients, (-1, -1, -1, -1), like=grad)[0])
    return like_first(gradients)


@numpy_op(
    "warprnnt_grad",
    inputs="warprnntgrad loss@GRAD",
    outputs="input@GRAD?",
    ignored_inputs="input input_lengths",
    dtypes=FLOATS,
    infer=_grad_spec,
)
def _warprnnt_grad(gradients: Array, grad: Array) -> Array:
    return np.asarray(gradients * grad.reshape(len(gradients), 1, 1, 1))
