"""The programs that graph builders add to."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from paddle_core.core.errors import WrongTypeError
from paddle_core.framework.program import Program

# A guard holds for its own thread, so that threads can build programs side by side.
_guarded: ContextVar[tuple[Program | None, Program | None]] = ContextVar("programs", default=(None, None))
_process_wide = (Program(), Program())


def default_main_program() -> Program:
    return _guarded.get()[0] or _process_wide[0]


def default_startup_program() -> Program:
    return _guarded.get()[1] or _process_wide[1]


@contextmanager
def program_guard(main_program: Program, startup_program: Program | None = None) -> Iterator[None]:
    """Make these the default programs for the length of a `with`."""
    if not isinstance(main_program, Program) or not isinstance(startup_program, Program | None):
        given = f"{type(main_program).__name__} and {type(startup_program).__name__}"
        raise WrongTypeError(f"program_guard takes one or two Programs, not {given}")
    token = _guarded.set((main_program, startup_program or _guarded.get()[1]))
    try:
        yield
    finally:
        _guarded.reset(token)
