"""Convolutions over three axes, and the gradients of all convolutions, in NumPy.

A convolution ties a `near` side, whose positions are multiplied by the strides, to a `far` side.
A plain one computes near from far, and a transposed one far from near; each is the other's gradient.
"""

import itertools
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from paddle_core.core.errors import InvalidArgumentError
from paddle_core.core.op_values import Array, TensorSpec
from paddle_core.core.registry import FLOATS, numpy_op
from paddle_core.ops.linear.conv_attrs import ONLY, conv_attrs
from paddle_core.ops.shape_rules import require


class _Axis(NamedTuple):
    near: int
    far: int
    kernel: int
    stride: int
    dilation: int
    padding: int

    def windows(self) -> Iterator[tuple[int, slice, slice]]:
        """Each tap, with the near and far positions that it joins."""
        for tap in range(self.kernel):
            offset = tap * self.dilation - self.padding
            begin = max(0, -(offset // self.stride))
            end = min(self.near, (self.far - 1 - offset) // self.stride + 1)
            if begin < end:
                far = slice(begin * self.stride + offset, (end - 1) * self.stride + offset + 1, self.stride)
                yield tap, slice(begin, end), far


def _lengthened(size: int, index: int, stride: int, dilation: int, attrs: dict[str, Any]) -> int:
    """The size of a transposed convolution's output, from its least size or -1."""
    if attrs["output_size"]:
        wanted: int | None = attrs["output_size"][index]
        if wanted is None:
            return -1
        require(wanted > 0 and (size < 0 or size <= wanted < size + stride), f"output_size cannot be {wanted}")
        return wanted
    extra: int = attrs["output_padding"][index] if attrs["output_padding"] else 0
    require(0 <= extra < max(stride, dilation), "output_padding must be below the stride or the dilation")
    return size + extra if size >= 0 else -1


def _axis(size: int, kernel: int, index: int, transposed: bool, attrs: dict[str, Any]) -> _Axis:
    stride, dilation, paddings = attrs["strides"][index], attrs["dilations"][index], attrs["paddings"]
    axes = len(attrs["strides"])
    require(stride > 0 and dilation > 0, "strides and dilations must be positive")
    if attrs["padding_algorithm"] == "EXPLICIT":
        require(len(paddings) in (axes, 2 * axes), f"paddings must have {axes} or {2 * axes} elements")
        before, after = paddings[2 * index : 2 * index + 2] if len(paddings) > axes else [paddings[index]] * 2
    elif attrs["padding_algorithm"] == "SAME":
        total = max((-(-size // stride) - 1) * stride + kernel - size, 0)
        before, after, dilation = total // 2, total - total // 2, 1
    else:
        before = after = 0
    output = -1
    if size >= 0 and kernel >= 0:
        excess = dilation * (kernel - 1) + 1 - before - after
        if size == 0 and excess > 0 and not transposed:  # truncating toward zero, as Paddle does, could make it 1
            raise InvalidArgumentError(
                f"spatial dim {index} of the input is empty, and padded to {before + after} "
                f"it is below the kernel's reach of {excess + before + after}"
            )
        output = (size - 1) * stride + excess if transposed else int((size - excess) / stride) + 1
        require(0 < output < 2**31, f"a dim of the output would be {output}")
    if transposed:
        return _Axis(size, _lengthened(output, index, stride, dilation, attrs), kernel, stride, dilation, before)
    return _Axis(output, size, kernel, stride, dilation, before)


class _Convolution:
    """The checked geometry of one call. Its arrays are [batch, group, channel, *positions]."""

    def __init__(self, x: Array | TensorSpec, filter: Array | TensorSpec, axes: int, transposed: bool, **attrs: Any):
        require(len(x.shape) == len(filter.shape) == axes + 2, f"the input and the filter must have {axes + 2} dims")
        require(x.dtype == filter.dtype, f"the input is {x.dtype}, but the filter is {filter.dtype}")
        require(0 not in filter.shape, "the filter is empty")
        for name in ("strides", "dilations", "output_size", "output_padding"):
            length = len(attrs.get(name, ()))
            require(length == axes or (not length and name.startswith("output")), f"{name} must have {axes} elements")
        self.groups = groups = attrs["groups"]
        require(groups > 0 and max(filter.shape[0], 0) % groups == 0, f"the filter cannot make {groups} groups")
        self.is_last = attrs["data_format"] in ("NHWC", "NDHWC")
        batch, channels, *sizes = (x.shape[0], x.shape[-1], *x.shape[1:-1]) if self.is_last else x.shape
        near, far = filter.shape[0], max(filter.shape[1] * groups, -1)
        inputs, outputs = (near, far) if transposed else (far, near)
        require(min(channels, inputs) < 0 or channels == inputs, f"the filter is for {inputs} channels, not {channels}")
        self.axes = [_axis(size, filter.shape[2 + k], k, transposed, attrs) for k, size in enumerate(sizes)]
        positions = [axis.far if transposed else axis.near for axis in self.axes]
        self.shape = (batch, *positions, outputs) if self.is_last else (batch, outputs, *positions)

    def grouped(self, array: Array) -> Array:
        array = np.moveaxis(array, -1, 1) if self.is_last else array
        return array.reshape(len(array), self.groups, array.shape[1] // self.groups, *array.shape[2:])

    def grouped_filter(self, filter: Array) -> Array:
        return filter.reshape(self.groups, -1, *filter.shape[1:])

    def windows(self) -> Iterator[tuple[Any, Any, Any]]:
        """Indices into the filter, the near side and the far side."""
        for windows in itertools.product(*(axis.windows() for axis in self.axes)):
            taps, near, far = zip(*windows, strict=True)
            yield (..., *taps), (..., *near), (..., *far)

    def apply(self, source: Array, filter: Array, shape: tuple[int, ...], toward_far: bool) -> Array:
        result = np.zeros(shape, source.dtype)
        target, source, filter = self.grouped(result), self.grouped(source), self.grouped_filter(filter)
        for tap, near, far in self.windows():
            if toward_far:
                target[far] += np.einsum("ngo...,goi->ngi...", source[near], filter[tap], optimize=True)
            else:
                target[near] += np.einsum("ngi...,goi->ngo...", source[far], filter[tap], optimize=True)
        return result

    def filter_gradient(self, near_side: Array, far_side: Array, filter: Array) -> Array:
        result = np.zeros(filter.shape, filter.dtype)
        target, near_side, far_side = self.grouped_filter(result), self.grouped(near_side), self.grouped(far_side)
        positions = "xyz"[: len(self.axes)]
        for tap, near, far in self.windows():
            target[tap] = np.einsum(
                f"ngo{positions},ngi{positions}->goi", near_side[near], far_side[far], optimize=True
            )
        return result


def _define_forward(type: str, axes: int, transposed: bool) -> None:
    def infer(x: TensorSpec, filter: TensorSpec, **attrs: Any) -> TensorSpec:
        return TensorSpec(_Convolution(x, filter, axes, transposed, **attrs).shape, x.dtype)

    @np.errstate(all="ignore")
    def run(x: Array, filter: Array, **attrs: Any) -> Array:
        convolution = _Convolution(x, filter, axes, transposed, **attrs)
        return convolution.apply(x, filter, convolution.shape, transposed)

    options = {"attrs": conv_attrs(axes, transposed), "dtypes": FLOATS, "only": ONLY, "gradient": f"{type}_grad"}
    numpy_op(type, infer=infer, lod=False, inputs="Input Filter", outputs="Output", **options)(run)


def _define_gradient(type: str, axes: int, transposed: bool) -> None:
    def infer(x: TensorSpec, filter: TensorSpec, incoming: TensorSpec, **attrs: Any) -> tuple[TensorSpec, TensorSpec]:
        shape = _Convolution(x, filter, axes, transposed, **attrs).shape
        fits = -1 in (*shape, *incoming.shape) or shape == tuple(incoming.shape)
        require(fits and incoming.dtype == x.dtype, "Output@GRAD does not have the dtype and shape of the output")
        return TensorSpec(x.shape, x.dtype), TensorSpec(filter.shape, x.dtype)

    @np.errstate(all="ignore")
    def run(x: Array, filter: Array, incoming: Array, **attrs: Any) -> tuple[Array, Array]:
        convolution = _Convolution(x, filter, axes, transposed, **attrs)
        near, far = (x, incoming) if transposed else (incoming, x)
        return convolution.apply(incoming, filter, x.shape, not transposed), convolution.filter_gradient(
            near, far, filter
        )

    options = {"attrs": conv_attrs(axes, transposed), "dtypes": FLOATS, "only": ONLY}
    slots = {"inputs": "Input Filter Output@GRAD", "outputs": "Input@GRAD? Filter@GRAD?"}
    numpy_op(f"{type}_grad", infer=infer, lod=False, **slots, **options)(run)


for _suffix in ("", "_transpose"):
    _define_forward(f"conv3d{_suffix}", 3, bool(_suffix))
    for _type, _axes in (("conv2d", 2), ("depthwise_conv2d", 2), ("conv3d", 3)):
        _define_gradient(_type + _suffix, _axes, bool(_suffix))
