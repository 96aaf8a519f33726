"""Which AttrType a Python value is stored as, and its items in that type."""

import math
import operator
import struct
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from paddle_core.core.errors import InvalidArgumentError, WrongTypeError
from paddle_core.core.op_attrs import Attr
from paddle_core.core.vartype import AttrType as AttrType  # pickles look for it here too

LIST_OF = {single: AttrType[single.name + "S"] for single in AttrType if not single.name.endswith("S")}
_ITEM_OF = {many: single for single, many in LIST_OF.items()}
_DECLARED = {
    "bool": AttrType.BOOL,
    "int": AttrType.INT,
    "float": AttrType.FLOAT,
    "string": AttrType.STRING,
    "choice": AttrType.STRING,
}
_WIDER = {AttrType.INT: AttrType.LONG, AttrType.FLOAT: AttrType.FLOAT64}
_NAMED = (AttrType.STRING, AttrType.VAR)
_FLOAT32_RANGE = (1e-45, 3.4028235e38)


def encode_name(name: str | bytes) -> bytes:
    """Names that are not UTF-8 reach Python with escapes, and come back from it unchanged."""
    if isinstance(name, bytes):
        return bytes(name)
    if not isinstance(name, str):
        raise WrongTypeError(f"a name must be str or bytes, not {type(name).__name__}")
    try:
        return str.encode(name, "utf-8", "surrogateescape")
    except UnicodeEncodeError:
        raise InvalidArgumentError(f"{name!r:.80} cannot be written as UTF-8") from None


def choose_type(name: str, value: Any, declared: Attr | None, stored: int | None) -> AttrType:
    """The type that `value` fits: the one it replaces, else the op's declared one, else its own."""
    is_list = isinstance(value, list | tuple | range) or (isinstance(value, np.ndarray) and value.ndim > 0)
    items = _items(value) if is_list else _items([value])
    kind = declared.kind.removesuffix("s") if declared else "any"
    own = _own_type(name, items)
    if kind in ("number", "any") and own is AttrType.FLOAT and getattr(value, "dtype", None) == np.float64:
        own = AttrType.FLOAT64 if is_list or kind == "number" else own
    wishes = (_ITEM_OF.get(stored, stored) if stored is not None else None, _DECLARED.get(kind))  # type: ignore[call-overload]
    chosen = next((AttrType(wish) for wish in wishes if wish is not None and _fits(items, own, wish)), own)
    if chosen is None:
        chosen = AttrType.INT
    if chosen in _WIDER and not all(map(_is_int32 if chosen is AttrType.INT else _is_float32, items)):
        chosen = _WIDER[chosen]
    return LIST_OF[chosen] if is_list else chosen


def encode_items(name: str, attr_type: AttrType, value: Any) -> list[bytes] | bytes:
    """Strings as a list; numbers as the words of core/desc_structs.pxd."""
    item_type = _ITEM_OF.get(attr_type, attr_type)
    try:
        if item_type is not attr_type and isinstance(value, str | bytes):
            raise TypeError
        items = _items([value] if item_type is attr_type else value)
        if item_type in _NAMED:
            return [encode_name(item) for item in items]
        return b"".join(map(_ENCODERS[item_type], items))
    except TypeError:
        raise WrongTypeError(f"attribute {name!r} is of type {attr_type.name} and cannot be {value!r:.80}") from None
    except (OverflowError, struct.error):
        raise InvalidArgumentError(f"attribute {name!r}: {value!r:.80} does not fit type {attr_type.name}") from None


def _items(values: Any) -> list[Any]:
    if isinstance(values, np.ndarray):
        return list(values.ravel().tolist())
    return [item.item() if isinstance(item, np.generic | np.ndarray) and item.ndim == 0 else item for item in values]


def _own_type(name: str, items: Sequence[Any]) -> AttrType | None:
    """None for an empty list, which fits every type."""
    if not items:
        return None
    for python_type, attr_type in (
        (bool, AttrType.BOOL),
        (int, AttrType.INT),
        (int | float, AttrType.FLOAT),
        (str | bytes, AttrType.STRING),
        (int | float | complex, AttrType.SCALAR),
    ):
        if all(isinstance(item, python_type) for item in items):
            return attr_type
    raise WrongTypeError(f"attribute {name!r} cannot hold {items[0] if len(items) == 1 else items!r:.80}")


def _fits(items: Sequence[Any], own: AttrType | None, wish: int) -> bool:
    if own is None:
        return wish in LIST_OF
    if own is AttrType.STRING:
        return wish == AttrType.STRING
    if own is AttrType.SCALAR or wish == AttrType.SCALAR:
        return wish == AttrType.SCALAR
    if wish == AttrType.BOOL:
        return isinstance(items[0], int) and all(item in (0, 1) for item in items)
    if wish in (AttrType.INT, AttrType.LONG):
        return own in (AttrType.BOOL, AttrType.INT)
    if wish == AttrType.FLOAT:
        return own is not AttrType.FLOAT64
    return wish == AttrType.FLOAT64


def _is_int32(item: int) -> bool:
    return -(1 << 31) <= item < 1 << 31


def _is_float32(item: float) -> bool:
    smallest, largest = _FLOAT32_RANGE
    return item == 0 or smallest <= abs(item) <= largest or (isinstance(item, float) and not math.isfinite(item))


def _encode_int32(item: int) -> bytes:
    if not _is_int32(operator.index(item)):
        raise OverflowError
    return struct.pack("q", item)


def _encode_float32(item: float) -> bytes:
    return struct.pack("q", *struct.unpack("I", struct.pack("=f", item * 1.0)))


def _encode_scalar(item: complex) -> bytes:
    if isinstance(item, int):
        return struct.pack("4q", 1 if isinstance(item, bool) else 2, item, 0, 0)
    if not isinstance(item, float | complex):
        raise TypeError
    return struct.pack("q2dq", 3 if isinstance(item, float) else 4, item.real, item.imag, 0)


_ENCODERS: dict[AttrType, Callable[[Any], bytes]] = {
    AttrType.BOOL: lambda item: struct.pack("q", operator.index(item) != 0),
    AttrType.INT: _encode_int32,
    AttrType.BLOCK: _encode_int32,
    AttrType.LONG: lambda item: struct.pack("q", operator.index(item)),
    AttrType.FLOAT: _encode_float32,
    AttrType.FLOAT64: lambda item: struct.pack("d", item * 1.0),
    AttrType.SCALAR: _encode_scalar,
}
