"""Picking elements by index or by mask."""

from typing import Any

import numpy as np

from paddle_core.export.builder import END, Builder
from paddle_core.export.mappings.primitives import (
    broadcast_together,
    equal,
    expanded,
    flat,
    refuse_if,
    reshaped,
    take,
    take_along,
    where,
    with_rank,
)
from paddle_core.export.structures import repeat
from paddle_core.export.table import mapping
from paddle_core.export.tensors import Tensor


@mapping("gather index_select")
def _gather(b: Builder, x: Tensor, index: Tensor, axis: int = 0, dim: int = 0) -> Tensor:
    return take(x, flat(index) if index.rank == 2 else index, axis or dim)


@mapping("gather_nd")
def _gather_nd(b: Builder, x: Tensor, index: Tensor) -> Tensor:
    refuse_if(index.shape[-1] < 0, "the number of coordinates is known only at run time")
    if index.shape[-1] == 0:
        return expanded(x, b.dims(index)[:-1] + b.dims(x))
    return b.op("GatherND", x, b.cast(index, np.int64))


@mapping("lookup_table_v2")
def _embedding(b: Builder, table: Tensor, ids: Tensor, padding_idx: int, is_sparse: bool) -> Tensor:
    if padding_idx == -1:
        return take(table, ids)
    is_padding = equal(ids, padding_idx)
    in_table = ids if 0 <= padding_idx < table.shape[0] else where(is_padding, 0, ids)
    return where(b.unsqueeze(is_padding, ids.rank), 0, take(table, in_table))


@mapping("one_hot_v2", dynamic="depth")
def _one_hot(b: Builder, x: Tensor, depth: int | Tensor, **attrs: Any) -> Tensor:
    """OneHot would count a negative index from the end."""
    return equal(b.unsqueeze(x, x.rank), b.arange(depth, x.dtype))


# Paddle 1's forms, whose indices have a last dim of 1.
mapping("lookup_table")(lambda b, table, ids, **attrs: _embedding(b, table, b.squeeze(ids, ids.rank - 1), **attrs))
mapping("one_hot", dynamic="depth")(lambda b, x, **attrs: _one_hot(b, b.squeeze(x, x.rank - 1), **attrs))


@mapping("take_along_axis index_sample")
def _take_along_axis(b: Builder, x: Tensor, index: Tensor, Axis: int = 1) -> Tensor:
    taken = take_along(with_rank(x, 1), with_rank(index, 1), Axis)
    return taken if index.rank else b.scalar(taken)


@mapping("multiplex")
def _multiplex(b: Builder, candidates: list[Tensor], ids: Tensor) -> Tensor:
    stacked = b.op("Concat", *(b.unsqueeze(candidate, 0) for candidate in candidates), axis=0)
    rows = b.unsqueeze(b.arange(b.dim(ids, 0)), 1)
    return b.op("GatherND", stacked, b.op("Concat", b.cast(ids, np.int64), rows, axis=1))


@mapping("where_index")
def _where_index(b: Builder, condition: Tensor) -> Tensor:
    found = b.transpose(b.op("NonZero", b.cast(with_rank(condition, 1), bool)), 1, 0)
    return found if condition.rank else b.slice(found, 1, 0, 0)


@mapping("masked_select")
def _masked_select(b: Builder, x: Tensor, mask: Tensor) -> Tensor:
    x, mask = broadcast_together(x, mask)
    return take(flat(x), flat(b.op("NonZero", flat(mask))))


@mapping("gather_tree")
def _gather_tree(b: Builder, ids: Tensor, parents: Tensor) -> Tensor:
    """Follows each final beam back through its parents. Both are [steps, batch, beams]."""

    def step_back(number: Tensor, beams: Tensor) -> list[Tensor]:
        return [take_along(take(each, -1 - number), beams, 1) for each in (parents, ids)]

    final = expanded(b.arange(b.dim(ids, 2), ids.dtype), b.dims(ids)[1:])
    _, backwards = repeat(b, b.dim(ids, 0), [final], step_back)
    return reshaped(b.slice(backwards, 0, -1, -END, -1), b.dims(ids))


@mapping("shard_index")
def _shard_index(b: Builder, x: Tensor, index_num: int, nshards: int, shard_id: int, ignore_value: int) -> Tensor:
    size = -(-index_num // nshards)
    return where(equal(x / size, shard_id), b.op("Mod", x, size), ignore_value)
