"""Which of a loaded program's persistables are parameters. Files for inference do not say.

The answer is kept on the Python side, so that a model that is only looked at is saved as it was read.
"""

import re

from paddle_core.core.desc import ProgramDesc, VarDesc
from paddle_core.core.vartype import VarType
from paddle_core.graph.blocks import all_blocks
from paddle_core.graph.op_role import is_for_training

_FLOATS = (VarType.FP16, VarType.BF16, VarType.FP32, VarType.FP64)
# Slots that take statistics, a quantiser's range or the value of an attribute.
_SETTINGS = re.compile(r"Mean|Variance|Batch(Size|Sum|SquareSum)|In(Scales?|Accum|State)|(?!Value).*Tensor(List)?")
_OPS_WITH_FIXED_SCALE = re.compile("quantize|_interp")
# Folding stores a result under the name that it had, and builders give their results names like these.
_RESULT_NAME = re.compile(r"(^|[._])tmp_\d+$|generated_(var|tensor)|constant_folding@")


def find_weights(program: ProgramDesc) -> list[VarDesc]:
    """The float persistables that the forward pass reads as weights, and that say nothing to the contrary."""
    read: set[str] = set()
    fixed: set[str] = set()
    for op in (op for block in all_blocks(program) for op in block.all_ops() if not is_for_training(op)):
        fixed.update(op.output_arg_names())
        has_fixed_scale = _OPS_WITH_FIXED_SCALE.search(op.type())
        for slot, names in op.inputs().items():
            is_setting = _SETTINGS.fullmatch(slot) or (has_fixed_scale and slot != "X")
            (fixed if is_setting else read).update(names)
    read -= fixed
    return [var for var in program.block(0)._stored_vars() if var.name() in read and _may_be_weight(var)]


def _may_be_weight(var: VarDesc) -> bool:
    if not var.persistable() or var.has_is_parameter() or var.stop_gradient() or var.type() != VarType.DENSE_TENSOR:
        return False
    return var.dtype() in _FLOATS and not _RESULT_NAME.search(var.name())
