"""Builds the planner's graph from a ProgramDesc, which it only reads."""

from collections.abc import Sequence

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
from paddle_core.core.limits import limits
from paddle_core.core.registry import EMPTY_NAME, OpDef, find_op
from paddle_core.graph.binding import bind_op
from paddle_core.graph.control_lowering import ControlLowering
from paddle_core.graph.cuts import last_writers
from paddle_core.graph.namespace import Namespace
from paddle_core.graph.nodes import Graph, Node
from paddle_core.graph.pairing import ops_of


def lower(program: ProgramDesc, feeds: Sequence[str], fetches: Sequence[str], feeds_cut: bool) -> Graph:
    """With `feeds_cut`, a fed intermediate has the fed value instead of the one that ops compute."""
    return _Lowering(program, feeds, fetches, feeds_cut).graph


class _Lowering:
    def __init__(self, program: ProgramDesc, feeds: Sequence[str], fetches: Sequence[str], feeds_cut: bool) -> None:
        if program.num_blocks() == 0:
            raise InvalidArgumentError("the program has no blocks")
        graph = self.graph = Graph()
        block = program.block(0)
        self._program = program
        self._root = Namespace(graph, graph.body, [block], None)
        self._entered: set[int] = set()
        self._inner_fetches = {name for name in fetches if block.find_var(name) is None}
        self._inner_found: dict[str, int] = {}
        self._control = ControlLowering(program, graph, self._lower_block, frozenset(fetches))

        if not all(isinstance(name, str) for name in feeds):
            raise WrongTypeError(f"a feed's keys must be the names of variables, not {list(feeds)!r:.200}")
        self._cuts = last_writers(program, feeds) if feeds_cut else {}
        graph.feeds = {
            name: self._root.temporary(name, block.find_var(name)) if name in self._cuts else self._root.read(name)
            for name in feeds
        }
        try:
            self._lower_block(block, self._root)
        finally:
            del self._control  # a cycle, which would keep the program and its plans until the next collection
        self._check_feed_names()
        graph.fetches = [self._fetched(name) for name in fetches]
        graph.observed.update(graph.fetches, graph.persistable)

    def _lower_block(self, block: BlockDesc, names: Namespace) -> None:
        if names.depth > limits.block_depth:
            raise LimitError(f"blocks are nested more than {limits.block_depth} deep (limits.block_depth)")
        if block.id in self._entered:
            raise InvalidArgumentError(f"block {block.id} belongs to more than one op")
        self._entered.add(block.id)
        for index, op in enumerate(ops_of(block)):
            op_type = op.type()
            node = Node(op_type, find_op(op_type), block.id, index)
            try:
                self._lower_op(op, node, names)
            except PaddleCoreError as problem:
                names.body.nodes.append(self._refused(op, node, names, problem))
            if self._cuts and names is self._root:
                names.own.update((name, self.graph.feeds[name]) for name, last in self._cuts.items() if last == index)
        if names is not self._root:
            for name in self._inner_fetches & names.own.keys():
                var = self._inner_found[name] = names.own[name]
                names.body.locals.discard(var)  # so that it outlives the block

    def _lower_op(self, op: OpDesc, node: Node, names: Namespace) -> None:
        definition = node.definition
        if definition is None or definition.internal:
            node.definition = None
            raise UnsupportedError("")
        if definition.kernel is not None:
            self._fill(op, node, definition, names)
            names.body.nodes.append(node)
        elif node.type == "feed":
            for name in op.output_arg_names():
                self.graph.inputs[name] = names.read(name)
        elif node.type != "fetch":
            self._control.lower(op, node, names)

    def _fill(self, op: OpDesc, node: Node, definition: OpDef, names: Namespace) -> None:
        bound = bind_op(definition, op)
        read = names.read
        node.attrs = bound.attrs
        node.inputs = {slot: [read(name) for name in given] for slot, given in bound.inputs.items()}
        if bound.attr_inputs:
            node.attr_inputs = {attr: [read(name) for name in given] for attr, given in bound.attr_inputs.items()}
        for slot, given in bound.outputs.items():
            write = read if slot in definition.updates else names.write
            node.outputs[slot] = [names.temporary() if name == EMPTY_NAME else write(name) for name in given]

    def _refused(self, op: OpDesc, node: Node, names: Namespace, problem: PaddleCoreError) -> Node:
        """A node that cannot run, but has its place in the graph so that pruning may drop it."""
        refused = Node(node.type, None, node.block, node.index)
        refused.problem = problem.with_traceback(None)
        refused.inputs["X"] = [names.read(name) for name in op.input_arg_names() if name != EMPTY_NAME]
        refused.outputs["Out"] = [names.read(name) for name in op.output_arg_names() if name != EMPTY_NAME]
        return refused

    def _check_feed_names(self) -> None:
        graph = self.graph
        for var in graph.scoped - graph.persistable:
            desc = graph.descs[var]
            if desc is not None and desc.need_check_feed():
                graph.inputs.setdefault(graph.names[var], var)
        for name, var in graph.feeds.items():
            if graph.descs[var] is None and not any(var in node.reads() for node in graph.body.nodes):
                expected = f" Its inputs are {', '.join(map(repr, sorted(graph.inputs)))}." if graph.inputs else ""
                hint = did_you_mean(name, graph.inputs or self._root.own.keys() - {name})
                raise InvalidArgumentError(f"the program has no input {name!r}.{hint}{expected}")

    def _fetched(self, name: str) -> int:
        if name not in self._root.own and name in self._inner_found:
            return self._inner_found[name]
        if name not in self._root.own and name in self._inner_fetches:
            blocks = [self._program.block(index) for index in range(self._program.num_blocks())]
            hint = did_you_mean(name, (var.name() for block in blocks for var in block.all_vars()))
            raise NotFoundError(f"cannot fetch {name!r}: the program computes no variable of that name.{hint}")
        return self._root.read(name)
