"""Making a model smaller with stock ops only."""

from paddle_core.core.scope import Scope
from paddle_core.formats.weights import holds
from paddle_core.framework.program import Program
from paddle_core.graph.attributes import DEBUG_ATTRS
from paddle_core.graph.blocks import all_blocks
from paddle_core.graph.lowering import graph_of
from paddle_core.graph.nodes import Graph
from paddle_core.planner import folding
from paddle_core.surgery.affine_folding import fold_into_convolutions
from paddle_core.surgery.constant_folding import fold_constants
from paddle_core.surgery.parts import Parts, copy_weights, set_interface, without_dead_ops


def simplify(parts: Parts) -> Parts:
    """Folds constants and batch norm, and strips dead ops and call stacks."""
    program = parts.program.clone()
    set_interface(program, parts.feed_names, parts.fetch_names)
    program = without_dead_ops(program, keep_state=True)
    scope = copy_weights(program, parts.scope)
    fold_constants(graph_with_weights(program, scope), program, scope)
    fold_into_convolutions(graph_with_weights(program, scope), program, scope)
    program = without_dead_ops(program, keep_state=True)
    for block in all_blocks(program.desc):
        for op in block.all_ops():
            for name in DEBUG_ATTRS:
                op.remove_attr(name)
    return Parts(program, copy_weights(program, scope), parts.feed_names, parts.fetch_names)


def graph_with_weights(program: Program, scope: Scope) -> Graph:
    graph = graph_of(program.desc)
    folding.find_weights(graph)
    graph.constants = {var for var in graph.constants if holds(scope, graph.names[var])}
    return graph
