"""Changes to the planner that only tests want."""

from contextlib import contextmanager
from functools import partial
from unittest import mock

from paddle_core.core import registry
from paddle_core.graph import lowering
from paddle_core.planner import liveness, passes


@contextmanager
def _replaced(module, name, value):
    registry.outdate_plans()
    try:
        with mock.patch.object(module, name, value):
            yield
    finally:
        registry.outdate_plans()


def allow_internal_ops():
    """Let a program use the ops that only the planner makes."""

    def find_op(op_type):
        definition = registry.find_op(op_type)
        return definition and definition._replace(internal=False)

    return _replaced(lowering, "find_op", find_op)


def poison_freed_buffers():
    """Fill each buffer with NaN as it is freed, so that a read after its last use shows."""
    return _replaced(passes, "PreparedProgram", partial(passes.PreparedProgram, poison=True))


def without_skip_sets():
    """Let forward blocks free what their gradients will read."""
    return _replaced(liveness, "_saved_at_end", lambda control: set())
