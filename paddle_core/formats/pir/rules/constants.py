"""Ops that make tensors. Small constants are remembered, so that their readers can take them as attributes."""

import math
from functools import partial
from typing import Any

from paddle_core.core.vartype import VarType
from paddle_core.formats.pir.builder import Builder, Variable, as_element, constant_of, fill_attrs
from paddle_core.formats.pir.rules.registry import RULES, Results, rule
from paddle_core.formats.pir.signature import Call, emit_entry

_MOST_REMEMBERED = 64


def _remember(variable: Variable, elements: list[Any] | None) -> Variable:
    if elements is not None and len(elements) <= _MOST_REMEMBERED:
        variable.constant = [as_element(element, variable.dtype) for element in elements]
    return variable


@rule("full")
def full(builder: Builder, call: Call) -> Variable:
    shape, value = call.attrs["shape"], call.attrs["value"]
    count = math.prod(shape)
    result = builder.filled(value, call.like.dtype, shape)
    return _remember(result, [value] * count if 0 <= count <= _MOST_REMEMBERED else None)


@rule("full_int_array")
def full_int_array(builder: Builder, call: Call) -> Variable:
    values = call.attrs["value"]
    return _remember(builder.literal(values, call.like.dtype, [len(values)]), values)


@rule("assign_value")
def assign_value(builder: Builder, call: Call) -> Variable:
    values = call.attrs["values"]
    return _remember(builder.literal(values, call.attrs["dtype"], call.attrs["shape"]), values)


@rule("assign")
def assign(builder: Builder, call: Call) -> Variable:
    return _remember(builder.copy(call.operands[0]), call.operands[0].constant)


@rule("assign_out")
def assign_out(builder: Builder, call: Call) -> Variable:
    return builder.copy(call.operands[0])


@rule("cast")
def cast(builder: Builder, call: Call) -> Variable:
    x = call.operands[0]
    return builder.cast(x, call.attrs["dtype"] if call.attrs["dtype"] is not None else x.dtype)


@rule("stack")
def stack(builder: Builder, call: Call) -> Variable:
    result = builder.call("stack", {"X": call.operands[0]}, call.like, "Y", axis=call.attrs["axis"])
    return _remember(result, constant_of(call.operands[0]) if len(call.like.shape) == 1 else None)


def _fill(builder: Builder, call: Call, value: Variable, shape: Variable | list[Variable]) -> Results:
    dtype = call.like.dtype
    entry = "fill_constant ValueTensor shape:longs@ShapeTensor"
    if value.constant is None:
        return emit_entry(builder, entry, call._replace(operands=[builder.cast(value, dtype), shape]), dtype=dtype)
    (number,) = value.constant
    return emit_entry(builder, entry, call._replace(operands=[None, shape]), **fill_attrs(number, dtype))


@rule("full_with_tensor")
def full_with_tensor(builder: Builder, call: Call) -> Results:
    return _fill(builder, call, *call.operands)


@rule("empty")
def empty(builder: Builder, call: Call) -> Results:
    return _fill(builder, call, builder.integers([0]), call.operands[0])


@rule("full_like", "fill")
def full_like(builder: Builder, call: Call) -> Results:
    x, value = call.operands
    dtype = call.like.dtype
    if value.constant is not None and _survives_float32(value.constant[0], dtype):
        return builder.call("fill_any_like", {"X": x}, call.like, value=float(value.constant[0]), dtype=dtype)
    return _fill(builder, call, value, builder.shape(x))


def _survives_float32(value: float, dtype: VarType) -> bool:
    """fill_any_like keeps its value in a float32, and Paddle 2 refuses one that is not finite."""
    return abs(value) < 1 << 24 and (dtype != VarType.FP64 or value == int(value))


def _filled_like(value: int, builder: Builder, call: Call) -> Results:
    return full_like(builder, call._replace(operands=[call.operands[0], builder.integers([value])]))


RULES.update(
    zeros_like=partial(_filled_like, 0),
    empty_like=partial(_filled_like, 0),
    ones_like=partial(_filled_like, 1),
    zeros=lambda builder, call: builder.filled(0, call.like.dtype, call.attrs["shape"]),
    ones=lambda builder, call: builder.filled(1, call.like.dtype, call.attrs["shape"]),
)


@rule("arange", "range_v2")
def arange(builder: Builder, call: Call) -> Variable:
    start, end, step = (builder.cast(operand, call.like.dtype) for operand in call.operands)
    return builder.call("range", {"Start": start, "End": end, "Step": step}, call.like)


@rule("shape64")
def shape64(builder: Builder, call: Call) -> Variable:
    return builder.cast(builder.shape(call.operands[0]), VarType.INT64)
