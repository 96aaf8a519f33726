"""The hidden folder in which a save works, and what a reader sees while it is there.

No file system replaces two files at once. A save of STEM.pdmodel and STEM.pdiparams goes through .STEM.saving:

1. It writes `new.pdmodel` and `new.pdiparams` there.
2. It moves each earlier file there as `old.*`, the program first. Where there is none, it makes an empty `absent.*`.
3. It moves the new files into place, the program last.

The last move is the commit. As long as any `new.*` is left, the earlier files are the model, wherever they are. So
neither a running save nor a killed one shows to our readers, and other programs never find a mixed pair. If another
program writes the model after a kill, its files are the model.
"""

import os

from paddle_core._forks import late_import
from paddle_core.platform.files import list_folder
from paddle_core.platform.paths import real_path

NEW, OLD, ABSENT = "new", "old", "absent"
_WORK_SUFFIX = ".saving"
_LONGEST_NAME = 240  # bytes, so that the folder's name fits any file system


def work_folder(stem: str) -> str:
    folder, name = os.path.split(stem)
    if len(encoded := os.fsencode(name)) > _LONGEST_NAME:
        with late_import:
            from binascii import crc32

        name = f"{name[:50]}.{crc32(encoded):08x}"
    return os.path.join(folder, f".{name}{_WORK_SUFFIX}")


def displaced(stem: str) -> list[str]:
    """The suffixes of the files that an uncommitted save has begun to replace. Those it has replaced come first."""
    try:
        names = list_folder(work_folder(stem))
    except OSError:
        return []
    if not any(name.startswith(NEW) for name in names):
        return []
    suffixes = [name.removeprefix(role) for name in names for role in (OLD, ABSENT) if name.startswith(role)]
    vacated = [stem + suffix for suffix in suffixes if NEW + suffix in names]
    if vacated and all(map(os.path.exists, vacated)):  # the save did not put them there, so they are newer than it
        return []
    return sorted(suffixes, key=lambda suffix: NEW + suffix in names)


def committed(path: str) -> str:
    """Where the file is that `path` held after the last save that finished."""
    stem, suffix = os.path.splitext(real_path(path) if os.path.islink(path) else path)
    return os.path.join(work_folder(stem), OLD + suffix) if suffix in displaced(stem) else path


def stem_at_work(name: str) -> str | None:
    """The stem of the files that a work folder with this name is for."""
    return name[1:].removesuffix(_WORK_SUFFIX) if name.startswith(".") and name.endswith(_WORK_SUFFIX) else None
