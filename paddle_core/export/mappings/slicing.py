"""Reading and writing a strided window of a tensor."""

from typing import Any

import numpy as np

from paddle_core.export.builder import END, Builder, Ints
from paddle_core.export.mappings.primitives import (
    Size,
    equal,
    expanded,
    numbers,
    placed,
    refuse_if,
    reshaped,
    take,
    where,
)
from paddle_core.export.mappings.scattering import put, put_at
from paddle_core.export.table import mapping
from paddle_core.export.tensors import Tensor
from paddle_core.ops.shape_rules import axis_of

_FAR = np.iinfo(np.int32).max - 1  # going backwards, ONNX Runtime reads the largest int32 or int64 as the front


def _bounds(
    b: Builder, x: Tensor, axes: list[int], steps: Ints, dropped: list[int], attrs: dict[str, Any]
) -> list[Tensor]:
    """The starts, ends and steps with which Slice picks what Paddle picks."""
    starts, ends = b.ints(attrs["starts"]), b.ints(attrs["ends"])
    strides = b.ints(steps if isinstance(steps, Tensor) or steps else [1] * len(axes))
    if dropped:  # x[i] is stored as x[i:i + 1], even for an i of -1
        is_last = equal(starts, -1) & equal(ends, 0) & np.isin(axes, dropped)
        ends = where(is_last, END, ends)
        strides = strides if steps == [] else where(is_last, 1, strides)
    if strides.value is None or (strides.value < 0).any():
        backward = b.op("Min", ends, _FAR)
        if not attrs["python_bounds"]:
            backward = where(equal(ends, -1), -END, backward)
        if starts.value is None or (starts.value < -1).any():  # Slice would move a start before the front onto it
            backward = where(starts < -b.ints([b.dim(x, axis) for axis in axes]), 0, backward)
        ends = where(strides < 0, backward, ends)
    return [starts, ends, strides]


@mapping("slice strided_slice", dynamic="starts ends strides")
def _slice(b: Builder, x: Tensor, axes: list[int], strides: Ints, decrease_axis: list[int], **attrs: Any) -> Tensor:
    refuse_if(x.is_sequence, "it takes a strided range of a tensor array")
    if not axes:
        return x
    axes, dropped = [axis % x.rank for axis in axes], sorted({axis % x.rank for axis in decrease_axis})
    starts, ends, steps = _bounds(b, x, axes, strides, dropped, attrs)
    window = b.op(
        "Slice", x, starts, ends, axes, None if steps.value is not None and (steps.value == 1).all() else steps
    )
    known = [1 if axis in dropped else -1 if axis in axes else dim for axis, dim in enumerate(x.shape)]
    return b.squeeze(b.refine(window, known), *dropped)


@mapping("set_value", dynamic="starts ends steps")
def _set_value(b: Builder, x: Tensor, value: Tensor | None, axes: list[int], steps: Ints, **attrs: Any) -> Tensor:
    if value is None:
        value = b.reshape(numbers(b, attrs["values"], x.dtype), attrs["shape"])
    axes, dropped = [axis % x.rank for axis in axes], [axis_of(axis, x.rank) for axis in attrs["decrease_axes"]]
    bounds = _bounds(b, x, axes, steps, dropped, attrs)
    picked = {}
    for index, axis in enumerate(axes):
        start, end, step = (take(bound, [index]) for bound in bounds)
        line = b.op("Slice", b.arange(b.dim(x, axis)), start, end, [0], step)
        picked[axis] = b.refine(line, [1 if axis in dropped else -1])
    window = [b.dim(picked[axis], 0) if axis in picked else b.dim(x, axis) for axis in range(x.rank)]
    value = reshaped(expanded(value, _as_indexed(window, dropped, attrs["none_axes"])), window)
    if len(axes) <= 1:
        return put(x, picked[axes[0]], value, axes[0]) if axes else value
    lines = [picked[axis] if axis in picked else b.arange(b.dim(x, axis)) for axis in range(max(axes) + 1)]
    return put_at(x, [placed(line, axis, len(lines)) for axis, line in enumerate(lines)], value)


def _as_indexed(window: list[Size], dropped: list[int], none_axes: list[int]) -> list[Size]:
    """The shape that the value is broadcast to: without the axes that a number picks, and with those that None adds."""
    dims: list[Size] = []
    for axis in range(len(window) + 1):
        dims += [1] * sum(min(added, len(window)) == axis for added in none_axes)
        dims += [] if axis in dropped else window[axis : axis + 1]
    return dims


@mapping("crop crop_tensor", dynamic="shape offsets")
def _crop(b: Builder, x: Tensor, like: Tensor | None, shape: Ints, offsets: Ints) -> Tensor:
    starts = b.ints([0] * x.rank if offsets == [] else offsets)
    sizes = b.shape(like) if like is not None else b.shape(x) if shape == [] else b.ints(shape)
    return b.op("Slice", x, starts, where(equal(sizes, -1), END, starts + sizes))
