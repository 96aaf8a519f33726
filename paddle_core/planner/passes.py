"""The steps from a ProgramDesc to a plan, in order."""

from collections.abc import Callable
from functools import partial

from paddle_core.core.desc import ProgramDesc
from paddle_core.graph.cuts import cut_at_feeds
from paddle_core.graph.expansion import expand_composites
from paddle_core.graph.half_precision import widen_half_precision
from paddle_core.graph.lowering import lower
from paddle_core.graph.nodes import Graph
from paddle_core.planner import folding, liveness, pruning
from paddle_core.planner.gradients import expand_gradients
from paddle_core.planner.rewrites import rewrite
from paddle_core.planner.rewrites.invariants import hoist_invariants
from paddle_core.runtime.prepared import PreparedProgram

Pass = Callable[[Graph], None]


def plan(
    program: ProgramDesc,
    feeds: tuple[str, ...],
    fetches: tuple[str, ...],
    *,
    eager_deletion: bool,
    optimize: bool,
    fetches_only: bool,
    target_ops: tuple[int, ...],
) -> PreparedProgram:
    graph = lower(program, feeds, fetches)
    passes: list[Pass] = [cut_at_feeds] if fetches_only else []
    passes += [expand_gradients, expand_composites, widen_half_precision]
    passes += [partial(pruning.prune, fetches_only=fetches_only, target_ops=target_ops)]
    passes += [pruning.raise_problems, folding.find_weights]
    if optimize:
        passes += [folding.fold, hoist_invariants, rewrite]
    run_passes(graph, passes)
    read_first = liveness.analyse(graph, eager_deletion)
    return PreparedProgram(graph, read_first)


def run_passes(graph: Graph, passes: list[Pass]) -> None:
    for each in passes:
        each(graph)
