"""Losses of scores for classes, in NumPy."""

from typing import Any

import numpy as np

from paddle_core.core.op_attrs import choice
from paddle_core.core.op_values import Array, TensorSpec
from paddle_core.core.registry import FLOATS, numpy_op
from paddle_core.ops.elementary import sigmoid
from paddle_core.ops.numpy_definitions import grad_of, math_op
from paddle_core.ops.shape_rules import Specs, check_count, check_rank, check_shape, like_first, numel
from paddle_core.ops.training.labels import check_labels, counted_labels


def _finite_log(x: Array) -> Array:
    return np.where(x == 0, -1e20, np.log(x))


# Cross-entropy of probabilities


def _cross_entropy_spec(x: TensorSpec, label: TensorSpec, soft_label: bool = False, **attrs: Any) -> TensorSpec:
    check_rank("X", x, 1)
    squeezed = not soft_label and len(label.shape) < len(x.shape)
    shape = x.shape[:-1] if squeezed else (*x.shape[:-1], 1)
    check_shape("Label", label, x.shape if soft_label else shape)
    return TensorSpec(shape, x.dtype)


def _matched(x: Array, label: Array, ignore_index: int) -> tuple[Array, Array]:
    """Each label's probability, and whether it counts."""
    classes, counted = counted_labels(label.reshape(*x.shape[:-1], 1), x.shape[-1], ignore_index)
    return np.take_along_axis(x, classes, -1), counted


def _scattered(slope: Array, label: Array, shape: tuple[int, ...], ignore_index: int) -> Array:
    """Zeros, with `slope` at each label that counts."""
    classes, counted = counted_labels(label.reshape(*shape[:-1], 1), shape[-1], ignore_index)
    result = np.zeros(shape, slope.dtype)
    np.put_along_axis(result, classes, np.where(counted, slope, 0), -1)
    return result


@math_op(
    "cross_entropy",
    _cross_entropy_spec,
    inputs="X Label",
    outputs="Y",
    attrs={"soft_label": False, "ignore_index": -100},
)
def _cross_entropy(x: Array, label: Array, soft_label: bool, ignore_index: int) -> Any:
    if soft_label:
        return -(label * _finite_log(x)).sum(-1, keepdims=True)
    matched, counted = _matched(x, label, ignore_index)
    return np.where(counted, -_finite_log(matched), 0).reshape(label.shape)


@grad_of("cross_entropy", of="X")
def _cross_entropy_grad(x: Array, label: Array, gradient: Array, soft_label: bool, ignore_index: int) -> Any:
    if soft_label:
        return -label * gradient / x
    matched, _ = _matched(x, label, ignore_index)
    return _scattered(-gradient.reshape(matched.shape) / matched, label, x.shape, ignore_index)


def _cross_entropy2_spec(x: TensorSpec, label: TensorSpec, ignore_index: int) -> Any:
    loss = _cross_entropy_spec(x, label)
    return loss, TensorSpec((*x.shape, 0), x.dtype), TensorSpec((*x.shape[:-1], 1), x.dtype)


def _cross_entropy2_grad_spec(
    matched: TensorSpec, label: TensorSpec, x_shape: TensorSpec, gradient: TensorSpec, ignore_index: int
) -> TensorSpec:
    x = TensorSpec(x_shape.shape[:-1], matched.dtype)
    check_shape("Y@GRAD", gradient, _cross_entropy_spec(x, label).shape)
    check_shape("MatchX", matched, (*x.shape[:-1], 1))
    return x


_IGNORE = {"ignore_index": -100}


@numpy_op(
    "cross_entropy2",
    infer=_cross_entropy2_spec,
    inputs="X Label",
    outputs="Y XShape MatchX",
    attrs=_IGNORE,
    dtypes=FLOATS,
    gradient="cross_entropy_grad2",
)
def _cross_entropy2(x: Array, label: Array, ignore_index: int) -> Any:
    matched, counted = _matched(x, label, ignore_index)
    loss = np.where(counted, -_finite_log(matched), 0).reshape(label.shape)
    return loss.astype(x.dtype), np.empty((*x.shape, 0), x.dtype), matched * counted


@numpy_op(
    "cross_entropy_grad2",
    infer=_cross_entropy2_grad_spec,
    inputs="MatchX Label XShape Y@GRAD",
    outputs="X@GRAD?",
    attrs=_IGNORE,
    dtypes=FLOATS,
)
def _cross_entropy2_grad(matched: Array, label: Array, x_shape: Array, gradient: Array, ignore_index: int) -> Any:
    slope = (-gradient.reshape(matched.shape) / matched).astype(matched.dtype)
    return _scattered(slope, label, x_shape.shape[:-1], ignore_index)


# Negative log-likelihood


def _nll_specs(x: TensorSpec, label: TensorSpec, weight: TensorSpec | None, reduction: str, **attrs: Any) -> Specs:
    check_rank("X", x, 2)
    check_shape("Label", label, (x.shape[0], *x.shape[2:]))
    if weight is not None:
        check_shape("Weight", weight, x.shape[1:2])
    return TensorSpec(label.shape if reduction == "none" else (), x.dtype), TensorSpec((), x.dtype)


def _nll_weights(x: Array, label: Array, weight: Array | None, ignore_index: int) -> tuple[Array, Array]:
    classes, counted = counted_labels(label, x.shape[1], ignore_index)
    return classes[:, None], np.where(counted, 1 if weight is None else weight[classes], 0)


@math_op(
    "nll_loss",
    _nll_specs,
    inputs="X Label Weight?",
    outputs="Out Total_weight",
    attrs={"ignore_index": -100, "reduction": choice("mean", "sum", "none")},
)
def _nll(x: Array, label: Array, weight: Array | None, ignore_index: int, reduction: str) -> Any:
    classes, weights = _nll_weights(x, label, weight, ignore_index)
    losses = np.where(weights != 0, -np.take_along_axis(x, classes, 1)[:, 0] * weights, 0)
    if reduction == "none":
        return losses, 0
    return losses.sum() / ((weights.sum() or 1) if reduction == "mean" else 1), weights.sum()


@grad_of("nll_loss", of="X")
def _nll_grad(x: Array, label: Array, weight: Array | None, gradient: Array, ignore_index: int, reduction: str) -> Any:
    classes, weights = _nll_weights(x, label, weight, ignore_index)
    slope = -gradient * weights / ((weights.sum() or 1) if reduction == "mean" else 1)
    result = np.zeros_like(x)
    np.put_along_axis(result, classes, slope[:, None], 1)
    return result


# bpr_loss: Bayesian personalised ranking, the mean logistic loss of the true class against each other.


def _row_loss_spec(x: TensorSpec, label: TensorSpec, **attrs: Any) -> TensorSpec:
    check_rank("the scores", x, 2)
    check_count("Label", label, numel(x.shape[:-1]))
    return TensorSpec((*x.shape[:-1], 1), x.dtype)


def _is_true_class(x: Array, label: Array) -> Array:
    check_labels(label, x.shape[-1])
    return np.asarray(label.reshape(*x.shape[:-1], 1) == np.arange(x.shape[-1]))


def _leads(x: Array, is_true: Array) -> Array:
    """By how much each other class is ahead of the true one."""
    return np.where(is_true, -np.inf, x - x[is_true].reshape(*x.shape[:-1], 1))


@math_op("bpr_loss", _row_loss_spec, inputs="X Label", outputs="Y")
def _bpr(x: Array, label: Array) -> Any:
    return np.logaddexp(0, _leads(x, _is_true_class(x, label))).sum(-1, keepdims=True) / (x.shape[-1] - 1)


@grad_of("bpr_loss", of="X")
def _bpr_grad(x: Array, label: Array, gradient: Array) -> Any:
    is_true = _is_true_class(x, label)
    slopes = sigmoid(_leads(x, is_true)) * gradient / (x.shape[-1] - 1)
    return slopes - is_true * slopes.sum(-1, keepdims=True)


# margin_cross_entropy: ArcFace and its relatives. The logits are cosines, and the true class's angle gets a margin.


def _margin_specs(cosines: TensorSpec, label: TensorSpec, **attrs: Any) -> Specs:
    return like_first(cosines), _row_loss_spec(cosines, label)


def _with_margin(cosines: Array, is_true: Array, attrs: dict[str, Any]) -> tuple[Array, Array]:
    """The logarithms of the softmax, and the derivative of each logit by its cosine."""
    logits, slopes = cosines.copy(), np.ones_like(cosines)
    if (attrs["margin1"], attrs["margin2"]) != (1, 0):
        angles = np.arccos(cosines[is_true])
        widened = attrs["margin1"] * angles + attrs["margin2"]
        logits[is_true], slopes[is_true] = np.cos(widened), attrs["margin1"] * np.sin(widened) / np.sin(angles)
    logits[is_true] -= attrs["margin3"]
    logits *= attrs["scale"]
    logits -= logits.max(-1, keepdims=True)
    return logits - np.log(np.exp(logits).sum(-1, keepdims=True)), slopes * attrs["scale"]


@math_op(
    "margin_cross_entropy",
    _margin_specs,
    inputs="Logits Label",
    outputs="Softmax Loss",
    attrs={"margin1": 1.0, "margin2": 0.5, "margin3": 0.0, "scale": 64.0},
    only={"nranks": 1},
    harmless="return_softmax ring_id",
)
def _margin_cross_entropy(cosines: Array, label: Array, **attrs: Any) -> Any:
    is_true = _is_true_class(cosines, label)
    logs, _ = _with_margin(cosines, is_true, attrs)
    return np.exp(logs), -logs[is_true].reshape(*cosines.shape[:-1], 1)


@grad_of("margin_cross_entropy", of="Logits", through="Loss")
def _margin_cross_entropy_grad(cosines: Array, label: Array, gradient: Array, **attrs: Any) -> Any:
    is_true = _is_true_class(cosines, label)
    logs, slopes = _with_margin(cosines, is_true, attrs)
    return (np.exp(logs) - is_true) * slopes * gradient


def _label_smooth_spec(x: TensorSpec, prior: TensorSpec | None, epsilon: float) -> TensorSpec:
    check_rank("X", x, 1)
    if prior is not None:
        check_shape("PriorDist", prior, (1,) * (len(prior.shape) - 1) + x.shape[-1:])
    return like_first(x)


@math_op("label_smooth", _label_smooth_spec, inputs="X PriorDist?", attrs={"epsilon": 0.0})
def _label_smooth(x: Array, prior: Array | None, epsilon: float) -> Any:
    return (1 - epsilon) * x + epsilon * (1 / max(x.shape[-1], 1) if prior is None else prior.ravel())


@math_op("label_smooth_grad", like_first, inputs="Out@GRAD", outputs="X@GRAD?", attrs={"epsilon": 0.0}, gradient=None)
def _label_smooth_grad(gradient: Array, epsilon: float) -> Any:
    return (1 - epsilon) * gradient
