"""Handing saved models to a Paddle in another environment."""

import os
import subprocess
from pathlib import Path

import numpy as np
import pytest

import paddle_core as pc
from paddle_core.core import DenseTensor
from tests.formats.support import numbered

ROOT = Path(__file__).resolve().parents[2]


def interpreter(variable):
    if variable not in os.environ:
        pytest.skip(f"{variable} names no Python")
    return os.environ[variable]


def run_on_paddle(variable, jobs, scratch, format="pdmodel"):
    """Save each (model, feed) and run them all in the Python that `variable` names. Gives each job's folder."""
    python = interpreter(variable)
    folders = {name: scratch / name for name in jobs}
    for name, (model, feed) in jobs.items():
        folders[name].mkdir(parents=True, exist_ok=True)
        lods = {f"{key}:lod": value.lod() for key, value in feed.items() if isinstance(value, DenseTensor)}
        np.savez(folders[name] / "feed.npz", **feed, **lods)
        try:
            if model is not None:  # otherwise the folder already has its files
                model.save(folders[name] / "model", format=format)
        except pc.PaddleCoreError as error:
            (folders[name] / "error.txt").write_text(str(error))
    saved = [folder for folder in folders.values() if not (folder / "error.txt").exists()]
    subprocess.run([python, "-m", "tests.exports.run_on_paddle", *saved], cwd=ROOT, check=True, capture_output=True)
    return folders


def paddle_outputs(folder):
    if (folder / "error.txt").exists():
        pytest.fail((folder / "error.txt").read_text().strip()[-600:], pytrace=False)
    return numbered(dict(np.load(folder / "outputs.npz")), "arr_")
