"""Copying some of a program's ops into a new ProgramDesc."""

from collections.abc import Iterable, Mapping, Sequence

from paddle_core.core.desc import AttrType, BlockDesc, OpDesc, ProgramDesc

Selection = dict[int, list[OpDesc]]  # the ops that stay in each block, in the blocks' new order


def copy_selection(
    program: ProgramDesc, selection: Selection, also_keep: Iterable[str] = ()
) -> tuple[ProgramDesc, Sequence[int]]:
    """The selected ops with the variables that they name, and the old index of each new block."""
    order = list(selection)
    new_index = {old: new for new, old in enumerate(order)}
    for old in order:  # grows: a block needs its parent and its forward block, if only for their variables
        for linked in (program.block(old).parent, program.block(old).get_forward_block_idx()):
            if 0 <= linked < program.num_blocks() and linked not in new_index:
                new_index[linked] = len(order)
                order.append(linked)

    copy = program._empty_like()
    used = set(map(program.block(0).find_var, also_keep))
    for old in order:
        source = program.block(old)
        target = copy.append_block(copy.block(0)) if old else copy.block(0)
        target.set_parent_idx(new_index.get(source.parent, -1))
        if source.get_forward_block_idx() in new_index:
            target.set_forward_block_idx(new_index[source.get_forward_block_idx()])
        names: set[str] = set()
        for op in selection.get(old, ()):
            names.update(op.input_arg_names(True), op.output_arg_names())
            _copy_op(op, target, new_index)
        used.update(map(source.find_var_recursive, names))
    for old in order:
        target = copy.block(new_index[old])
        for var in filter(used.__contains__, program.block(old)._stored_vars()):
            target.var(var.name()).copy_from(var)
    return copy, order


def _copy_op(op: OpDesc, block: BlockDesc, new_index: Mapping[int, int]) -> None:
    copy = block.append_op()
    copy.copy_from(op)
    for name, (attr_type, value) in op._reference_attrs().items():
        if attr_type == AttrType.BLOCK:
            copy._set_typed_attr(name, attr_type, new_index[value])
        elif attr_type == AttrType.BLOCKS:
            copy._set_typed_attr(name, attr_type, [new_index[index] for index in value])
