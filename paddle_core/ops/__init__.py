"""The built-in ops. Each module defines its ops as it is imported, which the op table does when it first needs one."""

from contextlib import suppress
from functools import cache
from importlib import import_module

from paddle_core._bundle import COMPILED_MODULES
from paddle_core.core.registry import is_defined
from paddle_core.ops.index import OPS_BY_MODULE


def load(op_type: str | None) -> None:
    """Import the module that defines an op. The index is only a shortcut: where it fails, or for None, import all."""
    if op_type is not None and (module := _module_of(op_type)):
        with suppress(ModuleNotFoundError):
            import_module(f"{__name__}.{module}")
    if op_type is None or not is_defined(op_type):
        _load_all()


def modules() -> list[str]:
    """The name of every module in this package, whether it defines ops or not."""
    from pkgutil import walk_packages  # slow to import, and not needed to run a model

    in_python = {module.name for module in walk_packages(__path__, f"{__name__}.") if not module.ispkg}
    return sorted(in_python | {name for name in COMPILED_MODULES if name.startswith(f"{__name__}.")})


def _module_of(op_type: str) -> str | None:
    """A search is quicker than building a dict, since a process looks up only a few ops."""
    return next((module for module, ops in OPS_BY_MODULE.items() if op_type in ops and op_type in ops.split()), None)


@cache
def _load_all() -> None:
    for module in modules():
        import_module(module)
