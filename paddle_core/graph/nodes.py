"""A program as a graph: variables are numbers, and sub-blocks nest inside their ops.

A variable is a place that holds a tensor during a run. Overwriting a name usually makes a new variable; only
persistables, arrays and what a sub-block carries are written twice. `values.py` tells those writes apart.
"""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from enum import IntEnum
from itertools import chain
from typing import TYPE_CHECKING, Any

from paddle_core.core.errors import NotFoundError, PaddleCoreError
from paddle_core.core.registry import OpDef, find_op
from paddle_core.core.vartype import VarType

if TYPE_CHECKING:
    from paddle_core.core.desc import OpDesc, VarDesc
    from paddle_core.graph.gradient_ports import Export, Incoming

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
        "fallback_reads",
        "frees",
        "index",
        "inputs",
        "mentions",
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
        self.mentions: Sequence[int] = ()  # named by the op, but it runs whether or not they have a value
        self.control: Control | None = None
        self.fallback: list[Node] | None = None  # of a fused node: the nodes that it stands for
        self.fallback_reads: Sequence[int] = ()  # what those read and it does not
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

    def own_reads(self) -> list[int]:
        """Every variable whose data or dims it may read, apart from what its sub-block reads."""
        found: list[int] = []
        for variables in self.inputs.values():
            found += variables
        if self.attr_inputs:
            found += chain(*self.attr_inputs.values())
        if self.definition is not None and self.definition.updates:
            for slot in self.definition.updates:
                found += self.outputs[slot]
        found += self.fallback_reads
        return found

    def stand_for(self, originals: list["Node"]) -> None:
        """Make it a fused node."""
        own = set(self.own_reads())
        self.fallback, self.fallback_reads = originals, [var for var in external_reads(originals) if var not in own]

    def own_writes(self) -> list[int]:
        found: list[int] = []
        for variables in self.outputs.values():
            found += variables
        return found

    def reads(self) -> list[int]:
        """Its own reads, and what its sub-block captures."""
        return self.own_reads() if self.control is None else [*self.own_reads(), *self.control.body.captured]

    def writes(self) -> list[int]:
        """Its own writes, and what its sub-block carries."""
        return self.own_writes() if self.control is None else [*self.own_writes(), *self.control.body.carried]

    def has_side_effect(self) -> bool:
        """Whether it, or an op within it, is known to do more than write its outputs: print, assert or draw."""
        if self.control is not None:
            return any(inner.has_side_effect() for inner in self.control.body.nodes)
        return self.definition is not None and not self.definition.pure

    def __repr__(self) -> str:
        return f"<{self.type} {self.inputs} -> {self.outputs}>"


class Body:
    """A block's ops. Its `locals` are cleared each time it has run."""

    __slots__ = ("captured", "carried", "locals", "nodes")

    def __init__(self) -> None:
        self.nodes: list[Node] = []
        self.locals: set[int] = set()
        self.captured: set[int] = set()  # the outer variables that it reads
        self.carried: set[int] = set()  # and those that it writes

    def close(self) -> None:
        """Work out what it touches outside, once its nodes are complete."""
        self.captured = {var for node in self.nodes for var in node.reads()} - self.locals
        self.carried = {var for node in self.nodes for var in node.writes()} - self.locals

    def walk(self) -> Iterator[Node]:
        """Its nodes in order, each followed by those within it."""
        for node in self.nodes:
            yield node
            if node.control is not None:
                yield from node.control.body.walk()


class ControlKind(IntEnum):
    LOOP = 1  # runs its body while `Condition` holds
    BRANCH = 2  # runs it if `Condition` holds
    BRANCH_IF_NONEMPTY = 3  # runs it if no tensor in `Condition` is empty
    REPLAY = 4  # runs it once for each step scope in `Steps`, last first: a gradient
    OPAQUE = 5  # belongs to an op that cannot run here, and may use it in any way


class Control:
    """The sub-block of a control-flow node, and what passes between it and its gradient."""

    __slots__ = (
        "at_start",
        "body",
        "exports",
        "forward",
        "incoming",
        "is_indivisible",
        "kind",
        "recorded",
        "saved",
        "saved_data",
        "shadows",
        "skip_set",
    )

    def __init__(self, kind: ControlKind, body: Body, forward: "Control | None" = None) -> None:
        self.kind = kind
        self.body = body
        self.is_indivisible = kind == ControlKind.OPAQUE  # nobody can tell which of its ops are needed
        # Forward: the variables that its step scopes may have to hold. Liveness narrows them to `saved`.
        self.recorded: set[int] = set()
        self.at_start: set[int] = set()  # recorded as an iteration begins; all others as it ends
        self.saved: dict[int, int] | None = None  # {variable: position}, or None to keep no step scopes
        self.saved_data: set[int] = set()  # of the others, a step scope holds the dims alone
        # Replay: the body's stand-ins for the forward body's variables, as {stand-in: original}.
        self.forward = forward
        self.shadows: dict[int, int] = {}
        self.incoming: list[Incoming] = []
        self.exports: list[Export] = []
        self.skip_set: set[str] = set()  # the names that the body uses and does not declare

    @property
    def repeats(self) -> bool:
        return self.kind not in (ControlKind.BRANCH, ControlKind.BRANCH_IF_NONEMPTY)


class Graph:
    """A whole program, for given feeds and fetches."""

    def __init__(self) -> None:
        self.names: list[str] = []  # by variable; "" for one that the planner made
        self.descs: list[VarDesc | None] = []  # declared shapes are hints, never to be trusted
        self.ops: dict[Node, OpDesc] = {}  # not on the nodes, which a plan keeps: it would keep its own program alive
        self.body = Body()
        self.prologue = Body()  # nodes that read only weights, run again only when one changes
        self.feeds: dict[str, int] = {}
        self.fetches: list[int] = []
        self.inputs: dict[str, int] = {}  # the variables that the program expects to be fed
        self.final: dict[str, int] = {}  # the variable that each name of the main block ends in
        self.scoped: set[int] = set()  # start with the scope's value of that name, if it has one
        self.persistable: set[int] = set()
        self.stored: list[int] = []  # written back to the scope
        self.constants: set[int] = set()  # weights that no op writes, and what the prologue makes of them
        self.observed: set[int] = set()  # fetched, stored or kept for a gradient: never fused away

    def new_variable(self, name: str = "", desc: "VarDesc | None" = None) -> int:
        self.names.append(name)
        self.descs.append(desc)
        return len(self.names) - 1

    def names_of(self, variables: Iterable[int]) -> set[str]:
        return {self.names[var] for var in variables} - {""}

    def op_types(self) -> set[str]:
        return {node.type for node in self.body.walk()}

    def reader_counts(self) -> Counter[int]:
        """For each variable, how many nodes at any depth read or mention it."""
        return Counter(var for node in self.body.walk() for var in {*node.own_reads(), *node.mentions})

    def is_tensor(self, var: int) -> bool:
        desc = self.descs[var]
        return desc is None or desc.type() in (VarType.DENSE_TENSOR, VarType.SELECTED_ROWS)

    def is_dense(self, var: int) -> bool:
        """Whether it is declared as a dense tensor."""
        desc = self.descs[var]
        return desc is not None and desc.type() == VarType.DENSE_TENSOR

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
        if origin in self.ops:
            self.ops[node] = self.ops[origin]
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
        for var in node.reads():
            if var not in written:
                found[var] = None
        written.update(node.writes())
    return list(found)
