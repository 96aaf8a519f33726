"""Losses between tensors of one shape, in NumPy."""

from typing import Any

import numpy as np

from paddle_core.core.op_attrs import choice, required
from paddle_core.core.op_values import Array, TensorSpec
from paddle_core.ops.elementary import logistic_loss, sigmoid
from paddle_core.ops.numpy_definitions import grad_of, math_op
from paddle_core.ops.shape_rules import Specs, check_shape, like_first, require


def _all_one_shape(first: TensorSpec, *others: TensorSpec | None, **attrs: Any) -> TensorSpec:
    for other in others:
        if other is not None:
            check_shape("an input", other, first.shape)
            require(other.dtype.kind != "c", "its inputs must be real numbers")
    return like_first(first)


def _two_of_one_shape(*specs: TensorSpec, **attrs: Any) -> Specs:
    return (_all_one_shape(*specs),) * 2


def _counted_share(values: Array, label: Array, normalize: bool, ignore_index: int) -> Any:
    counted = np.trunc(label) != ignore_index
    return np.where(counted, values, 0) / (max(int(counted.sum()), 1) if normalize else 1)


@math_op(
    "sigmoid_cross_entropy_with_logits",
    _all_one_shape,
    inputs="X Label pos_weight?",
    attrs={"normalize": False, "ignore_index": -100},
)
def _sigmoid_cross_entropy(x: Array, label: Array, pos_weight: Array | None, **attrs: Any) -> Any:
    """The pos_weight slot holds `1 + (weight - 1) * label`."""
    extra = 0 if pos_weight is None else (pos_weight - 1) * np.logaddexp(0, -x)
    return _counted_share(logistic_loss(x, label) + extra, label, **attrs)


@grad_of("sigmoid_cross_entropy_with_logits", of="X")
def _sigmoid_cross_entropy_grad(x: Array, label: Array, pos_weight: Array | None, gradient: Array, **attrs: Any) -> Any:
    extra = 0 if pos_weight is None else (1 - pos_weight) * sigmoid(-x)
    return _counted_share((sigmoid(x) - label + extra) * gradient, label, **attrs)


@math_op("bce_loss", _all_one_shape, inputs="X Label")
def _bce(x: Array, label: Array) -> Any:
    require(not ((x < 0) | (x > 1)).any(), "X must hold probabilities, from 0 to 1")
    return (label - 1) * np.maximum(np.log1p(-x), -100) - label * np.maximum(np.log(x), -100)


@grad_of("bce_loss", of="X")
def _bce_grad(x: Array, label: Array, gradient: Array) -> Any:
    return gradient * (x - label) / np.maximum((1 - x) * x, 1e-12)


@math_op("log_loss", _all_one_shape, inputs="Predicted Labels", outputs="Loss", attrs={"epsilon": required("float")})
def _log_loss(x: Array, label: Array, epsilon: float) -> Any:
    return -label * np.log(x + epsilon) - (1 - label) * np.log(1 - x + epsilon)


@grad_of("log_loss", of="Predicted")
def _log_loss_grad(x: Array, label: Array, gradient: Array, epsilon: float) -> Any:
    return gradient * ((1 - label) / (1 - x + epsilon) - label / (x + epsilon))


_DELTA = {"delta": required("float")}


@math_op("huber_loss", _two_of_one_shape, inputs="X Y", outputs="Out Residual", attrs=_DELTA)
def _huber(x: Array, y: Array, delta: float) -> Any:
    distance = abs(y - x)
    return np.where(distance <= delta, distance * distance / 2, delta * (distance - delta / 2)), y - x


@math_op(
    "huber_loss_grad",
    _two_of_one_shape,
    inputs="Residual Out@GRAD",
    outputs="X@GRAD? Y@GRAD?",
    attrs=_DELTA,
    gradient=None,
)
def _huber_grad(residual: Array, gradient: Array, delta: float) -> Any:
    slope = gradient * np.clip(residual, -delta, delta)
    return -slope, slope


# In these two, labels are 0 or 1, and the margin is positive where the prediction is right.


@math_op("hinge_loss", _all_one_shape, inputs="Logits Labels", outputs="Loss")
def _hinge(x: Array, label: Array) -> Any:
    return np.maximum(1 - x * (2 * label - 1), 0)


@grad_of("hinge_loss", of="Logits")
def _hinge_grad(x: Array, label: Array, gradient: Array) -> Any:
    return np.where(x * (2 * label - 1) < 1, gradient * (1 - 2 * label), 0)


@math_op("modified_huber_loss", _two_of_one_shape, inputs="X Y", outputs="Out IntermediateVal")
def _modified_huber(x: Array, label: Array) -> Any:
    margin = x * (2 * label - 1)
    return np.where(margin < -1, -4 * margin, np.maximum(1 - margin, 0) ** 2), margin


@math_op(
    "modified_huber_loss_grad", _all_one_shape, inputs="IntermediateVal Y Out@GRAD", outputs="X@GRAD?", gradient=None
)
def _modified_huber_grad(margin: Array, label: Array, gradient: Array) -> Any:
    return 2 * (margin.clip(-1, 1) - 1) * (2 * label - 1) * gradient


@math_op("rank_loss", _all_one_shape, inputs="Left Right Label")
def _rank(left: Array, right: Array, label: Array) -> Any:
    """RankNet's loss. The label is the chance that the left item belongs first."""
    return logistic_loss(left - right, label)


@grad_of("rank_loss", of="Left Right")
def _rank_grad(left: Array, right: Array, label: Array, gradient: Array) -> Any:
    slope = (sigmoid(left - right) - label) * gradient
    return slope, -slope


@math_op(
    "teacher_student_sigmoid_loss",
    _all_one_shape,
    inputs="X Label",
    outputs="Y",
    attrs={"soft_max_up_bound": 15.0, "soft_max_lower_bound": -15.0},
)
def _teacher_student(x: Array, label: Array, **attrs: float) -> Any:
    """A label is a click, 0 or 1, plus the teacher's score; or the click minus 2 if there is no teacher."""
    return np.where(label < 0, logistic_loss(x, label >= -1), 2 * logistic_loss(x, label / 2))


@grad_of("teacher_student_sigmoid_loss", of="X")
def _teacher_student_grad(x: Array, label: Array, gradient: Array, **attrs: float) -> Any:
    slope = np.where(label < 0, sigmoid(x) - (label >= -1), 2 * sigmoid(x) - label)
    return np.where((x > attrs["soft_max_lower_bound"]) & (x < attrs["soft_max_up_bound"]), slope * gradient, 0)


# Losses that reduce their terms


def _reduced_spec(x: TensorSpec, *others: TensorSpec, reduction: str, **attrs: Any) -> TensorSpec:
    spec = _all_one_shape(x, *others)
    return spec if reduction == "none" else TensorSpec((), x.dtype)


def _divisor(x: Array, reduction: str) -> int:
    return {"mean": x.size, "batchmean": x.shape[0] if x.ndim else 1}.get(reduction, 1)


def _reduce(terms: Array, reduction: str) -> Any:
    return terms if reduction == "none" else terms.sum() / _divisor(terms, reduction)


@math_op(
    "kldiv_loss",
    _reduced_spec,
    inputs="X Target",
    outputs="Loss",
    attrs={"reduction": choice("mean", "sum", "none", "batchmean"), "log_target": False},
)
def _kldiv(x: Array, target: Array, reduction: str, log_target: bool) -> Any:
    losses = np.exp(target) * (target - x) if log_target else np.where(target <= 0, 0, target * (np.log(target) - x))
    return _reduce(losses, reduction)


@grad_of("kldiv_loss", of="X")
def _kldiv_grad(x: Array, target: Array, gradient: Array, reduction: str, log_target: bool) -> Any:
    slope = np.exp(target) if log_target else np.maximum(target, 0)
    return -slope * gradient / _divisor(x, reduction)


_NUMBERED_REDUCTIONS = ("sum", "mean", "none")


def _identity_spec(x: TensorSpec, reduction: int) -> TensorSpec:
    require(0 <= reduction < len(_NUMBERED_REDUCTIONS), "reduction must be 0 (sum), 1 (mean) or 2 (none)")
    return _reduced_spec(x, reduction=_NUMBERED_REDUCTIONS[reduction])


@math_op("identity_loss", _identity_spec, attrs={"reduction": 1})
def _identity(x: Array, reduction: int) -> Any:
    return _reduce(x, _NUMBERED_REDUCTIONS[reduction])


@grad_of("identity_loss", no_need_buffer="X")
def _identity_grad(x: Array, gradient: Array, reduction: int) -> Any:
    return np.broadcast_to(gradient / _divisor(x, _NUMBERED_REDUCTIONS[reduction]), x.shape)
