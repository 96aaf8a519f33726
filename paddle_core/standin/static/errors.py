"""Paddle raises ValueError or AssertionError in places where we raise something more exact. Its callers catch those."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from paddle_core.core.errors import PaddleCoreError


def _both(ours: type[Exception], theirs: type[Exception]) -> Callable[..., Exception]:
    return type(ours.__name__, (ours, theirs), {"__module__": ours.__module__, "__reduce__": _reduce})


def _reduce(error: Exception) -> tuple[Any, ...]:
    """A worker process must be able to send the error back."""
    return type(error).__bases__[0], error.args


@contextmanager
def also_raising(theirs: type[Exception], ours: type[Exception] = PaddleCoreError) -> Iterator[None]:
    """Inside this `with`, or a function that it decorates, an error of `ours` is one of `theirs` too."""
    try:
        yield
    except ours as error:
        if isinstance(error, theirs):
            raise
        raise _both(type(error), theirs)(*error.args).with_traceback(error.__traceback__) from None
