"""Paddle 3.3.1's exports of the small cases in tests/exports, with its outputs.

To record them again, export them as tests/exports/export.py says, then: python -m tests.formats.recorded CACHE
"""

import io
import sys
import tarfile
from functools import cache
from pathlib import Path

import numpy as np

ARCHIVE = Path(__file__).with_name("paddle3_exports.tar.xz")


@cache
def recorded_cases():
    """For each case, the contents of its files by name."""
    cases = {}
    with tarfile.open(ARCHIVE) as archive:
        for member in archive:
            case, name = member.name.split("/")
            cases.setdefault(case, {})[name] = archive.extractfile(member).read()
    return cases


def recorded_arrays(case):
    return dict(np.load(io.BytesIO(recorded_cases()[case]["io.npz"])))


def record(cache_folder):
    folders = sorted(path.parent for path in (cache_folder / "paddle3").glob("*/io.npz"))
    with tarfile.open(ARCHIVE, "w:xz") as archive:
        for path in (path for folder in folders for path in sorted(folder.iterdir())):
            if not path.parent.name.startswith("vision_"):
                member = tarfile.TarInfo(f"{path.parent.name}/{path.name}")
                member.size = path.stat().st_size
                archive.addfile(member, io.BytesIO(path.read_bytes()))


if __name__ == "__main__":
    record(Path(sys.argv[1]))
