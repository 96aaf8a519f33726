"""Emitting the legacy op that a `Twin` describes."""

from typing import Any

from paddle_core.core.vartype import VarType
from paddle_core.formats.pir.builder import Builder, NoLegacyForm, Typed, Value, Variable, as_float32, constant_of
from paddle_core.formats.pir.document import Type
from paddle_core.formats.pir.records import Call, Mutable, Stored, Twin

_LONGEST_LIST = 1024  # of sizes or axes; it bounds the work that a damaged shape can ask for
_SINGLE_PRECISION = (VarType.FP32, VarType.FP16, VarType.BF16, VarType.COMPLEX64)


def emit_twin(builder: Builder, call: Call, twin: Twin, /, **extra: Any) -> list[Any]:
    """Emit the op, with `extra` attributes, and give its results."""
    attrs = dict(twin.implied)
    for name, declared in twin.attrs.items():  # those that an older file lacks are left to their defaults
        if declared.use == "mapped" and (value := call.attrs.get(name)) is not None:
            attrs[declared.legacy_name or name] = _typed(declared.stored, value, call)
    inputs: dict[str, Value] = {}
    for target, operand in zip(twin.operands, call.operands, strict=False):
        if isinstance(target, str):
            inputs[target] = operand
        elif isinstance(target, Mutable) and operand is not None:
            if (elements := constant_of(operand)) is not None:
                attrs[target.legacy_name] = _folded(target.stored, elements, call)
            else:
                _pass_as_tensor(builder, target, operand, inputs, attrs)
    outputs: dict[str, Value] = {}
    for position, slot in enumerate(twin.results):
        stem = f"{twin.legacy}_{slot.lower()}" if position else twin.legacy
        like = call.results[position] if position < len(call.results) else None
        outputs[slot] = new_value(builder, stem, Type() if like is None else like)
    builder.emit(twin.legacy, inputs, outputs, **(attrs | extra))
    return list(outputs.values())


def new_value(builder: Builder, stem: str, like: Type | list[Type]) -> Variable | list[Variable]:
    return [builder.variable(stem, item) for item in like] if isinstance(like, list) else builder.variable(stem, like)


def one_per_element(builder: Builder, operand: Variable | list[Variable]) -> list[Variable]:
    """A list of integers as int32 tensors of shape [1], which every list slot takes."""
    if isinstance(operand, list):
        return [builder.reshape(builder.cast(item, VarType.INT32), [1]) for item in operand]
    count = operand.shape[0] if operand.shape else 1
    if not 0 < count <= _LONGEST_LIST:
        raise NoLegacyForm("the length of a list of integers is not known")
    whole = builder.reshape(builder.cast(operand, VarType.INT32), [count])
    parts = [builder.variable("split", whole.type._replace(shape=(1,))) for _ in range(count)]
    builder.emit("split", {"X": whole}, {"Out": parts}, num=count, axis=0, sections=[])
    return parts


def _typed(stored: Stored, value: Any, call: Call) -> Typed:
    if stored == "real":
        if isinstance(value, complex):
            return Typed("scalar", value) if value.imag else _typed(stored, value.real, call)
        is_enough = getattr(call.results[0], "dtype", None) in _SINGLE_PRECISION or _fits_float32(value)
        return Typed("float32" if is_enough else "float64", float(value))
    if stored == "reals":
        return Typed("float32s" if all(map(_fits_float32, value)) else "float64s", value)
    return Typed("str", repr(value)) if stored == "text" else Typed(stored, value)


def _fits_float32(value: float) -> bool:
    return as_float32(value) == value or value != value


def _folded(stored: Stored, elements: list[Any], call: Call) -> Typed:
    if stored in ("int32s", "int64s"):
        return Typed(stored, [int(element) for element in elements])
    (element,) = elements
    return _typed(stored, int(element) if stored in ("int32", "int64") else element, call)


def _pass_as_tensor(
    builder: Builder,
    target: Mutable,
    operand: Variable | list[Variable],
    inputs: dict[str, Value],
    attrs: dict[str, Any],
) -> None:
    if target.list_slot:
        inputs[target.list_slot] = parts = one_per_element(builder, operand)
        count = len(parts)
    else:
        tensor = builder.joined(operand)
        if not target.slot:
            tensor.materialize()
            attrs[target.legacy_name] = tensor
            return
        inputs[target.slot] = tensor
        count = tensor.shape[0] if tensor.shape else 1
    if target.stored in ("int32s", "int64s"):  # Paddle infers ranks from the attribute even when a tensor overrides it
        attrs[target.legacy_name] = Typed(target.stored, [-1] * min(count, _LONGEST_LIST))
