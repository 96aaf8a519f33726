"""The steps of a save that systems take differently: locking, moving, and keeping a file's permissions."""

import errno
import os
import sys
from contextlib import suppress

REMOVED = "removed."  # begins the name of a file that `remove` has put out of the way

if sys.platform == "win32":
    import ctypes
    import msvcrt
    import time
    from collections.abc import Callable
    from functools import partial
    from typing import TypeVar

    _T = TypeVar("_T")
    _ACCESS_DENIED, _SHARING_VIOLATION = 5, 32
    _PATIENCE, _NAP = 2.0, 0.002  # seconds
    _ACCESS_LIST = 4  # DACL_SECURITY_INFORMATION
    _security = ctypes.WinDLL("advapi32")

    def _patiently(step: Callable[[], _T]) -> _T:
        """Virus scanners and indexers hold each new file open for a moment."""
        deadline = time.monotonic() + _PATIENCE
        while time.monotonic() < deadline:
            with suppress(PermissionError):
                return step()
            time.sleep(_NAP)
        return step()

    def move(source: str, target: str) -> None:
        """As `os.replace`."""
        try:
            _patiently(partial(os.replace, source, target))
        except PermissionError as error:
            if error.winerror == _SHARING_VIOLATION:
                raise PermissionError(errno.EACCES, f"another program has '{source}' open") from None
            if error.winerror == _ACCESS_DENIED and os.path.exists(target):
                raise PermissionError(
                    errno.EACCES, f"another program has '{target}' open, or guards it"
                ) from None
            raise

    def remove(path: str) -> None:
        """Its name is free at once, though a file that a reader has open may stay until it is closed."""
        aside = os.path.join(os.path.dirname(path), REMOVED + os.urandom(8).hex())
        _patiently(partial(os.rename, path, aside))
        _patiently(partial(os.remove, aside))

    def make_folder(path: str) -> None:
        """A removed folder keeps its name for as long as a reader lists it."""
        _patiently(partial(os.mkdir, path))

    def list_folder(path: str) -> list[str]:
        """The save before this one may be trying to remove it, which keeps others out for a moment."""
        try:
            return os.listdir(path)
        except PermissionError as error:
            if error.winerror != _SHARING_VIOLATION:
                raise
        return _patiently(partial(os.listdir, path))

    def open_lock(path: str) -> int:
        """Makes the file if need be."""
        return _patiently(partial(os.open, path, os.O_RDWR | os.O_CREAT))

    def lock(descriptor: int) -> None:
        """Waits for any other holder. An OSError means that the file system has no locks."""
        while True:
            with suppress(PermissionError):
                return msvcrt.locking(descriptor, msvcrt.LK_NBLCK, 1)  # the mode that waits gives up after ten seconds
            time.sleep(_NAP)

    def discard_lock(descriptor: int, path: str) -> None:
        """Unlock, close and remove."""
        with suppress(OSError):
            msvcrt.locking(descriptor, msvcrt.LK_UNLCK, 1)
        os.close(descriptor)
        with suppress(OSError):
            os.remove(path)  # which fails if the next holder has it open

    def copy_permissions(source: str, target: str, descriptor: int) -> None:
        """As far as this user and this file system allow. `descriptor` has `target` open."""
        settings, size = ctypes.create_string_buffer(1 << 17), ctypes.c_uint32()  # a list has at most 64 KB
        if _security.GetFileSecurityW(source, _ACCESS_LIST, settings, len(settings), ctypes.byref(size)):
            _security.SetFileSecurityW(target, _ACCESS_LIST, settings)

else:
    import fcntl
    import stat

    def move(source: str, target: str) -> None:
        os.replace(source, target)

    def remove(path: str) -> None:
        os.remove(path)

    def make_folder(path: str) -> None:
        os.mkdir(path)

    def list_folder(path: str) -> list[str]:
        return os.listdir(path)

    def open_lock(path: str) -> int:
        return os.open(path, os.O_RDWR | os.O_CREAT | os.O_NOFOLLOW, 0o666)

    def lock(descriptor: int) -> None:
        fcntl.flock(descriptor, fcntl.LOCK_EX)

    def discard_lock(descriptor: int, path: str) -> None:
        with suppress(OSError):
            os.remove(path)
        with suppress(OSError):
            fcntl.flock(descriptor, fcntl.LOCK_UN)  # closing is not enough if another thread has forked
        os.close(descriptor)

    def copy_permissions(source: str, target: str, descriptor: int) -> None:
        earlier = os.stat(source)
        for owner, group in ((-1, earlier.st_gid), (earlier.st_uid, -1)):
            with suppress(OSError):
                os.fchown(descriptor, owner, group)
        mode = stat.S_IMODE(earlier.st_mode)
        if os.fstat(descriptor).st_gid != earlier.st_gid:  # another group gets only what everybody had
            mode = mode & ~stat.S_IRWXG | (mode & stat.S_IRWXO) << 3
        with suppress(OSError):
            os.fchmod(descriptor, mode)


def sync_folder(folder: str) -> None:
    """Make its entries last through a power cut, where the system can and the folder may be read. Windows cannot."""
    try:
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)
    except OSError as error:
        if error.errno not in (errno.EACCES, errno.EBADF, errno.EINVAL, errno.ENOTSUP):
            raise
