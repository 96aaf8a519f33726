"""Sorting, what is found by sorting, and searching in sorted sequences. A NaN is the largest value."""

import math
from functools import partial
from typing import Any

import numpy as np

from paddle_core.export.builder import Builder
from paddle_core.export.mappings.primitives import (
    any_of,
    equal,
    flat,
    is_nan,
    is_real,
    length,
    merged,
    move_last,
    positions,
    refuse_if,
    reshaped,
    take,
    take_along,
    total,
    where,
    widened,
    with_rank,
)
from paddle_core.export.mappings.scans import running_extremes
from paddle_core.export.table import mapping
from paddle_core.export.tensors import Tensor
from paddle_core.ops.shape_rules import axes_of, axis_of

Found = tuple[Tensor, ...]  # values and their indices


def _without(found: Tensor, x: Tensor, axes: tuple[int, ...], keep: bool) -> Tensor:
    """One result for each line of `x` along `axes`, in the shape that a reduction gives."""
    dims = x.builder.dims(x)
    if found.rank == x.rank and len(axes) == 1 and found.shape[axes[0]] == 1:
        return found if keep else x.builder.squeeze(found, *axes)
    return reshaped(found, [1 if axis in axes else dim for axis, dim in enumerate(dims) if keep or axis not in axes])


def _arg_extreme(op_type: str, b: Builder, x: Tensor, axis: int, keepdims: bool, flatten: bool, dtype: int) -> Tensor:
    """Here a NaN never wins, which ONNX leaves open."""
    lines = widened(x)
    if is_real(x):
        lines = where(is_nan(lines), -math.inf if op_type == "ArgMax" else math.inf, lines)
    if flatten or not x.rank:
        return reshaped(b.op(op_type, flat(lines)), [1] * x.rank * keepdims)
    return b.op(op_type, lines, axis=axis % x.rank, keepdims=keepdims)


mapping("arg_max")(partial(_arg_extreme, "ArgMax"))
mapping("arg_min")(partial(_arg_extreme, "ArgMin"))


def _extreme_with_index(op_type: str, b: Builder, x: Tensor, dim: int, keepdim: bool, flatten: bool) -> Found:
    """Here the first NaN wins."""
    lines, axis = (flat(x), 0) if flatten or not x.rank else (x, dim % x.rank)
    nans = is_nan(lines)
    first_nan = b.op("ArgMax", widened(nans), axis=axis)
    indices = where(any_of(nans, [axis], keep=True), first_nan, b.op(op_type, widened(lines), axis=axis))
    axes = axes_of([dim], x.rank, flatten)
    return _without(take_along(lines, indices, axis), x, axes, keepdim), _without(indices, x, axes, keepdim)


mapping("max_with_index")(partial(_extreme_with_index, "ArgMax"))
mapping("min_with_index")(partial(_extreme_with_index, "ArgMin"))


@mapping("top_k top_k_v2", dynamic="k")
def _top_k(b: Builder, x: Tensor, k: int | Tensor, axis: int, largest: bool) -> Found:
    lines, axis = with_rank(widened(x), 1), axis_of(axis, x.rank)
    found = b.outputs("TopK", 2, lines, b.ints([k if x.rank else 1]), axis=axis, largest=largest)
    dims = [-1 if each == axis else dim for each, dim in enumerate(lines.shape)]
    return tuple(b.refine(each, dims) if x.rank else b.scalar(each) for each in found)


@mapping("argsort")
def argsort(b: Builder, x: Tensor, axis: int, descending: bool = False) -> Found:
    return _top_k(b, x, length(with_rank(x, 1), axis), axis, descending)


@mapping("kthvalue")
def _kthvalue(b: Builder, x: Tensor, k: int, axis: int, keepdim: bool) -> Found:
    found = _top_k(b, x, k, axis, largest=False)
    return tuple(take(each, [k - 1] if keepdim else k - 1, axis) for each in found) if x.rank else found


@mapping("mode")
def _mode(b: Builder, x: Tensor, axis: int, keepdim: bool) -> Found:
    """The smallest of the most frequent values, at its last position."""
    axes, axis = axes_of([axis], x.rank), axis_of(axis, x.rank)
    values, order = argsort(b, with_rank(x, 1), axis)
    places = positions(values, axis)
    starts_run = ~equal(values, take(values, flat(places) - 1, axis))
    run_starts, _ = running_extremes(b, where(starts_run, places, 0), axis, largest=True)
    longest_end = b.op("ArgMax", places - run_starts, axis=axis)
    return tuple(_without(take_along(each, longest_end, axis), x, axes, keepdim) for each in (values, order))


def _median(skips_nan: bool, b: Builder, x: Tensor, axis: list[int], keepdim: bool, mode: str) -> Found:
    refuse_if(0 in x.shape, "its input is empty")
    axes = axes_of(axis, x.rank)
    lines = merged(move_last(x, axes), x.rank - len(axes), x.rank)
    last, (values, order) = lines.rank - 1, argsort(b, lines, -1)
    counts = total(~is_nan(lines), [last], keep=True)
    lower = b.op("Max", counts - 1, 0) / 2
    ranks = b.op("Concat", lower, counts / 2, axis=last) if mode == "avg" else lower
    if not skips_nan:  # the first NaN comes right after the numbers
        ranks = where(any_of(is_nan(lines), [last], keep=True), counts, ranks)
    middles, indices = take_along(values, ranks, last), take_along(order, ranks, last)
    low, high = take(middles, 0, last), take(middles, -1, last)
    mean = b.cast(b.cast(low, np.float64) / 2 + b.cast(high, np.float64) / 2, x.dtype)
    median = _without(where(equal(low, high), low, mean), x, axes, keepdim)
    indices = where(counts > 0, indices, -1) if skips_nan else indices
    return median, reshaped(indices, b.dims(median) + [2] * (mode == "avg"))


mapping("median")(partial(_median, False))
mapping("nanmedian")(partial(_median, True))


@mapping("searchsorted")
def _searchsorted(b: Builder, ordered: Tensor, values: Tensor, right: bool, **attrs: Any) -> Tensor:
    """Counts the elements that come before each value."""
    dtype = np.promote_types(ordered.dtype, values.dtype)
    values = b.unsqueeze(b.cast(values, dtype), values.rank)
    ordered = b.cast(ordered if ordered.rank == 1 else b.unsqueeze(ordered, ordered.rank - 1), dtype)
    before = (ordered <= values) | is_nan(values) if right else ~(ordered >= values) & ~is_nan(ordered)
    return total(before, [values.rank - 1])
