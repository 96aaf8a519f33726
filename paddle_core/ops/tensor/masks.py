"""Finding, reading and filling the elements that a mask picks."""

import numpy as np

from paddle_core.core.op_values import Array, TensorSpec
from paddle_core.core.registry import GradientBuilder, no_gradient, numpy_op
from paddle_core.ops.broadcasting import sum_to
from paddle_core.ops.shape_rules import broadcast_shape, common_dtype, like_first, make_spec, require


@numpy_op(
    "where_index", inputs="Condition", infer=lambda x: make_spec([-1, len(x.shape)], "int64"), gradient=no_gradient
)
def _where_index(condition: Array) -> Array:
    return np.argwhere(condition).astype(np.int64)


def _infer_masked(x: TensorSpec, mask: TensorSpec) -> TensorSpec:
    require(mask.dtype == bool, f"Mask must be bool, not {mask.dtype}")
    broadcast_shape(x.shape, mask.shape)
    return make_spec([-1], x.dtype)


@numpy_op("masked_select", inputs="X Mask", outputs="Y", infer=_infer_masked, gradient="masked_select_grad")
def _masked_select(x: Array, mask: Array) -> Array:
    x, mask = np.broadcast_arrays(x, mask)
    return np.asarray(x[mask])


@numpy_op("masked_select_grad", inputs="X Mask Y@GRAD", outputs="X@GRAD?", no_need_buffer="X", infer=like_first)
def _masked_select_grad(x: Array, mask: Array, grad: Array) -> Array:
    spread = np.zeros(np.broadcast_shapes(x.shape, mask.shape), grad.dtype)
    picked = np.broadcast_to(mask.astype(bool), spread.shape)
    require(grad.shape == (picked.sum(),), "Y@GRAD must have an element for each that the mask picks")
    spread[picked] = grad
    return sum_to(spread, x.shape)


def _infer_fill(x: TensorSpec, mask: TensorSpec, value: TensorSpec) -> TensorSpec:
    require(mask.dtype == bool, f"mask must be bool, not {mask.dtype}")
    return make_spec(broadcast_shape(x.shape, mask.shape, value.shape), common_dtype(x, value))


def _fill_gradient(builder: GradientBuilder) -> None:
    inputs = {"Condition": builder.input("mask"), "X": builder.input("value"), "Y": builder.input("x")}
    outputs = {"X@GRAD": builder.input_grad("value"), "Y@GRAD": builder.input_grad("x")}
    builder.emit("where_grad", inputs | {"Out@GRAD": builder.output_grad("out")}, outputs)


@numpy_op("masked_fill", inputs="x mask value", outputs="out", infer=_infer_fill, gradient=_fill_gradient)
def _masked_fill(x: Array, mask: Array, value: Array) -> Array:
    return np.where(mask, value, x)
