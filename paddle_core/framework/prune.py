"""Deciding which ops of a program stay in a pruned copy, or in one for testing."""

from collections import Counter
from collections.abc import Collection

from paddle_core.core.desc import OpDesc, ProgramDesc
from paddle_core.core.errors import InvalidArgumentError, did_you_mean
from paddle_core.framework.inference_mode import is_left_out_of_tests
from paddle_core.framework.selection import Selection
from paddle_core.graph.array_gradients import gradient_partners
from paddle_core.graph.blocks import all_blocks, sub_blocks
from paddle_core.graph.history import History
from paddle_core.graph.lowering import INTERFACE_OPS, graph_of
from paddle_core.graph.needs import Needs, dependents
from paddle_core.graph.nodes import Graph, Node
from paddle_core.graph.values import Value, Values


def select_needed(
    program: ProgramDesc, feeds: Collection[str], names: Collection[str], target_ops: Collection[OpDesc]
) -> Selection:
    """What computes the variables `names` and runs `target_ops`, in this run and in later ones, given `feeds`."""
    graph = _checked_graph(program)
    values = Values(graph)
    targets = [_target(program, values, name, feeds) for name in names if name in graph.final or name not in feeds]
    nodes = [node for node in graph.body.nodes if graph.ops[node] in target_ops] if target_ops else []
    fetched = graph.names_of(var for node in nodes if node.type == "fetch" for var in node.own_reads())
    targets += [values.last(graph.final[name]) for name in fetched]

    fed = _FedValues(values, feeds)
    fed.computed.update([target for target in targets if fed.is_given(target) and fed.can_compute(target)])
    needs = Needs(values, is_given=fed.is_given if feeds else None, partners=gradient_partners(graph))
    needs.add(targets, nodes)
    needs.add_next_runs()
    fed.check_unambiguous(needs)
    return _selection(graph, needs.nodes)


def select_forward(program: ProgramDesc) -> Selection:
    """The ops that are not for training, and need nothing that training computes."""
    graph = _checked_graph(program)
    removed = {node for node, op in graph.ops.items() if is_left_out_of_tests(op)}
    removed.update(node for node in dependents(Values(graph), removed) if node.type not in INTERFACE_OPS)
    return dict(sorted(_selection(graph, graph.ops.keys() - removed).items()))


def _checked_graph(program: ProgramDesc) -> Graph:
    program._check_blocks()
    owners = Counter(index for block in all_blocks(program) for index in block._sub_blocks())
    if shared := [index for index, count in owners.items() if count > 1]:
        raise InvalidArgumentError(f"block {shared[0]} belongs to more than one op")
    return graph_of(program)


def _target(program: ProgramDesc, values: Values, name: str, feeds: Collection[str]) -> Value:
    if name in values.graph.final:
        value = values.last(values.graph.final[name])
        if value.writer is not None or name in feeds:
            return value
    if program.block(0).has_var(name):
        raise InvalidArgumentError(f"no op of block 0 computes target {name!r}, and it is not fed")
    known = (var.name() for var in program.block(0).all_vars())
    raise InvalidArgumentError(f"target {name!r} is not a variable of block 0.{did_you_mean(name, known)}")


class _FedValues:
    """Which values the feeds stand for.

    An input, a weight and a loop's state are fed their first value, and the ops that go on to change it stay.
    """

    def __init__(self, values: Values, feeds: Collection[str]) -> None:
        self._values = values
        self._names = values.graph.names
        self._feeds = feeds
        history = History(values.graph, values.graph.body) if feeds else None
        self._intermediates = {name for name in feeds if history and history.is_computed(name)}
        self.computed: set[Value] = set()  # fed, but also targets that the other feeds are enough for

    def is_given(self, value: Value) -> bool:
        name, writer = self._names[value.variable], value.writer
        if name not in self._feeds or value in self.computed:
            return False
        if writer is None or writer.type == "feed":
            return True
        is_state = writer.control is not None and value.variable in writer.control.body.captured
        return name in self._intermediates and writer not in self._values.owner and not is_state

    def can_compute(self, target: Value) -> bool:
        if target.writer is None or target.writer.type == "feed":
            return False
        graph = self._values.graph
        needs = Needs(self._values, is_given=lambda value: value is not target and self.is_given(value))
        needs.add([target])
        read = (value for node in needs.nodes for value in self._values.read[node])
        starts = (value for value in read if value.writer is None or value.writer.type == "feed")
        return all(self.is_given(value) or value.variable in graph.persistable for value in starts)

    def check_unambiguous(self, needs: Needs) -> None:
        if self._intermediates:
            given = Counter(self._names[v.variable] for v in needs.values if v.writer and self.is_given(v))
            if repeated := sorted(name for name, count in given.items() if count > 1):
                raise InvalidArgumentError(
                    f"{repeated[0]!r} cannot be fed: it is overwritten, and the targets need several of its values"
                )


def _selection(graph: Graph, nodes: Collection[Node]) -> Selection:
    """Depth first from block 0."""
    selection: Selection = {0: []}
    for node in graph.body.walk():
        if node in nodes and node.block in selection:
            selection[node.block].append(graph.ops[node])
            if node.control is not None:
                selection.update((index, []) for index in sub_blocks(graph.ops[node]))
    return selection
