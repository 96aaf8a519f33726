"""Finds the variables that together hold the gradient of one tensor array in Paddle's backward pass.

Paddle treats an array's gradient as it does a tensor's: a write replaces it, and terms are summed before it is read.
That loses what one iteration leaves for a later one, and gives a gradient to a slot that was overwritten. The true
gradient is one array, to which each read adds and from which each write takes.
"""

from collections import defaultdict
from collections.abc import Iterator
from operator import itemgetter
from typing import NamedTuple

from paddle_core.core.vartype import VarType
from paddle_core.graph.forward_ops import ARRAY_GRADIENTS, Pair, pair_gradient_ops
from paddle_core.graph.nodes import Body, Graph, Node
from paddle_core.graph.values import Value, Values


class ArrayGradient(NamedTuple):
    terms: set[int]
    home: Body  # the outermost block that has one
    pairs: list[Pair]  # the gradients of the array's reads and writes
    joins: list[Node]  # the ops that only add up or copy terms
    replays: list[Node]  # the gradients of loops and branches that it passes through


def array_gradients(graph: Graph, pairs: list[Pair]) -> list[ArrayGradient]:
    """Only those that no other op touches, and that nobody fetches."""
    pairs = [pair for pair in pairs if pair.gradient.type in ARRAY_GRADIENTS]
    if not pairs:
        return []
    links, found, seen = _links(graph), [], set[int]()
    users = defaultdict[int, list[Node]](list)
    for node in graph.body.walk():
        for var in {*node.own_reads(), *node.own_writes(), *_passing(node)}:
            users[var].append(node)
    homes = {var: (order, body) for order, body in enumerate(graph.bodies()) for var in body.locals}
    by_node = {pair.gradient: pair for pair in pairs}
    for first in map(term_of, by_node):
        if first in seen:
            continue
        terms = [first]
        seen.add(first)
        for var in terms:  # grows
            terms += links[var] - seen
            seen |= links[var]
        nodes = list(dict.fromkeys(node for var in terms for node in users[var]))
        gradient = ArrayGradient(
            set(terms),
            min((homes[var] for var in terms if var in homes), key=itemgetter(0), default=(0, graph.body))[1],
            [by_node[node] for node in nodes if node in by_node],
            [node for node in nodes if _is_join(node)],
            [node for node in nodes if node.control is not None and node.control.forward is not None],
        )
        is_closed = len(gradient.pairs) + len(gradient.joins) + len(gradient.replays) == len(nodes)
        is_one_array = len({term_of(pair.forward) for pair in gradient.pairs}) == 1
        is_private = graph.observed.isdisjoint(terms)
        if is_closed and is_one_array and is_private and _holds_floats(graph, gradient.pairs[0].forward):
            found.append(gradient)
    return found


def gradient_partners(graph: Graph) -> dict[Node, list[Node]]:
    """What a gradient op must be left with, so that it is read in the same way once the program is pruned."""
    pairs = pair_gradient_ops(graph)
    partners = {pair.gradient: [pair.forward] for pair in pairs}
    for gradient in array_gradients(graph, pairs):
        ring = [*(pair.gradient for pair in gradient.pairs), *gradient.joins]
        for node, following in zip(ring, [*ring[1:], ring[0]], strict=True):
            partners.setdefault(node, []).append(following)
    return partners


def term_of(node: Node) -> int:
    """The array that a `write_to_array` or a `read_from_array` works on."""
    return node.output("Out") if node.type == "write_to_array" else node.inputs["X"][0]


def unvisited_write(values: Values, gradient: ArrayGradient) -> Node | None:
    """A write that passes the gradient on from slot to slot within a loop, and for which Paddle made no gradient op.

    `paddle.static.gradients` leaves out the ops of a loop that do not follow an input within one iteration.
    """
    visited = {pair.forward for pair in gradient.pairs}
    arrays = set(map(term_of, visited))
    for replay in gradient.replays:
        assert replay.control is not None and replay.control.forward is not None
        for node in replay.control.forward.body.walk():
            is_unvisited = node.type == "write_to_array" and not node.problem and node not in visited
            if is_unvisited and term_of(node) in arrays and _follows_read(values, values.read[node][0], arrays):
                return node
    return None


def _follows_read(values: Values, written: Value, arrays: set[int]) -> bool:
    waiting, seen = [written], {written}
    for value in waiting:  # grows
        desc, writer = values.graph.descs[value.variable], value.writer
        if writer is None or (desc is not None and desc.stop_gradient()):
            continue
        if writer.type == "read_from_array" and not writer.problem and term_of(writer) in arrays:
            return True
        waiting += set(value.sources or values.read[writer]) - seen
        seen.update(value.sources or values.read[writer])
    return False


def _holds_floats(graph: Graph, forward: Node) -> bool:
    desc = graph.descs[forward.inputs["X"][0] if forward.type == "write_to_array" else forward.output("Out")]
    return desc is not None and desc.type() == VarType.DENSE_TENSOR and desc.dtype() in (VarType.FP32, VarType.FP64)


def _is_join(node: Node) -> bool:
    return node.type in ("sum", "assign") and not node.problem and bool(node.own_writes())


def _passing(node: Node) -> Iterator[int]:
    if node.control is not None:
        yield from (var for each in node.control.incoming for var in (each.outer, each.inner))
        yield from (each.inner for each in node.control.exports)


def _links(graph: Graph) -> defaultdict[int, set[int]]:
    """For each variable, those that would be terms of the same gradient, were it one."""
    groups: list[list[int]] = []
    for body in graph.bodies():
        by_name = defaultdict[str, list[int]](list)
        for var in body.locals:
            by_name[graph.names[var]].append(var)
        groups += [variables for name, variables in by_name.items() if name]
        for node in body.nodes:
            if node.control is not None:
                groups += [[each.outer, each.inner] for each in node.control.incoming]
                groups += [[each.outer, each.inner] for each in node.control.exports]
            elif _is_join(node):
                groups.append([*node.own_reads(), *node.own_writes()])
    links = defaultdict[int, set[int]](set)
    for first, *others in groups:
        links[first].update(others)
        for other in others:
            links[other].add(first)
    return links
