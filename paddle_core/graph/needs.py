"""Which nodes some results need."""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence

from paddle_core.graph.nodes import Node
from paddle_core.graph.op_role import OpRole, has_role, is_for_training
from paddle_core.graph.values import Value, Values


class Needs:
    """Grows to hold all that the values and nodes given to it depend on.

    A loop or a branch stays whole on the outside: it goes on writing all that it carries, and keeps its side
    effects. Only the ops whose results nothing in it reads leave it.

    is_given: says of a value that it comes from elsewhere, so that its writer is not needed for it.
    partners: for some nodes, others that must stay while they do.
    optimizers: whether an optimiser's update is needed by those who read the weight afterwards.
    whole_blocks: if false, a loop or a branch stops carrying the temporaries that nothing needs.
    """

    def __init__(
        self,
        values: Values,
        *,
        is_given: Callable[[Value], bool] | None = None,
        partners: Mapping[Node, Sequence[Node]] | None = None,
        optimizers: bool = False,
        whole_blocks: bool = True,
    ) -> None:
        self._values = values
        self._graph = values.graph
        self._is_given = is_given
        self._partners = partners or {}
        self._optimizers = optimizers
        self._whole_blocks = whole_blocks
        self._waiting: list[Value] = []
        self._unvisited: list[Node] = []
        self._state: list[int] = []  # the persistables among the values
        self.values: set[Value] = set()
        self.nodes: set[Node] = set()

    def add(self, values: Iterable[Value] = (), nodes: Iterable[Node] = ()) -> None:
        waiting, needed = self._waiting, self.values
        waiting += values
        self._unvisited += nodes
        while waiting or self._unvisited:
            if self._unvisited:
                self._keep(self._unvisited.pop())
                continue
            value = waiting.pop()
            if value in needed:
                continue
            needed.add(value)
            if self._is_given is not None and self._is_given(value):
                continue
            if value.variable in self._graph.persistable:
                self._state.append(value.variable)
            if value.writer is None:
                continue
            if self._is_optimizers_update(value, value.writer):
                waiting += [value.replaced] if value.replaced else []
            else:
                waiting += value.sources
                self._keep(value.writer)

    def add_next_runs(self) -> None:
        """Also keep the updates of the state that is read, which the results of later runs depend on."""
        graph, followed = self._graph, set[int]()
        while self._state:
            var = self._state.pop()
            value: Value | None = None if var in followed else self._values.last(var)
            followed.add(var)
            while value and value.writer and value.writer in graph.ops and is_for_training(graph.ops[value.writer]):
                value = value.replaced
            self.add([value] if value else [])

    def _is_optimizers_update(self, value: Value, writer: Node) -> bool:
        if self._optimizers or value.variable not in self._graph.persistable or writer in self._values.owner:
            return False
        return writer in self._graph.ops and has_role(self._graph.ops[writer], OpRole.Optimize)

    def _may_drop(self, node: Node, implied: Value) -> bool:
        """Step scopes may hold any variable, so a block that has them, or replays them, stays whole."""
        control = node.control
        if self._whole_blocks or control is None or control.recorded or control.forward:
            return False
        return implied.writer is node and implied.variable not in self._graph.persistable

    def _keep(self, node: Node) -> None:
        if node in self.nodes:
            return
        self.nodes.add(node)
        values = self._values
        self._waiting += values.read[node]
        self._waiting += [value for value in values.implied.get(node, ()) if not self._may_drop(node, value)]
        if node in values.owner:
            self._unvisited.append(values.owner[node])
        self._unvisited += self._partners.get(node, ())
        if node.control is not None:
            for inner in node.control.body.nodes:
                if node.control.is_indivisible or inner.has_side_effect() or not inner.writes():
                    self._unvisited.append(inner)


def dependents(values: Values, removed: Collection[Node]) -> set[Node]:
    """The other nodes of the main block that read, at first hand or not, what only `removed` compute."""
    graph, found = values.graph, set[Node]()

    def is_lost(value: Value) -> bool:
        """What a branch writes starts as nothing, unless it is an input or a weight."""
        is_given = value.variable in graph.persistable or value.variable in graph.feeds.values()
        writers = [origin.writer for origin in value.origins() if origin.writer is not None]
        return bool(writers) and not is_given and all(writer in removed or writer in found for writer in writers)

    for node in graph.body.nodes:
        within = [node, *(node.control.body.walk() if node.control else ())]
        reads = (value for each in within if each not in removed for value in values.read[each])
        if node not in removed and any(map(is_lost, reads)):
            found.update(within)
    return found
