"""Losses, named as in `paddle.nn.functional`."""

from typing import Any

import paddle_core.framework.tensor_math as tensor_math
from paddle_core.core.errors import InvalidArgumentError
from paddle_core.framework.op_building import append, apply, check_variable, converted, normalize_axis
from paddle_core.framework.tensor_manipulation import reshape, squeeze, unsqueeze
from paddle_core.framework.variable import Variable

__all__ = [
    "binary_cross_entropy", "binary_cross_entropy_with_logits", "cross_entropy", "kl_div", "l1_loss", "log_loss",
    "mse_loss", "nll_loss", "smooth_l1_loss", "softmax_with_cross_entropy", "square_error_cost",
]


def _reduced(losses: Variable, reduction: str, name: str | None) -> Variable:
    if reduction not in ("mean", "sum", "none"):
        raise InvalidArgumentError(f"reduction is {reduction!r}; it can be 'mean', 'sum' or 'none'")
    if reduction == "none":
        return losses
    return tensor_math.mean(losses, name=name) if reduction == "mean" else tensor_math.sum(losses, name=name)


def _softmax_loss(logits: Variable, label: Variable, axis: int, **attrs: Any) -> dict[str, list[Variable]]:
    if len(check_variable(label, "label").shape) < len(check_variable(logits, "the input").shape):
        label = unsqueeze(label, normalize_axis(axis, len(logits.shape)))
    inputs = {"Logits": logits, "Label": label}
    return append("softmax_with_cross_entropy", inputs, {"Loss": 1, "Softmax": 1}, attrs | {"axis": axis})


def softmax_with_cross_entropy(
    logits: Variable,
    label: Variable,
    soft_label: bool = False,
    ignore_index: int = -100,
    numeric_stable_mode: bool = True,
    return_softmax: bool = False,
    axis: int = -1,
) -> Any:
    """The cross entropy of `softmax(logits)` for each label; with `return_softmax`, that softmax too."""
    results = _softmax_loss(logits, label, axis, soft_label=soft_label, ignore_index=ignore_index)
    return (results["Loss"][0], results["Softmax"][0]) if return_softmax else results["Loss"][0]


def cross_entropy(
    input: Variable,
    label: Variable,
    weight: Variable | None = None,
    ignore_index: int = -100,
    reduction: str = "mean",
    soft_label: bool = False,
    axis: int = -1,
    use_softmax: bool = True,
    name: str | None = None,
) -> Variable:
    """The mean is over the labels that are not ignored, each counted by its class's `weight`."""
    attrs = {"soft_label": soft_label, "ignore_index": ignore_index, "use_softmax": use_softmax}
    losses = _softmax_loss(input, label, axis, **attrs)["Loss"][0]
    if len(label.shape) < len(input.shape):
        losses = squeeze(losses, axis)
    if weight is None and (soft_label or reduction != "mean"):
        return _reduced(losses, reduction, name)
    shares = _shares(input, label, weight, soft_label, ignore_index, axis)
    losses = losses if weight is None else losses * shares
    if reduction != "mean":
        return _reduced(losses, reduction, name)
    total = tensor_math.sum(shares)
    return tensor_math.divide(tensor_math.sum(losses), total + tensor_math.equal(total, 0), name)


def _shares(
    input: Variable, label: Variable, weight: Variable | None, soft_label: bool, ignore_index: int, axis: int
) -> Variable:
    """How much each label counts."""
    if soft_label and weight is not None:
        later_dims = len(input.shape) - 1 - normalize_axis(axis, len(input.shape))
        return tensor_math.sum(label * reshape(weight, [-1, *[1] * later_dims]), axis, keepdim=True)
    counted = tensor_math.not_equal(label, ignore_index)
    if weight is None:
        return converted(counted, input.dtype)
    weights = apply("lookup_table_v2", {"W": reshape(weight, [-1, 1]), "Ids": label * counted})
    return squeeze(weights, -1) * counted


def nll_loss(
    input: Variable,
    label: Variable,
    weight: Variable | None = None,
    ignore_index: int = -100,
    reduction: str = "mean",
    name: str | None = None,
) -> Variable:
    """Minus the log-probability that `input` gives each label, weighted by its class."""
    attrs = {"ignore_index": ignore_index, "reduction": reduction}
    return apply("nll_loss", {"X": input, "Label": label, "Weight": weight}, attrs, name, "Out Total_weight")


def square_error_cost(input: Variable, label: Variable) -> Variable:
    """`(input - label) ** 2`, for each element."""
    return tensor_math.square(tensor_math.subtract(input, label))


def mse_loss(input: Variable, label: Variable, reduction: str = "mean", name: str | None = None) -> Variable:
    """The squared errors, reduced by "mean", "sum" or "none"."""
    return _reduced(square_error_cost(input, label), reduction, name)


def l1_loss(input: Variable, label: Variable, reduction: str = "mean", name: str | None = None) -> Variable:
    """The absolute errors, reduced by "mean", "sum" or "none"."""
    return _reduced(tensor_math.abs(tensor_math.subtract(input, label)), reduction, name)


def smooth_l1_loss(
    input: Variable, label: Variable, reduction: str = "mean", delta: float = 1.0, name: str | None = None
) -> Variable:
    """The Huber loss: half the squared error up to `delta`, and linear beyond it."""
    losses = apply("huber_loss", {"X": input, "Y": label}, {"delta": delta}, outputs="Out Residual")
    return _reduced(losses, reduction, name)


def binary_cross_entropy(
    input: Variable, label: Variable, weight: Variable | None = None, reduction: str = "mean", name: str | None = None
) -> Variable:
    """The cross entropy of probabilities with labels between 0 and 1."""
    losses = apply("bce_loss", {"X": input, "Label": label})
    return _reduced(losses if weight is None else losses * weight, reduction, name)


def binary_cross_entropy_with_logits(
    logit: Variable,
    label: Variable,
    weight: Variable | None = None,
    reduction: str = "mean",
    pos_weight: Variable | None = None,
    name: str | None = None,
) -> Variable:
    """`binary_cross_entropy` of `sigmoid(logit)`, without overflow. `pos_weight` weighs the positive term."""
    losses = apply("sigmoid_cross_entropy_with_logits", {"X": logit, "Label": label})
    if pos_weight is not None:
        losses = losses - (pos_weight - 1) * label * apply("logsigmoid", {"X": logit})
    return _reduced(losses if weight is None else losses * weight, reduction, name)


def kl_div(input: Variable, label: Variable, reduction: str = "mean", name: str | None = None) -> Variable:
    """The Kullback-Leibler divergence of the log-probabilities `input` from the probabilities `label`."""
    return apply("kldiv_loss", {"X": input, "Target": label}, {"reduction": reduction}, name, "Loss")


def log_loss(input: Variable, label: Variable, epsilon: float = 1e-4, name: str | None = None) -> Variable:
    """The cross entropy of each probability with its label, with `epsilon` added under the logarithms."""
    return apply("log_loss", {"Predicted": input, "Labels": label}, {"epsilon": epsilon}, name, "Loss")
