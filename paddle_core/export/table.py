"""The table of mappings: for each of Paddle's ops, the one function that writes it in ONNX's ops."""

import pkgutil
from collections.abc import Callable
from functools import cache
from importlib import import_module
from typing import Any, NamedTuple, TypeVar

from paddle_core.core.errors import AlreadyExistsError

_Function = TypeVar("_Function", bound=Callable[..., Any])
OF_ARRAY = "[]"  # after an op's type: its form for a tensor array, if it also takes tensors
_PACKAGE = "paddle_core.export.mappings"


class OpMapping(NamedTuple):
    write: Callable[..., Any]
    dynamic: frozenset[str]


_table: dict[str, OpMapping] = {}


def mapping(types: str, *, dynamic: str = "") -> Callable[[_Function], _Function]:
    """Declare how the ops named in `types` are written.

    The function has the form of a `numpy_op`'s, with a `Builder` first: a Tensor for each input slot (None if left
    out, a list for a list slot), then every attribute by keyword. It returns a Tensor for each output slot, as a tuple
    if there are several; None for one that it does not compute, which is refused only if something reads it. Results
    are cast to the dtypes that the op's shape rule gives. What it cannot write exactly, it refuses by raising
    UnsupportedError with the reason.

    dynamic: the attributes that may be known only at run time. Such a one arrives as a Tensor: a vector for a list,
        else of rank 0; int64 for integers. Any other that a tensor gives must be constant, and arrives as its value.
    """

    def register(function: _Function) -> _Function:
        for op_type in types.split():
            if op_type in _table:
                raise AlreadyExistsError(f"op {op_type!r} has two ONNX mappings")
            _table[op_type] = OpMapping(function, frozenset(dynamic.split()))
        return function

    return register


@cache
def mappings() -> dict[str, OpMapping]:
    for module in pkgutil.iter_modules(import_module(_PACKAGE).__path__):
        import_module(f"{_PACKAGE}.{module.name}")
    return _table
