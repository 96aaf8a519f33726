"""Calls an op that is written in NumPy, and holds it to its own shape rule."""

from collections.abc import Callable, Collection, Mapping, Sequence
from math import prod
from typing import Any

import numpy as np

from paddle_core.core import bfloat16, errors
from paddle_core.core.op_calls import call_by_slot
from paddle_core.core.op_values import Array, Ragged, SparseRows, TensorSpec
from paddle_core.core.registry import NumpyKernel, OpDef
from paddle_core.core.vartype import BFLOAT16, VarType


class NumpyCall:
    """One use of a NumPy op in a plan.

    bfloat16 arrives and leaves as `BFLOAT16`. A built-in op computes it in float32, and a user's op sees its bits.
    """

    def __init__(self, definition: OpDef, attrs: Mapping[str, Any], tensor_attrs: Collection[str]) -> None:
        assert isinstance(definition.kernel, NumpyKernel)
        self.definition = definition
        self.kernel = definition.kernel
        self.attrs = attrs
        self.bfloat16_as = np.dtype(np.float32 if definition.builtin else np.uint16)
        self.tensor_attrs = [(index, name) for index, name in enumerate(definition.attrs) if name in tensor_attrs]

    def __call__(
        self, inputs: list[list[Any]], overrides: Mapping[str, Any], counts: Sequence[int], memory_left: int
    ) -> list[list[Any]]:
        """The outputs by slot, given the inputs by slot and how many outputs each slot has."""
        # Lists are copied so that a kernel which edits one does not change the plan.
        attrs = {name: list(value) if type(value) is list else value for name, value in self.attrs.items()}
        attrs.update(overrides)
        with np.errstate(all="ignore"):
            given = _each(_spec_of, inputs)
            if any(spec is not None and spec.dtype == BFLOAT16 for slot in given for spec in slot):
                inputs = _each(lambda value: _with_data(self._unpack, value), inputs)
                given = _each(self._unpack_value, given)
            specs = call_by_slot(self.definition, self.kernel.infer, given, attrs, counts)
            _check_size(specs, memory_left)
            outputs = call_by_slot(self.definition, self.kernel.run, inputs, attrs, counts)
        for slot, slot_specs, values in zip(self.definition.outputs, specs, outputs, strict=True):
            for index, spec in enumerate(slot_specs):
                if spec is not None and spec.dtype == BFLOAT16:
                    values[index] = _with_data(self._pack, values[index])
                _check_result(slot.name, spec, values[index])
        return outputs

    def _unpack(self, data: Array) -> Array:
        if data.dtype != BFLOAT16:
            return data
        unpacked = bfloat16.widen(data) if self.definition.builtin else data.view(np.uint16)
        unpacked.flags.writeable = False
        return unpacked

    def _unpack_value(self, spec: TensorSpec | None) -> TensorSpec | None:
        return spec if spec is None or spec.value is None else spec._replace(value=self._unpack(spec.value))

    def _pack(self, data: Array) -> Array:
        if data.dtype != self.bfloat16_as:
            return data  # which then fails the check against the shape rule
        bits = bfloat16.narrow(data) if self.definition.builtin else np.array(data, order="C")
        return bits.view(BFLOAT16)


def _with_data(change: Callable[[Array], Array], value: Any) -> Any:
    """`value`, with each array of elements in it changed."""
    if isinstance(value, Ragged):
        return value._replace(data=_with_data(change, value.data))
    if isinstance(value, SparseRows):
        return value._replace(value=_with_data(change, value.value))
    if isinstance(value, list):
        return [_with_data(change, item) for item in value]
    return change(np.asarray(value)) if isinstance(value, np.ndarray | np.generic) else value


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
            f"but the op's shape rule says {spec.describe()}"
        )
