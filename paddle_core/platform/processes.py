"""Handing a command the terminal, and noticing that no one reads our output."""

import errno
import os
import signal
import sys


def become(command: list[str], environment: dict[str, str]) -> int:
    """The command takes over this process, so that signals, the terminal and the exit status are its own."""
    if sys.platform == "win32":  # whose exec returns to the shell at once, so this process waits in its stead
        import subprocess

        signal.signal(signal.SIGINT, lambda *_: None)  # the console gives Ctrl-C to the command too
        status = subprocess.call(command, env=environment)
        return status - (1 << 32) if status >> 31 else status  # sys.exit takes a signed 32-bit number
    for number in (signal.SIGPIPE, signal.SIGXFSZ):  # Python ignores these, and the command would inherit that
        signal.signal(number, signal.SIG_DFL)
    os.execvpe(command[0], command, environment)


def is_broken_pipe(error: BaseException) -> bool:
    """Whether a write failed as it does after `| head`."""
    if sys.platform == "win32" and type(error) is OSError and error.filename is None:
        return error.errno == errno.EINVAL
    return isinstance(error, BrokenPipeError)
