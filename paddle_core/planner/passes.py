"""The steps from a ProgramDesc to a plan, in order."""

from collections.abc import Callable, Iterator
from functools import partial

from paddle_core._forks import import_late
from paddle_core.core.desc import ProgramDesc
from paddle_core.core.registry import Composite
from paddle_core.core.vartype import VarType
from paddle_core.graph.lowering import lower
from paddle_core.graph.nodes import Graph
from paddle_core.planner import folding, liveness, pruning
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
    precision: str,
) -> PreparedProgram:
    graph = lower(program, feeds, fetches)
    passes = list(_expansions(graph, fetches_only))
    passes += [partial(pruning.prune, fetches_only=fetches_only, target_ops=target_ops)]
    passes += [pruning.raise_problems, folding.find_weights]
    if optimize:
        passes += [folding.fold, hoist_invariants, rewrite]
    run_passes(graph, passes)
    read_first = liveness.analyse(graph, eager_deletion)
    return PreparedProgram(graph, read_first, bfloat16=precision == "bfloat16")


def _expansions(graph: Graph, fetches_only: bool) -> Iterator[Pass]:
    """Most models need none of these, and importing them would add a tenth to the time to a first result."""
    if fetches_only and not graph.feeds.keys() <= graph.inputs.keys():
        yield import_late("graph.cuts").cut_at_feeds
    if any(op_type.endswith(("_grad", "_array")) for op_type in graph.op_types()):
        yield import_late("planner.gradients").expand_gradients
    if any(node.definition and isinstance(node.definition.kernel, Composite) for node in graph.ops):
        yield import_late("graph.expansion").expand_composites
    dense = (desc for desc in graph.descs if desc is not None and desc.type() == VarType.DENSE_TENSOR)
    if any(desc.dtype() in (VarType.FP16, VarType.BF16) for desc in dense):
        yield import_late("graph.half_precision").widen_half_precision


def run_passes(graph: Graph, passes: list[Pass]) -> None:
    for each in passes:
        each(graph)
