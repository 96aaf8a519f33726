"""Ops that cut an image into sliding windows, or put one together from them."""

from collections.abc import Iterator, Sequence
from itertools import product as combinations
from typing import Any, NamedTuple

import numpy as np

from paddle_core.core.op_attrs import choice, ints
from paddle_core.core.op_values import Array, Ragged, TensorSpec
from paddle_core.core.registry import FLOATS, numpy_op
from paddle_core.ops.shape_rules import check_integers, check_list, check_shape, numel, quotient, require

_WINDOW_ATTRS = {"kernel_sizes": ints(), "strides": [1, 1], "paddings": [0, 0, 0, 0], "dilations": [1, 1]}


class Windows(NamedTuple):
    """A window that slides over two axes. `paddings` is top, left, bottom, right."""

    kernel_sizes: Sequence[int]
    strides: Sequence[int]
    paddings: Sequence[int]
    dilations: Sequence[int]

    def counts(self, sizes: Sequence[int]) -> tuple[int, ...]:
        """How many windows fit along each axis. Also checks the attributes."""
        for name in ("kernel_sizes", "strides", "dilations"):
            check_list(name, getattr(self, name), 2)
        check_list("paddings", self.paddings, 4, minimum=0)
        return tuple(-1 if size < 0 else self._count(axis, size) for axis, size in enumerate(sizes))

    def _count(self, axis: int, size: int) -> int:
        reach = (self.kernel_sizes[axis] - 1) * self.dilations[axis] + 1
        room = size + self.paddings[axis] + self.paddings[axis + 2] - reach
        require(room >= 0, f"a window of {reach} does not fit in {size} elements")
        return room // self.strides[axis] + 1

    def _along(self, axis: int, size: int) -> Iterator[tuple[int, slice, slice]]:
        count, stride = self._count(axis, size), self.strides[axis]
        for tap in range(self.kernel_sizes[axis]):
            origin = tap * self.dilations[axis] - self.paddings[axis]
            first, end = max(-(origin // stride), 0), min((size - 1 - origin) // stride + 1, count)
            if first < end:
                yield tap, slice(first, end), slice(origin + first * stride, origin + (end - 1) * stride + 1, stride)

    def taps(self, sizes: Sequence[int]) -> Iterator[tuple[Any, Any]]:
        """For each place in the window, where it lies inside the image: an index of patches, and one of pixels."""
        for down, across in combinations(self._along(0, sizes[0]), self._along(1, sizes[1])):
            yield (..., down[0], across[0], down[1], across[1]), (..., down[2], across[2])

    def cut(self, x: Array) -> Array:
        """[batch, channels, *kernel_sizes, *counts]"""
        patches = np.zeros((*x.shape[:2], *self.kernel_sizes, *self.counts(x.shape[2:])), x.dtype)
        for patch, pixels in self.taps(x.shape[2:]) if patches.size else ():
            patches[patch] = x[pixels]
        return patches


def _unfold_spec(x: TensorSpec, **attrs: Any) -> TensorSpec:
    batch, channels, *sizes = check_shape("X", x, (-1, -1, -1, -1))
    counts = Windows(**attrs).counts(sizes)
    return TensorSpec((batch, numel((channels, *attrs["kernel_sizes"])), numel(counts)), x.dtype)


@numpy_op("unfold", outputs="Y", attrs=_WINDOW_ATTRS, infer=_unfold_spec)
def _unfold(x: Array, **attrs: Any) -> Array:
    patches = Windows(**attrs).cut(x)
    return patches.reshape(len(x), numel(patches.shape[1:4]), numel(patches.shape[4:]))


def _fold_spec(x: TensorSpec, *, output_sizes: list[int], **attrs: Any) -> TensorSpec:
    check_list("output_sizes", output_sizes, 2)
    batch, rows, _ = check_shape("X", x, (-1, -1, numel(Windows(**attrs).counts(output_sizes))))
    return TensorSpec((batch, quotient("dim 1 of X", rows, numel(attrs["kernel_sizes"])), *output_sizes), x.dtype)


@numpy_op("fold", outputs="Y", attrs=_WINDOW_ATTRS | {"output_sizes": ints()}, dtypes=FLOATS, infer=_fold_spec)
def _fold(x: Array, *, output_sizes: list[int], **attrs: Any) -> Array:
    windows = Windows(**attrs)
    image = np.zeros((len(x), x.shape[1] // numel(windows.kernel_sizes), *output_sizes), x.dtype)
    patches = x.reshape(*image.shape[:2], *windows.kernel_sizes, *windows.counts(output_sizes))
    for patch, pixels in windows.taps(output_sizes) if x.size else ():
        image[pixels] += patches[patch]
    return image


def _im2sequence_spec(x: TensorSpec, *, kernels: list[int], strides: list[int], paddings: list[int]) -> TensorSpec:
    batch, rows, count = _unfold_spec(
        x, kernel_sizes=kernels, strides=strides, paddings=paddings, dilations=[1, 1]
    ).shape
    return TensorSpec((numel((batch, count)), rows), x.dtype)


@numpy_op("im2sequence", attrs={"kernels": ints(), "strides": [1, 1], "paddings": [0] * 4}, infer=_im2sequence_spec)
def _im2sequence(x: Array, *, kernels: list[int], **attrs: Any) -> Ragged:
    patches = _unfold(x, kernel_sizes=kernels, dilations=[1, 1], **attrs)
    batch, rows, count = patches.shape
    return Ragged(patches.swapaxes(1, 2).reshape(batch * count, rows), [list(range(0, batch * count + 1, count))])


def _unpooled_shape(shape: tuple[int, ...], *, output_size: list[int | None], **attrs: Any) -> tuple[int, ...]:
    axes = len(shape) - 2
    if any(size != 0 for size in output_size):
        sizes = [-1 if size is None else size for size in output_size[-axes:]]
        check_list("output_size", [1 if size is None else size for size in output_size[-axes:]], axes)
        return (*shape[:2], *sizes)
    for name in ("ksize", "strides", "paddings"):
        check_list(name, attrs[name], axes, minimum=int(name != "paddings"))
    windows = zip(shape[2:], attrs["ksize"], attrs["strides"], attrs["paddings"], strict=True)
    return (*shape[:2], *(-1 if n < 0 else max((n - 1) * step - 2 * pad + size, 0) for n, size, step, pad in windows))


def _unpool(x: Array, indices: Array, **attrs: Any) -> Array:
    shape = _unpooled_shape(x.shape, **attrs)
    planes = np.zeros((*shape[:2], numel(shape[2:])), x.dtype)
    require(((indices >= 0) & (indices < planes.shape[2])).all(), f"Indices must be from 0 to {planes.shape[2] - 1}")
    flat = (*shape[:2], numel(x.shape[2:]))
    np.put_along_axis(planes, indices.reshape(flat), x.reshape(flat), 2)
    return planes.reshape(shape)


def _define_unpool(name: str, axes: int) -> None:
    def infer(x: TensorSpec, indices: TensorSpec, **attrs: Any) -> TensorSpec:
        shape = check_shape("Indices", indices, check_shape("X", x, [-1] * (axes + 2)))
        check_integers("Indices", indices)
        return TensorSpec(_unpooled_shape(shape, **attrs), x.dtype)

    attrs = {"ksize": ints(), "strides": [1] * axes, "paddings": [0] * axes, "output_size": ints()}
    formats = {"data_format": choice("NCHW", "NCDHW", "AnyLayout")}
    numpy_op(name, inputs="X Indices", attrs=attrs | formats, infer=infer)(_unpool)


_define_unpool("unpool", 2)
_define_unpool("unpool3d", 3)
