"""Builds one extension, paddle_core._native, from every .pyx and .c file in the package.

PADDLE_CORE_BUILD picks a variant, each in a build folder of its own:
  release  the default
  dev      compiles faster, with warnings, and runs the AVX-512 kernels' logic on any AVX2 machine
  address  AddressSanitizer and UndefinedBehaviorSanitizer
  thread   ThreadSanitizer
  fuzz     as address, with libFuzzer's coverage; needs CC=clang
"""

import os
import sysconfig
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

from setuptools import Extension, setup
from setuptools.command.build_ext import build_ext

VARIANT = os.environ.get("PADDLE_CORE_BUILD", "release")
SANITIZE = {
    "address": "-fsanitize=address,undefined",
    "thread": "-fsanitize=thread",
    "fuzz": "-fsanitize=address,undefined,fuzzer-no-link",
}.get(VARIANT)
if VARIANT not in ("release", "dev") and not SANITIZE:
    raise SystemExit(f"PADDLE_CORE_BUILD is {VARIANT!r}; it can be release, dev, address, thread or fuzz")

JOBS = os.cpu_count() or 1
PACKAGE = Path("paddle_core")
INCLUDE_DIRS = ["include", "."]
HEADERS = sorted(str(path) for folder in (Path("include"), PACKAGE) for path in folder.rglob("*.h"))
BUNDLE = PACKAGE / "_native.c"
C_SOURCES = sorted(set(PACKAGE.rglob("*.c")) - {BUNDLE})
CYTHON_SOURCES = sorted(PACKAGE.rglob("*.pyx"))

# Results must not depend on whether the compiler chose to fuse a multiply and an add.
COMMON_FLAGS = ["-ffp-contract=off", "-fno-math-errno", "-g0", "-fvisibility=hidden"]
KERNEL_FLAGS = ["-O3", "-std=gnu11", "-ffunction-sections", "-Wno-psabi"]
CYTHON_FLAGS = ["-O2" if VARIANT == "release" else "-O1", "-DCYTHON_NO_PYINIT_EXPORT"]
CYTHON_FLAGS += ["-DCYTHON_COMPRESS_STRINGS=0"]  # or each import would decompress them
LINK_FLAGS = ["-pthread"]
# Conda's Pythons ask for link-time optimisation, which would compile everything again at each link.
COMMON_FLAGS += ["-fno-lto"]
LINK_FLAGS += ["-fno-lto"]
if SANITIZE:
    COMMON_FLAGS += [SANITIZE, "-g1", "-fno-wrapv", "-fno-sanitize-recover=all", "-fno-omit-frame-pointer", "-UNDEBUG"]
    KERNEL_FLAGS += ["-O1"]
    LINK_FLAGS += [SANITIZE]
elif sysconfig.get_platform().startswith("linux"):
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


def instruction_sets() -> dict[str, list[str]]:
    """The flags of each copy of a *_simd.c file. The names match kernels/dispatch.h."""
    sets = {"portable": ["-DVF_LANES=4", "-DVF_REGISTERS=16"]}
    target = os.environ.get("ARCHFLAGS") or sysconfig.get_platform()
    if "x86_64" in target:
        avx2 = ["-mavx2", "-mfma"]
        avx512 = [] if VARIANT == "dev" else ["-mavx512f", "-mavx512vl", "-mavx512dq", "-mavx512bw"]
        sets["avx2"] = [*avx2, "-DVF_LANES=8", "-DVF_REGISTERS=16"]
        sets["avx512"] = [*avx2, *(avx512 or ["-O1"]), "-DVF_LANES=16", "-DVF_REGISTERS=32"]
    elif "aarch64" in target or "arm64" in target:
        sets["neon"] = ["-DVF_LANES=4", "-DVF_REGISTERS=32"]
    return sets


def is_stale(target: Path, sources: list[str]) -> bool:
    return not target.exists() or any(os.path.getmtime(source) > target.stat().st_mtime for source in sources)


def module_name(source: Path) -> str:
    return ".".join(source.with_suffix("").parts)


def initialiser(module: str) -> str:
    """Cython's own name for it has only the module's last name, which two folders may share."""
    return "PyInit_" + module.replace(".", "__")


class Compilation(NamedTuple):
    source: str
    folder: str  # within the build folder, so that each copy of a source has its own
    flags: list[str]
    headers: list[str]


def c_compilations() -> list[Compilation]:
    """In the order of their instruction sets, so that the code that one processor runs lies on few pages."""
    return [
        Compilation(str(source), isa, [*KERNEL_FLAGS, f"-DPCK_ISA={isa}", *flags], HEADERS)
        for isa, flags in {"plain": [], **instruction_sets()}.items()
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
        with ThreadPoolExecutor(JOBS) as workers:
            objects = list(workers.map(self.compile_if_stale, cython_compilations() + c_compilations()))
        table = self.write_module_table()
        extension.include_dirs = [str(table.parent)]
        extension.extra_objects = objects
        extension.depends = [str(table), *objects]
        super().build_extension(extension)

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
        text = " \\\n    ".join(["#define BUNDLED_MODULES(F)", *rows]) + "\n"
        table = Path(self.build_temp, "bundled_modules.h")
        if not table.exists() or table.read_text() != text:
            table.write_text(text)
        return table


if __name__ == "__main__":
    packages = [".".join(path.parent.parts) for path in sorted(PACKAGE.rglob("__init__.py"))]
    bundle = Extension(
        module_name(BUNDLE), [str(BUNDLE)], libraries=["m"], extra_compile_args=COMMON_FLAGS, extra_link_args=LINK_FLAGS
    )
    setup(
        packages=[*packages, "paddle_core.include.paddle_core"],
        package_dir={"paddle_core.include.paddle_core": "include/paddle_core"},
        ext_modules=[bundle],
        cmdclass={"build_ext": BuildBundle},
        # The default editable mode would hide the .pxd files from other packages' builds.
        options={"build": {"build_base": f"build/{VARIANT}"}, "editable_wheel": {"mode": "compat"}},
    )
