"""Linear interpolation between two tensors, in NumPy."""

from typing import Any

from paddle_core.core.op_values import Array, TensorSpec
from paddle_core.ops.broadcasting import sum_to
from paddle_core.ops.numpy_definitions import grad_of, math_op
from paddle_core.ops.shape_rules import broadcast_shape, common_dtype


def _lerp_infer(x: TensorSpec, y: TensorSpec, weight: TensorSpec) -> TensorSpec:
    return TensorSpec(broadcast_shape(x.shape, y.shape, weight.shape), common_dtype(x, y, weight))


@math_op("lerp", _lerp_infer, inputs="X Y Weight")
def _lerp(x: Array, y: Array, weight: Array) -> Any:
    return x + weight * (y - x)


@grad_of("lerp")
def _lerp_grad(x: Array, y: Array, weight: Array, grad: Array) -> Any:
    return sum_to(grad * (1 - weight), x.shape), sum_to(grad * weight, y.shape), sum_to(grad * (y - x), weight.shape)
