"""Ops that repeat, join, cut, pad and relabel sequences, leaving the values of their rows alone."""

from typing import Any

import numpy as np

from paddle_core.core.op_attrs import ints, required
from paddle_core.core.op_values import Array, Ragged, TensorSpec
from paddle_core.core.registry import GradientBuilder, no_gradient, numpy_op
from paddle_core.core.vartype import VarType, numpy_dtype
from paddle_core.ops.sequence.spans import Spans, lod_spans, padded_spans, spans_between
from paddle_core.ops.vision.rules import (
    INT64,
    Specs,
    expect,
    expect_integers,
    like_first,
    offsets_of,
    product,
    require,
)


def _other_rows(x: TensorSpec, *_inputs: Any, **_attrs: Any) -> TensorSpec:
    require(x.shape, "X must have rows")
    return TensorSpec((-1, *x.shape[1:]), x.dtype)


def _lod_reset_gradient(builder: GradientBuilder) -> None:
    builder.emit("assign", {"X": builder.output_grad("Out")}, {"Out": builder.input_grad("X")})


@numpy_op(
    "lod_reset",
    inputs="X Y?",
    attrs={"target_lod": ints(), "append": False},
    infer=like_first,
    lod=True,
    gradient=_lod_reset_gradient,
)
def _lod_reset(x: Ragged, y: Ragged | None, *, target_lod: list[int], append: bool) -> Ragged:
    if y is not None and y.lod:
        lod = y.lod
    else:
        require(y is None or y.data.dtype.kind == "i", "Y must have a LoD, or hold offsets as integers")
        lod = [*(x.lod if append else []), target_lod if y is None else y.data.ravel().tolist()]
    offsets, rows = lod[-1], len(x.data) if x.data.ndim else -1
    valid = offsets[:1] == [0] and offsets[-1] == rows and offsets == sorted(offsets)
    require(valid, f"the new offsets must rise from 0 to the {rows} rows of X")
    return Ragged(x.data, lod)


@numpy_op("sequence_expand", inputs="X Y", attrs={"ref_level": -1}, infer=_other_rows, lod=True)
def _sequence_expand(x: Ragged, y: Ragged, *, ref_level: int) -> Ragged:
    require(y.lod and -1 <= ref_level < len(y.lod), f"Y must have a LoD with level {ref_level}")
    require(len(x.lod) <= 1, "X must have at most one level of LoD")
    repeats = np.diff(y.lod[ref_level])
    if not len(repeats):
        return x
    own = spans_between(x.lod[0] if x.lod else list(range(len(x.data) + 1)))
    require(len(own.lengths) == len(repeats), f"X has {len(own.lengths)} sequences, but Y has {len(repeats)}")
    expanded = Spans(own.starts.repeat(repeats), own.lengths.repeat(repeats)).gather(x.data)
    return expanded if x.lod else Ragged(expanded.data, [])


@numpy_op("sequence_expand_as", inputs="X Y", infer=_other_rows, lod=True)
def _sequence_expand_as(x: Ragged, y: Ragged) -> Ragged:
    repeats = lod_spans("Y", y).lengths
    require(len(repeats) == len(x.data), f"X has {len(x.data)} rows, but Y has {len(repeats)} sequences")
    return Ragged(x.data.repeat(repeats, 0), y.lod)


def _concat_spec(parts: list[TensorSpec]) -> TensorSpec:
    spec = _other_rows(parts[0])
    for part in parts:
        expect("each X", part, *spec.shape, like=spec)
    return spec


@numpy_op("sequence_concat", inputs="X+", infer=_concat_spec, lod=True)
def _sequence_concat(parts: list[Ragged]) -> Ragged:
    spans = [lod_spans("each X", part) for part in parts]
    require(len({len(own.lengths) for own in spans}) == 1, "each X must have the same number of sequences")
    order = np.argsort(np.concatenate([own.numbers() for own in spans]), kind="stable")
    lengths = np.sum([own.lengths for own in spans], 0)
    return Ragged(np.concatenate([part.data for part in parts])[order], [offsets_of(lengths)])


@numpy_op("sequence_reverse", outputs="Y", infer=like_first, lod=True)
def _sequence_reverse(x: Ragged) -> Ragged:
    spans = lod_spans("X", x)
    return Ragged(x.data[(spans.starts + spans.lengths - 1).repeat(spans.lengths) - spans.steps()], x.lod)


@numpy_op("sequence_slice", inputs="X Offset Length", infer=_other_rows, lod=True)
def _sequence_slice(x: Ragged, offsets: Ragged, lengths: Ragged) -> Ragged:
    whole, skipped, kept = lod_spans("X", x), offsets.data.ravel(), lengths.data.ravel()
    for given in (skipped, kept):
        valid = given.dtype.kind == "i" and len(given) == len(whole.lengths)
        require(valid, "Offset and Length must hold an integer for each sequence")
    require(((skipped >= 0) & (kept >= 0) & (kept <= whole.lengths - skipped)).all(), "a slice leaves its sequence")
    return Spans(whole.starts + skipped, kept).gather(x.data)


def _reshape_spec(x: TensorSpec, *, new_dim: int) -> TensorSpec:
    expect("X", x, -1, -1)
    require(0 < new_dim < 2**31, "new_dim must be positive")
    return TensorSpec((-1, new_dim), x.dtype)


@numpy_op("sequence_reshape", attrs={"new_dim": required("int")}, infer=_reshape_spec, lod=True)
def _sequence_reshape(x: Ragged, *, new_dim: int) -> Ragged:
    lengths, left_over = np.divmod(lod_spans("X", x).lengths * x.data.shape[1], new_dim)
    require(not left_over.any(), f"the size of each sequence must be a multiple of {new_dim}")
    return Ragged(x.data.reshape(lengths.sum(), new_dim), [offsets_of(lengths)])


def _pad_specs(x: TensorSpec, filling: TensorSpec, *, padded_length: int) -> Specs:
    row = _other_rows(x).shape[1:]
    expect("PadValue", filling, *(filling.shape if product(*filling.shape) in (1, -1) else row), like=x)
    require(padded_length >= -1, "padded_length must be a length, or -1 for that of the longest sequence")
    return TensorSpec((-1, padded_length, *row), x.dtype), TensorSpec((-1,), INT64)


@numpy_op(
    "sequence_pad", inputs="X PadValue", outputs="Out Length?", attrs={"padded_length": -1}, infer=_pad_specs, lod=True
)
def _sequence_pad(x: Ragged, filling: Ragged, *, padded_length: int) -> tuple[Ragged, Ragged]:
    spans = lod_spans("X", x)
    longest = int(spans.lengths.max(initial=0))
    require(padded_length < 0 or padded_length >= longest, f"padded_length is below {longest}, the longest sequence")
    value = filling.data.reshape(()) if filling.data.size == 1 else filling.data
    return Ragged(spans.pad(x.data, max(padded_length, longest), value), []), Ragged(spans.lengths, [])


def _unpad_spec(x: TensorSpec, _lengths: TensorSpec) -> TensorSpec:
    require(len(x.shape) >= 2, "X must have the shape [batch, steps, ...]")
    return TensorSpec((-1, *(x.shape[2:] or (1,))), x.dtype)


@numpy_op("sequence_unpad", inputs="X Length", infer=_unpad_spec)
def _sequence_unpad(x: Array, lengths: Array) -> Ragged:
    rows, spans = padded_spans("X", x[..., None] if x.ndim == 2 else x, lengths)
    return spans.gather(rows)


def _mask_spec(lengths: TensorSpec, *, maxlen: int | None, out_dtype: int) -> TensorSpec:
    require(maxlen != 0, "maxlen must be positive, or negative for the longest length")
    if maxlen is not None and maxlen < 0 and lengths.value is not None:
        maxlen = max(int(lengths.value.max(initial=0)), 0)
    return TensorSpec((*lengths.shape, -1 if maxlen is None else max(maxlen, -1)), numpy_dtype(out_dtype))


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
        return np.empty(spec.shape, spec.dtype)
    mask: Array = np.arange(spec.shape[-1]) < lengths[..., None]
    return mask.astype(spec.dtype)


def _ids_spec(x: TensorSpec, width: int = 1) -> TensorSpec:
    expect_integers("X", x)
    require(0 < width < 2**31, "win_size must be positive")
    return TensorSpec((expect("X", x, -1, 1)[0], width), x.dtype)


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
