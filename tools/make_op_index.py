"""Writes paddle_core/ops/index.py, which says what module defines each op: `python tools/make_op_index.py`."""

import sys
import textwrap
from importlib import import_module
from importlib.machinery import ModuleSpec, PathFinder
from pathlib import Path
from typing import Any

from paddle_core import ops
from paddle_core._bundle import BundleFinder
from paddle_core.core import registry

INDEX = Path(__file__).resolve().parents[1] / "paddle_core" / "ops" / "index.py"
HEAD = '"""The ops that each module defines. `python tools/make_op_index.py` writes this file."""\n\n'


class Watcher:
    """Sees which ops each module adds as it runs, without those of the modules that it imports."""

    def __init__(self) -> None:
        self.module_of: dict[str, str] = {}

    def find_spec(self, name: str, path: Any, target: Any = None) -> ModuleSpec | None:
        if not name.startswith(f"{ops.__name__}."):
            return None
        spec = BundleFinder().find_spec(name) or PathFinder.find_spec(name, path)
        if spec is not None:
            loader: Any = spec.loader
            execute = loader.exec_module
            loader.exec_module = lambda module: self.watch(execute, module)
        return spec

    def watch(self, execute: Any, module: Any) -> None:
        before = dict(registry._table)
        execute(module)
        if changed := [op_type for op_type, old in before.items() if registry._table[op_type] is not old]:
            raise SystemExit(f"{module.__name__} redefines {changed}, so their meaning would depend on what is loaded")
        for op_type in registry._table.keys() - before.keys():
            self.module_of.setdefault(op_type, module.__name__.removeprefix(f"{ops.__name__}."))


def source() -> str:
    """Needs a process in which no op has been used."""
    assert not registry._table
    watcher = Watcher()
    sys.meta_path.insert(0, watcher)
    for module in ops.modules():
        import_module(module)
    entries = []
    for module in sorted(set(watcher.module_of.values())):
        names = " ".join(sorted(op_type for op_type, home in watcher.module_of.items() if home == module))
        lines = "".join(f"        {line}\n" for line in textwrap.wrap(names, 110))
        entries.append(f'    "{module}": """\n{lines}    """,\n')
    return f"{HEAD}OPS_BY_MODULE = {{\n{''.join(entries)}}}\n"


if __name__ == "__main__":
    Path(sys.argv[1] if sys.argv[1:] else INDEX).write_text(source(), encoding="utf-8")
