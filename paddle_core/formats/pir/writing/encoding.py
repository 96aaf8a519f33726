"""A program's JSON, in the version of the format that Paddle 3.3 writes."""

import json
import math
from collections.abc import Mapping
from itertools import count
from typing import Any

from paddle_core.core.errors import UnsupportedError
from paddle_core.core.vartype import VarType
from paddle_core.formats.pir.builder import INT32_MAX, as_float32
from paddle_core.formats.pir.document import DIALECTS, ELEMENTS, PARAMETER
from paddle_core.formats.pir.records import Attribute
from paddle_core.formats.pir.writing.program import Block, Op, Tensor, Value, Vector

Json = dict[str, Any]

VERSION = 4
ANYWHERE: Json = {"#": "1.a_place", "D": [0, 0, ""]}
ON_THE_CPU: Json = {"#": "1.a_place", "D": [1, 0, ""]}

_DIALECT_NUMBERS = {name: number for number, name in DIALECTS.items()}
_ELEMENT_TYPES = {dtype: f"0.{kind}" for kind, _, dtype in reversed(ELEMENTS)}
_DTYPE_NAMES: dict[int, str] = {dtype: name for _, name, dtype in ELEMENTS}
_PERSISTABLE = {"N": "persistable", "AT": {"#": "0.a_array", "D": [{"#": "0.a_bool", "D": True}]}}


def encode(main: Block) -> bytes:
    head = {"magic": "pir", "trainable": True, "version": VERSION}  # only then does Paddle read "OA"
    root = {"base_code": head, "program": {"regions": [_Encoder().region(main)]}}
    return json.dumps(root, separators=(",", ":"), allow_nan=False).encode()


def attributes(declared: Mapping[str, Attribute], values: Mapping[str, Any]) -> dict[str, Json]:
    """Each value as the type that its record gives it."""
    encoded = {}
    for name, value in values.items():
        tag = declared[name].tag
        try:
            if declared[name].is_array:
                encoded[name] = {"#": "0.a_array", "D": [_item(tag, item) for item in value]}
            else:
                encoded[name] = _item(tag, value)
        except (ArithmeticError, LookupError, TypeError, ValueError):
            raise UnsupportedError(f"PIR's attribute {name!r} cannot be {value!r:.80}") from None
    return encoded


def _item(tag: str, value: Any) -> Json:
    if tag == "scalar":
        tag = "0.a_i64" if isinstance(value, int) else "0.a_f32" if as_float32(value) == value else "0.a_f64"
    if tag in ("0.a_f32", "0.a_f64"):
        number = as_float32(value) if tag == "0.a_f32" else float(value)
        if math.isfinite(number):
            return {"#": tag, "D": number}
        return {"#": tag, "VD": str(number).upper()}  # Paddle itself writes "NaN", but reads only "NAN"
    if tag == "1.a_dtype":
        return {"#": tag, "D": _DTYPE_NAMES[value]}
    if tag == "1.a_intarray":
        return {"#": tag, "D": list(map(int, value))}
    if tag == "0.a_i32" and not -INT32_MAX - 1 <= value <= INT32_MAX:
        raise OverflowError
    return {"#": tag, "D": {"0.a_bool": bool, "0.a_str": str}.get(tag, int)(value)}


def _type(value: Value) -> Json:
    if isinstance(value, Vector):
        return {"#": "0.t_vec", "D": list(map(_type, value.members))}
    parts = [{"#": _ELEMENT_TYPES[VarType(value.dtype)]}, value.shape, "NCHW"]
    return {"#": "1.t_dense_tensor_array", "D": parts} if value.is_array else {"#": "0.t_dtensor", "D": [*parts, [], 0]}


class _Encoder:
    """Results count up from 1, and the arguments of blocks down from -1."""

    def __init__(self) -> None:
        self._ids: dict[Value | None, int] = {None: 0}
        self._results, self._arguments, self._regions = count(1), count(-1, -1), count()

    def region(self, block: Block) -> Json:
        number = next(self._regions)
        arguments = list(map(self._argument, block.arguments))
        encoded = {"#": f"block_{number}", "args": arguments, "ops": list(map(self._op, block.ops))}
        return {"#": f"region_{number}", "blocks": [encoded]}

    def _argument(self, value: Tensor) -> Json:
        self._ids[value] = next(self._arguments)
        return {"#": self._ids[value], "TT": _type(value)}

    def _result(self, value: Value) -> Json:
        self._ids[value] = next(self._results)
        return {"%": self._ids[value], "TT": _type(value)}

    def _op(self, op: Op) -> Json:
        results = list(map(self._result, op.results))
        if op.name == PARAMETER:  # not distributed, a parameter, to be clipped; persistable, frozen, not trainable
            return {"#": "p", "A": [0, 1, 1, op.attrs["name"]], "DA": [], "O": results[0], "OA": [1, 1, 0], "QA": []}
        dialect, name = op.name.split(".")
        encoded = {
            "#": f"{_DIALECT_NUMBERS[dialect]}.{name}",
            "A": [{"AT": value, "N": key} for key, value in op.attrs.items()],
            "I": [{"%": self._ids[operand]} for operand in op.operands],
            "O": results,
            "OA": [_PERSISTABLE] if name == "fetch" else [],
        }
        return encoded | {"regions": list(map(self.region, op.blocks))} if op.blocks else encoded
