"""What some systems lack, as marks that give the reason, and what tests must do differently there."""

import os
import signal
import sys
import tempfile
import threading
from contextlib import contextmanager, suppress

import pytest

ON_WINDOWS = sys.platform == "win32"
UNDER_QEMU = "TESTS_UNDER_QEMU" in os.environ


def _can_link():
    with tempfile.TemporaryDirectory() as folder, suppress(OSError):
        os.symlink("target", link := os.path.join(folder, "link"))
        return os.path.islink(link)
    return False


needs_fork = pytest.mark.skipif(ON_WINDOWS, reason="Windows has no fork")
needs_modes = pytest.mark.skipif(ON_WINDOWS, reason="Windows has no permission bits")
needs_links = pytest.mark.skipif(not _can_link(), reason="Wine has no symbolic links, and Windows only for some users")
windows_only = pytest.mark.skipif(not ON_WINDOWS, reason="tests a rule of Windows")


def set_home(monkeypatch, folder):
    monkeypatch.setenv("USERPROFILE" if ON_WINDOWS else "HOME", str(folder))


@contextmanager
def signalled(handler, seconds):
    """Meanwhile a signal for `handler` comes every so many seconds: of processor time, where a timer can count that."""
    number, done = signal.SIGINT if ON_WINDOWS else signal.SIGVTALRM, threading.Event()

    def keep_signalling():  # from another thread, as the console does with Ctrl-C
        while not done.wait(seconds):
            signal.raise_signal(number)

    previous = signal.signal(number, lambda *_: done.is_set() or handler())
    if ON_WINDOWS:
        (sender := threading.Thread(target=keep_signalling)).start()
    else:
        signal.setitimer(signal.ITIMER_VIRTUAL, seconds, seconds)
    try:
        yield
    finally:
        done.set()
        if ON_WINDOWS:
            sender.join()
        else:
            signal.setitimer(signal.ITIMER_VIRTUAL, 0)
        signal.signal(number, previous)


def ctrl_c():
    raise KeyboardInterrupt
