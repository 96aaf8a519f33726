"""Ops that make or copy tensors. Small constants are remembered, so that their readers can take them as attributes."""

import math
from functools import partial
from typing import Any

from paddle_core.core.vartype import VarType
from paddle_core.formats.pir.builder import Builder, Variable, as_element, as_float32, constant_of, fill_attrs
from paddle_core.formats.pir.document import Type
from paddle_core.formats.pir.records import (
    BOOL,
    DOUBLE,
    DTYPE,
    INT,
    INT_ARRAY,
    INTS,
    LONGS,
    SCALARS,
    Call,
    Mutable,
    Names,
    Results,
    Twin,
    Unread,
    X,
    adapts,
    rule,
    twin,
)
from paddle_core.formats.pir.twins import emit_twin

_MOST_REMEMBERED = 64
_RANGE = ("Start", "End", "Step")
_RESULT_DTYPE = DTYPE.harmless()  # the result's type says the same

twin(Names("assign_out", "assign", is_synonym=True), ("X", Unread("output")))
twin(Names("copy_to", "assign", is_synonym=True), blocking=BOOL.harmless())
twin("eye", (Mutable("num_rows", "int64"), Mutable("num_columns", "int64")), dtype=DTYPE)
twin(
    Names("full_batch_size_like", "fill_constant_batch_size_like"),
    ("Input",),
    shape=INTS,
    dtype=DTYPE,
    value=DOUBLE,
    input_dim_idx=INT,
    output_dim_idx=INT,
)
twin("linspace", ("Start", "Stop", "Num"), dtype=DTYPE)
twin("logspace", ("Start", "Stop", "Num", "Base"), dtype=DTYPE)
twin("tril_indices", (), ("out",), rows=INT, cols=INT, offset=INT, dtype=DTYPE)
twin("triu_indices", (), ("out",), row=INT, col=INT, offset=INT, dtype=DTYPE)
for _name in ("memcpy", "memcpy_d2h", "memcpy_h2d", "shadow_feed"):
    twin(Names(_name, "assign", is_synonym=True), dst_place_type=INT.harmless())


def _remember(variable: Variable, elements: list[Any]) -> Variable:
    if len(elements) <= _MOST_REMEMBERED:
        dtype = variable.dtype
        known = [as_element(element, dtype) for element in elements]
        variable.constant = list(map(as_float32, known)) if dtype == VarType.FP32 else known
    return variable


def _constant(builder: Builder, elements: list[Any], like: Type) -> Variable:
    return _remember(builder.literal(elements, like.dtype, like.shape), elements)


@rule("full", Unread("output"), shape=INT_ARRAY, value=DOUBLE, dtype=_RESULT_DTYPE)
def _full(builder: Builder, call: Call) -> Variable:
    shape, value = call.attrs["shape"], call.attrs["value"]
    count = math.prod(shape)
    result = builder.filled(value, call.like.dtype, shape)
    return _remember(result, [value] * count) if 0 <= count <= _MOST_REMEMBERED else result


@rule("full_int_array", value=LONGS, dtype=_RESULT_DTYPE)
def _full_int_array(builder: Builder, call: Call) -> Variable:
    values = call.attrs["value"]
    return _constant(builder, values, Type(dtype=call.like.dtype, shape=(len(values),)))


@rule("assign_value", Unread("output"), shape=INTS, dtype=DTYPE, values=SCALARS)
def _assign_value(builder: Builder, call: Call) -> Variable:
    return _constant(builder, call.attrs["values"], Type(dtype=call.attrs["dtype"], shape=tuple(call.attrs["shape"])))


@adapts(twin("assign"), twin("stack", X, ("Y",), axis=INT))
def _keep_known(builder: Builder, call: Call, record: Twin) -> Results:
    """Paddle builds lists of sizes with these two."""
    elements, shape = constant_of(call.operands[0]), call.like.shape
    if elements is not None and len(shape) <= 1 and len(elements) == math.prod(shape):
        return _constant(builder, elements, call.like)
    return emit_twin(builder, call, record)


@adapts(twin("cast", dtype=DTYPE.to("out_dtype")))
def _cast(builder: Builder, call: Call, record: Twin) -> Results:
    x, dtype = call.operands[0], call.attrs["dtype"]
    return builder.cast(x, x.dtype if dtype is None else dtype)


_FILL = twin(
    Names("full_with_tensor", "fill_constant"),
    ("ValueTensor", Mutable("shape", "int64s", "ShapeTensor")),
    dtype=_RESULT_DTYPE,
)


@adapts(_FILL)
def _fill(builder: Builder, call: Call, record: Twin) -> Results:
    value, shape = call.operands
    dtype = call.like.dtype
    if value.constant is None:
        return emit_twin(builder, call._replace(operands=[builder.cast(value, dtype), shape]), record, dtype=dtype)
    (number,) = value.constant
    return emit_twin(builder, call._replace(operands=[None, shape]), record, **fill_attrs(number, dtype))


@rule("empty", "shape", dtype=_RESULT_DTYPE)
def _empty(builder: Builder, call: Call) -> Results:
    return _fill(builder, call._replace(operands=[builder.integers([0]), call.operands[0]]), _FILL)


@rule("fill", "x", "value")
@rule("full_like", "x", "value", dtype=_RESULT_DTYPE)
def _full_like(builder: Builder, call: Call) -> Results:
    x, value = call.operands
    dtype = call.like.dtype
    if value.constant is not None and _survives_float32(value.constant[0], dtype):
        return builder.call("fill_any_like", {"X": x}, call.like, value=float(value.constant[0]), dtype=dtype)
    return _fill(builder, call._replace(operands=[value, builder.shape(x)]), _FILL)


def _survives_float32(value: complex, dtype: VarType) -> bool:
    """fill_any_like keeps its value in a float32, and Paddle 2 refuses one that is not finite."""
    if isinstance(value, complex) or not abs(value) < 1 << 24:
        return False
    return dtype not in (VarType.FP64, VarType.COMPLEX128) or value == as_float32(value)


def _all_like(value: int, builder: Builder, call: Call) -> Results:
    return _full_like(builder, call._replace(operands=[call.operands[0], builder.integers([value])]))


def _all(value: int, builder: Builder, call: Call) -> Results:
    return _full(builder, call._replace(attrs={**call.attrs, "value": value}))


for _name, _value in (("empty_like", 0), ("zeros_like", 0), ("ones_like", 1)):
    rule(_name, "x", dtype=_RESULT_DTYPE)(partial(_all_like, _value))
for _name, _value in (("zeros", 0), ("ones", 1)):
    rule(_name, shape=INT_ARRAY, dtype=_RESULT_DTYPE)(partial(_all, _value))


@adapts(
    twin(Names("arange", "range"), _RANGE, dtype=_RESULT_DTYPE),
    twin(Names("range_v2", "range", implied={"inclusive": True}), _RANGE, dtype=_RESULT_DTYPE),
)
def _range(builder: Builder, call: Call, record: Twin) -> Results:
    bounds = [builder.cast(operand, call.like.dtype) for operand in call.operands]
    return emit_twin(builder, call._replace(operands=bounds), record)
