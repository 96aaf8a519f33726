"""Ops that send each pooled element back to where its maximum was found."""

from typing import Any

import numpy as np

from paddle_core.core.op_attrs import choice, ints
from paddle_core.core.op_values import Array, TensorSpec
from paddle_core.core.registry import FLOATS, numpy_op
from paddle_core.ops.numpy_definitions import grad_of, math_op
from paddle_core.ops.shape_rules import Shape, check_integers, check_list, check_shape, like_first, numel, require
from paddle_core.ops.windows import Windows


def _planes(images: Array) -> Array:
    return images.reshape(*images.shape[:2], numel(images.shape[2:]))


def _checked(indices: Array, sizes: Shape, minimum: int = 0) -> Array:
    require(((indices >= minimum) & (indices < numel(sizes))).all(), f"indices must be from 0 to {numel(sizes) - 1}")
    return _planes(indices)


def add_at_maxima(shape: Shape, images: Array, indices: Array, grad: Array) -> Array:
    """The gradient of a maximum. Row k of `indices` points into image `images[k]`, or is -1 for an empty window."""
    indices = _checked(indices, shape[2:], -1)
    result = np.zeros((*shape[:2], numel(shape[2:]) + 1), grad.dtype)
    np.add.at(result, (images[:, None, None], np.arange(shape[1])[:, None], indices), _planes(grad))
    return result[..., :-1].reshape(shape)


def _unpooled_shape(shape: Shape, *, output_size: list[int | None], **attrs: Any) -> Shape:
    axes = len(shape) - 2
    if any(size != 0 for size in output_size):
        check_list("output_size", [1 if size is None else size for size in output_size[-axes:]], axes)
        return (*shape[:2], *(-1 if size is None else size for size in output_size[-axes:]))
    check_list("ksize", attrs["ksize"], axes)
    return shape[:2] + Windows(shape[2:], attrs["ksize"], attrs["strides"], attrs["paddings"], transposed=True).sizes


def _unpool(x: Array, indices: Array, **attrs: Any) -> Array:
    result = np.zeros(_unpooled_shape(x.shape, **attrs), x.dtype)
    np.put_along_axis(_planes(result), _checked(indices, result.shape[2:]), _planes(x), 2)
    return result


def _unpool_grad(x: Array, indices: Array, grad: Array, **attrs: Any) -> Array:
    return np.take_along_axis(_planes(grad), _checked(indices, grad.shape[2:]), 2).reshape(x.shape)


def _define_unpool(name: str, axes: int) -> None:
    def infer(x: TensorSpec, indices: TensorSpec, **attrs: Any) -> TensorSpec:
        shape = check_shape("Indices", indices, check_shape("X", x, [-1] * (axes + 2)))
        check_integers("Indices", indices)
        return TensorSpec(_unpooled_shape(shape, **attrs), x.dtype)

    attrs = {"ksize": ints(), "strides": [1] * axes, "paddings": [0] * axes, "output_size": ints()}
    choices = {"data_format": choice("NCHW", "NCDHW", "AnyLayout"), "unpooling_type": choice("max")}
    math_op(name, infer, inputs="X Indices", attrs=attrs | choices, dtypes=None)(_unpool)
    grad_of(name, of="X", dtypes=FLOATS, no_need_buffer="X")(_unpool_grad)


_define_unpool("unpool", 2)
_define_unpool("unpool3d", 3)


def _fractional_grad_spec(x: TensorSpec, mask: TensorSpec, grad: TensorSpec) -> TensorSpec:
    require(len(x.shape) > 2, "X must be a batch of images")
    check_shape("Out@GRAD", grad, check_shape("Mask", mask, (*x.shape[:2], *[-1] * len(x.shape[2:]))), like=x)
    check_integers("Mask", mask)
    return like_first(x)


def _fractional_grad(x: Array, mask: Array, grad: Array) -> Array:
    """The windows may have been drawn at random, so only the mask knows them."""
    return add_at_maxima(x.shape, np.arange(len(x)), mask, grad)


for _axes in (2, 3):
    numpy_op(
        f"fractional_max_pool{_axes}d_grad",
        infer=_fractional_grad_spec,
        inputs="X Mask Out@GRAD",
        outputs="X@GRAD?",
        harmless="output_size kernel_size random_u return_mask",
        dtypes=FLOATS,
        no_need_buffer="X",
    )(_fractional_grad)
