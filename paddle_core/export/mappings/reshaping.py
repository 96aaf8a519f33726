"""Ops that give the same elements another name or shape, and those that join or split tensors."""

from typing import Any

import numpy as np

from paddle_core.export.builder import Builder, Ints
from paddle_core.export.mappings.primitives import (
    broadcast_together,
    equal,
    flat,
    length,
    merged,
    placed,
    product,
    reshaped,
    take,
    total,
    where,
    with_rank,
)
from paddle_core.export.table import mapping
from paddle_core.export.tensors import Tensor
from paddle_core.ops.shape_rules import axis_of

Reshaped = tuple[Tensor, None]  # XShape serves only gradients

mapping("assign share_data memcpy memcpy_d2h memcpy_h2d")(lambda b, x: x)


@mapping("reshape reshape2", dynamic="shape")
def _reshape(b: Builder, x: Tensor, shape: Ints) -> Reshaped:
    """A 0 in `shape` copies a dim, as in ONNX."""
    dims = (-1, -1) if b.results["Out"][0] is None else b.result().shape
    if -1 not in dims or (dims.count(-1) == 1 and 0 not in dims):
        return b.reshape(x, dims), None
    return b.op("Reshape", x, b.ints(shape)), None


@mapping("squeeze squeeze2")
def _squeeze(b: Builder, x: Tensor, axes: list[int]) -> Reshaped:
    """A listed free dim is taken to be 1, as the program's own shapes take it, unless the result is an output."""
    if not axes and (x.dims is None or -1 in x.dims):
        return b.op("Squeeze", x), None
    listed = {axis_of(axis, x.rank) for axis in axes} or set(range(x.rank))
    result = b.squeeze(x, *(axis for axis, dim in enumerate(x.shape) if axis in listed and dim in (1, -1)))
    if any(dim < 0 for axis, dim in enumerate(x.shape) if axis in listed):
        stays = ~b.op("Equal", b.shape(x), 1) | np.array([axis not in listed for axis in range(x.rank)])
        result.at_any_rank = b.reshape(x, b.op("Compress", b.shape(x), stays, axis=0))
    return result, None


@mapping("unsqueeze unsqueeze2")
def _unsqueeze(b: Builder, x: Tensor, axes: list[int]) -> Reshaped:
    """Each axis counts in the result of inserting those before it."""
    is_new = [False] * x.rank
    for axis in axes:
        is_new.insert(axis % (len(is_new) + 1), True)
    return b.unsqueeze(x, *(axis for axis, new in enumerate(is_new) if new)), None


@mapping("flatten flatten2")
def _flatten(b: Builder, x: Tensor, axis: int) -> Reshaped:
    return reshaped(x, [product(b.dims(x)[:axis]), product(b.dims(x)[axis:])]), None


@mapping("flatten_contiguous_range")
def _flatten_range(b: Builder, x: Tensor, start_axis: int, stop_axis: int) -> Reshaped:
    return merged(with_rank(x, 1), axis_of(start_axis, x.rank), axis_of(stop_axis, x.rank) + 1), None


@mapping("transpose transpose2")
def _transpose(b: Builder, x: Tensor, axis: list[int]) -> Reshaped:
    return b.transpose(x, *(each % x.rank for each in axis)) if axis else x, None


@mapping("concat")
def _concat(b: Builder, pieces: list[Tensor], axis: int) -> Tensor:
    """An empty vector joins with anything, and a 0-D tensor counts as a vector."""
    pieces = [with_rank(piece, 1) for piece in pieces if piece.shape != (0,)] or pieces[:1]
    return b.op("Concat", *pieces, axis=axis)


@mapping("split", dynamic="sections")
def _split(b: Builder, x: Tensor, axis: int, num: int, sections: Ints) -> list[Tensor]:
    dims = [b.result("Out", index).shape[axis] for index in range(len(b.results["Out"]))]
    if -1 not in dims:
        sizes = b.ints(dims)
    elif num > 0:
        sizes = b.ints([length(x, axis) / num] * num)
    else:
        sizes = b.ints(sections)
        sizes = where(equal(sizes, -1), length(x, axis) - 1 - total(sizes), sizes)
    return b.outputs("Split", len(dims), x, sizes, axis=axis)


@mapping("stack")
def _stack(b: Builder, pieces: list[Tensor], axis: int) -> Tensor:
    return b.op("Concat", *(b.unsqueeze(piece, axis % (piece.rank + 1)) for piece in pieces), axis=axis)


@mapping("unstack unbind")
def _unstack(b: Builder, x: Tensor, axis: int) -> list[Tensor]:
    (results,) = b.results.values()
    return [take(x, index, axis) for index in range(len(results))]


@mapping("meshgrid")
def _meshgrid(b: Builder, lines: list[Tensor]) -> list[Tensor]:
    return broadcast_together(*(placed(flat(line), axis, len(lines)) for axis, line in enumerate(lines)))


@mapping("broadcast_tensors")
def _broadcast_tensors(b: Builder, tensors: list[Tensor], **attrs: Any) -> list[Tensor]:
    return broadcast_together(*tensors)
