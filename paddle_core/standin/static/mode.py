"""Paddle starts in eager mode, and so does the stand-in, which then refuses to make tensors."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import wraps
from typing import Any

from paddle_core._forks import import_late
from paddle_core.standin.refusals import refuse

_is_static = [False]


def enable_static() -> None:
    _is_static[0] = True
    import_late("standin.static.building")  # for the members that it adds


def disable_static(place: Any = None) -> None:
    _is_static[0] = False


def in_dynamic_mode() -> bool:
    return not _is_static[0]


def in_pir_mode() -> bool:
    return False


def static_only(function: Callable[..., Any]) -> Callable[..., Any]:
    """For a function that would give a value in eager mode, where ours would give a Variable without one."""

    @wraps(function)
    def checked(*arguments: Any, **options: Any) -> Any:
        if in_dynamic_mode():
            refuse(f"paddle.{function.__name__} without paddle.enable_static()")
        return function(*arguments, **options)

    return checked


@contextmanager
def device_guard(device: str | None = None) -> Iterator[None]:
    """Every op runs on the CPU."""
    yield


def no_grad(func: Callable[..., Any] | None = None) -> Any:
    """As in Paddle, it does nothing to a static graph."""
    return device_guard() if func is None else func
