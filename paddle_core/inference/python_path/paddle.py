"""What `import paddle` finds under `paddle-core exec`. It puts the stand-in in its own place."""

import os
import sys
from importlib.util import find_spec, module_from_spec, spec_from_file_location


def _import_the_enclosing_package() -> None:
    """For a Python of another environment. The rest of our site-packages, which could hide its own, stays unseen."""
    package = os.path.dirname(os.path.dirname(os.path.dirname(__file__)))
    spec = spec_from_file_location("paddle_core", os.path.join(package, "__init__.py"))
    assert spec and spec.loader
    sys.modules["paddle_core"] = module_from_spec(spec)
    spec.loader.exec_module(sys.modules["paddle_core"])


def _install() -> None:
    if find_spec("paddle_core") is None:
        _import_the_enclosing_package()
    try:
        from paddle_core.inference import install
    except ImportError as error:  # as when that Python is of another release, or lacks NumPy
        raise ImportError(f"'{sys.executable}' cannot import paddle_core ({error}); install it there") from error
    del sys.modules["paddle"]
    install(shadow=True)


def __getattr__(name: str) -> object:
    """A thread that imported `paddle` while this file ran holds this module, and not the stand-in."""
    if sys.modules.get("paddle") is _this:
        raise AttributeError(name)
    return getattr(sys.modules["paddle"], name)


_this = sys.modules[__name__]
if __name__ == "paddle":
    _install()
