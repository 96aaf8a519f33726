"""Programs, blocks, variables and operators, as in `paddle.base.framework`."""

from paddle_core.framework import builders, unique_name
from paddle_core.framework.block import Block
from paddle_core.framework.builders import *  # noqa: F403
from paddle_core.framework.defaults import default_main_program, default_startup_program, program_guard
from paddle_core.framework.eager_deletion import prepare_safe_eager_deletion
from paddle_core.framework.executor import Executor, global_scope, scope_guard
from paddle_core.framework.op_role import OpRole
from paddle_core.framework.operator import Operator
from paddle_core.framework.program import Program
from paddle_core.framework.variable import Parameter, Variable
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
    "default_main_program",
    "default_startup_program",
    "global_scope",
    "prepare_safe_eager_deletion",
    "program_guard",
    "scope_guard",
    "unique_name",
]
__all__ += builders.__all__
