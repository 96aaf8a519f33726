"""What the maths ops written in NumPy share."""

import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from paddle_core.core.errors import InvalidArgumentError
from paddle_core.core.op_values import Array, TensorSpec
from paddle_core.core.registry import FLOATS, numpy_op

Shape = tuple[int, ...]
Function = Callable[..., Any]
Decorator = Callable[[Function], Function]


def like_first(x: TensorSpec, *others: Any, **attrs: Any) -> TensorSpec:
    return TensorSpec(x.shape, x.dtype)


def numel(shape: Sequence[int]) -> int:
    return -1 if -1 in shape else math.prod(shape)


def axis_of(axis: int, rank: int) -> int:
    """`axis` counted from the front. A 0-D tensor is taken to have one."""
    count = max(rank, 1)
    if not -count <= axis < count:
        raise InvalidArgumentError(f"axis {axis} is out of range for a tensor of rank {rank}")
    return axis % count


def axes_of(axes: Sequence[int], rank: int, everything: bool = False) -> Shape:
    if everything or not axes:
        return tuple(range(rank))
    return tuple(sorted({axis_of(axis, rank) for axis in axes}))[:rank]


def reduced_shape(shape: Shape, axes: Shape, keep_dim: bool) -> Shape:
    return tuple(1 if axis in axes else dim for axis, dim in enumerate(shape) if keep_dim or axis not in axes)


def check_rank(spec: TensorSpec, name: str, low: int, high: int = 9) -> None:
    if not low <= len(spec.shape) <= high:
        allowed = low if low == high else f"{low} to {high}"
        raise InvalidArgumentError(f"{name} has rank {len(spec.shape)}, but must have rank {allowed}")


def check_shape(spec: TensorSpec, name: str, shape: Shape) -> None:
    if len(spec.shape) != len(shape) or any(a != b and min(a, b) >= 0 for a, b in zip(spec.shape, shape, strict=True)):
        raise InvalidArgumentError(f"{name} has shape {list(spec.shape)}, but must have {list(shape)}")


def check_count(spec: TensorSpec | None, name: str, count: int) -> None:
    if spec is not None and numel(spec.shape) != count and min(numel(spec.shape), count) >= 0:
        raise InvalidArgumentError(f"{name} has {numel(spec.shape)} elements, but should have {count}")


def common_dtype(first: TensorSpec, *others: TensorSpec | None) -> np.dtype[Any]:
    for other in others:
        if other is not None and other.dtype != first.dtype:
            raise InvalidArgumentError(f"the inputs are {first.dtype} and {other.dtype}; cast one of them")
    return first.dtype


def broadcast_shape(*shapes: Shape) -> Shape:
    dims = []
    for back in range(max(map(len, shapes)), 0, -1):
        met = {shape[-back] for shape in shapes if len(shape) >= back}
        if len(met - {1, -1}) > 1:
            raise InvalidArgumentError(f"shapes {' and '.join(str(list(shape)) for shape in shapes)} do not broadcast")
        dims.append(max(met - {1}, default=1))
    return tuple(dims)


def sum_to(grad: Array, shape: Shape) -> Any:
    """Undo broadcasting."""
    grad = grad.sum(tuple(range(grad.ndim - len(shape))))
    return grad.sum(tuple(axis for axis, dim in enumerate(shape) if dim == 1), keepdims=True)


def _with_dtype(function: Function, dtype: str | None) -> Function:
    """`function`, with results of `dtype`, or of the first input's."""

    def run(*inputs: Any, **attrs: Any) -> Any:
        result_dtype = dtype or (inputs[0][0] if isinstance(inputs[0], list) else inputs[0]).dtype

        def settle(result: Any) -> Any:
            if isinstance(result, list | tuple):
                return type(result)(map(settle, result))
            return None if result is None else np.asarray(result, result_dtype)

        return settle(function(*inputs, **attrs))

    return run


_forward: dict[str, tuple[Function, Function, dict[str, Any]]] = {}


def math_op(type: str, infer: Function, result_dtype: str | None = None, **options: Any) -> Decorator:
    """As `numpy_op`, for floats unless told otherwise. `grad_of` can then give the op a gradient."""
    options = {"inputs": "X", "outputs": "Out", "dtypes": FLOATS} | options

    def register(function: Function) -> Function:
        run = _with_dtype(function, result_dtype)
        _forward[type] = infer, run, options
        numpy_op(type, infer=infer, **options)(run)
        return function

    return register


def grad_of(type: str) -> Decorator:
    """The function takes the op's inputs and its first output's gradient, and gives every input's."""
    infer, run, options = _forward[type]

    def register(function: Function) -> Function:
        numpy_op(type, infer=infer, gradient=f"{type}_grad", replace=True, **options)(run)
        define_grad(f"{type}_grad", infer, function, **options)
        return function

    return register


def define_grad(
    type: str, forward_infer: Function, function: Function, inputs: str, outputs: str, of: str = "", **options: Any
) -> None:
    """Define a gradient op that works from the forward inputs. `of` names those that get a gradient."""
    slots = inputs.split()
    sources = [slot for slot in slots if not of or slot.rstrip("?") in of.split()]
    results = [slot.rstrip("?*") for slot in outputs.split()]

    def infer(*specs: Any, **attrs: Any) -> Any:
        result = forward_infer(*specs[:-1], **attrs)
        result = result if isinstance(result, TensorSpec) else result[0]
        check_count(specs[-1], f"{results[0]}@GRAD", numel(result.shape))
        common_dtype(result, specs[-1])
        grads = tuple(specs[slots.index(slot)] for slot in sources)
        return grads if len(grads) > 1 else grads[0]

    numpy_op(
        type,
        infer=infer,
        inputs=f"{inputs} {results[0]}@GRAD",
        outputs=" ".join(slot.rstrip("?+") + ("@GRAD*" if slot.endswith("+") else "@GRAD?") for slot in sources),
        ignored_inputs=" ".join([*results, *(f"{slot}@GRAD" for slot in results[1:])]),
        **options,
    )(_with_dtype(function, None))
