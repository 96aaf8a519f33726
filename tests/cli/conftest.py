from typing import NamedTuple

import numpy as np
import pytest

from paddle_core.cli import digits
from paddle_core.cli.main import main


class Outcome(NamedTuple):
    status: int
    out: str
    err: str


@pytest.fixture
def cli(capsys, tmp_path, monkeypatch):
    """Runs the command in an empty folder. MODEL stands for the demo's model."""
    monkeypatch.chdir(tmp_path)

    def run(line, *more):
        words = [str(digits.MODEL) if word == "MODEL" else word for word in line.split()]
        try:
            status = main([*words, *map(str, more)])
        except SystemExit as exit:
            status = exit.code
        return Outcome(status, *capsys.readouterr())

    return run


@pytest.fixture
def pictures(tmp_path):
    """The digits 3, 1 and 4, also saved as x.npy."""
    drawn = digits.draw(np.array([3, 1, 4]), np.random.RandomState(0))
    np.save(tmp_path / "x.npy", drawn)
    return drawn
