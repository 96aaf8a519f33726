"""The forward program as the backward pass sees it: which op reads and writes what."""

from bisect import bisect_left
from typing import NamedTuple

from paddle_core.core.desc import AttrType, BlockDesc, OpDesc, ProgramDesc, VarDesc
from paddle_core.core.errors import InvalidArgumentError, LimitError
from paddle_core.core.limits import limits
from paddle_core.core.registry import EMPTY_NAME, find_op
from paddle_core.core.vartype import VarType
from paddle_core.graph import pairing

ENTRY = -1  # in place of an op's index: the value was there before the block began

_FLOATS = (VarType.FP16, VarType.BF16, VarType.FP32, VarType.FP64, VarType.COMPLEX64, VarType.COMPLEX128)


class AttrVariables(NamedTuple):
    """The value of an attribute that names one variable, or a list of them."""

    names: list[str]
    is_list: bool


def attr_variables(op: OpDesc) -> dict[str, AttrVariables]:
    return {
        name: AttrVariables(list(value), True) if attr_type == AttrType.VARS else AttrVariables([value], False)
        for name, (attr_type, value) in op._reference_attrs().items()
        if attr_type in (AttrType.VAR, AttrType.VARS)
    }


class Step:
    """One forward op. For a loop or a conditional, `reads` and `writes` come from its block, not its slots."""

    def __init__(self, flow: "Flow", index: int, op: OpDesc) -> None:
        self.flow = flow
        self.index = index
        self.op = op
        self.type = op.type()
        self.definition = find_op(self.type)
        self.inputs = op.inputs()
        self.outputs = op.outputs()
        self.body: Flow | None = None
        self.reads = {name for names in self.inputs.values() for name in names}
        self.writes = {name for names in self.outputs.values() for name in names}
        self.reads.update(name for variables in attr_variables(op).values() for name in variables.names)
        if self.type in pairing.BY_FORWARD:
            self.body = Flow(flow.program, pairing.sub_block(flow.program, op), self)
            self.reads, self.writes = self.body.outer_reads, self.body.outer_writes
        elif self.definition is not None:
            self.reads.update(name for slot in self.definition.updates for name in self.outputs.get(slot, ()))
        self.reads.discard(EMPTY_NAME)
        self.writes.discard(EMPTY_NAME)

        # Filled in by activity.py: the variables whose values carry a gradient, before and after the op.
        self.active_before: set[str] = set()
        self.active_after: set[str] = set()

    @property
    def is_loop(self) -> bool:
        return self.type == pairing.LOOP.forward

    def __str__(self) -> str:
        return f"op {self.type!r} (block {self.flow.block.id}, position {self.index})"


class Flow:
    """One forward block, and the blocks within it."""

    def __init__(self, program: ProgramDesc, block: BlockDesc, owner: Step | None = None) -> None:
        self.program = program
        self.block = block
        self.owner = owner
        self.depth: int = 0 if owner is None else owner.flow.depth + 1
        self._entered: set[int] = set() if owner is None else owner.flow._entered
        if self.depth > limits.block_depth:
            raise LimitError(f"blocks are nested more than {limits.block_depth} deep (limits.block_depth)")
        if block.id in self._entered:
            raise InvalidArgumentError(f"block {block.id} belongs to more than one op")
        self._entered.add(block.id)

        self.declared = {var.name(): var for var in block.all_vars()}
        self.steps = [Step(self, index, op) for index, op in enumerate(pairing.ops_of(block))]
        self._writers: dict[str, list[int]] = {}
        self._origins: dict[str, int] = {}
        for step in self.steps:
            self._origins.update({name: ENTRY for name in step.reads if name not in self._origins})
            for name in step.writes:
                self._writers.setdefault(name, []).append(step.index)
                if name not in self._origins:
                    self._origins[name] = step.index if step.type == "feed" or not self._is_given(name) else ENTRY
        self.outer_reads = {name for step in self.steps for name in step.reads} - self.declared.keys()
        self.outer_writes = self._writers.keys() - self.declared.keys()

    def _is_given(self, name: str) -> bool:
        desc = self.declared.get(name)
        return desc is not None and (desc.persistable() or desc.need_check_feed())

    def find(self, name: str) -> VarDesc | None:
        desc = self.declared.get(name)
        return self.owner.flow.find(name) if desc is None and self.owner is not None else desc

    def is_array(self, name: str) -> bool:
        desc = self.find(name)
        return desc is not None and desc.type() == VarType.DENSE_TENSOR_ARRAY

    def is_differentiable(self, name: str) -> bool:
        desc = self.find(name)
        if desc is None or desc.type() == VarType.DENSE_TENSOR_ARRAY:
            return True
        return desc.type() in (VarType.DENSE_TENSOR, VarType.SELECTED_ROWS) and desc.dtype() in _FLOATS

    def origin(self, name: str) -> int:
        """The op that gives a variable its first value, or ENTRY."""
        return self._origins.get(name, ENTRY)

    def version(self, name: str, position: int) -> int:
        """Tells apart the values of a variable. Position k is just before op k."""
        return bisect_left(self._writers.get(name, ()), position)

    def lasts(self, name: str, position: int) -> bool:
        """Whether the variable still has the value that it had at `position` when the gradient runs."""
        writers = self._writers.get(name)
        if writers and writers[-1] >= position:
            return False
        if self.owner is None or name in self.declared:
            return True
        return not (writers and self.owner.is_loop) and self.owner.flow.lasts(name, self.owner.index + 1)
