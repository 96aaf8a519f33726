"""Builds every .pyx file as an extension, linked against one static library of C kernels.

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
KERNEL_SOURCES = sorted((PACKAGE / "kernels").rglob("*.c"))

# Results must not depend on whether the compiler chose to fuse a multiply and an add.
COMMON_FLAGS = ["-ffp-contract=off", "-fno-math-errno", "-g0", "-fvisibility=hidden"]
KERNEL_FLAGS = ["-O3", "-std=gnu11", "-ffunction-sections", "-Wno-psabi"]
CYTHON_FLAGS = ["-O2" if VARIANT == "release" else "-O1"]
LINK_FLAGS = ["-pthread"]
# Conda's Pythons ask for link-time optimisation, which would compile the kernels again for each extension.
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


class BuildWithKernels(build_ext):
    """Compile flags apply to a whole extension, so the kernels, which need their own, come first."""

    def finalize_options(self) -> None:
        super().finalize_options()
        self.parallel = JOBS

    def translate(self) -> None:
        """Turn .pyx into .c. Doing it this late keeps the generated files out of the sdist."""
        from Cython.Build import cythonize

        cache = os.environ.get("PADDLE_CORE_CYTHON_CACHE")
        translated = cythonize(
            self.extensions,
            build_dir="build/cython",
            compiler_directives=DIRECTIVES,
            nthreads=JOBS,
            **({"cache": cache} if cache else {}),
        )
        sources = {extension.name: extension.sources for extension in translated}
        for extension in self.extensions:
            extension.sources = sources[extension.name]

    def build_extensions(self) -> None:
        self.translate()
        copies = [
            (source, isa, [f"-DPCK_ISA={isa}", *flags])
            for source in KERNEL_SOURCES
            for isa, flags in (instruction_sets() if source.stem.endswith("_simd") else {"plain": []}).items()
        ]
        with ThreadPoolExecutor(JOBS) as workers:
            objects = list(workers.map(lambda copy: self.compile_kernel(*copy), copies))
        library = Path(self.compiler.library_filename("kernels", output_dir=self.build_temp))
        if objects and is_stale(library, objects):
            library.unlink(missing_ok=True)
            self.compiler.create_static_lib(objects, "kernels", output_dir=self.build_temp)
        for extension in self.extensions:
            if objects and not extension.name.startswith("paddle_core.core."):
                extension.extra_objects.append(str(library))
                extension.depends += [str(library), *HEADERS]
        super().build_extensions()

    def compile_kernel(self, source: Path, isa: str, flags: list[str]) -> str:
        folder = str(Path(self.build_temp, isa))
        (target,) = self.compiler.object_filenames([str(source)], output_dir=folder)
        if is_stale(Path(target), [str(source), *HEADERS]):
            Path(target).parent.mkdir(parents=True, exist_ok=True)
            self.compiler.compile(
                [str(source)], folder, include_dirs=INCLUDE_DIRS, extra_postargs=COMMON_FLAGS + KERNEL_FLAGS + flags
            )
        return str(target)


def extension_for(source: Path) -> Extension:
    return Extension(
        ".".join(source.with_suffix("").parts),
        [str(source)],
        include_dirs=INCLUDE_DIRS,
        libraries=["m"],
        depends=[header for header in HEADERS if "kernels" not in Path(header).parts],
        extra_compile_args=COMMON_FLAGS + CYTHON_FLAGS,
        extra_link_args=LINK_FLAGS,
    )


if __name__ == "__main__":
    packages = [".".join(path.parent.parts) for path in sorted(PACKAGE.rglob("__init__.py"))]
    setup(
        packages=[*packages, "paddle_core.include.paddle_core"],
        package_dir={"paddle_core.include.paddle_core": "include/paddle_core"},
        ext_modules=[extension_for(source) for source in sorted(PACKAGE.rglob("*.pyx"))],
        cmdclass={"build_ext": BuildWithKernels},
        # The default editable mode would hide the .pxd files from other packages' builds.
        options={"build": {"build_base": f"build/{VARIANT}"}, "editable_wheel": {"mode": "compat"}},
    )
