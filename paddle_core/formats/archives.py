"""Unpacking a tar or zip file into memory. Nothing is written, so no member's name can lead anywhere."""

import gzip
import io
import posixpath
import tarfile
import zipfile
import zlib
from collections.abc import Iterator
from typing import IO, Any

from paddle_core.core.errors import FormatError, LimitError, OutOfMemoryError, PaddleCoreError
from paddle_core.core.limits import limits
from paddle_core.formats.files import Folder, Source

_DAMAGE = (
    *(tarfile.TarError, zipfile.BadZipFile, zlib.error),
    *(EOFError, OSError, ValueError, OverflowError, IndexError, RuntimeError),
)
_CHUNK_BYTES = 1 << 20
_DEEPEST = 64
# Weights hardly compress. What is both large and this much larger than its archive was made to exhaust memory.
_ALWAYS_FITS, _HIGHEST_RATIO = 256 << 20, 100

_Members = Iterator[tuple[str, bytes]]


def unpack(source: Source) -> Folder:
    root: Folder = {}
    try:
        for name, contents in _members(source):
            _place(root, name, contents, source.label)
    except PaddleCoreError:
        raise
    except MemoryError:
        raise OutOfMemoryError(f"out of memory: could not unpack {source.label}") from None
    except _DAMAGE as error:
        raise FormatError(f"{source.label} is a damaged archive, or is cut short: {error!s:.200}") from None
    return root


class _Allowance:
    """Counts the bytes that come out of an archive, as they come: the sizes that it declares may be false."""

    def __init__(self, source: Source) -> None:
        self._source, self._used = source, 0

    def read(self, stream: IO[bytes] | io.BufferedIOBase) -> bytes:
        contents = io.BytesIO()
        while chunk := stream.read(_CHUNK_BYTES):
            self._used += len(chunk)
            self._check()
            contents.write(chunk)
        return contents.getvalue()

    def _check(self) -> None:
        label = self._source.label
        if self._used > limits.file_bytes:
            raise LimitError(f"{label} unpacks to more than limits.file_bytes, which is {limits.file_bytes}")
        if self._used > max(_ALWAYS_FITS, _HIGHEST_RATIO * self._source.size):
            raise LimitError(
                f"{label} unpacks to over {_HIGHEST_RATIO} times its size, which no trained model does. "
                "If you trust it, extract it and load the folder."
            )


def _members(source: Source) -> _Members:
    head = source.peek(tarfile.BLOCKSIZE)
    if _is_tar(head):
        return _tar_members(source.stream, source)
    if head.startswith(b"PK"):
        return _zip_members(source)
    if head.startswith(b"\x1f\x8b"):
        with gzip.GzipFile(fileobj=source.stream, mode="rb") as stream:
            contents = _Allowance(source).read(stream)
        if _is_tar(contents):
            return _tar_members(io.BytesIO(contents), source)
    raise FormatError(f"{source.label} is an archive, but no .tar, .tar.gz or .zip. Extract it, then load the folder.")


def _is_tar(data: bytes) -> bool:
    return data[257:262] == b"ustar"


def _tar_members(stream: Any, source: Source) -> _Members:
    allowance = _Allowance(source)
    files: dict[str, bytes] = {}
    links: list[tarfile.TarInfo] = []
    with tarfile.open(fileobj=stream, mode="r:") as archive:
        for member in archive:
            if archive.offset <= member.offset:  # tarfile would go round for ever
                raise tarfile.ReadError(f"the member at byte {member.offset} has a negative size")
            if member.issym() or member.islnk():
                links.append(member)
            elif file := archive.extractfile(member):
                contents = files[posixpath.normpath(member.name)] = allowance.read(file)
                yield member.name, contents
        stream.seek(archive.offset)
        if any(stream.read(tarfile.BLOCKSIZE)):  # tarfile takes a damaged header for the end
            raise tarfile.ReadError(f"no member starts at byte {archive.offset}")
    for link in links:  # tarfile would search every member for each
        start = posixpath.dirname(link.name) if link.issym() else ""
        if (target := posixpath.normpath(posixpath.join(start, link.linkname))) in files:
            yield link.name, files[target]


def _zip_members(source: Source) -> _Members:
    allowance = _Allowance(source)
    with zipfile.ZipFile(source.stream) as archive:
        for member in archive.infolist():
            if member.flag_bits & 1:
                raise FormatError(f"{source.label} needs a password. Extract it, then load the folder.")
            # zipfile sets no bound on what one read of another method gives.
            if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
                raise FormatError(f"{source.label} is not compressed by deflate. Extract it, then load the folder.")
            if not member.filename.endswith(("/", "\\")):
                with archive.open(member) as file:
                    yield member.filename, allowance.read(file)


def _place(folder: Folder, name: str, contents: bytes, label: str) -> None:
    # Some of Windows's tools part names by backslashes.
    parts = [part for part in name.replace("\\", "/").split("/") if part not in ("", ".", "..")]
    if len(parts) > _DEEPEST:
        raise LimitError(f"{label} has folders that nest more than {_DEEPEST} deep")
    for depth, part in enumerate(parts, 1):
        entry = folder.setdefault(part, contents if depth == len(parts) else {})
        if depth < len(parts) and isinstance(entry, dict):
            folder = entry
        elif depth < len(parts) or entry != contents:
            raise FormatError(f"{label} holds two different things called {'/'.join(parts[:depth])!r:.200}")
