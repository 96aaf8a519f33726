"""The writes of each name in one block, for code that edits a program by name and position."""

from bisect import bisect_left

from paddle_core.graph.nodes import Body, Graph, Node

ENTRY = -1  # in place of a position: the value was there before the block began


class History:
    """Positions count the block's nodes. Position k is just before node k."""

    def __init__(self, graph: Graph, body: Body) -> None:
        self._graph = graph
        self._nodes = body.nodes
        self._writes: dict[str, list[int]] = {}
        self._origins: dict[str, int] = {}
        for position, node in enumerate(body.nodes):
            for name in graph.names_of(node.reads()):
                self._origins.setdefault(name, ENTRY)
            for var in node.writes() if node.type != "feed" else ():
                name = graph.names[var]
                positions = self._writes.setdefault(name, [])
                if position not in positions[-1:]:
                    positions.append(position)
                self._origins.setdefault(name, ENTRY if self._is_given(var) else position)

    def _is_given(self, var: int) -> bool:
        graph = self._graph
        return var in graph.persistable or graph.names[var] in graph.inputs

    def writers(self, name: str) -> list[Node]:
        return [self._nodes[position] for position in self._writes.get(name, ())]

    def origin(self, name: str) -> int:
        """The position of the node that gives the name its first value, or ENTRY."""
        return self._origins.get(name, ENTRY)

    def last_write(self, name: str) -> int:
        """The position of the node that gives the name its last value, or ENTRY."""
        return self._writes.get(name, (ENTRY,))[-1]

    def version(self, name: str, position: int) -> int:
        """How often the name has been written by then."""
        return bisect_left(self._writes.get(name, ()), position)

    def is_computed(self, name: str) -> bool:
        """Whether the block gives the name its first value, so that it is no input, weight or outer variable."""
        return self.origin(name) != ENTRY
