"""The ops that the executor runs itself. They have no kernel: the planner lowers them."""

from paddle_core.core.op_attrs import Attr
from paddle_core.core.registry import define_op, no_gradient
from paddle_core.ops.control.names import ORIGINAL_OUTPUT_GRAD

for _type in ("feed", "fetch"):
    define_op(_type, kernel=None, attrs={"col": 0}, gradient=no_gradient)

define_op("while", kernel=None, inputs="X* Condition", outputs="Out* StepScopes?", attrs={"is_test": False})
define_op(
    "while_grad",
    kernel=None,
    inputs="X* Out* Out@GRAD* StepScopes",
    outputs="X@GRAD*",
    attrs={"is_test": False, ORIGINAL_OUTPUT_GRAD: Attr("strings", [])},
)

for _type in ("conditional_block", "conditional_block_infer"):
    define_op(_type, kernel=None, inputs="Cond* Input*", outputs="Out* Scope?", attrs={"is_scalar_condition": False})
define_op(
    "conditional_block_grad",
    kernel=None,
    inputs="Cond* Input* Out* Out@GRAD* Scope",
    outputs="Input@GRAD*",
    attrs={"is_scalar_condition": False},
)
