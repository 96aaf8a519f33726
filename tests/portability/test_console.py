"""The command line in a legacy console, in a pipe, and under Ctrl-C."""

import os
import subprocess
import sys

import pytest

from paddle_core.cli import digits
from tests.formats.support import line
from tests.systems import ON_WINDOWS, windows_only

COMMAND = [sys.executable, "-m", "paddle_core"]

# Once the loop runs, Ctrl-C goes to every process of the console, or of the process group, as the key would send it.
ENDLESS = """
import os, signal, sys, threading
import numpy as np
import paddle_core as pc
from paddle_core import framework as F

def press():
    os.kill(0, signal.CTRL_C_EVENT if sys.platform == "win32" else signal.SIGINT)

if sys.platform == "win32":  # a process inherits whether it ignores the key
    import ctypes
    ctypes.windll.kernel32.SetConsoleCtrlHandler(None, False)
(h,) = F.while_loop(lambda h: h > 0, lambda h: [h * 1], [F.data("x", [1])])
run = lambda x: pc.Executor().run(feed={"x": np.float32([x])}, fetch_list=[h], timeout=60)
run(0)
try:
    threading.Timer(0.2, press).start()
    run(1)
except KeyboardInterrupt:
    sys.exit(42)
"""


@pytest.mark.parametrize("encoding", ["cp437", "gbk"])
def test_a_name_that_the_console_cannot_show_is_escaped(tmp_path, encoding):
    line(10, 1).save(tmp_path / "模型")
    environment = os.environ | {"PYTHONIOENCODING": encoding}
    done = subprocess.run([*COMMAND, "inspect", "模型"], cwd=tmp_path, env=environment, capture_output=True)
    assert done.returncode == 0, done.stderr
    assert "模型".encode(encoding, "backslashreplace") in done.stdout


def test_a_reader_that_leaves_ends_the_command_quietly():
    reader, writer = os.pipe()
    os.close(reader)
    done = subprocess.run([*COMMAND, "inspect", digits.MODEL], stdout=writer, stderr=subprocess.PIPE)
    os.close(writer)
    assert (done.returncode, done.stderr) == (141, b"")


def test_ctrl_c_reaches_a_run_under_exec_and_leaves_the_status_to_it():
    apart = {"creationflags": subprocess.CREATE_NO_WINDOW} if ON_WINDOWS else {"start_new_session": True}
    done = subprocess.run([*COMMAND, "exec", sys.executable, "-c", ENDLESS], capture_output=True, **apart)
    assert (done.returncode, done.stderr) == (42, b"")


@windows_only
def test_exec_passes_on_the_status_of_a_crash():
    crash = "import ctypes; ctypes.windll.kernel32.ExitProcess(0xC0000005)"
    assert subprocess.run([*COMMAND, "exec", sys.executable, "-c", crash]).returncode == 0xC0000005
