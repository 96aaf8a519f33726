"""Reads which of the package's modules each one imports: at the top, within a function, by name, or by cimport."""

import ast
import re
from functools import cache
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
PACKAGE = ROOT / "paddle_core"
SUFFIXES = (".py", ".pyx", ".pxd", ".pxi", ".c", ".h")
CYTHON_IMPORT = re.compile(
    r"^\s*(?:from\s+(paddle_core[\w.]*)\s+c?import\s+(\([^)]*\)|.*)|c?import\s+(paddle_core[\w.]*))", re.MULTILINE
)
HEADER = re.compile(r'(?:#include|cdef extern from)\s+"(paddle_core/[\w/]+)\.h"')
# A name that is put together at run time stands for every module that begins as it does.
BY_NAME = re.compile(r'\b(?:import_late\(f?"|LateModule\("|import_module\(f?"paddle_core\.)([\w.]+)(["{])')


def module_of(path):
    return ".".join(path.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__")


@cache
def files():
    """By module. A .pxd belongs to the module of its name, and a .pxi to the one that includes it."""
    found = {}
    for path in sorted(path for path in PACKAGE.rglob("*") if path.suffix in SUFFIXES and path.suffix != ".pxi"):
        parts = re.findall(r'^include "(\w+\.pxi)"', path.read_text("utf-8"), re.MULTILINE)
        found.setdefault(module_of(path), []).extend([path, *(path.with_name(part) for part in parts)])
    return found


def folder_of(module):
    return files()[module][0].parent


@cache
def imports():
    return {
        module: {name for path in paths for name in _named_in(path) if name in files()} - {module}
        for module, paths in files().items()
    }


def _named_in(path):
    text = path.read_text("utf-8")
    for start, end in BY_NAME.findall(text):
        name = f"paddle_core.{start}"
        yield from [name] if end == '"' else (module for module in files() if module.startswith(name))
    yield from (header.replace("/", ".") for header in HEADER.findall(text))
    if path.suffix == ".py":
        statements = _statements(ast.parse(text))
    else:
        statements = [(a or c, re.findall(r"\w+", names)) for a, names, c in CYTHON_IMPORT.findall(text)]
    for module, names in statements:
        submodules = [f"{module}.{name}" for name in names if f"{module}.{name}" in files()]
        yield from submodules
        if len(submodules) < len(names) or not names:
            yield module


def _statements(node):
    """What only a type checker reads is no import."""
    if isinstance(node, ast.Import):
        yield from ((alias.name, []) for alias in node.names)
    elif isinstance(node, ast.ImportFrom):
        assert node.level == 0, "a relative import would escape this reading"
        yield node.module, [alias.name for alias in node.names]
    elif isinstance(node, ast.If) and ast.unparse(node.test) == "TYPE_CHECKING":
        yield from (statement for child in node.orelse for statement in _statements(child))
    else:
        yield from (statement for child in ast.iter_child_nodes(node) for statement in _statements(child))


def reachable(module):
    found = set(imports()[module])
    waiting = list(found)
    while waiting:
        new = imports()[waiting.pop()] - found
        found |= new
        waiting += new
    return found
