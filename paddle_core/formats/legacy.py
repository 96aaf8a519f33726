"""Making a program one that Paddle 2.6.2 runs, whichever release wrote it."""

from collections.abc import Iterator

from paddle_core.core.desc import BlockDesc, OpDesc, ProgramDesc
from paddle_core.core.errors import UnsupportedError
from paddle_core.core.vartype import VarType

_PIR_DIALECTS = ("pd_op.", "builtin.", "cf.", "custom_op.", "dist_op.", "dialect")
_GAINED_XSHAPE = ("squeeze", "unsqueeze", "flatten")  # Paddle 2.6 has only their successors, "squeeze2" and so on

# The attribute of assign_value that holds elements of each dtype, and that attribute's type.
VALUE_LISTS = {
    VarType.BOOL: ("bool_values", "int32s"),
    VarType.INT32: ("int32_values", "int32s"),
    VarType.INT64: ("int64_values", "int64s"),
    VarType.FP32: ("fp32_values", "float32s"),
    VarType.FP64: ("fp64_values", "float64s"),
}


def for_paddle2(program: ProgramDesc) -> ProgramDesc:
    """A copy, changed only where Paddle 2.6.2 would refuse the original."""
    program = ProgramDesc(program)
    ops = list(_ops(program))
    if pir_only := sorted({op.type() for _, op in ops if op.type().startswith(_PIR_DIALECTS) and "." in op.type()}):
        raise UnsupportedError(
            f"nothing was written, since a .pdmodel has no form for these ops: {', '.join(pir_only)}"
        )
    for block, op in ops:
        type = op.type()
        if type.startswith("reduce_") and op.has_attr("dim") and isinstance(dim := op.attr("dim"), int):
            op._set_int32s_attr("dim", [dim])
        elif type == "assign_value" and op.has_attr("values"):
            _use_typed_values(op)
        elif type in _GAINED_XSHAPE:
            _use_successor(block, op)
    return program


def _ops(program: ProgramDesc) -> Iterator[tuple[BlockDesc, OpDesc]]:
    for block in map(program.block, range(program.num_blocks())):
        for index in range(block.op_size()):
            yield block, block.op(index)


def _use_typed_values(op: OpDesc) -> None:
    """Paddle 3 keeps the elements in one attribute of scalars."""
    values, dtype = op.attr("values"), op.attr("dtype")
    if values and dtype in VALUE_LISTS:
        name, kind = VALUE_LISTS[dtype]
        getattr(op, f"_set_{kind}_attr")(name, [value if "float" in kind else int(value) for value in values])
        op.remove_attr("values")


def _use_successor(block: BlockDesc, op: OpDesc) -> None:
    shape_name = "".join(op.output_arg_names()) + ".xshape"
    block.var(shape_name).set_dtype(VarType.FP32)
    op.set_type(op.type() + "2")
    op.set_output("XShape", [shape_name])
