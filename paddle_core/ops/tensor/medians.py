"""Medians over any axes, with NaN either spread or left out."""

from functools import partial
from typing import Any

import numpy as np

from paddle_core.core.op_attrs import choice, ints
from paddle_core.core.op_values import Array, TensorSpec
from paddle_core.core.registry import FLOATS, NUMBERS, numpy_op
from paddle_core.ops.shape_rules import INT64, axes_of, check_count, common_dtype, make_spec, numel, reduced_shape

_ATTRS = {"axis": ints(), "keepdim": True, "mode": choice("avg", "min")}


def _lines(x: Array, axis: list[int]) -> Array:
    """A matrix with a row for each median."""
    axes = axes_of(axis, x.ndim)
    moved = np.moveaxis(x, axes, range(-len(axes), 0))
    return moved.reshape(numel(moved.shape[: x.ndim - len(axes)]), numel(moved.shape[x.ndim - len(axes) :]))


def _infer(x: TensorSpec, axis: list[int], keepdim: bool, mode: str) -> tuple[TensorSpec, TensorSpec]:
    shape = reduced_shape(x.shape, axes_of(axis, len(x.shape)), keepdim)
    return make_spec(shape, x.dtype), make_spec([*shape, 2] if mode == "avg" else shape, INT64)


def _middles(lines: Array, skips_nan: bool, mode: str) -> Array:
    """For each line, where the two elements lie whose mean is its median; -1 if it has none."""
    if not lines.size:
        return np.full((len(lines), 2), -1)
    is_nan = np.isnan(lines)
    counts = lines.shape[1] - is_nan.sum(1)
    ranks = np.stack([(counts - 1) // 2, counts // 2 if mode == "avg" else (counts - 1) // 2], 1)
    middles = np.take_along_axis(np.argsort(lines, 1, kind="stable"), ranks, 1)
    if skips_nan:
        return np.where(counts[:, None] > 0, middles, -1)
    return np.where(is_nan.any(1, keepdims=True), is_nan.argmax(1, keepdims=True), middles)


def _median(skips_nan: bool, x: Array, axis: list[int], keepdim: bool, mode: str) -> tuple[Array, Array]:
    lines = _lines(x, axis)
    middles = _middles(lines, skips_nan, mode)
    if lines.size:
        low, high = np.take_along_axis(lines, middles, 1).T
        values = np.where(low == high, low, (low / 2 + high / 2).astype(x.dtype))
    else:
        values = np.full(len(lines), np.nan if x.dtype.kind == "f" else 0, x.dtype)
    out, indices = _infer(make_spec(x.shape, x.dtype), axis, keepdim, mode)
    return values.reshape(out.shape), middles[:, : 1 + (mode == "avg")].astype(INT64).reshape(indices.shape)


def _infer_grad(x: TensorSpec, grad: TensorSpec, **attrs: Any) -> TensorSpec:
    check_count("the gradient", grad, numel(_infer(x, **attrs)[0].shape))
    return make_spec(x.shape, common_dtype(x, grad))


def _median_grad(skips_nan: bool, x: Array, grad: Array, axis: list[int], keepdim: bool, mode: str) -> Array:
    middles = _middles(_lines(x, axis), skips_nan, mode)
    lines = np.nonzero(middles >= 0)[0]
    positions = _lines(np.arange(x.size).reshape(x.shape), axis)[lines, middles[middles >= 0]]
    return np.bincount(positions, grad.ravel()[lines] / 2, x.size).astype(x.dtype).reshape(x.shape)


for _type, _source, _result, _indices in (("median", "x", "out", "medians"), ("nanmedian", "X", "Out", "MedianIndex")):
    numpy_op(
        _type,
        inputs=_source,
        outputs=f"{_result} {_indices}?",
        attrs=_ATTRS,
        dtypes=NUMBERS,
        infer=_infer,
        gradient=f"{_type}_grad",
    )(partial(_median, _type == "nanmedian"))
    numpy_op(
        f"{_type}_grad",
        inputs=f"{_source} {_result}@GRAD",
        outputs=f"{_source}@GRAD?",
        attrs=_ATTRS,
        ignored_inputs=f"{_result} {_indices}",
        dtypes=FLOATS,
        infer=_infer_grad,
    )(partial(_median_grad, _type == "nanmedian"))
