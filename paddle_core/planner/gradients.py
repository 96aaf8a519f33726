"""Turns gradient ops into what the engine runs.

The gradient of a loop or a conditional becomes a replay of its forward op's step scopes. Everything else that it
must do (start from zeros, carry a gradient from one iteration to the next, sum one over the iterations) becomes
ordinary nodes before, inside and after the replay, so liveness needs no rules for it.
"""

from collections import defaultdict

from paddle_core.core.errors import PreconditionError
from paddle_core.graph.array_gradients import ArrayGradient, array_gradients, unvisited_write
from paddle_core.graph.forward_ops import Pair, pair_gradient_ops, spent_terms, stale_reads
from paddle_core.graph.namespace import add_shadow
from paddle_core.graph.nodes import Body, Control, Graph, Node
from paddle_core.graph.values import Values


def expand_gradients(graph: Graph) -> None:
    pairs = pair_gradient_ops(graph)
    if pairs:
        values, arrays = Values(graph), array_gradients(graph, pairs)
        _recall(graph, values, pairs)
        _edit_in_place(graph, values, arrays)
    for node, spent in spent_terms(graph).items():
        node.inputs["X"] = [var for var in node.inputs["X"] if var not in spent] or node.inputs["X"]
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
    waiting = {gradient: temporary(gradient.outer) for gradient in control.incoming}
    before, first, last, after = [], [], [], []
    for gradient, var in waiting.items():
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


def _recall(graph: Graph, values: Values, pairs: list[Pair]) -> None:
    """Gives gradient ops copies of the values that their forward ops saw, where those have changed since."""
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


def _edit_in_place(graph: Graph, values: Values, gradients: list[ArrayGradient]) -> None:
    """Puts one array in the place of all the terms of each."""
    replacements = {old: new for gradient in gradients for old, new in _replacements(graph, values, gradient).items()}
    terms = set().union(*(gradient.terms for gradient in gradients))
    for body in graph.bodies():
        body.nodes = [each for node in body.nodes for each in replacements.get(node, (node,))]
        for control in filter(None, (node.control for node in body.nodes)):
            control.incoming = [each for each in control.incoming if each.outer not in terms]
            control.exports = [each for each in control.exports if each.outer not in terms]


def _replacements(graph: Graph, values: Values, gradient: ArrayGradient) -> dict[Node, list[Node]]:
    total = graph.new_variable(graph.names[min(gradient.terms)])
    gradient.home.locals.add(total)
    replacements: dict[Node, list[Node]] = {node: [] for node in gradient.joins}
    for node, _, _ in gradient.pairs:
        if node.type == "write_to_array":
            inputs, outputs = {"Out@GRAD": node.inputs["X"], "I": node.inputs["I"]}, {"X@GRAD": [total]}
            replacements[node] = [graph.new_node("read_from_array_grad", node, inputs, outputs)]
        else:
            inputs = {"X": node.inputs["X_W"], "I": node.inputs["I"]}
            outputs = {"X@GRAD": node.outputs["Out"], "Out@GRAD": [total]}
            replacements[node] = [graph.new_node("write_to_array_grad", node, inputs, outputs)]
    if (write := unvisited_write(values, gradient)) is not None:
        next(iter(replacements[gradient.pairs[0].gradient])).problem = PreconditionError(
            f"this backward pass has no gradient op for op {write.type!r} (block {write.block}, op {write.index}), "
            "through which the gradient passes; remove it with clone(for_test=True), and append a new one"
        )
    return replacements
