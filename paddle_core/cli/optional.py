"""Finding the packages that only some options need."""

from importlib import import_module
from typing import Any

from paddle_core.core.errors import NotFoundError


def optional_package(module: str, purpose: str) -> Any:
    try:
        return import_module(module)
    except ImportError:
        package = module.partition(".")[0]
        raise NotFoundError(f"{purpose} needs {package}; install it with: pip install {package}") from None
