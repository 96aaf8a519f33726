"""Ops that repeat, pad, roll or mirror a tensor along its axes."""

from typing import Any

import numpy as np

from paddle_core.export.builder import END, Builder, Ints
from paddle_core.export.mappings.primitives import (
    expanded,
    flat,
    length,
    padded,
    refuse_if,
    reshaped,
    take,
    total,
    with_rank,
)
from paddle_core.export.mappings.scattering import put
from paddle_core.export.table import mapping
from paddle_core.export.tensors import Tensor
from paddle_core.ops.shape_rules import axes_of


@mapping("tile expand", dynamic="repeat_times expand_times")
def _tile(b: Builder, x: Tensor, **attrs: Ints) -> Tensor:
    (times,) = map(b.ints, attrs.values())
    refuse_if(times.shape[0] < 0, "the number of repeats is known only at run time")
    rank = max(x.rank, times.shape[0])
    return b.op("Tile", with_rank(x, rank), b.ints([*[1] * (rank - times.shape[0]), times])) if rank else x


@mapping("expand_v2", dynamic="shape")
def _expand(b: Builder, x: Tensor, shape: Ints) -> Tensor:
    """A -1 keeps a dim, as a 1 does in ONNX."""
    return b.op("Expand", x, b.op("Abs", b.ints(shape)))


@mapping("expand_as_v2")
def _expand_as(b: Builder, x: Tensor, like: Tensor | None, target_shape: list[int]) -> Tensor:
    return _expand(b, x, target_shape) if like is None else expanded(x, b.dims(like))


@mapping("expand_as")
def _tile_as(b: Builder, x: Tensor, like: Tensor, target_shape: list[int]) -> Tensor:
    return _tile(b, x, times=b.shape(like) / b.op("Max", b.shape(with_rank(x, like.rank)), 1))


@mapping("pad", dynamic="paddings pad_value")
def _pad(b: Builder, x: Tensor, paddings: Ints, pad_value: float | Tensor) -> Tensor:
    before, after = (take(b.ints(paddings), np.arange(side, 2 * x.rank, 2)) for side in (0, 1))
    return padded(x, before, after, pad_value)


@mapping("pad2d pad3d", dynamic="paddings")
def _pad_image(b: Builder, x: Tensor, paddings: Ints, mode: str, data_format: str, **value: Any) -> Tensor:
    """pad3d lists the innermost axis first."""
    pairs, first = [0, 2] if x.rank == 4 else [4, 2, 0], 1 if data_format.endswith("C") else 2
    before, after = (
        b.ints([*[0] * first, take(b.ints(paddings), np.add(pairs, side)), *[0] * (2 - first)]) for side in (0, 1)
    )
    if mode == "constant":
        return padded(x, before, after, value["value" if "value" in value else "pad_value"])
    if mode != "circular":
        return b.op("Pad", x, b.ints([before, after]), mode="reflect" if mode == "reflect" else "edge")
    for axis in range(first, first + len(pairs)):
        dim = b.scalar(length(x, axis))
        x = take(x, b.op("Mod", b.op("Range", -take(before, axis), dim + take(after, axis), 1), dim), axis)
    return x


@mapping("pad_constant_like")
def _pad_like(b: Builder, like: Tensor, x: Tensor, pad_value: float) -> Tensor:
    return padded(x, [0] * x.rank, b.shape(like) - b.shape(x), pad_value)


@mapping("flip reverse")
def _flip(b: Builder, x: Tensor, axis: list[int]) -> Tensor:
    axes = [each for each in axes_of(axis, x.rank) if axis and x.shape[each] not in (0, 1)]
    return b.op("Slice", x, [-1] * len(axes), [-END] * len(axes), axes, [-1] * len(axes)) if axes else x


@mapping("roll", dynamic="shifts")
def _roll(b: Builder, x: Tensor, shifts: Ints, axis: list[int]) -> Tensor:
    if not axis or not x.rank:
        return reshaped(_roll(b, flat(x), shifts, [0]), b.dims(x))
    for index, each in enumerate(axis):
        shift, dim = take(b.ints(shifts), [index]), length(x, each)
        if shift.value is None or dim.value is not None or abs(shift.value) > 1:
            shift = b.op("Mod", shift, b.op("Max", dim, 1))
        x = b.refine(b.op("Concat", b.slice(x, each, -shift), b.slice(x, each, 0, -shift), axis=each), x.shape)
    return x


@mapping("repeat_interleave")
def _repeat_interleave(b: Builder, x: Tensor, counts: Tensor | None, Repeats: int, dim: int) -> Tensor:
    if counts is None:
        return take(x, b.arange(length(x, dim) * Repeats) / max(Repeats, 1), dim)
    counts = expanded(b.ints(counts), [b.dim(x, dim)])
    ends, size = b.op("CumSum", counts, 0), total(counts)
    endings = put(b.full([size + 1], 0, np.int64), ends, b.full(b.shape(ends), 1, np.int64), reduction="add")
    return take(x, b.slice(b.op("CumSum", endings, 0), 0, 0, -1), dim)  # a place's source is how many have ended
