"""Ops that cut an image into sliding windows, or put one together from them."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from paddle_core.core.op_attrs import ints
from paddle_core.core.op_values import Array, Ragged, TensorSpec
from paddle_core.core.registry import FLOATS, numpy_op
from paddle_core.ops.numpy_definitions import define_grad, grad_of, math_op
from paddle_core.ops.offsets import offsets_of
from paddle_core.ops.shape_rules import check_list, check_shape, numel, quotient, require
from paddle_core.ops.windows import Windows

_ATTRS = {"kernel_sizes": ints(), "strides": [1, 1], "paddings": [0, 0, 0, 0], "dilations": [1, 1]}


def _windows(
    sizes: Sequence[int],
    kernel_sizes: list[int],
    strides: list[int],
    paddings: list[int],
    dilations: list[int] | None = None,
    growth: Sequence[int] = (0, 0),
) -> Windows:
    """`growth` moves the bottom and right edges."""
    check_list("the size of the window", kernel_sizes, 2)
    check_list("paddings", paddings, 4, minimum=0)
    top, left, bottom, right = paddings
    return Windows(
        sizes, kernel_sizes, strides, [top, bottom + growth[0], left, right + growth[1]], dilations=dilations
    )


def _unfold_spec(x: TensorSpec, **attrs: Any) -> TensorSpec:
    batch, channels, *sizes = check_shape("X", x, (-1, -1, -1, -1))
    windows = _windows(sizes, **attrs)
    return TensorSpec((batch, numel((channels, *windows.kernel)), numel(windows.counts)), x.dtype)


@math_op("unfold", _unfold_spec, outputs="Y", attrs=_ATTRS, dtypes=None)
def _unfold(x: Array, **attrs: Any) -> Array:
    patches = _windows(x.shape[2:], **attrs).cut(x)
    return patches.reshape(len(x), numel(patches.shape[1:4]), numel(patches.shape[4:]))


def _fold_spec(x: TensorSpec, *, output_sizes: list[int], **attrs: Any) -> TensorSpec:
    check_list("output_sizes", output_sizes, 2)
    windows = _windows(output_sizes, **attrs)
    batch, rows, _ = check_shape("X", x, (-1, -1, numel(windows.counts)))
    return TensorSpec((batch, quotient("dim 1 of X", rows, numel(windows.kernel)), *output_sizes), x.dtype)


@math_op(
    "fold", _fold_spec, outputs="Y", attrs=_ATTRS | {"output_sizes": ints()}, dtypes=f"{FLOATS} complex64 complex128"
)
def _fold(x: Array, *, output_sizes: Sequence[int], **attrs: Any) -> Array:
    windows = _windows(output_sizes, **attrs)
    return windows.paste(x.reshape(len(x), x.shape[1] // numel(windows.kernel), *windows.kernel, *windows.counts))


@grad_of("unfold", dtypes=FLOATS, no_need_buffer="X")
def _unfold_grad(x: Array, grad: Array, **attrs: Any) -> Any:
    return _fold(grad, output_sizes=x.shape[2:], **attrs)


@grad_of("fold", no_need_buffer="X")
def _fold_grad(x: Array, grad: Array, *, output_sizes: list[int], **attrs: Any) -> Any:
    return _unfold(grad, **attrs)


def _windows_of_each(shape: Sequence[int], real_sizes: Array | None, attrs: dict[str, Any]) -> list[Windows]:
    """`real_sizes` are those of the images before they were padded to one size and shrunk by `out_stride`."""
    geometry = shape[2:], attrs["kernels"], attrs["strides"], attrs["paddings"]
    if real_sizes is None or shape[0] == 1:  # Paddle takes a single image to have no padding
        return [_windows(*geometry)] * shape[0]
    require(((real_sizes >= 1) & (real_sizes < 2**31)).all(), "Y must hold positive sizes")
    growths = -(-real_sizes.astype(np.int64) // attrs["out_stride"]) - shape[2:]
    return [_windows(*geometry, growth=growth) for growth in growths.tolist()]


def _im2sequence_spec(x: TensorSpec, real_sizes: TensorSpec | None, **attrs: Any) -> TensorSpec:
    batch, channels, *sizes = check_shape("X", x, (-1, -1, -1, -1))
    whole = _windows([-1, -1] if real_sizes else sizes, attrs["kernels"], attrs["strides"], attrs["paddings"])
    rows = numel((batch, *whole.counts))
    if real_sizes is not None:
        check_shape("Y", real_sizes, (batch, 2))
        check_list("out_stride", attrs["out_stride"], 2)
        if real_sizes.value is not None and -1 not in x.shape:
            rows = sum(numel(windows.counts) for windows in _windows_of_each(x.shape, real_sizes.value, attrs))
    return TensorSpec((rows, numel((channels, *whole.kernel))), x.dtype)


def _im2sequence(x: Array, real_sizes: Array | None, **attrs: Any) -> Ragged:
    width = numel((x.shape[1], *attrs["kernels"]))
    sequences = [
        windows.cut(image[None]).reshape(width, numel(windows.counts)).T
        for image, windows in zip(x, _windows_of_each(x.shape, real_sizes, attrs), strict=True)
    ]
    rows = np.concatenate([np.empty((0, width), x.dtype), *sequences])
    return Ragged(rows, [offsets_of([len(sequence) for sequence in sequences])])


def _im2sequence_grad(x: Array, real_sizes: Array | None, grad: Array, **attrs: Any) -> Array:
    result, start = np.empty(x.shape, x.dtype), 0
    for image, windows in zip(result, _windows_of_each(x.shape, real_sizes, attrs), strict=True):
        end = start + numel(windows.counts)
        image[...] = windows.paste(grad[start:end].T.reshape(1, len(image), *windows.kernel, *windows.counts))[0]
        start = end
    return result


_IM2SEQUENCE: dict[str, Any] = {
    "inputs": "X Y?",
    "outputs": "Out",
    "attrs": {"kernels": ints(), "strides": [1, 1], "paddings": [0] * 4, "out_stride": [1, 1]},
}
numpy_op("im2sequence", infer=_im2sequence_spec, gradient="im2sequence_grad", **_IM2SEQUENCE)(_im2sequence)
define_grad("im2sequence_grad", _im2sequence_spec, _im2sequence_grad, of="X", dtypes=FLOATS, **_IM2SEQUENCE)
