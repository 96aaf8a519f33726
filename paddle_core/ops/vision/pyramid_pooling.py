"""Spatial pyramid pooling: an image pooled into 1, 4, 16, ... bins."""

from collections.abc import Iterator

import numpy as np

from paddle_core.core.op_attrs import choice, required
from paddle_core.core.op_values import Array, TensorSpec
from paddle_core.ops.numpy_definitions import grad_of, math_op
from paddle_core.ops.shape_rules import check_shape, numel, require
from paddle_core.ops.windows import Windows

_MAX_HEIGHT = 15


def _spec(x: TensorSpec, pyramid_height: int, pooling_type: str) -> TensorSpec:
    batch, channels, *sizes = check_shape("X", x, (-1, -1, -1, -1))
    require(0 not in sizes, "X must have pixels")
    require(0 < pyramid_height <= _MAX_HEIGHT, f"pyramid_height must be from 1 to {_MAX_HEIGHT}")
    return TensorSpec((batch, numel((channels, (4**pyramid_height - 1) // 3))), x.dtype)


def _levels(x: Array, pyramid_height: int) -> Iterator[Windows]:
    for bins in (2**level for level in range(pyramid_height)):
        kernel = [-(-size // bins) for size in x.shape[2:]]
        excesses = [length * bins - size for length, size in zip(kernel, x.shape[2:], strict=True)]
        paddings = [side for excess in excesses for side in (excess - excess // 2, excess // 2)]
        yield Windows(x.shape[2:], kernel, kernel, paddings)


def _bins(windows: Windows, images: Array, outside: float = 0) -> Array:
    """[batch, channels, the pixels of a bin, bins]"""
    return windows.cut(images, outside).reshape(*images.shape[:2], numel(windows.kernel), numel(windows.counts))


def _areas(windows: Windows, x: Array) -> Array:
    areas: Array = _bins(windows, np.ones((1, 1, *x.shape[2:]), x.dtype)).sum(2)
    return areas


@math_op("spp", _spec, attrs={"pyramid_height": required("int"), "pooling_type": choice("max", "avg")})
def _spp(x: Array, pyramid_height: int, pooling_type: str) -> Array:
    def pool(windows: Windows) -> Array:
        if pooling_type == "max":
            return np.asarray(_bins(windows, x, float(np.finfo(np.float32).min)).max(2))
        return np.asarray(_bins(windows, x).sum(2) / _areas(windows, x))

    levels = map(pool, _levels(x, pyramid_height))
    return np.hstack([level.reshape(len(x), numel(level.shape[1:])) for level in levels])


@grad_of("spp")
def _spp_grad(x: Array, grad: Array, pyramid_height: int, pooling_type: str) -> Array:
    result, start = np.zeros(x.shape, x.dtype), 0
    for windows in _levels(x, pyramid_height):
        taps, bins = np.arange(numel(windows.kernel))[:, None], numel(windows.counts)
        own = grad[:, start : start + x.shape[1] * bins].reshape(*x.shape[:2], 1, bins)
        if pooling_type == "max":
            shares = np.where(_bins(windows, x, -np.inf).argmax(2)[:, :, None] == taps, own, 0)
        else:
            shares = np.repeat(own / _areas(windows, x), len(taps), 2)
        result += windows.paste(shares.reshape(*x.shape[:2], *windows.kernel, *windows.counts))
        start += x.shape[1] * bins
    return result
