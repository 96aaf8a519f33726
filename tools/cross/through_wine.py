"""Runs a Linux program, such as a cross compiler, for a caller under Wine. Run this with the Python for Windows.

python through_wine.py PROGRAM [ARGUMENT...]

Wine can start a Linux program, but can neither wait for it nor read its output. So a script leaves both in files.
"""

import os
import re
import shlex
import sys
import tempfile
import time
from pathlib import Path


def for_linux(word: str) -> str:
    """Wine keeps a link to each drive. A path may follow an option's letter, as in -IC:\\include."""
    drives = f"{os.environ['WINEPREFIX']}/dosdevices"
    return re.sub(r"([A-Za-z]:)/", lambda drive: f"{drives}/{drive[1].lower()}/", word.replace("\\", "/"))


def quoted(*words: str | Path) -> str:
    return shlex.join(for_linux(str(word)) for word in words)


if sys.platform == "win32":
    import _winapi
    import subprocess

    with tempfile.TemporaryDirectory() as folder:
        script, output, pending, status = (Path(folder, name) for name in ("script", "output", "pending", "status"))
        steps = [
            f"(cd {quoted(Path.cwd())} && {quoted(*sys.argv[1:])}) > {quoted(output)} 2>&1",
            f"echo $? > {quoted(pending)}",
            f"mv {quoted(pending, status)}",
        ]
        script.write_bytes("\n".join(steps).encode())
        line = subprocess.list2cmdline(["Z:/bin/sh", for_linux(str(script))])
        # Popen would fail, for want of a handle.
        _winapi.CreateProcess(None, line, None, None, False, 0, None, None, subprocess.STARTUPINFO())
        while not status.exists():
            time.sleep(0.02)
        sys.stdout.buffer.write(output.read_bytes())
        sys.exit(int(status.read_text()))
