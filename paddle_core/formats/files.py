"""Opening a model's files, with errors that name them."""

import io
import os
import stat
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

from paddle_core.core.errors import FileAccessError, FormatError, LimitError, MissingFileError, WrongTypeError
from paddle_core.core.limits import limits

StrPath = str | os.PathLike[str]
Bytes = bytes | bytearray | memoryview


class Source(NamedTuple):
    """An open file or a byte string."""

    stream: io.BufferedIOBase
    size: int
    label: str  # what an error calls it

    def remaining(self) -> int:
        return self.size - self.stream.tell()

    def peek(self, count: int) -> bytes:
        """Up to `count` bytes from the start."""
        self.stream.seek(0)
        head = self.stream.read(count)
        self.stream.seek(0)
        return head


def as_path(path: StrPath, what: str) -> str:
    """`path` as a string, given an argument that should be a path."""
    if not isinstance(path, str | os.PathLike):
        hint = "; paddle_core.loads takes a file's contents" if isinstance(path, Bytes) else ""
        raise WrongTypeError(f"{what} must be a str or a Path, not {type(path).__name__}{hint}")
    text = os.fsdecode(path)
    if not text or "\0" in text or not _is_encodable(text):
        raise MissingFileError(f"{what} is {text!r:.80}, which cannot name a file")
    return text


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
def from_file(path: str) -> Iterator[Source]:
    label = f"'{path}'"
    try:
        status = os.stat(path)
        if not stat.S_ISREG(status.st_mode):  # a pipe or a device could block, or never end
            raise FileAccessError(f"{label} is {'a folder, ' if stat.S_ISDIR(status.st_mode) else ''}not a plain file")
        with open(path, "rb") as stream:
            yield _within_limit(Source(stream, status.st_size, label))
    except (FileAccessError, MissingFileError):
        raise
    except (FileNotFoundError, NotADirectoryError):
        raise MissingFileError(f"{label} does not exist") from None
    except OSError as error:
        raise FileAccessError(f"{label} cannot be read: {error.strerror or error}") from None


def stays_inside(name: str) -> bool:
    """Whether a variable's name, which comes from the model and so is not trusted, is safe to join to a folder."""
    parts = name.replace("\\", "/").split("/")
    has_drive = name[1:2] == ":" and (os.name == "nt" or name[2:3] in ("/", "\\"))
    return not ("\0" in name or ".." in parts or not parts[0] or has_drive)


def variable_file(folder: str, name: str) -> str:
    """The file of a variable in a folder of one file per variable."""
    if not stays_inside(name):
        raise FormatError(f"variable {name!r:.200} would be read from outside the model's folder '{folder}'")
    return os.path.join(folder, name)


def _within_limit(source: Source) -> Source:
    if source.size > limits.file_bytes:
        raise LimitError(f"{source.label} has {source.size} bytes, and limits.file_bytes is {limits.file_bytes}")
    return source
