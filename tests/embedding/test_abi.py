"""What compiled consumers depend on must not change unless PC_ABI_VERSION does.

After adding to the API, or after raising the version, rewrite the snapshot: python -m tests.embedding.test_abi
"""

import ctypes
import re
import shutil
import tempfile
from pathlib import Path

import pytest

import paddle_core
from paddle_core.core import api

from .building import PACKAGE, PROJECT, SOURCES, build_extension, compile_c, run, run_python

SNAPSHOT = Path(__file__).with_name("abi_snapshot.txt")
HEADERS = Path(paddle_core.get_include(), "paddle_core")
TRY_IMPORT = "try:\n    import {}\nexcept ImportError as error:\n    print(error)"


def signatures():
    name_of = ctypes.PYFUNCTYPE(ctypes.c_char_p, ctypes.py_object)(("PyCapsule_GetName", ctypes.pythonapi))
    return [f"function {name}: {name_of(capsule).decode()}" for name, capsule in api.__pyx_capi__.items()]


def fields_of(body):
    body = re.sub(r"union \{[^}]*\}", "union", body)
    for declaration in filter(str.strip, body.split(";")):
        declaration = " ".join(declaration.split())
        pointer = re.search(r"\(\*(\w+)\)", declaration)
        for name in [pointer[1]] if pointer else re.findall(r"(\w+)(?:\[\w+\])?(?:,|$)", declaration):
            yield name, declaration


def layouts(folder):
    """Every struct field, enum value and function type of the headers, as the C compiler sees them."""
    text = re.sub(r"/\*.*?\*/", "", "".join(path.read_text() for path in sorted(HEADERS.glob("*.h"))), flags=re.S)
    facts = {"PC_ABI_VERSION": "PC_ABI_VERSION", "PC_UNKNOWN": "PC_UNKNOWN"}
    for body in re.findall(r"\benum\b[^{;]*\{([^}]*)\}", text):
        facts |= {f"value {name}": name for name in re.findall(r"PC_\w+", body)}
    for struct, body in re.findall(r"^(?:typedef )?struct (\w+) \{(.*?)^\}", text, re.S | re.M):
        if struct == "pc_api":
            facts |= {f"table {name}": f"offsetof(pc_api, {name})" for name in re.findall(r"F\([^,]+, (pc_\w+),", text)}
        elif "PyObject_HEAD" not in body:  # whose size is the interpreter's affair
            facts[f"size {struct}"] = f"sizeof({struct})"
            facts |= {f"field {struct}.{name} <{c}>": f"offsetof({struct}, {name})" for name, c in fields_of(body)}
    prints = "".join(f'printf("{label} = %lld\\n", (long long){code});' for label, code in facts.items())
    (folder / "layouts.c").write_text(f"#include <paddle_core/api_table.h>\nint main(void) {{ {prints} }}")
    compile_c(folder / "layouts.c", folder / "layouts.exe")
    inline = [" ".join(head.split()) for head in re.findall(r"^static inline [^{]*", text, re.M)]
    return run(folder / "layouts.exe").splitlines() + re.findall(r"^typedef \w+ \(\*.*", text, re.M) + inline


def test_the_abi_matches_its_snapshot(tmp_path):
    current, promised = {*signatures(), *layouts(tmp_path)}, set(SNAPSHOT.read_text().splitlines())
    assert not promised - current, "this breaks compiled consumers: undo it, or raise the ABI version"
    assert not current - promised, "this adds to the ABI: rewrite the snapshot, as this file's docstring says"


def test_c_and_cython_have_one_version_and_the_same_functions():
    (version,) = re.findall(r"#define PC_ABI_VERSION (\d+)", (HEADERS / "api_types.h").read_text())
    in_table = set(re.findall(r"F\([^,]+, (pc_\w+),", (HEADERS / "api_table.h").read_text()))
    assert in_table == {name for name in api.__pyx_capi__ if name.startswith("pc_")}
    assert any(name.startswith(f"ABI_version_{version}_") for name in api.__pyx_capi__)


def test_the_tests_and_examples_call_every_function():
    callers = (SOURCES / "consumer.pyx").read_text() + (PROJECT / "examples/c_extension/cube_op.c").read_text()
    assert [name for name in api.__pyx_capi__ if name.startswith("pc_") and f"{name}(" not in callers] == []


def edit(path, old, new):
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new))


def test_a_cython_consumer_of_another_version_is_refused(tmp_path):
    other = tmp_path / "other"
    shutil.copytree(HEADERS, other / "paddle_core")
    shutil.copytree(PACKAGE / "core", other / "paddle_core/core")
    (other / "paddle_core/__init__.py").touch()
    edit(other / "paddle_core/core/api.pxd", "ABI_version_1_", "ABI_version_0_")
    edit(other / "paddle_core/core/api.pxd", "pc_var_to_object(pc_var* var)", "pc_var_to_object(int var)")
    (other / "stale.pyx").write_text("from paddle_core.core cimport pc_var_to_object\ndef f(): pc_var_to_object(0)")
    build_extension(other / "stale.pyx", tmp_path, include=other)
    assert "ABI_version_0_is_incompatible" in run_python(TRY_IMPORT.format("stale"), tmp_path)


@pytest.mark.parametrize(
    ("header", "old", "new", "message"),
    [
        ("api_types.h", "PC_ABI_VERSION 1", "PC_ABI_VERSION 0", "ABI version 0, which is incompatible"),
        ("api_table.h", "/* Running */", "F(int, pc_from_the_future, (void))", "newer paddle_core"),
    ],
)
def test_a_c_consumer_of_another_version_is_refused(tmp_path, header, old, new, message):
    edit(shutil.copytree(HEADERS, tmp_path / "other/paddle_core") / header, old, new)
    build_extension(PROJECT / "examples/c_extension/cube_op.c", tmp_path, include=tmp_path / "other")
    assert message in run_python(TRY_IMPORT.format("cube_op"), tmp_path)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        SNAPSHOT.write_text("\n".join(sorted(signatures()) + layouts(Path(scratch))) + "\n")
