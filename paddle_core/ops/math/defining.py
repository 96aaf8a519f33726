"""Defining a maths op in NumPy, and a gradient that shares its slots and shape rule."""

from collections.abc import Callable
from typing import Any

import numpy as np

from paddle_core.core.op_values import TensorSpec
from paddle_core.core.registry import FLOATS, numpy_op
from paddle_core.ops.shape_rules import check_count, common_dtype, numel

Function = Callable[..., Any]
Decorator = Callable[[Function], Function]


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
        check_count(f"{results[0]}@GRAD", specs[-1], numel(result.shape))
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
