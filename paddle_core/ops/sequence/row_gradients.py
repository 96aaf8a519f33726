"""The gradients of the ops that move whole rows of sequences, most of which are in rows.pyx."""

from typing import Any

import numpy as np

from paddle_core.core.op_values import Array, Ragged
from paddle_core.core.registry import numpy_op
from paddle_core.ops.segments import sum_segments
from paddle_core.ops.sequence.spans import Spans, lod_spans, padded_spans
from paddle_core.ops.shape_rules import INT64, like_first, require


def gradient_of_rows(x: Ragged, sources: Array, grad: Array) -> Ragged:
    """The gradient of `x`, for a result that consists of these rows of it."""
    shape = (len(sources), *x.data.shape[1:])
    require(grad.shape == shape, f"Out@GRAD must have shape {list(shape)}, not {list(grad.shape)}")
    return Ragged(sum_segments(grad, sources, len(x.data)), x.lod)


_OF_X: dict[str, Any] = {"outputs": "X@GRAD?", "infer": like_first, "lod": True}


def _same_elements(x: Ragged, grad: Ragged) -> Ragged:
    return Ragged(grad.data.reshape(x.data.shape), x.lod)


for _type in ("lod_reset_grad", "sequence_reshape_grad"):
    numpy_op(_type, inputs="X Out@GRAD", no_need_buffer="X", **_OF_X)(_same_elements)


def _each_row(x: Ragged) -> Spans:
    return Spans(np.arange(len(x.data)), np.ones(len(x.data), INT64))


def _gradient_of_repeats(x: Ragged, own: Spans, repeats: Array, grad: Ragged) -> Ragged:
    require(len(repeats) == len(own.lengths), f"X has {len(own.lengths)} sequences, but Y has {len(repeats)}")
    return gradient_of_rows(x, Spans(own.starts.repeat(repeats), own.lengths.repeat(repeats)).rows(), grad.data)


@numpy_op("sequence_expand_grad", inputs="X Y Out@GRAD", attrs={"ref_level": -1}, no_need_buffer="X Y", **_OF_X)
def _expand_grad(x: Ragged, y: Ragged, grad: Ragged, ref_level: int) -> Ragged:
    require(y.lod and -1 <= ref_level < len(y.lod), f"Y must have a LoD with level {ref_level}")
    repeats = np.diff(y.lod[ref_level])
    if not repeats.size:
        return _same_elements(x, grad)
    return _gradient_of_repeats(x, lod_spans("X", x) if x.lod else _each_row(x), repeats, grad)


@numpy_op("sequence_expand_as_grad", inputs="X Y Out@GRAD", no_need_buffer="X Y", **_OF_X)
def _expand_as_grad(x: Ragged, y: Ragged, grad: Ragged) -> Ragged:
    return _gradient_of_repeats(x, _each_row(x), lod_spans("Y", y).lengths, grad)


@numpy_op(
    "sequence_concat_grad",
    inputs="X+ Out@GRAD",
    outputs="X@GRAD*",
    no_need_buffer="X",
    infer=lambda parts, grad: [like_first(part) for part in parts],
    lod=True,
)
def _concat_grad(parts: list[Ragged], grad: Ragged) -> list[Ragged]:
    lengths = np.stack([lod_spans("X", part).lengths for part in parts], 1)  # [sequences, parts]
    starts = lengths.cumsum().reshape(lengths.shape) - lengths
    return [Ragged(grad.data[Spans(starts[:, k], lengths[:, k]).rows()], part.lod) for k, part in enumerate(parts)]


@numpy_op("sequence_pad_grad", inputs="X Out@GRAD", no_need_buffer="X", **_OF_X)
def _pad_grad(x: Ragged, grad: Ragged) -> Ragged:
    rows, spans = padded_spans("Out@GRAD", grad.data, lod_spans("X", x).lengths)
    return Ragged(rows[spans.rows()], x.lod)


@numpy_op("sequence_unpad_grad", inputs="X Length? Out@GRAD", no_need_buffer="X", **_OF_X)
def _unpad_grad(x: Ragged, lengths: Ragged | None, grad: Ragged) -> Array:
    """Paddle passes no Length, and relies on the gradient's LoD."""
    _, spans = padded_spans("X", x.data, lod_spans("Out@GRAD", grad).lengths if lengths is None else lengths.data)
    return spans.pad(grad.data.reshape(spans.lengths.sum(), *x.data.shape[2:]), x.data.shape[1])
