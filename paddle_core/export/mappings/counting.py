"""The distinct values of a tensor, and how often values occur."""

import numpy as np

from paddle_core.export.builder import Builder
from paddle_core.export.mappings.primitives import (
    any_of,
    equal,
    flat,
    is_nan,
    length,
    merged,
    move_axis,
    reduce,
    take,
    total,
    where,
)
from paddle_core.export.mappings.scattering import put
from paddle_core.export.mappings.sorting import argsort
from paddle_core.export.structures import repeat
from paddle_core.export.table import mapping
from paddle_core.export.tensors import Tensor

Results = tuple[Tensor, ...]


def _items(x: Tensor, axis: list[int]) -> tuple[Tensor, int, Tensor]:
    """What is indexed, along which axis, and a matrix with a row for each index."""
    source, along = (x, axis[0]) if axis else (flat(x), 0)
    return source, along, merged(move_axis(source, along, 0), 1, source.rank)


def _runs(b: Builder, rows: Tensor, nans_are_equal: bool = False) -> Results:
    """Where each run of equal rows starts, which run each row is in, and how long each run is."""
    places = b.arange(b.dim(rows, 0))
    previous = take(rows, places - 1)
    same = equal(rows, previous) | (is_nan(rows) & is_nan(previous)) if nans_are_equal else equal(rows, previous)
    is_new = any_of(~same, [1]) | equal(places, 0)
    starts = flat(b.op("NonZero", is_new))
    return (
        starts,
        b.op("CumSum", b.cast(is_new, np.int64), 0) - 1,
        b.slice(b.ints([starts, length(rows, 0)]), 0, 1) - starts,
    )


@mapping("unique_consecutive")
def _unique_consecutive(b: Builder, x: Tensor, axis: list[int], dtype: int) -> Results:
    source, along, rows = _items(x, axis)
    starts, inverse, counts = _runs(b, rows)
    return take(source, starts, along), inverse, counts


def _row_order(b: Builder, rows: Tensor) -> Tensor:
    """Stable sorts by each column, from the last to the first."""

    def sort_by(number: Tensor, order: Tensor) -> list[Tensor]:
        return [take(order, argsort(b, take(take(rows, -1 - number, 1), order), 0)[1])]

    order = b.arange(b.dim(rows, 0))
    return (sort_by(b.constant(0), order) if rows.shape[1] == 1 else repeat(b, length(rows, 1), [order], sort_by))[0]


@mapping("unique")
def _unique(b: Builder, x: Tensor, axis: list[int], dtype: int, is_sorted: bool) -> Results:
    """By sorting, since engines disagree on what Unique makes of NaN, and few have it."""
    source, along, rows = _items(x, axis)
    order = _row_order(b, rows)
    starts, runs, counts = _runs(b, take(rows, order), nans_are_equal=not axis)
    first, inverse = take(order, starts), put(runs, order, runs)
    if not is_sorted:
        first, by_appearance = argsort(b, first, 0)
        counts, inverse = take(counts, by_appearance), take(argsort(b, by_appearance, 0)[1], inverse)
    return take(source, first, along), first, inverse, counts


@mapping("unique_with_counts")
def _unique_with_counts(b: Builder, x: Tensor, dtype: int) -> Results:
    values, _, inverse, counts = _unique(b, x, [], dtype, is_sorted=False)
    return values, inverse, counts


def tally(b: Builder, bins: Tensor, size: int | Tensor, weights: Tensor | None = None) -> Tensor:
    """How many of `bins` are each number below `size`, or the sum of their weights."""
    terms = b.full(b.shape(bins), 1, np.int64) if weights is None else b.cast(flat(weights), np.float64)
    return put(b.full([size], 0, terms.dtype), bins, terms, reduction="add")


def size_for(b: Builder, numbers: Tensor, least: int | Tensor = 0) -> Tensor:
    """That of the shortest vector that all the numbers are indices of."""
    return reduce("ReduceMax", b.ints([b.ints(numbers) + 1, least]), [0], keep=True)


@mapping("bincount", dynamic="minlength")
def _bincount(b: Builder, x: Tensor, weights: Tensor | None, minlength: int | Tensor) -> Tensor:
    return tally(b, x, size_for(b, x, minlength), weights)


@mapping("histogram")
def _histogram(b: Builder, x: Tensor, weights: Tensor | None, bins: int, density: bool, **bounds: float) -> Tensor:
    """What lies outside the range goes to one more bin, which is dropped."""
    values = b.cast(flat(x), np.float32 if x.dtype == np.float32 else np.float64)
    low, high = (b.constant(bounds[name], np.float64) for name in ("min", "max"))
    if bounds["min"] == bounds["max"]:
        low, high = (b.cast(reduce(op_type, values, [0]), np.float64) for op_type in ("ReduceMin", "ReduceMax"))
        is_point = b.cast(equal(low, high), np.float64)
        low, high = low - is_point, high + is_point
    first, last, span = (b.cast(each, values.dtype) for each in (low, high, high - low))
    places = b.op("Min", b.cast((values - first) * bins / span, np.int64), bins - 1)
    counts = b.slice(tally(b, where((values >= first) & (values <= last), places, bins), bins + 1, weights), 0, 0, bins)
    if not density:
        return counts
    counts = b.cast(counts, np.float64)
    return where(length(values, 0) > 0, counts / (total(counts) * (high - low) / bins), 0)
