"""Builds one extension, paddle_core._native, from every .pyx and .c file in the package.

PADDLE_CORE_BUILD picks a variant, each in a build folder of its own:
  release  the default
  quick    as release, but with the Cython modules hardly optimised, so that it compiles faster
  check    not optimised at all, to see that it compiles
  dev      compiles faster too, with warnings, and runs the AVX-512 kernels' logic on any AVX2 machine
  address  AddressSanitizer and UndefinedBehaviorSanitizer
  thread   ThreadSanitizer
  fuzz     as address, with libFuzzer's coverage; needs CC=clang

docs/platforms.md says which compilers will do, and how to build for another system.
"""

import _imp
import marshal
import os
import platform
import re
import shlex
import subprocess
import sys
import sysconfig
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple

from setuptools import Extension, setup
from setuptools.command.build_ext import build_ext, new_compiler
from setuptools.errors import CompileError

VARIANT = os.environ.get("PADDLE_CORE_BUILD", "release")
SANITIZE = {
    "address": "-fsanitize=address,undefined",
    "thread": "-fsanitize=thread",
    "fuzz": "-fsanitize=address,undefined,fuzzer-no-link",
}.get(VARIANT)
VARIANTS = ("release", "quick", "check", "dev", "address", "thread", "fuzz")
if VARIANT not in VARIANTS:
    raise SystemExit(f"PADDLE_CORE_BUILD is {VARIANT!r}; it can be {', '.join(VARIANTS)}")

TARGET = sysconfig.get_platform()  # a cross build sets _PYTHON_HOST_PLATFORM
FOR_WINDOWS = TARGET.startswith("win")
FREE_THREADED = bool(sysconfig.get_config_var("Py_GIL_DISABLED"))
if TARGET.endswith("universal2") and "ARCHFLAGS" not in os.environ:  # each processor has kernels of its own
    os.environ["ARCHFLAGS"] = f"-arch {platform.machine()}"
    os.environ["_PYTHON_HOST_PLATFORM"] = TARGET.replace("universal2", platform.machine())

JOBS = os.cpu_count() or 1
PACKAGE = Path("paddle_core")
INCLUDE_DIRS = ["include", "."]
HEADERS = sorted(str(path) for folder in (Path("include"), PACKAGE) for path in folder.rglob("*.h"))
BUNDLE = PACKAGE / "_native.c"
C_SOURCES = sorted(set(PACKAGE.rglob("*.c")) - {BUNDLE})
CYTHON_SOURCES = sorted(PACKAGE.rglob("*.pyx"))
# The Python modules whose bytecode the extension holds too; see _bundle.py. With all of them the wheel would be large.
STARTUP = """
    **/__init__.py *.py core/*.py formats/*.py framework/executor.py graph/*.py ops/*.py ops/control/*.py
    ops/linear/*.py ops/math/*.py ops/tensor/*.py planner/**/*.py platform/*.py runtime/*.py
"""
STARTUP_SOURCES = sorted({source for pattern in STARTUP.split() for source in PACKAGE.glob(pattern)})

# Results must not depend on whether the compiler chose to fuse a multiply and an add.
COMMON_FLAGS = ["-ffp-contract=off", "-fno-math-errno", "-g0", "-fvisibility=hidden"]
KERNEL_FLAGS = ["-O0" if VARIANT == "check" else "-O3", "-std=gnu11", "-ffunction-sections", "-Wno-psabi"]
CYTHON_FLAGS = [{"release": "-O2", "quick": "-Og", "check": "-O0"}.get(VARIANT, "-O1")]
CYTHON_FLAGS += ["-DCYTHON_NO_PYINIT_EXPORT", "-DCYTHON_COMPRESS_STRINGS=0"]  # or each import would decompress them
LINK_FLAGS = [] if FOR_WINDOWS else ["-pthread", "-lm"]
# Conda's Pythons ask for link-time optimisation, which would compile everything again at each link.
COMMON_FLAGS += ["-fno-lto"]
LINK_FLAGS += ["-fno-lto"]
if SANITIZE:
    COMMON_FLAGS += [SANITIZE, "-g1", "-fno-wrapv", "-fno-sanitize-recover=all", "-fno-omit-frame-pointer", "-UNDEBUG"]
    KERNEL_FLAGS += ["-O1"]
    LINK_FLAGS += [SANITIZE]
elif TARGET.startswith("linux") or FOR_WINDOWS:
    LINK_FLAGS += ["-Wl,--gc-sections", "-s"] if VARIANT == "release" else ["-Wl,--gc-sections", "-Wl,-O0"]
if VARIANT == "fuzz":
    # Clang lacks the macro, and with recovery one run reports every place with undefined behaviour.
    COMMON_FLAGS += ["-D__SANITIZE_ADDRESS__=1", "-fsanitize-recover=undefined"]
    CYTHON_FLAGS += ["-fno-sanitize=pointer-overflow"]  # Cython's own call wrappers add 0 to NULL
if VARIANT == "dev":
    KERNEL_FLAGS += ["-Wall", "-Wextra", "-Werror=implicit-function-declaration"]
    COMMON_FLAGS += ["-DPCK_EMULATE_AVX512"]

DIRECTIVES = {
    "language_level": 3,
    "annotation_typing": False,
    "auto_pickle": False,
    "autotestdict": False,
    "binding": False,
    "cdivision": True,
    "embedsignature": True,
    "embedsignature.format": "clinic",
    "freethreading_compatible": True,
}


# The list is read from an object file, so it is the one that the kernels will see, whatever the compiler's target.
PROBE = """
#include "paddle_core/platform/instruction_sets.h"
#if defined(__clang__) && __clang_major__ < 15
#warning "This Clang makes matrix products about three times as slow. Set CC to GCC, or to a recent Clang such as 19."
#endif
#define ROW(name, number, lanes, registers, flags, ...) \\
    #name " " flags " -DVF_LANES=" #lanes " -DVF_REGISTERS=" #registers ";"
const char list[] = "instruction sets[" ROW(portable, 0, 4, 16, "", ) PC_INSTRUCTION_SETS(ROW, ) "]";
"""
WHICH_COMPILER = (
    "For Windows, paddle_core needs Clang with MinGW's UCRT headers, not MSVC or GCC. Unset CC, and the build uses the "
    "Clang in the ziglang package."
    if FOR_WINDOWS
    else "paddle_core needs GCC 11 or later, or Clang 13 or later. CC names the one to use."
)

# Zig would link its own plain versions of these, or MinGW's for the x87. Microsoft's are tuned for each processor.
LIBM = "acos asin atan atan2 ceil cos cosh exp exp2 floor fmod lgamma log log10 log2 pow round sin sinh tan tanh trunc"
FROM_WINDOWS = {
    "vcruntime140.dll": ["memcmp", "memcpy", "memmove", "memset"],
    "api-ms-win-crt-math-l1-1-0.dll": [name + suffix for name in LIBM.split() for suffix in ("", "f")],
}


def instruction_sets(folder: Path, compile_c: Callable[[str], str]) -> dict[str, list[str]]:
    """The flags of each copy of a *_simd.c file. `compile_c` takes a source, and returns its object file."""
    folder.mkdir(parents=True, exist_ok=True)
    (probe := folder / "probe.c").write_text(PROBE)
    try:
        lists = set(re.findall(rb"instruction sets\[(.*?);\]", Path(compile_c(str(probe))).read_bytes()))
    except (CompileError, OSError) as error:
        raise SystemExit(f"{error}\n\nThis compiler will not do. {WHICH_COMPILER}") from None
    if len(lists) != 1:
        raise SystemExit("paddle_core is built for one processor at a time: give ARCHFLAGS a single -arch")
    return {name: flags for name, *flags in map(str.split, lists.pop().decode().split(";"))}


def zig() -> str:
    if (package := find_spec("ziglang")) is None or package.origin is None:
        raise SystemExit(f"{WHICH_COMPILER} Install that: pyproject.toml names the version.")
    return str(Path(package.origin).with_name("zig"))


def zig_cc(target: str) -> list[str]:
    """Unless it is told to optimise, Zig adds a sanitizer, and links slow copies of its own libraries."""
    # It turns off each feature that the target lacks by name, and AVX-512 does not bring this one back with it.
    features = ["-mevex512"] if target.startswith("x86_64") else []
    return [zig(), "cc", "-target", target, "-O2", "-fno-sanitize=undefined", *features]


def words_in(variable: str) -> list[str]:
    return [word.strip('"') for word in shlex.split(os.environ.get(variable, ""), posix=os.name != "nt")]


def is_stale(target: Path, sources: list[str]) -> bool:
    return not target.exists() or any(os.path.getmtime(source) > target.stat().st_mtime for source in sources)


def module_name(source: Path) -> str:
    return ".".join(source.with_suffix("").parts)


def initialiser(module: str) -> str:
    """Cython's own name for it has only the module's last name, which two folders may share."""
    return "PyInit_" + module.replace(".", "__")


def startup_bytecode() -> bytes:
    """An index, and then the code of each module. The index counts from the end."""
    index, codes = {}, b""
    for source in STARTUP_SOURCES:
        text, file = source.read_bytes(), source.relative_to(PACKAGE).as_posix()
        codes = marshal.dumps(compile(text, file, "exec", dont_inherit=True, optimize=0)) + codes
        source_hash = _imp.source_hash(sys.hexversion >> 16, text)
        index[module_name(source).removesuffix(".__init__")] = (file, source_hash, -len(codes))
    return marshal.dumps(index) + codes


class Compilation(NamedTuple):
    source: str
    folder: str  # within the build folder, so that each copy of a source has its own
    flags: list[str]
    headers: list[str]


def c_compilations(sets: dict[str, list[str]]) -> list[Compilation]:
    """In the order of their instruction sets, so that the code that one processor runs lies on few pages."""
    return [
        Compilation(str(source), isa, [*KERNEL_FLAGS, f"-DPCK_ISA={isa}", *flags], HEADERS)
        for isa, flags in {"plain": [], **sets}.items()
        for source in C_SOURCES
        if source.stem.endswith("_simd") == (isa != "plain")
    ]


def cython_compilations() -> list[Compilation]:
    """Turn .pyx into .c. Doing it this late keeps the generated files out of the sdist."""
    from Cython.Build import cythonize

    cache = os.environ.get("PADDLE_CORE_CYTHON_CACHE")
    modules = cythonize(
        [Extension(module_name(source), [str(source)], include_dirs=INCLUDE_DIRS) for source in CYTHON_SOURCES],
        build_dir="build/cython",
        compiler_directives=DIRECTIVES,
        nthreads=JOBS,
        **({"cache": cache} if cache else {}),
    )
    core_headers = [header for header in HEADERS if "kernels" not in Path(header).parts]
    return [
        Compilation(
            module.sources[0],
            "modules",
            [*CYTHON_FLAGS, f"-DPyInit_{module.name.rpartition('.')[2]}={initialiser(module.name)}"],
            core_headers if module.name.startswith("paddle_core.core.") else HEADERS,
        )
        for module in modules
    ]


class BuildBundle(build_ext):
    """Setuptools gives all of an extension's sources the same flags, and compiles them all if one has changed."""

    def build_extension(self, extension: Extension) -> None:
        if FOR_WINDOWS:
            self.use_clang_for_windows(extension)
        sets = instruction_sets(
            Path(self.build_temp), lambda probe: self.compile_if_stale(Compilation(probe, "probe", [], []))
        )
        with ThreadPoolExecutor(JOBS) as workers:
            objects = list(workers.map(self.compile_if_stale, cython_compilations() + c_compilations(sets)))
        table = self.write_module_table()
        extension.include_dirs = [str(table.parent)]
        extension.extra_objects = [*objects, *extension.extra_objects]
        extension.depends = [str(table), *objects]
        super().build_extension(extension)

    def use_clang_for_windows(self, extension: Extension) -> None:
        """Setuptools would use MSVC there, and in a cross build the flags of the Python that runs it."""
        Path(self.build_temp).mkdir(parents=True, exist_ok=True)
        if not (clang := words_in("CC")):
            clang = zig_cc("x86_64-windows-gnu")
            extension.extra_objects = [self.import_library(*each) for each in FROM_WINDOWS.items()]
        default, self.compiler = self.compiler, new_compiler(compiler="unix")
        self.compiler.set_include_dirs(default.include_dirs)
        self.compiler.set_library_dirs(default.library_dirs)
        # Before 3.12, Python's headers see that pointers have 64 bits only under MSVC.
        macros = ["-DNDEBUG", "-DMS_WIN64=", *(["-DPy_GIL_DISABLED"] if FREE_THREADED else [])]
        self.compiler.set_executables(
            compiler_so=[*clang, "-fwrapv", *macros, *words_in("CFLAGS")],
            linker_so=[*clang, "-shared", f"-Wl,--out-implib,{self.build_temp}/unused.lib", *words_in("LDFLAGS")],
        )

    def import_library(self, dll: str, functions: list[str]) -> str:
        definition, library = Path(self.build_temp, f"{dll}.def"), Path(self.build_temp, f"{dll}.lib")
        definition.write_text("\n".join([f"LIBRARY {dll}", "EXPORTS", *functions, ""]))
        subprocess.run([zig(), "dlltool", "-m", "i386:x86-64", "-d", definition, "-l", library], check=True)
        return str(library)

    def get_libraries(self, extension: Extension) -> list[str]:
        if FOR_WINDOWS:
            return [f"python{sysconfig.get_config_var('py_version_nodot')}{'t' * FREE_THREADED}"]
        return super().get_libraries(extension)

    def compile_if_stale(self, compilation: Compilation) -> str:
        source, folder = compilation.source, str(Path(self.build_temp, compilation.folder))
        (target,) = self.compiler.object_filenames([source], output_dir=folder)
        if self.force or is_stale(Path(target), [source, "setup.py", *compilation.headers]):
            Path(target).parent.mkdir(parents=True, exist_ok=True)
            flags = COMMON_FLAGS + compilation.flags
            self.compiler.compile([source], folder, include_dirs=INCLUDE_DIRS, extra_postargs=flags)
        return str(target)

    def write_module_table(self) -> Path:
        rows = [f'F("{name}", {initialiser(name)})' for name in map(module_name, CYTHON_SOURCES)]
        table = Path(self.build_temp, "bundled_modules.h")
        text = " \\\n    ".join(["#define BUNDLED_MODULES(F)", *rows]) + "\n"
        is_current = not is_stale(table, ["setup.py", *map(str, STARTUP_SOURCES)])
        if not (is_current and table.read_text().startswith(text)):
            escapes = [f"\\{byte:o}" for byte in range(256)]
            literal = "".join(escapes[byte] for byte in startup_bytecode())
            table.write_text(f'{text}static const char bundled_bytecode[] = "{literal}";\n')
        return table


if __name__ == "__main__":
    packages = [".".join(path.parent.parts) for path in sorted(PACKAGE.rglob("__init__.py"))]
    bundle = Extension(module_name(BUNDLE), [str(BUNDLE)], extra_compile_args=COMMON_FLAGS, extra_link_args=LINK_FLAGS)
    setup(
        packages=[*packages, "paddle_core.include.paddle_core"],
        package_dir={"paddle_core.include.paddle_core": "include/paddle_core"},
        ext_modules=[bundle],
        cmdclass={"build_ext": BuildBundle},
        # The default editable mode would hide the .pxd files from other packages' builds.
        options={"build": {"build_base": f"build/{VARIANT}"}, "editable_wheel": {"mode": "compat"}},
    )
