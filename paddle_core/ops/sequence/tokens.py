"""Masks, windows and filters for sequences of tokens."""

from typing import Any

import numpy as np

from paddle_core.core.op_attrs import ints, required
from paddle_core.core.op_values import Array, Ragged, TensorSpec
from paddle_core.core.registry import no_gradient, numpy_op
from paddle_core.core.vartype import VarType, spec_dtype, working_dtype
from paddle_core.ops.sequence.spans import lod_spans
from paddle_core.ops.shape_rules import (
    check_integers,
    check_shape,
    make_spec,
    require,
)


def _mask_spec(lengths: TensorSpec, *, maxlen: int | None, out_dtype: int) -> TensorSpec:
    require(lengths.dtype.kind != "c", "the lengths must be real numbers")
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
    infer=lambda x, **_: make_spec([-1, 1], _ids_spec(x).dtype),
    lod=True,
    gradient=no_gradient,
)
def _sequence_erase(x: Ragged, *, tokens: list[int]) -> Ragged:
    require(x.lod, "X must have a LoD")
    kept = np.flatnonzero(~np.isin(x.data, tokens))
    return Ragged(x.data[kept], [*x.lod[:-1], np.searchsorted(kept, x.lod[-1]).tolist()])
