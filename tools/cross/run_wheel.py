"""Cross-builds the wheel, installs it in the other system's Python, and runs the demo and the tests there.

python -m tools.cross.run_wheel {windows,aarch64} WORK_FOLDER [pytest's arguments, with paths from tests/]
"""

import shutil
import sys
from pathlib import Path

from tools.cross.machine import PROJECT
from tools.cross.targets import TARGETS


def main(name: str, work_folder: str, *tests: str) -> None:
    work = Path(work_folder).resolve() / name
    work.mkdir(parents=True, exist_ok=True)
    target = TARGETS[name](work)
    installed = target.site_packages / "installed-for-tests.txt"
    if not installed.exists() or installed.read_text().split() != target.packages():
        target.install(*target.packages())
        installed.write_text(" ".join(target.packages()))
    wheel = target.build_wheel(work / "wheel")
    for earlier in target.site_packages.glob("paddle_core*"):
        shutil.rmtree(earlier)
    target.install("--no-deps", wheel)

    folder = PROJECT / "tests"  # from the checkout itself, `python -m` would not import the wheel
    target.python("-m", "paddle_core", "demo", folder=folder)
    options = ["--import-mode=importlib", "-o", f"cache_dir={work / 'pytest'}"]
    target.python("-m", "pytest", *options, *(tests or target.tests), folder=folder)


if __name__ == "__main__":
    if len(sys.argv) < 3 or sys.argv[1] not in TARGETS:
        raise SystemExit(__doc__)
    main(*sys.argv[1:])
