"""Attributes that Paddle has stored in more than one form."""

from typing import Any

from paddle_core.core.errors import InvalidArgumentError
from paddle_core.core.op_attrs import Attr

# Before there was one list of scalars, `values`, each dtype had its own.
VALUE_LISTS = {f"{dtype}_values": Attr("numbers", []) for dtype in ("bool", "int32", "int64", "fp16", "fp32", "fp64")}
IMAGINARY = {"imaginary_parts": Attr("numbers", [])}  # filled by `split_complex`, and never stored


class Scalars(Attr):
    """A number or a list of numbers, which may be complex."""

    def convert(self, name: str, value: Any) -> Any:
        items = list(value) if isinstance(value, list | tuple) else [value]
        if not any(isinstance(item, complex) for item in items):
            return super().convert(name, value)
        numbers = [complex(item) for item in items]
        return numbers if self.kind == "numbers" else numbers[0]


def split_complex(attrs: dict[str, Any], name: str = "value") -> None:
    """A native kernel reads only real numbers, so the imaginary parts get an attribute of their own."""
    value, attrs["imaginary_parts"] = attrs[name], []
    if isinstance(value, complex):
        attrs[name], attrs["imaginary_parts"] = value.real, [value.imag]
    elif isinstance(value, list) and value and isinstance(value[0], complex):
        attrs[name], attrs["imaginary_parts"] = [item.real for item in value], [item.imag for item in value]


def merge_value_lists(attrs: dict[str, Any]) -> None:
    for name in VALUE_LISTS:
        attrs["values"] = attrs["values"] or attrs[name]
        attrs[name] = []
    split_complex(attrs, "values")


def prefer_str_value(attrs: dict[str, Any]) -> None:
    """`value` is stored as a float32, so only the text is exact."""
    if attrs["str_value"]:
        attrs["value"] = _parse_number(attrs["str_value"])
    split_complex(attrs)


def _parse_number(text: str) -> complex:
    try:
        if text.lstrip("+-").isdecimal() and -(2**63) <= int(text) < 2**63:
            return int(text)
        return complex(text) if "j" in text else float(text)
    except ValueError:
        raise InvalidArgumentError(f"attribute 'str_value' is {text!r:.80}, which is not a number") from None


def zero_value(attrs: dict[str, Any]) -> None:
    attrs["value"], attrs["imaginary_parts"] = 0, []


def unit_steps(attrs: dict[str, Any]) -> None:
    attrs["strides"] = []
