"""How an op declares its attributes, and how a stored value becomes the declared type."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from paddle_core.core.errors import InvalidArgumentError, UnsupportedError

_INT64_MAX = (1 << 63) - 1
_EXACT_TYPES = {"bool": bool, "float": float, "string": str}  # these need no conversion


class Attr(NamedTuple):
    """A declared attribute. A plain default (`1`, `0.5`, `True`, `"x"`, `[1, 1]`) declares one too.

    `kind` is bool, int, float, number (an int or a float, kept exact), string, choice or any;
    or a list: bools, ints, floats, numbers, strings. A default of None means "required".
    """

    kind: str
    default: Any = None
    choices: tuple[str, ...] = ()

    def convert(self, name: str, value: Any) -> Any:
        """`value` as the declared type. Old files often store an attribute as another type."""
        if type(value) is _EXACT_TYPES.get(self.kind) or self.kind == "any":
            return value
        if self.kind == "choice":
            if not isinstance(value, str) or value not in self.choices:
                options = ", ".join(map(repr, self.choices))
                raise UnsupportedError(f"attribute {name!r} is {value!r}; it can be {options}")
            return value
        try:
            if self.kind in _SCALARS:
                if isinstance(value, list | tuple):
                    (value,) = value
                return _SCALARS[self.kind](value)
            convert = _SCALARS[self.kind[:-1]]
            return [convert(item) for item in value] if isinstance(value, list | tuple) else [convert(value)]
        except (TypeError, ValueError, OverflowError):
            raise InvalidArgumentError(f"attribute {name!r} must be of type {self.kind}, not {value!r:.80}") from None


def ints(*default: int) -> Attr:
    return Attr("ints", list(default))


def floats(*default: float) -> Attr:
    return Attr("floats", list(default))


def required(kind: str) -> Attr:
    return Attr(kind)


def choice(default: str, *others: str) -> Attr:
    """A string from a fixed set. A native kernel reads its position, the default being 0."""
    return Attr("choice", default, (default, *others))


def declare(default: Any) -> Attr:
    """The declaration that a plain default stands for."""
    if isinstance(default, Attr):
        return default
    if isinstance(default, list | tuple):
        return Attr(_kind_of(default[0]) + "s" if default else "numbers", list(default))
    return Attr(_kind_of(default), default)


def _kind_of(value: Any) -> str:
    kinds: Sequence[tuple[type, str]] = ((bool, "bool"), (int, "int"), (float, "float"), (str, "string"))
    for python_type, kind in kinds:
        if isinstance(value, python_type):
            return kind
    raise InvalidArgumentError(f"{value!r} cannot be an attribute's default")


def _to_float(value: Any) -> float:
    if isinstance(value, str | bytes):
        raise TypeError
    return float(value)


def _to_int(value: Any) -> int:
    is_whole = type(value) is int or _to_float(value) == float(int(value))
    if not (is_whole and -_INT64_MAX - 1 <= value <= _INT64_MAX):
        raise ValueError
    return int(value)


def _to_string(value: Any) -> str:
    if not isinstance(value, str):
        raise TypeError
    return value


_SCALARS: dict[str, Any] = {
    "bool": lambda value: bool(_to_float(value)),
    "int": _to_int,
    "float": _to_float,
    "number": lambda value: _to_int(value) if isinstance(value, int) else _to_float(value),
    "string": _to_string,
}
