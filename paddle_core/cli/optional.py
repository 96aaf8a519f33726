"""Finding the packages that only some options need."""

from importlib import import_module
from typing import Any

from paddle_core.core.errors import NotFoundError


def optional_package(module: str, purpose: str, package: str = "") -> Any:
    """`package` is the name to install, if it is not the module's."""
    try:
        return import_module(module)
    except ImportError:
        package = package or module.partition(".")[0]
        raise NotFoundError(f"{purpose} needs {package}; install it with: pip install {package}") from None
