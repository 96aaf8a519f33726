"""Making `import paddle` resolve to paddle_core, for code that cannot be changed."""

import sys
from importlib import import_module
from importlib.util import find_spec

from paddle_core.core.errors import AlreadyExistsError
from paddle_core.standin.importer import Importer, StandIn
from paddle_core.standin.package_names import PACKAGE_NAMES
from paddle_core.standin.static_names import STATIC_NAMES


def install(*, shadow: bool = False) -> None:
    """Make `import paddle` give the stand-in, whose `inference` is `paddle_core.inference`, in this process.

    If Paddle is installed, this raises unless `shadow` is true. If it has been imported, this always raises.
    """
    present = sys.modules.get("paddle")
    if isinstance(present, StandIn):
        return
    if present is not None:
        raise AlreadyExistsError("paddle has already been imported, so paddle_core.inference cannot stand in for it")
    spec = find_spec("paddle") if "paddle" not in sys.modules else None
    if spec is not None and spec.origin is not None and not shadow:  # a bare folder called paddle has no origin
        raise AlreadyExistsError(f"Paddle is installed at '{spec.origin}'; call install(shadow=True) to hide it")
    sys.modules.pop("paddle", None)  # a None there would block the import
    sys.meta_path.insert(0, Importer(PACKAGE_NAMES, STATIC_NAMES))
    vars(import_module("paddle"))["inference"] = sys.modules["paddle.inference"] = sys.modules["paddle_core.inference"]


def uninstall() -> None:
    """Undo `install`. Modules that have imported the stand-in keep it."""
    if isinstance(sys.modules.get("paddle"), StandIn):
        sys.meta_path[:] = [finder for finder in sys.meta_path if not isinstance(finder, Importer)]
        for name in [name for name in sys.modules if name.partition(".")[0] == "paddle"]:
            del sys.modules[name]
