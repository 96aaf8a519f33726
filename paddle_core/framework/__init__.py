"""Programs, blocks, variables and operators, as in `paddle.base.framework`."""

from importlib.util import find_spec
from typing import TYPE_CHECKING, Any

from paddle_core import _hooks
from paddle_core._forks import import_late
from paddle_core.core.vartype import element_type as convert_np_dtype_to_dtype_
from paddle_core.framework import unique_name
from paddle_core.framework.block import Block
from paddle_core.framework.defaults import (
    default_main_program,
    default_startup_program,
    get_default_dtype,
    program_guard,
    set_default_dtype,
    switch_main_program,
    switch_startup_program,
)
from paddle_core.framework.eager_deletion import prepare_safe_eager_deletion
from paddle_core.framework.executor import Executor, global_scope, scope_guard
from paddle_core.framework.name_scopes import name_scope
from paddle_core.framework.operator import Operator
from paddle_core.framework.program import Program
from paddle_core.framework.variable import Parameter, Variable, grad_var_name
from paddle_core.graph.op_role import OpRole
from paddle_core.ops.control.names import (
    CONDITION,
    OUTPUTS,
    SKIP_EAGER_DELETION_VARS,
    STEP_BLOCK,
    STEP_SCOPES,
    X_GRAD,
    X,
)

__all__ = [
    "CONDITION",
    "OUTPUTS",
    "SKIP_EAGER_DELETION_VARS",
    "STEP_BLOCK",
    "STEP_SCOPES",
    "X_GRAD",
    "Block",
    "Executor",
    "OpRole",
    "Operator",
    "Parameter",
    "Program",
    "Variable",
    "X",
    "convert_np_dtype_to_dtype_",
    "default_main_program",
    "default_startup_program",
    "get_default_dtype",
    "global_scope",
    "grad_var_name",
    "name_scope",
    "prepare_safe_eager_deletion",
    "program_guard",
    "scope_guard",
    "set_default_dtype",
    "switch_main_program",
    "switch_startup_program",
    "unique_name",
]

if TYPE_CHECKING:
    from paddle_core.framework import initializer, nn, optimizer  # noqa: F401
    from paddle_core.framework.builders import *  # noqa: F403
    from paddle_core.static_io import *  # noqa: F403
else:
    _OWN_NAMES = globals().pop("__all__")  # so that asking for it reaches __getattr__

    def __getattr__(name: str) -> Any:
        """The graph builders and the functions for files load on first use, since running a model needs none."""
        if name == "__all__":
            return [*_OWN_NAMES, *import_late("framework.builders").__all__, *_hooks.static_io().__all__]
        if name.isidentifier() and not name.startswith("_"):
            if find_spec(f"{__name__}.{name}"):
                return import_late(f"framework.{name}")
            builders = import_late("framework.builders")
            if name in builders.__all__:
                return globals().setdefault(name, getattr(builders, name))
            if name in _hooks.static_io().__all__:
                return globals().setdefault(name, getattr(_hooks.static_io(), name))
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")

    def __dir__() -> list[str]:
        return sorted(__getattr__("__all__"))
