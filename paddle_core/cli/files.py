"""Checks the files that a user asked for, before they are written."""

import os
from pathlib import Path

from paddle_core.core.errors import AlreadyExistsError, FileAccessError, InvalidArgumentError


def check_target(path: str | Path, force: bool, *suffixes: str) -> Path:
    """Refuse a target early, before the work whose result it would hold."""
    target = Path(os.path.expanduser(path))
    if suffixes and target.suffix.lower() not in suffixes:
        raise InvalidArgumentError(f"'{target}' must end in {' or '.join(suffixes)}")
    if target.is_dir():
        raise FileAccessError(f"'{target}' is a folder")
    if os.path.lexists(target) and not force:
        raise AlreadyExistsError(f"'{target}' exists; --force overwrites it")
    return target
