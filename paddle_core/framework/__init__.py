"""Programs, blocks, variables and operators, as in `paddle.base.framework`.

Running a model needs only `executor`, so every name is imported when it is first used. That takes `late_import`, so
the package's own modules import each name from where it is defined.
"""

from collections.abc import Iterator
from importlib.machinery import PathFinder
from typing import TYPE_CHECKING, Any

from paddle_core import _hooks
from paddle_core._forks import import_late

if TYPE_CHECKING:
    from paddle_core.framework import initializer, nn, optimizer  # noqa: F401
    from paddle_core.framework.basics import *  # noqa: F403
    from paddle_core.framework.builders import *  # noqa: F403
    from paddle_core.static_io import *  # noqa: F403


def _exporters() -> Iterator[Any]:
    """The modules whose `__all__` make up this one's, the quickest to import first."""
    yield import_late("framework.basics")
    yield import_late("framework.builders")
    yield _hooks.static_io()


def _attribute(name: str) -> Any:
    if name == "__all__":
        return [exported for module in _exporters() for exported in module.__all__]
    if name.isidentifier() and not name.startswith("_"):
        if PathFinder.find_spec(f"{__name__}.{name}", __path__):  # noqa: F405
            return import_late(f"framework.{name}")
        for module in _exporters():
            if name in module.__all__:
                return globals().setdefault(name, getattr(module, name))
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return sorted(_attribute("__all__"))


if not TYPE_CHECKING:  # a type checker reads the imports above, and would take any name for valid
    __getattr__ = _attribute
