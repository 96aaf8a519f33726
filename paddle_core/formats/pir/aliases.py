"""Which values of a PIR program are one tensor, so that an in-place change to one shows in all.

Paddle hands tensors into and out of branches and loops by reference, as `detach` does too. It copies for every other
op, `reshape` and `slice` included, and when it writes to a tensor array. After `resolve_aliases`, an in-place op
affects the id of its operand and no other:

- Values that are always the same tensor have the same id.
- Values that may be the same tensor, depending on the branches and iterations that ran, carry an identity at run
  time. A change to one is copied to those with its identity that are still to be read.
"""

from collections import defaultdict
from collections.abc import Iterator
from itertools import count
from typing import Any

from paddle_core.core.vartype import VarType
from paddle_core.formats.pir.document import YIELD, Block, Op, Result, Type

IF, WHILE, PYLAYER = "pd_op.if", "pd_op.while", "pd_op.pylayer"

_SHARES = ("pd_op.share_data", "pd_op.share_data_")
_KEEP_STATISTICS = """batch_norm_ dequantize_linear_ fake_quantize_dequantize_moving_average_abs_max_
fake_quantize_moving_average_abs_max_ fake_quantize_range_abs_max_ moving_average_abs_max_scale_ quantize_linear_ rnn_
sync_batch_norm_"""
# An op whose name ends in "_" changes its first operand, and gives it as its first result, apart from these.
_CHANGED_OPERAND: dict[str, int | None] = {
    "pd_op.array_pop": 0,
    "pd_op.assign_out_": 1,
    "pd_op.where_": 1,
    "pd_op.share_data_": None,
    "onednn_op.batch_norm_": None,
    **{f"pd_op.{name}": None for name in _KEEP_STATISTICS.split()},
}
_IDENTITY = Type(dtype=VarType.INT64, shape=(1,))


def changed_operand(op: Op) -> int | None:
    """The position of the operand that the op changes in place."""
    position = _CHANGED_OPERAND.get(op.name, 0 if op.name[-1] == "_" else None)
    return position if position is not None and position < len(op.operands) and op.results else None


def resolve_aliases(main: Block) -> None:
    """Edits the program. A `pylayer`, which only gives its ops another gradient, is replaced by those ops."""
    if not any(op.blocks or op.name in _SHARES for op in main.ops):
        return
    same = _Sets()
    _find_certain_aliases(main, same)
    _rename(main, same)
    _Identities(main).propagate_changes()


class _Sets(dict[int, int]):
    """Disjoint sets of ids. A key is an id that another stands for."""

    def find(self, id: int) -> int:
        root = id
        while root in self:
            root = self[root]
        if root != id:
            self[id] = root
        return root

    def join(self, id: int, other: int) -> None:
        """`other`'s set takes in `id`'s. The id 0, a value that is left out, is in none."""
        if id and other and (root := self.find(id)) != (other_root := self.find(other)):
            self[root] = other_root


def _carried(loop: Op) -> Iterator[tuple[int, Result, int, Result]]:
    """For each carried value: its first value, the body's argument, its next value, and the loop's result."""
    (body,) = loop.blocks
    return zip(loop.operands[1:], body.arguments, body.yielded[1:], loop.results, strict=True)


def _outcomes(op: Op) -> Iterator[Any]:
    """Each result, followed by what each block yields for it."""
    return zip(op.results, *(block.yielded for block in op.blocks), strict=True)


def _find_certain_aliases(block: Block, same: _Sets) -> None:
    for op in block.ops:
        for inner in op.blocks:
            _find_certain_aliases(inner, same)
        if op.name == WHILE:
            for first, argument, following, result in _carried(op):
                if same.find(following) == argument.id:
                    same.join(argument.id, first)
                    same.join(result.id, first)
        elif op.name in (IF, PYLAYER):
            for result, *options in _outcomes(op):
                if len(set(map(same.find, options))) == 1:
                    same.join(result.id, options[0])
        elif (position := 0 if op.name in _SHARES else changed_operand(op)) is not None:
            same.join(op.results[0].id, op.operands[position])


def _rename(block: Block, same: _Sets) -> None:
    """Also drops the ops, the carried values and the branches' results that only passed a tensor on."""
    ops = []
    for op in block.ops:
        op.operands[:] = [same.find(id) if id in same else id for id in op.operands]
        for inner in op.blocks:
            _rename(inner, same)
        if op.name in (IF, WHILE):
            for position in reversed(range(len(op.results))):
                if op.results[position].id in same:
                    _drop_result(op, position)
        if op.name == PYLAYER:
            ops += [inner for inner in op.blocks[0].ops if inner.name != YIELD]
        elif op.name not in _SHARES:
            ops.append(op)
    block.ops[:] = ops


def _drop_result(op: Op, position: int) -> None:
    del op.results[position]
    if op.name == WHILE:  # whose condition comes first
        del op.operands[position + 1], op.blocks[0].arguments[position], op.blocks[0].yielded[position + 1]
    else:
        for block in op.blocks:
            del block.yielded[position]


class _Identities:
    """Times are positions in the text of the program."""

    def __init__(self, main: Block) -> None:
        self.main = main
        self.time = 0
        self.born: dict[int, int] = {}
        self.last_read: dict[int, int] = {}
        self.changes: list[tuple[Op, int, int]] = []  # with the id that is changed, and the time
        self.related = _Sets()  # ids that control flow connects
        self.merged: set[int] = set()  # ids that stand for one of several others
        self._survey(main)
        self.new_ids = count(max(self.born, default=0) + 1)
        self.identity: dict[int, int] = {}
        self.followers: dict[int, list[Op]] = defaultdict(list)  # ops to insert, by the address of the op before

    def propagate_changes(self) -> None:
        families = defaultdict(list)
        for member in sorted(self.last_read.keys() & {*self.related, *self.related.values()}):
            families[self.related.find(member)].append(member)
        copies = [
            (op, changed, other)
            for op, changed, time in self.changes
            for other in families[self.related.find(changed)]
            if other != changed
            and (changed in self.merged or other in self.merged)
            and self.born.get(other, time) < time < self.last_read[other]
        ]
        if not copies:
            return
        tracked = {self.related.find(changed) for _, changed, _ in copies}
        self.identity = {member: next(self.new_ids) for member in self.born if self.related.find(member) in tracked}
        for op, changed, other in copies:
            self.followers[id(op)] += self._copy_if_identical(changed, other)
        counter = next(self.new_ids)
        self.identity[0] = 0  # a value that is left out has none
        self._add_identities(self.main, counter)
        self.main.ops.insert(0, Op("pd_op.full", [], [Result(counter, _IDENTITY)], {"shape": [1], "value": 0}, []))

    def _survey(self, block: Block) -> set[int]:
        """Gives the ids that the block reads."""
        self.born.update((argument.id, self.time) for argument in block.arguments)
        read = set()
        for op in block.ops:
            start = self.time = self.time + 1
            read.update(op.operands)
            self.last_read.update(dict.fromkeys(op.operands, start))
            if (position := changed_operand(op)) is not None:
                self.changes.append((op, op.operands[position], start))
            if op.blocks:
                inside = set().union(*map(self._survey, op.blocks))
                read |= inside
                self.time += 1
                self._relate(op)
                if op.name == WHILE:  # the next iteration reads the outer values again
                    self.last_read.update((id, self.time) for id in inside if self.born.get(id, start) < start)
            for result in op.results:
                self.born[result.id] = self.time
        return read

    def _relate(self, op: Op) -> None:
        if op.name == WHILE:
            for first, argument, following, result in _carried(op):
                self.merged.update((argument.id, result.id))
                for other in (first, following, result.id):
                    self.related.join(other, argument.id)
        elif op.name == IF:
            for result, *options in _outcomes(op):
                self.merged.add(result.id)
                for option in options:
                    self.related.join(option, result.id)

    def _copy_if_identical(self, changed: int, other: int) -> list[Op]:
        condition = Result(next(self.new_ids), _IDENTITY._replace(dtype=VarType.BOOL))
        copy = Op("pd_op.assign_out_", [changed, other], [Result(0, None)], {}, [])
        return [
            Op("pd_op.equal", [self.identity[changed], self.identity[other]], [condition], {}, []),
            Op(IF, [condition.id], [], {}, [Block([], [copy]), Block([], [])]),
        ]

    def _add_identities(self, block: Block, counter: int) -> None:
        """A new tensor takes the counter's next number. Control flow passes identities on beside their tensors."""
        ops = []
        for op in block.ops:
            for inner in op.blocks:
                self._add_identities(inner, counter)
            ops += [op, *self.followers.get(id(op), ())]
            if op.name in (IF, WHILE):
                self._pass_identities(op)
                continue
            for result in op.results:
                if result.id and result.id in self.identity:
                    ops.append(Op("pd_op.increment_", [counter], [Result(0, _IDENTITY)], {"value": 1.0}, []))
                    ops.append(Op("pd_op.assign", [counter], [self._identity_of(result)], {}, []))
        block.ops[:] = ops

    def _pass_identities(self, op: Op) -> None:
        if op.name == WHILE:
            for first, argument, following, result in list(_carried(op)):
                if argument.id in self.identity:
                    op.operands.append(self.identity[first])
                    op.blocks[0].arguments.append(self._identity_of(argument))
                    op.blocks[0].yielded.append(self.identity[following])
                    op.results.append(self._identity_of(result))
        else:
            for result, *options in list(_outcomes(op)):
                if result.id in self.identity:
                    op.results.append(self._identity_of(result))
                    for block, option in zip(op.blocks, options, strict=True):
                        block.yielded.append(self.identity[option])

    def _identity_of(self, value: Result) -> Result:
        return Result(self.identity[value.id], _IDENTITY)
