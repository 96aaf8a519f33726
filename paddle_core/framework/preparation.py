"""Planning a program ahead of time, so that C and Cython can run it without the GIL."""

from typing import Any

from paddle_core.core.desc import ProgramDesc
from paddle_core.framework.executor import _desc_of, _fetch_names
from paddle_core.planner import plans
from paddle_core.runtime.c_program import CProgram


def prepare(
    program: Any,
    feed_list: Any = None,
    fetch_list: Any = None,
    *,
    eager_deletion: bool = True,
    optimize: bool = True,
    precision: str = "float32",
) -> CProgram:
    """Plan a Program or a ProgramDesc for `pc_prepared_run`.

    The two lists hold variables or names; by default, those of the program's feed and fetch ops.
    The options are those of `Executor`.
    """
    desc = program if isinstance(program, ProgramDesc) else _desc_of(program)
    feed_names = _fetch_names(desc.get_feed_target_names() if feed_list is None else feed_list)
    fetch_names = None if fetch_list is None else _fetch_names(fetch_list)
    options = plans.Options(bool(eager_deletion), bool(optimize), precision=plans.checked_precision(precision))
    return CProgram(plans.prepare(desc, feed_names, fetch_names, options))
