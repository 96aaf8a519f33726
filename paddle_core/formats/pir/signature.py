"""The notation of `table`, and emitting the legacy op that one of its entries describes.

An entry reads `LEGACY_TYPE OPERANDS > RESULTS | ATTRIBUTES`.

An operand is an input slot, `_` to leave it out, or a mutable attribute `name:type@Slot`. That becomes the
attribute if the operand is a constant. Otherwise it goes to the input `Slot`; to a list slot of one tensor per
element, for `@Slot*`; or, for a bare `@`, the attribute names the variable.

A result is an output slot. Slots beyond the op's results get temporaries.

An attribute is `name`, or `name=pir_name`, either with a `:type` where the value does not tell it. `name!value`
is an attribute that the legacy op lacks, and the one value with which that makes no difference.
"""

import json
from collections.abc import Callable
from functools import cache
from typing import Any, NamedTuple

from paddle_core.core.vartype import VarType
from paddle_core.formats.pir.builder import Builder, NoLegacyForm, Typed, Value, Variable, constant_of
from paddle_core.formats.pir.document import Type

_TYPES: dict[str, Callable[[Any], Any]] = {
    "": lambda value: value,
    "int": lambda value: int(_single(value)),
    "long": lambda value: Typed("int64", int(_single(value))),
    "float": lambda value: float(_single(value)),
    "text": lambda value: repr(_single(value)),
    "ints": lambda values: [int(value) for value in values],
    "longs": lambda values: Typed("int64s", [int(value) for value in values]),
    "floats": lambda values: Typed("float32s", [float(value) for value in values]),
}


class Call(NamedTuple):
    """A PIR op whose operands have been translated. Those that are left out are None."""

    operands: list[Any]
    attrs: dict[str, Any]
    results: list[Any]  # their types

    @property
    def like(self) -> Type:
        """The type of the first result."""
        return Type(*self.results[0])


class _Signature(NamedTuple):
    type: str
    operands: list[str]
    results: list[str]
    attrs: list[str]


def emit_entry(builder: Builder, entry: str, call: Call, **extra: Any) -> list[Value]:
    """Emit the op, with `extra` attributes, and give its results."""
    signature = _parse(entry)
    if any(operand is not None for operand in call.operands[len(signature.operands) :]):
        raise NoLegacyForm
    inputs: dict[str, Value] = {}
    attrs = _attributes(signature.attrs, call.attrs)
    for word, operand in zip(signature.operands, call.operands, strict=False):
        if operand is not None and ":" in word:
            _pass_mutable_attribute(builder, word, operand, inputs, attrs)
        elif word != "_":
            inputs[word] = operand
    outputs: dict[str, Value] = {}
    for position, slot in enumerate(signature.results):
        stem = f"{signature.type}_{slot.lower()}" if position else signature.type
        like = call.results[position] if position < len(call.results) else None
        outputs[slot] = new_value(builder, stem, Type(dtype=VarType.FP32) if like is None else like)
    builder.emit(signature.type, inputs, outputs, **(attrs | extra))
    return list(outputs.values())


def new_value(builder: Builder, stem: str, like: Type | list[Type]) -> Variable | list[Variable]:
    return [builder.variable(stem, item) for item in like] if isinstance(like, list) else builder.variable(stem, like)


def one_per_element(builder: Builder, operand: Variable | list[Variable]) -> list[Variable]:
    """A list of integers as int32 tensors of shape [1], which every list slot takes."""
    if isinstance(operand, list):
        return [builder.reshape(builder.cast(item, VarType.INT32), [1]) for item in operand]
    count = operand.shape[0] if operand.shape else 1
    if not 0 < count <= 1024:
        raise NoLegacyForm
    whole = builder.reshape(builder.cast(operand, VarType.INT32), [count])
    parts = [builder.variable("split", whole.type._replace(shape=(1,))) for _ in range(count)]
    builder.emit("split", {"X": whole}, {"Out": parts}, num=count, axis=0, sections=[])
    return parts


def _pass_mutable_attribute(
    builder: Builder, word: str, operand: Variable | list[Variable], inputs: dict[str, Value], attrs: dict[str, Any]
) -> None:
    declaration, takes_tensor, slot = word.partition("@")
    name, kind = declaration.split(":")
    if (elements := constant_of(operand)) is not None:
        attrs[name] = _TYPES[kind](elements)
        return
    if not takes_tensor:
        raise NoLegacyForm
    tensor = operand if slot.endswith("*") else builder.joined(operand)
    count = len(tensor) if isinstance(tensor, list) else tensor.shape[0] if tensor.shape else 1
    if not slot:
        attrs[name] = tensor
        return
    inputs[slot.rstrip("*")] = one_per_element(builder, tensor) if slot.endswith("*") else tensor
    if kind in ("ints", "longs"):  # Paddle infers ranks from the attribute even when a tensor overrides it
        attrs[name] = _TYPES[kind]([-1] * min(count, 1024))


def _attributes(words: list[str], given: dict[str, Any]) -> dict[str, Any]:
    """Those that an older file lacks are left to their defaults."""
    attrs = {}
    for word in words:
        if "!" in word:
            name, neutral = word.split("!")
            if name in given and given[name] != json.loads(neutral):
                raise NoLegacyForm
            continue
        names, _, kind = word.partition(":")
        name, _, pir_name = names.partition("=")
        if (value := given.get(pir_name or name)) is not None:
            attrs[name] = _TYPES[kind](value)
    return attrs


@cache
def _parse(entry: str) -> _Signature:
    head, _, attrs = entry.partition("|")
    operands, _, results = head.partition(">")
    type, *slots = operands.split()
    return _Signature(type, slots, results.split() or ["Out"], attrs.split())


def _single(value: Any) -> Any:
    if isinstance(value, list):
        (value,) = value
    return value
