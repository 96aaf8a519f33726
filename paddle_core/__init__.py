"""PaddlePaddle's static-graph core as a small, embeddable Cython library."""

from importlib import import_module
from typing import Any

_HOMES = {
    **dict.fromkeys(("Scope", "VarDesc"), "core"),
    **dict.fromkeys(("Program", "Executor"), "framework"),
    **dict.fromkeys(("Model", "load", "loads"), "model"),
    **dict.fromkeys(("set_num_threads", "get_num_threads", "set_isa", "get_isa", "available_isas"), "kernels.cpu"),
    "PaddleCoreError": "core.errors",
    "limits": "core.limits",
    "get_include": "core.include",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(name)
    return getattr(import_module(f"paddle_core.{_HOMES[name]}"), name)
