"""What calibration keeps of an activation. Its size depends on the number of channels alone."""

import numpy as np

from paddle_core.core.op_values import Array
from paddle_core.surgery.quantizing.layers import Activation

BLOCK = 128  # products of two channels are kept only within blocks of this many
_BINS = 128  # with 8 to an octave, they reach down to 1/65536 of the peak
_DROPPED_BITS = 20  # a float32 without these is the number of its bin
_CHUNK = 1 << 20  # elements at a time, which bounds the temporaries
_ROWS_FOR_MOMENTS = 1024  # of each chunk


class Statistics:
    def __init__(self, activation: Activation) -> None:
        self._axis, channels = activation.axis, activation.channels
        self.items = 0  # along the first axis
        self.rows = 0  # pixels, for an image
        self.has_channel_axis = True  # `mul` may flatten several axes into its channels
        self.peaks = np.zeros(channels, np.float32)
        self.counts = np.zeros((channels, _BINS), np.float32)  # a histogram of each channel's magnitudes
        self._lowest_bin = 0
        self.moment_rows = 0
        sizes = [min(BLOCK, channels - first) for first in range(0, channels, BLOCK)]
        self._products = [np.zeros((size, size)) for size in sizes]
        self._random = np.random.default_rng(0)

    def add(self, tensor: Array) -> None:
        """`tensor` must be finite."""
        channels = len(self.peaks)
        if tensor.size == 0:
            return
        self.items += len(tensor)
        self.has_channel_axis &= tensor.shape[self._axis] == channels
        images = tensor.reshape(len(tensor), channels, -1) if self._axis == 1 else [tensor.reshape(-1, channels).T]
        step = max(_CHUNK // channels, 1)
        for image in images:
            for first in range(0, image.shape[1], step):
                self._add_to_histogram(image[:, first : first + step])
                self._add_to_moments(image[:, first : first + step])

    def magnitudes(self) -> Array:
        """The middle of each bin. The lowest one also has all that is smaller, and counts as zero."""
        bins = np.arange(self._lowest_bin, self._lowest_bin + _BINS, dtype=np.int32)
        middles = (bins << _DROPPED_BITS | 1 << (_DROPPED_BITS - 1)).view(np.float32).astype(np.float64)
        return np.where(bins > self._lowest_bin, middles, 0)

    def mean_squares(self) -> Array:
        return np.concatenate([block.diagonal() for block in self._products]) / self.moment_rows

    def moments(self, first: int, end: int) -> Array:
        """The mean product of each two of these channels, which lie in one block."""
        within = slice(first % BLOCK, first % BLOCK + end - first)
        return self._products[first // BLOCK][within, within] / self.moment_rows

    def _add_to_histogram(self, by_channel: Array) -> None:
        magnitudes = np.abs(by_channel)
        self.rows += magnitudes.shape[1]
        np.maximum(self.peaks, magnitudes.max(1), out=self.peaks)
        rise = (int(self.peaks.max().view(np.int32)) >> _DROPPED_BITS) - (self._lowest_bin + _BINS - 1)
        if rise > 0:
            merged, kept = self.counts[:, : rise + 1].sum(1, keepdims=True), self.counts[:, rise + 1 :]
            self.counts = np.pad(np.hstack([merged, kept]), ((0, 0), (0, _BINS - 1 - kept.shape[1])))
            self._lowest_bin += rise
        bins = np.maximum(magnitudes.view(np.int32) >> _DROPPED_BITS, self._lowest_bin)
        bins += np.arange(len(bins), dtype=np.int32)[:, None] * _BINS - self._lowest_bin
        self.counts += np.bincount(bins.ravel("K"), minlength=self.counts.size).reshape(self.counts.shape)

    def _add_to_moments(self, by_channel: Array) -> None:
        if by_channel.shape[1] > _ROWS_FOR_MOMENTS:
            by_channel = by_channel[:, self._random.integers(by_channel.shape[1], size=_ROWS_FOR_MOMENTS)]
        self.moment_rows += by_channel.shape[1]
        for index, products in enumerate(self._products):
            block = by_channel[index * BLOCK : (index + 1) * BLOCK].astype(np.float64)
            products += block @ block.T
