"""What a rewrite may ask about one block, and the ways in which it may change it."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence

from paddle_core.core.errors import PaddleCoreError
from paddle_core.graph.nodes import Body, Graph, Node


class Dataflow:
    """Producers and readers within one body, kept current as nodes are fused."""

    def __init__(self, graph: Graph, body: Body) -> None:
        self.graph = graph
        self._body = body
        self._order: list[Node | None] = list(body.nodes)
        self._position = {node: position for position, node in enumerate(body.nodes)}
        self._readers: defaultdict[int, dict[Node, None]] = defaultdict(dict)  # an ordered set
        self._read_first: set[int] = set()  # read before this body writes them
        self._writes: defaultdict[int, list[int]] = defaultdict(list)  # positions, ascending
        self._reads_of = {node: set(node.reads()) for node in body.nodes}
        self._writes_of = {node: node.writes() for node in body.nodes}
        for position, node in enumerate(body.nodes):
            for var in self._reads_of[node]:
                self._readers[var][node] = None
                if var not in self._writes:
                    self._read_first.add(var)
            for var in self._writes_of[node]:
                self._writes[var].append(position)

    def nodes(self, *types: str) -> Iterator[Node]:
        """The nodes of these types, or all, in order. Fusing meanwhile is fine: a fused node takes
        the place of the last node that it replaced, and is visited if that place is still ahead."""
        for node in self._order:
            if node is not None and (not types or node.type in types):
                yield node

    def producer(self, var: int | None) -> Node | None:
        """The node that writes `var`, if this body has just one."""
        positions = self._writes.get(var, ()) if var is not None else ()
        return self._order[positions[0]] if len(positions) == 1 else None

    def readers(self, var: int) -> Collection[Node]:
        return self._readers.get(var, ())

    def is_temporary(self, var: int) -> bool:
        """Whether `var` is written once, and seen by none but later nodes of this body."""
        positions = self._writes.get(var, ())
        if len(positions) != 1 or var in self.graph.observed:
            return False
        if self._body is not self.graph.body and var not in self._body.locals:
            return False
        return var not in self._read_first

    def sole_reader(self, var: int) -> Node | None:
        """The one node that sees a temporary, which may therefore be fused away."""
        readers = self.readers(var)
        return next(iter(readers)) if len(readers) == 1 and self.is_temporary(var) else None

    def is_weight(self, var: int | None) -> bool:
        """Whether `var` is the same in every run until the user changes a weight."""
        return var in self.graph.constants

    def declared_shape(self, var: int | None) -> tuple[int, ...] | None:
        """A hint for choosing a rewrite. The fused op must still check the real shape."""
        desc = self.graph.descs[var] if var is not None else None
        try:
            return tuple(desc.shape()) if desc is not None else None
        except PaddleCoreError:
            return None

    def can_fuse(self, nodes: Sequence[Node], results: Sequence[int]) -> bool:
        """Whether one node that writes only `results` may run in place of the last of `nodes`."""
        position_of = self._position
        group = set(nodes)
        last = max(map(position_of.__getitem__, nodes))
        for node in nodes:
            definition = node.definition
            if node.control is not None or definition is None or definition.updates or not definition.builtin:
                return False
            position = position_of[node]
            for var in self._reads_of[node]:
                if var in self._writes and self._overwritten(var, position, last):
                    return False
            for var in self._writes_of[node]:
                if position == last and var in results:
                    continue
                if not self.is_temporary(var):
                    return False
                for reader in self._readers.get(var, ()):
                    if reader not in group and (var not in results or position_of[reader] < last):
                        return False
        return True

    def fuse(self, nodes: Sequence[Node], fused: Node) -> bool:
        """Replace `nodes` with `fused` (from `graph.new_node`), if that is safe.

        They remain as its fallback, and run whenever its shape rule fails. So that rule is the
        place to check every rank, dtype and shape that the rewrite assumed.
        """
        results = fused.writes()
        if not self.can_fuse(nodes, results):
            return False
        made = {var for node in nodes for var in self._writes_of[node] if self.is_temporary(var)}
        if not made.isdisjoint(fused.own_reads()):
            return False
        ordered = sorted(set(nodes), key=self._position.__getitem__)
        last = self._position[ordered[-1]]
        for node in ordered:
            position = self._position.pop(node)
            self._order[position] = None
            for var in self._reads_of.pop(node):
                del self._readers[var][node]
            for var in self._writes_of.pop(node):
                self._writes[var].remove(position)
        fused.stand_for([original for node in ordered for original in node.fallback or (node,)])
        self._order[last] = fused
        self._position[fused] = last
        self._reads_of[fused], self._writes_of[fused] = set(fused.reads()), results
        for var in self._reads_of[fused]:
            self._readers[var][fused] = None
        for var in results:
            self._writes[var].insert(bisect_left(self._writes[var], last), last)
        return True

    def reroute(self, node: Node, slot: str, variables: list[int]) -> None:
        """Give an input slot other variables, from which the node computes the same. They are already written."""
        for var in self._reads_of[node]:
            del self._readers[var][node]
        node.inputs = {**node.inputs, slot: variables}
        self._reads_of[node] = set(node.reads())
        for var in self._reads_of[node]:
            self._readers[var][node] = None

    def finish(self) -> None:
        self._body.nodes = list(self.nodes())

    def _overwritten(self, var: int, begin: int, end: int) -> bool:
        positions = self._writes.get(var, ())
        first = bisect_left(positions, begin)
        return first < len(positions) and positions[first] < end
