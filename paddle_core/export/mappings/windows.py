"""Cutting an image or a signal into sliding windows, and adding those up again."""

from typing import Any

from paddle_core.export.builder import Builder
from paddle_core.export.mappings.primitives import (
    Size,
    flat,
    length,
    merged,
    padded,
    positions,
    product,
    reshaped,
    split_axis,
    take,
    where,
)
from paddle_core.export.mappings.scattering import put
from paddle_core.export.table import mapping
from paddle_core.export.tensors import Tensor


def _taps(b: Builder, dim: Tensor, size: Size, stride: int, dilation: int = 1) -> Tensor:
    """[tap, window]: the element that each tap of each window lies on."""
    windows = (dim - (size - 1) * dilation - 1) / stride + 1
    return b.unsqueeze(b.arange(size) * dilation, 1) + b.arange(windows) * stride


def _patch_places(b: Builder, sizes: list[Tensor], attrs: dict[str, Any]) -> Tensor:
    """[tap, window]: each one's place in a flat image, or the place after its end for one that lies in the padding."""
    axes = zip(sizes, attrs["kernel_sizes"], attrs["strides"], attrs["dilations"], strict=True)
    lines, outside = [], b.constant(False)
    for axis, (dim, size, stride, dilation) in enumerate(axes):
        before, after = attrs["paddings"][axis::2]
        line = b.unsqueeze(_taps(b, dim + before + after, size, stride, dilation) - before, 1 - axis, 3 - axis)
        lines.append(line)
        outside = outside | (line < 0) | (line >= dim)
    return merged(merged(where(outside, sizes[0] * sizes[1], lines[0] * sizes[1] + lines[1]), 2, 4), 0, 2)


@mapping("unfold")
def _unfold(b: Builder, x: Tensor, **attrs: Any) -> Tensor:
    pixels = padded(merged(x, 2, 4), [0, 0, 0], [0, 0, 1])
    return merged(take(pixels, _patch_places(b, [length(x, 2), length(x, 3)], attrs), 2), 1, 3)


@mapping("fold")
def _fold(b: Builder, x: Tensor, output_sizes: list[int], **attrs: Any) -> Tensor:
    places = _patch_places(b, [b.ints([size]) for size in output_sizes], attrs)
    patches = merged(split_axis(x, 1, inner=places.shape[0]), 2, 4)
    planes = b.dims(patches)[:2]
    pixels = put(b.full([*planes, product(output_sizes) + 1], 0, x.dtype), flat(places), patches, 2, "add")
    return reshaped(b.slice(pixels, 2, 0, -1), [*planes, *output_sizes])


@mapping("frame")
def _frame(b: Builder, x: Tensor, frame_length: int, hop_length: int, axis: int) -> Tensor:
    """With `axis` 0 the frames come before the samples in each, and with -1 after."""
    taps = _taps(b, length(x, axis), frame_length, hop_length)
    return take(x, taps if axis else b.transpose(taps, 1, 0), axis)


@mapping("overlap_add")
def _overlap_add(b: Builder, x: Tensor, hop_length: int, axis: int) -> Tensor:
    (frames, samples), first = ((-1, -2), x.rank - 2) if axis else ((0, 1), 0)
    places = flat(positions(x, frames) * hop_length + positions(x, samples))
    dims = b.dims(x)
    dims[first : first + 2] = [(length(x, frames) - 1) * hop_length + length(x, samples)]
    return put(b.full(dims, 0, x.dtype), places, merged(x, first, first + 2), first, "add")
