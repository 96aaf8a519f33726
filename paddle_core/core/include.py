"""Where the C headers are."""

from pathlib import Path

_PACKAGE = Path(__file__).resolve().parents[1]


def get_include() -> str:
    """The folder to add to the include path of an extension that builds on paddle_core."""
    installed = _PACKAGE / "include"
    # In a checkout, and so in an editable install, the headers lie beside the package.
    return str(installed if (installed / "paddle_core" / "api.h").is_file() else _PACKAGE.parent / "include")
