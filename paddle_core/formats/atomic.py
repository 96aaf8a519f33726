"""Replacing files so that a failure, a kill or a power cut leaves all the old ones or all the new ones.

`swap` describes the steps.
"""

import io
import os
import stat
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

from paddle_core.core.errors import FileAccessError, PaddleCoreError
from paddle_core.formats.files import as_path
from paddle_core.formats.swap import ABSENT, NEW, OLD, displaced, work_folder
from paddle_core.platform.files import (
    REMOVED,
    copy_permissions,
    discard_lock,
    list_folder,
    lock,
    make_folder,
    move,
    open_lock,
    remove,
    sync_folder,
)
from paddle_core.platform.paths import real_path, without_length_limit

Write = Callable[[io.BufferedIOBase], object]


def replace_file(path: str, write: Write) -> None:
    """Replace one file, or the file that it is a link to."""
    with replacing(real_path(as_path(path, "the path to write")), f"'{path}'") as replacement:
        replacement.stage("", write)


@contextmanager
def replacing(stem: str, label: str) -> Iterator["Replacement"]:
    """Commits what was staged, unless the block raises. Other saves to `stem`, by any process, wait meanwhile."""
    try:
        folder = real_path(os.path.dirname(stem))  # abspath would misread `..` after a link
        stem = without_length_limit(os.path.join(folder, os.path.basename(stem)))
        work = work_folder(stem)
        _make_folders(os.path.dirname(stem))
        with _locked(work):
            _roll_back(stem, work)  # a save that was killed
            try:
                replacement = Replacement(stem, work)
                yield replacement
                replacement.commit()
            finally:
                with suppress(OSError):  # readers see the same either way, and the next save tries again
                    _roll_back(stem, work)
    except PaddleCoreError:
        raise
    except OSError as error:
        raise FileAccessError(f"{label} cannot be written: {error.strerror or error}") from None


class Replacement:
    """New contents for files that share a stem. The first that is staged is the one by which readers find the rest."""

    def __init__(self, stem: str, work: str) -> None:
        self._stem, self._work = stem, work
        self._is_written: dict[str, bool] = {}  # by suffix; False for a file that is only removed

    def stage(self, suffix: str, write: Write) -> str:
        """Write the new file, with the permissions of the one that it replaces, and give its path for now."""
        exists, path = _has_replaceable_file(self._stem + suffix), self._inside(NEW, suffix)
        mode = 0o600 if exists else 0o666  # nobody else may open it before it has its permissions
        with open(path, "xb", opener=lambda name, flags: os.open(name, flags, mode)) as stream:
            if exists:
                copy_permissions(self._stem + suffix, path, stream.fileno())
            write(stream)
            stream.flush()
            os.fsync(stream.fileno())
        self._is_written[suffix] = True
        return path

    def remove(self, suffix: str) -> None:
        if _has_replaceable_file(self._stem + suffix):
            self._is_written[suffix] = False

    def keep(self, suffix: str) -> None:
        """Take back a `stage`."""
        remove(self._inside(NEW, suffix))
        del self._is_written[suffix]

    def commit(self) -> None:
        first, *others = self._is_written
        if others:
            for suffix in self._is_written:
                if os.path.exists(self._stem + suffix):
                    move(self._stem + suffix, self._inside(OLD, suffix))
                else:
                    open(self._inside(ABSENT, suffix), "xb").close()
            sync_folder(self._work)
            sync_folder(os.path.dirname(self._stem))
            for suffix in filter(self._is_written.get, others):
                move(self._inside(NEW, suffix), self._stem + suffix)
            sync_folder(os.path.dirname(self._stem))
        move(self._inside(NEW, first), self._stem + first)
        with suppress(OSError):  # an error would claim that the old files are still there
            sync_folder(os.path.dirname(self._stem))

    def _inside(self, role: str, suffix: str) -> str:
        return os.path.join(self._work, role + suffix)


def _roll_back(stem: str, work: str) -> None:
    """Undo what is not committed, and empty the work folder."""
    for suffix in displaced(stem):
        if os.path.lexists(earlier := os.path.join(work, OLD + suffix)):
            move(earlier, stem + suffix)
        else:
            with suppress(FileNotFoundError):
                remove(stem + suffix)
        sync_folder(os.path.dirname(stem))
    for name in sorted(list_folder(work), key=lambda name: not name.startswith(NEW)):  # the rest then mean nothing
        if name.startswith((NEW, OLD, ABSENT)):
            remove(os.path.join(work, name))
        elif name.startswith(REMOVED):
            with suppress(OSError):  # a reader may still have it open
                os.remove(os.path.join(work, name))


@contextmanager
def _locked(work: str) -> Iterator[None]:
    """Makes the work folder, and removes it afterwards. The system frees the lock of a process that dies."""
    path = os.path.join(work, "lock")
    while (descriptor := _try_to_lock(work, path)) is None:
        pass
    try:
        yield
    finally:
        discard_lock(descriptor, path)
        with suppress(OSError):
            os.rmdir(work)  # which fails if the next save has moved in


def _try_to_lock(work: str, path: str) -> int | None:
    """None if the save before this one removed the lock meanwhile."""
    try:
        make_folder(work)
        is_new = True
    except FileExistsError:
        is_new = False
    if os.path.islink(work):
        raise FileAccessError(f"'{work}' is in the way: a save needs that name for a folder of its own")
    try:
        descriptor = open_lock(path)
    except FileNotFoundError:
        return None
    is_held = False
    try:
        try:
            lock(descriptor)
        except OSError:
            if not is_new:  # without locks, whoever made the folder owns it
                raise FileAccessError(
                    f"'{work}' belongs to another save, and this file system has no locks that would tell whether it "
                    "still runs. If it does not, load the model and save it elsewhere, then remove that folder."
                ) from None
        with suppress(FileNotFoundError):
            is_held = os.path.samestat(os.fstat(descriptor), os.stat(path))
    finally:
        if not is_held:
            os.close(descriptor)
    return descriptor if is_held else None


def _has_replaceable_file(path: str) -> bool:
    """False if nothing is there. A move would replace even what `open` refuses to write."""
    try:
        status = os.stat(path)
    except FileNotFoundError:
        return False
    if not stat.S_ISREG(status.st_mode):
        what = "a folder" if stat.S_ISDIR(status.st_mode) else "not a plain file"
        raise FileAccessError(f"'{path}' cannot be written: it is {what}")
    if not os.access(path, os.W_OK):
        raise FileAccessError(f"'{path}' cannot be written: it is read-only")
    return True


def _make_folders(folder: str) -> None:
    if not os.path.isdir(folder) and (parent := os.path.dirname(folder)) != folder:  # a drive may be absent
        _make_folders(parent)
        with suppress(FileExistsError):
            os.mkdir(folder)
        sync_folder(parent)
