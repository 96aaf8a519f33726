"""Setting a program's ops to compute as they do outside training."""

from paddle_core.core.desc import BlockDesc, OpDesc, ProgramDesc
from paddle_core.core.op_schema import declared_attr
from paddle_core.core.vartype import VarType
from paddle_core.graph.blocks import all_blocks
from paddle_core.graph.op_role import is_for_training


def is_left_out_of_tests(op: OpDesc) -> bool:
    return is_for_training(op) or op.is_target() is False


def set_test_mode(program: ProgramDesc) -> None:
    """In place. Files often leave `is_test` out, so the op table also has a say in which ops have it."""
    has_mode: dict[str, bool] = {}
    for block in all_blocks(program):
        for op in block.all_ops():
            op_type = op.type()
            if op_type not in has_mode:
                has_mode[op_type] = declared_attr(op_type, "is_test") is not None
            if has_mode[op_type] or op.has_attr("is_test"):
                op._set_bool_attr("is_test", True)
            if op_type == "batch_norm":
                op.remove_output("ReserveSpace")


def remove_readers(block: BlockDesc) -> None:
    """In place: the ops up to the first `read`, and the READER variables."""
    reads = [position for position, op in enumerate(block.all_ops()) if op.type() == "read"]
    if reads:
        block.remove_op(0, reads[0] + 1)
    for var in block._stored_vars():
        if var.type() == VarType.READER:
            block.remove_var(var.name())
