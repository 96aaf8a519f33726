"""Finds the forward op of each gradient op, where it matters which value of a variable that op saw.

Paddle's backward pass names a forward op's variables and trusts that they still hold what the op saw. A loop's
counter does not, so Paddle steps it back, which works only if every change to it is an `increment` that the pass
happens to visit. Here a gradient op reads the very values that its forward op read and wrote.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from paddle_core.core.registry import GRAD_SUFFIX
from paddle_core.graph.nodes import Body, Control, Graph, Node
from paddle_core.graph.op_role import OpRole, has_role
from paddle_core.graph.pairing import forward_name
from paddle_core.graph.values import Value, Values

ARRAY_GRADIENTS = {"read_from_array": "write_to_array", "write_to_array": "read_from_array"}  # each is the other's
_PADDLES_TERM = GRAD_SUFFIX + "@RENAME@"


class Pair(NamedTuple):
    gradient: Node
    forward: Node
    replay: Control | None  # the gradient block; None if both are in the main block


class StaleRead(NamedTuple):
    """An input of a gradient op that no longer holds what the forward op saw."""

    slot: str  # or attribute
    position: int
    variable: int  # as the forward op has it
    is_output: bool  # of the forward op


def stale_reads(values: Values, pair: Pair) -> list[StaleRead]:
    graph, (gradient, forward, replay) = values.graph, pair
    now = {value.variable: value for value in values.read[gradient]}
    read = {graph.names[value.variable]: value for value in values.read[forward]}
    written = {graph.names[value.variable]: value for value in values.written[forward]}
    stale = []
    for slot, variables in (*gradient.inputs.items(), *gradient.attr_inputs.items()):
        is_output = slot in forward.outputs
        for position, var in enumerate(variables):
            then = (written if is_output else read).get(graph.names[var])
            if then is not None and _has_changed(graph, then, now[var], replay):
                stale.append(StaleRead(slot, position, then.variable, is_output))
    return stale


def _has_changed(graph: Graph, then: Value, now: Value, replay: Control | None) -> bool:
    if then.variable in graph.persistable or not graph.is_tensor(then.variable):
        return False
    is_shadow = replay is not None and now.variable in replay.shadows and now.replaced is None
    return now.sources != (then,) if is_shadow else now is not then


def spent_terms(graph: Graph) -> dict[Node, set[int]]:
    """The terms that a `sum` adds although they are the gradient of a later value of its variable.

    Paddle hands such a term to the op that overwrote the variable, and then adds it to the earlier value's too.
    """
    spent: dict[Node, set[int]] = {}
    for body in graph.bodies():
        handed_on: set[int] = set()
        for node in body.nodes:
            terms = {var for var in node.own_reads() if _PADDLES_TERM in graph.names[var] and graph.is_dense(var)}
            if node.type == "sum" and not node.problem and not handed_on.isdisjoint(terms):
                total = forward_name(graph.names[node.output("Out")])
                spent[node] = {var for var in terms & handed_on if forward_name(graph.names[var]) == total}
            elif node.type != "sum" and node.control is None:
                handed_on |= terms
            handed_on.difference_update(node.writes())
    return spent


def pair_gradient_ops(graph: Graph) -> list[Pair]:
    """The gradient ops that touch an array or read a name that has several values, with their forward ops."""
    nodes = list(graph.body.walk())
    if not any(map(_may_be_gradient, nodes)):
        return []
    written = Counter(graph.names[var] for node in nodes for var in node.own_writes() if var not in graph.persistable)
    written.update(graph.inputs.keys() - {graph.names[var] for n in nodes if n.type == "feed" for var in n.writes()})
    changing = {name for name, count in written.items() if count > 1}
    changing.update(graph.names[var] for node in nodes if node.control for var in node.control.body.carried)
    changing -= graph.names_of(graph.persistable)

    pairs = list(_pairs(graph, graph.body, None, changing))
    for node in nodes:
        if node.control is not None and node.control.forward is not None:
            pairs += _pairs(graph, node.control.body, node.control, changing)
    return pairs


def _may_be_gradient(node: Node) -> bool:
    return node.control is None and not node.problem and (node.type.endswith("_grad") or node.type in ARRAY_GRADIENTS)


def _pairs(graph: Graph, body: Body, replay: Control | None, changing: set[str]) -> Iterator[Pair]:
    writers: defaultdict[tuple[str, str], list[Node]] = defaultdict(list)  # by op type and the name written

    def note(node: Node) -> None:
        for name in graph.names_of(node.own_writes()):
            writers[node.type, name].append(node)

    for node in replay.forward.body.nodes if replay and replay.forward else ():
        note(node)
    taken: Counter[tuple[Node, ...]] = Counter()
    for node in body.nodes:
        is_gradient = _may_be_gradient(node) and node in graph.ops and has_role(graph.ops[node], OpRole.Backward)
        if not is_gradient:
            if replay is None:
                note(node)
        elif node.type in ARRAY_GRADIENTS:
            if found := tuple(_array_candidates(graph, node, writers)):
                # Identical writes have their gradients in reverse order, once for each backward pass.
                yield Pair(node, found[-1 - taken[found] % len(found)], replay)
                taken[found] += 1
        elif not changing.isdisjoint(graph.names_of(node.own_reads())):
            latest = max(_candidates(graph, node, writers), key=lambda forward: forward.index, default=None)
            if latest is not None:
                yield Pair(node, latest, replay)


def _names(graph: Graph, node: Node, slot: str) -> list[str]:
    return [graph.names[var] for var in node.inputs.get(slot) or node.outputs.get(slot) or []]


def _candidates(graph: Graph, gradient: Node, writers: dict[tuple[str, str], list[Node]]) -> Iterator[Node]:
    """The ops of the right type that wrote a variable whose gradient this op takes, and have its other slots."""
    gradient_slots = [slot for slot in gradient.inputs if slot.endswith(GRAD_SUFFIX)]
    others = [slot for slot, variables in gradient.inputs.items() if variables and slot not in gradient_slots]
    for slot in gradient_slots:
        for name in _names(graph, gradient, slot):
            for forward in writers.get((gradient.type.removesuffix("_grad"), forward_name(name)), ()):
                shared = [each for each in others if all(_names(graph, forward, each))]
                if all(_names(graph, gradient, each) == _names(graph, forward, each) for each in shared):
                    yield forward


def _array_candidates(graph: Graph, gradient: Node, writers: dict[tuple[str, str], list[Node]]) -> Iterator[Node]:
    (source,) = _names(graph, gradient, "X")
    written = _names(graph, gradient, "X_W")
    if GRAD_SUFFIX not in source or (gradient.type == "read_from_array" and not written):
        return
    for forward in writers.get((ARRAY_GRADIENTS[gradient.type], forward_name(source)), ()):
        if _names(graph, forward, "I") == _names(graph, gradient, "I") and written in ([], _names(graph, forward, "X")):
            yield forward
