"""Ops that move an image's elements between its channels, its pixels and its neighbours in time."""

from collections.abc import Callable
from typing import Any

import numpy as np

from paddle_core.core.op_attrs import choice, required
from paddle_core.core.op_values import Array, TensorSpec
from paddle_core.core.registry import numpy_op
from paddle_core.ops.shape_rules import check_shape, numel, quotient, require

_Shape = tuple[int, ...]
_Move = tuple[Callable[..., Array], Callable[..., _Shape]]  # a kernel and its shape rule


def _define(
    name: str, attrs: dict[str, Any], run: Callable[..., Array], rule: Callable[..., _Shape], **options: Any
) -> None:
    """`run` and `rule` see NCHW, whatever the op's format."""

    def infer(x: TensorSpec, *, data_format: str, **attrs: Any) -> TensorSpec:
        dims = check_shape("X", x, (-1, -1, -1, -1))
        if data_format == "NCHW":
            return TensorSpec(rule(*dims, **attrs), x.dtype)
        batch, channels, height, width = rule(dims[0], dims[3], dims[1], dims[2], **attrs)
        return TensorSpec((batch, height, width, channels), x.dtype)

    @numpy_op(name, attrs=attrs | {"data_format": choice("NCHW", "NHWC")}, infer=infer, **options)
    def move(x: Array, *, data_format: str, **attrs: Any) -> Array:
        if data_format == "NCHW":
            return run(x, **attrs)
        return run(x.transpose(0, 3, 1, 2), **attrs).transpose(0, 2, 3, 1)


def _define_pair(name: str, attrs: dict[str, Any], forward: _Move, backward: _Move) -> None:
    """An op, and as its gradient the move that undoes it."""
    _define(name, attrs, *forward, gradient=f"{name}_grad")
    _define(f"{name}_grad", attrs, *backward, inputs="Out@GRAD", outputs="X@GRAD")


def _one_attribute(move: _Move) -> _Move:
    """For ops that differ in what they call their one attribute."""
    run, rule = move
    return lambda x, **attrs: run(x, *attrs.values()), lambda *dims, **attrs: rule(dims, *attrs.values())


def _shuffled_shape(dims: _Shape, factor: int) -> _Shape:
    batch, channels, height, width = dims
    require(0 < factor < 2**15, "the factor must be positive")
    channels = quotient("the number of channels", channels, factor**2)
    return batch, channels, numel((height, factor)), numel((width, factor))


def _pixel_shuffle(x: Array, factor: int) -> Array:
    shape = _shuffled_shape(x.shape, factor)
    blocks = x.reshape(*shape[:2], factor, factor, *x.shape[2:])
    result = np.empty(shape, x.dtype)
    for column in range(factor if x.size else 0):  # one transpose would copy in runs as short as the factor
        target = result.reshape(*shape[:2], x.shape[2], factor, shape[3])[..., column::factor]
        target[...] = blocks[:, :, :, column].swapaxes(2, 3)
    return result


def _unshuffled_shape(dims: _Shape, factor: int) -> _Shape:
    batch, channels, height, width = dims
    require(0 < factor < 2**15, "the factor must be positive")
    height, width = quotient("the height", height, factor), quotient("the width", width, factor)
    return batch, numel((channels, factor**2)), height, width


def _pixel_unshuffle(x: Array, factor: int) -> Array:
    shape = _unshuffled_shape(x.shape, factor)
    blocks = x.reshape(*x.shape[:2], shape[2], factor, shape[3], factor)
    return blocks.transpose(0, 1, 3, 5, 2, 4).reshape(shape)


def _space_to_depth_shape(dims: _Shape, blocksize: int) -> _Shape:
    shape = _unshuffled_shape(dims, blocksize)
    quotient("the number of channels", dims[1], blocksize**2)
    return shape


def _space_to_depth(x: Array, blocksize: int) -> Array:
    """Darknet's `reorg`: it moves depth to space, and then only relabels the dims."""
    batch, channels, height, width = x.shape
    blocks = x.reshape(batch, blocksize, blocksize, channels // blocksize**2, height, width)
    return blocks.transpose(0, 3, 4, 1, 5, 2).reshape(_space_to_depth_shape(x.shape, blocksize))


def _depth_to_space_shape(dims: _Shape, blocksize: int) -> _Shape:
    shape = _shuffled_shape(dims, blocksize)
    quotient("the number of channels", shape[1], blocksize**2)
    return shape


def _undo_space_to_depth(x: Array, blocksize: int) -> Array:
    batch, channels, height, width = shape = _depth_to_space_shape(x.shape, blocksize)
    blocks = x.reshape(batch, channels // blocksize**2, height, blocksize, width, blocksize)
    return blocks.transpose(0, 3, 5, 1, 2, 4).reshape(shape)


def _grouped_shape(dims: _Shape, groups: int) -> _Shape:
    quotient("the number of channels", dims[1], groups)
    return dims


def _channel_shuffle(x: Array, groups: int) -> Array:
    return x.reshape(len(x), groups, x.shape[1] // groups, *x.shape[2:]).swapaxes(1, 2).reshape(x.shape)


def _channel_unshuffle(x: Array, groups: int) -> Array:
    return _channel_shuffle(x, max(x.shape[1] // groups, 1))


def _shifted_shape(*dims: int, seg_num: int, shift_ratio: float) -> _Shape:
    quotient("the number of frames", dims[0], seg_num)
    require(0 <= shift_ratio <= 0.5, "shift_ratio must be from 0 to 0.5")
    return dims


def _temporal_shift(x: Array, *, seg_num: int, shift_ratio: float) -> Array:
    clips = x.reshape(len(x) // seg_num, seg_num, *x.shape[1:])
    delayed, shifted = (int(np.float32(x.shape[1] * parts) * np.float32(shift_ratio)) for parts in (1, 2))
    result = np.zeros_like(clips)
    result[:, 1:, :delayed] = clips[:, :-1, :delayed]
    result[:, :-1, delayed:shifted] = clips[:, 1:, delayed:shifted]
    result[:, :, shifted:] = clips[:, :, shifted:]
    return result.reshape(x.shape)


def _temporal_unshift(x: Array, **attrs: Any) -> Array:
    return _temporal_shift(x[::-1], **attrs)[::-1]


_TO_PIXELS = _one_attribute((_pixel_shuffle, _shuffled_shape))
_TO_CHANNELS = _one_attribute((_pixel_unshuffle, _unshuffled_shape))
_INTERLEAVE = _one_attribute((_channel_shuffle, _grouped_shape))
_SEPARATE = _one_attribute((_channel_unshuffle, _grouped_shape))

_define_pair("pixel_shuffle", {"upscale_factor": 1}, _TO_PIXELS, _TO_CHANNELS)
_define_pair("pixel_unshuffle", {"downscale_factor": 1}, _TO_CHANNELS, _TO_PIXELS)
_define_pair("channel_shuffle", {"groups": required("int")}, _INTERLEAVE, _SEPARATE)
_define_pair("shuffle_channel", {"group": 1}, _INTERLEAVE, _SEPARATE)
_define_pair(
    "temporal_shift",
    {"seg_num": required("int"), "shift_ratio": 0.25},
    (_temporal_shift, _shifted_shape),
    (_temporal_unshift, _shifted_shape),
)
_define_pair(
    "space_to_depth",
    {"blocksize": 2},
    _one_attribute((_space_to_depth, _space_to_depth_shape)),
    _one_attribute((_undo_space_to_depth, _depth_to_space_shape)),
)
