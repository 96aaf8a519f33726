"""Broadcasting several tensors against each other."""

from typing import Any

import numpy as np

from paddle_core.core.op_values import Array, TensorSpec
from paddle_core.core.registry import GradientBuilder, numpy_op
from paddle_core.ops.broadcasting import sum_to
from paddle_core.ops.shape_rules import broadcast_shape, like_first, make_spec, numel, require


def _infer_meshgrid(lines: list[TensorSpec]) -> list[TensorSpec]:
    require(all(len(line.shape) <= 1 for line in lines), "every input must be 0-D or 1-D")
    return [make_spec([numel(each.shape) for each in lines], line.dtype) for line in lines]


def _meshgrid_gradient(builder: GradientBuilder) -> None:
    inputs = {"X": builder.input("X"), "outputs@GRAD": builder.output_grad("Out")}  # Paddle's name for this slot
    builder.emit("meshgrid_grad", inputs, {"X@GRAD": builder.input_grad("X")})


def _infer_list_grad(tensors: list[TensorSpec], grads: list[TensorSpec]) -> list[TensorSpec]:
    return [like_first(tensor) for tensor in tensors]


_LIST_GRAD: dict[str, Any] = {"outputs": "X@GRAD*", "no_need_buffer": "X", "infer": _infer_list_grad}


@numpy_op("meshgrid_grad", inputs="X+ outputs@GRAD+", **_LIST_GRAD)
def _meshgrid_grad(lines: list[Array], grads: list[Array]) -> list[Array]:
    pairs = enumerate(zip(lines, grads, strict=True))
    return [sum_to(np.moveaxis(grad, axis, -1), line.shape) for axis, (line, grad) in pairs]


@numpy_op("meshgrid", inputs="X+", outputs="Out+", infer=_infer_meshgrid, gradient=_meshgrid_gradient)
def _meshgrid(lines: list[Array]) -> list[Array]:
    return list(np.meshgrid(*lines, indexing="ij", copy=False))


def _infer_broadcast(tensors: list[TensorSpec]) -> list[TensorSpec]:
    shape = broadcast_shape(*(tensor.shape for tensor in tensors))
    return [make_spec(shape, tensor.dtype) for tensor in tensors]


@numpy_op("broadcast_tensors", inputs="X+", outputs="Out+", infer=_infer_broadcast, gradient="broadcast_tensors_grad")
def _broadcast_tensors(tensors: list[Array]) -> list[Array]:
    shape = broadcast_shape(*(tensor.shape for tensor in tensors))
    return [np.broadcast_to(tensor, shape) for tensor in tensors]


@numpy_op("broadcast_tensors_grad", inputs="X+ Out@GRAD+", **_LIST_GRAD)
def _broadcast_tensors_grad(tensors: list[Array], grads: list[Array]) -> list[Array]:
    return [sum_to(grad, tensor.shape) for tensor, grad in zip(tensors, grads, strict=True)]
