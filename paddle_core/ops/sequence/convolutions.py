"""Convolutions along the steps of sequences."""

from typing import Any

import numpy as np

from paddle_core.core.op_attrs import required
from paddle_core.core.op_values import Array, Ragged, TensorSpec
from paddle_core.core.registry import FLOATS, numpy_op
from paddle_core.ops.segments import sum_segments
from paddle_core.ops.sequence.spans import Spans, lod_spans, padded_spans
from paddle_core.ops.shape_rules import Specs, check_shape, like_first, numel, require


def _contexts(rows: Array, spans: Spans, first: int, count: int, padding: Array | None = None) -> tuple[Array, Array]:
    """A table of rows, and [rows, count]: where in it each row's neighbours from `first` steps on lie.

    Beyond a sequence lies `padding`, or a row of zeros, which the table holds after `rows`.
    """
    steps = spans.steps()[:, None] + np.arange(first, first + count)
    lengths = spans.lengths.repeat(spans.lengths)[:, None]
    outside = 0 if padding is None else max(-first, 0) + np.where(steps < 0, steps, steps - lengths)
    sources = np.where(
        (steps < 0) | (steps >= lengths), len(rows) + outside, spans.starts[spans.numbers(), None] + steps
    )
    return np.vstack([rows, np.zeros((1, rows.shape[1]), rows.dtype) if padding is None else padding]), sources


def _table_grad(table: Array, sources: Array, of_contexts: Array) -> Array:
    return sum_segments(of_contexts.reshape(sources.size, table.shape[1]), sources.ravel(), len(table))


def _conv_spec(x: TensorSpec, filters: TensorSpec, padding: TensorSpec | None, **attrs: Any) -> TensorSpec:
    first, count = attrs["contextStart"], attrs["contextLength"]
    require(0 < count < 2**31 and abs(first) < 2**31, "contextLength must be positive, and contextStart in range")
    rows, width = check_shape("X", x, (-1, -1))
    if attrs["paddingTrainable"]:
        require(padding is not None, "paddingTrainable needs PaddingData")
        check_shape("PaddingData", padding or x, (max(-first, 0) + max(first + count - 1, 0), width), like=x)
    return TensorSpec((rows, check_shape("Filter", filters, (numel((count, width)), -1), like=x)[1]), x.dtype)


_CONV: dict[str, Any] = {
    "attrs": {"contextLength": required("int"), "contextStart": 0, "paddingTrainable": False},
    "only": {"contextStride": 1},
    "dtypes": FLOATS,
    "lod": True,
}


def _conv_contexts(x: Ragged, padding: Ragged | None, **attrs: Any) -> tuple[Array, Array]:
    trained = padding.data if padding is not None and attrs["paddingTrainable"] else None
    return _contexts(x.data, lod_spans("X", x), attrs["contextStart"], attrs["contextLength"], trained)


@numpy_op("sequence_conv", inputs="X Filter PaddingData?", infer=_conv_spec, gradient="sequence_conv_grad", **_CONV)
def _sequence_conv(x: Ragged, filters: Ragged, padding: Ragged | None, **attrs: Any) -> Ragged:
    table, sources = _conv_contexts(x, padding, **attrs)
    return Ragged(table[sources].reshape(len(x.data), len(filters.data)) @ filters.data, x.lod)


def _conv_grad_specs(
    x: TensorSpec, filters: TensorSpec, padding: TensorSpec | None, grad: TensorSpec, **attrs: Any
) -> Specs:
    check_shape("Out@GRAD", grad, _conv_spec(x, filters, padding, **attrs).shape, like=x)
    return like_first(x), like_first(filters), padding and like_first(padding)


@numpy_op(
    "sequence_conv_grad",
    inputs="X Filter PaddingData? Out@GRAD",
    outputs="X@GRAD? Filter@GRAD? PaddingData@GRAD?",
    infer=_conv_grad_specs,
    **_CONV,
)
def _sequence_conv_grad(
    x: Ragged, filters: Ragged, padding: Ragged | None, grad: Ragged, **attrs: Any
) -> tuple[Ragged, Array, Array | None]:
    table, sources = _conv_contexts(x, padding, **attrs)
    of_x, of_padding = np.split(_table_grad(table, sources, grad.data @ filters.data.T), [len(x.data)])
    of_filters = table[sources].reshape(len(x.data), len(filters.data)).T @ grad.data
    if attrs["paddingTrainable"]:
        return Ragged(of_x, x.lod), of_filters, of_padding
    return Ragged(of_x, x.lod), of_filters, None if padding is None else np.zeros_like(padding.data)


def _row_conv_spec(x: TensorSpec, filters: TensorSpec) -> TensorSpec:
    require(len(x.shape) in (2, 3), "X must have rank 2 and a LoD, or rank 3")
    check_shape("Filter", filters, (-1, x.shape[-1]), like=x)
    return like_first(x)


def _lookaheads(x: Ragged, count: int) -> tuple[Array, Array]:
    if x.data.ndim == 3:
        return _contexts(*padded_spans("X", x.data, np.full(len(x.data), x.data.shape[1])), 0, count)
    return _contexts(x.data, lod_spans("X", x), 0, count)


@numpy_op("row_conv", inputs="X Filter", dtypes=FLOATS, infer=_row_conv_spec, lod=True, gradient="row_conv_grad")
def _row_conv(x: Ragged, filters: Ragged) -> Array:
    table, sources = _lookaheads(x, len(filters.data))
    result: Array = np.einsum("rkw,kw->rw", table[sources], filters.data)
    return result.reshape(x.data.shape)


def _row_conv_grad_specs(x: TensorSpec, filters: TensorSpec, grad: TensorSpec) -> Specs:
    check_shape("Out@GRAD", grad, _row_conv_spec(x, filters).shape, like=x)
    return like_first(x), like_first(filters)


@numpy_op(
    "row_conv_grad",
    inputs="X Filter Out@GRAD",
    outputs="X@GRAD? Filter@GRAD?",
    dtypes=FLOATS,
    infer=_row_conv_grad_specs,
    lod=True,
)
def _row_conv_grad(x: Ragged, filters: Ragged, grad: Ragged) -> tuple[Array, Array]:
    table, sources = _lookaheads(x, len(filters.data))
    of_rows = grad.data.reshape(len(sources), table.shape[1])
    of_x = _table_grad(table, sources, of_rows[:, None] * filters.data)[:-1]
    return of_x.reshape(x.data.shape), np.einsum("rkw,rw->kw", table[sources], of_rows)
