"""Reading and writing parts of sequences, and changing the width of their rows."""

import numpy as np

from paddle_core.core.op_attrs import required
from paddle_core.core.op_values import Array, Ragged, TensorSpec
from paddle_core.core.registry import NUMBERS, numpy_op
from paddle_core.ops.offsets import offsets_of
from paddle_core.ops.sequence.row_gradients import gradient_of_rows
from paddle_core.ops.sequence.spans import Spans, lod_spans
from paddle_core.ops.shape_rules import Shape, check_integers, check_shape, like_first, require


def _slices(x: Ragged, offsets: Ragged, lengths: Ragged) -> Spans:
    whole, skipped, kept = lod_spans("X", x), offsets.data.ravel(), lengths.data.ravel()
    for given in (skipped, kept):
        valid = given.dtype.kind == "i" and len(given) == len(whole.lengths)
        require(valid, "Offset and Length must hold an integer for each sequence")
    require(((skipped >= 0) & (kept >= 0) & (kept <= whole.lengths - skipped)).all(), "a slice leaves its sequence")
    return Spans(whole.starts + skipped, kept)


def _slice_spec(x: TensorSpec, offsets: TensorSpec, lengths: TensorSpec) -> TensorSpec:
    require(x.shape, "X must have rows")
    return TensorSpec((-1, *x.shape[1:]), x.dtype)


@numpy_op("sequence_slice", inputs="X Offset Length", infer=_slice_spec, lod=True, gradient="sequence_slice_grad")
def _sequence_slice(x: Ragged, offsets: Ragged, lengths: Ragged) -> Ragged:
    return _slices(x, offsets, lengths).gather(x.data)


@numpy_op(
    "sequence_slice_grad",
    inputs="X Offset Length Out@GRAD",
    outputs="X@GRAD?",
    no_need_buffer="X",
    infer=like_first,
    lod=True,
)
def _sequence_slice_grad(x: Ragged, offsets: Ragged, lengths: Ragged, grad: Ragged) -> Ragged:
    return gradient_of_rows(x, _slices(x, offsets, lengths).rows(), grad.data)


def _reshape_spec(x: TensorSpec, *, new_dim: int) -> TensorSpec:
    check_shape("X", x, (-1, -1))
    require(0 < new_dim < 2**31, "new_dim must be positive")
    return TensorSpec((-1, new_dim), x.dtype)


@numpy_op(
    "sequence_reshape",
    attrs={"new_dim": required("int")},
    infer=_reshape_spec,
    lod=True,
    gradient="sequence_reshape_grad",
)
def _sequence_reshape(x: Ragged, *, new_dim: int) -> Ragged:
    lengths, left_over = np.divmod(lod_spans("X", x).lengths * x.data.shape[1], new_dim)
    require(not left_over.any(), f"the size of each sequence must be a multiple of {new_dim}")
    return Ragged(x.data.reshape(lengths.sum(), new_dim), [offsets_of(lengths)])


def _scatter_spec(x: TensorSpec, ids: TensorSpec, updates: TensorSpec) -> TensorSpec:
    check_integers("Ids", ids)
    check_shape("Updates", updates, check_shape("Ids", ids, (-1, 1)), like=x)
    return TensorSpec(check_shape("X", x, (-1, -1)), x.dtype)


def _scattered_at(ids: Ragged, shape: Shape) -> tuple[Array, Array]:
    spans = lod_spans("Ids", ids)
    require(len(spans.lengths) <= shape[0], "X must have a row for each sequence of Ids")
    require(((ids.data >= 0) & (ids.data < shape[1])).all(), "Ids must be columns of X")
    return spans.numbers(), ids.data[:, 0]


@numpy_op(
    "sequence_scatter",
    inputs="X Ids Updates",
    dtypes=NUMBERS,
    infer=_scatter_spec,
    lod=True,
    gradient="sequence_scatter_grad",
)
def _sequence_scatter(x: Ragged, ids: Ragged, updates: Ragged) -> Array:
    result = x.data.copy()
    np.add.at(result, _scattered_at(ids, result.shape), updates.data[:, 0])
    return result


@numpy_op(
    "sequence_scatter_grad",
    inputs="Out@GRAD Ids Updates",
    outputs="X@GRAD? Updates@GRAD?",
    no_need_buffer="Updates",
    infer=lambda grad, ids, updates: (_scatter_spec(grad, ids, updates), like_first(updates)),
    lod=True,
)
def _sequence_scatter_grad(grad: Ragged, ids: Ragged, updates: Ragged) -> tuple[Ragged, Ragged]:
    return grad, Ragged(grad.data[_scattered_at(ids, grad.data.shape)][:, None], updates.lod)
