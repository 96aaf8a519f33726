"""Paddle 3.3.1's exports of the small cases in tests/exports, with its outputs.

To record them again, export them as tests/exports/export.py says, then: python -m tests.formats.recorded CACHE
"""

import io
import json
import sys
import tarfile
from functools import cache
from pathlib import Path

import numpy as np

from tests.exports.manifest import SMALL_MODULES, faults

ARCHIVE = Path(__file__).with_name("paddle3_exports.tar.xz")


@cache
def _contents():
    folders = {}
    with tarfile.open(ARCHIVE) as archive:
        for member in archive:
            folder, _, name = member.name.rpartition("/")
            folders.setdefault(folder, {})[name] = archive.extractfile(member).read()
    return folders


@cache
def recorded_cases():
    """For each case, the contents of its files by name."""
    return {case: files for case, files in _contents().items() if case}


def recorded_manifests():
    return {name.removesuffix(".json"): json.loads(text) for name, text in _contents()[""].items()}


def recorded_arrays(case):
    return dict(np.load(io.BytesIO(recorded_cases()[case]["io.npz"])))


def record(root):
    paths = [root / f"{module}.json" for module in SMALL_MODULES]
    manifests = {path.stem: json.loads(path.read_text()) for path in paths if path.exists()}
    if found := list(faults(manifests, SMALL_MODULES)):
        sys.exit("\n".join(found))
    paths += [path for manifest in manifests.values() for case in manifest["cases"] for path in (root / case).iterdir()]
    with tarfile.open(ARCHIVE, "w:xz") as archive:
        for path in sorted(paths, key=lambda path: (path.name, path)):  # like files together pack better
            member = tarfile.TarInfo(path.relative_to(root).as_posix())
            member.size = path.stat().st_size
            archive.addfile(member, io.BytesIO(path.read_bytes()))


if __name__ == "__main__":
    record(Path(sys.argv[1], "paddle3"))
