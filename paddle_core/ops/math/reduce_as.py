"""Summing a tensor down to another's shape, in NumPy."""

from typing import Any

import numpy as np

from paddle_core.core.op_values import Array, TensorSpec
from paddle_core.ops.broadcasting import sum_to
from paddle_core.ops.math.dtype_sets import EVERY_NUMBER
from paddle_core.ops.numpy_definitions import grad_of, math_op
from paddle_core.ops.shape_rules import INT32, INT64, broadcast_shape, check_shape


def _reduce_as_infer(x: TensorSpec, target: TensorSpec) -> TensorSpec:
    check_shape("x", x, broadcast_shape(x.shape, target.shape))
    return TensorSpec(target.shape, INT64 if x.dtype in (bool, INT32) else x.dtype)


@math_op("reduce_as", _reduce_as_infer, inputs="x target", outputs="out", no_need_buffer="target", dtypes=EVERY_NUMBER)
def _reduce_as(x: Array, target: Array) -> Any:
    return sum_to(x.astype(INT64) if x.dtype.kind in "biu" else x, target.shape)


@grad_of("reduce_as", of="x", no_need_buffer="x target")
def _reduce_as_grad(x: Array, target: Array, grad: Array) -> Any:
    return np.broadcast_to(grad, x.shape)
