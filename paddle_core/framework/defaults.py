"""The programs that graph builders add to, and the dtype that they use."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

from paddle_core.core.errors import WrongTypeError
from paddle_core.core.vartype import dtype_name
from paddle_core.framework.program import Program

# A guard holds for its own thread, so that threads can build programs side by side.
_guarded: ContextVar[tuple[Program | None, Program | None]] = ContextVar("programs", default=(None, None))
_process_wide = [Program(), Program()]
_default_dtype = ["float32"]


def default_main_program() -> Program:
    """The program that builders add to: that of the `program_guard` in force, or else the process's own."""
    return _guarded.get()[0] or _process_wide[0]


def default_startup_program() -> Program:
    """The program that gets the ops that give parameters their first values."""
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


def switch_main_program(program: Program) -> Program:
    """Make this the default main program, until the `program_guard` in force ends. Returns the old one."""
    return _switch(0, program)


def switch_startup_program(program: Program) -> Program:
    """As `switch_main_program`, for the startup program."""
    return _switch(1, program)


def _switch(which: int, program: Program) -> Program:
    if not isinstance(program, Program):
        raise WrongTypeError(f"expected a Program, not {type(program).__name__}")
    main, startup = guarded = _guarded.get()
    old = guarded[which] or _process_wide[which]
    if guarded[which] is None:
        _process_wide[which] = program
    else:
        _guarded.set((main, program) if which else (program, startup))
    return old


def get_default_dtype() -> str:
    """The dtype of floats that are made without one: "float32", unless `set_default_dtype` changed it."""
    return _default_dtype[0]


def set_default_dtype(d: Any) -> None:
    """Choose, for the whole process, the dtype of the inputs, constants and parameters that name none."""
    name = dtype_name(d)
    if "float" not in name:
        raise WrongTypeError(f"the default dtype must be a float, not {name}")
    _default_dtype[0] = name
