"""Gives the plan for a run, from the cache that each program keeps of its plans."""

from typing import TYPE_CHECKING, NamedTuple

from paddle_core._forks import late_import
from paddle_core.core import registry
from paddle_core.core.desc import ProgramDesc
from paddle_core.core.errors import InvalidArgumentError
from paddle_core.core.threads import with_stack_room

if TYPE_CHECKING:
    from paddle_core.runtime.prepared import PreparedProgram

_MOST_PLANS = 8  # for one program


class Options(NamedTuple):
    eager_deletion: bool = True
    optimize: bool = True
    fetches_only: bool = False
    target_ops: tuple[int, ...] = ()  # positions in block 0 of ops that run whatever is fetched
    precision: str = "float32"


def checked_precision(precision: object) -> str:
    if not isinstance(precision, str) or precision not in ("float32", "bfloat16"):
        hint = ". A quantised model runs in int8 by itself: see Model.quantize" * (str(precision) == "int8")
        raise InvalidArgumentError(f"precision must be 'float32' or 'bfloat16', not {precision!r}{hint}")
    return precision


def prepare(
    program: ProgramDesc, feeds: tuple[str, ...] | frozenset[str], fetches: tuple[str, ...] | None, options: Options
) -> "PreparedProgram":
    """The plan for these feeds and fetches (None: those of its fetch ops), made now or earlier.

    A tuple of feeds fixes their order in the plan, which a caller who passes them by name does not need.
    """
    revision = (program._revision, registry.revision())
    cached = program._plans
    if cached is None or cached[0] != revision:
        cached = program._plans = (revision, {})
    plans: dict[object, PreparedProgram] = cached[1]
    key = (feeds, fetches, options)
    prepared = plans.get(key)
    if prepared is None:
        in_order = feeds if isinstance(feeds, tuple) else tuple(sorted(feeds, key=str))
        # From a copy, which no other thread can edit meanwhile.
        prepared = with_stack_room(_plan, ProgramDesc(program), in_order, fetches, options)
        for oldest in list(plans)[: 1 - _MOST_PLANS]:
            plans.pop(oldest, None)
        prepared = plans.setdefault(key, prepared)
    return prepared


def _plan(
    program: ProgramDesc, feeds: tuple[str, ...], fetches: tuple[str, ...] | None, options: Options
) -> "PreparedProgram":
    with late_import:
        from paddle_core.planner.passes import plan  # opening or editing a model never needs it

    names = tuple(program.get_fetch_target_names()) if fetches is None else fetches
    return plan(program, feeds, names, **options._asdict())


def release_memory(program: ProgramDesc) -> None:
    """Free the buffers that the program's plans keep for their next run. Packed weights stay."""
    for prepared in list(program._plans[1].values()) if program._plans else ():
        prepared.release_memory()
