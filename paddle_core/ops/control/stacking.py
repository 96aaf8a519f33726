"""Joining a tensor array into one tensor."""

from typing import Any

import numpy as np

from paddle_core.core.errors import InvalidArgumentError
from paddle_core.core.op_values import Array, TensorSpec
from paddle_core.core.registry import numpy_op


def _infer(array: TensorSpec | None, *, axis: int, use_stack: bool) -> tuple[TensorSpec | None, TensorSpec]:
    extents = TensorSpec((-1,), np.dtype("int32"))
    if array is None or not -len(array.shape) - use_stack <= axis < len(array.shape) + use_stack:
        return None, extents
    shape = list(array.shape)
    if use_stack:
        shape.insert(axis % (len(shape) + 1), -1)
    else:
        shape[axis] = -1
    return TensorSpec(tuple(shape), array.dtype), extents


@numpy_op(
    "tensor_array_to_tensor", outputs="Out OutIndex?", attrs={"axis": 0, "use_stack": False}, raw=True, infer=_infer
)
def _tensor_array_to_tensor(array: Any, *, axis: int, use_stack: bool) -> tuple[Array, Array]:
    if not isinstance(array, list) or not array:
        raise InvalidArgumentError("it needs a tensor array with at least one tensor")
    for index, tensor in enumerate(array):
        if tensor is None:
            raise InvalidArgumentError(f"slot {index} of the array was never written")
        if tensor.dtype != array[0].dtype:
            raise InvalidArgumentError(f"slot {index} is {tensor.dtype}, but slot 0 is {array[0].dtype}")
    if use_stack:
        return np.stack(array, axis), np.ones(len(array), np.int32)
    return np.concatenate(array, axis), np.array([tensor.shape[axis] for tensor in array], np.int32)
