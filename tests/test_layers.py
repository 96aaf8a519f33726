"""Each layer imports only from those before it."""

import re
from pathlib import Path

import pytest

PACKAGE = Path(__file__).resolve().parents[1] / "paddle_core"
LAYERS = [
    *("core", "kernels", "ops", "graph", "runtime", "planner"),
    *("framework", "formats", "surgery", "model", "inference", "cli"),
]
IMPORT = re.compile(r"(?:from|import|cimport|include)\s+\"?paddle_core[./](\w+)|from paddle_core import ([\w, ]+)")


def sources(layer):
    found = [path for path in (PACKAGE / layer).rglob("*") if re.fullmatch(r"\.(py|pyx|pxd|pxi|c|h)", path.suffix)]
    return found or [PACKAGE / f"{layer}.py"]


def test_every_part_of_the_package_is_a_layer():
    parts = {path.stem for path in PACKAGE.iterdir() if not path.name.startswith("_") and path.name != "py.typed"}
    assert parts == set(LAYERS)


@pytest.mark.parametrize("layer", LAYERS)
def test_a_layer_imports_no_later_one(layer):
    later = set(LAYERS[LAYERS.index(layer) + 1 :])
    for path in sources(layer):
        imported = {
            name for match in IMPORT.findall(path.read_text("utf-8")) for name in re.findall(r"\w+", " ".join(match))
        }
        assert not imported & later, f"{path.relative_to(PACKAGE)} imports {sorted(imported & later)}"


def test_kernels_are_plain_c():
    assert not [path.name for path in sources("kernels") if "Python.h" in path.read_text("utf-8")]
