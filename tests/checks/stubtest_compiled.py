"""Runs stubtest on every compiled module of the installed paddle_core. One that has no stub fails."""

import subprocess
import sys
from pathlib import Path

import paddle_core

package = Path(paddle_core.__file__).parent
files = [path.relative_to(package.parent) for path in package.rglob("*.so")]
modules = sorted({".".join([*path.parent.parts, path.name.partition(".")[0]]) for path in files})
sys.exit(subprocess.call([sys.executable, "-m", "mypy.stubtest", "--concise", *modules]))
