"""Pooling. What ONNX's own ops cannot express is gathered window by window, one axis at a time."""

import math
from typing import Any, NamedTuple

import numpy as np

from paddle_core.export.builder import Builder
from paddle_core.export.mappings.convolution import channel_axis, margins
from paddle_core.export.mappings.elementary import power
from paddle_core.export.mappings.primitives import (
    clamp,
    equal,
    expanded,
    is_nan,
    length,
    merged,
    move_axis,
    placed,
    product,
    reduce,
    refuse_if,
    reshaped,
    take,
    take_along,
    total,
    where,
)
from paddle_core.export.mappings.scattering import put_along
from paddle_core.export.table import mapping
from paddle_core.export.tensors import Tensor

_LOWEST = float(np.finfo(np.float32).min)  # the maximum of a window that is empty, or holds only minus infinity


class _Windows(NamedTuple):
    """Along one axis: where each window begins and ends in the image, and what its sum is divided by."""

    begins: Tensor
    ends: Tensor
    weights: Tensor


def _windows(b: Builder, x: Tensor, attrs: dict[str, Any]) -> list[_Windows]:
    found = []
    for axis, size in enumerate(attrs["ksize"]):
        dim = length(x, axis + 2)
        if attrs["adaptive"]:
            steps = b.arange(size)
            begins, ends = steps * dim / max(size, 1), ((steps + 1) * dim + (size - 1)) / max(size, 1)
            found.append(_Windows(begins, ends, ends - begins))
            continue
        stride, (before, after) = attrs["strides"][axis], (side[axis] for side in margins(x, attrs["ksize"], attrs))
        room = dim + before + after - size + (stride - 1) * attrs["ceil_mode"]
        firsts = b.arange(room / stride + 1) * stride - before
        lasts = b.op("Min", firsts + size, dim + before)
        begins, ends = (b.op("Min", b.op("Max", edge, 0), dim) for edge in (firsts, lasts))
        found.append(_Windows(begins, ends, ends - begins if attrs["exclusive"] else lasts - firsts))
    return found


def _gathered(b: Builder, x: Tensor, axis: int, windows: _Windows, outside: float) -> tuple[Tensor, Tensor]:
    """`x` with two axes in the place of one: the window, and the place in it. Also the indices that were read."""
    sizes = windows.ends - windows.begins
    widest = b.op("Max", reduce("ReduceMax", sizes, [0]), 1) if sizes.value is None else int(sizes.value.max(initial=1))
    indices = b.unsqueeze(windows.begins, 1) + b.arange(widest)
    inside = indices < b.unsqueeze(windows.ends, 1)
    indices = where(inside, indices, 0)
    return where(placed(inside, axis, x.rank + 1), take(x, indices, axis), outside), indices


def _maxima(b: Builder, x: Tensor, windows: list[_Windows]) -> tuple[Tensor, Tensor]:
    """With where in its image each lies. The last axis goes first, so that the first of equal elements wins."""
    best, image = where(is_nan(x), -math.inf, x), b.dims(x)[2:]
    mask = expanded(reshaped(b.arange(product(image)), image), b.dims(x))
    for axis in reversed(range(2, x.rank)):
        candidates, indices = _gathered(b, best, axis, windows[axis - 2], -math.inf)
        winners = b.op("ArgMax", candidates, axis=axis + 1)
        mask = b.squeeze(take_along(take(mask, indices, axis), winners, axis + 1), axis + 1)
        best = reduce("ReduceMax", candidates, [axis + 1])
    is_empty = equal(best, -math.inf)
    return where(is_empty, _LOWEST, best), where(is_empty, -1, mask)


def _native(b: Builder, x: Tensor, kind: str, attrs: dict[str, Any]) -> Tensor | None:
    """As one of ONNX's poolings, if it is one. Those take no margin that is as wide as the window."""
    op_type, kernel, strides = "MaxPool" if kind == "max" else "AveragePool", attrs["ksize"], attrs["strides"]
    if attrs["adaptive"]:
        if set(kernel) == {1}:
            return b.op(f"Global{op_type}", x)
        if any(dim <= 0 or size == 0 or dim % size for dim, size in zip(x.shape[2:], kernel, strict=True)):
            return None
        kernel = [dim // size for dim, size in zip(x.shape[2:], kernel, strict=True)]
        return b.op(op_type, x, kernel_shape=kernel, strides=kernel)
    before, after = margins(x, kernel, attrs)
    if any(isinstance(margin, Tensor) for margin in before + after):
        is_plain = min(kernel) >= max(strides) and not attrs["ceil_mode"] and (kind == "max" or attrs["exclusive"])
        return b.op(op_type, x, kernel_shape=kernel, strides=strides, auto_pad="SAME_UPPER") if is_plain else None
    first, last, dims = np.array(before), np.array(after), np.array(x.shape[2:])
    reach = last + (np.array(strides) - 1) * attrs["ceil_mode"]  # rounding up is the same as a wider margin
    room = dims + first + reach - kernel
    last = np.where(dims < 0, reach, np.maximum(last, np.maximum(room, 0) // strides * strides + kernel - dims - first))
    if (np.maximum(first, last) >= kernel).any() or ((dims >= 0) & (room <= np.negative(strides))).any():
        return None
    options = {"kernel_shape": kernel, "strides": strides, "pads": [*first.tolist(), *last.tolist()]}
    if kind == "max" or attrs["exclusive"] or not first.any():
        return b.op(op_type, x, **options)
    # ONNX counts the whole window, but the kernel no more after the image than the margin before it.
    always_fits = (dims >= 0) | (np.array(strides) == 1) | (first + last + 1 >= kernel)
    if ((last <= first) & always_fits).all():
        return b.op(op_type, x, count_include_pad=1, **options)
    shares = [
        placed(b.cast(along.ends - along.begins, x.dtype) / b.cast(along.weights, x.dtype), axis, x.rank)
        for axis, along in enumerate(_windows(b, x, attrs), 2)
    ]
    return b.op(op_type, x, **options) * product(shares)


def _pooled(b: Builder, x: Tensor, kind: str, attrs: dict[str, Any]) -> Tensor:
    if x.dtype == np.float32 and kind != "lp" and (native := _native(b, x, kind, attrs)) is not None:
        is_bounded = x.made_by("Relu", "Sigmoid", "HardSigmoid", "HardSwish", "Tanh") is not None
        return native if kind != "max" or is_bounded else clamp(native, _LOWEST)
    windows = _windows(b, x, attrs)
    if kind == "max":
        return _maxima(b, x, windows)[0]
    y = power(x, attrs["norm_type"]) if kind == "lp" else x
    for axis, along in enumerate(windows, 2):
        y = total(_gathered(b, y, axis, along, 0)[0], [axis + 1])
        y = y if kind == "lp" else y / placed(b.cast(along.weights, x.dtype), axis, x.rank)
    return power(y, 1 / attrs["norm_type"]) if kind == "lp" else y


def _settle(x: Tensor, attrs: dict[str, Any]) -> tuple[Tensor, int]:
    """The image with its channels first, and where they were. Global pooling becomes adaptive."""
    ones = [1] * (x.rank - 2)
    if attrs["global_pooling"] and attrs["adaptive"]:  # which asks for as many windows as there are elements
        attrs.update(adaptive=False, ksize=ones, strides=ones, padding_algorithm="VALID")
    elif attrs["global_pooling"]:
        attrs.update(adaptive=True, ksize=ones)
    channels = channel_axis(attrs["data_format"])
    return move_axis(x, channels, 1), channels


@mapping("pool2d pool3d lp_pool2d")
def _pool(b: Builder, x: Tensor, pooling_type: str, **attrs: Any) -> Tensor:
    x, channels = _settle(x, attrs)
    kind = "max" if pooling_type == "lp" and attrs["norm_type"] == math.inf else pooling_type
    return move_axis(_pooled(b, x, kind, attrs), 1, channels)


@mapping("max_pool2d_with_index max_pool3d_with_index")
def _pool_with_index(b: Builder, x: Tensor, pooling_type: str, **attrs: Any) -> tuple[Tensor | None, ...]:
    if "Mask" not in b.wanted:
        return _pool(b, x, pooling_type, **attrs), None
    x, channels = _settle(x, attrs)
    return tuple(move_axis(result, 1, channels) for result in _maxima(b, x, _windows(b, x, attrs)))


def _fractional_windows(b: Builder, dim: Tensor, count: int, size: int, fraction: float) -> _Windows:
    """Graham's windows, in the float32 arithmetic of the kernel."""

    def real(number: Tensor) -> Tensor:
        return b.cast(number, np.float32)

    steps, offset = count - 1 if size else count, b.constant(fraction)
    step = real(dim - size) / steps if steps else b.constant([0.0])
    if not size:
        shortest = dim / count
        offset = offset * b.op("Min", real(shortest + 2) / step - 1, real(dim + 1 - shortest) / step - (count - 1))
    edges = b.cast((b.arange(count + 1, np.float32) + offset) * step, np.int64) - b.cast(offset * step, np.int64)
    begins = b.slice(edges, 0, 0, count)
    begins, ends = (b.op("Min", edge, dim) for edge in (begins, begins + size if size else b.slice(edges, 0, 1)))
    return _Windows(begins, ends, ends - begins)


@mapping("fractional_max_pool2d fractional_max_pool3d")
def _fractional_pool(b: Builder, x: Tensor, random_u: float, **attrs: Any) -> tuple[Tensor, Tensor]:
    refuse_if(random_u == 0, "its windows are random")
    axes = enumerate(zip(attrs["output_size"], attrs["kernel_size"], strict=True), 2)
    return _maxima(b, x, [_fractional_windows(b, length(x, axis), *sizes, random_u) for axis, sizes in axes])


@mapping("unpool unpool3d")
def _unpool(b: Builder, x: Tensor, indices: Tensor, output_size: list[int], **attrs: Any) -> Tensor:
    sizes: list[Any] = output_size[2 - x.rank :]
    if not any(output_size):
        before, after = margins(x, attrs["ksize"], {**attrs, "padding_algorithm": "EXPLICIT"})
        along = zip(b.dims(x)[2:], attrs["strides"], attrs["ksize"], before, after, strict=True)
        sizes = [(dim - 1) * stride + size - first - last for dim, stride, size, first, last in along]
    planes = b.refine(b.full([*b.dims(x)[:2], product(sizes)], 0, x.dtype), [-1] * 3)
    return reshaped(put_along(planes, merged(indices, 2, x.rank), merged(x, 2, x.rank), 2), [*b.dims(x)[:2], *sizes])
