"""Reading an image between its pixels, and the gradients of that."""

import itertools
import math
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from paddle_core.core.op_values import Array
from paddle_core.ops.shape_rules import Shape

_MARGIN = 2  # of zeros, so that a position far outside can be moved to where both its neighbours are zeros


class Samples:
    """Points in images of `sizes`, with zeros all around. Images are [channels, *sizes], values [*points, channels].

    `positions` has the points' coordinates for each axis. Floats are interpolated linearly, and integers select.
    """

    def __init__(self, sizes: Shape, positions: Sequence[Array]) -> None:
        self.padded = tuple(size + 2 * _MARGIN for size in sizes)
        self.origins: Any = 0
        self.steps: list[int] = []  # these three are for the interpolated axes
        self.fractions: list[Array] = []
        self.reaches: list[Array] = []  # whether the point reads the image; at -1 it does not, as in Paddle
        for axis, (along, size) in enumerate(zip(positions, sizes, strict=True)):
            step, clipped = math.prod(self.padded[axis + 1 :]), np.fmin(np.fmax(along, -_MARGIN), size)
            before = clipped
            if along.dtype.kind == "f":
                before = np.floor(clipped)
                self.steps.append(step)
                self.fractions.append(clipped - before)
                self.reaches.append(along > -1)
            self.origins = self.origins + (before.astype(np.intp) + _MARGIN) * step

    def _corners(self) -> Iterator[tuple[Array, tuple[int, ...], list[Array]]]:
        """For each pixel around the points: where it is, on which side along each axis, and its weight along each."""
        for sides in itertools.product((0, 1), repeat=len(self.steps)):
            weights = [past if side else 1 - past for past, side in zip(self.fractions, sides, strict=True)]
            yield self.origins + sum(itertools.compress(self.steps, sides)), sides, weights

    def _pixels(self, image: Array) -> Array:
        padded = np.pad(np.moveaxis(image, 0, -1), [(_MARGIN, _MARGIN)] * len(self.padded) + [(0, 0)])
        return padded.reshape(math.prod(self.padded), len(image))

    def read(self, image: Array) -> Array:
        pixels, result = self._pixels(image), np.zeros((*self.origins.shape, len(image)), image.dtype)
        for indices, _, weights in self._corners():
            values = pixels.take(indices, 0)
            values *= np.expand_dims(math.prod(weights), -1)
            result += values
        return result

    def image_gradient(self, grad: Array) -> Array:
        pixels = np.zeros((math.prod(self.padded), grad.shape[-1]), grad.dtype)
        for indices, _, weights in self._corners():
            np.add.at(pixels, indices, grad * np.expand_dims(math.prod(weights), -1))
        inside = (slice(_MARGIN, -_MARGIN),) * len(self.padded)
        return np.moveaxis(pixels.reshape(*self.padded, grad.shape[-1])[inside], -1, 0)

    def position_gradients(self, image: Array, grad: Array) -> list[Array]:
        """For each interpolated axis."""
        pixels, results = self._pixels(image), [np.zeros(self.origins.shape, grad.dtype) for _ in self.steps]
        for indices, sides, weights in self._corners():
            pull = (pixels.take(indices, 0) * grad).sum(-1)
            for axis, (result, side) in enumerate(zip(results, sides, strict=True)):
                result += math.prod(weights[:axis] + weights[axis + 1 :], start=pull if side else -pull)
        return [np.where(reaches, result, 0) for result, reaches in zip(results, self.reaches, strict=True)]
