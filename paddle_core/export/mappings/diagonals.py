"""Diagonals and triangles."""

from typing import Any

import numpy as np

from paddle_core.export.builder import Builder
from paddle_core.export.mappings.primitives import (
    equal,
    length,
    merged,
    move_last,
    numbers,
    padded,
    positions,
    refuse_if,
    take,
    total,
    where,
    widened,
    with_rank,
)
from paddle_core.export.table import mapping
from paddle_core.export.tensors import Tensor


def _offsets(x: Tensor) -> Tensor:
    """For each element of a matrix, which diagonal it lies on."""
    return x.builder.arange(x.builder.dim(x, -1)) - positions(x, -2)


@mapping("tril_triu")
def _triangle(b: Builder, x: Tensor, diagonal: int, lower: bool) -> Tensor:
    if b.opset >= 14 and x.dtype in (np.float32, np.float64, np.int64):
        return b.op("Trilu", x, b.constant(diagonal), upper=not lower)
    return where(_offsets(x) > diagonal if lower else _offsets(x) < diagonal, numbers(b, 0, x.dtype), x)


@mapping("eye", dynamic="num_rows num_columns")
def _eye(b: Builder, num_rows: int | Tensor, num_columns: int | Tensor, dtype: int) -> Tensor:
    rows, columns = b.ints([num_rows]), b.ints([num_columns])
    return equal(b.unsqueeze(b.arange(rows), 1), b.arange(where(equal(columns, -1), rows, columns)))


@mapping("diagonal")
def _diagonal(b: Builder, x: Tensor, offset: int, axis1: int, axis2: int) -> Tensor:
    x = move_last(x, [axis1, axis2])
    row, column, width = max(-offset, 0), max(offset, 0), length(x, -1)
    steps = b.arange(b.op("Min", length(x, -2) - row, width - column))
    return take(merged(x, x.rank - 2, x.rank), (steps + row) * width + steps + column, -1)


@mapping("trace")
def _trace(b: Builder, x: Tensor, offset: int, axis1: int, axis2: int) -> Tensor:
    return total(_diagonal(b, x, offset, *sorted((axis1 % x.rank, axis2 % x.rank))), [x.rank - 2])


def _on_diagonal(b: Builder, lines: Tensor, offset: int, elsewhere: Any) -> Tensor:
    """Square matrices, with the last axis of `lines` along one diagonal."""
    before, after = ([*[0] * (lines.rank - 1), max(side, 0)] for side in (offset, -offset))
    by_column = padded(lines, before, after)
    steps = b.arange(b.dim(by_column, -1))
    is_off = ~equal(steps - b.unsqueeze(steps, 1), offset)
    return where(is_off, numbers(b, elsewhere, lines.dtype), b.unsqueeze(by_column, lines.rank - 1))


def _restored(b: Builder, matrices: Tensor, dim1: int, dim2: int) -> Tensor:
    """Undoes `move_last`."""
    pair = [dim1 % matrices.rank, dim2 % matrices.rank]
    order = [axis for axis in range(matrices.rank) if axis not in pair] + pair
    return b.transpose(matrices, *map(order.index, range(matrices.rank)))


@mapping("diag_embed")
def _diag_embed(b: Builder, x: Tensor, offset: int, dim1: int, dim2: int) -> Tensor:
    return _restored(b, _on_diagonal(b, x, offset, 0), dim1, dim2)


@mapping("diag diag_v2")
def _diag(b: Builder, x: Tensor, offset: int = 0, padding_value: float = 0) -> Tensor:
    return _diagonal(b, x, offset, 0, 1) if x.rank == 2 else _on_diagonal(b, with_rank(x, 1), offset, padding_value)


@mapping("fill_diagonal")
def _fill_diagonal(b: Builder, x: Tensor, value: float, offset: int, wrap: bool) -> Tensor:
    refuse_if(x.rank != 2, "its input is not a matrix")
    rows, width = positions(x, 0), length(x, 1)
    rows = b.op("Mod", rows, width + 1) if wrap else rows
    return where(equal(positions(x, 1) - rows, offset) & (rows < width), numbers(b, value, x.dtype), x)


@mapping("fill_diagonal_tensor")
def _fill_diagonal_tensor(b: Builder, x: Tensor, values: Tensor, offset: int, dim1: int, dim2: int) -> Tensor:
    x, values = widened(move_last(x, [dim1, dim2])), with_rank(values, x.rank - 1)
    steps = b.arange(b.dim(x, -1)) - max(offset, 0)
    spare = padded(values, [0] * values.rank, [*[0] * (values.rank - 1), 1])  # so that an empty diagonal has one too
    by_column = take(spare, b.op("Max", b.op("Min", steps, length(values, -1) - 1), 0), -1)
    return _restored(b, where(equal(_offsets(x), offset), b.unsqueeze(by_column, x.rank - 2), x), dim1, dim2)
