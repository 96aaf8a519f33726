"""Turns gradient ops into what the engine runs.

The gradient of a loop or a conditional becomes a replay of its forward op's step scopes. Everything else that it
must do (start from zeros, carry a gradient from one iteration to the next, sum one over the iterations) becomes
ordinary nodes before, inside and after the replay, so liveness needs no rules for it.
"""

from collections import defaultdict

from paddle_core.graph.forward_ops import Pair, pair_gradient_ops, stale_reads
from paddle_core.graph.namespace import add_shadow
from paddle_core.graph.nodes import Body, Control, Graph, Node
from paddle_core.graph.values import Values


def expand_gradients(graph: Graph) -> None:
    pairs = pair_gradient_ops(graph)
    if pairs:
        _recall(graph, pairs)
    for body in reversed(list(graph.bodies())):
        if any(node.control is not None for node in body.nodes):
            body.nodes = [each for node in body.nodes for each in _expanded(graph, body, node)]


def _expanded(graph: Graph, outer: Body, node: Node) -> list[Node]:
    control = node.control
    if control is None:
        return [node]
    nodes = [node] if control.forward is None else _around_replay(graph, outer, node, control)
    control.body.close()
    return nodes


def _around_replay(graph: Graph, outer: Body, node: Node, control: Control) -> list[Node]:
    def new_node(op_type: str, target: int, source: int, like: int | None = None) -> Node:
        return graph.new_node(op_type, node, {"X": [source], "Like": [like]}, {"Out": [target]})

    def temporary(named_as: int) -> int:
        var = graph.new_variable(graph.names[named_as])
        outer.locals.add(var)
        return var

    # Each incoming gradient waits outside the body, where an iteration may replace it for the next.
    waiting = [temporary(gradient.outer) for gradient in control.incoming]
    before, first, last, after = [], [], [], []
    for var, gradient in zip(waiting, control.incoming, strict=True):
        before.append(new_node("gradient_or_zeros", var, gradient.outer, gradient.like))
        first.append(new_node("gradient_or_zeros", gradient.inner, var))
    for export in control.exports:
        if export.carrier is None:
            result = temporary(export.outer)
            last.append(new_node("accumulate_gradient", result, export.inner))
        else:
            result = waiting[export.carrier]
            last.append(new_node("gradient_or_zeros", result, export.inner, export.inner_like))
        after.append(new_node("gradient_or_zeros", export.outer, result, export.outer_like))
    control.body.nodes = [*first, *control.body.nodes, *last]
    control.incoming, control.exports, node.outputs, node.mentions = [], [], {}, ()
    return [*before, node, *after]


def _recall(graph: Graph, pairs: list[Pair]) -> None:
    """Gives gradient ops copies of the values that their forward ops saw, where those have changed since."""
    values = Values(graph)
    before, after = defaultdict[Node, list[Node]](list), defaultdict[Node, list[Node]](list)
    for pair in pairs:
        gradient, forward, replay = pair
        for slot, position, var, is_output in stale_reads(values, pair):
            copy = graph.new_variable(graph.names[var], graph.descs[var])
            (replay.forward.body if replay and replay.forward else graph.body).locals.add(copy)
            (after if is_output else before)[forward].append(
                graph.new_node("gradient_or_zeros", forward, {"X": [var]}, {"Out": [copy]})
            )
            variables = gradient.inputs[slot] if slot in gradient.inputs else gradient.attr_inputs[slot]
            variables[position] = copy if replay is None else add_shadow(graph, replay, copy)
    for body in graph.bodies():
        body.nodes = [each for node in body.nodes for each in (*before.get(node, ()), node, *after.get(node, ()))]
