"""Runs cython-lint on every Cython file of the project. It takes only file names, and tox expands no patterns."""

import subprocess
import sys
from pathlib import Path

PROJECT = Path(__file__).resolve().parents[2]
FOLDERS = ["paddle_core", "examples", "tests", "benchmarks/sources"]

files = sorted(path for folder in FOLDERS for path in (PROJECT / folder).rglob("*") if path.suffix in (".pyx", ".pxd"))
sys.exit(subprocess.call(["cython-lint", *files], cwd=PROJECT))
