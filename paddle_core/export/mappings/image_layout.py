"""Ops that move elements between channels, pixels and frames of images."""

from collections.abc import Callable
from typing import Any

import numpy as np

from paddle_core.export.builder import Builder
from paddle_core.export.mappings.convolution import channel_axis
from paddle_core.export.mappings.primitives import (
    extreme,
    length,
    merged,
    move_axis,
    padded,
    reshaped,
    split_axis,
)
from paddle_core.export.table import mapping
from paddle_core.export.tensors import Tensor

Move = Callable[..., Tensor]


def _image_move(types: str) -> Callable[[Move], Move]:
    """As `mapping`, but the function sees NCHW, whatever the op's format."""

    def register(move: Move) -> Move:
        @mapping(types)
        def write(b: Builder, x: Tensor, data_format: str, **attrs: Any) -> Tensor:
            channels = channel_axis(data_format)
            return move_axis(move(b, move_axis(x, channels, 1), **attrs), 1, channels)

        return move

    return register


@_image_move("pixel_shuffle")
def _pixel_shuffle(b: Builder, x: Tensor, upscale_factor: int) -> Tensor:
    if x.dtype == np.float32:
        return b.op("DepthToSpace", x, blocksize=upscale_factor, mode="CRD")
    blocks = split_axis(split_axis(x, 1, inner=upscale_factor**2), 2, upscale_factor)
    return merged(merged(b.transpose(blocks, 0, 1, 4, 2, 5, 3), 4, 6), 2, 4)


@_image_move("pixel_unshuffle")
def _pixel_unshuffle(b: Builder, x: Tensor, downscale_factor: int) -> Tensor:
    blocks = split_axis(split_axis(x, 3, inner=downscale_factor), 2, inner=downscale_factor)
    return merged(b.transpose(blocks, 0, 1, 3, 5, 2, 4), 1, 4)


@_image_move("space_to_depth")
def _space_to_depth(b: Builder, x: Tensor, blocksize: int) -> Tensor:
    """Darknet's `reorg`: it moves depth to space, and then only relabels the dims."""
    blocks = split_axis(split_axis(x, 1, blocksize**2), 1, blocksize)
    dims = [b.dim(x, 0), length(x, 1) * blocksize**2, length(x, 2) / blocksize, length(x, 3) / blocksize]
    return reshaped(b.transpose(blocks, 0, 3, 4, 1, 5, 2), dims)


@_image_move("channel_shuffle shuffle_channel")
def _channel_shuffle(b: Builder, x: Tensor, **attrs: int) -> Tensor:
    (groups,) = attrs.values()
    return merged(move_axis(split_axis(x, 1, groups), 1, 2), 1, 3)


@_image_move("temporal_shift")
def _temporal_shift(b: Builder, x: Tensor, seg_num: int, shift_ratio: float) -> Tensor:
    delayed, shifted = (b.cast(b.cast(length(x, 1) * parts, np.float32) * shift_ratio, np.int64) for parts in (1, 2))
    clips = split_axis(x, 0, inner=seg_num)
    parts = [
        padded(b.slice(clips, 2, 0, delayed), [0, 1, 0, 0, 0], [0, -1, 0, 0, 0]),
        padded(b.slice(clips, 2, delayed, shifted), [0, -1, 0, 0, 0], [0, 1, 0, 0, 0]),
        b.slice(clips, 2, shifted),
    ]
    return reshaped(b.op("Concat", *parts, axis=2), b.dims(x))


@mapping("maxout")
def _maxout(b: Builder, x: Tensor, groups: int, axis: int) -> Tensor:
    return extreme("ReduceMax", split_axis(x, axis % 4, inner=groups), [axis % 4 + 1])
