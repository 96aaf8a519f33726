"""Sliding windows, for the NumPy ops. Their geometry is that of the native ops."""

import itertools
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from paddle_core.core.op_values import Array
from paddle_core.ops.linear.conv import measure_windows
from paddle_core.ops.shape_rules import Shape


class Axis(NamedTuple):
    """Tap t of window w lies on pixel `w * stride + t * dilation - padding`. An unknown number is -1."""

    pixels: int
    windows: int
    kernel: int
    stride: int
    dilation: int
    padding: int

    def taps(self) -> Iterator[tuple[int, slice, slice]]:
        """Each tap, with the windows in which it lies inside the image, and the pixels that it lies on."""
        for tap in range(self.kernel):
            offset = tap * self.dilation - self.padding
            begin = max(0, -(offset // self.stride))
            end = min(self.windows, (self.pixels - 1 - offset) // self.stride + 1)
            if begin < end:
                pixels = slice(begin * self.stride + offset, (end - 1) * self.stride + offset + 1, self.stride)
                yield tap, slice(begin, end), pixels


class Windows:
    """Windows over the last axes of an array.

    `sizes` are the image's, or with `transposed` the numbers of windows. The options are Paddle's attributes:
    dilations, padding_algorithm, output_size and output_padding.
    """

    def __init__(
        self,
        sizes: Sequence[int],
        kernel: Sequence[int],
        strides: Sequence[int],
        paddings: Sequence[int],
        transposed: bool = False,
        **options: Any,
    ) -> None:
        measured = measure_windows(sizes, kernel, strides, paddings, transposed, **options)
        self.axes = [
            Axis(out, given, *rest) if transposed else Axis(given, out, *rest) for given, out, *rest in measured
        ]
        self.kernel = tuple(kernel)
        self.sizes: Shape = tuple(axis.pixels for axis in self.axes)
        self.counts: Shape = tuple(axis.windows for axis in self.axes)

    def taps(self) -> Iterator[tuple[Any, Any, Any]]:
        """As `Axis.taps`, as indices of the last axes."""
        for along_each in itertools.product(*(axis.taps() for axis in self.axes)):
            tap, windows, pixels = zip(*along_each, strict=True)
            yield (..., *tap), (..., *windows), (..., *pixels)

    def cut(self, images: Array, outside: float = 0) -> Array:
        """From [batch, channels, *sizes] to [batch, channels, *kernel, *counts]."""
        patches = np.full((*images.shape[:2], *self.kernel, *self.counts), outside, images.dtype)
        for tap, windows, pixels in self.taps() if patches.size else ():
            patches[tap + windows[1:]] = images[pixels]
        return patches

    def paste(self, patches: Array) -> Array:
        """The transpose of `cut`: patches add up where they overlap."""
        images = np.zeros((*patches.shape[:2], *self.sizes), patches.dtype)
        for tap, windows, pixels in self.taps() if patches.size else ():
            images[pixels] += patches[tap + windows[1:]]
        return images
