import os
import re
import sys
import sysconfig
from importlib import import_module
from importlib.machinery import EXTENSION_SUFFIXES
from pathlib import Path

import numpy as np
import pytest

import paddle_core as pc
from paddle_core import _native, framework
from paddle_core._bundle import COMPILED_MODULES
from paddle_core._pyinstaller import IMPORTED_BY_EXTENSIONS

from .building import PACKAGE, PROJECT, run, run_python

CYTHON_MODULES = sorted(
    ".".join(path.relative_to(PROJECT).with_suffix("").parts) for path in (PROJECT / "paddle_core").rglob("*.pyx")
)


@pytest.mark.skipif("TESTS_NEED_THE_WHEEL" not in os.environ, reason="tox and cibuildwheel ask for this check")
def test_the_checkout_does_not_hide_the_wheel():
    assert PACKAGE.parent == Path(sysconfig.get_path("platlib"))
    assert Path(pc.get_include()).parent == PACKAGE


def test_the_package_is_typed():
    assert (PACKAGE / "py.typed").exists()


def test_one_extension_holds_every_cython_module():
    assert sorted(COMPILED_MODULES) == CYTHON_MODULES
    assert {import_module(name).__file__ for name in CYTHON_MODULES} == {_native.__file__}


def test_a_cython_module_runs_only_when_it_is_imported(tmp_path):
    script = "import sys, paddle_core.core.memory; print([name for name in sys.modules if '.ops' in name])"
    assert run_python(script, tmp_path) == "[]\n"


def test_a_file_left_by_an_older_build_does_not_hide_a_module(tmp_path):
    (tmp_path / f"cpu{EXTENSION_SUFFIXES[0]}").write_text("stale")
    script = "from paddle_core import kernels; kernels.__path__.insert(0, '.'); import paddle_core.kernels.cpu as cpu"
    assert run_python(f"{script}; print(cpu.__file__)", tmp_path) == f"{_native.__file__}\n"


@pytest.mark.skipif(not sysconfig.get_config_var("Py_GIL_DISABLED"), reason="needs a free-threaded Python")
def test_no_module_turns_the_gil_on(tmp_path):
    modules = ", ".join(CYTHON_MODULES)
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
