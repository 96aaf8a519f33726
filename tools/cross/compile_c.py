"""Compiles the platform layer and the kernels for other systems, and fails on any warning. Nothing is run.

python -m tools.cross.compile_c TARGET...    as Zig names them, such as x86_64-windows-gnu
"""

import os
import runpy
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from .machine import PROJECT

BUILD = runpy.run_path(str(PROJECT / "setup.py"))
_QUICK = ["-O0", "-Wall", "-Wextra", "-Werror"]


def compile_kernels(target: str, folder: Path) -> int:
    """Returns how many objects it made."""

    def compile_c(source: str, copy: str = "probe", flags: Sequence[str] = ()) -> str:
        made = str(folder / f"{copy}.{'.'.join(Path(source).parts[-2:])}.o")
        includes = [f"-I{each}" for each in BUILD["INCLUDE_DIRS"]]
        command = [*BUILD["zig_cc"](target), *includes, *BUILD["COMMON_FLAGS"], *flags, *_QUICK, "-c", source]
        if subprocess.run([*command, "-o", made], cwd=PROJECT).returncode:
            raise SystemExit(f"the {copy} copy of {source} does not compile for {target}")
        return made

    compilations = BUILD["c_compilations"](BUILD["instruction_sets"](folder, compile_c))
    with ThreadPoolExecutor(os.cpu_count()) as workers:
        return len(list(workers.map(lambda each: compile_c(each.source, each.folder, each.flags), compilations)))


if __name__ == "__main__":
    if not sys.argv[1:]:
        raise SystemExit(__doc__)
    for name in sys.argv[1:]:
        with tempfile.TemporaryDirectory() as scratch:
            print(f"{name}: {compile_kernels(name, Path(scratch))} objects", flush=True)
