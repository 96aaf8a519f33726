"""The planner's view of a program: variables are numbers, and sub-blocks nest inside their ops."""

from collections.abc import Iterable, Iterator, Mapping
from enum import IntEnum
from typing import TYPE_CHECKING, Any

from paddle_core.core.errors import NotFoundError, PaddleCoreError
from paddle_core.core.registry import OpDef, find_op

if TYPE_CHECKING:
    from paddle_core.core.desc import VarDesc

Slots = dict[str, list[int]]


class Node:
    """One op. `inputs` and `outputs` have an entry for every slot of the definition, in its order."""

    __slots__ = (
        "attr_inputs",
        "attrs",
        "block",
        "control",
        "definition",
        "dying",
        "fallback",
        "frees",
        "index",
        "inputs",
        "outputs",
        "problem",
        "type",
        "unwanted",
    )

    def __init__(self, type: str, definition: OpDef | None, block: int, index: int) -> None:
        self.type = type
        self.definition = definition
        self.block = block  # where it stands in the user's program, for messages
        self.index = index
        self.inputs: Slots = {}
        self.outputs: Slots = {}
        self.attrs: dict[str, Any] = {}  # resolved: every declared one, as its declared type
        self.attr_inputs: Slots = {}  # attributes whose values come from tensors at run time
        self.control: Control | None = None
        self.fallback: list[Node] | None = None  # of a fused node: the nodes that it stands for
        self.problem: PaddleCoreError | None = None  # why it cannot run; raised unless it is pruned
        self.frees: Iterable[int] = ()  # these three are filled by liveness
        self.dying: frozenset[int] | set[int] = frozenset()
        self.unwanted: Iterable[int] = ()

    def input(self, slot: str) -> int | None:
        """The variable in a single slot."""
        variables = self.inputs.get(slot)
        return variables[0] if variables else None

    def output(self, slot: str) -> int:
        return self.outputs[slot][0]

    def reads(self) -> list[int]:
        """Every variable whose data or dims it may read, in a sub-block or a fallback too."""
        found = [var for variables in self.inputs.values() for var in variables]
        for variables in self.attr_inputs.values():
            found += variables
        if self.definition is not None:
            for slot in self.definition.updates:
                found += self.outputs[slot]
        if self.control is not None:
            found += self.control.body.outer_reads
        if self.fallback is not None:
            found += [var for var in external_reads(self.fallback) if var not in found]
        return found

    def writes(self) -> list[int]:
        """Every variable that it may write, in a sub-block too."""
        found = [var for variables in self.outputs.values() for var in variables]
        if self.control is not None:
            found += self.control.body.outer_writes
        return found

    def __repr__(self) -> str:
        return f"<{self.type} {self.inputs} -> {self.outputs}>"


class Body:
    """A block's ops. Its `locals` are cleared each time it has run."""

    __slots__ = ("locals", "nodes", "outer_reads", "outer_writes")

    def __init__(self) -> None:
        self.nodes: list[Node] = []
        self.locals: set[int] = set()
        self.outer_reads: set[int] = set()
        self.outer_writes: set[int] = set()

    def close(self) -> None:
        """Work out what it touches outside, once its nodes are complete."""
        self.outer_reads = {var for node in self.nodes for var in node.reads()} - self.locals
        self.outer_writes = {var for node in self.nodes for var in node.writes()} - self.locals


class ControlKind(IntEnum):
    LOOP = 1  # runs its body while `Condition` holds
    BRANCH = 2  # runs it if `Condition` holds
    BRANCH_IF_NONEMPTY = 3  # runs it if no tensor in `Condition` is empty
    REPLAY = 4  # runs it once for each step scope in `Steps`, last first: a gradient


class Control:
    """The sub-block of a control-flow node, and what passes between it and its gradient."""

    __slots__ = ("at_start", "body", "forward", "kind", "saved", "saved_data", "shadows")

    def __init__(self, kind: ControlKind, body: Body, forward: "Control | None" = None) -> None:
        self.kind = kind
        self.body = body
        # Forward: what each step scope holds, as {variable: position}, or None to keep no step scopes.
        # Of a variable that is not in `saved_data`, it holds the dims alone.
        self.saved: dict[int, int] | None = None
        self.saved_data: set[int] = set()
        self.at_start: set[int] = set()  # saved as a step begins; all others as it ends
        # Replay: the body's stand-ins for the forward body's variables, as {stand-in: original}.
        self.forward = forward
        self.shadows: dict[int, int] = {}


class Graph:
    """A whole program, for given feeds and fetches."""

    def __init__(self) -> None:
        self.names: list[str] = []  # by variable; "" for one that the planner made
        self.descs: list[VarDesc | None] = []  # declared shapes are hints, never to be trusted
        self.body = Body()
        self.prologue = Body()  # nodes that read only weights, run again only when one changes
        self.feeds: dict[str, int] = {}
        self.fetches: list[int] = []
        self.inputs: dict[str, int] = {}  # the variables that the program expects to be fed
        self.scoped: set[int] = set()  # start with the scope's value of that name, if it has one
        self.persistable: set[int] = set()
        self.stored: list[int] = []  # written back to the scope
        self.constants: set[int] = set()  # weights that no op writes, and what the prologue makes of them
        self.observed: set[int] = set()  # fetched, stored or kept for a gradient: never fused away

    def new_variable(self, name: str = "", desc: "VarDesc | None" = None) -> int:
        self.names.append(name)
        self.descs.append(desc)
        return len(self.names) - 1

    def new_node(
        self,
        type: str,
        origin: Node,
        inputs: Mapping[str, Iterable[int | None]],
        outputs: Mapping[str, Iterable[int]],
        attrs: Mapping[str, Any] | None = None,
    ) -> Node:
        """A node made by the planner. Slots and attributes that are left out get their defaults."""
        definition = find_op(type)
        if definition is None:
            raise NotFoundError(f"the planner needs op {type!r}, which is not defined")
        node = Node(type, definition, origin.block, origin.index)
        for slot in definition.inputs:
            node.inputs[slot.name] = [var for var in inputs.get(slot.name, ()) if var is not None]
        for slot in definition.outputs:
            node.outputs[slot.name] = list(outputs.get(slot.name, () if slot.variadic else [self.new_variable()]))
        node.attrs = definition.resolve_attrs(attrs or {})
        return node

    def bodies(self) -> Iterator[Body]:
        """Block 0 and every sub-block, outermost first."""
        waiting = [self.body]
        while waiting:
            body = waiting.pop()
            yield body
            waiting += [node.control.body for node in body.nodes if node.control is not None]


def external_reads(nodes: Iterable[Node]) -> list[int]:
    """What a run of plain nodes reads before it has written it."""
    written: set[int] = set()
    found: dict[int, None] = {}
    for node in nodes:
        found.update((var, None) for var in node.reads() if var not in written)
        written.update(node.writes())
    return list(found)
