import json
import os
import subprocess
from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def run_in_paddle():
    """Runs a script of this folder in the Python that PADDLE_PYTHON names, and gives the JSON that it prints."""
    python = os.environ.get("PADDLE_PYTHON")
    if not python:
        pytest.skip("PADDLE_PYTHON does not name a Python that has paddlepaddle 2.6.2")

    def run(script, *arguments):
        done = subprocess.run([python, Path(__file__).with_name(script), *arguments], capture_output=True, text=True)
        assert done.returncode == 0, done.stderr[-3000:]
        return json.loads(done.stdout.splitlines()[-1])

    return run
