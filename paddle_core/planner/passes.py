"""The steps from a ProgramDesc to a plan, in order."""

from paddle_core.core.desc import ProgramDesc
from paddle_core.graph.expansion import expand_composites
from paddle_core.graph.half_precision import widen_half_precision
from paddle_core.graph.lowering import lower
from paddle_core.planner import folding, liveness, pruning
from paddle_core.planner.rewrites import rewrite
from paddle_core.runtime.prepared import PreparedProgram


def plan(
    program: ProgramDesc,
    feeds: tuple[str, ...],
    fetches: tuple[str, ...],
    *,
    eager_deletion: bool,
    optimize: bool,
    fetches_only: bool,
) -> PreparedProgram:
    graph = lower(program, feeds, fetches, feeds_cut=fetches_only)
    expand_composites(graph)
    widen_half_precision(graph)
    if fetches:
        pruning.prune(graph, fetches_only)
    pruning.raise_problems(graph)
    folding.find_weights(graph)
    if optimize:
        folding.fold(graph)
        rewrite(graph)
    read_first = liveness.analyse(graph, eager_deletion)
    return PreparedProgram(graph, read_first)
