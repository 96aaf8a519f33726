"""Ops that compute along sequences, and single steps of the old recurrent cells."""

from collections.abc import Callable
from typing import Any

import numpy as np

from paddle_core.core.op_attrs import choice, required
from paddle_core.core.op_values import Array, Ragged, TensorSpec
from paddle_core.core.registry import FLOATS, NUMBERS, numpy_op
from paddle_core.ops.elementary import sigmoid
from paddle_core.ops.sequence.spans import Spans, lod_spans, padded_spans
from paddle_core.ops.shape_rules import Specs, check_count, check_integers, check_shape, like_first, numel, require

_ACTIVATIONS: list[Callable[[Array], Array]] = [lambda x: x, sigmoid, np.tanh, lambda x: np.maximum(x, 0)]


def _pool_gradient_spec(x: TensorSpec, out_grad: TensorSpec, **_: Any) -> TensorSpec:
    check_shape("Out@GRAD", out_grad, (-1, *x.shape[1:]), like=x)
    return like_first(x)


@numpy_op(
    "sequence_pool_grad",
    inputs="X Out@GRAD",
    outputs="X@GRAD",
    attrs={"pooltype": choice("AVERAGE", "SUM", "SQRT", "MAX", "FIRST", "LAST")},
    ignored_inputs="MaxIndex",
    dtypes=FLOATS,
    infer=_pool_gradient_spec,
    lod=True,
)
def _sequence_pool_grad(x: Ragged, out_grad: Ragged, *, pooltype: str) -> Ragged:
    spans = lod_spans("X", x)
    require(len(out_grad.data) == len(spans.lengths), "Out@GRAD must have a row for each sequence")
    column = (-1, *[1] * (x.data.ndim - 1))
    lengths, steps = spans.lengths.repeat(spans.lengths).reshape(column), spans.steps().reshape(column)
    if pooltype == "MAX" and x.data.size:
        padded = spans.pad(x.data, spans.lengths.max(), -np.inf)
        shares = steps == padded.argmax(1).repeat(spans.lengths, 0)
    elif pooltype in ("FIRST", "LAST"):
        shares = steps == (0 if pooltype == "FIRST" else lengths - 1)
    else:
        shares = lengths ** {"AVERAGE": -1.0, "SQRT": -0.5}.get(pooltype, 0.0)
    return Ragged(out_grad.data.repeat(spans.lengths, 0) * shares.astype(x.data.dtype), x.lod)


def _scatter_spec(x: TensorSpec, ids: TensorSpec, updates: TensorSpec) -> TensorSpec:
    check_integers("Ids", ids)
    check_shape("Updates", updates, check_shape("Ids", ids, (-1, 1)), like=x)
    return TensorSpec(check_shape("X", x, (-1, -1)), x.dtype)


@numpy_op("sequence_scatter", inputs="X Ids Updates", dtypes=NUMBERS, infer=_scatter_spec, lod=True)
def _sequence_scatter(x: Ragged, ids: Ragged, updates: Ragged) -> Array:
    spans, result = lod_spans("Ids", ids), x.data.copy()
    require(len(spans.lengths) <= len(result), "X must have a row for each sequence of Ids")
    require(((ids.data >= 0) & (ids.data < result.shape[1])).all(), "Ids must be columns of X")
    np.add.at(result, (spans.numbers(), ids.data[:, 0]), updates.data[:, 0])
    return result


def _neighbours(rows: Array, spans: Spans, first: int, count: int, padding: Array | None = None) -> Array:
    """[rows, count, width]: each row's neighbours from `first` steps on. Beyond its sequence lie `padding` or zeros."""
    steps = spans.steps()[:, None] + np.arange(first, first + count)
    lengths = spans.lengths.repeat(spans.lengths)[:, None]
    outside = 0 if padding is None else max(-first, 0) + np.where(steps < 0, steps, steps - lengths)
    sources = np.where(
        (steps < 0) | (steps >= lengths), len(rows) + outside, spans.starts[spans.numbers(), None] + steps
    )
    return np.vstack([rows, np.zeros((1, rows.shape[1]), rows.dtype) if padding is None else padding]).take(sources, 0)


def _conv_spec(x: TensorSpec, filters: TensorSpec, padding: TensorSpec | None, **attrs: Any) -> TensorSpec:
    first, count = attrs["contextStart"], attrs["contextLength"]
    require(0 < count < 2**31 and abs(first) < 2**31, "contextLength must be positive, and contextStart in range")
    rows, width = check_shape("X", x, (-1, -1))
    if attrs["paddingTrainable"]:
        require(padding is not None, "paddingTrainable needs PaddingData")
        check_shape("PaddingData", padding or x, (max(-first, 0) + max(first + count - 1, 0), width), like=x)
    return TensorSpec((rows, check_shape("Filter", filters, (numel((count, width)), -1), like=x)[1]), x.dtype)


@numpy_op(
    "sequence_conv",
    inputs="X Filter PaddingData?",
    attrs={"contextLength": required("int"), "contextStart": 0, "paddingTrainable": False},
    only={"contextStride": 1},
    dtypes=FLOATS,
    infer=_conv_spec,
    lod=True,
)
def _sequence_conv(x: Ragged, filters: Ragged, padding: Ragged | None, **attrs: Any) -> Ragged:
    trained = padding.data if padding is not None and attrs["paddingTrainable"] else None
    contexts = _neighbours(x.data, lod_spans("X", x), attrs["contextStart"], attrs["contextLength"], trained)
    return Ragged(contexts.reshape(len(x.data), len(filters.data)) @ filters.data, x.lod)


def _row_conv_spec(x: TensorSpec, filters: TensorSpec) -> TensorSpec:
    require(len(x.shape) in (2, 3), "X must have rank 2 and a LoD, or rank 3")
    check_shape("Filter", filters, (-1, x.shape[-1]), like=x)
    return like_first(x)


@numpy_op("row_conv", inputs="X Filter", dtypes=FLOATS, infer=_row_conv_spec, lod=True)
def _row_conv(x: Ragged, filters: Ragged) -> Array:
    if x.data.ndim == 3:
        rows, spans = padded_spans("X", x.data, np.full(len(x.data), x.data.shape[1]))
    else:
        rows, spans = x.data, lod_spans("X", x)
    result: Array = np.einsum("rkw,kw->rw", _neighbours(rows, spans, 0, len(filters.data)), filters.data)
    return result.reshape(x.data.shape)


def _gru_unit_specs(
    x: TensorSpec, hidden: TensorSpec, weights: TensorSpec, bias: TensorSpec | None, **attrs: Any
) -> Specs:
    require({attrs["activation"], attrs["gate_activation"]} <= {0, 1, 2, 3}, "an activation must be from 0 to 3")
    batch, size = check_shape("HiddenPrev", hidden, (-1, -1), like=x)
    check_shape("Weight", weights, (size, numel((3, size))), like=x)
    if bias is not None:
        check_shape("Bias", bias, bias.shape, like=x)
        check_count("Bias", bias, numel((3, size)))
    return (
        like_first(hidden),
        TensorSpec(check_shape("Input", x, (batch, numel((3, size)))), x.dtype),
        like_first(hidden),
    )


@numpy_op(
    "gru_unit",
    inputs="Input HiddenPrev Weight Bias?",
    outputs="Hidden Gate? ResetHiddenPrev?",
    attrs={"activation": 2, "gate_activation": 1, "origin_mode": False},
    dtypes=FLOATS,
    infer=_gru_unit_specs,
)
def _gru_unit(x: Array, hidden: Array, weights: Array, bias: Array | None, **attrs: Any) -> tuple[Array, Array, Array]:
    """Whatever its dims say, Weight holds the gates' matrix and then the candidate's."""
    size = len(weights)
    gate_weights, candidate_weights = np.split(weights.ravel(), [2 * size * size])
    x = x if bias is None else x + bias.ravel()
    gates = _ACTIVATIONS[attrs["gate_activation"]](x[:, : 2 * size] + hidden @ gate_weights.reshape(size, 2 * size))
    update, reset = gates[:, :size], gates[:, size:] * hidden
    candidate = _ACTIVATIONS[attrs["activation"]](x[:, 2 * size :] + reset @ candidate_weights.reshape(size, size))
    start, end = (candidate, hidden) if attrs["origin_mode"] else (hidden, candidate)
    return start + update * (end - start), np.hstack([gates, candidate]), reset


def _lstm_unit_specs(x: TensorSpec, cell: TensorSpec, **_: Any) -> Specs:
    batch, size = check_shape("C_prev", cell, (-1, -1), like=x)
    check_shape("X", x, (batch, numel((4, size))))
    return like_first(cell), like_first(cell)


@numpy_op(
    "lstm_unit", inputs="X C_prev", outputs="C H", attrs={"forget_bias": 0.0}, dtypes=FLOATS, infer=_lstm_unit_specs
)
def _lstm_unit(x: Array, cell: Array, *, forget_bias: float) -> tuple[Array, Array]:
    admit, forget, output, candidate = np.split(x, 4, 1)
    cell = sigmoid(forget + forget_bias) * cell + sigmoid(admit) * np.tanh(candidate)
    return cell, sigmoid(output) * np.tanh(cell)
