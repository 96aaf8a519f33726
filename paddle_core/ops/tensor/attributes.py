"""Attributes that Paddle has stored in more than one form."""

from typing import Any

from paddle_core.core.errors import InvalidArgumentError
from paddle_core.core.op_attrs import Attr

# Before there was one list of scalars, `values`, each dtype had its own.
VALUE_LISTS = {f"{dtype}_values": Attr("numbers", []) for dtype in ("bool", "int32", "int64", "fp16", "fp32", "fp64")}


def merge_value_lists(attrs: dict[str, Any]) -> None:
    for name in VALUE_LISTS:
        attrs["values"] = attrs["values"] or attrs[name]
        attrs[name] = []


def prefer_str_value(attrs: dict[str, Any]) -> None:
    """`value` is stored as a float32, so only the text is exact."""
    text = attrs["str_value"]
    if not text:
        return
    try:
        attrs["value"] = float(text)
        if text.lstrip("+-").isdecimal() and -(2**63) <= int(text) < 2**63:
            attrs["value"] = int(text)
    except ValueError:
        raise InvalidArgumentError(f"attribute 'str_value' is {text!r:.80}, which is not a number") from None


def zero_value(attrs: dict[str, Any]) -> None:
    attrs["value"] = 0


def unit_steps(attrs: dict[str, Any]) -> None:
    attrs["strides"] = []
