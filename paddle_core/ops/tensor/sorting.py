"""Sorting, what is found by sorting, and searching in sorted sequences."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from paddle_core.core.op_attrs import required
from paddle_core.core.op_values import Array, TensorSpec
from paddle_core.core.registry import NUMBERS, no_gradient, numpy_op
from paddle_core.ops.shape_rules import (
    axes_of,
    axis_of,
    like_first,
    make_spec,
    reduced_shape,
    require,
    shapes_agree,
    with_dims,
)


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
    harmless="stable",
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


def _infer_extreme(x: TensorSpec, dim: int | None, keepdim: bool, flatten: bool) -> tuple[TensorSpec, TensorSpec]:
    axes = axes_of([dim or 0], len(x.shape), flatten)
    require(all(x.shape[axis] for axis in axes), "an empty axis has no largest or smallest element")
    shape = reduced_shape(x.shape if flatten or dim is not None else (-1,) * len(x.shape), axes, keepdim)
    return make_spec(shape, x.dtype), make_spec(shape, "int64")


def _extreme(find: Callable[..., Any], x: Array, dim: int, keepdim: bool, flatten: bool) -> tuple[Array, Array]:
    lines, axis = (x.ravel(), 0) if flatten or not x.ndim else (x, dim)
    indices = find(lines, axis, keepdims=True).astype(np.int64)
    shape = _infer_extreme(make_spec(x.shape, x.dtype), dim, keepdim, flatten)[0].shape
    return np.take_along_axis(lines, indices, axis).reshape(shape), indices.reshape(shape)


for _type, _find in (("max_with_index", np.argmax), ("min_with_index", np.argmin)):
    numpy_op(
        _type,
        inputs="x",
        outputs="values indices",
        attrs={"dim": required("int"), "keepdim": False, "flatten": False},
        tensor_attrs={"dim": ["DimTensor"]},
        dtypes=f"{NUMBERS} int16 uint8",
        infer=_infer_extreme,
    )(partial(_extreme, _find))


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
