"""Cutting a block out of a tensor, and padding a block to the size of another."""

from typing import Any

import numpy as np

from paddle_core.core.op_attrs import ints
from paddle_core.core.op_values import Array, TensorSpec
from paddle_core.core.registry import GradientBuilder, numpy_op
from paddle_core.ops.shape_rules import Shape, common_dtype, make_spec, require


def _infer_crop(x: TensorSpec, y: TensorSpec | None, shape: list[Any], offsets: list[Any]) -> TensorSpec:
    sizes = (shape or x.shape) if y is None else y.shape
    offsets = offsets or [0] * len(x.shape)
    require(len(sizes) == len(offsets) == len(x.shape), "the shape and the offsets must each cover every axis")
    dims: list[int | None] = []
    for dim, size, offset in zip(x.shape, sizes, offsets, strict=True):
        if dim < 0 or offset is None or size is None:
            dims.append(size)
            continue
        size = dim - offset if size == -1 and y is None else size
        require(offset >= 0 and -1 <= size <= dim - offset >= 0, f"{size} elements from {offset} do not fit in {dim}")
        dims.append(size)
    return make_spec(dims, x.dtype)


def _block(offsets: list[int], sizes: Shape) -> tuple[slice, ...]:
    return tuple(slice(start, start + size) for start, size in zip(offsets or [0] * len(sizes), sizes, strict=True))


def _crop(x: Array, y: Array | None, shape: list[int], offsets: list[int]) -> Array:
    like = None if y is None else make_spec(y.shape, y.dtype)
    return x[_block(offsets, _infer_crop(make_spec(x.shape, x.dtype), like, shape, offsets).shape)]


def _infer_crop_grad(x: TensorSpec, grad: TensorSpec, offsets: list[Any]) -> TensorSpec:
    _infer_crop(x, grad, [], offsets)
    return make_spec(x.shape, grad.dtype)


def _crop_grad(x: Array, grad: Array, offsets: list[int]) -> Array:
    out = np.zeros(x.shape, grad.dtype)
    out[_block(offsets, grad.shape)] = grad
    return out


_OFFSET_TENSORS = {"offsets": ["OffsetsTensor", "Offsets"]}

for _type in ("crop", "crop_tensor"):
    numpy_op(
        _type,
        inputs="X Y?",
        attrs={"shape": ints(), "offsets": ints()},
        tensor_attrs={"shape": ["ShapeTensor", "Shape"], **_OFFSET_TENSORS},
        no_need_buffer="Y",
        moves_data=True,
        infer=_infer_crop,
        gradient=f"{_type}_grad",
    )(_crop)
    numpy_op(
        f"{_type}_grad",
        inputs="X Out@GRAD",
        outputs="X@GRAD?",
        attrs={"offsets": ints()},
        tensor_attrs=_OFFSET_TENSORS,
        no_need_buffer="X",
        infer=_infer_crop_grad,
    )(_crop_grad)


def _infer_pad_like(x: TensorSpec, y: TensorSpec, pad_value: float) -> TensorSpec:
    common_dtype(x, y)
    require(len(x.shape) == len(y.shape) > 0, "X and Y must have one rank, of at least 1")
    return make_spec(x.shape, y.dtype)


def _pad_like_gradient(builder: GradientBuilder) -> None:
    builder.emit("crop", {"X": builder.output_grad("Out"), "Y": builder.input("Y")}, {"Out": builder.input_grad("Y")})


@numpy_op(
    "pad_constant_like",
    inputs="X Y",
    attrs={"pad_value": 0.0},
    no_need_buffer="X",
    infer=_infer_pad_like,
    gradient=_pad_like_gradient,
)
def _pad_constant_like(x: Array, y: Array, pad_value: float) -> Array:
    margins = [(0, wanted - dim) for wanted, dim in zip(x.shape, y.shape, strict=True)]
    return np.pad(y, margins, constant_values=pad_value)
