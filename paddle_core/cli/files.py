"""The kinds of files that a user gives, and a check of those that a user asks for."""

import os
from pathlib import Path

from paddle_core.core.errors import AlreadyExistsError, FileAccessError, InvalidArgumentError
from paddle_core.formats.files import as_path

ARRAY_SUFFIXES = (".npy", ".npz")
# With some that cannot be read, so that one in a folder is reported and not passed over.
PICTURE_SUFFIXES = (
    *(".avif", ".bmp", ".gif", ".heic", ".jfif", ".jpeg", ".jpg"),
    *(".pbm", ".pgm", ".png", ".ppm", ".tif", ".tiff", ".webp"),
)


def check_target(path: str | Path, force: bool, *suffixes: str) -> Path:
    """Refuse a target early, before the work whose result it would hold."""
    target = Path(as_path(path, "the path to write"))
    if suffixes and target.suffix.lower() not in suffixes:
        raise InvalidArgumentError(f"'{target}' must end in {' or '.join(suffixes)}")
    if target.is_dir():
        raise FileAccessError(f"'{target}' is a folder")
    if os.path.lexists(target) and not force:
        raise AlreadyExistsError(f"'{target}' exists; --force overwrites it")
    return target
