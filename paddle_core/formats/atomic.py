"""Replacing a program and its weights so that a failure leaves the old pair."""

import io
import os
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress

from paddle_core.core.errors import FileAccessError


@contextmanager
def staged(path: str, write: Callable[[io.BufferedIOBase], object]) -> Iterator[str]:
    """A complete hidden file beside `path`, which is removed afterwards unless it was moved."""
    temporary = _beside(path, "new")
    try:
        with open(temporary, "xb") as stream:
            write(stream)
            stream.flush()
            os.fsync(stream.fileno())
        yield temporary
    finally:
        with suppress(OSError):
            os.remove(temporary)


def replace_together(new_files: dict[str, str | None]) -> None:
    """Move each staged file to its path, or remove the path if it has none; on failure, put everything back.

    No file system swaps two files at once. So the first path goes away first and arrives last: whoever finds it
    there finds the others that belong to it, even after a power cut.
    """
    for path in new_files:
        if os.path.isdir(path):
            raise FileAccessError(f"'{path}' cannot be written: it is a folder")
    backups = {path: _beside(path, "old") for path in new_files if os.path.lexists(path)}
    with ExitStack() as undo:
        for path, backup in backups.items():
            os.replace(path, backup)
            undo.callback(os.replace, backup, path)
        for path, new_file in reversed(new_files.items()):
            if new_file is not None:
                os.replace(new_file, path)
                undo.callback(os.remove, path)
        undo.pop_all()
    for backup in backups.values():
        with suppress(OSError):
            os.remove(backup)


def _beside(path: str, suffix: str) -> str:
    folder, name = os.path.split(path)
    return os.path.join(folder, f".{name[:60]}.{os.urandom(4).hex()}.{suffix}")
