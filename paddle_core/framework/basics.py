"""What `framework` exports for viewing, editing and running programs."""

import paddle_core.framework.unique_name as unique_name
from paddle_core.core.vartype import element_type as convert_np_dtype_to_dtype_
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
