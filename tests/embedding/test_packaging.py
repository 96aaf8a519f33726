import os
import re
import sys
import sysconfig
from pathlib import Path

import numpy as np
import pytest

import paddle_core as pc
from paddle_core import framework
from paddle_core._pyinstaller import IMPORTED_BY_EXTENSIONS

from .building import PACKAGE, PROJECT, run, run_python

EXTENSIONS = sorted(path.relative_to(PROJECT) for path in (PROJECT / "paddle_core").rglob("*.pyx"))


@pytest.mark.skipif("TESTS_NEED_THE_WHEEL" not in os.environ, reason="tox and cibuildwheel ask for this check")
def test_the_checkout_does_not_hide_the_wheel():
    assert PACKAGE.parent == Path(sysconfig.get_path("platlib"))
    assert Path(pc.get_include()).parent == PACKAGE


def test_the_package_is_typed():
    assert (PACKAGE / "py.typed").exists()
    assert [str(path) for path in EXTENSIONS if not (PACKAGE.parent / path).with_suffix(".pyi").exists()] == []


@pytest.mark.skipif(not sysconfig.get_config_var("Py_GIL_DISABLED"), reason="needs a free-threaded Python")
def test_no_module_turns_the_gil_on(tmp_path):
    modules = ", ".join(".".join(path.with_suffix("").parts) for path in EXTENSIONS)
    assert run_python(f"import sys, {modules}; print(sys._is_gil_enabled())", tmp_path) == "False\n"


def test_the_pyinstaller_hook_names_all_that_compiled_modules_import():
    sources = [path for path in (PROJECT / "paddle_core").rglob("*") if path.suffix in (".pyx", ".pxi")]
    pattern = r"^\s*(?:import (\w+)|from (\w+)\S* import )"
    imported = {a or b for path in sources for a, b in re.findall(pattern, path.read_text(), re.M)}
    assert imported - {"paddle_core", *sys.builtin_module_names, *IMPORTED_BY_EXTENSIONS} == set()


def test_pyinstaller_needs_no_flags(tmp_path):
    pytest.importorskip("PyInstaller", reason="tox -e install-wheel runs this")
    program, scope = pc.Program(), pc.Scope()
    with framework.program_guard(program):
        weight = program.global_block().create_parameter(name="w", shape=[2, 1], dtype="float32")
        y = framework.matmul(framework.data("x", [1, 2], "float32"), weight)
    scope.var("w").get_tensor().set(np.float32([[3], [4]]))
    pc.Model(program, scope).extract(inputs=["x"], outputs=[y.name]).save(tmp_path / "model")
    script = "import paddle_core as pc\nprint(pc.load('model').run({'x': [[1.0, 2.0]]})[0].item())"
    (tmp_path / "app.py").write_text(script)
    run(sys.executable, "-m", "PyInstaller", "app.py", cwd=tmp_path)
    assert run(tmp_path / "dist/app/app", cwd=tmp_path) == "11.0\n"
