"""Imports that wait for first use, and locks that a child of `fork` never inherits while another thread holds them."""

from _thread import LockType, RLock, allocate_lock
from importlib import import_module
from typing import Any

from paddle_core.platform import register_at_fork

# Held around each import that waits for first use. Python's own locks are one for each module: two threads that
# enter a package by different modules can deadlock on them, and a child forked meanwhile hangs. No module may take
# this while it is itself being imported, because that would reverse the order of the two locks.
late_import = RLock()
register_at_fork(before=late_import.acquire, after_in_parent=late_import.release, after_in_child=late_import.release)


def import_late(module: str) -> Any:
    """The module `paddle_core.<module>`."""
    with late_import:
        return import_module(f"paddle_core.{module}")


class LateModule:
    """Stands for the module `paddle_core.<module>`, which is imported when one of its names is first used."""

    def __init__(self, module: str) -> None:
        self.__module = module

    def __getattr__(self, name: str) -> Any:
        return vars(self).setdefault(name, getattr(import_late(self.__module), name))


def lock_freed_by_fork() -> LockType:
    """A lock for the life of the process."""
    lock = allocate_lock()
    register_at_fork(after_in_child=lambda: lock.release() if lock.locked() else None)
    return lock
