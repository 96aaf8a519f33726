"""Reducing the rows that share a number: the rows of one segment."""

import numpy as np

from paddle_core.core.op_values import Array


def reduce_segments(combine: np.ufunc, rows: Array, segments: Array, count: int) -> Array:
    """[count, ...]: the rows of each segment combined, and zeros for a segment that has none."""
    out = np.zeros((count, *rows.shape[1:]), rows.dtype)
    if (segments[1:] < segments[:-1]).any():
        order = np.argsort(segments, kind="stable")
        rows, segments = rows[order], segments[order]
    if rows.size:
        starts = np.flatnonzero(np.append(True, segments[1:] != segments[:-1]))
        out[segments[starts]] = combine.reduceat(rows, starts, 0, rows.dtype)
    return out


def sum_segments(rows: Array, segments: Array, count: int) -> Array:
    """The gradient of picking rows by number, of which there were `count`."""
    return reduce_segments(np.add, rows, segments, count)
