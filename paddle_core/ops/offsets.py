"""Rows that are grouped into sequences or images, and the offsets at which the groups start."""

from collections.abc import Sequence

import numpy as np

from paddle_core.core.op_values import Array, Ragged
from paddle_core.ops.shape_rules import require


def offsets_of(counts: Array | Sequence[int]) -> list[int]:
    return [0, *np.cumsum(counts, dtype=np.int64).tolist()]


def image_offsets(rows: Ragged, counts: Ragged | None) -> list[int]:
    """Where each image's rows start: by their counts, else by the LoD, else all belong to one image."""
    if counts is None:
        return rows.lod[-1] if rows.lod else [0, len(rows.data)]
    offsets = offsets_of(counts.data.ravel())
    valid = ((counts.data >= 0) & (counts.data <= len(rows.data))).all() and offsets[-1] == len(rows.data)
    require(valid, f"the numbers of boxes in the images must add up to {len(rows.data)}")
    return offsets


def group_numbers(offsets: Sequence[int]) -> Array:
    """For each row, the number of the sequence or image that it belongs to."""
    return np.repeat(np.arange(len(offsets) - 1), np.diff(offsets))
