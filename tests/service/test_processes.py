"""Each of these runs in a new process, so that a hang or a crash fails only the test."""

import subprocess
import sys
from pathlib import Path

import pytest

from tests.systems import needs_fork

EXAMPLES = Path(__file__).resolve().parents[2] / "examples"
SCRIPT = """
import multiprocessing, sys, threading, warnings
import numpy as np
import paddle_core as pc
from paddle_core.cli import digits

def read(model):
    drawn = np.arange(400) % 10  # enough work for the thread pool
    (chances,) = model.run([digits.draw(drawn, np.random.RandomState(0))])
    sys.exit(int(chances.argmax(axis=1).tolist() != drawn.tolist()))

def keep_running(model, done):
    while not done.is_set():
        model.run([np.zeros((400, 1, 9, 8), "float32")])

if __name__ == "__main__":
    warnings.simplefilter("ignore", DeprecationWarning)  # about forking with threads, which is the point
    pc.set_num_threads(2)
    model, done = pc.load(digits.MODEL), threading.Event()
    model.run([np.zeros((400, 1, 9, 8), "float32")])
    busy = threading.Thread(target=keep_running, args=(model, done))
    busy.start()
    for _ in range(int(sys.argv[2])):
        child = multiprocessing.get_context(sys.argv[1]).Process(target=read, args=(model,))
        child.start()
        child.join()
        print(child.exitcode)
    done.set()
"""


def output_of(*arguments):
    done = subprocess.run([sys.executable, *map(str, arguments)], capture_output=True, text=True, timeout=300)
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.mark.parametrize(
    ("method", "children"), [pytest.param("fork", 5, marks=[needs_fork, pytest.mark.busy_fork]), ("spawn", 1)]
)
def test_a_model_works_in_a_child_process(tmp_path, method, children):
    (tmp_path / "parent.py").write_text(SCRIPT)
    assert output_of(tmp_path / "parent.py", method, children).split() == ["0"] * children


def test_the_dask_example_sends_the_weights_once_to_each_worker():
    pytest.importorskip("distributed")
    assert output_of(EXAMPLES / "run_on_dask.py") == "read 2000 of 2000 digits with 2 copies of the model\n"
