"""paddle-core exec"""

import os
import signal
import subprocess
import sys
import venv
from pathlib import Path

import numpy as np
import pytest

WORKER = """
import multiprocessing, subprocess, sys

def engine():
    import paddle.inference
    return paddle.inference.get_version().split()[0]

if __name__ == "__main__":
    assert "paddle_core" not in sys.modules
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        print(pool.apply(engine), flush=True)
    subprocess.run([sys.executable, "-c", "import paddle.static; print(paddle.static.Program.__name__)"], cwd="..")
    from paddle_core import inference
    inference.install()  # a script that was written for use without exec
    print(engine())
"""
posix_only = pytest.mark.skipif(os.name != "posix", reason="needs signals and a shell")


@pytest.fixture
def execute(tmp_path):
    def run(*words, stdin="", **variables):
        line = [sys.executable, "-m", "paddle_core", "exec", *words]
        return subprocess.run(
            line, input=stdin, cwd=tmp_path, env=os.environ | variables, capture_output=True, text=True
        )

    return run


def test_workers_and_children_find_the_stand_in(execute, tmp_path):
    (tmp_path / "script.py").write_text(WORKER)
    done = execute(sys.executable, "script.py")
    assert (done.stdout.split(), done.stderr) == (["paddle_core", "Program", "paddle_core"], "")
    assert os.listdir(tmp_path) == ["script.py"]


@pytest.mark.parametrize("separator", [[], ["--"]])
def test_arguments_streams_and_status_are_the_commands(execute, separator):
    arguments = ["--help", "--", "--version", "two words", "", "*"]
    script = "import sys; print(sys.argv[1:], input()); sys.exit(42)"
    done = execute(*separator, sys.executable, "-c", script, *arguments, stdin="typed")
    assert (done.returncode, done.stdout, done.stderr) == (42, f"{arguments} typed\n", "")


def test_only_paddle_is_hidden(execute, tmp_path):
    (tmp_path / "site/paddle").mkdir(parents=True)
    (tmp_path / "site/paddle/__init__.py").write_text("raise SystemExit('the real one')")
    (tmp_path / "site/sitecustomize.py").write_text("import sys; sys.customized = True")
    path = os.pathsep.join(filter(None, [str(tmp_path / "site"), os.environ.get("PYTHONPATH")]))
    script = "import paddle, sys; print(paddle.get_device(), sys.customized)"
    assert execute(sys.executable, "-c", script, PYTHONPATH=path).stdout == "cpu True\n"


@posix_only
def test_a_python_of_another_environment_needs_only_numpy(execute, tmp_path):
    venv.create(tmp_path / "other", symlinks=True)
    script = "import paddle; print(paddle.get_device())"
    line = ["sh", "-c", 'PYTHONPATH="${PYTHONPATH%%:*}" other/bin/python -c "$0"', script]
    assert "cannot import paddle_core (No module named 'numpy')" in execute(*line).stderr
    (packages,) = tmp_path.glob("other/lib/*/site-packages")
    for part in Path(np.__file__).parents[1].glob("numpy*"):
        (packages / part.name).symlink_to(part)
    assert execute(*line).stdout == "cpu\n"


@posix_only
@pytest.mark.parametrize("number", ["SIGTERM", "SIGPIPE"])
def test_a_signal_ends_it_as_it_would_end_the_command(execute, number):
    assert execute("sh", "-c", f"kill -{number[3:]} $$").returncode == -getattr(signal, number)


@posix_only
@pytest.mark.parametrize(
    ("words", "status", "message"),
    [
        ([], 2, "give a command"),
        (["./no-such-command"], 127, "cannot run './no-such-command': No such file"),
        (["./script.py"], 126, "Try: paddle-core exec python ./script.py"),
    ],
)
def test_a_command_that_cannot_start(execute, tmp_path, words, status, message):
    (tmp_path / "script.py").touch()
    done = execute(*words)
    assert done.returncode == status
    assert message in done.stderr


def test_a_launcher_is_refused_by_name(execute):
    done = execute(sys.executable, "-m", "paddle.distributed.launch", "train.py")
    assert "python -m paddle.distributed.launch needs Paddle's distributed training" in done.stderr
