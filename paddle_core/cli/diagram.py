"""What a picture of a program shows: boxes of ops, arrows for tensors, and sub-blocks as nested groups.

Weights and constants are listed beside the op that reads them, and a straight run of ops shares
one box. Drawn op by op and tensor by tensor, a real model is too large to read.
"""

from collections import Counter
from dataclasses import dataclass, field

from paddle_core.cli.terminal import shape_text
from paddle_core.cli.variables import declared
from paddle_core.core import BlockDesc, OpDesc, ProgramDesc
from paddle_core.core.errors import LimitError
from paddle_core.core.limits import limits
from paddle_core.graph.pairing import sub_block

_LONGEST_RUN = 12
_CONSTANTS = ("fill_constant", "assign_value")


@dataclass(eq=False)
class Box:
    kind: str  # "ops", "input", "output" or "control"
    lines: list[str]
    op_types: list[str] = field(default_factory=list)
    result: str = ""  # the variable that it ends with


@dataclass
class Group:
    title: str
    boxes: list[Box] = field(default_factory=list)
    groups: list["Group"] = field(default_factory=list)


def _conditions(op: OpDesc) -> list[str]:
    return [*op.inputs().get("Condition", ()), *op.inputs().get("Cond", ())]


class Diagram:
    def __init__(self, program: ProgramDesc, block_index: int, join_runs: bool) -> None:
        self.root = Group("")
        self.arrows: dict[tuple[Box, Box], str] = {}  # with the shape that passes
        self.back_arrows: dict[tuple[Box, Box], None] = {}  # to a loop's next step
        self._program = program
        self._join_runs = join_runs
        self._writers: dict[str, list[Box]] = {}  # several where a branch may or may not have run
        self._reads: list[tuple[str, Box]] = []
        self._constants: set[str] = set()
        self._drawn: set[int] = set()
        ops = [op for index in range(program.num_blocks()) for op in program.block(index).all_ops()]
        plain_ops = [op for op in ops if not op.has_attr("sub_block")]
        self._readers = Counter(name for op in plain_ops for name in set(op.input_arg_names()))
        self._readers.update(name for op in ops if op.has_attr("sub_block") for name in _conditions(op))
        self._writes = Counter(name for op in plain_ops for name in op.output_arg_names())
        self._draw_block(program.block(block_index), self.root, 0)

    def _draw_block(self, block: BlockDesc, group: Group, depth: int) -> None:
        if depth > limits.block_depth or block.id in self._drawn:
            raise LimitError(f"block {block.id} is nested too deeply, or belongs to more than one op")
        self._drawn.add(block.id)
        for op in block.all_ops():
            results = op.output_arg_names()
            if op.has_attr("sub_block"):
                self._draw_control(block, op, group, depth)
            elif op.type() == "feed":
                for name in results:
                    self._writers[name] = [self._end(block, "input", name, group)]
            elif op.type() == "fetch":
                for name in op.input_arg_names():
                    self._connect(block, name, self._end(block, "output", name, group))
            elif (
                self._join_runs and op.type() in _CONSTANTS and not op.input_arg_names() and self._written_once(results)
            ):
                self._constants.update(results)
            else:
                self._draw_op(block, op, group)

    def _written_once(self, names: list[str]) -> bool:
        return all(self._writes[name] == 1 for name in names)

    def _end(self, block: BlockDesc, kind: str, name: str, group: Group) -> Box:
        variable = declared(block, name)
        group.boxes.append(Box(kind, [name, f"{variable.dtype} {shape_text(variable.shape)}"]))
        return group.boxes[-1]

    def _is_fixed(self, block: BlockDesc, name: str) -> bool:
        desc = block.find_var_recursive(name)
        return name in self._constants or (desc is not None and desc.persistable())

    def _draw_op(self, block: BlockDesc, op: OpDesc, group: Group) -> None:
        names = list(dict.fromkeys(op.input_arg_names()))
        tensors = [name for name in names if not self._is_fixed(block, name)]
        weights = [
            declared(block, name).shape or [] for name in names if name not in tensors and name not in self._constants
        ]
        largest = max(weights, key=len, default=[])
        line = f"{op.type()}  {'x'.join(map(str, largest))}" if len(largest) > 1 else op.type()
        if op.type() == "assign":  # it says nothing without its target, which is how a loop carries a value
            line = f"assign to {', '.join(op.output_arg_names())}"

        box = self._run_to_join(tensors, group)
        if box is None:
            box = Box("ops", [])
            group.boxes.append(box)
        box.lines.append(line)
        box.op_types.append(op.type())
        for name in tensors:
            self._connect(block, name, box)
        results = [name for name in op.output_arg_names() if self._readers[name] and not self._is_fixed(block, name)]
        box.result = results[0] if len(results) == 1 else ""
        for name in results:
            self._writers[name] = [box]

    def _run_to_join(self, tensors: list[str], group: Group) -> Box | None:
        writers = self._writers.get(tensors[0], []) if self._join_runs and len(tensors) == 1 else []
        if len(writers) == 1 and writers[0].result == tensors[0] and self._readers[tensors[0]] == 1:
            recent = group.boxes[-_LONGEST_RUN:]  # also keeps a run within its own block
            if writers[0] in recent and len(writers[0].lines) < _LONGEST_RUN:
                return writers[0]
        return None

    def _connect(self, block: BlockDesc, name: str, reader: Box) -> None:
        if name not in self._writers and not self._is_fixed(block, name) and self._is_outside(block, name):
            self._writers[name] = [self._end(block, "input", name, self.root)]
        self._reads.append((name, reader))
        for writer in self._writers.get(name, ()):
            if writer is not reader:
                self.arrows.setdefault((writer, reader), shape_text(declared(block, name).shape))

    def _is_outside(self, block: BlockDesc, name: str) -> bool:
        """Whether it comes from a block that is not drawn, or is fed without a feed op."""
        return not self._writes[name] or not any(self._program.block(index).has_var(name) for index in self._drawn)

    def _draw_control(self, block: BlockDesc, op: OpDesc, group: Group, depth: int) -> None:
        body = sub_block(self._program, op)
        inner = Group(f"{op.type()}: block {body.id}", [Box("control", [op.type()])])
        group.groups.append(inner)
        first_read, before = len(self._reads), dict(self._writers)
        for name in _conditions(op):
            self._connect(block, name, inner.boxes[0])
        self._draw_block(body, inner, depth + 1)
        changed = {name: writers for name, writers in self._writers.items() if writers is not before.get(name)}
        if op.type().startswith("while"):
            for name, reader in self._reads[first_read:]:
                if name in changed and any((writer, reader) in self.arrows for writer in before.get(name, ())):
                    self.back_arrows.update(dict.fromkeys((writer, reader) for writer in changed[name]))
        else:
            self._writers.update({name: before[name] + writers for name, writers in changed.items() if name in before})
