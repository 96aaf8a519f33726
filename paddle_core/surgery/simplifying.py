"""Making a model smaller with stock ops only. What may be folded is decided by the executor's planner."""

from paddle_core.core.scope import Scope
from paddle_core.core.vartype import VarType
from paddle_core.formats.weights import holds
from paddle_core.framework import Executor, Program
from paddle_core.framework.prune import all_blocks
from paddle_core.graph.lowering import lower
from paddle_core.graph.nodes import Graph
from paddle_core.planner import folding
from paddle_core.surgery.affine_folding import fold_into_convolutions
from paddle_core.surgery.parts import Parts, copy_weights, set_interface, without_dead_ops

_DEBUG_ATTRS = ("op_callstack", "op_namescope")


def simplify(parts: Parts) -> Parts:
    """Folds constants and batch norm, and strips dead ops and call stacks."""
    program = parts.program.clone()
    set_interface(program, parts.feed_names, parts.fetch_names)
    program = without_dead_ops(program)
    scope = copy_weights(program, parts.scope)
    program = _fold_constants(_graph(program, scope, parts), program, scope)
    fold_into_convolutions(_graph(program, scope, parts), program, scope)
    program = without_dead_ops(program)
    for block in all_blocks(program.desc):
        for op in block.all_ops():
            for name in _DEBUG_ATTRS:
                op.remove_attr(name)
    return Parts(program, copy_weights(program, scope), parts.feed_names, parts.fetch_names)


def _graph(program: Program, scope: Scope, parts: Parts) -> Graph:
    graph = lower(program.desc, tuple(parts.feed_names), tuple(parts.fetch_names), feeds_cut=False)
    folding.find_weights(graph)
    graph.constants = {var for var in graph.constants if holds(scope, graph.names[var])}
    return graph


def _fold_constants(graph: Graph, program: Program, scope: Scope) -> Program:
    """Turns into weights the results that need no input and that the rest of the model reads."""
    folding.fold(graph)
    folded = {var for node in graph.prologue.nodes if node.block == 0 for var in node.writes()}
    read = {var for node in graph.body.nodes for var in node.reads()}.union(graph.fetches)
    root = program.global_block()
    names = sorted(graph.names[var] for var in folded & read)
    names = [name for name in names if root.has_var(name) and root.var(name).type == VarType.DENSE_TENSOR]
    if not names:
        return program
    tensors = Executor(optimize=False).run(program.prune(names), {}, names, scope=scope, return_numpy=False)
    for name, tensor in zip(names, tensors, strict=True):
        scope.var(name).get_tensor().share_data_with(tensor)
        desc = root.var(name).desc
        desc.set_shape(tensor.shape())
        desc.set_dtype(tensor.dtype())
        desc.set_persistable(True)
    return without_dead_ops(program, given=names)
