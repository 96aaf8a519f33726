"""PaddlePaddle's static-graph core as a small, embeddable Cython library."""

from typing import TYPE_CHECKING, Any

from paddle_core import _bundle as _bundle  # first, since it finds the others
from paddle_core import _hooks
from paddle_core._forks import import_late, late_import

if TYPE_CHECKING:
    from paddle_core import core as core
    from paddle_core import framework as framework
    from paddle_core.core import CPUPlace as CPUPlace
    from paddle_core.core import Scope as Scope
    from paddle_core.core import VarDesc as VarDesc
    from paddle_core.core.errors import PaddleCoreError as PaddleCoreError
    from paddle_core.core.include import get_include as get_include
    from paddle_core.core.limits import limits as limits
    from paddle_core.core.op_values import Ragged as Ragged
    from paddle_core.core.op_values import TensorSpec as TensorSpec
    from paddle_core.core.random_state import seed as seed
    from paddle_core.core.user_ops import define_op as define_op
    from paddle_core.core.user_ops import numpy_op as numpy_op
    from paddle_core.formats.training_state import load_state as load_state
    from paddle_core.formats.training_state import save_state as save_state
    from paddle_core.framework import Executor as Executor
    from paddle_core.framework import Program as Program
    from paddle_core.framework.preparation import prepare as prepare
    from paddle_core.kernels.cpu import available_isas as available_isas
    from paddle_core.kernels.cpu import get_isa as get_isa
    from paddle_core.kernels.cpu import get_num_threads as get_num_threads
    from paddle_core.kernels.cpu import set_isa as set_isa
    from paddle_core.kernels.cpu import set_num_threads as set_num_threads
    from paddle_core.model import Model as Model
    from paddle_core.model import load as load
    from paddle_core.model import loads as loads

__version__ = "0.1.0"

# Each name is imported when it is first used, so that a short-lived process pays only for what it does.
_NAMES_BY_MODULE = {
    "core": "CPUPlace Scope VarDesc",
    "core.errors": "PaddleCoreError",
    "core.include": "get_include",
    "core.limits": "limits",
    "core.op_values": "Ragged TensorSpec",
    "core.random_state": "seed",
    "core.user_ops": "define_op numpy_op",
    "formats.training_state": "load_state save_state",
    "framework": "Executor Program",
    "framework.preparation": "prepare",
    "kernels.cpu": "available_isas get_isa get_num_threads set_isa set_num_threads",
    "model": "Model load loads",
}
_EXPORTED = sorted(["core", "framework", *" ".join(_NAMES_BY_MODULE.values()).split()])


def _attribute(name: str) -> Any:
    if name in ("core", "framework", "inference"):
        return import_late(name)
    for module, names in _NAMES_BY_MODULE.items():
        if name in names.split():
            # Python 3.14 cannot import much on a thread with a small stack.
            imported = import_late("core.threads").with_stack_room(import_late, module)
            return globals().setdefault(name, getattr(imported, name))
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return [*_EXPORTED, "__version__"]


def _load_op(op_type: str | None) -> None:
    with late_import:
        import_late("ops").load(op_type)


def _infer_op(block: Any, op: Any) -> None:
    import_late("graph.shapes").infer_op(block, op)


_hooks.load_op, _hooks.infer_op = _load_op, _infer_op
_hooks.static_io = lambda: import_late("static_io")

if not TYPE_CHECKING:  # a type checker reads the imports above, and would take any name for valid
    __all__, __getattr__ = _EXPORTED, _attribute
