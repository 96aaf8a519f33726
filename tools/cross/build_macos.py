"""Compiles every C file for macOS on both processors, and links the extension. Nothing is run.

python -m tools.cross.build_macos WORK_FOLDER
"""

import os
import shlex
import sys
from pathlib import Path

from .compile_c import BUILD
from .machine import PYTHON_VERSION, fetch_python, run

OLDEST_MACOS = "11.0"
# As Zig, Python and conda name each processor.
PROCESSORS = [("aarch64", "arm64", "osx-arm64"), ("x86_64", "x86_64", "osx-64")]


def main(work_folder: str) -> None:
    work = Path(work_folder).resolve() / "macos"
    for in_zig, in_python, in_conda in PROCESSORS:
        prefix = fetch_python(in_conda, work)
        compiler = shlex.join(BUILD["zig_cc"](f"{in_zig}-macos.{OLDEST_MACOS}"))
        variables = {
            "PADDLE_CORE_BUILD": "check",
            "_PYTHON_HOST_PLATFORM": f"macosx-{OLDEST_MACOS}-{in_python}",
            "SETUPTOOLS_EXT_SUFFIX": f".{in_python}-darwin.so",
            "CC": compiler,
            "CFLAGS": f"-I{prefix}/include/python{PYTHON_VERSION}",
            "LDSHARED": f"{compiler} -shared -undefined dynamic_lookup",
        }
        run(sys.executable, "setup.py", "--quiet", "build_ext", "-b", work, environment={**os.environ, **variables})


if __name__ == "__main__":
    if len(sys.argv) != 2:
        raise SystemExit(__doc__)
    main(sys.argv[1])
