"""What a process imports on its way to a first result, and where that comes from."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import paddle_core.graph
from paddle_core import _bundle
from paddle_core.cli import digits

from .test_processes import output_of

FIRST_RESULT = """
import sys
import numpy as np

before = set(sys.modules)
import paddle_core as pc

pc.load(sys.argv[1]).run([np.zeros((1, 1, 9, 8), "float32")])
print(*sys.modules.keys() - before)
"""
UNNEEDED = (
    *("framework.program", "formats.weight_map", "core.attr_values", "runtime.numpy_call"),
    *("planner.rewrites.int8", "planner.rewrites.attention", "graph.control_lowering", "surgery"),
)
SLOW = ("dataclasses", "hashlib", "json", "pathlib", "pkgutil", "shutil", "subprocess", "tempfile")


def test_a_first_result_needs_only_bundled_modules_and_none_for_other_work():
    imported = set(output_of("-c", FIRST_RESULT, digits.MODEL).split())
    assert "paddle_core.planner.passes" in imported
    assert imported.isdisjoint([*SLOW, *(f"paddle_core.{name}" for name in UNNEEDED)])
    ours = {name for name in imported if name.startswith("paddle_core")}
    assert ours - _bundle.COMPILED_MODULES - _bundle._INDEX.keys() == {"paddle_core._native"}


@pytest.fixture
def moved_source(tmp_path, monkeypatch):
    """The source of `paddle_core.graph`, as if the package had been installed in another folder."""
    if sys.flags.optimize:
        pytest.skip("the bundled bytecode keeps its assertions, and so is not used")
    (tmp_path / "graph").mkdir()
    monkeypatch.setattr(_bundle, "_PACKAGE", f"{tmp_path}{os.sep}")
    return Path(shutil.copy(paddle_core.graph.__file__, tmp_path / "graph"))


def test_bundled_bytecode_knows_its_source(moved_source):
    spec = _bundle.BundleFinder().find_spec("paddle_core.graph")
    assert spec.submodule_search_locations == [str(moved_source.parent)]
    code = spec.loader.get_code(spec.name)
    assert code.co_filename == spec.origin == str(moved_source)
    assert code.co_consts == compile(moved_source.read_bytes(), "", "exec").co_consts


def test_an_edited_or_missing_source_is_left_to_python(moved_source):
    moved_source.write_bytes(moved_source.read_bytes().replace(b"What", b"That"))  # the size stays
    assert _bundle.BundleFinder().find_spec("paddle_core.graph") is None
    moved_source.unlink()
    assert _bundle.BundleFinder().find_spec("paddle_core.graph") is None


def test_a_clone_that_hides_the_installed_package_says_so(tmp_path):
    (tmp_path / "paddle_core").mkdir()
    for module in (paddle_core, _bundle):
        shutil.copy(module.__file__, tmp_path / "paddle_core")
    done = subprocess.run([sys.executable, "-c", "import paddle_core"], cwd=tmp_path, capture_output=True, text=True)
    assert "start Python in another folder" in done.stderr
