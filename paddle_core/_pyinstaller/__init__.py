"""Tells PyInstaller where paddle_core's hook is, through the `pyinstaller40` entry point."""

from pathlib import Path

# PyInstaller cannot see what a compiled module imports.
IMPORTED_BY_EXTENSIONS = [
    "hashlib", "itertools", "numpy", "operator", "os", "struct", "threading", "warnings", "weakref",
]


def get_hook_dirs() -> list[str]:
    return [str(Path(__file__).parent)]
