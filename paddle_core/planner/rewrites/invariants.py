"""Moves out of each loop the ops that would compute the same thing at every step."""

from paddle_core.graph.dataflow import Dataflow
from paddle_core.graph.nodes import Body, Control, ControlKind, Graph, Node


def hoist_invariants(graph: Graph) -> None:
    for outer in reversed(list(graph.bodies())):
        nodes = []
        for node in outer.nodes:
            if node.control is not None and node.control.kind == ControlKind.LOOP:
                nodes += _hoist(graph, outer, node, node.control.body)
            nodes.append(node)
        outer.nodes = nodes


def _hoist(graph: Graph, outer: Body, loop: Node, body: Body) -> list[Node]:
    """They go into a branch on the loop's condition, since they must not run if no step does."""
    flow = Dataflow(graph, body)
    changing = body.locals | body.carried
    hoisted, remaining = Body(), []
    for node in body.nodes:
        if _is_pure(node) and changing.isdisjoint(node.reads()) and all(map(flow.is_temporary, node.writes())):
            hoisted.nodes.append(node)
            changing.difference_update(node.writes())
        else:
            remaining.append(node)
    if not hoisted.nodes:
        return []

    moved = {var for node in hoisted.nodes for var in node.writes()}
    body.nodes = remaining
    body.locals -= moved
    body.close()
    hoisted.locals = moved - body.captured
    hoisted.close()
    branch = Node(loop.type, loop.definition, loop.block, loop.index)
    branch.inputs = dict(loop.inputs)
    branch.outputs = {"Steps": [graph.new_variable()]}
    branch.control = Control(ControlKind.BRANCH, hoisted)
    outer.locals.update(branch.writes())
    return [branch]


def _is_pure(node: Node) -> bool:
    definition = node.definition
    return node.control is None and definition is not None and definition.pure and not definition.updates
