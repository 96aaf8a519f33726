"""Writing the files that a user asked for."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from paddle_core.core.errors import AlreadyExistsError, FileAccessError, InvalidArgumentError


def check_target(path: str | Path, force: bool, *suffixes: str) -> Path:
    """Refuse a target early, before the work whose result it would hold."""
    target = Path(path)
    if suffixes and target.suffix.lower() not in suffixes:
        raise InvalidArgumentError(f"'{target}' must end in {' or '.join(suffixes)}")
    if target.is_dir():
        raise FileAccessError(f"'{target}' is a folder")
    if os.path.lexists(target) and not force:
        raise AlreadyExistsError(f"'{target}' exists; --force overwrites it")
    return target


@contextmanager
def writing(target: Path) -> Iterator[IO[bytes]]:
    """The file appears whole or not at all."""
    partial = target.with_name(f".{target.name}.{os.getpid()}.partial")
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        try:
            with open(partial, "wb") as file:
                yield file
            os.replace(partial, target)
        finally:
            partial.unlink(missing_ok=True)
    except OSError as error:
        raise FileAccessError(f"cannot write '{target}': {error.strerror or error}") from None
