"""The ops that Paddle runs as strided views of a tensor's memory. Here each gives a tensor of its own."""

from collections.abc import Callable
from typing import Any

import numpy as np

from paddle_core.core.errors import UnsupportedError
from paddle_core.core.op_attrs import ints, required
from paddle_core.core.op_values import Array, TensorSpec
from paddle_core.core.registry import no_gradient, numpy_op
from paddle_core.core.vartype import BFLOAT16, VarType, numpy_dtype, spec_dtype
from paddle_core.ops.shape_rules import (
    axis_of,
    check_shape,
    like_first,
    make_spec,
    numel,
    quotient,
    require,
    with_dims,
)


def _infer_windows(x: TensorSpec, axis: int, size: int, step: int) -> TensorSpec:
    require(x.shape and size >= 0 and step > 0, "the input needs an axis, size must not be negative, and step not 0")
    length = x.shape[axis_of(axis, len(x.shape))]
    require(size <= length or length < 0, f"a window of {size} does not fit in an axis of {length}")
    return make_spec([*with_dims(x.shape, axis, -1 if length < 0 else (length - size) // step + 1), size], x.dtype)


def _define_view(
    type: str, infer: Callable[..., TensorSpec], attrs: dict[str, Any], view: Callable[..., Array]
) -> None:
    """`view` takes an array and the input's item size. The gradient gives it the input's positions as the array."""

    @numpy_op(type, inputs="input", outputs="out", attrs=attrs, moves_data=True, infer=infer, gradient=f"{type}_grad")
    def forward(x: Array, **given: Any) -> Array:
        return view(x, x.itemsize, **given)

    def infer_gradient(x: TensorSpec, grad: TensorSpec, **given: Any) -> TensorSpec:
        check_shape("out@GRAD", grad, infer(x, **given).shape, like=x)
        return like_first(x)

    @numpy_op(
        f"{type}_grad",
        inputs="input out@GRAD",
        outputs="input@GRAD?",
        attrs=attrs,
        no_need_buffer="input",
        exact_dtype=True,  # an offset is in bytes
        infer=infer_gradient,
    )
    def gradient(x: Array, grad: Array, **given: Any) -> Array:
        out = np.zeros(x.size, grad.dtype)
        np.add.at(out, view(np.arange(x.size).reshape(x.shape), x.itemsize, **given), grad)
        return out.reshape(x.shape)


def _windows(x: Array, item_size: int, axis: int, size: int, step: int) -> Array:
    windows = np.lib.stride_tricks.sliding_window_view(x, size, axis)
    return np.asarray(windows[(slice(None),) * axis_of(axis, x.ndim) + (slice(None, None, step),)])


_define_view("tensor_unfold", _infer_windows, dict.fromkeys(("axis", "size", "step"), required("int")), _windows)


def _infer_strided(x: TensorSpec, dims: list[int], stride: list[int], offset: int) -> TensorSpec:
    require(len(dims) == len(stride) and min(dims, default=0) >= 0, "dims must be sizes, each with a stride")
    require(offset % x.dtype.itemsize == 0, f"the offset, {offset} bytes, lies inside an element")
    if offset and x.dtype == BFLOAT16:
        raise UnsupportedError("a view of bfloat16 cannot have an offset")
    if 0 not in dims and numel(x.shape) >= 0:
        first = offset // x.dtype.itemsize
        reaches = [(dim - 1) * step for dim, step in zip(dims, stride, strict=True)]
        lowest, highest = (first + sum(bound(reach, 0) for reach in reaches) for bound in (min, max))
        require(lowest >= 0 and highest < numel(x.shape), f"the view leaves the input's {numel(x.shape)} elements")
    return make_spec(dims, x.dtype)


def _strided(x: Array, item_size: int, dims: list[int], stride: list[int], offset: int) -> Array:
    positions = np.full(dims, offset // item_size)
    for steps, step in zip(np.indices(dims, sparse=True) if positions.size else (), stride, strict=False):
        positions += steps * step
    return np.asarray(x.take(positions))


_define_view("as_strided", _infer_strided, {"dims": ints(), "stride": ints(), "offset": 0}, _strided)


def _infer_reinterpreted(x: TensorSpec, dtype: int) -> TensorSpec:
    new = spec_dtype(dtype)
    if BFLOAT16 in (x.dtype, new):
        raise UnsupportedError("the bits of bfloat16 cannot be viewed")
    if new.itemsize == x.dtype.itemsize:
        return make_spec(x.shape, new)
    require(x.shape, "a 0-D tensor can be viewed only as a dtype of the same size")
    length = quotient("the size in bytes of the last axis", numel((x.shape[-1], x.dtype.itemsize)), new.itemsize)
    return make_spec([*x.shape[:-1], length], new)


@numpy_op(
    "view_dtype",
    inputs="input",
    outputs="out",
    attrs={"dtype": required("int")},
    exact_dtype=True,
    infer=_infer_reinterpreted,
    gradient=no_gradient,
)
def _view_dtype(x: Array, dtype: int) -> Array:
    viewed = x.view(numpy_dtype(dtype))
    return np.asarray(viewed.view(np.uint8) != 0) if dtype == VarType.BOOL else viewed  # a bool is only ever 0 or 1
