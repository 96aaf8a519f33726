"""Calls an op that is written in NumPy, and holds it to its own shape rule."""

from collections.abc import Collection, Mapping, Sequence
from math import prod
from typing import Any

import numpy as np

from paddle_core.core import errors
from paddle_core.core.op_values import Ragged, SparseRows, TensorSpec
from paddle_core.core.registry import NumpyKernel, OpDef
from paddle_core.core.vartype import VarType

_TRANSLATED: Sequence[tuple[type[Exception], type[errors.PaddleCoreError]]] = (
    (MemoryError, errors.OutOfMemoryError),
    (NotImplementedError, errors.UnsupportedError),
    (IndexError, errors.OutOfRangeError),
    (TypeError, errors.WrongTypeError),
    (ValueError, errors.InvalidArgumentError),
    (ArithmeticError, errors.InvalidArgumentError),
)


class NumpyCall:
    """One use of a NumPy op in a plan."""

    def __init__(self, definition: OpDef, attrs: Mapping[str, Any], tensor_attrs: Collection[str]) -> None:
        assert isinstance(definition.kernel, NumpyKernel)
        self.definition = definition
        self.kernel = definition.kernel
        self.attrs = attrs
        self.tensor_attrs = [(index, name) for index, name in enumerate(definition.attrs) if name in tensor_attrs]

    def __call__(
        self, inputs: list[list[Any]], overrides: Mapping[str, Any], counts: Sequence[int], memory_left: int
    ) -> list[list[Any]]:
        """The outputs by slot, given the inputs by slot and how many outputs each slot has."""
        # Lists are copied so that a kernel which edits one does not change the plan.
        attrs = {name: list(value) if type(value) is list else value for name, value in self.attrs.items()}
        attrs.update(overrides)
        with np.errstate(all="ignore"):
            specs = call_by_slot(self.definition, self.kernel.infer, _each(_spec_of, inputs), attrs, counts)
            _check_size(specs, memory_left)
            outputs = call_by_slot(self.definition, self.kernel.run, inputs, attrs, counts)
        for slot, slot_specs, values in zip(self.definition.outputs, specs, outputs, strict=True):
            for spec, value in zip(slot_specs, values, strict=True):
                _check_result(slot.name, spec, value)
        return outputs


def call_by_slot(
    definition: OpDef, function: Any, inputs: Sequence[list[Any]], attrs: Mapping[str, Any], counts: Sequence[int]
) -> list[list[Any]]:
    """Call a kernel or a shape rule in the form that `numpy_op` documents."""
    arguments = [
        values if slot.variadic else values[0] if values else None
        for slot, values in zip(definition.inputs, inputs, strict=True)
    ]
    returned = function(*arguments, **attrs)
    if len(definition.outputs) <= 1:
        returned = (returned,)[: len(definition.outputs)]
    elif type(returned) not in (tuple, list) or len(returned) != len(definition.outputs):
        raise errors.InvalidArgumentError(f"it must return a tuple of {len(definition.outputs)} outputs")
    outputs = []
    for slot, count, value in zip(definition.outputs, counts, returned, strict=True):
        values = [None] * count if value is None or count == 0 else list(value) if slot.variadic else [value]
        if len(values) != count:
            raise errors.InvalidArgumentError(f"output {slot.name!r} has {count} variables for {len(values)} results")
        outputs.append(values)
    return outputs


def in_context(exception: BaseException, context: str) -> BaseException:
    """What to raise for an exception that came out of an op. `context` says which op."""
    if not isinstance(exception, Exception) or not context:
        return exception
    if isinstance(exception, errors.PaddleCoreError) and type(exception).__module__ == errors.__name__:
        error: Exception = type(exception)(context + str(exception))
    else:
        kind = next((ours for theirs, ours in _TRANSLATED if isinstance(exception, theirs)), errors.PreconditionError)
        error = kind(f"{context}{type(exception).__name__}: {exception}")
    error.__cause__ = exception
    return error


def _each(function: Any, slots: Sequence[list[Any]]) -> list[list[Any]]:
    return [[function(value) for value in values] for values in slots]


def _spec_of(value: Any) -> TensorSpec | None:
    if isinstance(value, Ragged):
        value = value.data
    if isinstance(value, np.ndarray):
        return TensorSpec(value.shape, value.dtype, value)
    if isinstance(value, SparseRows):
        return TensorSpec((value.height, *value.value.shape[1:]), value.value.dtype, None, VarType.SELECTED_ROWS)
    if isinstance(value, list):
        first = next(filter(None, map(_spec_of, value)), TensorSpec((0,), np.dtype("float32")))
        return TensorSpec(first.shape, first.dtype, None, VarType.DENSE_TENSOR_ARRAY)
    return None


def _check_size(specs: Sequence[list[Any]], memory_left: int) -> None:
    dense = [spec for slot in specs for spec in slot if spec is not None and spec.kind == VarType.DENSE_TENSOR]
    size = sum(prod(abs(int(dim)) for dim in spec.shape) * np.dtype(spec.dtype).itemsize for spec in dense)
    if size > memory_left:
        raise errors.OutOfMemoryError(f"its outputs need {size} bytes, more than limits.run_bytes leaves")


def _check_result(slot: str, spec: TensorSpec | None, value: Any) -> None:
    data = value.data if isinstance(value, Ragged) else value
    if spec is None or not isinstance(data, np.ndarray | np.generic):
        return
    fits = len(spec.shape) == data.ndim and all(
        dim in (-1, actual) for dim, actual in zip(spec.shape, data.shape, strict=True)
    )
    if not fits or data.dtype != spec.dtype:
        raise errors.InvalidArgumentError(
            f"output {slot!r} is {data.dtype} {list(data.shape)}, "
            f"but the op's shape rule says {np.dtype(spec.dtype)} {list(spec.shape)}"
        )
