"""Opening a model's files, with errors that name them. An archive that is mounted counts as a folder."""

import io
import os
import stat
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from typing import NamedTuple, TypeVar

from paddle_core.core.errors import FileAccessError, LimitError, MissingFileError, WrongTypeError
from paddle_core.core.limits import limits
from paddle_core.formats.swap import committed
from paddle_core.platform.paths import objection_to, open_for_reading, without_length_limit

StrPath = str | os.PathLike[str]
Bytes = bytes | bytearray | memoryview
Folder = dict[str, "Folder | bytes"]  # what an archive holds

_T = TypeVar("_T")
_LOOKS = 5  # a save may move a file between the moment that it is found and the moment that it is used
_mounts: ContextVar[tuple[tuple[str, Folder], ...]] = ContextVar("mounts", default=())


class Source(NamedTuple):
    """An open file or a byte string."""

    stream: io.BufferedIOBase
    size: int
    label: str  # what an error calls it
    path: str | None = None

    def remaining(self) -> int:
        return self.size - self.stream.tell()

    def peek(self, count: int) -> bytes:
        """Up to `count` bytes from the start."""
        self.stream.seek(0)
        head = self.stream.read(count)
        self.stream.seek(0)
        return head

    def read_all(self) -> bytes:
        """With no size given, a buffered stream would copy the contents twice."""
        return self.stream.read(self.size)

    def is_current(self) -> bool:
        """Whether its path still leads to this file."""
        if isinstance(self.stream, io.BytesIO):
            return True  # no save reaches into an archive
        now = status_of(self.path) if self.path else None
        return now is not None and os.path.samestat(now, os.fstat(self.stream.fileno()))


def as_path(path: StrPath, what: str) -> str:
    """`path` as a string with `~` expanded, given an argument that should be a path."""
    if not isinstance(path, str | os.PathLike):
        hint = "; paddle_core.loads takes a file's contents" if isinstance(path, Bytes) else ""
        raise WrongTypeError(f"{what} must be a str or a Path, not {type(path).__name__}{hint}")
    text = os.fsdecode(path)
    if not text or "\0" in text or not _is_encodable(text):
        raise MissingFileError(f"{what} is {text!r:.80}, which cannot name a file")
    if objection := objection_to(text):
        raise MissingFileError(f"{what} is {text!r:.200}, which cannot name a file: {objection}")
    return without_length_limit(os.path.expanduser(text))


def _is_encodable(path: str) -> bool:
    try:
        os.fsencode(path)
    except UnicodeEncodeError:
        return False
    return True


def from_bytes(data: Bytes, label: str) -> Source:
    if not isinstance(data, Bytes):
        hint = "; paddle_core.load takes a path" if isinstance(data, str | os.PathLike) else ""
        raise WrongTypeError(f"{label} must be bytes, not {type(data).__name__}{hint}")
    contents = bytes(data)
    return _within_limit(Source(io.BytesIO(contents), len(contents), label))


@contextmanager
def mounted(archive: str, contents: Folder) -> Iterator[None]:
    """Meanwhile, for this thread, the functions below take the path `archive` for a folder with these contents."""
    token = _mounts.set((*_mounts.get(), (archive, contents)))
    try:
        yield
    finally:
        _mounts.reset(token)


def in_archive(path: str) -> Folder | bytes | None:
    """What a mounted archive has at `path`."""
    for archive, contents in _mounts.get():
        path = os.path.normpath(path)
        if (path + os.sep).startswith(root := os.path.normpath(archive) + os.sep):
            entry: Folder | bytes | None = contents
            for name in filter(None, path[len(root) :].split(os.sep)):
                entry = entry.get(name) if isinstance(entry, dict) else None
            return entry
    return None


@contextmanager
def from_file(path: str) -> Iterator[Source]:
    label = f"'{path}'"
    if isinstance(contents := in_archive(path), bytes):
        yield Source(io.BytesIO(contents), len(contents), label, path)
        return
    try:
        mode = _use_committed(os.stat, path).st_mode
        if not stat.S_ISREG(mode):  # a pipe or a device could block, or never end
            raise FileAccessError(f"{label} is {'a folder, ' if stat.S_ISDIR(mode) else ''}not a plain file")
        with _use_committed(lambda found: open(found, "rb", opener=open_for_reading), path) as stream:
            yield _within_limit(Source(stream, os.fstat(stream.fileno()).st_size, label, path))
    except (FileAccessError, MissingFileError):
        raise
    except (FileNotFoundError, NotADirectoryError):
        raise MissingFileError(f"{label} does not exist") from None
    except OSError as error:
        raise FileAccessError(f"{label} cannot be read: {error.strerror or error}") from None


def status_of(path: str) -> os.stat_result | None:
    """What `from_file` would open, if anything."""
    try:
        return _use_committed(os.stat, path)
    except OSError:
        return None


def is_file(path: str) -> bool:
    """Like os.path.isfile, but an unfinished save does not show."""
    if (entry := in_archive(path)) is not None:
        return isinstance(entry, bytes)
    status = status_of(path)
    return status is not None and stat.S_ISREG(status.st_mode)


def is_folder(path: str) -> bool:
    return isinstance(in_archive(path), dict) or os.path.isdir(path)


def names_in(folder: str) -> list[str]:
    if isinstance(entry := in_archive(folder), dict):
        return list(entry)
    try:
        return os.listdir(folder or os.curdir)
    except OSError as error:
        raise FileAccessError(f"'{folder}' cannot be listed: {error.strerror}") from None


def _use_committed(use: Callable[[str], _T], path: str) -> _T:
    for _ in range(_LOOKS - 1):
        with suppress(FileNotFoundError):
            return use(committed(path))
    return use(committed(path))


def stays_inside(name: str) -> bool:
    """Whether a variable's name, which comes from the model and so is not trusted, is safe to join to a folder."""
    parts = name.replace("\\", "/").split("/")
    has_drive = os.path.splitdrive(name)[0] or name[1:3] in (":/", ":\\")
    return not ("\0" in name or ".." in parts or not parts[0] or has_drive)


def _within_limit(source: Source) -> Source:
    if source.size > limits.file_bytes:
        raise LimitError(f"{source.label} has {source.size} bytes, and limits.file_bytes is {limits.file_bytes}")
    return source
