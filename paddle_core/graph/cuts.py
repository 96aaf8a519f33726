"""Lets a fed intermediate take the place of what the program would compute."""

from paddle_core.graph.history import History
from paddle_core.graph.nodes import Graph


def cut_at_feeds(graph: Graph) -> None:
    """From its last write on, a fed intermediate has the fed value, just as a fetch gives its last one.

    Inputs and weights are left alone: they are fed their first value, which loops and in-place ops go on to change.
    """
    history = History(graph, graph.body)
    cuts = sorted((history.last_write(name), name) for name in graph.feeds if history.is_computed(name))
    for position, name in reversed(cuts):
        variable = graph.final[name]
        fed = graph.feeds[name] = graph.new_variable(name, graph.descs[variable])
        graph.body.locals.add(fed)
        writer = graph.body.nodes[position]
        graph.body.nodes.insert(position + 1, graph.new_node("assign", writer, {"X": [fed]}, {"Out": [variable]}))
