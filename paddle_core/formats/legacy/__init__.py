"""Making a program one that Paddle 2.6.2 runs alike, whichever release wrote it and however it was edited."""

from paddle_core._forks import late_import
from paddle_core.core.desc import ProgramDesc
from paddle_core.core.vartype import VarType

# The attribute of assign_value that holds elements of each dtype, and that attribute's type.
VALUE_LISTS = {
    VarType.BOOL: ("bool_values", "int32s"),
    VarType.INT32: ("int32_values", "int32s"),
    VarType.INT64: ("int64_values", "int64s"),
    VarType.FP32: ("fp32_values", "float32s"),
    VarType.FP64: ("fp64_values", "float64s"),
}


def for_paddle2(program: ProgramDesc) -> ProgramDesc:
    """A copy in Paddle 2.6.2's terms. A file that was only loaded, and needs no rewriting, keeps its bytes."""
    with late_import:
        from paddle_core.formats.legacy.conversion import convert  # its tables are of no use to a run

    copy = ProgramDesc(program)
    convert(copy)
    return copy
