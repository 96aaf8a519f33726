"""Losses over very many classes, which look at only a few of them for each example."""

from typing import Any

import numpy as np

from paddle_core.core.op_attrs import ints, required
from paddle_core.core.op_values import Array, TensorSpec
from paddle_core.core.random_state import generator
from paddle_core.core.registry import no_gradient
from paddle_core.ops.elementary import sigmoid
from paddle_core.ops.numpy_definitions import grad_of, math_op
from paddle_core.ops.shape_rules import (
    INT64,
    Specs,
    check_count,
    check_integers,
    check_rank,
    check_shape,
    common_dtype,
    like_first,
    require,
)
from paddle_core.ops.training.labels import check_labels

_OF_SERVERS = "remote_prefetch trainer_id height_sections epmap table_names"
_MAX_LOGIT = 40.0


def _check_layer(x: TensorSpec, weights: TensorSpec, bias: TensorSpec | None) -> tuple[int, int]:
    """Gives the numbers of examples and of rows of weights."""
    batch, width = check_shape("the input", x, (-1, -1))
    rows = check_shape("the weights", weights, (-1, width))[0]
    common_dtype(x, weights, bias)
    check_count("Bias", bias, rows)
    return batch, rows


def _logits(x: Array, weights: Array, bias: Array | None, rows: Array) -> Array:
    """Of each example's own rows of the weights."""
    check_labels(rows, len(weights))
    return np.asarray(np.einsum("nd,nkd->nk", x, weights[rows]) + (0 if bias is None else bias.ravel()[rows]))


def _layer_gradients(x: Array, weights: Array, bias: Array | None, rows: Array, of_logits: Array) -> tuple[Any, ...]:
    check_labels(rows, len(weights))
    of_weights = np.zeros_like(weights)
    np.add.at(of_weights, rows, of_logits[..., None] * x[:, None])
    of_bias = None if bias is None else np.bincount(rows.ravel(), of_logits.ravel(), bias.size).reshape(bias.shape)
    return np.einsum("nk,nkd->nd", of_logits, weights[rows]), of_weights, of_bias


# hierarchical_sigmoid: a class is a leaf of a binary tree, and each node on the way to it is a logistic regression.


def _tree_specs(x: TensorSpec, weights: TensorSpec, *rest: Any, num_classes: int) -> Specs:
    bias, label, nodes, turns = rest
    batch, _ = _check_layer(x, weights, bias)
    check_count("Label", label, batch)
    for name, spec in (("Label", label), ("PathTable", nodes), ("PathCode", turns)):
        check_integers(name, spec)
    require((nodes is None) == (turns is None), "PathTable and PathCode must be given together")
    if nodes is None:
        require(1 < num_classes < 2**62, "num_classes must be at least 2")
        depth = (num_classes - 1).bit_length()
    else:
        depth = check_shape("PathCode", turns, check_shape("PathTable", nodes, (batch, -1)))[1]
    return TensorSpec((batch, 1), x.dtype), TensorSpec((batch, depth), x.dtype)


def _paths(label: Array, nodes: Array | None, turns: Array | None, num_classes: int) -> tuple[Array, Array, Array]:
    """Each example's nodes, its turn at each, and whether its path is that long. By default the tree is a heap."""
    if nodes is None or turns is None:
        check_labels(label, num_classes)
        places = (label.reshape(-1, 1).astype(INT64) + num_classes) >> np.arange((num_classes - 1).bit_length())
        nodes, turns = (places >> 1) - 1, places & 1
    is_on_path = np.logical_and.accumulate(nodes >= 0, 1)
    return np.where(is_on_path, nodes, 0), is_on_path & (turns != 0), is_on_path


@math_op(
    "hierarchical_sigmoid",
    _tree_specs,
    inputs="X W Bias? Label PathTable? PathCode?",
    outputs="Out PreOut?",
    attrs={"num_classes": 2},
    harmless=f"is_sparse {_OF_SERVERS}",
)
def _hierarchical_sigmoid(
    x: Array, weights: Array, bias: Array | None, *path: Any, num_classes: int
) -> tuple[Any, ...]:
    """As in Paddle, each step by which a path is shorter than the longest adds log 2, which has no gradient."""
    nodes, turns, is_on_path = _paths(path[0], path[1], path[2], num_classes)
    logits = np.where(is_on_path, _logits(x, weights, bias, nodes), 0).clip(-_MAX_LOGIT, _MAX_LOGIT)
    softplus = np.logaddexp(0, logits)
    return (softplus - turns * logits).sum(1, keepdims=True), softplus


@grad_of("hierarchical_sigmoid", of="X W Bias")
def _hierarchical_sigmoid_grad(x: Array, weights: Array, bias: Array | None, *rest: Any, num_classes: int) -> Any:
    label, table, code, grad = rest
    nodes, turns, is_on_path = _paths(label, table, code, num_classes)
    of_logits = np.where(is_on_path, sigmoid(_logits(x, weights, bias, nodes)) - turns, 0) * grad
    return _layer_gradients(x, weights, bias, nodes, of_logits)


# nce: noise-contrastive estimation tells each example's classes from some that are drawn at random.

_UNIFORM, _LOG_UNIFORM, _CUSTOM = range(3)


def _nce_specs(x: TensorSpec, weights: TensorSpec, *rest: Any, **attrs: Any) -> Specs:
    bias, label, importance, chances = rest[:4]
    batch, rows = _check_layer(x, weights, bias)
    classes, negatives = attrs["num_total_classes"], attrs["num_neg_samples"]
    require(classes > 1 and rows in (-1, classes), "Weight must have a row for each of at least two classes")
    require(negatives > 0 and len(attrs["custom_neg_classes"]) in (0, negatives), "num_neg_samples does not fit")
    require(attrs["sampler"] in (_UNIFORM, _LOG_UNIFORM, _CUSTOM), "sampler must be 0, 1 or 2")
    require(attrs["sampler"] != _CUSTOM or chances is not None, "sampler 2 needs CustomDistProbs")
    check_count("CustomDistProbs", chances, classes)
    check_count("SampleWeight", importance, batch)
    check_integers("Label", label)
    check_rank("Label", label, 1, 2)
    truths = check_shape("Label", label, (batch, -1)[: len(label.shape)])[-1] if len(label.shape) == 2 else 1
    shape = batch, -1 if truths < 0 else truths + negatives
    return TensorSpec((batch, 1), x.dtype), TensorSpec(shape, x.dtype), TensorSpec(shape, INT64)


def _noise_chances(custom: Array | None, attrs: dict[str, Any]) -> Array:
    classes = attrs["num_total_classes"]
    if custom is not None and attrs["sampler"] == _CUSTOM:
        return custom.ravel().astype(np.float64)
    if attrs["sampler"] == _LOG_UNIFORM:
        return np.asarray(np.log1p(1 / np.arange(1, classes + 1)) / np.log(classes))
    return np.full(classes, 1 / classes)


def _per_example(importance: Array | None) -> Any:
    return 1 if importance is None else importance.reshape(-1, 1)


@math_op(
    "nce",
    _nce_specs,
    inputs="Input Weight Bias? Label SampleWeight? CustomDistProbs? CustomDistAlias? CustomDistAliasProbs?",
    outputs="Cost SampleLogits? SampleLabels?",
    attrs={"num_total_classes": required("int"), "num_neg_samples": 10, "sampler": _UNIFORM, "seed": 0}
    | {"custom_neg_classes": ints()},
    harmless=f"is_sparse {_OF_SERVERS}",
    pure=False,
)
def _nce(x: Array, weights: Array, *rest: Any, **attrs: Any) -> tuple[Array, ...]:
    bias, label, importance, custom = rest[:4]  # the alias table only speeds up Paddle's draws
    chances, count = _noise_chances(custom, attrs), attrs["num_neg_samples"]
    if attrs["custom_neg_classes"]:
        noise = np.tile(attrs["custom_neg_classes"], (len(x), 1))
    else:
        noise = generator(attrs["seed"]).choice(len(chances), (len(x), count), p=chances / chances.sum())
    classes = np.column_stack([label, noise])
    outputs = sigmoid(_logits(x, weights, bias, classes))
    expected = chances[classes] * count
    costs = -np.log(np.hstack([outputs[:, :-count], expected[:, -count:]]) / (outputs + expected))
    return costs.sum(1, keepdims=True) * _per_example(importance), outputs, classes


@grad_of("nce", of="Input Weight Bias", reads="SampleLogits SampleLabels", pure=True)
def _nce_grad(x: Array, weights: Array, *rest: Any, **attrs: Any) -> tuple[Any, ...]:
    bias, _, importance, custom, *_aliases, outputs, classes, grad = rest
    count = attrs["num_neg_samples"]
    check_labels(classes, len(weights))
    expected = _noise_chances(custom, attrs)[classes] * count
    slopes = np.hstack([-expected[:, :-count], outputs[:, -count:]]) * (1 - outputs) / (outputs + expected)
    return _layer_gradients(x, weights, bias, classes, slopes * grad * _per_example(importance))


def _centre_specs(label: TensorSpec, num_classes: int, num_samples: int, **_: Any) -> Specs:
    check_shape("Label", label, (-1,))
    require(0 < num_samples <= num_classes, "num_samples must be from 1 to num_classes")
    return like_first(label), TensorSpec((-1,), label.dtype)


@math_op(
    "class_center_sample",
    _centre_specs,
    inputs="Label",
    outputs="RemappedLabel SampledLocalClassCenter",
    attrs={"num_classes": required("int"), "num_samples": required("int"), "fix_seed": False, "seed": 0},
    only={"nranks": 1},
    harmless="ring_id",
    dtypes="int32 int64",
    gradient=no_gradient,
    pure=False,
)
def _class_center_sample(label: Array, num_classes: int, num_samples: int, fix_seed: bool, seed: int) -> Any:
    """The classes of the batch in order, then random others up to `num_samples`; and the labels' places among them."""
    check_labels(label, num_classes)
    present, places = np.unique(label, return_inverse=True)
    random = generator(2 * seed + 1 if fix_seed else 0)  # a fixed seed of 0 is still fixed
    drawn = random.choice(num_classes - len(present), max(num_samples - len(present), 0), replace=False)
    others = drawn + np.searchsorted(present - np.arange(len(present)), drawn, "right")
    return places, np.concatenate([present, others])
