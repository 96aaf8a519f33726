"""Scopes, variables, tensors and descs, on C structs."""

from importlib import import_module
from typing import Any

_HOMES = {
    "Scope": "scope",
    "Variable": "variable",
    **dict.fromkeys(("DenseTensor", "LoDTensor", "SelectedRows", "DenseTensorArray", "LoDTensorArray"), "tensor"),
    **dict.fromkeys(("VarDesc", "OpDesc", "BlockDesc", "ProgramDesc", "AttrType"), "desc"),
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(name)
    return getattr(import_module(f"paddle_core.core.{_HOMES[name]}"), name)
