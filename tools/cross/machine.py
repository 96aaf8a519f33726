"""Running commands, and fetching the Python of another system."""

import os
import shutil
import subprocess
import sys
from collections.abc import Mapping
from pathlib import Path

PROJECT = Path(__file__).resolve().parents[2]
# A wheel is tagged for the Python that builds it, so the other system's has the same version.
PYTHON_VERSION = f"{sys.version_info.major}.{sys.version_info.minor}"


def require(programs: Mapping[str, str]) -> None:
    """Each program comes with the Debian packages that install it."""
    if missing := [packages for program, packages in programs.items() if not shutil.which(program)]:
        raise SystemExit(f"Some programs are missing. On Debian or Ubuntu: apt-get install {' '.join(missing)}")


def run(*command: str | Path, environment: Mapping[str, str] = os.environ, folder: Path = PROJECT) -> None:
    """Exits if it fails. Its three streams are pipes, since Python under Wine refuses some other kinds."""
    print("+", *command, flush=True)
    with subprocess.Popen(
        command, env=environment, cwd=folder, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.STDOUT
    ) as process:
        assert process.stdin and process.stdout
        process.stdin.close()
        while output := os.read(process.stdout.fileno(), 1 << 16):
            sys.stdout.buffer.write(output)
            sys.stdout.buffer.flush()
    if process.returncode:
        raise SystemExit(f"{command[0]} exited with status {process.returncode}")


def fetch_python(platform: str, work: Path) -> Path:
    """The prefix of conda-forge's CPython for one of conda's platforms, such as win-64."""
    prefix = work / f"python{PYTHON_VERSION}-{platform}"
    if not any(prefix.glob("conda-meta/python-3*.json")):
        if not shutil.which("micromamba"):
            raise SystemExit("micromamba is missing. It fetches the other system's Python from conda-forge.")
        options = ["--quiet", "--yes", "--override-channels", "--channel", "conda-forge", "--platform", platform]
        run("micromamba", "create", *options, "--prefix", prefix, f"python={PYTHON_VERSION}")
    return prefix
