"""Writing rows and elements at indices."""

import math
from collections.abc import Sequence

import numpy as np

from paddle_core.export.builder import Builder
from paddle_core.export.mappings.elementary import floor_quotient
from paddle_core.export.mappings.primitives import (
    broadcast_together,
    expanded,
    flat,
    is_nan,
    is_real,
    length,
    merged,
    placed,
    product,
    refuse_if,
    reshaped,
    take,
    where,
    widened,
    with_rank,
)
from paddle_core.export.table import mapping
from paddle_core.export.tensors import Tensor


def put_along(x: Tensor, indices: Tensor, values: Tensor, axis: int, reduction: str | None = None) -> Tensor:
    b = x.builder
    if reduction is None:
        return b.op("ScatterElements", x, indices, values, axis=axis)
    b.require_opset(18 if reduction in ("max", "min") else 16, f"scattering with {reduction!r}")
    result = b.op("ScatterElements", widened(x), indices, widened(values), axis=axis, reduction=reduction)
    if reduction in ("max", "min") and is_real(x):  # ONNX leaves open whether a NaN wins
        x_nans, nans = (b.cast(is_nan(each), np.int32) for each in (x, values))
        return where(put_along(x_nans, indices, nans, axis, "add") > 0, math.nan, result)
    return result


def put(x: Tensor, indices: Tensor, values: Tensor, axis: int = 0, reduction: str | None = None) -> Tensor:
    """Slice k of `values` goes to `indices[k]`. Not by ScatterND, whose indices must differ."""
    return put_along(x, expanded(placed(indices, axis, x.rank), x.builder.dims(values)), values, axis, reduction)


def put_at(x: Tensor, coordinates: Sequence[Tensor], values: Tensor, reduction: str | None = None) -> Tensor:
    """`x[coordinates] = values`, as in NumPy."""
    b, rows = x.builder, x.builder.constant(0)
    for axis, given in enumerate(coordinates):
        index, dim = b.cast(given, np.int64), b.scalar(b.dim(x, axis), np.int64)
        rows = where(index < 0, index + dim, index) + rows * dim
    row = b.dims(x)[len(coordinates) :]
    values = reshaped(expanded(values, b.dims(rows) + row), [product(b.dims(rows)), *row])
    return reshaped(put(merged(x, 0, len(coordinates)), flat(rows), values, 0, reduction), b.dims(x))


@mapping("scatter")
def _scatter(b: Builder, x: Tensor, ids: Tensor, updates: Tensor, overwrite: bool) -> Tensor:
    ids, rows = flat(ids), with_rank(updates, x.rank)
    if not rows.shape[0] == ids.shape[0] >= 0:
        rows = b.refine(b.slice(rows, 0, 0, length(ids, 0)), [-1, *rows.shape[1:]])
    if overwrite:
        return put(x, ids, rows)
    return put(put(x, ids, expanded(b.constant(0, x.dtype), b.dims(rows))), ids, rows, reduction="add")


@mapping("scatter_nd_add")
def _scatter_nd_add(b: Builder, x: Tensor, index: Tensor, updates: Tensor) -> Tensor:
    depth = index.rank - 1 + x.rank - updates.rank
    coordinates = [b.full(b.dims(index)[:-1], 0, np.int64), *(take(index, axis, -1) for axis in range(depth))]
    return b.squeeze(put_at(b.unsqueeze(x, 0), coordinates, updates, "add"), 0)


@mapping("index_add")
def _index_add(b: Builder, x: Tensor, index: Tensor, values: Tensor, axis: int) -> Tensor:
    return put(x, index, values, axis, "add")


@mapping("index_put")
def _index_put(b: Builder, x: Tensor, indices: list[Tensor], value: Tensor, accumulate: bool) -> Tensor:
    refuse_if(any(index.dtype == bool and not index.rank for index in indices), "a mask is 0-D")
    coordinates = []
    for index in indices:
        coordinates += (
            [take(b.op("NonZero", index), axis) for axis in range(index.rank)] if index.dtype == bool else [index]
        )
    return put_at(x, coordinates, value, "add" if accumulate else None)


_REDUCTIONS = {"add": "add", "mean": "add", "mul": "mul", "multiply": "mul", "amax": "max", "amin": "min"}


@mapping("put_along_axis")
def _put_along_axis(
    b: Builder, x: Tensor, index: Tensor, values: Tensor, Axis: int, Reduce: str, Include_self: bool
) -> Tensor:
    if values.rank == index.rank > 0 and (values.shape != index.shape or -1 in index.shape):  # it may be larger
        values = b.refine(b.op("Slice", values, [0] * index.rank, b.shape(index)), [-1] * index.rank)
    result, reduction = with_rank(x, 1), _REDUCTIONS.get(Reduce)
    index, values = broadcast_together(with_rank(index, 1), values)
    if reduction and not Include_self:
        start = b.full(b.shape(index), reduction == "mul", x.dtype) if reduction in ("add", "mul") else values
        result = put_along(result, index, start, Axis)
    result = put_along(result, index, values, Axis, reduction)
    if Reduce == "mean":
        counts, ones = b.full(b.shape(result), Include_self, result.dtype), b.full(b.shape(index), 1, result.dtype)
        counts = b.op("Max", put_along(counts, index, ones, Axis, "add"), 1)
        result = result / counts if is_real(x) else floor_quotient(result, counts)
    return result if x.rank else b.scalar(result)
