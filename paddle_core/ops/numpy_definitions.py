"""Defining an op in NumPy, and a gradient that shares its slots and shape rule.

Each result is cast to the dtype that the shape rule gives it. A complex result keeps only its real
part if that dtype is real, which is also the rule for the gradient of a real input.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

from paddle_core.core.op_values import TensorSpec
from paddle_core.core.registry import FLOATS, GRAD_SUFFIX, numpy_op
from paddle_core.core.vartype import element_type, working_dtype
from paddle_core.ops.shape_rules import check_count, common_dtype, numel

Function = Callable[..., Any]
Decorator = Callable[[Function], Function]

_forward: dict[str, tuple[Function, dict[str, Any]]] = {}


def _specs_of(values: Any) -> Any:
    if isinstance(values, list | tuple):
        return [_specs_of(value) for value in values]
    return None if values is None else TensorSpec(values.shape, values.dtype, values)


def _cast(results: Any, specs: Any) -> Any:
    if results is None or specs is None:
        return results
    if not isinstance(specs, TensorSpec):
        return tuple(_cast(result, spec) for result, spec in zip(results, specs, strict=True))
    dtype = working_dtype(element_type(specs.dtype))
    return np.asarray(results if dtype.kind == "c" else np.real(results), dtype)


def _names(slots: str) -> list[str]:
    return [slot.rstrip("?*+") for slot in slots.split()]


def math_op(type: str, infer: Function, **options: Any) -> Decorator:
    """As `numpy_op`, but for floats and with a gradient op, which `grad_of` defines, unless told otherwise."""
    gradient = options.pop("gradient", f"{type}_grad")
    options = {"inputs": "X", "outputs": "Out", "dtypes": FLOATS} | options
    _forward[type] = infer, options

    def register(function: Function) -> Function:
        def run(*inputs: Any, **attrs: Any) -> Any:
            return _cast(function(*inputs, **attrs), infer(*_specs_of(inputs), **attrs))

        numpy_op(type, infer=infer, gradient=gradient, **options)(run)
        return function

    return register


def grad_of(type: str, **options: Any) -> Decorator:
    """Define the gradient of a `math_op`. `options` are those of `define_grad`, and override the op's own."""
    infer, forward_options = _forward[type]

    def register(function: Function) -> Function:
        define_grad(f"{type}_grad", infer, function, **forward_options | options)
        return function

    return register


def define_grad(
    type: str,
    forward_infer: Function,
    function: Function,
    inputs: str,
    outputs: str,
    of: str = "",
    reads: str = "",
    through: str = "",
    **options: Any,
) -> None:
    """Define a gradient op, given the slots and the shape rule of the forward op.

    `function` takes the forward inputs, the outputs named in `reads`, and the gradients of the outputs
    named in `through` (by default the first), each in its output's shape. Of several gradients, those
    that are not given are zeros. It returns the gradients of the inputs named in `of` (by default all).
    """
    slots, results = inputs.split(), _names(outputs)
    sources = [index for index, name in enumerate(_names(inputs)) if not of or name in of.split()]
    differentiated = through.split() or results[:1]
    arriving = [name + GRAD_SUFFIX for name in differentiated]
    extra = reads.split() + arriving

    def extra_specs(specs: Any, attrs: dict[str, Any]) -> list[TensorSpec]:
        inferred = forward_infer(*specs[: len(slots)], **attrs)
        inferred = [inferred] if isinstance(inferred, TensorSpec) else inferred
        return [inferred[results.index(name.removesuffix(GRAD_SUFFIX))] for name in extra]

    def input_specs(specs: Any) -> Any:
        return tuple(specs[index] for index in sources) if len(sources) > 1 else specs[sources[0]]

    def infer(*specs: Any, **attrs: Any) -> Any:
        for name, given, expected in zip(extra, specs[len(slots) :], extra_specs(specs, attrs), strict=True):
            check_count(name, given, numel(expected.shape))
            common_dtype(expected, given)
        return input_specs(specs)

    def run(*arrays: Any, **attrs: Any) -> Any:
        specs = _specs_of(arrays)
        shaped = map(_in_shape, arrays[len(slots) :], extra_specs(specs, attrs))
        return _cast(function(*arrays[: len(slots)], *shaped, **attrs), input_specs(specs))

    mark = "?" if len(arriving) > 1 else ""
    numpy_op(
        type,
        infer=infer,
        inputs=" ".join([inputs, reads, *(name + mark for name in arriving)]),
        outputs=" ".join(_gradient_slot(slots[index]) for index in sources),
        ignored_inputs=" ".join({*results, *(name + GRAD_SUFFIX for name in results)} - set(extra)),
        **options,
    )(run)


def _gradient_slot(slot: str) -> str:
    return slot.rstrip("?*+") + GRAD_SUFFIX + ("*" if slot[-1] in "*+" else "?")


def _in_shape(array: Any, spec: TensorSpec) -> Any:
    if array is None:
        return np.zeros(spec.shape, spec.dtype)
    return array if -1 in spec.shape else array.reshape(spec.shape)
