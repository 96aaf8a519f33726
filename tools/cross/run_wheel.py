"""Cross-builds the wheel, installs it in the other system's Python, and runs the demo and the tests there.

python -m tools.cross.run_wheel {windows,aarch64} WORK_FOLDER [pytest's arguments]
"""

import shutil
import sys
from collections.abc import Sequence
from pathlib import Path

from .machine import PROJECT
from .targets import TARGETS, Target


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

    target.python("-m", "paddle_core", "demo", folder=work)
    run_tests(target, work, tests or target.tests)


def run_tests(target: Target, work: Path, arguments: Sequence[str]) -> None:
    """From outside the checkout, which would hide the wheel."""
    words = [PROJECT / each if each.partition("/")[0] == "tests" else each for each in arguments]
    options = ["--import-mode=importlib", "-o", f"cache_dir={work / 'pytest'}"]
    target.python("-m", "pytest", *options, *words, folder=work)


if __name__ == "__main__":
    if len(sys.argv) < 3 or sys.argv[1] not in TARGETS:
        raise SystemExit(__doc__)
    main(*sys.argv[1:])
