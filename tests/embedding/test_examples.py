"""Builds each example by its own build file, and uses it in a new process that imports it before the library."""

import shutil

import pytest

from .building import PROJECT, SOURCES, build_extension, compile_c, install, run, run_python

EXAMPLES = PROJECT / "examples"


def use(folder, module, call):
    shutil.copy(SOURCES / "use_examples.py", folder)
    assert run_python(f"import {module}, use_examples; use_examples.{call}; print('done')", folder) == "done\n"


@pytest.fixture(scope="module")
def examples(tmp_path_factory):
    folder = tmp_path_factory.mktemp("examples")
    shutil.copy(EXAMPLES / "gap_in_numpy.py", folder)
    return install(EXAMPLES / "cython_op", folder)


@pytest.mark.parametrize("module", ["gap_in_numpy", "gap_op"])
def test_gap_works_in_a_loop_with_its_gradient_and_after_saving(examples, module):
    use(examples, module, "gap_in_a_loop_with_its_gradient()")


@pytest.mark.parametrize("module", ["gap_in_numpy", "gap_op"])
def test_gap_makes_a_real_model_run(shared, examples, module):
    use(examples, module, f"gap_in_a_real_model({str(shared / 'graphs' / 'custom_op_gap')!r})")


def test_the_cython_package_runs_a_program(examples):
    use(examples, "gap_op", "gap_without_the_gil(gap_op.pool)")


def test_the_c_extension(tmp_path):
    use(install(EXAMPLES / "c_extension", tmp_path), "cube_op", "cube_in_a_saved_loop(cube_op.call)")


def test_the_headers_are_standard_c_with_integers_of_fixed_width(tmp_path):
    compile_c(SOURCES / "without_gnu.c", tmp_path / "check.exe", "-std=c99", "-pedantic-errors", "-Wno-unused")
    assert run(tmp_path / "check.exe").split() == ["24", "0", "-1", "-1"]


@pytest.mark.parametrize("standard", ["c99", "c++11"])
def test_the_headers_compile_without_a_warning(tmp_path, standard):
    flags = [f"-std={standard}", "-Wall", "-Wextra", "-Werror"]
    build_extension(EXAMPLES / "c_extension/cube_op.c", tmp_path, *flags, cplusplus="+" in standard)
    use(tmp_path, "cube_op", "cube_in_a_saved_loop(cube_op.call)")
