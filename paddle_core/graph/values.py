"""A value for each write, and for each read the value that it sees: the graph in SSA form."""

from collections.abc import Iterable, Iterator

from paddle_core.graph.nodes import Body, Control, Graph, Node


class Value:
    """What one variable holds from one write to the next.

    Without a `writer` it is what the variable starts as: a feed, a weight, or nothing. A control-flow node is the
    writer of each variable that its block carries. That value is one of its `sources`: the value from before the
    node, or the one that the block ends with. In a loop it is also what each iteration starts from.
    """

    __slots__ = ("replaced", "sources", "variable", "writer")

    def __init__(self, variable: int, writer: Node | None, replaced: "Value | None" = None) -> None:
        self.variable = variable
        self.writer = writer
        self.replaced = replaced  # what the variable held before, if anything used that
        self.sources: tuple[Value, ...] = ()

    def origins(self) -> Iterator["Value"]:
        """The plain writes and first values that this one may turn out to be."""
        seen, waiting = {self}, [self]
        while waiting:
            value = waiting.pop()
            if not value.sources:
                yield value
            waiting += [source for source in value.sources if source not in seen]
            seen.update(value.sources)


class Values:
    """The values of a graph as it is now."""

    def __init__(self, graph: Graph) -> None:
        self.graph = graph
        self.read: dict[Node, list[Value]] = {}  # in the order of `own_reads`
        self.written: dict[Node, list[Value]] = {}  # in the order of `writes`
        self.implied: dict[Node, list[Value]] = {}  # what else must stay while the node does, so that it is whole
        self.owner: dict[Node, Node] = {}  # of the nodes in sub-blocks
        self._current: dict[int, Value] = {}
        self._recorded: dict[Control, dict[int, Value]] = {}
        self._walk(graph.prologue)
        self._walk(graph.body)

    def last(self, var: int) -> Value:
        """What the variable holds when the run ends. During the walk, what it holds by then."""
        value = self._current.get(var)
        if value is None:
            value = self._current[var] = Value(var, None)
        return value

    def _walk(self, body: Body) -> None:
        last, current = self.last, self._current
        for node in body.nodes:
            if node.mentions:
                self.implied[node] = [last(var) for var in node.mentions]
            if node.control is None:
                self.read[node] = [last(var) for var in node.own_reads()]
                merged = []
            else:
                merged = self._walk_control(node, node.control)
            written = [Value(var, node, current.get(var)) for var in node.own_writes()]
            for value in written:
                current[value.variable] = value
            self.written[node] = written + merged

    def _walk_control(self, node: Node, control: Control) -> list[Value]:
        before = {var: self.last(var) for var in control.body.carried}
        merged = [Value(var, node, value) for var, value in before.items()]
        if control.repeats:
            self._set(merged)
        self.read[node] = [self.last(var) for var in node.own_reads()]
        self._set(self._entering(node, control))
        recorded = {var: self.last(var) for var in control.at_start}

        self._walk(control.body)
        self.owner.update(dict.fromkeys(control.body.nodes, node))

        self._recorded[control] = {var: self.last(var) for var in control.recorded} | recorded
        for value in merged:
            value.sources = (before[value.variable], self.last(value.variable))
        self._set(merged)
        exported = [var for each in control.exports for var in (each.inner, each.inner_like) if var is not None]
        self.implied[node] = [*self.implied.get(node, ()), *merged, *map(self.last, exported)]
        return merged

    def _entering(self, node: Node, control: Control) -> Iterator[Value]:
        """What a gradient op puts into its block."""
        recorded = self._recorded.get(control.forward, {}) if control.forward else {}
        for shadow, original in control.shadows.items():
            value = Value(shadow, node)
            value.sources = (recorded[original],) if original in recorded else ()
            yield value
        for gradient in control.incoming:
            yield Value(gradient.inner, node)

    def _set(self, values: Iterable[Value]) -> None:
        self._current.update((value.variable, value) for value in values)
