"""What a picture of a program shows: boxes of ops, arrows for tensors, and sub-blocks as nested groups.

Weights and constants are listed beside the op that reads them, and a straight run of ops shares
one box. Drawn op by op and tensor by tensor, a real model is too large to read.
"""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field

from paddle_core.cli.terminal import shape_text
from paddle_core.cli.variables import Declared, declared
from paddle_core.core import ProgramDesc
from paddle_core.graph.blocks import sub_blocks
from paddle_core.graph.history import History
from paddle_core.graph.lowering import graph_of
from paddle_core.graph.nodes import Body, Control, Node
from paddle_core.graph.values import Value, Values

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


class Diagram:
    def __init__(self, program: ProgramDesc, block_index: int, join_runs: bool) -> None:
        self.root = Group("")
        self.arrows: dict[tuple[Box, Box], str] = {}  # with the shape that passes
        self.back_arrows: dict[tuple[Box, Box], None] = {}  # to a loop's next iteration
        self._program = program
        self._join_runs = join_runs
        graph = self._graph = graph_of(program, block_index)
        self._values = Values(graph)
        self._readers = Counter(origin for node in graph.ops for origin in set(self._origins(node)))
        self._history = History(graph, graph.body)
        self._carried = {var for node in graph.ops if node.control for var in node.control.body.carried}
        self._order = {node: position for position, node in enumerate(graph.body.walk())}
        self._boxes: dict[Node, Box] = {}
        self._results: dict[Box, Value | None] = {}
        self._inputs: dict[Value, Box] = {}  # fed without a feed op, or from a block that is not drawn
        self._draw_body(graph.body, self.root)
        for node in self._boxes:
            self._connect(node)

    def _origins(self, node: Node) -> Iterator[Value]:
        """There are several for one read where a branch may or may not have run."""
        return (origin for value in self._values.read[node] for origin in value.origins())

    def _draw_body(self, body: Body, group: Group) -> None:
        for node in body.nodes:
            if node.control is not None:
                self._draw_control(node, node.control, group)
            elif node.type == "feed":
                for value in self._values.written[node]:
                    self._boxes[node] = self._end("input", node, value, group)
            elif node.type == "fetch":
                for value in self._values.read[node]:
                    self._boxes[node] = self._end("output", node, value, group)
            elif not self._is_constant(node):
                self._draw_op(node, group)

    def _draw_control(self, node: Node, control: Control, group: Group) -> None:
        blocks = ", ".join(map(str, sub_blocks(self._graph.ops[node])))
        self._boxes[node] = Box("control", [node.type])
        group.groups.append(Group(f"{node.type}: block {blocks}", [self._boxes[node]]))
        self._draw_body(control.body, group.groups[-1])

    def _declared(self, node: Node, value: Value) -> Declared:
        return declared(self._program.block(node.block), self._graph.names[value.variable])

    def _end(self, kind: str, node: Node, value: Value, group: Group) -> Box:
        variable = self._declared(node, value)
        name = self._graph.names[value.variable]
        group.boxes.append(Box(kind, [name, f"{variable.dtype} {shape_text(variable.shape)}"]))
        return group.boxes[-1]

    def _is_constant(self, node: Node | None) -> bool:
        if node is None or not self._join_runs or node.type not in _CONSTANTS or node.reads():
            return False
        return not self._carried.intersection(node.writes())

    def _is_fixed(self, value: Value) -> bool:
        return value.variable in self._graph.persistable or self._is_constant(value.writer)

    def _draw_op(self, node: Node, group: Group) -> None:
        origins = list(dict.fromkeys(self._origins(node)))
        weights = [origin for origin in origins if origin.variable in self._graph.persistable]
        largest = max((self._declared(node, weight).shape or [] for weight in weights), key=len, default=[])
        line = f"{node.type}  {'x'.join(map(str, largest))}" if len(largest) > 1 else node.type
        if node.type == "assign":  # it says nothing without its target, which is how a loop carries a value
            line = f"assign to {', '.join(self._graph.ops[node].output_arg_names())}"

        box = self._run_to_join([origin for origin in origins if not self._is_fixed(origin)], group)
        if box is None:
            box = Box("ops", [])
            group.boxes.append(box)
        box.lines.append(line)
        box.op_types.append(node.type)
        results = [value for value in self._values.written[node] if self._readers[value] and not self._is_fixed(value)]
        self._results[box] = results[0] if len(results) == 1 else None
        box.result = self._graph.names[results[0].variable] if len(results) == 1 else ""
        self._boxes[node] = box

    def _run_to_join(self, tensors: list[Value], group: Group) -> Box | None:
        if not self._join_runs or len(tensors) != 1 or self._readers[tensors[0]] != 1:
            return None
        recent = group.boxes[-_LONGEST_RUN:]  # also keeps a run within its own block
        ends_in_it = (box for box in recent if self._results.get(box) is tensors[0])
        return next((box for box in ends_in_it if len(box.lines) < _LONGEST_RUN), None)

    def _connect(self, node: Node) -> None:
        reader = self._boxes[node]
        for origin in self._origins(node):
            if self._is_fixed(origin):
                continue
            if origin.writer is not None and origin.writer in self._boxes:
                writer = self._boxes[origin.writer]
                if self._order[origin.writer] >= self._order[node]:
                    self.back_arrows[writer, reader] = None
                    continue
            elif self._is_input(origin):
                if origin not in self._inputs:
                    self._inputs[origin] = self._end("input", node, origin, self.root)
                writer = self._inputs[origin]
            else:
                continue
            if writer is not reader:
                self.arrows.setdefault((writer, reader), shape_text(self._declared(node, origin).shape))

    def _is_input(self, first: Value) -> bool:
        """What a branch or an array starts as is nothing, and no input."""
        graph, var = self._graph, first.variable
        is_outside = first.writer is None and var in graph.scoped and graph.is_tensor(var)
        return is_outside and not self._history.is_computed(graph.names[var])
