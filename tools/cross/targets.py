"""The systems whose wheels Linux can both build and run."""

import os
import shlex
import shutil
import sys
from abc import ABC, abstractmethod
from pathlib import Path

from .machine import PROJECT, PYTHON_VERSION, fetch_python, require, run

_TAG = PYTHON_VERSION.replace(".", "")


class Target(ABC):
    """Making one sets it up in the folder `work`, which later runs use again."""

    platform: str  # as sysconfig.get_platform() gives it there
    wheel_platforms: tuple[str, ...]  # the tags of the wheels that it can install
    tests: tuple[str, ...]  # pytest's arguments, unless others are given
    site_packages: Path

    @abstractmethod
    def build_variables(self) -> dict[str, str]:
        """What makes setup.py build for this system."""

    @abstractmethod
    def command(self, *arguments: str | Path) -> list[str]:
        """What runs this system's Python, given `environment`."""

    def environment(self) -> dict[str, str]:
        """The names of the host's compilers and modules mean nothing there."""
        hosts = ("CC", "CXX", "CFLAGS", "LDSHARED", "PYTHONPATH", "PYTHONDONTWRITEBYTECODE")
        inherited = {name: value for name, value in os.environ.items() if name not in hosts}
        return inherited | {"TESTS_NEED_THE_WHEEL": "1"}

    def python(self, *arguments: str | Path, folder: Path) -> None:
        run(*self.command(*arguments), environment=self.environment(), folder=folder)

    def packages(self) -> list[str]:
        """What the tests need."""
        return ["numpy", "pytest", "protobuf", "Pillow"]

    def install(self, *requirements: str | Path) -> None:
        platforms = [f"--platform={each}" for each in self.wheel_platforms]
        options = ["--quiet", "--upgrade", "--only-binary=:all:", "--target", str(self.site_packages)]
        run(sys.executable, "-m", "pip", "install", *options, *platforms, *requirements)

    def build_wheel(self, folder: Path) -> Path:
        """In the checkout, so that the next build compiles only what has changed."""
        shutil.rmtree(folder, ignore_errors=True)
        for staged in PROJECT.glob(f"build/*/lib.{self.platform}-*"):  # it may hold modules that have since gone
            shutil.rmtree(staged)
        environment = {**os.environ, "_PYTHON_HOST_PLATFORM": self.platform, **self.build_variables()}
        options = ["--no-deps", "--no-build-isolation", "--wheel-dir", str(folder)]
        run(sys.executable, "-m", "pip", "wheel", *options, PROJECT, environment=environment)
        return next(folder.glob("*.whl"))


class Windows(Target):
    """Under Wine, with Microsoft's own C runtime, which conda-forge's Python brings."""

    platform = "win-amd64"
    wheel_platforms = ("win_amd64",)
    tests = ("tests",)
    _C, _CPLUSPLUS = "x86_64-w64-mingw32-gcc", "x86_64-w64-mingw32-g++"

    def __init__(self, work: Path) -> None:
        require({"wine": "wine", self._CPLUSPLUS: "g++-mingw-w64-x86-64-posix"})
        self.prefix = fetch_python("win-64", work)
        self.site_packages = self.prefix / "Lib/site-packages"
        self.variables = {
            "WINEPREFIX": str(work / "wine"),
            "WINEDEBUG": "-all",
            "WINEDLLOVERRIDES": "ucrtbase,vcruntime140=n,b;mscoree,mshtml=",  # the last two would ask to be downloaded
            "WINEPATH": ";".join(map(self.path_of, (self.prefix, self.prefix / "Library/bin"))),
            "LC_ALL": "C.UTF-8",  # how Wine spells file names on Linux. Python's code page is still 1252
            # Wine has no MSVC, so the tests build their extensions with Linux's MinGW.
            "DIST_EXTRA_CONFIG": self.path_of(work / "setuptools.cfg"),
            "CC": self._under_wine(self._C),
            "CXX": self._under_wine(self._CPLUSPLUS),
        }
        if not (headers := self.prefix / "Include").exists():  # as Python spells it, to a compiler that minds the case
            headers.symlink_to("include")
        (work / "setuptools.cfg").write_text("[build_ext]\ncompiler = mingw32\n")
        if not (work / "wine").exists():
            run("wine", "winecfg", "-v", "win10", environment={**os.environ, **self.variables})

    def _under_wine(self, compiler: str) -> str:
        launcher = [f"Z:{self.prefix}/python.exe", "-S", f"Z:{PROJECT}/tools/cross/through_wine.py"]
        return shlex.join([*launcher, compiler, "-DMS_WIN64=", "-static"])

    def packages(self) -> list[str]:
        """pip chooses dependencies for the system that it runs on, so it would leave out colorama."""
        for_extensions = ["pip", "setuptools", "Cython"]
        return [*super().packages(), "colorama", "matplotlib", "tqdm", "onnx", "onnxruntime", *for_extensions]

    @staticmethod
    def path_of(path: str | Path) -> str:
        return "Z:" + str(path).replace("/", "\\")

    def build_variables(self) -> dict[str, str]:
        return {
            "CC": "",
            "CFLAGS": f"-I{self.prefix}/include",
            "LDFLAGS": f"-L{self.prefix}/libs",
            "SETUPTOOLS_EXT_SUFFIX": f".cp{_TAG}-win_amd64.pyd",
        }

    def command(self, *arguments: str | Path) -> list[str]:
        words = [self.path_of(each) if isinstance(each, Path) else each for each in arguments]
        return ["wine", str(self.prefix / "python.exe"), *words]

    def environment(self) -> dict[str, str]:
        environment = super().environment() | self.variables
        if shared := environment.get("PADDLE_CORE_SHARED"):
            environment["PADDLE_CORE_SHARED"] = self.path_of(shared)
        return environment


class Arm(Target):
    """Linux under qemu-user, as a processor that has every feature that the kernels use and is quick to emulate."""

    platform = "linux-aarch64"
    wheel_platforms = ("linux_aarch64", "manylinux_2_28_aarch64", "manylinux_2_27_aarch64", "manylinux2014_aarch64")
    _SMALLER_MODELS = "cartpole or dqn or fit_a_line or lac_seg or mtcnn or ocr_cls_v2 or crnn or resnet or rumor"
    tests = (
        *("tests/kernels", "tests/ops", "tests/runtime/test_int8.py", "tests/test_real_models.py"),
        *("-k", f"not test_real_models or test_model_matches_on_every and ({_SMALLER_MODELS})"),
    )
    _COMPILER, _SYSTEM = "aarch64-linux-gnu-gcc", "/usr/aarch64-linux-gnu"

    def __init__(self, work: Path) -> None:
        require({self._COMPILER: "gcc-aarch64-linux-gnu libc6-dev-arm64-cross", "qemu-aarch64": "qemu-user"})
        self.prefix = fetch_python("linux-aarch64", work)
        self.site_packages = self.prefix / f"lib/python{PYTHON_VERSION}/site-packages"
        # Python takes this script for its own executable, so the processes that tests start are emulated too.
        self.launcher = self.prefix / "bin/emulated-python"
        emulator = f"qemu-aarch64 -cpu neoverse-n1 -L {self._SYSTEM}"
        self.launcher.write_text(f'#!/bin/sh\nexec {emulator} -0 "$0" "${{0%/*}}/python" "$@"\n')
        self.launcher.chmod(0o755)

    def build_variables(self) -> dict[str, str]:
        compiler = f"ccache {self._COMPILER}" if shutil.which("ccache") else self._COMPILER
        return {
            "CC": compiler,
            "LDSHARED": f"{self._COMPILER} -shared",
            "CFLAGS": f"-I{self.prefix}/include/python{PYTHON_VERSION} -DNDEBUG -fwrapv",
            "SETUPTOOLS_EXT_SUFFIX": f".cpython-{_TAG}-aarch64-linux-gnu.so",
        }

    def build_wheel(self, folder: Path) -> Path:
        wheel = super().build_wheel(folder)
        run(sys.executable, "-m", "auditwheel", "repair", "--wheel-dir", folder / "manylinux", wheel)
        return wheel

    def command(self, *arguments: str | Path) -> list[str]:
        return [str(self.launcher), *map(str, arguments)]

    def environment(self) -> dict[str, str]:
        return super().environment() | {"TESTS_UNDER_QEMU": "1"}


TARGETS: dict[str, type[Windows] | type[Arm]] = {"windows": Windows, "aarch64": Arm}
