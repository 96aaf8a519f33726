"""Builds the graph of a ProgramDesc, which it only reads."""

from collections.abc import Collection, Sequence
from itertools import chain
from typing import TYPE_CHECKING

from paddle_core._forks import late_import
from paddle_core.core.block_tree import check_depth
from paddle_core.core.desc import BlockDesc, OpDesc, ProgramDesc
from paddle_core.core.errors import (
    InvalidArgumentError,
    LimitError,
    NotFoundError,
    PaddleCoreError,
    UnsupportedError,
    WrongTypeError,
    did_you_mean,
)
from paddle_core.core.registry import EMPTY_NAME, REFUSAL_ATTR, OpDef, find_op
from paddle_core.graph.binding import BoundOp, bind_op
from paddle_core.graph.blocks import all_blocks
from paddle_core.graph.namespace import Namespace
from paddle_core.graph.nodes import Graph, Node

if TYPE_CHECKING:
    from paddle_core.graph.control_lowering import ControlLowering

INTERFACE_OPS = ("feed", "fetch")


def graph_of(program: ProgramDesc, block: int = 0) -> Graph:
    """The graph for edits and questions. It has a node for every op, also for one that cannot run.

    To the graph of a sub-block, what the block does not declare comes from the scope.
    """
    lowering = _Lowering(program, block, is_for_run=False)
    graph = lowering.finish()
    fetched = [graph.names[var] for node in graph.body.nodes if node.type == "fetch" for var in node.own_reads()]
    graph.feeds = dict(graph.inputs)
    graph.fetches = [graph.final[name] for name in fetched]
    graph.observed.update(graph.fetches, graph.persistable)
    return graph


def lower(program: ProgramDesc, feeds: Sequence[str], fetches: Sequence[str]) -> Graph:
    """The graph for one kind of run. These feeds and fetches take the place of the feed and fetch ops."""
    if not all(isinstance(name, str) for name in feeds):
        raise WrongTypeError(f"a feed's keys must be the names of variables, not {list(feeds)!r:.200}")
    lowering = _Lowering(program, 0, is_for_run=True, fetches=fetches)
    lowering.graph.feeds = {name: lowering.root.read(name) for name in feeds}
    graph = lowering.finish()
    _check_feed_names(graph)
    graph.fetches = [lowering.fetched(name) for name in fetches]
    graph.observed.update(graph.fetches, graph.persistable)
    return graph


def is_identity(node: Node) -> bool:
    """Paddle ends an iteration by assigning to itself each loop variable that it leaves alone. That is no write."""
    return node.type == "assign" and not node.problem and not node.outputs["Out"]


def outer_names(program: ProgramDesc, block: int) -> tuple[set[str], set[str]]:
    """The variables of enclosing blocks that a block uses, and those that it writes: what its owner must list."""
    graph = graph_of(program, block)
    nodes = list(graph.body.walk())
    outer = {var for var in graph.body.locals if not program.block(block).has_var(graph.names[var])}
    used = outer.intersection(var for node in nodes for var in (*node.own_reads(), *node.mentions))
    return graph.names_of(used), graph.names_of(outer.intersection(var for node in nodes for var in node.own_writes()))


def _check_feed_names(graph: Graph) -> None:
    for name, var in graph.feeds.items():
        if graph.descs[var] is None and not any(var in node.reads() for node in graph.body.nodes):
            expected = f" Its inputs are {', '.join(map(repr, sorted(graph.inputs)))}." if graph.inputs else ""
            hint = did_you_mean(name, graph.inputs or graph.final.keys() - {name})
            raise InvalidArgumentError(f"the program has no input {name!r}.{hint}{expected}")


class _Lowering:
    def __init__(self, program: ProgramDesc, block: int, is_for_run: bool, fetches: Collection[str] = ()) -> None:
        if program.num_blocks() == 0:
            raise InvalidArgumentError("the program has no blocks")
        self.graph = Graph()
        self._program = program
        self._block = program.block(block)
        self._is_for_run = is_for_run
        self._fetches = frozenset(fetches)
        self.root = Namespace(self.graph, self.graph.body, [self._block], None)
        self._inner_fetches = {name for name in fetches if self._block.find_var(name) is None}
        self._inner_found: dict[str, int] = {}
        self._control: ControlLowering | None = None
        self._not_computed: dict[str, str] = {}  # for each such variable, why

    def finish(self) -> Graph:
        graph = self.graph
        try:
            self._lower_block(self._block, self.root)
        finally:
            self._control = None  # a cycle, which would keep the program and its plans until the next collection
        graph.final = self.root.own
        for var in sorted(graph.scoped - graph.persistable):
            desc = graph.descs[var]
            if desc is not None and desc.need_check_feed():
                graph.inputs.setdefault(graph.names[var], var)
        return graph

    def fetched(self, name: str) -> int:
        if name in self._not_computed:
            raise self._refusal(name)
        if name not in self.root.own and name in self._inner_found:
            return self._inner_found[name]
        if name not in self.root.own and name in self._inner_fetches:
            hint = did_you_mean(name, (var.name() for block in all_blocks(self._program) for var in block.all_vars()))
            raise NotFoundError(f"cannot fetch {name!r}: the program computes no variable of that name.{hint}")
        return self.root.read(name)

    def _control_lowering(self) -> "ControlLowering":
        if self._control is None:
            with late_import:
                from paddle_core.graph.control_lowering import ControlLowering  # most models have one block

            self._control = ControlLowering(self._program, self.graph, self._lower_block, self._fetches, self._block.id)
        return self._control

    def _lower_block(self, block: BlockDesc, names: Namespace) -> None:
        check_depth(names.depth)
        for index, op in enumerate(block.all_ops()):
            op_type = op.type()
            node = Node(op_type, find_op(op_type), block.id, index)
            if names is not self.root:
                names.prepare_writes(op.output_arg_names())
            if not self._is_for_run and op_type not in INTERFACE_OPS:
                node.mentions = [names.read(name) for name in _given(op.input_arg_names(True))]
            try:
                self._lower_op(op, node, names)
            except LimitError:
                raise
            except PaddleCoreError as problem:
                self._refuse(op, node, names, problem)
            if not self._is_for_run or not (op_type in INTERFACE_OPS or is_identity(node)):
                names.body.nodes.append(node)
                self.graph.ops[node] = op
        if names is not self.root:
            for name in self._inner_fetches & names.own.keys():
                var = self._inner_found[name] = names.own[name]
                names.body.locals.discard(var)  # so that it outlives the block

    def _lower_op(self, op: OpDesc, node: Node, names: Namespace) -> None:
        definition = node.definition
        if definition is None or definition.internal:
            raise UnsupportedError(op.attr(REFUSAL_ATTR) if op.has_attr(REFUSAL_ATTR) else "")
        if definition.kernel is not None:
            self._fill(op, node, definition, names)
        elif node.type == "feed":
            node.outputs["Out"] = [names.read(name) for name in op.output_arg_names()]
            self.graph.inputs.update((self.graph.names[var], var) for var in node.outputs["Out"])
        elif node.type != "fetch":
            self._control_lowering().lower(op, node, names)
        elif not self._is_for_run:
            node.inputs["X"] = [names.read(name) for name in op.input_arg_names()]

    def _fill(self, op: OpDesc, node: Node, definition: OpDef, names: Namespace) -> None:
        bound = bind_op(definition, op)
        read = names.read
        node.attrs = bound.attrs
        for slot, given in bound.inputs.items():
            node.inputs[slot] = list(map(read, given))
        if bound.attr_inputs:
            node.attr_inputs = {attr: [read(name) for name in given] for attr, given in bound.attr_inputs.items()}
        if self._not_computed or (bound.skipped and self._is_for_run):
            self._follow_skipped(node, definition, bound, names)
        if node.type == "assign" and bound.inputs["X"] == bound.outputs["Out"] and bound.inputs["X"][0] in names.outer:
            node.mentions, node.inputs, node.outputs = node.inputs["X"], {"X": []}, {"Out": []}  # see is_identity
            return
        for slot, given in bound.outputs.items():
            write = read if slot in definition.updates else names.write
            node.outputs[slot] = [names.temporary() if name == EMPTY_NAME else write(name) for name in given]

    def _follow_skipped(self, node: Node, definition: OpDef, bound: BoundOp, names: Namespace) -> None:
        """Refuses the readers of an output that its op does not compute, who would get an older value or none."""
        for name in chain(*bound.inputs.values(), *bound.attr_inputs.values()):
            if name in self._not_computed:
                node.problem = self._refusal(name)
        for slot, given in bound.skipped.items() if definition.builtin else ():
            for name in _given(given):
                if slot not in bound.outputs:
                    self._not_computed[name] = f"op {definition.type!r} does not support the output {slot!r}"
                elif not names.is_bound(name) and not ((desc := names.find_desc(name)) is None or desc.persistable()):
                    self._not_computed[name] = f"op {definition.type!r} gives no output {slot!r} with its attributes"
        for name in chain(*bound.outputs.values()):
            self._not_computed.pop(name, None)

    def _refusal(self, name: str) -> UnsupportedError:
        return UnsupportedError(f"{name!r} is needed, but {self._not_computed[name]}")

    def _refuse(self, op: OpDesc, node: Node, names: Namespace, problem: PaddleCoreError) -> None:
        """The node cannot run, but has its place in the graph, so that it can be pruned, copied and drawn."""
        node.definition, node.problem = None, problem.with_traceback(None)
        outputs = _given(op.output_arg_names())
        node.inputs = {"X": [names.read(name) for name in _given(op.input_arg_names(True))]}
        node.mentions = [names.read(name) for name in outputs if names.is_bound(name)]  # it may update them
        self._control_lowering().lower_opaque(op, node, names)
        carried = self.graph.names_of(node.control.body.carried) if node.control else ()
        node.outputs = {"Out": [names.write(name) for name in outputs if name not in carried]}


def _given(names: list[str]) -> list[str]:
    return [name for name in names if name != EMPTY_NAME]
