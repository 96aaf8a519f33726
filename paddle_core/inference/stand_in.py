"""Making `from paddle import inference` resolve to this package, for code that cannot be changed."""

import sys
from importlib.machinery import ModuleSpec
from importlib.util import find_spec
from types import ModuleType
from typing import NoReturn

from paddle_core.core.errors import AlreadyExistsError

_PADDLE_VERSION = "3.0.0"  # callers compare it to decide whether to pass a .json model
_DEVICES = ("cuda", "rocm", "xpu", "npu", "mlu", "cinn")


class _StandIn(ModuleType):
    def __getattr__(self, name: str) -> NoReturn:
        raise AttributeError(
            f"{self.__name__}.{name} is not there: this `paddle` is paddle_core's stand-in, which has paddle.inference"
        )


def install(*, shadow: bool = False) -> None:
    """Make `import paddle` give a small module whose `inference` is `paddle_core.inference`, in this process.

    If Paddle is installed, this raises unless `shadow` is true. If it has been imported, this always raises.
    """
    present = sys.modules.get("paddle")
    if isinstance(present, _StandIn):
        return
    if present is not None:
        raise AlreadyExistsError("paddle has already been imported, so paddle_core.inference cannot stand in for it")
    spec = find_spec("paddle") if "paddle" not in sys.modules else None
    if spec is not None and spec.origin is not None and not shadow:  # a bare folder called paddle has no origin
        raise AlreadyExistsError(f"Paddle is installed at '{spec.origin}'; call install(shadow=True) to hide it")
    inference = sys.modules["paddle_core.inference"]
    queries = {f"is_compiled_with_{name}": lambda: False for name in _DEVICES} | {"get_device": lambda: "cpu"}
    device = _module("paddle.device", **queries)
    paddle = _module("paddle", __version__=_PADDLE_VERSION, __path__=[], inference=inference, device=device, **queries)
    sys.modules.update({"paddle": paddle, "paddle.device": device, "paddle.inference": inference})


def uninstall() -> None:
    """Undo `install`. Modules that have imported the stand-in keep it."""
    if isinstance(sys.modules.get("paddle"), _StandIn):
        for name in ("paddle", "paddle.device", "paddle.inference"):
            sys.modules.pop(name, None)


def _module(name: str, **members: object) -> _StandIn:
    module = _StandIn(name)
    vars(module).update(members, __spec__=ModuleSpec(name, None))
    return module
