"""Where the sequences of a batch lie, whether a LoD says so or they are padded to one length."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from paddle_core.core.op_values import Array, Ragged
from paddle_core.ops.offsets import offsets_of
from paddle_core.ops.shape_rules import require


class Spans(NamedTuple):
    """Runs of rows."""

    starts: Array
    lengths: Array

    def numbers(self) -> Array:
        """For each row that the spans cover, the span that it is in."""
        return np.repeat(np.arange(len(self.lengths)), self.lengths)

    def steps(self) -> Array:
        """For each row that the spans cover, its place in its span."""
        steps: Array = np.arange(self.lengths.sum()) - np.repeat(self.lengths.cumsum() - self.lengths, self.lengths)
        return steps

    def rows(self) -> Array:
        rows: Array = np.repeat(self.starts, self.lengths) + self.steps()
        return rows

    def slices(self) -> list[slice]:
        return [slice(start, start + length) for start, length in zip(*self, strict=True)]

    def in_time(self, reverse: bool = False) -> Iterator[tuple[Array, Array]]:
        """For each step, the spans that are long enough to have it, and its row in each."""
        for step in range(self.lengths.max(initial=0)):
            active = np.flatnonzero(self.lengths > step)
            yield active, self.starts[active] + (self.lengths[active] - 1 - step if reverse else step)

    def gather(self, data: Array) -> Ragged:
        """The spans' rows, one after another."""
        return Ragged(data[self.rows()], [offsets_of(self.lengths)])

    def pad(self, rows: Array, steps: int, filling: Array | float = 0) -> Array:
        """[spans, steps, ...] from the spans' rows, one after another."""
        padded = np.empty((len(self.lengths), steps, *rows.shape[1:]), rows.dtype)
        padded[...] = filling
        padded[self.numbers(), self.steps()] = rows
        return padded


def lod_spans(name: str, x: Ragged) -> Spans:
    """The innermost sequences."""
    require(x.lod, f"{name} must have a LoD")
    bounds = np.array(x.lod[-1], np.int64)
    return Spans(bounds[:-1], bounds[1:] - bounds[:-1])


def padded_spans(name: str, x: Array, lengths: Array) -> tuple[Array, Spans]:
    """The rows of a [batch, steps, ...] array, and its sequences among them."""
    require(x.ndim >= 2 and lengths.dtype.kind == "i", f"{name} must be a padded batch, with integer lengths")
    batch, steps = x.shape[:2]
    lengths = lengths.astype(np.int64).ravel()
    valid = len(lengths) == batch and ((lengths >= 0) & (lengths <= steps)).all()
    require(valid, f"each of the {batch} sequences of {name} must have a length from 0 to {steps}")
    return x.reshape(batch * steps, *x.shape[2:]), Spans(np.arange(batch) * steps, lengths)


def either_spans(name: str, x: Ragged, lengths: Ragged | None) -> tuple[Array, Spans]:
    """For the ops that take a padded batch if they are given lengths, and else a LoD."""
    return (x.data, lod_spans(name, x)) if lengths is None else padded_spans(name, x.data, lengths.data)
