"""Legacy ops and variables as plain objects, which are cheap to rename and to drop before they become descs."""

import math
from array import array
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

from paddle_core.core.vartype import VarType
from paddle_core.formats.legacy import VALUE_LISTS
from paddle_core.formats.pir.document import Type

INT32_MAX = (1 << 31) - 1
FLOAT32_MAX = 3.4028234663852886e38
FLOAT_TYPES = (VarType.FP16, VarType.BF16, VarType.FP32, VarType.FP64)
COMPLEX_TYPES = (VarType.COMPLEX64, VarType.COMPLEX128)

_LITERALS = {**VALUE_LISTS, **dict.fromkeys(COMPLEX_TYPES, ("values", "scalars"))}


class NoLegacyForm(Exception):
    """Legacy ops cannot express this op with these operands and attributes. The message says which is at fault."""


class Typed(NamedTuple):
    """An attribute whose Python value does not tell its type: "int64", "int64s", "float32s", "scalars", ..."""

    kind: str
    value: Any


class Variable:
    __slots__ = ("block", "constant", "deferred", "is_input", "name", "persistable", "type")

    def __init__(
        self, name: str, type: Type, block: "LegacyBlock", persistable: bool = False, is_input: bool = False
    ) -> None:
        self.name = name
        self.type = type
        self.block = block
        self.persistable = persistable
        self.is_input = is_input
        self.constant: list[Any] | None = None  # its elements, if it is small and never changes
        self.deferred: Callable[[], LegacyOp] | None = None  # makes the op that gives it, if none has yet

    def materialize(self) -> None:
        """Most constants only ever become attributes, so the op that makes one waits until another op names it."""
        if self.deferred is not None:
            self.block.ops.append(self.deferred())
            self.deferred = None

    @property
    def dtype(self) -> VarType:
        return self.type.dtype

    @property
    def shape(self) -> tuple[int, ...]:
        return self.type.shape


Value = Variable | list[Variable] | None
Slots = dict[str, list[Variable]]


class LegacyOp(NamedTuple):
    type: str
    inputs: Slots
    outputs: Slots
    attrs: dict[str, Any]

    def writes(self) -> list[Variable]:
        return [variable for variables in self.outputs.values() for variable in variables]


class LegacyBlock:
    def __init__(self) -> None:
        self.ops: list[LegacyOp] = []
        self.kept: list[Variable] = []  # declared even if no op names them


class Builder:
    """Appends ops to the current block. The shapes of a rule's temporaries are a guide only."""

    def __init__(self, reserved_names: set[str]) -> None:
        self.block = LegacyBlock()
        self._reserved = reserved_names
        self._counts: Counter[str] = Counter()

    def variable(self, stem: str, type: Type) -> Variable:
        while True:
            name = f"{stem}_{self._counts[stem]}.tmp_0"
            self._counts[stem] += 1
            if name not in self._reserved:
                return Variable(name, type, self.block)

    def emit(self, type: str, inputs: Mapping[str, Value], outputs: Mapping[str, Value], /, **attrs: Any) -> None:
        self.block.ops.append(LegacyOp(type, _slots(inputs), _slots(outputs), attrs))

    def call(self, type: str, inputs: Mapping[str, Value], like: Type, slots: str = "Out", /, **attrs: Any) -> Variable:
        """Emit an op and give its first output. Those in further `slots` are of no interest."""
        first, *others = slots.split()
        result = self.variable(type, like)
        spare = {slot: self.variable(f"{type}_{slot.lower()}", Type(dtype=like.dtype)) for slot in others}
        self.emit(type, inputs, {first: result, **spare}, **attrs)
        return result

    def unary(self, type: str, x: Variable, /, **attrs: Any) -> Variable:
        return self.call(type, {"X": x}, x.type, **attrs)

    def binary(self, type: str, x: Variable, y: Variable | float) -> Variable:
        """An elementwise op named without its prefix ("add"), a comparison or a logical op."""
        if not isinstance(y, Variable):
            y = self.filled(y, x.dtype)
        like = Type(dtype=x.dtype, shape=broadcast(x.shape, y.shape))
        if type in ("add", "sub", "mul", "div", "max", "min", "mod", "pow", "floordiv"):
            return self.call(f"elementwise_{type}", {"X": x, "Y": y}, like, axis=-1)
        return self.call(type, {"X": x, "Y": y}, like._replace(dtype=VarType.BOOL))

    def scale(self, x: Variable, factor: float, bias: float = 0.0) -> Variable:
        return self.unary("scale", x, scale=float(factor), bias=float(bias), bias_after_scale=True)

    def where(self, condition: Variable, x: Variable, y: Variable) -> Variable:
        """All three must have the same shape."""
        return self.call("where", {"Condition": condition, "X": x, "Y": y}, x.type)

    def cast(self, x: Variable, dtype: VarType) -> Variable:
        if x.dtype == dtype:
            return x
        return self.call("cast", {"X": x}, x.type._replace(dtype=dtype), in_dtype=x.dtype, out_dtype=dtype)

    def assign(self, source: Variable, target: Variable) -> Variable:
        self.emit("assign", {"X": source}, {"Out": target})
        return target

    def copy(self, x: Variable) -> Variable:
        return self.assign(x, self.variable("assign", x.type))

    def reshape(self, x: Variable, shape: Sequence[int]) -> Variable:
        like = x.type._replace(shape=tuple(size or -1 for size in shape))
        return self.call("reshape2", {"X": x}, like, "Out XShape", shape=list(shape))

    def shape(self, x: Variable) -> Variable:
        return self.call("shape", {"Input": x}, Type(dtype=VarType.INT32, shape=(len(x.shape),)))

    def dims(self, x: Variable, start: int, end: int) -> Variable:
        """Part of the shape."""
        like = Type(dtype=VarType.INT32, shape=(end - start,))
        return self.call("slice", {"Input": self.shape(x)}, like, axes=[0], starts=[start], ends=[end])

    def reduce(self, kind: str, x: Variable, axes: Sequence[int], keep: bool = False) -> Variable:
        """No axes means all."""
        gone = {axis % max(len(x.shape), 1) for axis in axes} or range(len(x.shape))
        shape = tuple(1 if axis in gone else size for axis, size in enumerate(x.shape) if keep or axis not in gone)
        like = x.type._replace(shape=shape)
        return self.call(f"reduce_{kind}", {"X": x}, like, dim=list(axes), keep_dim=keep, reduce_all=not axes)

    def filled(self, value: complex, dtype: VarType, shape: Sequence[int] = ()) -> Variable:
        result = self.variable("fill_constant", Type(dtype=dtype, shape=tuple(shape)))
        result.deferred = lambda: LegacyOp(
            "fill_constant", {}, {"Out": [result]}, {"shape": Typed("int64s", shape), **fill_attrs(value, dtype)}
        )
        return result

    def filled_like(self, x: Variable, value: float) -> Variable:
        return self.call("fill_any_like", {"X": x}, x.type, value=float(value), dtype=x.dtype)

    def literal(self, values: Sequence[Any], dtype: VarType, shape: Sequence[int]) -> Variable:
        stored = dtype if dtype in _LITERALS else VarType.FP32 if dtype in FLOAT_TYPES else VarType.INT32
        name, kind = _LITERALS[stored]
        result = self.variable("assign_value", Type(dtype=stored, shape=tuple(shape)))

        def make() -> LegacyOp:
            elements = Typed(kind, [as_element(value, stored) for value in values])
            attrs = {"shape": list(shape), "dtype": stored, name: elements}
            return LegacyOp("assign_value", {}, {"Out": [result]}, attrs)

        result.deferred = make
        return self.cast(result, dtype)

    def integers(self, values: list[int]) -> Variable:
        """A constant that its reader may take as an attribute."""
        result = self.literal(values, VarType.INT64, [len(values)])
        result.constant = values
        return result

    def joined(self, value: Variable | list[Variable]) -> Variable:
        """A list of numbers as one tensor, whether it came as that or as a tensor for each."""
        if isinstance(value, Variable):
            return value
        parts = [self.reshape(self.cast(item, VarType.INT64), [1]) for item in value]
        return self.call("concat", {"X": parts}, Type(dtype=VarType.INT64, shape=(len(parts),)), axis=0)


def as_float32(value: float) -> float:
    return array("f", [value])[0]


def as_element(value: Any, dtype: VarType) -> Any:
    """PIR keeps most constants as doubles, whatever their dtype."""
    if dtype in COMPLEX_TYPES:
        return complex(value)
    if dtype == VarType.BOOL:
        return bool(value)
    value = value.real
    if dtype in FLOAT_TYPES:
        return float(value)
    if not math.isfinite(value):  # as a cast on x86 has it
        return {VarType.INT32: -(1 << 31), VarType.INT64: -(1 << 63)}.get(dtype, 0)
    return int(max(min(value, (1 << 63) - 1), -(1 << 63)))


def fill_attrs(value: complex, dtype: VarType) -> dict[str, Any]:
    element = as_element(value, dtype)
    if element.imag:
        return {"dtype": dtype, "value": element}
    return {"dtype": dtype, "value": as_float32(element.real), "str_value": repr(element.real)}  # the text is exact


def constant_of(value: Value) -> list[Any] | None:
    """The elements of a tensor, or of all the tensors of a vector, if they are known."""
    elements = []
    for variable in [value] if isinstance(value, Variable) else value or []:
        if variable.constant is None:
            return None
        elements += variable.constant
    return elements


def broadcast(first: tuple[int, ...], second: tuple[int, ...]) -> tuple[int, ...]:
    rank = max(len(first), len(second))
    pairs = zip((1,) * (rank - len(first)) + first, (1,) * (rank - len(second)) + second, strict=True)
    return tuple(a * b if 1 in (a, b) else max(a, b) for a, b in pairs)


def _slots(values: Mapping[str, Value]) -> Slots:
    slots = {}
    for slot, value in values.items():
        if value is not None:
            slots[slot] = [value] if isinstance(value, Variable) else value
            for variable in slots[slot]:
                if variable.deferred:
                    variable.materialize()
    return slots
