"""Runs stubtest on every compiled module of the installed paddle_core. One that offers Python nothing needs no stub."""

import importlib
import re
import subprocess
import sys
import tempfile
from pathlib import Path

import paddle_core
from paddle_core._bundle import COMPILED_MODULES

PACKAGE = Path(paddle_core.__file__).parent


def stub_of(name):
    return PACKAGE.parent.joinpath(*name.split(".")).with_suffix(".pyi")


def own_members(name):
    members = vars(importlib.import_module(name)).items()
    return [member for member, value in members if callable(value) and getattr(value, "__module__", None) == name]


def excused(name):
    """A stub must have each function and class that its module defines. It may leave out imports and data."""
    module = importlib.import_module(name)
    stub, own = stub_of(name).read_text(), own_members(name)
    for member, value in vars(module).items():
        if member not in own and not re.search(rf"^(def |class )?{member}\b", stub, re.M):
            yield f"{name}.{member}"
        # Cython records no signature for an __init__ without parameters.
        elif isinstance(value, type) and "__init__" in vars(value) and value.__text_signature__ in (None, "()"):
            yield f"{name}.{member}.__init__"


compiled = ["paddle_core._native", *sorted(COMPILED_MODULES)]
modules = [name for name in compiled if stub_of(name).exists()]
public = [name for name in compiled if any(not member.startswith("_") for member in own_members(name))]
if lacking := [name for name in public if name not in modules]:
    sys.exit(f"These modules define functions or classes, and have no stub: {', '.join(lacking)}")
with tempfile.NamedTemporaryFile("w") as allowlist:
    print(*(re.escape(entry) for name in modules for entry in excused(name)), sep="\n", file=allowlist, flush=True)
    options = ["--concise", "--allowlist", allowlist.name, "--ignore-unused-allowlist"]
    sys.exit(subprocess.call([sys.executable, "-m", "mypy.stubtest", *options, *modules]))
