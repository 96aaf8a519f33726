"""Sorting, searching and counting."""

from typing import Any

import numpy as np

from paddle_core.core.op_attrs import ints, required
from paddle_core.core.op_values import Array, TensorSpec
from paddle_core.core.registry import NUMBERS, no_gradient, numpy_op
from paddle_core.core.vartype import VarType
from paddle_core.ops.shape_rules import axis_of, index_dtype, like_first, make_spec, require, shapes_agree, with_dims

_INTEGERS = "int32 int64"


@numpy_op(
    "where_index", inputs="Condition", infer=lambda x: make_spec([-1, len(x.shape)], "int64"), gradient=no_gradient
)
def _where_index(condition: Array) -> Array:
    return np.argwhere(condition).astype(np.int64)


def _order(x: Array, axis: int, descending: bool = False) -> Array:
    """Stable either way. A NaN is the largest value."""
    if not descending:
        return np.argsort(x, axis, kind="stable").astype(np.int64)
    return np.asarray(x.shape[axis] - 1 - np.flip(_order(np.flip(x, axis), axis), axis))


def _infer_argsort(x: TensorSpec, axis: int, descending: bool) -> tuple[TensorSpec, TensorSpec]:
    axis_of(axis, len(x.shape))
    return like_first(x), make_spec(x.shape, "int64")


@numpy_op(
    "argsort",
    outputs="Out Indices",
    attrs={"axis": -1, "descending": False},
    dtypes=f"{NUMBERS} float16 int16 uint8",
    infer=_infer_argsort,
    gradient="argsort_grad",
)
def _argsort(x: Array, axis: int, descending: bool) -> tuple[Array, Array]:
    lines = np.atleast_1d(x)
    order = _order(lines, axis, descending)
    return np.take_along_axis(lines, order, axis).reshape(x.shape), order.reshape(x.shape)


def _infer_one_per_line(x: TensorSpec, axis: int, keepdim: bool, k: int = 1) -> tuple[TensorSpec, TensorSpec]:
    length = (x.shape or (1,))[axis_of(axis, len(x.shape))]
    require(k >= 1 and (k <= length or length < 0), f"the axis has {length} elements, so there is no number {k}")
    shape = with_dims(x.shape, axis, *[1] * (keepdim and bool(x.shape)))
    return make_spec(shape, x.dtype), make_spec(shape, "int64")


def _one_per_line(x: Array, indices: Array, axis: int, keepdim: bool) -> tuple[Array, Array]:
    values = np.take_along_axis(np.atleast_1d(x), indices, axis)
    return (values, indices) if keepdim and x.ndim else (values.squeeze(axis), indices.squeeze(axis))


_PER_LINE: dict[str, Any] = {"outputs": "Out Indices", "dtypes": NUMBERS, "infer": _infer_one_per_line}


@numpy_op("kthvalue", attrs={"k": 1, "axis": -1, "keepdim": False}, gradient="kthvalue_grad", **_PER_LINE)
def _kthvalue(x: Array, k: int, axis: int, keepdim: bool) -> tuple[Array, Array]:
    return _one_per_line(x, np.take(_order(np.atleast_1d(x), axis), [k - 1], axis), axis, keepdim)


@numpy_op("mode", attrs={"axis": -1, "keepdim": False}, gradient="mode_grad", **_PER_LINE)
def _mode(x: Array, axis: int, keepdim: bool) -> tuple[Array, Array]:
    """The smallest of the most frequent values, at its last position."""
    lines = np.moveaxis(np.atleast_1d(x), axis, -1)
    order = _order(lines, -1)
    values = np.take_along_axis(lines, order, -1)
    positions = np.arange(lines.shape[-1])
    run_starts = np.maximum.accumulate(np.where(values != np.roll(values, 1, -1), positions, 0), -1)
    longest_end = np.argmax(positions - run_starts, -1)[..., None]
    return _one_per_line(x, np.moveaxis(np.take_along_axis(order, longest_end, -1), -1, axis), axis, keepdim)


def _unique_specs(x: TensorSpec, axis: list[int], dtype: int, lists: int) -> tuple[TensorSpec, ...]:
    out = make_spec(with_dims(x.shape, axis[0], -1) if axis else [-1], x.dtype)
    return (out, *[make_spec([-1], index_dtype(dtype))] * lists)


def _find_unique(x: Array, axis: list[int], dtype: int, is_sorted: bool) -> tuple[Array, ...]:
    """The values, where each first occurs, which of them each element is, and how often each occurs."""
    along = axis[0] if axis else None
    values, first, inverse, counts = np.unique(x, True, True, True, axis=along)
    if not is_sorted:
        order = np.argsort(first)
        values, first, counts = np.take(values, order, along), first[order], counts[order]
        inverse = np.argsort(order)[inverse]
    return (values, *(numbers.ravel().astype(index_dtype(dtype)) for numbers in (first, inverse, counts)))


numpy_op(
    "unique",
    outputs="Out Indices? Index? Counts?",
    attrs={"axis": ints(), "dtype": int(VarType.INT64), "is_sorted": False},
    dtypes=NUMBERS,
    infer=lambda x, axis, dtype, is_sorted: _unique_specs(x, axis, dtype, 3),
    gradient=no_gradient,
)(_find_unique)


@numpy_op(
    "unique_with_counts",
    outputs="Out Index Count",
    attrs={"dtype": required("int")},
    dtypes=NUMBERS,
    infer=lambda x, dtype: _unique_specs(x, [], dtype, 2),
    gradient=no_gradient,
)
def _unique_with_counts(x: Array, dtype: int) -> tuple[Array, Array, Array]:
    values, _, inverse, counts = _find_unique(x, [], dtype, is_sorted=False)
    return values, inverse, counts


@numpy_op(
    "unique_consecutive",
    outputs="Out Index? Counts?",
    attrs={"axis": ints(), "dtype": int(VarType.INT64)},
    dtypes=NUMBERS,
    infer=lambda x, axis, dtype: _unique_specs(x, axis, dtype, 2),
    gradient=no_gradient,
)
def _unique_consecutive(x: Array, axis: list[int], dtype: int) -> tuple[Array, Array, Array]:
    items = np.moveaxis(x, axis[0], 0) if axis else x.ravel()
    is_new = np.ones(len(items), bool)
    is_new[1:] = (items[1:] != items[:-1]).any(tuple(range(1, items.ndim)))
    counts = np.diff(np.flatnonzero(is_new), append=len(items))
    values = np.moveaxis(items[is_new], 0, axis[0] if axis else 0)
    return values, (np.cumsum(is_new) - 1).astype(index_dtype(dtype)), counts.astype(index_dtype(dtype))


def _infer_searchsorted(ordered: TensorSpec, values: TensorSpec, out_int32: bool, right: bool) -> TensorSpec:
    rows_match = len(ordered.shape) > 1 and shapes_agree(values.shape, (*ordered.shape[:-1], -1))
    require(len(ordered.shape) == 1 or rows_match, "SortedSequence must be 1-D, or have a row for each row of Values")
    return make_spec(values.shape, "int32" if out_int32 else "int64")


@numpy_op(
    "searchsorted",
    inputs="SortedSequence Values",
    attrs={"out_int32": False, "right": False},
    dtypes=NUMBERS,
    infer=_infer_searchsorted,
    gradient=no_gradient,
)
def _searchsorted(ordered: Array, values: Array, out_int32: bool, right: bool) -> Array:
    out = np.zeros(values.shape, np.int32 if out_int32 else np.int64)
    for row in np.ndindex(ordered.shape[:-1]) if out.size else ():
        out[row] = np.searchsorted(ordered[row], values[row], "right" if right else "left")
    return out


def _infer_bincount(x: TensorSpec, weights: TensorSpec | None, minlength: int | None) -> TensorSpec:
    require(len(x.shape) == 1, "X must be 1-D")
    length = None if x.value is None or minlength is None else max(int(x.value.max(initial=-1)) + 1, minlength)
    return make_spec([length], weights.dtype if weights is not None and weights.dtype.kind == "f" else "int64")


@numpy_op(
    "bincount",
    inputs="X Weights?",
    attrs={"minlength": 0},
    dtypes=_INTEGERS,
    infer=_infer_bincount,
    gradient=no_gradient,
)
def _bincount(x: Array, weights: Array | None, minlength: int) -> Array:
    dtype = weights.dtype if weights is not None and weights.dtype.kind == "f" else np.int64
    return np.bincount(x, weights, minlength).astype(dtype)


def _infer_histogram(x: TensorSpec, bins: int, **bounds: int) -> TensorSpec:
    require(bins >= 1 and bounds["min"] <= bounds["max"], "bins must be positive, and min at most max")
    return make_spec([bins], "int64")


@numpy_op(
    "histogram", attrs={"bins": 100, "min": 0, "max": 0}, dtypes=NUMBERS, infer=_infer_histogram, gradient=no_gradient
)
def _histogram(x: Array, bins: int, **bounds: int) -> Array:
    low, high = float(bounds["min"]), float(bounds["max"])
    if low == high and x.size:
        low, high = float(x.min()), float(x.max())
    if low == high:
        low, high = low - 1, high + 1
    require(np.isfinite([low, high]).all(), "the range of the input is not finite")
    inside = x[(low <= x) & (x <= high)]
    positions = ((inside - low) * bins / (high - low)).astype(np.int64)
    return np.bincount(np.minimum(positions, bins - 1), minlength=bins).astype(np.int64)


@numpy_op(
    "shard_index",
    attrs={**dict.fromkeys(("index_num", "nshards", "shard_id"), required("int")), "ignore_value": -1},
    dtypes=_INTEGERS,
    infer=like_first,
    gradient=no_gradient,
)
def _shard_index(x: Array, index_num: int, nshards: int, shard_id: int, ignore_value: int) -> Array:
    require(0 <= shard_id < nshards, "shard_id must be from 0 to below nshards")
    require(((x >= 0) & (x < index_num)).all(), "every index must be from 0 to below index_num")
    shards, offsets = np.divmod(x, -(-index_num // nshards))
    return np.where(shards == shard_id, offsets, ignore_value).astype(x.dtype)
