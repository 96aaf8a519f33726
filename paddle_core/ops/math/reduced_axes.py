"""What the reductions that are written in NumPy share."""

from typing import Any

from paddle_core.core.op_values import Array, TensorSpec
from paddle_core.ops.shape_rules import Shape, axes_of, reduced_shape


def reduced_spec(x: TensorSpec, axes: Shape, keep_dim: bool) -> TensorSpec:
    return TensorSpec(reduced_shape(x.shape, axes, keep_dim), x.dtype)


def reduce_infer(x: TensorSpec, dim: list[int], keep_dim: bool, reduce_all: bool, **attrs: Any) -> TensorSpec:
    return reduced_spec(x, axes_of(dim, len(x.shape), reduce_all), keep_dim)


def spread(grad: Array, x: Array, axes: Shape) -> Array:
    """A reduction's gradient, in a shape that broadcasts with its input."""
    return grad.reshape(reduced_shape(x.shape, axes, True))
