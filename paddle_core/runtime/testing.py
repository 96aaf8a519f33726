"""Private switches for paddle_core's own tests."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager

from paddle_core.core import registry


class _Switches:
    internal_ops = False
    poison = False
    skip_sets = True


switches = _Switches()


@contextmanager
def _switched(name: str, value: bool) -> Iterator[None]:
    before = getattr(switches, name)
    setattr(switches, name, value)
    registry.outdate_plans()
    try:
        yield
    finally:
        setattr(switches, name, before)
        registry.outdate_plans()


def allow_internal_ops() -> AbstractContextManager[None]:
    """Let a program use the ops that only the planner makes."""
    return _switched("internal_ops", True)


def poison_freed_buffers() -> AbstractContextManager[None]:
    """Fill each buffer with NaN as it is freed, so that a read after its last use shows."""
    return _switched("poison", True)


def without_skip_sets() -> AbstractContextManager[None]:
    """Let forward blocks free what their gradients will read."""
    return _switched("skip_sets", False)
