"""Programs, blocks, variables and operators, as in `paddle.base.framework`."""

from importlib import import_module
from typing import Any

from paddle_core.framework import builders, unique_name
from paddle_core.framework.block import Block
from paddle_core.framework.builders import *  # noqa: F403
from paddle_core.framework.defaults import default_main_program, default_startup_program, program_guard
from paddle_core.framework.op_role import OpRole
from paddle_core.framework.operator import Operator
from paddle_core.framework.program import Program
from paddle_core.framework.variable import Parameter, Variable

__all__ = [
    "Block",
    "OpRole",
    "Operator",
    "Parameter",
    "Program",
    "Variable",
    "default_main_program",
    "default_startup_program",
    "program_guard",
    "unique_name",
]
__all__ += builders.__all__

_HOMES = {
    **dict.fromkeys(("Executor", "global_scope", "scope_guard"), "executor"),
    "prepare_safe_eager_deletion": "eager_deletion",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(name)
    return getattr(import_module(f"paddle_core.framework.{_HOMES[name]}"), name)
