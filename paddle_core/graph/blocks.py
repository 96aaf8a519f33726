"""The blocks of a program, as they are stored."""

from paddle_core.core.desc import AttrType, BlockDesc, OpDesc, ProgramDesc


def all_blocks(program: ProgramDesc) -> list[BlockDesc]:
    return [program.block(index) for index in range(program.num_blocks())]


def sub_blocks(op: OpDesc) -> list[int]:
    """The indices in all of the op's block attributes."""
    indices: list[int] = []
    for attr_type, value in op._reference_attrs().values():
        if attr_type in (AttrType.BLOCK, AttrType.BLOCKS):
            indices += value if attr_type == AttrType.BLOCKS else [value]
    return indices
