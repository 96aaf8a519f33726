"""Deciding which ops of a program stay, and copying those into a new ProgramDesc."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence

from paddle_core.core.desc import AttrType, BlockDesc, OpDesc, ProgramDesc
from paddle_core.core.errors import InvalidArgumentError, did_you_mean
from paddle_core.core.op_schema import declared_attr
from paddle_core.core.registry import EMPTY_NAME, GRAD_SUFFIX
from paddle_core.core.vartype import VarType
from paddle_core.framework.op_role import OpRole, has_role

Selection = dict[int, list[OpDesc]]  # the ops that stay in each block, in the blocks' new order

_TRAINING_ROLES = int(OpRole.Backward | OpRole.Optimize | OpRole.LRSched)
_STATE_ATTRS = ("states", "ex_states")  # the body's names that `recurrent` carries between steps


def sub_blocks(op: OpDesc) -> list[int]:
    indices: list[int] = []
    for attr_type, value in op._reference_attrs().values():
        if attr_type in (AttrType.BLOCK, AttrType.BLOCKS):
            indices += value if attr_type == AttrType.BLOCKS else [value]
    return indices


def all_blocks(program: ProgramDesc) -> list[BlockDesc]:
    return [program.block(index) for index in range(program.num_blocks())]


def _reads(op: OpDesc) -> set[str]:
    return set(op.input_arg_names(True)) - {EMPTY_NAME}


def _writes(op: OpDesc) -> set[str]:
    return set(op.output_arg_names()) - {EMPTY_NAME}


class Pruner:
    """Finds the ops that some targets depend on.

    An op that owns blocks also reads and writes the outer variables that its blocks do, whether or
    not its slots list them. What stays in a sub-block does not depend on who reads its results.
    """

    def __init__(self, program: ProgramDesc) -> None:
        program._check_blocks()
        self.blocks = all_blocks(program)
        self.ops = [block.all_ops() for block in self.blocks]
        self.kept: Selection = {}
        self.outer_reads: dict[int, set[str]] = {}
        self.outer_writes: dict[int, set[str]] = {}
        self.wanted: dict[int, set[str]] = defaultdict(set)  # by a block's owner, or by its gradient block
        for block, ops in zip(self.blocks, self.ops, strict=True):
            if block._sub_blocks():
                for op in ops:
                    self._note_owner(op)
        for block, ops in zip(self.blocks[1:], self.ops[1:], strict=True):
            if block.get_forward_block_idx() >= 0:
                for var in filter(None, map(block.find_var_recursive, set().union(*map(_reads, ops)))):
                    if var.block() != block:
                        self.wanted[var.block().id].add(var.name())

    def _note_owner(self, op: OpDesc) -> None:
        for index in sub_blocks(op):
            names = _reads(op)
            self.wanted[index] |= names | _writes(op) | {name + GRAD_SUFFIX for name in names}
            for states in op._attrs_in(_STATE_ATTRS).values():
                self.wanted[index].update(states if isinstance(states, list) else ())

    def writes(self, op: OpDesc) -> set[str]:
        names = _writes(op)
        for index in sub_blocks(op) if len(self.blocks) > 1 else ():
            if index not in self.outer_writes:
                self.outer_writes[index] = self._outer(index, map(self.writes, self.ops[index]))
            names |= self.outer_writes[index]
        return names

    def reads(self, op: OpDesc) -> set[str]:
        """What the op reads once its blocks are pruned."""
        names = _reads(op)
        for index in sub_blocks(op) if len(self.blocks) > 1 else ():
            if index not in self.outer_reads:
                self._prune_sub_block(index)
            names |= self.outer_reads[index]
        return names

    def _outer(self, index: int, groups: Iterable[set[str]]) -> set[str]:
        return {name for name in set().union(*groups) if not self.blocks[index].has_var(name)}

    def _prune_sub_block(self, index: int) -> None:
        """Position plays no part here, since a loop's next step reads what comes later in the body."""
        ops = self.ops[index]
        writers = defaultdict(list)
        for position, op in enumerate(ops):
            for name in self.writes(op):
                writers[name].append(position)
        pending = [*self.wanted[index], *self._outer(index, [set(writers)])]
        reads: dict[int, set[str]] = {}
        while pending:
            for position in writers.pop(pending.pop(), ()):
                if position not in reads:
                    reads[position] = self.reads(ops[position])
                    pending += reads[position]
        self.kept[index] = [ops[position] for position in sorted(reads)]
        self.outer_reads[index] = self._outer(index, reads.values())

    def select(self, feeds: Collection[str], names: Collection[str], target_ops: Collection[OpDesc]) -> Selection:
        """What computes the variables `names` and runs `target_ops`, given the values of `feeds`."""
        unwritten = set(names) - (set(names).intersection(feeds) - self._computable(feeds, names))
        needed: set[str] = set()
        kept = []
        for op in reversed(self.ops[0]):
            writes = self.writes(op)
            is_wanted = not (writes.isdisjoint(needed) and writes.isdisjoint(unwritten))
            if (
                op in target_ops
                or (is_wanted and not has_role(op, OpRole.Optimize))
                or _updates_feed(op, writes, feeds)
            ):
                kept.append(op)
                needed |= self.reads(op).difference(feeds)
                if sub_blocks(op) or op.type() == "write_to_array":  # these may leave the old value in place
                    needed |= (writes & unwritten).difference(feeds)
                unwritten -= writes
        if unwritten:
            name = min(unwritten)
            if self.blocks[0].has_var(name):
                raise InvalidArgumentError(f"no op of block 0 computes target {name!r}, and it is not fed")
            known = (var.name() for var in self.blocks[0].all_vars())
            raise InvalidArgumentError(f"target {name!r} is not a variable of block 0.{did_you_mean(name, known)}")
        self.kept[0] = kept[::-1]
        return _reachable(self.kept)

    def _computable(self, feeds: Collection[str], names: Collection[str]) -> set[str]:
        """The results that need only feeds and persistables. They matter only for a target that is also fed."""
        computed: set[str] = set()
        if not set(names).isdisjoint(feeds):
            given = {*feeds, *(var.name() for var in self.blocks[0]._stored_vars() if var.persistable())}
            for op in self.ops[0]:
                if op.type() != "feed" and _reads(op) - computed <= given:
                    computed |= _writes(op)
        return computed


def _updates_feed(op: OpDesc, writes: set[str], feeds: Collection[str]) -> bool:
    """A loop's variable is fed with its first value, not its last."""
    return not writes.isdisjoint(feeds) and bool(sub_blocks(op))


def _reachable(kept: Mapping[int, list[OpDesc]]) -> Selection:
    """Depth first from block 0."""
    selection: Selection = {}
    pending = [0]
    while pending:
        index = pending.pop()
        if index not in selection:
            selection[index] = kept[index]
            if len(kept) > 1:
                pending += reversed([child for op in kept[index] for child in sub_blocks(op)])
    return selection


def select_forward(program: ProgramDesc) -> Selection | None:
    """The ops that are not for training; None if that is all of them."""
    kept = {
        block.id: [op for op in block.all_ops() if not has_role(op, _TRAINING_ROLES) and op.is_target() is not False]
        for block in all_blocks(program)
    }
    if all(len(ops) == program.block(index).op_size() for index, ops in kept.items()):
        return None
    program._check_blocks()
    return dict(sorted(_reachable(kept).items()))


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
