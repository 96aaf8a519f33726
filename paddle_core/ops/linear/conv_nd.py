"""Convolutions over three axes, and the gradients of all convolutions, in NumPy.

A convolution computes an element for each window from the pixels in it. A transposed one spreads such elements over
the pixels, and each is the other's gradient.
"""

from typing import Any

import numpy as np

from paddle_core.core.op_values import Array, TensorSpec
from paddle_core.core.registry import FLOATS, numpy_op
from paddle_core.ops.linear.conv_attrs import ONLY, conv_attrs
from paddle_core.ops.shape_rules import Specs, check_shape, require
from paddle_core.ops.windows import Windows


class _Convolution:
    """The checked geometry of one call. Its arrays are [batch, group, channel, *positions]."""

    def __init__(self, x: Array | TensorSpec, filter: Array | TensorSpec, axes: int, transposed: bool, **attrs: Any):
        require(len(x.shape) == len(filter.shape) == axes + 2, f"the input and the filter must have {axes + 2} dims")
        require(x.dtype == filter.dtype, f"the input is {x.dtype}, but the filter is {filter.dtype}")
        require(0 not in filter.shape, "the filter is empty")
        self.groups = groups = attrs.pop("groups")
        require(groups > 0 and max(filter.shape[0], 0) % groups == 0, f"the filter cannot make {groups} groups")
        self.is_last = attrs.pop("data_format") in ("NHWC", "NDHWC")
        batch, channels, *sizes = (x.shape[0], x.shape[-1], *x.shape[1:-1]) if self.is_last else x.shape
        of_windows, of_pixels = filter.shape[0], max(filter.shape[1] * groups, -1)
        inputs, outputs = (of_windows, of_pixels) if transposed else (of_pixels, of_windows)
        require(min(channels, inputs) < 0 or channels == inputs, f"the filter is for {inputs} channels, not {channels}")
        self.windows = Windows(sizes, filter.shape[2:], transposed=transposed, **attrs)
        positions = self.windows.sizes if transposed else self.windows.counts
        self.shape = (batch, *positions, outputs) if self.is_last else (batch, outputs, *positions)

    def grouped(self, array: Array) -> Array:
        array = np.moveaxis(array, -1, 1) if self.is_last else array
        return array.reshape(len(array), self.groups, array.shape[1] // self.groups, *array.shape[2:])

    def grouped_filter(self, filter: Array) -> Array:
        return filter.reshape(self.groups, -1, *filter.shape[1:])

    def apply(self, source: Array, filter: Array, shape: tuple[int, ...], transposed: bool) -> Array:
        result = np.zeros(shape, source.dtype)
        target, source, filter = self.grouped(result), self.grouped(source), self.grouped_filter(filter)
        equation = "ngo...,goi->ngi..." if transposed else "ngi...,goi->ngo..."
        for tap, windows, pixels in self.windows.taps():
            read, written = (windows, pixels) if transposed else (pixels, windows)
            target[written] += np.einsum(equation, source[read], filter[tap], optimize=True)
        return result

    def filter_gradient(self, by_window: Array, by_pixel: Array, filter: Array) -> Array:
        result = np.zeros(filter.shape, filter.dtype)
        target, by_window, by_pixel = self.grouped_filter(result), self.grouped(by_window), self.grouped(by_pixel)
        positions = "xyz"[: len(self.windows.axes)]
        for tap, windows, pixels in self.windows.taps():
            operands = by_window[windows], by_pixel[pixels]
            target[tap] = np.einsum(f"ngo{positions},ngi{positions}->goi", *operands, optimize=True)
        return result


def _options(axes: int, transposed: bool) -> dict[str, Any]:
    return {"attrs": conv_attrs(axes, transposed), "dtypes": FLOATS, "only": ONLY}


def _define_forward(type: str, axes: int, transposed: bool) -> None:
    def infer(x: TensorSpec, filter: TensorSpec, **attrs: Any) -> TensorSpec:
        return TensorSpec(_Convolution(x, filter, axes, transposed, **attrs).shape, x.dtype)

    def run(x: Array, filter: Array, **attrs: Any) -> Array:
        convolution = _Convolution(x, filter, axes, transposed, **attrs)
        return convolution.apply(x, filter, convolution.shape, transposed)

    options = _options(axes, transposed)
    numpy_op(type, infer=infer, inputs="Input Filter", outputs="Output", gradient=f"{type}_grad", **options)(run)


def _define_gradient(type: str, axes: int, transposed: bool) -> None:
    def infer(x: TensorSpec, filter: TensorSpec, bias: TensorSpec | None, grad: TensorSpec, **attrs: Any) -> Specs:
        check_shape("Output@GRAD", grad, _Convolution(x, filter, axes, transposed, **attrs).shape, like=x)
        return tuple(spec and TensorSpec(spec.shape, x.dtype) for spec in (x, filter, bias))

    def run(x: Array, filter: Array, bias: Array | None, grad: Array, **attrs: Any) -> tuple[Array | None, ...]:
        convolution = _Convolution(x, filter, axes, transposed, **attrs)
        by_window, by_pixel = (x, grad) if transposed else (grad, x)
        return (
            convolution.apply(grad, filter, x.shape, not transposed),
            convolution.filter_gradient(by_window, by_pixel, filter),
            None if bias is None else convolution.grouped(grad).sum((0, *range(3, 3 + axes))).reshape(bias.shape),
        )

    inputs, outputs = "Input Filter Bias? Output@GRAD", "Input@GRAD? Filter@GRAD? Bias@GRAD?"
    numpy_op(f"{type}_grad", infer=infer, inputs=inputs, outputs=outputs, **_options(axes, transposed))(run)


for _suffix in ("", "_transpose"):
    _define_forward(f"conv3d{_suffix}", 3, bool(_suffix))
    for _type, _axes in (("conv2d", 2), ("depthwise_conv2d", 2), ("conv3d", 3)):
        _define_gradient(_type + _suffix, _axes, bool(_suffix))
