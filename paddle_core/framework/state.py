"""Copying what exists only in Python: the attributes of programs, blocks and variables."""

from collections.abc import Callable, Collection, Mapping
from typing import Any

import numpy as np

from paddle_core.core.desc import VarDesc

Attributes = dict[str, Any]
State = dict[int, Attributes]  # a variable's under its serial; a block's under `block_key`
LOADED_WEIGHT = "_is_loaded_weight"  # see loaded_weights.py


def counts_as_parameter(var: VarDesc, attributes: Mapping[str, Any]) -> bool:
    """What the desc says, if it says anything."""
    return var.is_parameter() or (LOADED_WEIGHT in attributes and not var.has_is_parameter())


def block_key(index: int) -> int:
    return -1 - index


def copy_attributes(
    attributes: Mapping[str, Any], without: Collection[str] = (), translate: Callable[[Any], Any] | None = None
) -> Attributes:
    """Lists, dicts, sets and arrays are copied, so that editing one never shows in the other program.

    Other objects, such as regularizers, are shared, unless `translate` gives a replacement.
    """
    copies: dict[int, Any] = {}
    return {name: _copy(value, copies, translate) for name, value in attributes.items() if name not in without}


def _copy(value: Any, copies: dict[int, Any], translate: Callable[[Any], Any] | None) -> Any:
    if id(value) in copies:
        return copies[id(value)]
    if type(value) is list:
        copies[id(value)] = []
        copies[id(value)].extend(_copy(item, copies, translate) for item in value)
    elif type(value) is dict:
        copies[id(value)] = {}
        copies[id(value)].update(_copy(item, copies, translate) for item in value.items())
    elif type(value) in (np.ndarray, bytearray):
        copies[id(value)] = value.copy()
    elif type(value) in (set, tuple):
        return type(value)(_copy(item, copies, translate) for item in value)
    else:
        return value if translate is None else translate(value)
    return copies[id(value)]
