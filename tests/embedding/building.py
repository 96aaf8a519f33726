"""Builds extensions against the paddle_core under test, and runs them in new processes."""

import os
import shlex
import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path

import paddle_core
from tests.systems import ON_WINDOWS

PROJECT = Path(__file__).resolve().parents[2]
PACKAGE = Path(paddle_core.__file__).parent
SOURCES = Path(__file__).parent / "sources"
FREE_THREADED = bool(sysconfig.get_config_var("Py_GIL_DISABLED"))


def run(*command, cwd=None, path=None):
    """The output of a command that must succeed. `path` goes first on its module path."""
    environment = dict(os.environ, CFLAGS="-O0")
    environment["PYTHONPATH"] = os.pathsep.join(str(part) for part in (path, os.environ.get("PYTHONPATH")) if part)
    done = subprocess.run(
        list(map(str, command)), cwd=cwd, env=environment, capture_output=True, text=True, timeout=600
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def run_python(code, folder):
    return run(sys.executable, "-W", "error::RuntimeWarning", "-c", code, cwd=folder, path=folder)


def compiler_for(cplusplus):
    variable = "CXX" if cplusplus else "CC"
    if ON_WINDOWS:  # MSVC takes other flags. It builds the examples, where it is installed
        mingw = shlex.split(os.environ.get(variable) or ("g++" if cplusplus else "gcc"))
        return [*mingw, "-DMS_WIN64=", "-static", *["-DPy_GIL_DISABLED"] * FREE_THREADED]
    return shlex.split(os.environ.get(variable) or sysconfig.get_config_var(variable))


def flags_of_an_extension():
    if ON_WINDOWS:
        python = f"python{sysconfig.get_config_var('py_version_nodot')}{'t' * FREE_THREADED}"
        return ["-shared", f"-L{Path(sys.base_prefix, 'libs')}", f"-l{python}"]
    return ["-bundle", "-undefined", "dynamic_lookup"] if sys.platform == "darwin" else ["-shared", "-fPIC"]


def compile_c(source, target, *flags, cplusplus=False, include=None):
    includes = [f"-I{include or paddle_core.get_include()}", "-isystem", sysconfig.get_path("include")]
    run(*compiler_for(cplusplus), *includes, "-x", "c++" if cplusplus else "c", source, *flags, "-o", target)


def build_extension(source, folder, *flags, cplusplus=False, include=None):
    """Compile a .c or .pyx file into `folder`, linking nothing of ours. Cython looks in `include` first, too."""
    if source.suffix == ".pyx":
        generated = folder / f"{source.stem}.c"
        options = ["-3", "-X", "freethreading_compatible=True", *["--cplus"] * cplusplus, "-I", include or folder]
        run(sys.executable, "-m", "cython", *options, shutil.copy(source, folder), "-o", generated, cwd=folder)
        source = generated
    target = folder / (source.stem + sysconfig.get_config_var("EXT_SUFFIX"))
    compile_c(source, target, *flags_of_an_extension(), *flags, cplusplus=cplusplus, include=include)
    return target


def install(project, folder):
    """Build a project by its own build file, and install it in `folder`."""
    copy = shutil.copytree(project, folder / "source", ignore=shutil.ignore_patterns("build", "*.egg-info"))
    options = ["--no-build-isolation", "--no-deps", "--no-index", "--no-cache-dir", "--target", folder]
    run(sys.executable, "-m", "pip", "install", *options, copy, cwd=folder)
    return folder
