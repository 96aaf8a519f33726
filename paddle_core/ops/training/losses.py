"""The less common losses and their gradients, and accuracy, in NumPy."""

from collections.abc import Callable
from typing import Any

import numpy as np

from paddle_core.core.errors import InvalidArgumentError, OutOfRangeError
from paddle_core.core.op_attrs import choice, required
from paddle_core.core.op_values import Array, TensorSpec
from paddle_core.core.registry import FLOATS, no_gradient, numpy_op
from paddle_core.ops.shape_rules import check_shape

_REDUCTION = choice("mean", "sum", "none", "batchmean")


def _all_one_shape(first: TensorSpec, *others: TensorSpec | None, **attrs: Any) -> TensorSpec:
    """The shape rule of an op whose inputs and output all have one shape."""
    for other in others:
        if other is not None:
            check_shape("an input", other, first.shape)
    return TensorSpec(first.shape, first.dtype)


def _loss(type: str, infer: Callable[..., Any] = _all_one_shape, **options: Any) -> Callable[[Callable[..., Any]], Any]:
    """Define an op whose results have the dtype of its first input, and in which NaN passes silently."""

    def register(function: Callable[..., Any]) -> None:
        def run(first: Array, *others: Array | None, **attrs: Any) -> Any:
            if any(other is not None and other.dtype.kind == "c" for other in others):
                raise InvalidArgumentError("its inputs must be real numbers")
            with np.errstate(all="ignore"):
                result = function(first, *others, **attrs)
                if isinstance(result, tuple):
                    return tuple(None if item is None else np.asarray(item, first.dtype) for item in result)
                return np.asarray(result, first.dtype)

        gradient = None if type.endswith("_grad") else f"{type}_grad"
        numpy_op(type, infer=infer, dtypes=FLOATS, gradient=gradient, **options)(run)

    return register


def _classes(label: Array, count: int, ignore_index: int) -> tuple[Array, Array]:
    """The labels with 0 in place of ignored ones, and which of them count."""
    if label.dtype.kind != "i":
        raise InvalidArgumentError(f"Label must hold integers, not {label.dtype}")
    counted = label.astype(np.int64) != ignore_index
    outside = counted & ((label < 0) | (label >= count))
    if count == 0 or outside.any():
        raise OutOfRangeError(f"labels {label[outside][:3].tolist()} are not among {count} classes")
    return np.where(counted, label, 0), counted


def _finite_log(x: Array) -> Array:
    return np.where(x == 0, -1e20, np.log(x))


# Cross-entropy of probabilities


def _cross_entropy_infer(x: TensorSpec, label: TensorSpec, soft_label: bool = False, **attrs: Any) -> TensorSpec:
    if not x.shape:
        raise InvalidArgumentError("X must have at least one dim")
    squeezed = not soft_label and len(label.shape) < len(x.shape)
    shape = x.shape[:-1] if squeezed else (*x.shape[:-1], 1)
    check_shape("Label", label, x.shape if soft_label else shape)
    return TensorSpec(shape, x.dtype)


def _cross_entropy_grad_infer(x: TensorSpec, label: TensorSpec, gradient: TensorSpec, **attrs: Any) -> TensorSpec:
    check_shape("Y@GRAD", gradient, _cross_entropy_infer(x, label, **attrs).shape)
    return _all_one_shape(x)


def _matched(x: Array, label: Array, ignore_index: int) -> tuple[Array, Array]:
    """Each label's probability, and whether it counts."""
    classes, counted = _classes(label.reshape(*x.shape[:-1], 1), x.shape[-1], ignore_index)
    return np.take_along_axis(x, classes, -1), counted


def _scattered(slope: Array, label: Array, shape: tuple[int, ...], ignore_index: int) -> Array:
    """Zeros, with `slope` at each label that counts."""
    classes, counted = _classes(label.reshape(*shape[:-1], 1), shape[-1], ignore_index)
    result = np.zeros(shape, slope.dtype)
    np.put_along_axis(result, classes, np.where(counted, slope, 0), -1)
    return result


_ENTROPY = {"soft_label": False, "ignore_index": -100}


@_loss("cross_entropy", _cross_entropy_infer, inputs="X Label", outputs="Y", attrs=_ENTROPY)
def _cross_entropy(x: Array, label: Array, soft_label: bool, ignore_index: int) -> Any:
    if soft_label:
        return -(label * _finite_log(x)).sum(-1, keepdims=True)
    matched, counted = _matched(x, label, ignore_index)
    return np.where(counted, -_finite_log(matched), 0).reshape(label.shape)


@_loss("cross_entropy_grad", _cross_entropy_grad_infer, inputs="X Label Y@GRAD", outputs="X@GRAD?", attrs=_ENTROPY)
def _cross_entropy_grad(x: Array, label: Array, gradient: Array, soft_label: bool, ignore_index: int) -> Any:
    if soft_label:
        return -label * gradient / x
    matched, _ = _matched(x, label, ignore_index)
    return _scattered(-gradient.reshape(matched.shape) / matched, label, x.shape, ignore_index)


def _cross_entropy2_infer(x: TensorSpec, label: TensorSpec, ignore_index: int) -> Any:
    loss = _cross_entropy_infer(x, label)
    return loss, TensorSpec((*x.shape, 0), x.dtype), TensorSpec((*x.shape[:-1], 1), x.dtype)


def _cross_entropy2_grad_infer(
    matched: TensorSpec, label: TensorSpec, x_shape: TensorSpec, gradient: TensorSpec, ignore_index: int
) -> TensorSpec:
    x = _cross_entropy_grad_infer(TensorSpec(x_shape.shape[:-1], matched.dtype), label, gradient)
    check_shape("MatchX", matched, (*x.shape[:-1], 1))
    return x


_IGNORE = {"ignore_index": -100}


@numpy_op(
    "cross_entropy2",
    infer=_cross_entropy2_infer,
    inputs="X Label",
    outputs="Y XShape MatchX",
    attrs=_IGNORE,
    dtypes=FLOATS,
    gradient="cross_entropy_grad2",
)
def _cross_entropy2(x: Array, label: Array, ignore_index: int) -> Any:
    matched, counted = _matched(x, label, ignore_index)
    with np.errstate(all="ignore"):
        loss = np.where(counted, -_finite_log(matched), 0).reshape(label.shape)
    return loss.astype(x.dtype), np.empty((*x.shape, 0), x.dtype), matched * counted


@numpy_op(
    "cross_entropy_grad2",
    infer=_cross_entropy2_grad_infer,
    inputs="MatchX Label XShape Y@GRAD",
    outputs="X@GRAD?",
    attrs=_IGNORE,
    dtypes=FLOATS,
)
def _cross_entropy2_grad(matched: Array, label: Array, x_shape: Array, gradient: Array, ignore_index: int) -> Any:
    with np.errstate(all="ignore"):
        slope = (-gradient.reshape(matched.shape) / matched).astype(matched.dtype)
    return _scattered(slope, label, x_shape.shape[:-1], ignore_index)


# Negative log-likelihood


def _nll_infer(x: TensorSpec, label: TensorSpec, weight: TensorSpec | None, reduction: str, **attrs: Any) -> Any:
    if len(x.shape) < 2:
        raise InvalidArgumentError("X must have at least two dims")
    check_shape("Label", label, (x.shape[0], *x.shape[2:]))
    if weight is not None:
        check_shape("Weight", weight, x.shape[1:2])
    return TensorSpec(label.shape if reduction == "none" else (), x.dtype), TensorSpec((), x.dtype)


def _check_loss_gradient(gradient: TensorSpec, loss: TensorSpec) -> None:
    if loss.shape or gradient.shape != (1,):  # a reduced loss had shape [1] before Paddle 2.5
        check_shape("the gradient of the loss", gradient, loss.shape)


def _nll_grad_infer(x: TensorSpec, label: TensorSpec, weight: Any, gradient: TensorSpec, **attrs: Any) -> TensorSpec:
    _check_loss_gradient(gradient, _nll_infer(x, label, weight, **attrs)[0])
    return _all_one_shape(x)


def _nll_weights(x: Array, label: Array, weight: Array | None, ignore_index: int) -> tuple[Array, Array]:
    classes, counted = _classes(label, x.shape[1], ignore_index)
    return classes[:, None], np.where(counted, 1 if weight is None else weight[classes], 0)


_NLL = {"ignore_index": -100, "reduction": choice("mean", "sum", "none")}


@_loss("nll_loss", _nll_infer, inputs="X Label Weight?", outputs="Out Total_weight", attrs=_NLL)
def _nll(x: Array, label: Array, weight: Array | None, ignore_index: int, reduction: str) -> Any:
    classes, weights = _nll_weights(x, label, weight, ignore_index)
    losses = np.where(weights != 0, -np.take_along_axis(x, classes, 1)[:, 0] * weights, 0)
    if reduction == "none":
        return losses, 0
    return losses.sum() / ((weights.sum() or 1) if reduction == "mean" else 1), weights.sum()


@_loss(
    "nll_loss_grad",
    _nll_grad_infer,
    inputs="X Label Weight? Out@GRAD",
    outputs="X@GRAD?",
    attrs=_NLL,
    ignored_inputs="Total_weight",
)
def _nll_grad(x: Array, label: Array, weight: Array | None, gradient: Array, ignore_index: int, reduction: str) -> Any:
    classes, weights = _nll_weights(x, label, weight, ignore_index)
    slope = -gradient * weights / ((weights.sum() or 1) if reduction == "mean" else 1)
    result = np.zeros_like(x)
    np.put_along_axis(result, classes, slope[:, None], 1)
    return result


# Losses between two tensors of one shape

_SIGMOID = {"normalize": False, "ignore_index": -100}


def _counted_share(values: Array, label: Array, normalize: bool, ignore_index: int) -> Any:
    counted = np.trunc(label) != ignore_index
    return np.where(counted, values, 0) / (max(int(counted.sum()), 1) if normalize else 1)


@_loss("sigmoid_cross_entropy_with_logits", inputs="X Label pos_weight?", attrs=_SIGMOID)
def _sigmoid_cross_entropy(x: Array, label: Array, pos_weight: Array | None, **attrs: Any) -> Any:
    """The pos_weight slot holds `1 + (weight - 1) * label`."""
    extra = 0 if pos_weight is None else (pos_weight - 1) * np.logaddexp(0, -x)
    return _counted_share(np.maximum(x, 0) - x * label + np.log1p(np.exp(-abs(x))) + extra, label, **attrs)


@_loss(
    "sigmoid_cross_entropy_with_logits_grad", inputs="X Label pos_weight? Out@GRAD", outputs="X@GRAD?", attrs=_SIGMOID
)
def _sigmoid_cross_entropy_grad(x: Array, label: Array, pos_weight: Array | None, gradient: Array, **attrs: Any) -> Any:
    extra = 0 if pos_weight is None else (1 - pos_weight) / (1 + np.exp(x))
    return _counted_share((1 / (1 + np.exp(-x)) - label + extra) * gradient, label, **attrs)


@_loss("bce_loss", inputs="X Label")
def _bce(x: Array, label: Array) -> Any:
    if ((x < 0) | (x > 1)).any():
        raise InvalidArgumentError("X must hold probabilities, from 0 to 1")
    return (label - 1) * np.maximum(np.log1p(-x), -100) - label * np.maximum(np.log(x), -100)


@_loss("bce_loss_grad", inputs="X Label Out@GRAD", outputs="X@GRAD?")
def _bce_grad(x: Array, label: Array, gradient: Array) -> Any:
    return gradient * (x - label) / np.maximum((1 - x) * x, 1e-12)


_EPSILON = {"epsilon": required("float")}


@_loss("log_loss", inputs="Predicted Labels", outputs="Loss", attrs=_EPSILON)
def _log_loss(x: Array, label: Array, epsilon: float) -> Any:
    return -label * np.log(x + epsilon) - (1 - label) * np.log(1 - x + epsilon)


@_loss("log_loss_grad", inputs="Predicted Labels Loss@GRAD", outputs="Predicted@GRAD?", attrs=_EPSILON)
def _log_loss_grad(x: Array, label: Array, gradient: Array, epsilon: float) -> Any:
    return gradient * ((1 - label) / (1 - x + epsilon) - label / (x + epsilon))


def _twice_like_first(*specs: TensorSpec, **attrs: Any) -> tuple[TensorSpec, TensorSpec]:
    return _all_one_shape(*specs), _all_one_shape(*specs)


_DELTA = {"delta": required("float")}


@_loss("huber_loss", _twice_like_first, inputs="X Y", outputs="Out Residual", attrs=_DELTA)
def _huber(x: Array, y: Array, delta: float) -> Any:
    distance = abs(y - x)
    return np.where(distance <= delta, distance * distance / 2, delta * (distance - delta / 2)), y - x


@_loss("huber_loss_grad", _twice_like_first, inputs="Residual Out@GRAD", outputs="X@GRAD? Y@GRAD?", attrs=_DELTA)
def _huber_grad(residual: Array, gradient: Array, delta: float) -> Any:
    slope = gradient * np.clip(residual, -delta, delta)
    return -slope, slope


def _kldiv_infer(x: TensorSpec, target: TensorSpec, reduction: str, log_target: bool) -> TensorSpec:
    spec = _all_one_shape(x, target)
    return spec if reduction == "none" else TensorSpec((), x.dtype)


def _kldiv_grad_infer(x: TensorSpec, target: TensorSpec, gradient: TensorSpec, **attrs: Any) -> TensorSpec:
    _check_loss_gradient(gradient, _kldiv_infer(x, target, **attrs))
    return _all_one_shape(x)


def _kldiv_divisor(x: Array, reduction: str) -> int:
    return {"mean": x.size, "batchmean": x.shape[0] if x.ndim else 1}.get(reduction, 1)


_KLDIV = {"reduction": _REDUCTION, "log_target": False}


@_loss("kldiv_loss", _kldiv_infer, inputs="X Target", outputs="Loss", attrs=_KLDIV)
def _kldiv(x: Array, target: Array, reduction: str, log_target: bool) -> Any:
    losses = np.exp(target) * (target - x) if log_target else np.where(target <= 0, 0, target * (np.log(target) - x))
    return losses if reduction == "none" else losses.sum() / _kldiv_divisor(x, reduction)


@_loss("kldiv_loss_grad", _kldiv_grad_infer, inputs="X Target Loss@GRAD", outputs="X@GRAD?", attrs=_KLDIV)
def _kldiv_grad(x: Array, target: Array, gradient: Array, reduction: str, log_target: bool) -> Any:
    slope = np.exp(target) if log_target else np.maximum(target, 0)
    return (-slope * gradient / _kldiv_divisor(x, reduction)).reshape(x.shape)


# Labels and metrics


def _label_smooth_infer(x: TensorSpec, prior: TensorSpec | None, epsilon: float) -> TensorSpec:
    if not x.shape:
        raise InvalidArgumentError("X must have at least one dim")
    if prior is not None:
        check_shape("PriorDist", prior, (1,) * (len(prior.shape) - 1) + x.shape[-1:])
    return _all_one_shape(x)


@_loss("label_smooth", _label_smooth_infer, inputs="X PriorDist?", attrs={"epsilon": 0.0})
def _label_smooth(x: Array, prior: Array | None, epsilon: float) -> Any:
    return (1 - epsilon) * x + epsilon * (1 / max(x.shape[-1], 1) if prior is None else prior.ravel())


@_loss("label_smooth_grad", inputs="Out@GRAD", outputs="X@GRAD?", attrs={"epsilon": 0.0})
def _label_smooth_grad(gradient: Array, epsilon: float) -> Any:
    return (1 - epsilon) * gradient


def _accuracy_infer(indices: TensorSpec, label: TensorSpec) -> Any:
    check_shape("Indices", indices, (-1, -1))
    check_shape("Label", label, (indices.shape[0], 1)[: max(len(label.shape), 1)])
    return tuple(TensorSpec((), np.dtype(dtype)) for dtype in ("float32", "int32", "int32"))


@numpy_op(
    "accuracy",
    infer=_accuracy_infer,
    inputs="Indices Label",
    outputs="Accuracy Correct Total",
    ignored_inputs="Out",
    gradient=no_gradient,
)
def _accuracy(indices: Array, label: Array) -> Any:
    correct, total = (indices == label.reshape(len(indices), 1)).any(1).sum(), len(indices)
    return np.array(correct / max(total, 1), np.float32), np.array(correct, np.int32), np.array(total, np.int32)
