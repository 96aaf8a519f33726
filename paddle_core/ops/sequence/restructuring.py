"""The rarer ops that cut, mask and reshape sequences. rows.pyx has the common ones."""

from typing import Any

import numpy as np

from paddle_core.core.op_attrs import ints, required
from paddle_core.core.op_values import Array, Ragged, TensorSpec
from paddle_core.core.registry import no_gradient, numpy_op
from paddle_core.core.vartype import VarType, spec_dtype, working_dtype
from paddle_core.ops.offsets import offsets_of
from paddle_core.ops.sequence.spans import Spans, lod_spans
from paddle_core.ops.shape_rules import check_integers, check_shape, require


def _other_rows(x: TensorSpec, *_inputs: Any, **_attrs: Any) -> TensorSpec:
    require(x.shape, "X must have rows")
    return TensorSpec((-1, *x.shape[1:]), x.dtype)


@numpy_op("sequence_slice", inputs="X Offset Length", infer=_other_rows, lod=True)
def _sequence_slice(x: Ragged, offsets: Ragged, lengths: Ragged) -> Ragged:
    whole, skipped, kept = lod_spans("X", x), offsets.data.ravel(), lengths.data.ravel()
    for given in (skipped, kept):
        valid = given.dtype.kind == "i" and len(given) == len(whole.lengths)
        require(valid, "Offset and Length must hold an integer for each sequence")
    require(((skipped >= 0) & (kept >= 0) & (kept <= whole.lengths - skipped)).all(), "a slice leaves its sequence")
    return Spans(whole.starts + skipped, kept).gather(x.data)


def _reshape_spec(x: TensorSpec, *, new_dim: int) -> TensorSpec:
    check_shape("X", x, (-1, -1))
    require(0 < new_dim < 2**31, "new_dim must be positive")
    return TensorSpec((-1, new_dim), x.dtype)


@numpy_op("sequence_reshape", attrs={"new_dim": required("int")}, infer=_reshape_spec, lod=True)
def _sequence_reshape(x: Ragged, *, new_dim: int) -> Ragged:
    lengths, left_over = np.divmod(lod_spans("X", x).lengths * x.data.shape[1], new_dim)
    require(not left_over.any(), f"the size of each sequence must be a multiple of {new_dim}")
    return Ragged(x.data.reshape(lengths.sum(), new_dim), [offsets_of(lengths)])


def _mask_spec(lengths: TensorSpec, *, maxlen: int | None, out_dtype: int) -> TensorSpec:
    require(maxlen != 0, "maxlen must be positive, or negative for the longest length")
    if maxlen is not None and maxlen < 0 and lengths.value is not None:
        maxlen = max(int(lengths.value.max(initial=0)), 0)
    return TensorSpec((*lengths.shape, -1 if maxlen is None else max(maxlen, -1)), spec_dtype(out_dtype))


@numpy_op(
    "sequence_mask",
    outputs="Y",
    attrs={"maxlen": -1, "out_dtype": int(VarType.INT64)},
    tensor_attrs={"maxlen": ["MaxLenTensor"]},
    infer=_mask_spec,
    gradient=no_gradient,
)
def _sequence_mask(lengths: Array, **attrs: Any) -> Array:
    spec = _mask_spec(TensorSpec(lengths.shape, lengths.dtype, lengths), **attrs)
    if not lengths.size:
        return np.empty(spec.shape, working_dtype(attrs["out_dtype"]))
    mask: Array = np.arange(spec.shape[-1]) < lengths[..., None]
    return mask.astype(working_dtype(attrs["out_dtype"]))


def _ids_spec(x: TensorSpec, width: int = 1) -> TensorSpec:
    check_integers("X", x)
    require(0 < width < 2**31, "win_size must be positive")
    return TensorSpec((check_shape("X", x, (-1, 1))[0], width), x.dtype)


@numpy_op(
    "sequence_enumerate",
    attrs={"win_size": required("int"), "pad_value": 0},
    infer=lambda x, win_size, **_: _ids_spec(x, win_size),
    lod=True,
    gradient=no_gradient,
)
def _sequence_enumerate(x: Ragged, *, win_size: int, pad_value: int) -> Ragged:
    spans = lod_spans("X", x)
    rows = np.arange(len(x.data))[:, None] + np.arange(win_size)
    inside = rows < (spans.starts + spans.lengths).repeat(spans.lengths)[:, None]
    return Ragged(np.where(inside, x.data.take(rows, mode="clip"), pad_value).astype(x.data.dtype), x.lod)


@numpy_op(
    "sequence_erase",
    attrs={"tokens": ints()},
    infer=lambda x, **_: _other_rows(_ids_spec(x)),
    lod=True,
    gradient=no_gradient,
)
def _sequence_erase(x: Ragged, *, tokens: list[int]) -> Ragged:
    require(x.lod, "X must have a LoD")
    kept = np.flatnonzero(~np.isin(x.data, tokens))
    return Ragged(x.data[kept], [*x.lod[:-1], np.searchsorted(kept, x.lod[-1]).tolist()])
