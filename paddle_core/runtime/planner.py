"""From a ProgramDesc to a program that is ready to run, and the cache of those."""

from typing import NamedTuple

import paddle_core.ops  # noqa: F401  (fills the op table)
from paddle_core.core import registry
from paddle_core.core.desc import ProgramDesc
from paddle_core.runtime import folding, liveness, pruning
from paddle_core.runtime.lowering import lower
from paddle_core.runtime.prepared import PreparedProgram
from paddle_core.runtime.rewrites import rewrite
from paddle_core.runtime.testing import switches

_MOST_PLANS = 8  # for one program; each holds its own packed weights


class Options(NamedTuple):
    eager_deletion: bool = True
    optimize: bool = True
    fetches_only: bool = False


def prepare(
    program: ProgramDesc, feeds: tuple[str, ...], fetches: tuple[str, ...] | None, options: Options
) -> PreparedProgram:
    """The plan for these feeds and fetches (None: those of its fetch ops), made now or earlier."""
    revision = (program._revision, registry.revision())
    cached = program._plans
    if cached is None or cached[0] != revision:
        cached = program._plans = (revision, {})
    plans: dict[object, PreparedProgram] = cached[1]
    key = (feeds, fetches, options)
    prepared = plans.get(key)
    if prepared is None:
        names = tuple(program.get_fetch_target_names()) if fetches is None else fetches
        prepared = _plan(program, feeds, names, options)
        if program._revision != revision[0]:
            return prepare(program, feeds, fetches, options)  # another thread edited it meanwhile
        for oldest in list(plans)[: 1 - _MOST_PLANS]:
            plans.pop(oldest, None)
        prepared = plans.setdefault(key, prepared)
    return prepared


def _plan(program: ProgramDesc, feeds: tuple[str, ...], fetches: tuple[str, ...], options: Options) -> PreparedProgram:
    graph = lower(program, feeds, fetches, feeds_cut=options.fetches_only)
    if fetches:
        pruning.prune(graph, options.fetches_only)
    pruning.raise_problems(graph)
    folding.find_weights(graph)
    if options.optimize:
        folding.fold(graph)
        rewrite(graph)
    read_first = liveness.analyse(graph, options.eager_deletion)
    return PreparedProgram(graph, read_first, switches.poison)


def release_memory(program: ProgramDesc) -> None:
    """Free the buffers that the program's plans keep for their next run. Packed weights stay."""
    for prepared in list(program._plans[1].values()) if program._plans else ():
        prepared.release_memory()
