"""Rows that belong to the images of a batch. ONNX has no LoD, so a vector of counts stands in for it."""

import numpy as np

from paddle_core.export.builder import Builder
from paddle_core.export.tensors import Tensor


def counts_of(b: Builder, rows: Tensor, counts: Tensor | None) -> Tensor:
    """How many rows each image has: as given, else as the op that made them said, else all belong to one image."""
    counts = rows.lengths if counts is None else counts
    return b.ints([b.dim(rows, 0)] if counts is None else counts)


def starts_of(b: Builder, counts: Tensor) -> Tensor:
    return b.op("CumSum", counts, 0, exclusive=1)


def slots_of(b: Builder, counts: Tensor) -> tuple[Tensor, Tensor]:
    """For a batch that is padded to its longest image: the position of each slot, and whether a row fills it."""
    positions = b.arange(b.op("ReduceMax", counts, keepdims=0))
    return positions, positions < b.unsqueeze(counts, 1)


def images_of(b: Builder, rows: Tensor, counts: Tensor) -> Tensor:
    """The image of each row. The run fails if the counts do not add up to the rows."""
    return b.reshape(b.op("Gather", b.op("NonZero", slots_of(b, counts)[1]), 0), [b.dim(rows, 0)])


def count(b: Builder, mask: Tensor, *axes: int) -> Tensor:
    return b.op("ReduceSum", b.cast(mask, np.int64), axes, keepdims=0)


def with_counts(rows: Tensor, counts: Tensor) -> Tensor:
    rows.lengths = counts
    return rows


def best(b: Builder, scores: Tensor, limit: int | Tensor) -> list[Tensor]:
    """The best scores along the last axis and their positions, the first of equal ones first. -1 is no limit."""
    size = b.ints([b.dim(scores, -1)])
    return b.outputs("TopK", 2, scores, b.op("Min", size, limit) if isinstance(limit, Tensor) or limit >= 0 else size)
