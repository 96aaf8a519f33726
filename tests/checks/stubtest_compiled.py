"""Runs stubtest on every compiled module of the installed paddle_core. One that has no stub fails."""

import importlib
import re
import subprocess
import sys
import tempfile
from pathlib import Path

import paddle_core

PACKAGE = Path(paddle_core.__file__).parent


def excused(name):
    """A stub must have each function and class that its module defines. It may leave out imports and data."""
    module = importlib.import_module(name)
    stub = PACKAGE.parent.joinpath(*name.split(".")).with_suffix(".pyi").read_text()
    for member, value in vars(module).items():
        is_own = callable(value) and getattr(value, "__module__", None) == name
        if not is_own and not re.search(rf"^(def |class )?{member}\b", stub, re.M):
            yield f"{name}.{member}"
        # Cython records no signature for an __init__ without parameters.
        elif isinstance(value, type) and "__init__" in vars(value) and value.__text_signature__ in (None, "()"):
            yield f"{name}.{member}.__init__"


files = [path.relative_to(PACKAGE.parent) for path in PACKAGE.rglob("*.so")]
modules = sorted({".".join([*path.parent.parts, path.name.partition(".")[0]]) for path in files})
with tempfile.NamedTemporaryFile("w") as allowlist:
    print(*(re.escape(entry) for name in modules for entry in excused(name)), sep="\n", file=allowlist, flush=True)
    options = ["--concise", "--allowlist", allowlist.name, "--ignore-unused-allowlist"]
    sys.exit(subprocess.call([sys.executable, "-m", "mypy.stubtest", *options, *modules]))
